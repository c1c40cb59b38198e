"""TOML: tomllib gives the values, and a walk over the text says where each stands."""

import json
import re
import tomllib
from datetime import date, datetime, time
from typing import Any

from lorelint.documents.text import MAX_DEPTH, Malformed, find_conflict, line_span, too_deep
from lorelint.documents.values import Node, Nodes, parse_float
from lorelint.model import KeyPath, Span
from lorelint.regex import regex

# White space, commas and comments.
_FILLER = regex(r"(?:[\s,]++|#.*)*+")
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*+\'"""
# One part of a dotted key, and the `.`, `=` or `]` after it.
_KEY_PART = regex(rf"[ \t]*+(?P<name>{_STRING}|[\w-]++)[ \t]*+(?P<after>[.=\]])[ \t]*+")
# A string of several lines or of one, or a bare word. A date may have a space before its time.
_SCALAR = regex(
    rf'''"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{{3,5}}|\'\'\'(?:[^']++|'(?!''))*+'{{3,5}}|{_STRING}'''
    r"|[^\s,\]}#]++(?: \d\d:[^\s,\]}#]++)?"
)
# Strings and comments are matched only to step over them. Their ends are optional, so no text is read twice.
_LONG_KEY_OR_TEXT = regex(
    rf"(?P<key>(?:\.[ \t]*+(?:{_STRING}|[\w-]++)[ \t]*+){{{MAX_DEPTH}}})"
    r'|"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{0,5}'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}"
    r'|"(?:[^"\\\n]++|\\.)*+"?'
    r"|'[^'\n]*+'?"
    r"|#.*"
)
_SPECIAL_SPACE = regex(r"[^\S \t\n]|\u200b")
# tomllib's errors have no position and no code but in their text.
_ERROR_POSITION = regex(r" \(at line (?P<line>\d+), column (?P<column>\d+)\)")
_EXPLANATIONS = (
    ("Cannot", "this name is given twice", "Keep the right one, and delete or rename the other."),
    ("Duplicate", "this name is given twice", "Keep the right one, and delete or rename the other."),
    ("Invalid date", "there is no such date", "Correct it, or put it in double quotes."),
    ("Unclosed", "a bracket is never closed, or a comma is missing before this", "Add it."),
    ("Illegal character '\\n'", "this text has no closing quote", "Add it."),
    ("Unescaped", "a backslash here has no meaning", "Write `\\\\` for a backslash."),
)


def _offset_of(error: Exception, text: str) -> int:
    """Return the offset that a tomllib error points at, or that of the text's last character."""
    position = _ERROR_POSITION.search(str(error))
    if not position:
        return max(len(text.rstrip()) - 1, 0)
    lines_above = text.split("\n")[: int(position["line"]) - 1]
    start_of_line = sum(len(line) + 1 for line in lines_above)
    return start_of_line + int(position["column"]) - 1


def _explain(error: Exception, text: str) -> Malformed:
    """Put a tomllib error into a writer's words."""
    conflict = find_conflict(text)
    if conflict:
        return conflict
    offset = _offset_of(error, text)
    span = line_span(text, offset)
    if text.startswith("```", span[0]):
        return Malformed("this is a Markdown code fence, which is no part of TOML", "Delete the line.", span)
    if _SPECIAL_SPACE.match(text, offset):
        message = "this line holds a special space, which only looks like a plain one"
        return Malformed(message, "Type it again.", span)
    for first_words, message, hint in _EXPLANATIONS:
        if str(error).startswith(first_words):
            return Malformed(message, hint, span)
    hint = 'Write each field as `name = value`, with text in straight double quotes (").'
    return Malformed("this cannot be read as TOML", hint, span)


def refuse_long_keys(text: str) -> None:
    """Raise `Malformed` for a dotted key with too many parts. Call it before tomllib reads a text.

    The time and memory that tomllib needs grow with the square of a key's length.
    """
    if text.count(".") < MAX_DEPTH:
        return
    for match in _LONG_KEY_OR_TEXT.finditer(text):
        if match["key"]:
            message = f"a name with more than {MAX_DEPTH} parts between dots is nested too deeply"
            raise Malformed(message, "Shorten it, or put the whole name in double quotes.", match.span())


def load(text: str) -> dict[str, Any]:
    """Return the fields of a TOML text, or raise `Malformed`. Dates and times are text, as written."""
    refuse_long_keys(text)
    try:
        fields = tomllib.loads(text, parse_float=parse_float)
        _replace_dates_with_text(fields, (), text, {})
    except RecursionError:
        raise too_deep(None) from None
    except ValueError as error:
        raise _explain(error, text) from None
    return fields


