"""jsonschema's validator, with the few keywords changed in which it would give a wrong answer."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cache
from itertools import islice
from typing import Any

import jsonschema_rs
from jsonschema import Draft3Validator, Draft202012Validator, FormatChecker, ValidationError, validators
from jsonschema.exceptions import best_match

from lorelint.documents.values import NonFinite
from lorelint.model import LoreError, dotted
from lorelint.schema.bundle import subschemas
from lorelint.schema.expected import BOUNDS
from lorelint.wording import quoted

MOST_ITEM_ERRORS = 1000
TOO_MANY = "too many"
# jsonschema loses the path of a field whose schema is `false`, so this stands in for it.
_NEVER: dict[str, Any] = {"not": {}}
_MOST_REMEMBERED = 1 << 16
Keyword = Callable[[Any, Any, Any, Any], Iterator[ValidationError]]


@cache
def _matcher(pattern: str) -> Callable[[str], object]:
    # Python's dialect is not JSON Schema's: there `$` allows a final line break, and `\d` any digit.
    try:
        return jsonschema_rs.validator_for({"pattern": pattern}).is_valid
    except ValueError:
        return re.compile(pattern).search


def _pattern(_: Any, pattern: str, instance: object, schema: Any) -> Iterator[ValidationError]:
    if isinstance(instance, str) and not _matcher(pattern)(instance.encode(errors="replace").decode()):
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


def _with_paths(usual: Keyword) -> Keyword:
    def keyword(validator: Any, inner: Any, instance: object, schema: Any) -> Iterator[ValidationError]:
        spelled_out = {name: _NEVER if each is False else each for name, each in inner.items()}
        return usual(validator, spelled_out, instance, schema)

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


def _dialect(document: dict[str, Any]) -> Any:
    return validators.validator_for(document, default=Draft202012Validator)


def _only_for_text(check: Callable[[str], object]) -> Callable[[object], bool]:
    return lambda value: not isinstance(value, str) or bool(check(value))


def validator_for(document: dict[str, Any], formats: Mapping[str, Callable[[str], bool]]) -> Any:
    checker, dialect = FormatChecker([]), _dialect(document)
    for name, check in formats.items():
        checker.checks(name)(_only_for_text(check))
    usual = dialect.VALIDATORS
    keywords = {
        "pattern": _pattern,
        "multipleOf": _finite(_multiple_of),
        **{word: _finite(usual[word]) for word in BOUNDS if word in usual},
        "properties": _properties(),
        "patternProperties": _with_paths(usual["patternProperties"]),
    }
    # A file that is one long list has nothing else to report, so all its faults are shown.
    if document.get("type") == "object":
        keywords["items"] = _limited(usual["items"])
    # With `$schema` in it, jsonschema would swap our keywords for its own at a `$ref` to the top.
    plain = {word: value for word, value in document.items() if word != "$schema"}
    return validators.extend(dialect, keywords)(plain, format_checker=checker)  # type: ignore[no-untyped-call]


def check_schema(document: dict[str, Any], source: str, parts: Iterable[Any]) -> None:
    """Refuses a project's schema that is no JSON Schema."""
    if not isinstance(document.get("$schema", ""), str):
        raise LoreError(f"{source}: `$schema` must be text.")
    dialect, checker = _dialect(document), FormatChecker([])
    if dialect is Draft3Validator:
        raise LoreError(f"{source}: draft 3 of JSON Schema is too old. Use draft 4 or a later one.")
    checker.checks("regex", raises=(re.error, OverflowError))(_only_for_text(_matcher))
    judge = dialect(dialect.META_SCHEMA, format_checker=checker)
    unusable = f"{source}: this is not a JSON Schema that can be used:"
    for part in (document, *parts):
        if error := best_match(judge.iter_errors(part)):
            where, value = quoted(dotted(tuple(error.absolute_path))), quoted(error.instance)
            raise LoreError(f"{unusable} {where} cannot be {value}.")
        for pattern in (key for _, inner in subschemas(part) for key in inner.get("patternProperties", ())):
            try:
                re.compile(pattern)
            except (re.error, OverflowError):
                raise LoreError(f"{unusable} `patternProperties` cannot hold {quoted(pattern)}.") from None
