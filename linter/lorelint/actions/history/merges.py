"""Reads merges from git, each as one change for every parent."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from lorelint.actions.history.roots import project_in
from lorelint.changes.change import Change
from lorelint.changes.merge_sides import MergeSide
from lorelint.engine.gating.judging import changed_paths
from lorelint.records.config import Config
from lorelint.records.state import State
from lorelint.sources.git.checkout import Checkout
from lorelint.sources.git.objects import Objects
from lorelint.sources.git.repository import Repository
from lorelint.sources.git.revisions import merge_bases
from lorelint.sources.snapshot import Snapshot

Commands = Callable[[Checkout], Callable[[str, str], str]]
"""Gives a `Change.command` for the change from a parent."""


class Merge(NamedTuple):
    """A merge commit. One that is still being made has no `id`."""

    id: str | None
    parents: Sequence[str]


def merges_in(git: Repository, *revisions: str) -> list[Merge]:
    """List the merges that `git rev-list` finds for these arguments, newest first."""
    rows = git.ask("rev-list", "--merges", "--parents", *revisions, "--") or ""
    merges = []
    for row in rows.splitlines():
        commit, *parents = row.split()
        merges.append(Merge(commit, parents))
    return merges


def project_under(objects: Objects, commit: str | None, later: Checkout | None, config: Config) -> Checkout:
    """Return the project's files in a commit, which may be older than its settings.

    To search for a project that has moved takes a walk through every file, so it comes second.
    """
    prefix = later.prefix if later else objects.repository.prefix
    files = Checkout.of(objects, commit).at(prefix).on_demand()
    if State(files, config).has_content():
        return files
    return project_in(objects, commit, later).on_demand()


def _no_command(verb: str, path: str) -> str:
    return ""


def dropping_sides(
    objects: Objects,
    config: Config,
    merge: Merge,
    result: State,
    commands: Commands | None = None,
    view: Callable[[Checkout], Snapshot] = lambda version: version,
) -> Iterator[MergeSide]:
    """Yield the change from each parent of which a merge dropped an addition, judged under `config`.

    `result` is what the merge made: its commit, the index or the work tree.
    Each commit is read through `view`.
    """
    merged = result.snapshot if isinstance(result.snapshot, Checkout) else None
    if merged and view(merged) is not merged:
        result = State(view(merged), config)
    states = {parent: project_under(objects, parent, merged, config) for parent in merge.parents}
    bases_by_pair: dict[frozenset[str], list[str]] = {}
    for parent, version in states.items():
        others = [other for other in states if other != parent]
        files = view(version)
        touched = changed_paths(files, result.snapshot) if merged else None
        if not others or touched == set():
            continue
        # With two parents, both have the same merge bases.
        key = frozenset(states if len(others) == 1 else others)
        if key not in bases_by_pair:
            bases_by_pair[key] = merge_bases(objects.repository, parent, others)
        state = State(files, config)
        rewinds = []
        # Where the parents share no history, each added all that it has.
        bases: Sequence[str | None] = bases_by_pair[key]
        for base in bases or [None]:
            fork = view(project_under(objects, base, version, config))
            rewinds.append(Change(state, State(fork, config), changed_paths(files, fork), _no_command))
        if touched is not None and any(touched.isdisjoint(rewind.touched or ()) for rewind in rewinds):
            continue
        side = MergeSide(
            state,
            result,
            touched,
            commands(version) if commands else _no_command,
            parent=parent,
            merge=merge.id,
            rewinds=rewinds,
            other_parents=[State(view(states[other]), config) for other in others],
        )
        if side.dropped:
            yield side
