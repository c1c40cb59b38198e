"""Turn the field tables of a spec page into a JSON Schema. docs/field-tables.md is the manual."""

import json
import re
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from lorelint.model import LoreError, Refused
from lorelint.schema.structure import LATEST_DRAFT
from lorelint.schema.tables import Row, Table, TableFault, field_tables
from lorelint.schema.vocabulary import Schema, alternatives, base_type, field_schema

_SUFFIX = "-schema.md"
_MAX_BYTES = 1024 * 1024
_MAX_DEPTH = 64
_ITEM, _ANY = "[]", "*"
_STEP = r"(?:[\w$@-]++(?:[ :/][\w$@-]++)*+|\*)(?:\[\])*"
_TEST = r"`([^`]+)` is (present|absent)"


@dataclass
class _Node:
    """A field while the rows are gathered. It has no row when only its children name it."""

    row: Row | None = None
    children: dict[str, "_Node"] = field(default_factory=dict)
    first_line: int = 1


def derive(page_text: str, page_name: str) -> Schema:
    """The schema of a page. Raises Refused, with `page:line: message`, for what it cannot understand."""
    try:
        if len(page_text.encode(errors="replace")) > _MAX_BYTES:
            raise TableFault(1, "the page is larger than 1 MiB")
        return {"$schema": LATEST_DRAFT} | _page(field_tables(page_text))
    except TableFault as fault:
        raise Refused(f"{page_name}:{fault.line}: {fault}") from None


def kind_of(page_name: str) -> str:
    """`memory`, for `docs/memory-schema.md`."""
    name = PurePath(page_name).name
    if name == _SUFFIX or not name.endswith(_SUFFIX):
        raise LoreError(f"{page_name}: a spec page is named after its kind of file, like memory{_SUFFIX}")
    return name.removesuffix(_SUFFIX)


def render(schema: Schema) -> str:
    """A schema as its file's text. Keys are not sorted, since the order of fields is the table's."""
    return json.dumps(schema, indent=2, ensure_ascii=False) + "\n"


def _page(tables: list[Table]) -> Schema:
    if not any(table.rows for table in tables):
        raise TableFault(
            1,
            "the page has no field table with rows under | Field | Type | Required | Values | Description |",
        )
    when = [table for table in tables if table.lead_in.casefold().startswith("fields when")]
    otherwise = [table for table in tables if table.lead_in.casefold().startswith("fields otherwise")]
    if not when and not otherwise:
        return _shape(tables)
    if len(when) != 1 or len(otherwise) != 1:
        raise TableFault(
            max(table.line for table in when + otherwise),
            'two shapes need one table under "Fields when …" and one under "Fields otherwise:"',
        )
    return {
        "type": "object",
        "if": _condition(when[0]),
        "then": _shape([table for table in tables if table not in otherwise]),
        "else": _shape([table for table in tables if table not in when]),
    }


def _condition(table: Table) -> Schema:
    words = " ".join(table.lead_in.split())
    if not re.fullmatch(rf"fields when {_TEST}(?:,? and {_TEST})*[:.]?", words, re.IGNORECASE):
        raise TableFault(
            table.line,
            'the line above this table must read like "Fields when `a` is present and `b` is absent:"',
        )
    tests = re.findall(_TEST, words, re.IGNORECASE)
    condition: Schema = {"required": [name for name, state in tests if state.casefold() == "present"]}
    if absent := [{"required": [name]} for name, state in tests if state.casefold() == "absent"]:
        condition["not"] = absent[0] if len(absent) == 1 else {"anyOf": absent}
    return condition


def _shape(tables: list[Table]) -> Schema:
    root = _Node()
    for table in tables:
        for row in table.rows:
            _check_required(row)
            node = root
            for step in _steps(row):
                node = node.children.setdefault(step, _Node(first_line=row.line))
            if node.row:
                raise TableFault(row.line, f"`{row.field}` already has a row, on line {node.row.line}")
            node.row = row
    return _with_keys({"type": "object"}, root)


def _steps(row: Row) -> list[str]:
    if not re.fullmatch(rf"{_STEP}(?:\.{_STEP})*", row.field):
        fact = f"`{row.field}` is not a field's name" if row.field else "this row names no field"
        raise TableFault(row.line, f"{fact}. Names look like `mood`, `home.street` or `debts[].amount`.")
    steps = re.findall(r"\[\]|[^.\[]+", row.field)
    if len(steps) > _MAX_DEPTH:
        raise TableFault(row.line, f"this field is nested more than {_MAX_DEPTH} levels deep")
    return steps


def _schema(name: str, node: _Node, promised: Schema | None = None) -> Schema:
    """A field's schema. `promised` is what a parent's `list of …` has already said about it."""
    if node.row:
        schema = field_schema(node.row)
        if promised and base_type(promised) != base_type(schema):
            raise TableFault(node.row.line, f"the list's own row gives `{node.row.field}` another type")
        schema = (promised or {}) | schema
    else:
        schema = promised or {"type": "array" if _ITEM in node.children else "object"}
    kinds = [base_type(each) for each in alternatives(schema)]
    for step, child in node.children.items():
        needed = "array" if step == _ITEM else "object"
        if needed not in kinds:
            parent = "the list's item" if name == _ITEM else f"`{name}`"
            what = "a list" if step == _ITEM else "an object"
            raise TableFault(child.first_line, f"this row needs {parent} to be {what}, and it is not one")
    fields = {step: child for step, child in node.children.items() if step != _ITEM}
    for each, kind in zip(alternatives(schema), kinds, strict=True):
        if kind == "object":
            _with_keys(each, replace(node, children=fields))
        elif kind == "array" and (_ITEM in node.children or "items" in each):
            each["items"] = _schema(_ITEM, node.children.get(_ITEM, _Node()), each.get("items"))
    description = node.row.description if node.row else ""
    if not description and name != _ITEM:
        description = "Any other entry." if name == _ANY else f"The {name} field."
    return {"description": description} | schema if description else schema


def _with_keys(schema: Schema, node: _Node) -> Schema:
    included = schema.pop("required", [])
    is_open = schema.pop("additionalProperties", False) or not node.children
    fields = {name: _schema(name, child) for name, child in node.children.items()}
    required = [name for name, child in node.children.items() if _is_required(name, child)]
    others = fields.pop(_ANY, None)
    for name in included:
        if name not in fields and others:
            fields[name] = deepcopy(others)
        elif name not in fields and not is_open:
            raise TableFault(node.first_line, f"`{name}` must be included, but no row describes it")
    if fields:
        schema["properties"] = fields
    if required or included:
        schema["required"] = list(dict.fromkeys(required + included))
    if others or not is_open:
        schema["patternProperties"] = {"^x-": True}
        schema["additionalProperties"] = others or False
    return schema


def _check_required(row: Row) -> None:
    may_be_empty = row.field.endswith((_ITEM, _ANY))
    if row.required.casefold() not in ("yes", "no") and (row.required or not may_be_empty):
        raise TableFault(row.line, f"the Required cell of `{row.field}` must be yes or no")


def _is_required(name: str, node: _Node) -> bool:
    if name in (_ITEM, _ANY):
        return False
    if node.row:
        return node.row.required.casefold() == "yes"
    return any(_is_required(step, child) for step, child in node.children.items())
