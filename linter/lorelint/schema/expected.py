"""What a schema asks of a value, in a writer's words."""

from lorelint.documents.values import NonFinite
from lorelint.regex import regex
from lorelint.schema.outline import Outline, types_of
from lorelint.wording import choices, counted, listed, quoted

BOUNDS = {
    "minimum": "at least",
    "exclusiveMinimum": "above",
    "maximum": "at most",
    "exclusiveMaximum": "below",
}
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
# The keywords from which a type can be told, in a schema that names none.
_IMPLYING_KEYWORDS = {
    "string": ("pattern", "format", "minLength", "maxLength"),
    "number": (*BOUNDS, "multipleOf"),
    "array": ("minItems", "maxItems", "uniqueItems"),
    "object": ("minProperties", "maxProperties"),
}
_MOST_CHOICES = 12
_MOST_FIELDS_NAMED = 5
_NOT_EMPTY = r"\S"
_SPACED_TIME = regex(
    r"(?P<day>\d{4}-\d\d-\d\d)(?: +|[Tt])(?P<time>\d\d:[\d:.]+) *(?P<zone>UTC|[Zz]|[+-][\d:]+|)"
)


def _number_limits(schema: Outline) -> dict[str, float]:
    """Return the values of a schema's `BOUNDS`, as the newer drafts write them."""
    limits = {keyword: schema[keyword] for keyword in BOUNDS if type(schema.get(keyword)) in (int, float)}
    # In draft 4, `exclusiveMinimum` is a flag on `minimum`.
    for inclusive, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if schema.get(exclusive) is True and inclusive in limits:
            limits[exclusive] = limits.pop(inclusive)
    return limits


def _expected_number(noun: str, schema: Outline) -> str:
    """Return words such as `a number from 0 to 1`. `noun` is `a number` or `a whole number`."""
    limits = _number_limits(schema)
    if limits.keys() == {"minimum", "maximum"} and "multipleOf" not in schema:
        return f"{noun} from {limits['minimum']} to {limits['maximum']}"
    conditions = [f"{words} {limits[keyword]}" for keyword, words in BOUNDS.items() if keyword in limits]
    if "multipleOf" in schema:
        conditions.append(f"a multiple of {schema['multipleOf']}")
    if conditions:
        return f"{noun} that is {listed(conditions, 'and')}"
    return noun


def _size(schema: Outline, measure: str, unit: str) -> str:
    """Return words such as `at least 2 items` for a pair of keywords such as `minItems` and `maxItems`."""
    limits = []
    if f"min{measure}" in schema:
        limits.append(f"at least {counted(schema[f'min{measure}'], unit)}")
    if f"max{measure}" in schema:
        limits.append(f"at most {counted(schema[f'max{measure}'], unit)}")
    return " and ".join(limits)


def _expected_list(schema: Outline) -> str:
    """Return words such as `a list of at least 2 items, with no repeats`."""
    words = _TYPES["array"]
    size = _size(schema, "Items", "item")
    if size:
        words += f" of {size}"
    if schema.get("uniqueItems"):
        words += ", with no repeats"
    return words


def _expected_group(schema: Outline) -> str:
    """Return words for a group of fields, with its size, or else its required fields if they are few."""
    noun = _TYPES["object"]
    size = _size(schema, "Properties", "field")
    if size:
        return f"{noun} with {size}"
    required = schema.get("required") or ()
    if 0 < len(required) <= _MOST_FIELDS_NAMED:
        return f"{noun} with {choices(dict.fromkeys(required), 'and')}"
    return noun


def _expected_text(schema: Outline) -> str:
    """Return words for a text: its format, the schema's own words, its pattern or else its length."""
    if schema.get("format") in _FORMATS:
        return _FORMATS[schema["format"]]
    if "x-expected" in schema:
        return str(schema["x-expected"])
    if "pattern" in schema and schema["pattern"] != _NOT_EMPTY:
        return f"text of the form {quoted(schema['pattern'])}"
    size = _size(schema, "Length", "character")
    if size:
        return f"text of {size}"
    return "text"


def _expected_of_type(json_type: str, schema: Outline) -> str:
    if json_type in ("number", "integer"):
        return _expected_number(_TYPES[json_type], schema)
    if json_type == "array":
        return _expected_list(schema)
    if json_type == "object":
        return _expected_group(schema)
    if json_type == "string":
        return _expected_text(schema)
    return _TYPES.get(json_type, json_type)


def allowed_values(schema: Outline) -> list[object]:
    """Return the values of a schema's `const` or `enum`. The list is empty if it has neither."""
    if "const" in schema:
        return [schema["const"]]
    return list(schema.get("enum", ()))


def expected(schema: Outline) -> str:
    """Return words such as `a number from 0 to 1`, or the empty text if a schema says nothing so simple."""
    values = allowed_values(schema)
    if len(values) > _MOST_CHOICES:
        return f"one of {len(values)} values, such as {choices(values[:3])}"
    if values:
        return choices(values)
    types = types_of(schema)
    if not types:
        types = [name for name, keywords in _IMPLYING_KEYWORDS.items() if schema.keys() & keywords]
    return listed([_expected_of_type(json_type, schema) for json_type in types])


def respelled_time(text: str) -> str:
    """Return a time without the spaces that databases and people put in it, and any other text as it is."""
    parts = _SPACED_TIME.fullmatch(text.strip())
    if parts is None or " " not in text:
        return text
    zone = parts["zone"].replace("UTC", "Z")
    return f"{parts['day']}T{parts['time']}{zone}"


def described(value: object, wanted_types: list[str]) -> str:
    """Return words for a value, which name its type where that is what is wrong with it."""
    if value is None or (isinstance(value, str) and not value.strip()):
        return "empty"
    if value == []:
        return "an empty list"
    if isinstance(value, list):
        return f"a list of {counted(len(value), 'item')}"
    if isinstance(value, dict):
        if "object" in wanted_types:
            return f"a group of {counted(len(value), 'field')}"
        return "a group of fields"
    if isinstance(value, NonFinite):
        return quoted(value.text)
    if isinstance(value, str):
        if wanted_types and "string" not in wanted_types:
            return f"the text {quoted(value)}"
    elif wanted_types == ["string"] and not isinstance(value, bool):
        return f"the number {quoted(value)}"
    return quoted(value)
