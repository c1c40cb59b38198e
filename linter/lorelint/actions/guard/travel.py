"""Tells what git did to the files since a note, by a switch, a pull or a stash, from what a command did."""

from collections.abc import Iterable
from typing import NamedTuple

from lorelint.actions.guard.notes import Note, Position, count_moves, position_of
from lorelint.sources.git.merge_file import merge_file
from lorelint.sources.git.objects import Objects, Stored
from lorelint.sources.git.repository import Repository

# How the reflog's entries start when HEAD goes to other work. A reset or a commit can lose words.
_TRAVELS = ("checkout", "pull", "merge", "rebase")
_MARKER_SIZE = 7


class Corrections(NamedTuple):
    """By path, the blobs that stand for a file before and after a command. None stands for no file."""

    before: dict[str, str | None]
    after: dict[str, str | None]


class _Journey(NamedTuple):
    """The commits that HEAD left for other work, in order, and the one at which it last arrived."""

    departures: list[str | None]
    arrival: str | None
    is_rebase_aborted: bool = False


def corrections(objects: Objects, note: Note, tree: str, paths: Iterable[str]) -> Corrections:
    """Return the versions to compare in place of the note's and the `tree`'s, so that git's work is no loss.

    What git put away, on a branch or in a stash, stands for the file after the command. What git brought
    stands for the file before it. Paths are from the top of the repository.
    """
    now = position_of(objects.repository)
    corrected = Corrections({}, {})
    move_count = count_moves(objects.repository) - note.move_count
    # Git has not moved, and there is no stash that could have been applied.
    if note.position == now and not now.stash and not move_count:
        return corrected
    work = _GitWork(objects, note.position, now, move_count)
    for path in paths:
        work.correct(corrected, path, work.blobs.at(note.tree, path), work.blobs.at(tree, path))
    return corrected


class _GitWork:
    """What git has put away and brought between two positions."""

    def __init__(self, objects: Objects, start: Position, end: Position, move_count: int) -> None:
        git = objects.repository
        self._objects = objects
        self.blobs = _Blobs(objects)
        self._journey = _journey(git, start.head, end.head, move_count)
        self._old_head = start.head
        self._old_merging = start.merging
        self._stashed = _newly_stashed(self.blobs, git, start, end)
        self._incoming = [commit for commit in _stashes(git) if commit != end.stash]
        self._incoming += [commit for commit in (start.stash, end.merging) if commit]
        self._is_merge_aborted = bool(start.merging) and not end.merging and start.head == end.head
        self._conflicted = {row.partition("\t")[2] for row in git.fields("ls-files", "-z", "--unmerged")}

    def correct(self, corrected: Corrections, path: str, old: str | None, new: str | None) -> None:
        """Add the correction, if one is needed, for a file that went from one blob to another.

        `left` and `reached` are its blobs in the commits that HEAD left and arrived at. A file is clean if it
        has no uncommitted edits.
        """
        left = self._left_behind(path, old)
        reached = self.blobs.at(self._journey.arrival, path)
        was_clean = old == left
        is_clean = new == reached
        if self._is_new_conflict(path, old) or (is_clean and self._is_aborted(path)):
            corrected.after[path] = old
        elif is_clean and path in self._stashed:
            # Its edits are safe in a new stash.
            corrected.after[path] = self._stashed[path]
        elif is_clean and left != reached:
            # HEAD went to other work, and the commit that it left still has the file.
            corrected.after[path] = left
        elif was_clean and self._is_brought(path, new):
            corrected.after[path] = old
        elif left != reached:
            # HEAD moved and the file has edits, so it is compared with what git alone would have made.
            corrected.before[path] = _carried_over(self._objects, old, left, reached)

    def _is_aborted(self, path: str) -> bool:
        """Return whether a merge or a rebase was given up, and one of its commits has the file."""
        if not (self._is_merge_aborted or self._journey.is_rebase_aborted):
            return False
        commits = (self._old_head, self._old_merging, self._journey.arrival)
        return any(self.blobs.at(commit, path) for commit in commits)

    def _is_new_conflict(self, path: str, old: str | None) -> bool:
        """Return whether git has left a conflict in a file whose old text it has in a commit or a stash."""
        if path not in self._conflicted:
            return False
        return old in (self.blobs.at(self._old_head, path), self._stashed.get(path))

    def _left_behind(self, path: str, old: str | None) -> str | None:
        """Return a file's blob in the commit that HEAD left. Edits may be committed further on the way."""
        committed = self.blobs.at(self._old_head, path)
        if old == committed:
            return self.blobs.at(self._journey.departures[0], path)
        for departure in self._journey.departures:
            left = self.blobs.at(departure, path)
            if left != committed:
                return left
        return committed

    def _is_brought(self, path: str, blob: str | None) -> bool:
        """Return whether a file is as a stash has it, or the commit that is being merged."""
        return any(self.blobs.brings(commit, path, blob) for commit in self._incoming)


