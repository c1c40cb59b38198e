"""Asks git questions. Nothing here changes the repository."""

import os
import re
import subprocess
import unicodedata
from collections.abc import Callable, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import IO

from lorelint.model import LoreError
from lorelint.regex import regex
from lorelint.wording import command_line

# Replacement refs would let one commit pose as another, and optional locks rewrite the index.
_GIT = ("git", "--no-replace-objects", "--no-optional-locks", "--literal-pathspecs")
_OLDEST_GIT = "2.31"  # The first whose `git log` has `--diff-merges=first-parent`.
_NO_GIT = "Judging a change needs git, and git is not installed or not on the PATH. Install it and try again."
# Git also writes traces, warnings and a remote's banner to standard error. Only these lines are faults.
_FAULT = regex(rb"^(?:fatal:|error:|warning: ignoring broken ref).*", re.MULTILINE)
# A hook is given these for the repository that it runs in, and a submodule must not inherit them.
_OUTER = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")


class GitError(LoreError):
    """Git could not be read, which must never be taken for a file that is absent or invalid."""


@dataclass(frozen=True)
class Repository:
    """A work tree's top folder, and the root's path from there: empty, or ending in `/`."""

    top: Path
    prefix: str
    is_submodule: bool = False

    def start(
        self, *arguments: str, stderr: IO[bytes] | int = subprocess.PIPE, env: Mapping[str, str] = {}
    ) -> "subprocess.Popen[bytes]":
        """Start a git command, with pipes to it and from it. `env` adds to this process's environment."""
        environment = {**os.environ, "LANGUAGE": "en", "GIT_FLUSH": "1"}
        if self.is_submodule:
            for name in _OUTER:
                environment.pop(name, None)
        environment.update(env)
        pipe = subprocess.PIPE
        try:
            # Inside a hook, GIT_INDEX_FILE and GIT_DIR only make sense from the top.
            return subprocess.Popen(
                [*_GIT, *arguments], cwd=self.top, env=environment, stdin=pipe, stdout=pipe, stderr=stderr
            )
        except OSError:
            raise GitError(_NO_GIT) from None

    def ask(self, *arguments: str, stdin: str = "") -> str | None:
        """Run a git command and return its output, or None if it only answers no, by exit code 1."""
        return self.answer(self.start(*arguments), os.fsencode(stdin))

    def answer(self, process: "subprocess.Popen[bytes]", stdin: bytes = b"") -> str | None:
        """Wait for a command that is already started, and return what `ask` would."""
        answer, complaint = process.communicate(stdin)
        if process.returncode == 0:
            return os.fsdecode(answer)
        if process.returncode == 1 and not _FAULT.search(complaint):
            return None
        raise self.failure(complaint)

    def lines(self, *arguments: str) -> list[str]:
        """Run a command and return its lines. Raise if it reports an error, even one that it gets past."""
        process = self.start(*arguments)
        output, complaint = process.communicate()
        if process.returncode or _FAULT.search(complaint):
            raise self.failure(complaint)
        return os.fsdecode(output).splitlines()

    def fields(self, *arguments: str) -> list[str]:
        """Run a command that has `-z`, and return its output cut at the NULs."""
        return (self.ask(*arguments) or "").split("\0")[:-1]

    @cached_property
    def config(self) -> dict[str, str]:
        settings = {}
        for row in self.fields("config", "-z", "--list"):
            key, _, value = row.partition("\n")
            settings[key] = value
        return settings

    def remotes_with(self, setting: str) -> dict[str, str]:
        """Return, by the remote's name, the value of a setting such as `url` for each remote that has it."""
        values = {}
        for key, value in self.config.items():
            if key.startswith("remote.") and key.endswith(f".{setting}"):
                values[key.removeprefix("remote.").removesuffix(f".{setting}")] = value
        return values

    @cached_property
    def promisor(self) -> str | None:
        """In a partial clone, the remote that has the missing blobs."""
        for remote, value in self.remotes_with("promisor").items():
            if value == "true":
                return remote
        return self.config.get("extensions.partialclone")

    @cached_property
    def staged_paths(self) -> frozenset[str]:
        """The paths at which the index holds something that is not yet committed."""
        return frozenset(
            self.fields("diff", "--cached", "--name-only", "--no-renames", "--diff-filter=d", "-z")
        )

    def failure(self, complaint: bytes) -> GitError:
        """Return the error for a command that failed, from what it wrote to standard error."""
        if b"safe.directory" in complaint:
            trust = command_line("git", "config", "--global", "--add", "safe.directory", self.top.as_posix())
            return GitError(
                f"{self.top} belongs to another user, so git refuses to read it and nothing was judged.\n"
                f"If you trust that folder, run `{trust}`."
            )
        old_version = _version_if_too_old()
        if old_version:
            return GitError(
                f"lorelint needs git {_OLDEST_GIT} or later, and this is git {old_version}, so nothing was "
                f"judged. Install a newer one. It said: {summary(complaint)}."
            )
        return GitError(
            f"git could not read this repository, so nothing was judged. It said: {summary(complaint)}.\n"
            "Mend what it names. If objects are missing, `git fetch` may bring them back."
        )


