"""`query`."""

import json
from typing import TYPE_CHECKING

import click

import lorelint
from lorelint.cli.console import emit, say, warn
from lorelint.wording import counted

if TYPE_CHECKING:
    from lorelint.actions.skipped import Skipped

_MAX_SKIPPED_NAMED = 3


def warn_of_unreadable(skipped: "list[Skipped]") -> None:
    """Count the records that an answer leaves out, and name the first few."""
    if not skipped:
        return
    count = counted(len(skipped), "record")
    warn(f"lorelint: Left out {count} that cannot be read. Run `lorelint check`.")
    for record in skipped[:_MAX_SKIPPED_NAMED]:
        warn(f"  {record}")


@click.command()
@click.argument("sql", required=False)
@click.option("--format", "format_", type=click.Choice(("text", "json")), default="text", help="For whom.")
def query(sql: str | None, format_: str) -> None:
    """Ask a question of the project's files, in SQL.

    SQL is one `SELECT`, as SQLite reads it. It can change nothing. Without it, the tables and their
    columns are listed, with examples.

    \b
    Example:
      lorelint query "select source, line from links where target = ''"
    """
    from lorelint.report.rows import row_lines, table_lines

    skipped: list[Skipped] = []
    if sql is None:
        tables = lorelint.query_tables(".", on_skip=skipped.append)
        data = {"tables": [table._asdict() for table in tables]}
        lines = table_lines(tables)
    else:
        rows = lorelint.query(".", sql, on_skip=skipped.append)
        data = {"rows": rows}
        lines = row_lines(rows)
    if format_ == "json":
        emit(json.dumps({"version": 1, **data}, indent=2) + "\n")
    else:
        for line in lines:
            say(line)
    warn_of_unreadable(skipped)
