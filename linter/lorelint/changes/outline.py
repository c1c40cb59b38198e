"""A world cut down to what a change touches, to tell quickly that history has no objection to it."""

from collections.abc import Iterator, Mapping, Set
from functools import cached_property
from typing import IO

from lorelint.packs.world.folders import Folder, World
from lorelint.records.catalog import Catalog
from lorelint.records.config import Config
from lorelint.records.record import File, Record
from lorelint.records.state import Memo, State
from lorelint.records.units import Unit
from lorelint.sources.snapshot import Entry, Snapshot, base_name, join, parent, with_parents


class Only:
    """Some paths of a snapshot, and the folders above them."""

    def __init__(self, under: Snapshot, paths: Set[str]) -> None:
        self._under, self._names = under, dict[str, list[str]]()
        for path in with_parents(paths) - {""}:
            self._names.setdefault(parent(path), []).append(base_name(path))

    def list(self, folder: str) -> Mapping[str, Entry]:
        entries = self._under.list(folder) if folder in self._names else {}
        return {name: entries[name] for name in self._names.get(folder, ()) if name in entries}

    def read(self, path: str) -> bytes:
        return self._under.read(path)

    def open(self, path: str) -> IO[bytes]:
        return self._under.open(path)

    def identity(self, path: str) -> str | None:
        return None


class _Folder(Folder):
    @cached_property
    def memory_names(self) -> dict[str, str]:
        return Folder(self.state, self.path, self.is_town).memory_names


class Outline(State):
    """It lists only the touched files, though any name leads to what it does in the whole world.

    An untouched file can excuse a change, but never be a loss. So if the history rules find nothing between
    two outlines, they find nothing between the worlds.
    """

    def __init__(self, snapshot: Snapshot, config: Config, touched: Set[str], memo: Memo) -> None:
        super().__init__(snapshot, config, memo=memo)
        self._state: State = self
        self._listed = State(Only(snapshot, touched), config)
        self.pack_contents[World.pack] = _OutlineWorld(self, self._listed)

    @cached_property
    def file_units(self) -> list[Unit]:
        return [type(unit)(self._state, unit.path, unit.files) for unit in self._listed.file_units]

    @cached_property
    def collection_files(self) -> dict[str, list[File]]:
        return self._listed.collection_files

    @cached_property
    def attachments(self) -> dict[str, list[File]]:
        return self._listed.attachments

    @cached_property
    def catalogs(self) -> dict[str, Catalog]:
        return State(self.snapshot, self.config).catalogs

    def records(self, file: File) -> Iterator[Record]:
        return self._read_records(file)


class _OutlineWorld(World):
    def __init__(self, state: State, listed: State) -> None:
        super().__init__(state)
        self._listed = listed
        self._named: dict[str, list[Folder]] = {}

    @cached_property
    def candidates(self) -> list[Folder]:
        return [
            _Folder(self.state, each.path, each.is_town, each.files)
            for each in World.of(self._listed).candidates
        ]

    def namesakes(self, npc: str) -> list[Folder]:
        if npc not in self._named:
            top = self.state.settings.world
            paths = {join(top, f"{town}/npcs/{npc}") for town in self.state.snapshot.list(top)}
            found = World.of(State(Only(self.state.snapshot, paths), self.state.config)).candidates
            folders = (Folder(self.state, each.path, False) for each in found if each.id == npc)
            self._named[npc] = [folder for folder in folders if folder.exists]
        return self._named[npc]

    def is_npc(self, npc: str) -> bool:
        return bool(self.namesakes(npc))
