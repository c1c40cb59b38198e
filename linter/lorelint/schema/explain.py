"""Turns jsonschema's errors into faults: one for a field, in a writer's words."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from jsonschema import ValidationError

from lorelint.calendar import Calendar, why_no_real_date
from lorelint.model import Fault, KeyPath, Place, dotted
from lorelint.schema.expected import allowed_values, described, expected, respelled_time
from lorelint.schema.outline import Outline, types_of
from lorelint.schema.patterns import is_declared
from lorelint.schema.validator import MOST_ITEM_ERRORS, TooManyErrors, Validator
from lorelint.wording import choices, listed, nearest, numbers_differ, quoted, suggestion

# The keywords by which the branches of an `anyOf` or a `oneOf` are usually told apart.
_DISCRIMINATORS = ("const", "enum", "type")
# The keywords whose demands `expected` cannot put into words. None stands for the schema `false`.
_NOT_DESCRIBABLE = ("not", "contains", "minContains", "maxContains", None)
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_OTHER_FORMS = "Or use another of the forms that the schema allows here."

Branch = list[ValidationError]
"""A value's errors against one branch of an `anyOf` or a `oneOf`."""


def _invalid(keys: KeyPath, message: str, hint: str) -> Fault:
    return Fault("invalid-field", Place(keys), message, hint)


def _field_name(keys: KeyPath) -> str:
    """Return what a message calls the value at a key path, such as "item 2 of `tags`"."""
    if not keys:
        return "this file"
    if isinstance(keys[-1], int):
        return f"item {keys[-1] + 1} of {_field_name(keys[:-1])}"
    return quoted(dotted(keys))


def _schema_of(error: ValidationError) -> Outline:
    """Return the schema that an error comes from, or an empty one for `true` and `false`."""
    if isinstance(error.schema, dict):
        return error.schema
    return {}


def _branches_of(error: ValidationError) -> list[Branch]:
    """Return the errors inside an `anyOf` or a `oneOf` error, grouped by the branch that gave them."""
    branches: dict[object, Branch] = {}
    for inner in error.context or ():
        # A branch that is `false` has no path.
        index = inner.relative_schema_path[0] if inner.relative_schema_path else None
        branches.setdefault(index, []).append(inner)
    return list(branches.values())


def _bad_field_name(error: ValidationError, keys: KeyPath) -> Fault:
    """Return the fault for a field whose name `propertyNames` refuses."""
    name = str(error.instance)
    wanted = expected(_schema_of(error)) or "another"
    message = f"{quoted(name)} is not a name that a field may have here"
    return Fault("invalid-field", Place((*keys, name), "key"), message, f"Use {wanted}.")


def _required_names(error: ValidationError) -> list[str]:
    """Return the fields that a `required`, `dependentRequired` or `dependencies` asks of the value."""
    demand: Any = error.validator_value
    group: Any = error.instance
    if not isinstance(demand, dict):
        return list(demand)
    names = []
    for name, dependents in demand.items():
        if name in group and isinstance(dependents, list):
            names += dependents
    return names


def _choice_hint(value: object, allowed: list[object]) -> str | None:
    """Suggest the one choice that a wordy value mentions, or else the one that it is nearly spelled as."""
    words = set(re.findall(r"[\w-]+", str(value)[:60].casefold()))
    mentioned = [choice for choice in allowed if str(choice).casefold() in words]
    if len(mentioned) == 1 and not numbers_differ(str(value), str(mentioned[0])):
        return f"Did you mean {quoted(mentioned[0])}?"
    return suggestion(str(value), map(str, allowed))


def _retyping_hint(value: object, schema: Outline, wanted: str) -> str | None:
    """Return a hint for a value that may be right, but is written as another type than the schema's."""
    types = types_of(schema)
    if "string" in types and isinstance(value, int | float) and "format" not in schema:
        return "If it is meant as text, put it in double quotes."
    if isinstance(value, str) and _NUMBER.fullmatch(value) and ("number" in types or "integer" in types):
        return f"Write {wanted or 'it'}, without quotation marks."
    if types == ["string"] and isinstance(value, dict):
        return "Write it as one piece of text. If it holds a colon, put it in double quotes."
    # The hint repeats the whole value, so it is given only for a short one.
    if types == ["array"] and isinstance(value, str) and 0 < len(value.strip()) < 60:
        items = [item.strip() for item in value.split(",") if item.strip()]
        return f"Put it in square brackets: `{json.dumps(items, ensure_ascii=False)}`."
    if wanted == "a list" and value in (None, ""):
        return "Write `[]` for a list with nothing in it."
    return None


