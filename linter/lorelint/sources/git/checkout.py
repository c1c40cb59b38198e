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
        self.stored = stored
        self.prefix = prefix
        self._filters = Filters(stored)
        self.filter = self._filters.name
        self._missing = Missing(stored.objects.repository, stored.commit, prefix)
        self._listings: dict[str, Mapping[str, Entry]] = {}
        self._submodules: dict[str, Checkout] = {}

    @classmethod
    def of(cls, objects: Objects, commit: str | None) -> Self:
        return cls(Stored(objects, commit, prefix=""))

    def at(self, prefix: str) -> Self:
        """Return the same files, with another folder as their root."""
        if prefix == self.prefix:
            return self
        other = copy.copy(self)
        other.prefix = prefix
        other._missing = Missing(self.stored.objects.repository, self.stored.commit, prefix)
        return other

    def on_demand(self) -> Self:
        """Make a partial clone fetch only the files that are read, for a caller that reads few."""
        self._missing = Missing(self.stored.objects.repository, None, self.prefix)
        return self

    def _open_submodule(self, path: str) -> Entry:
        """Open a submodule if its commit is in this clone, and return how to list it."""
        objects = self.stored.objects
        item = self.stored.item(path)
        git = Repository(objects.repository.top / path, "", is_submodule=True)
        if item is None or not os.path.lexists(git.top / ".git"):
            return Entry.SUBMODULE
        with suppress(GitError):
            if git.ask("rev-parse", "-q", "--verify", f"{item.oid}^{{commit}}"):
                inner_objects = objects.cleanup.enter_context(Objects(git))
                self._submodules[path] = Checkout.of(inner_objects, item.oid)
                return Entry.FOLDER
        return Entry.SUBMODULE

    def _own_listing(self, folder: str) -> Mapping[str, Entry]:
        """List a folder of this repository, and open the submodules in it."""
        listing = self.stored.list(folder)
        if Entry.SUBMODULE not in listing.values():
            return listing
        opened = dict(listing)
        for name, entry in listing.items():
            if entry is Entry.SUBMODULE:
                opened[name] = self._open_submodule(join(folder, name))
        return opened

    def _list(self, folder: str) -> Mapping[str, Entry]:
        if folder not in self._listings:
            holder, inner_folder = self._holder(folder)
            if holder is self:
                self._listings[folder] = self._own_listing(folder)
            else:
                self._listings[folder] = holder.list(inner_folder)
        return self._listings[folder]

    def _holder(self, path: str) -> "tuple[Checkout, str]":
        if path:
            self._list(parent(path))  # This opens any submodule on the way.
        for folder, submodule in self._submodules.items():
            if f"{path}/".startswith(f"{folder}/"):
                return submodule._holder(path[len(folder) + 1 :])
        return self, path

    def holder(self, path: str) -> "tuple[Checkout, str]":
        """Return this repository or the submodule that holds a path, and the path from its top."""
        path = self.prefix + path
        if not self._submodules and parent(path) in self._listings:
            return self, path
        return self._holder(path)

    def list(self, folder: str) -> Mapping[str, Entry]:
        return self._list((self.prefix + folder).rstrip("/"))

    def identity(self, path: str) -> str | None:
        holder, inner = self.holder(path)
        if not inner:
            return holder.stored.commit
        return holder.stored.identity(inner)

    def open(self, path: str) -> IO[bytes]:
        holder, inner = self.holder(path)
        holder._missing.fetch_like(inner)
        return holder._filters.open(inner)

    def read(self, path: str) -> bytes:
        holder, inner = self.holder(path)
        holder._missing.fetch_like(inner)
        return holder._filters.read(inner)

    def search(self, pattern: str, tops: Set[str]) -> set[str] | None:
        """Return the commit's files that may match a pattern, as `search` finds them.

        Return None if git cannot tell from its blobs: in a partial clone, under a filter or with a submodule.
        """
        git = self.stored.objects.repository
        if self.stored.commit is None:
            return set()
        if git.promisor or self._filters.are_opaque:
            return None
        root = git.ask("rev-parse", "-q", "--verify", f"{self.stored.commit}:{self.prefix}")
        if root is None:
            return None
        return search(git, root.strip(), pattern, tops)


class Sparse:
    """The work tree, with the `hidden` files that a sparse checkout leaves in the index only."""

    def __init__(self, disk: Snapshot, hidden: Snapshot, index: Callable[[], Snapshot]) -> None:
        self._disk = disk
        self._hidden = hidden
        self._index = index

    def _holder(self, path: str) -> Snapshot:
        if entry_at(self._disk, path):
            return self._disk
        return self._index()

    def list(self, folder: str) -> Mapping[str, Entry]:
        hidden = self._hidden.list(folder)
        if not hidden:
            return self._disk.list(folder)
        return {**hidden, **self._disk.list(folder)}

    def read(self, path: str) -> bytes:
        return self._holder(path).read(path)

    def open(self, path: str) -> IO[bytes]:
        return self._holder(path).open(path)

    def identity(self, path: str) -> str | None:
        return None
