"""A commit and the index as snapshots, read lazily through one `git cat-file` process."""

import io
import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import IO, NamedTuple, Self

from lorelint.documents.text import MAX_BYTES
from lorelint.model import LoreError
from lorelint.sources.git.repository import GitError, Repository
from lorelint.sources.snapshot import Entry, base_name, join, parent

_MODES = {"40000": Entry.FOLDER, "120000": Entry.LINK, "160000": Entry.SUBMODULE}
_UNMERGED = "unmerged"
_MOST_TREES_KEPT = 1000
_MOST_BYTES_KEPT = 16 * 1024 * 1024
_LARGEST_KEPT = 32 * 1024
# So many ids fit in the smallest pipe, and git may read none of them until its answers are taken.
_MOST_ASKED_AT_ONCE = 60
_READS_BEFORE_READING_AHEAD = 3


class TreeItem(NamedTuple):
    """A tree's entry. A folder that differs from every stored tree has no `oid`."""

    entry: Entry
    oid: str | None


def item_of(mode: str, oid: str) -> TreeItem | None:
    """Return the entry for one side of a row of `--raw` output. A mode of zeros means that there is none."""
    mode = mode.lstrip("0")
    if not mode:
        return None
    return TreeItem(_MODES.get(mode, Entry.FILE), oid)


def _parse_tree(raw: bytes, oid_bytes: int) -> dict[str, TreeItem]:
    """Parse a tree object. Each entry is a mode, a space, a name, a NUL and a binary id."""
    items = {}
    start = 0
    while start < len(raw):
        nul = raw.index(0, start)
        mode, _, name = os.fsdecode(raw[start:nul]).partition(" ")
        start = nul + 1 + oid_bytes
        items[name] = TreeItem(_MODES.get(mode.lstrip("0"), Entry.FILE), raw[nul + 1 : start].hex())
    return items


