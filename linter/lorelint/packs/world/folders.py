"""The NPCs' and towns' folders in one state of a project."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any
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
from lorelint.records.references import Records, collection_target
from lorelint.records.state import PackContent, State
from lorelint.records.units import Unit, Wanted
from lorelint.sources.snapshot import Entry, base_name, entry_at, is_left_alone, join, parent, walk, within
from lorelint.wording import Names, quoted

if TYPE_CHECKING:
    from lorelint.changes.amendments import PastAmendments


class Folder(Unit):
    """An NPC's folder, or a town's `environment`: a soul and its memories."""

    def __init__(self, state: State, path: str, is_town: bool, files: list[File] | None = None) -> None:
        super().__init__(state, path, files)
        self.is_town = is_town
        self.memory_folder = f"{path}/memories"
        if is_town:
            self.id = base_name(parent(path))
            self.soul_path = f"{path}/town.md"
            self.soul_kind = kinds.in_project(TOWN, state.settings)
            self.memory_kind = kinds.in_project(TOWN_MEMORY, state.settings)
        else:
            self.id = base_name(path)
            self.soul_path = f"{path}/soul.md"
            self.soul_kind = kinds.in_project(SOUL, state.settings)
            self.memory_kind = kinds.in_project(MEMORY, state.settings)

    @cached_property
    def world(self) -> "World":
        return World.of(self.state)

    def __repr__(self) -> str:
        return self.key

    @property
    def key(self) -> str:
        return f"folder:{self.path}"

    def size(self) -> int:
        """Estimate the work of checking this folder from its number of memories, without reading any."""
        try:
            return len(self.state.snapshot.list(self.memory_folder)) + 10
        except Malformed:
            return 1

    # Listing

    @cached_property
    def files(self) -> list[File]:
        """The soul, the memories, and whatever is misplaced or may hide them, by path."""
        return sorted(self._find_files(), key=attrgetter("path"))

    def _find_files(self) -> Iterator[File]:
        """Yield the soul, the memories, the misplaced files, and the links or folders that cannot be read."""
        try:
            entries = self.state.snapshot.list(self.path)
        except Malformed:
            yield File(self.path, base_name(self.path), kinds.BLOCKED, Entry.FOLDER)
            return
        for name, entry in entries.items():
            path = f"{self.path}/{name}"
            if path == self.soul_path:
                yield File(path, name, self.soul_kind, entry)
            elif path == self.memory_folder and entry is Entry.FOLDER:
                yield from self._files_in_memory_folder()
            elif path == self.memory_folder and entry is not Entry.FILE:
                yield File(path, name, kinds.BLOCKED, entry)
            elif not is_left_alone(name):
                yield from self._stray_memories(path, entry)

    def _walk(self, path: str, entry: Entry) -> Iterator[tuple[str, Entry]]:
        """Yield a file, or each file and unreadable folder below a folder, but none that is left alone."""
        below: Iterable[tuple[str, Entry]] = [(path, entry)]
        if entry is Entry.FOLDER:
            below = walk(self.state.snapshot, path)
        for inner_path, inner_entry in below:
            names = inner_path.removeprefix(f"{self.path}/").split("/")
            if inner_path == self.path or not any(map(is_left_alone, names)):
                yield inner_path, inner_entry

    def _stray_memories(self, path: str, entry: Entry) -> Iterator[File]:
        """Yield the files that are named like memories, at or below a path outside the memories' folder."""
        for inner_path, inner_entry in self._walk(path, entry):
            name = base_name(inner_path)
            if inner_entry is Entry.FOLDER:
                yield File(inner_path, name, kinds.BLOCKED, inner_entry)
            elif DATED.match(name) and name.lower().endswith(".md"):
                yield File(inner_path, name, MISPLACED, inner_entry)

    def _files_in_memory_folder(self) -> Iterator[File]:
        """Yield each `.md` file directly in `memories/` as a memory, and the rest as misplaced or blocked."""
        folder = self.memory_folder
        try:
            entries = self.state.snapshot.list(folder)
        except Malformed:
            yield File(folder, "memories", kinds.BLOCKED, Entry.FOLDER)
            return
        # This loop runs for every memory, and to look up an enum's member is slow.
        subfolder = Entry.FOLDER
        for name, entry in entries.items():
            if name.endswith(".md") and entry is not subfolder:
                # Nearly every name starts with a digit, which is the quicker test.
                if name[0].isdigit() or not is_left_alone(name):
                    yield File(f"{folder}/{name}", name, self.memory_kind, entry)
                continue
            for inner_path, inner_entry in self._walk(f"{folder}/{name}", entry):
                kind = MISPLACED if inner_entry is Entry.FILE else kinds.BLOCKED
                yield File(inner_path, base_name(inner_path), kind, inner_entry)

    @cached_property
    def exists(self) -> bool:
        """Return whether it holds any file. Git keeps no empty folder, so one on disk does not count."""
        try:
            entries = self.state.snapshot.list(self.path)
        except Malformed:
            return True
        return "soul.md" in entries or any(self._walk(self.path, Entry.FOLDER))

    @cached_property
    def is_blocked(self) -> bool:
        """Return whether a link or an unreadable folder hides the memories."""
        blocked = [file for file in self.files if file.kind is kinds.BLOCKED]
        return any(within(self.memory_folder, file.path) for file in blocked)

    def _read_if_present(self, path: str, kind: Kind) -> Record | None:
        entry = entry_at(self.state.snapshot, path)
        if entry is None:
            return None
        return self.state.read(File(path, base_name(path), kind, entry))

    # The soul

    @cached_property
    def soul(self) -> Record | None:
        """The NPC's `soul.md` or the town's `town.md`, if there is one."""
        return self._read_if_present(self.soul_path, self.soul_kind)

    def fact(self, name: str) -> Any:
        """Return a valid field of the soul's front matter, or None."""
        if self.soul is None:
            return None
        return self.soul.fields.get(name)

    @property
    def name(self) -> str:
        """What a message calls the NPC or the town."""
        if self.is_town:
            return f"the town `{self.id}`"
        name = self.fact("name") or self.id
        return " ".join(name.split())[:80]

    @property
    def is_dead(self) -> bool:
        """Return whether the soul says `alive: false`."""
        return self.fact("alive") is False

    @cached_property
    def today(self) -> str | None:
        """The date by which things fall due, or None if nothing ever does."""
        if self.fact("alive") is not True:
            return None
        today: str | None = self.state.today or self.fact("last_simulated")
        return today

    @cached_property
    def last_day(self) -> str | None:
        """The NPC's today, or for the dead the day up to which their life was played out."""
        day: str | None = self.today or self.fact("last_simulated")
        return day

    @cached_property
    def born(self) -> str | None:
        """The day of birth, if the soul gives a valid one."""
        day: str | None = self.fact("born")
        return day

    @cached_property
    def died(self) -> str | None:
        """The day of death, if the soul gives a valid one."""
        day: str | None = self.fact("died")
        return day

    def lives_on(self, date: str) -> bool:
        """Return whether a date is neither before the soul's `born` nor after its `died`."""
        if self.born and date < self.born:
            return False
        return self.died is None or date <= self.died

    # The memories

    def _memory_files(self) -> list[File]:
        kind = self.memory_kind
        return [file for file in self.files if file.kind is kind]

    @cached_property
    def memory_names(self) -> dict[str, str]:
        """Each memory's file name, under its composed Unicode form."""
        return {normalize("NFC", file.name): file.name for file in self._memory_files()}

    def memory(self, name: str) -> Record | None:
        """Return the memory with a composed file name, without reading the others."""
        if name not in self.memory_names:
            return None
        return self._read_if_present(f"{self.memory_folder}/{self.memory_names[name]}", self.memory_kind)

    @cached_property
    def memories(self) -> list[Record]:
        return self.state.read_all(self._memory_files())

    @cached_property
    def spellings(self) -> Names:
        """The memories' names, to suggest from."""
        return Names(self.memory_names)

    @cached_property
    def name_dates(self) -> dict[str, str]:
        """By each memory's file name that is well formed, the date in it."""
        is_date = self.state.is_date
        dates = {}
        for name in self.memory_names:
            # A well-formed name starts with `YYYY-MM-DD`.
            date = name[:10]
            if MEMORY_NAME.fullmatch(name) and is_date(date):
                dates[name] = date
        return dates

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.memories, self.settings)

    @cached_property
    def newest_date(self) -> str:
        """The latest valid `date` of a memory, or the empty text."""
        dates: list[str] = [memory.fields.get("date", "") for memory in self.memories]
        return max(dates, default="")

    @cached_property
    def repeats(self) -> dict[str, str]:
        """By the name of each memory whose body repeats an earlier one's, that one's name."""
        first_by_meaning: dict[str, str] = {}
        repeats = {}
        for memory in self.memories:
            if not memory.prose or memory.fields.get("generated"):
                continue
            first = first_by_meaning.setdefault(meaning(memory.prose), memory.name)
            if first != memory.name:
                repeats[memory.name] = first
        return repeats

    @cached_property
    def origins(self) -> tuple[frozenset[str], str]:
        """The origins that the memories name, and the joined text of the memories that are unreadable."""
        # Other units ask for this, and must not leave all of this folder's records in memory.
        memories = self.__dict__.get("memories") or self.state.read_all(self._memory_files())
        named = frozenset(memory.fields["origin"] for memory in memories if "origin" in memory.fields)
        unreadable_text = "".join(memory.text for memory in memories if memory.prose is None)
        return named, unreadable_text

    # Checking

    def read(self, file: File) -> Record:
        if file.path == self.soul_path and self.soul:
            return self.soul
        return self.state.read(file)

    def records(self, file: File) -> Iterator[Record]:
        yield self.read(file)

    def owner_of(self, record: Record) -> Record | None:
        """Return the soul for an NPC's memory, and None for any other record."""
        if record.kind is self.memory_kind and not self.is_town:
            return self.soul
        return None

    def _lacks_soul(self) -> bool:
        """Return whether this is an NPC without a soul, unless its files are all hidden or excluded."""
        if self.is_town or self.soul is not None:
            return False
        paths = [file.path for file in self.files]
        is_hidden = self.path in paths
        is_excluded = bool(paths) and all(map(self.state.config.excludes, paths))
        return not is_hidden and not is_excluded

    def batches(self, is_wanted: Wanted) -> Iterator[list[Record]]:
        """Yield the wanted records: the memories together, and then each other file alone."""
        yield [memory for memory in self.memories if is_wanted(memory.path)]
        memory_kind = self.memory_kind
        for file in self.files:
            if file.kind is not memory_kind and is_wanted(file.path):
                yield [self.read(file)]
        # An empty record stands for a missing soul, so that a rule can report it.
        if is_wanted(self.soul_path) and self._lacks_soul():
            yield [Record(self.soul_path, "soul.md", ABSENT_SOUL)]

    def release(self) -> None:
        for cached in ("memories", "timeline", "repeats", "name_dates"):
            self.__dict__.pop(cached, None)


