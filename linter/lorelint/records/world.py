"""One state of a project, under one configuration. Everything is listed and read only when asked for."""

from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from lorelint.lore.fading import tag_key
from lorelint.records import kinds
from lorelint.records.collection_lookups import CollectionLookups
from lorelint.records.config import Config
from lorelint.records.dependencies import Dependencies, changed_by, lookup
from lorelint.records.ledger import Ledger
from lorelint.records.project_files import Memo
from lorelint.records.record import File
from lorelint.records.references import Files
from lorelint.records.units import Folder, SettingsUnit, Unit
from lorelint.sources.snapshot import (
    Entry,
    Snapshot,
    base_name,
    join,
    parent,
)
from lorelint.wording import Names

if TYPE_CHECKING:
    from lorelint.lore.anchors.tokens import Lexicon

LEDGER_SUFFIX = "_memory.jsonl"
_PERSONA = "PERSONA_PROMPT.md"


class World(CollectionLookups):
    """A project's NPCs, towns and other units, and the `Context` in which rules read them.

    `today` stands in for every NPC's own. When this state is a change, `base` is the one before it,
    and `disk` gives the work tree if that is not this state itself.
    """

    def __init__(
        self, snapshot: Snapshot, config: Config, today: str | None = None, memo: Memo | None = None
    ) -> None:
        super().__init__(snapshot, config, memo)
        self.today = today
        self.base: World | None = None
        self.disk: Callable[[], World] | None = None
        self.is_date: Callable[[str], bool] = lru_cache(maxsize=1 << 16)(config.settings.calendar.is_date)
        self.amendments_path = join(self.settings.world, "amendments.jsonl")
        self.anchor_folder = join(self.settings.world, "anchors")
        self._values: dict[str, Names] = {}

    @contextmanager
    def recording(self, unit: Unit) -> Iterator[Dependencies]:
        """What the checking of a unit comes to rest on."""
        self.dependencies = Dependencies(unit.paths, set())
        try:
            yield self.dependencies
        finally:
            self.dependencies = None

    def _looked_into(self, folder: Folder | None) -> Folder | None:
        if folder and self.dependencies:
            self.dependencies.paths.add(folder.path)
        return folder

    @lookup
    def values_for(self, target: str) -> Names:
        if "{}" not in target and target != "npc":
            return self.catalogs[target].ids
        if target not in self._values:
            ids = (npc for npc in self._by_id if self.namesakes(npc))
            self._values[target] = Names(ids if target == "npc" else Files(target).find(self))
        return self._values[target]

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

    @property
    def npc_ids(self) -> Names:
        return self.values_for("npc")

    def namesakes(self, npc: str) -> list[Folder]:
        """The NPCs with this id: one, unless two towns have it."""
        return [folder for folder in self._by_id.get(npc, ()) if folder.exists]

    @lookup
    def is_npc(self, npc: str) -> bool:
        folders = self._by_id.get(npc)
        return folders is not None and (folders[0].exists or bool(self.namesakes(npc)))

    @lookup
    def npc(self, npc: str) -> Folder | None:
        return self._looked_into(next(iter(self.namesakes(npc)), None))

    def folder_of(self, path: str) -> Folder | None:
        while path and path not in self._by_path:
            path = parent(path)
        return self._looked_into(self._by_path.get(path))

    @cached_property
    def _ids_by_name(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for folder in self.folders:
            for name in () if folder.is_town else (folder.id, folder.fact("name") or folder.id):
                found.setdefault(tag_key(name), set()).add(folder.id)
        return found

    @lookup
    def npcs_called(self, name: str) -> Set[str]:
        return self._ids_by_name.get(tag_key(name), set())

    @cached_property
    def _owners(self) -> dict[str, Folder]:
        return {name: folder for folder in reversed(self.folders) for name in folder.memory_names}

    @lookup
    def owner_of(self, memory_name: str) -> Folder | None:
        return self._looked_into(self._owners.get(memory_name))

    @cached_property
    def ledgers(self) -> list[File]:
        return [file for file in self.files_of(kinds.LEDGER) if file.path != self.amendments_path]

    @cached_property
    def anchors(self) -> list[File]:
        return self.files_of(kinds.ANCHOR)

    @cached_property
    def lexicon(self) -> "Lexicon | None":
        """It is in one unit with the anchors, so asking for it needs no record."""
        from lorelint.lore.anchors.tokens import Lexicon

        records = self.read_all(self.files_of(kinds.LEXICON))
        if any(fault.rule != "unknown-field" for record in records for fault in record.faults):
            return None
        return Lexicon.of(records[0].fields if records else {})

    def _personas(self) -> Iterator[File]:
        agents = {file.name.removesuffix(LEDGER_SUFFIX) for file in self.ledgers}
        for folder in dict.fromkeys(("agents", join(self.settings.world, "agents"))):
            for agent in sorted(agents):
                if entry := self._list(f"{folder}/{agent}").get(_PERSONA):
                    yield File(f"{folder}/{agent}/{_PERSONA}", _PERSONA, kinds.PERSONA, entry)

    def _collections(self) -> Iterator[Unit]:
        """A unit for each file, in which that file stands once for each collection that has it."""
        by_path: dict[str, list[File]] = {}
        for file in (file for files in self.collection_files.values() for file in files):
            by_path.setdefault(file.path, []).append(file)
        for path, files in by_path.items():
            yield Unit(self, path, [file for file in files if file.kind.collection] or files[:1])

    @cached_property
    def other_units(self) -> list[Unit]:
        """Everything that is not an NPC or a town."""
        units: list[Unit] = [Ledger(self, file.path, [file]) for file in self.ledgers]
        alone = [*self.files_of(kinds.AMENDMENTS), *self._personas()]
        units += [*(Unit(self, file.path, [file]) for file in alone), *self._collections()]
        if anchors := self.anchors + self.files_of(kinds.LEXICON):
            units.append(Unit(self, self.anchor_folder, anchors))
        known = self._by_path
        for path, entry in sorted(self._blocked.items()):
            if path not in known:
                units.append(Unit(self, path, [File(path, base_name(path), kinds.BLOCKED, entry)]))
        return units

    @cached_property
    def _other_units_and_settings(self) -> list[Unit]:
        file = self.settings.file
        return [*self.other_units, *([SettingsUnit(self, file)] if file else ())]

    @property
    def units(self) -> list[Unit]:
        return [*self.folders, *self._other_units_and_settings]

    def units_at(self, paths: list[str]) -> list[Unit]:
        """The units that hold any of these paths, or lie within one."""
        is_wanted = changed_by(paths)
        folders = [folder for folder in self.candidates if is_wanted(folder.path) and folder.exists]
        return [*folders, *(unit for unit in self._other_units_and_settings if is_wanted(unit.path))]

    @cached_property
    def _others_by_file(self) -> dict[str, list[Unit]]:
        found: dict[str, list[Unit]] = {}
        for unit in self._other_units_and_settings:
            for path in {file.path for file in unit.files} or {unit.path}:
                found.setdefault(path, []).append(unit)
        return found

    def units_holding(self, path: str) -> list[Unit]:
        """The units that check the file at a path."""
        folder = self.folder_of(path)
        return [*([folder] if folder and folder.exists else ()), *self._others_by_file.get(path, ())]

    def file(self, path: str) -> File | None:
        """The file at a path, if it is one that lorelint reads."""
        return next(
            (file for unit in self.units_holding(path) for file in unit.files if file.path == path), None
        )

    def has_content(self) -> bool:
        if self.has_attachments():
            return True
        units = (*(folder for folder in self.candidates), *self.other_units)
        return any(not self.config.excludes(file.path) for unit in units for file in unit.files) or any(
            not folder.is_town and not self.config.excludes(folder.soul_path) for folder in self.folders
        )