class Objects:
    """Git's object store. Use it in a `with` block, at whose end all that is in `cleanup` is closed."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.cleanup = ExitStack()
        # A pipe that nobody reads would fill with traces or a remote's banner, and stop git.
        self._complaints = self.cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._process = self.serve("cat-file", "--batch")
        self.trees: dict[str, dict[str, TreeItem]] = {}
        self.blobs: dict[str, bytes] = {}
        """The small blobs that were lately read, by id."""
        self._bytes_kept = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cleanup.close()

    @contextmanager
    def briefly(self) -> Iterator[None]:
        """Close whatever is opened within the block at its end, and trim the cache of trees."""
        outer = self.cleanup
        try:
            with ExitStack() as self.cleanup:
                yield
        finally:
            self.cleanup = outer
        for name in list(islice(self.trees, max(0, len(self.trees) - _MOST_TREES_KEPT))):
            del self.trees[name]

    def serve(self, *arguments: str, env: Mapping[str, str] = {}) -> "subprocess.Popen[bytes]":
        """Start a git command that answers questions for as long as the store is open."""
        process = self.repository.start(*arguments, stderr=self._complaints, env=env)
        self.cleanup.enter_context(process)
        self.cleanup.callback(process.kill)
        return process

    def failure(self) -> GitError:
        """Return the error for a command from `serve` that has stopped."""
        self._complaints.seek(0)
        return self.repository.failure(self._complaints.read())

    def _ask(self, names: Iterable[str]) -> None:
        assert self._process.stdin
        try:
            os.write(self._process.stdin.fileno(), "".join(f"{name}\n" for name in names).encode())
        except BrokenPipeError:
            raise self.failure() from None

    def _answer(self) -> tuple[str, IO[bytes]] | None:
        """Read the id and content of the next object that was asked for. Return None if it is missing."""
        assert self._process.stdout
        header = self._process.stdout.readline().decode().split()
        if not header:
            raise self.failure()
        if len(header) != 3:
            return None
        oid, object_type, size_text = header
        size = int(size_text)
        content = self._read_content(size)
        if object_type == "blob" and size <= _LARGEST_KEPT:
            self._keep_blob(oid, content.read())
            content.seek(0)
        return oid, content

    def _read_content(self, size: int) -> IO[bytes]:
        """Read an object's bytes from git. A large one goes to a temporary file."""
        assert self._process.stdout
        content: IO[bytes] = io.BytesIO()
        if size > MAX_BYTES:
            content = tempfile.TemporaryFile()  # noqa: SIM115
        left = size
        while left:
            chunk = self._process.stdout.read(min(left, MAX_BYTES))
            if not chunk:
                raise self.failure()
            left -= content.write(chunk)
        self._process.stdout.read(1)  # The line break after it.
        content.seek(0)
        return content

    def _keep_blob(self, oid: str, blob: bytes) -> None:
        if self._bytes_kept > _MOST_BYTES_KEPT:
            self.blobs = {}
            self._bytes_kept = 0
        self.blobs[oid] = blob
        self._bytes_kept += len(blob) + 200  # With what Python needs to hold it.

    def stream(self, name: str) -> tuple[str, IO[bytes]]:
        """Return an object's id and content."""
        if name in self.blobs:
            return name, io.BytesIO(self.blobs[name])
        self._ask([name])
        answer = self._answer()
        if answer:
            return answer
        raise GitError(
            f"The git object {name} is missing from this clone, so the change cannot be judged. "
            "Run `git fetch --refetch`, or clone the repository again."
        )

    def read_ahead(self, oids: Iterator[str]) -> bool:
        """Read the next few blobs into the cache, and return whether all were small enough to keep."""
        missing = (oid for oid in oids if oid not in self.blobs)
        wanted = list(islice(missing, _MOST_ASKED_AT_ONCE))
        self._ask(wanted)
        for _ in wanted:
            answer = self._answer()
            if answer:
                _, content = answer
                content.close()
        return all(oid in self.blobs for oid in wanted)

    def tree(self, name: str) -> dict[str, TreeItem]:
        """Return a tree's entries by their names."""
        if name not in self.trees:
            oid, stream = self.stream(name)
            with stream:
                self.trees[name] = _parse_tree(stream.read(), oid_bytes=len(oid) // 2)
        return self.trees[name]


class Stored:
    """A commit's blobs (none, without a commit), with `changes` from the top of the repository.

    Its root is the folder `prefix`, which is by default where the project is today.
    """

    def __init__(
        self,
        objects: Objects,
        commit: str | None,
        changes: Mapping[str, TreeItem | None] = {},
        prefix: str | None = None,
    ) -> None:
        self.objects = objects
        self.commit = commit
        self._prefix = objects.repository.prefix if prefix is None else prefix
        self._changes: dict[str, dict[str, TreeItem | None]] = {}
        self._items: dict[str, dict[str, TreeItem]] = {}
        self._listings: dict[str, Mapping[str, Entry]] = {}
        self._reads: Counter[tuple[str, str]] = Counter()
        self._ahead: dict[tuple[str, str], Iterator[str]] = {}
        for path, item in changes.items():
            self._changes.setdefault(parent(path), {})[base_name(path)] = item
        self._changed_folders: dict[str, set[str]] = {}
        for folder in self._changes:
            while folder:
                self._changed_folders.setdefault(parent(folder), set()).add(base_name(folder))
                folder = parent(folder)

    def _committed(self, folder: str) -> dict[str, TreeItem]:
        """Return a folder's entries in the commit itself."""
        if not self.commit:
            return {}
        if not folder:
            return self.objects.tree(f"{self.commit}^{{tree}}")
        item = self._committed(parent(folder)).get(base_name(folder))
        if item and item.oid and item.entry is Entry.FOLDER:
            return self.objects.tree(item.oid)
        return {}

    def _with_changes(self, folder: str) -> dict[str, TreeItem]:
        """Return a folder's entries after the changes. A subfolder that they leave empty is gone."""
        changed = self._committed(folder) | self._changes.get(folder, {})
        items = {name: item for name, item in changed.items() if item}
        for name in self._changed_folders.get(folder, ()):
            if self._folder(join(folder, name)):
                items[name] = TreeItem(Entry.FOLDER, None)
            elif name in items and items[name].entry is Entry.FOLDER:
                del items[name]
        return items

    def _folder(self, folder: str) -> dict[str, TreeItem]:
        if folder not in self._items:
            if folder in self._changes or folder in self._changed_folders:
                self._items[folder] = self._with_changes(folder)
            else:
                self._items[folder] = self._committed(folder)
        return self._items[folder]

    def list(self, folder: str) -> Mapping[str, Entry]:
        if folder not in self._listings:
            items = self._folder((self._prefix + folder).rstrip("/"))
            self._listings[folder] = {name: item.entry for name, item in items.items()}
        return self._listings[folder]

    def item(self, path: str) -> TreeItem | None:
        folder, _, name = (self._prefix + path).rpartition("/")
        return self._folder(folder).get(name)

    def identity(self, path: str) -> str | None:
        item = self.item(path)
        if item is None or item.oid is None:
            return None
        # A link and a file with the same bytes share an id.
        return f"{item.entry.name} {item.oid}"

    def _oid(self, path: str) -> str:
        folder, _, name = (self._prefix + path).rpartition("/")
        oid = self._folder(folder)[name].oid
        if oid is None or oid == _UNMERGED:
            raise LoreError(f"{path} has a merge conflict. Resolve it and `git add` it, then try again.")
        return oid

    def _blobs_in(self, folder: str, ending: str) -> Iterator[str]:
        for name, (entry, oid) in self._folder(folder).items():
            if entry is Entry.FILE and oid and oid != _UNMERGED and name.endswith(ending):
                yield oid

    def _read_ahead(self, path: str) -> None:
        """Read a file's neighbours too, once a few small files of its folder and ending have been read."""
        folder = parent(self._prefix + path)
        ending = path.rpartition(".")[2]
        key = (folder, ending)
        self._reads[key] += 1
        if self._reads[key] == _READS_BEFORE_READING_AHEAD and not self.objects.repository.promisor:
            self._ahead[key] = self._blobs_in(folder, ending)
        if key in self._ahead and not self.objects.read_ahead(self._ahead[key]):
            del self._ahead[key]

    def open(self, path: str) -> IO[bytes]:
        oid = self._oid(path)
        was_cached = oid in self.objects.blobs
        _, stream = self.objects.stream(oid)
        if not was_cached and oid in self.objects.blobs:
            self._read_ahead(path)
        return stream

    def read(self, path: str) -> bytes:
        cached = self.objects.blobs.get(self._oid(path))
        if cached is not None:
            return cached
        with self.open(path) as stream:
            return stream.read(MAX_BYTES + 1)


def index(objects: Objects, base: str | None) -> Stored:
    """Return the whole index, read as its difference from a commit, which is quick however large it is."""
    git = objects.repository
    against = base or (git.ask("hash-object", "-t", "tree", "--stdin") or "").strip()
    options = (
        "-r",  # Without it, git 2.47 and later give a sparse index's folded folder as one row.
        "-z",
        "--raw",
        "--no-abbrev",
        "--no-renames",
        "--ita-invisible-in-index",
        "--ignore-submodules=none",
    )
    rows = git.fields("diff-index", "--cached", *options, against, "--")
    changes: dict[str, TreeItem | None] = {}
    for row, path in zip(rows[::2], rows[1::2], strict=True):
        _, mode, _, oid, status = row.split()
        if status == "U":
            oid = _UNMERGED
        if status == "D":
            changes[path] = None
        else:
            changes[path] = TreeItem(_MODES.get(mode, Entry.FILE), oid)
    return Stored(objects, base, changes, prefix="")


def hidden(objects: Objects) -> Stored:
    """Return the project's files that a sparse checkout leaves in the index only."""
    git = objects.repository
    items: dict[str, TreeItem | None] = {}
    for row in git.fields("ls-files", "-zts", "--", git.prefix or "."):
        if row.startswith("S"):  # Git's tag for "skip-worktree".
            columns, _, path = row.partition("\t")
            _, mode, oid, _ = columns.split()
            items[path] = TreeItem(_MODES.get(mode, Entry.FILE), oid)
    return Stored(objects, None, items)
