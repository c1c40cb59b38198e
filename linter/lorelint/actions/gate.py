"""Judges a change that git holds: what is staged, a commit, or the work tree against a commit."""

import os
import posixpath
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial

from lorelint.engine.judging import differing, judge
from lorelint.engine.project import Folderish, Project
from lorelint.engine.run import Progress
from lorelint.model import LoreError, Report
from lorelint.records.config import Config
from lorelint.records.world import World, is_under
from lorelint.rules import RULES
from lorelint.rules.history.change import Change
from lorelint.settings import Settings
from lorelint.settings.find import load_settings
from lorelint.sources import revisions
from lorelint.sources.git import GitError, Repository, repository
from lorelint.sources.objects import Objects, Sparse, Stored, index
from lorelint.sources.snapshot import Snapshot


def _base_config(snapshot: Snapshot) -> Config:
    try:
        config = Config.of(snapshot, RULES)
        config.excludes("")
        return config
    except GitError:
        raise
    except LoreError:
        return Config(snapshot, Settings())


def permanent_branch(objects: Objects, commit: str | None) -> str:
    """The `branch` setting of a commit. A change could name its own, and so call everything a draft."""
    try:
        return load_settings(Stored(objects, commit), RULES).branch
    except GitError:
        raise
    except LoreError:
        return Settings().branch


def _published(objects: Objects, heads: list[str]) -> str | None:
    branch = permanent_branch(objects, heads[0] if heads else None)
    return revisions.published(objects.repository, branch, heads)


def _command(project: Project, git: Repository, base: str, verb: str, path: str) -> str:
    """A command for a hint, which works in the folder where the writer stands."""
    # Git runs a hook from the top, and says in this variable where its own command was typed.
    here = git.top / os.environ["GIT_PREFIX"] if "GIT_PREFIX" in os.environ else project.start
    if verb == "amend":
        is_inside = here.is_relative_to(project.root)
        way = () if is_inside else ("-C", os.path.relpath(project.root, here))
        file = posixpath.relpath(path, here.relative_to(project.root).as_posix()) if is_inside else path
        return shlex.join(("lorelint", *way, "amend", file))
    if verb == "show":
        return shlex.join(("git", "show", f"{base}:{git.prefix}{path}"))
    where = path if here == git.top and not git.prefix else f":/{git.prefix}{path}"
    if set(where) & set("*?[\\"):
        where = f":(top,literal){git.prefix}{path}"  # As a pattern, it could take other files along.
    if verb == "add":
        return shlex.join(("git", "add", where))
    return shlex.join(("git", "restore", f"--source={base}", "--staged", "--worktree", "--", where))


@contextmanager
def opened(
    project: Project,
    *,
    staged: bool = False,
    base: str | None = None,
    head: str | None = None,
    exact: bool = False,
) -> Iterator[Change]:
    """A change, for as long as git can be read. By default, the work tree against what is published."""
    git = repository(project.root)
    heads = revisions.current_heads(git) if head is None else [revisions.resolve(git, head)]
    with Objects(git) as objects:
        commit = _published(objects, heads) if base is None else revisions.base_of(git, base, heads, exact)
        before = Stored(objects, commit)
        after: Snapshot = (
            index(objects, commit)
            if staged
            else Stored(objects, heads[0])
            if head is not None
            else Sparse(project.disk(), objects)
        )
        then, now = World(before, _base_config(before)), World(after, Config.of(after, RULES))
        if staged:
            now.disk = cache(lambda: World(project.disk(), now.config))
        name = "HEAD" if head is None and [commit] == heads[:1] else (commit or "")[:12]
        command = partial(_command, project, git, name)
        yield Change(then, now, differing(before, after) if isinstance(after, Stored) else None, command)


def check_change(
    root: Folderish = ".",
    paths: Sequence[Folderish] = (),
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
    project = Project(root)
    with opened(project, staged=staged, base=base, head=head, exact=exact) as change:
        asked = {project.relative(path) for path in paths}
        for path in paths:
            if not any(world.entry(project.relative(path)) for world in (change.then, change.head)):
                project.existing(path)
        if not (change.head.has_content() or change.then.has_content()):
            raise project.no_content(change.head)
        report = judge(change, everything, progress)
    return Report(
        report.files, tuple(each for each in report.findings if not asked or is_under(each.path, asked))
    )


def _check_push(root: Folderish, start: str, end: str, target: str) -> Report:
    """Judges a push that would move the remote's ref `target` from `start` to `end`."""
    git = repository(Project(root).root)
    with Objects(git) as objects:
        branch = permanent_branch(objects, revisions.resolve(git, start))
    if target == f"refs/heads/{branch}":
        return check_change(root, base=start, head=end, exact=True)
    # What an earlier push put on any other branch is still a draft.
    base = revisions.tip(git, branch)
    if base and revisions.merge_base(git, base, [revisions.resolve(git, end)], branch) is None:
        # A branch such as gh-pages shares no history with the world, and need not hold one.
        with opened(Project(root), base=start, head=end, exact=True) as change:
            return judge(change)
    return check_change(root, base=base or start, head=end)


def check_for_hook(root: Folderish, environment: Mapping[str, str]) -> Report:
    """Judges the range that pre-commit names, or else what is staged, or else the whole world."""
    start, end = environment.get("PRE_COMMIT_FROM_REF"), environment.get("PRE_COMMIT_TO_REF")
    if start and end:
        if (target := environment.get("PRE_COMMIT_REMOTE_BRANCH")) and not revisions.is_nothing(start):
            return _check_push(root, start, end, target)
        return check_change(root, base=start, head=end)
    staged = ("diff", "--cached", "--quiet", "--no-ext-diff", "--no-textconv")
    if environment.get("GIT_INDEX_FILE") or repository(Project(root).root).ask(*staged) is None:
        return check_change(root, staged=True)
    from lorelint.actions.check import check

    return check(root, cache=True, jobs=None)
