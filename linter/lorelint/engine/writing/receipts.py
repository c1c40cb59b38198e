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

from lorelint.engine.local_files import is_locked, journal_folders, move

JOURNAL = "pending/journal"
"""The journal's path within one of the `journal_folders`."""
_RECEIPT = "receipt-"


class _Held(threading.local):
    def __init__(self) -> None:
        self.depth = 0
        self.locks: list[int] = []
        self.receipts: list[Path] = []


_held = _Held()


if sys.platform == "win32":

    def _lock(file: Path, shared: bool = False) -> int:
        import ctypes
        import msvcrt
        from ctypes import wintypes

        # Unlike `os.open`, this lets the file be removed while it is open.
        create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
        create_file.restype = wintypes.HANDLE
        generic_read = wintypes.DWORD(0x80000000)
        share_all = 7
        open_existing = 3
        handle = create_file(str(file), generic_read, share_all, None, open_existing, 0, None)
        if handle == wintypes.HANDLE(-1).value:
            raise ctypes.WinError(ctypes.get_last_error())
        descriptor = msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)
        try:
            # Nobody else can read a byte that is locked, so it is one far past the end.
            os.lseek(descriptor, 1 << 30, os.SEEK_SET)
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK if shared else msvcrt.LK_LOCK, 1)
        except OSError:
            os.close(descriptor)
            raise BlockingIOError from None
        return descriptor

else:

    def _lock(file: Path, shared: bool = False) -> int:
        """Lock a file, and return the descriptor that holds the lock. A shared lock does not wait."""
        import fcntl

        descriptor = os.open(file, os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB if shared else fcntl.LOCK_EX)
        except OSError:
            os.close(descriptor)
            raise
        return descriptor


def is_abandoned(file: Path) -> bool:
    """Return whether a journal or receipt exists, and no running command has it locked."""
    try:
        os.close(_lock(file, shared=True))
    except BlockingIOError:
        return False
    except OSError:
        pass
    return os.path.isfile(file)


def abandoned(folder: Path) -> list[Path]:
    """Return the receipts in a folder whose commands died before they could report."""
    return [file for file in sorted(folder.glob(f"{_RECEIPT}*")) if is_abandoned(file)]


def own(journal: Path) -> None:
    """Mark a journal or receipt as this command's, until `reporting` ends."""
    # On Windows an open journal may keep its folder from being removed, so the write lock stands for it.
    if sys.platform != "win32":
        _held.locks.append(_lock(journal))


def issue(folder: Path, journal: Path) -> Path:
    """Turn a journal whose every step is taken into a receipt."""
    receipt = folder / f"{_RECEIPT}{os.urandom(6).hex()}"
    move(journal, receipt)
    return receipt


def settle(receipt: Path) -> None:
    """Arrange for a receipt that this command owns to be removed once the command has reported."""
    if sys.platform == "win32":
        _held.locks.append(_lock(receipt))
    _held.receipts.append(receipt)


@contextmanager
def reporting() -> Iterator[None]:
    """Remove this command's receipts when the outermost such block ends without an error."""
    _held.depth += 1
    try:
        yield
        if _held.depth == 1:
            for receipt in _held.receipts:
                with suppress(OSError):
                    receipt.unlink()
    finally:
        _held.depth -= 1
        if not _held.depth:
            _held.receipts.clear()
            while _held.locks:
                os.close(_held.locks.pop())


def pending(root: Path) -> str | None:
    """Return a notice for the user if a command has died in the middle of its writing."""
    journals = [folder / JOURNAL for folder in journal_folders(root)]
    if not any(os.path.isfile(file) and is_abandoned(file) for file in journals):
        return None
    if sys.platform == "win32" and is_locked(root, "write"):
        return None
    return (
        "A command was interrupted while it wrote, so only part of its change may be in the files. "
        "Run it again to finish it. Any other command that writes will first finish or undo it."
    )


def has_written() -> bool:
    """Return whether this command's whole change is on the disk."""
    return bool(_held.receipts)
