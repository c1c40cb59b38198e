"""What Markdown says, whichever way it is spelled: `*x*` or `_x_`, `-` or `*` for a list."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import accumulate, pairwise
from operator import itemgetter
from typing import Any, NamedTuple

from lorelint.documents.text import dedented, line_start, spliced
from lorelint.model import Span
from lorelint.regex import regex

# Scripts and tags are matched so that a `<!--` inside one of them is passed over.
_IN_HTML = regex(
    r"(?is)(?P<comment><!--(?:-?>|.*?(?:--!?>|\Z)))"
    r"|<(?P<raw>script|style|textarea)\b.*?(?:</(?P=raw)|\Z)"
    r"""|<[a-z](?:[^<>"']++|"[^"]*+"|'[^']*+')*+>"""
)
_OBSIDIAN_MARK = regex(r"(?<!\\)%%")
PLAIN_FENCE = r"`(?<![^\n]`)``[^`\n]*+\n[^`]*+(?<=\n)```(?![^\n])"
"""Fenced code that starts and ends at the margin, and holds no backtick."""
# `[label]: destination "title"`. The groups are the destination and the title.
_DEFINITION = regex(r"\[[^\[\]]++\]:\s*+<?([^\s>]++)>?(?:\s++[\"'(](.*)[\"')])?")
_LIST_NUMBER = regex(r"^[ \t>]*+\d{1,9}[.)](?=\s)", re.MULTILINE)
# A line that may start some other block than a paragraph.
_BLOCK_MARK = regex(r"^(?:[ \t]*+[-+*>#|~`=:\d]| {4}| *\t)", re.MULTILINE)
_ITEM_NUMBER = regex(rb"\s*+(\d+)")
_WORD = regex(r"[^\W_]+")
_STYLES = ("Emphasis", "Strong", "Strikethrough")
_LAYOUT = ("Paragraph", "HtmlBlock", "SoftBreak", "HardBreak")
_NESTING_BLOCKS = ("Item", "BlockQuote", "Heading", "CodeBlock", "TableRow")
# For each byte of UTF-8, 1 if it starts a character, and 0 if it continues one.
_STARTS_A_CHARACTER = b"\1" * 0x80 + b"\0" * 0x40 + b"\1" * 0x40

MarkdownEvent = tuple[str, str, Any, int, int]
"""An edge (`Start`, `End` or empty), a name such as `Link`, a detail, and the start and end of a range.

It is a plain tuple because that is quickest, and a large project makes millions.
"""


def has_any(text: str, marks: tuple[str, ...]) -> bool:
    """Return whether a text holds any of some strings."""
    for mark in marks:  # noqa: SIM110 (a generator takes twice as long)
        if mark[0] in text and mark in text:  # One character is far quicker to look for.
            return True
    return False


@cache
def _parser(has_math: bool) -> Callable[[str], Any]:
    """Return the function that parses Markdown, with the extensions that GitHub and Obsidian have."""
    from pyromark import Options, events_with_range

    options = (
        Options.ENABLE_TABLES
        | Options.ENABLE_FOOTNOTES
        | Options.ENABLE_STRIKETHROUGH
        | Options.ENABLE_TASKLISTS
        | Options.ENABLE_WIKILINKS
    )
    if has_math:
        options |= Options.ENABLE_MATH
    return partial(events_with_range, options=options)


def events(text: str, has_math: bool = True) -> Iterator[MarkdownEvent]:
    """Parse a Markdown text, and yield its events with their ranges in bytes."""
    # The parser gives "Rule", {"Text": detail}, {"Start": "Paragraph"} or {"Start": {"Link": detail}}.
    for name, span in _parser(has_math)(text):
        edge = ""
        detail = None
        if type(name) is dict:
            [(name, detail)] = name.items()
            if name in ("Start", "End"):
                edge = name
                name = detail
                detail = None
                if type(name) is dict:
                    [(name, detail)] = name.items()
        yield edge, name, detail, span["start"], span["end"]


def character_events(text: str) -> Iterator[MarkdownEvent]:
    """Yield the events with their ranges in characters.

    Math is read as text, since the parser would take all that lies between two prices for a formula.
    """
    if text.isascii():
        yield from events(text, has_math=False)
        return
    source = text.encode(errors="replace")
    offsets = [0, *accumulate(source.translate(_STARTS_A_CHARACTER))]
    for edge, name, detail, start, end in events(source.decode(), has_math=False):
        yield edge, name, detail, offsets[start], offsets[end]


def comment_spans(text: str) -> list[Span]:
    """Return where each HTML comment is. One that starts a line and is never closed runs to the end."""
    if "<!--" not in text:
        return []
    spans: list[Span] = []
    for edge, name, _, start, end in character_events(text):
        if name == "InlineHtml" or (name == "HtmlBlock" and edge == "Start"):
            spans.extend(_comments_in_html(text, start, end))
    return spans


def _comments_in_html(text: str, start: int, end: int) -> Iterator[Span]:
    """Yield the span of each comment in a range of HTML, but none inside a tag or a script."""
    for match in _IN_HTML.finditer(text, start, end):
        if match["comment"]:
            yield match.span()


def _literal_spans(text: str) -> list[Span]:
    """Return where `%%` opens no comment: in code, and in an HTML comment."""
    spans = comment_spans(text)
    for edge, name, _, start, end in character_events(text):
        if name == "Code" or (name == "CodeBlock" and edge == "Start"):
            spans.append((start, end))
    return sorted(spans)


def _is_within(offset: int, spans: list[Span]) -> bool:
    """Return whether one of some sorted spans holds an offset."""
    index = bisect_right(spans, offset, key=itemgetter(0))
    if index == 0:
        return False
    _, end = spans[index - 1]
    return offset < end


def obsidian_comment_spans(text: str) -> Iterator[Span]:
    """Yield each `%% comment %%`. One that starts a line and is never closed runs to the end."""
    if "%%" not in text:
        return
    literal = _literal_spans(text)
    reached = 0
    for mark in _OBSIDIAN_MARK.finditer(text):
        start = mark.start()
        if start < reached or _is_within(start, literal):
            continue
        closing = text.find("%%", mark.end())
        if closing < 0:
            if not text[line_start(text, start) : start].strip():
                yield start, len(text)
            return
        reached = closing + len("%%")
        yield start, reached
        if _is_within(closing, literal):
            # Code that was opened inside the comment ends with it.
            literal = _literal_spans("x" * reached + text[reached:])


def in_bytes(text: str, spans: Iterable[Span]) -> list[Span]:
    """Convert some sorted spans from characters to bytes."""
    converted = []
    reached = 0
    byte_end = 0
    for start, end in spans:
        byte_start = byte_end + len(text[reached:start].encode())
        byte_end = byte_start + len(text[start:end].encode())
        reached = end
        converted.append((byte_start, byte_end))
    return converted


def _replace_comments(text: str, replacement: Callable[[str], str]) -> str:
    """Return a text with each HTML comment replaced by what a function makes of it."""
    spans = comment_spans(text)
    if not spans:
        return text
    return spliced(text, [((start, end), replacement(text[start:end])) for start, end in spans])


def without_comments(text: str) -> str:
    """Remove the HTML comments."""
    return _replace_comments(text, lambda _: "")


def with_comments_as_blank_lines(text: str) -> str:
    """Remove the HTML comments but for their line breaks, so that each line keeps its number."""
    return _replace_comments(text, lambda comment: "\n" * comment.count("\n"))


def with_comments_as_spaces(text: str) -> str:
    """Replace the HTML comments with spaces, so that each character keeps its offset."""
    return _replace_comments(text, lambda comment: " " * len(comment))


def _code_lines(code: str) -> list[str]:
    """Return the lines of some code that are not blank, without the white space at their ends."""
    return [line.rstrip() for line in code.split("\n") if line.strip()]


def fenced_code(text: str) -> list[str]:
    """Return the lines in code fences, where indentation and line breaks are no mere layout."""
    if "```" not in text and "~~~" not in text:
        return []
    pieces = []
    is_in_fence = False
    for edge, name, detail, _, _ in events(text):
        if name == "CodeBlock":
            is_in_fence = edge == "Start" and detail != "Indented"
        elif is_in_fence:
            pieces.append(detail)
    return _code_lines("".join(pieces))


class _Block(NamedTuple):
    """A list item, quotation, heading, code block or table row.

    `start` and `end` count only the characters that are not white space, so wrapping does not change them.
    """

    name: str
    start: int
    end: int
    depth: int
    """How many list items it lies in."""
    opens_list: bool
    indented_code: list[str]


def _blocks(text: str) -> list[_Block]:
    """Return the blocks of a text whose extent or nesting can depend on white space."""
    source = text.encode()
    blocks = []
    depth = 0
    is_at_list_start = False
    for edge, name, detail, start, end in events(text):
        if edge == "Start" and name in _NESTING_BLOCKS:
            code = ""
            if detail == "Indented":
                # The range leaves out the first line's indentation.
                code = dedented("    " + source[start:end].decode())
            opens_list = name == "Item" and is_at_list_start
            blocks.append(_Block(name, start, end, depth, opens_list, _code_lines(code)))
        if name == "Item":
            depth += 1 if edge == "Start" else -1
        is_at_list_start = edge == "Start" and name == "List"
    return _with_visible_offsets(blocks, source)


def _with_visible_offsets(blocks: list[_Block], source: bytes) -> list[_Block]:
    """Convert the blocks' offsets from bytes to counts of the characters that are not white space."""
    offsets = {0}
    for block in blocks:
        offsets.update((block.start, block.end))
    counts = {0: 0}
    for previous, offset in pairwise(sorted(offsets)):
        words = source[previous:offset].decode(errors="ignore").split()
        counts[offset] = counts[previous] + len("".join(words))
    return [block._replace(start=counts[block.start], end=counts[block.end]) for block in blocks]


def _stripped_lines(text: str) -> list[str]:
    return [line.strip() for line in text.strip().split("\n")]


def _lists_made_by_wrapping(blocks: list[_Block], other_blocks: list[_Block]) -> set[int]:
    """Return where an item opens a list in one text, while no item starts there in the other."""
    other_starts = {block.start for block in other_blocks if block.name == "Item"}
    return {block.start for block in blocks if block.opens_list} - other_starts


def _nesting(blocks: list[_Block], ignored_items: set[int]) -> list[_Block]:
    """Return the blocks as they are compared, without the items that start at some offsets."""
    kept = []
    for block in blocks:
        if block.name != "Item" or block.start not in ignored_items:
            kept.append(block._replace(opens_list=False))
    return kept


def is_nested_alike(one: str, other: str) -> bool:
    """Return whether two texts that differ only in white space have the same lists, quotes and code."""
    if not _BLOCK_MARK.search(one) and not _BLOCK_MARK.search(other):
        return True
    blocks = _blocks(one)
    other_blocks = _blocks(other)
    ignored_items: set[int] = set()
    # Wrapping may bring a dash to the start of a line. With the same lines, an item must stay an item.
    if _stripped_lines(one) != _stripped_lines(other):
        ignored_items |= _lists_made_by_wrapping(blocks, other_blocks)
        ignored_items |= _lists_made_by_wrapping(other_blocks, blocks)
    return _nesting(blocks, ignored_items) == _nesting(other_blocks, ignored_items)


def _mark(*parts: object) -> str:
    """Return a token for some structure, which no text can be mistaken for."""
    return f"\0{parts}\0"


def _render_event(edge: str, name: str, detail: Any) -> str:
    """Return what stands for one event in a rendering, whichever way it was spelled."""
    if name == "Text":
        return str(detail)
    if name in ("Html", "InlineHtml"):
        return str(detail).replace("<", "\0<")  # That tells a tag from an escaped `<`.
    if name in _LAYOUT:
        return " "
    if name in ("Link", "Image") and edge == "Start":
        is_wikilink = isinstance(detail["link_type"], dict)
        return _mark(name, detail["dest_url"], detail["title"], is_wikilink)
    if name in ("Link", "Image") or not edge:
        return _mark(name, detail)
    if name == "CodeBlock":
        language = detail["Fenced"] if isinstance(detail, dict) else ""
        return f" {_mark(edge, name, language)} "
    if name == "Heading":
        level = detail["level"] if edge == "Start" else ""
        return f" {_mark(name, level)} "
    return f" {_mark(edge, name, detail)} "


def _render_item_numbers(numbers: list[int]) -> str:
    """Return a token for a list's numbers, unless they count up or are all the same."""
    if len(set(numbers)) <= 1:
        return ""
    if numbers == list(range(numbers[0], numbers[0] + len(numbers))):
        return ""
    return _mark(*numbers)


def _rendered(text: str) -> Iterator[str]:
    """Yield the pieces of a text's rendering: its words, and tokens for its structure."""
    source = text.encode()
    styles = dict.fromkeys(_STYLES, 0)
    rendered_styles = dict(styles)
    numbers_of_open_lists: list[list[int]] = []
    last_cell_end = 0
    for edge, name, detail, start, end in events(text):
        if name in _STYLES:
            styles[name] += 1 if edge == "Start" else -1
            continue
        if styles != rendered_styles:  # `***x***` and `**_x_**` nest the same two in another order.
            rendered_styles = dict(styles)
            yield _mark(styles)
        yield _render_event(edge, name, detail)

        # A page leaves out the cells past a table's width, and the numbers of a list's later items.
        if name == "TableCell":
            last_cell_end = end
        elif name == "TableRow" and edge == "End":
            yield source[last_cell_end:end].decode().strip("| \t\n")
        elif name == "List" and edge == "Start":
            numbers_of_open_lists.append([])
        elif name == "List":
            yield _render_item_numbers(numbers_of_open_lists.pop())
        elif name == "Item" and edge == "Start":
            number = _ITEM_NUMBER.match(source, start)
            if number:
                numbers_of_open_lists[-1].append(int(number[1]))


def rendering(text: str) -> str:
    """Return a key that, white space aside, is equal only for spellings of the same Markdown.

    A model reads the source, so the key also holds what a page would not show, such as an unused link.
    """
    from html import unescape

    page = "".join(_rendered(text)).strip()
    definitions = _mark(*_DEFINITION.findall(text))
    words = _WORD.findall(unescape(_LIST_NUMBER.sub("", text)))
    return f"{page} {definitions} {' '.join(words)}"
