"""A YAML text as a mapping of fields, by a shortcut when each line is a plain `key: value`."""

from functools import lru_cache
from typing import Any

from lorelint.documents.scalars import resolve
from lorelint.documents.text import Malformed, line_span
from lorelint.documents.values import Nodes
from lorelint.regex import regex

_ITEM = r'"[ !#-\[\]-~]*"|[A-Za-z0-9][A-Za-z0-9_./-]*(?: [A-Za-z0-9_./-]+)*'
_FLAT_LINE = regex(
    rf"([A-Za-z][A-Za-z0-9_-]{{0,99}}): +(?:({_ITEM})|\[((?:{_ITEM})(?:, ?(?:{_ITEM}))*)?\]) *"
)
_ITEMS = regex(_ITEM)


def _item(text: str) -> object:
    return text[1:-1] if text[0] == '"' else resolve(text)


# Most lines of a world recur thousands of times. Lists are shared between records: never edit one.
@lru_cache(maxsize=1 << 15)
def _flat_line(line: str) -> Any:
    match = _FLAT_LINE.fullmatch(line)
    if not match:
        return None
    key, single, items = match.groups()
    return key, _item(single) if single else [_item(item) for item in _ITEMS.findall(items or "")]


def flat(text: str) -> dict[str, Any] | None:
    """The fields, or None when only the parser can be sure of them."""
    lines = text.split("\n")
    try:
        fields = dict(map(_flat_line, lines))
    except TypeError:
        return None
    return fields if len(fields) == len(lines) else None


def load_fields(text: str, or_list: bool = False) -> Any:
    if fields := flat(text):
        return fields
    from lorelint.documents import yaml

    return as_fields(yaml.load(text + "\n"), text, or_list)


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
