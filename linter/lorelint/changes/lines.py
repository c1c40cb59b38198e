"""Reads the entries of a JSON Lines file, even those that stand on lines which cannot be parsed."""

import io
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lorelint.changes.losses import Unreadable
from lorelint.changes.versions import is_utf16
from lorelint.documents import json
from lorelint.documents.text import Malformed
from lorelint.model import Fault, Place
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.regex import regex

Line = tuple[int, bytes]
"""A line's number and its text."""

# Matches a whole string (group 1), so as to skip it, or else a comma just before a closing bracket.
_STRING_OR_TRAILING_COMMA = regex(rb'("(?:[^"\\]++|\\.)*+"?)|,\s*+(?=[\]}])')
# Matches everything but the braces that stand outside strings.
_ALL_BUT_BRACES = regex(rb'"(?:[^"\\]++|\\.)*+"?|[^{}"]++')
# Matches a line that starts an object, perhaps as an item of a list.
_OBJECT_START = regex(rb"[\s\[,]*+\{")
_MAX_NESTED_FAILURES = 8
"""Each try to join lines reads them all, so deeply nested objects that fail would take quadratic time."""


class Piece(NamedTuple):
    """A line, or a whole entry that was found on an unreadable line or spread over several."""

    number: int
    text: bytes
    is_stranded: bool = False


def raw_lines(state: State, file: File) -> Iterator[Line]:
    """Yield a file's lines, converting UTF-16 to UTF-8. A file that cannot be opened has none."""
    try:
        with state.snapshot.open(file.path) as stream:
            first_bytes = stream.read(2)
            stream.seek(0)
            if is_utf16(first_bytes):
                text = stream.read().decode("utf-16", "replace")
                yield from json.lines(io.BytesIO(text.encode()))
            else:
                yield from json.lines(stream)
    except Malformed:
        return


def newly_unreadable(base: State, old: File, head: State, new: File) -> Unreadable | None:
    """Return the loss of a file that had lines in the base, and that cannot be read at all in the head."""
    first_new = next(head.records(new), None)
    # A file that cannot be read at all gives a single record, with a fault and no text.
    if first_new is None or first_new.text or not first_new.has_fault("unreadable-file"):
        return None
    first_old = next(base.records(old), None)
    if first_old is None or not first_old.text:
        return None
    return Unreadable(first_old, first_new)


def _without_trailing_commas(text: bytes) -> bytes:
    return _STRING_OR_TRAILING_COMMA.sub(rb"\1", text)


class _MultilineEntries:
    """Finds the entries that are spread over several of a file's lines, as when it was pretty-printed."""

    def __init__(self, lines: list[Line]) -> None:
        self._texts = [text for _, text in lines]
        self._failed_ends: list[int] = []
        self.closing_index: dict[int, int] = {}
        """For the index of each line that leaves a brace open, that of the line which closes it."""
        open_braces = []
        for index, text in enumerate(self._texts):
            for brace in _ALL_BUT_BRACES.sub(b"", text):
                if brace == ord("{"):
                    open_braces.append(index)
                elif open_braces:
                    opening_index = open_braces.pop()
                    if opening_index < index:
                        self.closing_index[opening_index] = index

    def starting_at(self, index: int) -> bytes | None:
        """Return, on one line, the entry that starts on a line and ends on a later one, if there is one."""
        # Keep only the failed attempts that enclose this line, to count how deeply they nest.
        self._failed_ends = [end for end in self._failed_ends if end > index]
        last = self.closing_index.get(index)
        if last is None or not _OBJECT_START.match(self._texts[index]):
            return None
        if len(self._failed_ends) >= _MAX_NESTED_FAILURES:
            return None
        joined = b" ".join(self._texts[index : last + 1])
        entry = _without_trailing_commas(joined[joined.index(b"{") : joined.rindex(b"}") + 1])
        if json.read_object_leniently(entry):
            return entry
        self._failed_ends.append(last)
        return None


class LineReader:
    """Parses the lines of one file under a state's settings, and recovers what it can of unreadable ones."""

    def __init__(self, state: State, file: File) -> None:
        self._file = file
        self._reader = state.config.reader(file.kind)

    def entry(self, line: Line | Piece) -> Record:
        """Return a line's record. If only some values are unreadable, it has data, and a fault for each."""
        number, text, *_ = line
        entry = self._reader.line(self._file.path, self._file.name, number, text)
        if not entry.has_fault("invalid-json"):
            return entry
        recovery = json.read_object_leniently(text)
        if not recovery:
            return entry
        recovered_text, unreadable_places = recovery
        recovered = self._reader.text(self._file.path, self._file.name, recovered_text, number)
        entry.data = recovered.data
        entry.fields = recovered.fields
        entry.items = recovered.items
        entry.faults += recovered.faults
        for keys in unreadable_places:
            # U+FFFD stands in for bytes that could not be decoded.
            has_unreadable_name = "\ufffd" in str(keys[-1])
            rule = "unknown-field" if has_unreadable_name else "invalid-json"
            entry.faults += (Fault(rule, Place(keys), "", ""),)
        return entry

    def pieces(self, all_lines: Iterable[Line]) -> Iterator[Piece]:
        """Yield each line, or in place of one that is not JSON, the entries that can be recovered there."""
        lines = list(all_lines)
        multiline = None
        next_index = 0
        for index, (number, text) in enumerate(lines):
            # Skip the rest of an entry that was spread over several lines.
            if index < next_index:
                continue
            entry = self.entry((number, text))
            if entry.data is not None:
                yield Piece(number, text, entry.has_unreadable_part)
                continue
            if multiline is None:
                multiline = _MultilineEntries(lines)
            joined = multiline.starting_at(index)
            if joined:
                yield Piece(number, joined, is_stranded=True)
                next_index = multiline.closing_index[index] + 1
            else:
                yield from self._whole_entries(number, text) or [
                    Piece(number, text, entry.has_unreadable_part)
                ]

    def _whole_entries(self, number: int, text: bytes) -> list[Piece]:
        """Return the objects on an unreadable line that are entries, and not values within one."""
        entries = []
        for object_text, is_nested in json.objects_in(_without_trailing_commas(text)):
            if not is_nested or self._is_entry_by_schema((number, object_text)):
                entries.append(Piece(number, object_text, is_stranded=True))
        return entries

    def _is_entry_by_schema(self, line: Line) -> bool:
        """Return whether an object is valid, under a schema that is strict enough to refuse an empty one.

        A schema that accepts `{}` is too loose to tell an entry from an object nested in one.
        """
        is_valid = all(fault.rule == "unknown-field" for fault in self.entry(line).faults)
        return is_valid and bool(self.entry((0, b"{}")).faults)
