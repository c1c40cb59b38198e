"""What action.yml runs: finds the change that a GitHub event stands for, and judges it.

The event is read from its JSON file and git is given lists of arguments, so no shell sees its text.
"""

import json
import os
import sys
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from lorelint import check, diff
from lorelint.actions.history.gate import check_change
from lorelint.actions.history.roots import project_in
from lorelint.cli.console import say, warn, write_report
from lorelint.model import LoreError, Report
from lorelint.report.plain import printable
from lorelint.report.story import as_markdown
from lorelint.rules.registry import RULES
from lorelint.settings.find import find_root, load_settings
from lorelint.sources.git.objects import Objects
from lorelint.sources.git.repository import GitError, Repository, repository
from lorelint.sources.git.revisions import is_nothing, resolve

Event = dict[str, Any]
# GitHub drops the whole of a summary that is longer.
_MAX_SUMMARY_BYTES = 1024 * 1024
_CUT_SHORT = b"\n\nThe rest does not fit: run `lorelint diff`.\n"


class Revisions(NamedTuple):
    """The change to judge, as `lorelint check` takes it in `--base`, `--head` and `--exact`."""

    base: str
    head: str
    exact: bool = False


def boolean_input(name: str) -> bool:
    """Return one of the action's inputs, which is false if it is not given."""
    value = os.environ.get(f"LORELINT_{name.upper()}", "").strip().lower()
    if value not in ("true", "false", ""):
        raise LoreError(f"The action's input `{name}` must be `true` or `false`.")
    return value == "true"


def require_root(workspace: Path, name: str) -> Path:
    """Return the folder that the workflow names. It must be a root, so a change cannot offer another one."""
    folder = Path(os.path.normpath(workspace / name))
    if find_root(folder) != folder:
        raise LoreError(
            f"`{name}` is not a project's root. The action's `working-directory` must be the top of a "
            "checkout or a folder with lorelint's settings, and no link. Did actions/checkout run first?"
        )
    return folder


def remote_ref(branch: str) -> str:
    # In full, because a tag called `origin/main` would win over the branch.
    return f"refs/remotes/origin/{branch}"


def has_commit(git: Repository, revision: str) -> bool:
    return bool(git.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}"))


def fetch_if_missing(git: Repository, commit: str) -> None:
    """Fetch a commit that no branch may reach, such as the one that a force-push replaced."""
    if is_nothing(commit) or has_commit(git, commit):
        return
    try:
        git.ask("fetch", "--quiet", "--no-tags", "--end-of-options", "origin", commit)
    except LoreError:
        raise LoreError(
            f"The commit {commit} is not in this clone and could not be fetched, so nothing was judged. "
            "In a private repository, leave `persist-credentials` on for actions/checkout."
        ) from None


def permanent_branch(git: Repository, default_branch: str, trusted_revision: str) -> str:
    """Return the `branch` setting at a revision from before the change, or else the default branch."""
    if is_nothing(trusted_revision):
        return default_branch
    commit = resolve(git, trusted_revision)
    with Objects(git) as objects:
        try:
            settings = load_settings(project_in(objects, commit), RULES)
        except GitError:
            raise
        except LoreError:
            # The settings are invalid, and this change may be the one that mends them.
            return default_branch
    if has_commit(git, remote_ref(settings.branch)):
        return settings.branch
    return default_branch


def push_revisions(git: Repository, event: Event, default_branch: str) -> Revisions:
    """Compare a push to the permanent branch with what it replaced, and any other with that branch."""
    before = event["before"]
    after = event["after"]
    if event["ref"] == f"refs/heads/{default_branch}":
        fetch_if_missing(git, before)
        permanent = permanent_branch(git, default_branch, before)
    else:
        permanent = permanent_branch(git, default_branch, remote_ref(default_branch))
    is_deletion = is_nothing(after)
    if event["ref"] == f"refs/heads/{permanent}":
        if is_deletion:
            raise LoreError(f"The branch `{permanent}` was deleted, and the project's history with it.")
        fetch_if_missing(git, before)
        fetch_if_missing(git, after)
        return Revisions(before, after, exact=True)
    # Anywhere else a file is still a draft, so what this push replaced does not count.
    base = remote_ref(permanent)
    if is_deletion:
        return Revisions(base, base)
    fetch_if_missing(git, after)
    return Revisions(base, after)


def pull_request_revisions(git: Repository, event: Event, default_branch: str) -> Revisions:
    """Compare a pull request with the permanent branch, whichever branch it asks to be merged into."""
    head = event["pull_request"]["head"]["sha"]
    fetch_if_missing(git, head)
    # The usual checkout is the merge that would land. For `pull_request_target` it lacks the change.
    if git.ask("merge-base", "--is-ancestor", resolve(git, head), "HEAD") is not None:
        head = "HEAD"
    permanent = permanent_branch(git, default_branch, remote_ref(default_branch))
    return Revisions(remote_ref(permanent), head)


