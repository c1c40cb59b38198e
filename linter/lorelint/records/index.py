"""Who refers to what, across a whole world."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from lorelint.documents.links import links_in
from lorelint.documents.text import Malformed, composed
from lorelint.model import KeyPath
from lorelint.records.links import has_links, link_key, links_in_fields
from lorelint.records.record import File, Record
from lorelint.records.references import Reference, references
from lorelint.records.units import Folder
from lorelint.records.world import World
from lorelint.sources.snapshot import Entry, within


def _may_name(world: World, file: File, npc: str) -> bool:
    """A name beyond ASCII may be in another normal form, and any may be escaped or in another encoding."""
    if file.kind.collection or file.entry is not Entry.FILE or not npc.isascii():
        return True
    try:
        raw = world.snapshot.read(file.path)
    except Malformed:
        return True
    return npc.encode() in raw or b"\\" in raw or b"\0" in raw


def referrers(world: World, about: Folder | None) -> Iterator[File]:
    """The files that can hold references, less those that surely have none into the folder `about`."""
    for unit in world.units:
        for file in unit.files:
            if file.kind.references and (not about or unit is about or _may_name(world, file, about.id)):
                yield file


def linking_files(world: World) -> dict[str, File]:
    """The files whose links count, by path."""
    files = (file for catalog in world.catalogs.values() for file in catalog.files.values())
    return {file.path: file for file in files if has_links(file.kind) and file.entry is Entry.FILE}


class ReferenceIndex:
    """The references in fields, and the links in bodies.

    It reads the `referrers` once. `damaged` are the records whose references cannot all be read.
    """

    def __init__(self, world: World, about: Folder | None = None) -> None:
        self._world = world
        self._by_path: dict[str, list[Reference]] = {}
        self._fields: set[tuple[str, KeyPath]] = set()
        self.damaged: list[Record] = []
        self.pathless: list[Reference] = []
        """The references that name something of which no one can say where it would be."""
        self.unread: list[str] = []
        """Once links have been asked for, the files whose own could not be read."""
        for record in (record for file in referrers(world, about) for record in world.records(file)):
            if record.is_damaged:
                self.damaged.append(record)
            for reference in references(record, invalid_too=True):
                self._fields.add((record.path, (*record.keys, *reference.keys)))
                if (path := reference.path_in(world)) is not None:
                    self._by_path.setdefault(composed(path), []).append(reference)
                else:
                    self.pathless.append(reference)

    def to(self, path: str) -> list[Reference]:
        """The references that lead to a file, or to an NPC's folder."""
        return self._by_path.get(composed(path), [])

    def into(self, folder: str) -> Iterator[tuple[str, Reference]]:
        """The references that lead to a folder or to anything in it, each with the path that it leads to."""
        folder = composed(folder)
        for path, found in self._by_path.items():
            if within(path, folder):
                yield from ((path, reference) for reference in found)

    def is_reference(self, path: str, keys: KeyPath) -> bool:
        """Whether the settings say what a field names."""
        return (path, keys) in self._fields

    @cached_property
    def _linking(self) -> dict[str, File]:
        return linking_files(self._world)

    @cached_property
    def _by_link(self) -> dict[str, set[str]]:
        """A file is also under its own name, since its links depend on where it is."""
        found: dict[str, set[str]] = {}
        for path, file in self._linking.items():
            record = next(self._world.records(file))
            if record.has_fault("unreadable-file"):
                self.unread.append(path)
                continue
            links = links_in(record.text, record.body_start)
            links += (link for *_, link in links_in_fields(record.data))
            for name in (path, *(link.name for link in links)):
                found.setdefault(link_key(name), set()).add(path)
        return found

    def linking(self, paths: Iterable[str]) -> list[File]:
        """The files with a link that may lead elsewhere if something comes or goes at one of these paths."""
        found = {source for key in set(map(link_key, paths)) for source in self._by_link.get(key, ())}
        return [self._linking[source] for source in sorted(found)]

    def add_links(self, source: str, paths: Iterable[str]) -> None:
        """Notes that a file may now link to these paths."""
        for key in map(link_key, paths):
            self._by_link.setdefault(key, set()).add(source)
