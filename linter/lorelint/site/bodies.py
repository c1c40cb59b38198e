"""A record's text in pieces. Only its links and headings are set apart: the rest stays as it was typed."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lorelint.documents import headings
from lorelint.model import Span
from lorelint.site.collections import Lead, RecordView
from lorelint.site.text import unwrapped

_LONGEST_LABEL = 300
_BRACKETS = (
    (re.compile(r"!?\[\[ *\Z"), re.compile(r" *(?:\\?\|(?P<label>[^\[\]\n]*))?\]\]")),
    (re.compile(r"!?\[(?P<label>[^\[\]]+)\]\(<?\Z"), re.compile(r">?\)")),
)
_HEADING = re.compile(r"#.*|.*(?:\n[ \t]*[-=]+[ \t]*$)?", re.MULTILINE)


class Piece(NamedTuple):
    text: str
    url: str | None = None
    is_broken: bool = False


class Block(NamedTuple):
    """A heading, unless it is the start of the body, and the text down to the next."""

    anchor: str
    level: int
    heading: list[Piece]
    text: list[Piece]


def _as_read(text: str, lead: Lead) -> tuple[Span, str]:
    """A link with its brackets, and the words that stand for it. One that leads nowhere keeps its marks."""
    start, end = lead.span
    for before, after in _BRACKETS if lead.url else ():
        opening, closing = before.search(text, max(0, start - _LONGEST_LABEL), start), after.match(text, end)
        if opening and closing:
            label = (opening.groupdict() | closing.groupdict())["label"]
            return (opening.start(), closing.end()), label or text[start:end]
    return lead.span, text[start:end]


def _pieces(text: str, leads: Sequence[Lead], at: int, stop: int) -> Iterator[Piece]:
    for lead in (lead for lead in leads if at <= lead.span[0] < stop):
        (start, end), words = _as_read(text, lead)
        if at <= start:
            yield from (Piece(text[at:start]), Piece(words, lead.url, lead.is_broken))
            at = end
    yield Piece(text[at:stop])


def pieces(text: str, leads: Sequence[Lead]) -> list[Piece]:
    """A field's value."""
    return list(_pieces(unwrapped(text), leads, 0, len(text)))


def _trimmed(text: str, start: int, stop: int, marks: str) -> Span:
    stretch = text[start:stop]
    return stop - len(stretch.lstrip(marks)), start + len(stretch.rstrip(marks))


def blocks(view: RecordView, leads: Sequence[Lead]) -> Iterator[Block]:
    text = unwrapped(view.body)
    own = view.outline
    stops = [*(each.offset for each in own), len(text)]
    yield Block("", 0, [], list(_pieces(text, leads, *_trimmed(text, 0, stops[0], "\n"))))
    for heading, stop in zip(own, stops[1:], strict=True):
        end = min(line.end(), stop) if (line := _HEADING.match(text, heading.offset)) else stop
        is_title = heading is own[0] and headings.title(heading) == view.title
        words = [] if is_title else _pieces(text, leads, *_trimmed(text, heading.offset, end, "#=- \t\n"))
        below = _pieces(text, leads, *_trimmed(text, end, stop, "\n"))
        yield Block(f"at-{heading.offset}", min(max(heading.level, 2), 4), list(words), list(below))
