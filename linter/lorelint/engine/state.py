"""`.lorelint/`, where the cache, the lock and other local state live."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

STATE = ".lorelint"


def state_folder(root: Path) -> Path:
    """The folder, made if need be, and ignored by git. Raises OSError if it cannot be used."""
    folder = root / STATE
    if folder.is_symlink():
        raise OSError(0, "it is a symbolic link", str(folder))
    if folder.is_file():
        raise OSError(0, "lorelint needs this name for a folder of its own. Move the file away", str(folder))
    folder.mkdir(exist_ok=True)
    ignore = folder / ".gitignore"
    if not os.path.lexists(ignore) or ignore.lstat().st_size == 0:
        replace(ignore, b"*\n")
    return folder


def replace(file: Path, content: bytes) -> None:
    """Writes a state file whole, so that a reader never sees half of it, and never through a link."""
    draft = file.with_name(f"{file.name}.{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as stream:
            stream.write(content)
        os.replace(draft, file)
    finally:
        draft.unlink(missing_ok=True)


def sync(path: Path) -> None:
    """Waits until a file, or a folder's list of names, is on the disk."""
    if os.name == "posix" or path.is_file():
        descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def read_state(root: Path, name: str) -> bytes | None:
    """A state file's bytes, or None if there is no such plain file."""
    file = root / STATE / name
    try:
        return (
            None if file.parent.is_symlink() or file.is_symlink() or not file.is_file() else file.read_bytes()
        )
    except OSError:
        return None


@contextmanager
def locked(root: Path, name: str) -> Iterator[None]:
    """Holds a lock, which the system releases if its holder dies."""
    from filelock import FileLock

    file = state_folder(root) / f"{name}.lock"
    if file.is_symlink():
        raise OSError(0, "it is a symbolic link", str(file))
    with FileLock(file):
        yield
