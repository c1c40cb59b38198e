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
from lorelint.sources.snapshot import Entry, base_name, parent

_MODES = {"40000": Entry.FOLDER, "120000": Entry.LINK, "160000": Entry.SUBMODULE}
_UNMERGED = "unmerged"
_MOST_TREES_KEPT, _MOST_BYTES_KEPT, _LARGEST_KEPT = 1000, 1 << 24, 1 << 15
# So many ids fit in the smallest pipe, and git may read none of them until its answers are taken.
_MOST_ASKED_AT_ONCE = 60
_READS_BEFORE_READING_AHEAD = 3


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
        self.blobs: dict[str, bytes] = {}
        """The small ones that were lately read."""
        self._bytes_kept = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cleanup.close()

    @contextmanager
    def briefly(self) -> Iterator[None]:
        """For one of many commits: what is opened meanwhile is closed after, and few trees are kept."""
        outer = self.cleanup
        try:
            with ExitStack() as self.cleanup:
                yield
        finally:
            self.cleanup = outer
        for name in list(islice(self.trees, max(0, len(self.trees) - _MOST_TREES_KEPT))):
            del self.trees[name]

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

    def _ask(self, names: Iterable[str]) -> None:
        assert self._process.stdin
        try:
            os.write(self._process.stdin.fileno(), "".join(f"{name}\n" for name in names).encode())
        except BrokenPipeError:
            raise self.failure() from None

    def _answer(self) -> tuple[str, IO[bytes]] | None:
        """None for an object that is missing."""
        answers = self._process.stdout
        assert answers
        header = answers.readline().split()
        if not header:
            raise self.failure()
        if len(header) != 3:
            return None
        oid, size = header[0].decode(), int(header[2])
        left = size
        content: IO[bytes] = io.BytesIO() if left <= MAX_BYTES else tempfile.TemporaryFile()  # noqa: SIM115
        while left:
            chunk = answers.read(min(left, MAX_BYTES))
            if not chunk:
                raise self.failure()
            left -= content.write(chunk)
        answers.read(1)
        content.seek(0)
        if header[1] == b"blob" and size <= _LARGEST_KEPT and isinstance(content, io.BytesIO):
            if self._bytes_kept > _MOST_BYTES_KEPT:
                self.blobs, self._bytes_kept = {}, 0
            self.blobs[oid] = content.getvalue()
            self._bytes_kept += size + 200  # With what Python needs to hold it.
        return oid, content

    def stream(self, name: str) -> tuple[str, IO[bytes]]:
        """An object's id and content. A large one waits in a temporary file."""
        if name in self.blobs:
            return name, io.BytesIO(self.blobs[name])
        self._ask([name])
        if answer := self._answer():
            return answer
        raise GitError(
            f"The git object {name} is missing from this clone, so the change cannot be judged. "
            "Run `git fetch --refetch`, or clone the repository again."
        )

    def read_ahead(self, oids: Iterator[str]) -> bool:
        """Asks for the next few blobs together, and says whether all were small enough to keep."""
        wanted = list(islice((oid for oid in oids if oid not in self.blobs), _MOST_ASKED_AT_ONCE))
        self._ask(wanted)
        for _ in wanted:
            if answer := self._answer():
                answer[1].close()
        return all(oid in self.blobs for oid in wanted)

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
        self._reads: Counter[tuple[str, str]] = Counter()
        self._ahead: dict[tuple[str, str], Iterator[str]] = {}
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

    def _oid(self, path: str) -> str:
        folder, _, name = (self._prefix + path).rpartition("/")
        oid = self._folder(folder)[name].oid
        if oid is None or oid == _UNMERGED:
            raise LoreError(f"{path} has a merge conflict. Resolve it and `git add` it, then try again.")
        return oid

    def _read_ahead(self, path: str) -> None:
        """After a few small files of one folder and ending, the rest are likely to be wanted too."""
        key = folder, ending = parent(self._prefix + path), path.rpartition(".")[2]
        self._reads[key] += 1
        if self._reads[key] == _READS_BEFORE_READING_AHEAD and not self.objects.repository.promisor:
            self._ahead[key] = (
                oid
                for name, (entry, oid) in self._folder(folder).items()
                if entry is Entry.FILE and oid and oid != _UNMERGED and name.endswith(ending)
            )
        if key in self._ahead and not self.objects.read_ahead(self._ahead[key]):
            del self._ahead[key]

    def open(self, path: str) -> IO[bytes]:
        oid, objects = self._oid(path), self.objects
        is_new, stream = oid not in objects.blobs, objects.stream(oid)[1]
        if is_new and oid in objects.blobs:
            self._read_ahead(path)
        return stream

    def read(self, path: str) -> bytes:
        if (kept := self.objects.blobs.get(self._oid(path))) is not None:
            return kept
        with self.open(path) as stream:
            return stream.read(MAX_BYTES + 1)


def index(objects: Objects, base: str | None) -> Stored:
    """The whole index, as its difference from a commit: that costs little however large the world is."""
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
