"""The rules that hold fields to their schema."""

from collections.abc import Iterable, Iterator

from lorelint.documents.layout import Bare, inline
from lorelint.documents.recovery import known_key
from lorelint.documents.text import spliced
from lorelint.documents.values import ABSENT, value_at
from lorelint.documents.wrappers import unwrapped
from lorelint.editing.steps import Fix, RenameField, ReplaceText, Rewrite, SetField
from lorelint.model import Fault, KeyPath, Place, Severity, Span
from lorelint.records.cuts import cut_values
from lorelint.records.record import Record
from lorelint.records.references import references
from lorelint.records.units import Unit
from lorelint.rules.remedies import is_sure, possible_meanings, sure_dates
from lorelint.rules.rule import SAFE, UNSAFE, Problem, Repair, fault_rule, rule
from lorelint.schema.expected import allowed_values
from lorelint.schema.validate import Schema
from lorelint.wording import nearest, quoted


def _without_fix(fault: Fault, hint: str | None = None) -> Problem:
    return Problem(fault.place, fault.message, hint or fault.hint)


class FieldFaults:
    """Gives each fault in one record's fields a hint and, if it can, a fix.

    A pack's subclass adds what is known of its own kinds.
    """

    never_written: tuple[str, ...] = ()
    """The fields at the top of a record that no fix may write."""

    def __init__(self, record: Record, unit: Unit) -> None:
        self.record = record
        self.state = unit.state
        self._reader = unit.state.config.reader(record.kind)

    @classmethod
    def check(cls, fault: Fault, record: Record, unit: Unit) -> Iterator[Problem]:
        """Yield the problem for a fault that any of the `SCHEMA_RULES` reports."""
        faults = cls(record, unit)
        if fault.rule == "missing-field":
            yield faults._missing_field_problem(fault)
        elif fault.rule == "invalid-field":
            yield faults._invalid_field_problem(fault)
        elif fault.rule == "invalid-date":
            yield faults._with_fix(fault, faults.dates_meant(fault.place.keys))
        else:
            yield faults._unknown_field_problem(fault)

    def evident_values(self, keys: KeyPath) -> list[object]:
        """Return the value that a missing field must have, if the rest of the record shows it."""
        return []

    def dates_meant(self, keys: KeyPath) -> list[object]:
        """Return what the invalid date in a field certainly means, if anything."""
        return sure_dates(str(value_at(self.record.data, keys)))

    def fix_from_settings(self, keys: KeyPath, schema: Schema) -> Fix | None:
        """Return the fix that the settings prescribe for a field. Its first step sets that field."""
        return None

    def _is_editable(self, keys: KeyPath) -> bool:
        """Return whether a fix may write the field at a key path."""
        record = self.record
        # A fix needs a named field in a parsed mapping, and leaves the lines of a `.jsonl` file alone.
        if not keys or not record.regions or record.kind.format.is_lines or not isinstance(record.data, dict):
            return False
        if record.is_strict and value_at(record.data, keys) is ABSENT:
            return False  # No field can be added in this syntax.
        return len(keys) > 1 or keys[0] not in self.never_written

    def _with_fix(self, fault: Fault, values: Iterable[object], guesses: Iterable[object] = ()) -> Problem:
        """Return a field's problem, with a fix if any value suits its schema.

        The first choice is one of `values`, which are certain, then what the settings prescribe, and last
        one of `guesses`, whose fix is unsafe.
        """
        keys = fault.place.keys
        schema = self._reader.schema
        if not schema or not self._is_editable(keys) or fault.place.part == "key":
            return _without_fix(fault)
        fix = (
            _set_first_valid(keys, values, schema, safe=True)
            or self.fix_from_settings(keys, schema)
            or _set_first_valid(keys, guesses, schema, safe=False)
        )
        if fix is None or not isinstance(fix.steps[0], SetField):
            return _without_fix(fault)
        written = quoted(self._spell_field(keys, fix.steps[0].value, schema))
        if not fix.safe:
            hint = f"If it means {written}, write that."
        elif fault.rule == "missing-field":
            hint = f"Add {written}."
        else:
            hint = f"Write {written}."
        return Problem(fault.place, fault.message, hint, fix)

    def _spell_field(self, keys: KeyPath, value: object, schema: Schema) -> str:
        """Return a field and its value as one writes them in the record's syntax."""
        if isinstance(value, str) and allowed_values(schema.at(keys) or {}):
            value = Bare(value)
        name = keys[-1] if isinstance(keys[-1], str) else None
        return self.record.regions[0].syntax.spell(value, name)

    def _unknown_siblings(self, keys: KeyPath) -> list[str]:
        """Return the names of the unknown fields that stand beside a field."""
        names = []
        for fault in self.record.faults:
            other = fault.place.keys
            if fault.rule == "unknown-field" and other and other[:-1] == keys[:-1]:
                names.append(str(other[-1]))
        return names

    def _unwrapping_fix(self, wrapper: Span, region_end: int) -> Fix | None:
        """Return the fix that lifts all of a region's fields out from under one extra name."""
        text = unwrapped(self.record.text, wrapper, region_end)
        if not text:
            return None
        # In a project's own file, the extra name may be a fact, such as an id or a language.
        return Fix((Rewrite(text),), safe=not self.record.kind.collection)

    def _has_fields_in_body(self) -> bool:
        """Return whether the front matter is empty, and the body starts with what looks like a field."""
        record = self.record
        if record.data or not record.body_start:
            return False
        start, _ = record.body_span()
        return known_key(self._reader.names).match(record.text, start) is not None

    def _missing_field_problem(self, fault: Fault) -> Problem:
        """Return the problem for a missing field, with a hint or a fix that suits its likely cause."""
        keys = fault.place.keys
        region = self.record.region_of(keys)
        if fault.is_wrapper and fault.place.span and region:
            fix = self._unwrapping_fix(fault.place.span, region.end)
            return Problem(fault.place, fault.message, fault.hint, fix)
        siblings = self._unknown_siblings(keys)
        for name in siblings:
            if value_at(self.record.data, (*keys[:-1], name, keys[-1])) is not ABSENT:
                return _without_fix(fault, f"It stands under {quoted(name)}. Move it out of there.")
        if siblings and nearest(str(keys[-1]), siblings):
            # The value is probably there under a misspelt name, and a default would bury it.
            return _without_fix(fault)
        if self._has_fields_in_body():
            hint = (
                "The fields stand below the second `---`, where they count as text. Delete that extra line."
            )
            return _without_fix(fault, hint)
        return self._with_fix(fault, self.evident_values(keys))

    def _invalid_field_problem(self, fault: Fault) -> Problem:
        """Return the problem for an invalid value, with a fix if only its spelling is wrong."""
        keys = fault.place.keys
        schema = self._reader.schema
        if not schema:
            return _without_fix(fault)
        field = schema.at(keys) or {}
        value = value_at(self.record.data, keys)
        sure = []
        guesses = []
        for reading in possible_meanings(value, field):
            if is_sure(str(value), reading, field, is_data=bool(self.record.kind.collection)):
                sure.append(reading)
            else:
                guesses.append(reading)
        return self._with_fix(fault, sure, guesses)

    def _unknown_field_problem(self, fault: Fault) -> Problem:
        """Return the problem for an unknown field, with a fix if it looks like a misspelt known one."""
        keys = fault.place.keys
        record = self.record
        schema = self._reader.schema
        if not schema or not keys:
            return _without_fix(fault)
        known_names = schema.names_at(keys[:-1])
        value = value_at(record.data, keys)
        # Known fields stand under the unknown name, as if they were indented by mistake.
        if isinstance(value, dict) and value.keys() & known_names:
            hint = f"Move the fields under {quoted(keys[-1])} out, so that they stand beside it."
            return _without_fix(fault, hint)
        group = value_at(record.data, keys[:-1])
        if not self._is_editable(keys) or not isinstance(group, dict) or keys[-1] in record.kind.without:
            return _without_fix(fault)
        # Never propose a name that is taken, or one that a fix may not write here.
        barred = {*group, *self.never_written, *record.kind.without, *record.kind.format.blocks}
        close_name = nearest(str(keys[-1]), [name for name in known_names if name not in barred])
        if not close_name:
            return _without_fix(fault)
        fix = Fix((RenameField(keys, close_name),), safe=False)
        return Problem(fault.place, fault.message, fault.hint, fix)


