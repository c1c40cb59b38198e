"""Where local state lives: `.lorelint/` for the cache and the lock, and git's directory for the journal."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

STATE = ".lorelint"
_PAUSES = (0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.7)
_IN_USE = "it or something in it is open in another program, or may not be changed"


def state_folder(root: Path) -> Path:
    """Return `.lorelint/`, made if need be and ignored by git. Raise OSError if it cannot be used."""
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


def _git_directory(top: Path) -> Path | None:
    """Return a work tree's own git directory. In a linked work tree or a submodule, `.git` names it."""
    directory = top / ".git"
    if os.path.isfile(directory):
        try:
            line = os.fsdecode(directory.read_bytes())
        except OSError:
            return None
        directory = top / line.removeprefix("gitdir: ").rstrip("\r\n")
    if not os.path.isfile(directory / "HEAD"):
        return None
    return directory


def journal_folders(root: Path) -> list[Path]:
    """Return the folders that may hold a root's journal and receipts, the preferred one first.

    Git's directory is out of the reach of `git clean` and `git stash --all`. `.lorelint/` serves where
    there is none, or where it is read-only, as in some sandboxes.
    """
    for top in (root, *root.parents):
        if not os.path.lexists(top / ".git"):
            continue
        directory = _git_directory(top)
        if directory is None:
            break
        folder = directory / "lorelint"
        if top != root:
            from hashlib import sha256

            # One work tree may hold several roots.
            folder /= sha256(os.fsencode(root.relative_to(top).as_posix())).hexdigest()[:16]
        return [folder, root / STATE]
    return [root / STATE]


def move(old: Path, new: Path, overwrite: bool = True) -> None:
    """Rename a file or folder. On Windows, wait while a virus scanner or an editor briefly has it open."""
    rename = os.replace if overwrite else os.rename
    if sys.platform != "win32":
        return rename(old, new)
    for pause in _PAUSES:
        try:
            return rename(old, new)
        except PermissionError:
            time.sleep(pause)
    try:
        return rename(old, new)
    except PermissionError as error:
        in_use = old
        if os.path.lexists(new):
            in_use = new
        raise OSError(error.errno, _IN_USE, str(in_use)) from None


def replace(file: Path, content: bytes) -> None:
    """Write a state file whole, so that a reader never sees half of it, and never through a link."""
    draft = file.with_name(f"{file.name}.{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as stream:
            stream.write(content)
        move(draft, file)
    finally:
        draft.unlink(missing_ok=True)


def sync(path: Path) -> None:
    """Wait until a file, or a folder's list of names, is on the disk."""
    flags = os.O_RDONLY
    if os.name != "posix":
        # Windows syncs no folder, and a file only if it is open for writing.
        if not path.is_file():
            return
        flags = os.O_RDWR
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def read_state(root: Path, name: str) -> bytes | None:
    """Return a state file's bytes, or None if there is no such plain file."""
    file = root / STATE / name
    try:
        if file.parent.is_symlink() or file.is_symlink() or not file.is_file():
            return None
        return file.read_bytes()
    except OSError:
        return None


@contextmanager
def locked(root: Path, name: str) -> Iterator[None]:
    """Wait until no other process holds a project's lock of this name, and hold it within the block.

    The system releases it if its holder dies.
    """
    from filelock import FileLock

    file = state_folder(root) / f"{name}.lock"
    # Opening a link would create or empty the file that it leads to, which may be anywhere.
    if file.is_symlink():
        raise OSError(0, "it is a symbolic link", str(file))
    with FileLock(file):
        yield


def is_locked(root: Path, name: str) -> bool:
    from filelock import FileLock, Timeout

    try:
        with FileLock(root / STATE / f"{name}.lock", timeout=0):
            return False
    except Timeout:
        return True
