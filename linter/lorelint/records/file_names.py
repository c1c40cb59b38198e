"""What a collection's `file_name` says about a record's id."""

import re

from lorelint.documents.field_path import FieldPath
from lorelint.documents.text import composed
from lorelint.documents.values import value_at
from lorelint.model import KeyPath
from lorelint.records.record import Record
from lorelint.regex import regex

SLOT = regex(r"\{([^{}]+)\}")


def id_at(record: Record, path: str) -> str | None:
    """The other id that a record needs at a new path, if its file is named after its id."""
    declared = record.kind.collection
    if not (declared and declared.file_name and record.id and f"{{{declared.id}}}" in declared.file_name):
        return None

    def pattern(for_id: str) -> str:
        pieces = SLOT.split(declared.file_name or "")
        for index, piece in enumerate(pieces):
            if index % 2 == 0:
                pieces[index] = ".*".join(map(re.escape, piece.split("*")))
            elif piece == declared.id:
                pieces[index] = for_id
            else:
                pieces[index] = re.escape(
                    record.as_text(*next(FieldPath.of(piece).values(record.data), ((), "")))
                )
        return "(?i)(?:.*/)?" + "".join(pieces)

    if re.fullmatch(pattern(re.escape(record.id)), composed(path)):
        return None
    was_in_step = re.fullmatch(pattern(re.escape(record.id)), composed(record.path))
    found = re.fullmatch(pattern("([^/]+?)"), composed(path))
    return found[1] if found and was_in_step else None


def id_field(record: Record, new_id: str) -> dict[KeyPath, object]:
    """Where a record's id stands, and a new one as it would be written there."""
    keys, _ = next(record.kind.id.values(record.data)) if record.kind.id else ((), None)
    is_number = type(value_at(record.data, keys)) is int and re.fullmatch(r"0|[1-9][0-9]*", new_id)
    return {keys: int(new_id) if is_number else new_id}
