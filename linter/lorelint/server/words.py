"""The keys and values in YAML, JSON or TOML that may be half typed, where a parser would only give up."""

import json
import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from lorelint.documents.formats import Format
from lorelint.documents.syntax import JSON_SYNTAX, TOML_SYNTAX, YAML_SYNTAX
from lorelint.documents.text import MAX_BYTES, MAX_DEPTH, line_span
from lorelint.model import KeyPath, Span

Role = Literal["key", "value", "either"]
"""`either` is for a word with no colon before or after it, which may be a list's item or begin a key."""

# Put into the text at the cursor, so that there is a word there even if nothing is typed yet.
_CURSOR = "\0"
_QUOTED = r"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\n]|'')*+')"""
# YAML's unquoted text. It ends at one of the characters `{0}`, at a comment, or at a colon that ends a key.
_PLAIN = r"(?:[^\s:{0}]|:(?![\s\0{0}]|\Z)|[ \t]++(?![\s#{0}]|:[\s\0{0}]|:?\Z))++"
# A word outside brackets: in quotes, after a quote that is never closed, or unquoted.
_BLOCK_WORD = re.compile(rf"{_QUOTED}|[\"'].*|(?![#\[{{]){_PLAIN.format('')}")
_FLOW_PLAIN = _PLAIN.format(r",\[\]{}")
# Inside brackets: a word, a comment, a line break with the next line's indent, or a mark. Quotes count as
# closed only if a mark follows, since the second may open the next word.
_FLOW_TOKEN = re.compile(
    rf"(?P<word>{_QUOTED}(?=[ \t]*(?:[\n,:\]}}#]|\Z))|(?![#\s]){_FLOW_PLAIN})|#.*|\n[ \t]*|\S"
)
# In TOML: a word (in triple quotes, in quotes that need not be closed, or bare), a comment, or a mark.
_TOML_TOKEN = re.compile(
    r"""(?P<word>(?s:\"\"\".*?(?:\"{3,5}|\Z)|'''.*?(?:'{3,5}|\Z))|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?"""
    r"""|[^\s=,.\[\]{}#"']++)|#.*|\n|\S"""
)
_COLON = re.compile(r"[ \t]*:")
_DASH = re.compile(r"-(?:[ \t]+|\Z)")
_SPACES = re.compile(r"[ \t]+")


class Word(NamedTuple):
    """A key or a value as typed, quotes and all. A key's `keys` are those of the mapping that it is in."""

    keys: KeyPath
    role: Role
    start: int
    end: int
    typed: str

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def full_keys(self) -> KeyPath:
        """The key path of the field that this is the key or the value of."""
        if self.role == "key":
            return (*self.keys, self.text)
        return self.keys

    @property
    def quote(self) -> str:
        """The quote that it starts with, or nothing."""
        if self.typed.startswith(('"', "'")):
            return self.typed[0]
        return ""

    @property
    def is_closed(self) -> bool:
        """Return whether it starts and ends with a quote."""
        return re.fullmatch(_QUOTED, self.typed) is not None

    @property
    def text_start(self) -> int:
        """The offset after any opening quote."""
        return self.start + len(self.quote)

    @property
    def text_end(self) -> int:
        """The offset before any closing quote."""
        if self.is_closed:
            return self.end - 1
        return self.end

    @property
    def text(self) -> str:
        """What it says, without quotes and escapes."""
        if not self.is_closed:
            return self.typed.removeprefix(self.quote)
        if self.quote == "'":
            return self.typed[1:-1].replace("''", "'")
        try:
            return str(json.loads(self.typed, strict=False))
        except ValueError:
            # YAML and TOML have escapes that JSON lacks.
            return self.typed[1:-1]


def _word(keys: KeyPath, role: Role, match: re.Match[str]) -> Word:
    return Word(keys, role, match.start(), match.end(), match[0])


@dataclass
class _Bracket:
    """An open list or mapping. `step` is the current index or key, or None while a mapping awaits a key."""

    step: str | int | None
    is_implied: bool = False
    """Whether it is the mapping in a list such as `[a: b]`, which has no braces to end it."""


