"""Cuts a text of fields, in any syntax, into the parts that hold its values. No character is left out."""

import re
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from lorelint.documents.syntax import JSON_SYNTAX, Syntax
from lorelint.documents.text import line_end, line_start
from lorelint.documents.values import Nodes
from lorelint.model import KeyPath, Refused, Span

_ODD_LAYOUT = "lorelint cannot keep its layout"
# A line that is not blank, with the blank lines above it.
_JSON_LINE = re.compile(r"\s*+.+\n")


class Source:
    """A text of fields that ends with a line break. Where its values stand is worked out on demand."""

    def __init__(self, text: str, syntax: Syntax) -> None:
        self.text = text
        self.syntax = syntax

    def whole(self) -> "Part":
        """Return the part that is all of the text."""
        return Part(self, (), (0, len(self.text)), self.syntax.load(self.text, may_be_list=True))

    @cached_property
    def nodes(self) -> Nodes:
        return self.syntax.nodes(self.text)

    @cached_property
    def extents(self) -> dict[KeyPath, Span]:
        """The span of each value with its key and all inside it. A TOML table's node is only its heading."""
        extents: dict[KeyPath, Span] = {}
        for keys, node in self.nodes.items():
            start, end = node.span
            for length in range(1, len(keys) + 1):
                known_start, known_end = extents.get(keys[:length], (start, end))
                extents[keys[:length]] = (min(start, known_start), max(end, known_end))
        return extents


class Part(NamedTuple):
    """A value, and the stretch of text that goes with it: its key, and in a block its lines and comments."""

    source: Source
    keys: KeyPath
    span: Span
    value: Any

    @property
    def text(self) -> str:
        return self.source.text[slice(*self.span)]


class Layout(NamedTuple):
    """A list or a mapping as it is written: its members, and the text before, between and after them."""

    head: str
    members: list[Part]
    tail: str
    gaps: list[str] | None = None
    """What stands between each two members in brackets. It is None for a block, which has nothing there."""


def lines_layout(text: str) -> Layout:
    """Return the layout of a JSONL text, as a list of its lines."""
    lines = _JSON_LINE.findall(text)
    members = [Source(line, JSON_SYNTAX).whole() for line in lines]
    return Layout("", members, text[sum(map(len, lines)) :])


def layout_of(holder: Part) -> Layout:
    """Return the layout of a list or a mapping that has members. Raise `Refused` if they are scattered."""
    source = holder.source
    items = holder.value.items() if isinstance(holder.value, dict) else enumerate(holder.value)
    members = []
    for key, value in items:
        keys = (*holder.keys, key)
        members.append(Part(source, keys, source.extents[keys], value))
    node = source.nodes.get(holder.keys)
    gaps = None
    if node is None or node.block:
        members = _with_whole_lines(members)
    else:
        gaps = [source.text[one.span[1] : other.span[0]] for one, other in pairwise(members)]
    start, end = holder.span
    offsets = [start]
    for member in members:
        offsets += member.span
    offsets.append(end)
    if offsets != sorted(offsets) or any("#" in gap for gap in gaps or ()):
        raise Refused(_ODD_LAYOUT)
    return Layout(source.text[start : offsets[1]], members, source.text[offsets[-2] : end], gaps)


def _with_whole_lines(members: list[Part]) -> list[Part]:
    """Widen a block's members to whole lines. Comments between two of them go with the lower one."""
    text = members[0].source.text
    start = line_start(text, members[0].span[0])
    widened = []
    for member in members:
        own_start, own_end = member.span
        if own_start < start:
            raise Refused(_ODD_LAYOUT)
        end = line_end(text, max(own_start, own_end - 1)) + 1
        widened.append(member._replace(span=(start, end)))
        start = end
    return widened
