"""Which commit a change is compared with."""

import os
import re
from itertools import pairwise

from lorelint.model import LoreError
from lorelint.sources.git.repository import Repository

_DEEPEN = (
    "To get the older history, run `git fetch --unshallow`; "
    "in GitHub Actions, give actions/checkout `fetch-depth: 0`."
)
_FULL_ID = r"[0-9a-f]{40}|[0-9a-f]{64}"


def _commit(git: Repository, revision: str) -> str | None:
    """Return the id of the commit that a revision names, if this clone has it."""
    answer = git.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if answer is None:
        return None
    return answer.strip()


def _is_shallow(git: Repository) -> bool:
    return git.ask("rev-parse", "--is-shallow-repository") == "true\n"


def is_nothing(revision: str) -> bool:
    """Return whether this is the row of zeros that stands for no commit."""
    return len(revision) >= 7 and not revision.strip("0")


def _remote_of(git: Repository, revision: str) -> str:
    """Return the remote that a revision such as `upstream/main` names, or else the usual one."""
    remotes = _remotes(git)
    for remote in remotes:
        if revision.startswith(f"{remote}/"):
            return remote
    if remotes and "origin" not in remotes:
        return remotes[0]
    return "origin"


def _may_be_branch(name: str) -> bool:
    is_other_revision = re.fullmatch(r".*\.\..*|HEAD|[0-9a-f]{7,}", name)
    return bool(re.fullmatch(r"\w[\w./+-]*", name)) and not is_other_revision


def _how_to_get(git: Repository, revision: str) -> str:
    """Return advice on a revision that this clone does not have."""
    short_revision = revision.removeprefix("refs/remotes/")
    remote = _remote_of(git, short_revision)
    name = re.split(r"[~^]", short_revision.removeprefix(f"{remote}/"))[0]
    remote_branch = f"{remote}/{name}"
    fetch = ""
    if re.fullmatch(_FULL_ID, name) and not is_nothing(name):
        fetch = f"To fetch it, run `git fetch {remote} {name}`."
    elif _may_be_branch(name) and not _commit(git, f"refs/remotes/{remote_branch}"):
        # A clone of one branch keeps no name for another, unless it is told which.
        fetch = f"To fetch that branch, run `git fetch {remote} {name}:refs/remotes/{remote_branch}`"
        if remote_branch not in revision:
            fetch += f", and call it `{remote_branch}`"
        fetch += "."
    elif _may_be_branch(name) and revision == name:
        return f"Did you mean `{remote_branch}`? To bring that up to date, run `git fetch`."
    if _is_shallow(git):
        return f"{fetch} {_DEEPEN}".strip()
    return "Check the spelling. " + (fetch or "If it is new, run `git fetch`.")


def _remotes(git: Repository) -> list[str]:
    return list(git.remotes_with("url"))


def _unambiguous(git: Repository, revision: str) -> str:
    """Spell a branch's name in full where git would prefer a tag, or a local branch `origin/main`."""
    name = re.split(r"[~^]|@\{", revision)[0]
    if name in ("", "HEAD") or re.fullmatch(_FULL_ID, name):
        return revision
    branches = [f"refs/remotes/{name}", f"refs/heads/{name}"]
    tag = f"refs/tags/{name}"
    remote_branches = [f"refs/remotes/{remote}/{name}" for remote in _remotes(git)]
    listing = git.ask("for-each-ref", "--format=%(refname)", *branches, tag, *remote_branches) or ""
    refs = listing.split("\n")
    existing = [branch for branch in branches if branch in refs]
    if existing and (tag in refs or len(existing) > 1):
        return existing[0] + revision[len(name) :]
    for branch in remote_branches:
        if branch in refs and tag in refs:
            raise LoreError(f"It names both a tag and a branch. Write `{branch}` or `{tag}`.")
    return revision


