"""A query's rows, and the list of tables, as lines for a terminal."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len

from lorelint.actions.query.tables import as_typed
from lorelint.report.plain import printable
from lorelint.wording import counted, quoted

if TYPE_CHECKING:
    from lorelint.actions.query.query import Table

_WIDTH = 100
# A longer value is shown whole, but the column's other values are not padded to match it.
_WIDEST_COLUMN = 100


def _cell_text(value: object) -> str:
    """Return a value on one line, and harmless. Null is blank."""
    if value is None:
        return ""
    if isinstance(value, float):
        # A sum of tenths would otherwise end in a long tail of nines or zeros.
        return str(round(value, 12))
    return printable(" ".join(str(value).splitlines()))


def _aligned(cells: Sequence[str], widths: Sequence[int]) -> str:
    """Return cells on one line, each padded to its column's width in a terminal's cells."""
    padded = [cell + " " * (width - cell_len(cell)) for cell, width in zip(cells, widths, strict=True)]
    return "  ".join(padded).rstrip()


def row_lines(rows: Sequence[Mapping[str, object]]) -> Iterator[str]:
    """Yield rows in columns, under their names and above their count."""
    if rows:
        names = list(map(_cell_text, rows[0]))
        body = [list(map(_cell_text, row.values())) for row in rows]
        widths = []
        for column in zip(names, *body, strict=True):
            widths.append(min(max(map(cell_len, column)), _WIDEST_COLUMN))
        yield _aligned(names, widths)
        yield _aligned(["-" * width for width in widths], widths)
        for cells in body:
            yield _aligned(cells, widths)
    yield f"({counted(len(rows), 'row')})"


def table_lines(tables: Sequence["Table"]) -> Iterator[str]:
    """Yield each table with its columns, and then the examples."""
    for table in tables:
        yield as_typed(table.name)
        columns = ", ".join(map(as_typed, table.columns))
        yield from textwrap.wrap(
            columns, _WIDTH, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
        )
        if table.collection not in (None, table.name):
            yield f"  This is the collection {quoted(table.collection)}."
        for field, column in table.renamed.items():
            yield f"  The field {quoted(field)} is the column {quoted(column)}."
        yield ""
    yield "A collection has a table if it has a `name`. A list or a group is JSON text, for `json_each`."
    yield "Examples:"
    for table in tables:
        for sql in table.examples:
            yield f'  lorelint query "{sql}"'
