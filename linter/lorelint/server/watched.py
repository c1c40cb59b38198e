"""The work tree, with a note of all that was looked at, so that a change to any of it can be found."""

import os
import time
from collections.abc import Iterator, Mapping, Set
from pathlib import Path
from typing import IO

from lorelint.documents.text import Malformed
from lorelint.engine.checking.cache import signature
from lorelint.sources.disk import Disk
from lorelint.sources.git.repository import ignored_paths
from lorelint.sources.snapshot import Entry, is_under, join, parent

Listing = Mapping[str, Entry]


def parent_folders(path: str) -> list[str]:
    """Return each folder around a path, from the innermost to the root."""
    folders = []
    while path:
        path = parent(path)
        folders.append(path)
    return folders


def _differing_paths(folder: str, old: Listing | None, new: Listing | None) -> set[str]:
    """Return the paths at which two listings of a folder differ. None stands for an unreadable folder."""
    if old == new:
        return set()
    if old is None or new is None:
        return {folder}
    # `^` gives the entries that were added or removed, or whose type has changed.
    return {join(folder, name) for name, _ in old.items() ^ new.items()}


class WatchedDisk:
    """A snapshot whose listings stand until `forget` is told of a change."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._disk = Disk(root, ignored_paths(root))
        self._listings: dict[str, Listing | None] = {}
        self._signatures: dict[str, str | None] = {}

    @property
    def ignored(self) -> Set[str]:
        """The paths that git ignores."""
        return self._disk.ignored()

    def _signature(self, path: str) -> str | None:
        return signature(os.path.join(self.root, path), time.time_ns())

    def _watch(self, path: str) -> None:
        """Note a file's signature when it is first looked at, for `changes` to compare with."""
        if path not in self._signatures:
            self._signatures[path] = self._signature(path)

    def list(self, folder: str) -> Listing:
        """Return a folder's entries, which are read once. Watch the folder and its `.gitignore`."""
        # Noted first, so that a folder which cannot be listed is watched too.
        listing = self._listings.setdefault(folder, None)
        if listing is None:
            listing = self._disk.list(folder)
            self._listings[folder] = listing
            if listing.get(".gitignore") is Entry.FILE:
                self._watch(join(folder, ".gitignore"))
        return listing

    def read(self, path: str) -> bytes:
        self._watch(path)
        return self._disk.read(path)

    def open(self, path: str) -> IO[bytes]:
        self._watch(path)
        return self._disk.open(path)

    def identity(self, path: str) -> str | None:
        return None

    def changes(self) -> Iterator[Set[str]]:
        """Look again at one folder or file at a time, and yield the paths that differ there, even if none."""
        fresh_disk = Disk(self.root, self._disk.ignored)
        # The tables are copied, since the caller may read more files between two steps.
        for folder, old_listing in tuple(self._listings.items()):
            try:
                new_listing = fresh_disk.list(folder)
            except Malformed:
                new_listing = None
            yield _differing_paths(folder, old_listing, new_listing)
        for path, old_signature in tuple(self._signatures.items()):
            # A file that was too new to have a signature may have been written again within the clock's tick.
            if old_signature is None or old_signature != self._signature(path):
                yield {path}
            else:
                yield set()

    def forget(self, paths: Set[str]) -> set[str]:
        """Drop what is known of some paths. Return them, and those that git began or ceased to ignore."""
        old_ignored = self.ignored
        self._disk = Disk(self.root, ignored_paths(self.root))
        changed = set(paths)
        changed.update(old_ignored ^ self.ignored)
        outer_folders = set()
        for path in changed:
            outer_folders.update(parent_folders(path))
        for folder in tuple(self._listings):
            if folder in outer_folders or is_under(folder, changed):
                del self._listings[folder]
        for path in tuple(self._signatures):
            if is_under(path, changed):
                del self._signatures[path]
        return changed