def resolve(git: Repository, revision: str) -> str:
    """Return the id of the commit that a user's revision names, or raise an error with advice."""
    if not revision:
        raise LoreError("An empty name was given for a commit. Name a branch or a commit to compare with.")
    try:
        commit = _commit(git, _unambiguous(git, revision))
    except LoreError as error:
        raise LoreError(f"`{revision}` cannot be read as a commit. {error}") from None
    except ValueError:  # A NUL, or half of a character, which no program can be given.
        raise LoreError(f"{revision!a} cannot be a commit's name. Name a branch or a commit.") from None
    if commit is None:
        raise LoreError(f"This clone has no commit `{revision}`. {_how_to_get(git, revision)}")
    return commit


def _commit_at(git: Repository, ref: str) -> str | None:
    """Return the commit of a ref, or None if there is no such ref. Raise if its commit is missing."""
    # Git prints an id for each of the two that resolves, so one process answers both questions.
    ids = git.lines("rev-parse", "--revs-only", ref, f"{ref}^{{commit}}")
    if len(ids) == 1:
        raise LoreError(
            f"`{ref}` is the commit {ids[0]}, which is missing from this clone, so nothing was "
            "judged. Run `git fetch --refetch`, or clone the repository again."
        )
    return ids[-1] if ids else None


def current_heads(git: Repository) -> list[str]:
    """Return HEAD's commit, and during a merge those being merged. Before the first commit there are none."""
    answer = git.ask("rev-parse", "--git-path", "MERGE_HEAD", "-q", "--verify", "HEAD^{commit}")
    if answer is None:
        # These two raise if HEAD's commit is missing or its branch's file is damaged, which look the same.
        _commit_at(git, "HEAD")
        git.ask("symbolic-ref", "HEAD")
        return []
    path, _, head = answer.rstrip("\n").rpartition("\n")
    merge_head = git.top / path
    if merge_head.is_file():
        return [head, *merge_head.read_text().split()]
    # `git merge` runs the pre-merge-commit hook before it writes that file, and names the heads only so.
    # On Windows, Python gives a variable's name in capitals.
    variables = [name for name in os.environ if re.fullmatch(r"GITHEAD_[0-9a-fA-F]{40,64}", name)]
    return [head, *(name.removeprefix("GITHEAD_").lower() for name in variables)]


def merge_bases(git: Repository, target: str, heads: list[str]) -> list[str]:
    """Return the newest commits that `target` shares with the heads. Crossed merges leave several."""
    # Given more than two commits, git takes the rest as already merged, which they are about to be.
    return (git.ask("merge-base", "--all", target, *heads) or "").split()


def _visible_merge_bases(git: Repository, target: str, heads: list[str], name: str) -> list[str]:
    """Return the merge bases, and raise if a shallow clone may be hiding them."""
    bases = merge_bases(git, target, heads)
    if not bases and _is_shallow(git):
        raise LoreError(f"This clone is too shallow to see where the change left `{name}`. {_DEEPEN}")
    return bases


def bases_of(git: Repository, revision: str, heads: list[str], exact: bool) -> list[str]:
    """Return the commits that `--base` compares a change with."""
    if is_nothing(revision):
        return []
    target = resolve(git, revision)
    if exact or not heads:
        return [target]
    bases = _visible_merge_bases(git, target, heads, revision)
    if not bases:
        raise LoreError(
            f"The change and `{revision}` have no history in common. "
            "Use `--exact` to compare with that commit itself, or fetch the missing history."
        )
    return bases


def _remote_tips(git: Repository, remotes: list[str], branch: str) -> list[str]:
    commits = []
    for remote in dict.fromkeys(remotes):
        commit = _commit_at(git, f"refs/remotes/{remote}/{branch}")
        if commit and commit not in commits:
            commits.append(commit)
    return commits


