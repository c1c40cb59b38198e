"""What can be asked of a project's collections, and of the files that their links lead to."""

from collections.abc import Iterator
from functools import cached_property

from lorelint.documents.headings import Headings
from lorelint.records import kinds, usage
from lorelint.records.catalog import Catalog, Repeats
from lorelint.records.collections import collection_files, is_taken_out
from lorelint.records.config import Config
from lorelint.records.dependencies import lookup
from lorelint.records.links import LinkTargets, has_links
from lorelint.records.project_files import Memo, ProjectFiles
from lorelint.records.record import File, Record
from lorelint.sources.snapshot import (
    Entry,
    Snapshot,
    base_name,
)
from lorelint.wording import Names


def is_about_collections(answer: str) -> bool:
    """Whether a recorded answer rests on nothing but the collections' files and the configuration."""
    name, _, text = answer.split("\0", 2)
    if name == "values_for":
        return "{}" not in text and text != "npc"
    return name in ("record_path", "record", "repeats_in", "unused_records", "unused_fields")


class CollectionLookups(ProjectFiles):
    """The part of a `World` that knows its collections. `Context` says what each lookup answers."""

    def __init__(self, snapshot: Snapshot, config: Config, memo: Memo | None) -> None:
        super().__init__(snapshot, config, memo)
        self.link_targets = LinkTargets(snapshot)

    @cached_property
    def _taken(self) -> dict[str, list[tuple[str, Entry]]]:
        """All that each collection's patterns take, by its `key`."""
        found = {}
        for declared, by_ending in self.config.collections:
            kind = by_ending["md"]
            matches = self._matches(kind)
            found[kind.key] = [(path, entry) for path, entry in matches if not is_taken_out(declared, path)]
        return found

    @cached_property
    def collection_files(self) -> dict[str, list[File]]:
        """The text files of each collection, by its `key`."""
        found = {}
        for _, by_ending in self.config.collections:
            key = by_ending["md"].key
            found[key] = list(collection_files(self.snapshot, by_ending, self._taken[key]))
        return found

    @cached_property
    def attachments(self) -> dict[str, list[File]]:
        """The other files of each append-only collection, such as pictures, by its `key`."""
        found = {}
        for declared, by_ending in self.config.collections:
            key = by_ending["md"].key
            if declared.append_only:
                texts = {file.path for file in self.collection_files[key]}
                found[key] = [
                    File(path, base_name(path), kinds.UNKNOWN, entry)
                    for path, entry in self._taken[key]
                    if path not in texts
                ]
        return found

    def has_attachments(self) -> bool:
        """Return whether history guards any file that a check does not read."""
        return any(
            not self.config.excludes(file.path) for files in self.attachments.values() for file in files
        )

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
        files = self.collection_files[collection] + self.attachments.get(collection, [])
        kept = {file.path for file in files}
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
