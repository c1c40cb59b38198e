"""The units of work: an NPC's or a town's folder, or a group of other files."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain, groupby, islice
from operator import attrgetter, itemgetter
from typing import Any
from unicodedata import normalize

from lorelint.documents.text import Malformed
from lorelint.lore.fading import Timeline
from lorelint.lore.names import DATED, MEMORY_NAME, is_left_alone
from lorelint.lore.prose import meaning
from lorelint.records import kinds
from lorelint.records.context import Context
from lorelint.records.kinds import Kind
from lorelint.records.read import emptied
from lorelint.records.record import File, Record
from lorelint.sources.snapshot import Entry, base_name, entry_at, parent, walk, within
from lorelint.wording import Names

_BATCH = 256
Wanted = Callable[[str], bool]


class Unit:
    """Files that are checked together. `path` is the folder that holds them, or the one file."""

    def __init__(self, world: "Context[Folder]", path: str, files: list[File] | None = None) -> None:
        self.world, self.path, self.settings = world, path, world.settings
        if files is not None:
            self.files = files

    @cached_property
    def files(self) -> list[File]:
        return []

    @property
    def key(self) -> str:
        """Tells it from the other units, and is the same in every state that has it."""
        return f"{self.files[0].kind.name}:{self.path}"

    @property
    def paths(self) -> set[str]:
        """The files or the folder that it consists of."""
        return {self.path}

    @property
    def has_references(self) -> bool:
        """Whether what it holds can give it a finding because of what another unit holds."""
        return any(file.kind.references or file.kind.collection for file in self.files)

    def size(self) -> int:
        """Roughly how many files' worth of work it is."""
        return len(self.files)

    def read(self, file: File) -> Record:
        return self.world.read(file)

    def records(self, file: File) -> Iterator[Record]:
        return self.world.records(file)

    def _rows(self, file: File) -> Iterator[Record]:
        records = self.records(file)
        return chain([next(records, None) or emptied(file)], records)

    def batches(self, is_wanted: Wanted) -> Iterator[list[Record]]:
        """The records to check, in lists that are each of one kind."""
        for kind, files in groupby((file for file in self.files if is_wanted(file.path)), attrgetter("kind")):
            # A log may well be empty, but a table whose records have ids seldom is.
            is_table = kind.format.is_lines and (kind.id or kind.records)
            records = chain.from_iterable(map(self._rows if is_table else self.records, files))
            while batch := list(islice(records, _BATCH)):
                yield batch

    def release(self) -> None:
        """Forgets what was read, so that a large world is never in memory whole."""


class Batch(Unit):
    """Some files of collections, which would each be a unit. `path` is the first's."""

    @property
    def key(self) -> str:
        return "\0".join(f"{file.kind.key}:{file.path}" for file in self.files)

    @property
    def paths(self) -> set[str]:
        return {file.path for file in self.files}


class SettingsUnit(Unit):
    """The settings, held against what they name. They are not content, so this has no `files`."""

    @property
    def key(self) -> str:
        return f"settings:{self.path}"

    def batches(self, is_wanted: Wanted) -> Iterator[list[Record]]:
        if is_wanted(self.path):
            yield [Record(self.path, self.path, kinds.SETTINGS, self.settings.text)]


