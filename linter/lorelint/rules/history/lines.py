"""Whether the entries of a JSON Lines file survive, in their order."""

import io
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

from lorelint.changes.change import Change
from lorelint.changes.differences import Leeway, canonical, differences, digest, is_same
from lorelint.changes.repairs import faulty_places, unknown_places
from lorelint.changes.versions import is_utf16, letters
from lorelint.documents import json
from lorelint.documents.text import Malformed
from lorelint.documents.values import is_own
from lorelint.lore.ledger import constraint_key
from lorelint.model import KeyPath, Place
from lorelint.records.ledger import Ledger, content_key
from lorelint.records.record import File, Record
from lorelint.records.units import Unit
from lorelint.records.world import World
from lorelint.rules.history import messages
from lorelint.rules.ledgers import conflicting_constraints
from lorelint.rules.rule import Breach, Problem
from lorelint.sources.snapshot import Entry
from lorelint.wording import counted, quoted

Line = tuple[int, bytes]


class _Piece(NamedTuple):
    number: int
    text: bytes
    is_on_spoilt_line: bool = False


class Terms(NamedTuple):
    """`essence` is the part of an entry that must stay, and `leeway` what may differ in a faulty one."""

    essence: Callable[[Record], object]
    leeway: Callable[[Record, Record], Leeway]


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
    """The lines from the first that differs. A file that has only grown is never parsed, nor held."""
    for line in old:
        other = list(islice(new, 1))
        if not other or other[0][1] != line[1]:
            return [line, *old], list(chain(other, new))
    return [], []


def _ledger_faults(entry: Record, unit: Unit) -> set[KeyPath]:
    """The places that a ledger's own errors open to repair."""
    if not isinstance(unit, Ledger):
        return set()
    places: set[KeyPath] = {(unit.repeats[entry.line].field,)} if entry.line in unit.repeats else set()
    for problem in conflicting_constraints.check(entry, unit) if "learnings" in entry.fields else ():
        key, demands = constraint_key(entry.get(*problem.place.keys)), entry.get("learnings", "MUST_DO")
        places.add(problem.place.keys)
        places |= {
            ("learnings", "MUST_DO", i)
            for i, text in enumerate(demands)
            if text and constraint_key(text) == key
        }
    return places


def _content(entry: dict[str, Any]) -> Hashable:
    """An entry's outcome and learnings. Without learnings, there is no telling which part matters."""
    return content_key(entry) if entry.keys() & {"learning", "learnings"} else canonical(entry)


