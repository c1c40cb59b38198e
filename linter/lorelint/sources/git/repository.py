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
        inherited = {k: v for k, v in os.environ.items() if not (self.is_submodule and k in _OUTER)}
        env = {**inherited, "LANGUAGE": "en", "GIT_FLUSH": "1", **env}
        pipe = subprocess.PIPE
        try:
            # Inside a hook, GIT_INDEX_FILE and GIT_DIR only make sense from the top.
            return subprocess.Popen(
                [*_GIT, *arguments], cwd=self.top, env=env, stdin=pipe, stdout=pipe, stderr=stderr
            )
        except OSError:
            raise GitError(_NO_GIT) from None

    def ask(self, *arguments: str, stdin: str = "") -> str | None:
        """Git's answer, or None if it is a plain no."""
        return self.answer(self.start(*arguments), os.fsencode(stdin))

    def answer(self, process: "subprocess.Popen[bytes]", stdin: bytes = b"") -> str | None:
        """The same, from a command that is already started."""
        answer, complaint = process.communicate(stdin)
        if process.returncode == 0:
            return os.fsdecode(answer)
        if process.returncode == 1 and not _FAULT.search(complaint):
            return None
        raise self.failure(complaint)

    def fields(self, *arguments: str) -> list[str]:
        """An answer asked for with `-z`, cut at its NULs."""
        return (self.ask(*arguments) or "").split("\0")[:-1]

    @cached_property
    def config(self) -> dict[str, str]:
        return dict(row.partition("\n")[::2] for row in self.fields("config", "-z", "--list"))

    @cached_property
    def promisor(self) -> str | None:
        """In a partial clone, the remote that has the missing blobs."""
        config = self.config
        remotes = (key[7:-9] for key in config if key.endswith(".promisor") and config[key] == "true")
        return next(remotes, config.get("extensions.partialclone"))

    @cached_property
    def staged_paths(self) -> frozenset[str]:
        """The paths at which the index holds something that is not yet committed."""
        return frozenset(
            self.fields("diff", "--cached", "--name-only", "--no-renames", "--diff-filter=d", "-z")
        )

    def failure(self, complaint: bytes) -> GitError:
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
    return version[0] if (int(version[1]), int(version[2])) < oldest else None


def summary(complaint: bytes) -> str:
    """The faults in what git wrote to standard error, on one line."""
    faults = b" ".join(_FAULT.findall(complaint)) or complaint
    return " ".join(faults[-1000:].decode(errors="replace").split()).rstrip(".") or "nothing"


def _as_stored(top: Path, prefix: str) -> str:
    """On macOS git stores a name composed, though the disk may give it decomposed."""
    composed = unicodedata.normalize("NFC", prefix)
    if composed != prefix:
        with suppress(GitError):
            paths = Repository(top, "").fields("ls-files", "-z", "--", prefix, composed)
            if paths and not any(path.startswith(prefix) for path in paths):
                return composed
    return prefix


def find_repository(root: Path) -> Repository | None:
    for top in (root, *root.parents):
        if os.path.lexists(top / ".git"):
            prefix = "" if top == root else root.relative_to(top).as_posix() + "/"
            return Repository(top, _as_stored(top, prefix))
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
