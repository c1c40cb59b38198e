"""The validator that has the last word: jsonschema, with the keywords replaced in which it is wrong or slow.

Each `$ref` is followed here. So nothing is ever fetched, each file keeps its own draft, and a value meets a
referenced schema only once. Without that, the work under a recursive `oneOf` multiplies at each level.
"""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

from jsonschema import ValidationError, validators

from lorelint.documents.values import NonFinite
from lorelint.schema.dialects import DIALECTS, format_checker
from lorelint.schema.expected import BOUNDS
from lorelint.schema.patterns import Undecided, is_declared, search
from lorelint.schema.structure import LATEST_DRAFT, referred_to

MOST_ITEM_ERRORS = 1000
_MOST_REMEMBERED = 1 << 16
_NEVER: dict[str, Any] = {"not": {}}

Errors = Iterator[ValidationError]
Keyword = Callable[[Any, Any, Any, Any], Errors]
"""jsonschema calls it with the validator, the keyword's value, the value to check, and the whole schema."""


class TooManyErrors(ValidationError):
    """Stands for all of a list's errors past `MOST_ITEM_ERRORS`."""


class _Bound(NamedTuple):
    """A schema, with the validator for its draft."""

    validator: Any
    schema: Any


# Simple keywords


def _without_false(schema: Any) -> Any:
    """Replace the schema `false` with its equal, since jsonschema loses the path of a field that has it."""
    return _NEVER if schema is False else schema


def _pattern(_: Any, pattern: str, instance: object, schema: Any) -> Errors:
    """Apply `pattern` with the engine whose work is bounded, in place of Python's `re`."""
    if isinstance(instance, str) and not search(pattern, instance):
        yield ValidationError("pattern")


def _multiple_of(validator: Any, step: float, instance: Any, schema: Any) -> Errors:
    # The decimal spellings are compared, since in binary 0.07 is no multiple of 0.01.
    if validator.is_type(instance, "number") and Fraction(repr(instance)) % Fraction(repr(step)):
        yield ValidationError("multipleOf")


def _refusing_non_finite(original: Keyword) -> Keyword:
    """Return a keyword for numbers that also fails for an infinity or a NaN."""

    def keyword(validator: Any, bound: Any, instance: object, schema: Any) -> Errors:
        if isinstance(instance, NonFinite):
            yield ValidationError("finite")
        else:
            yield from original(validator, bound, instance, schema)

    return keyword


def _pattern_properties(validator: Any, patterns: Any, instance: object, schema: Any) -> Errors:
    """Apply `patternProperties` with the engine whose work is bounded, in place of Python's `re`."""
    if not isinstance(instance, dict):
        return
    for pattern, inner in patterns.items():
        if inner is True:
            continue
        for name, value in instance.items():
            if search(pattern, name):
                yield from validator.descend(value, _without_false(inner), name)


def _additional_properties(validator: Any, inner: Any, instance: object, schema: Any) -> Errors:
    """Apply `additionalProperties`, with the bounded engine for telling which fields a pattern declares."""
    if inner is True or not isinstance(instance, dict):
        return
    undeclared = [name for name in instance if not is_declared(name, schema)]
    if inner is not False:
        for name in undeclared:
            yield from validator.descend(instance[name], inner, name)
    elif undeclared:
        yield ValidationError("additionalProperties")


def _hashable(value: object) -> object:
    """Return a hashable value that equals another's exactly if JSON Schema takes the two for equal."""
    if isinstance(value, dict):
        return frozenset((name, _hashable(item)) for name, item in value.items())
    if isinstance(value, list):
        return tuple(map(_hashable, value))
    if isinstance(value, bool):
        # To JSON Schema, `1` is `1.0`, but is not `true`.
        return repr(value).encode()
    return value


def _unique_items(_: Any, must_be_unique: bool, instance: object, schema: Any) -> Errors:
    # jsonschema compares each item with every other, which is too slow for a long list.
    if must_be_unique and isinstance(instance, list):
        distinct = set(map(_hashable, instance))
        if len(distinct) < len(instance):
            yield ValidationError("uniqueItems")


def _remembering_properties() -> Keyword:
    """Return a `properties` keyword that skips a scalar which has passed the same schema before."""
    passed: set[tuple[int, type, object]] = set()

    def keyword(validator: Any, fields: Any, instance: object, schema: Any) -> Errors:
        if not isinstance(instance, dict):
            return
        for name, field_schema in fields.items():
            if name not in instance:
                continue
            value = instance[name]
            inner = _without_false(field_schema)
            key = None
            if not isinstance(value, list | dict):
                key = (id(inner), type(value), value)
            if key in passed:
                continue
            errors = list(validator.descend(value, inner, path=name, schema_path=name))
            if key and not errors and len(passed) < _MOST_REMEMBERED:
                passed.add(key)
            yield from errors

    return keyword


