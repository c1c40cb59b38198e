"""Reads the YAML that people usually write, without loading the parser. Anything else is left to that.

It takes fields and lists nested by indentation, values that end on their line, lists and mappings of words in
brackets, comments on lines of their own, and `|` and `>` texts of one paragraph.
"""

import re
from functools import lru_cache
from typing import Any

from lorelint.documents.scalars import resolve
from lorelint.documents.text import MAX_DEPTH, composed
from lorelint.regex import regex

# ASCII words with single spaces between them, and nothing that YAML gives a meaning.
_BARE = r"[A-Za-z0-9][A-Za-z0-9_./-]*+(?: [A-Za-z0-9_./-]++)*+"
# Such words, or ASCII in double quotes without escapes.
_WORD = rf'"[ !#-\[\]-~]*+"|{_BARE}'
_KEY = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}+"
_COMMA_OR_END = r"(?:, ?(?!\Z)|\Z)"
_LIST_ITEM = regex(rf"({_WORD}){_COMMA_OR_END}")
_MAPPING_ITEM = regex(rf"({_KEY}): ({_WORD}){_COMMA_OR_END}")
# `key: words` or `key: [words, words]`.
_USUAL_FIELD = regex(rf"({_KEY}): (?:({_BARE})|\[({_BARE}(?:, {_BARE})*+)\])")
_LINE = regex(
    rf"""(\ *+) (-\ ++)?+ (?:({_KEY}):(?:\ ++|\Z))?+  # indentation, a dash, a key
    (?: ("[^"\\]*+" | '[^']*+')                       # quoted text without escapes
      | ((?:[\w+~(/.]|-(?=[\w.])) (?:\ *+(?:[^ :\#]++|:(?=[^ ])|(?<!\ )\#))*+)  # text with no `: ` or ` #`
      | (\[.*\] | \{{.*\}})                           # anything in brackets
      | ([|>]-?)                                      # the sign of a text below
    )?\ *+""",
    re.VERBOSE,
)
_Entry = tuple[int, str | None, Any]
"""A level, a field's name or None for a list's item, and the value.

The level is twice the indentation. An item's is one more, since a list may stand level with its field's name.
"""


class _BlockSign(str):
    """The `|` or `>` that stands for a text on the lines below."""


_BELOW = object()
"""The value of a field or an item that has nothing on its line."""


def _word_value(text: str) -> object:
    """Return the value of one item in brackets: the text between its quotes, or what it means without any."""
    if text[0] == '"':
        return text[1:-1]
    return resolve(text)


def _bracketed_value(text: str) -> object:
    """Return a list or mapping of words in brackets, or None if it holds anything else."""
    inside = text[1:-1].strip(" ")
    # Splitting at the items gives what stands between them, which must be nothing, and then their groups.
    if text[0] == "[":
        parts = _LIST_ITEM.split(inside)
        if any(parts[::2]):
            return None
        return list(map(_word_value, parts[1::2]))
    parts = _MAPPING_ITEM.split(inside)
    keys = parts[1::3]
    mapping = dict(zip(keys, map(_word_value, parts[2::3]), strict=True))
    # A repeated key is left to the parser too, which reports it.
    if any(parts[::3]) or len(mapping) < len(keys):
        return None
    return mapping


# In a large project, most lines recur thousands of times.
@lru_cache(maxsize=1 << 15)
def _entries_on(line: str) -> tuple[_Entry, ...] | None:
    """Return the entries that a line starts, or None if the line is not simple. `- key: x` starts two."""
    if not line.isprintable():
        return None
    match = _LINE.fullmatch(line)
    if not match:
        if line.lstrip(" ").startswith("#"):
            return ()
        return None

    indent, dash, key, quoted, plain, bracketed, block_sign = match.groups()
    value: object = _BELOW
    if plain:
        if not plain.isascii():
            plain = composed(plain)
        value = resolve(plain)
    elif quoted:
        value = composed(quoted[1:-1])
    elif bracketed:
        value = _bracketed_value(bracketed)
        if value is None:
            return None
    elif block_sign:
        value = _BlockSign(block_sign)

    level = 2 * len(indent)
    # `- key: x` is an item, and the first field of the mapping that this item is.
    if dash and key:
        return (level + 1, None, _BELOW), (level + 2 * len(dash), key, value)
    if dash:
        return ((level + 1, None, value),)
    if key:
        return ((level, key, value),)
    if value is _BELOW:
        return ()
    return None


