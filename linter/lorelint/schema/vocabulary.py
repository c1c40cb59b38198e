"""What the Type and Values cells of a field table mean, as JSON Schema."""

import re
from difflib import get_close_matches
from typing import Any

from lorelint.schema.patterns import is_pattern
from lorelint.schema.tables import Row, TableFault

Schema = dict[str, Any]

_NOT_EMPTY: Schema = {"type": "string", "pattern": r"\S"}
TYPES: dict[str, Schema] = {
    "string": {"type": "string"},
    "text": {"type": "string"},
    "non-empty string": _NOT_EMPTY,
    "non-empty text": _NOT_EMPTY,
    "number": {"type": "number"},
    "integer": {"type": "integer"},
    "boolean": {"type": "boolean"},
    "date": {"type": "string", "format": "world-date", "pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}$"},
    "timestamp": {"type": "string", "format": "date-time"},
    "object": {"type": "object"},
    "open object": {"type": "object", "additionalProperties": True},
    "list": {"type": "array"},
}

_NUMBER = r"[-+−]?(?:[0-9]{1,18}(?:\.[0-9]+)?|\.[0-9]+)"
_RANGES = (
    rf"(?P<low>{_NUMBER}) ?(?:to|–) ?(?P<high>{_NUMBER})",
    rf"at least (?P<low>{_NUMBER})",
    rf"at most (?P<high>{_NUMBER})",
)
_CHOICES = r"`[^`]+`(?:\s*(?:,\s*(?:or|and)|,|or|and)\s*`[^`]+`)*"


def field_schema(row: Row) -> Schema:
    """The schema that one row gives, before the rows beneath it are added."""
    schema = _typed(row)
    for clause in re.findall(r"(?:`[^`]*`|[^;])+", row.values):
        if clause.strip() not in ("", "-", "–", "—"):
            _restrict(schema, clause.strip(), row)
    return schema


def base_type(schema: Schema) -> str:
    """A schema's JSON type, leaving null aside."""
    kind = schema["type"]
    return str(kind[0] if isinstance(kind, list) else kind)


def _typed(row: Row) -> Schema:
    words = " ".join(row.type.casefold().split())
    name = words.removesuffix(" or null")
    item = name.removeprefix("list of ")
    known = TYPES.get(item) or TYPES.get(item.removesuffix("s"))
    if known is None or (item == name and item not in TYPES):
        close = get_close_matches(item, TYPES, 1)
        advice = f"Did you mean `{close[0]}`?" if close else f"The types are {', '.join(TYPES)}."
        fact = f"`{row.type}` is not a type" if row.type else f"`{row.field}` has no type"
        raise TableFault(row.line, f"{fact}. {advice}")
    schema: Schema = dict(known) if item == name else {"type": "array", "items": dict(known)}
    if name != words:
        schema["type"] = [schema["type"], "null"]
    return schema


def _restrict(schema: Schema, clause: str, row: Row) -> None:
    # On a list, a count speaks of the list, and anything else of each item.
    each = schema.get("items", schema)
    words = " ".join(clause.casefold().split())
    counted = re.sub(r" items?$", "", words)
    if bounds := _bounds(counted, row):
        if counted == words:
            _set(each, {"number", "integer"}, clause, row, minimum=bounds[0], maximum=bounds[1])
        elif all(bound is None or (isinstance(bound, int) and bound >= 0) for bound in bounds):
            _set(schema, {"array"}, clause, row, minItems=bounds[0], maxItems=bounds[1])
        else:
            raise TableFault(row.line, f'"{clause}" must count in whole numbers, from 0')
    elif re.fullmatch(_CHOICES, clause):
        choices = [_choice(text, base_type(each), row) for text in _quoted(clause)]
        null = [None] if isinstance(each["type"], list) else []
        _set(each, {"string", "number", "integer", "boolean"}, clause, row, enum=choices + null)
    elif re.fullmatch(rf"must include {_CHOICES}", clause, re.IGNORECASE):
        _set(each, {"object"}, clause, row, required=_quoted(clause))
    elif match := re.fullmatch(r"(.*[^\s,]),? matching `([^`]+)`", clause):
        expected = {"x-expected": match[1].replace("`", "")}
        _set(each, {"string"}, clause, row, pattern=_pattern(match[2], row), **expected)
    else:
        raise TableFault(
            row.line,
            f'cannot understand the values "{clause}". Write choices in backticks (`calm`, `wild`), '
            "a range (0 to 1, at least 1), a count (at least 1 item), or words and a pattern "
            "(two digits, matching `^[0-9]{2}$`).",
        )


def _set(schema: Schema, fits: set[str], clause: str, row: Row, **keywords: object) -> None:
    given = {keyword: value for keyword, value in keywords.items() if value is not None}
    if base_type(schema) not in fits:
        raise TableFault(row.line, f'the values "{clause}" do not fit the type `{row.type}`')
    if given.keys() & schema.keys():
        raise TableFault(row.line, f'"{clause}" sets a limit that the type or an earlier value has set')
    schema.update(given)


def _bounds(words: str, row: Row) -> tuple[float | None, float | None] | None:
    for form in _RANGES:
        if match := re.fullmatch(form, words):
            found = {name: _number(text) for name, text in match.groupdict().items()}
            if len(found) == 2 and found["low"] > found["high"]:
                raise TableFault(row.line, f'the range "{words}" runs backwards. Put the lower end first.')
            return found.get("low"), found.get("high")
    return None


def _number(text: str) -> float:
    text = text.replace("−", "-")
    return float(text) if "." in text else int(text)


def _quoted(clause: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"`([^`]+)`", clause)))


def _choice(text: str, kind: str, row: Row) -> object:
    if kind == "boolean" and text in ("true", "false"):
        return text == "true"
    if re.fullmatch(_NUMBER, text) and (kind == "number" or (kind == "integer" and "." not in text)):
        return _number(text)
    if kind in ("boolean", "number", "integer"):
        raise TableFault(row.line, f"the choice `{text}` does not fit the type `{row.type}`")
    return text


def _pattern(text: str, row: Row) -> str:
    if not is_pattern(text):
        raise TableFault(
            row.line, f"`{text}` is not a regular expression. Check its brackets and backslashes."
        )
    return text