def _with_limited_errors(original: Keyword) -> Keyword:
    """Return a keyword that stops after `MOST_ITEM_ERRORS`, and then says that there are more."""

    def keyword(validator: Any, inner: Any, instance: object, schema: Any) -> Errors:
        errors = iter(original(validator, inner, instance, schema))
        yield from islice(errors, MOST_ITEM_ERRORS)
        if next(errors, None):
            yield TooManyErrors("items")

    return keyword


class _Unevaluated:
    """`unevaluatedProperties` and `unevaluatedItems`, without trying a value against one schema twice."""

    def __init__(self, resolve: Callable[[str], _Bound]) -> None:
        self._resolve = resolve
        self.verdicts: dict[tuple[int, int], bool] = {}
        """By the ids of a value and a schema. Clear it before the value is freed, since ids are reused."""

    def properties(self, validator: Any, _: Any, instance: object, schema: Any) -> Errors:
        if isinstance(instance, dict):
            yield from self._errors(_Bound(validator, schema), instance, instance)

    def items(self, validator: Any, _: Any, instance: object, schema: Any) -> Errors:
        if isinstance(instance, list):
            yield from self._errors(_Bound(validator, schema), instance, dict(enumerate(instance)))

    def _errors(self, start: _Bound, instance: object, members: dict[Any, object]) -> Errors:
        """Yield one error if no schema evaluates one of the `members`, which are the fields or the items."""
        applied = list(self._applied_schemas(start, instance))
        for key, value in members.items():
            if not any(self._evaluates(bound, key, value) for bound in applied):
                yield ValidationError("unevaluated")
                return

    def _passes(self, validator: Any, value: object, schema: Any) -> bool:
        """Return whether a value is valid against a schema, and remember the answer."""
        key = (id(value), id(schema))
        if key not in self.verdicts:
            first_error = next(validator.descend(value, schema), None)
            self.verdicts[key] = first_error is None
        return self.verdicts[key]

    def _applied_schemas(self, start: _Bound, instance: object) -> Iterator[_Bound]:
        """Yield a schema, and each that it applies to the same value, once."""
        pending = [start]
        seen = set()
        while pending:
            bound = pending.pop()
            if not isinstance(bound.schema, dict) or id(bound.schema) in seen:
                continue
            seen.add(id(bound.schema))
            yield bound
            for branch in self._taken_branches(bound, instance):
                pending.append(_Bound(bound.validator, branch))
            if "$ref" in bound.schema:
                pending.append(self._resolve(bound.schema["$ref"]))

    def _taken_branches(self, bound: _Bound, instance: object) -> Iterator[Any]:
        """Yield the schemas directly within one that apply to a value. An absent one is None."""
        validator, schema = bound
        for keyword in ("allOf", "anyOf", "oneOf"):
            for branch in schema.get(keyword, ()):
                if self._passes(validator, instance, branch):
                    yield branch
        if "if" in schema:
            if self._passes(validator, instance, schema["if"]):
                yield schema["if"]
                yield schema.get("then")
            else:
                yield schema.get("else")
        if isinstance(instance, dict):
            for name, dependent in schema.get("dependentSchemas", {}).items():
                if name in instance:
                    yield dependent

    def _evaluates(self, bound: _Bound, key: str | int, value: object) -> bool:
        """Return whether a schema's own keywords evaluate one field or item."""
        validator, schema = bound
        if isinstance(key, str):
            if is_declared(key, schema):
                return True
            fallbacks = ["additionalProperties", "unevaluatedProperties"]
        else:
            items = schema.get("items", [])
            # One schema under `items` covers every item. A list, there or in `prefixItems`, the first few.
            if not isinstance(items, list) or key < len(schema.get("prefixItems", items)):
                return True
            fallbacks = ["additionalItems" if items else "contains", "unevaluatedItems"]
        return any(name in schema and self._passes(validator, value, schema[name]) for name in fallbacks)


