"""Describes the fields of some records, as the rows of a field table."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from datetime import date
from typing import NamedTuple

from lorelint.actions.infer.spellings import choices_among, is_slip_for, last_word
from lorelint.documents.timestamps import instant
from lorelint.documents.values import is_own

_DEEPEST = 4
_MOST_FIELDS = 100
_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "list", dict: "object"}
_ITEM_TYPES = ("string", "integer", "number", "object", "url", "real date")
_SPELLINGS = {"integer": r"0|-?[1-9][0-9]*", "number": r"-?[0-9]+(\.[0-9]+)?", "boolean": "true|false"}
_MEANT_AS_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}")
_TIMESTAMP = re.compile(r"[\d-]{10}T[\d:]{8}(\.\d+)?(Z|[+-]\d\d:\d\d)")
_URL = re.compile(r"https?://[a-z0-9]+(?:[.-][a-z0-9]+)*(?:[/?#][\w/?#&=.~:+,@!-]*)?", re.ASCII)
# A field whose name ends in one of these words takes any text, however few values it has so far.
_FREE_TEXT = frozenset(
    "name title label description desc summary text note comment message author by owner editor decider "  # noqa: SIM905
    "maker assignee user creator maintainer reviewer speaker player tag keyword alias topic id version "
    "content body subject reason path file image icon".split()
)


class InferredRow(NamedTuple):
    """One row of a field table."""

    field: str
    type: str
    is_required: bool
    choices: tuple[str, ...] = ()
    description: str = ""


def is_plain_name(key: str) -> bool:
    """Return whether a field table and a field path can both spell a key."""
    return bool(re.fullmatch(r"[\w$@-]+(?:[ :/][\w$@-]+)*", key)) and not is_own(key)


class Field:
    """All the values that some records have at one field path."""

    def __init__(self, values: Iterable[object]) -> None:
        self.values = list(values)
        self.mappings = [value for value in self.values if isinstance(value, dict)]

    def items(self) -> "Field":
        """Return the items of those values that are lists."""
        items = []
        for value in self.values:
            if isinstance(value, list):
                items.extend(value)
        return Field(items)

    def subfields(self) -> dict[str, "Field"]:
        """Return the fields of those values that are mappings, by their keys, less the writer's own."""
        values_by_key: dict[str, list[object]] = {}
        for mapping in self.mappings:
            for key, value in mapping.items():
                values_by_key.setdefault(key, []).append(value)
        return {key: Field(values) for key, values in values_by_key.items() if not is_own(key)}

    def subfields_as_one(self) -> "Field":
        """Return the values of all the `subfields` together, in the order of the records."""
        values = []
        for mapping in self.mappings:
            for key, value in mapping.items():
                if not is_own(key):
                    values.append(value)
        return Field(values)

    def types(self) -> list[str]:
        """Return the names of the values' types, but for null. `number` includes `integer`."""
        classes = set(map(type, self.values)) - {type(None)}
        names = {_TYPES.get(value_class, "any") for value_class in classes}
        if "number" in names:
            names.discard("integer")
        return [name for name in (*_TYPES.values(), "any") if name in names]

    def is_map(self) -> bool:
        """Return whether the keys are data themselves, such as the goods in a price list."""
        key_counts: Counter[str] = Counter()
        for mapping in self.mappings:
            key_counts.update(mapping.keys())
        if len(key_counts) > _MOST_FIELDS or (key_counts and all(key.isdigit() for key in key_counts)):
            return True
        possible_uses = len(key_counts) * sum(map(bool, self.mappings))
        is_sparse = len(key_counts) >= 5 and key_counts.total() < 0.4 * possible_uses
        return is_sparse and len(self.subfields_as_one().types()) == 1


def is_date(text: str) -> bool:
    """Return whether a text is a real date, written YYYY-MM-DD."""
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


def _type_of_texts(texts: list[str]) -> str:
    """Return the narrowest type that some texts were all meant to have."""
    non_dates = [text for text in texts if not is_date(text)]
    if len(non_dates) * 10 <= len(texts) and all(map(_MEANT_AS_DATE.fullmatch, non_dates)):
        return "real date"
    if all(_TIMESTAMP.fullmatch(text) and instant(text) for text in texts):
        return "timestamp"
    if len(texts) > 2 and all(map(_URL.fullmatch, texts)):
        return "url"
    return "string"


