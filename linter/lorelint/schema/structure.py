"""The way around a JSON Schema: its drafts, the schemas within it, and pointers to them."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

LATEST_DRAFT = "https://json-schema.org/draft/2020-12/schema"
_ONE = (
    *("additionalItems", "additionalProperties", "contains", "else", "if", "items", "not"),
    *("propertyNames", "then", "unevaluatedItems", "unevaluatedProperties"),
)
_LISTS = ("allOf", "anyOf", "oneOf", "prefixItems", "items")
_MAPS = ("$defs", "definitions", "dependencies", "dependentSchemas", "patternProperties", "properties")


def draft_named(address: str) -> str | None:
    """The official address of the draft that a `$schema` means, however loosely it is spelled."""
    if old := re.search(r"json-schema\.org/draft[-/]0?([3467])\b", address):
        return f"http://json-schema.org/draft-0{old[1]}/schema#"
    new = re.search(r"json-schema\.org/draft[-/](2019-09|2020-12)\b", address)
    return f"https://json-schema.org/draft/{new[1]}/schema" if new else None


def subschemas(schema: Any, pointer: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """A schema and each one within it, with its JSON pointer."""
    if not isinstance(schema, dict):
        return
    yield pointer, schema
    for word, value in list(schema.items()):
        if word in _LISTS and isinstance(value, list):
            for index, inner in enumerate(value):
                yield from subschemas(inner, f"{pointer}/{word}/{index}")
        elif word in _ONE:
            yield from subschemas(value, f"{pointer}/{word}")
        elif word in _MAPS and isinstance(value, dict):
            for name, inner in value.items():
                yield from subschemas(inner, f"{pointer}/{word}/{name.replace('~', '~0').replace('/', '~1')}")


def pointed_at(document: Any, pointer: str) -> Any:
    """What a JSON pointer names, or None."""
    for step in pointer.split("/")[1:]:
        step = step.replace("~1", "/").replace("~0", "~")
        if isinstance(document, list):
            document = {str(index): item for index, item in enumerate(document)}
        document = document.get(step) if isinstance(document, dict) else None
    return document


def referred_to(document: Any, reference: str) -> Any:
    """What a `$ref` of a bundled schema names."""
    return pointed_at(document, unquote(reference[1:]))
