"""What a schema asks of a value, in a writer's words."""

import re

from lorelint.documents.values import NonFinite
from lorelint.schema.outline import Outline, types_of
from lorelint.wording import choices, counted, listed, quoted

_TYPES = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "`true` or `false`",
    "array": "a list",
    "object": "a group of fields",
    "null": "`null`",
}
_FORMATS = {
    "world-date": "a date such as `0003-04-12`",
    "date": "a date such as `2025-04-12`",
    "date-time": "a time with its zone, such as `2025-11-21T02:40:45Z`",
}
BOUNDS = {
    "minimum": "at least",
    "exclusiveMinimum": "above",
    "maximum": "at most",
    "exclusiveMaximum": "below",
}
_MOST_CHOICES = 12


def _range(schema: Outline) -> str:
    limits = {word: schema[word] for word in BOUNDS if type(schema.get(word)) in (int, float)}
    # In draft 4, `exclusiveMinimum` is a flag on `minimum`.
    for word in ("Minimum", "Maximum"):
        if schema.get(f"exclusive{word}") is True and word.lower() in limits:
            limits[f"exclusive{word}"] = limits.pop(word.lower())
    if limits.keys() == {"minimum", "maximum"} and "multipleOf" not in schema:
        return f" from {limits['minimum']} to {limits['maximum']}"
    bounds = [f"{words} {limits[word]}" for word, words in BOUNDS.items() if word in limits]
    if "multipleOf" in schema:
        bounds.append(f"a multiple of {schema['multipleOf']}")
    return f" that is {listed(bounds, 'and')}" if bounds else ""


def _size(schema: Outline, keyword: str, unit: str) -> str:
    ends = (("min", "at least"), ("max", "at most"))
    sizes = [
        f"{words} {counted(schema[end + keyword], unit)}" for end, words in ends if end + keyword in schema
    ]
    return f" of {listed(sizes, 'and')}" if sizes else ""


def _of_type(kind: str, schema: Outline) -> str:
    if kind in ("number", "integer"):
        return _TYPES[kind] + _range(schema)
    if kind == "array":
        return (
            "a list"
            + _size(schema, "Items", "item")
            + (", with no repeats" * bool(schema.get("uniqueItems")))
        )
    if kind == "object":
        needed = schema.get("required") or ()
        naming = f" with {choices(dict.fromkeys(needed), 'and')}" if 0 < len(needed) < 6 else ""
        return _TYPES[kind] + (_size(schema, "Properties", "field").replace(" of ", " with ", 1) or naming)
    if kind != "string":
        return _TYPES.get(kind, kind)
    if schema.get("format") in _FORMATS:
        return _FORMATS[schema["format"]]
    if "x-expected" in schema:
        return str(schema["x-expected"])
    if schema.get("pattern", r"\S") != r"\S":
        return f"text of the form {quoted(schema['pattern'])}"
    return "text" + _size(schema, "Length", "character")


def allowed_values(schema: Outline) -> list[object]:
    return [schema["const"]] if "const" in schema else list(schema.get("enum", ()))


def expected(schema: Outline) -> str:
    """`a number from 0 to 1`; empty if the schema says nothing so simple."""
    if values := allowed_values(schema):
        if len(values) > _MOST_CHOICES:
            return f"one of {len(values)} values, such as {choices(values[:3])}"
        return choices(values)
    hints = (
        ("string", ("pattern", "format", "minLength", "maxLength")),
        ("number", (*BOUNDS, "multipleOf")),
    )
    implied = (
        *hints,
        ("array", ("minItems", "maxItems", "uniqueItems")),
        ("object", ("minProperties", "maxProperties")),
    )
    kinds = types_of(schema) or [kind for kind, words in implied if any(word in schema for word in words)]
    return listed([_of_type(kind, schema) for kind in kinds])


def respelled_time(text: str) -> str:
    """A time without the spaces that databases and people put in it."""
    parts = re.fullmatch(r"(\d{4}-\d\d-\d\d)(?: +|[Tt])(\d\d:[\d:.]+) *(UTC|[Zz]|[+-][\d:]+|)", text.strip())
    return f"{parts[1]}T{parts[2]}{parts[3].replace('UTC', 'Z')}" if parts and " " in text else text


def described(value: object, wanted: list[str]) -> str:
    """A value, with its type when that is what is wrong with it."""
    if value is None or (isinstance(value, str) and not value.strip()):
        return "empty"
    if isinstance(value, list):
        return f"a list of {counted(len(value), 'item')}" if value else "an empty list"
    if isinstance(value, dict):
        return f"a group of {counted(len(value), 'field')}" if "object" in wanted else "a group of fields"
    if isinstance(value, str):
        return f"the text {quoted(value)}" if wanted and "string" not in wanted else quoted(value)
    if isinstance(value, NonFinite):
        return quoted(value.text)
    return (
        f"the number {quoted(value)}" if wanted == ["string"] and type(value) is not bool else quoted(value)
    )
