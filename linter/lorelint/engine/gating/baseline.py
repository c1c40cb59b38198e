"""Tells the findings that a change adds from those that were there before it."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from lorelint.changes.change import Change
from lorelint.changes.likeness import likely_sources
from lorelint.changes.versions import read_leniently
from lorelint.documents.field_path import parse_key_path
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

_Keys = Callable[[Finding], Iterable[Hashable]]
"""Gives the keys by which a finding is recognised in the other state."""


class OldFindings:
    """An earlier state's findings, worked out only for the units that are asked about."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._by_unit: dict[Unit, dict[str, list[Finding]]] = {}

    def at(self, path: str) -> list[Finding]:
        """Return the findings in the file at a path."""
        findings: list[Finding] = []
        for unit in self._state.units_holding(path):
            if unit not in self._by_unit:
                self._by_unit[unit] = by_path(lint(self._state, unit).findings)
            findings += self._by_unit[unit].get(path, ())
        return list(dict.fromkeys(findings))


def by_path(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    """Group findings by the path of their file."""
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.path, []).append(finding)
    return groups


def clash_key(finding: Finding) -> Hashable:
    """Return a key that is equal for one clash, in whichever of its files it is reported."""
    return finding.rule, finding.field, finding.offending


def new_findings(findings: list[Finding], change: Change) -> list[Finding]:
    """Return the findings that the base neither had, nor hid behind a fault that is now repaired."""
    return _Baseline(change).new_findings(findings)


def new_errors(workspace: "Workspace") -> list[Finding]:
    """Return the errors in the files that a command changed, less those that they had.

    A command may reword what is at fault, as a rename does, so here it is enough that the file is the same.
    """
    old_path = workspace.overlay.origin
    errors = _errors(workspace.state, [*workspace.written(), *workspace.overlay.moved])
    old_errors = _errors(workspace.before, list({old_path(error.path) for error in errors}))
    return _unpaired(errors, old_errors, lambda error: [old_path(error.path)], lambda error: [error.path])


def _errors(state: State, paths: list[str]) -> list[Finding]:
    if not paths:
        return []
    return [finding for finding in check_state(state, paths).findings if finding.severity is Severity.ERROR]


class _Baseline:
    """Compares a head's findings with its base's, file by file."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self._old_findings = OldFindings(change.base)
        self._rules = rules_of(change.head, change.packs_in_use).by_name

    @cached_property
    def _likely_sources(self) -> dict[str, str]:
        """Return, by its new path, the old path of each file that seems to have been moved by hand."""
        return likely_sources(self._change.base, self._change.head)

    def new_findings(self, findings: list[Finding]) -> list[Finding]:
        """Return the findings that are new, comparing each file with the base's file that it came from."""
        by_source: dict[str, list[Finding]] = {}
        for finding in findings:
            source = self._change.path_in_base(finding.path)
            if not source:
                source = self._likely_sources.get(finding.path, finding.path)
            by_source.setdefault(source, []).append(finding)
        new = []
        for source, source_findings in by_source.items():
            new += self._new_since(source, source_findings)
        if any(self._rules[finding.rule].masking.is_clash for finding in new):
            return self._without_moved_clashes(new, by_source)
        return new

    def _new_since(self, source: str, findings: list[Finding]) -> list[Finding]:
        """Return the new ones among the findings in the files that came from the base's file at `source`."""
        change = self._change
        surely_new = []
        others = []
        for finding in findings:
            # Such a rule reports a file only once, so its old finding would excuse a further stray record.
            is_once_per_file = self._rules[finding.rule].masking.is_once_per_file
            if is_once_per_file and _gained_a_record(change, source, finding.path):
                surely_new.append(finding)
            else:
                others.append(finding)
        old_file = _file_at(change.base, source)
        old_findings = self._old_findings.at(source)
        others = _not_in_old_file(change, old_file, others, old_findings)
        if old_file:
            unmasking = Unmasking(change, old_file, old_findings)
            others = [finding for finding in others if not unmasking.explains(finding)]
        return surely_new + others

    def _without_moved_clashes(
        self, new: list[Finding], by_source: dict[str, list[Finding]]
    ) -> list[Finding]:
        """Leave out each clash that the base reported in its other file.

        A clash is reported in the later of two files, and a rename can change which that is.
        """
        no_longer_reported: Counter[Hashable] = Counter()
        for source in self._likely_sources.values():
            still_reported = [finding for finding in by_source.get(source, ()) if finding not in new]
            no_longer_reported.update(map(clash_key, self._old_findings.at(source)))
            no_longer_reported.subtract(map(clash_key, still_reported))
        remaining = []
        for finding in new:
            if self._rules[finding.rule].masking.is_clash and no_longer_reported[clash_key(finding)] > 0:
                no_longer_reported[clash_key(finding)] -= 1
            else:
                remaining.append(finding)
        return remaining


def _file_at(state: State, path: str) -> File | None:
    # Asking for the entry first saves listing the state's units.
    if state.entry(path) is None:
        return None
    return state.file(path)


# Several records written into one file by mistake


class _Size(NamedTuple):
    records: int
    letters: int


