"""The drafts of JSON Schema, and the check that a project's schema follows its own."""

from collections.abc import Callable, Mapping
from typing import Any

import jsonschema
from jsonschema.exceptions import best_match

from lorelint.model import LoreError, dotted, file_error
from lorelint.schema.patterns import is_pattern
from lorelint.schema.structure import LATEST_DRAFT, subschemas
from lorelint.wording import quoted

DIALECTS: dict[str, Any] = {
    "http://json-schema.org/draft-04/schema#": jsonschema.Draft4Validator,
    "http://json-schema.org/draft-06/schema#": jsonschema.Draft6Validator,
    "http://json-schema.org/draft-07/schema#": jsonschema.Draft7Validator,
    "https://json-schema.org/draft/2019-09/schema": jsonschema.Draft201909Validator,
    LATEST_DRAFT: jsonschema.Draft202012Validator,
}


def _only_for_text(check: Callable[[str], bool]) -> Callable[[object], bool]:
    """Return a format's check that passes whatever is no text, since that is for `type` to judge."""
    return lambda value: not isinstance(value, str) or check(value)


def format_checker(formats: Mapping[str, Callable[[str], bool]]) -> jsonschema.FormatChecker:
    """Return a checker that knows only these formats, and passes every value that is no text."""
    checker = jsonschema.FormatChecker([])
    for name, check in formats.items():
        register = checker.checks(name)
        register(_only_for_text(check))
    return checker


def _unusable(source: str, reason: str) -> LoreError:
    return file_error(source, f"this is not a JSON Schema that can be used: {reason}")


def check_schema(schema: Any, source: str, draft: str = LATEST_DRAFT, pointer: str = "") -> None:
    """Refuse a value that is no JSON Schema of a draft. `pointer` is where it stands in the file `source`."""
    if draft not in DIALECTS:
        raise file_error(source, "draft 3 of JSON Schema is too old. Use draft 4 or a later one.")
    if isinstance(schema, bool):
        return
    for _, inner in subschemas(schema):
        if not isinstance(inner.get("$ref", ""), str):
            raise _unusable(source, "`$ref` must be text. In YAML, put it in double quotes.")
    dialect = DIALECTS[draft]
    validator = dialect(dialect.META_SCHEMA, format_checker=format_checker({"regex": is_pattern}))
    error = best_match(validator.iter_errors(schema))
    if error:
        keys = dotted((*pointer.split("/")[1:], *error.absolute_path))
        subject = quoted(keys) if keys else "it"
        raise _unusable(source, f"{subject} cannot be {quoted(error.instance)}.")
    # Draft 4's own schema does not check these patterns.
    for _, inner in subschemas(schema):
        for pattern in inner.get("patternProperties", ()):
            if not is_pattern(pattern):
                raise _unusable(source, f"`patternProperties` cannot hold {quoted(pattern)}.")
