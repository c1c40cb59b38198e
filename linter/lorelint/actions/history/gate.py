"""Judges a change that git holds: what is staged, a commit, or the work tree against a commit."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING

from lorelint.actions.arguments import checked
from lorelint.actions.given import require_paths
from lorelint.actions.history.hint_commands import HintCommands
from lorelint.actions.history.past import GitHistory
from lorelint.actions.history.roots import (
    config_of,
    content_paths,
    has_guarded_file,
    moved_into,
    own_state,
    project_in,
)
from lorelint.changes.change import Change, Command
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
from lorelint.sources.git.repository import GitError, repository
from lorelint.sources.overlay import Overlay
from lorelint.sources.snapshot import Entry, Snapshot, entry_at, is_under
from lorelint.wording import command_line, quoted

if TYPE_CHECKING:
    from lorelint.actions.history.merges import Merge


# Where a change starts


def permanent_branch(objects: Objects, commit: str | None) -> str:
    """Return the `branch` setting of a commit, or the default if its settings are invalid.

    It is not read from the change under review, which could name another branch and so call everything a
    draft.
    """
    try:
        return load_settings(project_in(objects, commit), RULES).branch
    except GitError:
        raise
    except LoreError:
        return Settings().branch


def published_bases(project: Project, objects: Objects, heads: list[str]) -> list[str]:
    """Return the published commits that a change builds on. Refuse a branch that leaves them all behind."""
    git = objects.repository
    branch = permanent_branch(objects, heads[0]) if heads else config_of(project.disk()).settings.branch
    tips = revisions.tips(git, branch)
    bases = revisions.published(git, branch, tips, heads)
    if bases:
        return bases
    for tip in tips:
        if has_guarded_file(own_state(project_in(objects, tip))):
            raise _orphan_refusal(branch, tip)
    # Nothing guarded is published, so the change starts from its own last commit, if it has one.
    return heads[:1]


def _orphan_refusal(branch: str, tip: str) -> LoreError:
    """Return the error for a branch that shares no history with the permanent `branch`."""
    reset = command_line("git", "reset", "--soft", tip[:12])
    return LoreError(
        f"This branch has no history in common with `{branch}`, so it would leave behind all that "
        "is published there.",
        hint=f"To continue from `{branch}` with your files as they are, run `{reset}`. If this branch is "
        "meant to stand apart, as gh-pages is, lorelint has nothing to guard on it: set the variable "
        "SKIP=lorelint when you commit there.",
    )


def _require_submodules(base: State, head_files: Snapshot, touched: set[str] | None) -> None:
    """Refuse a change to a submodule with content, if what it held before cannot be read."""
    if touched is not None and not any(base.entry(path) is Entry.SUBMODULE for path in touched):
        return
    for path in content_paths(base):
        # A submodule that can be read shows as a folder.
        if base.config.excludes(path) or base.entry(path) is not Entry.SUBMODULE:
            continue
        if entry_at(head_files, path) is not Entry.SUBMODULE:
            raise GitError(
                f"What the submodule {path} held before this change is not in this clone, so the change "
                "cannot be judged. Run `git fetch` inside it, with `--unshallow` if it is shallow. "
                "To remove it, first publish a change that lists it under `exclude`."
            )


# Where it ends


class _EditedFilesMemo(dict[str, tuple[bytes, Record]]):
    """Keeps the records of the edited files alone, which the comparison holds on to anyway."""

    def __init__(self, edited: set[str]) -> None:
        self._edited = edited

    def __setitem__(self, path: str, content_and_record: tuple[bytes, Record]) -> None:
        if path in self._edited:
            super().__setitem__(path, content_and_record)


def _memo_for(edited: set[str]) -> _EditedFilesMemo | None:
    """Return a memo, or None if no file was edited, since a state reads quicker without one."""
    if not edited:
        return None
    return _EditedFilesMemo(edited)


@dataclass(frozen=True, eq=False)
class _Head:
    """The files with which a change ends. They can be compared with any earlier commit."""

    project: Project
    objects: Objects
    files: Snapshot
    stored: Checkout | None
    """What git holds of `files`, if they are the index or a commit."""
    replaced: Collection[str]
    """The paths at which `files` differs from `stored`."""
    within: Collection[str]
    """If any are given, all other paths count as unchanged."""
    is_staged: bool
    checked_out: str | None
    """The commit that hints may call HEAD."""

    def touched_since(self, old_files: Checkout) -> set[str] | None:
        """Return the paths that differ from a commit's, or None if only reading every file would tell."""
        if self.within:
            touched = set(self.within)
            for folder in self.within:
                touched |= changed_files(old_files, self.files, folder)
            return touched
        if self.stored:
            return changed_paths(old_files, self.stored).union(self.replaced)
        return None

    def commands(self, old_files: Checkout) -> Command:
        """Return what makes the hints' commands for the change from a commit."""
        commit = old_files.stored.commit or ""
        revision = "HEAD" if commit == self.checked_out else commit[:12]
        return HintCommands(self.project, self.objects.repository, old_files, revision)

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
        old_files = project_in(self.objects, commit, self.stored)
        touched = self.touched_since(old_files)
        edited = {path for path in touched or () if entry_at(old_files, path) and entry_at(self.files, path)}
        base = State(old_files, config or config_of(old_files), memo=_memo_for(edited))
        head_config = config or Config.of(self.files, RULES)
        work_tree = None
        if self.is_staged:
            work_tree = cache(lambda: State(self.project.disk(), head_config))
        head = State(self.files, head_config, memo=_memo_for(edited), base=base, disk=work_tree)
        _require_submodules(base, self.files, touched)
        # The first of the bases is `commit` itself.
        other_bases = [self.change_from(other, config) for other in bases[1:]]
        history = _BranchHistory(old_files, base.config, self, list(bases), list(heads), other_bases)
        return Change(base, head, touched, self.commands(old_files), history=history)


