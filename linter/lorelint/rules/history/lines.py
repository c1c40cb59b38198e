"""Whether the entries of a JSON Lines file survive, in their order."""

import io
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from lorelint.documents import json
from lorelint.documents.text import Malformed
from lorelint.documents.values import is_own
from lorelint.lore.ledger import constraint_key
from lorelint.model import KeyPath, Place
from lorelint.records.ledger import Ledger, content_key
from lorelint.records.record import Record
from lorelint.records.units import File, Unit
from lorelint.records.world import World
from lorelint.rules.history import telling
from lorelint.rules.history.change import Change
from lorelint.rules.history.meaning import Leeway, canonical, differences, is_same
from lorelint.rules.history.repairs import faulty_places, unknown_places
from lorelint.rules.history.telling import Breach
from lorelint.rules.history.versions import is_utf16, letters
from lorelint.rules.ledgers import conflicting_constraints
from lorelint.rules.rule import Problem
from lorelint.sources.snapshot import Entry
from lorelint.wording import counted, quoted

Line = tuple[int, bytes]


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
        self._reader = change.then.config.reader(file.kind)
        self.old, self.new = _after_common_start(raw_lines(change.then, file), raw_lines(change.now, file))
        self._contents: set[Hashable] | None = None

    def entry(self, line: Line) -> Record:
        return self._reader.line(self.file.path, self.file.name, *line)

    def _key(self, entry: Record) -> Hashable:
        return canonical(self.terms.essence(entry)), bool(entry.faults)

    def _content_survives(self, entry: Record) -> bool:
        if self._contents is None:
            entries = map(self.entry, raw_lines(self.change.now, self.file))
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
            positions.setdefault(self._key(self.entry(line)), []).append(index)
        cursor, has_lost = 0, False
        for line in self.old:
            old = self.entry(line)
            if old.data is None:
                continue
            opened = faulty_places(old, self.unit) | _ledger_faults(old, self.unit)
            if opened and isinstance(self.unit, Ledger) and self._content_survives(old):
                continue
            same = positions.get(self._key(old), [])
            found = next(iter(same[bisect_left(same, cursor) :][:1]), None)
            if found is None and (opened or unknown_places(old)) and not has_lost:
                later = range(cursor, len(self.new))
                found = next(
                    (i for i in later if self._is_mended(old, self.entry(self.new[i]), opened)), None
                )
            if found is None:
                has_lost = True
                yield old, cursor
            else:
                cursor = found + 1

    def is_still_there(self, old: Record) -> bool:
        return any(self._key(self.entry(line)) == self._key(old) for line in self.new)

    def edited_version(self, old: Record, index: int) -> Record | None:
        """The line that stands in a lost entry's place, unless it is another of the base's."""
        new = self.entry(self.new[index]) if index < len(self.new) else None
        known = new and any(
            letters(line.decode(errors="replace")) == letters(new.text)
            for number, line in self.old
            if number != old.line
        )
        return None if known else new


def lost_entries(change: Change, unit: Unit, file: File, terms: Terms, lead: str) -> Iterator[Breach]:
    """At most one breach for a file: its first lost entry."""
    if file.entry is not Entry.FILE:
        return
    if change.now.entry(file.path) is not Entry.FILE:
        count = counted(sum(1 for _ in raw_lines(change.then, file)), "entry", "entries")
        message = f"{lead}this file, with its {count}, was deleted or moved"
        yield Breach(telling.gone(file), Problem(Place(), message, telling.restoring(change, file.path)))
        return
    first = next(change.now.lines(file), None)
    if first and first.has_fault("unreadable-file") and not first.text:
        earlier = next(change.then.lines(file), None)
        if earlier and earlier.text:
            yield Breach(
                first,
                Problem(
                    Place(), f"{lead}this file can no longer be read", telling.undoing(change, file.path)
                ),
            )
            return
    comparison = _Comparison(change, unit, file, terms)
    losses = list(comparison.losses())
    if not losses:
        return
    old, index = losses[0]
    record, entry = telling.gone(file), f"the entry that was on line {old.line}"
    if comparison.is_still_there(old):
        message = f"{entry} is out of its order: {quoted(old.text, 400)}"
    elif new := comparison.edited_version(old, index):
        was, now = telling.contrast(old.text, new.text)
        record, message = new, f"{entry} was {was}, and in its place is now {now}"
    else:
        message = f"{entry} is gone: {quoted(old.text, 400)}"
    more = f" ({counted(len(losses) - 1, 'more entry', 'more entries')} changed too)" if losses[1:] else ""
    yield Breach(record, Problem(Place(), lead + message + more, telling.undoing(change, file.path)))
