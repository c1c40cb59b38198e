"""Whether a collection's record has reached one of the states in `frozen_when`."""

from collections.abc import Iterator

from lorelint.documents.field_path import FieldPath
from lorelint.documents.prose import meaning
from lorelint.model import KeyPath
from lorelint.records.record import Record
from lorelint.wording import spelled


def state_key(text: str) -> str:
    """A slip of letter case or spacing must not leave a record a draft for ever."""
    return meaning(text).casefold()


def frozen_by(record: Record) -> Iterator[tuple[str, KeyPath]]:
    """Each field of `frozen_when` that has one of its values, and where."""
    for name, states in record.kind.collection.frozen_when.items() if record.kind.collection else ():
        wanted = set(map(state_key, states))
        for keys, value in FieldPath.of(name).values(record.data):
            if state_key(spelled(value)) in wanted or state_key(record.as_text(keys, value)) in wanted:
                yield name, keys


def is_unfrozen(record: Record) -> bool:
    """Whether it is one record, which can be read and is a draft."""
    kind = record.kind
    may_freeze = kind.collection and kind.collection.frozen_when and not kind.holds_many
    return bool(may_freeze) and record.data is not None and not any(frozen_by(record))
