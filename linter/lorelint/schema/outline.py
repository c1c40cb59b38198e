"""What a schema says about one field, gathered from wherever it says it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from lorelint.model import KeyPath
from lorelint.schema.patterns import search
from lorelint.schema.structure import referred_to

Outline = dict[str, Any]
"""The keywords of all the schemas that may apply to a field, merged into one mapping."""

ALWAYS_REQUIRED = "always required"
"""An outline's key for the fields that are required whichever branch of the schema applies."""


class _Applicable(NamedTuple):
    """A schema that may apply to a field. It is not `is_certain` if it lies in one branch of several."""

    schema: Outline
    is_certain: bool


def types_of(outline: Outline) -> list[str]:
    """Return the JSON types that a schema or an outline names."""
    types = outline.get("type", [])
    if isinstance(types, str):
        return [types]
    return list(types)


def _applicable(document: Any, schema: Any, seen: set[int], is_certain: bool) -> Iterator[_Applicable]:
    """Yield a schema, and those that it brings in for the same value, but none whose id is in `seen`."""
    if not isinstance(schema, dict) or id(schema) in seen:
        return
    seen.add(id(schema))
    yield _Applicable(schema, is_certain)
    unconditional = list(schema.get("allOf", ()))
    if "$ref" in schema:
        unconditional.append(referred_to(document, schema["$ref"]))
    for inner in unconditional:
        yield from _applicable(document, inner, seen, is_certain)
    branches = (*schema.get("anyOf", ()), *schema.get("oneOf", ()), schema.get("else"), schema.get("then"))
    for branch in branches:
        yield from _applicable(document, branch, seen, is_certain=False)


def _children(schema: Outline, key: str | int) -> list[Any]:
    """Return the schemas that a schema gives for one of its fields, or for an item if `key` is a number."""
    if isinstance(key, int):
        return [schema.get("items")]
    if key in schema.get("properties", ()):
        child = schema["properties"][key]
        # `true` declares the field and says nothing about it, as an empty schema does.
        return [{}] if child is True else [child]
    patterns = schema.get("patternProperties", {})
    matching = [inner for pattern, inner in patterns.items() if search(pattern, key)]
    return matching or [schema.get("additionalProperties")]


def _step_into(document: Any, parents: list[_Applicable], key: str | int) -> list[_Applicable]:
    """Return the schemas that may apply to a field, given those that may apply to the value around it."""
    # All the children are listed first, so that none is freed while `seen` holds its id.
    children: list[tuple[Any, bool]] = []
    for parent in parents:
        children += [(child, parent.is_certain) for child in _children(parent.schema, key)]
    seen: set[int] = set()
    applicable: list[_Applicable] = []
    for child, is_certain in children:
        applicable += _applicable(document, child, seen, is_certain)
    return applicable


def _merge(applicable: list[_Applicable]) -> Outline:
    """Merge schemas into an outline. Fields and types add up, and of any other keyword the first wins."""
    merged: Outline = {}
    for schema, _ in reversed(applicable):
        merged |= schema
    names: list[str] = []
    types: list[str] = []
    required: list[str] = []
    always_required: list[str] = []
    for schema, is_certain in applicable:
        names += schema.get("properties", ())
        types += types_of(schema)
        required += schema.get("required", ())
        if is_certain:
            always_required += schema.get("required", ())
    merged["properties"] = dict.fromkeys(names)
    merged["required"] = required
    merged[ALWAYS_REQUIRED] = always_required
    merged["type"] = list(dict.fromkeys(types))
    return merged


def outline(document: Any, keys: KeyPath) -> Outline | None:
    """Return the outline of the field at a key path, or None if the schema does not declare that field."""
    applicable = list(_applicable(document, document, set(), is_certain=True))
    for key in keys:
        applicable = _step_into(document, applicable, key)
    if not applicable:
        return None
    return _merge(applicable)
