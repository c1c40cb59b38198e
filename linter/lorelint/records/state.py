"""One state of a project: a snapshot of its files, read under one configuration, and only when asked for."""

from collections.abc import Callable, Collection, Iterator, Mapping, MutableMapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from typing import Any, Self

from lorelint import packs
from lorelint.documents.headings import Headings
from lorelint.documents.text import Malformed
from lorelint.pack import Pack
from lorelint.records import globs, kinds, usage
from lorelint.records.catalog import Catalog, Repeats
from lorelint.records.collections import collection_files, is_taken_out
from lorelint.records.config import Config
from lorelint.records.dependencies import Answer, Dependencies, changed_by, lookup
from lorelint.records.kinds import Kind
from lorelint.records.links import LinkTargets, has_links
from lorelint.records.record import File, Record
from lorelint.records.references import Files
from lorelint.records.signs import packs_in_use
from lorelint.records.units import SettingsUnit, Unit
from lorelint.sources.portability import twins
from lorelint.sources.snapshot import Entry, Snapshot, base_name, entry_at, join, parent, within
from lorelint.wording import Names

Memo = MutableMapping[str, tuple[bytes, Record]]
"""By path, a file's bytes and the record that was made of them."""

_ROOT_LOG = "lorelint-amendments.jsonl"
_WORLD_LOG = "amendments.jsonl"
_COLLECTION_LOOKUPS = ("record_ids", "record_path", "record", "repeats_in", "unused_records", "unused_fields")


def is_about_collections(answer: Answer) -> bool:
    """Return whether a recorded answer depends on nothing but the collections' files and the settings."""
    pack, name = answer[:2]
    return not pack and name in _COLLECTION_LOOKUPS


class PackContent:
    """A pack's files in one state. A subclass adds the `@lookup` methods that the pack's rules need."""

    pack: str

    def __init__(self, state: "State") -> None:
        self.state = state

    @classmethod
    def of(cls, state: "State") -> Self:
        """Return the one instance that belongs to a state."""
        content: Self | None = state.pack_contents.get(cls.pack)
        if content is None:
            content = cls(state)
            state.pack_contents[cls.pack] = content
        return content

    @property
    def dependencies(self) -> Dependencies | None:
        return self.state.dependencies

    def folder_units(self) -> Sequence[Unit]:
        """Return the units that are each a whole folder. They may include some that do not exist."""
        return ()

    def folder_of(self, path: str) -> Unit | None:
        """Return the one of the `folder_units` that a path lies in, or is."""
        return None

    def file_units(self) -> Sequence[Unit]:
        """Return the units that consist of files which are known by their paths."""
        return ()

    def has_content(self) -> bool:
        """Return whether there is something to check, even though all of the units' files are excluded."""
        return False

    def holds(self, path: str) -> bool:
        """Return whether a path lies in a folder that is wholly the pack's, so that `infer` skips it."""
        return False

    def ids_by_target(self) -> Mapping[str, Collection[str]]:
        """Return the ids that a collection's references can name, by the word for them in `to`."""
        return {}

    def mistaken_folder_note(self) -> str | None:
        """Return a note for `infer`, if a folder that is read as the pack's looks like an ordinary one."""
        return None

    def explain_no_content(self) -> str:
        """Return a sentence that says where the pack found nothing, or else the empty text."""
        return ""

    def explain_paths(self) -> str:
        """Return a sentence that says at which paths the pack's files belong, or else the empty text."""
        return ""


