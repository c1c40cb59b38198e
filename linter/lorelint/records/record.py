"""One file, or one of the entries in a file, as the rules see it."""

from typing import Any, NamedTuple

from lorelint.documents.document import Document
from lorelint.documents.values import ABSENT, value_at
from lorelint.records.kinds import Kind
from lorelint.sources.snapshot import Entry


class File(NamedTuple):
    path: str
    name: str
    kind: Kind
    entry: Entry


class Record(Document):
    """A document that has been held to its kind's schema. Records are shared, so nothing edits one.

    `fields` is the part of `data` that rules may rely on: an invalid field is left out of it, and an
    invalid list item is None. `prose` is the body less its comments, or None when there is no
    telling. `line` is where `text` starts.
    """

    __slots__ = ("fields", "kind", "line", "name", "path", "prose")

    def __init__(self, path: str, name: str, kind: Kind, text: str = "", line: int = 1) -> None:
        self.path, self.name, self.kind, self.text, self.line = path, name, kind, text, line
        self.fields: dict[str, Any] = {}
        self.prose: str | None = None
        self.data = self._nodes = None
        self.regions = self.faults = ()
        self.body_start = 0

    def get(self, *keys: str | int) -> Any:
        """A value that rules may rely on, or None."""
        value = value_at(self.fields, keys)
        return None if value is ABSENT else value

    def is_spoiled(self, *keys: str | int) -> bool:
        """Whether a field, or anything in it, is missing or invalid."""
        return any(fault.place.keys[: len(keys)] == keys for fault in self.faults)
