"""One state of a project, under one configuration. Everything is listed and read only when asked for."""

from collections.abc import Callable, Iterator, Mapping, MutableMapping, Set
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from lorelint.documents.headings import Headings
from lorelint.documents.text import Malformed
from lorelint.lore.fading import tag_key
from lorelint.lore.names import is_left_alone
from lorelint.records import globs, kinds, usage
from lorelint.records.catalog import Catalog, Repeats
from lorelint.records.collections import collection_files
from lorelint.records.config import Config
from lorelint.records.dependencies import Dependencies, changed_by, lookup
from lorelint.records.kinds import Kind
from lorelint.records.ledger import Ledger
from lorelint.records.links import LinkTargets, has_links
from lorelint.records.record import File, Record
from lorelint.records.references import Files
from lorelint.records.units import Folder, SettingsUnit, Unit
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
from lorelint.wording import Names

if TYPE_CHECKING:
    from lorelint.lore.anchors.tokens import Lexicon

LEDGER_SUFFIX = "_memory.jsonl"
_PERSONA = "PERSONA_PROMPT.md"
Memo = MutableMapping[str, tuple[bytes, Record]]


def is_about_collections(answer: str) -> bool:
    """Whether a recorded answer rests on nothing but the collections' files and the configuration."""
    name, _, text = answer.split("\0", 2)
    if name == "values_for":
        return "{}" not in text and text != "npc"
    return name in ("record_path", "record", "repeats_in", "unused_records", "unused_fields")


class World:
    """A project's files as records, and the `Context` in which rules read them.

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
        self.dependencies: Dependencies | None = None
        self.is_date: Callable[[str], bool] = lru_cache(maxsize=1 << 16)(config.settings.calendar.is_date)
        self.amendments_path = join(self.settings.world, "amendments.jsonl")
        self.anchor_folder = join(self.settings.world, "anchors")
        self._blocked: dict[str, Entry] = {}
        self._values: dict[str, Names] = {}
        self._twins: dict[str, dict[str, str]] = {}
        self.link_targets = LinkTargets(snapshot)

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

    def _read_records(self, file: File) -> Iterator[Record]:
        if file.kind.format.is_lines:
            for record in self.config.reader(file.kind).lines(self.snapshot, file.path, file.entry):
                yield record
                yield from record.items
            return
        record = self.read(file)
        if has_links(file.kind):
            self.link_targets.note(record)
        yield record
        yield from record.items

    def records(self, file: File) -> Iterator[Record]:
        catalog = self.catalogs.get(file.kind.key) if file.kind.collection else None
        return (
            catalog.records(file)
            if catalog and catalog.files.get(file.path) == file
            else self._read_records(file)
        )

    @lookup
    def values_for(self, target: str) -> Names:
        if "{}" not in target and target != "npc":
            return self.catalogs[target].ids
        if target not in self._values:
            ids = (npc for npc in self._by_id if self.namesakes(npc))
            self._values[target] = Names(ids if target == "npc" else Files(target).find(self))
        return self._values[target]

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

    def _matches(self, kind: Kind) -> list[tuple[str, Entry]]:
        found: dict[str, Entry] = {}
        for pattern in kind.files(self.settings):
            for path, entry, is_match in globs.find(self.snapshot, pattern):
                (found if is_match else self._blocked)[path] = entry
        return sorted(found.items())

    def files_of(self, kind: Kind) -> list[File]:
        return [File(path, base_name(path), kind, entry) for path, entry in self._matches(kind)]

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

    @cached_property
    def collection_files(self) -> dict[str, list[File]]:
        """By each collection's `key`."""
        found = {}
        for declared, by_ending in self.config.collections:
            kind = next(iter(by_ending.values()))
            found[kind.key] = list(collection_files(self.snapshot, declared, by_ending, self._matches(kind)))
        return found

    @cached_property
    def catalogs(self) -> dict[str, Catalog]:
        """By each collection's `key`."""
        return {
            key: Catalog(
                declared,
                [file for file in files if file.kind.collection],
                self._read_records,
                self.config.excludes,
            )
            for declared, (key, files) in zip(
                self.settings.collections, self.collection_files.items(), strict=True
            )
        }

    @lookup
    def record_path(self, address: str) -> str | None:
        collection, _, name = address.partition("/")
        return self.catalogs[collection].path_of(name)

    @lookup
    def record(self, address: str) -> Record | None:
        collection, _, name = address.partition("/")
        found = self.catalogs[collection].find(name)
        if found and self.dependencies:
            self.dependencies.paths.add(found.path)
        return found

    @lookup
    def repeats_in(self, address: str) -> Repeats:
        collection, _, path = address.partition("/")
        return self.catalogs[collection].repeats_in(path)

    @lookup
    def wikilink_target(self, address: str) -> str | None:
        folder, _, name = address.partition("\0")
        return self.link_targets.find(folder, name, is_wiki=True)

    @lookup
    def path_target(self, address: str) -> str | None:
        folder, _, name = address.partition("\0")
        return self.link_targets.find(folder, name, is_wiki=False)

    @lookup
    def only_file(self, name: str) -> str | None:
        return self.link_targets.only(name)

    @lookup
    def file_names(self, _: str) -> Names:
        return self.link_targets.names

    def headings_in(self, path: str) -> Headings | None:
        headings = self.link_targets.outline(path)
        if self.dependencies and self.entry(path) is Entry.FILE:
            self.dependencies.paths.add(path)
        return headings

    @lookup
    def unused_patterns(self, collection: str) -> usage.Unused:
        kept = {file.path for file in self.collection_files[collection]}
        return usage.unused_patterns(self.snapshot, self.catalogs[collection].declared, kept)

    @lookup
    def unused_records(self, collection: str) -> usage.Unused:
        catalog = self.catalogs[collection]
        return usage.unused_records(path, catalog.all()) if (path := catalog.declared.records) else {}

    @lookup
    def unused_fields(self, collection: str) -> usage.Unused:
        catalog = self.catalogs[collection]
        paths = [path for _, path in usage.named_fields(self.settings, catalog.declared)]
        schema = self.config.schemas.own.get(catalog.declared.schema or "")
        states = usage.unused_states(catalog.declared, schema, catalog.all())
        return usage.unused_fields(paths, schema, catalog.all()) | states if catalog.files else {}

    @lookup
    def lacks_markdown(self, collection: str) -> bool:
        files = self.catalogs[collection].files.values()
        return bool(files) and not any(file.kind.format.has_prose for file in files)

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
        units = (*(folder for folder in self.candidates), *self.other_units)
        return any(not self.config.excludes(file.path) for unit in units for file in unit.files) or any(
            not folder.is_town and not self.config.excludes(folder.soul_path) for folder in self.folders
        )
