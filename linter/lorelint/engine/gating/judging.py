"""Judges a change: the history rules, and the findings that it adds."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING

from lorelint.changes.change import Change
from lorelint.changes.comparison import Comparison
from lorelint.changes.merge_sides import MergeSide
from lorelint.changes.reach import altered_units, dependent_units
from lorelint.documents.text import Malformed
from lorelint.engine.checking.lint import Hit, findings, lint
from lorelint.model import Finding, Report, in_order
from lorelint.records.dependencies import staleness
from lorelint.records.units import SettingsUnit
from lorelint.rules.history import guards
from lorelint.rules.history.excuses import amended
from lorelint.rules.rule import HistoryRule
from lorelint.rules.ruleset import rules_of
from lorelint.sources.snapshot import Entry, Snapshot, join, walk

if TYPE_CHECKING:
    from lorelint.editing.workspace import Workspace


def changed_paths(old: Snapshot, new: Snapshot) -> set[str]:
    """The paths that differ between two snapshots from git. A folder that both have is not looked into."""
    found, pending = set(), [""]
    while pending:
        folder = pending.pop()
        before, after = old.list(folder), new.list(folder)
        for name in before.keys() | after.keys():
            path = join(folder, name)
            identity = old.identity(path)
            if identity is None or identity != new.identity(path):
                entries = {before.get(name), after.get(name)}
                if Entry.FOLDER in entries:
                    pending.append(path)
                if entries != {Entry.FOLDER}:
                    found.add(path)
    return found


def changed_files(old: Snapshot, new: Snapshot, folder: str) -> set[str]:
    """The files below a folder that may differ between any two snapshots, found by reading them."""
    before, after = dict(walk(old, folder)), dict(walk(new, folder))

    def is_same(path: str) -> bool:
        with suppress(Malformed):
            return before.get(path) is after.get(path) is Entry.FILE and old.read(path) == new.read(path)
        return False

    return {path for path in before.keys() | after.keys() if not is_same(path)}


def breaches(change: Change, rules: Iterable[HistoryRule] | None = None) -> Iterator[Hit]:
    """What some history rules find: by default all the guards, whatever their severities."""
    if rules is None:
        rules = guards(change)
    comparison = Comparison(change)
    return (Hit(rule, *breach) for rule in rules for breach in rule.check(comparison))


def breaches_in(workspace: "Workspace") -> Iterator[Hit]:
    """What history would refuse in a workspace's changes. A fix that it refuses may have lost something."""
    if workspace.log:
        yield from breaches(Change(workspace.before, workspace.state, set(workspace.log), lambda *_: ""))


def _as_dropped(finding: Finding, side: MergeSide) -> Finding:
    merge = f"the merge {side.merge[:12]}" if side.merge else "this merge"
    lead = f"{merge} drops what was added on one of its sides ({side.parent[:12]})"
    return finding._replace(message=f"{lead}: {finding.message}")


def _against_base(change: Change, only_guards: bool) -> list[Finding]:
    rules = rules_of(change.base, change.packs_in_use)
    active = [rule for rule in rules.for_history if not only_guards or rule.is_guard]
    if isinstance(change, MergeSide):
        active = [rule for rule in active if rule.reports_losses]
    found = findings(breaches(change, active), rules)
    if isinstance(change, MergeSide):
        found = [_as_dropped(finding, change) for finding in found]
    sparing = {rule.name for rule in active if rule.spares_returned}
    doubtful = [finding for finding in found if finding.rule in sparing]
    if doubtful:
        from lorelint.engine.gating.returned import without_returned

        found = [finding for finding in found if finding.rule not in sparing]
        found += without_returned(doubtful, change)
    return amended(change, found) if found else []


def _subject(finding: Finding) -> Hashable:
    return finding.rule, finding.path, finding.field, finding.offending, finding.severity


def history_findings(change: Change, only_guards: bool = False) -> list[Finding]:
    """Run the history rules against every merge base, and against the sides of the change's merges.

    Severities are the base's, and no comment silences them. Findings that are amended are notes.
    """
    found = _against_base(change, only_guards)
    for other in (*change.history.other_bases, *change.history.merge_sides(change)):
        known = set(map(_subject, found))
        more = _against_base(other, only_guards=True)
        found += [finding for finding in more if _subject(finding) not in known]
    return found


def _not_in_base(found: list[Finding], change: Change) -> list[Finding]:
    """Return the findings less those that one base had, and those in what comes back."""
    from lorelint.engine.gating.baseline import new_findings
    from lorelint.engine.gating.returned import without_returned

    new = new_findings(found, change)
    # What comes back is taken out first, or its fault could use up the base's finding for a like one.
    paths = {finding.path for finding in new}
    suspects = [finding for finding in found if finding.path in paths]
    rest = without_returned(suspects, change)
    if len(rest) == len(suspects):
        return new
    others = [finding for finding in found if finding.path not in paths]
    return new_findings(others + rest, change)


def _there_before_their_check(found: list[Finding], change: Change) -> set[Finding]:
    """Return the findings that were in the files already when the check for them was turned on."""
    from lorelint.engine.gating.adoption import newly_checked, under_new_settings
    from lorelint.engine.gating.baseline import new_findings

    adopted = newly_checked(found, change)
    old: set[Finding] = set()
    for earlier in chain([change], change.history.before_new_settings(change)):
        if old.issuperset(adopted):
            break
        unchecked = newly_checked(adopted, earlier)
        old |= set(unchecked) - set(new_findings(unchecked, under_new_settings(earlier)))
    return old


def _added(found: list[Finding], change: Change) -> list[Finding]:
    """Return the findings that no merge base had, under its own settings or under the new ones."""
    new = set(found)
    for from_base in (change, *change.history.other_bases):
        if new:
            new &= set(_not_in_base(found, from_base))
        if new and not from_base.keeps_settings:
            new -= _there_before_their_check(found, from_base)
    return [finding for finding in found if finding in new]


def judge(
    change: Change, everything: bool = False, progress: Callable[[int, int], None] | None = None
) -> Report:
    """The history findings, and those that the base lacks. With `everything`, the old ones too."""
    altered = change.head.units if everything else altered_units(change)
    units = altered if everything else [*altered, *dependent_units(change, altered)]
    is_stale = staleness(change.base, lambda path: not change.is_untouched(path))
    files, found = 0, []
    for done, unit in enumerate(units):
        if isinstance(unit, SettingsUnit) and change.keeps_settings and not everything:
            continue  # It may read a whole collection.
        result = lint(change.head, unit)
        files += result.files
        if done < len(altered) or (result.findings and is_stale(result.dependencies)):
            found += result.findings
        if progress:
            progress(done + 1, len(units))
    found = list(dict.fromkeys(found))
    if found and not everything:
        found = _added(found, change)
    return Report(files, in_order(found + history_findings(change)))
