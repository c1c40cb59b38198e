"""A text as an editor counts it: lines that end only at LF, CRLF or CR, and columns in code units."""

import re
from bisect import bisect_right

from lsprotocol import types as lsp

from lorelint.documents.text import normalized
from lorelint.model import Span

# By the protocol's name for an encoding, Python's codec and the bytes in one code unit.
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_BOM = "\ufeff"


def _common_prefix_length(one: str, other: str) -> int:
    shorter_length = min(len(one), len(other))
    for index in range(shorter_length):
        if one[index] != other[index]:
            return index
    return shorter_length


def _first_line_ending(source: str) -> str:
    ending = re.search(r"\r\n|\r|\n", source)
    if ending is None:
        return "\n"
    return ending[0]


class EditorText:
    """Converts between an editor's positions and offsets in `text`, which has LF line ends and no BOM.

    pygls has conversions of its own, but they also end a line at U+2028 and at a form feed.
    """

    def __init__(self, source: str, encoding: str) -> None:
        self.text = normalized(source)
        self._codec, self._bytes_per_unit = _CODECS[encoding]
        self._has_bom = source.startswith(_BOM)
        self._line_ending = _first_line_ending(source)
        self._line_starts = [0]
        self._line_starts += [line_break.end() for line_break in re.finditer("\n", self.text)]
        # As if a line followed the last, so that every line ends just before the next one starts.
        self._line_starts.append(len(self.text) + 1)

    def _width(self, text: str) -> int:
        """Return a text's length in the editor's code units."""
        return len(text.encode(self._codec, "surrogatepass")) // self._bytes_per_unit

    def _first_column(self, line_number: int) -> int:
        """Return the editor's column for the first character of a line. The editor counts a BOM."""
        if line_number == 0 and self._has_bom:
            return self._width(_BOM)
        return 0

    def line(self, number: int) -> Span:
        """Return the span of a line without its ending, counted from 0. Past the last, it is empty."""
        if number >= len(self._line_starts) - 1:
            return len(self.text), len(self.text)
        return self._line_starts[number], self._line_starts[number + 1] - 1

    def position(self, offset: int) -> lsp.Position:
        """Return the editor's line and column for an offset in `text`."""
        line_number = bisect_right(self._line_starts, offset) - 1
        before = self.text[self._line_starts[line_number] : offset]
        return lsp.Position(line_number, self._first_column(line_number) + self._width(before))

    def range(self, span: Span) -> lsp.Range:
        start, end = span
        return lsp.Range(self.position(start), self.position(end))

    def offset(self, position: lsp.Position) -> int:
        """Return the offset of a position. One past its line's end, or inside a character, is moved back."""
        start, end = self.line(position.line)
        width = position.character - self._first_column(position.line)
        # Count the characters that fit wholly within that width. One may take several code units.
        character_ends = range(start + 1, end + 1)
        characters = bisect_right(character_ends, width, key=lambda stop: self._width(self.text[start:stop]))
        return start + characters

    def edit_to(self, new_text: str) -> lsp.TextEdit:
        """Return the shortest single edit that leads to another text, with this one's line endings."""
        prefix = _common_prefix_length(self.text, new_text)
        old_rest = self.text[prefix:]
        new_rest = new_text[prefix:]
        suffix = _common_prefix_length(old_rest[::-1], new_rest[::-1])
        replacement = new_rest[: len(new_rest) - suffix].replace("\n", self._line_ending)
        return lsp.TextEdit(self.range((prefix, len(self.text) - suffix)), replacement)
