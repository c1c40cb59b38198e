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


class Watched:
    """A snapshot whose listings stand until `forget` is told of a change."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._disk = Disk(root, ignored_paths(root))
        self._listings: dict[str, Listing | None] = {}
        self._stamps: dict[str, str | None] = {}

    @property
    def ignored(self) -> Set[str]:
        return self._disk.ignored()

    def _stamp(self, path: str) -> str | None:
        return signature(os.path.join(self.root, path), time.time_ns())

    def _note(self, path: str) -> str:
        if path not in self._stamps:
            self._stamps[path] = self._stamp(path)
        return path

    def list(self, folder: str) -> Listing:
        listing = self._listings.setdefault(folder, None)
        if listing is None:
            listing = self._listings[folder] = self._disk.list(folder)
            if listing.get(".gitignore") is Entry.FILE:
                self._note(join(folder, ".gitignore"))
        return listing

    def read(self, path: str) -> bytes:
        return self._disk.read(self._note(path))

    def open(self, path: str) -> IO[bytes]:
        return self._disk.open(self._note(path))

    def identity(self, path: str) -> str | None:
        return None

    def changes(self) -> Iterator[Set[str]]:
        """Looks again at one folder or file at a time, and gives the paths that differ there."""
        now = Disk(self.root, self._disk.ignored)
        for folder, before in tuple(self._listings.items()):
            try:
                after = now.list(folder)
            except Malformed:
                after = None
            if before == after:
                yield set()
            elif before is None or after is None:
                yield {folder}
            else:
                yield {join(folder, name) for name, _ in before.items() ^ after.items()}
        for path, stamp in tuple(self._stamps.items()):
            # A file that was too new to stamp may have been written again within the clock's tick.
            yield {path} if stamp is None or stamp != self._stamp(path) else set()

    def forget(self, paths: Set[str]) -> set[str]:
        """Drops what is known of these paths. Gives them, and those that git now sees otherwise."""
        before, self._disk = self.ignored, Disk(self.root, ignored_paths(self.root))
        changed = {*paths, *(before ^ self.ignored)}
        around = set()
        for path in changed:
            while path:
                around.add(path := parent(path))
        self._listings = {
            folder: listing
            for folder, listing in self._listings.items()
            if folder not in around and not is_under(folder, changed)
        }
        self._stamps = {path: stamp for path, stamp in self._stamps.items() if not is_under(path, changed)}
        return changed