def _set_first_valid(keys: KeyPath, values: Iterable[object], schema: Schema, safe: bool) -> Fix | None:
    """Return the fix that gives a field the first of these values that its schema accepts."""
    for value in values:
        if schema.accepts(keys, value):
            return Fix((SetField(keys, value),), safe)
    return None


@fault_rule("missing-field", Severity.ERROR, repair=SAFE)
def missing_field(fault: Fault, record: Record, unit: Unit) -> Iterator[Problem]:
    """A required field is missing.

    A program that reads the file expects every required field.

    Add the field, with a value. If all the fields stand under one extra name, `lorelint fix` lifts them
    out. In a collection, that needs `--unsafe`.
    """
    return FieldFaults.check(fault, record, unit)


@fault_rule("invalid-field", Severity.ERROR, repair=SAFE)
def invalid_field(fault: Fault, record: Record, unit: Unit) -> Iterator[Problem]:
    """A field holds a value that it may not have.

    The value is of the wrong kind, out of range, or not among the choices.

    Write one of the values that the report allows. `lorelint fix` mends a choice's letter case and the
    spaces or quotes around it, `yes` or `no`, and quotes around a number. A number that would be written
    with other digits, as `"1.10"` would, needs `--unsafe`. In a collection, so does a choice with a lone
    quote, or with a space too many or too few inside it.
    """
    return FieldFaults.check(fault, record, unit)


