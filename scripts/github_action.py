"""What action.yml runs: finds the change that a GitHub event stands for, and judges it.

The event is read from its JSON file and git is given lists of arguments, so no shell sees its text.
"""

import json
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from lorelint import check, diff
from lorelint.actions.history.gate import check_change, project_in
from lorelint.cli.console import deliver, say, warn
from lorelint.model import LoreError, Report
from lorelint.report.plain import printable
from lorelint.report.story import as_markdown
from lorelint.rules.registry import RULES
from lorelint.settings.find import find_root, load_settings
from lorelint.sources.git.objects import Objects
from lorelint.sources.git.repository import GitError, Repository, repository
from lorelint.sources.git.revisions import is_nothing, resolve

Event = dict[str, Any]
_SUMMARY_BYTES = 1024 * 1024


class Change(NamedTuple):
    base: str
    head: str
    exact: bool = False


def switch(name: str) -> bool:
    value = os.environ.get(f"LORELINT_{name.upper()}", "").strip().lower()
    if value not in ("true", "false", ""):
        raise LoreError(f"The action's input `{name}` must be `true` or `false`.")
    return value == "true"


def root_at(workspace: Path, name: str) -> Path:
    """The workflow names the root, so that a change cannot offer another folder in its place."""
    folder = Path(os.path.normpath(workspace / name))
    if find_root(folder) != folder:
        raise LoreError(
            f"`{name}` is not a project's root. The action's `working-directory` must be the top of a "
            "checkout or a folder with lorelint's settings, and no link. Did actions/checkout run first?"
        )
    return folder


def remote(branch: str) -> str:
    # In full, because a tag called `origin/main` would win over the branch.
    return f"refs/remotes/origin/{branch}"


def has(git: Repository, revision: str) -> bool:
    return bool(git.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}"))


def fetched(git: Repository, commit: str) -> str:
    """Makes sure of a commit that no branch may reach, such as the one that a force-push replaced."""
    if not is_nothing(commit) and not has(git, commit):
        try:
            git.ask("fetch", "--quiet", "--no-tags", "--end-of-options", "origin", commit)
        except LoreError:
            raise LoreError(
                f"The commit {commit} is not in this clone and could not be fetched, so nothing was judged. "
                "In a private repository, leave `persist-credentials` on for actions/checkout."
            ) from None
    return commit


def permanent_branch(git: Repository, default: str, settled: str) -> str:
    """The `branch` setting at the commit `settled`, if there is such a branch; else the default one."""
    if is_nothing(settled):
        return default
    commit = resolve(git, settled)
    with Objects(git) as objects:
        try:
            settings = load_settings(project_in(objects, commit), RULES)
        except GitError:
            raise
        except LoreError:
            return default  # The change may be the one that mends them.
    return settings.branch if has(git, remote(settings.branch)) else default


def pushed(git: Repository, event: Event, default: str) -> Change:
    before, after = event["before"], event["after"]
    settled = fetched(git, before) if event["ref"] == f"refs/heads/{default}" else remote(default)
    permanent = permanent_branch(git, default, settled)
    if event["ref"] == f"refs/heads/{permanent}":
        if is_nothing(after):
            raise LoreError(f"The branch `{permanent}` was deleted, and the world's history with it.")
        return Change(fetched(git, before), fetched(git, after), exact=True)
    # Anywhere else a memory is still a draft, so what this push replaced does not count.
    return Change(remote(permanent), remote(permanent) if is_nothing(after) else fetched(git, after))


def proposed(git: Repository, event: Event, default: str) -> Change:
    tip = fetched(git, event["pull_request"]["head"]["sha"])
    # The usual checkout is the merge that would land. For `pull_request_target` it lacks the change.
    is_merged = git.ask("merge-base", "--is-ancestor", resolve(git, tip), "HEAD") is not None
    return Change(remote(permanent_branch(git, default, remote(default))), "HEAD" if is_merged else tip)


def queued(git: Repository, event: Event, default: str) -> Change:
    group, permanent = event["merge_group"], permanent_branch(git, default, remote(default))
    lands = group["base_ref"] == f"refs/heads/{permanent}"
    base = fetched(git, group["base_sha"]) if lands else remote(permanent)
    return Change(base, fetched(git, group["head_sha"]))


CHANGES = {"push": pushed, "pull_request": proposed, "pull_request_target": proposed, "merge_group": queued}


def change_of(root: Path, name: str, event: Event) -> Change | None:
    if name not in CHANGES:
        say(f"A `{name}` event is no change, so the whole world is checked.")
        return None
    git = repository(root)
    if git.ask("rev-parse", "--is-shallow-repository") == "true\n":
        raise LoreError("This clone has too little history. Give actions/checkout `fetch-depth: 0`.")
    try:
        return CHANGES[name](git, event, event["repository"]["default_branch"])
    except KeyError as missing:
        raise LoreError(f"The `{name}` event has no {missing}, so the change is unknown.") from None


def judge(root: Path, change: Change | None) -> Callable[[bool], Report]:
    """What gives the report, with or without the findings that the base had."""
    if change is None:
        report = check(root)
        return lambda _: report
    base, head, exact = change
    say(f"lorelint check --base {base} --head {head}{' --exact' if exact else ''}")
    return cache(lambda old: check_change(root, base=base, head=head, exact=exact, everything=old))


def tell(root: Path, change: Change, summary: Path) -> None:
    """Adds the story to the summary, in the room that the findings leave. It never decides the job."""
    try:
        page = as_markdown(diff(root, change.base, head=change.head, exact=change.exact)).encode()
        # GitHub drops the whole of a summary that is too long.
        room, cut = (
            _SUMMARY_BYTES - summary.stat().st_size,
            b"\n\nThe rest does not fit: run `lorelint diff`.\n",
        )
        if len(page) > room:
            page = page[: room - len(cut)].rpartition(b"\n")[0] + cut if room > len(cut) else b""
        with summary.open("ab") as stream:
            stream.write(page)
    except Exception as error:
        announce("warning", f"The story of this change could not be told: {error}")


def announce(level: str, message: str) -> None:
    warn(f"::{level} title=lorelint::" + printable(" ".join(message.split())).replace("%", "%25"))


def main() -> int:
    workspace = Path(os.environ["GITHUB_WORKSPACE"]).resolve()
    file = workspace / name if (name := os.environ.get("LORELINT_SARIF_FILE")) else None
    if file:
        # The change could have put a link there, or a log to be uploaded if this run stops early.
        file.unlink(missing_ok=True)
    strict, everything = switch("strict"), switch("all")
    root = root_at(workspace, os.environ.get("LORELINT_DIRECTORY") or ".")
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    os.chdir(root)
    change = change_of(root, os.environ["GITHUB_EVENT_NAME"], event)
    report = judge(root, change)
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
        # Code scanning closes every alert that an upload lacks, so old findings belong in it too.
        deliver(report(True), "sarif", str(file), strict)
    code = deliver(report(everything), "github", strict=strict)
    if change and (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        tell(root, change, Path(summary))
    return code


if __name__ == "__main__":
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        sys.exit(main())
    except (LoreError, OSError) as error:
        announce("error", str(error))
        sys.exit(2)