def merge_queue_revisions(git: Repository, event: Event, default_branch: str) -> Revisions:
    """Compare a group in the merge queue with the permanent branch, as it will be when the group lands."""
    group = event["merge_group"]
    permanent = permanent_branch(git, default_branch, remote_ref(default_branch))
    base = remote_ref(permanent)
    if group["base_ref"] == f"refs/heads/{permanent}":
        base = group["base_sha"]
        fetch_if_missing(git, base)
    fetch_if_missing(git, group["head_sha"])
    return Revisions(base, group["head_sha"])


REVISIONS_BY_EVENT = {
    "push": push_revisions,
    "pull_request": pull_request_revisions,
    "pull_request_target": pull_request_revisions,
    "merge_group": merge_queue_revisions,
}


def revisions_of(root: Path, event_name: str, event: Event) -> Revisions | None:
    """Return the change that an event stands for, or None if it stands for none."""
    if event_name not in REVISIONS_BY_EVENT:
        return None
    git = repository(root)
    if git.ask("rev-parse", "--is-shallow-repository") == "true\n":
        raise LoreError("This clone has too little history. Give actions/checkout `fetch-depth: 0`.")
    try:
        return REVISIONS_BY_EVENT[event_name](git, event, event["repository"]["default_branch"])
    except KeyError as missing:
        raise LoreError(f"The `{event_name}` event has no {missing}, so the change is unknown.") from None


def command_for(revisions: Revisions) -> str:
    """Return the command that judges the same change on one's own machine."""
    command = f"lorelint check --base {revisions.base} --head {revisions.head}"
    if revisions.exact:
        command += " --exact"
    return command


@cache
def judge(root: Path, revisions: Revisions | None, with_old_findings: bool) -> Report:
    """Return the report on a change, or without one on the whole project."""
    if revisions is None:
        return check(root)
    base, head, exact = revisions
    return check_change(root, base=base, head=head, exact=exact, everything=with_old_findings)


def cut_to_fit(page: bytes, room: int) -> bytes:
    """Return as many whole lines of a page as fit in some bytes, with a note if that is not all."""
    if len(page) <= room:
        return page
    if room <= len(_CUT_SHORT):
        return b""
    whole_lines, _, _ = page[: room - len(_CUT_SHORT)].rpartition(b"\n")
    return whole_lines + _CUT_SHORT


def append_story(root: Path, revisions: Revisions, summary: Path) -> None:
    """Add the change's story to the summary, in the room that the findings leave. It never fails the job."""
    try:
        story = diff(root, revisions.base, head=revisions.head, exact=revisions.exact)
        room = _MAX_SUMMARY_BYTES - summary.stat().st_size
        page = cut_to_fit(as_markdown(story).encode(), room)
        with summary.open("ab") as stream:
            stream.write(page)
    except Exception as error:
        annotate("warning", f"The story of this change could not be told: {error}")


def annotate(level: str, message: str) -> None:
    """Show a message on the run's page, by a workflow command, in which `%` starts an escape."""
    one_line = printable(" ".join(message.split()))
    warn(f"::{level} title=lorelint::{one_line.replace('%', '%25')}")


def main() -> int:
    workspace = Path(os.environ["GITHUB_WORKSPACE"]).resolve()
    sarif_file = None
    if os.environ.get("LORELINT_SARIF_FILE"):
        sarif_file = workspace / os.environ["LORELINT_SARIF_FILE"]
        # The change could have put a link there, or a log to be uploaded if this run stops early.
        sarif_file.unlink(missing_ok=True)
    strict = boolean_input("strict")
    with_old_findings = boolean_input("all")
    root = require_root(workspace, os.environ.get("LORELINT_DIRECTORY") or ".")
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    event_name = os.environ["GITHUB_EVENT_NAME"]
    os.chdir(root)
    revisions = revisions_of(root, event_name, event)
    if revisions is None:
        say(f"A `{event_name}` event is no change, so the whole project is checked.")
        # Without a change no finding is old, and one check serves both reports.
        with_old_findings = True
    else:
        say(command_for(revisions))
    if sarif_file:
        sarif_file.parent.mkdir(parents=True, exist_ok=True)
        # Code scanning closes every alert that an upload lacks, so old findings belong in it too.
        write_report(judge(root, revisions, True), "sarif", str(sarif_file), strict)
    exit_code = write_report(judge(root, revisions, with_old_findings), "github", strict=strict)
    summary = os.environ.get("GITHUB_STEP_SUMMARY")
    if revisions and summary:
        append_story(root, revisions, Path(summary))
    return exit_code


if __name__ == "__main__":
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        sys.exit(main())
    except (LoreError, OSError) as error:
        annotate("error", str(error))
        sys.exit(2)