@fault_rule("invalid-date", Severity.ERROR, repair=SAFE)
def invalid_date(fault: Fault, record: Record, unit: Unit) -> Iterator[Problem]:
    """A date is not a day of the calendar.

    Dates are written `YYYY-MM-DD`. The `calendar` setting says which days there are.

    Write a day that the calendar has, such as `2024-04-12`. `lorelint fix` respells a date that starts
    with a four-digit year.
    """
    return FieldFaults.check(fault, record, unit)


@fault_rule("unknown-field", Severity.WARNING, repair=UNSAFE)
def unknown_field(fault: Fault, record: Record, unit: Unit) -> Iterator[Problem]:
    """A field is not one that this kind of file has.

    It is usually a misspelling, and no program will read it. A field whose name starts with `x-` is
    your own, and is never reported.

    Correct the name, or put `x-` in front of it to keep it as a note. `lorelint fix --unsafe` renames it
    to a close, absent field.
    """
    return FieldFaults.check(fault, record, unit)


def _could_hold(record: Record, unit: Unit, keys: KeyPath, text: str) -> bool:
    """Return whether a text would be valid in a field, and would name something if that is a reference."""
    schema = unit.state.config.reader(record.kind).schema
    if schema and not schema.accepts(keys, text):
        return False
    for reference in references(record):
        if reference.keys == keys and not reference.is_key:
            return reference.target.exists(text, record.path, unit.state)
    return True


def _cut_value_problem(record: Record, keys: KeyPath, span: Span, whole_text: str) -> Problem:
    """Return the problem of a text that YAML cuts short at ` #`, with the unsafe fix that quotes it."""
    written = inline(whole_text)
    replacement = ReplaceText(span, written)
    if record.kind.collection:
        fix = Fix((replacement,), safe=False)
    else:
        # Only a collection's fixes are made together. Elsewhere the next span is looked for anew.
        fix = Fix((Rewrite(spliced(record.text, [replacement])),), safe=False)
    message = f"this is read as {quoted(value_at(record.data, keys))}, since `#` starts a comment"
    hint = f"Write {quoted(written, 300)}."
    # An append-only collection refuses to let `#12` become a comment, which could then be deleted.
    _, _, lost_end = whole_text.partition(" #")
    if not (record.kind.collection and record.kind.append_only and lost_end[:1].isdigit()):
        hint += " If the rest is a comment, put a space after the `#`."
    return Problem(Place(keys, span=span), message, hint, fix)


# Its fix comes after the other fixes of fields, which move the text, and before any that copy the value.
@rule("cut-value", Severity.WARNING, "record", repair=Repair(safe=False, stage=1))
def cut_value(record: Record, unit: Unit) -> Iterator[Problem]:
    """A text loses its end, because YAML takes that for a comment.

    Outside quotes, a space and `#` start a comment, so `keeper of gate #3` is read as `keeper of gate`.

    Put double quotes around the text. `lorelint fix --unsafe` puts the whole text in quotes, even if it
    is published. A real comment is told apart by a space after its `#`.
    """
    for keys, (span, whole_text) in cut_values(record).items():
        # If the field could not hold the whole text, then the rest is a comment.
        if _could_hold(record, unit, keys, whole_text):
            yield _cut_value_problem(record, keys, span, whole_text)


SCHEMA_RULES = (missing_field, invalid_field, invalid_date, unknown_field)
RULES = (*SCHEMA_RULES, cut_value)