class _FlowScanner:
    """Finds the words in JSON, or within YAML's brackets. `keys` lead to the outermost bracket."""

    def __init__(self, text: str, keys: KeyPath) -> None:
        self.words: list[Word] = []
        self._text = text
        self._keys = keys
        self._brackets: list[_Bracket] = []

    def scan(self, start: int, end: int, owner_indent: int = -1) -> int:
        """Read to the closing bracket, or to a line no deeper than the owning key, and return that offset."""
        brackets = self._brackets
        for token in _FLOW_TOKEN.finditer(self._text, start, end):
            mark = token[0]
            if mark.startswith("\n"):
                if self._is_outside(token, owner_indent):
                    return token.start()
            elif mark in ("[", "{"):
                if len(brackets) > MAX_DEPTH:
                    break
                brackets.append(_Bracket(0 if mark == "[" else None))
            elif not brackets:
                continue
            elif mark in ("]", "}"):
                self._close(mark)
                if not brackets:
                    return token.end()
            elif mark == ",":
                self._next_item()
            elif token["word"]:
                self._add_word(token, end)
        return end

    def _is_outside(self, line_break: re.Match[str], owner_indent: int) -> bool:
        """Return whether the line after a break is the next field, so that the brackets were left open."""
        indent = len(line_break[0]) - 1
        first_character = self._text[line_break.end() : line_break.end() + 1]
        return indent <= owner_indent and first_character not in ("]", "}", "\n", "")

    def _close(self, mark: str) -> None:
        """Close the innermost bracket. A `]` ends the implied mapping of `[a: b]` with its list."""
        if mark == "]" and self._brackets[-1].is_implied:
            self._brackets.pop()
        self._brackets.pop()

    def _next_item(self) -> None:
        """Move past a comma, to a list's next index or to a mapping's next key."""
        if self._brackets[-1].is_implied:
            self._brackets.pop()
        bracket = self._brackets[-1]
        if isinstance(bracket.step, int):
            bracket.step += 1
        else:
            bracket.step = None

    def _add_word(self, token: re.Match[str], end: int) -> None:
        """Note a word as a key if a mapping awaits one, and otherwise as a value."""
        # In a list, a word with a colon after it starts a mapping that has no braces.
        if isinstance(self._brackets[-1].step, int) and _COLON.match(self._text, token.end(), end):
            self._brackets.append(_Bracket(None, is_implied=True))
        steps = [bracket.step for bracket in self._brackets if bracket.step is not None]
        keys = (*self._keys, *steps)
        innermost = self._brackets[-1]
        if innermost.step is None:
            word = _word(keys, "key", token)
            innermost.step = word.text
        else:
            word = _word(keys, "value", token)
        self.words.append(word)


@dataclass
class _Level:
    """A key or a list's item in YAML that deeper lines belong to. `step` is the key, or the item's index."""

    column: int
    step: str | int


