"""Tells whether a collection's record has one of the values in `frozen_when`."""

from collections.abc import Iterator

from lorelint.documents.field_path import FieldPath
from lorelint.documents.prose import meaning
from lorelint.model import KeyPath
from lorelint.records.record import Record
from lorelint.wording import spelled


def status_key(text: str) -> str:
    """Return a status without its letter case and spacing, so that a slip cannot leave a record a draft."""
    return meaning(text).casefold()


def freezing_fields(record: Record) -> Iterator[tuple[str, KeyPath]]:
    """Yield the name and the place of each field that has one of its values in `frozen_when`."""
    collection = record.kind.collection
    if collection is None:
        return
    for name, frozen_values in collection.frozen_when.items():
        frozen_keys = set(map(status_key, frozen_values))
        for keys, value in FieldPath.of(name).values(record.data):
            is_frozen = status_key(spelled(value)) in frozen_keys
            # A value such as `1.10` is written in another way than it is read.
            if is_frozen or status_key(record.as_text(keys, value)) in frozen_keys:
                yield name, keys


def is_unfrozen(record: Record) -> bool:
    """Return whether a file is one record, which can be read and is still a draft."""
    collection = record.kind.collection
    if collection is None or not collection.frozen_when or record.kind.holds_many:
        return False
    return record.data is not None and not any(freezing_fields(record))
