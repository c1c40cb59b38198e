"""Judges a change that git holds: what is staged, a commit, or the work tree against a commit."""

import os
import posixpath
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import filterfalse
from pathlib import Path
from typing import TYPE_CHECKING

from lorelint.actions.arguments import checked
from lorelint.actions.given import paths_given
from lorelint.actions.history.past import GitHistory
from lorelint.actions.history.roots import (
    config_of,
    has_guarded_file,
    moved_into,
    own_state,
    project_in,
)
from lorelint.changes.change import Change
from lorelint.changes.merge_sides import MergeSide
from lorelint.engine.checking.run import Progress, check_state
from lorelint.engine.gating.judging import changed_files, changed_paths, judge
from lorelint.engine.project import Project, StrPath
from lorelint.model import LoreError, Report, Severity, UsageError, argument
from lorelint.records.config import Config
from lorelint.records.record import Record
from lorelint.records.state import State
from lorelint.rules.registry import RULES
from lorelint.settings import OWN_FILE, Settings
from lorelint.settings.find import load_settings
from lorelint.sources.git import revisions
from lorelint.sources.git.checkout import Checkout, Sparse
from lorelint.sources.git.objects import Objects, hidden, index
from lorelint.sources.git.repository import GitError, Repository, repository
from lorelint.sources.overlay import Overlay
from lorelint.sources.snapshot import Entry, Snapshot, entry_at, is_under
from lorelint.wording import command_line, quoted

if TYPE_CHECKING:
    from lorelint.actions.history.merges import Merge


class _Memo(dict[str, tuple[bytes, Record]]):
    """Keeps the records of the edited files, which the comparison holds on to anyway."""

    def __init__(self, edited: set[str]) -> None:
        self._edited = edited

    def __setitem__(self, path: str, known: tuple[bytes, Record]) -> None:
        if path in self._edited:
            super().__setitem__(path, known)


def permanent_branch(objects: Objects, commit: str | None) -> str:
    """The `branch` setting of a commit. A change could name its own, and so call everything a draft."""
    try:
        return load_settings(project_in(objects, commit), RULES).branch
    except GitError:
        raise
    except LoreError:
        return Settings().branch


def _published(project: Project, objects: Objects, heads: list[str]) -> list[str]:
    """Return the published commits that a change builds on. Refuse a branch that leaves them all behind."""
    git = objects.repository
    branch = permanent_branch(objects, heads[0]) if heads else config_of(project.disk()).settings.branch
    tips = revisions.tips(git, branch)
    found = revisions.published(git, branch, tips, heads)
    if found:
        return found
    for tip in tips:
        if has_guarded_file(own_state(project_in(objects, tip))):
            start = command_line("git", "reset", "--soft", tip[:12])
            raise LoreError(
                f"This branch has no history in common with `{branch}`, so it would leave behind all that "
                "is published there.",
                hint=f"To continue from `{branch}` with your files as they are, run `{start}`.",
            )
    return heads[:1]


def _way(start: Path, goal: Path) -> str:
    """With `/`, which every shell on Windows takes too."""
    return os.path.relpath(goal, start).replace(os.sep, "/")


