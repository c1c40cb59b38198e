"""Turns the field tables of a spec page into a JSON Schema. docs/field-tables.md is the manual."""

import json
import re
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import PurePath

from lorelint.model import Refused, file_error
from lorelint.schema.structure import LATEST_DRAFT
from lorelint.schema.tables import Table, TableFault, TableRow, field_tables
from lorelint.schema.vocabulary import Schema, alternatives, base_type, field_schema

_SUFFIX = "-schema.md"
_MAX_BYTES = 1024 * 1024
_MAX_DEPTH = 64
# The steps of a field's path that stand for each item of a list, and for any field of a group.
_ITEM = "[]"
_ANY = "*"
# One name in a field's path: words that a space, `:` or `/` joins, or `*`. Any number of `[]` may follow.
_STEP = r"(?:[\w$@-]++(?:[ :/][\w$@-]++)*+|\*)(?:\[\])*"
_PRESENCE_TEST = r"`([^`]+)` is (present|absent)"


@dataclass
class _Node:
    """A field, while the rows are gathered. It has no row if only its children's paths name it."""

    row: TableRow | None = None
    children: dict[str, "_Node"] = field(default_factory=dict)
    first_line: int = 1


def derive(page_text: str, page_name: str) -> Schema:
    """Return a page's schema. Raise `Refused`, with `page:line: message`, for what cannot be understood."""
    try:
        if len(page_text.encode(errors="replace")) > _MAX_BYTES:
            raise TableFault(1, "the page is larger than 1 MiB")
        return {"$schema": LATEST_DRAFT} | _page_schema(field_tables(page_text))
    except TableFault as fault:
        refusal = Refused(f"{page_name}:{fault.line}: {fault}")
        refusal.line = fault.line
        raise refusal from None


def kind_of(page_name: str) -> str:
    """Return the kind of file that a spec page is named after: `quest`, for `docs/quest-schema.md`."""
    name = PurePath(page_name).name
    if name == _SUFFIX or not name.endswith(_SUFFIX):
        raise file_error(page_name, f"a spec page is named after its kind of file, like quest{_SUFFIX}")
    return name.removesuffix(_SUFFIX)


def render(schema: Schema) -> str:
    """Return a schema as its file's text. Keys are not sorted, since the order of fields is the table's."""
    return json.dumps(schema, indent=2, ensure_ascii=False) + "\n"


def _page_schema(tables: list[Table]) -> Schema:
    """Return the schema for all of a page's tables, two of which may give alternative shapes."""
    if not any(table.rows for table in tables):
        raise TableFault(
            1,
            "the page has no field table with rows under | Field | Type | Required | Values | Description |",
        )
    when = [table for table in tables if table.lead_in.casefold().startswith("fields when")]
    otherwise = [table for table in tables if table.lead_in.casefold().startswith("fields otherwise")]
    if not when and not otherwise:
        return _record_schema(tables)
    if len(when) != 1 or len(otherwise) != 1:
        raise TableFault(
            max(table.line for table in when + otherwise),
            'two shapes need one table under "Fields when …" and one under "Fields otherwise:"',
        )
    return {
        "type": "object",
        "if": _condition(when[0]),
        "then": _record_schema([table for table in tables if table not in otherwise]),
        "else": _record_schema([table for table in tables if table not in when]),
    }


def _condition(table: Table) -> Schema:
    """Return the schema for a lead-in such as "Fields when `a` is present and `b` is absent:"."""
    words = " ".join(table.lead_in.split())
    form = rf"fields when {_PRESENCE_TEST}(?:,? and {_PRESENCE_TEST})*[:.]?"
    if not re.fullmatch(form, words, re.IGNORECASE):
        raise TableFault(
            table.line,
            'the line above this table must read like "Fields when `a` is present and `b` is absent:"',
        )
    present = []
    forbidden = []
    for name, presence in re.findall(_PRESENCE_TEST, words, re.IGNORECASE):
        if presence.casefold() == "present":
            present.append(name)
        else:
            forbidden.append({"required": [name]})
    condition: Schema = {"required": present}
    if len(forbidden) == 1:
        condition["not"] = forbidden[0]
    elif forbidden:
        condition["not"] = {"anyOf": forbidden}
    return condition


def _record_schema(tables: list[Table]) -> Schema:
    """Return the schema of a record that has the fields of all these tables."""
    root = _Node()
    for table in tables:
        for row in table.rows:
            _add_row(root, row)
    schema: Schema = {"type": "object"}
    _add_fields(schema, root.children, root.first_line)
    return schema


