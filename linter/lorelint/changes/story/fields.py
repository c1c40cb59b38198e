"""Values as a story holds them: all that differs, whatever history would allow, in JSON's own types."""

from collections.abc import Iterator
from typing import Any

from lorelint.changes.differences import AllowedEdits, differences
from lorelint.changes.story import FieldEdit
from lorelint.documents.values import ABSENT
from lorelint.model import dotted
from lorelint.records.record import Record

_NO_LEEWAY = AllowedEdits(frozenset(), frozenset(), frozenset(), {}, lambda _: False, lambda *_: True)
_BROKEN = (
    "unreadable-file",
    "broken-front-matter",
    "broken-soul",
    "invalid-yaml",
    "invalid-json",
    "invalid-toml",
)


def plain(value: object) -> Any:
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(plain, value))
    if value is ABSENT or value is None:
        return None
    return value if isinstance(value, int | float) else str(value)


def field_edits(old: object, new: object) -> Iterator[FieldEdit]:
    for keys, before, after in differences(old, new, _NO_LEEWAY):
        yield FieldEdit(dotted(keys), plain(before), plain(after))


def number(value: Any) -> float | None:
    return value if type(value) in (int, float) else None


def text(value: object) -> str | None:
    return " ".join(value.split()) or None if isinstance(value, str) else None


def is_broken(record: Record) -> bool:
    return record.has_fault(*_BROKEN)
