"""What a collection's `file_name` says about a record's id."""

import re

from lorelint.documents.field_path import FieldPath
from lorelint.documents.text import composed
from lorelint.documents.values import value_at
from lorelint.model import KeyPath
from lorelint.records.record import Record
from lorelint.regex import regex

SLOT = regex(r"\{([^{}]+)\}")


def _name_pattern(record: Record, template: str, id_field_name: str, id_pattern: str) -> str:
    """Turn a `file_name` into a regular expression for a path, with `id_pattern` in the id's place."""
    pieces = SLOT.split(template)
    for index, piece in enumerate(pieces):
        if index % 2 == 0:
            pieces[index] = "[^/]*".join(map(re.escape, piece.split("*")))
        elif piece == id_field_name:
            pieces[index] = id_pattern
        else:
            keys, value = next(FieldPath.of(piece).values(record.data), ((), ""))
            pieces[index] = re.escape(record.as_text(keys, value))
    return "(?i)(?:.*/)?" + "".join(pieces)


def id_at(record: Record, path: str) -> str | None:
    """Return the other id that a new path gives a record, if its file is named after its id.

    Where the id is a number, or free text stands beside it, only its digits can change: the `use` in
    `use-oak.md` is the start of a title, and no successor of `0007`.
    """
    declared = record.kind.collection
    if not (declared and declared.id and declared.file_name and record.id):
        return None
    template = declared.file_name
    if f"{{{declared.id}}}" not in template:
        return None
    with_same_id = _name_pattern(record, template, declared.id, re.escape(record.id))
    if re.fullmatch(with_same_id, composed(path)) or not re.fullmatch(with_same_id, composed(record.path)):
        return None
    if "*" in template or record.id.isdigit():
        any_id = "[0-9]+".join(map(re.escape, re.split("[0-9]+", record.id)))
    else:
        any_id = "[^/]+"
    found = re.fullmatch(
        _name_pattern(record, template, declared.id, f"(?<![0-9])({any_id})"), composed(path)
    )
    return found[1] if found else None


def id_field(record: Record, new_id: str) -> dict[KeyPath, object]:
    """Where a record's id stands, and a new one as it would be written there."""
    keys, _ = next(record.kind.id.values(record.data)) if record.kind.id else ((), None)
    is_number = type(value_at(record.data, keys)) is int and re.fullmatch(r"0|[1-9][0-9]*", new_id)
    return {keys: int(new_id) if is_number else new_id}
