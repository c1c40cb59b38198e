"""The work tree."""

import os
import time
from collections.abc import Callable, Mapping, Set
from functools import cached_property
from pathlib import Path
from typing import IO

from lorelint.documents.text import MAX_BYTES, Malformed
from lorelint.sources.git.repository import submodule_paths
from lorelint.sources.snapshot import Entry, base_name, parent

_FLAGS = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
_FIRST_READ = 16 * 1024


def _other(item: os.DirEntry[str]) -> Entry:
    if item.is_symlink():
        return Entry.LINK
    return Entry.FOLDER if item.is_dir() else Entry.SPECIAL


def _denied(what: str, error: OSError) -> Malformed:
    reason = (error.strerror or "unknown cause").lower()
    return Malformed(f"this {what} cannot be read ({reason})", "Check that you have permission to read it.")


class Disk:
    """The files under a root, less the `ignored` paths. Each folder is listed once."""

    def __init__(self, root: Path, ignored: Callable[[], Set[str]] = frozenset) -> None:
        self.root, self.ignored = root, ignored
        self.opened_at = time.time_ns()
        self._prefix = os.path.join(root, "")
        self._listings: dict[str, Mapping[str, Entry]] = {}

    @cached_property
    def _ignored_names(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.ignored():
            found.setdefault(parent(path), []).append(base_name(path))
        return found

    @cached_property
    def _submodules(self) -> list[str]:
        return submodule_paths(self.root)

    def list(self, folder: str) -> Mapping[str, Entry]:
        if folder not in self._listings:
            if folder and self.list(parent(folder)).get(base_name(folder)) is not Entry.FOLDER:
                return {}
            file = Entry.FILE
            try:
                with os.scandir(self._prefix + folder) as items:
                    listing = {
                        item.name: file if item.is_file(follow_symlinks=False) else _other(item)
                        for item in items
                    }
            except OSError as error:
                raise _denied("folder", error) from None
            # A submodule that is not checked out is an empty folder, which would pass unseen.
            for path in self._submodules:
                is_here = parent(path) == folder and listing.get(base_name(path)) is Entry.FOLDER
                if is_here and not os.listdir(self._prefix + path):
                    listing[base_name(path)] = Entry.SUBMODULE
            for name in self._ignored_names.get(folder, ()):
                listing.pop(name, None)
            self._listings[folder] = listing
        return self._listings[folder]

    def read(self, path: str) -> bytes:
        try:
            descriptor = os.open(self._prefix + path, _FLAGS)
            try:
                raw = os.read(descriptor, _FIRST_READ)
                while _FIRST_READ <= len(raw) <= MAX_BYTES and (more := os.read(descriptor, MAX_BYTES)):
                    raw += more
            finally:
                os.close(descriptor)
        except OSError as error:
            raise _denied("file", error) from None
        return raw

    def open(self, path: str) -> IO[bytes]:
        try:
            return os.fdopen(os.open(self._prefix + path, _FLAGS), "rb")
        except OSError as error:
            raise _denied("file", error) from None

    def identity(self, path: str) -> str | None:
        return None
