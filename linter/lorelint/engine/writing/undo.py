"""Takes back what still stands of a transaction, and leaves every later edit alone.

It goes by what the disk holds, so if it is killed it can simply begin again.
"""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from lorelint.engine.local_files import STATE, move, sync
from lorelint.engine.writing.drafts import install, write_draft
from lorelint.engine.writing.revert import reverted
from lorelint.engine.writing.transaction import (
    FileChange,
    Transaction,
    after_moves,
    content,
    current_branch,
    is_at,
    require_writable,
)
from lorelint.sources.git.repository import find_repository
from lorelint.sources.snapshot import is_under, parent, within
from lorelint.wording import first_few

_MOST_NAMED = 5


def uncommitted(root: Path) -> set[str]:
    """Return the paths that differ from the last commit, counted from the root."""
    repository = find_repository(root)
    if repository is None:
        return set()
    rows = repository.fields("status", "--porcelain", "-z", "-uall", "--no-renames")
    paths = [row[3:] for row in rows]  # Each row starts with two letters of status and a space.
    return {path.removeprefix(repository.prefix) for path in paths if path.startswith(repository.prefix)}


def is_stashed(root: Path, journal: Path, paths: list[str]) -> bool:
    """Return whether the newest stash was made after a journal, and holds any of these files or folders."""
    git = find_repository(root)
    if git is None or not git.ask("rev-parse", "-q", "--verify", "refs/stash"):
        return False
    if int(git.ask("log", "-1", "--format=%ct", "refs/stash", "--") or 0) < int(journal.stat().st_mtime):
        return False
    held = git.fields("diff-tree", "-r", "-z", "--name-only", "refs/stash^", "refs/stash", "--")
    if git.ask("rev-parse", "-q", "--verify", "refs/stash^3"):  # The files that git did not know.
        held += git.fields("ls-tree", "-r", "-z", "--name-only", "--full-tree", "refs/stash^3")
    asked = {git.prefix + path for path in paths}
    return any(is_under(path, asked) for path in held)


