"""The NPCs' and towns' folders in one state of a project."""

from collections.abc import Collection, Iterator, Mapping, Set
from functools import cached_property
from operator import itemgetter
from typing import Any
from unicodedata import normalize

from lorelint.documents.prose import meaning
from lorelint.documents.text import Malformed
from lorelint.packs.world.fading.schedule import Timeline, tag_key
from lorelint.packs.world.kinds import ABSENT_SOUL, MEMORY, MISPLACED, SOUL, TOWN, TOWN_MEMORY
from lorelint.packs.world.names import DATED, MEMORY_NAME
from lorelint.records import kinds
from lorelint.records.dependencies import lookup
from lorelint.records.kinds import Kind
from lorelint.records.record import File, Record
from lorelint.records.state import PackContent, State
from lorelint.records.units import Unit, Wanted
from lorelint.sources.snapshot import Entry, base_name, entry_at, is_left_alone, join, parent, walk, within
from lorelint.wording import Names, quoted


class Folder(Unit):
    """An NPC's folder, or a town's `environment`: a soul and its memories."""

    def __init__(self, state: State, path: str, is_town: bool, files: list[File] | None = None) -> None:
        super().__init__(state, path, files)
        self.is_town = is_town
        self.id = base_name(parent(path) if is_town else path)
        self.soul_path = f"{path}/{'town' if is_town else 'soul'}.md"
        self.memory_folder = f"{path}/memories"
        self.memory_kind = TOWN_MEMORY if is_town else MEMORY

    @cached_property
    def world(self) -> "World":
        return World.of(self.state)

    def __repr__(self) -> str:
        return self.key

    @property
    def key(self) -> str:
        return f"folder:{self.path}"

    def size(self) -> int:
        try:
            return len(self.state.snapshot.list(self.memory_folder)) + 10
        except Malformed:
            return 1

    @cached_property
    def files(self) -> list[File]:
        return sorted(self._files(), key=itemgetter(0))

    def _files(self) -> Iterator[File]:
        snapshot = self.state.snapshot
        try:
            entries = snapshot.list(self.path)
        except Malformed:
            yield File(self.path, base_name(self.path), kinds.BLOCKED, Entry.FOLDER)
            return
        for name, entry in entries.items():
            path = f"{self.path}/{name}"
            if path == self.soul_path:
                yield File(path, name, TOWN if self.is_town else SOUL, entry)
            elif name == "memories" and entry is Entry.FOLDER:
                yield from self._memory_files()
            elif name == "memories" and entry is not Entry.FILE:
                yield File(path, name, kinds.BLOCKED, entry)
            elif not is_left_alone(name):
                for inner, kind in self._below(path, entry):
                    if kind is Entry.FOLDER:
                        yield File(inner, base_name(inner), kinds.BLOCKED, kind)
                    elif DATED.match(base_name(inner)) and inner.lower().endswith(".md"):
                        yield File(inner, base_name(inner), MISPLACED, kind)

    def _below(self, path: str, entry: Entry) -> Iterator[tuple[str, Entry]]:
        for inner, kind in walk(self.state.snapshot, path) if entry is Entry.FOLDER else [(path, entry)]:
            if not any(map(is_left_alone, inner[len(self.path) + 1 :].split("/"))):
                yield inner, kind

    def _memory_files(self) -> Iterator[File]:
        folder, memory = self.memory_folder, self.memory_kind
        try:
            entries = self.state.snapshot.list(folder)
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
                        path, base_name(path), MISPLACED if kind is Entry.FILE else kinds.BLOCKED, kind
                    )

    @cached_property
    def exists(self) -> bool:
        """Whether it holds any file. Git keeps no empty folder, so on disk one does not count either."""
        try:
            entries = self.state.snapshot.list(self.path)
        except Malformed:
            return True
        return "soul.md" in entries or any(self._below(self.path, Entry.FOLDER))

    def _file(self, path: str, kind: Kind) -> Record | None:
        entry = entry_at(self.state.snapshot, path)
        return self.state.read(File(path, base_name(path), kind, entry)) if entry else None

    @cached_property
    def soul(self) -> Record | None:
        return self._file(self.soul_path, TOWN if self.is_town else SOUL)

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
        return (self.state.today or self.fact("last_simulated")) if self.fact("alive") is True else None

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
        return self.state.read_all([file for file in self.files if file.kind is kind])

    def read(self, file: File) -> Record:
        return (file.path == self.soul_path and self.soul) or self.state.read(file)

    def records(self, file: File) -> Iterator[Record]:
        yield self.read(file)

    def owner_of(self, record: Record) -> Record | None:
        if record.kind is MEMORY:
            return self.soul
        return None

    def batches(self, is_wanted: Wanted) -> Iterator[list[Record]]:
        yield [memory for memory in self.memories if is_wanted(memory.path)]
        kind = self.memory_kind
        yield from (
            [self.read(file)] for file in self.files if file.kind is not kind and is_wanted(file.path)
        )
        if not self.is_town and is_wanted(self.soul_path) and self.soul is None:
            paths = [file.path for file in self.files]
            if self.path not in paths and not (paths and all(map(self.state.config.excludes, paths))):
                yield [Record(self.soul_path, "soul.md", ABSENT_SOUL)]

    @cached_property
    def spellings(self) -> Names:
        """The memories' names, to suggest from."""
        return Names(self.memory_names)

    @cached_property
    def name_dates(self) -> dict[str, str]:
        """The date in each file name that is well formed."""
        is_date = self.state.is_date
        return {
            name: name[:10]
            for name in self.memory_names
            if MEMORY_NAME.fullmatch(name) and is_date(name[:10])
        }

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.memories, self.settings)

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