def _add_row(root: _Node, row: TableRow) -> None:
    """Put a row into the tree of fields, at the node that its path leads to."""
    _check_required_cell(row)
    node = root
    for step in _steps(row):
        node = node.children.setdefault(step, _Node(first_line=row.line))
    if node.row:
        raise TableFault(row.line, f"`{row.field}` already has a row, on line {node.row.line}")
    node.row = row


def _check_required_cell(row: TableRow) -> None:
    """Refuse a Required cell that is not yes or no. It may be empty if the field ends in `[]` or `*`."""
    if row.required.casefold() in ("yes", "no"):
        return
    may_be_empty = row.field.endswith((_ITEM, _ANY))
    if row.required or not may_be_empty:
        raise TableFault(row.line, f"the Required cell of `{row.field}` must be yes or no")


def _steps(row: TableRow) -> list[str]:
    """Split a row's path into names and `[]`s."""
    advice = "Names look like `mood`, `home.street` or `debts[].amount`."
    if not row.field:
        raise TableFault(row.line, f"this row names no field. {advice}")
    if not re.fullmatch(rf"{_STEP}(?:\.{_STEP})*", row.field):
        raise TableFault(row.line, f"`{row.field}` is not a field's name. {advice}")
    steps = re.findall(r"\[\]|[^.\[]+", row.field)
    if len(steps) > _MAX_DEPTH:
        raise TableFault(row.line, f"this field is nested more than {_MAX_DEPTH} levels deep")
    return steps


def _own_schema(node: _Node, from_list: Schema | None) -> Schema:
    """Return a field's schema without its children's. One with no row has the type that they need."""
    if node.row is None:
        if from_list:
            return from_list
        return {"type": "array" if _ITEM in node.children else "object"}
    schema = field_schema(node.row)
    if not from_list:
        return schema
    if base_type(from_list) != base_type(schema):
        raise TableFault(node.row.line, f"the list's own row gives `{node.row.field}` another type")
    return from_list | schema


def _check_children(name: str, node: _Node, schema: Schema) -> None:
    """Refuse a row for an item of what is no list, or for a field of what is no object."""
    types = [base_type(alternative) for alternative in alternatives(schema)]
    parent = "the list's item" if name == _ITEM else f"`{name}`"
    for step, child in node.children.items():
        if step == _ITEM and "array" not in types:
            raise TableFault(child.first_line, f"this row needs {parent} to be a list, and it is not one")
        if step != _ITEM and "object" not in types:
            raise TableFault(child.first_line, f"this row needs {parent} to be an object, and it is not one")


def _description(name: str, node: _Node) -> str:
    """Return the description in a field's row, or else a stand-in. A list's item gets no stand-in."""
    if node.row and node.row.description:
        return node.row.description
    if name == _ITEM:
        return ""
    if name == _ANY:
        return "Any other entry."
    return f"The {name} field."


def _node_schema(name: str, node: _Node, from_list: Schema | None = None) -> Schema:
    """Return a field's whole schema. `from_list` is what a parent's `list of …` has already said of it."""
    schema = _own_schema(node, from_list)
    _check_children(name, node, schema)
    fields = {step: child for step, child in node.children.items() if step != _ITEM}
    for alternative in alternatives(schema):
        json_type = base_type(alternative)
        if json_type == "object":
            _add_fields(alternative, fields, node.first_line)
        elif json_type == "array" and (_ITEM in node.children or "items" in alternative):
            item = node.children.get(_ITEM, _Node())
            alternative["items"] = _node_schema(_ITEM, item, alternative.get("items"))
    description = _description(name, node)
    if description:
        return {"description": description} | schema
    return schema


def _add_fields(schema: Schema, fields: dict[str, _Node], line: int) -> None:
    """Add an object's fields to its schema. Unless it is open, it allows no others but `x-` fields."""
    # These two come from the object's own row: "must include …" and "open object".
    included = schema.pop("required", [])
    is_open = schema.pop("additionalProperties", False) or not fields
    properties = {name: _node_schema(name, node) for name, node in fields.items()}
    any_other = properties.pop(_ANY, None)
    for name in included:
        if name in properties:
            continue
        if any_other:
            properties[name] = deepcopy(any_other)
        elif not is_open:
            raise TableFault(line, f"`{name}` must be included, but no row describes it")
    if properties:
        schema["properties"] = properties
    required = [name for name, node in fields.items() if _is_required(name, node)] + included
    if required:
        schema["required"] = list(dict.fromkeys(required))
    if any_other or not is_open:
        schema["patternProperties"] = {"^x-": True}
        schema["additionalProperties"] = any_other or False


def _is_required(name: str, node: _Node) -> bool:
    """Return whether a field's row requires it. A field with no row is required if one of its children is."""
    if name in (_ITEM, _ANY):
        return False
    if node.row:
        return node.row.required.casefold() == "yes"
    return any(_is_required(step, child) for step, child in node.children.items())
