"""The one way in which a command changes the world: plan, check, then write or show a patch."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from lorelint.editing.workspace import Workspace
from lorelint.engine.checking.run import check_world
from lorelint.engine.project import Project
from lorelint.engine.state import locked
from lorelint.engine.writing import journal, receipts
from lorelint.engine.writing.recovery import Recovery, recover
from lorelint.model import Finding, Refused, Severity
from lorelint.records.world import World
from lorelint.sources.git.ignores import would_ignore
from lorelint.sources.git.repository import find_repository
from lorelint.sources.snapshot import entry_at


class Outcome(NamedTuple):
    """The paths that were written, in order, and what to tell the user. With `diff`, a `patch` instead."""

    paths: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    patch: bytes | None = None


def _errors(world: World, paths: list[str]) -> list[Finding]:
    findings = check_world(world, paths).findings if paths else ()
    return [finding for finding in findings if finding.severity is Severity.ERROR]


def new_errors(workspace: Workspace) -> list[Finding]:
    """The errors in the changed files that those did not have before."""

    def key(finding: Finding, path: str) -> tuple[str, str, str]:
        return path, finding.rule, re.sub(r"\[\d+\]", "", finding.field or "")

    origin = workspace.overlay.origin
    errors = _errors(workspace.world, [*workspace.written(), *workspace.overlay.moved])
    earlier = _errors(workspace.before, list({origin(finding.path) for finding in errors}))
    old, found = Counter(key(finding, finding.path) for finding in earlier), []
    for finding in errors:
        old[key(finding, origin(finding.path))] -= 1
        if old[key(finding, origin(finding.path))] < 0:
            found.append(finding)
    return found


def out_of_sight(project: Project, workspace: Workspace) -> set[str]:
    """The new and moved Markdown files that git would ignore, and that no check would see either."""
    fresh = [path for path in workspace.overlay.written if workspace.original(path) is None]
    paths = {path for path in (*fresh, *workspace.overlay.moved) if path.endswith(".md")}
    return would_ignore(project.root, paths)


@contextmanager
def write_lock(project: Project, diff: bool, purpose: str | None = None) -> Iterator[Recovery]:
    """Waits for any other command that writes, and finishes or undoes one that was interrupted."""
    if diff:
        yield Recovery()
        return
    with receipts.reporting(), locked(project.root, "write"):
        recovery = recover(project.root, purpose)
        try:
            yield recovery
        except BaseException as error:
            for note in recovery.notes:
                error.add_note(note)
            raise


def conclude(project: Project, workspace: Workspace, diff: bool, purpose: str | None = None) -> Outcome:
    """Writes a workspace, within a `write_lock`."""
    changed = {*workspace.written(), *(new for _, new in workspace.moves)}
    paths = [
        path for path in dict.fromkeys(workspace.log) if path in changed and entry_at(workspace.overlay, path)
    ]
    if diff:
        from lorelint.engine.writing.patch import patch

        repository = find_repository(project.root)
        return Outcome(tuple(paths), (), patch(workspace, repository.prefix if repository else ""))
    if changed:
        journal.commit(project.root, workspace, purpose, paths)
    return Outcome(tuple(paths), tuple(workspace.notes))


def write(
    project: Project,
    plan: Callable[[Workspace], None],
    *,
    purpose: str | None = None,
    diff: bool = False,
    today: str | None = None,
    tolerated: Collection[str] = (),
) -> Outcome:
    """Carries out a plan, all of it or none, unless it adds an error of a rule that is not `tolerated`.

    `purpose` names the command with its arguments. If the same one was interrupted, it is either
    finished or undone and begun afresh, so that `advance --steps 1` never makes two months pass.
    """
    with write_lock(project, diff, purpose) as recovery:
        if recovery.is_repeat:
            return Outcome(recovery.paths, recovery.notes)
        workspace = Workspace(project.disk(), project.config, today)
        workspace.notes += recovery.notes
        plan(workspace)
        if errors := tuple(finding for finding in new_errors(workspace) if finding.rule not in tolerated):
            raise Refused("Nothing was written, because the result would have errors.", errors)
        workspace.notes += [
            f"Git ignores {path}, so it will be neither checked nor committed. Add it with `git add -f`."
            for path in sorted(out_of_sight(project, workspace))
        ]
        return conclude(project, workspace, diff, purpose)
