"""The way around a JSON Schema: its drafts, the schemas within it, and pointers to them."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

LATEST_DRAFT = "https://json-schema.org/draft/2020-12/schema"

# The keywords whose value is one schema, a list of schemas, or a mapping from names to schemas.
_HOLD_ONE = (
    "additionalItems",
    "additionalProperties",
    "contains",
    "else",
    "if",
    "items",
    "not",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
)
_HOLD_LIST = ("allOf", "anyOf", "oneOf", "prefixItems", "items")
_HOLD_MAP = ("$defs", "definitions", "dependencies", "dependentSchemas", "patternProperties", "properties")


def draft_named(address: str) -> str | None:
    """Return the official address of the draft that a `$schema` means, however loosely it is spelled."""
    numbered = re.search(r"json-schema\.org/draft[-/]0?([3467])\b", address)
    if numbered:
        return f"http://json-schema.org/draft-0{numbered[1]}/schema#"
    dated = re.search(r"json-schema\.org/draft[-/](2019-09|2020-12)\b", address)
    if dated:
        return f"https://json-schema.org/draft/{dated[1]}/schema"
    return None


def subschemas(schema: Any, pointer: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield a schema and each one within it, with its JSON pointer. The caller may edit what is yielded."""
    if not isinstance(schema, dict):
        return
    yield pointer, schema
    for keyword, value in list(schema.items()):
        if keyword in _HOLD_LIST and isinstance(value, list):
            for index, inner in enumerate(value):
                yield from subschemas(inner, f"{pointer}/{keyword}/{index}")
        elif keyword in _HOLD_ONE:
            yield from subschemas(value, f"{pointer}/{keyword}")
        elif keyword in _HOLD_MAP and isinstance(value, dict):
            for name, inner in value.items():
                escaped = name.replace("~", "~0").replace("/", "~1")
                yield from subschemas(inner, f"{pointer}/{keyword}/{escaped}")


def pointed_at(document: Any, pointer: str) -> Any:
    """Return the value that a JSON pointer names in a document, or None."""
    value = document
    for escaped in pointer.split("/")[1:]:
        step = escaped.replace("~1", "/").replace("~0", "~")
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        if not isinstance(value, dict):
            return None
        value = value.get(step)
    return value


def referred_to(document: Any, reference: str) -> Any:
    """Return the schema that a `$ref` names in a bundled document, where each one starts with `#`."""
    return pointed_at(document, unquote(reference[1:]))
