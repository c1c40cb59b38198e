"""Whether the entries of a JSON Lines file survive, in their order."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import islice

from lorelint.changes.differences import differences
from lorelint.changes.lines import Line, LineReader, Piece, newly_unreadable, raw_lines
from lorelint.changes.losses import EntryLost, Fate, Loss
from lorelint.changes.policies.policy import Policy
from lorelint.changes.repairs import unknown_places
from lorelint.changes.unread import WrittenField, looks_whole, mended_length, written_fields
from lorelint.changes.versions import letters
from lorelint.documents.syntax import JSON_SYNTAX
from lorelint.documents.values import is_own
from lorelint.records.record import File, Record


def _after_common_start(old: Iterator[Line], new: Iterator[Line]) -> tuple[list[Line], list[Line]]:
    """The lines from the first entry that differs. Of a file that has only grown, just the first new one."""
    begun: list[tuple[Line, Line]] = []
    for line in old:
        other = list(islice(new, 1))
        if not other or other[0][1] != line[1]:
            return [*(was for was, _ in begun), line, *old], [*(now for _, now in begun), *other, *new]
        if (
            line[1].startswith(b'{"')
            and line[1].endswith(b"}")
            and line[1].count(b"{") == line[1].count(b"}")
        ):
            begun.clear()
        else:
            begun.append((line, other[0]))
    return [], list(islice(new, 1))


def _runs(entries: list[Record]) -> list[list[Record]]:
    """Group the lines that may be one entry: each that opens no brace goes with the line above it."""
    runs: list[list[Record]] = []
    for entry in entries:
        if runs and runs[-1][-1].line + 1 == entry.line and not entry.text.lstrip().startswith(("{", "[")):
            runs[-1].append(entry)
        else:
            runs.append([entry])
    return runs


def lost_unread(policy: Policy, file: File, now: File | None) -> Iterator[Loss]:
    """Find a collection's lines that look whole but cannot be read, and that no new line says again."""
    then = policy.change.base
    new_lines = raw_lines(policy.change.head_as_base, now) if now else iter(())
    old, new = _after_common_start(raw_lines(then, file), new_lines)
    still = Counter(text for _, text in new)
    if all(text in still for _, text in old):
        return
    reader = LineReader(then, file)
    entries = (reader.entry(piece) for piece in reader.pieces(old) if piece.text not in still)
    unread = [entry for entry in entries if looks_whole(entry) and not policy.is_draft(entry)]
    if not unread:
        return
    added = still - Counter(text for _, text in old)
    spare = [written_fields(text.decode(errors="replace"), JSON_SYNTAX) for text in added.elements()]
    for run in _runs(unread):
        fields = written_fields("\n".join(entry.text for entry in run), JSON_SYNTAX)
        if fields and not _take_mended(fields, spare):
            yield EntryLost(run[0], Fate.GONE)


def _take_mended(fields: list[WrittenField], lines: list[list[WrittenField]]) -> bool:
    """Remove the first lines that hold just these fields. A mending may part one line into several."""
    for first in range(len(lines)):
        joined: list[WrittenField] = []
        for last in range(first, min(first + len(fields), len(lines))):
            joined += lines[last]
            length = mended_length(fields, joined)
            if length and length == len(joined):
                del lines[first : last + 1]
                return True
            if len(joined) >= len(fields):
                break
    return False


class Entries:
    """The lines of a file in both states, from the first that differs."""

    def __init__(self, policy: Policy, file: File, now: File) -> None:
        self._policy, self._file, self._file_now = policy, file, now
        self._then, self._now = policy.change.base, policy.change.head_as_base
        reader = LineReader(self._then, now)
        self._entry, self._parted = reader.entry, reader.pieces
        self._old_entry = LineReader(self._then, file).entry
        old, new = _after_common_start(raw_lines(self._then, file), raw_lines(self._now, now))
        self._old, self._new = list(self._parted(old)), list(self._parted(new))
        self._unreadable = newly_unreadable(self._then, file, self._now, now)
        self.differ = bool(old or new or self._unreadable)

    def _key(self, entry: Record) -> Hashable:
        return self._policy.key(self._policy.immutable_fields(entry)), bool(entry.faults), entry.is_damaged

    @cached_property
    def _lessons(self) -> set[tuple[Hashable, bool]]:
        """Each lesson, and whether it is on a spoilt line."""
        pieces = self._parted(raw_lines(self._now, self._file_now))
        entries = ((self._entry(piece), piece.is_on_spoilt_line) for piece in pieces)
        return {
            (self._policy.duplicate_key(entry), spoilt) for entry, spoilt in entries if entry.data is not None
        }

    def _lesson_survives(self, line: Piece, old: Record) -> bool:
        lesson = self._policy.duplicate_key(old)
        return lesson is not None and not self._lessons.isdisjoint(
            {(lesson, False), (lesson, line.is_on_spoilt_line)}
        )

    def _is_mended(self, line: Piece, old: Record, now: Piece) -> bool:
        if now.is_on_spoilt_line and not line.is_on_spoilt_line:
            return False
        new = self._entry(now)
        if old.data is None or new.data is None or (new.is_damaged and not old.is_damaged):
            return False
        spoilt = {fault.place.keys[:1] for fault in old.faults if old.is_damaged}
        own = (key for key in old.data if is_own(key) and (key,) not in spoilt)
        policy = self._policy
        if any(policy.key(old.data[key]) != policy.key(new.data.get(key)) for key in own):
            return False
        return not any(differences(policy.values(old), policy.values(new), policy.allowed_edits(old, new)))

    def losses(self) -> Iterator[Loss]:
        if self._unreadable:
            yield self._unreadable
            return
        if self._file.kind.collection and self._old:
            yield from lost_unread(self._policy, self._file, self._file_now)
        positions: dict[Hashable, list[int]] = {}
        for index, line in enumerate(self._new):
            # An entry may stay on a spoilt line, but not be moved onto one, where nothing reads it.
            for was_spoilt in {True, line.is_on_spoilt_line}:
                positions.setdefault((self._key(self._entry(line)), was_spoilt), []).append(index)
        cursor, has_lost = 0, False
        for line in self._old:
            old = self._old_entry(line)
            if old.data is None:
                continue
            is_faulty = old.is_damaged or self._policy.open_places(old)
            if is_faulty and self._lesson_survives(line, old):
                continue
            same = positions.get((self._key(old), line.is_on_spoilt_line), [])
            found = next(iter(same[bisect_left(same, cursor) :][:1]), None)
            if found is None and (is_faulty or unknown_places(old)) and not has_lost:
                later = range(cursor, len(self._new))
                found = next((i for i in later if self._is_mended(line, old, self._new[i])), None)
            if found is not None:
                cursor = found + 1
            elif not (
                line.is_on_spoilt_line and self._lesson_survives(line, old) and line.text in self._repeated
            ):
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

    def _fate(self, line: Piece, old: Record, index: int) -> EntryLost:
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
