"""Notes the guarded files as they are, in git's objects. No branch, index or stash is touched.

A note is a commit without a parent. Its tree is the index's, with the guarded files as they are on disk, so
only those that differ from the index are hashed. Its message says where git stood.
"""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from lorelint.actions.guard.screening import possibly_guarded
from lorelint.sources.git.repository import GitError, Repository, repository

_NAMESPACE = "refs/lorelint/"
_LOSSES = f"{_NAMESPACE}losses/"
_SECONDS_KEPT = 7 * 24 * 60 * 60
# The user's hooks are not for notes, a split index would leave files behind, and any line ends will do.
_OPTIONS = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.splitIndex=false", "-c", "core.safecrlf=false")
_IDENTITY = {
    "GIT_AUTHOR_NAME": "lorelint",
    "GIT_AUTHOR_EMAIL": "lorelint@invalid",
    "GIT_COMMITTER_NAME": "lorelint",
    "GIT_COMMITTER_EMAIL": "lorelint@invalid",
}
_UNMERGED = frozenset(("DD", "AU", "UD", "UA", "DU", "AA", "UU"))
_ABSENT = "-"
_LOSS_SUBJECT = "The guarded files after a loss in ./"


class Position(NamedTuple):
    """Where git stands: the commits of HEAD, of the newest stash, and of a merge that is under way."""

    head: str | None
    stash: str | None
    merging: str | None


class Note(NamedTuple):
    commit: str
    tree: str
    position: Position
    move_count: int
    """How many entries HEAD's reflog had."""


class KeptLoss(NamedTuple):
    """A loss that can be undone: its commit, and the root of the project that suffered it."""

    commit: str
    root: Path


def take_note(root: Path, key: str) -> None:
    """Note the guarded files for the tool call that `key` stands for, and drop the notes of a week ago."""
    git = repository(root)
    position = " ".join(commit or _ABSENT for commit in position_of(git))
    commit = _commit(git, current_tree(git), f"{position} {count_moves(git)}")
    _run(git, "update-ref", _ref_of(git, key), commit)
    _drop_old_notes(git, commit)


def find_note(git: Repository, key: str) -> Note | None:
    """Return the note that was taken for a tool call, if there is one."""
    fields = _run(git, "for-each-ref", "--format=%(objectname) %(tree) %(subject)", _ref_of(git, key)).split()
    if not fields:
        return None
    commit, tree, *position, move_count = fields
    return Note(commit, tree, Position(*map(_commit_in, position)), int(move_count))


def drop_note(git: Repository, key: str) -> None:
    """Forget a tool call's note, so that no later call with the same key is compared with it."""
    with suppress(GitError):  # Another agent may hold git's lock. The note then goes after its week.
        _run(git, "update-ref", "-d", _ref_of(git, key))


def keep_loss(git: Repository, old_tree: str, new_tree: str) -> str:
    """Keep a change as a commit that `restore` can undo, and return that commit."""
    parent = _commit(git, old_tree, "The guarded files before a loss")
    commit = _commit(git, new_tree, f"{_LOSS_SUBJECT}{git.prefix}", "-p", parent)
    _run(git, "update-ref", _LOSSES + commit, commit)
    return commit


def find_loss(git: Repository, revision: str) -> KeptLoss | None:
    """Return the loss from `keep_loss` whose commit id starts with `revision`, if there is one."""
    # A shorter text, such as a branch's name, could match the start of an id by chance.
    if len(revision) < 7:
        return None
    for row in _run(git, "for-each-ref", "--format=%(objectname) %(subject)", _LOSSES).splitlines():
        commit, _, subject = row.partition(" ")
        if commit.startswith(revision):
            return KeptLoss(commit, git.top / subject.removeprefix(_LOSS_SUBJECT))
    return None


def count_moves(git: Repository) -> int:
    """Return how many entries HEAD's reflog has. HEAD may move and come back, so its commit cannot tell."""
    return int(_run(git, "rev-list", "--walk-reflogs", "--count", "--ignore-missing", "HEAD", "--"))


def position_of(git: Repository) -> Position:
    """Return the commits of HEAD, of the newest stash and of a merge under way, with one run of git."""
    names = "HEAD\nrefs/stash\nMERGE_HEAD\n"
    rows = _run(git, "cat-file", "--batch-check=%(objectname)", stdin=names).splitlines()
    return Position(*map(_commit_in, rows))


def _commit_in(text: str) -> str | None:
    """Return a commit's id, or None for what git or a note has in place of one that is absent."""
    if text == _ABSENT or text.endswith(" missing"):
        return None
    return text


