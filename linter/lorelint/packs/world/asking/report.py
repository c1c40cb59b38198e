"""Format what the NPCs think of a subject, for a writer or for a program."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from lorelint.wording import counted, quoted

if TYPE_CHECKING:
    from lorelint.packs.world.asking.opinions import Impression, Opinion

_WIDTH = 100


def signed(opinion: float) -> str:
    """Return an opinion with its sign, which zero has none of."""
    if opinion == 0:
        return "0"
    return f"{opinion:+g}"


def _memory_lines(memory: "Impression") -> Iterator[str]:
    """Yield a line that sums up a memory's fields, and one with the start of its text."""
    fields = memory.fields
    summary = [str(fields[name]) for name in ("type", "emotional_valence", "weight") if name in fields]
    if "origin" in fields:
        teller, _, _ = fields["origin"].partition("/")
        summary.append(f"through {teller}")
    if fields.get("faded"):
        summary.append("faded")
    yield f"  {memory.id}: {', '.join(summary)}"
    words = " ".join(memory.text.split())
    yield from textwrap.wrap(words, _WIDTH, initial_indent="    | ", max_lines=1, placeholder=" …")


def as_lines(subject: str, opinions: Sequence["Opinion"]) -> Iterator[str]:
    """Yield the lines that `lorelint show --about` prints."""
    if not opinions:
        yield f"No NPC remembers {quoted(subject)}."
        return
    yield f"{quoted(subject)} is remembered by {counted(len(opinions), 'NPC')}, lowest opinion first."
    for npc in opinions:
        title = f"{npc.name} ({npc.id})"
        if npc.alive is False:
            title += ", dead"
        yield ""
        yield f"{title}: {signed(npc.opinion)}"
        for memory in npc.memories:
            yield from _memory_lines(memory)


def as_json(subject: str, opinions: Sequence["Opinion"]) -> str:
    """Return what `lorelint show --about --format json` prints."""
    npcs = []
    for npc in opinions:
        memories = [memory._asdict() for memory in npc.memories]
        npcs.append({**npc._asdict(), "memories": memories})
    return json.dumps({"version": 1, "about": subject, "npcs": npcs}, indent=2, default=str) + "\n"
