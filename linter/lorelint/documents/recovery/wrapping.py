"""Fields that all stand under one extra name, as when a model repeats `lived:` inside that block."""

import re
from collections.abc import Collection
from typing import Any

from lorelint.documents.fields import field_nodes, load_fields
from lorelint.documents.text import Malformed, line_span
from lorelint.model import Span
from lorelint.regex import regex

_INDENT = regex(r"^ *(?=[^\s#])", re.MULTILINE)


def _reads_as(text: str, fields: object) -> bool:
    try:
        return bool(load_fields(text) == fields)
    except Malformed:
        return False


def wrapper(text: str, fields: dict[str, Any], required: Collection[str]) -> Span | None:
    """Where the only field's name and colon stand, if it holds one of the fields that are `required`."""
    [(name, inner)] = fields.items()
    if not isinstance(inner, dict) or inner.keys().isdisjoint(required):
        return None
    start, end = field_nodes(text)[name,].key or (0, 0)
    end = text.find(":", end) + 1
    return (start, end) if _reads_as(text[end:], inner) else None


def unwrapped(text: str, name: Span, end: int) -> str | None:
    """The text less a wrapper's name, with its fields, which reach to `end`, moved to the left."""
    inner = text[name[1] : end]
    beside, _, below = inner.partition("\n")
    depth = len(indent[0]) if (indent := _INDENT.search(below)) else 0
    lines = beside.strip(), re.sub(rf"(?m)^ {{0,{depth}}}", "", below)
    moved = "\n".join(filter(None, lines))
    before = text[: line_span(text, name[0])[0]]
    return before + moved + text[end:] if _reads_as(moved, load_fields(inner)) else None
