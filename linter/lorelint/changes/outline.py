"""A state cut down to the files that a change touches, to tell quickly that history has no objection.

On a long history of small commits to a large project, it saves `audit` about a third of its time.
"""

from collections.abc import Iterator, Mapping, Set
from functools import cached_property
from typing import IO

from lorelint.changes.change import Change
from lorelint.pack import Pack
from lorelint.records.catalog import Catalog
from lorelint.records.config import Config
from lorelint.records.record import File, Record
from lorelint.records.state import Memo, State
from lorelint.records.units import Unit
from lorelint.sources.snapshot import Entry, Snapshot, base_name, parent, with_parents


class PartialSnapshot:
    """A snapshot that lists only some paths of another, and the folders above them."""

    def __init__(self, whole: Snapshot, paths: Set[str]) -> None:
        self._whole = whole
        self._names_by_folder: dict[str, list[str]] = {}
        # The empty path is the root, which is listed in no folder.
        for path in with_parents(paths) - {""}:
            self._names_by_folder.setdefault(parent(path), []).append(base_name(path))

    def list(self, folder: str) -> Mapping[str, Entry]:
        if folder not in self._names_by_folder:
            return {}
        entries = self._whole.list(folder)
        return {name: entries[name] for name in self._names_by_folder[folder] if name in entries}

    def read(self, path: str) -> bytes:
        return self._whole.read(path)

    def open(self, path: str) -> IO[bytes]:
        return self._whole.open(path)

    def identity(self, path: str) -> str | None:
        return None


class Outline(State):
    """A state whose units hold only the touched files, while a reference still finds any file.

    An untouched file can excuse a change, but never be a loss. So if the history rules find nothing between
    two outlines, they find nothing between the whole states.
    """

    def __init__(self, snapshot: Snapshot, listed: State, packs: tuple[Pack, ...], memo: Memo) -> None:
        """Make the outline of `snapshot`, given the state `listed` of just its touched files."""
        super().__init__(snapshot, listed.config, memo=memo)
        self._listed = listed
        self.packs = packs
        for pack in packs:
            content = pack.outline(self, self._listed)
            self.pack_contents[content.pack] = content

    @cached_property
    def file_units(self) -> list[Unit]:
        return [type(unit)(self, unit.path, unit.files) for unit in self._listed.file_units]

    @cached_property
    def collection_files(self) -> dict[str, list[File]]:
        return self._listed.collection_files

    @cached_property
    def attachments(self) -> dict[str, list[File]]:
        return self._listed.attachments

    @cached_property
    def catalogs(self) -> dict[str, Catalog]:
        """The whole state's catalogs, since they are what references are looked up in."""
        return State(self.snapshot, self.config).catalogs

    def records(self, file: File) -> Iterator[Record]:
        """Read a file directly. To go through its catalog would list the whole collection."""
        return self._read_records(file)


def outline_change(
    old_files: Snapshot,
    new_files: Snapshot,
    config: Config,
    touched: Set[str],
    old_memo: Memo,
    new_memo: Memo,
) -> Change:
    """Return the change between the outlines of two snapshots."""
    old_listed = State(PartialSnapshot(old_files, touched), config)
    new_listed = State(PartialSnapshot(new_files, touched), config)
    # Both need the same packs. If only one were cut down, the other's untouched files would look new.
    packs = tuple(dict.fromkeys([*old_listed.packs, *new_listed.packs]))
    base = Outline(old_files, old_listed, packs, old_memo)
    head = Outline(new_files, new_listed, packs, new_memo)
    return Change(base, head, touched)
