"""Runs one statement on a database, within limits. It is a program, which imports nothing of lorelint.

It has a process of its own because SQLite's limit on memory holds for a whole process, for good, and
because nothing else can stop one slow call of a function such as `instr`.
"""

import json
import math
import sqlite3
import sys
import time
from typing import Any

MAX_SECONDS = 10
MAX_ROWS = 100_000
MAX_MEGABYTES_RETURNED = 50
MAX_MEGABYTES_OF_WORK = 250
_STEPS_BETWEEN_CLOCK_READINGS = 10_000
_READING_ACTIONS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE)
_UNSAFE_FUNCTIONS = ("load_extension", "fts3_tokenizer")
_PROBLEMS_BY_CODE = {
    sqlite3.SQLITE_AUTH: "not-select",
    sqlite3.SQLITE_INTERRUPT: "too-slow",
    sqlite3.SQLITE_TOOBIG: "too-large",
}


def authorize(action: int, _table: str | None, name: str | None, *_: str | None) -> int:
    """Allow a statement to read, and to call functions that only compute."""
    is_safe_call = action == sqlite3.SQLITE_FUNCTION and name not in _UNSAFE_FUNCTIONS
    if action in _READING_ACTIONS or is_safe_call:
        return sqlite3.SQLITE_OK
    return sqlite3.SQLITE_DENY


def connect() -> sqlite3.Connection:
    """Return an empty database that stays in memory, and can have no other attached."""
    connection = sqlite3.connect(":memory:")
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 1)  # `deserialize` needs one, for a moment.
    connection.execute("pragma temp_store = memory")
    return connection


def restrict(connection: sqlite3.Connection) -> None:
    """Let the statements that follow do nothing but read."""
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    # The first use of these declares a table, which the authorizer would take for a write.
    connection.execute("select * from json_each('[]'), json_tree('[]')")
    connection.set_authorizer(authorize)


def _for_json(value: object) -> object:
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value


def _fetch(connection: sqlite3.Connection, sql: str) -> dict[str, Any]:
    """Return a statement's `columns` and `rows`, or else its `problem`."""
    cursor = connection.execute(sql)
    if cursor.description is None:
        return {"problem": "not-select"}
    columns = [name for name, *_ in cursor.description]
    size_of_names = sum(map(len, columns))
    rows = []
    size = 0
    for row in cursor:
        rows.append([_for_json(value) for value in row])
        size += size_of_names + sum(len(str(value)) for value in row)
        if len(rows) > MAX_ROWS or size > MAX_MEGABYTES_RETURNED * 1_000_000:
            return {"problem": "too-large"}
    return {"columns": columns, "rows": rows}


def _answer(sql: str, database: bytes) -> dict[str, Any]:
    """Return what `_fetch` does, with each limit in force."""
    connection = connect()
    connection.deserialize(database)
    connection.text_factory = lambda raw: raw.decode(errors="replace")
    connection.execute(f"pragma hard_heap_limit = {len(database) + MAX_MEGABYTES_OF_WORK * 1_000_000}")
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_MEGABYTES_RETURNED * 1_000_000)
    restrict(connection)
    deadline = time.monotonic() + MAX_SECONDS
    connection.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_CLOCK_READINGS)
    try:
        return _fetch(connection, sql)
    except MemoryError:
        return {"problem": "out-of-memory"}
    except sqlite3.Error as error:
        return {"problem": _PROBLEMS_BY_CODE.get(error.sqlite_errorcode, "bad-sql"), "detail": str(error)}


def main() -> None:
    """Read a line with the statement in JSON and then the database, and write the answer in JSON."""
    sql = json.loads(sys.stdin.buffer.readline())
    answer = _answer(sql, sys.stdin.buffer.read())
    sys.stdout.buffer.write(json.dumps(answer, ensure_ascii=False).encode())


if __name__ == "__main__":
    main()
