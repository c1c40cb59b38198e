"""Describes the fields of some records, as the rows of a field table."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from datetime import date
from typing import NamedTuple

from lorelint.actions.infer.spellings import choices_among, is_slip_for, words
from lorelint.documents.timestamps import instant
from lorelint.documents.values import is_own

_DEEPEST, _MOST_FIELDS = 4, 100
_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "list", dict: "object"}
_ITEM_TYPES = ("string", "integer", "number", "object", "url", "real date")
_SPELLINGS = {"integer": r"0|-?[1-9][0-9]*", "number": r"-?[0-9]+(\.[0-9]+)?", "boolean": "true|false"}
_MEANT_AS_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}")
_TIMESTAMP = re.compile(r"[\d-]{10}T[\d:]{8}(\.\d+)?(Z|[+-]\d\d:\d\d)")
_URL = re.compile(r"https?://[a-z0-9]+(?:[.-][a-z0-9]+)*(?:[/?#][\w/?#&=.~:+,@!-]*)?", re.ASCII)
_FREE_TEXT = frozenset(
    "name title label description desc summary text note comment message author by owner editor decider "  # noqa: SIM905
    "maker assignee user creator maintainer reviewer speaker player tag keyword alias topic id version "
    "content body subject reason path file image icon".split()
)


class Row(NamedTuple):
    field: str
    type: str
    is_required: bool
    choices: tuple[str, ...] = ()
    description: str = ""


def is_plain_name(key: str) -> bool:
    """Whether a field table and a field path can both spell a key."""
    return bool(re.fullmatch(r"[\w$@-]+(?:[ :/][\w$@-]+)*", key)) and not is_own(key)


class Field:
    """All the values at one field path. Those of lists are in `items`, and those of groups in `keys`."""

    def __init__(self, values: Iterable[object]) -> None:
        self.values = list(values)
        self.groups = [value for value in self.values if isinstance(value, dict)]

    def items(self) -> "Field":
        return Field(item for value in self.values if isinstance(value, list) for item in value)

    def keys(self) -> dict[str, "Field"]:
        found: dict[str, list[object]] = {}
        for group in self.groups:
            for key, value in group.items():
                found.setdefault(key, []).append(value)
        return {key: Field(values) for key, values in found.items() if not is_own(key)}

    def entries(self) -> "Field":
        return Field(value for group in self.groups for key, value in group.items() if not is_own(key))

    def types(self) -> list[str]:
        found = {_TYPES.get(each, "any") for each in set(map(type, self.values)) if each is not type(None)}
        if "number" in found:
            found.discard("integer")
        return [name for name in (*_TYPES.values(), "any") if name in found]

    def is_map(self) -> bool:
        """Whether its keys are values themselves, such as the goods in a price list."""
        counts = Counter(key for group in self.groups for key in group)
        if len(counts) > _MOST_FIELDS or (counts and all(key.isdigit() for key in counts)):
            return True
        is_sparse = len(counts) >= 5 and counts.total() < 0.4 * len(counts) * sum(map(bool, self.groups))
        return is_sparse and len(self.entries().types()) == 1


def is_date(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


def _text_type(texts: list[str]) -> str:
    others = [text for text in texts if not is_date(text)]
    if len(others) * 10 <= len(texts) and all(map(_MEANT_AS_DATE.fullmatch, others)):
        return "real date"
    if all(_TIMESTAMP.fullmatch(text) and instant(text) for text in others):
        return "timestamp" if len(others) == len(texts) else "string"
    return "url" if len(texts) > 2 and all(map(_URL.fullmatch, texts)) else "string"


def _are_quoted_by_mistake(texts: list[str], field: Field) -> bool:
    """Whether a text or two, among many numbers or among `true` and `false`, spell one of those."""
    others = [name for name in field.types() if name != "string"]
    spelling = _SPELLINGS.get(others[0]) if len(others) == 1 else None
    is_rare = 0 < len(texts) <= min(2, sum(value is not None for value in field.values) // 10)
    return is_rare and all(spelling and re.fullmatch(spelling, text) for text in texts)


class _Describer:
    def __init__(self, naming: Container[str]) -> None:
        self.naming, self.odd = naming, list[str]()

    def rows(self, path: str, field: Field, is_required: bool) -> Iterator[Row]:
        types, choices = field.types(), tuple[str, ...]()
        texts = [value for value in field.values if isinstance(value, str)]
        if path.replace("[]", "") not in self.naming and _are_quoted_by_mistake(texts, field):
            types.remove("string")
            self.odd += [f"`{path}` is the text `{text}` where most have no quotes" for text in texts]
        elif types == ["string"]:
            types = [_text_type(texts)]
            is_free = path.replace("[]", "") in self.naming or not _FREE_TEXT.isdisjoint(words(path)[-1:])
            if types == ["string"] and not is_free:
                choices, odd = choices_among(Counter(texts))
                self.odd += [f"`{path}` is `{slip}` where most have `{meant}`" for slip, meant in odd.items()]
        is_any = not 0 < len(types) <= 2 or "any" in types
        name = "any" if is_any else " or ".join(types + ["null"] * (None in field.values))
        below = list[Row]()
        if path.count(".") + path.count("[]") < _DEEPEST:
            if types == ["object"]:
                below = list(self.keys(f"{path}.", field))
            elif types == ["list"] and (items := field.items()).types():
                below = list(self.rows(f"{path}[]", items, False))
                if name == "list" and below[0].type in _ITEM_TYPES:
                    name, choices = f"list of {below[0].type}s", below.pop(0).choices
        yield Row(path, name, is_required, choices)
        yield from below

    def keys(self, prefix: str, field: Field) -> Iterator[Row]:
        if prefix and (f"{prefix.replace('[]', '')}~" in self.naming or field.is_map()):
            yield from self.rows(f"{prefix}*", field.entries(), False)
            return
        fields, total = field.keys(), len(field.groups)
        by_use = sorted(filter(is_plain_name, fields), key=lambda key: -len(fields[key].values))
        common = by_use[:_MOST_FIELDS]
        for key in (key for key in fields if key in common):
            values = fields[key].values
            if meant := next((each for each in common if _is_misspelling(key, each, fields, field)), None):
                self.odd.append(f"a field is named `{prefix}{key}` where most have `{prefix}{meant}`")
                continue
            is_required = len(values) == total and None not in values and (total > 2 or not prefix)
            yield from self.rows(prefix + key, fields[key], is_required)
        if len(common) < len(fields):
            yield Row(f"{prefix}*", "any", False, (), "Any other field.")


def _is_misspelling(key: str, meant: str, fields: dict[str, Field], holder: Field) -> bool:
    counts = len(fields[key].values), len(fields[meant].values)
    return is_slip_for(key, meant, *counts) and not any(
        key in each and meant in each for each in holder.groups
    )


def describe(records: Field, naming: Container[str]) -> tuple[list[Row], list[str]]:
    """The rows, and the odd ones out that they refuse. The paths in `naming` hold names, never choices."""
    describer = _Describer(naming)
    return list(describer.keys("", records)), describer.odd


def page(name: str, rows: Iterable[Row]) -> str:
    lines = [
        f"# Fields of `{name}`",
        "",
        "`lorelint check` holds each record to this table. Edit it as the records change.",
        "",
        "| Field | Type | Required | Values | Description |",
        "|---|---|---|---|---|",
    ]
    for row in rows:
        values = ", ".join(f"`{choice}`" for choice in row.choices)
        cells = (f"`{row.field}`", row.type, "yes" if row.is_required else "no", values, row.description)
        lines.append("|" + "".join(f" {cell} |" if cell else " |" for cell in cells))
    return "\n".join(lines) + "\n"
