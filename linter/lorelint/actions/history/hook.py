"""Finds the change that a commit or a push stands for, from what pre-commit tells a hook."""

from collections.abc import Mapping
from contextlib import suppress

from lorelint.actions.arguments import checked
from lorelint.actions.history.gate import check_change, open_change, permanent_branch, report_on
from lorelint.engine.gating.judging import history_findings, judge
from lorelint.engine.project import Project, StrPath
from lorelint.model import Finding, Report, Severity, in_order
from lorelint.sources.git import revisions
from lorelint.sources.git.objects import Objects
from lorelint.sources.git.repository import GitError, Repository, repository


def _check_draft(root: StrPath, git: Repository, start: str, end: str, branch: str) -> Report:
    """Judge a push to a branch other than the permanent `branch`. What was pushed there before is a draft."""
    tips = revisions.tips(git, branch)
    if not tips:
        return check_change(root, base=start, head=end)
    project = Project(root)
    bases = revisions.shared(git, tips, [revisions.resolve(git, end)], branch)
    if not bases:
        # A branch such as gh-pages shares no history with the permanent one, and need not hold a project.
        with open_change(project, base=start, head=end, exact=True) as change:
            return judge(change)
    with open_change(project, bases=bases, head=end) as change:
        return report_on(project, change)


def _unpushed_errors(root: StrPath, git: Repository, branch: str) -> list[Finding]:
    """Return the history errors in the unpushed commits of the local permanent branch.

    pre-commit names only one ref of a push, so that branch may be pushed too without the hook being told.
    """
    tips = revisions.tips(git, branch)
    local_tip = revisions.local_tip(git, branch)
    # There is no such local branch, or all of it is published.
    if local_tip is None or local_tip in tips:
        return []
    bases = revisions.shared(git, tips, [local_tip, *revisions.once_held(git, branch)], branch)
    if not bases or bases == [local_tip]:
        return []
    with open_change(Project(root), bases=bases, head=local_tip) as change:
        errors = [finding for finding in history_findings(change) if finding.severity is Severity.ERROR]
    where = f"This is on your branch `{branch}`, which a push can take along. Switch to it first."
    return [error._replace(hint=f"{where} {error.hint or ''}".strip()) for error in errors]


def _check_push(root: StrPath, environment: Mapping[str, str]) -> Report | None:
    """Judge a push, of which pre-commit names one ref. Return None if there is nothing to compare it with."""
    git = repository(Project(root).root)
    start = environment.get("PRE_COMMIT_FROM_REF", "")
    end = environment.get("PRE_COMMIT_TO_REF") or environment.get("PRE_COMMIT_LOCAL_BRANCH", "HEAD")
    has_start = bool(start) and not revisions.is_nothing(start)
    commit_with_settings = start if has_start else end
    with Objects(git) as objects:
        branch = permanent_branch(objects, revisions.resolve(git, commit_with_settings))
    if environment["PRE_COMMIT_REMOTE_BRANCH"] == f"refs/heads/{branch}":
        # If the remote's commit was never fetched, pre-commit names an older one in its place.
        remote_url = environment.get("PRE_COMMIT_REMOTE_URL")
        if remote_url:
            with suppress(GitError):
                start = revisions.remote_tip(git, remote_url, branch) or start
        if not start:
            return None
        # Compare with the remote's commit itself, so that a forced push cannot drop what is there.
        return check_change(root, base=start, head=end, exact=True)
    if not has_start:
        return None
    report = _check_draft(root, git, start, end, branch)
    if any(finding.severity is Severity.ERROR for finding in report.findings):
        return report
    return Report(report.files, in_order([*report.findings, *_unpushed_errors(root, git, branch)]))


def _has_staged_changes(git: Repository) -> bool:
    try:
        # With `--quiet`, git answers that there are differences by its exit code, for which `ask` gives None.
        return git.ask("diff", "--cached", "--quiet", "--no-ext-diff", "--no-textconv") is None
    except GitError:
        # `git diff` takes a repository that it may not read for none, and only complains of its options.
        git.ask("rev-parse", "--git-dir")
        raise


@checked
def check_for_hook(root: StrPath, environment: Mapping[str, str]) -> Report:
    """Judge the push or range that pre-commit names, or else what is staged, or else the whole project."""
    if environment.get("PRE_COMMIT_REMOTE_BRANCH"):
        report = _check_push(root, environment)
        if report is not None:
            return report
    start = environment.get("PRE_COMMIT_FROM_REF")
    end = environment.get("PRE_COMMIT_TO_REF")
    if start and end:
        return check_change(root, base=start, head=end)
    if environment.get("GIT_INDEX_FILE") or _has_staged_changes(repository(Project(root).root)):
        return check_change(root, staged=True)
    from lorelint.actions.check import check

    return check(root, cache=True, jobs=None)
