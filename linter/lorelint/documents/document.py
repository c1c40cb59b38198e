"""A text with its fields, and where each of them stands."""

from typing import Any, NamedTuple

from lorelint.documents.syntax import Syntax
from lorelint.documents.text import Malformed, line_span, shift_span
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
    """Return the fault of an unreadable text. The error's span counts from `offset`."""
    place = Place()
    if error.span:
        place = Place(span=shift_span(error.span, offset))
    return Fault(rule, place, error.message, error.hint, hides=True)


class Document:
    """A file's text and what a `Format` made of it. `data` is its fields, or None if unreadable."""

    __slots__ = ("_nodes", "body_start", "data", "faults", "regions", "text")

    text: str
    data: dict[str, Any] | None
    body_start: int
    regions: tuple[Region, ...]
    faults: tuple[Fault, ...]
    _nodes: Nodes | None

    def has_fault(self, *rules: str) -> bool:
        """Return whether any of these rules reports one of the document's faults."""
        return any(fault.rule in rules for fault in self.faults)

    @property
    def has_unreadable_part(self) -> bool:
        """Return whether a fault keeps some of the text from being read."""
        return any(fault.hides for fault in self.faults)

    @property
    def is_strict(self) -> bool:
        """Return whether the fields are in a syntax that always quotes text, such as JSON or TOML."""
        return bool(self.regions) and self.regions[0].syntax.is_strict

    def body_span(self) -> Span:
        """Return the span of the body, without the white space around it."""
        body = self.text[self.body_start :]
        start = len(self.text) - len(body.lstrip())
        end = self.body_start + len(body.rstrip())
        return start, end

    def region_of(self, keys: KeyPath) -> Region | None:
        """Return the innermost region that holds a key path, or None if that region is unreadable."""
        holding = [region for region in self.regions if keys[: len(region.keys)] == region.keys]
        if not holding:
            return None
        innermost = max(holding, key=lambda region: len(region.keys))
        if not innermost.parsed:
            return None
        return innermost

    def nodes(self) -> Nodes:
        """Return where each value stands in `text`. The first call parses the text again to find out."""
        if self._nodes is None:
            self._nodes = {}
            for region in self.regions:
                if region.parsed:
                    self._nodes.update(self._nodes_in(region))
        return self._nodes

    def _nodes_in(self, region: Region) -> Nodes:
        """Return the nodes of one region, with key paths and offsets that count from the document's top."""
        nodes = {}
        for keys, node in region.syntax.nodes(self.text[region.start : region.end]).items():
            node = node.shifted(region.start)
            start, end = node.value
            if end > region.end:
                # The YAML parser is given one more line break than the region has.
                node = Node(node.key, (start, region.end), node.block)
            nodes[region.keys + keys] = node
        return nodes

    def extent(self) -> Span:
        """Return the part of `text` that is the document's own. A subclass may share its text with others."""
        return 0, len(self.text)

    def span(self, place: Place) -> Span | None:
        """Return the span that a place points at, or None for the whole file."""
        if place.span or not place.keys:
            return place.span
        keys = place.keys
        if place.part == "parent":
            keys = keys[:-1]
        for region in self.regions:
            if region.keys == keys:
                # The fence line above stands for a block as a whole.
                return line_span(self.text, max(region.start - 1, 0))

        # An absent field is shown by the nearest one that would hold it.
        while keys and keys not in self.nodes():
            keys = keys[:-1]
        if not keys:
            return None
        node = self.nodes()[keys]
        start, end = node.value
        # An empty value has nothing to point at, so its key is shown instead.
        if node.key is None or (place.part == "value" and start < end):
            return node.value
        return node.key
