"""What a change adds that may have been published before, and where each kind's would have stood."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cached_property
from operator import itemgetter

from lorelint.changes import amendments
from lorelint.changes.change import Change
from lorelint.changes.lines import raw_lines
from lorelint.changes.versions import gist, is_blank, raw_bytes, read_leniently
from lorelint.documents.field_path import undotted
from lorelint.documents.values import value_at
from lorelint.model import Finding
from lorelint.packs.agents.ledger.unit import Ledger
from lorelint.packs.world.folders import World
from lorelint.packs.world.souls.fields import DRIFT_LISTS
from lorelint.records.config import Config
from lorelint.records.record import File, Record, line_starts
from lorelint.records.state import State
from lorelint.sources.snapshot import Entry, base_name, parent, within


def _content(state: State, file: File) -> Hashable:
    """All of a file, but for the line ends that git may convert."""
    with state.snapshot.open(file.path) as stream:
        return tuple(stream.read().splitlines())


def _drifts(soul: Record) -> Iterator[Hashable]:
    for name in DRIFT_LISTS:
        entries = value_at(soul.data, ("lived", name))
        yield from ((name, repr(each)) for each in (entries if isinstance(entries, list) else ()))


def _item(record: Record) -> Hashable:
    return None if record.kind.id else record.id, repr(record.data)


def _pieces(state: State, file: File, config: Config) -> Counter[Hashable]:
    """The parts of a file that can come back by themselves. `config` is where its kind is declared."""
    if state.entry(file.path) is not Entry.FILE:
        return Counter()
    if file.kind.format.is_lines:
        return Counter(line for _, line in raw_lines(state, file))
    record = config.reader(file.kind).file(state.snapshot, file.path, file.name, Entry.FILE)
    return Counter(map(_item, record.items) if file.kind.records else _drifts(record))


def _in_drifts(soul: Record, findings: list[Finding]) -> Iterator[tuple[Finding, Hashable]]:
    for each in findings:
        if len(keys := undotted(each.field)[:3]) == 3 and keys[0] == "lived":
            yield each, (keys[1], repr(value_at(soul.data, keys)))


def _in_records(whole: Record, findings: list[Finding]) -> Iterator[tuple[Finding, Hashable]]:
    lines, items = line_starts(whole.text), {item.bounds(): item for item in whole.items}
    spans = sorted(items)
    for each in findings:
        at = lines[min(each.line, len(lines)) - 1] + each.column - 1
        if (after := bisect_right(spans, at, key=itemgetter(0))) and at <= spans[after - 1][1]:
            yield each, _item(items[spans[after - 1]])


class Arrival:
    """A file of the change with findings. `wanted` is what an earlier version must hold to excuse each."""

    def __init__(self, change: Change, file: File, findings: list[Finding]) -> None:
        self.change, self.file, self.findings = change, file, findings
        self.source = change.path_before(file.path)
        is_there = (
            self.source and change.base.entry(self.source) and not is_blank(change.base.snapshot, self.source)
        )
        self.content = None if is_there else _content(change.head, file)
        self.wanted: dict[Finding, Hashable] = {}
        if file.kind.holds_many or file.kind.name in ("soul", "town"):
            self._before = _pieces(change.base, file._replace(path=self.source or file.path), change.config)
            self._now = _pieces(change.head, file, change.config)
            pieces = self._located().items()
            added = self._now - self._before
            self.wanted = {each: piece for each, piece in pieces if added[piece]}

    def _located(self) -> dict[Finding, Hashable]:
        state, file = self.change.head, self.file
        if file.kind.format.is_lines:
            lines = dict(raw_lines(state, file))
            return {each: lines.get(each.line) for each in self.findings}
        record = state.read(file)
        return dict((_in_records if file.kind.records else _in_drifts)(record, self.findings))

    def paths(self) -> list[str]:
        """Where it may have stood: at its own path, or at the one that it is the next free name after."""
        file, head = self.file, self.change.head
        if self.content is None:
            return [self.source or file.path] if self.wanted else []
        first, folder = re.sub(r"-[0-9]+\.md$", ".md", file.path), World.of(head).folder_of(file.path)
        if file.kind.name != "memory" or first == file.path or not folder or not head.entry(first):
            return [file.path]
        # A second copy of a memory is new, and so is one whose text was never overwritten.
        said = gist(read_leniently(head, file))
        kin = (each for each in folder.files if each.path.startswith(first[:-3]) and each.path != file.path)
        raw = raw_bytes(head, file)
        is_copy = any(
            raw == raw_bytes(head, each) or (said and said == gist(read_leniently(head, each)))
            for each in kin
        )
        return [file.path] if is_copy else [file.path, first]

    def held_by(self, state: State, path: str) -> list[Finding]:
        """The findings in content that an earlier state had at a path."""
        old = self.file._replace(path=path, name=base_name(path))
        if self.content is not None and self.content == _content(state, old):
            soul = (folder := World.of(state).folder_of(path)) and folder.soul
            return [each for each in self.findings if each.path == self.file.path or not soul]
        had = _pieces(state, old, self.change.config) if self.wanted else Counter()
        return [each for each, piece in self.wanted.items() if had[piece] >= self._now[piece]]

    @cached_property
    def _repeats_of_the_base(self) -> set[int]:
        """The lines of a ledger that repeat one which the base has."""
        head, file = self.change.head, self.file
        lines, repeats = dict(raw_lines(head, file)), Ledger(head, file.path, [file]).repeats
        return {line for line, repeat in repeats.items() if self._before[lines[repeat.line]]}

    def is_relearned(self, clash: Finding) -> bool:
        """An agent whose ledger was emptied soon saves the same lesson again. The first may come back."""
        is_lesson = clash.rule == "duplicate-entry" and clash.field == "timestamp"
        return is_lesson and clash.line in self._repeats_of_the_base


def _subjects(change: Change, path: str, findings: list[Finding]) -> list[Arrival]:
    """A soul that is missing has no file, but the memories that come back may have lacked it before."""
    file, folder = change.head.file(path), World.of(change.head).folder_of(path)
    is_soulless = folder and path == folder.soul_path and not change.base.entry(folder.path)
    files = [file] if file else folder.files if folder and is_soulless else []
    return [Arrival(change, each, findings) for each in files if each.entry is Entry.FILE]


def arrivals(findings: list[Finding], change: Change) -> dict[str, list[Arrival]]:
    """The files with these findings, under each path at which one may have stood."""
    by_path: dict[str, list[Finding]] = {}
    for each in findings:
        by_path.setdefault(each.path, []).append(each)
    asked: dict[str, list[Arrival]] = {}
    recorded = amendments.renamings(change.base) if findings else []
    renamings = [
        pair for pair in reversed(recorded) if {base_name(parent(each)) for each in pair} == {"npcs"}
    ]
    subjects = [each for path, found in by_path.items() for each in _subjects(change, path, found)]
    owners = (
        World.of(change.base).folder_of(each.file.path) for each in subjects if each.content is not None
    )
    renamings += change.past_folder_renames({owner.soul_path for owner in owners if owner})
    for subject in subjects:
        paths = set(subject.paths())
        for old, new in renamings:
            paths |= {old + path[len(new) :] for path in paths if within(path, new)}
        for path in paths:
            asked.setdefault(path, []).append(subject)
    return asked
