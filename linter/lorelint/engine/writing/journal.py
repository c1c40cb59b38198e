"""Brings a workspace's changes to the disk, so that no failure loses a word.

Each step first gets a numbered draft in `.lorelint/pending/`, and the journal there records what every
file holds before and after. Only then does the world change, by renaming alone. A step uses up its
draft, which is how `recovery` knows how far an interrupted command came.
"""

import errno
import os
import shutil
from pathlib import Path

from lorelint.editing.workspace import Workspace
from lorelint.engine.state import move, state_folder, sync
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


def _draft(root: Path, step: int) -> Path:
    return (root / receipts.JOURNAL).with_name(str(step))


def steps_taken(root: Path, transaction: Transaction) -> int:
    moves, steps = transaction.moves, transaction.steps
    step = next((step for step in range(steps) if os.path.lexists(_draft(root, step))), steps)

    def is_only_at(path: str, other: str) -> bool:
        return is_at(root, path, other) and not is_at(root, other, path)

    # A move and the removal of its draft are two acts, and so are those of a write to another disk.
    if step < len(moves) and is_only_at(*reversed(moves[step])):
        return step + 1
    if 0 < step <= len(moves) and is_only_at(*moves[step - 1]):
        return step - 1
    if len(moves) <= step < steps:
        path, _, _, after = transaction.writes[step - len(moves)]
        return step + (content(root, path) == after and (root / path).stat().st_dev != root.stat().st_dev)
    return step


def take_steps(root: Path, transaction: Transaction, start: int = 0) -> int:
    """Goes on until someone else's change stands in the way, and gives the number of steps taken by then."""
    for folder in transaction.folders:
        require_writable(root, folder)
    if start:
        _draft(root, start - 1).unlink(missing_ok=True)
    for step, (old, new) in list(enumerate(transaction.moves))[start:]:
        if not is_at(root, old, new) or is_at(root, new, old):
            return step
        (root / new).parent.mkdir(parents=True, exist_ok=True)
        # In this order, since a move that goes unrecorded would never be undone.
        _draft(root, step).unlink(missing_ok=True)
        move(root / old, root / new, overwrite=False)
    unsynced = {parent(path) for pair in transaction.moves for path in pair}
    for step, change in enumerate(transaction.writes, len(transaction.moves)):
        if change.before is None:
            unsynced.add(parent(change.path))
        # After a power cut too, the new files must be there if an old one has been shortened.
        while unsynced and change.before is not None:
            if (place := root / unsynced.pop()).is_dir():
                sync(place)
        if step >= start:
            is_free = not os.path.lexists(root / change.path)
            if not (is_free if change.before is None else content(root, change.path) == change.before):
                return step
            install(_draft(root, step), root / change.path)
    return transaction.steps


def discard(root: Path) -> None:
    # The journal goes first, or a missing draft would pass for a step that was taken.
    (root / receipts.JOURNAL).unlink(missing_ok=True)
    shutil.rmtree((root / receipts.JOURNAL).parent, ignore_errors=True)


def close(root: Path) -> Path:
    """Ends a transaction whose every step is taken, and gives its receipt."""
    receipt = receipts.issue(root, root / receipts.JOURNAL)
    discard(root)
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


def _prepare(root: Path, transaction: Transaction) -> None:
    for folder in transaction.folders:
        require_writable(root, folder)
    for step in range(len(transaction.moves)):
        write_draft(_draft(root, step), b"")
    for step, (_, origin, before, after) in enumerate(transaction.writes, len(transaction.moves)):
        old = None if before is None else root / origin
        if old and content(root, origin) != before:
            raise _changed_meanwhile(origin)
        # A rename would replace it all the same, but someone has locked it for a reason. If its folder
        # is marked too, as in a copy from a read-only disk, the system decides.
        if old and not old.stat().st_mode & 0o222 and old.parent.stat().st_mode & 0o222:
            raise OSError(errno.EACCES, "a file that must change is marked read-only", origin)
        write_draft(_draft(root, step), after or b"", old)
    sync_all([_draft(root, step) for step in range(transaction.steps)])
    journal = root / receipts.JOURNAL
    save(root, draft := journal.with_suffix(".draft"), transaction)
    receipts.own(draft)
    move(draft, journal)
    sync(journal.parent)


def commit(root: Path, workspace: Workspace, purpose: str | None, paths: list[str]) -> None:
    """The caller holds the write lock, and has called `recover`."""
    transaction = _planned(root, workspace, purpose, paths)
    try:
        (state_folder(root) / "pending").mkdir()
        _prepare(root, transaction)
    except BaseException as error:
        discard(root)
        if isinstance(error, OSError):
            raise LoreError(f"Nothing was written: {cause(error)}.") from None
        raise
    try:
        taken = take_steps(root, transaction)
        if taken == transaction.steps:
            receipts.settle(close(root))
            return
        notes = Undo(root, root / receipts.JOURNAL, transaction, taken).run()
        discard(root)
    except OSError as error:
        raise LoreError(
            f"Only part of the change was written: {cause(error)}. "
            "Nothing is lost. Mend that, and run the same command again to finish."
        ) from None
    raise _changed_meanwhile(transaction.targets[taken], *notes)
