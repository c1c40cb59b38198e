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
        """The path that a file had before it was moved."""
        return self._origins.get(path, path)

    @property
    def moved(self) -> Collection[str]:
        """The paths that files were moved to."""
        return self._origins.keys()

    def write(self, path: str, content: bytes) -> None:
        self.written[path] = content
        self._enter(path, Entry.FILE)

    def move(self, old: str, new: str) -> None:
        """Moves a file, or a folder with all that it holds."""
        entry = entry_at(self, old) or Entry.FILE
        for path, kind in list(walk(self, old)) if entry is Entry.FOLDER else [(old, entry)]:
            target = new + path[len(old) :]
            self._origins[target] = self._origins.pop(path, path)
            if path in self.written:
                self.written[target] = self.written.pop(path)
            self._enter(path, None)
            self._enter(target, kind)
        self._enter(old, None)

    def _enter(self, path: str, entry: Entry | None) -> None:
        while path:
            folder, name = parent(path), base_name(path)
            self._edits[folder][name] = entry
            if folder in self._listings:
                _apply(self._listings[folder], {name: entry})
            if entry is None:
                return
            path, entry = folder, Entry.FOLDER

    def list(self, folder: str) -> Mapping[str, Entry]:
        if folder not in self._edits:
            return self.under.list(folder)
        if folder not in self._listings:
            self._listings[folder] = _apply(dict(self.under.list(folder)), self._edits[folder])
        return self._listings[folder]

    def read(self, path: str) -> bytes:
        return self.written[path] if path in self.written else self.under.read(self.origin(path))

    def open(self, path: str) -> IO[bytes]:
        return io.BytesIO(self.written[path]) if path in self.written else self.under.open(self.origin(path))

    def identity(self, path: str) -> str | None:
        touched = path in self._edits or base_name(path) in self._edits.get(parent(path), ())
        return None if touched else self.under.identity(path)


def _apply(listing: dict[str, Entry], edits: Mapping[str, Entry | None]) -> dict[str, Entry]:
    for name, entry in edits.items():
        if entry is None:
            listing.pop(name, None)
        else:
            listing[name] = entry
    return listing
