"""What Markdown says, whichever way it is spelled: `*x*` or `_x_`, `-` or `*` for a list."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from lorelint.documents.text import dedented, spliced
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
_DEFINITION = regex(r"\[[^\[\]]++\]:\s*+<?([^\s>]++)>?(?:\s++[\"'(](.*)[\"')])?")
_LIST_NUMBER = regex(r"^[ \t>]*+\d{1,9}[.)](?=\s)", re.MULTILINE)
_LIST_MARK = regex(r"^[ \t>]*+(?:[-+*]|\d{1,9}[.)])(?!\S)", re.MULTILINE)
_BLOCK_MARK = regex(r"^(?:[ \t]*+[-+*>#|~`=:\d]| {4}| *\t)", re.MULTILINE)
_NUMBER = regex(rb"\s*+(\d+)")
_WORD = regex(r"[^\W_]+")
_STYLES = ("Emphasis", "Strong", "Strikethrough")
_LAYOUT = ("Paragraph", "HtmlBlock", "SoftBreak", "HardBreak")
# For each byte of UTF-8, 1 or 0.
_STARTS_A_CHARACTER = b"\1" * 0x80 + b"\0" * 0x40 + b"\1" * 0x40

Event = tuple[str, str, Any, int, int]


def has_any(text: str, marks: tuple[str, ...]) -> bool:
    for mark in marks:  # noqa: SIM110 (a generator takes twice as long)
        if mark[0] in text and mark in text:  # One character is far quicker to look for.
            return True
    return False


@cache
def _parser(has_math: bool) -> Callable[[str], Any]:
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


def events(text: str, has_math: bool = True) -> Iterator[Event]:
    """Yield each event's edge (`Start`, `End` or none), name and detail, and its range in bytes."""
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


def character_events(text: str) -> Iterator[Event]:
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
    for found in _IN_HTML.finditer(text, start, end):
        if found["comment"]:
            yield found.span()


def _literal_spans(text: str) -> list[Span]:
    """Return where `%%` opens no comment: in code, and in an HTML comment."""
    spans = comment_spans(text)
    for edge, name, _, start, end in character_events(text):
        if name == "Code" or (name == "CodeBlock" and edge == "Start"):
            spans.append((start, end))
    return sorted(spans)


def _is_within(offset: int, spans: list[Span]) -> bool:
    index = bisect_right(spans, offset, key=lambda span: span[0])
    return index > 0 and offset < spans[index - 1][1]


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
            if not text[:start].rpartition("\n")[2].strip():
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
    byte = 0
    for start, end in spans:
        first = byte + len(text[reached:start].encode())
        byte = first + len(text[start:end].encode())
        reached = end
        converted.append((first, byte))
    return converted


def _replace_comments(text: str, replacement: Callable[[str], str]) -> str:
    spans = comment_spans(text)
    if not spans:
        return text
    return spliced(text, [((start, end), replacement(text[start:end])) for start, end in spans])


def without_comments(text: str) -> str:
    """Remove the HTML comments."""
    return _replace_comments(text, lambda _: "")


def with_blank_comments(text: str) -> str:
    """Remove the HTML comments but for their line breaks, so that each line keeps its number."""
    return _replace_comments(text, lambda comment: "\n" * comment.count("\n"))


def comments_blanked(text: str) -> str:
    """Replace the HTML comments with spaces, so that each character keeps its offset."""
    return _replace_comments(text, lambda comment: " " * len(comment))


def fenced_code(text: str) -> list[str]:
    """The lines in code fences, where indentation and line breaks are no mere layout."""
    if "```" not in text and "~~~" not in text:
        return []
    code, is_inside = [], False
    for edge, name, detail, _, _ in events(text):
        if name == "CodeBlock":
            is_inside = edge == "Start" and detail != "Indented"
        elif is_inside:
            code.append(detail)
    return [line.rstrip() for line in "".join(code).split("\n") if line.strip()]


class _Block(NamedTuple):
    """`start` and `end` count the characters before them, less white space."""

    name: str
    start: int
    end: int
    depth: int
    """How many list items it lies in."""
    opens_list: bool
    lines: tuple[str, ...]