class _Comparison:
    def __init__(self, change: Change, unit: Unit, file: File, terms: Terms) -> None:
        self.change, self.unit, self.file, self.terms = change, unit, file, terms
        self._reader = change.base.config.reader(file.kind)
        old, new = _after_common_start(raw_lines(change.base, file), raw_lines(change.head_as_base, file))
        self.old, self.new = list(self._parted(old)), list(self._parted(new))
        self._contents: set[Hashable] | None = None

    def entry(self, line: Line | _Piece) -> Record:
        return self._reader.line(self.file.path, self.file.name, line[0], line[1])

    def _is_unmistakable(self, piece: Line) -> bool:
        """Whether the schema tells that this is an entry, and no object from inside one."""
        is_sound = all(fault.rule == "unknown-field" for fault in self.entry(piece).faults)
        return is_sound and bool(self.entry((0, b"{}")).faults)

    def _parted(self, lines: Iterable[Line]) -> Iterator[_Piece]:
        """The lines, with one that is not JSON replaced by the whole entries on it, if it has any."""
        for number, text in lines:
            objects = json.objects_in(text) if self.entry((number, text)).data is None else ()
            yield from [
                _Piece(number, piece, is_on_spoilt_line=True)
                for piece, is_inside in objects
                if not is_inside or self._is_unmistakable((number, piece))
            ] or [_Piece(number, text)]

    def _key(self, entry: Record) -> Hashable:
        return canonical(self.terms.essence(entry)), bool(entry.faults)

    def _content_survives(self, entry: Record) -> bool:
        if self._contents is None:
            entries = map(self.entry, self._parted(raw_lines(self.change.head_as_base, self.file)))
            self._contents = {_content(other.data) for other in entries if other.data is not None} - {None}
        return _content(entry.data or {}) in self._contents

    def _is_mended(self, old: Record, new: Record, opened: set[KeyPath]) -> bool:
        if old.data is None or new.data is None:
            return False
        allowed = self.terms.leeway(old, new)
        if any(keys[0] in ("outcome", "learnings") for keys in (*opened, *allowed.unknown)):
            opened = {*opened, ("content_hash",)}
        own = [{key: value for key, value in data.items() if is_own(key)} for data in (old.data, new.data)]
        keeps_own = all(is_same(value, own[1].get(key)) for key, value in own[0].items())
        return keeps_own and not any(
            differences(old.data, new.data, allowed._replace(faulty=allowed.faulty | opened))
        )

    def losses(self) -> Iterator[tuple[Record, int]]:
        """Each entry of the base that does not survive, and the index in `new` at which it is missed."""
        positions: dict[Hashable, list[int]] = {}
        for index, line in enumerate(self.new):
            # An entry may stay on a spoilt line, but not be moved onto one, where nothing reads it.
            for was_spoilt in {True, line.is_on_spoilt_line}:
                positions.setdefault((self._key(self.entry(line)), was_spoilt), []).append(index)
        cursor, has_lost = 0, False
        for line in self.old:
            old = self.entry(line)
            if old.data is None:
                continue
            opened = faulty_places(old, self.unit) | _ledger_faults(old, self.unit)
            if opened and isinstance(self.unit, Ledger) and self._content_survives(old):
                continue
            same = positions.get((self._key(old), line.is_on_spoilt_line), [])
            found = next(iter(same[bisect_left(same, cursor) :][:1]), None)
            if found is None and (opened or unknown_places(old)) and not has_lost:
                later = range(cursor, len(self.new))
                found = next(
                    (i for i in later if self._is_mended(old, self.entry(self.new[i]), opened)), None
                )
            if found is not None:
                cursor = found + 1
            elif not (line.is_on_spoilt_line and self._is_a_repeat(old)):
                has_lost = True
                yield old, cursor

    def _is_a_repeat(self, old: Record) -> bool:
        """Whether an entry that is missing from its place only repeated one that a ledger still has."""
        return isinstance(self.unit, Ledger) and old.text in self._repeated and self._content_survives(old)

    @cached_property
    def _repeated(self) -> set[str]:
        pieces = self._parted(raw_lines(self.change.base, self.file))
        return {text.decode(errors="replace") for text, n in Counter(p.text for p in pieces).items() if n > 1}

    @cached_property
    def _present(self) -> set[Hashable]:
        return {self._key(self.entry(line)) for line in self.new if not line.is_on_spoilt_line}

    def is_still_there(self, old: Record) -> bool:
        return self._key(old) in self._present

    def edited_version(self, old: Record, index: int) -> Record | None:
        """The line that stands in a lost entry's place, unless it is another of the base's."""
        new = self.entry(self.new[index]) if index < len(self.new) else None
        known = new and any(
            letters(line.decode(errors="replace")) == letters(new.text)
            for number, line, _ in self.old
            if (number, line) != (old.line, old.text.encode())
        )
        return None if known else new


def lost_entries(change: Change, unit: Unit, file: File, terms: Terms, lead: str) -> Iterator[Breach]:
    """At most one breach for a file: its first lost entry."""
    if file.entry is not Entry.FILE:
        return
    if change.head_as_base.entry(file.path) is not Entry.FILE:
        count = counted(sum(1 for _ in raw_lines(change.base, file)), "entry", "entries")
        message = f"{lead}this file, with its {count}, was deleted or moved"
        yield Breach(messages.gone(file), Problem(Place(), message, messages.restoring(change, file.path)))
        return
    first = next(change.head_as_base.records(file), None)
    if first and first.has_fault("unreadable-file") and not first.text:
        earlier = next(change.base.records(file), None)
        if earlier and earlier.text:
            message = f"{lead}this file can no longer be read"
            yield Breach(first, messages.unreadable(message, first, messages.undoing(change, file.path)))
            return
    comparison = _Comparison(change, unit, file, terms)
    losses = list(comparison.losses())
    if not losses:
        return
    old, index = losses[0]
    record, entry = messages.gone(file), f"the entry that was on line {old.line}"
    if comparison.is_still_there(old):
        message = f"{entry} is out of its order: {quoted(old.text, 400)}"
    elif any(line.is_on_spoilt_line and line.text == old.text.encode() for line in comparison.new[index:]):
        message = f"{entry} no longer has a line to itself: {quoted(old.text, 400)}"
    elif new := comparison.edited_version(old, index):
        was, now = messages.contrast(old.text, new.text)
        record, message = new, f"{entry} was {was}, and in its place is now {now}"
    else:
        message = f"{entry} is gone: {quoted(old.text, 400)}"
    more = f" ({counted(len(losses) - 1, 'more entry', 'more entries')} changed too)" if losses[1:] else ""
    offending = digest([[lost.data, comparison.is_still_there(lost)] for lost, _ in losses])
    hint = messages.undoing(change, file.path)
    yield Breach(record, Problem(Place(), lead + message + more, hint, offending=offending))
