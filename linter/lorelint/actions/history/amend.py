"""Records deliberate exceptions to append-only."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial

from lorelint.actions.arguments import checked
from lorelint.actions.given import require_paths
from lorelint.actions.history.gate import open_change
from lorelint.changes.history_hooks import hooks_of
from lorelint.editing.events import Event
from lorelint.editing.workspace import Workspace
from lorelint.engine.gating.baseline import clash_key
from lorelint.engine.gating.judging import history_findings
from lorelint.engine.project import Project, StrPath
from lorelint.engine.writing.write import Outcome, ProjectWorkspace, write
from lorelint.model import Finding, LoreError, Refused, argument
from lorelint.rules.history.excuses import limiting_fields
from lorelint.sources.git.ignores import would_ignore
from lorelint.sources.git.repository import find_repository
from lorelint.sources.snapshot import base_name, is_under, within


def require_reason(reason: str) -> None:
    """Raise `LoreError` if the reason for an amendment is blank."""
    if not reason.strip():
        raise LoreError(
            f"{argument('reason')} is empty.",
            field="reason",
            hint="Say why: reviewers see it with the change.",
        )


def add_amendment(
    workspace: Workspace, path: str, reason: str, to: str | None = None, **limits: object
) -> None:
    """Add a line to the log of amendments, with `limits` as more fields. With `to`, it records a rename."""
    require_reason(reason)
    entry: dict[str, object] = {"path": path}
    if to:
        entry["to"] = to
    entry["reason"] = reason.strip()
    entry["timestamp"] = datetime.now().astimezone().isoformat(timespec="milliseconds")
    entry |= limits
    workspace.append_line(workspace.before.amendments_path, json.dumps(entry, ensure_ascii=False))


def is_published(project: Project, path: str) -> bool:
    """Return whether a file or folder on disk is published, even if under an earlier path."""
    if find_repository(project.root) is None:
        return False
    with open_change(project) as change:
        return change.path_in_base(path) is not None


def _require_tracked_log(workspace: ProjectWorkspace) -> None:
    """Refuse to write amendments that git would ignore."""
    log = workspace.before.amendments_path
    if would_ignore(workspace.project.root, [log]):
        raise Refused(
            f"Git is set to ignore {log}, so an amendment would never reach a commit. "
            f"Add the line `!{base_name(log)}` at the end of .gitignore, and try again."
        )


def add_amendments(workspace: ProjectWorkspace, paths: Sequence[StrPath], reason: str) -> None:
    """Add an amendment for each file under `paths` that a history rule objects to.

    The files are judged as the workspace has them, with its unsaved edits.
    """
    require_reason(reason)
    project = workspace.project
    log = workspace.before.amendments_path
    # A revert may have deleted the log. Writing to it makes it anew, so it has lost only its entries.
    texts = {}
    if not workspace.state.entry(log):
        texts[log] = b""
    with open_change(project, unsaved=workspace.overlay, texts=texts) as change:
        asked = require_paths(project, paths, change.base, change.head)
        findings = [finding for finding in history_findings(change) if is_under(finding.path, asked)]
        limits = limiting_fields(change, findings)
        advice: list[Event] = []
        for hooks in hooks_of(change):
            advice += hooks.after_amending(change, limits.keys())
    if not findings:
        raise Refused(
            "There is nothing to amend: history has no objection to that as it is on disk. "
            "Make the change first. What is not yet published may change without an amendment. "
            f"To accept what a past commit lost, name it with {argument('commit')}."
        )
    _record(workspace, limits, reason)
    workspace.events += advice


def _record(workspace: ProjectWorkspace, limits: Mapping[str, Mapping[str, object]], reason: str) -> None:
    """Add an amendment for each path in `limits`, which has the fields that tie it to its change."""
    _require_tracked_log(workspace)
    for path in sorted(limits):
        add_amendment(workspace, path, reason, None, **limits[path])
        workspace.events.append(Event("amended", path))


def amend_own_changes(workspace: ProjectWorkspace, reason: str) -> None:
    """Amend what history refuses in a workspace's own changes, and nothing that was on disk before them.

    The gate compares with what is published. `audit` will compare with the last commit, which may differ.
    """
    project = workspace.project
    caused: list[Finding] = []
    for base in (None, "HEAD"):
        with open_change(project, base=base) as change:
            earlier = {(finding.path, clash_key(finding)) for finding in history_findings(change)}
        with open_change(project, base=base, unsaved=workspace.overlay) as change:
            for finding in history_findings(change):
                if (finding.path, clash_key(finding)) not in earlier:
                    caused.append(finding)
            limits = limiting_fields(change, caused)
    if limits:
        _record(workspace, limits, reason)


def _add_acceptances(workspace: ProjectWorkspace, paths: Sequence[StrPath], reason: str, commit: str) -> None:
    """Accept what a past commit lost: under `paths`, or else in all its files."""
    from lorelint.actions.history.audit import open_paths

    require_reason(reason)
    commit_id, lost_paths = open_paths(workspace.project, commit)
    asked = {workspace.project.relative(path) for path in paths}
    if not asked:
        asked = {""}  # The root, and so every file.
    for path in sorted(asked):
        if not any(within(file, path) for file in lost_paths):
            where = f" in {path}" if path else ""
            raise Refused(
                f"There is nothing to accept: `{commit}` lost nothing{where} that is still missing and not "
                "amended. `lorelint audit` lists the commits that did."
            )
    _require_tracked_log(workspace)
    for path in sorted(lost_paths):
        if is_under(path, asked):
            add_amendment(workspace, path, reason, commit=commit_id)
            workspace.events.append(Event("amended", path))


@checked
def amend(
    root: StrPath, paths: Sequence[StrPath] = (), reason: str = "", *, commit: str | None = None
) -> Outcome:
    """Amend each file under `paths` that has a history finding. The outcome's one path is the log's.

    With `commit`, accept what that past commit lost instead, and no `paths` means all its files.
    """
    if not paths and commit is None:
        raise LoreError(f"{argument('paths')} is empty.", field="paths", hint="Name at least one.")
    project = Project(root)
    if commit is None:
        step = partial(add_amendments, paths=paths, reason=reason)
    else:
        step = partial(_add_acceptances, paths=paths, reason=reason, commit=commit)
    outcome = write(project, step)
    return outcome._replace(paths=(project.state_with_ignored().amendments_path,))
