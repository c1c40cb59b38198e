"""The keys and values in TOML that may be half typed."""

import re
from collections.abc import Iterator

from lorelint.documents.text import MAX_DEPTH
from lorelint.model import KeyPath

_TOKEN = re.compile(
    r"""(?P<word>(?s:\"\"\".*?(?:\"{3,5}|\Z)|'''.*?(?:'{3,5}|\Z))|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?"""
    r"""|[^\s=,.\[\]{}#"']++)|#.*|\n|\S"""
)


def toml_words(text: str, start: int, end: int) -> Iterator[tuple[KeyPath, str, re.Match[str]]]:
    """Each word, with the keys and the role that a `Word` has."""
    table: KeyPath = ()
    keys, role, header = table, "key", 0
    brackets: list[KeyPath] = []
    last_items: dict[KeyPath, int] = {}
    for token in _TOKEN.finditer(text, start, end):
        mark = token[0]
        if len(keys) > MAX_DEPTH:
            return
        if token["word"]:
            keys = (*keys, last_items[keys]) if header and keys in last_items else keys
            yield keys, role, token
            keys = (*keys, mark.strip("\"'")) if role == "key" else keys
        elif mark == "\n" and not brackets:
            if header > 1:
                last_items[keys] = last_items.get(keys, -1) + 1
            if header:
                table = (*keys, last_items[keys]) if keys in last_items else keys
            keys, role, header = table, "key", 0
        elif mark == "=":
            role = "value"
        elif mark == "[" and role == "key" and not brackets:
            keys, header = (), header + 1
        elif mark in ("[", "{"):
            brackets.append(keys := (*keys, 0) if mark == "[" else keys)
            role = "value" if mark == "[" else "key"
            brackets[-1] += () if mark == "[" else ("",)
        elif mark == "," and brackets:
            *outer, step = brackets[-1]
            if isinstance(step, int):
                brackets[-1] = (*outer, step + 1)
            keys, role = (brackets[-1], "value") if isinstance(step, int) else (tuple(outer), "key")
        elif mark in ("]", "}") and brackets:
            keys, role = brackets.pop()[:-1], "value"
