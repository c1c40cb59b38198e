"""The last step of a transaction whose result must pass the gate."""

from collections import Counter
from collections.abc import Collection, Hashable

from lorelint.actions.history.gate import open_change
from lorelint.engine.gating.judging import judge
from lorelint.engine.project import Project
from lorelint.engine.writing.write import ProjectWorkspace
from lorelint.model import Finding, Refused, Severity
from lorelint.sources.git.repository import find_repository
from lorelint.sources.snapshot import Snapshot


def _errors_in(project: Project, files: Snapshot, within: Collection[str]) -> list[Finding]:
    """Return the errors that the gate would find if the work tree had these files."""
    with open_change(project, unsaved=files, within=within) as change:
        return [finding for finding in judge(change).findings if finding.severity is Severity.ERROR]


def _identity(error: Finding, path: str) -> Hashable:
    """Return what an error is known by, whatever line it is on."""
    return path, error.rule, error.field, error.offending


def gate_errors(workspace: ProjectWorkspace, within: Collection[str] = ()) -> list[Finding]:
    """Return the errors that the gate would find once a workspace is written, and does not find yet.

    Outside git there is no gate, and so none. `within` has all the paths to judge, if they are known.
    """
    project = workspace.project
    if not workspace.log or find_repository(project.root) is None:
        return []
    errors = _errors_in(project, workspace.overlay, within)
    if not errors:
        return []
    old_errors = _errors_in(project, workspace.held, within)
    known = Counter(_identity(error, workspace.current_path(error.path)) for error in old_errors)
    added = []
    for error in errors:
        identity = _identity(error, error.path)
        if known[identity]:
            known[identity] -= 1
        else:
            added.append(error)
    return added


def require_gate(workspace: ProjectWorkspace) -> None:
    """Refuse to write a workspace's edits if they would add an error for the gate.

    The edits must all lie in folder units. Only those folders are read, however many others there are.
    """
    state = workspace.state
    within = set(state.amendment_logs)
    for path in workspace.log:
        folder = state.folder_unit_of(path)
        if folder:
            within.add(folder.path)
    errors = gate_errors(workspace, within)
    if errors:
        raise Refused("Nothing was written, because the result could not be committed.", tuple(errors))
