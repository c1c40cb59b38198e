"""Brings a workspace's changes to the disk, so that no failure loses a word.

Each step first gets a numbered draft in `pending/`, within a `folder` that is one of `journal_folders`.
The journal there records what every file holds before and after. Only then do the files change, by
renaming or removal. A step uses up its draft, which tells `recovery` how far an interrupted command came.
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
    FileChange,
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
    """Return the system's reason for an error, with the path at fault, as part of a sentence."""
    reason = (error.strerror or str(error)).lower()
    path = error.filename2 or error.filename
    if path:
        return f"{reason} ({path})"
    return reason


def _draft(folder: Path, step: int) -> Path:
    return (folder / receipts.JOURNAL).with_name(str(step))


def _is_only_at(root: Path, path: str, other: str) -> bool:
    return is_at(root, path, other) and not is_at(root, other, path)


def steps_taken(root: Path, folder: Path, transaction: Transaction) -> int:
    """Return how many steps an interrupted transaction had taken."""
    moves = transaction.moves
    steps = transaction.steps
    step = 0
    while step < steps and not os.path.lexists(_draft(folder, step)):
        step += 1
    # A move and the removal of its draft are two acts, and so are those of a deletion, and of a write
    # to another disk.
    # If the command died between the two, the drafts are off by one.
    if step < len(moves):
        old, new = moves[step]
        if _is_only_at(root, new, old):
            return step + 1
    if 0 < step <= len(moves):
        old, new = moves[step - 1]
        if _is_only_at(root, old, new):
            return step - 1
    if len(moves) <= step < steps:
        change = transaction.writes[step - len(moves)]
        if content(root, change.path) == change.after:
            return step + 1
    return step


def _is_as_planned(root: Path, change: FileChange) -> bool:
    """Return whether a file still holds what the change starts from."""
    if change.before is None:
        return not os.path.lexists(root / change.path)
    return content(root, change.path) == change.before


def _sync_folders(root: Path, folders: set[str]) -> None:
    for folder in folders:
        if (root / folder).is_dir():
            sync(root / folder)


def take_steps(root: Path, folder: Path, transaction: Transaction, start: int = 0) -> int:
    """Take the steps from `start` until someone else's edit is in the way. Return how many are taken."""
    for target_folder in transaction.folders:
        require_writable(root, target_folder)
    if start:
        _draft(folder, start - 1).unlink(missing_ok=True)
    for step, (old, new) in enumerate(transaction.moves[start:], start):
        if not _is_only_at(root, old, new):
            return step
        (root / new).parent.mkdir(parents=True, exist_ok=True)
        # In this order, since a move that goes unrecorded would never be undone.
        _draft(folder, step).unlink(missing_ok=True)
        move(root / old, root / new, overwrite=False)
    unsynced = {parent(path) for pair in transaction.moves for path in pair}
    for step, change in enumerate(transaction.writes, len(transaction.moves)):
        if change.before is None:
            unsynced.add(parent(change.path))
        else:
            # After a power cut too, the new files must be there if an old one has been shortened.
            _sync_folders(root, unsynced)
            unsynced.clear()
        if step < start:
            continue
        if not _is_as_planned(root, change):
            return step
        if change.is_deletion:
            (root / change.path).unlink()
            _draft(folder, step).unlink()
        else:
            install(_draft(folder, step), root / change.path)
    return transaction.steps


def discard(folder: Path) -> None:
    """Remove the journal and the drafts in a folder."""
    # The journal goes first, or a missing draft would pass for a step that was taken.
    (folder / receipts.JOURNAL).unlink(missing_ok=True)
    shutil.rmtree((folder / receipts.JOURNAL).parent, ignore_errors=True)


def close(folder: Path) -> Path:
    """End a transaction whose every step is taken, and return its receipt."""
    receipt = receipts.issue(folder, folder / receipts.JOURNAL)
    discard(folder)
    return receipt


def _changed_meanwhile(path: str, *notes: str) -> LoreError:
    message = f"{path} was changed while lorelint was working, so lorelint took its own changes back."
    return LoreError(" ".join((message, *notes, "Run the command again.")))


def _planned(root: Path, workspace: Workspace, purpose: str | None, paths: list[str]) -> Transaction:
    """Return the transaction that would bring a workspace to the disk."""
    written = workspace.written()
    changes = []
    for path in dict.fromkeys((*written, *workspace.overlay.moved)):
        before = workspace.original(path)
        if before is not None:
            changes.append(FileChange(path, workspace.overlay.origin(path), before, written.get(path)))
        elif path in written:
            changes.append(FileChange(path, path, None, written[path]))
    for path in workspace.deletions:
        changes.append(FileChange(path, path, workspace.original(path), None, is_deletion=True))
    return Transaction(purpose, paths, current_branch(root), workspace.moves, changes)


def _write_draft_of(root: Path, change: FileChange, draft: Path) -> None:
    """Write the draft for a change, unless the file that it replaces was edited or locked."""
    if change.before is None:
        write_draft(draft, change.after or b"")
        return
    old_file = root / change.origin
    if content(root, change.origin) != change.before:
        raise _changed_meanwhile(change.origin)
    # A rename would replace it all the same, but someone has locked it for a reason. If its folder
    # is marked too, as in a copy from a read-only disk, the system decides.
    if not old_file.stat().st_mode & 0o222 and old_file.parent.stat().st_mode & 0o222:
        raise OSError(errno.EACCES, "a file that must change is marked read-only", change.origin)
    write_draft(draft, change.after or b"", old_file)


def _prepare(root: Path, folder: Path, transaction: Transaction) -> None:
    """Write every draft and then the journal, without touching the project's files."""
    for target_folder in transaction.folders:
        require_writable(root, target_folder)
    for step in range(len(transaction.moves)):
        write_draft(_draft(folder, step), b"")
    for step, change in enumerate(transaction.writes, len(transaction.moves)):
        _write_draft_of(root, change, _draft(folder, step))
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
    """Write a workspace to the disk. The caller holds the write lock, and has called `recover`."""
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