def _version_if_too_old() -> str | None:
    """Return git's version if lorelint needs a newer one. Only a failure is worth the process."""
    try:
        answer = subprocess.run(["git", "--version"], capture_output=True, check=False).stdout
    except OSError:
        return None
    version = re.search(r"(\d+)\.(\d+)", answer.decode(errors="replace"))
    if version is None:
        return None
    oldest = tuple(map(int, _OLDEST_GIT.split(".")))
    if (int(version[1]), int(version[2])) < oldest:
        return version[0]
    return None


def summary(complaint: bytes) -> str:
    """Return the errors in what git wrote to standard error, on one line."""
    faults = b" ".join(_FAULT.findall(complaint)) or complaint
    return " ".join(faults[-1000:].decode(errors="replace").split()).rstrip(".") or "nothing"


def _as_stored(top: Path, prefix: str) -> str:
    """Return a prefix as git stores it: composed on macOS, though the disk may give it decomposed."""
    composed = unicodedata.normalize("NFC", prefix)
    if composed != prefix:
        with suppress(GitError):
            paths = Repository(top, "").fields("ls-files", "-z", "--", prefix, composed)
            if paths and not any(path.startswith(prefix) for path in paths):
                return composed
    return prefix


def find_repository(root: Path) -> Repository | None:
    """Return the repository that a folder lies in, if any."""
    for top in (root, *root.parents):
        if not os.path.lexists(top / ".git"):
            continue
        if top == root:
            return Repository(top, "")
        return Repository(top, _as_stored(top, root.relative_to(top).as_posix() + "/"))
    return None


def repository(root: Path) -> Repository:
    """Return the repository that a folder lies in, or raise an error that says there is none."""
    git = find_repository(root)
    if git is None:
        raise LoreError(
            f"{root} is not in a git repository, so there is no history to compare with. "
            "Run `git init`, or run `lorelint check` alone to judge the files as they are."
        )
    return git


def submodule_paths(root: Path) -> list[str]:
    """Return the paths, from a root, of the submodules that `.gitmodules` declares below it."""
    git = find_repository(root)
    if git is None or not (git.top / ".gitmodules").is_file():
        return []
    try:
        rows = git.fields("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    except GitError:
        return []  # Plain `check` needs no git.
    paths = [row.partition("\n")[2] for row in rows]
    return [path.removeprefix(git.prefix) for path in paths if path.startswith(git.prefix)]


def ignored_paths(root: Path) -> Callable[[], Set[str]]:
    """Start listing the untracked paths that git ignores, and return a function that waits for them.

    Without a working git nothing is ignored, so more is checked and never less.
    """
    git = find_repository(root)
    if git is None:
        return frozenset
    prefix = git.prefix
    try:
        process = git.start("ls-files", "-zoi", "--exclude-standard", "--directory", "--", prefix or ".")
    except LoreError:
        return frozenset

    @cache
    def wait() -> Set[str]:
        output, _ = process.communicate()
        paths = os.fsdecode(output).split("\0")
        return {path.removeprefix(prefix).rstrip("/") for path in paths if path.startswith(prefix)} - {""}

    return wait
