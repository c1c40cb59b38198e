"""Judges a change: the history rules, and the findings that it adds."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from lorelint.engine.lint import Hit, finding, lint, severity
from lorelint.lore.prose import composed
from lorelint.model import Finding, Report, Severity, in_order
from lorelint.records.ledger import Ledger
from lorelint.records.units import Folder, Unit
from lorelint.rules.history.change import Change
from lorelint.rules.history.excuses import amended
from lorelint.rules.history.settings import RULES
from lorelint.sources.snapshot import Entry, Snapshot, join

if TYPE_CHECKING:
    from lorelint.engine.workspace import Workspace


def differing(old: Snapshot, new: Snapshot) -> set[str]:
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


def breaches(change: Change) -> Iterator[Hit]:
    """What the history rules find, whatever their severities."""
    for rule in RULES:
        yield from (Hit(rule, *breach) for breach in rule.check(change))


def breaches_in(workspace: "Workspace") -> Iterator[Hit]:
    """What history would refuse in a workspace's changes. A fix that it refuses may have lost something."""
    if workspace.log:
        yield from breaches(Change(workspace.before, workspace.world, set(workspace.log), lambda *_: ""))


def history_findings(change: Change) -> list[Finding]:
    """Severities are the base's, and no comment silences them. Those that are amended are notes."""
    found = []
    for hit in breaches(change):
        if (level := severity(hit.rule, change.then.settings)) is not Severity.OFF:
            found.append(finding(hit, level))
    return amended(change, found) if found else []


def _bears_on_others(change: Change, old: Folder, new: Folder) -> bool:
    """Whether a folder changed in a way that can give another folder a new finding."""
    if old.path != new.path or not new.files or old.is_blocked:
        return True
    if not change.is_untouched(old.soul_path) and new.fact("alive") is True and old.fact("alive") is not True:
        return True
    for file in old.files:
        if file.kind is old.memory_kind and not change.is_untouched(file.path):
            was, now = old.read(file), new.memory(composed(file.name))
            if now is None or was.prose is None or was.get("origin") != now.get("origin"):
                return True
    return False


def _units_to_check(change: Change) -> list[Unit]:
    """Every unit in which the change can have added a finding."""
    head, touched = change.head, change.touched
    if touched is None or not change.keeps_settings:
        return head.units
    folders = change.touched_folders(head)
    if len(folders) != len(change.folders) or any(
        _bears_on_others(change, *pair) for pair in change.folders.items()
    ):
        return head.units
    has_removed = any(head.entry(path) is not Entry.FILE for path in touched)

    def is_needed(unit: Unit) -> bool:
        if unit.files[0].kind.collection:
            return has_removed or not change.is_untouched(unit.path)
        rests_on_itself = isinstance(unit, Ledger) or unit.path in (head.anchor_folder, head.amendments_path)
        return not (rests_on_itself and change.is_untouched(unit.path))

    return [*folders, *filter(is_needed, head.other_units)]


def judge(
    change: Change, everything: bool = False, progress: Callable[[int, int], None] | None = None
) -> Report:
    """The history findings, and those that the base lacks. With `everything`, the old ones too."""
    change.head.base = change.then
    units = change.head.units if everything else _units_to_check(change)
    files, found = 0, []
    for done, unit in enumerate(units):
        result = lint(unit)
        files += result.files
        found += result.findings
        if progress:
            progress(done + 1, len(units))
    found = list(dict.fromkeys(found))
    if found and not everything:
        from lorelint.engine.old_faults import without_old

        found = without_old(found, change)
    return Report(files, in_order(found + history_findings(change)))
