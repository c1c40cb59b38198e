"""What a schema says about one field, gathered from wherever it says it."""

from collections.abc import Iterator
from typing import Any

from lorelint.model import KeyPath
from lorelint.schema.patterns import search
from lorelint.schema.structure import referred_to

Outline = dict[str, Any]
ALWAYS_REQUIRED = "always required"
"""An outline's key for the fields that are required whichever branch of the schema applies."""


def types_of(outline: Outline) -> list[str]:
    kinds = outline.get("type", [])
    return [kinds] if isinstance(kinds, str) else list(kinds)


def _applying(document: Any, schema: Any, seen: set[int], sure: bool) -> Iterator[tuple[Outline, bool]]:
    """A schema and those that it brings in, each with whether it always applies."""
    if not isinstance(schema, dict) or id(schema) in seen:
        return
    seen.add(id(schema))
    yield schema, sure
    always = list(schema.get("allOf", ()))
    if "$ref" in schema:
        always.append(referred_to(document, schema["$ref"]))
    for inner in always:
        yield from _applying(document, inner, seen, sure)
    for inner in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), schema.get("else"), schema.get("then")):
        yield from _applying(document, inner, seen, False)


def _children(schema: Outline, key: str | int) -> list[Any]:
    if isinstance(key, int):
        return [schema["items"]] if isinstance(schema.get("items"), dict) else []
    if key in schema.get("properties", ()):
        return [{} if schema["properties"][key] is True else schema["properties"][key]]
    patterns = schema.get("patternProperties", {})
    matching = [inner for pattern, inner in patterns.items() if search(pattern, key)]
    return matching or [schema.get("additionalProperties")]


def outline(document: Any, keys: KeyPath) -> Outline | None:
    """The field's keywords merged into one mapping, or None if the schema does not declare it."""
    current = list(_applying(document, document, set(), True))
    for key in keys:
        seen: set[int] = set()
        inner = [(child, sure) for schema, sure in current for child in _children(schema, key)]
        current = [found for child, sure in inner for found in _applying(document, child, seen, sure)]
    if not current:
        return None
    merged: Outline = {}
    for schema, _ in reversed(current):
        merged |= schema
    merged["properties"] = {name: None for schema, _ in current for name in schema.get("properties", ())}
    required = [(name, sure) for schema, sure in current for name in schema.get("required", ())]
    merged["required"] = [name for name, _ in required]
    merged[ALWAYS_REQUIRED] = [name for name, sure in required if sure]
    merged["type"] = list(dict.fromkeys(kind for schema, _ in current for kind in types_of(schema)))
    return merged
