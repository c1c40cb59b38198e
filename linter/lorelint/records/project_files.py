"""Lists and reads the files of one state of a project."""

from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import suppress

from lorelint.documents.text import Malformed
from lorelint.lore.names import is_left_alone
from lorelint.records import globs
from lorelint.records.config import Config
from lorelint.records.dependencies import Dependencies, lookup
from lorelint.records.kinds import Kind
from lorelint.records.record import File, Record
from lorelint.sources.portability import twins
from lorelint.sources.snapshot import (
    Entry,
    Snapshot,
    base_name,
    entry_at,
    join,
    parent,
    within,
)

Memo = MutableMapping[str, tuple[bytes, Record]]


class ProjectFiles:
    """The part of a `World` that knows nothing of NPCs or collections.

    `memo` keeps records from one state to the next, for as long as a file's bytes stay the same.
    """

    def __init__(self, snapshot: Snapshot, config: Config, memo: Memo | None) -> None:
        self.snapshot, self.config, self.settings, self._memo = snapshot, config, config.settings, memo
        self.dependencies: Dependencies | None = None
        self._blocked: dict[str, Entry] = {}
        self._twins: dict[str, dict[str, str]] = {}

    @lookup
    def entry(self, path: str) -> Entry | None:
        return entry_at(self.snapshot, path)

    def _twins_in(self, folder: str) -> Mapping[str, str]:
        if folder not in self._twins:
            outer = self._twins_in(parent(folder)) if folder else {}
            self._twins[folder] = found = {path: outer[path] for path in outer if within(folder, path)}
            with suppress(Malformed):
                names = twins(self.snapshot.list(folder))
                found.update({join(folder, name): join(folder, other) for name, other in names.items()})
        return self._twins[folder]

    @lookup
    def twins_in(self, folder: str) -> Mapping[str, str]:
        return self._twins_in(folder)

    def _list(self, folder: str) -> Mapping[str, Entry]:
        """A folder's entries. If something hides them, that is noted, to be reported."""
        path = folder
        while (entry := entry_at(self.snapshot, path)) is None:
            path = parent(path)
        if entry in (Entry.LINK, Entry.SUBMODULE):
            self._blocked[path] = entry
        try:
            return self.snapshot.list(folder)
        except Malformed:
            self._blocked[path] = Entry.FOLDER
            return {}

    def _subfolders(self, folder: str) -> Iterator[tuple[str, Entry]]:
        for name, entry in sorted(self._list(folder).items()):
            # A link with an ending, such as `map.png`, stands for a file.
            if not is_left_alone(name) and (
                entry is Entry.FOLDER or (entry is not Entry.FILE and "." not in name)
            ):
                yield join(folder, name), entry

    def _matches(self, kind: Kind) -> list[tuple[str, Entry]]:
        found: dict[str, Entry] = {}
        for pattern in kind.files(self.settings):
            for path, entry, is_match in globs.find(self.snapshot, pattern):
                (found if is_match else self._blocked)[path] = entry
        return sorted(found.items())

    def files_of(self, kind: Kind) -> list[File]:
        return [File(path, base_name(path), kind, entry) for path, entry in self._matches(kind)]

    def read(self, file: File) -> Record:
        reader = self.config.reader(file.kind)
        if self._memo is None or file.entry is not Entry.FILE or not file.kind.is_read:
            return reader.file(self.snapshot, file.path, file.name, file.entry)
        try:
            raw = reader.raw(self.snapshot, file.path)
        except Malformed:
            return reader.file(self.snapshot, file.path, file.name, file.entry)
        known = self._memo.get(file.path)
        if known is None or known[0] != raw or known[1].kind is not file.kind:
            known = self._memo[file.path] = raw, reader.content(file.path, file.name, raw)
        return known[1]

    def read_all(self, files: list[File]) -> list[Record]:
        """Files of one kind. Reading them all before parsing any is quicker than taking turns."""
        plain = Entry.FILE
        if self._memo is None and files and all(file.entry is plain for file in files):
            read, content = self.snapshot.read, self.config.reader(files[0].kind).content
            with suppress(Malformed):
                raws = [read(file.path) for file in files]
                return [content(file.path, file.name, raw) for file, raw in zip(files, raws, strict=True)]
        return [self.read(file) for file in files]
