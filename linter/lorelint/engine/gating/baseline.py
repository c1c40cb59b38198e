"""Tells the findings that a change adds from those that were there before it."""

import re
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from itertools import filterfalse
from typing import TYPE_CHECKING

from lorelint.changes.change import Change
from lorelint.changes.lineage import gained_a_part
from lorelint.documents.field_path import undotted
from lorelint.engine.checking.lint import lint
from lorelint.engine.checking.run import check_world
from lorelint.engine.gating.unmasked import Unmasking
from lorelint.lore.prose import meaning
from lorelint.model import Finding, Severity
from lorelint.records.record import File
from lorelint.records.references import target_at
from lorelint.records.units import Unit
from lorelint.records.world import World
from lorelint.rules.ruleset import rules_of

if TYPE_CHECKING:
    from lorelint.editing.workspace import Workspace


class OldFindings:
    """An earlier state's findings, worked out only for the units that are asked about."""

    def __init__(self, world: World) -> None:
        self._then = world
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


def _unmatched(
    now: list[Finding],
    before: list[Finding],
    mark: Callable[[Finding], str],
    old_marks: Callable[[Finding], Iterable[str]],
) -> list[Finding]:
    """Each earlier finding answers for one with its rule and field, and with one of its marks.

    By choice, that is one on a line that reads the same.
    """

    def identity(finding: Finding, mark: str) -> Hashable:
        return finding.rule, re.sub(r"\[\d+\]", "", finding.field or ""), mark

    left: dict[Hashable, list[int]] = {}
    for index, old in enumerate(before):
        for key in {identity(old, each) for each in old_marks(old)}:
            left.setdefault((key, old.excerpt.strip()), []).append(index)
            left.setdefault(key, []).append(index)
    used: set[int] = set()

    def is_matched(key: Hashable) -> bool:
        while candidates := left.get(key):
            if (index := candidates.pop()) not in used:
                used.add(index)
                return True
        return False

    rest = [each for each in now if not is_matched((identity(each, mark(each)), each.excerpt.strip()))]
    return [each for each in rest if not is_matched(identity(each, mark(each)))]


def _offending_now(change: Change, file: File | None, old: Finding) -> Iterable[str]:
    """A finding's offending text as it was, and as it reads after the change's renamings."""
    text, target = old.offending, file and target_at(file.kind, undotted(old.field))
    followed = change.values_now(target, text, old.path)[0] if target else text
    return map(meaning, (text, followed, change.new_ids.get(text, text)))


def new_findings(findings: list[Finding], change: Change) -> list[Finding]:
    """The findings that the base neither had, nor hid behind a fault that is now repaired."""
    base, rules, by_source = (
        OldFindings(change.base),
        rules_of(change.config).by_name,
        dict[str, list[Finding]](),
    )
    for each in findings:
        by_source.setdefault(change.path_before(each.path) or each.path, []).append(each)
    found = []
    for source, now in by_source.items():
        shared = (each for each in now if rules[each.rule].masking.is_once_per_file)
        found += (glued := [each for each in shared if gained_a_part(change, source, each.path)])
        before, now = base.at(source), [each for each in now if each not in glued]
        file = change.base.file(source) if change.base.entry(source) else None
        rest = _unmatched(
            now, before, lambda new: meaning(new.offending), partial(_offending_now, change, file)
        )
        found += filterfalse(Unmasking(change, file, before).explains, rest) if file else rest
    return found


def new_errors(workspace: "Workspace") -> list[Finding]:
    """The errors in the files that a command changed, less those that they had.

    A command may reword what is at fault, as a renaming does, so here it is enough that the file is the same.
    """

    def errors(world: World, paths: list[str]) -> list[Finding]:
        found = check_world(world, paths).findings if paths else ()
        return [each for each in found if each.severity is Severity.ERROR]

    origin = workspace.overlay.origin
    now = errors(workspace.world, [*workspace.written(), *workspace.overlay.moved])
    before = errors(workspace.before, list({origin(each.path) for each in now}))
    return _unmatched(now, before, lambda new: origin(new.path), lambda old: [old.path])
