"""Judges a change: runs the history rules, and reports the findings that the change adds."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import chain
from operator import attrgetter
from typing import TYPE_CHECKING

from lorelint.changes.change import Change
from lorelint.changes.comparison import Comparison
from lorelint.changes.merge_sides import MergeSide
from lorelint.changes.reach import altered_units, dependent_units
from lorelint.documents.text import Malformed
from lorelint.engine.checking.lint import Hit, findings, lint
from lorelint.model import Finding, Report, identity_of, in_order
from lorelint.records.dependencies import staleness
from lorelint.records.units import SettingsUnit
from lorelint.rules.history import guards
from lorelint.rules.history.excuses import amended
from lorelint.rules.rule import HistoryRule
from lorelint.rules.ruleset import rules_of
from lorelint.sources.snapshot import Entry, Snapshot, join, walk

if TYPE_CHECKING:
    from lorelint.editing.workspace import Workspace

# The modules that compare findings with the base's are imported where they are needed. Most changes have no
# finding, and the gate starts more quickly without them.


def judge(
    change: Change, everything: bool = False, progress: Callable[[int, int], None] | None = None
) -> Report:
    """Report the history rules' findings, and those that the base lacks. With `everything`, old ones too."""
    if everything:
        altered = change.head.units
        dependent = []
    else:
        altered = altered_units(change)
        dependent = dependent_units(change, altered)
    units = [*altered, *dependent]
    is_stale = staleness(change.base, lambda path: not change.is_untouched(path))
    file_count = 0
    head_findings: list[Finding] = []
    for index, unit in enumerate(units):
        if isinstance(unit, SettingsUnit) and change.keeps_settings and not everything:
            continue  # It may read a whole collection.
        checked = lint(change.head, unit)
        file_count += checked.files
        is_altered = index < len(altered)
        # An untouched unit whose lookups give the same answers in the base had the same findings there.
        if checked.findings and (is_altered or is_stale(checked.dependencies)):
            head_findings += checked.findings
        if progress:
            progress(index + 1, len(units))
    head_findings = list(dict.fromkeys(head_findings))
    if head_findings and not everything:
        head_findings = _added_findings(head_findings, change)
    from_history = history_findings(change)
    return Report(file_count, in_order(_without_repeats(head_findings, from_history) + from_history))


def _without_repeats(head_findings: list[Finding], from_history: list[Finding]) -> list[Finding]:
    """Leave out what a rule that judges both a state and a change has found in both."""
    place_of = attrgetter("rule", "path", "field")
    known_places = set(map(place_of, from_history))
    return [finding for finding in head_findings if place_of(finding) not in known_places]


# The findings that a change adds


def _added_findings(head_findings: list[Finding], change: Change) -> list[Finding]:
    """Return the findings that no merge base had, under its own settings or under the new ones."""
    added = set(head_findings)
    for from_base in (change, *change.history.other_bases):
        if added:
            added &= set(_not_in_base(head_findings, from_base))
        if added and not from_base.keeps_settings:
            added -= _found_only_by_new_checks(head_findings, from_base)
    return [finding for finding in head_findings if finding in added]


def _not_in_base(head_findings: list[Finding], change: Change) -> list[Finding]:
    """Return the findings less those that one base had, and those in content that comes back."""
    from lorelint.engine.gating.baseline import new_findings
    from lorelint.engine.gating.returned import without_returned

    new = new_findings(head_findings, change)
    paths = {finding.path for finding in new}
    suspects = [finding for finding in head_findings if finding.path in paths]
    not_returned = without_returned(suspects, change)
    if len(not_returned) == len(suspects):
        return new
    # Compare again without what came back, whose fault may have used up the base's finding for a like one.
    others = [finding for finding in head_findings if finding.path not in paths]
    return new_findings(others + not_returned, change)


def _found_only_by_new_checks(head_findings: list[Finding], change: Change) -> set[Finding]:
    """Return the findings that were in the files already when the check for them was turned on."""
    from lorelint.engine.gating.adoption import newly_checked, under_new_settings
    from lorelint.engine.gating.baseline import new_findings

    candidates = newly_checked(head_findings, change)
    older: set[Finding] = set()
    for earlier in chain([change], change.history.before_new_settings(change)):
        if older.issuperset(candidates):
            break
        unchecked = newly_checked(candidates, earlier)
        added_since = new_findings(unchecked, under_new_settings(earlier))
        older |= set(unchecked) - set(added_since)
    return older


