"""Finds the field tables of a spec page, and refuses whatever only nearly is one."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from lorelint.documents.rendering import with_comments_as_blank_lines

COLUMNS = ("field", "type", "required", "values", "description")
_HEADER = "| Field | Type | Required | Values | Description |"
_UNESCAPED_BAR = re.compile(r"(?<!\\)\|")
# A line with at least four bars, the first of them at its start or after one word. It may be in a quote.
_LOOKS_LIKE_ROW = re.compile(r"[\s>]*(\||`?[^\s|]+\s*\|)(.*\|){3}")


class TableFault(Exception):
    """Something on a page cannot be understood."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class TableRow:
    """One row's cells without their markup. Only `values` keeps its backticks."""

    line: int
    field: str
    type: str
    required: str
    values: str
    description: str


@dataclass(frozen=True)
class Table:
    """A field table. `lead_in` is the paragraph directly above it, or the empty text."""

    line: int
    lead_in: str
    rows: tuple[TableRow, ...]


class _ParsedRow(NamedTuple):
    """A row of any table, as the Markdown parser gives it."""

    line: int
    cells: list[Token]


def field_tables(page_text: str) -> list[Table]:
    """Return a page's field tables, in order."""
    lines = re.split(r"\r\n?|\n", page_text.removeprefix("\ufeff"))
    tokens = MarkdownIt("commonmark").enable("table").parse("\n".join(lines))
    tables = []
    for index, token in enumerate(tokens):
        if token.type == "table_open":
            table = _field_table(tokens, index, lines)
            if table:
                tables.append(table)
        elif token.type in ("paragraph_open", "heading_open"):
            # A header row above a bare line of dashes is a heading to Markdown.
            _refuse_stray_rows(tokens[index + 1])
        elif token.type in ("code_block", "html_block") or _is_unclosed_fence(token):
            _refuse_stray_rows(token)
    return tables


def _field_table(tokens: list[Token], start: int, lines: list[str]) -> Table | None:
    """Return the table that opens at the token `start`, or None if it is an ordinary table."""
    header, *body = _parsed_rows(tokens, start)
    columns = _field_columns(header)
    if not columns:
        return None
    rows = tuple(_row(parsed, columns, lines[parsed.line - 1]) for parsed in body)
    lead_in = ""
    if start > 0 and tokens[start - 1].type == "paragraph_close":
        # A paragraph is three tokens, and the middle one holds its text.
        lead_in = _plain_text(tokens[start - 2], code_mark="`")
    return Table(header.line, lead_in, rows)


def _parsed_rows(tokens: list[Token], start: int) -> list[_ParsedRow]:
    """Return the rows of the table that opens at the token `start`, the header first."""
    rows: list[_ParsedRow] = []
    for index in range(start, len(tokens)):
        token = tokens[index]
        if token.type == "table_close":
            break
        if token.type == "tr_open":
            rows.append(_ParsedRow(_line_of(token), []))
        elif token.type == "inline":
            rows[-1].cells.append(token)
    return rows


def _field_columns(header: _ParsedRow) -> list[str]:
    """Return the column names of a field table in the page's order, or none for an ordinary table."""
    names = [_plain_text(cell).casefold() for cell in header.cells]
    if sorted(names) == sorted(COLUMNS):
        return names
    resembled = set()
    for name in names:
        resembled.update(get_close_matches(name, COLUMNS, n=1, cutoff=0.75))
    # "Type | Description" is an ordinary table, and "Field | Type" is not.
    if len(resembled) >= 3 or len(resembled & {"field", "type", "required"}) >= 2:
        raise TableFault(header.line, f"this looks like a field table, but its header is not {_HEADER}")
    return []


def _count_cells(line: str) -> int:
    """Count the cells that are written on a table's line, which may stand in a quotation."""
    cells = _UNESCAPED_BAR.split(line.strip().lstrip("> "))
    count = len(cells)
    # The bars at the two ends are optional.
    if cells[0] == "":
        count -= 1
    if cells[-1] == "":
        count -= 1
    return count


def _row(parsed: _ParsedRow, columns: list[str], line_text: str) -> TableRow:
    """Return a row's cells as plain text. Raise `TableFault` if it has too many or too few."""
    # Markdown silently pads a short row and cuts a long one, so the cells are counted on the line itself.
    count = _count_cells(line_text)
    if count != len(columns):
        advice = "Write a bar inside a cell as \\|."
        if count < len(columns):
            advice = "Keep the bars of an empty cell, and leave a blank line after the table."
        raise TableFault(parsed.line, f"a row needs {len(columns)} cells, and this one has {count}. {advice}")
    cells = dict(zip(columns, parsed.cells, strict=True))
    return TableRow(
        parsed.line,
        field=_plain_text(cells["field"]),
        type=_plain_text(cells["type"]),
        required=_plain_text(cells["required"]),
        values=_plain_text(cells["values"], code_mark="`"),
        description=_plain_text(cells["description"]),
    )


def _plain_text(inline: Token, code_mark: str = "") -> str:
    """Return a cell's or a paragraph's text without markup or comments, and with `code_mark` around code."""
    parts = []
    for child in inline.children or ():
        if child.type == "code_inline":
            parts.append(f"{code_mark}{child.content}{code_mark}")
        elif child.type in ("softbreak", "hardbreak") or child.content.startswith("<br"):
            parts.append(" ")
        elif not (child.type == "html_inline" and child.content.startswith("<!--")):
            parts.append(child.content)
    return "".join(parts).strip()


def _is_unclosed_fence(token: Token) -> bool:
    """Return whether a token is a code block with no closing fence, which may have swallowed a table."""
    if token.type != "fence" or token.map is None:
        return False
    start, end = token.map
    lines_inside = 0
    if token.content:
        lines_inside = token.content.removesuffix("\n").count("\n") + 1
    # A closed block takes two lines more than it holds.
    return end - start < lines_inside + 2


def _refuse_stray_rows(token: Token) -> None:
    """Refuse a row that Markdown does not see as one, since its field would silently be dropped."""
    text = token.content
    # Rows in a comment are meant to be dropped, unless that comment is never closed.
    if "-->" in text:
        text = with_comments_as_blank_lines(text)
    first_line = _line_of(token)
    if token.type == "fence":
        first_line += 1
    for line, line_text in enumerate(text.split("\n"), first_line):
        if _LOOKS_LIKE_ROW.match(line_text):
            raise TableFault(
                line,
                "this row is not part of a table. A table is a header, a |---| line with as many cells, "
                "then its rows, with no blank line, indent or unclosed code block in the way.",
            )


def _line_of(token: Token) -> int:
    """Return the line on which a token starts, counted from 1."""
    if token.map is None:
        return 1
    return token.map[0] + 1
