"""Applies fixes in rounds until none is left."""

from collections.abc import Callable, Collection, Iterator, Set

from lorelint.documents.values import WAS
from lorelint.editing.steps import ReplaceText, SetField
from lorelint.editing.workspace import Workspace
from lorelint.engine.checking.lint import Checked, Hit, check_unit, findings
from lorelint.engine.fixing.applier import FixApplier
from lorelint.model import Refused, Report, in_order
from lorelint.records.dependencies import changed_by, staleness
from lorelint.rules.rule import SAFE, Rule
from lorelint.rules.ruleset import rules_of
from lorelint.sources.snapshot import entry_at, is_under

_MOST_FIXES_OF_A_PLACE = 12
SPLIT_OFF = "split off"


class FixLoop:
    """Mends a workspace at `paths`, or everywhere. `only` picks rules; `spared` files are left as they are.

    Afterwards `done` has the rules that were applied at each path, `made` the file that each new or
    renamed one came from, and `failed` the reason for each fix that could not be made. `stand_ins` has
    the path and field of each value that was guessed.
    """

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
        self.workspace, self._asked, self._only, self._unsafe = workspace, set(paths), only, unsafe
        self._spared, self._progress = spared, progress
        self._seen: dict[str, Checked] = {}
        self._tries: dict[object, int] = {}
        self._looked_at = 0
        self.done: dict[str, list[str]] = {}
        self.made: dict[str, str] = {}
        self.failed: dict[tuple[str, str], str] = {}
        self.stand_ins: list[tuple[str, str]] = []

    def _look(self) -> None:
        """Checks each unit that the latest changes bear on."""
        state, seen = self.workspace.state, self._seen
        is_stale = staleness(state, changed_by(self.workspace.log[self._looked_at :]))
        self._looked_at, self._seen = len(self.workspace.log), {}
        units = state.units_at(list(self._asked)) if self._asked else state.units
        only = (lambda path: is_under(path, self._asked)) if self._asked else None
        for done, unit in enumerate(units):
            known = seen.get(unit.key)
            is_current = known and not is_stale(known.dependencies)
            self._seen[unit.key] = known if known and is_current else check_unit(state, unit, only)
            if self._progress:
                self._progress(done + 1, len(units))

    def source(self, path: str) -> str:
        """The file, as the run found it, that a path goes back to."""
        while path in self.made:
            path = self.made[path]
        return path

    def hits(self) -> Iterator[Hit]:
        return (hit for seen in self._seen.values() for hit in seen.hits)

    def _is_wanted(self, hit: Hit) -> bool:
        fix = hit.problem.fix
        return (
            fix is not None
            and (fix.safe or self._unsafe)
            and self._only(hit.rule)
            and self._tries.get(_place(hit), 0) < _MOST_FIXES_OF_A_PLACE
            and not (self._spared and self.source(hit.record.path) in self._spared)
        )

    def _round(self) -> list[list[Hit]]:
        """The fixes that are due, by file."""
        wanted = [hit for hit in self.hits() if self._is_wanted(hit)]
        stage = min(map(_stage, wanted), default=0)
        by_file: dict[str, list[Hit]] = {}
        for hit in wanted:
            if _stage(hit) == stage:
                by_file.setdefault(hit.record.path, []).append(hit)
        return [[*filter(_reshapes, found)][:1] or found for found in by_file.values()]

    def _apply_together(self, applier: FixApplier, hits: list[Hit]) -> bool:
        """Whether a file's fixes could be made in one go, which a file of many records needs to be quick."""
        fixes = [
            (hit.record, fix)
            for hit in hits
            if (fix := hit.problem.fix) and isinstance(fix.steps[0], SetField | ReplaceText)
        ]
        if not hits[0].record.kind.collection or len(fixes) < len(hits):
            return False
        try:
            applier.apply_together(fixes)
        except Refused:
            return False
        self._tries.update({place: self._tries.get(place, 0) + 1 for place in map(_place, hits)})
        self.done.setdefault(hits[0].record.path, []).extend(hit.rule.name for hit in hits)
        return True

    def _apply(self, applier: FixApplier, hit: Hit) -> None:
        path, rule = hit.record.path, hit.rule.name
        self._tries[_place(hit)] = self._tries.get(_place(hit), 0) + 1
        try:
            made = applier.apply(hit.record, hit.problem.fix) if hit.problem.fix else []
        except Refused as refusal:
            self._tries[_place(hit)], self.failed[path, rule] = _MOST_FIXES_OF_A_PLACE, str(refusal)
            return
        self.stand_ins += ((path, field) for field in _guessed(hit))
        self.made |= dict.fromkeys(made, path)
        if self._asked:
            self._asked.update(made)
        if made and entry_at(self.workspace.overlay, path) is None:
            self.done[made[0]] = self.done.pop(path, [])
        if _reshapes(hit):
            self.done |= {part: [SPLIT_OFF] for part in made}
        self.done.setdefault(made[0] if made and not _reshapes(hit) else path, []).append(rule)

    def run(self) -> "FixLoop":
        self._look()
        while due := self._round():
            applier = FixApplier(self.workspace)
            for hits in due:
                for hit in () if self._apply_together(applier, hits) else hits:
                    self._apply(applier, hit)
            self._look()
        return self

    def report(self) -> Report:
        """What `check` would say of the result."""
        found = dict.fromkeys(findings(self.hits(), rules_of(self.workspace.state)))
        return Report(sum(seen.files for seen in self._seen.values()), in_order(list(found)))


def _place(hit: Hit) -> object:
    return hit.record.path, hit.record.position, hit.rule.name, hit.problem.place.keys


def _guessed(hit: Hit) -> list[str]:
    steps = hit.problem.fix.steps if hit.problem.fix else ()
    names = (str(step.keys[0]) for step in steps if isinstance(step, SetField))
    return [name.removeprefix(WAS) for name in names if name.startswith(WAS)]


def _stage(hit: Hit) -> int:
    return (hit.rule.repair or SAFE).stage


def _reshapes(hit: Hit) -> bool:
    return bool(hit.problem.fix and hit.problem.fix.reshapes)
