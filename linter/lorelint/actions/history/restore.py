"""Brings back what a commit lost."""

from collections.abc import Sequence, Set
from contextlib import closing
from functools import partial

from lorelint.actions.arguments import checked
from lorelint.actions.given import paths_given
from lorelint.actions.history.audit import without_amended_cuts
from lorelint.actions.history.commits import Step, Verdict, steps
from lorelint.actions.history.putting_back import put_back
from lorelint.actions.history.require_gate import gate_errors
from lorelint.actions.history.roots import project_in
from lorelint.changes.amendments import acceptances, amended_paths
from lorelint.changes.change import Change
from lorelint.changes.comparison import Comparison
from lorelint.changes.restoring import gaps
from lorelint.editing.events import Event
from lorelint.engine.gating.baseline import new_errors
from lorelint.engine.project import Project, StrPath
from lorelint.engine.writing.write import Outcome, ProjectWorkspace, write
from lorelint.model import LoreError, Severity
from lorelint.packs.world.folders import Folder
from lorelint.sources.git.log import is_cut_off
from lorelint.sources.git.objects import Objects
from lorelint.sources.git.repository import repository
from lorelint.sources.git.revisions import resolve
from lorelint.sources.snapshot import is_under


def _chosen(
    workspace: ProjectWorkspace, objects: Objects, commit: str, verdict: Verdict, asked: Set[str]
) -> list[gaps.Harm]:
    """Select the losses under the `asked` paths, old or new. An amended one must be named."""
    objected = {finding.path for finding in verdict.findings if finding.severity is not Severity.NOTE}
    amended = {finding.path for finding in verdict.findings} - objected
    since = gaps.Since(verdict.change, workspace.state, verdict.harms).change
    chosen = []
    unnamed = []
    for harm in verdict.harms:
        path = gaps.reported_path(harm)
        names = {path, harm.old.path, since.path_now(harm.old.path)}
        if asked and not any(is_under(name, asked) for name in names):
            continue
        if names & asked:
            chosen.append(harm)
        elif path in objected:
            unnamed.append(harm)
        elif path in amended:
            workspace.events.append(Event("meant", path))
    chosen += _still_wanted(workspace, objects, commit, verdict.change, unnamed)
    return chosen + _drafted_souls(verdict.change, chosen)


def _still_wanted(
    workspace: ProjectWorkspace, objects: Objects, commit: str, change: Change, harms: list[gaps.Harm]
) -> list[gaps.Harm]:
    """Leave out the losses that came back, and that a later commit removed with an amendment."""
    if not amended_paths(workspace.state):
        return harms
    lacking = list(gaps.Since(change, workspace.state, harms).gaps())
    wanted = without_amended_cuts(objects, workspace.state, commit, change, lacking)
    for path in sorted({gap.path for gap in lacking} - {gap.path for gap in wanted}):
        workspace.events.append(Event("meant", path))
    return [gap.harm for gap in wanted]


def _put_back_step(
    workspace: ProjectWorkspace, objects: Objects, step: Step, paths: Sequence[StrPath]
) -> None:
    """Put back what a commit lost of its first parent, and what the merges in it dropped of any other."""
    other_parents = [side.base for side in step.merge_sides]
    asked = paths_given(workspace.project, paths, step.change.base, step.change.head, *other_parents)
    for verdict in step.verdicts(acceptances(workspace.state)):
        chosen = _chosen(workspace, objects, step.commit.id, verdict, asked)
        since = gaps.Since(verdict.change, workspace.state, chosen)
        put_back(workspace, since)


def _drafted_souls(change: Change, chosen: list[gaps.Harm]) -> list[gaps.Harm]:
    """A placeholder was free to go, but the memories that went with it cannot come back without a soul."""
    souls = {harm.unit.soul_path for harm in chosen if isinstance(harm.unit, Folder)}
    if not souls:
        return []
    return [lost for lost in Comparison(change).lost("soul") if lost.is_draft and lost.old.path in souls]


def add_restored(workspace: ProjectWorkspace, commit: str, paths: Sequence[StrPath] = ()) -> None:
    """Adds what a commit lost and the workspace lacks. What cannot be added is told in events."""
    git = repository(workspace.project.root)
    target = resolve(git, commit)
    with Objects(git) as objects:
        prefix = project_in(objects, target).prefix
        with closing(steps(objects, workspace.config, prefix, "-1", target)) as line:
            step = next(line)
            if step:
                _put_back_step(workspace, objects, step, paths)
            elif is_cut_off(git, target):
                raise LoreError(
                    f"This clone is shallow, and lacks the commit before `{commit}`.",
                    field="commit",
                    hint="To get it, run `git fetch --unshallow`.",
                )
    # Words that are back matter more than their faults, so even what the gate would refuse is written.
    workspace.tolerated |= {(each.path, each.rule) for each in new_errors(workspace)}
    workspace.events += (
        Event("objection", each.path, rule=each.rule, finding=each) for each in gate_errors(workspace)
    )


@checked
def restore(root: StrPath, commit: str, paths: Sequence[StrPath] = (), *, diff: bool = False) -> Outcome:
    """Brings back into the work tree what `commit` lost under `paths`. It removes and overwrites nothing."""
    return write(Project(root), partial(add_restored, commit=commit, paths=paths), diff=diff)