def tips(git: Repository, branch: str) -> list[str]:
    """Return a branch's newest commits: on the main remotes, or else on any, or else in this clone.

    The main remotes are `origin`, `upstream` and the one that the branch tracks.
    """
    remotes = _remotes(git)
    tracked = git.config.get(f"branch.{branch}.remote")
    main_remotes = ["origin", *(remote for remote in remotes if remote in (tracked, "upstream"))]
    commits = _remote_tips(git, main_remotes, branch) or _remote_tips(git, remotes, branch)
    if commits:
        return commits
    local = local_tip(git, branch)
    return [local] if local else []


def local_tip(git: Repository, branch: str) -> str | None:
    return _commit_at(git, f"refs/heads/{branch}")


def remote_tip(git: Repository, remote: str, branch: str) -> str | None:
    """Ask a remote where its branch is now. Raise if this clone has yet to fetch that commit."""
    ref = f"refs/heads/{branch}"
    for row in (git.ask("ls-remote", "--end-of-options", remote, ref) or "").splitlines():
        commit, _, name = row.partition("\t")
        if name != ref:
            continue
        if not _commit(git, commit):
            raise LoreError(
                f"The remote's `{branch}` has commits that this clone lacks, which a forced push would "
                "erase. Run `git pull`, then push again."
            )
        return commit
    return None


def once_held(git: Repository, branch: str) -> list[str]:
    """Return the commits at which a local branch has lately stood, as before a reset or an amend."""
    return (git.ask("rev-list", "--walk-reflogs", "-n200", f"refs/heads/{branch}", "--") or "").split()


def _earlier_heads(git: Repository, head: str) -> list[str]:
    """Return the commits at which HEAD has lately stood, since it last switched to other work."""
    log = git.ask("log", "--walk-reflogs", "-n200", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
    if not log or not log.startswith(head):
        return []
    commits = []
    for row, previous_row in pairwise(log.splitlines()):
        commit, _, action = row.partition(" ")
        previous_commit = previous_row.partition(" ")[0]
        if action.startswith("checkout:") and commit != previous_commit:
            break
        commits.append(previous_commit)
    return commits


def _stages_files_of(git: Repository, base: str, later: str) -> bool:
    """Return whether the index holds a file that a later commit has and the base lacks."""
    added = "--name-only", "-z", "--no-renames", "--diff-filter=A"
    staged = git.fields("diff-index", "--cached", "-r", *added, base, "--")
    return not set(staged).isdisjoint(git.fields("diff-tree", "-r", *added, base, later, "--"))


def shared(git: Repository, targets: list[str], heads: list[str], name: str) -> list[str]:
    """Return the newest commits behind the heads that one of the targets has too."""
    bases: list[str] = []
    for target in targets:
        if target in heads[:1]:
            bases.append(target)
        else:
            bases += _visible_merge_bases(git, target, heads, name)
    bases = list(dict.fromkeys(bases))
    if len(targets) > 1 and len(bases) > 1:
        newest = (git.ask("merge-base", "--independent", *bases) or "").split()
        bases = [commit for commit in bases if commit in newest]
    return bases


def published(git: Repository, branch: str, targets: list[str], heads: list[str]) -> list[str]:
    """Return the newest commits behind the heads that have reached `targets`, the permanent branch's tips.

    There are none if the heads have no history in common with that branch.
    """
    if not heads or not targets:
        return []
    bases = shared(git, targets, heads, branch)
    if bases == targets:
        return bases
    current = (git.ask("symbolic-ref", "-q", "HEAD") or "").strip().removeprefix("refs/heads/")
    held = once_held(git, current) if current else []
    if current == branch:
        # Winding the branch back unpublishes nothing. What it has yet to pull is another matter.
        return shared(git, targets, [*heads, *held], branch)
    if not bases:
        return []
    # Any other branch may begin again from an older commit, unless it takes the newer files along.
    later = shared(git, targets, [*heads, *held, *_earlier_heads(git, heads[0])], branch)
    for commit in later:
        if commit not in bases and _stages_files_of(git, bases[0], commit):
            return later
    return bases
