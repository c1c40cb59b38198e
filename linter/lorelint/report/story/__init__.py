"""The story of a change, for a terminal, a page or a program."""

import re
import textwrap
from collections.abc import Iterator

from lorelint.changes.story import Story
from lorelint.packs.world.story.report import arc_lines, record_lines, totals
from lorelint.regex import regex
from lorelint.report.plain import encodable, printable
from lorelint.report.story.highlights import highlight_lines
from lorelint.report.story.phrases import Line, Room

_WIDTH = 110
_MARKUP = regex(
    r"""
      [\\`*\[\]<>&|~\#$@]
    | (?<![^\W_])_ | _(?![^\W_])  # within a word, it means nothing
    | :(?=//) | (?<=www)\.        # would make a link
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LIST_MARK = regex(r"^(\d*)([-+=.)])(?=[-=\s]|$)")


def _sections(story: Story, everything: bool) -> Iterator[tuple[str, list[Line]]]:
    room = Room(everything)
    since = f"Since {story.base[:7]}" if story.base else "From the very start"
    is_empty = not (story.highlights or story.arcs or story.records)
    summary = "nothing in the story has changed" if is_empty else totals(story)
    yield f"{since}: {summary}".rstrip(": ") + ".", []
    sections = {
        "Do not miss": highlight_lines(story.highlights, room),
        "Who lived through what": arc_lines(story.arcs, room),
        "Ledgers, anchors and collections": record_lines(story.records, room),
    }
    yield from ((title, lines) for title, found in sections.items() if (lines := list(found)))
    if room.has_cut:
        yield "`lorelint diff --all` lists what is left out here.", []


def as_text(story: Story, everything: bool = False) -> str:
    rows = []
    for title, lines in _sections(story, everything):
        rows += ["", *textwrap.wrap(title.upper() if lines else title, _WIDTH)]
        for label, text, is_inner in lines:
            indent, row = "    " if is_inner else "  ", printable(f"{label}: {text}" if label else text)
            rows += textwrap.wrap(
                row.rstrip(": "),
                _WIDTH,
                initial_indent=indent + "- " * is_inner,
                subsequent_indent=indent + "  ",
                break_long_words=False,
                break_on_hyphens=False,
            )
    # Wrapping may have brought `::` to the start of a row.
    return "\n".join(printable(row) for row in rows[1:]) + "\n"


def _escaped(text: str) -> str:
    return _LIST_MARK.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", printable(text).strip()))


def as_markdown(story: Story, everything: bool = False) -> str:
    rows = ["## The story of this change"]
    for title, lines in _sections(story, everything):
        rows += ["", f"### {title}", ""] if lines else ["", title]
        for label, text, is_inner in lines:
            lead = f"**{_escaped(label)}:** " if label else ""
            rows.append(f"{'  ' * is_inner}- {lead}{_escaped(text)}".rstrip())
    return "\n".join(rows) + "\n"


def _data(value: object) -> object:
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {encodable(key): _data(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_data, value))
    return encodable(value) if isinstance(value, str) else value


def as_data(story: Story) -> object:
    return _data({"version": 1, **story._asdict()})
