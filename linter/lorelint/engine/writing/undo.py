"""Takes back what still stands of a transaction, and leaves every later edit alone.

It goes by what the disk holds, so if it is killed it can simply begin again.
"""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from lorelint.engine.local_files import STATE, move, sync
from lorelint.engine.writing.drafts import install, write_draft
from lorelint.engine.writing.merge import reverted
from lorelint.engine.writing.transaction import (
    Change,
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


def some(paths: list[str]) -> str:
    return first_few(paths, _MOST_NAMED)


def uncommitted(root: Path) -> set[str]:
    """The paths that differ from the last commit, counted from the root."""
    repository = find_repository(root)
    if repository is None:
        return set()
    rows = repository.fields("status", "--porcelain", "-z", "-uall", "--no-renames")
    return {row[3:].removeprefix(repository.prefix) for row in rows if row[3:].startswith(repository.prefix)}


def is_stashed(root: Path, journal: Path, paths: list[str]) -> bool:
    """Whether the newest stash was made after a journal, and holds any of these files or folders."""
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
    """`taken` is how many steps were taken. `run` gives what to tell the user."""

    def __init__(self, root: Path, journal: Path, transaction: Transaction, taken: int) -> None:
        self._root, self._moves = root, transaction.moves[:taken]
        self._written = {change.path for change in transaction.writes[: taken - len(self._moves)]}
        places = {
            change.path if change.path in self._written else after_moves(change.origin, self._moves): change
            for change in transaction.changes
        }
        self._touched = {
            path: change
            for path, change in places.items()
            if path in self._written or (change.before is not None and path != change.origin)
        }
        since = journal.stat().st_mtime_ns
        self._switched = current_branch(root) != transaction.branch
        self._uncommitted = uncommitted(root) if self._switched else set()
        # What git has checked out since is another branch's own, whatever it holds.
        self._foreign = {
            path
            for path in (self._touched.keys() - self._uncommitted if self._switched else ())
            if (root / path).is_file() and (root / path).stat().st_mtime_ns > since
        }
        self._copies = f"{STATE}/undone/{sha256(str(since).encode()).hexdigest()[:8]}"
        self._left: list[str] = []

    def run(self) -> list[str]:
        # The steps in reverse, so here too text leaves a file only once it stands in another.
        old = {path: change for path, change in self._touched.items() if change.before is not None}
        restored = [self._restore(path, change) for path, change in old.items()]
        for path, change in self._touched.items():
            if change.before is None and path not in self._foreign and os.path.lexists(self._root / path):
                if all(restored) and content(self._root, path) == change.after:
                    self._remove(path)
                else:
                    self._left.append(path)
        for source, target in reversed(self._moves):
            if not any(within(path, target) for path in self._foreign):
                self._move_back(target, source)
        for path, change in old.items():
            # Under its new name git did not know the file, so `git clean` may have taken it.
            if path != change.origin and self._is_missing(path, change.origin):
                self._put(change.origin, change.before or b"")
        notes = []
        if self._left:
            notes.append(
                f"Because of later edits, part of that change may remain in {some(sorted({*self._left}))}."
            )
        if (self._root / self._copies).is_dir():
            notes.append(f"In case you miss any text, there are copies in {self._copies}.")
        return notes

    def _is_missing(self, path: str, origin: str) -> bool:
        belongs_here = not self._switched or origin in self._uncommitted
        return belongs_here and not any(os.path.lexists(self._root / place) for place in (path, origin))

    def _restore(self, path: str, change: Change) -> bool:
        """Takes the change out of a file that was there before. False if the file may now lack some text."""
        before, now = change.before or b"", content(self._root, path)
        if path in self._foreign:
            self._keep_copy(change.origin, before)
        elif now is None:
            if content(self._root, change.origin) != before:
                self._keep_copy(change.origin, before)
            return path != change.origin
        elif path != change.origin and is_at(self._root, change.origin, path):
            if now in (before, change.after):
                self._remove(path)
        elif path in self._written:
            merged = reverted(before, change.after or b"", now)
            if merged is None:
                self._keep_copy(change.origin, before)
                self._left.append(path)
                return False
            if merged != now:
                self._put(path, merged)
        return True

    def _put(self, path: str, raw: bytes) -> None:
        require_writable(self._root, parent(path))
        draft = self._root / STATE / "undo.draft"
        file = self._root / path
        draft.unlink(missing_ok=True)
        write_draft(draft, raw, file if file.is_file() else None)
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
        """An empty folder that the transaction made would stand in the way of the next attempt."""
        with suppress(OSError):
            while folder:
                (self._root / folder).rmdir()
                folder = parent(folder)

    def _move_back(self, path: str, origin: str) -> None:
        here, there = self._root / path, self._root / origin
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
