"""Format an NPC's timeline, for a writer or for a program."""

import json
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lorelint.wording import counted

if TYPE_CHECKING:
    from lorelint.packs.world.timeline.actions import Life, Moment

_WIDTH = 100
_MAX_BODY_LINES = 4
_SUMMARY_FORMATS = {
    "type": "{}",
    "subject": "about {}",
    "emotional_valence": "{}",
    "weight": "weight {}",
    "origin": "from {}",
}


def as_lines(life: "Life") -> Iterator[str]:
    """Yield the lines that `lorelint show` prints."""
    title = f"{life.name} ({life.id})"
    if life.is_town:
        title = f"The town `{life.id}`"
    if life.alive is False:
        title += ", dead"
    elif life.today:
        title += f", today {life.today}"
    yield f"{title}: {counted(len(life.memories), 'memory', 'memories')}"
    for moment in life.memories:
        yield ""
        yield from _memory_lines(moment)


def _memory_lines(moment: "Moment") -> Iterator[str]:
    """Yield a memory's name, its main fields, the start of its body, what cites it, and its fate."""
    yield moment.name
    summary = []
    for field, template in _SUMMARY_FORMATS.items():
        if field in moment.fields:
            summary.append(template.format(moment.fields[field]))
    if summary:
        yield "  " + ", ".join(summary)
    body = " ".join((moment.body or "").split())
    yield from textwrap.wrap(
        body,
        _WIDTH,
        initial_indent="  | ",
        subsequent_indent="  | ",
        max_lines=_MAX_BODY_LINES,
        placeholder=" …",
    )
    for citation in moment.cited_by:
        yield f"  Cited by {citation.text}"
    yield f"  {moment.fate.why}"


def as_data(life: "Life") -> dict[str, object]:
    """Return a timeline as data for JSON."""
    return {**life._asdict(), "memories": [_memory_data(moment) for moment in life.memories]}


def _memory_data(moment: "Moment") -> dict[str, object]:
    text = moment.body
    if text is not None:
        text = text.strip()
    return {
        "id": moment.name,
        "path": moment.path,
        "fields": moment.fields,
        "text": text,
        "cited_by": [citation._asdict() for citation in moment.cited_by],
        **moment.fate._asdict(),
    }


def as_json(life: "Life") -> str:
    """Return what `lorelint show --format json` prints."""
    return json.dumps({"version": 1, **as_data(life)}, indent=2, default=str) + "\n"
