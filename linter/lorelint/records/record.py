"""One file, or one line of a ledger, as the rules see it."""

from typing import Any, NamedTuple

from lorelint.documents.fields import field_nodes
from lorelint.documents.json import json_nodes
from lorelint.documents.text import line_span
from lorelint.documents.values import ABSENT, Node, Nodes, value_at
from lorelint.model import Fault, KeyPath, Place, Span
from lorelint.records.kinds import Kind

FIELD_FAULTS = ("missing-field", "invalid-field", "invalid-date", "unknown-field")


class Region(NamedTuple):
    """A stretch of YAML or JSON in a file, and the key path that its fields stand under."""

    keys: KeyPath
    start: int
    end: int
    parsed: bool = True


class Record:
    """What was read from a file. Records are shared, so nothing edits one once it is made.

    `data` is the fields as written, or None if they could not be parsed. `fields` is the part that
    rules may rely on: an invalid field is left out of it, and an invalid list item is None. `prose`
    is the body less its comments, or None when there is no telling. `line` is where `text` starts.
    """

    __slots__ = (
        *("_nodes", "body_start", "data", "faults", "fields", "kind"),
        *("line", "name", "path", "prose", "regions", "text"),
    )

    def __init__(self, path: str, name: str, kind: Kind, text: str = "", line: int = 1) -> None:
        self.path, self.name, self.kind, self.text, self.line = path, name, kind, text, line
        self.data: dict[str, Any] | None = None
        self.fields: dict[str, Any] = {}
        self.prose: str | None = None
        self.body_start = 0
        self.regions: tuple[Region, ...] = ()
        self.faults: tuple[Fault, ...] = ()
        self._nodes: Nodes | None = None

    def get(self, *keys: str | int) -> Any:
        """A value that rules may rely on, or None."""
        value = value_at(self.fields, keys)
        return None if value is ABSENT else value

    def has_fault(self, *rules: str) -> bool:
        return any(fault.rule in rules for fault in self.faults)

    def is_spoiled(self, *keys: str | int) -> bool:
        """Whether a field, or anything in it, is missing or invalid."""
        return any(fault.place.keys[: len(keys)] == keys for fault in self.faults)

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
            find = json_nodes if self.kind.form in ("json", "lines") else field_nodes
            for prefix, start, end, parsed in self.regions:
                for keys, (key, value, block) in find(self.text[start:end]).items() if parsed else ():
                    key = (key[0] + start, key[1] + start) if key else None
                    span = (value[0] + start, min(value[1] + start, end))
                    self._nodes[(*prefix, *keys)] = Node(key, span, block)
        return self._nodes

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
