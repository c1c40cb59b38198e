"""The units of work: an NPC's or a town's folder, or a group of other files."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain, groupby, islice
from operator import attrgetter
from typing import TYPE_CHECKING

from lorelint.records import kinds
from lorelint.records.read import emptied
from lorelint.records.record import File, Record

if TYPE_CHECKING:
    from lorelint.records.state import State

_BATCH = 256
Wanted = Callable[[str], bool]


class Unit:
    """Files that are checked together. `path` is the folder that holds them, or the one file."""

    def __init__(self, state: "State", path: str, files: list[File] | None = None) -> None:
        self.state, self.path, self.settings = state, path, state.settings
        if files is not None:
            self.files = files

    @cached_property
    def files(self) -> list[File]:
        return []

    @cached_property
    def exists(self) -> bool:
        return True

    @property
    def key(self) -> str:
        """Tells it from the other units, and is the same in every state that has it."""
        return f"{self.files[0].kind.name}:{self.path}"

    @property
    def paths(self) -> set[str]:
        """The files or the folder that it consists of."""
        return {self.path}

    @property
    def has_references(self) -> bool:
        """Whether what it holds can give it a finding because of what another unit holds."""
        return any(file.kind.references or file.kind.collection for file in self.files)

    def size(self) -> int:
        """Roughly how many files' worth of work it is."""
        return len(self.files)

    def read(self, file: File) -> Record:
        return self.state.read(file)

    def records(self, file: File) -> Iterator[Record]:
        return self.state.records(file)

    def owner_of(self, record: Record) -> Record | None:
        """Return the record that a house rule knows as the `owner` of one of this unit's records."""
        return None

    def _rows(self, file: File) -> Iterator[Record]:
        records = self.records(file)
        return chain([next(records, None) or emptied(file)], records)

    def batches(self, is_wanted: Wanted) -> Iterator[list[Record]]:
        """The records to check, in lists that are each of one kind."""
        for kind, files in groupby((file for file in self.files if is_wanted(file.path)), attrgetter("kind")):
            # A log may well be empty, but a table whose records have ids seldom is.
            is_table = kind.format.is_lines and (kind.id or kind.records)
            records = chain.from_iterable(map(self._rows if is_table else self.records, files))
            while batch := list(islice(records, _BATCH)):
                yield batch

    def release(self) -> None:
        """Forgets what was read, so that a large world is never in memory whole."""


class Batch(Unit):
    """Some files of collections, which would each be a unit. `path` is the first's."""

    @property
    def key(self) -> str:
        return "\0".join(f"{file.kind.key}:{file.path}" for file in self.files)

    @property
    def paths(self) -> set[str]:
        return {file.path for file in self.files}


class SettingsUnit(Unit):
    """The settings, held against what they name. They are not content, so this has no `files`."""

    @property
    def key(self) -> str:
        return f"settings:{self.path}"

    def batches(self, is_wanted: Wanted) -> Iterator[list[Record]]:
        if is_wanted(self.path):
            yield [Record(self.path, self.path, kinds.SETTINGS, self.settings.text)]
