"""Brings back what a commit lost."""

from collections.abc import Sequence, Set
from functools import partial

from lorelint.actions.arguments import checked
from lorelint.actions.given import require_paths
from lorelint.actions.guard.notes import find_loss
from lorelint.actions.guard.scope import USUAL_MAX_LOSS, noted_config
from lorelint.actions.history.audit import without_amended_cuts
from lorelint.actions.history.commits import CommitStep, CommitVerdict, open_step
from lorelint.actions.history.putting_back import put_back
from lorelint.actions.history.require_gate import gate_errors
from lorelint.changes.amendments import acceptances, amended_paths
from lorelint.changes.change import Change
from lorelint.changes.comparison import is_large_loss
from lorelint.changes.restoring.gaps import GapFinder, reported_path
from lorelint.changes.restoring.gaps import harms as harms_of
from lorelint.changes.restoring.restorer import Harm
from lorelint.editing.events import Event
from lorelint.engine.gating.baseline import new_errors
from lorelint.engine.project import Project, StrPath
from lorelint.engine.writing.write import Outcome, ProjectWorkspace, write
from lorelint.groups import grouped
from lorelint.model import Severity
from lorelint.settings import OWN_FILE
from lorelint.sources.git.checkout import Checkout
from lorelint.sources.git.objects import Objects
from lorelint.sources.git.repository import repository
from lorelint.sources.snapshot import entry_at, is_under


def _harms_to_undo(
    workspace: ProjectWorkspace, objects: Objects, commit: str, verdict: CommitVerdict, asked: Set[str]
) -> list[Harm]:
    """Return a commit's losses to put back: those under the `asked` paths, or all if none is given.

    A file matches by any path that it has had. A loss with an amendment was deliberate, so it is put back
    only if its file is named exactly. Otherwise it gets a `meant` event.
    """
    objected = {finding.path for finding in verdict.findings if finding.severity is not Severity.NOTE}
    amended = {finding.path for finding in verdict.findings} - objected
    finder = GapFinder(verdict.change, workspace.state, verdict.harms)
    named = []
    unnamed = []
    for harm in verdict.harms:
        path = reported_path(harm)
        all_its_paths = {path, harm.old.path, finder.change.path_in_head(harm.old.path)}
        if asked and not any(is_under(its_path, asked) for its_path in all_its_paths):
            continue
        if all_its_paths & asked:
            named.append(harm)
        elif path in objected:
            unnamed.append(harm)
        elif path in amended:
            workspace.events.append(Event("meant", path))
    harms = named + _without_amended_removals(workspace, objects, commit, verdict.change, unnamed)
    return harms + _companions(finder, harms)


def _without_amended_removals(
    workspace: ProjectWorkspace, objects: Objects, commit: str, change: Change, harms: list[Harm]
) -> list[Harm]:
    """Leave out the losses that came back, and that a later commit removed with an amendment."""
    if not amended_paths(workspace.state):
        return harms
    gaps = list(GapFinder(change, workspace.state, harms).gaps())
    wanted = without_amended_cuts(objects, workspace.state, commit, change, gaps)
    for path in sorted({gap.path for gap in gaps} - {gap.path for gap in wanted}):
        workspace.events.append(Event("meant", path))
    return [gap.harm for gap in wanted]


def _companions(finder: GapFinder, harms: list[Harm]) -> list[Harm]:
    """Return the files that were free to go, but that the harmed ones cannot come back without."""
    by_path: dict[str, Harm] = {}
    for kind, same_kind in grouped(harms, lambda harm: harm.old.kind).items():
        for lost in finder.restorer(kind).companions(finder.past, same_kind):
            by_path[lost.old.path] = lost
    return list(by_path.values())


def _put_back_step(
    workspace: ProjectWorkspace, objects: Objects, step: CommitStep, paths: Sequence[StrPath]
) -> None:
    """Put back what a commit lost of its first parent, and what the merges in it dropped of any other."""
    other_parents = [side.base for side in step.merge_sides]
    asked = require_paths(workspace.project, paths, step.change.base, step.change.head, *other_parents)
    for verdict in step.verdicts(acceptances(workspace.state)):
        harms = _harms_to_undo(workspace, objects, step.commit.id, verdict, asked)
        put_back(workspace, GapFinder(verdict.change, workspace.state, harms))


def add_restored(workspace: ProjectWorkspace, commit: str, paths: Sequence[StrPath] = ()) -> None:
    """Add what a commit lost and the workspace lacks. Report what cannot be added in its events."""
    git = repository(workspace.project.root)
    with Objects(git) as objects, open_step(objects, workspace.config, commit) as step:
        if step:
            _put_back_step(workspace, objects, step, paths)
    # Words that are back matter more than their faults, so even what the gate would refuse is written.
    workspace.tolerated |= {(error.path, error.rule) for error in new_errors(workspace)}
    for error in gate_errors(workspace):
        workspace.events.append(Event("objection", error.path, rule=error.rule, finding=error))


def _put_back_settings(workspace: ProjectWorkspace, change: Change) -> None:
    """Put back the file of settings if a change deleted it, since nothing is guarded without it."""
    is_deleted = entry_at(change.base.snapshot, OWN_FILE) and not entry_at(change.head.snapshot, OWN_FILE)
    if is_deleted and not workspace.is_taken(OWN_FILE):
        workspace.put(OWN_FILE, change.base.snapshot.read(OWN_FILE))
        workspace.events.append(Event("restored", OWN_FILE, before=OWN_FILE))


def _add_noted(workspace: ProjectWorkspace, commit: str, paths: Sequence[StrPath]) -> None:
    """Add what a loss that `guard` kept as a commit took from the work tree, and the workspace lacks."""
    git = repository(workspace.project.root)
    with Objects(git) as objects, open_step(objects, workspace.config, commit) as step:
        assert step
        change = step.change
        asked = require_paths(workspace.project, paths, change.base, change.head)
        wanted = [
            harm for harm in harms_of(change, USUAL_MAX_LOSS) if not asked or is_under(harm.old.path, asked)
        ]
        # A text that may not change at all gets its passages back too, as it may never have been committed.
        shrunk_paths = {harm.old.path for harm in wanted if is_large_loss(harm)}
        wanted = [harm for harm in wanted if is_large_loss(harm) or harm.old.path not in shrunk_paths]
        wanted += _companions(GapFinder(change, workspace.state, wanted), wanted)
        put_back(workspace, GapFinder(change, workspace.state, wanted))
        if not asked:
            _put_back_settings(workspace, change)
    workspace.tolerated |= {(error.path, error.rule) for error in new_errors(workspace)}


@checked
def restore(root: StrPath, commit: str, paths: Sequence[StrPath] = (), *, diff: bool = False) -> Outcome:
    """Bring back into the work tree what `commit` lost under `paths`. Remove and overwrite nothing."""
    project = Project(root)
    git = repository(project.root)
    loss = find_loss(git, commit)
    if loss is None:
        return write(project, partial(add_restored, commit=commit, paths=paths), diff=diff)
    # The command that caused the loss may have harmed the settings too, or deleted the project's folder.
    loss.root.mkdir(parents=True, exist_ok=True)
    git = repository(loss.root)
    with Objects(git) as objects:
        noted = Checkout.of(objects, f"{loss.commit}^").at(git.prefix)
        project = Project(root, config=noted_config(objects, noted), root=loss.root)
    return write(project, partial(_add_noted, commit=commit, paths=paths), diff=diff)
