"""One state of a project, under one configuration. Everything is listed and read only when asked for."""

from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from lorelint.documents.text import Malformed
from lorelint.lore.fading import tag_key
from lorelint.lore.names import is_left_alone
from lorelint.records import globs, kinds
from lorelint.records.config import Config
from lorelint.records.kinds import Kind
from lorelint.records.ledger import Ledger
from lorelint.records.record import Record
from lorelint.records.units import File, Folder, Unit
from lorelint.sources.snapshot import Entry, Snapshot, base_name, entry_at, join, parent, with_parents, within

if TYPE_CHECKING:
    from lorelint.lore.anchors import Lexicon

LEDGER_SUFFIX = "_memory.jsonl"
EVERYTHING = "*"
Memo = MutableMapping[str, tuple[bytes, Record]]


class World:
    """A world's files as records.

    `today` stands in for every NPC's own. `memo` keeps records from one state to the next, for as
    long as a file's bytes stay the same. When this state is a change, `base` is the one before it,
    and `disk` gives the work tree if that is not this state itself.
    """

    def __init__(
        self, snapshot: Snapshot, config: Config, today: str | None = None, memo: Memo | None = None
    ) -> None:
        self.snapshot, self.config, self.settings = snapshot, config, config.settings
        self.today, self._memo = today, memo
        self.base: World | None = None
        self.disk: Callable[[], World] | None = None
        self.consulted: set[str] = set()
        """The folders whose content a rule has asked about, which is what a cached result rests on."""
        self.is_date: Callable[[str], bool] = lru_cache(maxsize=1 << 16)(config.settings.calendar.is_date)
        self.amendments_path = join(self.settings.world, "amendments.jsonl")
        self.anchor_folder = join(self.settings.world, "anchors")
        self._blocked: dict[str, Entry] = {}

    def entry(self, path: str) -> Entry | None:
        return entry_at(self.snapshot, path)

    def read(self, file: File) -> Record:
        reader = self.config.reader(file.kind)
        if self._memo is None or file.entry is not Entry.FILE or file.kind.form == "none":
            return reader.file(self.snapshot, file.path, file.name, file.entry)
        try:
            raw = self.snapshot.read(file.path)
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

    def lines(self, file: File) -> Iterator[Record]:
        return self.config.reader(file.kind).lines(self.snapshot, file.path, file.entry)

    def _list(self, folder: str) -> Mapping[str, Entry]:
        """A folder's entries. If something hides them, that is noted, to be reported."""
        path = folder
        while path and self.entry(path) is None:
            path = parent(path)
        entry = self.entry(path)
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

    @cached_property
    def candidates(self) -> list[Folder]:
        found = []
        for town, _ in self._subfolders(self.settings.world):
            if self._list(f"{town}/environment"):
                found.append(Folder(self, f"{town}/environment", is_town=True))
            for path, entry in self._subfolders(f"{town}/npcs"):
                found.append(folder := Folder(self, path, is_town=False))
                if entry is not Entry.FOLDER:
                    folder.files, folder.exists = [File(path, folder.id, kinds.BLOCKED, entry)], True
        return found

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

    @cached_property
    def folders(self) -> list[Folder]:
        """Every NPC and town."""
        return [folder for folder in self.candidates if folder.exists]

    @cached_property
    def npc_ids(self) -> list[str]:
        return [name for name in self._by_id if self.is_npc(name)]

    def namesakes(self, npc: str) -> list[Folder]:
        """The NPCs with this id: one, unless two towns have it."""
        return [folder for folder in self._by_id.get(npc, ()) if folder.exists]

    def is_npc(self, npc: str) -> bool:
        folders = self._by_id.get(npc)
        return folders is not None and (folders[0].exists or bool(self.namesakes(npc)))

    def npc(self, npc: str) -> Folder | None:
        """Another NPC's folder, to look inside it."""
        found = self.namesakes(npc)
        self.consulted.update(folder.path for folder in found)
        return found[0] if found else None

    def folder_of(self, path: str) -> Folder | None:
        """The NPC's or town's folder that a path lies in, or is."""
        while path and path not in self._by_path:
            path = parent(path)
        return self._by_path.get(path)

    @cached_property
    def _ids_by_name(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for folder in self.folders:
            for name in () if folder.is_town else (folder.id, folder.fact("name") or folder.id):
                found.setdefault(tag_key(name), set()).add(folder.id)
        return found

    def npcs_called(self, name: str) -> set[str]:
        """The ids of the NPCs who have this id or name, in any letter case."""
        self.consulted.add(EVERYTHING)
        return self._ids_by_name.get(tag_key(name), set())

    @cached_property
    def _owners(self) -> dict[str, Folder]:
        return {name: folder for folder in reversed(self.folders) for name in folder.memory_names}

    def owner_of(self, memory_name: str) -> Folder | None:
        """Whoever has a memory with this file name."""
        self.consulted.add(EVERYTHING)
        return self._owners.get(memory_name)

    def _glob(self, pattern: str) -> Iterator[tuple[str, Entry]]:
        for path, entry, is_match in globs.find(self.snapshot, pattern):
            if is_match:
                yield path, entry
            else:
                self._blocked[path] = entry

    def _single(self, path: str, kind: Kind) -> list[File]:
        entry = self.entry(path)
        return [File(path, base_name(path), kind, entry)] if entry else []

    @cached_property
    def ledgers(self) -> list[File]:
        found = {path: entry for pattern in self.settings.ledgers for path, entry in self._glob(pattern)}
        found.pop(self.amendments_path, None)
        return [File(path, base_name(path), kinds.LEDGER, found[path]) for path in sorted(found)]

    @cached_property
    def anchors(self) -> list[File]:
        return [
            File(join(self.anchor_folder, name), name, kinds.ANCHOR, entry)
            for name, entry in sorted(self._list(self.anchor_folder).items())
            if name.lower().endswith(".md") and entry is not Entry.FOLDER and not is_left_alone(name)
        ]

    @cached_property
    def lexicon(self) -> "Lexicon | None":
        """The anchors' lexicon, which is empty without a file, or None if the file has an error."""
        from lorelint.lore.anchors import Lexicon

        records = [
            self.read(file) for file in self._single(f"{self.anchor_folder}/lexicon.yaml", kinds.LEXICON)
        ]
        if any(fault.rule != "unknown-field" for record in records for fault in record.faults):
            return None
        return Lexicon.of(records[0].fields if records else {})

    def _personas(self) -> Iterator[File]:
        agents = {file.name.removesuffix(LEDGER_SUFFIX) for file in self.ledgers}
        for folder in dict.fromkeys(("agents", join(self.settings.world, "agents"))):
            for agent in sorted(agents):
                self._list(f"{folder}/{agent}")
                yield from self._single(f"{folder}/{agent}/PERSONA_PROMPT.md", kinds.PERSONA)

    def _collections(self) -> Iterator[Unit]:
        groups: dict[str, list[File]] = {}
        for declared, by_ending in self.config.collections:
            for path, entry in sorted(dict(self._glob(declared.files)).items()):
                if kind := by_ending.get(path.rpartition(".")[2].lower()):
                    groups.setdefault(parent(path), []).append(File(path, base_name(path), kind, entry))
        return (Unit(self, folder, files) for folder, files in groups.items())

    @cached_property
    def other_units(self) -> list[Unit]:
        """Everything that is not an NPC or a town."""
        units: list[Unit] = [Ledger(self, file.path, [file]) for file in self.ledgers]
        alone = [*self._single(self.amendments_path, kinds.AMENDMENTS), *self._personas()]
        units += [*(Unit(self, file.path, [file]) for file in alone), *self._collections()]
        if anchors := self.anchors + self._single(f"{self.anchor_folder}/lexicon.yaml", kinds.LEXICON):
            units.append(Unit(self, self.anchor_folder, anchors))
        known = self._by_path
        for path, entry in sorted(self._blocked.items()):
            if path not in known:
                units.append(Unit(self, path, [File(path, base_name(path), kinds.BLOCKED, entry)]))
        return units

    @property
    def units(self) -> list[Unit]:
        return [*self.folders, *self.other_units]

    def units_at(self, paths: list[str]) -> list[Unit]:
        """The units that hold any of these paths, or lie within one."""
        around, asked = with_parents(paths), set(paths)

        def is_wanted(unit: Unit) -> bool:
            return unit.path in around or is_under(unit.path, asked)

        folders = [folder for folder in self.candidates if is_wanted(folder) and folder.exists]
        return [*folders, *filter(is_wanted, self.other_units)]

    def file(self, path: str) -> File | None:
        """The file at a path, if it is one that lorelint reads."""
        units = (unit for unit in self.units_at([path]) if within(path, unit.path))
        return next((file for unit in units for file in unit.files if file.path == path), None)

    def has_content(self) -> bool:
        units = (*(folder for folder in self.candidates), *self.other_units)
        return any(not self.config.excludes(file.path) for unit in units for file in unit.files) or any(
            not folder.is_town and not self.config.excludes(folder.soul_path) for folder in self.folders
        )


def is_under(path: str, folders: set[str]) -> bool:
    """Whether a path is one of `folders`, or lies in one."""
    while path not in folders:
        if not path:
            return False
        path = parent(path)
    return True
