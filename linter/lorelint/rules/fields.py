"""Fields against their schema."""

from collections.abc import Iterable, Iterator

from lorelint.documents.layout import Bare, inline
from lorelint.documents.recovery import known_key
from lorelint.documents.text import spliced
from lorelint.documents.values import ABSENT, value_at
from lorelint.documents.wrappers import unwrapped
from lorelint.editing.steps import Fix, RenameField, ReplaceText, Rewrite, SetField
from lorelint.model import Fault, KeyPath, Place, Severity
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.references import is_known_subject
from lorelint.records.cuts import cut_values
from lorelint.records.record import Record
from lorelint.records.references import references
from lorelint.records.units import Unit
from lorelint.rules.remedies import date_readings, from_settings, is_sure, readings
from lorelint.rules.rule import SAFE, UNSAFE, Problem, Repair, fault_rule, rule
from lorelint.schema.expected import allowed_values
from lorelint.schema.validate import Schema
from lorelint.wording import nearest, quoted


def _is_editable(record: Record, keys: KeyPath) -> bool:
    # No published file may gain `generated`, so no fix gives it one.
    has_fields = not record.kind.format.is_lines and isinstance(record.data, dict)
    is_addable = not record.is_strict or value_at(record.data, keys) is not ABSENT
    return has_fields and is_addable and bool(record.regions and keys) and keys != ("generated",)


def _settings_fix(keys: KeyPath, memory: Record, folder: Folder, schema: Schema) -> Fix | None:
    def is_valid(value: object) -> bool:
        if keys == ("subject",) and not is_known_subject(value, folder):
            return False
        return schema.accepts(keys, value)

    return from_settings(memory, folder, keys, is_valid)


def _first_valid(keys: KeyPath, values: Iterable[object], schema: Schema, safe: bool) -> Fix | None:
    for value in values:
        if schema.accepts(keys, value):
            return Fix((SetField(keys, value),), safe)
    return None


def _remedy(
    fault: Fault, record: Record, unit: Unit, values: Iterable[object], guesses: Iterable[object] = ()
) -> Problem:
    """Return a field's problem, with a fix that writes the first valid one of `values` or `guesses`."""
    keys = fault.place.keys
    schema = unit.state.config.reader(record.kind).schema
    if not schema or not _is_editable(record, keys) or fault.place.part == "key":
        return Problem(fault.place, fault.message, fault.hint)
    fix = _first_valid(keys, values, schema, safe=True)
    if fix is None and isinstance(unit, Folder) and record.kind.name == "memory":
        fix = _settings_fix(keys, record, unit, schema)
    if fix is None:
        fix = _first_valid(keys, guesses, schema, safe=False)
    if fix is None or not isinstance(fix.steps[0], SetField):
        return Problem(fault.place, fault.message, fault.hint)
    value = fix.steps[0].value
    if isinstance(value, str) and allowed_values(schema.at(keys) or {}):
        value = Bare(value)
    name = keys[-1] if isinstance(keys[-1], str) else None
    written = quoted(record.regions[0].syntax.spell(value, name))
    if not fix.safe:
        hint = f"If it means {written}, write that."
    elif fault.rule == "missing-field":
        hint = f"Add {written}."
    else:
        hint = f"Write {written}."
    return Problem(fault.place, fault.message, hint, fix)


def _evident(keys: KeyPath, memory: Record, folder: Folder) -> list[object]:
    shows_no_fade = value_at(memory.data, ("fade_date",)) in (ABSENT, None)
    if keys == ("faded",) and shows_no_fade:
        return [False]
    faded = value_at(memory.data, ("faded",))
    if keys == ("fade_date",) and (faded is ABSENT or faded is False):
        return [None]
    if keys == ("date",) and folder.state.is_date(memory.name[:10]) and not memory.name[10:11].isdigit():
        return [memory.name[:10]]
    return []


def _strangers(keys: KeyPath, record: Record) -> list[str]:
    """The unknown fields beside a field."""
    places = (fault.place.keys for fault in record.faults if fault.rule == "unknown-field")
    return [str(other[-1]) for other in places if other and other[:-1] == keys[:-1]]


def _misspelled(keys: KeyPath, record: Record) -> bool:
    names = _strangers(keys, record)
    return bool(names) and nearest(str(keys[-1]), names) is not None


def _holder(keys: KeyPath, record: Record) -> str | None:
    """The unknown field under which a missing one stands."""
    beside = value_at(record.data, keys[:-1])
    names = (name for name in _strangers(keys, record) if value_at(beside, (name, keys[-1])) is not ABSENT)
    return next(names, None)


@fault_rule("missing-field", Severity.ERROR, repair=SAFE)
def missing_field(fault: Fault, record: Record, unit: Unit) -> Iterator[Problem]:
    """A required field is missing.

    An engine that reads the file expects every required field.

    Add the field, with a value. `lorelint fix` adds a memory's `faded` and `fade_date` when neither shows
    a fade, its `date` from the file's name, and any field that `[defaults]` gives a value for. It also
    lifts out fields that all stand under one extra name, such as `lived:` inside the `lived` block. In a
    collection, that needs `--unsafe`.
    """
    keys = fault.place.keys
    if fault.is_wrapper and fault.place.span and (region := record.region_of(keys)):
        text = unwrapped(record.text, fault.place.span, region.end)
        # In a project's own file, the extra name may be a fact, such as an id or a language.
        fix = Fix((Rewrite(text),), safe=not record.kind.collection) if text else None
        yield Problem(fault.place, fault.message, fault.hint, fix)
        return
    if holder := _holder(keys, record):
        yield Problem(fault.place, fault.message, f"It stands under {quoted(holder)}. Move it out of there.")
        return
    if _misspelled(keys, record):
        # The value is probably there under the wrong name, and a default would bury it.
        yield Problem(fault.place, fault.message, fault.hint)
        return
    names = unit.state.config.reader(record.kind).names
    if not record.data and record.body_start and known_key(names).match(record.text, record.body_span()[0]):
        hint = "The fields stand below the second `---`, where they count as text. Delete that extra line."
        yield Problem(fault.place, fault.message, hint)
        return
    evident = (
        _evident(keys, record, unit) if isinstance(unit, Folder) and record.kind.name == "memory" else []
    )
    yield _remedy(fault, record, unit, evident)


