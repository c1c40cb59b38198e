"""Changes held in memory on top of another snapshot."""

import io
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import IO

from lorelint.sources.snapshot import Entry, Snapshot, base_name, entry_at, parent, walk


class Overlay:
    """Unsaved text, or the result of a command before it reaches the disk."""

    def __init__(self, under: Snapshot) -> None:
        self.under = under
        self.written: dict[str, bytes] = {}
        self._origins: dict[str, str] = {}
        self._edits: defaultdict[str, dict[str, Entry | None]] = defaultdict(dict)
        self._listings: dict[str, dict[str, Entry]] = {}

    def copy(self) -> "Overlay":
        """Return an overlay with the changes so far, which later ones do not reach."""
        other = Overlay(self.under)
        other.written.update(self.written)
        other._origins.update(self._origins)
        for folder, edits in self._edits.items():
            other._edits[folder] = dict(edits)
        return other

    def origin(self, path: str) -> str:
        """Return the path that a file had before it was moved."""
        return self._origins.get(path, path)

    @property
    def moved(self) -> Collection[str]:
        """The paths that files were moved to."""
        return self._origins.keys()

    def write(self, path: str, content: bytes) -> None:
        self.written[path] = content
        self._set_entry(path, Entry.FILE)

    def delete(self, path: str) -> None:
        """Remove a file."""
        self.written.pop(path, None)
        self._origins.pop(path, None)
        self._set_entry(path, None)

    def move(self, old: str, new: str) -> None:
        """Move a file, or a folder with all that it holds."""
        entry = entry_at(self, old) or Entry.FILE
        moving = [(old, entry)]
        if entry is Entry.FOLDER:
            moving = list(walk(self, old))
        for path, inner_entry in moving:
            target = new + path[len(old) :]
            self._origins[target] = self._origins.pop(path, path)
            if path in self.written:
                self.written[target] = self.written.pop(path)
            self._set_entry(path, None)
            self._set_entry(target, inner_entry)
        self._set_entry(old, None)

    def _set_entry(self, path: str, entry: Entry | None) -> None:
        """List an entry at a path, and make the folders above it. With None, remove what is there."""
        while path:
            folder = parent(path)
            name = base_name(path)
            self._edits[folder][name] = entry
            if folder in self._listings:
                _apply(self._listings[folder], {name: entry})
            if entry is None:
                return
            path = folder
            entry = Entry.FOLDER

    def list(self, folder: str) -> Mapping[str, Entry]:
        if folder not in self._edits:
            return self.under.list(folder)
        if folder not in self._listings:
            self._listings[folder] = _apply(dict(self.under.list(folder)), self._edits[folder])
        return self._listings[folder]

    def read(self, path: str) -> bytes:
        if path in self.written:
            return self.written[path]
        return self.under.read(self.origin(path))

    def open(self, path: str) -> IO[bytes]:
        if path in self.written:
            return io.BytesIO(self.written[path])
        return self.under.open(self.origin(path))

    def identity(self, path: str) -> str | None:
        if path in self._edits or base_name(path) in self._edits.get(parent(path), ()):
            return None
        return self.under.identity(path)


def _apply(listing: dict[str, Entry], edits: Mapping[str, Entry | None]) -> dict[str, Entry]:
    """Make edits to a folder's listing, and return it. None removes a name."""
    for name, entry in edits.items():
        if entry is None:
            listing.pop(name, None)
        else:
            listing[name] = entry
    return listing
