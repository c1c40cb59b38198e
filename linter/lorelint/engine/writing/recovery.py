"""Decides what becomes of the work of a command that was interrupted."""

import os
import shutil
import time
from pathlib import Path
from typing import NamedTuple

from lorelint.engine.local_files import journal_folders, move
from lorelint.engine.writing import journal, receipts
from lorelint.engine.writing.revert import reverted
from lorelint.engine.writing.transaction import (
    FileChange,
    PathMove,
    Transaction,
    after_moves,
    before_moves,
    content,
    current_branch,
    has_moved_to,
    is_at,
    is_for,
    load,
)
from lorelint.engine.writing.undo import Undo, is_stashed, uncommitted
from lorelint.model import LoreError
from lorelint.sources.snapshot import within

FINISHED = "Finished the work of a command that was interrupted."
UNDONE = "A command was interrupted, and the files or the branch have changed since, so its work is undone."
_VOID = (
    "A command was interrupted before this folder was moved or copied, or before lorelint was upgraded, "
    "so it is neither finished nor undone. Part of its change may be in the files."
)
_STASHED = "Part of that work is in your newest `git stash`, and will come back if you apply that."
_CAME_BACK = "This command was interrupted, and some of its work had come back, so it was begun afresh."
_UNDONE_AGAIN = "Half of an interrupted command's work had come back, as from a stash, so it is undone."
_SEEN = ".seen"
_SET_ASIDE = "set-aside-"
_RECEIPT_SECONDS = 24 * 60 * 60
_SET_ASIDE_SECONDS = 30 * _RECEIPT_SECONDS


class Recovery(NamedTuple):
    """The paths of work that was finished. With `is_repeat` that was this same command's, so it is done."""

    paths: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    is_repeat: bool = False

    def plus(self, later: "Recovery") -> "Recovery":
        """Return the result of this recovery and a later one together."""
        notes = tuple(dict.fromkeys((*self.notes, *later.notes)))
        if self.is_repeat:
            return Recovery(self.paths, notes, is_repeat=True)
        return Recovery(later.paths or self.paths, notes, later.is_repeat)


def _belongs_here(root: Path, transaction: Transaction, taken: int) -> bool:
    """Return whether this is the branch that a transaction began on, or one that has committed its steps."""
    if current_branch(root) == transaction.branch:
        return True
    targets = transaction.targets[:taken]
    return not any(within(path, target) for path in uncommitted(root) for target in targets)


def _are_moves_as_left(root: Path, moves: list[PathMove], taken: int) -> bool:
    """Return whether the moves among the first `taken` steps are made, and the others are not."""
    for number, (old, new) in enumerate(moves):
        if number < taken:
            present = after_moves(new, moves[number + 1 : taken])
            absent = old
        else:
            present = before_moves(old, moves[taken:number])
            absent = before_moves(new, moves[taken:number])
        if not is_at(root, present, absent):
            return False
        if absent != present and is_at(root, absent, present):
            return False
    return True


def _is_as_left(root: Path, transaction: Transaction, taken: int) -> bool:
    """Return whether the branch and the files are exactly as a transaction left them after some steps."""
    if not _are_moves_as_left(root, transaction.moves, taken):
        return False
    if not _belongs_here(root, transaction, taken):
        return False
    moves_owed = transaction.moves[taken:]
    written = transaction.paths_written(taken)
    for change in transaction.changes:
        expected = change.before
        if change.path in written:
            expected = change.after
        if content(root, before_moves(change.path, moves_owed)) != expected:
            return False
    return True


def _still_stands(root: Path, transaction: Transaction) -> bool:
    """Return whether nothing of a complete transaction was taken back. It may have been edited since."""
    is_visible = False
    for change in transaction.changes:
        current = content(root, change.path)
        if change.is_deletion != (current is None):
            return False
        if current is None:
            is_visible = True
            continue
        if change.path != change.origin and is_at(root, change.origin, change.path):
            return False
        if change.before is None or change.after is None:
            is_visible = True
            continue
        without_change = reverted(change.before, change.after, current)
        if current and without_change == current:
            return False
        if without_change is not None:
            is_visible = True
    return is_visible


def _is_in_file(root: Path, path: str, change: FileChange) -> bool | None:
    """Return whether the file at a path holds a change. Return None if later edits hide the answer."""
    current = content(root, path)
    if change.is_deletion:
        return current is None
    if change.before is None:
        return current is not None
    if current is None:
        return None
    without = reverted(change.before, change.after or b"", current)
    if without is None:
        return None
    return without != current


def _has_come_back(root: Path, transaction: Transaction, taken: int) -> bool:
    """Return whether the files show some of the steps that were taken, and none of the rest."""
    moves_made = transaction.moves[:taken]
    moves_owed = transaction.moves[taken:]
    written = taken - len(moves_made)
    for change in transaction.writes[written:]:
        if _is_in_file(root, before_moves(change.path, moves_owed), change) is not False:
            return False
    if any(is_at(root, new, old) for old, new in moves_made):
        return True
    return any(_is_in_file(root, change.path, change) for change in transaction.writes[:written])


def _drop_void(file: Path, purpose: str | None) -> Recovery:
    """Remove a journal that was written for another folder, and warn that half of its work may be here."""
    was_there = file.is_file()
    is_repeat = was_there and purpose is not None and is_for(file, purpose)
    shutil.rmtree(file.parent, ignore_errors=True)
    if is_repeat:
        raise LoreError(f"{_VOID} Look at `git status`, and take that back before you run the command again.")
    if was_there:
        return Recovery(notes=(_VOID,))
    return Recovery()