class World(PackContent):
    """The NPCs and towns in one state of a project."""

    pack = "world"

    def _subfolders(self, folder: str) -> Iterator[tuple[str, Entry]]:
        """Yield the folders in a folder, and the links and submodules that may stand for one."""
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
        folders = []
        for town, _ in self._subfolders(self.state.settings.world):
            if self.state.list_folder(f"{town}/environment"):
                folders.append(Folder(self.state, f"{town}/environment", is_town=True))
            for path, entry in self._subfolders(f"{town}/npcs"):
                folder = Folder(self.state, path, is_town=False)
                # A link or a submodule is not looked into, and counts as an NPC whose files are hidden.
                if entry is not Entry.FOLDER:
                    folder.files = [File(path, folder.id, kinds.BLOCKED, entry)]
                    folder.exists = True
                folders.append(folder)
        return folders

    def folder_units(self) -> list[Folder]:
        return self.candidates

    @cached_property
    def folders(self) -> list[Folder]:
        """Every NPC and town."""
        return [folder for folder in self.candidates if folder.exists]

    @cached_property
    def _by_id(self) -> dict[str, list[Folder]]:
        by_id: dict[str, list[Folder]] = {}
        for folder in self.candidates:
            if not folder.is_town:
                by_id.setdefault(folder.id, []).append(folder)
        return by_id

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
        for folder in self._by_id.get(npc, ()):  # noqa: SIM110 - this is called often, and `any` is slower.
            if folder.exists:
                return True
        return False

    @lookup
    def npc(self, npc: str) -> Folder | None:
        """Return an NPC's folder. Where two towns have the id, it is the first town's."""
        folders = self.namesakes(npc)
        if not folders:
            return None
        return self._looked_into(folders[0])

    @lookup
    def npc_for_soul(self, npc: str) -> Folder | None:
        """Return an NPC's folder to a rule that reads only the soul, and so need not heed new memories."""
        for folder in self._by_id.get(npc, ()):
            if folder.exists:
                if self.dependencies:
                    self.dependencies.paths.add(folder.soul_path)
                return folder
        return None

    @cached_property
    def _past_amendments(self) -> "PastAmendments":
        from lorelint.changes.amendments import PastAmendments

        return PastAmendments(self.state)

    @lookup
    def is_amended(self, rule: str, path: str, field: str, offending: str) -> bool:
        """Return whether an amendment of any age was written for a finding."""
        return self._past_amendments.cover(rule, path, field, offending)

    def folder_of(self, path: str) -> Folder | None:
        """Return the NPC's or town's folder that a path lies in, or is."""
        while path and path not in self._by_path:
            path = parent(path)
        return self._looked_into(self._by_path.get(path))

    @cached_property
    def _ids_by_name(self) -> dict[str, set[str]]:
        ids: dict[str, set[str]] = {}
        for folder in self.folders:
            if folder.is_town:
                continue
            for name in (folder.id, folder.fact("name") or folder.id):
                ids.setdefault(tag_key(name), set()).add(folder.id)
        return ids

    @lookup
    def npcs_called(self, name: str) -> Set[str]:
        """Return the ids of the NPCs who have this id or name, in any letter case."""
        return self._ids_by_name.get(tag_key(name), set())

    @cached_property
    def _owners(self) -> dict[str, Folder]:
        """By a memory's file name, the first folder that has one of that name."""
        owners: dict[str, Folder] = {}
        for folder in self.folders:
            for name in folder.memory_names:
                owners.setdefault(name, folder)
        return owners

    @lookup
    def owner_of(self, memory_name: str) -> Folder | None:
        """Return the first NPC or town that has a memory with this file name."""
        return self._looked_into(self._owners.get(memory_name))

    @cached_property
    def subject_collections(self) -> list[Records]:
        """The collections whose records a memory may be about."""
        collections = enumerate(self.state.settings.collections)
        return [
            collection_target(declared, number) for number, declared in collections if declared.as_subjects
        ]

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
        """Return advice if the world's folders have no soul at all, and so may be someone's own notes."""
        if not self.state.settings.world or not self.folders:
            return None
        if any(self.state.entry(folder.soul_path) for folder in self.folders):
            return None
        return (
            f"Left out {quoted(self.state.settings.world)}, which is read as a game's towns and NPCs. If it "
            "holds your own notes, put `world = false` at the top of the settings, and run `lorelint infer` "
            "again."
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
