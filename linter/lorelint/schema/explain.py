"""Turns jsonschema's errors into faults: one for a field, in a writer's words."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from jsonschema import ValidationError

from lorelint.calendar import Calendar, real_objection
from lorelint.model import Fault, KeyPath, Place, dotted
from lorelint.schema.expected import allowed_values, described, expected, respelled_time
from lorelint.schema.keywords import MOST_ITEM_ERRORS, TOO_MANY
from lorelint.schema.outline import Outline, types_of
from lorelint.schema.patterns import is_declared
from lorelint.schema.validator import Validator
from lorelint.wording import choices, listed, nearest, numbers_differ, quoted, suggestion

_DECIDING = ("const", "enum", "type")
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_OTHER_FORMS = "Or use another of the forms that the schema allows here."


def _by_branch(error: ValidationError) -> list[list[ValidationError]]:
    branches: dict[object, list[ValidationError]] = {}
    for inner in error.context or ():
        # A branch that is `false` has no path.
        branches.setdefault(inner.relative_schema_path[0] if inner.relative_schema_path else None, []).append(
            inner
        )
    return list(branches.values())


def _choice_hint(value: object, values: list[object]) -> str | None:
    """The one choice that a wordy value mentions, or else the one that it is nearly spelled as."""
    words = set(re.findall(r"[\w-]+", str(value)[:60].casefold()))
    named = [choice for choice in values if str(choice).casefold() in words]
    if len(named) == 1 and not numbers_differ(str(value), str(named[0])):
        return f"Did you mean {quoted(named[0])}?"
    return suggestion(str(value), map(str, values))


def _name(keys: KeyPath) -> str:
    if keys and isinstance(keys[-1], int):
        return f"item {keys[-1] + 1} of {_name(keys[:-1])}"
    return quoted(dotted(keys)) if keys else "this file"


def _misnamed(error: ValidationError, keys: KeyPath) -> Fault:
    name = str(error.instance)
    wanted = expected(dict(error.schema)) if isinstance(error.schema, dict) else ""
    message = f"{quoted(name)} is not a name that a field may have here"
    return Fault("invalid-field", Place((*keys, name), "key"), message, f"Use {wanted or 'another'}.")


class Explainer:
    def __init__(
        self,
        document: dict[str, Any],
        formats: Mapping[str, Callable[[str], bool]],
        calendar: Calendar,
        at: Callable[[KeyPath], Outline | None],
        source: str | None = None,
    ) -> None:
        self.validator = Validator(document, formats)
        self.formats, self.calendar, self.at, self.source = formats, calendar, at, source
        # Many errors may share one `context`, which is worked through once. These go by its id.
        self._ruled_out: dict[int, bool] = {}
        self._explained: set[tuple[KeyPath, int]] = set()

    def faults(self, data: object) -> list[Fault]:
        self._ruled_out, self._explained = {}, set()
        found: dict[KeyPath, Fault] = {}
        for fault in self._all(self.validator.errors(data), ()):
            found.setdefault(fault.place.keys, fault)
        return list(found.values())

    def _rules_out(self, error: ValidationError) -> bool:
        """Whether an error says that a value is not at all the kind of thing that its branch is about."""
        if error.relative_path:
            return False
        if not error.context:
            return error.validator in (*_DECIDING, None)
        if (key := id(error.context)) not in self._ruled_out:
            self._ruled_out[key] = all(any(map(self._rules_out, errors)) for errors in _by_branch(error))
        return self._ruled_out[key]

    def _all(self, errors: Iterable[ValidationError], start: KeyPath) -> Iterator[Fault]:
        reported: set[tuple[KeyPath, int]] = set()
        for error in sorted(errors, key=lambda error: error.validator != "type"):
            keys: KeyPath = (*start, *error.relative_path)
            if "propertyNames" in error.relative_schema_path and isinstance(error.instance, str):
                yield _misnamed(error, keys)
            elif error.validator in ("anyOf", "oneOf"):
                if (keys, id(error.context)) not in self._explained:
                    self._explained.add((keys, id(error.context)))
                    yield from self._branches(error, keys)
            elif error.validator in ("required", "dependentRequired", "dependencies"):
                if (keys, id(error.validator_value)) not in reported:
                    reported.add((keys, id(error.validator_value)))
                    yield from self._missing(error, keys)
            elif error.validator in ("additionalProperties", "unevaluatedProperties"):
                yield from list(self._unknown(error, keys)) or [self._invalid(error, keys)]
            elif error.message == TOO_MANY:
                message = f"{_name(keys)} has more faults than the {MOST_ITEM_ERRORS:,} that are shown"
                yield Fault("invalid-field", Place(keys), message, "Mend those, and check again.")
            else:
                yield self._invalid(error, keys)

    def _branches(self, error: ValidationError, keys: KeyPath) -> Iterator[Fault]:
        branches = _by_branch(error)

        def deciding(errors: list[ValidationError], words: tuple[str, ...]) -> list[ValidationError]:
            own = list(filter(self._rules_out, errors))
            return own or [e for e in errors if len(e.relative_path) == 1 and e.validator in words]

        # A wrong type or enum in the one branch whose `const` fits is a fault of that branch.
        for words in (_DECIDING, ("const", "enum"), ("const",), ()):
            left = [errors for errors in branches if not deciding(errors, words)]
            if len(left) == 1 or (left and words):
                yield from self._likeliest(left, keys)
                return
        against = [deciding(errors, ("const", "enum"))[0] for errors in left or branches]
        if against and len({tuple(inner.relative_path) for inner in against}) == 1:
            schemas: list[Any] = [inner.schema for inner in against if isinstance(inner.schema, dict)]
            values = [value for schema in schemas for value in allowed_values(schema)]
            wanted = choices(values) if all(map(allowed_values, schemas)) else ""
            kinds = list(dict.fromkeys(map(expected, schemas)))
            wanted = wanted or (listed(kinds) if all(kinds) else "")
            place = (*keys, *against[0].relative_path)
            yield self._wrong(place, against[0].instance, {"enum": values}, wanted)
        else:
            message = (
                f"{_name(keys)} fits {'none' if branches else 'more than one'} of the forms that it may take"
            )
            yield Fault(
                "invalid-field", Place(keys), message, self._about(keys) or "Compare it with the schema."
            )

    def _likeliest(self, branches: list[list[ValidationError]], keys: KeyPath) -> Iterator[Fault]:
        fewest, *others = sorted(branches, key=len)
        is_tie = bool(others) and len(others[0]) == len(fewest)
        for fault in self._all(fewest, keys):
            is_new = is_tie and _OTHER_FORMS not in str(fault.hint)
            yield fault._replace(hint=f"{fault.hint} {_OTHER_FORMS}") if is_new else fault

    def _about(self, keys: KeyPath) -> str:
        about = " ".join(str((self.at(keys) or {}).get("description", "")).split()) if keys else ""
        # A table's row without a description is given one that says nothing.
        return f"About this field: {about}" if about and about != f"The {keys[-1]} field." else ""

    def _missing(self, error: ValidationError, keys: KeyPath) -> Iterator[Fault]:
        present: Any = error.instance
        asked: Any = error.validator_value
        if isinstance(asked, dict):
            asked = [
                name
                for key, names in asked.items()
                if key in present and isinstance(names, list)
                for name in names
            ]
        strangers = set(present).difference((self.at(keys) or {}).get("properties", ()))
        # The branch that asks for a field knows best what it should hold.
        beside: Any = error.schema
        for name in asked:
            if name in present:
                continue
            own = beside.get("properties", {}).get(name)
            field = own if isinstance(own, dict) and expected(own) else self.at((*keys, name)) or {}
            wanted = expected(field)
            if wanted == "a list":
                wanted += ", which may be empty: `[]`"
            joiner = "as" if " with " in wanted else "with"
            hint = f"Add {quoted(name)}" + (f", {joiner} {wanted}." if wanted else ".")
            if wanted in ("", "text") and (about := self._about((*keys, name))):
                hint = f"Add {quoted(name)}. {about}"
            if close := strangers and nearest(name, strangers):
                hint = f"Is {quoted(close)} a misspelling of it? If not: {hint[0].lower()}{hint[1:]}"
            message = f"{_name((*keys, name))} is missing"
            yield Fault("missing-field", Place((*keys, name), "parent"), message, hint)

    def _unknown(self, error: ValidationError, keys: KeyPath) -> Iterator[Fault]:
        present: Any = error.instance
        schema: Any = error.schema
        if error.validator == "unevaluatedProperties":
            schema = self.at(keys) or {}
        known = schema.get("properties", {})
        for name in present:
            if not is_declared(name, schema):
                own = f"Name it {quoted('x-' + name)} to keep it as a note of your own."
                own += f" If others may have it too, add it to {quoted(self.source, 300)}." * bool(
                    self.source
                )
                hint = suggestion(name, [other for other in known if other not in present], own)
                message = f"{_name((*keys, name))} is not a field that lorelint knows here"
                yield Fault("unknown-field", Place((*keys, name), "key"), message, hint)

    def _invalid(self, error: ValidationError, keys: KeyPath) -> Fault:
        value = error.instance
        schema: Outline = dict(error.schema) if isinstance(error.schema, dict) else {}
        if error.validator == "format" and schema["format"] == "date-time":
            mended = respelled_time(str(value))
            if mended != value:
                return self._spaced_time(keys, str(value), mended)
        is_real = schema.get("format") == "date" and "x-calendar" in schema
        is_dated = (is_real or schema.get("format") == "world-date") and isinstance(value, str)
        if is_dated and (objection := (real_objection if is_real else self.calendar.objection)(str(value))):
            # Bare, `null` would be no text.
            shown = described(value, ["null"] if str(value).casefold() == "null" else [])
            message = f"{_name(keys)} is {shown}, which is not a date: {objection}"
            or_null = ", or `null` for none" if "null" in types_of(schema) else ""
            day = (
                "a real date, such as `2025-04-12`"
                if is_real
                else "a day of this world, such as `0003-04-12`"
            )
            hint = f"Write {day}{or_null}."
            if schema.get("x-calendar") == "presumed" and self.calendar.is_date(str(value)):
                hint += " If your dates are a game's, list its months' lengths as `calendar` in the settings."
            return Fault("invalid-date", Place(keys), message, hint)
        if error.validator == "uniqueItems":
            return Fault(
                "invalid-field", Place(keys), f"{_name(keys)} has an item twice", "Remove the repeat."
            )
        simple = error.validator not in ("not", "contains", "minContains", "maxContains", None)
        return self._wrong(keys, value, schema, expected(schema) if simple else "")

    def _spaced_time(self, keys: KeyPath, value: str, mended: str) -> Fault:
        message = f"{_name(keys)} is {quoted(value)}, but a time may have no space in it"
        hint = f"Write {quoted(mended)}."
        if not self.formats["date-time"](mended):
            hint = "Put `T` between the date and the time, and end with the zone: `2025-11-21T02:40:45Z`."
        return Fault("invalid-field", Place(keys), message, hint)

    def _wrong(self, keys: KeyPath, value: object, schema: Outline, wanted: str) -> Fault:
        kinds, values, about = types_of(schema), allowed_values(schema), self._about(keys)
        fact = f"{_name(keys)} is {described(value, [] if values else kinds)}"
        message = (
            f"{fact}, but must be {wanted}" if wanted else f"{fact}, which the schema does not allow here"
        )
        hint = "Change or remove it."
        if fact.endswith(" is empty") and wanted == "text":
            message = f"{fact}, but needs some text"
            is_item = bool(keys) and isinstance(keys[-1], int)
            hint = "Fill it in, or remove the item." if is_item else f"Fill it in. {about}".strip()
        elif len(values) == 1:
            hint = f"Write {quoted(values[0])}."
        elif values:
            hint = _choice_hint(value, values) or f"Choose the one that fits best. {about}".strip()
        elif "string" in kinds and isinstance(value, int | float) and "format" not in schema:
            hint = "If it is meant as text, put it in double quotes."
        elif isinstance(value, str) and {"number", "integer"} & set(kinds) and _NUMBER.fullmatch(value):
            hint = f"Write {wanted or 'it'}, without quotation marks."
        elif kinds == ["string"] and isinstance(value, dict):
            hint = "Write it as one piece of text. If it holds a colon, put it in double quotes."
        elif kinds == ["array"] and isinstance(value, str) and 0 < len(value.strip()) < 60:
            items = [item.strip() for item in value.split(",") if item.strip()]
            hint = f"Put it in square brackets: `{json.dumps(items, ensure_ascii=False)}`."
        elif wanted == "a list" and value in (None, ""):
            hint = "Write `[]` for a list with nothing in it."
        elif wanted:
            hint = f"Write {wanted}. {about}".strip()
        return Fault("invalid-field", Place(keys), message, hint)
