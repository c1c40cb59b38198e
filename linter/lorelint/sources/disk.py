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


def _entry_other_than_file(item: os.DirEntry[str]) -> Entry:
    if item.is_symlink():
        return Entry.LINK
    if item.is_dir():
        return Entry.FOLDER
    return Entry.SPECIAL


def _denied(what: str, error: OSError) -> Malformed:
    reason = (error.strerror or "unknown cause").lower()
    return Malformed(f"this {what} cannot be read ({reason})", "Check that you have permission to read it.")


class Disk:
    """The files under a root, less the `ignored` paths. Each folder is listed once."""

    def __init__(self, root: Path, ignored: Callable[[], Set[str]] = frozenset) -> None:
        self.root = root
        self.ignored = ignored
        self.opened_at = time.time_ns()
        self._prefix = os.path.join(root, "")
        self._listings: dict[str, Mapping[str, Entry]] = {}

    @cached_property
    def _ignored_names(self) -> dict[str, list[str]]:
        by_folder: dict[str, list[str]] = {}
        for path in self.ignored():
            by_folder.setdefault(parent(path), []).append(base_name(path))
        return by_folder

    @cached_property
    def _submodules(self) -> list[str]:
        return submodule_paths(self.root)

    def _scan(self, folder: str) -> dict[str, Entry]:
        listing = {}
        file = Entry.FILE  # Looking it up for each of many files would take a measurable time.
        try:
            with os.scandir(self._prefix + folder) as items:
                for item in items:
                    if item.is_file(follow_symlinks=False):
                        listing[item.name] = file
                    else:
                        listing[item.name] = _entry_other_than_file(item)
        except OSError as error:
            raise _denied("folder", error) from None
        return listing

    def list(self, folder: str) -> Mapping[str, Entry]:
        if folder in self._listings:
            return self._listings[folder]
        if folder and self.list(parent(folder)).get(base_name(folder)) is not Entry.FOLDER:
            return {}
        listing = self._scan(folder)
        # A submodule that is not checked out is an empty folder, which would pass unseen.
        for path in self._submodules:
            is_here = parent(path) == folder and listing.get(base_name(path)) is Entry.FOLDER
            if is_here and not os.listdir(self._prefix + path):
                listing[base_name(path)] = Entry.SUBMODULE
        for name in self._ignored_names.get(folder, ()):
            listing.pop(name, None)
        self._listings[folder] = listing
        return listing

    def read(self, path: str) -> bytes:
        try:
            descriptor = os.open(self._prefix + path, _FLAGS)
            try:
                raw = os.read(descriptor, _FIRST_READ)
                # A short first read is the whole file, so most files need only that one.
                while _FIRST_READ <= len(raw) <= MAX_BYTES:
                    more = os.read(descriptor, MAX_BYTES)
                    if not more:
                        break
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
