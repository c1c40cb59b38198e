"""The one way in which a command changes a project: plan, check, then write or show a patch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from lorelint.editing.events import Event
from lorelint.editing.workspace import Workspace
from lorelint.engine.gating.baseline import new_errors
from lorelint.engine.local_files import locked
from lorelint.engine.project import Project
from lorelint.engine.writing import journal, receipts
from lorelint.engine.writing.recovery import Recovery, recover
from lorelint.model import Refused
from lorelint.sources.git.ignores import would_ignore
from lorelint.sources.git.repository import find_repository
from lorelint.sources.snapshot import entry_at


class Outcome(NamedTuple):
    """The paths that were written or removed, in order, those that were `made` anew, and what happened.

    With `diff`, nothing was written, and `patch` holds what would have been.
    """

    paths: tuple[str, ...] = ()
    made: tuple[str, ...] = ()
    events: tuple[Event, ...] = ()
    patch: bytes | None = None


class ProjectWorkspace(Workspace):
    """What the steps of one transaction share. `tolerated` has the path and rule of each error meant."""

    def __init__(self, project: Project, today: str | None = None) -> None:
        super().__init__(project.disk(), project.config, today)
        self.project = project
        self.tolerated: set[tuple[str, str]] = set()


def recovered(recovery: Recovery) -> tuple[Event, ...]:
    """Return the events that tell the user of a recovery."""
    return tuple(Event("recovered", detail=note) for note in recovery.notes)


def out_of_sight(project: Project, workspace: Workspace) -> set[str]:
    """Return the new and moved Markdown files that git would ignore, and that no check would see."""
    fresh = [path for path in workspace.overlay.written if workspace.original(path) is None]
    paths = {path for path in (*fresh, *workspace.overlay.moved) if path.endswith(".md")}
    return would_ignore(project.root, paths)


@contextmanager
def write_lock(project: Project, diff: bool, purpose: str | None = None) -> Iterator[Recovery]:
    """Wait for any other command that writes, and finish or undo one that was interrupted."""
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


def _patch_of(project: Project, workspace: Workspace) -> bytes:
    from lorelint.engine.writing.patch import patch

    repository = find_repository(project.root)
    if repository is None:
        return patch(workspace, "")
    return patch(workspace, repository.prefix)


def conclude(project: Project, workspace: Workspace, diff: bool, purpose: str | None = None) -> Outcome:
    """Write a workspace to the disk, or with `diff` only make its patch. Call it within a `write_lock`."""
    written = workspace.written()
    changed = set(written) | {new for _, new in workspace.moves}
    deleted = set(workspace.deletions)
    paths = []
    for path in dict.fromkeys(workspace.log):
        if path in deleted or (path in changed and entry_at(workspace.overlay, path)):
            paths.append(path)
    made = tuple(path for path in written if workspace.original(path) is None)
    outcome = Outcome(tuple(paths), made, tuple(workspace.events))
    if diff:
        return outcome._replace(patch=_patch_of(project, workspace))
    if changed or deleted:
        journal.commit(project.root, workspace, purpose, paths)
    return outcome


def write(
    project: Project,
    plan: Callable[[ProjectWorkspace], object],
    *,
    purpose: str | None = None,
    diff: bool = False,
    today: str | None = None,
) -> Outcome:
    """Carry out a plan, all of it or none, unless it adds an error.

    A plan calls steps on its workspace, one after another, and each sees what the earlier ones did.
    `purpose` names the command with its arguments. If the same one was interrupted, it is either
    finished or undone and begun afresh, so that running it again never has its effect twice.
    """
    with write_lock(project, diff, purpose) as recovery:
        if recovery.is_repeat:
            return Outcome(recovery.paths, events=recovered(recovery))
        workspace = ProjectWorkspace(project, today)
        workspace.events += recovered(recovery)
        plan(workspace)
        tolerated = {(workspace.current_path(path), rule) for path, rule in workspace.tolerated}
        errors = tuple(error for error in new_errors(workspace) if (error.path, error.rule) not in tolerated)
        if errors:
            raise Refused("Nothing was written, because the result would have errors.", errors)
        workspace.events += [Event("ignored", path) for path in sorted(out_of_sight(project, workspace))]
        return conclude(project, workspace, diff, purpose)