def _record_and_letter_counts(state: State, path: str) -> _Size:
    """Count the records and the letters in a file that should hold one record.

    The letters show whether a further record is new text, or was only uncovered by a repair. Both counts are
    0 for a missing file, and for a format in which several records cannot end up in one file.
    """
    file = _file_at(state, path)
    if file is None or not file.kind.format.may_run_together:
        return _Size(0, 0)
    record = read_leniently(state, file)
    records = parts(state.config.reader(file.kind), record)
    return _Size(len(records), sum(map(str.isalpha, record.text)))


def _gained_a_record(change: Change, old_path: str, new_path: str) -> bool:
    """Return whether a further record was written into a file, and not just uncovered by a repair."""
    old = _record_and_letter_counts(change.base, old_path)
    new = _record_and_letter_counts(change.head, new_path)
    # A repair can uncover a record, but it adds no letters.
    return 0 < old.records < new.records and 0 < old.letters < new.letters


# Pairing the findings of two versions of a file


def _not_in_old_file(
    change: Change, old_file: File | None, findings: list[Finding], old_findings: list[Finding]
) -> list[Finding]:
    """Return those of a file's findings that the base's file did not have, in any spelling."""
    old_links: dict[str, Hashable] = {}
    new_links: dict[str, Hashable] = {}

    def old_keys(finding: Finding) -> Iterator[Hashable]:
        for text in _spellings_after_renames(change, old_file, finding):
            yield meaning(text)
        if finding.offending in old_links:
            yield old_links[finding.offending]

    def new_keys(finding: Finding) -> Iterator[Hashable]:
        yield meaning(finding.offending)
        if finding.offending in new_links:
            yield new_links[finding.offending]

    unpaired = _unpaired(findings, old_findings, new_keys, old_keys)
    if not unpaired or not old_findings:
        return unpaired
    # Resolving links is slow, so their keys are tried only now.
    old_links.update(_link_keys(change.base, change.head, old_file))
    new_links.update(_link_keys(change.head, change.base, change.head.file(findings[0].path)))
    return _unpaired(findings, old_findings, new_keys, old_keys)


def _spellings_after_renames(change: Change, old_file: File | None, old_finding: Finding) -> Iterator[str]:
    """Yield the text at fault in a base's finding, and what it reads as if it names something renamed."""
    text = old_finding.offending
    yield text
    for pack in change.packs:
        yield pack.new_ids.get(text, text)
    if old_file:
        target = target_at(old_file.kind, parse_key_path(old_finding.field))
        if target:
            # The first value is the one that names the same thing as before.
            yield change.values_after_renames(target, text, old_finding.path)[0]


def _link_keys(state: State, other_state: State, file: File | None) -> dict[str, Hashable]:
    """Return a key for each link in a file, by the link's text, that stays equal if a rename respells it."""
    if file is None or not has_links(file.kind):
        return {}
    record = state.read(file)
    links = {record.text[link.start : link.end]: link for link in links_in(record.text, record.body_start)}
    for _, text, link in links_in_fields(record.data):
        links[text] = link
    keys: dict[str, Hashable] = {}
    for written, link in links.items():
        target = state.link_targets.of(link, file.path)
        if target is None:
            folder = parent(file.path) if is_relative(link) else ""
            keys[written] = ("dead", from_folder(folder, link.name), link.fragment)
        elif other_state.entry(target):
            keys[written] = ("kept", target, link.fragment)
        else:
            # The target's path differs between the states, so it cannot be part of the key.
            keys[written] = ("moved", link.fragment)
    return keys


def _unpaired(
    findings: list[Finding], old_findings: list[Finding], new_keys: _Keys, old_keys: _Keys
) -> list[Finding]:
    """Return the findings that match no old finding. Each old one can match only once.

    Two match if they have the same rule and field, and a key in common. Those whose lines have the same text
    are paired first.
    """
    old_indexes: dict[Hashable, list[int]] = {}
    for index, old in enumerate(old_findings):
        for identity in _identities(old, old_keys):
            old_indexes.setdefault((identity, old.excerpt.strip()), []).append(index)
            old_indexes.setdefault(identity, []).append(index)
    paired: set[int] = set()

    def pair(finding: Finding, on_same_line: bool) -> bool:
        for identity in _identities(finding, new_keys):
            if on_same_line:
                identity = (identity, finding.excerpt.strip())
            candidates = old_indexes.get(identity, [])
            while candidates:
                index = candidates.pop()
                if index not in paired:
                    paired.add(index)
                    return True
        return False

    on_edited_lines = [finding for finding in findings if not pair(finding, on_same_line=True)]
    return [finding for finding in on_edited_lines if not pair(finding, on_same_line=False)]


def _identities(finding: Finding, keys_of: _Keys) -> list[Hashable]:
    """Return each of a finding's keys, together with its rule and its field.

    Indexes are dropped, so that `tags[2]` is `tags`, since the items of a list may shift.
    """
    field = re.sub(r"\[\d+\]", "", finding.field or "")
    return [(finding.rule, field, key) for key in dict.fromkeys(keys_of(finding))]
