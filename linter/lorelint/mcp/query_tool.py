"""The tool that answers SQL. Its docstring is read by a model."""

from typing import Annotated

import lorelint
from lorelint.mcp.tool import Answer, Call, Tool, Toolset, about


def query(
    call: Call,
    sql: Annotated[str | None, about("One `SELECT`, as SQLite reads it.", max_length=20_000)] = None,
) -> Answer:
    """Ask a question of all the project's files at once, in SQL. It can change nothing.

    Call it first without `sql`, to learn the tables and their columns. A list or a group of fields is JSON
    text, for `json_each` and `json_extract`. Select few columns, and use `limit`.
    """
    if sql is None:
        tables = lorelint.query_tables(call.root, on_skip=call.skipped.append)
        return {"tables": [table._asdict() for table in tables]}
    rows = lorelint.query(call.root, sql, on_skip=call.skipped.append)
    return {"total": len(rows), "rows": rows}


class QueryTools(Toolset):
    tools = (Tool(query, "reads"),)
    instructions = "To count or compare across many files, call `query`."
