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


def _commit(git: Repository, revision: str) -> str | None:
    found = git.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    return found.strip() if found else None


def _is_shallow(git: Repository) -> bool:
    return git.ask("rev-parse", "--is-shallow-repository") == "true\n"


def is_nothing(revision: str) -> bool:
    """Whether this is the row of zeros that stands for no commit."""
    return len(revision) >= 7 and not revision.strip("0")


def _how_to_get(git: Repository, revision: str) -> str:
    short, remotes = revision.removeprefix("refs/remotes/"), _remotes(git)
    usual = "origin" if "origin" in remotes or not remotes else remotes[0]
    remote = next((each for each in remotes if short.startswith(f"{each}/")), usual)
    name = re.split(r"[~^]", short.removeprefix(f"{remote}/"))[0]
    is_shallow = _is_shallow(git)
    if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", name) and not is_nothing(name):
        fetch = f"To fetch it, run `git fetch {remote} {name}`."
    elif re.fullmatch(r"\w[\w./+-]*", name) and not re.fullmatch(r".*\.\..*|HEAD|[0-9a-f]{7,}", name):
        there = f"{remote}/{name}"
        if _commit(git, f"refs/remotes/{there}"):
            if revision == name:
                return f"Did you mean `{there}`? To bring that up to date, run `git fetch`."
            fetch = "" if is_shallow else "If it is new, run `git fetch`."
        else:
            # A clone of one branch keeps no name for another, unless it is told which.
            fetch = f"To fetch that branch, run `git fetch {remote} {name}:refs/remotes/{there}`"
            fetch += "." if there in revision else f", and call it `{there}`."
    else:
        fetch = "" if is_shallow else "If it is new, run `git fetch`."
    return f"{fetch} {_DEEPEN}".strip() if is_shallow else f"Check the spelling. {fetch}"


def _remotes(git: Repository) -> list[str]:
    return [key[7:-4] for key in git.config if key.startswith("remote.") and key.endswith(".url")]


def _unambiguous(git: Repository, revision: str) -> str:
    """Spells a branch's name in full, because git would prefer a tag, or a local `origin/main`."""
    name = re.split(r"[~^]|@\{", revision)[0]
    if re.fullmatch(r"|HEAD|[0-9a-f]{40}|[0-9a-f]{64}", name):
        return revision
    branches, tag = (f"refs/remotes/{name}", f"refs/heads/{name}"), f"refs/tags/{name}"
    remote = [f"refs/remotes/{each}/{name}" for each in _remotes(git)]
    refs = (git.ask("for-each-ref", "--format=%(refname)", *branches, tag, *remote) or "").split("\n")
    if branch := next((each for each in branches if each in refs), None):
        is_shadowed = tag in refs or all(each in refs for each in branches)
        return branch + revision[len(name) :] if is_shadowed else revision
    if tag in refs and (branch := next((each for each in remote if each in refs), None)):
        raise LoreError(f"It names both a tag and a branch. Write `{branch}` or `{tag}`.")
    return revision


def resolve(git: Repository, revision: str) -> str:
    if not revision:
        raise LoreError("An empty name was given for a commit. Name a branch or a commit to compare with.")
    try:
        found = _commit(git, _unambiguous(git, revision))
    except LoreError as error:
        raise LoreError(f"`{revision}` cannot be read as a commit. {error}") from None
    except ValueError:  # A NUL, or half of a character, which no program can be given.
        raise LoreError(f"{revision!a} cannot be a commit's name. Name a branch or a commit.") from None
    if found is None:
        raise LoreError(f"This clone has no commit `{revision}`. {_how_to_get(git, revision)}")
    return found


def _require_absent(git: Repository, ref: str) -> None:
    """For a ref that leads to no commit. If it is there all the same, its commit is missing."""
    if named := git.ask("rev-parse", "-q", "--verify", ref):
        raise LoreError(
            f"`{ref}` is the commit {named.strip()}, which is missing from this clone, so nothing was "
            "judged. Run `git fetch --refetch`, or clone the repository again."
        )


def _behind(git: Repository, ref: str) -> str | None:
    """The commit of a ref, or None if there is no such ref."""
    if (found := _commit(git, ref)) is None:
        _require_absent(git, ref)
    return found


def current_heads(git: Repository) -> list[str]:
    """HEAD, and during a merge whatever is being merged; nothing before the first commit."""
    answer = git.ask("rev-parse", "--git-path", "MERGE_HEAD", "-q", "--verify", "HEAD^{commit}")
    if answer is None:
        _require_absent(git, "HEAD")
        # A branch whose file was damaged looks like one with no commit yet, except to this command.
        git.ask("symbolic-ref", "HEAD")
        return []
    path, _, head = answer.rstrip("\n").rpartition("\n")
    merging = git.top / path
    if merging.is_file():
        return [head, *merging.read_text().split()]
    # `git merge` runs the pre-merge-commit hook before it writes that file, and names the heads only so.
    # On Windows, Python gives a variable's name in capitals.
    named = (name for name in os.environ if re.fullmatch(r"GITHEAD_[0-9a-fA-F]{40,64}", name))
    return [head, *(name[8:].lower() for name in named)]