@fault_rule("invalid-field", Severity.ERROR, repair=SAFE)
def invalid_field(fault: Fault, record: Record, unit: Unit) -> Iterator[Problem]:
    """A field holds a value that it may not have.

    The value is of the wrong kind, out of range, or not among the choices.

    Write one of the values that the report allows. `lorelint fix` mends a choice's letter case, spaces and
    quotes, `yes` or `no`, quotes around a number, and a memory's decimal comma. A number that would be
    written with other digits, as `"1.10"` would, needs `--unsafe`. For other values in memories, say what
    was meant under `[aliases]`.
    """
    keys = fault.place.keys
    schema = unit.state.config.reader(record.kind).schema
    field = (schema and schema.at(keys)) or {}
    value = value_at(record.data, keys)
    sure = []
    guesses = []
    for reading in readings(value, field):
        if is_sure(str(value), reading, field, is_data=bool(record.kind.collection)):
            sure.append(reading)
        else:
            guesses.append(reading)
    yield _remedy(fault, record, unit, sure, guesses)


@fault_rule("invalid-date", Severity.ERROR, repair=SAFE)
def invalid_date(fault: Fault, record: Record, unit: Unit) -> Iterator[Problem]:
    """A date is not a day of the calendar.

    Dates are written `YYYY-MM-DD`. Unless `calendar` is set, a world's year has twelve months of 30 days,
    and a project with no world has real dates.

    Write a day that the calendar has, such as `0003-04-12`. `lorelint fix` respells a date that starts
    with a four-digit year, or that the file's name confirms.
    """
    keys = fault.place.keys
    yield _remedy(fault, record, unit, date_readings(str(value_at(record.data, keys)), record, keys))


@fault_rule("unknown-field", Severity.WARNING, repair=UNSAFE)
def unknown_field(fault: Fault, record: Record, unit: Unit) -> Iterator[Problem]:
    """A field is not one that this kind of file has.

    It is usually a misspelling, and an engine will not read it. A field whose name starts with `x-` is
    your own, and is never reported.

    Correct the name, or put `x-` in front of it to keep it as a note. `lorelint fix --unsafe` renames it
    to a close, absent field.
    """
    keys, schema, fix = fault.place.keys, unit.state.config.reader(record.kind).schema, None
    siblings = value_at(record.data, keys[:-1])
    if (
        schema
        and _is_editable(record, keys)
        and isinstance(siblings, dict)
        and keys[-1] not in record.kind.without
    ):
        barred = ("generated", "core", "lived", *record.kind.without)
        absent = [name for name in schema.names_at(keys[:-1]) if name not in siblings and name not in barred]
        if close := nearest(str(keys[-1]), absent):
            fix = Fix((RenameField(keys, close),), safe=False)
    held, hint = value_at(record.data, keys), fault.hint
    if keys and isinstance(held, dict) and schema and held.keys() & schema.names_at(keys[:-1]):
        hint, fix = f"Move the fields under {quoted(keys[-1])} out, so that they stand beside it.", None
    yield Problem(fault.place, fault.message, hint, fix)


# After the other fixes of fields, which move the text, and before a rumor copies the value.
@rule("cut-value", Severity.WARNING, "memory", "soul", "town", "anchor", "record", repair=Repair(False, 1))
def cut_value(record: Record, unit: Unit) -> Iterator[Problem]:
    """A text loses its end, because YAML takes that for a comment.

    Outside quotes, a space and `#` start a comment, so `keeper of gate #3` is read as `keeper of gate`.

    Put double quotes around the text. `lorelint fix --unsafe` puts the whole text in quotes, even if it
    is published. A real comment is told apart by a space after its `#`.
    """
    if not (cuts := cut_values(record)):
        return
    schema = unit.state.config.reader(record.kind).schema
    names = {each.keys: each for each in references(record) if not each.is_key}
    for keys, (span, whole) in cuts.items():
        name = names.get(keys)
        names_nothing = name and not name._replace(value=whole).exists_in(unit.state)
        if names_nothing or (schema and not schema.accepts(keys, whole)):
            continue  # The field could not hold the whole, so the rest is a comment.
        written = inline(whole)
        step = ReplaceText(span, written)
        fix = Fix((step if record.kind.collection else Rewrite(spliced(record.text, [step])),), safe=False)
        yield Problem(
            Place(keys, span=span),
            f"this is read as {quoted(value_at(record.data, keys))}, since `#` starts a comment",
            f"Write {quoted(written, 300)}. If the rest is a comment, put a space after the `#`.",
            fix,
        )


RULES = (missing_field, invalid_field, invalid_date, unknown_field, cut_value)