class Folder(Unit):
    """An NPC's folder, or a town's `environment`: a soul and its memories."""

    def __init__(
        self, world: "Context[Folder]", path: str, is_town: bool, files: list[File] | None = None
    ) -> None:
        super().__init__(world, path, files)
        self.is_town = is_town
        self.id = base_name(parent(path) if is_town else path)
        self.soul_path = f"{path}/{'town' if is_town else 'soul'}.md"
        self.memory_folder = f"{path}/memories"
        self.memory_kind = kinds.TOWN_MEMORY if is_town else kinds.MEMORY

    def __repr__(self) -> str:
        return self.key

    @property
    def key(self) -> str:
        return f"folder:{self.path}"

    def size(self) -> int:
        try:
            return len(self.world.snapshot.list(self.memory_folder)) + 10
        except Malformed:
            return 1

    @cached_property
    def files(self) -> list[File]:
        return sorted(self._files(), key=itemgetter(0))

    def _files(self) -> Iterator[File]:
        snapshot = self.world.snapshot
        try:
            entries = snapshot.list(self.path)
        except Malformed:
            yield File(self.path, base_name(self.path), kinds.BLOCKED, Entry.FOLDER)
            return
        for name, entry in entries.items():
            path = f"{self.path}/{name}"
            if path == self.soul_path:
                yield File(path, name, kinds.TOWN if self.is_town else kinds.SOUL, entry)
            elif name == "memories" and entry is Entry.FOLDER:
                yield from self._memory_files()
            elif name == "memories" and entry is not Entry.FILE:
                yield File(path, name, kinds.BLOCKED, entry)
            elif not is_left_alone(name):
                for inner, kind in self._below(path, entry):
                    if kind is Entry.FOLDER:
                        yield File(inner, base_name(inner), kinds.BLOCKED, kind)
                    elif DATED.match(base_name(inner)) and inner.lower().endswith(".md"):
                        yield File(inner, base_name(inner), kinds.MISPLACED, kind)

    def _below(self, path: str, entry: Entry) -> Iterator[tuple[str, Entry]]:
        for inner, kind in walk(self.world.snapshot, path) if entry is Entry.FOLDER else [(path, entry)]:
            if not any(map(is_left_alone, inner[len(self.path) + 1 :].split("/"))):
                yield inner, kind

    def _memory_files(self) -> Iterator[File]:
        folder, memory = self.memory_folder, self.memory_kind
        try:
            entries = self.world.snapshot.list(folder)
        except Malformed:
            yield File(folder, "memories", kinds.BLOCKED, Entry.FOLDER)
            return
        subfolder = Entry.FOLDER
        for name, entry in entries.items():
            if name.endswith(".md") and entry is not subfolder:
                if name[0].isdigit() or not is_left_alone(name):
                    yield File(f"{folder}/{name}", name, memory, entry)
            else:
                for path, kind in self._below(f"{folder}/{name}", entry):
                    yield File(
                        path, base_name(path), kinds.MISPLACED if kind is Entry.FILE else kinds.BLOCKED, kind
                    )

    @cached_property
    def exists(self) -> bool:
        """Whether it holds any file. Git keeps no empty folder, so on disk one does not count either."""
        try:
            entries = self.world.snapshot.list(self.path)
        except Malformed:
            return True
        return "soul.md" in entries or any(self._below(self.path, Entry.FOLDER))

    def _file(self, path: str, kind: Kind) -> Record | None:
        entry = entry_at(self.world.snapshot, path)
        return self.world.read(File(path, base_name(path), kind, entry)) if entry else None

    @cached_property
    def soul(self) -> Record | None:
        return self._file(self.soul_path, kinds.TOWN if self.is_town else kinds.SOUL)

    def fact(self, name: str) -> Any:
        """A valid field of the soul's front matter, or None."""
        return self.soul.fields.get(name) if self.soul else None

    @property
    def name(self) -> str:
        """What to call the owner in a message."""
        return (
            f"the town `{self.id}`" if self.is_town else " ".join((self.fact("name") or self.id).split())[:80]
        )

    @property
    def is_dead(self) -> bool:
        """False too if the soul does not say."""
        return self.fact("alive") is False

    @cached_property
    def today(self) -> str | None:
        """The date by which things fall due, or None if nothing ever does."""
        return (self.world.today or self.fact("last_simulated")) if self.fact("alive") is True else None

    @cached_property
    def memory_names(self) -> dict[str, str]:
        """Each memory's file name, under its composed Unicode form."""
        kind = self.memory_kind
        return {normalize("NFC", name): name for _, name, its_kind, _ in self.files if its_kind is kind}

    @cached_property
    def is_blocked(self) -> bool:
        """Whether a link or an unreadable folder hides the memories."""
        return any(
            file.kind is kinds.BLOCKED and within(self.memory_folder, file.path) for file in self.files
        )

    def memory(self, name: str) -> Record | None:
        """One memory, without reading the others."""
        if name not in self.memory_names:
            return None
        return self._file(f"{self.memory_folder}/{self.memory_names[name]}", self.memory_kind)

    @cached_property
    def memories(self) -> list[Record]:
        return self._read_memories()

    def _read_memories(self) -> list[Record]:
        kind = self.memory_kind
        return self.world.read_all([file for file in self.files if file.kind is kind])

    def read(self, file: File) -> Record:
        return (file.path == self.soul_path and self.soul) or self.world.read(file)

    def records(self, file: File) -> Iterator[Record]:
        yield self.read(file)

    def batches(self, is_wanted: Wanted) -> Iterator[list[Record]]:
        yield [memory for memory in self.memories if is_wanted(memory.path)]
        kind = self.memory_kind
        yield from (
            [self.read(file)] for file in self.files if file.kind is not kind and is_wanted(file.path)
        )
        if not self.is_town and is_wanted(self.soul_path) and self.soul is None:
            paths = [file.path for file in self.files]
            if self.path not in paths and not (paths and all(map(self.world.config.excludes, paths))):
                yield [Record(self.soul_path, "soul.md", kinds.ABSENT_SOUL)]

    @cached_property
    def spellings(self) -> Names:
        """The memories' names, to suggest from."""
        return Names(self.memory_names)

    @cached_property
    def name_dates(self) -> dict[str, str]:
        """The date in each file name that is well formed."""
        is_date = self.world.is_date
        return {
            name: name[:10]
            for name in self.memory_names
            if MEMORY_NAME.fullmatch(name) and is_date(name[:10])
        }

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(((memory.name, memory.fields) for memory in self.memories), self.settings)

    @cached_property
    def newest_date(self) -> str:
        return str(max((memory.fields.get("date", "") for memory in self.memories), default=""))

    @cached_property
    def repeats(self) -> dict[str, str]:
        """For each memory whose body repeats another's, the name of the first."""
        first: dict[str, str] = {}
        return {
            memory.name: earlier
            for memory in self.memories
            if memory.prose
            and not memory.fields.get("generated")
            and (earlier := first.setdefault(meaning(memory.prose), memory.name)) != memory.name
        }

    @cached_property
    def origins(self) -> tuple[frozenset[str], str]:
        """The origins that the memories name, and the text of those that could not be parsed."""
        memories = self.__dict__.get("memories") or self._read_memories()
        named = frozenset(memory.fields["origin"] for memory in memories if "origin" in memory.fields)
        return named, "".join(memory.text for memory in memories if memory.prose is None)

    def release(self) -> None:
        for name in ("memories", "timeline", "repeats", "name_dates"):
            self.__dict__.pop(name, None)
