"""The entries of a JSON Lines file, even those on lines that cannot be read."""

import io
from collections.abc import Iterable, Iterator
from itertools import islice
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
_LAST_COMMA = regex(rb'("(?:[^"\\]++|\\.)*+"?)|,\s*+(?=[\]}])')
_NO_BRACE = regex(rb'"(?:[^"\\]++|\\.)*+"?|[^{}"]++')
_OPENING = regex(rb"[\s\[,]*+\{")
_MOST_NESTED = 8


class Piece(NamedTuple):
    number: int
    text: bytes
    is_on_spoilt_line: bool = False


def raw_lines(state: State, file: File) -> Iterator[Line]:
    try:
        with state.snapshot.open(file.path) as stream:
            wide = is_utf16(stream.read(2))
            stream.seek(0)
            yield from json.lines(
                io.BytesIO(stream.read().decode("utf-16", "replace").encode()) if wide else stream
            )
    except Malformed:
        return


def newly_unreadable(then: State, old: File, now: State, new: File) -> Unreadable | None:
    later = next(now.records(new), None)
    if later and later.has_fault("unreadable-file") and not later.text:
        earlier = next(then.records(old), None)
        return Unreadable(earlier, later) if earlier and earlier.text else None
    return None


def _closings(lines: list[Line]) -> dict[int, int]:
    """For each line that opens a brace and leaves it open, the line that closes it."""
    found, opened = {}, list[int]()
    for index, (_, text) in enumerate(lines):
        for brace in _NO_BRACE.sub(b"", text):
            if brace == ord("{"):
                opened.append(index)
            elif opened and (first := opened.pop()) < index:
                found[first] = index
    return found


class LineReader:
    def __init__(self, state: State, file: File) -> None:
        self._file, self._reader = file, state.config.reader(file.kind)

    def entry(self, line: Line | Piece) -> Record:
        """A line's record. A whole entry that is spoilt inside has data, and a fault where it is spoilt."""
        path, name = self._file.path, self._file.name
        entry = self._reader.line(path, name, line[0], line[1])
        if entry.has_fault("invalid-json") and (read_leniently := json.legible_object(line[1])):
            sound = self._reader.text(path, name, read_leniently[0], line[0])
            entry.data, entry.fields, entry.items = sound.data, sound.fields, sound.items
            entry.faults += sound.faults
            for keys in read_leniently[1]:
                rule = "unknown-field" if "\ufffd" in str(keys[-1]) else "invalid-json"
                entry.faults += (Fault(rule, Place(keys), "", ""),)
        return entry

    def _is_unmistakable(self, piece: Line) -> bool:
        """Whether the schema tells that this is an entry, and no object from inside one."""
        is_sound = all(fault.rule == "unknown-field" for fault in self.entry(piece).faults)
        return is_sound and bool(self.entry((0, b"{}")).faults)

    def _whole_entries(self, number: int, text: bytes) -> list[Piece]:
        return [
            Piece(number, piece, is_on_spoilt_line=True)
            for piece, is_inside in json.objects_in(_LAST_COMMA.sub(rb"\1", text))
            if not is_inside or self._is_unmistakable((number, piece))
        ]

    def pieces(self, every: Iterable[Line]) -> Iterator[Piece]:
        """The lines, with those that are not JSON replaced by the whole entries on them, if they have any."""
        lines, closings, failed = list(every), None, list[int]()
        rest = enumerate(lines)
        for index, (number, text) in rest:
            if (entry := self.entry((number, text))).data is not None:
                yield Piece(number, text, entry.is_damaged)
                continue
            closings = _closings(lines) if closings is None else closings
            failed = [last for last in failed if last > index]
            if (last := closings.get(index)) and _OPENING.match(text) and len(failed) < _MOST_NESTED:
                joined = b" ".join(each for _, each in lines[index : last + 1])
                whole = _LAST_COMMA.sub(rb"\1", joined[joined.index(b"{") : joined.rindex(b"}") + 1])
                if json.legible_object(whole):
                    yield Piece(number, whole, is_on_spoilt_line=True)
                    next(islice(rest, last - index - 1, None))
                    continue
                failed.append(last)
            yield from self._whole_entries(number, text) or [Piece(number, text, entry.is_damaged)]