def _blocks(text: str) -> list[_Block]:
    source, found, depth, last = text.encode(), [], 0, ""
    for edge, name, detail, start, end in events(text):
        if edge == "Start" and name in (
            "Item",
            "Paragraph",
            "BlockQuote",
            "Heading",
            "CodeBlock",
            "TableRow",
        ):
            code = dedented("    " + source[start:end].decode()) if detail == "Indented" else ""
            lines = tuple(line.rstrip() for line in code.split("\n") if line.strip())
            found.append(_Block(name, start, end, depth, name == "Item" and last == "List", lines))
        if name == "Item":
            depth += 1 if edge == "Start" else -1
        last = name if edge == "Start" else ""
    before = {0: 0}
    for read, offset in pairwise(sorted({0, *(at for each in found for at in (each.start, each.end))})):
        before[offset] = before[read] + len("".join(source[read:offset].decode(errors="ignore").split()))
    return [each._replace(start=before[each.start], end=before[each.end]) for each in found]


def is_nested_alike(one: str, other: str) -> bool:
    """Whether two texts that differ only in white space have the same lists, quotes, headings and code."""
    if not (_BLOCK_MARK.search(one) or _BLOCK_MARK.search(other)):
        return True
    sides = _blocks(one), _blocks(other)
    ours, theirs = ({each.start: each for each in side if each.name == "Item"} for side in sides)
    # Wrapping may bring a dash to the start of a line. With the same lines, an item must stay an item.
    if [*map(str.strip, one.strip().split("\n"))] != [*map(str.strip, other.strip().split("\n"))]:
        wrapped = {at for at, each in (ours | theirs).items() if each.opens_list} - (
            ours.keys() & theirs.keys()
        )
    else:
        wrapped = set()
    first, second = (
        [
            (each.name, each.start, each.end, each.depth, each.lines)
            for each in side
            if each.name != "Paragraph" and not (each.name == "Item" and each.start in wrapped)
        ]
        for side in sides
    )
    return first == second


def _mark(*parts: object) -> str:
    return f"\0{parts}\0"


def _rendered(text: str) -> Iterator[str]:
    source, cell_end = text.encode(), 0
    styles = dict.fromkeys(_STYLES, 0)
    shown = dict(styles)
    lists: list[list[int]] = []
    for edge, name, detail, start, end in events(text):
        if name in _STYLES:
            styles[name] += 1 if edge == "Start" else -1
            continue
        if styles != shown:  # `***x***` and `**_x_**` nest the same two in another order.
            yield _mark(shown := dict(styles))
        if name in ("Text", "Html", "InlineHtml"):
            yield detail if name == "Text" else detail.replace("<", "\0<")
        elif name in _LAYOUT:
            yield " "
        elif name in ("Link", "Image") and edge == "Start":
            yield _mark(name, detail["dest_url"], detail["title"], isinstance(detail["link_type"], dict))
        elif name == "CodeBlock":
            yield f" {_mark(edge, name, detail['Fenced'] if isinstance(detail, dict) else '')} "
        elif name == "Heading":
            yield f" {_mark(name, detail['level'] if edge == 'Start' else '')} "
        elif name in ("Link", "Image") or not edge:
            yield _mark(name, detail)
        else:
            yield f" {_mark(edge, name, detail)} "
        # A page leaves out the cells past a table's width, and the numbers of a list's later items.
        if name == "TableCell":
            cell_end = end
        elif (edge, name) == ("End", "TableRow"):
            yield source[cell_end:end].decode().strip("| \t\n")
        elif (edge, name) == ("Start", "List"):
            lists.append([])
        elif (edge, name) == ("Start", "Item") and (number := _NUMBER.match(source, start)):
            lists[-1].append(int(number[1]))
        elif name == "List" and len(set(numbers := lists.pop())) > 1:
            is_counted = numbers == list(range(numbers[0], numbers[0] + len(numbers)))
            yield "" if is_counted else _mark(*numbers)


def rendering(text: str) -> str:
    """A key that, white space aside, is equal only for spellings of the same Markdown.

    A model reads the source, so the key also holds what a page would not show, such as an unused link.
    """
    from html import unescape

    words = _WORD.findall(unescape(_LIST_NUMBER.sub("", text)))
    return f"{''.join(_rendered(text)).strip()} {_mark(*_DEFINITION.findall(text))} {' '.join(words)}"
