"""A database in memory, into which a project's tables are read when a statement needs them."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lorelint.actions.query import runner
from lorelint.actions.query.tables import Row, TableSource, quoted_name
from lorelint.actions.skipped import OnSkip
from lorelint.model import LoreError
from lorelint.wording import quoted

_MAX_COLUMNS = 2000  # SQLite's own limit.
_INTEGERS = range(-(2**63), 2**63)
# Without these, a subquery that is run for each row would read a whole table each time.
_JOINED_COLUMNS = ("path", "id", "owner", "source", "target")


def _encodable(text: str) -> str:
    """Spell out a text's lone surrogates, which SQLite cannot hold."""
    if text.isascii():
        return text
    return text.encode(errors="backslashreplace").decode()


def _cell(value: object) -> object:
    """Return a field's value as SQLite can hold it. A list or a group becomes JSON text."""
    if isinstance(value, str):
        return _encodable(value)
    if value is None or isinstance(value, float):
        return value
    if isinstance(value, int) and value in _INTEGERS:
        return value
    if isinstance(value, list | dict):
        return _encodable(json.dumps(value, ensure_ascii=False, default=str))
    return str(value)


class _TableWriter:
    """Fills a table, and adds a column for each field when it first meets that field."""

    def __init__(self, connection: sqlite3.Connection, source: TableSource) -> None:
        self._connection = connection
        self._source = source
        self._table = quoted_name(source.name)
        self._taken = set(source.columns)
        self._inserts: dict[tuple[str, ...], str] = {}
        self.column_by_field: dict[str, str] = {}

    def column_for(self, field: str) -> str:
        """Return the column of a field. One whose name is taken, in any letter case, gets a prefix."""
        if field in self.column_by_field:
            return self.column_by_field[field]
        if len(self._taken) == _MAX_COLUMNS:
            raise LoreError(
                f"{quoted(self._source.name)} has more different fields than a table can have columns.",
                hint="If each of them is a record, set the collection's `records`.",
            )
        column = _encodable(str(field)).replace("\0", " ")
        while not column or column.lower() in self._taken:
            column = f"field_{column}"
        self._connection.execute(f"alter table {self._table} add column {quoted_name(column)}")
        self._taken.add(column.lower())
        self.column_by_field[field] = column
        return column

    def _insert_for(self, fields: tuple[str, ...]) -> str:
        """Return the statement that inserts a row with these fields."""
        if fields not in self._inserts:
            columns = [*self._source.columns, *map(self.column_for, fields)]
            names = ", ".join(map(quoted_name, columns))
            slots = ", ".join("?" * len(columns))
            self._inserts[fields] = f"insert into {self._table} ({names}) values ({slots})"
        return self._inserts[fields]

    def write(self, rows: Iterable[Row]) -> None:
        for row in rows:
            cells = [_cell(value) for value in (*row.values, *row.fields.values())]
            self._connection.execute(self._insert_for(tuple(row.fields)), cells)
        for column in self._source.columns:
            if column in _JOINED_COLUMNS:
                index = quoted_name(f"{self._source.name}/{column}")
                self._connection.execute(f"create index {index} on {self._table} ({column})")


class Failure(NamedTuple):
    """Why SQLite will not take a statement."""

    text: str
    is_forbidden: bool


class Database:
    """Every table exists from the start, but is empty and has no fields until it is loaded."""

    def __init__(self, sources: Sequence[TableSource], on_skip: OnSkip) -> None:
        self.connection = runner.connect()
        self._on_skip = on_skip
        self._unloaded = {source.name: source for source in sources}
        for source in sources:
            self._create(source)

    def close(self) -> None:
        self.connection.close()

    def _create(self, source: TableSource) -> None:
        # With a type, `id = 20` finds the text "20", and `line = '3'` the number.
        columns = [f"{name} {'integer' if name == 'line' else 'text'}" for name in source.columns]
        self.connection.execute(f"create table {quoted_name(source.name)} ({', '.join(columns)})")

    def load(self, source: TableSource) -> dict[str, str]:
        """Read a table's files, and return the column of each field."""
        del self._unloaded[source.name]
        writer = _TableWriter(self.connection, source)
        for field in source.declared_fields:
            writer.column_for(field)
        writer.write(source.read(self._on_skip))
        self.connection.commit()
        return writer.column_by_field

    def failure_of(self, sql: str) -> Failure | None:
        """Compile a statement without running it, and return why that fails, if it does."""
        runner.restrict(self.connection)
        try:
            self.connection.execute(f"explain {sql}").close()
        except sqlite3.Error as error:
            # Python's own errors, such as that for a second statement, have no code.
            return Failure(str(error), getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_AUTH)
        finally:
            self.connection.set_authorizer(None)
        return None

    def _next_needed(self, sql: str) -> TableSource | None:
        """Return an unloaded table that a statement uses: one without which it compiles differently.

        The authorizer cannot tell, as SQLite stops at the first column that an unloaded table lacks.
        """
        failure = self.failure_of(sql)
        if failure and failure.is_forbidden:
            return None
        for source in self._unloaded.values():
            self.connection.execute(f"drop table {quoted_name(source.name)}")
            failure_without = self.failure_of(sql)
            self._create(source)
            if failure_without != failure:
                return source
        return None

    def load_for(self, sql: str) -> None:
        """Load the tables that a statement uses, and no others."""
        source = self._next_needed(sql)
        while source:
            self.load(source)
            source = self._next_needed(sql)