class World(PackContent):
    """The NPCs and towns in one state of a project."""

    pack = "world"

    def _subfolders(self, folder: str) -> Iterator[tuple[str, Entry]]:
        for name, entry in sorted(self.state.list_folder(folder).items()):
            if is_left_alone(name) or entry is Entry.FILE:
                continue
            # A link with an ending, such as `map.png`, stands for a file.
            if entry is Entry.FOLDER or "." not in name:
                yield join(folder, name), entry

    @cached_property
    def candidates(self) -> list[Folder]:
        """Every folder that stands where an NPC's or a town's does, even one that holds no file."""
        if not self.state.settings.allows_world:
            return []
        found = []
        for town, _ in self._subfolders(self.state.settings.world):
            if self.state.list_folder(f"{town}/environment"):
                found.append(Folder(self.state, f"{town}/environment", is_town=True))
            for path, entry in self._subfolders(f"{town}/npcs"):
                folder = Folder(self.state, path, is_town=False)
                if entry is not Entry.FOLDER:
                    folder.files = [File(path, folder.id, kinds.BLOCKED, entry)]
                    folder.exists = True
                found.append(folder)
        return found

    def folder_units(self) -> list[Folder]:
        return self.candidates

    @cached_property
    def folders(self) -> list[Folder]:
        """Every NPC and town."""
        return [folder for folder in self.candidates if folder.exists]

    @cached_property
    def _by_id(self) -> dict[str, list[Folder]]:
        found: dict[str, list[Folder]] = {}
        for folder in self.candidates:
            if not folder.is_town:
                found.setdefault(folder.id, []).append(folder)
        return found

    @cached_property
    def _by_path(self) -> dict[str, Folder]:
        return {folder.path: folder for folder in self.candidates}

    def _looked_into(self, folder: Folder | None) -> Folder | None:
        """Note that the unit which is being checked depends on a folder, and return that folder."""
        if folder and self.dependencies:
            self.dependencies.paths.add(folder.path)
        return folder

    @cached_property
    def _npc_ids(self) -> Names:
        return Names(npc for npc in self._by_id if self.namesakes(npc))

    @lookup
    def npc_ids(self) -> Names:
        return self._npc_ids

    def namesakes(self, npc: str) -> list[Folder]:
        """Return the NPCs with this id: one, unless two towns have it."""
        return [folder for folder in self._by_id.get(npc, ()) if folder.exists]

    @lookup
    def is_npc(self, npc: str) -> bool:
        folders = self._by_id.get(npc)
        return folders is not None and (folders[0].exists or bool(self.namesakes(npc)))

    @lookup
    def npc(self, npc: str) -> Folder | None:
        """Return an NPC's folder. Where two towns have the id, it is the first town's."""
        return self._looked_into(next(iter(self.namesakes(npc)), None))

    def folder_of(self, path: str) -> Folder | None:
        """Return the NPC's or town's folder that a path lies in, or is."""
        while path and path not in self._by_path:
            path = parent(path)
        return self._looked_into(self._by_path.get(path))

    @cached_property
    def _ids_by_name(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for folder in self.folders:
            if folder.is_town:
                continue
            for name in (folder.id, folder.fact("name") or folder.id):
                found.setdefault(tag_key(name), set()).add(folder.id)
        return found

    @lookup
    def npcs_called(self, name: str) -> Set[str]:
        """Return the ids of the NPCs who have this id or name, in any letter case."""
        return self._ids_by_name.get(tag_key(name), set())

    @cached_property
    def _owners(self) -> dict[str, Folder]:
        found: dict[str, Folder] = {}
        for folder in self.folders:
            for name in folder.memory_names:
                found.setdefault(name, folder)
        return found

    @lookup
    def owner_of(self, memory_name: str) -> Folder | None:
        """Return the first NPC or town that has a memory with this file name."""
        return self._looked_into(self._owners.get(memory_name))

    def has_content(self) -> bool:
        """Return whether there is an NPC to report on, even if all that is there is excluded."""
        excludes = self.state.config.excludes
        return any(not folder.is_town and not excludes(folder.soul_path) for folder in self.folders)

    def holds(self, path: str) -> bool:
        folder = self.state.settings.world
        return bool(folder) and within(path, folder) and bool(self.folders)

    def ids_by_target(self) -> Mapping[str, Collection[str]]:
        return {"npc": self.npc_ids()}

    def mistaken_folder_note(self) -> str | None:
        if not self.state.settings.world or not self.folders:
            return None
        if any(self.state.entry(folder.soul_path) for folder in self.folders):
            return None
        return (
            f"Left out {quoted(self.state.settings.world)}, which is read as a game's towns and NPCs. If it "
            "holds your own notes, put `world = false` at the top of the settings, and run `lorelint infer` again."
        )

    def explain_no_content(self) -> str:
        if not self.state.has_world():
            return ""
        return f"There are no NPCs under `{self.state.settings.world or '.'}/<town>/npcs/`."

    def explain_paths(self) -> str:
        if not self.state.has_world():
            return ""
        path = join(self.state.settings.world, "<town>/npcs/<npc>/memories/<date>_<slug>.md")
        return f"A memory's path is `{path}`."
