"""Splits a file into the parts by which `max_loss` measures it: its passages, or else its records."""

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import NamedTuple

from lorelint.changes.differences import canonical
from lorelint.changes.guarded import as_plain_text
from lorelint.changes.items import held_values, items_in
from lorelint.changes.tokens import UNSPACED_SCRIPTS
from lorelint.changes.versions import read_leniently
from lorelint.documents import formats
from lorelint.documents.fences import FENCE_LINE, front_matter
from lorelint.documents.rendering import character_events, comment_spans, obsidian_comment_spans
from lorelint.documents.text import composed
from lorelint.model import KeyPath
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.regex import regex
from lorelint.sources.snapshot import Entry
from lorelint.wording import spelled

# Tibetan, Burmese, Khmer and the rarer Chinese characters have no spaces either.
_UNSPACED = rf"{UNSPACED_SCRIPTS}\u0f00-\u109f\u1780-\u17ff\U00020000-\U0003ffff"
# The accents and vowel signs of Latin, Hebrew, Arabic and Indian scripts, which `\w` leaves out.
_MARKS = r"\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_WORD = regex(rf"(?=\w)[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[{_MARKS}]|(?<=\w)['’](?=[a-z]))++")
# What opens a quote, a list's item or a heading.
_LEADING_MARKS = regex(r"\A[\s>]*+(?:(?:[-*+]|\d{1,3}[.)]|#{1,6})\s++)?")
_NOT_LINE_BREAK = regex(r".")
_PASSAGE_BLOCKS = ("Paragraph", "Item", "Heading", "TableHead", "TableRow", "HtmlBlock")
# So many words are unlikely to stand in the same order by chance.
DISTINCTIVE_WORDS = 6


def words_of(text: str) -> tuple[str, ...]:
    """Return a text's words in lower case. In a script without spaces, each letter is one."""
    return tuple(_WORD.findall(composed(text).casefold()))


class Part(NamedTuple):
    """A passage on some `rows` of its file, a field's value at `keys`, or one `record` of many.

    Parts with the same `key` say the same. One that `is_hidden` lies in a comment, and keeps no other.
    """

    key: Hashable
    words: tuple[str, ...]
    text: str
    rows: range = range(0)
    keys: KeyPath = ()
    record: Record | None = None
    is_hidden: bool = False

    @property
    def place(self) -> Hashable:
        """What tells it from the other parts of its file, even from its copies."""
        if self.record:
            return self.record.position
        return self.rows, self.keys


def first_body_row(text: str) -> int:
    """Return how many lines a text's front matter takes, whether or not its fields can be read."""
    fences = front_matter(text)
    if fences is None:
        return 0
    _, _, body_start = fences
    return text.count("\n", 0, body_start - 1) + 1


def _rows_that_start_passages(markdown: str) -> set[int]:
    """Return the rows at which a paragraph, list item, heading, table row or line of code starts."""
    rows = set()
    row = 0
    offset = 0
    for edge, name, _, start, end in character_events(markdown):
        if edge != "Start" or (name not in _PASSAGE_BLOCKS and name != "CodeBlock"):
            continue
        row += markdown.count("\n", offset, start)
        offset = start
        rows.add(row)
        if name == "CodeBlock":
            rows.update(range(row, row + markdown.count("\n", start, end) + 1))
    return rows


def _with_comments_blanked(markdown: str) -> str:
    """Return a text with spaces in place of its comments, so that its rows stay where they are."""
    characters = list(markdown)
    for start, end in (*comment_spans(markdown), *obsidian_comment_spans(markdown)):
        characters[start:end] = _NOT_LINE_BREAK.sub(" ", markdown[start:end])
    return "".join(characters)


def _text_on(rows: range, lines: list[str]) -> str:
    return _LEADING_MARKS.sub("", "\n".join(lines[rows.start : rows.stop]))


def _passages(lines: list[str], starts: set[int], shown_lines: list[str]) -> list[Part]:
    """Return the passages that have words. Each runs from one of `starts`, or a blank line, to the next.

    `shown_lines` are the same lines without their comments.
    """
    runs: list[range] = []
    for row, line in enumerate(lines):
        if not line.strip() or FENCE_LINE.match(line.lstrip()):
            continue
        if runs and runs[-1].stop == row and row not in starts:
            runs[-1] = range(runs[-1].start, row + 1)
        else:
            runs.append(range(row, row + 1))
    passages = []
    for rows in runs:
        text = _text_on(rows, lines)
        words = words_of(_text_on(rows, shown_lines))
        if words:
            passages.append(Part(words, words, text, rows))
            continue
        words = words_of(text)
        if words:
            passages.append(Part(("comment", words), words, text, rows, is_hidden=True))
    return passages


def _markdown_passages(text: str) -> list[Part]:
    """Return the passages below a text's front matter."""
    lines = text.split("\n")
    first_row = first_body_row(text)
    lines[:first_row] = [""] * first_row
    body = "\n".join(lines)
    return _passages(lines, _rows_that_start_passages(body), _with_comments_blanked(body).split("\n"))


def field_parts(value: object, keys: KeyPath = ()) -> Iterator[Part]:
    """Yield a part for each text, number or flag within a value."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from field_parts(inner, (*keys, name))
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from field_parts(inner, (*keys, index))
    elif value is not None:
        text = spelled(value)
        words = words_of(text)
        if words:
            yield Part(words, words, text, keys=keys)


def _record_part(record: Record) -> Part:
    """Return the part for one of a file's many records, which is known by its id if it has one."""
    values = held_values(record)
    text = spelled(values)
    key = canonical(values)
    if record.id is not None and (record.kind.id or record.keys):
        key = (record.kind.key, record.id)
    return Part(key, words_of(text), text, record=record)


class Contents:
    """What one version of a file holds. A file that is missing, or is a link, holds nothing."""

    def __init__(self, state: State, file: File) -> None:
        self._state = state
        self.file = file
        self.exists = state.entry(file.path) is Entry.FILE

    @cached_property
    def whole(self) -> Record:
        """The file as one record."""
        if not self.exists:
            return Record(self.file.path, self.file.name, self.file.kind)
        file = self.file._replace(entry=Entry.FILE)
        if file.kind.format.is_lines:
            file = file._replace(kind=as_plain_text(file.kind, is_text=True))
        return read_leniently(self._state, file)

    @cached_property
    def parts(self) -> list[Part]:
        """Its records if it has many, or else the passages of its body, or else its fields or its lines."""
        if not self.exists:
            return []
        kind = self.file.kind
        if kind.holds_many:
            records = items_in(self._state, self.file._replace(entry=Entry.FILE))
            if records:
                return [_record_part(record) for record in records]
        whole = self.whole
        if kind.format.has_prose:
            return _markdown_passages(whole.text) or list(field_parts(whole.data))
        if whole.data is not None and kind.format is not formats.TEXT and not kind.format.is_lines:
            # A list that has no records left is empty, whatever fields stand around it.
            if kind.holds_many:
                return []
            return list(field_parts(whole.data))
        lines = whole.text.split("\n")
        return _passages(lines, set(range(len(lines))), lines)

    @cached_property
    def counts(self) -> Counter[Hashable]:
        """How many of its parts have each key."""
        return Counter(part.key for part in self.parts)

    @cached_property
    def _running_text(self) -> str:
        """All its words outside comments, each between two spaces."""
        words: list[str] = []
        for part in self.parts:
            if not part.is_hidden:
                words += part.words
        return f" {' '.join(words)} "

    def has(self, part: Part) -> bool:
        """Return whether it holds a part word for word, even if that was split or joined to another."""
        if part.key in self.counts:
            return True
        # A record's words are looked for only in a file whose own records cannot be read.
        if part.record and self.parts and self.parts[0].record:
            return False
        if len(part.words) < DISTINCTIVE_WORDS and not part.record:
            return False
        return f" {' '.join(part.words)} " in self._running_text

    def without(self, other: "Contents") -> list[Part]:
        """Return its parts, less as many copies of each as another version has."""
        to_skip = Counter(other.counts)
        parts = []
        for part in self.parts:
            to_skip[part.key] -= 1
            if to_skip[part.key] < 0:
                parts.append(part)
        return parts
