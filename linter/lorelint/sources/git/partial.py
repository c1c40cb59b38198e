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
        self._git = git
        self._commit = commit
        self._prefix = prefix

    def _missing_objects(self, *arguments: str) -> set[str]:
        """Return the ids of the objects that are reachable from a revision, and not in this clone."""
        listing = self._git.ask("rev-list", "--objects", "--missing=print", *arguments, "--") or ""
        return {line[1:] for line in listing.split("\n") if line.startswith("?")}

    @cached_property
    def _by_ending(self) -> dict[str, set[str]]:
        """The ids of the missing blobs, by the endings of their files' names."""
        by_ending: dict[str, set[str]] = {}
        if not self._commit or not self._git.promisor or os.environ.get("GIT_NO_LAZY_FETCH"):
            return by_ending
        tree = f"{self._commit}:{self._prefix}"
        with suppress(GitError):
            missing = self._missing_objects(tree)
            for row in self._git.fields("ls-tree", "-rz", tree):
                columns, _, path = row.partition("\t")
                _, _, oid = columns.split()
                if oid in missing:
                    by_ending.setdefault(posixpath.splitext(path)[1], set()).add(oid)
        return by_ending

    def fetch_like(self, path: str) -> None:
        """Fetch the files with this one's ending, which leaves pictures and sounds where they are."""
        if self._by_ending:
            self._fetch(self._by_ending.pop(posixpath.splitext(path)[1], set()))

    def fetch_among(self, oids: set[str], commit: str) -> None:
        """Fetch those of some blobs, from a commit's history, that are missing."""
        self._fetch(oids & self._missing_objects("--quiet", commit))

    def _fetch(self, oids: set[str]) -> None:
        if oids and not os.environ.get("GIT_NO_LAZY_FETCH"):
            command = ("-c", "fetch.negotiationAlgorithm=noop", "fetch", *_OPTIONS, "--stdin")
            with suppress(GitError):  # Reading the file tries again, and reports the cause.
                self._git.ask(*command, "--", str(self._git.promisor), stdin="\n".join(oids) + "\n")
