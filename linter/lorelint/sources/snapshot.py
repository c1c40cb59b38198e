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
        """What a folder holds: nothing if it is absent, or lies behind a link."""

    def read(self, path: str) -> bytes:
        """A file's bytes. Of one past the size limit, it may give only enough to refuse it."""

    def open(self, path: str) -> IO[bytes]:
        """A file of any size, as a stream."""

    def identity(self, path: str) -> str | None:
        """Git's name for the content of a file or folder, if it is known without reading."""


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def base_name(path: str) -> str:
    return path.rpartition("/")[2]


def within(path: str, folder: str) -> bool:
    """Whether a path is the folder or lies in it."""
    return not folder or path == folder or path.startswith(folder + "/")


def is_under(path: str, folders: Container[str]) -> bool:
    """Whether a path is one of `folders`, or lies in one."""
    while path not in folders:
        if not path:
            return False
        path = parent(path)
    return True


def with_parents(paths: Iterable[str]) -> set[str]:
    """Some paths, and every folder above them."""
    found: set[str] = set()
    for path in paths:
        while path not in found:
            found.add(path)
            path = parent(path)
    return found


def entry_at(snapshot: Snapshot, path: str) -> Entry | None:
    if not path:
        return Entry.FOLDER
    try:
        return snapshot.list(parent(path)).get(base_name(path))
    except Malformed:
        return None


def walk(snapshot: Snapshot, folder: str) -> Iterator[tuple[str, Entry]]:
    """Everything below a folder but the folders that can be listed."""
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
    """Why something that is not a plain file is not read as one."""
    hints = {
        Entry.LINK: "Links are never followed. Put the real file or folder here.",
        Entry.SUBMODULE: "To check its files, run `git submodule update --init`. To guard their history, "
        "run lorelint inside the submodule, and list it under `exclude` here.",
    }
    hint = hints.get(entry, "Put an ordinary text file here.")
    return Malformed(f"this is {entry.value}, so what it holds was not checked", hint)


_CLUTTER = frozenset(("readme.md", "thumbs.db", "desktop.ini"))


def is_left_alone(name: str) -> bool:
    """Whether a file is an editor's, the system's or a README."""
    return name.startswith((".", "~$")) or name.endswith("~") or name.lower() in _CLUTTER
