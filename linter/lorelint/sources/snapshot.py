"""One state of a project's files. Paths run from the root, with `/`; the root itself is ``."""

from collections.abc import Container, Iterable, Iterator, Mapping
from enum import Enum
from typing import IO, Protocol

from lorelint.documents.text import Malformed


class Entry(Enum):
    FILE = "a file"
    FOLDER = "a folder"
    LINK = "a symbolic link"
    SUBMODULE = "a git submodule"
    SPECIAL = "a pipe or device"


class Snapshot(Protocol):
    """Lists and reads files. What exists but cannot be read raises `Malformed`."""

    def list(self, folder: str) -> Mapping[str, Entry]:
        """Return what a folder holds: nothing if it is absent, or lies behind a link."""

    def read(self, path: str) -> bytes:
        """Return a file's bytes. Of one past the size limit, only enough to refuse it may be given."""

    def open(self, path: str) -> IO[bytes]:
        """Return a file of any size, as a stream."""

    def identity(self, path: str) -> str | None:
        """Return git's id for the content of a file or folder, if it is known without reading."""


def join(folder: str, name: str) -> str:
    if not folder:
        return name
    return f"{folder}/{name}"


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def base_name(path: str) -> str:
    return path.rpartition("/")[2]


def within(path: str, folder: str) -> bool:
    """Return whether a path is the folder or lies in it."""
    return not folder or path == folder or path.startswith(folder + "/")


def is_under(path: str, folders: Container[str]) -> bool:
    """Return whether a path is one of `folders`, or lies in one."""
    while path not in folders:
        if not path:
            return False
        path = parent(path)
    return True


def with_parents(paths: Iterable[str]) -> set[str]:
    """Return some paths, and every folder above them."""
    covered: set[str] = set()
    for path in paths:
        while path not in covered:
            covered.add(path)
            path = parent(path)
    return covered


def entry_at(snapshot: Snapshot, path: str) -> Entry | None:
    """Return what stands at a path, or None if nothing does or its folder cannot be listed."""
    if not path:
        return Entry.FOLDER
    try:
        return snapshot.list(parent(path)).get(base_name(path))
    except Malformed:
        return None


def walk(snapshot: Snapshot, folder: str) -> Iterator[tuple[str, Entry]]:
    """Yield everything below a folder, at any depth. A folder is yielded only if it cannot be listed."""
    pending = [folder]
    while pending:
        current = pending.pop()
        try:
            entries = snapshot.list(current)
        except Malformed:
            yield current, Entry.FOLDER
            continue
        for name, entry in entries.items():
            if entry is Entry.FOLDER:
                pending.append(join(current, name))
            else:
                yield join(current, name), entry


def refusal(entry: Entry) -> Malformed:
    """Return the error for reading something that is not a plain file."""
    hints = {
        Entry.LINK: "Links are never followed. Put the real file or folder here.",
        Entry.SUBMODULE: "To check its files, run `git submodule update --init`. To guard their history, "
        "run lorelint inside the submodule, and list it under `exclude` here.",
    }
    hint = hints.get(entry, "Put an ordinary text file here.")
    return Malformed(f"this is {entry.value}, so what it holds was not checked", hint)


_CLUTTER = frozenset(("readme.md", "thumbs.db", "desktop.ini"))


def is_left_alone(name: str) -> bool:
    """Return whether a file is an editor's, the system's or a README, and so no content."""
    return name.startswith((".", "~$")) or name.endswith("~") or name.lower() in _CLUTTER
