"""A YAML text as a mapping of fields."""

from typing import Any

from lorelint.documents.simple_yaml import load_simple
from lorelint.documents.text import Malformed, line_span
from lorelint.documents.values import Nodes


def load_fields(text: str, or_list: bool = False) -> Any:
    if not (value := load_simple(text)):
        from lorelint.documents import yaml

        value = yaml.load(text + "\n")
    return as_fields(value, text, or_list)


def as_fields(value: Any, text: str, or_list: bool) -> Any:
    if value is None:
        return {}
    if not isinstance(value, dict) and not (or_list and isinstance(value, list)):
        raise Malformed(
            f"this is {'a list' if isinstance(value, list) else 'plain text'}, where fields should be",
            "Write each field on a line of its own, as `name: value`, with a space after the colon.",
            line_span(text, len(text) - len(text.lstrip())),
        )
    return value


def load_list(text: str) -> Any:
    """Like `load_fields`, for a file that may also be one list."""
    return load_fields(text, or_list=True)


def field_nodes(text: str) -> Nodes:
    """Where each value stands, in a text that `load_fields` reads."""
    from lorelint.documents import yaml

    nodes: Nodes = {}
    yaml.load(text + "\n", nodes)
    return nodes
