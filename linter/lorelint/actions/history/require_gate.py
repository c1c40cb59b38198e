"""The last step of a transaction whose result must pass the gate."""

from collections import Counter
from collections.abc import Collection

from lorelint.actions.history.gate import open_change
from lorelint.engine.gating.judging import judge
from lorelint.engine.writing.write import ProjectWorkspace
from lorelint.model import Finding, Refused, Severity
from lorelint.packs.world.folders import World
from lorelint.sources.git.repository import find_repository
from lorelint.sources.snapshot import Snapshot


def gate_errors(workspace: ProjectWorkspace, within: Collection[str] = ()) -> list[Finding]:
    """The errors that the gate would find once the workspace is written, and does not find on disk now.

    Outside git there is no gate, and so none. `within` has all the paths to judge, if they are known.
    """

    def errors(files: Snapshot) -> list[Finding]:
        with open_change(workspace.project, unsaved=files, within=within) as change:
            return [each for each in judge(change).findings if each.severity is Severity.ERROR]

    def key(finding: Finding, path: str) -> object:
        return path, finding.rule, finding.field, finding.offending

    if not workspace.log or find_repository(workspace.project.root) is None:
        return []
    now, added = errors(workspace.overlay), []
    old = Counter(
        key(each, workspace.path_now(each.path)) for each in (errors(workspace.held) if now else ())
    )
    for each in now:
        old[key(each, each.path)] -= 1
        if old[key(each, each.path)] < 0:
            added.append(each)
    return added


def require_gate(workspace: ProjectWorkspace) -> None:
    """For steps that write only in NPCs' and towns' folders. Others are not read, however many there are."""
    state = workspace.state
    folders = {folder.path for folder in map(World.of(state).folder_of, workspace.log) if folder}
    if errors := gate_errors(workspace, {*folders, *state.amendment_logs}):
        raise Refused("Nothing was written, because the result could not be committed.", tuple(errors))