def _replace_dates_with_text(holder: Any, keys: KeyPath, text: str, nodes: Nodes) -> None:
    """Replace the dates and times in a table or list, in place. `nodes` is filled when it is first needed."""
    items = holder.items() if isinstance(holder, dict) else enumerate(holder)
    for key, value in items:
        if isinstance(value, str | int):
            continue
        if len(keys) >= MAX_DEPTH:
            raise too_deep(None)
        if isinstance(value, dict | list):
            _replace_dates_with_text(value, (*keys, key), text, nodes)
        elif isinstance(value, datetime | time):
            # A time has many spellings, and only the text shows which was used.
            if not nodes:
                nodes.update(toml_nodes(text))
            start, end = nodes[(*keys, key)].value
            holder[key] = text[start:end]
        elif isinstance(value, date):
            holder[key] = value.isoformat()


def _key_name(written: str) -> str:
    """Return the name that one part of a key spells, without its quotes and escapes."""
    if not written.startswith(('"', "'")):
        return written
    name: str = tomllib.loads(f"name = {written}")["name"]
    return name


class _Walk:
    """Reads through a valid TOML text, and notes where each value stands."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0
        self._nodes: Nodes = {}
        self._table_counts: dict[KeyPath, int] = {}
        """For each `[[list of tables]]`, how many it has so far."""

    def run(self) -> Nodes:
        """Read the whole text, and return where each value stands."""
        table: KeyPath = ()
        while self._peek():
            if self._peek() == "[":
                table = self._read_heading()
            else:
                self._read_field(table)
        return self._nodes

    def _peek(self) -> str:
        """Skip white space, commas and comments, and return the next character, or "" at the end."""
        filler = _FILLER.match(self._text, self._position)
        if filler:
            self._position = filler.end()
        return self._text[self._position : self._position + 1]

    def _read_key(self, keys: KeyPath) -> tuple[KeyPath, Span]:
        """Read a dotted key and the `=` or `]` after it. Return its key path, and its last part's span."""
        while True:
            part = _KEY_PART.match(self._text, self._position)
            assert part
            keys = (*keys, _key_name(part["name"]))
            span = part.span("name")
            self._position = part.end()
            if part["after"] != ".":
                return keys, span
            self._nodes.setdefault(keys, Node(span, span, block=True))
            if keys in self._table_counts:
                # A list of tables, in the middle of a key, stands for its last table.
                keys = (*keys, self._table_counts[keys] - 1)

    def _read_field(self, table: KeyPath) -> None:
        keys, key_span = self._read_key(table)
        self._read_value(keys, key_span)

    def _read_value(self, keys: KeyPath, key_span: Span | None) -> None:
        """Read past the value that starts here, and note where it and all the values inside it stand."""
        start = self._position
        opening = self._text[start]
        if opening in "[{":
            self._position += 1
            index = 0
            while self._peek() not in "]}":
                if opening == "{":
                    self._read_field(keys)
                else:
                    self._read_value((*keys, index), None)
                    index += 1
            self._position += 1
        else:
            scalar = _SCALAR.match(self._text, start)
            if scalar:
                self._position = scalar.end()
        self._nodes[keys] = Node(key_span, (start, self._position))

    def _read_heading(self) -> KeyPath:
        """Read a `[table]` or a `[[list of tables]]`, and return the key path of the table that it starts."""
        start = self._position
        if not self._text.startswith("[[", start):
            self._position += len("[")
            keys, key_span = self._read_key(())
            self._nodes[keys] = Node(key_span, (start, self._position), block=True)
            return keys
        self._position += len("[[")
        keys, key_span = self._read_key(())
        self._position += len("]")
        node = Node(key_span, (start, self._position), block=True)
        index = self._table_counts.get(keys, 0)
        self._table_counts[keys] = index + 1
        self._nodes.setdefault(keys, node)
        self._nodes[(*keys, index)] = node
        return (*keys, index)


def toml_nodes(text: str) -> Nodes:
    """Return where each value stands, in a text that `load` reads. A table stands at its heading."""
    return _Walk(text).run()


def spell_key(name: str) -> str:
    """Return a name as a TOML key, in quotes if it needs them."""
    if re.fullmatch(r"[A-Za-z0-9_-]+", name):
        return name
    return json.dumps(name, ensure_ascii=False)
