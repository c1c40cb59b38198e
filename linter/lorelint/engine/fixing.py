"""Applies fixes in rounds until none is left."""

from collections.abc import Callable, Collection, Iterator, Set
from typing import NamedTuple

from lorelint.engine.lint import Hit, finding, hits, severity
from lorelint.engine.steps import Mender
from lorelint.engine.workspace import Workspace
from lorelint.model import Refused, Report, in_order
from lorelint.records.world import EVERYTHING, is_under
from lorelint.rules.rule import RenameField, Rewrite
from lorelint.sources.snapshot import with_parents

# Each waits for those before it: a file is renamed once every reference to it can be read, a rumor
# is made of a sound memory, and nothing fades while something that echoes it is still to come.
_LATER = ("bad-file-name", "missing-rumor", "reactivation-due", "fade-due")
_MOST_FIXES_OF_A_PLACE = 12
SPLIT_OFF = "split off"


class _Seen(NamedTuple):
    files: int
    hits: list[Hit]
    rests_on: set[str]


class Mending:
    """Mends a workspace at `paths`, or everywhere. `only` names rules; `spared` files are left as they are.

    Afterwards `done` has the rules that were applied at each path, `made` the file that each new or
    renamed one came from, and `failed` the reason for each fix that could not be made.
    """

    def __init__(
        self,
        workspace: Workspace,
        paths: Collection[str] = (),
        *,
        only: Collection[str] = (),
        unsafe: bool = False,
        spared: Set[str] = frozenset(),
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        self.workspace, self._asked, self._only, self._unsafe = workspace, set(paths), only, unsafe
        self._spared, self._progress = spared, progress
        self._seen: dict[tuple[str, str], _Seen] = {}
        self._tries: dict[object, int] = {}
        self._looked_at = 0
        self.done: dict[str, list[str]] = {}
        self.made: dict[str, str] = {}
        self.failed: dict[tuple[str, str], str] = {}

    def _look(self) -> None:
        """Checks each unit that the latest changes bear on."""
        world, changed = self.workspace.world, with_parents(self.workspace.log[self._looked_at :])
        if changed:
            changed.add(EVERYTHING)
        self._looked_at = len(self.workspace.log)
        units = world.units_at(list(self._asked)) if self._asked else world.units
        for done, unit in enumerate(units):
            key = type(unit).__name__, unit.path
            if key not in self._seen or not changed.isdisjoint(self._seen[key].rests_on):
                world.consulted.clear()
                found = hits(unit, (lambda path: is_under(path, self._asked)) if self._asked else None)
                self._seen[key] = _Seen(*found, {unit.path, *world.consulted})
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
            and (not self._only or hit.rule.name in self._only)
            and self._tries.get(_place(hit), 0) < _MOST_FIXES_OF_A_PLACE
            and not (self._spared and self.source(hit.record.path) in self._spared)
        )

    def _round(self) -> list[Hit]:
        wanted = [hit for hit in self.hits() if self._is_wanted(hit)]
        stage = min(map(_stage, wanted), default=0)
        by_file: dict[str, list[Hit]] = {}
        for hit in wanted:
            if _stage(hit) == stage:
                by_file.setdefault(hit.record.path, []).append(hit)
        # After a file is rebuilt or a field renamed, its other fixes may no longer be right.
        return [hit for found in by_file.values() for hit in [*filter(_reshapes, found)][:1] or found]

    def _apply(self, mender: Mender, hit: Hit) -> None:
        path, rule = hit.record.path, hit.rule.name
        self._tries[_place(hit)] = self._tries.get(_place(hit), 0) + 1
        try:
            made = mender.apply(hit.record, hit.problem.fix) if hit.problem.fix else []
        except Refused as refusal:
            self._tries[_place(hit)], self.failed[path, rule] = _MOST_FIXES_OF_A_PLACE, str(refusal)
            return
        self.made |= dict.fromkeys(made, path)
        if self._asked:
            self._asked.update(made)
        if rule == "bad-file-name":
            self.done[made[0]] = self.done.pop(path, [])
        if rule == "multiple-memories":
            self.done |= {part: [SPLIT_OFF] for part in made}
        self.done.setdefault(made[0] if made and rule in _LATER else path, []).append(rule)

    def run(self) -> "Mending":
        self._look()
        while due := self._round():
            mender = Mender(self.workspace)
            for hit in due:
                self._apply(mender, hit)
            self._look()
        return self

    def report(self) -> Report:
        """What `check` would say of the result."""
        settings = self.workspace.config.settings
        findings = dict.fromkeys(finding(hit, severity(hit.rule, settings)) for hit in self.hits())
        return Report(sum(seen.files for seen in self._seen.values()), in_order(list(findings)))


def _place(hit: Hit) -> object:
    return hit.record.path, hit.rule.name, hit.problem.place.keys


def _stage(hit: Hit) -> int:
    return _LATER.index(hit.rule.name) + 1 if hit.rule.name in _LATER else 0


def _reshapes(hit: Hit) -> bool:
    return bool(hit.problem.fix and isinstance(hit.problem.fix.steps[0], Rewrite | RenameField))
