"""The units of work: groups of files that are checked together, and whose findings are cached together."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain, groupby, islice
from typing import TYPE_CHECKING

from lorelint.records import kinds
from lorelint.records.read import empty_file_record
from lorelint.records.record import File, Record

if TYPE_CHECKING:
    from lorelint.records.state import State

# A long log is checked so many records at a time, and so is never in memory whole.
_RECORDS_IN_BATCH = 256

Wanted = Callable[[str], bool]
"""A test of whether the file at a path is to be checked."""


class Unit:
    """Files that are checked together. `path` is the folder that holds them, or the one file."""

    def __init__(self, state: "State", path: str, files: list[File] | None = None) -> None:
        self.state = state
        self.path = path
        self.settings = state.settings
        if files is not None:
            self.files = files

    @cached_property
    def files(self) -> list[File]:
        """A subclass that is made without its files finds them here."""
        return []

    @cached_property
    def exists(self) -> bool:
        """False for a unit that stands for a folder with no file in it."""
        return True

    @property
    def key(self) -> str:
        """What tells it from the other units. It is the same in every state that has the unit."""
        return f"{self.files[0].kind.name}:{self.path}"

    @property
    def paths(self) -> set[str]:
        """The files or the folder that it consists of."""
        return {self.path}

    @property
    def has_references(self) -> bool:
        """Return whether it can get a finding because of what another unit holds."""
        return any(file.kind.references or file.kind.collection for file in self.files)

    def size(self) -> int:
        """Return roughly how many files' worth of work it is to check."""
        return len(self.files)

    def read(self, file: File) -> Record:
        """Return one of its files as one record."""
        return self.state.read(file)

    def records(self, file: File) -> Iterator[Record]:
        """Return each record that one of its files holds."""
        return self.state.records(file)

    def owner_of(self, record: Record) -> Record | None:
        """Return the record that a house rule knows as the `owner` of one of this unit's records."""
        return None

    def _records_or_fault(self, file: File) -> Iterator[Record]:
        """Yield a file's records, or else one whose fault says that the file is empty."""
        records = self.records(file)
        first = next(records, None)
        yield first or empty_file_record(file)
        yield from records

    def batches(self, is_wanted: Wanted) -> Iterator[list[Record]]:
        """Yield the records to check, in lists that are each of one kind."""
        wanted = [file for file in self.files if is_wanted(file.path)]
        for kind, files in groupby(wanted, key=lambda file: file.kind):
            read = self.records
            # A log may well be empty, but a table whose records have ids seldom is.
            if kind.format.is_lines and (kind.id or kind.records):
                read = self._records_or_fault
            records = chain.from_iterable(map(read, files))
            while True:
                batch = list(islice(records, _RECORDS_IN_BATCH))
                if not batch:
                    break
                yield batch

    def release(self) -> None:
        """Forget what was read, so that a large project is never in memory whole."""


class Batch(Unit):
    """Several files of collections, which would otherwise each be a unit. `path` is the first one's."""

    @property
    def key(self) -> str:
        """Each file's collection and path, joined by a NUL, which no path can hold."""
        return "\0".join(f"{file.kind.key}:{file.path}" for file in self.files)

    @property
    def paths(self) -> set[str]:
        return {file.path for file in self.files}


class SettingsUnit(Unit):
    """The settings, to be checked against what they name. They are not content, so this has no `files`."""

    @property
    def key(self) -> str:
        return f"settings:{self.path}"

    def batches(self, is_wanted: Wanted) -> Iterator[list[Record]]:
        if is_wanted(self.path):
            yield [Record(self.path, self.path, kinds.SETTINGS, self.settings.text)]