class _BlockScanner:
    """Finds the words in YAML, line by line, up to the offset `end`. `keys` lead to the YAML's top."""

    def __init__(self, text: str, end: int, keys: KeyPath) -> None:
        self.words: list[Word] = []
        self._text = text
        self._end = end
        self._top_keys = keys
        self._levels: list[_Level] = []
        # Lines that are indented beyond this column only go on with the last value's text.
        self._text_column: int | None = None

    def scan(self, start: int) -> None:
        while start < self._end:
            start = self._scan_line(start) + 1

    def _keys(self) -> KeyPath:
        steps = [level.step for level in self._levels[:MAX_DEPTH]]
        return (*self._top_keys, *steps)

    def _leave_levels_from(self, column: int) -> None:
        """Close the keys and items that start at a column or further right."""
        while self._levels and self._levels[-1].column >= column:
            self._levels.pop()

    def _skip_spaces(self, position: int) -> int:
        spaces = _SPACES.match(self._text, position, self._end)
        if spaces:
            return spaces.end()
        return position

    def _scan_line(self, line_start: int) -> int:
        """Read one line, and return its end. If brackets carry it on, return the end of their last line."""
        _, line_end = line_span(self._text, line_start)
        line_end = min(line_end, self._end)
        position = self._skip_spaces(line_start)
        if position == line_end or self._text[position] == "#":
            return line_end
        if self._text_column is not None and position - line_start > self._text_column:
            return line_end
        self._text_column = None
        position = self._scan_dashes(position, line_start, line_end)
        column = position - line_start
        self._leave_levels_from(column)
        match = _BLOCK_WORD.match(self._text, position, line_end)
        if match:
            colon = _COLON.match(self._text, match.end(), line_end)
            if colon:
                key = _word(self._keys(), "key", match)
                self.words.append(key)
                self._levels.append(_Level(column, key.text))
                return self._scan_value(self._skip_spaces(colon.end()), line_end, "value")
        return self._scan_value(position, line_end, "either")

    def _scan_dashes(self, position: int, line_start: int, line_end: int) -> int:
        """Enter a list's item for each dash at a position, and return the offset after them."""
        while True:
            dash = _DASH.match(self._text, position, line_end)
            if dash is None:
                return position
            column = position - line_start
            # A list may stand in the same column as its key, so that key is not left.
            self._leave_levels_from(column + 1)
            self._enter_item(column)
            position = dash.end()

    def _enter_item(self, column: int) -> None:
        """Start the next item of the list whose dashes are in a column, or else the first of a new list."""
        if self._levels:
            level = self._levels[-1]
            if level.column == column and isinstance(level.step, int):
                level.step += 1
                return
        self._levels.append(_Level(column, 0))

    def _scan_value(self, position: int, line_end: int, role: Role) -> int:
        """Read a word or brackets, and return the end of the line on which that stops."""
        owner_column = -1
        if self._levels:
            owner_column = self._levels[-1].column
        match = _BLOCK_WORD.match(self._text, position, line_end)
        if match:
            self.words.append(_word(self._keys(), role, match))
            # A value, or a block that starts with `|` or `>`, may go on in the deeper lines below.
            if role == "value" or match[0].startswith(("|", ">")):
                self._text_column = owner_column
        elif self._text.startswith(("[", "{"), position, line_end):
            flow = _FlowScanner(self._text, self._keys())
            flow_end = flow.scan(position, self._end, owner_column)
            self.words += flow.words
            _, line_end = line_span(self._text, flow_end)
        return line_end


class _TomlBracket(NamedTuple):
    """An open array or inline table. `item` is the index of an array's current item, and None for a table."""

    keys: KeyPath
    item: int | None


