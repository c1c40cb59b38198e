"""One file, or one of the entries in a file, as the rules see it."""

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


def _stem(name: str) -> str:
    return composed(name.rpartition(".")[0] or name)


@lru_cache(maxsize=4)
def line_starts(text: str) -> list[int]:
    return [0, *(end.end() for end in re.finditer("\n", text))]


class File(NamedTuple):
    path: str
    name: str
    kind: Kind
    entry: Entry

    @property
    def id(self) -> str:
        return _stem(self.name)


class Record(Document):
    """A document that has been held to its kind's schema. Records are shared, so nothing edits one.

    `fields` is the part of `data` that rules may rely on: an invalid field is left out of it, and an
    invalid list item is None. `prose` is the body less its comments, or None when there is no
    telling. `line` is where `text` starts. A file that holds many records has no fields of its own,
    and those records are its `items`.
    """

    __slots__ = ("fields", "items", "kind", "line", "name", "path", "prose")
    keys: KeyPath = ()
    """Where in its file's values it stands."""

    def __init__(self, path: str, name: str, kind: Kind, text: str = "", line: int = 1) -> None:
        self.path, self.name, self.kind, self.text, self.line = path, name, kind, text, line
        self.fields: dict[str, Any] = {}
        self.prose: str | None = None
        self.data = self._nodes = None
        self.regions = self.faults = ()
        self.body_start = 0
        self.items: Sequence[Item] = ()

    def __repr__(self) -> str:
        return f"Record({self.path!r}, {self.position})"

    @property
    def position(self) -> tuple[int, KeyPath]:
        """Tells it from the other records of its file."""
        return self.line, self.keys

    @property
    def id(self) -> str | None:
        """What references call it: its `id`, even an invalid one, or else its key or its file's name."""
        if self.kind.id:
            keys, value = next(self.kind.id.values(self.data), ((), None))
            return None if value is None else self.as_text(keys, value)
        if self.kind.records:
            return self.keys[-1] if self.keys and isinstance(self.keys[-1], str) else None
        return _stem(self.name)

    @property
    def label(self) -> str | None:
        """What a message calls it, if its file's path does not say enough: `item "egg"`."""
        declared = self.kind.collection
        if not declared or not (self.keys or (self.kind.format.is_lines and declared.id and self.data)):
            return None
        noun = declared.name or next(
            (key for key in reversed(self.keys[:-1]) if isinstance(key, str)), "record"
        )
        if (name := self.id) is not None:
            return f'{singular(noun)} "{name if len(name) < 80 else name[:79] + "…"}"'
        return (
            f"{singular(noun)} no. {int(self.keys[-1]) + 1}"
            if self.keys and isinstance(self.keys[-1], int)
            else None
        )

    def as_text(self, keys: KeyPath, value: object) -> str:
        """A value as it is compared with names. An unquoted `007` is read as a number, but is that text."""
        if isinstance(value, float) or (isinstance(value, int) and not self.is_strict):
            span = self.span(Place(keys))
            return self.text[slice(*span)] if span else spelled(value)
        return value if isinstance(value, str) and value.isascii() else composed(spelled(value))

    def line_of(self, place: Place) -> int:
        start, _ = self.span(place) or (0, 0)
        return self.line + bisect_right(line_starts(self.text), start) - 1

    def get(self, *keys: str | int) -> Any:
        """A value that rules may rely on, or None."""
        value = value_at(self.fields, keys)
        return None if value is ABSENT else value

    def is_spoiled(self, *keys: str | int) -> bool:
        """Whether a field, or anything in it, is missing or invalid."""
        return any(fault.place.keys[: len(keys)] == keys for fault in self.faults)


class Item(Record):
    """One of the records in a file that holds many. It shares that file's `text`."""

    __slots__ = ("_locate", "keys", "lone")

    def __init__(self, whole: Record, keys: KeyPath, locate: Callable[[KeyPath], Nodes]) -> None:
        super().__init__(whole.path, whole.name, whole.kind, whole.text, whole.line)
        self.keys, self.regions, self._locate = keys, whole.regions, locate
        self.lone: object = ABSENT
        """The value that stands where its fields should, if one does."""

    def nodes(self) -> Nodes:
        if self._nodes is None:
            start = self.regions[0].start
            self._nodes = {keys: node.shifted(start) for keys, node in self._locate(self.keys).items()}
        return self._nodes

    def bounds(self) -> Span:
        spans = [span for node in self.nodes().values() for span in (node.key, node.value) if span]
        return min(spans)[0], max(end for _, end in spans)

    def extent(self) -> Span:
        start, end = self.bounds()
        return line_span(self.text, start)[0], line_span(self.text, end)[1]

    def span(self, place: Place) -> Span | None:
        """What is not in the record, or is about all of it, stands at its start."""
        keys = place.keys[:-1] if place.part == "parent" else place.keys
        if span := place.span or (super().span(place) if keys else None):
            return span
        key, (start, end), _ = self.nodes()[()]
        return key or (start, start + len(self.text[start : min(end, start + 80)].partition("\n")[0]))
