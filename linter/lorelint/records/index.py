"""Who refers to what, across a whole world."""

from collections.abc import Iterator

from lorelint.documents.text import Malformed, composed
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


class ReferenceIndex:
    """Reads the `referrers` once. `damaged` are the records whose references cannot all be read."""

    def __init__(self, world: World, about: Folder | None = None) -> None:
        self._by_path: dict[str, list[Reference]] = {}
        self.damaged: list[Record] = []
        for record in (record for file in referrers(world, about) for record in world.records(file)):
            if record.is_damaged:
                self.damaged.append(record)
            for reference in references(record, invalid_too=True):
                if (path := reference.path_in(world)) is not None:
                    self._by_path.setdefault(composed(path), []).append(reference)

    def to(self, path: str) -> list[Reference]:
        """The references that lead to a file, or to an NPC's folder."""
        return self._by_path.get(composed(path), [])

    def into(self, folder: str) -> Iterator[tuple[str, Reference]]:
        """The references that lead to a folder or to anything in it, each with the path that it leads to."""
        folder = composed(folder)
        for path, found in self._by_path.items():
            if within(path, folder):
                yield from ((path, reference) for reference in found)