def _command(project: Project, git: Repository, before: Checkout, base: str, verb: str, path: str) -> str:
    """A command for a hint, which works in the folder where the writer stands."""
    # Git runs a hook from the top, and says in this variable where its own command was typed.
    here = git.top / os.environ["GIT_PREFIX"] if "GIT_PREFIX" in os.environ else project.start
    if verb == "amend":
        is_inside = here.is_relative_to(project.root)
        way = () if is_inside else ("-C", _way(here, project.root))
        file = posixpath.relpath(path, here.relative_to(project.root).as_posix()) if is_inside else path
        return command_line("lorelint", *way, "amend", file)
    holder, old = before.holder(path)
    start, new = "git", git.prefix + path
    if (inner := holder.stored.objects.repository).is_submodule:
        start = command_line("git", "-C", _way(here, inner.top))
        base, new = str(holder.stored.commit)[:12], old
    if verb == "show":
        how = "cat-file --filters" if holder.filter(old) else "show"
        return f"{start} {how} {command_line(f'{base}:{old}')}"
    is_pattern = bool(set(new) & set("*?[\\"))  # As a pattern, it could take other files along.
    magic = ":(top,literal)" if is_pattern else "" if here == git.top and not git.prefix else ":/"
    where = command_line(magic + new)
    if verb == "add":
        return f"{start} add {where}"
    nearest = next(filter(os.path.lexists, (project.root / path).parents))
    if os.path.lexists(project.root / path) or not nearest.is_dir() or new in inner.staged_paths:
        return ""  # Restoring would overwrite what stands there, on disk or in the index.
    if old == new:
        return f"{start} restore --source={base} --staged --worktree -- {where}"
    # The root has moved, and git restores a file only to the path that it has in its source.
    # The way is absolute: pasted in another folder, a relative one would write the file there.
    in_root = ("git", "-C", project.root.as_posix(), "--work-tree=.")
    source, file = f"--source={base}:{before.prefix}", f":(literal){path}" if is_pattern else path
    return f"{command_line(*in_root, 'restore', source, '--', file)} && git add {where}"


def _require_submodules(then: State, after: Snapshot, touched: set[str] | None) -> None:
    """Refuses a change to a submodule with content, if what it held before cannot be read."""
    if touched is not None and not any(then.entry(path) is Entry.SUBMODULE for path in touched):
        return
    paths = (file.path for unit in then.units for file in unit.files)
    for path in filterfalse(then.config.excludes, paths):
        if then.entry(path) is Entry.SUBMODULE and entry_at(after, path) is not Entry.SUBMODULE:
            raise GitError(
                f"What the submodule {path} held before this change is not in this clone, so the change "
                "cannot be judged. Run `git fetch` inside it, with `--unshallow` if it is shallow. "
                "To remove it, first publish a change that lists it under `exclude`."
            )


def _with_cause(report: Report, change: Change) -> Report:
    """To a check that still looks at its old place, a project that has moved seems to be deleted."""
    folder = moved_into(change.base, change.head) if report.findings else None
    if folder is None:
        return report
    message = (
        f"the whole project has moved into the folder {quoted(folder, 300)}, and lorelint is looking at its "
        "old place, so this change cannot be judged"
    )
    hint = (
        f"Run it with {quoted(command_line('-C', folder), 300)}, and add that to the hook's `args` in "
        ".pre-commit-config.yaml."
    )
    worst = max(report.findings, key=lambda each: each.severity is Severity.ERROR)
    return Report(report.files, (worst._replace(message=message, hint=hint, excerpt=""),))


