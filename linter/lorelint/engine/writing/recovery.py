"""Decides what becomes of the work of a command that was interrupted."""

import os
import shutil
import time
from pathlib import Path
from typing import NamedTuple

from lorelint.engine.writing import journal, receipts
from lorelint.engine.writing.merge import reverted
from lorelint.engine.writing.old_journal import load_old
from lorelint.engine.writing.transaction import (
    Transaction,
    after_moves,
    before_moves,
    content,
    current_branch,
    is_at,
    is_for,
    load,
)
from lorelint.engine.writing.undo import Undo, is_stashed, some, uncommitted
from lorelint.model import LoreError
from lorelint.sources.snapshot import within

FINISHED = "Finished the work of a command that was interrupted."
UNDONE = "A command was interrupted, and the files or the branch have changed since, so its work is undone."
_VOID = (
    "A command was interrupted before this folder was moved or copied, so it is neither finished nor undone. "
    "Part of its change may be in the files."
)
_STASHED = "Part of that work is in your newest `git stash`, and will come back if you apply that."
_SEEN = ".seen"
_RECEIPT_SECONDS = 24 * 60 * 60


class Recovery(NamedTuple):
    """The paths of work that was finished. With `is_repeat` that was this same command's, so it is done."""

    paths: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    is_repeat: bool = False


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


def _give_up(root: Path, transaction: Transaction, taken: int, purpose: str | None) -> Recovery:
    """For an old journal. What it wrote lost no text, but to write it again might double it."""
    journal.discard(root)
    note = (
        "A command of an earlier lorelint was interrupted, and the files or the branch have changed since, "
        f"so it is neither finished nor undone. It had written {some(transaction.targets[:taken])}."
    )
    if purpose is not None and purpose == transaction.purpose:
        raise LoreError(f"{note} Look at `git status`, and take that back before you run the command again.")
    return Recovery(notes=(note,))


def _drop_void(file: Path, purpose: str | None) -> Recovery:
    """A journal from another folder is never acted on, but half of its work may have come along."""
    was_there = file.is_file()
    is_repeat = was_there and purpose is not None and is_for(file, purpose)
    shutil.rmtree(file.parent, ignore_errors=True)
    if is_repeat:
        raise LoreError(f"{_VOID} Look at `git status`, and take that back before you run the command again.")
    return Recovery(notes=(_VOID,) if was_there else ())


def _undo(root: Path, file: Path, transaction: Transaction, taken: int) -> tuple[str, ...]:
    stashed = [_STASHED] if is_stashed(root, file, transaction.targets[:taken]) else []
    notes = Undo(root, file, transaction, taken).run()
    journal.discard(root)
    return (UNDONE, *notes, *stashed)


def _resolve(root: Path, purpose: str | None) -> Recovery:
    """Finishes or undoes the journal."""
    file = root / receipts.JOURNAL
    if file.parent.is_symlink() or file.parent.is_file():
        file.parent.unlink()
    current = load(root, file) if file.is_file() else None
    transaction = current or (load_old(root, file) if file.is_file() else None)
    if transaction is None:
        return _drop_void(file, purpose)
    taken = journal.steps_taken(root, transaction)
    if not taken:
        journal.discard(root)
        return Recovery(notes=("A command was interrupted before it had changed anything.",))
    is_complete = taken == transaction.steps and current and _still_stands(root, transaction)
    if not is_complete and _is_as_left(root, transaction, taken):
        taken = journal.take_steps(root, transaction, taken)
        is_complete = taken == transaction.steps
    if is_complete and current:
        os.utime(file)  # The receipt's day begins now.
        return _redeem(root, journal.close(root), purpose, Recovery(tuple(transaction.paths), (FINISHED,)))
    if is_complete:
        journal.discard(root)
        is_repeat = purpose is not None and purpose == transaction.purpose
        return Recovery(tuple(transaction.paths), (FINISHED,), is_repeat)
    if current is None:
        return _give_up(root, transaction, taken, purpose)
    return Recovery(notes=_undo(root, file, transaction, taken))


def _redeem(root: Path, receipt: Path, purpose: str | None, so_far: Recovery) -> Recovery:
    """A receipt waits a day for its own command, which then has nothing left to do."""
    transaction = load(root, receipt)
    if transaction and not _still_stands(root, transaction):
        if receipt.suffix != _SEEN:
            notes = _undo(root, receipt, transaction, transaction.steps)
            so_far = so_far._replace(notes=(*so_far.notes, *notes))
    elif transaction and transaction.purpose is not None:
        if transaction.purpose != purpose:
            # From here on other commands build on it, so it is never undone.
            receipt.replace(receipt.with_suffix(_SEEN))
            return so_far
        receipts.own(receipt)
        receipts.settle(receipt)
        return Recovery(tuple(transaction.paths), tuple(dict.fromkeys((*so_far.notes, FINISHED))), True)
    receipt.unlink()
    return so_far


def recover(root: Path, purpose: str | None) -> Recovery:
    """The caller holds the write lock, and is about to carry out `purpose`."""
    try:
        recovery = _resolve(root, purpose)
        for receipt in receipts.abandoned(root):
            if time.time() - receipt.stat().st_mtime > _RECEIPT_SECONDS:
                receipt.unlink()
            elif not recovery.is_repeat:
                recovery = _redeem(root, receipt, purpose, recovery)
    except OSError as error:
        raise LoreError(
            "The work of a command that was interrupted can be neither finished nor undone: "
            f"{journal.cause(error)}. Nothing is lost. Mend that, and run this command again."
        ) from None
    return recovery
