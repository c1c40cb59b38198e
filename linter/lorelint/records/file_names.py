"""What a collection's `file_name` says about a record's id."""

import re

from lorelint.documents.field_path import FieldPath
from lorelint.documents.text import composed
from lorelint.model import KeyPath
from lorelint.records.record import Record
from lorelint.regex import regex

SLOT = regex(r"\{([^{}]+)\}")
"""A `{field}` in a `file_name`."""


def _first_value(field: FieldPath | None, record: Record) -> tuple[KeyPath, object]:
    """Return the key path and the value of a field, or no keys and the empty text if the record lacks it."""
    if field is None:
        return (), ""
    return next(field.values(record.data), ((), ""))


def _path_pattern(record: Record, template: str, id_field_name: str, id_pattern: str) -> str:
    """Turn a `file_name` into a regular expression for a path, with `id_pattern` in the id's place."""
    # In any letter case, and in any folder.
    pattern = "(?i)(?:.*/)?"
    # Splitting gives plain text and a slot's field by turns.
    for index, piece in enumerate(SLOT.split(template)):
        if index % 2 == 0:
            pattern += "[^/]*".join(map(re.escape, piece.split("*")))
        elif piece == id_field_name:
            pattern += id_pattern
        else:
            keys, value = _first_value(FieldPath.of(piece), record)
            pattern += re.escape(record.as_text(keys, value))
    return pattern


def id_at(record: Record, path: str) -> str | None:
    """Return the other id that a new path gives a record, if its file is named after its id.

    Where the id is a number, or free text stands beside it, only its digits can change: the `use` in
    `use-oak.md` is the start of a title, and no successor of `0007`.
    """
    collection = record.kind.collection
    if not (collection and collection.id and collection.file_name and record.id):
        return None
    template = collection.file_name
    if collection.id not in SLOT.findall(template):
        return None
    with_same_id = _path_pattern(record, template, collection.id, re.escape(record.id))
    # The new path still has the old id, or the file was not named after its id to begin with.
    if re.fullmatch(with_same_id, composed(path)) or not re.fullmatch(with_same_id, composed(record.path)):
        return None
    any_id = "[^/]+"
    if "*" in template or record.id.isdigit():
        around_digits = re.split("[0-9]+", record.id)
        any_id = "[0-9]+".join(map(re.escape, around_digits))
    # The lookbehind keeps a `*` before the id from taking its first digits.
    with_any_id = _path_pattern(record, template, collection.id, f"(?<![0-9])({any_id})")
    match = re.fullmatch(with_any_id, composed(path))
    if match is None:
        return None
    return match[1]


def id_field(record: Record, new_id: str) -> dict[KeyPath, object]:
    """Return the key path of a record's id with a new id, which stays a number if the old one was."""
    keys, old_id = _first_value(record.kind.id, record)
    if type(old_id) is int and re.fullmatch(r"0|[1-9][0-9]*", new_id):
        return {keys: int(new_id)}
    return {keys: new_id}