def _wrong_value_hint(value: object, schema: Outline, wanted: str, description: str) -> str:
    """Return the most exact advice for a refused value: a choice, another spelling, or what is `wanted`."""
    allowed = allowed_values(schema)
    if len(allowed) == 1:
        return f"Write {quoted(allowed[0])}."
    if allowed:
        return _choice_hint(value, allowed) or f"Choose the one that fits best. {description}".strip()
    hint = _retyping_hint(value, schema, wanted)
    if hint:
        return hint
    if wanted:
        return f"Write {wanted}. {description}".strip()
    return "Change or remove it."


class Explainer:
    """Finds and words the faults of data against one schema. `at` gives the outline of a field."""

    def __init__(
        self,
        document: dict[str, Any],
        formats: Mapping[str, Callable[[str], bool]],
        calendar: Calendar,
        at: Callable[[KeyPath], Outline | None],
        source: str | None = None,
    ) -> None:
        self._validator = Validator(document, formats)
        self._formats = formats
        self._calendar = calendar
        self._at = at
        self._source = source
        # Many errors may share one `context`, which is worked through once. These two go by its id.
        self._mismatches: dict[int, bool] = {}
        self._explained: set[tuple[KeyPath, int]] = set()
        self._tied_faults: set[Fault] = set()
        """The faults whose hints already mention that another branch fits as well."""

    def faults(self, data: object) -> list[Fault]:
        """Return the first fault of each field that has any."""
        self._mismatches = {}
        self._explained = set()
        self._tied_faults = set()
        by_field: dict[KeyPath, Fault] = {}
        for fault in self._explain(self._validator.errors(data), ()):
            by_field.setdefault(fault.place.keys, fault)
        return list(by_field.values())

    def _explain(self, errors: Iterable[ValidationError], start: KeyPath) -> Iterator[Fault]:
        """Yield the faults for some errors whose paths are counted from `start`, wrong types first."""
        # jsonschema gives an error for each missing field, and the first of them yields all the faults.
        explained_demands: set[tuple[KeyPath, int]] = set()
        for error in sorted(errors, key=lambda error: error.validator != "type"):
            keys: KeyPath = (*start, *error.relative_path)
            if "propertyNames" in error.relative_schema_path and isinstance(error.instance, str):
                yield _bad_field_name(error, keys)
            elif error.validator in ("anyOf", "oneOf"):
                if (keys, id(error.context)) not in self._explained:
                    self._explained.add((keys, id(error.context)))
                    yield from self._explain_branches(error, keys)
            elif error.validator in ("required", "dependentRequired", "dependencies"):
                if (keys, id(error.validator_value)) not in explained_demands:
                    explained_demands.add((keys, id(error.validator_value)))
                    yield from self._missing_fields(error, keys)
            elif error.validator in ("additionalProperties", "unevaluatedProperties"):
                yield from self._unknown_fields(error, keys) or [self._invalid_value(error, keys)]
            elif isinstance(error, TooManyErrors):
                message = f"{_field_name(keys)} has more faults than the {MOST_ITEM_ERRORS:,} that are shown"
                yield _invalid(keys, message, "Mend those, and check again.")
            else:
                yield self._invalid_value(error, keys)

    def _description(self, keys: KeyPath) -> str:
        """Return a sentence with the schema's description of a field, or the empty text."""
        if not keys:
            return ""
        field = self._at(keys) or {}
        description = " ".join(str(field.get("description", "")).split())
        # A table's row without a description is given one that says nothing.
        if not description or description == f"The {keys[-1]} field.":
            return ""
        return f"About this field: {description}"

    # Branches

    def _is_mismatch(self, error: ValidationError) -> bool:
        """Return whether an error says that a value is not at all the sort that its branch is about."""
        if error.relative_path:
            return False
        if not error.context:
            return error.validator is None or error.validator in _DISCRIMINATORS
        key = id(error.context)
        if key not in self._mismatches:
            self._mismatches[key] = all(self._mismatches_in(branch) for branch in _branches_of(error))
        return self._mismatches[key]

    def _mismatches_in(self, branch: Branch) -> list[ValidationError]:
        return [error for error in branch if self._is_mismatch(error)]

    def _objections(self, branch: Branch, keywords: tuple[str, ...]) -> list[ValidationError]:
        """Return the errors that rule a branch out: a mismatch, or a field that fails one of `keywords`."""
        mismatches = self._mismatches_in(branch)
        if mismatches:
            return mismatches
        return [error for error in branch if len(error.relative_path) == 1 and error.validator in keywords]

    def _explain_branches(self, error: ValidationError, keys: KeyPath) -> Iterator[Fault]:
        """Yield the faults against the branch that was most likely meant, or else one for the value."""
        branches = _branches_of(error)
        # Ever fewer keywords rule a branch out, so a wrong type in the one whose `const` fits is its fault.
        for keywords in (_DISCRIMINATORS, ("const", "enum"), ("const",), ()):
            candidates = [branch for branch in branches if not self._objections(branch, keywords)]
            if len(candidates) == 1 or (candidates and keywords):
                yield from self._explain_likeliest(candidates, keys)
                return
        # No branch stands out. If all object to the same field, one fault can list what they would take.
        objections = [self._objections(branch, ("const", "enum"))[0] for branch in candidates or branches]
        places = {tuple(objection.relative_path) for objection in objections}
        if len(places) == 1:
            yield self._refused_by_all(objections, (*keys, *places.pop()))
            return
        # A `oneOf` that several branches pass has no errors within it.
        count = "none" if branches else "more than one"
        message = f"{_field_name(keys)} fits {count} of the forms that it may take"
        yield _invalid(keys, message, self._description(keys) or "Compare it with the schema.")

    def _refused_by_all(self, objections: list[ValidationError], keys: KeyPath) -> Fault:
        """Return one fault for a value that every branch refuses, which lists what each would take."""
        schemas: list[Any] = [error.schema for error in objections if isinstance(error.schema, dict)]
        allowed = []
        for schema in schemas:
            allowed += allowed_values(schema)
        wanted = ""
        if all(allowed_values(schema) for schema in schemas):
            wanted = choices(allowed)
        forms = list(dict.fromkeys(expected(schema) for schema in schemas))
        if not wanted and all(forms):
            wanted = listed(forms)
        return self._wrong_value(keys, objections[0].instance, {"enum": allowed}, wanted)

    def _explain_likeliest(self, branches: list[Branch], keys: KeyPath) -> Iterator[Fault]:
        """Yield the faults against the branch with the fewest errors, and mention the others in a tie."""
        likeliest, *others = sorted(branches, key=len)
        is_tie = bool(others) and len(others[0]) == len(likeliest)
        for fault in self._explain(likeliest, keys):
            if is_tie and fault not in self._tied_faults:
                tied = fault._replace(hint=f"{fault.hint} {_OTHER_FORMS}")
                self._tied_faults.add(tied)
                yield tied
            else:
                yield fault

    # Missing and unknown fields

    def _adding_hint(self, keys: KeyPath, name: str, group_schema: Outline) -> str:
        """Return the hint to add a field to the group at a key path, which says what it should hold."""
        # The branch that asks for a field knows best what it should hold.
        field = group_schema.get("properties", {}).get(name)
        if not isinstance(field, dict) or not expected(field):
            field = self._at((*keys, name)) or {}
        wanted = expected(field)
        if wanted in ("", "text"):
            description = self._description((*keys, name))
            if description or not wanted:
                return f"Add {quoted(name)}. {description}".strip()
        if wanted == "a list":
            wanted += ", which may be empty: `[]`"
        # That avoids "with a group of fields with …".
        joiner = "as" if " with " in wanted else "with"
        return f"Add {quoted(name)}, {joiner} {wanted}."

    def _missing_fields(self, error: ValidationError, keys: KeyPath) -> Iterator[Fault]:
        """Yield a fault for each required field that is absent, and point out a likely misspelling."""
        group: Any = error.instance
        outline = self._at(keys) or {}
        undeclared = set(group).difference(outline.get("properties", ()))
        for name in _required_names(error):
            if name in group:
                continue
            hint = self._adding_hint(keys, name, _schema_of(error))
            misspelling = undeclared and nearest(name, undeclared)
            if misspelling:
                hint = f"Is {quoted(misspelling)} a misspelling of it? If not: {hint[0].lower()}{hint[1:]}"
            message = f"{_field_name((*keys, name))} is missing"
            yield Fault("missing-field", Place((*keys, name), "parent"), message, hint)

    def _unknown_fields(self, error: ValidationError, keys: KeyPath) -> list[Fault]:
        """Return a fault for each field that the schema does not declare, with the likeliest name."""
        group: Any = error.instance
        schema = _schema_of(error)
        # That keyword also allows the fields of `allOf`, `$ref` and the like, which the outline gathers.
        if error.validator == "unevaluatedProperties":
            schema = self._at(keys) or {}
        absent = [name for name in schema.get("properties", {}) if name not in group]
        faults = []
        for name in group:
            if is_declared(name, schema):
                continue
            advice = f"Name it {quoted('x-' + name)} to keep it as a note of your own."
            if self._source:
                advice += f" If others may have it too, add it to {quoted(self._source, 300)}."
            message = f"{_field_name((*keys, name))} is not a field that lorelint knows here"
            hint = suggestion(name, absent, advice)
            faults.append(Fault("unknown-field", Place((*keys, name), "key"), message, hint))
        return faults

    # Invalid values

    def _invalid_value(self, error: ValidationError, keys: KeyPath) -> Fault:
        """Return the fault for a refused value. Times, dates and repeated items have words of their own."""
        value = error.instance
        schema = _schema_of(error)
        fault = None
        if error.validator == "format" and schema["format"] == "date-time":
            fault = self._spaced_time(keys, str(value))
        elif isinstance(value, str):
            fault = self._invalid_date(keys, value, schema)
        if fault:
            return fault
        if error.validator == "uniqueItems":
            return _invalid(keys, f"{_field_name(keys)} has an item twice", "Remove the repeat.")
        wanted = "" if error.validator in _NOT_DESCRIBABLE else expected(schema)
        return self._wrong_value(keys, value, schema, wanted)

    def _spaced_time(self, keys: KeyPath, value: str) -> Fault | None:
        """Return the fault for a time that is written with spaces, or None if this one is not."""
        respelled = respelled_time(value)
        if respelled == value:
            return None
        message = f"{_field_name(keys)} is {quoted(value)}, but a time may have no space in it"
        is_time = self._formats["date-time"]
        if is_time(respelled):
            return _invalid(keys, message, f"Write {quoted(respelled)}.")
        hint = "Put `T` between the date and the time, and end with the zone: `2025-11-21T02:40:45Z`."
        return _invalid(keys, message, hint)

    def _invalid_date(self, keys: KeyPath, value: str, schema: Outline) -> Fault | None:
        """Return the fault for a text that should be a day of a calendar and is not, or else None."""
        if schema.get("format") == "date" and "x-calendar" in schema:
            objection = why_no_real_date(value)
            wanted = "a real date, such as `2025-04-12`"
        elif schema.get("format") == "world-date":
            objection = self._calendar.objection(value)
            wanted = "a day of this world, such as `0003-04-12`"
        else:
            return None
        if not objection:
            return None
        shown = described(value, [])
        if value.casefold() == "null":
            # Say that it is text, or it would read as the `null` that the hint may offer.
            shown = described(value, ["null"])
        if "null" in types_of(schema):
            wanted += ", or `null` for none"
        hint = f"Write {wanted}."
        if schema.get("x-calendar") == "presumed" and self._calendar.is_date(value):
            hint += " If your dates are a game's, list its months' lengths as `calendar` in the settings."
        message = f"{_field_name(keys)} is {shown}, which is not a date: {objection}"
        return Fault("invalid-date", Place(keys), message, hint)

    def _wrong_value(self, keys: KeyPath, value: object, schema: Outline, wanted: str) -> Fault:
        """Return the fault for a value that a schema refuses. `wanted`, if not empty, is what it asks for."""
        description = self._description(keys)
        is_blank = value is None or (isinstance(value, str) and not value.strip())
        if is_blank and wanted == "text":
            hint = f"Fill it in. {description}".strip()
            if keys and isinstance(keys[-1], int):
                hint = "Fill it in, or remove the item."
            return _invalid(keys, f"{_field_name(keys)} is empty, but needs some text", hint)
        # Beside a list of choices, naming the value's type would only distract.
        wanted_types = [] if allowed_values(schema) else types_of(schema)
        message = f"{_field_name(keys)} is {described(value, wanted_types)}"
        if wanted:
            message += f", but must be {wanted}"
        else:
            message += ", which the schema does not allow here"
        return _invalid(keys, message, _wrong_value_hint(value, schema, wanted, description))
