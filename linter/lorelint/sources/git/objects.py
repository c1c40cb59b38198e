"""A commit and the index as snapshots, read lazily through one `git cat-file` process."""

import io
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import IO, NamedTuple, Self

from lorelint.documents.text import MAX_BYTES
from lorelint.model import LoreError
from lorelint.sources.git.repository import GitError, Repository
from lorelint.sources.snapshot import Entry, base_name, parent

_MODES = {"40000": Entry.FOLDER, "120000": Entry.LINK, "160000": Entry.SUBMODULE}
_UNMERGED = "unmerged"
_MOST_TREES_KEPT, _MOST_BLOBS_KEPT, _LARGEST_KEPT = 1000, 400, 1 << 14


class Item(NamedTuple):
    """A tree's entry. A folder that differs from every stored tree has no `oid`."""

    entry: Entry
    oid: str | None


def item_of(mode: str, oid: str) -> Item | None:
    """One side of a row of `--raw` output."""
    return Item(_MODES.get(mode.lstrip("0"), Entry.FILE), oid) if mode.strip("0") else None


class Objects:
    """Git's object store. Use it in a `with` block, at whose end all that is in `cleanup` is closed."""

    def __init__(self, repository: Repository) -> None:
        self.repository, self.cleanup = repository, ExitStack()
        # A pipe that nobody reads would fill with traces or a remote's banner, and stop git.
        self._complaints = self.cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._process = self.serve("cat-file", "--batch")
        self.trees: dict[str, dict[str, Item]] = {}
        self._blobs: dict[str, bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cleanup.close()

    @contextmanager
    def briefly(self) -> Iterator[None]:
        """For one of many commits: what is opened meanwhile is closed after, and few objects are kept.

        What one commit had before it, the next older one to touch the file has after it.
        """
        outer, self._blobs = self.cleanup, self._blobs or {}
        try:
            with ExitStack() as self.cleanup:
                yield
        finally:
            self.cleanup = outer
        for kept, most in ((self.trees, _MOST_TREES_KEPT), (self._blobs, _MOST_BLOBS_KEPT)):
            for name in list(islice(kept, max(0, len(kept) - most))):
                del kept[name]

    def serve(self, *arguments: str, env: Mapping[str, str] = {}) -> "subprocess.Popen[bytes]":
        """Starts a git command that answers questions for as long as the store is open."""
        process = self.repository.start(*arguments, stderr=self._complaints, env=env)
        self.cleanup.enter_context(process)
        self.cleanup.callback(process.kill)
        return process

    def failure(self) -> GitError:
        """Why such a command stopped."""
        self._complaints.seek(0)
        return self.repository.failure(self._complaints.read())

    def stream(self, name: str) -> tuple[str, IO[bytes]]:
        """An object's id and content. A large one waits in a temporary file."""
        if self._blobs and name in self._blobs:
            return name, io.BytesIO(self._blobs[name])
        requests, answers = self._process.stdin, self._process.stdout
        assert requests and answers
        try:
            os.write(requests.fileno(), name.encode() + b"\n")
        except BrokenPipeError:
            raise self.failure() from None
        header = answers.readline().split()
        if not header:
            raise self.failure()
        if len(header) != 3:
            raise GitError(
                f"The git object {name} is missing from this clone, so the change cannot be judged. "
                "Run `git fetch --refetch`, or clone the repository again."
            )
        left = int(header[2])
        content: IO[bytes] = io.BytesIO() if left <= MAX_BYTES else tempfile.TemporaryFile()  # noqa: SIM115
        while left:
            chunk = answers.read(min(left, MAX_BYTES))
            if not chunk:
                raise self.failure()
            left -= content.write(chunk)
        answers.read(1)
        content.seek(0)
        if self._blobs is not None and header[1] == b"blob" and int(header[2]) <= _LARGEST_KEPT:
            self._blobs[name] = content.read()
            content.seek(0)
        return header[0].decode(), content

    def tree(self, name: str) -> dict[str, Item]:
        if name not in self.trees:
            oid, stream = self.stream(name)
            with stream:
                raw, items, at = stream.read(), {}, 0
            while at < len(raw):
                end = raw.index(0, at)
                mode, _, file = os.fsdecode(raw[at:end]).partition(" ")
                at = end + 1 + len(oid) // 2
                items[file] = Item(_MODES.get(mode.lstrip("0"), Entry.FILE), raw[end + 1 : at].hex())
            self.trees[name] = items
        return self.trees[name]


class Stored:
    """A commit's blobs (none, without a commit), with `changes` from the top of the repository.

    Its root is the folder `prefix`, which is by default where the project is today.
    """

    def __init__(
        self,
        objects: Objects,
        commit: str | None,
        changes: Mapping[str, Item | None] = {},
        prefix: str | None = None,
    ) -> None:
        self.objects, self.commit = objects, commit
        self._prefix = objects.repository.prefix if prefix is None else prefix
        self._changes: dict[str, dict[str, Item | None]] = {}
        self._items: dict[str, dict[str, Item]] = {}
        self._listings: dict[str, Mapping[str, Entry]] = {}
        for path, item in changes.items():
            self._changes.setdefault(parent(path), {})[base_name(path)] = item
        self._changed_folders: dict[str, set[str]] = {}
        for folder in self._changes:
            while folder:
                self._changed_folders.setdefault(parent(folder), set()).add(base_name(folder))
                folder = parent(folder)

    def _committed(self, folder: str) -> dict[str, Item]:
        if not folder:
            return self.objects.tree(f"{self.commit}^{{tree}}") if self.commit else {}
        item = self._committed(parent(folder)).get(base_name(folder))
        return self.objects.tree(item.oid) if item and item.oid and item.entry is Entry.FOLDER else {}

    def _folder(self, folder: str) -> dict[str, Item]:
        if folder not in self._items:
            items = self._committed(folder)
            if folder in self._changes or folder in self._changed_folders:
                changed = items | self._changes.get(folder, {})
                items = {name: item for name, item in changed.items() if item}
                for name in self._changed_folders.get(folder, ()):
                    if self._folder(f"{folder}/{name}".lstrip("/")):
                        items[name] = Item(Entry.FOLDER, None)
                    elif name in items and items[name].entry is Entry.FOLDER:
                        del items[name]
            self._items[folder] = items
        return self._items[folder]

    def list(self, folder: str) -> Mapping[str, Entry]:
        if folder not in self._listings:
            items = self._folder((self._prefix + folder).rstrip("/"))
            self._listings[folder] = {name: item.entry for name, item in items.items()}
        return self._listings[folder]

    def item(self, path: str) -> Item | None:
        folder, _, name = (self._prefix + path).rpartition("/")
        return self._folder(folder).get(name)

    def identity(self, path: str) -> str | None:
        item = self.item(path)
        # A link and a file with the same bytes share an id.
        return f"{item.entry.name} {item.oid}" if item and item.oid else None

    def open(self, path: str) -> IO[bytes]:
        folder, _, name = (self._prefix + path).rpartition("/")
        oid = self._folder(folder)[name].oid
        if oid in (None, _UNMERGED):
            raise LoreError(f"{path} has a merge conflict. Resolve it and `git add` it, then try again.")
        return self.objects.stream(str(oid))[1]

    def read(self, path: str) -> bytes:
        with self.open(path) as stream:
            return stream.read(MAX_BYTES + 1)


def index(objects: Objects, base: str | None) -> Stored:
    """The whole index, as its difference from a commit: that costs little however large the world is."""
    git = objects.repository
    against = base or (git.ask("hash-object", "-t", "tree", "--stdin") or "").strip()
    options = (
        "-z",
        "--raw",
        "--no-abbrev",
        "--no-renames",
        "--ita-invisible-in-index",
        "--ignore-submodules=none",
    )
    rows = git.fields("diff-index", "--cached", *options, against, "--")
    changes: dict[str, Item | None] = {}
    for row, path in zip(rows[::2], rows[1::2], strict=True):
        _, mode, _, oid, status = row.split()
        item = Item(_MODES.get(mode, Entry.FILE), _UNMERGED if status == "U" else oid)
        changes[path] = None if status == "D" else item
    return Stored(objects, base, changes, prefix="")


def hidden(objects: Objects) -> Stored:
    """The project's files that a sparse checkout leaves in the index only."""
    git, found = objects.repository, dict[str, Item | None]()
    for row in git.fields("ls-files", "-zts", "--", git.prefix or "."):
        if row[0] == "S":
            facts, _, path = row.partition("\t")
            _, mode, oid, _ = facts.split()
            found[path] = Item(_MODES.get(mode, Entry.FILE), oid)
    return Stored(objects, None, found)
