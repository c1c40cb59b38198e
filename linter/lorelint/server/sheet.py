"""A text as an editor counts it: lines that end only at LF, CRLF or CR, and columns in code units."""

import re
from bisect import bisect_right

from lsprotocol import types as lsp

from lorelint.documents.text import normalized
from lorelint.model import Span

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def _shared(one: str, other: str) -> int:
    """How many characters two texts start with alike."""
    shorter = min(len(one), len(other))
    return next((index for index in range(shorter) if one[index] != other[index]), shorter)


class Sheet:
    """Offsets are those of `text`, which is what records hold: LF line ends and no BOM.

    pygls has conversions of its own, but they also end a line at U+2028 and at a form feed.
    """

    def __init__(self, source: str, encoding: str) -> None:
        self.text = normalized(source)
        self._codec, self._unit = _CODECS[encoding]
        self._bom = self._width("\ufeff") if source.startswith("\ufeff") else 0
        self._ending = found[0] if (found := re.search(r"\r\n|\r|\n", source)) else "\n"
        self._starts = [0, *(found.end() for found in re.finditer("\n", self.text)), len(self.text) + 1]

    def _width(self, text: str) -> int:
        return len(text.encode(self._codec, "surrogatepass")) // self._unit

    def line(self, number: int) -> Span:
        """A line without its end, counted from 0. Past the last line, it is the end of the text."""
        if number >= len(self._starts) - 1:
            return len(self.text), len(self.text)
        return self._starts[number], self._starts[number + 1] - 1

    def position(self, offset: int) -> lsp.Position:
        line = bisect_right(self._starts, offset) - 1
        return lsp.Position(
            line, self._width(self.text[self._starts[line] : offset]) + self._bom * (not line)
        )

    def range(self, span: Span) -> lsp.Range:
        return lsp.Range(self.position(span[0]), self.position(span[1]))

    def offset(self, position: lsp.Position) -> int:
        start, end = self.line(position.line)
        wanted = position.character - self._bom * (not position.line)
        ends = range(start + 1, end + 1)
        return start + bisect_right(ends, wanted, key=lambda stop: self._width(self.text[start:stop]))

    def edit_to(self, text: str) -> lsp.TextEdit:
        """The shortest single edit that leads to another text, in this one's line ends."""
        head = _shared(self.text, text)
        tail = _shared(self.text[head:][::-1], text[head:][::-1])
        new = text[head : len(text) - tail].replace("\n", self._ending)
        return lsp.TextEdit(self.range((head, len(self.text) - tail)), new)
