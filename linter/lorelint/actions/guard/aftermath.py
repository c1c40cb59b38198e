"""Looks at what a tool call has done. The rules are loaded only if it changed a guarded file."""

from collections.abc import Sequence
from pathlib import Path

from lorelint.actions.guard.notes import current_tree, drop_note, find_note, position_of
from lorelint.sources.git.repository import Repository, repository


def report_after(root: Path, key: str, written: Sequence[str]) -> str | None:
    """Return what the model must know after a tool call, or None if all is well.

    That is any loss since the note for `key`, and the new errors in the files that changed since then or
    that are `written`. Those are paths from the root.
    """
    git = repository(root)
    note = find_note(git, key)
    # A write that was judged beforehand has no note, so its errors are compared with HEAD's.
    if note is None:
        return _report_on_written(git, position_of(git).head, written)
    tree = current_tree(git, note.commit)
    if tree == note.tree:
        report = _report_on_written(git, note.commit, written)
    else:
        from lorelint.actions.guard.damage import report_since

        report = report_since(git, note, tree, written)
    drop_note(git, key)
    return report


def _report_on_written(git: Repository, commit: str | None, written: Sequence[str]) -> str | None:
    """Report the new errors in the files that a call wrote. If it names none, the rules are not loaded."""
    if not written:
        return None
    from lorelint.actions.guard.damage import report_on_written

    return report_on_written(git, commit, written)
