"""Which commit a change is compared with."""

import os
import re

from lorelint.model import LoreError
from lorelint.sources.git import Repository

_DEEPEN = "Run `git fetch --unshallow`; in GitHub Actions, give actions/checkout `fetch-depth: 0`."


def _commit(git: Repository, revision: str) -> str | None:
    found = git.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    return found.strip() if found else None


def _is_shallow(git: Repository) -> bool:
    return git.ask("rev-parse", "--is-shallow-repository") == "true\n"


def is_nothing(revision: str) -> bool:
    """Whether this is the row of zeros that stands for no commit."""
    return len(revision) >= 7 and not revision.strip("0")


def resolve(git: Repository, revision: str) -> str:
    try:
        found = _commit(git, revision)
    except LoreError as error:
        raise LoreError(f"`{revision}` cannot be read as a commit. {error}") from None
    if found is None:
        name = revision.removeprefix("origin/")
        advice = _DEEPEN if _is_shallow(git) else "Check the spelling."
        raise LoreError(
            f"This clone has no commit `{revision}`. {advice} To fetch it: `git fetch origin {name}`."
        )
    return found


def current_heads(git: Repository) -> list[str]:
    """HEAD, and during a merge whatever is being merged; nothing before the first commit."""
    head = _commit(git, "HEAD")
    if head is None:
        if named := git.ask("rev-parse", "-q", "--verify", "HEAD"):
            resolve(git, named.strip())  # HEAD names a commit that is missing, which is no fresh start.
        return []
    merging = git.top / (git.ask("rev-parse", "--git-path", "MERGE_HEAD") or "").rstrip("\n")
    if merging.is_file():
        return [head, *merging.read_text().split()]
    # `git merge` runs the pre-merge-commit hook before it writes that file, and names the heads only so.
    return [head, *(name[8:] for name in os.environ if re.fullmatch(r"GITHEAD_[0-9a-f]{40,64}", name))]


def merge_base(git: Repository, target: str, heads: list[str], name: str) -> str | None:
    # Given more than two commits, git takes the rest as already merged, which they are about to be.
    found = git.ask("merge-base", target, *heads)
    if found is None and _is_shallow(git):
        raise LoreError(f"This clone is too shallow to see where the change left `{name}`. {_DEEPEN}")
    return found.strip() if found else None


def base_of(git: Repository, revision: str, heads: list[str], exact: bool) -> str | None:
    """The base for `--base`."""
    if is_nothing(revision):
        return None
    target = resolve(git, revision)
    if exact or not heads:
        return target
    found = merge_base(git, target, heads, revision)
    if found is None:
        raise LoreError(
            f"The change and `{revision}` have no history in common. "
            "Use `--exact` to compare with that commit itself, or fetch the missing history."
        )
    return found


def tip(git: Repository, branch: str) -> str | None:
    """The newest commit of a branch: on `origin` if it is there, or else in this clone."""
    return _commit(git, f"refs/remotes/origin/{branch}") or _commit(git, f"refs/heads/{branch}")


def published(git: Repository, branch: str, heads: list[str]) -> str | None:
    """The newest commit behind the heads that has reached the branch where history is permanent."""
    if not heads:
        return None
    target = tip(git, branch)
    if target is None or target == heads[0]:
        return heads[0]
    return merge_base(git, target, heads, branch) or heads[0]