# What lies between


class _BranchHistory(GitHistory):
    """Also knows the commits between a change's merge `bases` and the commits `heads` that it ends on."""

    def __init__(
        self,
        base: Checkout,
        config: Config,
        head: _Head,
        bases: list[str],
        heads: list[str],
        other_bases: list[Change],
    ) -> None:
        super().__init__(base, config)
        self._head = head
        self._objects = head.objects
        self._git = head.objects.repository
        self._bases = bases
        self._heads = heads
        self.other_bases = other_bases

    def before_new_settings(self, change: Change) -> Iterator[Change]:
        """Yield the change from each commit since the bases after which the settings may have changed."""
        if not self._heads:
            return
        path = self._git.prefix + (change.config.settings.file or OWN_FILE)
        output = self._git.ask("rev-list", "--format=%P", *self._heads, "--not", *self._bases, "--", path)
        commits = list(self._heads)
        # Each commit that edited the settings has two lines: `commit ID`, and then its parents.
        for line in (output or "").splitlines():
            if line and not line.startswith("commit "):
                first_parent, _, _ = line.partition(" ")
                commits.append(first_parent)
        for commit in dict.fromkeys(commits):
            if commit not in self._bases:
                yield self._head.change_from(commit)

    def merge_sides(self, change: Change) -> Iterator[Change]:
        """Yield the change from each parent of which a merge since the bases dropped an addition.

        A merge is judged under the base's settings, and under its own, which may guard more.
        """
        for merge in self._merges():
            for side in self._dropping_sides(change, merge, change.base.config):
                # The bases answer for a parent that is published.
                if revisions.merge_bases(self._git, side.parent, self._bases) != [side.parent]:
                    yield side
            if change.keeps_settings:
                continue
            own_config = change.config
            if merge.id:
                own_config = config_of(project_in(self._objects, merge.id, self._head.stored))
            if own_config.settings.file and own_config.fingerprint != change.base.config.fingerprint:
                yield from self._dropping_sides(change, merge, own_config)

    def _merges(self) -> "list[Merge]":
        """Return the merges since the bases, newest first, starting with any that is still being made."""
        if self._head.within or not self._bases or set(self._heads) <= set(self._bases):
            return []
        from lorelint.actions.history.merges import Merge, merges_in

        merges = merges_in(self._git, *self._heads, "--not", *self._bases)
        # Several heads mean that a merge is under way, which has no commit yet.
        if len(self._heads) > 1:
            merges.insert(0, Merge(None, self._heads))
        return merges

    def _dropping_sides(self, change: Change, merge: "Merge", config: Config) -> Iterator[MergeSide]:
        """Yield the change from each parent of which a merge dropped an addition that is still missing."""
        from lorelint.actions.history.merges import dropping_sides, project_under

        head = self._head
        if merge.id is None:
            yield from dropping_sides(self._objects, config, merge, change.head, head.commands)
            return
        result = State(project_under(self._objects, merge.id, head.stored, config), config)
        for side in dropping_sides(self._objects, config, merge, result):
            parent = project_in(self._objects, side.parent, head.stored)
            yield side.until(change.head, head.touched_since(parent), head.commands(parent))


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
    checked_out = None
    if head is None:
        heads = revisions.current_heads(git)
        checked_out = _first(heads)
    else:
        heads = [revisions.resolve(git, head)]
    with Objects(git) as objects:
        if not bases:
            if base is None:
                bases = published_bases(project, objects, heads)
            else:
                bases = revisions.bases_of(git, base, heads, exact)
        read_index = cache(lambda: Checkout(index(objects, _first(bases)), git.prefix))
        stored = None
        if staged:
            stored = read_index()
        elif head is not None:
            stored = project_in(objects, heads[0])
        files: Snapshot = stored or unsaved or project.disk()
        if not stored and not within:
            # What a sparse checkout leaves off the disk is not deleted.
            files = Sparse(files, hidden(objects), read_index)
        ending = _Head(
            project,
            objects,
            _with_texts(files, texts),
            stored,
            replaced=texts or (),
            within=within,
            is_staged=staged,
            checked_out=checked_out,
        )
        yield ending.change_from(_first(bases), config, bases, heads)


