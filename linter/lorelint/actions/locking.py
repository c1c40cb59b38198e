"""Locks in `.lorelint/`, which the system releases when their holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lorelint.engine.state import state_folder


@contextmanager
def locked(root: Path, name: str) -> Iterator[None]:
    from filelock import FileLock

    file = state_folder(root) / f"{name}.lock"
    if file.is_symlink():
        raise OSError(0, "it is a symbolic link", str(file))
    with FileLock(file):
        yield
