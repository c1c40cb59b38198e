"""Tells a journal whose command has died from one whose command still runs.

A command locks its journal. Once all is written the journal becomes a receipt, which stays until the
result has been reported. So a command that is killed even at the very end leaves word of what it did.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lorelint.engine.state import STATE

JOURNAL = f"{STATE}/pending/journal"
_RECEIPT = "receipt-"


class _Held(threading.local):
    def __init__(self) -> None:
        self.depth = 0
        self.locks: list[int] = []
        self.receipts: list[Path] = []


_held = _Held()


def _lock(file: Path, shared: bool = False) -> int | None:
    """A descriptor that holds the lock. None on Windows, which cannot rename a file that is open."""
    if sys.platform == "win32":
        return None
    import fcntl

    descriptor = os.open(file, os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB if shared else fcntl.LOCK_EX)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def is_abandoned(file: Path) -> bool:
    try:
        if (descriptor := _lock(file, shared=True)) is not None:
            os.close(descriptor)
    except BlockingIOError:
        return False
    except OSError:
        pass
    return os.path.isfile(file)


def abandoned(root: Path) -> list[Path]:
    """The receipts of commands that died before they could report."""
    return [file for file in sorted((root / STATE).glob(f"{_RECEIPT}*")) if is_abandoned(file)]


def own(journal: Path) -> None:
    """Marks a journal or receipt as this command's, until `reporting` ends."""
    if (descriptor := _lock(journal)) is not None:
        _held.locks.append(descriptor)


def issue(root: Path, journal: Path) -> Path:
    """Turns a journal whose every step is taken into a receipt."""
    return journal.replace(root / STATE / f"{_RECEIPT}{os.urandom(6).hex()}")


def settle(receipt: Path) -> None:
    """Removes a receipt that this command owns, once it has reported."""
    if sys.platform == "win32":
        receipt.unlink()
    else:
        _held.receipts.append(receipt)


@contextmanager
def reporting() -> Iterator[None]:
    """When the outermost such block ends well, the caller knows what was written in it."""
    _held.depth += 1
    try:
        yield
        for receipt in _held.receipts if _held.depth == 1 else ():
            with suppress(OSError):
                receipt.unlink()
    finally:
        _held.depth -= 1
        if not _held.depth:
            _held.receipts.clear()
            while _held.locks:
                os.close(_held.locks.pop())


def pending(root: Path) -> str | None:
    """What to say if a command has died in the middle of its writing."""
    if not is_abandoned(root / JOURNAL):
        return None
    return (
        "A command was interrupted while it wrote, so only part of its change may be in the files. "
        "Run it again to finish it. Any other command that writes will first finish or undo it."
    )


def has_written() -> bool:
    """Whether this command's whole change is on the disk."""
    return bool(_held.receipts)
