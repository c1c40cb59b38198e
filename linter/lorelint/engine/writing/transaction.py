"""What one command does to the disk, in enough detail to finish it or to undo it."""

import errno
import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lorelint.engine.local_files import sync
from lorelint.sources.git.repository import GitError, find_repository
from lorelint.sources.snapshot import parent, within

PathMove = tuple[str, str]
_VERSION = 2


class FileChange(NamedTuple):
    """A file that goes from `origin` to `path`. A new one has no `before`, one that only moves no `after`."""

    path: str
    origin: str
    before: bytes | None
    after: bytes | None
    is_deletion: bool = False
    """Whether the file is removed. It then has no `after` either."""


class Transaction(NamedTuple):
    """Its steps are the moves and then the `writes`. `paths` is what the command reports."""

    purpose: str | None
    paths: list[str]
    branch: str | None
    moves: list[PathMove]
    changes: list[FileChange]

    @property
    def writes(self) -> list[FileChange]:
        """The changes that write or remove a file.

        New files come first and deletions last, so text never leaves a file too soon.
        """
        written = (change for change in self.changes if change.after is not None or change.is_deletion)
        return sorted(written, key=lambda change: (change.before is not None, change.is_deletion))

    @property
    def targets(self) -> list[str]:
        """The path that each step writes."""
        return [*(new for _, new in self.moves), *(change.path for change in self.writes)]

    @property
    def steps(self) -> int:
        return len(self.targets)

    @property
    def folders(self) -> set[str]:
        """The folders in which a file is written, or from which or to which one is moved."""
        paths = [change.path for change in self.writes]
        for old, new in self.moves:
            paths += [old, new]
        return {parent(path) for path in paths}

    def paths_written(self, taken: int) -> set[str]:
        """Return the paths of the files that the first `taken` steps write."""
        count = max(taken - len(self.moves), 0)
        return {change.path for change in self.writes[:count]}


def _seal(root: Path, journal: Path) -> str:
    """Return a text that ties a journal to where it was written, so that a copied one is void."""
    return f"{journal.lstat().st_ino} {root}"


def _size(raw: bytes | None) -> int | None:
    return None if raw is None else len(raw)


def save(root: Path, journal: Path, transaction: Transaction) -> None:
    """Write a journal: one line of JSON, and then each file's bytes before and after, end to end."""
    purpose, paths, branch, moves, changes = transaction
    rows = []
    for change in changes:
        rows.append(
            (change.path, change.origin, _size(change.before), _size(change.after), change.is_deletion)
        )
    with open(journal, "xb") as stream:
        header = [_VERSION, _seal(root, journal), purpose, paths, branch, moves, rows]
        stream.write(json.dumps(header).encode() + b"\n")
        for change in changes:
            stream.write(change.before or b"")
            stream.write(change.after or b"")
    sync(journal)


def _read(journal: Path) -> tuple[str, Transaction] | None:
    """Return a journal's seal and transaction, if it can be read."""
    try:
        with open(journal, "rb") as stream:
            version, seal, purpose, paths, branch, moves, rows = json.loads(stream.readline())
            if version != _VERSION:
                return None

            def read(size: int | None) -> bytes | None:
                return None if size is None else stream.read(size)

            changes = []
            for path, origin, old, new, *flags in rows:
                changes.append(FileChange(path, origin, read(old), read(new), *flags))
        return seal, Transaction(purpose, paths, branch, [(old, new) for old, new in moves], changes)
    except (FileNotFoundError, ValueError, TypeError):
        return None


def load(root: Path, journal: Path) -> Transaction | None:
    """Return a journal's transaction, or None if it cannot be read or was written elsewhere."""
    saved = _read(journal)
    if saved is None:
        return None
    seal, transaction = saved
    if seal != _seal(root, journal):
        return None
    return transaction


def has_moved_to(root: Path, journal: Path) -> bool:
    """Return whether what another root's journal wrote is gone from there, and stands in this root."""
    saved = _read(journal)
    if saved is None:
        return False
    seal, transaction = saved
    old_root = Path(seal.partition(" ")[2])
    if any(os.path.lexists(old_root / change.origin) for change in transaction.changes):
        return False
    written = [change for change in transaction.writes if not change.is_deletion]
    return any(content(root, change.path) == change.after for change in written)


def is_for(journal: Path, purpose: str) -> bool:
    """Return whether a journal, even a void one, was written by the command that has this purpose."""
    with suppress(ValueError, TypeError), open(journal, "rb") as stream:
        _version, _seal_text, written_purpose, *_ = json.loads(stream.readline())
        return bool(written_purpose == purpose)
    return False


def current_branch(root: Path) -> str | None:
    """Return the branch that is checked out, or else the commit."""
    git = find_repository(root)
    if git is None:
        return None
    try:
        return git.ask("symbolic-ref", "-q", "HEAD") or git.ask("rev-parse", "HEAD")
    except GitError:
        return None


def after_moves(path: str, moves: Iterable[PathMove]) -> str:
    """Return where a path leads once some moves are made."""
    for old, new in moves:
        if within(path, old):
            path = new + path[len(old) :]
    return path


def before_moves(path: str, moves: Sequence[PathMove]) -> str:
    """Return where a path was before some moves were made."""
    return after_moves(path, ((new, old) for old, new in reversed(moves)))


def content(root: Path, path: str) -> bytes | None:
    """Return a plain file's bytes, or None if there is no such file."""
    file = root / path
    if file.is_symlink() or not file.is_file():
        return None
    return file.read_bytes()


def is_at(root: Path, path: str, other: str) -> bool:
    """Return whether something is at a path, and is not just `other` on a disk that ignores letter case."""
    file = root / path
    if path != other and path.casefold() == other.casefold() and file.parent.is_dir():
        return file.name in os.listdir(file.parent)
    return os.path.lexists(file)


def require_writable(root: Path, folder: str) -> None:
    """Raise OSError unless files can be put in a folder, or it can be made, without following a link."""
    nearest = root
    for name in PurePosixPath(folder).parts:
        if name in ("..", "/", ".git") or (nearest / name).is_symlink():
            raise OSError(errno.EPERM, "lorelint does not write through links or outside the root", folder)
        if not (nearest / name).exists():
            break
        nearest /= name
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise OSError(errno.EACCES, "this folder cannot be written to", str(nearest))
