"""Adds the fields that `[references]` names to a shipped schema, so that they need no schema of their own."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any

from lorelint.documents.field_path import FieldPath
from lorelint.documents.values import is_own

_Node = dict[str, Any]

_ANY_KEY = ("*", "~")


def _new_node(steps: tuple[str, ...]) -> _Node:
    """Return the schema of an optional field in which some steps lead to names."""
    if not steps:
        return {"type": ["string", "integer", "array", "null"], "items": {"type": ["string", "integer"]}}
    if steps == ("[]",):
        return {"type": ["array", "string", "null"], "items": {"type": ["string", "integer"]}}
    # Only the names are known here, so whatever stands around them is the project's own affair.
    return {"type": ["object", "array", "null"]}


def _add_field(group: _Node, steps: tuple[str, ...]) -> None:
    """Follow some steps through the declared fields of a group, and declare the first that is missing."""
    if "items" in group:
        group = group["items"]
    if steps[:1] == ("[]",):
        steps = steps[1:]
    # A wildcard names no one field, and an `x-` field or a group with no `properties` needs no entry.
    if not steps or steps[0] in _ANY_KEY or is_own(steps[0]) or "properties" not in group:
        return
    name = steps[0]
    if name in group["properties"]:
        _add_field(group["properties"][name], steps[1:])
    else:
        group["properties"][name] = _new_node(steps[1:])


def with_added_fields(document: _Node, paths: Iterable[str]) -> _Node:
    """Return a schema that also allows the fields at some paths. Those that it has stay as they are."""
    extended = deepcopy(document)
    for path in paths:
        _add_field(extended, FieldPath.of(path).steps)
    return extended
