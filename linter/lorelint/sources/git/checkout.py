"""A commit or the index as it would be on disk: with its filters undone and its submodules opened."""

import copy
import os
from collections.abc import Callable, Mapping, Set
from contextlib import suppress
from typing import IO, Self

from lorelint.sources.git.filters import Filters
from lorelint.sources.git.objects import Objects, Stored
from lorelint.sources.git.partial import Missing
from lorelint.sources.git.repository import GitError, Repository
from lorelint.sources.git.search import search
from lorelint.sources.snapshot import Entry, Snapshot, entry_at, join, parent


class Checkout:
    """The folder `prefix` of a whole repository. A submodule whose commit is not at hand stays shut."""

    def __init__(self, stored: Stored, prefix: str = "") -> None:
        self.stored, self.prefix = stored, prefix
        self._filters = Filters(stored)
        self.filter = self._filters.name
        self._missing = Missing(stored.objects.repository, stored.commit, prefix)
        self._listings: dict[str, Mapping[str, Entry]] = {}
        self._submodules: dict[str, Checkout] = {}

    @classmethod
    def of(cls, objects: Objects, commit: str | None) -> Self:
        return cls(Stored(objects, commit, prefix=""))

    def at(self, prefix: str) -> Self:
        """The same state, seen from another folder."""
        if prefix == self.prefix:
            return self
        other = copy.copy(self)
        other.prefix, other._missing = (
            prefix,
            Missing(self.stored.objects.repository, self.stored.commit, prefix),
        )
        return other

    def on_demand(self) -> Self:
        """For reading a few files: a partial clone then fetches no others along with them."""
        self._missing = Missing(self.stored.objects.repository, None, self.prefix)
        return self

    def _open_submodule(self, path: str) -> Entry:
        objects, item = self.stored.objects, self.stored.item(path)
        git = Repository(objects.repository.top / path, "", is_submodule=True)
        with suppress(GitError):
            is_here = os.path.lexists(git.top / ".git")
            if item and is_here and git.ask("rev-parse", "-q", "--verify", f"{item.oid}^{{commit}}"):
                self._submodules[path] = Checkout.of(objects.cleanup.enter_context(Objects(git)), item.oid)
                return Entry.FOLDER
        return Entry.SUBMODULE

    def _list(self, folder: str) -> Mapping[str, Entry]:
        if folder not in self._listings:
            holder, inner = self._holder(folder)
            listing = self.stored.list(folder) if holder is self else holder.list(inner)
            if holder is self and Entry.SUBMODULE in listing.values():
                listing = {
                    name: self._open_submodule(join(folder, name)) if entry is Entry.SUBMODULE else entry
                    for name, entry in listing.items()
                }
            self._listings[folder] = listing
        return self._listings[folder]

    def _holder(self, path: str) -> "tuple[Checkout, str]":
        if path:
            self._list(parent(path))
        for folder, submodule in self._submodules.items():
            if f"{path}/".startswith(f"{folder}/"):
                return submodule._holder(path[len(folder) + 1 :])
        return self, path

    def holder(self, path: str) -> "tuple[Checkout, str]":
        """This repository or the submodule that holds a path, and the path from its top."""
        path = self.prefix + path
        return (self, path) if not self._submodules and parent(path) in self._listings else self._holder(path)

    def list(self, folder: str) -> Mapping[str, Entry]:
        return self._list((self.prefix + folder).rstrip("/"))

    def identity(self, path: str) -> str | None:
        holder, inner = self.holder(path)
        return holder.stored.identity(inner) if inner else holder.stored.commit

    def open(self, path: str) -> IO[bytes]:
        holder, inner = self.holder(path)
        holder._missing.fetch_like(inner)
        return holder._filters.open(inner)

    def read(self, path: str) -> bytes:
        holder, inner = self.holder(path)
        holder._missing.fetch_like(inner)
        return holder._filters.read(inner)

    def search(self, pattern: str, tops: Set[str]) -> set[str] | None:
        """The commit's files that may match a pattern, as `search` finds them.

        None if git cannot tell from its blobs: in a partial clone, under a filter or with a submodule.
        """
        git, commit = self.stored.objects.repository, self.stored.commit
        if commit is None:
            return set()
        if git.promisor or self._filters.are_opaque:
            return None
        root = git.ask("rev-parse", "-q", "--verify", f"{commit}:{self.prefix}")
        return search(git, root.strip(), pattern, tops) if root else None


class Sparse:
    """The work tree, with the `hidden` files that a sparse checkout leaves in the index only."""

    def __init__(self, disk: Snapshot, hidden: Snapshot, index: Callable[[], Snapshot]) -> None:
        self._disk, self._hidden, self._index = disk, hidden, index

    def _holder(self, path: str) -> Snapshot:
        return self._disk if entry_at(self._disk, path) else self._index()

    def list(self, folder: str) -> Mapping[str, Entry]:
        hidden = self._hidden.list(folder)
        return {**hidden, **self._disk.list(folder)} if hidden else self._disk.list(folder)

    def read(self, path: str) -> bytes:
        return self._holder(path).read(path)

    def open(self, path: str) -> IO[bytes]:
        return self._holder(path).open(path)

    def identity(self, path: str) -> str | None:
        return None
