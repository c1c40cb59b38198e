"""A collection as a whole: which record has which id, and which values repeat."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from lorelint.documents.field_path import FieldPath
from lorelint.documents.text import composed
from lorelint.model import KeyPath, Place
from lorelint.records.record import File, Record
from lorelint.settings import Collection
from lorelint.wording import Names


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


def _unique_values(record: Record, fields: list[FieldPath]) -> Iterator[tuple[tuple[KeyPath, ...], object]]:
    """Each value of one field, or the one combination of several."""
    found = [
        [
            (keys, record.as_text(keys, value))
            for keys, value in each.values(record.fields)
            if value is not None
        ]
        for each in fields
    ]
    if len(fields) == 1:
        yield from (((keys,), text) for keys, text in found[0])
    elif all(found):
        yield tuple(each[0][0] for each in found), tuple(tuple(text for _, text in each) for each in found)


class Catalog:
    """Files are read only when a question needs what they hold, and then once."""

    def __init__(
        self, declared: Collection, files: list[File], read: Callable[[File], Iterator[Record]]
    ) -> None:
        self.declared, self.files, self._read = declared, {file.path: file for file in files}, read
        self._kept: dict[str, list[Record]] = {}
        self.is_by_file_name = declared.id is None and declared.records is None

    def records(self, file: File, keep: bool = False) -> Iterator[Record]:
        declared = self.declared
        if file.path not in self._kept:
            if not (keep or declared.id or declared.unique or declared.records):
                return self._read(file)
            self._kept[file.path] = list(self._read(file))
        return iter(self._kept[file.path])

    def all(self) -> Iterator[Record]:
        return (record for file in self.files.values() for record in self.records(file))

    @cached_property
    def _by_id(self) -> dict[str, File | Record]:
        found: dict[str, File | Record] = {}
        for each in self.files.values() if self.is_by_file_name else self.all():
            if (name := each.id) is not None:
                found.setdefault(name, each)
            elif isinstance(each, Record) and each.is_damaged and self.declared.id:
                # Otherwise one slip in a file would also be reported at all that refers to it.
                key = re.escape(self.declared.id.rpartition(".")[2])
                for written in re.findall(rf"""\b{key}["']?[ \t]*[:=][ \t]*["']?([^"'\n,}}#]+)""", each.text):
                    found.setdefault(composed(written.strip()), each)
        return found

    @cached_property
    def ids(self) -> Names:
        return Names(sorted(self._by_id))

    def path_of(self, name: str) -> str | None:
        return found.path if (found := self._by_id.get(name)) else None

    def find(self, name: str) -> Record | None:
        found = self._by_id.get(name)
        return next(self.records(found, keep=True), None) if isinstance(found, File) else found

    def repeats(self, is_excluded: Callable[[str], bool]) -> dict[str, Repeats]:
        """By path."""
        declared, found = self.declared, dict[str, Repeats]()
        records = [record for record in self.all() if record.fields and not is_excluded(record.path)]
        for names in dict.fromkeys((*([(declared.id,)] if declared.id else ()), *declared.unique)):
            fields, first = list(map(FieldPath.of, names)), dict[object, tuple[Record, KeyPath]]()
            for record in records:
                for keys, value in _unique_values(record, fields):
                    other, its_keys = first.setdefault(value, (record, keys[0]))
                    if other is not record:
                        repeat = Repeat(keys, other.path, other.line_of(Place(its_keys)), other.label)
                        found.setdefault(record.path, Repeats()).setdefault(record.position, []).append(
                            repeat
                        )
        return found