def current_tree(git: Repository, noted: str | None = None) -> str:
    """Store the guarded files as they are on disk, and return the id of a tree that has them.

    What was guarded in the commit `noted` is stored too, since a command may have changed the settings.
    """
    options = ("--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules")
    changed = set()
    removed = set()
    # Each row is a letter for the index, one for the work tree, a space and the path.
    for row in git.fields("status", *options):
        status = row[:2]
        path = row[3:]
        # No tree can hold a conflict, so one in a file that is not guarded is left out.
        if status in _UNMERGED or status.endswith("D"):
            removed.add(path)
        # A space means that the index has the file as it is. A final `/` marks a nested repository.
        if not status.endswith(" ") and path.startswith(git.prefix) and not path.endswith("/"):
            changed.add(path)
    if noted:
        changed.update(_untracked_since(git, noted))
    assumed = _assumed_unchanged(git)
    guarded = _guarded_among(git, changed | assumed, noted)
    index = git.top / _run(git, "rev-parse", "--git-path", "index")
    with _own_index() as own_index:
        with suppress(FileNotFoundError):  # A new repository has no index.
            shutil.copy2(index, own_index)
        # The copy is edited, so that what the user has staged stays as it is.
        if assumed:
            paths = "\0".join(assumed) + "\0"
            _run(git, "update-index", "--no-assume-unchanged", "-z", "--stdin", stdin=paths, index=own_index)
        if removed:
            paths = "\0".join(removed) + "\0"
            _run(git, "update-index", "--force-remove", "-z", "--stdin", stdin=paths, index=own_index)
        if guarded:
            paths = "\0".join(guarded) + "\0"
            adding = ("--add", "--remove", "--replace", "-z", "--stdin")
            _run(git, "update-index", *adding, stdin=paths, index=own_index)
        return _run(git, "write-tree", "--missing-ok", index=own_index)


def tree_with(git: Repository, tree: str, blobs: Mapping[str, str | None]) -> str:
    """Return the id of a tree like another, with these blobs at their paths. None removes a file."""
    if not blobs:
        return tree
    rows = []
    for path, blob in blobs.items():
        if blob:
            # That is git's mode for an ordinary file.
            rows.append(f"100644 {blob}\t{path}\0")
        else:
            # Mode 0 removes the path. The id of zeros must be as long as this repository's ids.
            rows.append(f"0 {'0' * len(tree)}\t{path}\0")
    with _own_index() as index:
        _run(git, "read-tree", tree, index=index)
        _run(git, "update-index", "-z", "--index-info", stdin="".join(rows), index=index)
        return _run(git, "write-tree", "--missing-ok", index=index)


def _untracked_since(git: Repository, noted: str) -> list[str]:
    """Return the files of a note that are on disk but not in the index. Git may have come to ignore them."""
    options = ("--cached", "-z", "--name-only", "--no-renames", "--diff-filter=D")
    paths = git.fields("diff-index", *options, noted, "--", git.prefix or ".")
    return [path for path in paths if os.path.isfile(git.top / path) and not _is_behind_link(git, path)]


def _is_behind_link(git: Repository, path: str) -> bool:
    """Return whether one of a path's folders is a symbolic link, which makes git refuse to store it."""
    return any(os.path.islink(git.top / folder) for folder in Path(path).parents[:-1])


def _assumed_unchanged(git: Repository) -> set[str]:
    """Return the project's files that are marked assume-unchanged, whose changes `git status` leaves out."""
    rows = git.fields("ls-files", "-v", "-z", "--", git.prefix or ".")
    paths = [row.removeprefix("h ") for row in rows if row.startswith("h ")]
    return {path for path in paths if not _is_behind_link(git, path)}


def _guarded_among(git: Repository, paths: set[str], noted: str | None) -> list[str]:
    """Return those of the repository's paths that may hold a guarded file or the settings.

    A few too many do no harm, and to know exactly would double the time of every command's two events.
    """
    if not paths:
        return []
    from_root = [path.removeprefix(git.prefix) for path in paths]
    return [git.prefix + path for path in possibly_guarded(str(git.top / git.prefix), from_root, noted)]


@contextmanager
def _own_index() -> Iterator[str]:
    """Give the path for an index that nobody else uses."""
    with tempfile.TemporaryDirectory() as folder:
        yield os.path.join(folder, "index")


def _ref_of(git: Repository, key: str) -> str:
    """Return the ref for a tool call's note. Several projects and work trees may share their refs."""
    name = hashlib.sha256(f"{git.top / git.prefix} {key}".encode(errors="replace")).hexdigest()[:24]
    return f"{_NAMESPACE}notes/{name}"


def _commit(git: Repository, tree: str, message: str, *options: str) -> str:
    """Store a commit of a tree, on no branch, and return its id."""
    return _run(git, "commit-tree", "--no-gpg-sign", "-m", message, *options, tree)


def _drop_old_notes(git: Repository, newest: str) -> None:
    """Delete the refs of the notes and losses that are a week older than the commit `newest`."""
    columns = "--format=%(refname) %(objectname) %(committerdate:unix)"
    times = {}
    now = 0
    for row in _run(git, "for-each-ref", columns, f"{_NAMESPACE}notes/", _LOSSES).splitlines():
        ref, commit, time = row.split()
        times[ref] = int(time)
        if commit == newest:
            now = int(time)
    deletions = [f"delete {ref}\n" for ref, time in times.items() if now - time > _SECONDS_KEPT]
    if deletions:
        with suppress(GitError):  # Another agent is deleting them.
            _run(git, "update-ref", "--stdin", stdin="".join(deletions))


def _run(git: Repository, *arguments: str, stdin: str = "", index: str | None = None) -> str:
    """Run a git command for a note, and return its output. `index` takes the place of the user's."""
    environment = dict(_IDENTITY)
    if index:
        environment["GIT_INDEX_FILE"] = index
    process = git.start(*_OPTIONS, *arguments, env=environment)
    output, complaint = process.communicate(os.fsencode(stdin))
    if process.returncode:
        raise git.failure(complaint)
    return os.fsdecode(output).strip()