class _Ending:
    """The state in which a change ends, which can be compared with any earlier commit."""

    def __init__(
        self,
        project: Project,
        objects: Objects,
        files: Snapshot,
        stored: Checkout | None,
        *,
        replaced: Collection[str],
        within: Collection[str],
        staged: bool,
        current: str | None,
    ) -> None:
        """`stored` is what git holds of `files`, all but the `replaced` paths. `current` is HEAD's commit."""
        self._project = project
        self._objects = objects
        self._files = files
        self._stored = stored
        self._replaced = replaced
        self._within = within
        self._staged = staged
        self._current = current

    def _touched(self, before: Checkout) -> set[str] | None:
        if self._within:
            touched = set(self._within)
            for folder in self._within:
                touched |= changed_files(before, self._files, folder)
            return touched
        if self._stored:
            return changed_paths(before, self._stored).union(self._replaced)
        return None

    def _commands(self, before: Checkout) -> Callable[[str, str], str]:
        commit = before.stored.commit or ""
        name = "HEAD" if commit == self._current else commit[:12]
        return partial(_command, self._project, self._objects.repository, before, name)

    def change_from(
        self,
        commit: str | None,
        config: Config | None = None,
        bases: Sequence[str] = (),
        heads: Sequence[str] = (),
    ) -> Change:
        """Return the change from a commit, under `config` or else that commit's settings.

        Given all the merge `bases` and the `heads`, the change's history has the commits between them too.
        """
        after = self._files
        before = project_in(self._objects, commit, self._stored)
        touched = self._touched(before)
        edited = {path for path in touched or () if entry_at(before, path) and entry_at(after, path)}
        then = State(before, config or config_of(before), memo=_Memo(edited) if edited else None)
        now = State(after, config or Config.of(after, RULES), memo=_Memo(edited) if edited else None)
        _require_submodules(then, after, touched)
        if self._staged:
            now.disk = cache(lambda: State(self._project.disk(), now.config))
        now.base = then
        other_bases = [self.change_from(other, config) for other in bases[1:]]
        history = _BranchHistory(before, then.config, self, list(bases), list(heads), other_bases)
        return Change(then, now, touched, self._commands(before), history=history)

    def before_new_settings(self, change: Change, bases: list[str], heads: list[str]) -> Iterator[Change]:
        """Yield the change from each commit since the bases after which the settings may have changed."""
        if not heads:
            return
        git = self._objects.repository
        path = git.prefix + (change.config.settings.file or OWN_FILE)
        rows = git.ask("rev-list", "--format=%P", *heads, "--not", *bases, "--", path) or ""
        parents = [row.split()[0] for row in rows.splitlines() if row and not row.startswith("commit ")]
        for commit in dict.fromkeys([*heads, *parents]):
            if commit not in bases:
                yield self.change_from(commit)

    def merge_sides(self, change: Change, bases: list[str], heads: list[str]) -> Iterator[Change]:
        """Yield the change from each parent of which a merge since the bases dropped an addition.

        A merge is judged under the base's settings, and under its own, which may guard more.
        """
        if self._within or not bases or set(heads) <= set(bases):
            return
        from lorelint.actions.history.merges import Merge, merges_in

        git = self._objects.repository
        merges = merges_in(git, *heads, "--not", *bases)
        if len(heads) > 1:
            merges.insert(0, Merge(None, heads))
        for merge in merges:
            for side in self._dropping_sides(change, merge, change.base.config):
                # The bases answer for a parent that is published.
                if revisions.merge_bases(git, side.parent, bases) != [side.parent]:
                    yield side
            if change.keeps_settings:
                continue
            own_config = change.config
            if merge.id:
                own_config = config_of(project_in(self._objects, merge.id, self._stored))
            if own_config.settings.file and own_config.fingerprint != change.base.config.fingerprint:
                yield from self._dropping_sides(change, merge, own_config)

    def _dropping_sides(self, change: Change, merge: "Merge", config: Config) -> Iterator[MergeSide]:
        """Yield the change from each parent of which a merge dropped an addition that is still missing."""
        from lorelint.actions.history.merges import dropping_sides, project_under

        objects = self._objects
        if merge.id is None:
            yield from dropping_sides(objects, config, merge, change.head, self._commands)
            return
        result = State(project_under(objects, merge.id, self._stored, config), config)
        for side in dropping_sides(objects, config, merge, result):
            parent = project_in(objects, side.parent, self._stored)
            yield side.until(change.head, self._touched(parent), self._commands(parent))


class _BranchHistory(GitHistory):
    """Also knows the commits between a change's merge `bases` and its `heads`."""

    def __init__(
        self,
        base: Checkout,
        config: Config,
        ending: _Ending,
        bases: list[str],
        heads: list[str],
        other_bases: list[Change],
    ) -> None:
        super().__init__(base, config)
        self._ending = ending
        self._bases = bases
        self._heads = heads
        self.other_bases = other_bases

    def merge_sides(self, change: Change) -> Iterator[Change]:
        return self._ending.merge_sides(change, self._bases, self._heads)

    def before_new_settings(self, change: Change) -> Iterator[Change]:
        return self._ending.before_new_settings(change, self._bases, self._heads)


