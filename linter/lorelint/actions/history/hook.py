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
    """Judges a push to a branch that is not the permanent one. What was pushed there before is a draft."""
    targets = revisions.tips(git, branch)
    if not targets:
        return check_change(root, base=start, head=end)
    project = Project(root)
    bases = revisions.shared(git, targets, [revisions.resolve(git, end)], branch)
    if not bases:
        # A branch such as gh-pages shares no history with the world, and need not hold one.
        with open_change(project, base=start, head=end, exact=True) as change:
            return judge(change)
    with open_change(project, bases=bases, head=end) as change:
        return report_on(project, change)


def _unpushed_breaches(root: StrPath, git: Repository, branch: str) -> list[Finding]:
    """What history refuses on the local permanent branch, which a push may carry along unannounced."""
    targets = revisions.tips(git, branch)
    local = revisions.local_tip(git, branch)
    if local is None or local in targets:
        return []
    bases = revisions.shared(git, targets, [local, *revisions.once_held(git, branch)], branch)
    if not bases or bases == [local]:
        return []
    with open_change(Project(root), bases=bases, head=local) as change:
        errors = [finding for finding in history_findings(change) if finding.severity is Severity.ERROR]
    where = f"This is on your branch `{branch}`, which a push can take along. Switch to it first."
    return [error._replace(hint=f"{where} {error.hint or ''}".strip()) for error in errors]


def _check_push(root: StrPath, push: Mapping[str, str]) -> Report | None:
    """Judges a push, of which pre-commit names one ref. None if there is nothing to compare it with."""
    git, start = repository(Project(root).root), push.get("FROM_REF", "")
    end = push.get("TO_REF") or push.get("LOCAL_BRANCH", "HEAD")
    has_start = bool(start) and not revisions.is_nothing(start)
    with Objects(git) as objects:
        branch = permanent_branch(objects, revisions.resolve(git, start if has_start else end))
    if push["REMOTE_BRANCH"] == f"refs/heads/{branch}":
        # If the remote's commit was never fetched, pre-commit names an older one in its place.
        if remote := push.get("REMOTE_URL"):
            with suppress(GitError):
                start = revisions.remote_tip(git, remote, branch) or start
        return check_change(root, base=start, head=end, exact=True) if start else None
    if not has_start:
        return None
    report = _check_draft(root, git, start, end, branch)
    if any(each.severity is Severity.ERROR for each in report.findings):
        return report
    return Report(report.files, in_order([*report.findings, *_unpushed_breaches(root, git, branch)]))


def _has_staged(git: Repository) -> bool:
    try:
        return git.ask("diff", "--cached", "--quiet", "--no-ext-diff", "--no-textconv") is None
    except GitError:
        # `git diff` takes a repository that it may not read for none, and only complains of its options.
        git.ask("rev-parse", "--git-dir")
        raise


@checked
def check_for_hook(root: StrPath, environment: Mapping[str, str]) -> Report:
    """Judges the push or range that pre-commit names, or else what is staged, or else the whole world."""
    told = {name[11:]: value for name, value in environment.items() if name.startswith("PRE_COMMIT_")}
    if told.get("REMOTE_BRANCH") and (report := _check_push(root, told)) is not None:
        return report
    if told.get("FROM_REF") and told.get("TO_REF"):
        return check_change(root, base=told["FROM_REF"], head=told["TO_REF"])
    if environment.get("GIT_INDEX_FILE") or _has_staged(repository(Project(root).root)):
        return check_change(root, staged=True)
    from lorelint.actions.check import check

    return check(root, cache=True, jobs=None)
