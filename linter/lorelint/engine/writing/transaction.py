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

Move = tuple[str, str]
_VERSION = 2


class Change(NamedTuple):
    """A file that goes from `origin` to `path`. A new one has no `before`, one that only moves no `after`."""

    path: str
    origin: str
    before: bytes | None
    after: bytes | None


class Transaction(NamedTuple):
    """Its steps are the moves and then the `writes`. `paths` is what the command reports."""

    purpose: str | None
    paths: list[str]
    branch: str | None
    moves: list[Move]
    changes: list[Change]

    @property
    def writes(self) -> list[Change]:
        """New files come first, so text leaves a file only once it stands in another."""
        written = (change for change in self.changes if change.after is not None)
        return sorted(written, key=lambda change: change.before is not None)

    @property
    def targets(self) -> list[str]:
        """The path that each step writes."""
        return [*(new for _, new in self.moves), *(change.path for change in self.writes)]

    @property
    def steps(self) -> int:
        return len(self.targets)

    @property
    def folders(self) -> set[str]:
        moved = (path for move in self.moves for path in move)
        return set(map(parent, (*moved, *(change.path for change in self.writes))))


def _seal(root: Path, journal: Path) -> str:
    """Ties a journal to where it was written, so that a committed or copied one is void."""
    return f"{journal.lstat().st_ino} {root}"


def save(root: Path, journal: Path, transaction: Transaction) -> None:
    """One line of JSON, and then the files' bytes end to end."""
    rows = [
        (*change[:2], *(None if raw is None else len(raw) for raw in change[2:]))
        for change in transaction.changes
    ]
    with open(journal, "xb") as stream:
        stream.write(json.dumps([_VERSION, _seal(root, journal), *transaction[:-1], rows]).encode() + b"\n")
        stream.writelines(raw for change in transaction.changes for raw in change[2:] if raw)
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

            changes = [Change(path, origin, read(old), read(new)) for path, origin, old, new in rows]
        return seal, Transaction(purpose, paths, branch, [(old, new) for old, new in moves], changes)
    except (FileNotFoundError, ValueError, TypeError):
        return None


def load(root: Path, journal: Path) -> Transaction | None:
    found = _read(journal)
    if found is None:
        return None
    seal, transaction = found
    return transaction if seal == _seal(root, journal) else None


def has_moved_to(root: Path, journal: Path) -> bool:
    """Tell whether what another root's journal wrote is gone from there, and stands in this root."""
    found = _read(journal)
    if found is None:
        return False
    seal, transaction = found
    old_root = Path(seal.partition(" ")[2])
    if any(os.path.lexists(old_root / change.origin) for change in transaction.changes):
        return False
    return any(content(root, change.path) == change.after for change in transaction.writes)


def is_for(journal: Path, purpose: str) -> bool:
    """Whether a journal, even a void one, was written by this command."""
    with suppress(ValueError, TypeError, LookupError), open(journal, "rb") as stream:
        return bool(json.loads(stream.readline())[2] == purpose)
    return False


def current_branch(root: Path) -> str | None:
    """The branch that is checked out, or else the commit."""
    with suppress(GitError):
        if repository := find_repository(root):
            return repository.ask("symbolic-ref", "-q", "HEAD") or repository.ask("rev-parse", "HEAD")
    return None


def after_moves(path: str, moves: Iterable[Move]) -> str:
    for old, new in moves:
        if within(path, old):
            path = new + path[len(old) :]
    return path


def before_moves(path: str, moves: Sequence[Move]) -> str:
    return after_moves(path, ((new, old) for old, new in reversed(moves)))


def content(root: Path, path: str) -> bytes | None:
    """A plain file's bytes, or None if there is no such."""
    file = root / path
    return file.read_bytes() if file.is_file() and not file.is_symlink() else None


def is_at(root: Path, path: str, other: str) -> bool:
    """Whether something is at a path, and is not just `other` where letter case makes no difference."""
    file = root / path
    if path != other and path.casefold() == other.casefold() and file.parent.is_dir():
        return file.name in os.listdir(file.parent)
    return os.path.lexists(file)


def require_writable(root: Path, folder: str) -> None:
    """Raises OSError unless files can be put in a folder, or it can be made, without following a link."""
    nearest = root
    for name in PurePosixPath(folder).parts:
        if name in ("..", "/", ".git") or (nearest / name).is_symlink():
            raise OSError(errno.EPERM, "lorelint does not write through links or outside the root", folder)
        if not (nearest / name).exists():
            break
        nearest /= name
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise OSError(errno.EACCES, "this folder cannot be written to", str(nearest))
