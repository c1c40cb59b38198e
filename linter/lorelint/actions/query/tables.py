"""A project's files as tables: one for each named collection, those of the packs, and `links`."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

from lorelint.actions.skipped import OnSkip, is_readable
from lorelint.documents.links import links_in
from lorelint.model import KeyPath, Place
from lorelint.records.catalog import Catalog
from lorelint.records.kinds import Kind
from lorelint.records.links import links_in_fields
from lorelint.records.record import Record
from lorelint.records.references import Reference, references, spec_at
from lorelint.records.state import State
from lorelint.rules.collections.bodies import destination
from lorelint.sources.snapshot import Entry

RECORD_COLUMNS = ("path", "id", "body")


class Row(NamedTuple):
    """A value for each of a table's own `columns`, and the fields that get columns after those."""

    values: tuple[object, ...]
    fields: Mapping[str, object] = {}


class TableSource(NamedTuple):
    """A table that has not been read yet."""

    name: str
    columns: tuple[str, ...]
    read: Callable[[OnSkip], Iterator[Row]]
    declared_fields: Sequence[str] = ()
    """The fields that get a column even if no record has them."""
    examples: Sequence[str] = ()
    has_fields: bool = True
    collection: str | None = None
    """The collection that it holds, which may have another name than the table."""


def record_row(record: Record, record_id: str | None, *more_values: object) -> Row:
    """Return a record's `RECORD_COLUMNS`, then some more values, and its fields as they are written."""
    body = record.prose
    if body is not None:
        body = body.strip()
    values = (record.path, record_id, body, *more_values)
    if isinstance(record.data, dict):
        return Row(values, record.data)
    return Row(values)


def declared_fields(state: State, kind: Kind) -> Sequence[str]:
    """Return the top-level fields in the schema of a kind, if it has one."""
    schema = state.config.reader(kind).schema
    if schema is None:
        return ()
    return schema.names


def quoted_name(name: str) -> str:
    """Return a table's or a column's name as SQL must have it, whatever characters it holds."""
    return '"' + name.replace('"', '""') + '"'


def as_typed(name: str) -> str:
    """Return a name with the quotes that it needs in SQL. A misspelling in `"` would pass as a text."""
    if name.isidentifier() and not _is_keyword(name):
        return name
    return f"[{name}]"


def _is_keyword(word: str) -> bool:
    """Return whether SQLite reads a bare word, such as `order` or `null`, as something other than a name."""
    with closing(sqlite3.connect(":memory:")) as connection:
        try:
            row = connection.execute(f"select {word} from (select 'a name' as [{word}])").fetchone()
        except sqlite3.Error:
            return True
    return bool(row != ("a name",))


def _collection_rows(state: State, catalog: Catalog, on_skip: OnSkip) -> Iterator[Row]:
    for file in catalog.files.values():
        if state.config.excludes(file.path):
            continue
        for record in catalog.records(file):
            only_holds_others = file.kind.records is not None and not record.keys
            if is_readable(record, on_skip) and not only_holds_others:
                yield record_row(record, record.id)


# Links


def _field_name(keys: KeyPath) -> str:
    """Return a field's name without the positions in lists, so that all of a list's items share it."""
    return ".".join(key for key in keys if isinstance(key, str))


def _reference_target(reference: Reference, state: State) -> str | None:
    """Return the path that a reference leads to: empty if it dangles, and None if it rightly has no file."""
    if not reference.exists_in(state):
        return ""
    path = reference.path_in(state)
    if path and state.entry(path) is Entry.FOLDER:
        # Tables have the paths of records, so a join needs that of the record which stands for the folder.
        record = reference.target.record(reference.value, state)
        if record:
            return record.path
    return path


def _links_of(record: Record, state: State) -> Iterator[Row]:
    """Yield a row for each of a record's references and, in a collection's Markdown, its links to files."""
    for reference in references(record):
        target = _reference_target(reference, state)
        if target is not None:
            yield Row((record.path, target, _field_name(reference.keys), record.line_of(reference.place)))
    if not record.kind.collection or record.prose is None:
        return
    for keys, _, link in links_in_fields(record.data):
        if link.name and not spec_at(record.kind, keys):
            target = destination(link, record, state)
            yield Row((record.path, target or "", _field_name(keys), record.line_of(Place(keys))))
    for link in links_in(record.text, record.body_start):
        target = destination(link, record, state)
        if link.name and (target or not link.never_reported):
            yield Row((record.path, target or "", None, record.line_of(Place(span=link.span))))


def _link_rows(state: State, on_skip: OnSkip) -> Iterator[Row]:
    for unit in state.units:
        # A file that is in two collections is read twice, and has its links only once.
        earlier_links: set[tuple[object, ...]] = set()
        for file in unit.files:
            may_link = file.kind.references or file.kind.collection
            if not may_link or state.config.excludes(file.path):
                continue
            rows: list[Row] = []
            for record in unit.records(file):
                if is_readable(record, on_skip):
                    rows += _links_of(record, state)
            yield from (row for row in rows if row.values not in earlier_links)
            earlier_links.update(row.values for row in rows)
        unit.release()


def _links_table(state: State) -> TableSource:
    example = "select source, line from links where target = ''"
    columns = ("source", "target", "field", "line")
    return TableSource("links", columns, partial(_link_rows, state), examples=[example], has_fields=False)


def table_sources(state: State) -> list[TableSource]:
    """Return every table of a project. A collection gives way if a built-in table has its name."""
    sources: list[TableSource] = []
    for pack in state.packs:
        sources += pack.frontend().tables(state)
    taken = {"links", *(source.name for source in sources)}
    for declared, by_ending in state.config.collections:
        if declared.name is None:
            continue
        name = declared.name
        while name.lower() in taken or name.lower().startswith("sqlite_"):
            name = f"collection_{name}"
        taken.add(name.lower())
        kind = by_ending["md"]
        source = TableSource(
            name,
            RECORD_COLUMNS,
            partial(_collection_rows, state, state.catalogs[kind.key]),
            declared_fields(state, kind),
            examples=[f"select path from {as_typed(name)} where path not in (select target from links)"],
            collection=declared.name,
        )
        sources.append(source)
    return [*sources, _links_table(state)]
