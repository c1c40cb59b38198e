"""Turns jsonschema's errors into faults: one for a field, in a writer's words."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators
from jsonschema.exceptions import best_match

from lorelint.model import Fault, KeyPath, LoreError, Place, dotted
from lorelint.schema.expected import allowed_values, described, expected
from lorelint.schema.outline import Outline, types_of
from lorelint.wording import choices, listed, nearest, quoted, suggestion

if TYPE_CHECKING:
    from lorelint.schema.validate import Schema

_DECIDING = ("const", "enum", "type")


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    # In JSON Schema's dialect `$` is the very end, and `\d` and `\w` are ASCII. Python's differ.
    ours = {"$": r"\Z", r"\d": "[0-9]", r"\w": "[0-9A-Za-z_]"}

    def translated(token: re.Match[str]) -> str:
        if token[0][0] == "[":
            return re.sub(r"\\.", lambda escape: ours.get(escape[0], f"[{escape[0]}]")[1:-1], token[0])
        return ours.get(token[0], token[0])

    return re.compile(re.sub(r"\[(?:\\.|[^\]\\])*\]|\\.|\$", translated, pattern))


def _pattern(_: Any, pattern: str, instance: object, schema: Any) -> Iterator[ValidationError]:
    if isinstance(instance, str) and not _compiled(pattern).search(instance):
        yield ValidationError("pattern")


def _properties(validator: Any, properties: Any, instance: object, schema: Any) -> Iterator[ValidationError]:
    # jsonschema's own loses the path of a field whose schema is `false`.
    for name, inner in properties.items() if isinstance(instance, dict) else ():
        if name in instance:  # type: ignore[operator]
            value = instance[name]  # type: ignore[index]
            yield from validator.descend(value, {"not": {}} if inner is False else inner, name, name)


def _dialect(document: dict[str, Any]) -> Any:
    return validators.validator_for(document, default=Draft202012Validator)


def check_schema(document: dict[str, Any], source: str, parts: Iterable[Any]) -> None:
    """Refuses a project's schema that is no JSON Schema."""
    if not isinstance(document.get("$schema", ""), str):
        raise LoreError(f"{source}: `$schema` must be text.")
    dialect = _dialect(document)
    judge = dialect(dialect.META_SCHEMA, format_checker=FormatChecker(["regex"]))
    for part in (document, *parts):
        if error := best_match(judge.iter_errors(part)):
            where, value = quoted(dotted(tuple(error.absolute_path))), quoted(error.instance)
            raise LoreError(
                f"{source}: this is not a JSON Schema that can be used: {where} cannot be {value}."
            )


def _only_for_text(check: Callable[[str], bool]) -> Callable[[object], bool]:
    return lambda value: not isinstance(value, str) or check(value)


def _name(keys: KeyPath) -> str:
    if keys and isinstance(keys[-1], int):
        return f"item {keys[-1] + 1} of {_name(keys[:-1])}"
    return quoted(dotted(keys)) if keys else "this file"


class Explainer:
    def __init__(self, schema: "Schema") -> None:
        self.schema = schema
        formats = FormatChecker(["date"])
        for name, check in schema.formats.items():
            formats.checks(name)(_only_for_text(check))
        keywords = {"pattern": _pattern, "properties": _properties}
        dialect = validators.extend(_dialect(schema.document), keywords)  # type: ignore[no-untyped-call]
        # With `$schema` in it, jsonschema would swap our keywords for its own at a `$ref` to the top.
        document = {word: value for word, value in schema.document.items() if word != "$schema"}
        self.validator = dialect(document, format_checker=formats)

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
            else:
                yield self._invalid(error, keys)

    def _branches(self, error: ValidationError, keys: KeyPath) -> Iterator[Fault]:
        branches: dict[object, list[ValidationError]] = {}
        for inner in error.context or ():
            branches.setdefault(
                inner.relative_schema_path[0] if inner.relative_schema_path else 0, []
            ).append(inner)

        def deciding(errors: list[ValidationError], words: tuple[str, ...]) -> list[ValidationError]:
            own = [e for e in errors if not e.relative_path and e.validator in _DECIDING]
            return own or [e for e in errors if len(e.relative_path) == 1 and e.validator in words]

        # A wrong type or enum in the one branch whose `const` fits is a fault of that branch.
        for words in (_DECIDING, ("const", "enum"), ("const",), ()):
            left = [errors for errors in branches.values() if not deciding(errors, words)]
            if len(left) == 1 or (left and words):
                fewest = min(left, key=len)
                yield from self._all(fewest)
                return
        against = [deciding(errors, ("const", "enum"))[0] for errors in left or branches.values()]
        if against and len({tuple(inner.absolute_path) for inner in against}) == 1:
            schemas: list[Any] = [inner.schema for inner in against]
            values = [value for schema in schemas for value in allowed_values(schema)]
            wanted = choices(values) if all(map(allowed_values, schemas)) else ""
            wanted = wanted or listed(list(dict.fromkeys(map(expected, schemas))))
            yield self._wrong(tuple(against[0].absolute_path), against[0].instance, {"enum": values}, wanted)
        else:
            message = (
                f"{_name(keys)} fits {'none' if branches else 'more than one'} of the forms that it may take"
            )
            yield Fault(
                "invalid-field", Place(keys), message, self._about(keys) or "Compare it with the schema."
            )

    def _about(self, keys: KeyPath) -> str:
        return str((self.schema.at(keys) or {}).get("description", "")) if keys else ""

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
        strangers = [key for key in present if key not in self.schema.names_at(keys)]
        for name in asked:
            if name in present:
                continue
            wanted = expected(self.schema.at((*keys, name)) or {})
            hint = f"Add {quoted(name)}" + (f", with {wanted}." if wanted else ".")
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
            message = f"{_name(keys)} is {described(value, [])}, which is not a date: {objection}"
            hint = "Write a day of this world, such as `0003-04-12`."
            return Fault("invalid-date", Place(keys), message, hint)
        simple = error.validator not in ("not", "contains", "minContains", "maxContains", None)
        return self._wrong(keys, value, schema, expected(schema) if simple else "")

    def _wrong(self, keys: KeyPath, value: object, schema: Outline, wanted: str) -> Fault:
        kinds, values = types_of(schema), allowed_values(schema)
        fact = f"{_name(keys)} is {described(value, [] if values else kinds)}"
        message = (
            f"{fact}, but must be {wanted}" if wanted else f"{fact}, which the schema does not allow here"
        )
        hint = f"Write {wanted}." if wanted else "Change or remove it."
        if values:
            hint = suggestion(str(value), map(str, values), "Choose the one that fits best.")
        elif "string" in kinds and isinstance(value, int | float) and "format" not in schema:
            hint = "If it is meant as text, put it in double quotes."
        elif kinds == ["string"] and isinstance(value, dict):
            hint = "Write it as one piece of text. If it holds a colon, put it in double quotes."
        elif kinds == ["array"] and isinstance(value, str) and len(value) < 60:
            hint = f"Put it in square brackets: `[{value}]`."
        elif about := self._about(keys):
            hint = f"{hint} ({about})"
        return Fault("invalid-field", Place(keys), message, hint)