class _TomlScanner:
    """Finds the words in TOML."""

    def __init__(self) -> None:
        self.words: list[Word] = []
        self._table: KeyPath = ()
        self._keys: KeyPath = ()
        self._role: Role = "key"
        # How many `[` open this line: 1 for a table's header, and 2 for an item in an array of tables.
        self._header_depth = 0
        self._brackets: list[_TomlBracket] = []
        # The index of the last item so far in each array of tables.
        self._last_indexes: dict[KeyPath, int] = {}

    def scan(self, text: str, start: int, end: int) -> None:
        """Collect the words between two offsets in `words`. Stop if the keys are nested too deep."""
        for token in _TOML_TOKEN.finditer(text, start, end):
            if len(self._keys) > MAX_DEPTH:
                return
            if token["word"]:
                self._add_word(token)
            elif token[0] == "=":
                self._role = "value"
            elif self._brackets:
                self._read_mark_in_brackets(token[0])
            else:
                self._read_mark(token[0])

    def _read_mark(self, mark: str) -> None:
        """Follow a mark outside brackets: a line's end, a header's `[`, or the bracket that opens a value."""
        if mark == "\n":
            self._end_line()
        elif mark == "[" and self._role == "key":
            self._keys = ()
            self._header_depth += 1
        elif mark in ("[", "{"):
            self._open(mark)

    def _read_mark_in_brackets(self, mark: str) -> None:
        """Follow a mark inside an array or an inline table: an inner bracket, a comma, or its end."""
        if mark in ("[", "{"):
            self._open(mark)
        elif mark == ",":
            keys, index = self._brackets.pop()
            if index is not None:
                index += 1
            self._start_item(_TomlBracket(keys, index))
        elif mark in ("]", "}"):
            self._keys = self._brackets.pop().keys
            self._role = "value"

    def _open(self, mark: str) -> None:
        self._start_item(_TomlBracket(self._keys, 0 if mark == "[" else None))

    def _start_item(self, bracket: _TomlBracket) -> None:
        """Make a bracket the innermost, and expect its next item: a table's key, or an array's value."""
        self._brackets.append(bracket)
        if bracket.item is None:
            self._keys = bracket.keys
            self._role = "key"
        else:
            self._keys = (*bracket.keys, bracket.item)
            self._role = "value"

    def _into_last_item(self, keys: KeyPath) -> KeyPath:
        """Return a header's keys so far. If they name an array of tables, they mean its last item."""
        if keys in self._last_indexes:
            return (*keys, self._last_indexes[keys])
        return keys

    def _add_word(self, token: re.Match[str]) -> None:
        """Note a key or a value. A key lengthens the key path for what follows it."""
        if self._header_depth:
            self._keys = self._into_last_item(self._keys)
        self.words.append(_word(self._keys, self._role, token))
        if self._role == "key":
            self._keys = (*self._keys, token[0].strip("\"'"))

    def _end_line(self) -> None:
        """Expect a key of the current table next. After a header, that is the table which it names."""
        if self._header_depth > 1:
            self._last_indexes[self._keys] = self._last_indexes.get(self._keys, -1) + 1
        if self._header_depth:
            self._table = self._into_last_item(self._keys)
        self._keys = self._table
        self._role = "key"
        self._header_depth = 0


def _json_words(text: str, start: int, end: int, keys: KeyPath) -> list[Word]:
    scanner = _FlowScanner(text, keys)
    scanner.scan(start, end)
    return scanner.words


def _yaml_words(text: str, start: int, end: int, keys: KeyPath) -> list[Word]:
    scanner = _BlockScanner(text, end, keys)
    scanner.scan(start)
    return scanner.words


def _toml_words(text: str, start: int, end: int) -> list[Word]:
    scanner = _TomlScanner()
    scanner.scan(text, start, end)
    return scanner.words


def _line_spans(text: str, near: int | None) -> list[Span]:
    """Return the line that holds the offset `near`, or with None every line that is not empty."""
    if near is not None:
        return [line_span(text, near)]
    return [line.span() for line in re.finditer(".+", text)]


def words(text: str, format: Format, near: int | None = None) -> list[Word]:
    """Return the words of a file's fields. If each line is a record, an offset `near` picks just its line."""
    all_words = []
    if format.is_lines:
        for start, end in _line_spans(text, near):
            all_words += _json_words(text, start, min(end, start + MAX_BYTES), ())
    elif len(text) <= MAX_BYTES:
        for syntax, start, end, keys, _ in format.draft_regions(text):
            if syntax is JSON_SYNTAX:
                all_words += _json_words(text, start, end, keys)
            elif syntax is YAML_SYNTAX:
                all_words += _yaml_words(text, start, end, keys)
            elif syntax is TOML_SYNTAX:
                all_words += _toml_words(text, start, end)
    return all_words


def word_at(text: str, format: Format, offset: int) -> Word | None:
    """Return the word that an offset is in, or at either end of."""
    for word in words(text, format, offset):
        if word.start <= offset <= word.end:
            return word
    return None


def being_typed(text: str, format: Format, offset: int) -> tuple[Word | None, list[Word]]:
    """Return the word at the cursor, which may have no letter yet, and all the other words."""
    all_words = words(text[:offset] + _CURSOR + text[offset:], format, offset)
    for word in all_words:
        if word.start <= offset < word.end:
            all_words.remove(word)
            end = word.end - len(_CURSOR)
            if word.quote and not word.is_closed:
                # An open quote runs to the end of the line, but what follows the cursor is not the word's.
                end = offset
            return word._replace(end=end, typed=text[word.start : end]), all_words
    return None, all_words
