"""What the Type and Values cells of a field table mean, as JSON Schema."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, NamedTuple

from lorelint.schema.patterns import is_pattern
from lorelint.schema.tables import TableFault, TableRow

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
# A decimal number. Its minus may be the typographic one.
_NUMBER = r"[-+−]?(?:[0-9]{1,18}(?:\.[0-9]+)?|\.[0-9]+)"
_RANGES = (
    rf"(?P<low>{_NUMBER}) ?(?:to|–) ?(?P<high>{_NUMBER})",
    rf"at least (?P<low>{_NUMBER})",
    rf"at most (?P<high>{_NUMBER})",
)
# Words in backticks, with commas, "or" or "and" between them.
_CHOICES = r"`[^`]+`(?:\s*(?:,\s*(?:or|and)|,|or|and)\s*`[^`]+`)*"
# The text up to the next `;` that is not in backticks.
_CLAUSE = r"(?:`[^`]*`|[^;])+"
_WORDS_AND_PATTERN = r"(?P<words>.*[^\s,]),? matching `(?P<pattern>[^`]+)`"


class _Range(NamedTuple):
    low: float | None
    high: float | None


def field_schema(row: TableRow) -> Schema:
    """Return the schema that one row gives, before the rows beneath it are added."""
    schema = _type_schema(row)
    for clause in re.findall(_CLAUSE, row.values):
        text = clause.strip()
        if text not in ("", "-", "–", "—"):
            _Clause(text, row).restrict(schema)
    return schema


def alternatives(schema: Schema) -> list[Schema]:
    """Return the schemas of the types that "or" joins, or else the schema itself."""
    return list(schema.get("anyOf", [schema]))


def base_type(schema: Schema) -> str:
    """Return a schema's JSON type, leaving null aside. Several are joined with "or"."""
    names = []
    for alternative in alternatives(schema):
        json_type = alternative["type"]
        if isinstance(json_type, list):
            json_type = json_type[0]
        names.append(json_type)
    return " or ".join(names)


# The Type cell


def _named_type(name: str, row: TableRow, may_be_plural: bool = False) -> Schema:
    """Return a new schema for one of `TYPES`."""
    if name in TYPES:
        return dict(TYPES[name])
    if may_be_plural and name.removesuffix("s") in TYPES:
        return dict(TYPES[name.removesuffix("s")])
    advice = f"The types are {', '.join(TYPES)}."
    close = get_close_matches(name, TYPES, n=1)
    if close:
        advice = f"Did you mean `{close[0]}`?"
    if not row.type:
        raise TableFault(row.line, f"`{row.field}` has no type. {advice}")
    raise TableFault(row.line, f"`{row.type}` is not a type. {advice}")


def _type_schema(row: TableRow) -> Schema:
    """Return the schema for the words in a row's `type` cell, such as "list of strings or null"."""
    words = " ".join(row.type.casefold().split())
    names = list(dict.fromkeys(words.split(" or ")))
    # "null" only widens another type. Alone it is kept, so that it is refused as no type.
    types = [name for name in names if name != "null"] or names
    schemas: list[Schema] = []
    for name in types:
        if name.startswith("list of "):
            item = _named_type(name.removeprefix("list of "), row, may_be_plural=True)
            schemas.append({"type": "array", "items": item})
        elif name not in TYPES and schemas and "items" in schemas[-1]:
            # A plural goes on with the list: "list of strings or integers".
            item = _named_type(name, row, may_be_plural=True)
            schemas[-1]["items"] = {"anyOf": [*alternatives(schemas[-1]["items"]), item]}
        else:
            schemas.append(_named_type(name, row))
    if "null" in names and "any" not in names:
        schemas[-1]["type"] = [schemas[-1]["type"], "null"]
    if len(schemas) == 1:
        return schemas[0]
    return {"anyOf": schemas}


# The Values cell


def _number(text: str) -> float:
    text = text.replace("−", "-")
    return float(text) if "." in text else int(text)


def _choice_value(text: str, json_type: str) -> object:
    """Return a choice as a value of a type, or None if it does not fit that type."""
    if json_type == "string":
        return text
    if json_type == "boolean" and text in ("true", "false"):
        return text == "true"
    if re.fullmatch(_NUMBER, text) and (
        json_type == "number" or (json_type == "integer" and "." not in text)
    ):
        return _number(text)
    return None


def _is_special_text(schema: Schema) -> bool:
    """Return whether a schema is for a date, a time or an address."""
    return "format" in schema or schema.get("pattern") == TYPES["url"]["pattern"]


def _without_special_texts(schemas: list[Schema]) -> list[Schema]:
    """Leave out dates, times and addresses, if there is a plain text among some alternatives.

    In "date or string", the values restrict the string, and every date is still allowed.
    """
    plain = [schema for schema in schemas if not _is_special_text(schema)]
    if any(base_type(schema) == "string" for schema in plain):
        return plain
    return schemas


