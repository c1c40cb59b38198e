"""Values as a story holds them: all that differs, whatever history would allow, in JSON's own types."""

from typing import Any

from lorelint.changes.differences import AllowedEdits, differences
from lorelint.changes.story import FieldEdit
from lorelint.documents.values import ABSENT
from lorelint.model import dotted
from lorelint.records.record import Record

# Nothing counts as repairable or mutable, so that those edits are told too.
_NO_EDITS = AllowedEdits(frozenset(), frozenset(), frozenset(), {}, lambda _: False, lambda *_: True)
_SYNTAX_RULES = (
    "unreadable-file",
    "broken-front-matter",
    "invalid-yaml",
    "invalid-json",
    "invalid-toml",
)


def json_value(value: object) -> Any:
    """Return a value in JSON's types. An absent one is None, and a date or the like is its text."""
    if isinstance(value, dict):
        return {str(key): json_value(item) for key, item in value.items()}
    if isinstance(value, list):
        return [json_value(item) for item in value]
    if value is ABSENT or value is None:
        return None
    if isinstance(value, int | float):
        return value
    return str(value)


def field_edits(old: object, new: object) -> list[FieldEdit]:
    """Return every field that differs between two values."""
    edits = []
    for keys, old_value, new_value in differences(old, new, _NO_EDITS):
        edits.append(FieldEdit(dotted(keys), json_value(old_value), json_value(new_value)))
    return edits


def one_line(value: object) -> str | None:
    """Return a text with single spaces between its words, or None if the value is blank or no text."""
    if not isinstance(value, str):
        return None
    return " ".join(value.split()) or None


def is_unreadable(record: Record) -> bool:
    """Return whether any part of a record could not be parsed."""
    return record.has_fault(*_SYNTAX_RULES)
