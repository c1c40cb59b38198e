"""An NPC's timeline, for a writer or for a program."""

import json
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lorelint.wording import counted

if TYPE_CHECKING:
    from lorelint.packs.world.timeline.actions import Life, Moment

_WIDTH = 100
_GIST = {
    "type": "{}",
    "subject": "about {}",
    "emotional_valence": "{}",
    "weight": "weight {}",
    "origin": "from {}",
}


def _moment(moment: "Moment") -> Iterator[str]:
    yield moment.name
    if gist := [form.format(moment.fields[name]) for name, form in _GIST.items() if name in moment.fields]:
        yield f"  {', '.join(gist)}"
    if body := " ".join((moment.body or "").split()):
        yield from textwrap.wrap(
            body, _WIDTH, initial_indent="  | ", subsequent_indent="  | ", max_lines=4, placeholder=" …"
        )
    for citation in moment.cited_by:
        yield f"  Cited by {citation.text}"
    yield f"  {moment.fate.why}"


def as_lines(life: "Life") -> Iterator[str]:
    title = f"The town `{life.id}`" if life.is_town else f"{life.name} ({life.id})"
    when = ", dead" if life.alive is False else f", today {life.today}" if life.today else ""
    yield f"{title}{when}: {counted(len(life.memories), 'memory', 'memories')}"
    for moment in life.memories:
        yield ""
        yield from _moment(moment)


def as_data(life: "Life") -> dict[str, object]:
    memories = [
        {
            "id": moment.name,
            "path": moment.path,
            "fields": moment.fields,
            "text": moment.body and moment.body.strip(),
            "cited_by": [citation._asdict() for citation in moment.cited_by],
            **moment.fate._asdict(),
        }
        for moment in life.memories
    ]
    return {**life._asdict(), "memories": memories}


def as_json(life: "Life") -> str:
    return json.dumps({"version": 1, **as_data(life)}, indent=2, default=str) + "\n"
