"""Decides what becomes of the work of a command that was interrupted."""

import os
import shutil
import time
from pathlib import Path
from typing import NamedTuple

from lorelint.engine.local_files import journal_folders, move
from lorelint.engine.writing import journal, receipts
from lorelint.engine.writing.merge import reverted
from lorelint.engine.writing.transaction import (
    Change,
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
        notes = tuple(dict.fromkeys((*self.notes, *later.notes)))
        if self.is_repeat:
            return Recovery(self.paths, notes, is_repeat=True)
        return Recovery(later.paths or self.paths, notes, later.is_repeat)


def _belongs_here(root: Path, transaction: Transaction, taken: int) -> bool:
    """Whether this is the branch that it began on, or one on which its first part is committed."""
    if current_branch(root) == transaction.branch:
        return True
    targets = transaction.targets[:taken]
    return not any(within(path, target) for path in uncommitted(root) for target in targets)


def _is_as_left(root: Path, transaction: Transaction, taken: int) -> bool:
    moves = transaction.moves
    made, owed = moves[:taken], moves[taken:]
    for number, (old, new) in enumerate(moves):
        if number < taken:
            there, gone = after_moves(new, made[number + 1 :]), old
        else:
            there, gone = (before_moves(path, moves[taken:number]) for path in (old, new))
        if not is_at(root, there, gone) or (gone != there and is_at(root, gone, there)):
            return False
    writes = transaction.writes
    written = {change.path for change in writes[: taken - len(made)]}
    return _belongs_here(root, transaction, taken) and all(
        content(root, before_moves(change.path, owed))
        == (change.after if change.path in written else change.before)
        for change in transaction.changes
    )


def _still_stands(root: Path, transaction: Transaction) -> bool:
    """Whether nothing of a complete transaction was taken back. It may have been edited since."""
    shows = False
    for path, origin, before, after in transaction.changes:
        now = content(root, path)
        if now is None or (path != origin and is_at(root, origin, path)):
            return False
        without = b"" if before is None or after is None else reverted(before, after, now)
        if without == now != b"":
            return False
        shows |= without is not None
    return shows


def _is_in_file(root: Path, path: str, change: Change) -> bool | None:
    """Tell whether the file at a path holds a change. Return None if later edits hide the answer."""
    now = content(root, path)
    if change.before is None:
        return now is not None
    if now is None:
        return None
    without = reverted(change.before, change.after or b"", now)
    if without is None:
        return None
    return without != now


def _has_come_back(root: Path, transaction: Transaction, taken: int) -> bool:
    """Tell whether the files show some of the steps that were taken, and none of the rest."""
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
    """A journal from another folder is never acted on, but half of its work may have come along."""
    was_there = file.is_file()
    is_repeat = was_there and purpose is not None and is_for(file, purpose)
    shutil.rmtree(file.parent, ignore_errors=True)
    if is_repeat:
        raise LoreError(f"{_VOID} Look at `git status`, and take that back before you run the command again.")
    return Recovery(notes=(_VOID,) if was_there else ())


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
    """Tell whether half-finished work stands byte for byte as it was left, and is not committed."""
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
        notes = [_CAME_BACK if is_rerun else _UNDONE_AGAIN, *Undo(root, file, transaction, taken).run()]
    file.unlink()
    return Recovery(notes=tuple(notes))


def _resolve(root: Path, folder: Path, purpose: str | None) -> Recovery:
    """Finish or undo the journal in a folder, if there is one."""
    file = folder / receipts.JOURNAL
    if file.parent.is_symlink() or file.parent.is_file():
        file.parent.unlink()
    transaction = load(root, file) if file.is_file() else None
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
    shared = own if own.name == "lorelint" else own.parent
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
