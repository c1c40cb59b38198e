"""Fitting a source line on the screen, and finding the cells that a finding covers."""

from functools import cache
from typing import NamedTuple
from unicodedata import category, east_asian_width

from lorelint.model import Finding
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
    """The part of the finding's line around its span. The cost does not grow with the line."""
    line = finding.excerpt
    start = min(max(finding.column - 1, 0), len(line))
    end = len(line) if finding.end_line > finding.line else max(finding.end_column - 1, start)
    size = WIDTH
    while True:
        lead = max(size // 5, (size - (end - start)) // 2)
        left = 0 if end < size else max(0, min(start - lead, len(line) - size))
        right = left + size
        text = _shown(line[left:right])
        width = _cells(text)
        if width <= WIDTH:
            break
        # Wide characters, tabs and escapes take more than a cell each.
        size = size * WIDTH // width
    indent = _cells(_shown(line[left:start]))
    length = max(1, _cells(_shown(line[left : min(end, right)])) - indent)
    before, after = "…" if left else "", "…" if right < len(line) else ""
    return Excerpt(before + text + after, len(before) + indent, length)


def _shown(text: str) -> str:
    return printable(text.replace("\t", "    "))


def _cells(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_cell, _EMOJI.sub("  ", text)))


@cache
def _cell(character: str) -> int:
    # The vowels and finals of decomposed Hangul, as macOS writes it, join the syllable before them.
    if category(character) in ("Mn", "Me", "Cf") or "\u1160" <= character <= "\u11ff":
        return 1 if character == "\N{SOFT HYPHEN}" else 0
    return 2 if east_asian_width(character) in ("W", "F") else 1