# The history rules


def history_findings(change: Change, only_guards: bool = False) -> list[Finding]:
    """Run the history rules against every merge base, and against the sides of the change's merges.

    Severities are the base's, and no comment silences them. Findings that are amended are notes.
    """
    reported = _findings_against_base(change, only_guards)
    for other in (*change.history.other_bases, *change.history.merge_sides(change)):
        known = set(map(_breach_key, reported))
        for finding in _findings_against_base(other, only_guards=True):
            if _breach_key(finding) not in known:
                reported.append(finding)
    return reported


def _breach_key(finding: Finding) -> Hashable:
    """Return a key that is equal for one breach, from whichever base it was seen."""
    return identity_of(finding), finding.severity


def _findings_against_base(change: Change, only_guards: bool) -> list[Finding]:
    """Run the history rules against one base."""
    rule_set = rules_of(change.base, change.packs_in_use)
    rules = [rule for rule in rule_set.for_history if rule.is_guard or not only_guards]
    if isinstance(change, MergeSide):
        # A merge answers to each parent only for what it dropped.
        rules = [rule for rule in rules if rule.reports_losses]
    reported = findings(breaches(change, rules), rule_set)
    if isinstance(change, MergeSide):
        reported = [_as_dropped_by_merge(finding, change) for finding in reported]
    # These rules do not object to content that was published once and now comes back.
    sparing_rules = {rule.name for rule in rules if rule.spares_returned}
    excusable = [finding for finding in reported if finding.rule in sparing_rules]
    if excusable:
        from lorelint.engine.gating.returned import without_returned

        reported = [finding for finding in reported if finding.rule not in sparing_rules]
        reported += without_returned(excusable, change)
    if not reported:
        return []
    return amended(change, reported)


def _as_dropped_by_merge(finding: Finding, side: MergeSide) -> Finding:
    """Return a finding whose message says which merge caused the loss, by its shortened commit id."""
    merge = f"the merge {side.merge[:12]}" if side.merge else "this merge"
    lead = f"{merge} drops what was added on one of its sides ({side.parent[:12]})"
    return finding._replace(message=f"{lead}: {finding.message}")


def breaches(change: Change, rules: Iterable[HistoryRule] | None = None) -> Iterator[Hit]:
    """Yield what some history rules find. By default those are all the guards, whatever their severities."""
    comparison = Comparison(change)
    if rules is None:
        rules = guards(change)
    for rule in rules:
        for breach in rule.check(comparison):
            yield Hit(rule, breach.record, breach.problem)


def breaches_in(workspace: "Workspace") -> Iterator[Hit]:
    """Yield what history would refuse in a workspace's edits. Such a fix may have lost something."""
    if workspace.log:
        yield from breaches(Change(workspace.before, workspace.state, set(workspace.log)))


# The paths that a change touches


def changed_paths(old: Snapshot, new: Snapshot) -> set[str]:
    """Return the paths that differ between two snapshots from git, without looking into equal folders."""
    changed = set()
    folders_to_compare = [""]
    while folders_to_compare:
        folder = folders_to_compare.pop()
        old_entries = old.list(folder)
        new_entries = new.list(folder)
        for name in old_entries.keys() | new_entries.keys():
            path = join(folder, name)
            identity = old.identity(path)
            if identity is not None and identity == new.identity(path):
                continue
            entries = {old_entries.get(name), new_entries.get(name)}
            if Entry.FOLDER in entries:
                folders_to_compare.append(path)
            # A folder that both have is not listed itself, only what differs in it.
            if entries != {Entry.FOLDER}:
                changed.add(path)
    return changed


def changed_files(old: Snapshot, new: Snapshot, folder: str) -> set[str]:
    """Return the files below a folder that may differ between any two snapshots, by reading them."""
    old_entries = dict(walk(old, folder))
    new_entries = dict(walk(new, folder))

    def is_same(path: str) -> bool:
        if old_entries.get(path) is not Entry.FILE or new_entries.get(path) is not Entry.FILE:
            return False
        try:
            return old.read(path) == new.read(path)
        except Malformed:
            return False

    return {path for path in old_entries.keys() | new_entries.keys() if not is_same(path)}
