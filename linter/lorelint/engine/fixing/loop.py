"""Applies fixes in rounds until none is left."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Set

from lorelint.editing.steps import Fix, ReplaceText, SetField
from lorelint.editing.workspace import Workspace
from lorelint.engine.checking.lint import Checked, Hit, check_unit, findings
from lorelint.engine.fixing.applier import FixApplier
from lorelint.groups import grouped
from lorelint.model import Refused, Report, in_order
from lorelint.records.dependencies import changed_by, staleness
from lorelint.rules.rule import SAFE, Rule
from lorelint.rules.ruleset import rules_of
from lorelint.sources.snapshot import entry_at, is_under

# This ends the loop even if two fixes undo each other.
_MOST_FIXES_OF_A_PLACE = 12
SPLIT_OFF = "split off"
"""Stands in `FixLoop.done`, in place of a rule, for a file that was split off from another."""


def _fix_of(hit: Hit) -> Fix:
    assert hit.problem.fix
    return hit.problem.fix


def _attempt_key(hit: Hit) -> object:
    """Return a key that is equal for the same problem in a later round, by which attempts are counted.

    It has the file, the record in it, the rule and the field. It has no offsets, which fixes move.
    """
    return hit.record.path, hit.record.position, hit.rule.name, hit.problem.place.keys


def _stage(hit: Hit) -> int:
    """Return when a hit's fix is due. It waits until no fix of a lower stage is left."""
    return (hit.rule.repair or SAFE).stage


def _next_fixes(hits: list[Hit]) -> list[Hit]:
    """Return those of one file's hits whose fixes are applied in this round."""
    for hit in hits:
        if _fix_of(hit).reshapes:
            # Reshaping moves every position, so the others wait for the next round.
            return [hit]
    return hits


class FixLoop:
    """Fixes a workspace at `paths`, or everywhere. `only` picks rules; `spared` files are left alone."""

    def __init__(
        self,
        workspace: Workspace,
        paths: Collection[str] = (),
        *,
        only: Callable[[Rule], bool] = lambda _: True,
        unsafe: bool = False,
        spared: Set[str] = frozenset(),
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        self.workspace = workspace
        self.applied: list[Hit] = []
        """The hits whose fixes were made, in order."""
        self.done: dict[str, list[str]] = {}
        """By the path that a file has now, the names of the rules whose fixes were made there."""
        self.made: dict[str, str] = {}
        """By the path of each new or renamed file, the path of the file that it came from."""
        self.failed: dict[tuple[str, str], str] = {}
        """By a path and a rule's name, the reason why a fix could not be made."""
        self._paths = set(paths)
        self._only = only
        self._unsafe = unsafe
        self._spared = spared
        self._progress = progress
        self._results: dict[str, Checked] = {}
        self._attempts: Counter[object] = Counter()
        self._checked_log_length = 0

    def run(self) -> "FixLoop":
        """Check and fix in turn until no wanted fix is left."""
        while True:
            self._check()
            due = self._due_by_file()
            if not due:
                return self
            applier = FixApplier(self.workspace)
            for hits in due:
                if not self._apply_together(applier, hits):
                    for hit in hits:
                        self._apply(applier, hit)

    def source(self, path: str) -> str:
        """Return the path, as it was before the run, of the file that a path goes back to."""
        while path in self.made:
            path = self.made[path]
        return path

    def hits(self) -> Iterator[Hit]:
        """Yield what the latest check found."""
        for result in self._results.values():
            yield from result.hits

    def report(self) -> Report:
        """Return what `check` would say of the result."""
        # A file that is in two units may have the same finding in both.
        remaining = dict.fromkeys(findings(self.hits(), rules_of(self.workspace.state)))
        file_count = sum(result.files for result in self._results.values())
        return Report(file_count, in_order(list(remaining)))

    def _is_asked_for(self, path: str) -> bool:
        return is_under(path, self._paths)

    def _check(self) -> None:
        """Check each unit that is new, or that the changes since the last check bear on."""
        state = self.workspace.state
        changed_paths = self.workspace.log[self._checked_log_length :]
        self._checked_log_length = len(self.workspace.log)
        is_stale = staleness(state, changed_by(changed_paths))
        if self._paths:
            units = state.units_at(list(self._paths))
            is_wanted = self._is_asked_for
        else:
            units = state.units
            is_wanted = None
        results = {}
        for number, unit in enumerate(units, start=1):
            result = self._results.get(unit.key)
            if result is None or is_stale(result.dependencies):
                result = check_unit(state, unit, is_wanted)
            results[unit.key] = result
            if self._progress:
                self._progress(number, len(units))
        self._results = results

    def _is_wanted(self, hit: Hit) -> bool:
        """Return whether a hit has a fix that this run may make, and has not tried too often."""
        fix = hit.problem.fix
        return (
            fix is not None
            and (fix.safe or self._unsafe)
            and self._only(hit.rule)
            and self._attempts[_attempt_key(hit)] < _MOST_FIXES_OF_A_PLACE
            and self.source(hit.record.path) not in self._spared
        )

    def _due_by_file(self) -> list[list[Hit]]:
        """Return the hits whose fixes this round makes: those of the earliest stage that has any."""
        wanted = [hit for hit in self.hits() if self._is_wanted(hit)]
        stage = min(map(_stage, wanted), default=0)
        due = [hit for hit in wanted if _stage(hit) == stage]
        return [_next_fixes(hits) for hits in grouped(due, lambda hit: hit.record.path).values()]

    def _apply_together(self, applier: FixApplier, hits: list[Hit]) -> bool:
        """Make a collection file's fixes in one edit, and return whether that worked.

        One edit for each fix would parse a file of many records again each time.
        """
        record = hits[0].record
        if not record.kind.collection:
            return False
        if not all(isinstance(_fix_of(hit).steps[0], SetField | ReplaceText) for hit in hits):
            return False
        try:
            applier.apply_together([(hit.record, _fix_of(hit)) for hit in hits])
        except Refused:
            return False
        # All the links of a body have one key, and together they count as one attempt.
        self._attempts.update({_attempt_key(hit) for hit in hits})
        self.applied += hits
        self.done.setdefault(record.path, []).extend(hit.rule.name for hit in hits)
        return True

    def _apply(self, applier: FixApplier, hit: Hit) -> None:
        """Make one fix, and note what it did or why it was refused."""
        self._attempts[_attempt_key(hit)] += 1
        try:
            new_paths = applier.apply(hit.record, _fix_of(hit))
        except Refused as refusal:
            # Use up its attempts, so that it is not tried again.
            self._attempts[_attempt_key(hit)] = _MOST_FIXES_OF_A_PLACE
            self.failed[hit.record.path, hit.rule.name] = str(refusal)
            return
        self.applied.append(hit)
        self.made.update(dict.fromkeys(new_paths, hit.record.path))
        if self._paths:
            # A file that a fix made is checked and fixed too, though nobody asked for it by name.
            self._paths.update(new_paths)
        self._note_done(hit, new_paths)

    def _note_done(self, hit: Hit, new_paths: list[str]) -> None:
        """Note a fix under the file that it made, or else under the one that it changed or split."""
        path = hit.record.path
        was_moved = bool(new_paths) and entry_at(self.workspace.overlay, path) is None
        if was_moved:
            self.done[new_paths[0]] = self.done.pop(path, [])
        if _fix_of(hit).reshapes:
            # A fix that reshapes its file and makes others has split it.
            for part in new_paths:
                self.done[part] = [SPLIT_OFF]
        elif new_paths:
            path = new_paths[0]
        self.done.setdefault(path, []).append(hit.rule.name)
