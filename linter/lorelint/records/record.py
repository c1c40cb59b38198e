"""One file, or one of the records in a file, as the rules see it."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from lorelint.documents.document import Document
from lorelint.documents.text import composed, line_span
from lorelint.documents.values import ABSENT, Nodes, value_at
from lorelint.model import KeyPath, Place, Span
from lorelint.records.kinds import Kind
from lorelint.sources.snapshot import Entry
from lorelint.wording import singular, spelled

_LONGEST_LABEL = 80


def _stem(name: str) -> str:
    """Return a file's name without its ending, in the composed Unicode form."""
    return composed(name.rpartition(".")[0] or name)


@lru_cache(maxsize=4)
def line_starts(text: str) -> list[int]:
    """Return the offset at which each line of a text starts."""
    starts = [line_break.end() for line_break in re.finditer("\n", text)]
    return [0, *starts]


class File(NamedTuple):
    """A file that has been found, and not yet read."""

    path: str
    name: str
    kind: Kind
    entry: Entry

    @property
    def id(self) -> str:
        """Its record's id, in a collection whose records go by their files' names."""
        return _stem(self.name)


class Record(Document):
    """A document that has been checked against its kind's schema. Records are shared, so never edit one."""

    __slots__ = ("fields", "items", "kind", "line", "name", "path", "prose")
    keys: KeyPath = ()
    """Where it stands among its file's values."""

    def __init__(self, path: str, name: str, kind: Kind, text: str = "", line: int = 1) -> None:
        self.path = path
        self.name = name
        self.kind = kind
        self.text = text
        self.line = line
        """The line of the file on which `text` starts."""
        self.fields: dict[str, Any] = {}
        """The part of `data` that rules may rely on. It lacks invalid fields, and an invalid item is None."""
        self.prose: str | None = None
        """The body without its comments, or None if there is no telling where the body starts."""
        self.items: Sequence[ItemRecord] = ()
        """The records in a file that holds many. Such a file has no fields of its own."""
        self.data = None
        self.regions = ()
        self.faults = ()
        self.body_start = 0
        self._nodes = None

    def __repr__(self) -> str:
        return f"Record({self.path!r}, {self.position})"

    @property
    def position(self) -> tuple[int, KeyPath]:
        """Its line and its keys, which tell it from the other records of its file."""
        return self.line, self.keys

    @property
    def id(self) -> str | None:
        """What references call it: its `id` field, even if invalid, or else its key or its file's name."""
        if self.kind.id:
            keys, value = next(self.kind.id.values(self.data), ((), None))
            if value is None:
                return None
            return self.as_text(keys, value)
        if not self.kind.records:
            return _stem(self.name)
        if self.keys and isinstance(self.keys[-1], str):
            return self.keys[-1]
        return None

    @property
    def label(self) -> str | None:
        """What a message calls it, such as `item "egg"`, or None if its file's path says enough."""
        collection = self.kind.collection
        if collection is None:
            return None
        is_line_with_id = self.kind.format.is_lines and collection.id and self.data
        # A whole file goes by its path, and a line without an id by its number.
        if not self.keys and not is_line_with_id:
            return None
        noun = singular(collection.name or self._group_name())
        record_id = self.id
        if record_id is not None:
            if len(record_id) >= _LONGEST_LABEL:
                record_id = record_id[: _LONGEST_LABEL - 1] + "…"
            return f'{noun} "{record_id}"'
        if self.keys and isinstance(self.keys[-1], int):
            return f"{noun} no. {self.keys[-1] + 1}"
        return None

    def _group_name(self) -> str:
        """Return the name of the nearest field that holds this record, or else `record`."""
        for key in reversed(self.keys[:-1]):
            if isinstance(key, str):
                return key
        return "record"

    def as_text(self, keys: KeyPath, value: object) -> str:
        """Return the value at a key path as it is compared with names."""
        if isinstance(value, str):
            return value if value.isascii() else composed(value)
        # An unquoted `007` or `1.10` is read as a number, but the name is what was written.
        if isinstance(value, float) or (isinstance(value, int) and not self.is_strict):
            span = self.span(Place(keys))
            if span is None:
                return spelled(value)
            start, end = span
            return self.text[start:end]
        return composed(spelled(value))

    def line_of(self, place: Place) -> int:
        """Return the line of the file on which a place in this record starts."""
        start, _ = self.span(place) or (0, 0)
        return self.line + bisect_right(line_starts(self.text), start) - 1

    def get(self, *keys: str | int) -> Any:
        """Return the valid value at a key path, or None."""
        value = value_at(self.fields, keys)
        return None if value is ABSENT else value

    def is_invalid_at(self, *keys: str | int) -> bool:
        """Return whether a field, or anything in it, is missing or invalid."""
        return any(fault.place.keys[: len(keys)] == keys for fault in self.faults)


class ItemRecord(Record):
    """One of the records in a file that holds many. It shares that file's `text`."""

    __slots__ = ("_locate", "keys", "lone")

    def __init__(self, file_record: Record, keys: KeyPath, locate: Callable[[KeyPath], Nodes]) -> None:
        super().__init__(
            file_record.path, file_record.name, file_record.kind, file_record.text, file_record.line
        )
        self.keys = keys
        self.regions = file_record.regions
        self._locate = locate
        self.lone: object = ABSENT
        """The value that stands where its fields should, if one does."""

    def nodes(self) -> Nodes:
        if self._nodes is None:
            start = self.regions[0].start
            self._nodes = {keys: node.shifted(start) for keys, node in self._locate(self.keys).items()}
        return self._nodes

    def bounds(self) -> Span:
        """Return the span from the record's first key or value to the end of its last."""
        spans = []
        for node in self.nodes().values():
            spans.append(node.value)
            if node.key:
                spans.append(node.key)
        return min(start for start, _ in spans), max(end for _, end in spans)

    def extent(self) -> Span:
        """Return the span of the whole lines that the record stands on."""
        start, end = self.bounds()
        first_line_start, _ = line_span(self.text, start)
        _, last_line_end = line_span(self.text, end)
        return first_line_start, last_line_end

    def span(self, place: Place) -> Span | None:
        """Return where a place is. What the record lacks, or is about all of it, is shown at its start."""
        if place.span:
            return place.span
        keys = place.keys
        if place.part == "parent":
            keys = keys[:-1]
        if keys:
            span = super().span(place)
            if span:
                return span
        return self._opening_span()

    def _opening_span(self) -> Span:
        """Return the span of the record's key, or else of the start of its first line."""
        node = self.nodes()[()]
        if node.key:
            return node.key
        start, end = node.value
        # A whole record, or a whole file, may be on one line, so only its start is marked.
        opening = self.text[start : min(end, start + 80)]
        first_line = opening.partition("\n")[0]
        return start, start + len(first_line)
