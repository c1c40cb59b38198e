"""Asks git questions. Nothing here changes the repository."""

import os
import subprocess
from collections.abc import Callable, Set
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lorelint.model import LoreError

# Replacement refs would let one commit pose as another, and optional locks rewrite the index.
_GIT = ("git", "--no-replace-objects", "--no-optional-locks", "--literal-pathspecs")
_NO_GIT = "Judging a change needs git, and git is not installed or not on the PATH. Install it and try again."


class GitError(LoreError):
    """Git could not be read, which must never be taken for a file that is absent or invalid."""


@dataclass(frozen=True)
class Repository:
    """A work tree's top folder, and the root's path from there: empty, or ending in `/`."""

    top: Path
    prefix: str

    def start(self, *arguments: str) -> "subprocess.Popen[bytes]":
        # Inside a hook, GIT_INDEX_FILE and GIT_DIR only make sense from the top.
        pipe = subprocess.PIPE
        try:
            return subprocess.Popen([*_GIT, *arguments], cwd=self.top, stdin=pipe, stdout=pipe, stderr=pipe)
        except OSError:
            raise GitError(_NO_GIT) from None

    def ask(self, *arguments: str) -> str | None:
        """Git's answer, or None if it is a plain no."""
        process = self.start(*arguments)
        answer, complaint = process.communicate()
        if process.returncode == 0:
            return os.fsdecode(answer)
        if process.returncode == 1 and not complaint:
            return None
        raise failure(complaint)

    def ignores(self, path: str) -> bool:
        """Whether `git add` would leave out this path from the root."""
        # This command takes no patterns, and refuses to be told so.
        return self.ask("--no-literal-pathspecs", "check-ignore", "--", f"./{self.prefix}{path}") is not None

    def fields(self, *arguments: str) -> list[str]:
        """An answer asked for with `-z`, cut at its NULs."""
        return (self.ask(*arguments) or "").split("\0")[:-1]


def failure(complaint: bytes) -> GitError:
    said = " ".join(complaint.decode(errors="replace").split()).rstrip(".")
    return GitError(
        f"git could not read this repository, so nothing was judged. It said: {said or 'nothing'}.\n"
        "Mend what it names. If objects are missing, `git fetch` may bring them back."
    )


def find_repository(root: Path) -> Repository | None:
    for top in (root, *root.parents):
        if os.path.lexists(top / ".git"):
            return Repository(top, "" if top == root else root.relative_to(top).as_posix() + "/")
    return None


def repository(root: Path) -> Repository:
    found = find_repository(root)
    if found is None:
        raise LoreError(
            f"{root} is not in a git repository, so there is no history to compare with. "
            "Run `git init`, or run `lorelint check` alone to judge the files as they are."
        )
    return found


def submodule_paths(root: Path) -> list[str]:
    found = find_repository(root)
    if found is None or not (found.top / ".gitmodules").is_file():
        return []
    try:
        rows = found.fields("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    except GitError:
        return []  # Plain `check` needs no git.
    paths = (row.partition("\n")[2] for row in rows)
    return [path[len(found.prefix) :] for path in paths if path.startswith(found.prefix)]


def ignored_paths(root: Path) -> Callable[[], Set[str]]:
    """Starts listing the untracked paths that git ignores; call the result to wait for them.

    Without a working git nothing is ignored, so more is checked and never less.
    """
    found = find_repository(root)
    if found is None:
        return frozenset
    prefix = found.prefix
    try:
        process = found.start("ls-files", "-zoi", "--exclude-standard", "--directory", "--", prefix or ".")
    except LoreError:
        return frozenset

    @cache
    def wait() -> Set[str]:
        paths = os.fsdecode(process.communicate()[0]).split("\0")
        return {path[len(prefix) :].rstrip("/") for path in paths if path.startswith(prefix)} - {""}

    return wait
