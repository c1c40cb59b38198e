"""Fits a source line on the screen, and finds the cells that a finding covers."""

from functools import cache
from typing import NamedTuple
from unicodedata import category, east_asian_width

from lorelint.model import Finding, Span
from lorelint.regex import regex
from lorelint.report.plain import printable

WIDTH = 100
"""The most cells of a line that are shown, besides the `…` at either end."""

_PICTURE = r"[\u2190-\u2bff\U0001f000-\U0001faff]"
# An emoji with its skin tone, its "draw in colour" selector or those joined to it fills two cells.
_EMOJI = regex(rf"{_PICTURE}(?:[\ufe0f\U0001f3fb-\U0001f3ff]|\u200d{_PICTURE})+")


class Excerpt(NamedTuple):
    """Printable text, of which `length` cells are to be underlined after the first `indent`."""

    text: str
    indent: int
    length: int


def excerpt(finding: Finding) -> Excerpt:
    """Return the part of the finding's line around its span. The cost does not grow with the line."""
    line = finding.excerpt
    start = min(max(finding.column - 1, 0), len(line))
    end = max(finding.end_column - 1, start)
    # A span that goes on below is underlined to the end of its first line.
    if finding.end_line > finding.line:
        end = len(line)
    left, right = _visible_range(line, start, end)

    text = _shown(line[left:right])
    indent = _width(_shown(line[left:start]))
    underline_end = _width(_shown(line[left : min(end, right)]))
    length = max(1, underline_end - indent)
    if left > 0:
        text = f"…{text}"
        indent += 1
    if right < len(line):
        text = f"{text}…"
    return Excerpt(text, indent, length)


def _visible_range(line: str, start: int, end: int) -> Span:
    """Return the range of a line that fits on the screen, with a span near its middle if need be."""
    size = WIDTH
    while True:
        left = 0
        if end >= size:
            # Centre the span, but keep a fifth of the room for what comes before it.
            margin = max(size // 5, (size - (end - start)) // 2)
            left = max(0, min(start - margin, len(line) - size))
        width = _width(_shown(line[left : left + size]))
        if width <= WIDTH:
            return left, left + size
        # Wide characters, tabs and escapes take more than a cell each, so try fewer characters.
        size = size * WIDTH // width


def _shown(text: str) -> str:
    return printable(text.replace("\t", "    "))


def _width(text: str) -> int:
    """Return how many cells of a terminal a text fills."""
    if text.isascii():
        return len(text)
    return sum(map(_character_width, _EMOJI.sub("  ", text)))


@cache
def _character_width(character: str) -> int:
    if character == "\N{SOFT HYPHEN}":
        return 1
    # The vowels and finals of decomposed Hangul, as macOS writes it, join the syllable before them.
    if category(character) in ("Mn", "Me", "Cf") or "\u1160" <= character <= "\u11ff":
        return 0
    if east_asian_width(character) in ("W", "F"):
        return 2
    return 1
