"""Brings a workspace's changes to the disk, so that no failure loses a word.

Each step first gets a numbered draft in `pending/`, within a `folder` that is one of `journal_folders`.
The journal there records what every file holds before and after. Only then does the world change, by
renaming alone. A step uses up its draft, which is how `recovery` knows how far an interrupted command came.
"""

import errno
import os
import shutil
from contextlib import suppress
from pathlib import Path

from lorelint.editing.workspace import Workspace
from lorelint.engine.local_files import journal_folders, move, sync
from lorelint.engine.writing import receipts
from lorelint.engine.writing.drafts import install, sync_all, write_draft
from lorelint.engine.writing.transaction import (
    Change,
    Transaction,
    content,
    current_branch,
    is_at,
    require_writable,
    save,
)
from lorelint.engine.writing.undo import Undo
from lorelint.model import LoreError
from lorelint.sources.snapshot import parent


def cause(error: OSError) -> str:
    where = error.filename2 or error.filename
    return (error.strerror or str(error)).lower() + (f" ({where})" if where else "")


def _draft(folder: Path, step: int) -> Path:
    return (folder / receipts.JOURNAL).with_name(str(step))


def steps_taken(root: Path, folder: Path, transaction: Transaction) -> int:
    """Return how many steps an interrupted transaction had taken."""
    moves = transaction.moves
    steps = transaction.steps
    step = 0
    while step < steps and not os.path.lexists(_draft(folder, step)):
        step += 1

    def is_only_at(path: str, other: str) -> bool:
        return is_at(root, path, other) and not is_at(root, other, path)

    # A move and the removal of its draft are two acts, and so are those of a write to another disk.
    if step < len(moves) and is_only_at(*reversed(moves[step])):
        return step + 1
    if 0 < step <= len(moves) and is_only_at(*moves[step - 1]):
        return step - 1
    if len(moves) <= step < steps:
        change = transaction.writes[step - len(moves)]
        if content(root, change.path) == change.after:
            return step + 1
    return step


def take_steps(root: Path, folder: Path, transaction: Transaction, start: int = 0) -> int:
    """Goes on until someone else's change stands in the way, and gives the number of steps taken by then."""
    for target_folder in transaction.folders:
        require_writable(root, target_folder)
    if start:
        _draft(folder, start - 1).unlink(missing_ok=True)
    for step, (old, new) in list(enumerate(transaction.moves))[start:]:
        if not is_at(root, old, new) or is_at(root, new, old):
            return step
        (root / new).parent.mkdir(parents=True, exist_ok=True)
        # In this order, since a move that goes unrecorded would never be undone.
        _draft(folder, step).unlink(missing_ok=True)
        move(root / old, root / new, overwrite=False)
    unsynced = {parent(path) for pair in transaction.moves for path in pair}
    for step, change in enumerate(transaction.writes, len(transaction.moves)):
        if change.before is None:
            unsynced.add(parent(change.path))
        # After a power cut too, the new files must be there if an old one has been shortened.
        while unsynced and change.before is not None:
            place = root / unsynced.pop()
            if place.is_dir():
                sync(place)
        if step >= start:
            is_free = not os.path.lexists(root / change.path)
            if not (is_free if change.before is None else content(root, change.path) == change.before):
                return step
            install(_draft(folder, step), root / change.path)
    return transaction.steps


def discard(folder: Path) -> None:
    # The journal goes first, or a missing draft would pass for a step that was taken.
    (folder / receipts.JOURNAL).unlink(missing_ok=True)
    shutil.rmtree((folder / receipts.JOURNAL).parent, ignore_errors=True)


def close(folder: Path) -> Path:
    """Ends a transaction whose every step is taken, and gives its receipt."""
    receipt = receipts.issue(folder, folder / receipts.JOURNAL)
    discard(folder)
    return receipt


def _changed_meanwhile(path: str, *notes: str) -> LoreError:
    told = f"{path} was changed while lorelint was working, so lorelint took its own changes back."
    return LoreError(" ".join((told, *notes, "Run the command again.")))


def _planned(root: Path, workspace: Workspace, purpose: str | None, paths: list[str]) -> Transaction:
    written, origin = workspace.written(), workspace.overlay.origin
    changes = [
        Change(path, path if before is None else origin(path), before, written.get(path))
        for path in dict.fromkeys((*written, *workspace.overlay.moved))
        if (before := workspace.original(path)) is not None or path in written
    ]
    return Transaction(purpose, paths, current_branch(root), workspace.moves, changes)


def _prepare(root: Path, folder: Path, transaction: Transaction) -> None:
    for target_folder in transaction.folders:
        require_writable(root, target_folder)
    for step in range(len(transaction.moves)):
        write_draft(_draft(folder, step), b"")
    for step, (_, origin, before, after) in enumerate(transaction.writes, len(transaction.moves)):
        old = None if before is None else root / origin
        if old and content(root, origin) != before:
            raise _changed_meanwhile(origin)
        # A rename would replace it all the same, but someone has locked it for a reason. If its folder
        # is marked too, as in a copy from a read-only disk, the system decides.
        if old and not old.stat().st_mode & 0o222 and old.parent.stat().st_mode & 0o222:
            raise OSError(errno.EACCES, "a file that must change is marked read-only", origin)
        write_draft(_draft(folder, step), after or b"", old)
    sync_all([_draft(folder, step) for step in range(transaction.steps)])
    journal = folder / receipts.JOURNAL
    draft = journal.with_suffix(".draft")
    save(root, draft, transaction)
    receipts.own(draft)
    move(draft, journal)
    sync(journal.parent)


def _begin(root: Path) -> Path:
    """Make `pending/` in the first of the journal folders that can be written to, and return that one."""
    *preferred, last = journal_folders(root)
    for folder in preferred:
        with suppress(OSError):
            (folder / receipts.JOURNAL).parent.mkdir(parents=True)
            return folder
    (last / receipts.JOURNAL).parent.mkdir()
    return last


def commit(root: Path, workspace: Workspace, purpose: str | None, paths: list[str]) -> None:
    """The caller holds the write lock, and has called `recover`."""
    transaction = _planned(root, workspace, purpose, paths)
    folder = None
    try:
        folder = _begin(root)
        _prepare(root, folder, transaction)
    except BaseException as error:
        if folder:
            discard(folder)
        if isinstance(error, OSError):
            raise LoreError(f"Nothing was written: {cause(error)}.") from None
        raise
    try:
        taken = take_steps(root, folder, transaction)
        if taken == transaction.steps:
            receipts.settle(close(folder))
            return
        notes = Undo(root, folder / receipts.JOURNAL, transaction, taken).run()
        discard(folder)
    except OSError as error:
        raise LoreError(
            f"Only part of the change was written: {cause(error)}. "
            "Nothing is lost. Mend that, and run the same command again to finish."
        ) from None
    raise _changed_meanwhile(transaction.targets[taken], *notes)
