"""What tells one record of a collection from another: its id, its unique values and its file's name."""

from collections.abc import Iterator
from typing import NamedTuple

from lorelint.documents.field_path import FieldPath
from lorelint.documents.formats import BY_NAME
from lorelint.documents.text import composed
from lorelint.documents.values import ABSENT
from lorelint.model import KeyPath, Place, Severity, dotted
from lorelint.records.catalog import RepeatedFields
from lorelint.records.file_names import SLOT
from lorelint.records.record import ItemRecord, Record
from lorelint.records.units import Unit
from lorelint.rules import masking
from lorelint.rules.remedies import matches_pieces
from lorelint.rules.rule import Problem, rule
from lorelint.wording import choices, listed, quoted


class _SlotValue(NamedTuple):
    """The value that fills a `{field}` in a collection's `file_name`, and where the record has it."""

    keys: KeyPath
    text: str


@rule("unknown-format", Severity.WARNING, "unknown")
def unknown_format(file: Record, unit: Unit) -> Iterator[Problem]:
    """A collection matches a text file whose ending names no format, so the file is not checked.

    Pictures and other files that are not text are passed over without a word.

    Correct the file's ending, or give the collection a `format`. To leave the file out, add its path to
    `files`, with `!` in front.
    """
    hint = (
        f"Correct its ending, or give the collection a `format` ({choices(BY_NAME)}), "
        f"or add {quoted(f'!{file.path}', 300)} to its `files`."
    )
    message = "lorelint cannot tell this file's format from its name, so it was not checked"
    yield Problem(Place(), message, hint)


def _can_have_fields(record: Record) -> bool:
    """Return whether a record has a place for fields.

    A page without front matter has none, nor has a file of many records, or a plain value among those.
    """
    if record.kind.records:
        return isinstance(record, ItemRecord) and record.lone is ABSENT
    return bool(record.regions)


@rule("missing-id", Severity.ERROR, "record")
def missing_id(record: Record, unit: Unit) -> Iterator[Problem]:
    """A record lacks the field that its collection's `id` names, or has left it blank.

    Nothing can refer to such a record, and a copy of it goes unnoticed. The id is needed even where the
    collection's schema does not list it as `required`.

    Give the record an id of its own, or correct the field's name.
    """
    kind = record.kind
    if not kind.id or not kind.collection or (record.id or "").strip():
        return
    # A fault in the file, or in that field, is reported already.
    if record.has_unreadable_part or not _can_have_fields(record) or record.is_invalid_at(kind.id.steps[0]):
        return
    field = kind.collection.id or ""
    if unit.state.unused_fields(kind.key).get(field):
        return  # The setting misspells a field that the records have, and is reported once.
    hint = f"Give it a value for {quoted(field)} that no other record has."
    yield Problem(Place(), f"this record has no {quoted(field)}, so nothing can refer to it", hint)


def _repeat_problem(record: Record, repeat: RepeatedFields) -> Problem:
    """Return the problem that names a record's repeated values, and where the first record has them."""
    values = []
    statements = []
    for keys in repeat.keys:
        value = record.as_text(keys, record.get(*keys))
        values.append(value)
        statements.append(f"`{dotted(keys)}` is {quoted(value)}")
    if repeat.first_path == record.path:
        other_place = f"on line {repeat.first_line}"
    else:
        other_place = f"in {quoted(repeat.first_path, 300)}, line {repeat.first_line}"
    if repeat.first_label and repeat.first_label != record.label:
        other_place = f"in {repeat.first_label}, {other_place}"
    message = f"{listed(statements, 'and')} here, and also {other_place}"
    hint = "Give one of the two another value. If one is a copy, keep the better one."
    return Problem(Place(repeat.keys[0]), message, hint, offending=" ".join(values))


@rule("duplicate-value", Severity.ERROR, "record", masking=masking.CLASH)
def duplicate_value(record: Record, unit: Unit) -> Iterator[Problem]:
    """Two records have the same `id`, or the same value in a field that is `unique`.

    A reference to an id must lead to one record. Values are compared as text, so `2` is `"2"`. The first
    record, by path and line, keeps the value, and each later one is reported.

    Give the later record a value of its own, or delete it if it is a copy.
    """
    collection = record.kind.collection
    if not collection or not record.fields or not (collection.id or collection.unique):
        return
    repeats = unit.state.repeats_in(record.kind.key, record.path)
    for repeat in repeats.get(record.position, ()):
        yield _repeat_problem(record, repeat)


def _slot_values(template: str, record: Record) -> dict[str, _SlotValue] | None:
    """Return the first value of each field that a `file_name` names, or None if one has no valid value."""
    slots = {}
    for field in SLOT.findall(template):
        keys, value = next(FieldPath.of(field).values(record.fields), ((), None))
        if value is None:
            return None
        slots[field] = _SlotValue(keys, record.as_text(keys, value))
    return slots


@rule("name-mismatch", Severity.ERROR, "record")
def name_mismatch(record: Record, unit: Unit) -> Iterator[Problem]:
    """A file's name is not what its fields say that it should be.

    A collection's `file_name` gives the name, with `{field}` for a field's value and `*` for any text.
    Letter case makes no difference. Either the name or the field may be the wrong one.

    Correct the field, or rename the file with `lorelint rename`, which carries links and references
    along.
    """
    collection = record.kind.collection
    if not collection or not collection.file_name or not record.fields:
        return
    slots = _slot_values(collection.file_name, record)
    if slots is None:
        return
    # The template is split before it is filled, since a `*` in a field's value is only itself.
    pieces = [SLOT.sub(lambda slot: slots[slot[1]].text, piece) for piece in collection.file_name.split("*")]
    wanted = "*".join(pieces)
    # A `file_name` may include folders, so as many parts of the path are compared as it has.
    depth = wanted.count("/") + 1
    name = "/".join(composed(record.path).split("/")[-depth:])
    if matches_pieces([piece.casefold() for piece in pieces], name.casefold()):
        return
    message = f"this file is named {quoted(name, 300)}, but should be {quoted(wanted, 300)}"
    if not slots:
        yield Problem(Place(), message, "Rename it with `lorelint rename`.", offending=wanted)
        return
    fields = choices(slots, "and")
    first_slot = next(iter(slots.values()))
    hint = f"Rename it with `lorelint rename`, or correct {fields}."
    yield Problem(Place(first_slot.keys), f"{message}, going by {fields}", hint, offending=wanted)


RULES = (unknown_format, missing_id, duplicate_value, name_mismatch)