def _first(commits: Sequence[str]) -> str | None:
    """Return the first of some commits. There are none before a repository's first commit."""
    return commits[0] if commits else None


def _with_texts(files: Snapshot, texts: Mapping[str, bytes] | None) -> Snapshot:
    """Return a snapshot in which some files have other contents. Nothing is written to disk."""
    if not texts:
        return files
    overlay = Overlay(files)
    for path, content in texts.items():
        overlay.write(path, content)
    return overlay


# Judging it


def require_content(project: Project, change: Change) -> None:
    """Raise `LoreError` if neither state of a change has anything to check."""
    if not (change.head.has_content() or change.base.has_content()):
        raise project.no_content(change.head)


def report_on(
    project: Project, change: Change, everything: bool = False, progress: Progress | None = None
) -> Report:
    """Judge an open change. Raise `LoreError` if neither of its states has anything to check."""
    require_content(project, change)
    report = judge(change, everything, progress)
    if not report.findings:
        return report
    # A file that was deleted, or that a merge dropped, was judged too, though there was none to read.
    files = max(report.files, len({finding.path for finding in report.findings}))
    report = Report(files, report.findings)
    folder = moved_into(change.base, change.head)
    if folder is None:
        return report
    return _as_moved_project(report, folder)


def _as_moved_project(report: Report, folder: str) -> Report:
    """Return one finding that says where the project went, in place of one for each file that seems lost."""
    message = (
        f"the whole project has moved into the folder {quoted(folder, 300)}, and lorelint is looking at its "
        "old place, so this change cannot be judged"
    )
    hint = (
        f"Run it with {quoted(command_line('-C', folder), 300)}, and add that to the hook's `args` in "
        ".pre-commit-config.yaml."
    )
    # Reuse an error if there is one, so that the report still fails.
    worst = max(report.findings, key=lambda finding: finding.severity is Severity.ERROR)
    return Report(report.files, (worst._replace(message=message, hint=hint, excerpt=""),))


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
    """Return a change's findings in one file, given its content, and those that this causes in other files.

    The report counts no file if lorelint reads none at that path.
    """
    open_this_change = partial(open_change, project, staged=staged, base=base, exact=exact)
    with open_this_change(texts={path: content}) as change:
        findings = judge(change, everything).findings
        files = check_state(change.head, [path]).files
    if all(finding.path == path for finding in findings):
        return Report(files, findings)
    with open_this_change() as change:
        there_anyway = set(judge(change, everything).findings)
    caused = [finding for finding in findings if finding.path == path or finding not in there_anyway]
    return Report(files, tuple(caused))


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
    """Judge a change by the history rules, and by the findings that it adds.

    The change is the index if `staged`, the commit `head`, or else the work tree. It is compared with
    its merge base with `base` (with `base` itself if `exact`), or else with what is published.
    `everything` adds the findings that the base had. Raise `LoreError` if git cannot be read.
    """
    if base is None and (head is not None or exact):
        raise UsageError(f"{argument('head')} and {argument('exact')} need {argument('base')}.", field="base")
    if staged and head is not None:
        message = f"The change is either {argument('staged')} or {argument('head')}, not both."
        raise UsageError(message, field="head")
    project = Project(root)
    with open_change(project, staged=staged, base=base, head=head, exact=exact) as change:
        asked = require_paths(project, paths, change.base, change.head)
        report = report_on(project, change, everything, progress)
    if not asked:
        return report
    return Report(
        report.files, tuple(finding for finding in report.findings if is_under(finding.path, asked))
    )
