"""A collection as a whole: which record has which id, and which values repeat."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from lorelint.documents.field_path import FieldPath
from lorelint.documents.text import composed
from lorelint.model import KeyPath, Place
from lorelint.records.record import File, Record
from lorelint.settings import Collection
from lorelint.wording import Names

_MOST_KEPT = 40_000_000
"""Roughly how many bytes of records a catalog keeps, of files that hold one each."""


class Repeat(NamedTuple):
    """The fields of a record whose values an earlier one has, and where that one has them."""

    keys: tuple[KeyPath, ...]
    first_path: str
    first_line: int
    first_label: str | None


class Repeats(dict[object, list[Repeat]]):
    """Those of one file, by each record's `position`. All its records ask, so they are spelled once."""

    @cached_property
    def _spelled(self) -> str:
        return repr(Names(map(repr, self.items()))) if self else ""

    def __repr__(self) -> str:
        return self._spelled


_NO_REPEATS = Repeats()


def _unique_values(record: Record, fields: list[FieldPath]) -> Iterator[tuple[tuple[KeyPath, ...], object]]:
    """Each value of one field, or the one combination of several."""
    if len(fields) == 1:
        for keys, value in fields[0].values(record.fields):
            if value is not None:
                yield (keys,), record.as_text(keys, value)
        return
    found = [list(_unique_values(record, [each])) for each in fields]
    if all(found):
        yield tuple(each[0][0][0] for each in found), tuple(tuple(text for _, text in each) for each in found)


class _Survey(NamedTuple):
    """What one pass through a collection finds. A `File` stands for its one record."""

    by_id: dict[str, File | Record]
    repeats: dict[str, Repeats]


class Catalog:
    """Files are read only when a question needs what they hold, and then kept while there is room."""

    def __init__(
        self,
        declared: Collection,
        files: list[File],
        read: Callable[[File], Iterator[Record]],
        is_excluded: Callable[[str], bool],
    ) -> None:
        self.declared, self.files = declared, {file.path: file for file in files}
        self._read, self._is_excluded = read, is_excluded
        self._kept: dict[str, list[Record]] = {}
        self._room = _MOST_KEPT
        self.is_by_file_name = declared.id is None and declared.records is None

    def records(self, file: File, keep: bool = False) -> Iterator[Record]:
        if (found := self._kept.get(file.path)) is None:
            declared = self.declared
            if not (keep or declared.id or declared.unique or declared.records):
                return self._read(file)
            found = list(self._read(file))
            if keep or self._room > 0 or not file.kind.is_one_record:
                self._kept[file.path] = found
                self._room -= 2 * len(found[0].text) + 1000 if found else 0
        return iter(found)

    def all(self) -> Iterator[Record]:
        return (record for file in self.files.values() for record in self.records(file))

    def _record(self, holder: File | Record) -> Record:
        return next(self.records(holder, keep=True)) if isinstance(holder, File) else holder

    def _ids_written_in(self, damaged: Record) -> Iterator[str]:
        """Otherwise one slip in a file would also be reported at all that refers to it."""
        key = re.escape((self.declared.id or "").rpartition(".")[2])
        for written in re.findall(rf"""\b{key}["']?[ \t]*[:=][ \t]*["']?([^"'\n,}}#]+)""", damaged.text):
            yield composed(written.strip())

    @cached_property
    def _survey(self) -> _Survey:
        declared, (by_id, repeats) = self.declared, (survey := _Survey({}, {}))
        uniques = [
            (list(map(FieldPath.of, names)), dict[object, tuple[File | Record, KeyPath]]())
            for names in dict.fromkeys((*([(declared.id,)] if declared.id else ()), *declared.unique))
        ]
        for path, file in self.files.items():
            for record in self.records(file):
                holder = record if path in self._kept else file
                if (name := record.id) is not None:
                    by_id.setdefault(name, holder)
                elif record.is_damaged and declared.id:
                    for name in self._ids_written_in(record):
                        by_id.setdefault(name, holder)
                for fields, first in uniques if record.fields and not self._is_excluded(path) else ():
                    for keys, value in _unique_values(record, fields):
                        earlier, its_keys = first.setdefault(value, (holder, keys[0]))
                        if earlier is not holder:
                            other = self._record(earlier)
                            repeat = Repeat(keys, other.path, other.line_of(Place(its_keys)), other.label)
                            repeats.setdefault(path, Repeats()).setdefault(record.position, []).append(repeat)
        return survey

    @cached_property
    def _by_id(self) -> Mapping[str, File | Record]:
        if self.is_by_file_name:
            return {file.id: file for file in reversed(self.files.values())}
        return self._survey.by_id

    @cached_property
    def ids(self) -> Names:
        return Names(sorted(self._by_id))

    def path_of(self, name: str) -> str | None:
        return found.path if (found := self._by_id.get(name)) else None

    def find(self, name: str) -> Record | None:
        found = self._by_id.get(name)
        return next(self.records(found, keep=True), None) if isinstance(found, File) else found

    def repeats_in(self, path: str) -> Repeats:
        return self._survey.repeats.get(path, _NO_REPEATS)