class Undo:
    """Undoes the first `taken` steps of a transaction."""

    def __init__(self, root: Path, journal: Path, transaction: Transaction, taken: int) -> None:
        self._root = root
        self._moves = transaction.moves[:taken]
        self._written = transaction.paths_written(taken)
        self._touched = self._touched_files(transaction)
        started = journal.stat().st_mtime_ns
        self._switched = current_branch(root) != transaction.branch
        self._uncommitted: set[str] = set()
        self._foreign: set[str] = set()
        """The files that git has checked out since, which are another branch's own, whatever they hold."""
        if self._switched:
            self._uncommitted = uncommitted(root)
            for path in self._touched.keys() - self._uncommitted:
                if (root / path).is_file() and (root / path).stat().st_mtime_ns > started:
                    self._foreign.add(path)
        self._copies = f"{STATE}/undone/{sha256(str(started).encode()).hexdigest()[:8]}"
        self._left: list[str] = []
        """The paths at which a later edit keeps part of the change in place."""

    def _touched_files(self, transaction: Transaction) -> dict[str, FileChange]:
        """Return the changes that were at least begun, by the path at which each one's file stands."""
        touched = {}
        for change in transaction.changes:
            if change.path in self._written:
                touched[change.path] = change
                continue
            path = after_moves(change.origin, self._moves)
            if change.before is not None and path != change.origin:
                touched[path] = change
        return touched

    def run(self) -> list[str]:
        """Undo the steps, and return the notes for the user."""
        # The steps go in reverse, so that here too text leaves a file only once it stands in another.
        old_files = {path: change for path, change in self._touched.items() if change.before is not None}
        restored = [self._restore(path, change) for path, change in old_files.items()]
        self._remove_new_files(may_remove=all(restored))
        for source, target in reversed(self._moves):
            if not any(within(path, target) for path in self._foreign):
                self._move_back(target, source)
        for path, change in old_files.items():
            # Under its new name git did not know the file, so `git clean` may have taken it.
            if path != change.origin and self._is_missing(path, change.origin):
                self._put(change.origin, change.before or b"")
        notes = []
        if self._left:
            paths = first_few(sorted(set(self._left)), _MOST_NAMED)
            notes.append(f"Because of later edits, part of that change may remain in {paths}.")
        if (self._root / self._copies).is_dir():
            notes.append(f"In case you miss any text, there are copies in {self._copies}.")
        return notes

    def _remove_new_files(self, may_remove: bool) -> None:
        """Remove the files that the transaction made, unless they were edited or may hold the only copy."""
        for path, change in self._touched.items():
            if change.before is not None or path in self._foreign or not os.path.lexists(self._root / path):
                continue
            if may_remove and content(self._root, path) == change.after:
                self._remove(path)
            else:
                self._left.append(path)

    def _is_missing(self, path: str, origin: str) -> bool:
        """Return whether a moved or deleted file of this branch is at neither of its paths."""
        belongs_here = not self._switched or origin in self._uncommitted
        return belongs_here and not any(os.path.lexists(self._root / place) for place in (path, origin))

    def _restore(self, path: str, change: FileChange) -> bool:
        """Take the change out of a file that was there before. Return False if it may now lack some text."""
        before = change.before or b""
        current = content(self._root, path)
        if path in self._foreign:
            self._keep_copy(change.origin, before)
        elif change.is_deletion:
            if self._is_missing(path, path):
                self._put(path, before)
            elif current != before:
                self._keep_copy(path, before)
        elif current is None:
            if content(self._root, change.origin) != before:
                self._keep_copy(change.origin, before)
            return path != change.origin
        elif path != change.origin and is_at(self._root, change.origin, path):
            if current in (before, change.after):
                self._remove(path)
        elif path in self._written:
            merged = reverted(before, change.after or b"", current)
            if merged is None:
                self._keep_copy(change.origin, before)
                self._left.append(path)
                return False
            if merged != current:
                self._put(path, merged)
        return True

    def _put(self, path: str, raw: bytes) -> None:
        """Write a file whole, through a draft."""
        require_writable(self._root, parent(path))
        draft = self._root / STATE / "undo.draft"
        file = self._root / path
        draft.unlink(missing_ok=True)
        if file.is_file():
            write_draft(draft, raw, like=file)
        else:
            write_draft(draft, raw)
        sync(draft)
        install(draft, file)
        sync(file.parent)

    def _keep_copy(self, path: str, raw: bytes) -> None:
        # With this ending no collection takes the copy for a file of its own.
        self._put(f"{self._copies}/{path}.copy", raw)

    def _remove(self, path: str) -> None:
        require_writable(self._root, parent(path))
        self._keep_copy(path, (self._root / path).read_bytes())
        (self._root / path).unlink()
        self._prune(parent(path))

    def _prune(self, folder: str) -> None:
        """Remove a folder and its parents while they are empty, or they would block the next attempt."""
        with suppress(OSError):
            while folder:
                (self._root / folder).rmdir()
                folder = parent(folder)

    def _move_back(self, path: str, origin: str) -> None:
        """Move a file or folder back to its origin. Two folders are joined, and nothing is overwritten."""
        here = self._root / path
        there = self._root / origin
        if not is_at(self._root, path, origin):
            return
        require_writable(self._root, parent(path))
        require_writable(self._root, parent(origin))
        if not is_at(self._root, origin, path):
            there.parent.mkdir(parents=True, exist_ok=True)
            move(here, there, overwrite=False)
            self._prune(parent(path))
        elif all(place.is_dir() and not place.is_symlink() for place in (here, there)):
            for name in os.listdir(here):
                self._move_back(f"{path}/{name}", f"{origin}/{name}")
            self._prune(path)
        else:
            self._left.append(path)