def merge_bases(git: Repository, target: str, heads: list[str]) -> list[str]:
    """Return the newest commits that `target` shares with the heads. Crossed merges leave several."""
    # Given more than two commits, git takes the rest as already merged, which they are about to be.
    return (git.ask("merge-base", "--all", target, *heads) or "").split()


def _visible_merge_bases(git: Repository, target: str, heads: list[str], name: str) -> list[str]:
    """Return the merge bases, and raise if a shallow clone may be hiding them."""
    found = merge_bases(git, target, heads)
    if not found and _is_shallow(git):
        raise LoreError(f"This clone is too shallow to see where the change left `{name}`. {_DEEPEN}")
    return found


def bases_of(git: Repository, revision: str, heads: list[str], exact: bool) -> list[str]:
    """Return the commits that `--base` compares a change with."""
    if is_nothing(revision):
        return []
    target = resolve(git, revision)
    if exact or not heads:
        return [target]
    found = _visible_merge_bases(git, target, heads, revision)
    if not found:
        raise LoreError(
            f"The change and `{revision}` have no history in common. "
            "Use `--exact` to compare with that commit itself, or fetch the missing history."
        )
    return found


def tips(git: Repository, branch: str) -> list[str]:
    """The newest commits of a branch: on the remotes that count, or else on any, or else in this clone."""
    remotes = _remotes(git)
    main = [each for each in remotes if each in (git.config.get(f"branch.{branch}.remote"), "upstream")]
    for group in (["origin", *main], remotes):
        found = (_behind(git, f"refs/remotes/{remote}/{branch}") for remote in dict.fromkeys(group))
        if commits := list(dict.fromkeys(filter(None, found))):
            return commits
    return list(filter(None, [local_tip(git, branch)]))


def local_tip(git: Repository, branch: str) -> str | None:
    return _behind(git, f"refs/heads/{branch}")


def remote_tip(git: Repository, remote: str, branch: str) -> str | None:
    """Asks a remote where its branch is now. A commit that this clone has yet to fetch is an error."""
    ref = f"refs/heads/{branch}"
    rows = (git.ask("ls-remote", "--end-of-options", remote, ref) or "").splitlines()
    found = next((row.split()[0] for row in rows if row.endswith(f"\t{ref}")), None)
    if found and not _commit(git, found):
        raise LoreError(
            f"The remote's `{branch}` has commits that this clone lacks, which a forced push would erase. "
            "Run `git pull`, then push again."
        )
    return found


def once_held(git: Repository, branch: str) -> list[str]:
    """The commits at which a local branch has lately stood, before a reset or an amended commit."""
    return (git.ask("rev-list", "--walk-reflogs", "-n200", f"refs/heads/{branch}", "--") or "").split()


def _wound_back_from(git: Repository, head: str) -> list[str]:
    """The commits at which HEAD has lately stood, since it last switched to other work."""
    log = git.ask("log", "--walk-reflogs", "-n200", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
    rows = [row.partition(" ") for row in (log or "").splitlines()]
    held = []
    for (commit, _, past_tense_label), (earlier, _, _) in pairwise(
        rows if rows and rows[0][0] == head else ()
    ):
        if past_tense_label.startswith("checkout:") and commit != earlier:
            break
        held.append(earlier)
    return held


def _stages_files_of(git: Repository, base: str, later: str) -> bool:
    """Whether the index holds a file that a later commit has and the base lacks."""
    added = "--name-only", "-z", "--no-renames", "--diff-filter=A"
    staged = git.fields("diff-index", "--cached", "-r", *added, base, "--")
    return not set(staged).isdisjoint(git.fields("diff-tree", "-r", *added, base, later, "--"))


def shared(git: Repository, targets: list[str], heads: list[str], name: str) -> list[str]:
    """Return the newest commits behind the heads that one of the targets has too."""
    found: list[str] = []
    for target in targets:
        if target in heads[:1]:
            found.append(target)
        else:
            found += _visible_merge_bases(git, target, heads, name)
    found = list(dict.fromkeys(found))
    if len(targets) > 1 and len(found) > 1:
        newest = (git.ask("merge-base", "--independent", *found) or "").split()
        found = [commit for commit in found if commit in newest]
    return found


def published(git: Repository, branch: str, targets: list[str], heads: list[str]) -> list[str]:
    """Return the newest commits behind the heads that have reached `targets`, the permanent branch's tips.

    There are none if the heads have no history in common with that branch.
    """
    if not heads or not targets:
        return []
    found = shared(git, targets, heads, branch)
    if found == targets:
        return found
    current = (git.ask("symbolic-ref", "-q", "HEAD") or "").strip().removeprefix("refs/heads/")
    held = once_held(git, current) if current else []
    if current == branch:
        # Winding the branch back unpublishes nothing. What it has yet to pull is another matter.
        return shared(git, targets, [*heads, *held], branch)
    if not found:
        return []
    # Any other branch may begin again from an older commit, unless it takes the newer files along.
    later = shared(git, targets, [*heads, *held, *_wound_back_from(git, heads[0])], branch)
    for commit in later:
        if commit not in found and _stages_files_of(git, found[0], commit):
            return later
    return found
