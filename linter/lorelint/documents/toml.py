"""TOML: tomllib gives the values, and a walk over the text says where each stands."""

import json
import re
import tomllib
from datetime import date, datetime, time
from typing import Any

from lorelint.documents.text import MAX_DEPTH, Malformed, conflict_in, line_span, too_deep
from lorelint.documents.values import Node, Nodes, finite
from lorelint.model import KeyPath, Span
from lorelint.regex import regex

_BLANK = regex(r"(?:[\s,]++|#.*)*+")
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*+\'"""
_KEY = regex(rf"[ \t]*+({_STRING}|[\w-]++)[ \t]*+([.=\]])[ \t]*+")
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
_PLACE = regex(r" \(at (?:line (\d+), column (\d+)|end of document)\)")
_QUOTES = 'Write each field as `name = value`, with text in straight double quotes (").'
_COMPLAINTS = (
    ("Cannot", "this name is given twice", "Keep the right one, and delete or rename the other."),
    ("Duplicate", "this name is given twice", "Keep the right one, and delete or rename the other."),
    ("Invalid date", "there is no such date", "Correct it, or put it in double quotes."),
    ("Unclosed", "a bracket is never closed, or a comma is missing before this", "Add it."),
    ("Illegal character '\\n'", "this text has no closing quote", "Add it."),
    ("Unescaped", "a backslash here has no meaning", "Write `\\\\` for a backslash."),
)


def _refusal(text: str, error: Exception) -> Malformed:
    at, place = len(text.rstrip()) - 1, _PLACE.search(str(error))
    if place and place[1]:
        at = sum(len(line) + 1 for line in text.split("\n")[: int(place[1]) - 1]) + int(place[2]) - 1
    unknown = "this cannot be read as TOML", _QUOTES
    message, hint = next((row[1:] for row in _COMPLAINTS if str(error).startswith(row[0])), unknown)
    start, end = line_span(text, max(at, 0))
    if text.startswith("```", start):
        message, hint = "this is a Markdown code fence, which is no part of TOML", "Delete the line."
    elif re.match(r"[^\S \t\n]|\u200b", text[at : at + 1]):
        message, hint = "this line holds a special space, which only looks like a plain one", "Type it again."
    return conflict_in(text) or Malformed(message, hint, (start, end))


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
    """Dates and times are the text that they are written as."""
    refuse_long_keys(text)
    nodes: Nodes = {}

    def plain(value: Any, keys: KeyPath) -> Any:
        if len(keys) > MAX_DEPTH:
            raise too_deep(None)
        if isinstance(value, dict | list):
            for key in value if isinstance(value, dict) else range(len(value)):
                if not isinstance(value[key], str | int):
                    value[key] = plain(value[key], (*keys, key))
        elif isinstance(value, datetime | time):
            nodes.update(() if nodes else toml_nodes(text))
            return text[slice(*nodes[keys].value)]
        return value.isoformat() if isinstance(value, date) else value

    try:
        fields: dict[str, Any] = plain(tomllib.loads(text, parse_float=finite), ())
    except RecursionError:
        raise too_deep(None) from None
    except ValueError as error:
        raise _refusal(text, error) from None
    return fields


class _Walk:
    def __init__(self, text: str) -> None:
        self.text, self.at, self.nodes = text, 0, Nodes()
        self._lengths: dict[KeyPath, int] = {}

    def _next(self) -> str:
        blank = _BLANK.match(self.text, self.at)
        self.at = blank.end() if blank else self.at
        return self.text[self.at : self.at + 1]

    def _keys(self, keys: KeyPath) -> tuple[KeyPath, Span]:
        """Reads a dotted name, up to and with the `=` or `]` after it."""
        while found := _KEY.match(self.text, self.at):
            name = next(iter(tomllib.loads(f"{found[1]} = 0"))) if found[1][0] in "\"'" else found[1]
            keys, self.at = (*keys, name), found.end()
            if found[2] != ".":
                break
            self.nodes.setdefault(keys, Node(found.span(1), found.span(1), True))
            keys += (self._lengths[keys] - 1,) if keys in self._lengths else ()
        assert found
        return keys, found.span(1)

    def _value(self, keys: KeyPath, key: Span | None) -> None:
        start, index = self.at, 0
        if (opening := self.text[start]) in "[{":
            self.at += 1
            while self._next() not in "]}":
                self._value(*(self._keys(keys) if opening == "{" else ((*keys, index), None)))
                index += 1
            self.at += 1
        elif scalar := _SCALAR.match(self.text, start):
            self.at = scalar.end()
        self.nodes[keys] = Node(key, (start, self.at))

    def _heading(self) -> KeyPath:
        start, is_list = self.at, self.text.startswith("[[", self.at)
        self.at += 1 + is_list
        keys, key = self._keys(())
        self.at += is_list
        if is_list:
            self.nodes.setdefault(keys, Node(key, (start, self.at), True))
            self._lengths[keys] = self._lengths.get(keys, 0) + 1
            keys = (*keys, self._lengths[keys] - 1)
        self.nodes[keys] = Node(key, (start, self.at), True)
        return keys

    def run(self) -> Nodes:
        table: KeyPath = ()
        while mark := self._next():
            if mark == "[":
                table = self._heading()
            else:
                self._value(*self._keys(table))
        return self.nodes


def toml_nodes(text: str) -> Nodes:
    """Where each value stands, in a text that `load` reads. A table stands at its heading."""
    return _Walk(text).run()


def spell_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)
