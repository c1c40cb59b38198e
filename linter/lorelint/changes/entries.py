"""Whether the entries of a JSON Lines file survive, in their order."""

import io
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from lorelint.changes.differences import canonical, differences, is_same
from lorelint.changes.losses import EntryLost, Fate, Loss, Unreadable
from lorelint.changes.policies.policy import Policy
from lorelint.changes.repairs import unknown_places
from lorelint.changes.versions import is_utf16, letters
from lorelint.documents import json
from lorelint.documents.text import Malformed
from lorelint.documents.values import is_own
from lorelint.model import Fault, Place
from lorelint.records.record import File, Record
from lorelint.records.world import World

Line = tuple[int, bytes]


class _Piece(NamedTuple):
    number: int
    text: bytes
    is_on_spoilt_line: bool = False


def raw_lines(world: World, file: File) -> Iterator[Line]:
    try:
        with world.snapshot.open(file.path) as stream:
            wide = is_utf16(stream.read(2))
            stream.seek(0)
            yield from json.lines(
                io.BytesIO(stream.read().decode("utf-16", "replace").encode()) if wide else stream
            )
    except Malformed:
        return


def _after_common_start(old: Iterator[Line], new: Iterator[Line]) -> tuple[list[Line], list[Line]]:
    """The lines from the first that differs. Of a file that has only grown, just the first new one."""
    for line in old:
        other = list(islice(new, 1))
        if not other or other[0][1] != line[1]:
            return [line, *old], list(chain(other, new))
    return [], list(islice(new, 1))


class Entries:
    """The lines of a file in both states, from the first that differs."""

    def __init__(self, policy: Policy, file: File) -> None:
        self._policy, self._file = policy, file
        self._then, self._now = policy.change.base, policy.change.head_as_base
        self._reader = self._then.config.reader(file.kind)
        old, new = _after_common_start(raw_lines(self._then, file), raw_lines(self._now, file))
        self._old, self._new = list(self._parted(old)), list(self._parted(new))
        self._unreadable = self._newly_unreadable()
        self.differ = bool(old or new or self._unreadable)

    def _newly_unreadable(self) -> Unreadable | None:
        new = next(self._now.records(self._file), None)
        if new and new.has_fault("unreadable-file") and not new.text:
            old = next(self._then.records(self._file), None)
            return Unreadable(old, new) if old and old.text else None
        return None

    def _entry(self, line: Line | _Piece) -> Record:
        """A line's record. A whole entry that is spoilt inside has data, and a fault where it is spoilt."""
        path, name = self._file.path, self._file.name
        entry = self._reader.line(path, name, line[0], line[1])
        if entry.has_fault("invalid-json") and (legible := json.legible_object(line[1])):
            sound = self._reader.text(path, name, legible[0])
            entry.data, entry.fields = sound.data, sound.fields
            entry.faults += sound.faults
            for keys in legible[1]:
                rule = "unknown-field" if "\ufffd" in str(keys[-1]) else "invalid-json"
                entry.faults += (Fault(rule, Place(keys), "", ""),)
        return entry

    def _is_unmistakable(self, piece: Line) -> bool:
        """Whether the schema tells that this is an entry, and no object from inside one."""
        is_sound = all(fault.rule == "unknown-field" for fault in self._entry(piece).faults)
        return is_sound and bool(self._entry((0, b"{}")).faults)

    def _parted(self, lines: Iterable[Line]) -> Iterator[_Piece]:
        """The lines, with one that is not JSON replaced by the whole entries on it, if it has any."""
        for number, text in lines:
            entry = self._entry((number, text))
            yield from [
                _Piece(number, piece, is_on_spoilt_line=True)
                for piece, is_inside in (json.objects_in(text) if entry.data is None else ())
                if not is_inside or self._is_unmistakable((number, piece))
            ] or [_Piece(number, text, entry.is_damaged)]

    def _key(self, entry: Record) -> Hashable:
        return canonical(self._policy.essence(entry)), bool(entry.faults), entry.is_damaged

    @cached_property
    def _lessons(self) -> set[tuple[Hashable, bool]]:
        entries = map(self._entry, self._parted(raw_lines(self._now, self._file)))
        return {(self._policy.lesson(entry), entry.is_damaged) for entry in entries if entry.data is not None}

    def _lesson_survives(self, old: Record) -> bool:
        lesson = self._policy.lesson(old)
        return lesson is not None and not self._lessons.isdisjoint(
            {(lesson, False), (lesson, old.is_damaged)}
        )

    def _is_mended(self, old: Record, new: Record) -> bool:
        if old.data is None or new.data is None or (new.is_damaged and not old.is_damaged):
            return False
        spoilt = {fault.place.keys[:1] for fault in old.faults if old.is_damaged}
        own = (key for key in old.data if is_own(key) and (key,) not in spoilt)
        keeps_own = all(is_same(old.data[key], new.data.get(key)) for key in own)
        return keeps_own and not any(differences(old.data, new.data, self._policy.leeway(old, new)))

    def losses(self) -> Iterator[Loss]:
        if self._unreadable:
            yield self._unreadable
            return
        positions: dict[Hashable, list[int]] = {}
        for index, line in enumerate(self._new):
            # An entry may stay on a spoilt line, but not be moved onto one, where nothing reads it.
            for was_spoilt in {True, line.is_on_spoilt_line}:
                positions.setdefault((self._key(self._entry(line)), was_spoilt), []).append(index)
        cursor, has_lost = 0, False
        for line in self._old:
            old = self._entry(line)
            if old.data is None:
                continue
            is_faulty = old.is_damaged or self._policy.open_places(old)
            if is_faulty and self._lesson_survives(old):
                continue
            same = positions.get((self._key(old), line.is_on_spoilt_line), [])
            found = next(iter(same[bisect_left(same, cursor) :][:1]), None)
            if found is None and (is_faulty or unknown_places(old)) and not has_lost:
                later = range(cursor, len(self._new))
                found = next((i for i in later if self._is_mended(old, self._entry(self._new[i]))), None)
            if found is not None:
                cursor = found + 1
            elif not (line.is_on_spoilt_line and self._lesson_survives(old) and line.text in self._repeated):
                has_lost = True
                yield self._fate(line, old, cursor)

    @cached_property
    def _repeated(self) -> set[bytes]:
        times = Counter(piece.text for piece in self._parted(raw_lines(self._then, self._file)))
        return {text for text in times if times[text] > 1}

    @cached_property
    def _present(self) -> set[Hashable]:
        return {self._key(self._entry(line)) for line in self._new if not line.is_on_spoilt_line}

    @cached_property
    def _last_joined(self) -> dict[bytes, int]:
        return {line.text: index for index, line in enumerate(self._new) if line.is_on_spoilt_line}

    @cached_property
    def _old_letters(self) -> Counter[str]:
        return Counter(letters(line.text.decode(errors="replace")) for line in self._old)

    def _fate(self, line: _Piece, old: Record, index: int) -> EntryLost:
        """What became of an entry that is missed at an index of the new lines."""
        if self._key(old) in self._present:
            return EntryLost(old, Fate.MOVED)
        if not old.is_damaged and self._last_joined.get(line.text, -1) >= index:
            return EntryLost(old, Fate.JOINED)
        new = self._entry(self._new[index]) if index < len(self._new) else None
        # Another of the base's lines has only moved up, and replaces nothing.
        if new is None or self._old_letters[letters(new.text)] > (letters(new.text) == letters(old.text)):
            return EntryLost(old, Fate.GONE)
        return EntryLost(old, Fate.REPLACED, new)
