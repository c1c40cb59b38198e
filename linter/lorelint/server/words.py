"""The keys and values in YAML, JSON or TOML that may be half typed, where a parser would only give up."""

import json
import re
from typing import NamedTuple

from lorelint.documents.formats import Format
from lorelint.documents.syntax import JSON_SYNTAX, TOML_SYNTAX, YAML_SYNTAX
from lorelint.documents.text import MAX_BYTES, MAX_DEPTH, line_span
from lorelint.model import KeyPath, Span
from lorelint.server.toml_words import toml_words

_CURSOR = "\0"
_QUOTED = r"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\n]|'')*+')"""
_PLAIN = r"(?:[^\s:{0}]|:(?![\s\0{0}]|\Z)|[ \t]++(?![\s#{0}]|:[\s\0{0}]|:?\Z))++"
_IN_BLOCK = re.compile(rf"{_QUOTED}|[\"'].*|(?![#\[{{]){_PLAIN.format('')}")
_FLOW_PLAIN = _PLAIN.format(r",\[\]{}")
_IN_FLOW = re.compile(
    rf"(?P<word>{_QUOTED}(?=[ \t]*(?:[\n,:\]}}#]|\Z))|(?![#\s]){_FLOW_PLAIN})|#.*|\n[ \t]*|\S"
)
_COLON, _DASH, _SPACE = re.compile(r"[ \t]*:"), re.compile(r"-(?:[ \t]+|\Z)"), re.compile(r"[ \t]*")


class Word(NamedTuple):
    """A key or a value as typed, quotes and all.

    A key's `keys` are those of the mapping that it is in. `role` is `either` for a word that has no
    colon before or after it, which may be a list's item or the start of a key.
    """

    keys: KeyPath
    role: str
    span: Span
    typed: str

    @property
    def quote(self) -> str:
        return self.typed[0] if self.typed.startswith(('"', "'")) else ""

    @property
    def is_closed(self) -> bool:
        return re.fullmatch(_QUOTED, self.typed) is not None

    @property
    def text(self) -> str:
        if not self.is_closed:
            return self.typed.removeprefix(self.quote)
        if self.quote == "'":
            return self.typed[1:-1].replace("''", "'")
        try:
            return str(json.loads(self.typed, strict=False))
        except ValueError:
            return self.typed[1:-1]


def _word(keys: KeyPath, role: str, found: re.Match[str]) -> Word:
    return Word(keys, role, found.span(), found[0])


def _flow(text: str, start: int, end: int, keys: KeyPath, indent: int, found: list[Word]) -> int:
    """Reads brackets, up to the closing one or a line that is indented no more than their owner."""
    steps: list[str | int | None] = []
    # In a list, `[a: b]` holds a mapping that has no braces to end it.
    braceless: set[int] = set()
    for token in _IN_FLOW.finditer(text, start, end):
        mark = token[0]
        if mark in (",", "]") and len(steps) in braceless:
            braceless.remove(len(steps))
            steps.pop()
        if mark[0] == "\n":
            if len(mark) - 1 <= indent and text[token.end() : token.end() + 1] not in "]}\n":
                return token.start()
        elif mark in ("[", "{"):
            if len(steps) > MAX_DEPTH:
                break
            steps.append(0 if mark == "[" else None)
        elif not steps:
            continue
        elif mark in ("]", "}"):
            braceless.discard(len(steps))
            steps.pop()
            if not steps:
                return token.end()
        elif mark == ",":
            steps[-1] = steps[-1] + 1 if isinstance(steps[-1], int) else None
        elif token["word"]:
            if isinstance(steps[-1], int) and _COLON.match(text, token.end(), end):
                steps.append(None)
                braceless.add(len(steps))
            here = (*keys, *(step for step in steps if step is not None))
            found.append(word := _word(here, "key" if steps[-1] is None else "value", token))
            if word.role == "key":
                steps[-1] = word.text
    return end


def _block(text: str, start: int, end: int, prefix: KeyPath, found: list[Word]) -> None:
    nesting: list[tuple[int, str | int]] = []
    # Lines that are indented under a value only go on with its text.
    text_beyond, position = end, start

    def keys() -> KeyPath:
        return (*prefix, *(step for _, step in nesting[:MAX_DEPTH]))

    def leave(column: int) -> None:
        while nesting and nesting[-1][0] >= column:
            nesting.pop()

    def past_spaces(at: int) -> int:
        return spaces.end() if (spaces := _SPACE.match(text, at, end)) else at

    while position < end:
        first, last = position, min(line_span(text, position)[1], end)
        at, position = past_spaces(first), last + 1
        if at == last or text[at] == "#" or at - first > text_beyond:
            continue
        text_beyond, role = end, "either"
        while dash := _DASH.match(text, at, last):
            leave(at - first + 1)
            column, step = nesting[-1] if nesting else (-1, "")
            if column == at - first and isinstance(step, int):
                nesting[-1] = column, step + 1
            else:
                nesting.append((at - first, 0))
            at = dash.end()
        leave(at - first)
        word = _IN_BLOCK.match(text, at, last)
        if word and (colon := _COLON.match(text, word.end(), last)):
            found.append(_word(keys(), "key", word))
            nesting.append((at - first, found[-1].text))
            at, role = past_spaces(colon.end()), "value"
            word = _IN_BLOCK.match(text, at, last)
        owner = nesting[-1][0] if nesting else -1
        if word:
            found.append(_word(keys(), role, word))
            if role == "value" or word[0][0] in "|>":
                text_beyond = owner
        elif text.startswith(("[", "{"), at, last):
            position = line_span(text, _flow(text, at, end, keys(), owner, found))[1] + 1


def words(text: str, format: Format, near: int | None = None) -> list[Word]:
    """Every word of a file's fields. Of a file with a record to a line, `near` picks one line."""
    found: list[Word] = []
    if format.is_lines:
        lines = (line.span() for line in re.finditer(".+", text)) if near is None else [line_span(text, near)]
        for start, end in lines:
            _flow(text, start, min(end, start + MAX_BYTES), (), -1, found)
    elif len(text) <= MAX_BYTES:
        for syntax, start, end, keys, _ in format.draft_regions(text):
            if syntax is JSON_SYNTAX:
                _flow(text, start, end, keys, -1, found)
            elif syntax is YAML_SYNTAX:
                _block(text, start, end, keys, found)
            elif syntax is TOML_SYNTAX:
                found += (_word(*each) for each in toml_words(text, start, end))
    return found


def word_at(text: str, format: Format, offset: int) -> Word | None:
    return next(
        (word for word in words(text, format, offset) if word.span[0] <= offset <= word.span[1]), None
    )


def being_typed(text: str, format: Format, offset: int) -> tuple[Word | None, list[Word]]:
    """The word at the cursor, which may have no letter yet, and all the others."""
    others = words(text[:offset] + _CURSOR + text[offset:], format, offset)
    word = next((word for word in others if word.span[0] <= offset < word.span[1]), None)
    if word is None:
        return None, others
    others.remove(word)
    start, end = word.span[0], word.span[1] - 1
    if word.quote and not word.is_closed:
        end = offset
    return word._replace(span=(start, end), typed=text[start:end]), others
