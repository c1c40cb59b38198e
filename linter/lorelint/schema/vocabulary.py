"""What the Type and Values cells of a field table mean, as JSON Schema."""

import re
from difflib import get_close_matches
from typing import Any

from lorelint.schema.patterns import is_pattern
from lorelint.schema.tables import Row, TableFault

Schema = dict[str, Any]

_NOT_EMPTY: Schema = {"type": "string", "pattern": r"\S"}
_DAY = "^[0-9]{4}-[0-9]{2}-[0-9]{2}$"
TYPES: dict[str, Schema] = {
    "string": {"type": "string"},
    "text": {"type": "string"},
    "non-empty string": _NOT_EMPTY,
    "non-empty text": _NOT_EMPTY,
    "number": {"type": "number"},
    "integer": {"type": "integer"},
    "boolean": {"type": "boolean"},
    "date": {"type": "string", "format": "world-date", "pattern": _DAY},
    "real date": {"type": "string", "format": "date", "pattern": _DAY, "x-calendar": "real"},
    "timestamp": {"type": "string", "format": "date-time"},
    "url": {
        "type": "string",
        "pattern": r"^(?:[A-Za-z][A-Za-z0-9+.-]*://[^\s/]|file://|mailto:\S)\S*$",
        "x-expected": "an address such as `https://example.org/page`",
    },
    "object": {"type": "object"},
    "open object": {"type": "object", "additionalProperties": True},
    "list": {"type": "array"},
    "any": {"type": ["string", "number", "boolean", "array", "object", "null"]},
}

_SCALARS = {"string", "number", "integer", "boolean"}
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


def alternatives(schema: Schema) -> list[Schema]:
    """The schemas of the types that "or" joins, or else the schema itself."""
    return list(schema.get("anyOf", [schema]))


def base_type(schema: Schema) -> str:
    """A schema's JSON type, leaving null aside."""
    kinds = (each["type"] for each in alternatives(schema))
    return " or ".join(kind[0] if isinstance(kind, list) else kind for kind in kinds)


def _named(name: str, row: Row, may_be_plural: bool = False) -> Schema:
    if known := TYPES.get(name) or (may_be_plural and TYPES.get(name.removesuffix("s"))):
        return dict(known)
    close = get_close_matches(name, TYPES, 1)
    advice = f"Did you mean `{close[0]}`?" if close else f"The types are {', '.join(TYPES)}."
    fact = f"`{row.type}` is not a type" if row.type else f"`{row.field}` has no type"
    raise TableFault(row.line, f"{fact}. {advice}")


def _typed(row: Row) -> Schema:
    names = list(dict.fromkeys(" ".join(row.type.casefold().split()).split(" or ")))
    found: list[Schema] = []
    for name in [name for name in names if name != "null"] or names:
        if name.startswith("list of "):
            found.append({"type": "array", "items": _named(name.removeprefix("list of "), row, True)})
        elif name not in TYPES and found and "items" in found[-1]:
            # A plural goes on with the list: "list of strings or integers".
            found[-1]["items"] = {"anyOf": [*alternatives(found[-1]["items"]), _named(name, row, True)]}
        else:
            found.append(_named(name, row))
    if "null" in names and "any" not in names:
        found[-1]["type"] = [found[-1]["type"], "null"]
    return found[0] if len(found) == 1 else {"anyOf": found}


def _restrict(schema: Schema, clause: str, row: Row) -> None:
    # On a list, a count speaks of the list, and anything else of each item.
    whole = alternatives(schema)
    each = [item for one in whole for item in alternatives(one.get("items", one))]
    words = " ".join(clause.casefold().split())
    counted = re.sub(r" items?$", "", words)
    if bounds := _bounds(counted, row):
        if counted == words:
            _set(each, {"number", "integer"}, clause, row, minimum=bounds[0], maximum=bounds[1])
        elif all(bound is None or (isinstance(bound, int) and bound >= 0) for bound in bounds):
            _set(whole, {"array"}, clause, row, minItems=bounds[0], maxItems=bounds[1])
        else:
            raise TableFault(row.line, f'"{clause}" must count in whole numbers, from 0')
    elif re.fullmatch(_CHOICES, clause):
        _choose(_fitting(each, _SCALARS, clause, row), clause, row)
    elif re.fullmatch(rf"must include {_CHOICES}", clause, re.IGNORECASE):
        _set(each, {"object"}, clause, row, required=_quoted(clause))
    elif match := re.fullmatch(r"(.*[^\s,]),? matching `([^`]+)`", clause):
        expected = {"x-expected": match[1].replace("`", "")}
        _set(_plainest(each), {"string"}, clause, row, pattern=_pattern(match[2], row), **expected)
    else:
        raise TableFault(
            row.line,
            f'cannot understand the values "{clause}". Write choices in backticks (`calm`, `wild`), '
            "a range (0 to 1, at least 1), a count (at least 1 item), or words and a pattern "
            "(two digits, matching `^[0-9]{2}$`).",
        )


def _plainest(schemas: list[Schema]) -> list[Schema]:
    """In "date or string", the values speak of the string, and every date is still allowed."""
    special = [each for each in schemas if "format" in each or each.get("pattern") == TYPES["url"]["pattern"]]
    plain = [each for each in schemas if each not in special]
    return plain if any(base_type(each) == "string" for each in plain) else schemas


def _choose(schemas: list[Schema], clause: str, row: Row) -> None:
    """Each type takes the choices that fit it. One that none fits stays as it is."""
    for text in _quoted(clause):
        if all(_choice(text, base_type(each)) is None for each in schemas):
            raise TableFault(row.line, f"the choice `{text}` does not fit the type `{row.type}`")
    for each in _plainest(schemas):
        read = (_choice(text, base_type(each)) for text in _quoted(clause))
        if choices := [choice for choice in read if choice is not None]:
            _set([each], _SCALARS, clause, row, enum=choices + [None] * isinstance(each["type"], list))


def _fitting(schemas: list[Schema], fits: set[str], clause: str, row: Row) -> list[Schema]:
    if found := [schema for schema in schemas if base_type(schema) in fits]:
        return found
    raise TableFault(row.line, f'the values "{clause}" do not fit the type `{row.type}`')


def _set(schemas: list[Schema], fits: set[str], clause: str, row: Row, **keywords: object) -> None:
    given = {keyword: value for keyword, value in keywords.items() if value is not None}
    for schema in _fitting(schemas, fits, clause, row):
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


def _choice(text: str, kind: str) -> object:
    """None if it does not fit the type."""
    if kind == "boolean" and text in ("true", "false"):
        return text == "true"
    if re.fullmatch(_NUMBER, text) and (kind == "number" or (kind == "integer" and "." not in text)):
        return _number(text)
    return text if kind == "string" else None


def _pattern(text: str, row: Row) -> str:
    if not is_pattern(text):
        raise TableFault(
            row.line, f"`{text}` is not a regular expression. Check its brackets and backslashes."
        )
    return text
