"""Find the field tables of a spec page, and refuse whatever only nearly is one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from markdown_it import MarkdownIt
from markdown_it.token import Token

from lorelint.documents.rendering import with_blank_comments

COLUMNS = ("field", "type", "required", "values", "description")
_HEADER = "| Field | Type | Required | Values | Description |"
_BAR = re.compile(r"(?<!\\)\|")
_STRAY_ROW = re.compile(r"[\s>]*(\||`?[^\s|]+\s*\|)(.*\|){3}")


class TableFault(Exception):
    """Something on a page cannot be understood."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Row:
    """One row's cells without their markup; only `values` keeps its backticks."""

    line: int
    field: str
    type: str
    required: str
    values: str
    description: str


@dataclass(frozen=True)
class Table:
    """A field table, and the paragraph directly above it (or "")."""

    line: int
    lead_in: str
    rows: tuple[Row, ...]


def field_tables(page_text: str) -> list[Table]:
    """The page's field tables, in order."""
    lines = re.split(r"\r\n?|\n", page_text.removeprefix("\ufeff"))
    tokens = MarkdownIt("commonmark").enable("table").parse("\n".join(lines))
    tables = []
    for index, token in enumerate(tokens):
        if token.type == "table_open":
            (line, header), *body = _cells(tokens, index)
            if columns := _columns(line, header):
                rows = tuple(_row(at, cells, columns, lines[at - 1]) for at, cells in body)
                after_paragraph = index > 0 and tokens[index - 1].type == "paragraph_close"
                tables.append(Table(line, _plain(tokens[index - 2], "`") if after_paragraph else "", rows))
        elif token.type in ("paragraph_open", "heading_open"):
            # A header row above a bare line of dashes is a heading to Markdown.
            _refuse_stray_rows(tokens[index + 1])
        elif token.type in ("code_block", "html_block") or _is_unclosed_fence(token):
            _refuse_stray_rows(token)
    return tables


def _cells(tokens: list[Token], start: int) -> Iterator[tuple[int, list[Token]]]:
    line, cells = 0, list[Token]()
    for index in range(start, len(tokens)):
        token = tokens[index]
        if token.type == "table_close":
            return
        if token.type == "tr_open":
            line, cells = _line(token), []
        elif token.type == "inline":
            cells.append(token)
        elif token.type == "tr_close":
            yield line, cells


def _columns(line: int, header: list[Token]) -> list[str]:
    """The column names of a field table, or none for a table of prose."""
    names = [_plain(cell).casefold() for cell in header]
    if sorted(names) == sorted(COLUMNS):
        return names
    close = {match for name in names for match in get_close_matches(name, COLUMNS, 1, 0.75)}
    # "Type | Description" is an ordinary table of prose; "Field | Type" is not.
    if len(close) >= 3 or len(close & set(COLUMNS[:3])) >= 2:
        raise TableFault(line, f"this looks like a field table, but its header is not {_HEADER}")
    return []


def _row(line: int, cells: list[Token], columns: list[str], source: str) -> Row:
    # Markdown pads a short row and cuts a long one without a word, so count on the line itself.
    written = _BAR.split(source.strip().lstrip("> "))
    count = len(written) - (written[0] == "") - (written[-1] == "")
    if count != len(columns):
        advice = "Write a bar inside a cell as \\|."
        if count < len(columns):
            advice = "Keep the bars of an empty cell, and leave a blank line after the table."
        raise TableFault(line, f"a row needs {len(columns)} cells, and this one has {count}. {advice}")
    cell = dict(zip(columns, cells, strict=True))
    return Row(
        line,
        field=_plain(cell["field"]),
        type=_plain(cell["type"]),
        required=_plain(cell["required"]),
        values=_plain(cell["values"], "`"),
        description=_plain(cell["description"]),
    )


def _plain(inline: Token, code_mark: str = "") -> str:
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
    if token.type != "fence" or token.map is None:
        return False
    inside = len(token.content.removesuffix("\n").split("\n")) if token.content else 0
    return token.map[1] - token.map[0] < inside + 2


def _refuse_stray_rows(token: Token) -> None:
    """A row that Markdown does not see as one would drop its field in silence."""
    text = token.content
    # After a comment that is never closed, rows would be dropped in silence too.
    if "-->" in text:
        text = with_blank_comments(text)
    for line, content in enumerate(text.split("\n"), _line(token) + (token.type == "fence")):
        if _STRAY_ROW.match(content):
            raise TableFault(
                line,
                "this row is not part of a table. A table is a header, a |---| line with as many cells, "
                "then its rows, with no blank line, indent or unclosed code block in the way.",
            )


def _line(token: Token) -> int:
    return token.map[0] + 1 if token.map else 1