def _are_quoted_by_mistake(texts: list[str], field: Field) -> bool:
    """Return whether a text or two, among many numbers or among `true` and `false`, spell one of those."""
    value_count = sum(value is not None for value in field.values)
    if not 0 < len(texts) <= min(2, value_count // 10):
        return False
    other_types = [name for name in field.types() if name != "string"]
    if len(other_types) != 1 or other_types[0] not in _SPELLINGS:
        return False
    return all(re.fullmatch(_SPELLINGS[other_types[0]], text) for text in texts)


def _type_cell(types: list[str], field: Field) -> str:
    """Return what a field table says in the column Type."""
    if not 0 < len(types) <= 2 or "any" in types:
        return "any"
    if None in field.values:
        types = [*types, "null"]
    return " or ".join(types)


def _meant_key(key: str, subfields: dict[str, Field], candidates: list[str], holder: Field) -> str | None:
    """Return the candidate that a rare key misspells, if any. Keys that occur together are two fields."""
    for candidate in candidates:
        if not is_slip_for(key, candidate, len(subfields[key].values), len(subfields[candidate].values)):
            continue
        if not any(key in mapping and candidate in mapping for mapping in holder.mappings):
            return candidate
    return None


class _Describer:
    """Makes the rows of a field table, and collects in `oddities` the few values that they refuse."""

    def __init__(self, name_paths: Container[str]) -> None:
        self._name_paths = name_paths
        self.oddities: list[str] = []

    def _holds_names(self, path: str) -> bool:
        return path.replace("[]", "") in self._name_paths

    def subfield_rows(self, prefix: str, field: Field) -> Iterator[InferredRow]:
        """Yield the rows for the fields in some mappings. `prefix` is empty, or their path and a dot."""
        if prefix and (self._holds_names(f"{prefix}~") or field.is_map()):
            yield from self._rows(f"{prefix}*", field.subfields_as_one(), is_required=False)
            return
        subfields = field.subfields()
        plain_keys = [key for key in subfields if is_plain_name(key)]
        plain_keys.sort(key=lambda key: len(subfields[key].values), reverse=True)
        common_keys = plain_keys[:_MOST_FIELDS]
        # Two inner mappings that agree may do so by chance.
        can_require = not prefix or len(field.mappings) > 2
        for key, subfield in subfields.items():
            if key not in common_keys:
                continue
            meant = _meant_key(key, subfields, common_keys, field)
            if meant:
                self.oddities.append(f"a field is named `{prefix}{key}` where most have `{prefix}{meant}`")
                continue
            is_always_set = len(subfield.values) == len(field.mappings) and None not in subfield.values
            yield from self._rows(prefix + key, subfield, is_required=can_require and is_always_set)
        if len(common_keys) < len(subfields):
            yield InferredRow(f"{prefix}*", "any", is_required=False, description="Any other field.")

    def _rows(self, path: str, field: Field, is_required: bool) -> list[InferredRow]:
        """Return the row of one field, and then those of the fields inside it."""
        types, choices = self._types_and_choices(path, field)
        row = InferredRow(path, _type_cell(types, field), is_required, choices)
        if path.count(".") + path.count("[]") >= _DEEPEST:
            return [row]
        if types == ["object"]:
            return [row, *self.subfield_rows(f"{path}.", field)]
        items = field.items()
        if types != ["list"] or not items.types():
            return [row]
        item_row, *inner_rows = self._rows(f"{path}[]", items, is_required=False)
        if row.type == "list" and item_row.type in _ITEM_TYPES:
            return [row._replace(type=f"list of {item_row.type}s", choices=item_row.choices), *inner_rows]
        return [row, item_row, *inner_rows]

    def _types_and_choices(self, path: str, field: Field) -> tuple[list[str], tuple[str, ...]]:
        """Return the types that a field was meant to have, and its choices if it has only a few."""
        types = field.types()
        texts = [value for value in field.values if isinstance(value, str)]
        if not self._holds_names(path) and _are_quoted_by_mistake(texts, field):
            for text in texts:
                self.oddities.append(f"`{path}` is the text `{text}` where most have no quotes")
            types.remove("string")
            return types, ()
        if types != ["string"]:
            return types, ()
        text_type = _type_of_texts(texts)
        if text_type != "string" or self._holds_names(path) or last_word(path) in _FREE_TEXT:
            return [text_type], ()
        choices, slips = choices_among(Counter(texts))
        for slip, meant in slips.items():
            self.oddities.append(f"`{path}` is `{slip}` where most have `{meant}`")
        return types, choices


def describe(records: Field, name_paths: Container[str]) -> tuple[list[InferredRow], list[str]]:
    """Return the rows for some records, and a phrase for each odd value that those rows refuse.

    The fields at `name_paths` hold ids or references, so they get no list of choices.
    """
    describer = _Describer(name_paths)
    rows = list(describer.subfield_rows("", records))
    return rows, describer.oddities


def page(name: str, rows: Iterable[InferredRow]) -> str:
    """Return the Markdown page that holds a collection's field table."""
    lines = [
        f"# Fields of `{name}`",
        "",
        "`lorelint check` holds each record to this table. Edit it as the records change.",
        "",
        "| Field | Type | Required | Values | Description |",
        "|---|---|---|---|---|",
    ]
    for row in rows:
        required = "yes" if row.is_required else "no"
        values = ", ".join(f"`{choice}`" for choice in row.choices)
        line = "|"
        for cell in (f"`{row.field}`", row.type, required, values, row.description):
            line += f" {cell}".rstrip() + " |"
        lines.append(line)
    return "\n".join(lines) + "\n"
