"""Commits, newest first, read from one `git log` as it is written."""

import os
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

from lorelint.sources.git.objects import Item, Objects, item_of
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
    old: Item | None
    new: Item | None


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
        return [each for each in self.touches if (each.old or each.new or (None,))[0] is not Entry.FOLDER]


def _fields(stream: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while chunk := stream.read(1 << 16):
        *whole, rest = (rest + chunk).split(b"\0")
        yield from whole


def _commits(fields: Iterator[bytes]) -> Iterator[Commit]:
    commit = None
    for field in fields:
        words = field.decode().split()
        if commit and words[0].startswith(":"):
            old, new = item_of(words[0][1:], words[2]), item_of(words[1], words[3])
            commit.touches.append(Touch(os.fsdecode(next(fields, b"")), old, new))
            continue
        yield from [commit] if commit else ()
        date, author, subject = (next(fields, b"").decode(errors="replace") for _ in range(3))
        commit = Commit(words[0], words[1] if words[1:] else None, date, author, subject, [], len(words) > 2)
    yield from [commit] if commit else ()


def log(git: Repository, *arguments: str, paths: Iterable[str] = ()) -> Generator[Commit, None, None]:
    """`arguments` are commits and options. With `-t`, the folders that changed are among the touches.

    A merge is compared with its first parent.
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
    """Whether the line that leads to a commit starts where a shallow clone ends, and not at its root."""
    oldest = (git.ask("rev-list", "--first-parent", "--max-parents=0", commit, "--") or "").strip()
    return "\nparent " in (git.ask("cat-file", "commit", oldest) or "").partition("\n\n")[0]


@contextmanager
def stepping_back(objects: Objects, commit: Commit) -> Iterator[None]:
    """Works out the parent's folders from those of the commit that are at hand, to save reading them.

    The commit's own are forgotten afterwards.
    """
    by_folder: dict[str, list[Touch]] = {}
    names = {"": (f"{commit.parent}^{{tree}}", f"{commit.id}^{{tree}}")}
    for touch in commit.touches:
        path, old, new = touch
        by_folder.setdefault(parent(path), []).append(touch)
        if old and new and old.entry is Entry.FOLDER:
            names[path] = str(old.oid), str(new.oid)
    for folder, (before, after) in names.items():
        if after in objects.trees:
            objects.trees[before] = items = objects.trees[after].copy()
            # A file that gave way to a folder is two touches at one path.
            for path, old, _ in sorted(by_folder.get(folder, ()), key=lambda each: bool(each.old)):
                if old:
                    items[base_name(path)] = old
                else:
                    items.pop(base_name(path), None)
    with objects.briefly():
        yield
    for _, after in names.values():
        objects.trees.pop(after, None)
