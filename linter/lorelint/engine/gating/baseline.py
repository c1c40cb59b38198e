"""Tells the findings that a change adds from those that the base had."""

import re
from collections.abc import Hashable

from lorelint.changes.change import Change
from lorelint.changes.matching import parts_of
from lorelint.changes.versions import legible
from lorelint.engine.checking.lint import lint
from lorelint.engine.gating.unmasked import Unmasking
from lorelint.lore.prose import meaning
from lorelint.model import Finding
from lorelint.records.units import Unit
from lorelint.records.world import World
from lorelint.sources.snapshot import base_name, parent

# Each of these is reported once for a file, however many memories it holds.
_HIDING_MEMORIES = ("multiple-memories", "broken-front-matter", "invalid-yaml")


class _Base:
    """The base's findings, worked out only for the units that are asked about."""

    def __init__(self, change: Change) -> None:
        self._change, self._then = change, change.base
        self._by_unit: dict[Unit, dict[str, list[Finding]]] = {}

    def at(self, path: str) -> list[Finding]:
        found = list[Finding]()
        for unit in self._then.units_holding(path):
            if unit not in self._by_unit:
                self._by_unit[unit] = {}
                for each in lint(self._then, unit).findings:
                    self._by_unit[unit].setdefault(each.path, []).append(each)
            found += self._by_unit[unit].get(path, ())
        return list(dict.fromkeys(found))

    def followed(self, finding: Finding) -> str:
        """The offending text as it reads after the change's renamings."""
        change, text = self._change, finding.offending
        name = re.sub(r".*\.|\[\d+\]", "", finding.field or "")
        if name == "origin":
            return next(iter(change.origins_now(text)), text)
        if name == "event_ref":
            return base_name(change.path_now(f"{parent(finding.path)}/memories/{text}"))
        return change.new_ids.get(text, text)


def _key(finding: Finding, offending: str) -> Hashable:
    return finding.rule, re.sub(r"\[\d+\]", "", finding.field or ""), meaning(offending)


def _unmatched(now: list[Finding], before: list[Finding], base: _Base) -> list[Finding]:
    """Each finding of the base answers for one of the change, by choice on a line that reads the same."""
    left: dict[Hashable, list[int]] = {}
    for index, old in enumerate(before):
        for key in {_key(old, old.offending), _key(old, base.followed(old))}:
            left.setdefault((key, old.excerpt.strip()), []).append(index)
            left.setdefault(key, []).append(index)
    used: set[int] = set()

    def is_matched(key: Hashable) -> bool:
        while candidates := left.get(key):
            if (index := candidates.pop()) not in used:
                used.add(index)
                return True
        return False

    rest = [each for each in now if not is_matched((_key(each, each.offending), each.excerpt.strip()))]
    return [each for each in rest if not is_matched(_key(each, each.offending))]


def _size(world: World, path: str) -> tuple[int, int]:
    """How many memories a file holds, and how many letters."""
    folder, file = world.folder_of(path), world.entry(path) and world.file(path)
    if not (folder and file and file.kind.name == "memory"):
        return 0, 0
    record = legible(world, file)
    return len(parts_of(record, folder)), sum(map(str.isalpha, record.text))


def _gained_a_memory(change: Change, source: str, path: str) -> bool:
    """Whether one more memory was glued onto a broken file, as against brought to light by a repair."""
    return all(
        0 < was < now for was, now in zip(_size(change.base, source), _size(change.head, path), strict=True)
    )


def new_findings(findings: list[Finding], change: Change) -> list[Finding]:
    """The findings that the base neither had, nor hid behind a fault that is now repaired."""
    base, by_source = _Base(change), dict[str, list[Finding]]()
    for each in findings:
        by_source.setdefault(change.path_before(each.path) or each.path, []).append(each)
    found = []
    for source, now in by_source.items():
        glued = [
            each
            for each in now
            if each.rule in _HIDING_MEMORIES and _gained_a_memory(change, source, each.path)
        ]
        found += glued
        before, now = base.at(source), [each for each in now if each not in glued]
        if rest := _unmatched(now, before, base):
            unmasking = Unmasking(change, source, before)
            found += [each for each in rest if not unmasking.explains(each)]
    return found
