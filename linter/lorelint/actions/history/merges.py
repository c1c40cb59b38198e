"""Reads merges from git, each as one change for every parent."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from lorelint.actions.history.roots import project_in
from lorelint.changes.change import Change, Command, no_command
from lorelint.changes.merge_sides import MergeSide
from lorelint.engine.gating.judging import changed_paths
from lorelint.records.config import Config
from lorelint.records.state import State
from lorelint.sources.git.checkout import Checkout
from lorelint.sources.git.objects import Objects
from lorelint.sources.git.repository import Repository
from lorelint.sources.git.revisions import merge_bases
from lorelint.sources.snapshot import Snapshot

Commands = Callable[[Checkout], Command]
"""Gives a `Change.command` for the change from a parent."""
View = Callable[[Checkout], Snapshot]
"""Gives a commit's files as they are to be compared, such as under today's paths."""


class Merge(NamedTuple):
    """A merge commit. One that is still being made has no `id`."""

    id: str | None
    parents: Sequence[str]


def merges_in(git: Repository, *revisions: str) -> list[Merge]:
    """Return the merges that `git rev-list` finds for these arguments, newest first."""
    output = git.ask("rev-list", "--merges", "--parents", *revisions, "--") or ""
    merges = []
    for line in output.splitlines():
        commit, *parents = line.split()
        merges.append(Merge(commit, parents))
    return merges


def project_under(objects: Objects, commit: str | None, later: Checkout | None, config: Config) -> Checkout:
    """Return the project's files in a commit, looking for those that `config` describes.

    The project's folder in `later`, or else today's, is tried first. Searching for a project that has moved
    takes a walk through every file.
    """
    prefix = later.prefix if later else objects.repository.prefix
    files = Checkout.of(objects, commit).at(prefix).on_demand()
    if State(files, config).has_content():
        return files
    return project_in(objects, commit, later).on_demand()


def dropping_sides(
    objects: Objects,
    config: Config,
    merge: Merge,
    result: State,
    commands: Commands = lambda parent: no_command,
    view: View = lambda files: files,
) -> Iterator[MergeSide]:
    """Yield the change from each parent of which a merge dropped an addition, judged under `config`.

    `result` is what the merge made: its commit, the index or the work tree.
    """
    reader = _MergeReader(objects, config, merge, result, commands, view)
    for parent in reader.parent_files:
        side = reader.side(parent)
        if side and side.dropped:
            yield side


class _MergeReader:
    """Compares the parents of one merge with its result, and with the commits at which they forked."""

    def __init__(
        self, objects: Objects, config: Config, merge: Merge, result: State, commands: Commands, view: View
    ) -> None:
        self._objects = objects
        self._config = config
        self._merge = merge
        self._commands = commands
        self._view = view
        self._result = result
        self._stored_result = None
        if isinstance(result.snapshot, Checkout):
            self._stored_result = result.snapshot
            shown = view(result.snapshot)
            if shown is not result.snapshot:
                self._result = State(shown, config)
        self.parent_files: dict[str, Checkout] = {}
        for parent in merge.parents:
            self.parent_files[parent] = project_under(objects, parent, self._stored_result, config)
        self._merge_bases: dict[frozenset[str], list[str]] = {}

    def _state(self, files: Checkout) -> State:
        return State(self._view(files), self._config)

    def side(self, parent: str) -> MergeSide | None:
        """Return the change from a parent to the result, or None if the paths show no loss.

        They show none if the result differs from the parent only in files that the parent had not changed.
        """
        others = [other for other in self.parent_files if other != parent]
        state = self._state(self.parent_files[parent])
        touched = None
        if self._stored_result:
            touched = changed_paths(state.snapshot, self._result.snapshot)
        if not others or touched == set():
            return None
        rewinds = [self._rewind(parent, state, fork) for fork in self._forks(parent, others)]
        if touched is not None and any(touched.isdisjoint(rewind.touched or ()) for rewind in rewinds):
            return None
        return MergeSide(
            state,
            self._result,
            touched,
            self._commands(self.parent_files[parent]),
            parent=parent,
            merge=self._merge.id,
            rewinds=rewinds,
            other_parents=[self._state(self.parent_files[other]) for other in others],
        )

    def _forks(self, parent: str, others: list[str]) -> Sequence[str | None]:
        """Return a parent's merge bases with the other parents, or `[None]` if they share no history."""
        key = frozenset(others)
        if len(others) == 1:
            key |= {parent}  # Both of two parents have the same merge bases, so git is asked once.
        if key not in self._merge_bases:
            self._merge_bases[key] = merge_bases(self._objects.repository, parent, others)
        if not self._merge_bases[key]:
            return [None]
        return self._merge_bases[key]

    def _rewind(self, parent: str, state: State, fork: str | None) -> Change:
        """Return the change from a parent back to a fork. What that loses is what the parent added."""
        at_fork = self._state(project_under(self._objects, fork, self.parent_files[parent], self._config))
        return Change(state, at_fork, changed_paths(state.snapshot, at_fork.snapshot))
