"""Finds and removes a wrapper: one extra key that all of a file's fields stand under."""

import re
from collections.abc import Collection
from typing import Any

from lorelint.documents.fields import field_nodes, load_fields
from lorelint.documents.text import Malformed, line_start
from lorelint.model import Fault, KeyPath, Place, Span
from lorelint.regex import regex
from lorelint.wording import quoted

# The indentation of a line that is neither blank nor a comment.
_INDENT = regex(r"^ *(?=[^\s#])", re.MULTILINE)


def _parses_to(text: str, fields: object) -> bool:
    try:
        return bool(load_fields(text) == fields)
    except Malformed:
        return False


def find_wrapper(text: str, fields: dict[str, Any], required: Collection[str]) -> Span | None:
    """Return the span of the only field's name and colon, if it holds one of the `required` fields."""
    [(name, inner)] = fields.items()
    if not isinstance(inner, dict) or inner.keys().isdisjoint(required):
        return None
    start, name_end = field_nodes(text)[(name,)].key or (0, 0)
    end = text.find(":", name_end) + 1
    # It is a wrapper only if the text after its colon reads, alone, as the same fields.
    if not _parses_to(text[end:], inner):
        return None
    return start, end


def wrapper_fault(keys: KeyPath, span: Span) -> Fault:
    """Return the one fault of fields that all stand under the extra key at `keys`."""
    line = quoted(f"{keys[-1]}:")
    message = f"the fields stand under an extra {line}, where an engine will not find them"
    hint = f"Keep every field. Take away only {line} itself, and move the lines under it to the left."
    return Fault("missing-field", Place(keys, "key", span), message, hint, is_wrapper=True)


def unwrapped(text: str, wrapper: Span, end: int) -> str | None:
    """Remove a wrapper from a text, and move its fields, which reach to `end`, to the left.

    Return None if that would change their values.
    """
    wrapper_start, wrapper_end = wrapper
    inner = text[wrapper_end:end]
    beside, _, below = inner.partition("\n")
    indent = _INDENT.search(below)
    if indent:
        # Take from each line as many spaces as the first field has, or all that it has if they are fewer.
        below = re.sub(rf"(?m)^ {{0,{len(indent[0])}}}", "", below)
    moved = "\n".join(part for part in (beside.strip(), below) if part)
    if not _parses_to(moved, load_fields(inner)):
        return None

    return text[: line_start(text, wrapper_start)] + moved + text[end:]
