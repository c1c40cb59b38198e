"""The keywords in which jsonschema would give a wrong answer, or none in time."""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from itertools import islice
from typing import Any

from jsonschema import ValidationError

from lorelint.documents.values import NonFinite
from lorelint.schema.expected import BOUNDS
from lorelint.schema.patterns import is_declared, search
from lorelint.schema.unevaluated import Unevaluated

MOST_ITEM_ERRORS = 1000
TOO_MANY = "too many"
# jsonschema loses the path of a field whose schema is `false`, so this stands in for it.
_NEVER: dict[str, Any] = {"not": {}}
_MOST_REMEMBERED = 1 << 16
Keyword = Callable[[Any, Any, Any, Any], Iterator[ValidationError]]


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


def _comparable(value: object) -> object:
    if isinstance(value, dict):
        return frozenset((name, _comparable(item)) for name, item in value.items())
    if isinstance(value, list):
        return tuple(map(_comparable, value))
    # To JSON Schema, `1` is `1.0`, but is not `true`.
    return repr(value).encode() if isinstance(value, bool) else value


def _unique(_: Any, is_asked: bool, instance: object, schema: Any) -> Iterator[ValidationError]:
    # jsonschema compares each item with every other.
    if is_asked and isinstance(instance, list) and len(set(map(_comparable, instance))) < len(instance):
        yield ValidationError("uniqueItems")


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
    usual: Mapping[str, Keyword], unevaluated: Unevaluated, limits_items: bool
) -> dict[str, Keyword]:
    """What takes the place of some of a draft's `usual` keywords."""
    keywords = {
        "pattern": _pattern,
        "multipleOf": _finite(_multiple_of),
        **{word: _finite(usual[word]) for word in BOUNDS if word in usual},
        "properties": _properties(),
        "patternProperties": _by_pattern,
        "additionalProperties": _additional,
        "unevaluatedProperties": unevaluated.properties,
        "unevaluatedItems": unevaluated.items,
        "uniqueItems": _unique,
        "items": _limited(usual["items"]) if limits_items else usual["items"],
    }
    return {word: keyword for word, keyword in keywords.items() if word in usual}
