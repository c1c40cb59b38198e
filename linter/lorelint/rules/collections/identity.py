"""What tells one record of a collection from another: its id, its unique values and its file's name."""

from collections.abc import Iterator

from lorelint.documents.field_path import FieldPath
from lorelint.documents.formats import BY_NAME
from lorelint.documents.text import composed
from lorelint.documents.values import ABSENT
from lorelint.model import Place, Severity, dotted
from lorelint.records.file_names import SLOT
from lorelint.records.record import Item, Record
from lorelint.records.units import Unit
from lorelint.rules import masking
from lorelint.rules.remedies import matches_pieces
from lorelint.rules.rule import Problem, rule
from lorelint.wording import choices, listed, quoted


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
    yield Problem(
        Place(), "lorelint cannot tell this file's format from its name, so it was not checked", hint
    )


@rule("missing-id", Severity.ERROR, "record")
def missing_id(record: Record, unit: Unit) -> Iterator[Problem]:
    """A record lacks the field that its collection's `id` names, or has left it blank.

    Nothing can refer to such a record, and a copy of it goes unnoticed. The id is needed even where the
    collection's schema does not list it as `required`.

    Give the record an id of its own, or correct the field's name.
    """
    kind = record.kind
    if not (kind.id and kind.collection) or (record.id or "").strip() or record.is_damaged:
        return
    is_record = isinstance(record, Item) and record.lone is ABSENT if kind.records else bool(record.regions)
    if not is_record or record.is_spoiled(kind.id.steps[0]):
        return
    field = kind.collection.id or ""
    if unit.state.unused_fields(kind.key).get(field):
        return  # The setting misspells a field that the records have, and is reported once.
    hint = f"Give it a value for {quoted(field)} that no other record has."
    yield Problem(Place(), f"this record has no {quoted(field)}, so nothing can refer to it", hint)


@rule("duplicate-value", Severity.ERROR, "record", masking=masking.CLASH)
def duplicate_value(record: Record, unit: Unit) -> Iterator[Problem]:
    """Two records have the same `id`, or the same value in a field that is `unique`.

    A reference to an id must lead to one record. Values are compared as text, so `2` is `"2"`. The first
    record, by path and line, keeps the value, and each later one is reported.

    Give the later record a value of its own, or delete it if it is a copy.
    """
    declared = record.kind.collection
    if not (declared and record.fields and (declared.id or declared.unique)):
        return
    for keys, path, line, label in unit.state.repeats_in(record.kind.key, record.path).get(
        record.position, ()
    ):
        values = [record.as_text(each, record.get(*each)) for each in keys]
        said = listed(
            [f"`{dotted(each)}` is {quoted(value)}" for each, value in zip(keys, values, strict=True)], "and"
        )
        place = f"on line {line}" if path == record.path else f"in {quoted(path, 300)}, line {line}"
        other = f"in {label}, {place}" if label and label != record.label else place
        hint = "Give one of the two another value. If one is a copy, keep the better one."
        yield Problem(Place(keys[0]), f"{said} here, and also {other}", hint, offending=" ".join(values))


@rule("name-mismatch", Severity.ERROR, "record")
def name_mismatch(record: Record, unit: Unit) -> Iterator[Problem]:
    """A file's name is not what its fields say that it should be.

    A collection's `file_name` gives the name, with `{field}` for a field's value and `*` for any text.
    Letter case makes no difference. Either the name or the field may be the wrong one.

    Correct the field, or rename the file with `lorelint rename`, which carries links and references
    along.
    """
    template = record.kind.collection and record.kind.collection.file_name
    if not template or not record.fields:
        return
    found = {
        name: next(FieldPath.of(name).values(record.fields), ((), None)) for name in SLOT.findall(template)
    }
    if any(value is None for _, value in found.values()):
        return
    pieces = [SLOT.sub(lambda slot: record.as_text(*found[slot[1]]), piece) for piece in template.split("*")]
    wanted = "*".join(pieces)
    name = "/".join(composed(record.path).split("/")[-wanted.count("/") - 1 :])
    if not matches_pieces([piece.casefold() for piece in pieces], name.casefold()):
        fields = choices(found, "and")
        message = f"this file is named {quoted(name, 300)}, but should be {quoted(wanted, 300)}"
        hint = "Rename it with `lorelint rename`" + (f", or correct {fields}." if found else ".")
        keys = next((keys for keys, _ in found.values()), ())
        yield Problem(
            Place(keys), message + (f", going by {fields}" if found else ""), hint, offending=wanted
        )


RULES = (unknown_format, missing_id, duplicate_value, name_mismatch)
