"""Reads a YAML text as a mapping of fields. The parser is imported only for a text that needs it."""

from typing import Any

from lorelint.documents.simple_yaml import load_simple
from lorelint.documents.text import Malformed, first_line_span
from lorelint.documents.values import Nodes


def load_fields(text: str, or_list: bool = False) -> Any:
    """Return the fields in a YAML text, or with `or_list` perhaps a list. Raise `Malformed` for all else."""
    value = load_simple(text)
    if not value:
        from lorelint.documents import yaml

        value = yaml.load(text + "\n")
    return as_fields(value, text, or_list)


def as_fields(value: Any, text: str, or_list: bool) -> Any:
    """Return a text's parsed value if it is fields, or a list where one is allowed. Nothing is no fields."""
    if value is None:
        return {}
    if isinstance(value, dict) or (or_list and isinstance(value, list)):
        return value
    description = "a list" if isinstance(value, list) else "plain text"
    raise Malformed(
        f"this is {description}, where fields should be",
        "Write each field on a line of its own, as `name: value`, with a space after the colon.",
        first_line_span(text),
    )


def load_fields_or_list(text: str) -> Any:
    """Return the fields or the list in a YAML text."""
    return load_fields(text, or_list=True)


def field_nodes(text: str) -> Nodes:
    """Return where each value stands, in a text that `load_fields` reads."""
    from lorelint.documents import yaml

    nodes: Nodes = {}
    yaml.load(text + "\n", nodes)
    return nodes
