"""Fetches in bulk what a partial clone lacks. Left alone, git connects once for each file that is read."""

import os
import posixpath
from contextlib import suppress
from functools import cached_property

from lorelint.sources.git.repository import GitError, Repository

_OPTIONS = (
    "--no-tags",
    "--no-write-fetch-head",
    "--no-auto-gc",
    "--recurse-submodules=no",
    "--filter=blob:none",
)


class Missing:
    """The blobs under a folder of a commit that are still on the remote."""

    def __init__(self, git: Repository, commit: str | None, prefix: str) -> None:
        self._git, self._tree = git, commit and f"{commit}:{prefix}"

    @cached_property
    def _by_ending(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        if self._tree and self._git.promisor and not os.environ.get("GIT_NO_LAZY_FETCH"):
            with suppress(GitError):
                rows = self._git.fields("ls-tree", "-rz", self._tree)
                listed = self._git.ask("rev-list", "--objects", "--missing=print", self._tree, "--") or ""
                missing = {line[1:] for line in listed.split("\n") if line.startswith("?")}
                for facts, _, path in (row.partition("\t") for row in rows):
                    if (oid := facts.split()[2]) in missing:
                        found.setdefault(posixpath.splitext(path)[1], set()).add(oid)
        return found

    def fetch_like(self, path: str) -> None:
        """Fetches the files with this one's ending, and so leaves pictures and sounds where they are."""
        if self._by_ending and (oids := self._by_ending.pop(posixpath.splitext(path)[1], None)):
            self._fetch(oids)

    def fetch_among(self, oids: set[str], commit: str) -> None:
        """Fetches those of some blobs, from a commit's history, that are missing."""
        listed = self._git.ask("rev-list", "--objects", "--quiet", "--missing=print", commit, "--") or ""
        self._fetch(oids & {line[1:] for line in listed.split("\n") if line.startswith("?")})

    def _fetch(self, oids: set[str]) -> None:
        if oids and not os.environ.get("GIT_NO_LAZY_FETCH"):
            command = ("-c", "fetch.negotiationAlgorithm=noop", "fetch", *_OPTIONS, "--stdin")
            with suppress(GitError):  # Reading the file tries again, and reports the cause.
                self._git.ask(*command, "--", str(self._git.promisor), stdin="\n".join(oids) + "\n")