@dataclass(frozen=True)
class _Clause:
    """One of the parts of a row's Values cell, which `;` separates."""

    text: str
    row: TableRow

    def restrict(self, schema: Schema) -> None:
        """Add the clause's keywords to a field's schema. On a list, all but a count apply to each item."""
        items = []
        for alternative in alternatives(schema):
            items += alternatives(alternative.get("items", alternative))
        words = " ".join(self.text.casefold().split())
        without_unit = re.sub(r" items?$", "", words)
        limits = self._range(without_unit)
        described_pattern = re.fullmatch(_WORDS_AND_PATTERN, self.text)
        # "1 to 3" limits a number, and "1 to 3 items" the length of a list.
        if limits and without_unit == words:
            self._set(items, {"number", "integer"}, {"minimum": limits.low, "maximum": limits.high})
        elif limits:
            self._limit_count(alternatives(schema), limits)
        elif re.fullmatch(_CHOICES, self.text):
            self._limit_choices(items)
        elif re.fullmatch(rf"must include {_CHOICES}", self.text, re.IGNORECASE):
            self._set(items, {"object"}, {"required": self._backticked()})
        elif described_pattern:
            self._require_pattern(items, described_pattern["pattern"], described_pattern["words"])
        else:
            raise self._fault(
                f'cannot understand the values "{self.text}". Write choices in backticks (`calm`, `wild`), '
                "a range (0 to 1, at least 1), a count (at least 1 item), or words and a pattern "
                "(two digits, matching `^[0-9]{2}$`)."
            )

    def _fault(self, message: str) -> TableFault:
        return TableFault(self.row.line, message)

    def _backticked(self) -> list[str]:
        """Return the words that the clause has in backticks, in order and without repeats."""
        return list(dict.fromkeys(re.findall(r"`([^`]+)`", self.text)))

    def _range(self, words: str) -> _Range | None:
        """Return the range that some words give, or None if they are not one."""
        for form in _RANGES:
            match = re.fullmatch(form, words)
            if match is None:
                continue
            ends = {name: _number(text) for name, text in match.groupdict().items()}
            if len(ends) == 2 and ends["low"] > ends["high"]:
                raise self._fault(f'the range "{words}" runs backwards. Put the lower end first.')
            return _Range(ends.get("low"), ends.get("high"))
        return None

    def _of_types(self, schemas: list[Schema], types: set[str]) -> list[Schema]:
        """Return the schemas that have one of some types, and refuse the clause if none has."""
        fitting = [schema for schema in schemas if base_type(schema) in types]
        if not fitting:
            raise self._fault(f'the values "{self.text}" do not fit the type `{self.row.type}`')
        return fitting

    def _set(self, schemas: list[Schema], types: set[str], keywords: Schema) -> None:
        """Add the keywords whose value is not None to each schema that has one of some types."""
        given = {keyword: value for keyword, value in keywords.items() if value is not None}
        for schema in self._of_types(schemas, types):
            if given.keys() & schema.keys():
                raise self._fault(f'"{self.text}" sets a limit that the type or an earlier value has set')
            schema.update(given)

    def _limit_count(self, schemas: list[Schema], limits: _Range) -> None:
        """Limit how many items a list may have, and refuse a limit that is no count."""
        for limit in limits:
            if limit is not None and (not isinstance(limit, int) or limit < 0):
                raise self._fault(f'"{self.text}" must count in whole numbers, from 0')
        self._set(schemas, {"array"}, {"minItems": limits.low, "maxItems": limits.high})

    def _limit_choices(self, schemas: list[Schema]) -> None:
        """Give each type the choices that fit it. A type that none fits stays as it is."""
        scalars = self._of_types(schemas, _SCALARS)
        texts = self._backticked()
        for text in texts:
            if all(_choice_value(text, base_type(schema)) is None for schema in scalars):
                raise self._fault(f"the choice `{text}` does not fit the type `{self.row.type}`")
        for schema in _without_special_texts(scalars):
            values = [_choice_value(text, base_type(schema)) for text in texts]
            choices: list[object] = [value for value in values if value is not None]
            if not choices:
                continue
            allows_null = isinstance(schema["type"], list)
            if allows_null:
                choices.append(None)
            self._set([schema], _SCALARS, {"enum": choices})

    def _require_pattern(self, schemas: list[Schema], pattern: str, words: str) -> None:
        """Hold the texts to a pattern, and keep the `words` by which messages describe it."""
        if not is_pattern(pattern):
            raise self._fault(f"`{pattern}` is not a regular expression. Check its brackets and backslashes.")
        keywords = {"pattern": pattern, "x-expected": words.replace("`", "")}
        self._set(_without_special_texts(schemas), {"string"}, keywords)