@contextmanager
def open_change(
    project: Project,
    *,
    staged: bool = False,
    base: str | None = None,
    head: str | None = None,
    exact: bool = False,
    bases: Sequence[str] = (),
    unsaved: Snapshot | None = None,
    texts: Mapping[str, bytes] | None = None,
    within: Collection[str] = (),
    config: Config | None = None,
) -> Iterator[Change]:
    """Open a change, for as long as git can be read. By default, the work tree against what is published.

    `bases` are the commits to compare with, for a caller that knows them. `unsaved` stands in for the work
    tree. `texts` take the place of some files, in whatever the change is. With `within`, all but those paths
    counts as unchanged. `config` takes the place of every state's own settings.
    """
    git = repository(project.root)
    heads = revisions.current_heads(git) if head is None else [revisions.resolve(git, head)]
    with Objects(git) as objects:
        if bases:
            commits = list(bases)
        elif base is None:
            commits = _published(project, objects, heads)
        else:
            commits = revisions.bases_of(git, base, heads, exact)
        first = commits[0] if commits else None
        in_index = cache(lambda: Checkout(index(objects, first), git.prefix))
        stored = None
        if staged:
            stored = in_index()
        elif head is not None:
            stored = project_in(objects, heads[0])
        after: Snapshot = stored or unsaved or project.disk()
        if not stored and not within:
            after = Sparse(after, hidden(objects), in_index)
        if texts:
            after = overlay = Overlay(after)
            for path, content in texts.items():
                overlay.write(path, content)
        current = heads[0] if heads and head is None else None
        ending = _Ending(
            project,
            objects,
            after,
            stored,
            replaced=texts or (),
            within=within,
            staged=staged,
            current=current,
        )
        yield ending.change_from(first, config, commits, heads)


def report_on(
    project: Project, change: Change, everything: bool = False, progress: Progress | None = None
) -> Report:
    """Judge an open change. Raise `LoreError` if neither of its states has anything to check."""
    if not (change.head.has_content() or change.base.has_content()):
        raise project.no_content(change.head)
    return _with_cause(judge(change, everything, progress), change)


def judge_text(
    project: Project,
    path: str,
    content: bytes,
    *,
    staged: bool,
    base: str | None,
    exact: bool,
    everything: bool,
) -> Report:
    """A change's findings in one file, given these bytes, and those that the bytes cause in other files.

    The report counts no file if lorelint reads none at that path.
    """
    opened = partial(open_change, project, staged=staged, base=base, exact=exact)
    with opened(texts={path: content}) as change:
        found = judge(change, everything).findings
        files = check_state(change.head, [path]).files
    if any(each.path != path for each in found):
        with opened() as change:
            anyway = set(judge(change, everything).findings)
        found = tuple(each for each in found if each.path == path or each not in anyway)
    return Report(files, found)


@checked
def check_change(
    root: StrPath = ".",
    paths: Sequence[StrPath] = (),
    *,
    staged: bool = False,
    base: str | None = None,
    head: str | None = None,
    exact: bool = False,
    everything: bool = False,
    progress: Progress | None = None,
) -> Report:
    """Judges a change by the history rules, and by the findings that it adds.

    The change is the index if `staged`, the commit `head`, or else the work tree. It is compared with
    its merge base with `base` (with `base` itself if `exact`), or else with what is published.
    `everything` adds the findings that the base had. Raises `LoreError` if git cannot be read.
    """
    if base is None and (head is not None or exact):
        raise UsageError(f"{argument('head')} and {argument('exact')} need {argument('base')}.", field="base")
    if staged and head is not None:
        message = f"The change is either {argument('staged')} or {argument('head')}, not both."
        raise UsageError(message, field="head")
    project = Project(root)
    with open_change(project, staged=staged, base=base, head=head, exact=exact) as change:
        asked = paths_given(project, paths, change.base, change.head)
        report = report_on(project, change, everything, progress)
    return Report(
        report.files, tuple(each for each in report.findings if not asked or is_under(each.path, asked))
    )