class State:
    """A project's files and units, and all that a rule may ask about them.

    A rule learns of other files only through the `@lookup` methods. Their answers are recorded in the
    `Dependencies` of the unit that is being checked, so its findings are safe to cache. What is read from
    `snapshot` is not recorded, so a rule reads only its unit's own files there.

    `memo` keeps records from one state to the next, for as long as a file's bytes stay the same.
    """

    pack = ""
    """Marks this class's lookups as the core's."""

    def __init__(
        self,
        snapshot: Snapshot,
        config: Config,
        today: str | None = None,
        memo: Memo | None = None,
        *,
        base: "State | None" = None,
        disk: "Callable[[], State] | None" = None,
    ) -> None:
        self.snapshot = snapshot
        self.config = config
        self.settings = config.settings
        self.today = today
        """A date to use instead of the one that the content gives."""
        self.base = base
        """When this state is a change, the one before it."""
        self.disk = disk
        """When this state is the index, gives the work tree. It is only for hints."""
        self.dependencies: Dependencies | None = None
        self.is_date: Callable[[str], bool] = lru_cache(maxsize=1 << 16)(config.settings.calendar.is_date)
        self.amendment_logs = (_ROOT_LOG, join(self.settings.world, _WORLD_LOG))
        """The paths at which a log of amendments may be. Each one that exists is read and guarded."""
        self.link_targets = LinkTargets(snapshot)
        self.pack_contents: dict[str, Any] = {}
        """By the pack's name, what `PackContent.of` has made."""
        self._memo = memo
        self._blocked: dict[str, Entry] = {}
        self._twins: dict[str, dict[str, str]] = {}
        self._file_values: dict[str, Names] = {}

    # Packs

    @cached_property
    def packs(self) -> tuple[Pack, ...]:
        """The packs whose files or settings this state has."""
        return packs_in_use(self.snapshot, self.settings)

    @cached_property
    def contents(self) -> list[PackContent]:
        """The files of each of `packs`."""
        return [pack.content(self) for pack in self.packs]

    def has_world(self) -> bool:
        """Return whether the settings name a world folder, or a pack has files in the default one."""
        if not self.settings.allows_world:
            return False
        if self.settings.names_world:
            return True
        for content in self.contents:
            for unit in (*content.folder_units(), *content.file_units()):
                if within(unit.path, self.settings.world) and unit.exists:
                    return True
        return False

    # Amendments

    @cached_property
    def amendments_path(self) -> str:
        """The one of `amendment_logs` that new amendments are added to. It need not exist yet."""
        root_log, world_log = self.amendment_logs
        if entry_at(self.snapshot, world_log):
            return world_log
        if entry_at(self.snapshot, root_log) or not self.has_world():
            return root_log
        return world_log

    def _amendment_files(self) -> Iterator[File]:
        for path in self.amendment_logs:
            if self.settings.allows_world:
                # This notes a link or an unreadable folder that may hide the log.
                self.list_folder(parent(path))
            entry = entry_at(self.snapshot, path)
            if entry and entry is not Entry.FOLDER:
                yield File(path, base_name(path), kinds.AMENDMENTS, entry)

    # Listing

    def list_folder(self, folder: str) -> Mapping[str, Entry]:
        """Return a folder's entries. A link or an unreadable folder that hides them is noted."""
        path = folder
        # Go up to the nearest thing that exists, which is what may hide the folder.
        while entry_at(self.snapshot, path) is None:
            path = parent(path)
        entry = entry_at(self.snapshot, path)
        if entry is Entry.LINK or entry is Entry.SUBMODULE:
            self._blocked[path] = entry
        try:
            return self.snapshot.list(folder)
        except Malformed:
            self._blocked[path] = Entry.FOLDER
            return {}

    def _matches(self, kind: Kind) -> list[tuple[str, Entry]]:
        """Return the paths that a kind's patterns match, and note whatever may hide more of them."""
        matches: dict[str, Entry] = {}
        for pattern in kind.files(self.settings):
            for path, entry, is_match in globs.find(self.snapshot, pattern):
                if is_match:
                    matches[path] = entry
                else:
                    self._blocked[path] = entry
        return sorted(matches.items())

    def files_of(self, kind: Kind) -> list[File]:
        return [File(path, base_name(path), kind, entry) for path, entry in self._matches(kind)]

    @cached_property
    def _collection_paths(self) -> dict[str, list[tuple[str, Entry]]]:
        """All that each collection's patterns take, by its `key`. A log of amendments is in none."""
        paths = {}
        for declared, by_ending in self.config.collections:
            # A collection's kinds differ only in format, so any ending gives its patterns and its key.
            kind = by_ending["md"]
            paths[kind.key] = [
                (path, entry)
                for path, entry in self._matches(kind)
                if path not in self.amendment_logs and not is_taken_out(declared, path)
            ]
        return paths

    @cached_property
    def collection_files(self) -> dict[str, list[File]]:
        """The text files of each collection, by its `key`."""
        files = {}
        for _, by_ending in self.config.collections:
            key = by_ending["md"].key
            files[key] = list(collection_files(self.snapshot, by_ending, self._collection_paths[key]))
        return files

    @cached_property
    def attachments(self) -> dict[str, list[File]]:
        """The other files of each append-only collection, such as pictures, by its `key`."""
        attachments = {}
        for declared, by_ending in self.config.collections:
            key = by_ending["md"].key
            if declared.append_only:
                texts = {file.path for file in self.collection_files[key]}
                attachments[key] = [
                    File(path, base_name(path), kinds.UNKNOWN, entry)
                    for path, entry in self._collection_paths[key]
                    if path not in texts
                ]
        return attachments

    def has_attachments(self) -> bool:
        """Return whether history guards any file that a check does not read."""
        return any(
            not self.config.excludes(file.path) for files in self.attachments.values() for file in files
        )

    @cached_property
    def catalogs(self) -> dict[str, Catalog]:
        """Each collection's catalog, by its `key`."""
        catalogs = {}
        for declared, key in zip(self.settings.collections, self.collection_files, strict=True):
            files = [file for file in self.collection_files[key] if file.kind.collection]
            catalogs[key] = Catalog(declared, files, self._read_records, self.config.excludes)
        return catalogs

    # Reading

    def read(self, file: File) -> Record:
        """Return a file as one record."""
        reader = self.config.reader(file.kind)
        # The memo goes by a file's bytes, so it serves only a plain file whose content is read.
        if self._memo is None or file.entry is not Entry.FILE or not file.kind.is_read:
            return reader.file(self.snapshot, file.path, file.name, file.entry)
        try:
            raw = reader.raw(self.snapshot, file.path)
        except Malformed:
            return reader.file(self.snapshot, file.path, file.name, file.entry)
        if file.path in self._memo:
            known_raw, known = self._memo[file.path]
            if known_raw == raw and known.kind is file.kind:
                return known
        record = reader.content(file.path, file.name, raw)
        self._memo[file.path] = (raw, record)
        return record

    def read_all(self, files: list[File]) -> list[Record]:
        """Return files of one kind, each as one record."""
        plain = Entry.FILE
        if self._memo is None and files and all(file.entry is plain for file in files):
            # Reading them all before parsing any is quicker than taking turns.
            read = self.snapshot.read
            content = self.config.reader(files[0].kind).content
            with suppress(Malformed):
                raws = [read(file.path) for file in files]
                return [content(file.path, file.name, raw) for file, raw in zip(files, raws, strict=True)]
        return [self.read(file) for file in files]

    def _read_records(self, file: File) -> Iterator[Record]:
        """Yield the record of a file, or of each of its lines, and after each the records inside it."""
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
        """Return each record that a file holds."""
        if file.kind.collection:
            catalog = self.catalogs.get(file.kind.key)
            if catalog and catalog.files.get(file.path) == file:
                return catalog.records(file)
        return self._read_records(file)

    # Units

    @cached_property
    def folder_units(self) -> list[Unit]:
        """The packs' units that are each a whole folder. Ask one whether it `exists`, which reads it."""
        return [unit for content in self.contents for unit in content.folder_units()]

    def _collection_units(self) -> Iterator[Unit]:
        """Yield a unit for each file, in which that file stands once for each collection that has it."""
        by_path: dict[str, list[File]] = {}
        for files in self.collection_files.values():
            for file in files:
                by_path.setdefault(file.path, []).append(file)
        for path, files in by_path.items():
            readable = [file for file in files if file.kind.collection]
            # A file whose format no collection knows is reported once, however many match it.
            yield Unit(self, path, readable or files[:1])

    @cached_property
    def file_units(self) -> list[Unit]:
        """The units that consist of files which are known by their paths."""
        folder_paths = {unit.path for unit in self.folder_units}
        units = [unit for content in self.contents for unit in content.file_units()]
        for file in self._amendment_files():
            units.append(Unit(self, file.path, [file]))
        units += self._collection_units()
        # All the listing is done by now, so whatever blocked it is known.
        for path, entry in sorted(self._blocked.items()):
            if path not in folder_paths:
                units.append(Unit(self, path, [File(path, base_name(path), kinds.BLOCKED, entry)]))
        return units

    @cached_property
    def _file_units_and_settings(self) -> list[Unit]:
        if self.settings.file is None:
            return self.file_units
        return [*self.file_units, SettingsUnit(self, self.settings.file)]

    @property
    def units(self) -> list[Unit]:
        folders = [unit for unit in self.folder_units if unit.exists]
        return folders + self._file_units_and_settings

    def units_at(self, paths: list[str]) -> list[Unit]:
        """Return the units that hold any of these paths, or lie within one."""
        is_wanted = changed_by(paths)
        folders = [unit for unit in self.folder_units if is_wanted(unit.path) and unit.exists]
        return folders + [unit for unit in self._file_units_and_settings if is_wanted(unit.path)]

    @cached_property
    def _units_by_file(self) -> dict[str, list[Unit]]:
        """The units by the path of each of their files. The settings' unit has none, and is under its own."""
        by_file: dict[str, list[Unit]] = {}
        for unit in self._file_units_and_settings:
            for path in {file.path for file in unit.files} or {unit.path}:
                by_file.setdefault(path, []).append(unit)
        return by_file

    def folder_unit_of(self, path: str) -> Unit | None:
        """Return the one of the `folder_units` that a path lies in, or is."""
        for content in self.contents:
            folder = content.folder_of(path)
            if folder:
                return folder
        return None

    def units_holding(self, path: str) -> list[Unit]:
        """Return the units that check the file at a path."""
        others = self._units_by_file.get(path, [])
        folder = self.folder_unit_of(path)
        if folder and folder.exists:
            return [folder, *others]
        return list(others)

    def file(self, path: str) -> File | None:
        """Return the file at a path, if it is one that lorelint reads."""
        for unit in self.units_holding(path):
            for file in unit.files:
                if file.path == path:
                    return file
        return None

    def has_content(self) -> bool:
        """Return whether there is anything to check or to guard that is not excluded."""
        for unit in (*self.folder_units, *self.file_units):
            if any(not self.config.excludes(file.path) for file in unit.files):
                return True
        return self.has_attachments() or any(content.has_content() for content in self.contents)

    # Lookups

    @contextmanager
    def recording(self, unit: Unit) -> Iterator[Dependencies]:
        """Collect all that the checking of a unit depends on."""
        self.dependencies = Dependencies(unit.paths, set())
        try:
            yield self.dependencies
        finally:
            self.dependencies = None

    def repeat_lookup(self, pack: str, name: str, *arguments: str) -> object:
        """Make a lookup that was recorded in another state."""
        owner = packs.load(pack).content(self) if pack else self
        return getattr(owner, name)(*arguments)

    @lookup
    def entry(self, path: str) -> Entry | None:
        return entry_at(self.snapshot, path)

    def _twins_in(self, folder: str) -> Mapping[str, str]:
        """Do the work of `twins_in`, and cache it, without recording a lookup for each folder above."""
        if folder in self._twins:
            return self._twins[folder]
        by_path = {}
        if folder:
            for path, twin in self._twins_in(parent(folder)).items():
                if within(folder, path):
                    by_path[path] = twin
        with suppress(Malformed):
            for name, twin in twins(self.snapshot.list(folder)).items():
                by_path[join(folder, name)] = join(folder, twin)
        self._twins[folder] = by_path
        return by_path

    @lookup
    def twins_in(self, folder: str) -> Mapping[str, str]:
        """Map each path in a folder, or on the way to it, to one that differs only in letter case."""
        return self._twins_in(folder)

    @lookup
    def file_values(self, pattern: str) -> Names:
        """Return the values that name a file when they stand for the `{}` in a pattern."""
        if pattern not in self._file_values:
            self._file_values[pattern] = Names(Files(pattern).find(self))
        return self._file_values[pattern]

    @lookup
    def record_ids(self, collection: str) -> Names:
        return self.catalogs[collection].ids

    @lookup
    def record_path(self, collection: str, record_id: str) -> str | None:
        """Return the path of the file that holds a record."""
        return self.catalogs[collection].path_of(record_id)

    @lookup
    def record(self, collection: str, record_id: str) -> Record | None:
        """Return a record of a collection, to look inside it."""
        record = self.catalogs[collection].find(record_id)
        # A record's `repr` has only its place, so the answer alone would not show that its fields changed.
        if record and self.dependencies:
            self.dependencies.paths.add(record.path)
        return record

    @lookup
    def repeats_in(self, collection: str, path: str) -> Repeats:
        """Return the values in a file that should be unique, and that an earlier record has too."""
        return self.catalogs[collection].repeats_in(path)

    @lookup
    def wikilink_target(self, folder: str, name: str) -> str | None:
        """Return the file that a wikilink in a folder leads to."""
        return self.link_targets.find(folder, name, is_wiki=True)

    @lookup
    def path_target(self, folder: str, name: str) -> str | None:
        """Return the file or folder that an ordinary link in a folder leads to."""
        return self.link_targets.find(folder, name, is_wiki=False)

    @lookup
    def only_file(self, name: str) -> str | None:
        """Return the one file anywhere that has a name, in any letter case and with or without `.md`."""
        return self.link_targets.only(name)

    @lookup
    def file_names(self) -> Names:
        """Return every file's name, without any `.md`."""
        return self.link_targets.names

    def headings_in(self, path: str) -> Headings | None:
        """Return the headings of a Markdown file that can be read. Their offsets mean nothing."""
        headings = self.link_targets.outline(path)
        # The caller's result depends on that file's content, and through `entry` on its being there.
        if self.dependencies and self.entry(path) is Entry.FILE:
            self.dependencies.paths.add(path)
        return headings

    @lookup
    def unused_patterns(self, collection: str) -> usage.Unused:
        """Return those of a collection's `files` patterns that match nothing."""
        files = self.collection_files[collection] + self.attachments.get(collection, [])
        kept = {file.path for file in files}
        return usage.unused_patterns(self.snapshot, self.catalogs[collection].declared, kept)

    @lookup
    def unused_records(self, collection: str) -> usage.Unused:
        """Return a collection's `records` setting, with a hint, if none of its files has that path."""
        catalog = self.catalogs[collection]
        if not catalog.declared.records:
            return {}
        return usage.unused_records(catalog.declared.records, catalog.all())

    @lookup
    def unused_fields(self, collection: str) -> usage.Unused:
        """Return the fields that the settings name, and that neither the records nor their schema have.

        A value of `frozen_when` that nothing has is given as `field=value`.
        """
        catalog = self.catalogs[collection]
        if not catalog.files:
            return {}
        paths = [path for _, path in usage.named_fields(self.settings, catalog.declared)]
        schema = self.config.schemas.own.get(catalog.declared.schema or "")
        unused_values = usage.unused_frozen_values(catalog.declared, schema, catalog.all())
        return usage.unused_fields(paths, schema, catalog.all()) | unused_values

    def _records_of_kind(self, kind_name: str) -> Iterator[Record]:
        for unit in self.units:
            for file in unit.files:
                if file.kind.name == kind_name:
                    yield self.read(file)

    @lookup
    def unused_added_fields(self, kind_name: str) -> usage.Unused:
        """Return the fields that `[references]` names for a pack's kind of file, and that check nothing.

        A shipped schema gains any field that is named, which files may come to have later. So there, only
        one that looks like a slip for a shipped field counts.
        """
        schema = self.config.schemas.without_added_fields(kind_name)
        paths = [path for path in self.settings.references[kind_name] if not usage.is_writers_own(path)]
        if kind_name not in self.settings.schemas:
            paths = usage.misspelled_fields(paths, schema)
        return usage.unused_fields(paths, schema, self._records_of_kind(kind_name))

    @lookup
    def lacks_markdown(self, collection: str) -> bool:
        """Return whether a collection has files, and none of them has a body."""
        files = self.catalogs[collection].files.values()
        return bool(files) and not any(file.kind.format.has_prose for file in files)
