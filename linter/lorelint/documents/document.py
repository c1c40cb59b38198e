"""A text with its fields, and where each of them stands."""

from typing import Any, NamedTuple

from lorelint.documents.syntax import Syntax
from lorelint.documents.text import Malformed, line_span
from lorelint.documents.values import Node, Nodes
from lorelint.model import Fault, KeyPath, Place, Span


class Region(NamedTuple):
    """A stretch of a text that holds fields, and the key path that they stand under."""

    syntax: Syntax
    start: int
    end: int
    keys: KeyPath = ()
    parsed: bool = True


def unparsed(rule: str, error: Malformed, offset: int = 0) -> Fault:
    """The fault of a text, or of the part of it from `offset` on, that could not be read."""
    span = (error.span[0] + offset, error.span[1] + offset) if error.span else None
    return Fault(rule, Place(span=span), error.message, error.hint, hides=True)


class Document:
    """`data` is the fields as written, or None if they could not be parsed."""

    __slots__ = ("_nodes", "body_start", "data", "faults", "regions", "text")

    text: str
    data: dict[str, Any] | None
    body_start: int
    regions: tuple[Region, ...]
    faults: tuple[Fault, ...]
    _nodes: Nodes | None

    def has_fault(self, *rules: str) -> bool:
        return any(fault.rule in rules for fault in self.faults)

    @property
    def is_damaged(self) -> bool:
        """Whether a fault keeps some of the text from being read."""
        return any(fault.hides for fault in self.faults)

    @property
    def is_strict(self) -> bool:
        """Whether its fields are in a strict `Syntax`."""
        return bool(self.regions) and self.regions[0].syntax.is_strict

    def body_span(self) -> Span:
        """The body, from its first character that is not white space."""
        body = self.text[self.body_start :]
        return self.body_start + len(body) - len(body.lstrip()), self.body_start + len(body.rstrip())

    def region_of(self, keys: KeyPath) -> Region | None:
        holding = [region for region in self.regions if keys[: len(region.keys)] == region.keys]
        region = max(holding, key=lambda region: len(region.keys), default=None)
        return region if region and region.parsed else None

    def nodes(self) -> Nodes:
        """Where each value stands in `text`. Worked out only when asked for, by parsing again."""
        if self._nodes is None:
            self._nodes = {}
            for syntax, start, end, prefix, parsed in self.regions:
                for keys, (key, value, block) in syntax.nodes(self.text[start:end]).items() if parsed else ():
                    key = (key[0] + start, key[1] + start) if key else None
                    span = (value[0] + start, min(value[1] + start, end))
                    self._nodes[(*prefix, *keys)] = Node(key, span, block)
        return self._nodes

    def extent(self) -> Span:
        """The part of `text` that is its own."""
        return 0, len(self.text)

    def span(self, place: Place) -> Span | None:
        """The text that a place points at, or None for the whole file."""
        if place.span or not place.keys:
            return place.span
        keys = place.keys[:-1] if place.part == "parent" else place.keys
        for region in self.regions:
            if region.keys == keys:
                # The fence line above stands for a block as a whole.
                return line_span(self.text, max(region.start - 1, 0))
        while keys and keys not in self.nodes():
            keys = keys[:-1]
        if not keys:
            return None
        node = self.nodes()[keys]
        at_value = place.part == "value" and node.value[0] < node.value[1]
        return node.value if at_value or node.key is None else node.key
