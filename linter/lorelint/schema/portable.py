"""A derived schema in the form that any validator takes, and the way back from it.

ajv refuses a `format` or a keyword that it does not know, and no other tool takes an empty field for an
absent one. So the portable form says what it can in standard keywords, and the rest in a `$comment`.
"""

from copy import deepcopy
from typing import Any

from lorelint.regex import regex
from lorelint.schema.structure import subschemas

Schema = dict[str, Any]

_NULL_IS_ABSENT = "null counts as absent"
_FORMATS: dict[str, Schema] = {
    "a day of the world's calendar": {"format": "world-date"},
    "a day of the real calendar": {"format": "date", "x-calendar": "real"},
    "an RFC 3339 time": {"format": "date-time"},
}
_TIME = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[Tt][0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?([Zz]|[+-][0-9]{2}:[0-9]{2})$"
_COMMENT = regex(rf"(?s)lorelint:( {_NULL_IS_ABSENT};)?(?: ({'|'.join(_FORMATS)});)?(?: expects (.*);)?")


def _allow_null(field: Schema) -> bool:
    """False if it did already."""
    kinds = [each["type"] for each in field.get("anyOf", [field])]
    if any(isinstance(kind, list) for kind in kinds):
        return False
    if "anyOf" in field:
        field["anyOf"].append({"type": "null"})
    else:
        field["type"] = [field["type"], "null"]
        if "enum" in field:
            field["enum"].append(None)
    return True


def _forbid_null(field: Schema) -> None:
    for word, null in (("anyOf", {"type": "null"}), ("enum", None), ("type", "null")):
        if isinstance(values := field.get(word), list) and (rest := [one for one in values if one != null]):
            field[word] = rest[0] if word == "type" and len(rest) == 1 else rest


def portable(derived: Schema) -> Schema:
    document = deepcopy(derived)
    optional = set[int]()
    for _, schema in list(subschemas(document)):
        required = schema.get("required", ())
        fields = schema.get("properties", {}).items()
        optional |= {id(field) for name, field in fields if name not in required and name[:2] != "x-"}
        notes = [_NULL_IS_ABSENT] if id(schema) in optional and _allow_null(schema) else []
        for words, keywords in _FORMATS.items():
            if keywords.items() <= schema.items():
                notes.append(words)
                for word in keywords:
                    del schema[word]
                schema.setdefault("pattern", _TIME)  # A day has its own.
        if "x-expected" in schema:
            notes.append(f"expects {schema.pop('x-expected')}")
        if notes:
            schema["$comment"] = "lorelint:" + "".join(f" {note};" for note in notes)
    return document


def native(document: Schema) -> Schema:
    """Undoes `portable`, even after edits by hand. Any other schema is returned as it is."""
    if not any(_COMMENT.fullmatch(str(schema.get("$comment"))) for _, schema in subschemas(document)):
        return document
    document = deepcopy(document)
    for _, schema in subschemas(document):
        if notes := _COMMENT.fullmatch(str(schema.get("$comment"))):
            del schema["$comment"]
            if notes[1]:
                _forbid_null(schema)
            if notes[2]:
                schema.update(_FORMATS[notes[2]])
                if schema.get("pattern") == _TIME:
                    del schema["pattern"]
            if notes[3]:
                schema["x-expected"] = notes[3]
    return document