def _carried_over(objects: Objects, edited: str | None, left: str | None, reached: str | None) -> str | None:
    """Return the blob that git makes in taking uncommitted edits from one version of a file to another."""
    if edited == left:
        return reached
    if not (edited and left and reached):
        return edited
    merged, _ = merge_file(
        _read(objects, left), _read(objects, edited), _read(objects, reached), _MARKER_SIZE
    )
    git = objects.repository
    return (git.answer(git.start("hash-object", "-w", "--stdin"), merged) or "").strip()


def _read(objects: Objects, blob: str) -> bytes:
    _, stream = objects.stream(blob)
    with stream:
        return stream.read()


class _Blobs:
    """Looks up files in commits and trees."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._stored: dict[str | None, Stored] = {}

    def at(self, revision: str | None, path: str) -> str | None:
        """Return the id of what a commit or a tree has at a path."""
        if revision not in self._stored:
            self._stored[revision] = Stored(self._objects, revision, prefix="")
        item = self._stored[revision].item(path)
        if item is None:
            return None
        return item.oid

    def brings(self, commit: str, path: str, blob: str | None) -> bool:
        """Return whether applying a stash, or merging a commit, would leave this blob at a path."""
        if self.at(commit, path) != blob:
            return False
        if blob:
            return True
        # A commit that never had the file does not delete it.
        base = self._objects.repository.ask("merge-base", "HEAD", commit)
        return bool(base and self.at(base.strip(), path))


def _journey(git: Repository, old_head: str | None, new_head: str | None, move_count: int) -> _Journey:
    """Return where HEAD went in its last moves, leaving out its own commits before and after."""
    if not old_head or not new_head or move_count <= 0:
        return _Journey([old_head], new_head)
    options = ("--walk-reflogs", f"-n{move_count}", "--no-show-signature", "--format=%H %gs")
    departures: list[str | None] = []
    arrival = new_head
    previous = old_head
    is_travelling = False
    is_rebase_aborted = False
    # Oldest first. Several travels in a row, such as a rebase's steps, count as one departure.
    for row in reversed(git.lines("log", *options, "HEAD", "--")):
        commit, _, action = row.partition(" ")
        is_travel = action.startswith(_TRAVELS)
        if is_travel and not is_travelling:
            departures.append(previous)
        if is_travel:
            arrival = commit
        is_travelling = is_travel
        if action.startswith("rebase (abort)"):
            is_rebase_aborted = True
        previous = commit
    return _Journey(departures or [new_head], arrival, is_rebase_aborted)


def _stashes(git: Repository) -> list[str]:
    """Return the commits of the stashes, newest first."""
    return (git.ask("rev-list", "--walk-reflogs", "--ignore-missing", "refs/stash", "--") or "").split()


def _newly_stashed(blobs: _Blobs, git: Repository, start: Position, end: Position) -> dict[str, str | None]:
    """Return, by path, the blobs that were stashed between two positions."""
    stashed: dict[str, str | None] = {}
    if start.stash == end.stash:
        return stashed
    for stash in _stashes(git):
        if stash == start.stash:
            break
        for path in git.fields("diff-tree", "-r", "-z", "--name-only", "--no-renames", f"{stash}^", stash):
            stashed[path] = blobs.at(stash, path)
        # A stash's third parent, if it has one, holds the untracked files.
        untracked = f"{stash}^3"
        if git.ask("rev-parse", "-q", "--verify", untracked):
            for path in git.fields("ls-tree", "-r", "-z", "--name-only", untracked):
                stashed[path] = blobs.at(untracked, path)
    return stashed
