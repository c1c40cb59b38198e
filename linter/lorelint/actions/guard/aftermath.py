"""Looks at what a tool call has done. The rules are loaded only if it changed a guarded file."""

from collections.abc import Sequence
from pathlib import Path

from lorelint.actions.guard.notes import current_tree, drop_note, find_note
from lorelint.sources.git.repository import repository


def report_after(root: Path, key: str, written: Sequence[str]) -> str | None:
    """Return what the model must know after a tool call, or None if all is well.

    That is any loss since the note for `key`, and the new errors in the files that changed since then or
    that are `written`. Those are paths from the root.
    """
    git = repository(root)
    note = find_note(git, key)
    report = None
    tree = current_tree(git) if note else None
    if note and tree and tree != note.tree:
        from lorelint.actions.guard.damage import report_since

        report = report_since(git, note, tree, written)
    elif written:
        from lorelint.actions.guard.damage import report_on_written

        report = report_on_written(git, note, written)
    if note:
        drop_note(git, key)
    return report
