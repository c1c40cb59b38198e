"""Turns jsonschema's errors into faults: one for a field, in a writer's words."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from jsonschema import ValidationError

from lorelint.model import Fault, KeyPath, Place, dotted
from lorelint.schema.expected import allowed_values, described, expected
from lorelint.schema.keywords import MOST_ITEM_ERRORS, TOO_MANY, validator_for
from lorelint.schema.outline import Outline, types_of
from lorelint.wording import choices, listed, nearest, quoted, suggestion

if TYPE_CHECKING:
    from lorelint.schema.validate import Schema

_DECIDING = ("const", "enum", "type")
_OTHER_FORMS = "Or use another of the forms that the schema allows here."


def _rules_out(error: ValidationError) -> bool:
    """Whether an error says that a value is not at all the kind of thing that its branch is about."""
    if error.relative_path:
        return False
    if error.validator in ("anyOf", "oneOf") and error.context:
        return all(any(map(_rules_out, errors)) for errors in _by_branch(error))
    return error.validator in (*_DECIDING, None)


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
    return (
        f"Did you mean {quoted(named[0])}?" if len(named) == 1 else suggestion(str(value), map(str, values))
    )


def _name(keys: KeyPath) -> str:
    if keys and isinstance(keys[-1], int):
        return f"item {keys[-1] + 1} of {_name(keys[:-1])}"
    return quoted(dotted(keys)) if keys else "this file"


class Explainer:
    def __init__(self, schema: "Schema") -> None:
        self.schema = schema
        self.validator = validator_for(schema.document, schema.formats)

    def faults(self, data: object) -> list[Fault]:
        found: dict[KeyPath, Fault] = {}
        for fault in self._all(self.validator.iter_errors(data)):
            found.setdefault(fault.place.keys, fault)
        return list(found.values())

    def _all(self, errors: Iterable[ValidationError]) -> Iterator[Fault]:
        reported: set[tuple[KeyPath, int]] = set()
        for error in sorted(errors, key=lambda error: error.validator != "type"):
            keys: KeyPath = tuple(error.absolute_path)
            if error.validator in ("anyOf", "oneOf"):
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
            own = list(filter(_rules_out, errors))
            return own or [e for e in errors if len(e.relative_path) == 1 and e.validator in words]

        # A wrong type or enum in the one branch whose `const` fits is a fault of that branch.
        for words in (_DECIDING, ("const", "enum"), ("const",), ()):
            left = [errors for errors in branches if not deciding(errors, words)]
            if len(left) == 1 or (left and words):
                yield from self._likeliest(left)
                return
        against = [deciding(errors, ("const", "enum"))[0] for errors in left or branches]
        if against and len({tuple(inner.absolute_path) for inner in against}) == 1:
            schemas: list[Any] = [inner.schema for inner in against if isinstance(inner.schema, dict)]
            values = [value for schema in schemas for value in allowed_values(schema)]
            wanted = choices(values) if all(map(allowed_values, schemas)) else ""
            kinds = list(dict.fromkeys(map(expected, schemas)))
            wanted = wanted or (listed(kinds) if all(kinds) else "")
            yield self._wrong(tuple(against[0].absolute_path), against[0].instance, {"enum": values}, wanted)
        else:
            message = (
                f"{_name(keys)} fits {'none' if branches else 'more than one'} of the forms that it may take"
            )
            yield Fault(
                "invalid-field", Place(keys), message, self._about(keys) or "Compare it with the schema."
            )

    def _likeliest(self, branches: list[list[ValidationError]]) -> Iterator[Fault]:
        fewest, *others = sorted(branches, key=len)
        is_tie = bool(others) and len(others[0]) == len(fewest)
        for fault in self._all(fewest):
            yield fault._replace(hint=f"{fault.hint} {_OTHER_FORMS}") if is_tie else fault

    def _about(self, keys: KeyPath) -> str:
        about = " ".join(str((self.schema.at(keys) or {}).get("description", "")).split()) if keys else ""
        return about and f"About this field: {about}"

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
        strangers = set(present).difference(self.schema.names_at(keys))
        # The branch that asks for a field knows best what it should hold.
        beside: Any = error.schema
        for name in asked:
            if name in present:
                continue
            own = beside.get("properties", {}).get(name)
            field = own if isinstance(own, dict) and expected(own) else self.schema.at((*keys, name)) or {}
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
            schema = self.schema.at(keys) or {}
        known, patterns = schema.get("properties", {}), schema.get("patternProperties", {})
        for name in present:
            if name not in known and not any(re.search(pattern, name) for pattern in patterns):
                own = f"Remove it, or name it {quoted('x-' + name)} to keep it as a note of your own."
                hint = suggestion(name, [other for other in known if other not in present], own)
                message = f"{_name((*keys, name))} is not a field that lorelint knows here"
                yield Fault("unknown-field", Place((*keys, name), "key"), message, hint)

    def _invalid(self, error: ValidationError, keys: KeyPath) -> Fault:
        value = error.instance
        schema: Outline = dict(error.schema) if isinstance(error.schema, dict) else {}
        if "propertyNames" in error.absolute_schema_path and isinstance(value, str):
            message = f"{quoted(value)} is not a name that a field may have here"
            return Fault(
                "invalid-field",
                Place((*keys, value), "key"),
                message,
                f"Use {expected(schema) or 'another'}.",
            )
        is_dated = schema.get("format") == "world-date" and isinstance(value, str)
        if is_dated and (objection := self.schema.calendar.objection(str(value))):
            # Bare, `null` would be no text.
            shown = described(value, ["null"] if str(value).casefold() == "null" else [])
            message = f"{_name(keys)} is {shown}, which is not a date: {objection}"
            or_null = ", or `null` for none" if "null" in types_of(schema) else ""
            hint = f"Write a day of this world, such as `0003-04-12`{or_null}."
            return Fault("invalid-date", Place(keys), message, hint)
        if error.validator == "uniqueItems":
            return Fault(
                "invalid-field", Place(keys), f"{_name(keys)} has an item twice", "Remove the repeat."
            )
        simple = error.validator not in ("not", "contains", "minContains", "maxContains", None)
        return self._wrong(keys, value, schema, expected(schema) if simple else "")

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
