"""The keywords in which jsonschema would give a wrong answer, or none in time."""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from itertools import islice
from typing import Any

from jsonschema import ValidationError

from lorelint.documents.values import NonFinite
from lorelint.schema.expected import BOUNDS
from lorelint.schema.patterns import is_declared, search

MOST_ITEM_ERRORS = 1000
TOO_MANY = "too many"
# jsonschema loses the path of a field whose schema is `false`, so this stands in for it.
_NEVER: dict[str, Any] = {"not": {}}
_MOST_REMEMBERED = 1 << 16
Keyword = Callable[[Any, Any, Any, Any], Iterator[ValidationError]]
Follow = Callable[[str], tuple[Any, Any]]
"""From a `$ref` to its validator and its schema."""


def _pattern(_: Any, pattern: str, instance: object, schema: Any) -> Iterator[ValidationError]:
    if isinstance(instance, str) and not search(pattern, instance):
        yield ValidationError("pattern")


def _multiple_of(validator: Any, step: float, instance: Any, schema: Any) -> Iterator[ValidationError]:
    # In binary, 0.07 is no multiple of 0.01.
    if validator.is_type(instance, "number") and Fraction(repr(instance)) % Fraction(repr(step)):
        yield ValidationError("multipleOf")


def _finite(usual: Keyword) -> Keyword:
    def keyword(validator: Any, bound: Any, instance: object, schema: Any) -> Iterator[ValidationError]:
        if isinstance(instance, NonFinite):
            yield ValidationError("finite")
        else:
            yield from usual(validator, bound, instance, schema)

    return keyword


def _by_pattern(validator: Any, patterns: Any, instance: object, schema: Any) -> Iterator[ValidationError]:
    for pattern, inner in patterns.items():
        if inner is not True and isinstance(instance, dict):
            for name in instance:
                if search(pattern, name):
                    yield from validator.descend(instance[name], _NEVER if inner is False else inner, name)


def _additional(validator: Any, inner: Any, instance: object, schema: Any) -> Iterator[ValidationError]:
    if inner is not True and isinstance(instance, dict):
        others = [name for name in instance if not is_declared(name, schema)]
        if inner is not False:
            for name in others:
                yield from validator.descend(instance[name], inner, name)
        elif others:
            yield ValidationError("additionalProperties")


def _passes(validator: Any, value: object, schema: Any) -> bool:
    return next(validator.descend(value, schema), None) is None


def _in_force(validator: Any, schema: Any, instance: Any, follow: Follow) -> Iterator[tuple[Any, Any]]:
    """A schema, and each that it brings to bear on the same value, once, with its validator."""
    pending, seen = [(validator, schema)], set()
    while pending:
        validator, schema = pending.pop()
        if not isinstance(schema, dict) or id(schema) in seen:
            continue
        seen.add(id(schema))
        yield validator, schema
        branches = [inner for word in ("allOf", "anyOf", "oneOf") for inner in schema.get(word, ())]
        inner = [branch for branch in branches if _passes(validator, instance, branch)]
        if "if" in schema:
            holds = _passes(validator, instance, schema["if"])
            inner += [schema["if"], schema.get("then")] if holds else [schema.get("else")]
        if isinstance(instance, dict):
            inner += [each for name, each in schema.get("dependentSchemas", {}).items() if name in instance]
        pending += [(validator, each) for each in inner]
        if "$ref" in schema:
            pending.append(follow(schema["$ref"]))


def _evaluates(validator: Any, schema: Any, key: str | int, value: object) -> bool:
    if isinstance(key, str):
        if is_declared(key, schema):
            return True
        rest = ("additionalProperties", "unevaluatedProperties")
    else:
        items = schema.get("items", [])
        if not isinstance(items, list) or key < len(schema.get("prefixItems", items)):
            return True
        rest = ("additionalItems" if items else "contains", "unevaluatedItems")
    return any(word in schema and _passes(validator, value, schema[word]) for word in rest)


def _unevaluated(kind: type, follow: Follow) -> Keyword:
    def keyword(validator: Any, _: Any, instance: Any, schema: Any) -> Iterator[ValidationError]:
        if isinstance(instance, kind):
            schemas = list(_in_force(validator, schema, instance, follow))
            parts: Any = instance
            for key, value in parts.items() if kind is dict else enumerate(parts):
                if not any(_evaluates(*each, key, value) for each in schemas):
                    yield ValidationError("unevaluated")
                    return

    return keyword


def _properties() -> Keyword:
    """Most fields of a faulty file hold a value that has passed before, and need no second look."""
    passed: set[tuple[int, type, object]] = set()

    def keyword(validator: Any, fields: Any, instance: object, schema: Any) -> Iterator[ValidationError]:
        if not isinstance(instance, dict):
            return
        for name in filter(instance.__contains__, fields):
            value, inner = instance[name], _NEVER if fields[name] is False else fields[name]
            key = None if isinstance(value, list | dict) else (id(inner), type(value), value)
            if key not in passed:
                errors = list(validator.descend(value, inner, path=name, schema_path=name))
                if key and not errors and len(passed) < _MOST_REMEMBERED:
                    passed.add(key)
                yield from errors

    return keyword


def _limited(usual: Keyword) -> Keyword:
    def keyword(validator: Any, inner: Any, instance: object, schema: Any) -> Iterator[ValidationError]:
        errors = iter(usual(validator, inner, instance, schema))
        yield from islice(errors, MOST_ITEM_ERRORS)
        if next(errors, None):
            yield ValidationError(TOO_MANY)

    return keyword


def corrected_keywords(
    usual: Mapping[str, Keyword], follow: Follow, limits_items: bool
) -> dict[str, Keyword]:
    """What takes the place of some of a draft's `usual` keywords."""
    keywords = {
        "pattern": _pattern,
        "multipleOf": _finite(_multiple_of),
        **{word: _finite(usual[word]) for word in BOUNDS if word in usual},
        "properties": _properties(),
        "patternProperties": _by_pattern,
        "additionalProperties": _additional,
        "unevaluatedProperties": _unevaluated(dict, follow),
        "unevaluatedItems": _unevaluated(list, follow),
        "items": _limited(usual["items"]) if limits_items else usual["items"],
    }
    return {word: keyword for word, keyword in keywords.items() if word in usual}
