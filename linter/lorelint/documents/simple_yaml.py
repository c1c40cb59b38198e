"""Reads the YAML that people usually write, without loading the parser. Anything else is left to that.

It takes fields and lists nested by indentation, values that end on their line, lists and groups of words in
brackets, comments on lines of their own, and `|` and `>` texts of one paragraph.
"""

import re
from functools import lru_cache
from typing import Any

from lorelint.documents.scalars import resolve
from lorelint.documents.text import MAX_DEPTH, composed
from lorelint.regex import regex

_BARE = r"[A-Za-z0-9][A-Za-z0-9_./-]*+(?: [A-Za-z0-9_./-]++)*+"
_WORD = rf'"[ !#-\[\]-~]*+"|{_BARE}'
_KEY = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}+"
_LIST_ITEM = regex(rf"({_WORD})(?:, ?(?!\Z)|\Z)")
_GROUP_ITEM = regex(rf"({_KEY}): ({_WORD})(?:, ?(?!\Z)|\Z)")
_USUAL_FIELD = regex(rf"({_KEY}): (?:({_BARE})|\[({_BARE}(?:, {_BARE})*+)\])")
_LINE = regex(
    rf"""(\ *+) (-\ ++)?+ (?:({_KEY}):(?:\ ++|\Z))?+
    (?: ("[^"\\]*+" | '[^']*+')
      | ((?:[\w+~(/.]|-(?=[\w.])) (?:\ *+(?:[^ :\#]++|:(?=[^ ])|(?<!\ )\#))*+)
      | (\[.*\] | \{{.*\}})
      | ([|>]-?)
    )?\ *+""",
    re.VERBOSE,
)
_Step = tuple[int, str | None, Any]
"""A level, a field's name or None for a list's item, and the value.

The level is twice the indentation. An item's is one more, since a list may stand level with its field's name.
"""


class _Block(str):
    """The sign of a text on the lines below."""


_BELOW = object()
"""The value of a field or an item that has nothing on its line."""


def _word(text: str) -> object:
    return text[1:-1] if text[0] == '"' else resolve(text)


def _in_brackets(text: str) -> object:
    """A list or a group. Splitting at its items leaves what stands between them, which must be nothing."""
    if text[0] == "[":
        parts = _LIST_ITEM.split(text[1:-1].strip(" "))
        return None if any(parts[::2]) else list(map(_word, parts[1::2]))
    parts = _GROUP_ITEM.split(text[1:-1].strip(" "))
    group = dict(zip(parts[1::3], map(_word, parts[2::3]), strict=True))
    return None if any(parts[::3]) or len(group) < len(parts) // 3 else group


# Most lines of a world recur thousands of times.
@lru_cache(maxsize=1 << 15)
def _steps(line: str) -> tuple[_Step, ...] | None:
    if not line.isprintable():
        return None
    if not (match := _LINE.fullmatch(line)):
        return () if line.lstrip(" ").startswith("#") else None
    indent, dash, key, quoted, plain, words, block = match.groups()
    value: object = _BELOW
    if plain:
        value = resolve(plain if plain.isascii() else composed(plain))
    elif quoted:
        value = composed(quoted[1:-1])
    elif words:
        if (value := _in_brackets(words)) is None:
            return None
    elif block:
        value = _Block(block)
    level = 2 * len(indent)
    if dash and key:
        return (level + 1, None, _BELOW), (level + 2 * len(dash), key, value)
    if dash or key:
        return ((level + bool(dash), key, value),)
    return () if value is _BELOW else None


@lru_cache(maxsize=1 << 15)
def _field(line: str) -> Any:
    if usual := _USUAL_FIELD.fullmatch(line):
        key, word, words = usual.groups()
        return key, resolve(word) if word else list(map(resolve, words.split(", ")))
    match _steps(line):
        case [(0, key, value)] if value is not _BELOW and type(value) is not _Block:
            return key, value
    return None


def _take_block(sign: str, level: int, lines: list[str]) -> str | None:
    """`lines` are those still to be read, last first."""
    depth = len(lines[-1]) - len(lines[-1].lstrip(" ")) if lines else 0
    taken, indent = [], " " * depth
    while depth > level // 2 and lines and lines[-1].startswith(indent):
        taken.append(lines.pop()[depth:])
    after = (line for line in reversed(lines) if line.startswith(indent) or line.strip(" "))
    goes_on = next(after, "").startswith(indent)
    if goes_on or not taken or not all(line[:1].strip() and line.isprintable() for line in taken):
        return None
    return composed(("\n" if sign[0] == "|" else " ").join(taken) + "\n" * (len(sign) == 1))


def _nested(lines: list[str]) -> Any:
    top: dict[str, Any] = {}
    holder: Any = top
    last: str | int = ""
    depth, is_open, outer = -1, True, list[tuple[int, Any]]()
    lines.reverse()
    while lines:
        if (steps := _steps(lines.pop())) is None:
            return None
        for level, key, value in steps:
            if level > depth and is_open and len(outer) < MAX_DEPTH:
                outer.append((depth, holder))
                holder[last] = [] if key is None else {}
                depth, holder = level, holder[last]
            while level < depth:
                depth, holder = outer.pop()
            if level != depth or (key is not None and key in holder):
                return None
            if is_open := value is _BELOW:
                value = None
            elif type(value) is list or type(value) is dict:
                value = value.copy()
            elif type(value) is _Block and (value := _take_block(value, level, lines)) is None:
                return None
            if key is None:
                holder.append(value)
                last = -1
            else:
                holder[key], last = value, key
    return top.get("")


def load_simple(text: str) -> Any:
    """The fields or the list in a text, or None. Other texts may share its values: never edit one."""
    lines = text.split("\n")
    try:
        fields = dict(map(_field, lines))
    except TypeError:
        return _nested(lines)
    return fields if len(fields) == len(lines) else None
