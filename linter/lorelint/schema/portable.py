"""A derived schema in the form that any validator takes, and the way back from it.

ajv refuses a `format` or a keyword that it does not know, and no other tool takes an empty field for an
absent one. So the portable form says what it can in standard keywords, and the rest in a `$comment`.
"""

import re
from copy import deepcopy
from typing import Any

from lorelint.regex import regex
from lorelint.schema.structure import subschemas

Schema = dict[str, Any]

_NULL_IS_ABSENT = "null counts as absent"
# Each format's words in the `$comment`, with the keywords that they replace.
_FORMATS: dict[str, Schema] = {
    "a day of the world's calendar": {"format": "world-date"},
    "a day of the real calendar": {"format": "date", "x-calendar": "real"},
    "an RFC 3339 time": {"format": "date-time"},
}
_TIME = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[Tt][0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?([Zz]|[+-][0-9]{2}:[0-9]{2})$"
# The `$comment` that `portable` writes: `lorelint:` and up to three notes, each ending in `;`.
_COMMENT = regex(
    "lorelint:"
    f"(?P<null> {_NULL_IS_ABSENT};)?"
    f"(?: (?P<format>{'|'.join(_FORMATS)});)?"
    "(?: expects (?P<expected>.*);)?",
    re.DOTALL,
)


def _allows_null(field: Schema) -> bool:
    # A derived schema has a list of types only if `null` is among them.
    alternatives = field.get("anyOf", [field])
    return any(isinstance(alternative["type"], list) for alternative in alternatives)


def _allow_null(field: Schema) -> None:
    """Change a derived field's schema, in place, so that it takes `null` too."""
    if "anyOf" in field:
        field["anyOf"].append({"type": "null"})
        return
    field["type"] = [field["type"], "null"]
    if "enum" in field:
        field["enum"].append(None)


def _forbid_null(field: Schema) -> None:
    """Undo `_allow_null`, unless that would leave the field with no value to take."""
    for keyword, null in (("anyOf", {"type": "null"}), ("enum", None), ("type", "null")):
        values = field.get(keyword)
        if not isinstance(values, list):
            continue
        others = [value for value in values if value != null]
        if keyword == "type" and len(others) == 1:
            field[keyword] = others[0]
        elif others:
            field[keyword] = others


def _optional_fields(schema: Schema) -> list[Schema]:
    """Return the schemas of the fields that a group need not have, apart from a writer's own `x-` fields."""
    required = schema.get("required", ())
    optional = []
    for name, field in schema.get("properties", {}).items():
        if name not in required and not name.startswith("x-"):
            optional.append(field)
    return optional


def _make_portable(schema: Schema, is_optional: bool) -> None:
    """Move what only lorelint understands from one schema's keywords into its `$comment`."""
    notes = []
    if is_optional and not _allows_null(schema):
        _allow_null(schema)
        notes.append(_NULL_IS_ABSENT)
    for words, keywords in _FORMATS.items():
        if keywords.items() <= schema.items():
            notes.append(words)
            for keyword in keywords:
                del schema[keyword]
            # A day already has a pattern, so only a time gets this one.
            schema.setdefault("pattern", _TIME)
    if "x-expected" in schema:
        notes.append(f"expects {schema.pop('x-expected')}")
    if notes:
        schema["$comment"] = "lorelint:" + "".join(f" {note};" for note in notes)


def portable(derived: Schema) -> Schema:
    """Return the portable form of a schema that was derived from field tables."""
    document = deepcopy(derived)
    optional_ids: set[int] = set()
    for _, schema in list(subschemas(document)):
        optional_ids.update(id(field) for field in _optional_fields(schema))
        _make_portable(schema, is_optional=id(schema) in optional_ids)
    return document


def _notes_in(schema: Schema) -> re.Match[str] | None:
    """Return the parts of the `$comment` that `portable` wrote in a schema, or None if it has none."""
    return _COMMENT.fullmatch(str(schema.get("$comment")))


def native(document: Schema) -> Schema:
    """Undo `portable`, even after edits by hand. Any other schema is returned as it is."""
    if not any(_notes_in(schema) for _, schema in subschemas(document)):
        return document
    document = deepcopy(document)
    for _, schema in subschemas(document):
        notes = _notes_in(schema)
        if notes is None:
            continue
        del schema["$comment"]
        if notes["null"]:
            _forbid_null(schema)
        if notes["format"]:
            schema.update(_FORMATS[notes["format"]])
            if schema.get("pattern") == _TIME:
                del schema["pattern"]
        if notes["expected"]:
            schema["x-expected"] = notes["expected"]
    return document
