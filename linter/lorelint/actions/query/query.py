"""The `query` command: one `SELECT` over a project's files."""

import json
import subprocess
import sys
from contextlib import closing
from functools import cache
from typing import Any, NamedTuple

from lorelint.actions.arguments import checked
from lorelint.actions.query import runner
from lorelint.actions.query.database import Database
from lorelint.actions.query.tables import table_sources
from lorelint.actions.skipped import OnSkip, ignore
from lorelint.engine.project import Project, StrPath
from lorelint.model import LoreError
from lorelint.records.state import State

# The runner stops itself in time, unless it is inside one slow call.
_SECONDS_OF_GRACE = 5
_MESSAGES = {
    "bad-sql": "SQLite cannot run this: {detail}. With no SQL, `query` lists the tables and their columns.",
    "not-select": "A query can only read. Give one `SELECT`.",
    "too-slow": (
        f"The query was stopped after {runner.MAX_SECONDS} seconds. "
        "See that each join has a condition, and each recursion an end."
    ),
    "too-large": (
        f"The query was stopped, since it gives over {runner.MAX_ROWS:,} rows or "
        f"{runner.MAX_MEGABYTES_RETURNED} MB. Add a `where` or a `limit`, or select fewer columns."
    ),
    "out-of-memory": (
        f"The query was stopped, since it needs over {runner.MAX_MEGABYTES_OF_WORK} MB of memory. "
        "Sort or group fewer rows, or fewer columns."
    ),
}


class Table(NamedTuple):
    """A table that `query` can read."""

    name: str
    columns: list[str]
    renamed: dict[str, str]
    """By a field whose name was taken, its column."""
    collection: str | None
    examples: list[str]


def _error(problem: str, detail: str = "") -> LoreError:
    return LoreError(_MESSAGES[problem].format(detail=detail.rstrip(".")), field="sql")


def _open(root: StrPath) -> State:
    """Return the project on disk, or raise `LoreError` if it has nothing to ask about."""
    project = Project(root)
    state = project.state()
    if not state.settings.collections and not state.has_content():
        raise project.no_content(state)
    return state


def _run(sql: str, database: bytes) -> dict[str, Any]:
    """Return the `columns` and `rows` that the runner gives, or raise `LoreError` for its problem."""
    try:
        process = subprocess.run(
            [sys.executable, "-I", "-S", runner.__file__],
            input=json.dumps(sql).encode() + b"\n" + database,
            capture_output=True,
            timeout=runner.MAX_SECONDS + _SECONDS_OF_GRACE,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise _error("too-slow") from None
    if process.returncode:
        raise LoreError(f"The query's process ended with the code {process.returncode}, and gave no answer.")
    answer: dict[str, Any] = json.loads(process.stdout)
    if "problem" in answer:
        raise _error(answer["problem"], answer.get("detail", ""))
    return answer


def _distinct(columns: list[str]) -> list[str]:
    """Number the columns that repeat a name, as in `id` and `id_2`, so that a row loses neither."""
    names: list[str] = []
    for column in columns:
        name = column
        number = 1
        while name in names or (number > 1 and name in columns):
            number += 1
            name = f"{column}_{number}"
        names.append(name)
    return names


@checked
def query(root: StrPath, sql: str, *, on_skip: OnSkip = ignore) -> list[dict[str, Any]]:
    """Run one `SELECT` over a project's tables, and return each row as a dictionary."""
    if "\0" in sql or sql.encode(errors="replace").decode() != sql:
        raise _error("bad-sql", "it holds a character that is not text")
    # A record may be read for two tables, and is reported once.
    report_once = cache(lambda skipped: on_skip(skipped))
    with closing(Database(table_sources(_open(root)), report_once)) as database:
        database.load_for(sql)
        failure = database.failure_of(sql)
        if failure:
            raise _error("not-select" if failure.is_forbidden else "bad-sql", failure.text)
        content = database.connection.serialize()
    answer = _run(sql, content)
    columns = _distinct(answer["columns"])
    return [dict(zip(columns, row, strict=True)) for row in answer["rows"]]


@checked
def query_tables(root: StrPath, *, on_skip: OnSkip = ignore) -> list[Table]:
    """Return the tables that `query` can read, with their columns."""
    sources = table_sources(_open(root))
    tables = []
    with closing(Database(sources, on_skip)) as database:
        for source in sources:
            column_by_field = {}
            if source.has_fields:
                column_by_field = database.load(source)
            renamed = {field: column for field, column in column_by_field.items() if field != column}
            columns = [*source.columns, *column_by_field.values()]
            tables.append(Table(source.name, columns, renamed, source.collection, list(source.examples)))
    return tables