def _undo(
    root: Path, folder: Path, file: Path, transaction: Transaction, taken: int, purpose: str | None
) -> Recovery:
    """Undo a journal or a receipt. Set it aside if git may bring the work back before its command reruns."""
    stashed = is_stashed(root, file, transaction.targets[:taken])
    notes = [UNDONE, *Undo(root, file, transaction, taken).run()]
    is_awaited = transaction.purpose not in (None, purpose)
    if is_awaited and (stashed or taken < transaction.steps):
        move(file, folder / f"{_SET_ASIDE}{os.urandom(6).hex()}.{taken}")
    else:
        file.unlink()
    if stashed:
        notes.append(_STASHED)
    return Recovery(notes=tuple(notes))


def _is_half_back(root: Path, transaction: Transaction, taken: int) -> bool:
    """Return whether half-finished work stands byte for byte as it was left, and is not committed."""
    if taken == transaction.steps or not _is_as_left(root, transaction, taken):
        return False
    changed = uncommitted(root)
    return all(any(within(path, target) for path in changed) for target in transaction.targets[:taken])


def _undo_again(root: Path, file: Path, purpose: str | None) -> Recovery:
    """Undo what has come back, as from a stash, if it is untouched or if its own command reruns."""
    transaction = load(root, file)
    if transaction is None or _age(file) > _SET_ASIDE_SECONDS:
        file.unlink()
        return Recovery()
    taken = int(file.suffix.removeprefix("."))
    is_rerun = transaction.purpose == purpose
    if not is_rerun and not _is_half_back(root, transaction, taken):
        return Recovery()
    notes = []
    if _has_come_back(root, transaction, taken):
        notes.append(_CAME_BACK if is_rerun else _UNDONE_AGAIN)
        notes += Undo(root, file, transaction, taken).run()
    file.unlink()
    return Recovery(notes=tuple(notes))


def _resolve(root: Path, folder: Path, purpose: str | None) -> Recovery:
    """Finish or undo the journal in a folder, if there is one."""
    file = folder / receipts.JOURNAL
    if file.parent.is_symlink() or file.parent.is_file():
        file.parent.unlink()
    transaction = None
    if file.is_file():
        transaction = load(root, file)
    if transaction is None:
        return _drop_void(file, purpose)
    taken = journal.steps_taken(root, folder, transaction)
    if not taken:
        journal.discard(folder)
        return Recovery(notes=("A command was interrupted before it had changed anything.",))
    is_complete = taken == transaction.steps and _still_stands(root, transaction)
    if not is_complete and _is_as_left(root, transaction, taken):
        taken = journal.take_steps(root, folder, transaction, taken)
        is_complete = taken == transaction.steps
    if is_complete:
        os.utime(file)  # The receipt's day begins now.
        receipt = journal.close(folder)
        finished = Recovery(tuple(transaction.paths), (FINISHED,))
        return finished.plus(_redeem(root, receipt, purpose))
    undone = _undo(root, folder, file, transaction, taken, purpose)
    journal.discard(folder)
    return undone


def _redeem(root: Path, receipt: Path, purpose: str | None) -> Recovery:
    """Skip a command that has a receipt and whose work still stands. Keep another command's receipt."""
    transaction = load(root, receipt)
    if transaction is None:
        receipt.unlink()
        return Recovery()
    stands = _still_stands(root, transaction)
    if not stands and receipt.suffix != _SEEN:
        return _undo(root, receipt.parent, receipt, transaction, transaction.steps, purpose)
    if transaction.purpose not in (None, purpose):
        # From here on other commands build on it, so it is never undone.
        receipt.replace(receipt.with_suffix(_SEEN))
        return Recovery()
    if transaction.purpose is None or not stands:
        receipt.unlink()
        return Recovery()
    receipts.own(receipt)
    receipts.settle(receipt)
    return Recovery(tuple(transaction.paths), (FINISHED,), is_repeat=True)


def _age(file: Path) -> float:
    return time.time() - file.stat().st_mtime


def _recover_in(root: Path, folder: Path, purpose: str | None) -> Recovery:
    """Settle the journal, the receipts and the set-aside work in one of the journal folders."""
    recovery = _resolve(root, folder, purpose)
    for receipt in receipts.abandoned(folder):
        if _age(receipt) > _RECEIPT_SECONDS:
            receipt.unlink()
        elif not recovery.is_repeat:
            recovery = recovery.plus(_redeem(root, receipt, purpose))
    if not recovery.is_repeat:
        for file in sorted(folder.glob(f"{_SET_ASIDE}*")):
            recovery = recovery.plus(_undo_again(root, file, purpose))
    return recovery


def _former_folders(root: Path) -> list[Path]:
    """Return the folders with a journal that a root wrote before it was moved within its repository."""
    *in_git, _ = journal_folders(root)
    if not in_git:
        return []
    own = in_git[0]
    shared = own
    if own.name != "lorelint":
        shared = own.parent
    folders = [shared, *shared.glob("*/")]
    others = [folder for folder in folders if folder != own and (folder / receipts.JOURNAL).is_file()]
    return [folder for folder in others if has_moved_to(root, folder / receipts.JOURNAL)]


def recover(root: Path, purpose: str | None) -> Recovery:
    """Settle all interrupted work. The caller holds the write lock, and is about to carry out `purpose`."""
    recovery = Recovery()
    try:
        for folder in _former_folders(root):
            recovery = recovery.plus(_drop_void(folder / receipts.JOURNAL, purpose))
        for folder in journal_folders(root):
            recovery = recovery.plus(_recover_in(root, folder, purpose))
    except OSError as error:
        raise LoreError(
            "The work of a command that was interrupted can be neither finished nor undone: "
            f"{journal.cause(error)}. Nothing is lost. Mend that, and run this command again."
        ) from None
    return recovery
