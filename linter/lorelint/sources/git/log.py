"""Commits, newest first, read from one `git log` as it is written."""

import os
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

from lorelint.sources.git.objects import Objects, TreeItem, item_of
from lorelint.sources.git.repository import Repository
from lorelint.sources.snapshot import Entry, base_name, parent

# Each of these overrides something that a user's configuration could change.
_LOG = (
    *("-c", "log.showRoot=false", "-c", "log.follow=false", "log", "--raw", "-z"),
    *("--diff-merges=first-parent", "--no-abbrev", "--no-renames", "--no-relative", "--no-color"),
    *("--no-show-signature", "--ignore-submodules=none", "--encoding=UTF-8"),
    "--format=%H %P%x00%aI%x00%an%x00%s",
)


class Touch(NamedTuple):
    """What stood at a path, from the top of the repository, before and after a commit."""

    path: str
    old: TreeItem | None
    new: TreeItem | None

    @property
    def is_folder(self) -> bool:
        item = self.old or self.new
        return item is not None and item.entry is Entry.FOLDER


class Commit(NamedTuple):
    """A root commit has no `parent` and lists no `touches`, nor does the oldest of a shallow clone."""

    id: str
    parent: str | None
    date: str
    author: str
    subject: str
    touches: list[Touch]
    is_merge: bool

    @property
    def files(self) -> list[Touch]:
        return [touch for touch in self.touches if not touch.is_folder]


def _fields(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield the pieces of a stream between its NULs."""
    rest = b""
    for chunk in iter(lambda: stream.read(64 * 1024), b""):
        *whole, rest = (rest + chunk).split(b"\0")
        yield from whole


def _next_text(fields: Iterator[bytes]) -> str:
    return next(fields, b"").decode(errors="replace")


def _commits(fields: Iterator[bytes]) -> Iterator[Commit]:
    """Parse the output of `_LOG`: a commit's four fields, then a row and a path for all that it touched."""
    commit = None
    for field in fields:
        words = field.decode().split()
        if commit and words[0].startswith(":"):
            old_mode, new_mode, old_oid, new_oid, _ = words
            path = os.fsdecode(next(fields, b""))
            commit.touches.append(Touch(path, item_of(old_mode[1:], old_oid), item_of(new_mode, new_oid)))
            continue
        if commit:
            yield commit
        commit_id, *parents = words
        commit = Commit(
            id=commit_id,
            parent=parents[0] if parents else None,
            date=_next_text(fields),
            author=_next_text(fields),
            subject=_next_text(fields),
            touches=[],
            is_merge=len(parents) > 1,
        )
    if commit:
        yield commit


def log(git: Repository, *arguments: str, paths: Iterable[str] = ()) -> Generator[Commit, None, None]:
    """Yield commits, newest first, each compared with its first parent.

    `arguments` are revisions and options. With `-t`, the folders that changed are among the touches.
    """
    with tempfile.TemporaryFile() as complaints:
        process = git.start(*_LOG, *arguments, "--", *paths, stderr=complaints, env={"GIT_FLUSH": "0"})
        with process:
            assert process.stdout
            try:
                yield from _commits(_fields(process.stdout))
                process.wait()
            finally:
                process.kill()
        if process.returncode:
            complaints.seek(0)
            raise git.failure(complaints.read())


def is_cut_off(git: Repository, commit: str) -> bool:
    """Return whether a commit's first-parent history ends at a shallow clone's edge, and not at a root."""
    oldest = (git.ask("rev-list", "--first-parent", "--max-parents=0", commit, "--") or "").strip()
    header = (git.ask("cat-file", "commit", oldest) or "").partition("\n\n")[0]
    return "\nparent " in header


def _tree_before(tree: dict[str, TreeItem], touches: list[Touch]) -> dict[str, TreeItem]:
    """Return a folder's entries as they were before some touches in it."""
    before = tree.copy()
    # Additions are undone first, since a file that gave way to a folder is two touches at one path.
    for touch in touches:
        if not touch.old:
            before.pop(base_name(touch.path), None)
    for touch in touches:
        if touch.old:
            before[base_name(touch.path)] = touch.old
    return before


@contextmanager
def stepping_back(objects: Objects, commit: Commit) -> Iterator[None]:
    """Work out the parent's trees from the commit's cached ones, to save reading them from git.

    The commit's own trees are dropped from the cache afterwards.
    """
    touches_by_folder: dict[str, list[Touch]] = {}
    tree_names = {"": (f"{commit.parent}^{{tree}}", f"{commit.id}^{{tree}}")}
    for touch in commit.touches:
        touches_by_folder.setdefault(parent(touch.path), []).append(touch)
        if touch.old and touch.new and touch.old.entry is Entry.FOLDER:
            tree_names[touch.path] = (str(touch.old.oid), str(touch.new.oid))
    for folder, (old_name, new_name) in tree_names.items():
        if new_name in objects.trees:
            objects.trees[old_name] = _tree_before(objects.trees[new_name], touches_by_folder.get(folder, []))
    with objects.briefly():
        yield
    for _, new_name in tree_names.values():
        objects.trees.pop(new_name, None)