@lru_cache(maxsize=1 << 15)
def _top_level_field(line: str) -> Any:
    """Return the key and the value of a line that is one whole field at the margin, or else None."""
    usual = _USUAL_FIELD.fullmatch(line)
    if usual:
        key, word, words = usual.groups()
        if word:
            return key, resolve(word)
        return key, list(map(resolve, words.split(", ")))
    match _entries_on(line):
        case [(0, key, value)] if value is not _BELOW and type(value) is not _BlockSign:
            return key, value
    return None


def _take_block_text(sign: str, level: int, remaining: list[str]) -> str | None:
    """Pop the lines of a `|` or `>` text off `remaining`, which is in reverse order, and return that text.

    Return None unless it is one paragraph whose lines are all indented alike.
    """
    if not remaining:
        return None
    depth = len(remaining[-1]) - len(remaining[-1].lstrip(" "))
    # Half the level is the indentation of the text's key or dash, and the text must lie deeper.
    if depth <= level // 2:
        return None
    indent = " " * depth
    lines = []
    while remaining and remaining[-1].startswith(indent):
        line = remaining.pop()[depth:]
        if not line[:1].strip() or not line.isprintable():
            return None
        lines.append(line)
    for line in reversed(remaining):
        if line.startswith(indent):
            return None  # Another paragraph follows a blank line.
        if line.strip(" "):
            break

    # `|` keeps the line breaks and `>` makes them spaces. A `-` after either drops the last one.
    separator = "\n" if sign.startswith("|") else " "
    text = separator.join(lines)
    if not sign.endswith("-"):
        text += "\n"
    return composed(text)


def _load_nested(lines: list[str]) -> Any:
    """Return the fields or the list in lines that nest by indentation, or None if they are not simple.

    It is one loop, without calls, because most of the time of a large check is spent here.
    """
    root: dict[str, Any] = {}
    holder: Any = root  # The list or mapping that is being filled.
    holder_level = -1
    outer_holders: list[tuple[int, Any]] = []
    last_key: str | int = ""
    awaits_value = True  # Whether the last entry had nothing on its line.
    remaining = lines[::-1]
    while remaining:
        entries = _entries_on(remaining.pop())
        if entries is None:
            return None
        for level, key, value in entries:
            # A deeper entry opens a list or mapping, which is the value of the entry above it.
            if level > holder_level and awaits_value and len(outer_holders) < MAX_DEPTH:
                outer_holders.append((holder_level, holder))
                holder[last_key] = [] if key is None else {}
                holder = holder[last_key]
                holder_level = level
            while level < holder_level:
                holder_level, holder = outer_holders.pop()
            if level != holder_level:
                return None

            awaits_value = value is _BELOW
            if awaits_value:
                value = None
            elif type(value) is list or type(value) is dict:
                value = value.copy()  # The cache gives the same object for every such line.
            elif type(value) is _BlockSign:
                value = _take_block_text(value, level, remaining)
                if value is None:
                    return None

            if key is None:
                holder.append(value)
                last_key = -1
            elif key in holder:
                return None
            else:
                holder[key] = value
                last_key = key
    # The outermost list or mapping was stored under the first `last_key`, the empty text.
    return root.get("")


def load_simple(text: str) -> Any:
    """Return the fields or the list in a text, or None if it takes the parser to read it.

    Other texts may share the values, so never edit one.
    """
    lines = text.split("\n")
    try:
        fields = dict(map(_top_level_field, lines))
    except TypeError:  # Some line gave None. This is quicker than testing each.
        return _load_nested(lines)
    has_repeated_key = len(fields) < len(lines)
    if has_repeated_key:
        return None
    return fields
