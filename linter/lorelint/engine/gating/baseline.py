"""Tells the findings that a change adds from those that were there before it."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache
from itertools import filterfalse
from typing import TYPE_CHECKING

from lorelint.changes.change import Change
from lorelint.changes.likeness import likely_sources
from lorelint.changes.versions import read_leniently
from lorelint.documents.field_path import undotted
from lorelint.documents.links import links_in
from lorelint.documents.prose import meaning
from lorelint.engine.checking.lint import lint
from lorelint.engine.checking.run import check_state
from lorelint.engine.gating.unmasked import Unmasking
from lorelint.model import Finding, Severity
from lorelint.records.links import from_folder, has_links, is_relative, links_in_fields
from lorelint.records.parts import parts
from lorelint.records.record import File
from lorelint.records.references import target_at
from lorelint.records.state import State
from lorelint.records.units import Unit
from lorelint.rules.ruleset import rules_of
from lorelint.sources.snapshot import parent

if TYPE_CHECKING:
    from lorelint.editing.workspace import Workspace


class OldFindings:
    """An earlier state's findings, worked out only for the units that are asked about."""

    def __init__(self, state: State) -> None:
        self._then = state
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


_Marks = Callable[[Finding], Iterable[Hashable]]


def _unmatched(now: list[Finding], before: list[Finding], marks: _Marks, old_marks: _Marks) -> list[Finding]:
    """Return the findings left over, once each earlier one has answered for one that is like it.

    Two are alike if they have the same rule and field, and a mark in common. Those on a line that reads
    the same are paired first.
    """

    def identities(finding: Finding, marks_of: _Marks) -> list[Hashable]:
        field = re.sub(r"\[\d+\]", "", finding.field or "")
        return [(finding.rule, field, mark) for mark in dict.fromkeys(marks_of(finding))]

    candidates: dict[Hashable, list[int]] = {}
    for index, old in enumerate(before):
        for identity in identities(old, old_marks):
            candidates.setdefault((identity, old.excerpt.strip()), []).append(index)
            candidates.setdefault(identity, []).append(index)
    used: set[int] = set()

    def claim(finding: Finding, on_same_line: bool) -> bool:
        for identity in identities(finding, marks):
            key = (identity, finding.excerpt.strip()) if on_same_line else identity
            indexes = candidates.get(key, [])
            while indexes:
                index = indexes.pop()
                if index not in used:
                    used.add(index)
                    return True
        return False

    rest = [finding for finding in now if not claim(finding, on_same_line=True)]
    return [finding for finding in rest if not claim(finding, on_same_line=False)]


def _link_marks(state: State, other: State, file: File | None) -> dict[str, Hashable]:
    """Return what each link of a file means, by how it is written. A renaming respells links."""
    if file is None or not has_links(file.kind):
        return {}
    record = state.read(file)
    links = {record.text[link.start : link.end]: link for link in links_in(record.text, record.body_start)}
    for _, text, link in links_in_fields(record.data):
        links[text] = link
    marks: dict[str, Hashable] = {}
    for written, link in links.items():
        target = state.link_targets.of(link, file.path)
        if target is None:
            folder = parent(file.path) if is_relative(link) else ""
            marks[written] = ("dead", from_folder(folder, link.name), link.fragment)
        elif other.entry(target):
            marks[written] = ("kept", target, link.fragment)
        else:
            marks[written] = ("moved", link.fragment)
    return marks


def _not_in_source(
    change: Change, source: File | None, now: list[Finding], before: list[Finding]
) -> list[Finding]:
    """Return those of a file's findings that the base's file did not have, in any spelling."""
    old_links: dict[str, Hashable] = {}
    new_links: dict[str, Hashable] = {}

    def old_marks(old: Finding) -> Iterator[Hashable]:
        text = old.offending
        yield meaning(text)
        for pack in change.base.packs:
            pack_change = pack.change(change)
            if pack_change:
                yield meaning(pack_change.new_ids.get(text, text))
        target = source and target_at(source.kind, undotted(old.field))
        if target:
            yield meaning(change.values_now(target, text, old.path)[0])
        if text in old_links:
            yield old_links[text]

    def marks(new: Finding) -> Iterator[Hashable]:
        yield meaning(new.offending)
        if new.offending in new_links:
            yield new_links[new.offending]

    rest = _unmatched(now, before, marks, old_marks)
    if not rest or not before:
        return rest
    old_links = _link_marks(change.base, change.head, source)
    new_links = _link_marks(change.head, change.base, change.head.file(now[0].path))
    return _unmatched(now, before, marks, old_marks)


def clash_key(finding: Finding) -> Hashable:
    return finding.rule, finding.field, finding.offending


def new_findings(findings: list[Finding], change: Change) -> list[Finding]:
    """Return the findings that the base neither had, nor hid behind a fault that is now repaired."""
    base = OldFindings(change.base)
    rules = rules_of(change.head, change.packs_in_use).by_name
    moved = cache(lambda: likely_sources(change.base, change.head))
    by_source: dict[str, list[Finding]] = {}
    for finding in findings:
        source = change.path_before(finding.path) or moved().get(finding.path, finding.path)
        by_source.setdefault(source, []).append(finding)
    found: list[Finding] = []
    for source, now in by_source.items():
        once_per_file = [finding for finding in now if rules[finding.rule].masking.is_once_per_file]
        glued = [finding for finding in once_per_file if gained_a_part(change, source, finding.path)]
        found += glued
        file = change.base.file(source) if change.base.entry(source) else None
        before = base.at(source)
        rest = _not_in_source(change, file, [finding for finding in now if finding not in glued], before)
        if file:
            rest = list(filterfalse(Unmasking(change, file, before).explains, rest))
        found += rest
    if not any(rules[finding.rule].masking.is_clash for finding in found):
        return found
    # A clash is reported in the later of two files, and a renaming can make that the other one.
    passed_on = Counter[Hashable]()
    for source in moved().values():
        passed_on.update(map(clash_key, base.at(source)))
        passed_on.subtract(
            clash_key(finding) for finding in by_source.get(source, ()) if finding not in found
        )
    new = []
    for finding in found:
        if rules[finding.rule].masking.is_clash and passed_on[clash_key(finding)] > 0:
            passed_on[clash_key(finding)] -= 1
        else:
            new.append(finding)
    return new


def new_errors(workspace: "Workspace") -> list[Finding]:
    """The errors in the files that a command changed, less those that they had.

    A command may reword what is at fault, as a renaming does, so here it is enough that the file is the same.
    """

    def errors(state: State, paths: list[str]) -> list[Finding]:
        found = check_state(state, paths).findings if paths else ()
        return [each for each in found if each.severity is Severity.ERROR]

    origin = workspace.overlay.origin
    now = errors(workspace.state, [*workspace.written(), *workspace.overlay.moved])
    before = errors(workspace.before, list({origin(each.path) for each in now}))
    return _unmatched(now, before, lambda new: [origin(new.path)], lambda old: [old.path])


def _size(state: State, path: str) -> tuple[int, int]:
    file = state.entry(path) and state.file(path)
    if not (file and file.kind.format.may_run_together):
        return 0, 0
    record = read_leniently(state, file)
    return len(parts(state.config.reader(file.kind), record)), sum(map(str.isalpha, record.text))


def gained_a_part(change: Change, source: str, path: str) -> bool:
    return all(
        0 < was < now for was, now in zip(_size(change.base, source), _size(change.head, path), strict=True)
    )