def _copy(error: ValidationError) -> ValidationError:
    """Return a copy of an error with paths of its own, since jsonschema adds to them on its way up.

    The `context` is shared, so the errors in it have no one parent.
    """
    copy = type(error)(error.message)
    vars(copy).update(vars(error))
    copy.path = copy.relative_path = error.path.copy()
    copy.schema_path = copy.relative_schema_path = error.schema_path.copy()
    return copy


class Validator:
    """Validates against a shipped or bundled schema. Only an error's relative paths can be trusted."""

    def __init__(self, document: dict[str, Any], formats: Mapping[str, Callable[[str], bool]]) -> None:
        self._document = document
        self._format_checker = format_checker(formats)
        self._resolved: dict[str, _Bound] = {}
        self._validators: dict[str, Any] = {}
        self._unevaluated = _Unevaluated(self._resolve)
        self._ref_errors: dict[tuple[str, int], list[ValidationError] | None] = {}
        """By a reference and a value's id. It is None while that is being worked out."""

    def errors(self, data: object) -> list[ValidationError]:
        """Return all of jsonschema's errors for some data."""
        validator, schema = self._resolve("#")
        try:
            return list(validator.descend(data, schema))
        finally:
            # Both go by the ids of values, which Python reuses once the data is freed.
            self._ref_errors.clear()
            self._unevaluated.verdicts.clear()

    def _draft_at(self, reference: str) -> str:
        """Return the draft of the bundled file that a reference leads into."""
        draft = self._document.get("$schema")
        if reference.startswith("#/$defs/file:"):
            # The first three parts, `#/$defs/file:N`, name the file.
            file_reference = "/".join(reference.split("/")[:3])
            file = referred_to(self._document, file_reference)
            if isinstance(file, dict):
                draft = file.get("$schema", draft)
        return draft or LATEST_DRAFT

    def _resolve(self, reference: str) -> _Bound:
        """Return the schema that a reference names, with the validator for its file's draft."""
        if reference not in self._resolved:
            schema = referred_to(self._document, reference)
            if isinstance(schema, dict):
                # At a `$schema`, jsonschema would swap our keywords for its own.
                schema = {keyword: value for keyword, value in schema.items() if keyword != "$schema"}
            self._resolved[reference] = _Bound(self._validator_for(self._draft_at(reference)), schema)
        return self._resolved[reference]

    def _replacements(self, originals: Mapping[str, Keyword]) -> dict[str, Keyword]:
        """Return the keywords that take the place of some of a draft's own."""
        keywords: dict[str, Keyword] = {
            "$ref": self._ref,
            "pattern": _pattern,
            "multipleOf": _refusing_non_finite(_multiple_of),
            "properties": _remembering_properties(),
            "patternProperties": _pattern_properties,
            "additionalProperties": _additional_properties,
            "unevaluatedProperties": self._unevaluated.properties,
            "unevaluatedItems": self._unevaluated.items,
            "uniqueItems": _unique_items,
        }
        for name in BOUNDS:
            if name in originals:
                keywords[name] = _refusing_non_finite(originals[name])
        # A file that is one long list has nothing else to report, so all its faults are shown.
        if self._document.get("type") == "object":
            keywords["items"] = _with_limited_errors(originals["items"])
        return {name: keyword for name, keyword in keywords.items() if name in originals}

    def _validator_for(self, draft: str) -> Any:
        """Return jsonschema's validator for a draft, with our keywords in place of its own."""
        if draft not in self._validators:
            dialect = DIALECTS[draft]
            keywords = self._replacements(dialect.VALIDATORS)
            extended = validators.extend(dialect, keywords)  # type: ignore[no-untyped-call]
            self._validators[draft] = extended({}, format_checker=self._format_checker)
        return self._validators[draft]

    def _distinct_errors(self, reference: str, instance: object) -> list[ValidationError]:
        """Return a value's errors against a referenced schema, each once however many ways lead to it."""
        validator, schema = self._resolve(reference)
        distinct = {}
        for error in validator.descend(instance, schema):
            identity = (*error.path, id(error.schema), id(error.instance), error.validator, error.message)
            distinct[identity] = error
        return list(distinct.values())

    def _ref(self, _: Any, reference: str, instance: object, schema: Any) -> Errors:
        """Apply `$ref`, once for each value. Raise `Undecided` if it comes back to itself on that value."""
        key = (reference, id(instance))
        if key not in self._ref_errors:
            self._ref_errors[key] = None
            self._ref_errors[key] = self._distinct_errors(reference, instance)
        errors = self._ref_errors[key]
        if errors is None:
            raise Undecided("a `$ref` leads back to itself without end.")
        return map(_copy, errors)
