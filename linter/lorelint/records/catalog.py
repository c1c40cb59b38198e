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

_Holder = File | Record
"""A record. One that is not kept in memory is stood for by its file, in which it is the only record."""


class RepeatedFields(NamedTuple):
    """The fields of a record whose values an earlier one has, and where that one has them."""

    keys: tuple[KeyPath, ...]
    first_path: str
    first_line: int
    first_label: str | None


class Repeats(dict[object, list[RepeatedFields]]):
    """The repeats in one file, by each record's `position`.

    A lookup takes its `repr` for each of the file's records, so that is a digest which is made once.
    """

    @cached_property
    def _digest(self) -> str:
        if not self:
            return ""
        return repr(Names(map(repr, self.items())))

    def __repr__(self) -> str:
        return self._digest


_NO_REPEATS = Repeats()


def _texts_at(record: Record, field: FieldPath) -> Iterator[tuple[KeyPath, str]]:
    """Yield each valid value of a field as text, with its key path. A null does not count."""
    for keys, value in field.values(record.fields):
        if value is not None:
            yield keys, record.as_text(keys, value)


class _UniqueIndex:
    """The values of one field, or one combination of fields, that must not repeat in a collection."""

    def __init__(self, field_names: tuple[str, ...]) -> None:
        self._fields = [FieldPath.of(name) for name in field_names]
        self.first_uses: dict[object, tuple[_Holder, KeyPath]] = {}
        """By value, the first record that has it, and where."""

    def values(self, record: Record) -> Iterator[tuple[tuple[KeyPath, ...], object]]:
        """Yield the key paths and the value of each thing in a record that must not repeat.

        One field gives each of its values, such as each item of a list. Several fields give one combined
        value, or none if any of them is missing.
        """
        if len(self._fields) == 1:
            for keys, text in _texts_at(record, self._fields[0]):
                yield (keys,), text
            return
        key_paths = []
        combination = []
        for field in self._fields:
            texts = dict(_texts_at(record, field))
            if not texts:
                return
            key_paths.append(next(iter(texts)))
            combination.append(tuple(texts.values()))
        yield tuple(key_paths), tuple(combination)


class _Survey(NamedTuple):
    """What one pass through a collection finds."""

    by_id: dict[str, _Holder]
    repeats_by_path: dict[str, Repeats]


class Catalog:
    """A collection's records. Files are read when a question needs them, and kept while there is room."""

    def __init__(
        self,
        declared: Collection,
        files: list[File],
        read: Callable[[File], Iterator[Record]],
        is_excluded: Callable[[str], bool],
    ) -> None:
        self.declared = declared
        self.files = {file.path: file for file in files}
        self.is_by_file_name = declared.id is None and declared.records is None
        self._read = read
        self._is_excluded = is_excluded
        self._reads_files_twice = bool(declared.id or declared.unique or declared.records)
        self._kept: dict[str, list[Record]] = {}
        self._room = _MOST_KEPT

    def records(self, file: File, keep: bool = False) -> Iterator[Record]:
        """Return a file's records. With `keep`, they stay in memory even if there is no room."""
        if file.path in self._kept:
            return iter(self._kept[file.path])
        if not keep and not self._reads_files_twice:
            return self._read(file)
        records = list(self._read(file))
        # A file of many records is always kept, since one of them cannot be read again alone.
        if keep or self._room > 0 or not file.kind.is_one_record:
            self._kept[file.path] = records
            if records:
                # A rough estimate of the bytes that the parsed file takes in memory.
                self._room -= 2 * len(records[0].text) + 1000
        return iter(records)

    def all(self) -> Iterator[Record]:
        """Yield the records of every file."""
        for file in self.files.values():
            yield from self.records(file)

    def _ids_written_in(self, unreadable: Record) -> Iterator[str]:
        """Yield what look like ids in a file that cannot be parsed.

        Without them, one mistake in a file would also be reported at everything that refers to it.
        """
        if not self.declared.id:
            return
        # Of a path such as `meta.id`, only the last name stands beside the value.
        key = re.escape(self.declared.id.rpartition(".")[2])
        # The key, `:` or `=`, and then a value up to a quote, a comma, a brace, a comment or the line's end.
        pattern = rf"""\b{key}["']?[ \t]*[:=][ \t]*["']?([^"'\n,}}#]+)"""
        for written in re.findall(pattern, unreadable.text):
            yield composed(written.strip())

    def _unique_indexes(self) -> list[_UniqueIndex]:
        """Return an empty index for the `id`, and one for each other entry of `unique`."""
        combinations = list(self.declared.unique)
        if self.declared.id:
            combinations.insert(0, (self.declared.id,))
        return [_UniqueIndex(field_names) for field_names in dict.fromkeys(combinations)]

    def _note_repeats(self, record: Record, holder: _Holder, index: _UniqueIndex, survey: _Survey) -> None:
        """Add a record's values to an index, and note in the survey those that an earlier record has."""
        for key_paths, value in index.values(record):
            first, first_keys = index.first_uses.setdefault(value, (holder, key_paths[0]))
            if first is holder:
                continue
            if isinstance(first, File):
                first = next(self.records(first, keep=True))
            repeat = RepeatedFields(key_paths, first.path, first.line_of(Place(first_keys)), first.label)
            repeats = survey.repeats_by_path.setdefault(record.path, Repeats())
            repeats.setdefault(record.position, []).append(repeat)

    @cached_property
    def _survey(self) -> _Survey:
        """Read every record once, to find the first that has each id and those that repeat unique fields."""
        survey = _Survey({}, {})
        indexes = self._unique_indexes()
        for path, file in self.files.items():
            is_excluded = self._is_excluded(path)
            for record in self.records(file):
                holder = record if path in self._kept else file
                record_id = record.id
                if record_id is not None:
                    survey.by_id.setdefault(record_id, holder)
                elif record.has_unreadable_part:
                    for written_id in self._ids_written_in(record):
                        survey.by_id.setdefault(written_id, holder)
                if record.fields and not is_excluded:
                    for index in indexes:
                        self._note_repeats(record, holder, index, survey)
        return survey

    @cached_property
    def _by_id(self) -> Mapping[str, _Holder]:
        """The first record that has each id."""
        if self.is_by_file_name:
            # Reversed, so that the first file with a name overwrites the later ones.
            return {file.id: file for file in reversed(self.files.values())}
        return self._survey.by_id

    @cached_property
    def ids(self) -> Names:
        return Names(sorted(self._by_id))

    def path_of(self, record_id: str) -> str | None:
        """Return the path of the file that holds the first record with an id."""
        holder = self._by_id.get(record_id)
        if holder is None:
            return None
        return holder.path

    def find(self, record_id: str) -> Record | None:
        """Return the first record with an id."""
        holder = self._by_id.get(record_id)
        if isinstance(holder, File):
            return next(self.records(holder, keep=True), None)
        return holder

    def repeats_in(self, path: str) -> Repeats:
        """Return the values in a file that should be unique, and that an earlier record has too."""
        return self._survey.repeats_by_path.get(path, _NO_REPEATS)
