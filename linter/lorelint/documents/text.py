"""Turns bytes into text and back. All other code sees text with LF line ends and no BOM."""

import codecs
import re
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING
from unicodedata import combining, normalize

from lorelint.regex import regex

if TYPE_CHECKING:
    # The quick pass of `guard` needs this module, and cannot wait for `model`.
    from lorelint.model import Span

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 64
_LINE_AND_ENDING = regex(r"([^\r\n]*)(\r\n|\r|\n|\Z)")
# Git's markers are seven characters long, or longer in a nested merge. A bare `>>>>>>>` may be a quotation.
_CONFLICT_MARKER = regex(r"^(?:<{7}(?: .*)?|<{8,} \S.*|>{7} \S.*)$", re.MULTILINE)
_LONG_RUN_OF_MARKS = regex(r"[^\w\x00-\u02ff]{64,}")
_SAVE_AS_UTF8 = "Open it in your editor and save it again with the encoding UTF-8."


class Malformed(Exception):
    """Says why a file, or a part of one, is unreadable, in a writer's words."""

    def __init__(self, message: str, hint: str, span: "Span | None" = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.span = span


class RepeatedKey(Malformed):
    """A mapping in YAML or JSON has one key twice."""


def too_deep(span: "Span | None") -> Malformed:
    """Return the error for values that are nested more than `MAX_DEPTH` levels deep."""
    return Malformed(
        f"lists and fields are nested more than {MAX_DEPTH} levels deep here",
        "Look for opening brackets that should not be there.",
        span,
    )


def decode(raw: bytes, limit: int = MAX_BYTES, remedy: str = "move it elsewhere") -> str:
    """Return a file's text, or raise `Malformed`. `remedy` is the advice for a file larger than `limit`."""
    if len(raw) > limit:
        message = f"this file is larger than the limit of {limit / MAX_BYTES:.3g} MiB"
        raise Malformed(message, f"Shorten it, or {remedy}.")
    try:
        text = raw.decode()
    except UnicodeDecodeError as error:
        if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise Malformed("this file is saved as UTF-16 (“Unicode”), not as UTF-8", _SAVE_AS_UTF8) from None
        line = raw.count(b"\n", 0, error.start) + 1
        message = f"this file is not saved as UTF-8: line {line} cannot be read"
        raise Malformed(message, _SAVE_AS_UTF8) from None
    if "\0" in text:
        raise Malformed("this file is not plain text: it holds NUL bytes", _SAVE_AS_UTF8)
    return normalized(text)


def normalized(text: str) -> str:
    """Return a text with LF line ends and no BOM."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff")


def encode_like(original: bytes, text: str) -> bytes:
    """Return an edited text as bytes, with the BOM and the line ends that the file had."""
    if b"\r" in original:
        text = _with_line_ends_of(original.decode("utf-8-sig"), text)
    if original.startswith(codecs.BOM_UTF8):
        return codecs.BOM_UTF8 + text.encode()
    return text.encode()


def _with_line_ends_of(original: str, text: str) -> str:
    """Give a text the line ends of its original, which may be mixed.

    An unchanged line keeps its own. An edited line takes that of the line it replaces, and a new line that
    of the line above it.
    """
    old_lines: list[tuple[str, str]] = _LINE_AND_ENDING.findall(original)
    endings_by_line: defaultdict[str, deque[str]] = defaultdict(deque)
    for old_line, old_ending in old_lines:
        if old_ending:
            endings_by_line[old_line].append(old_ending)

    *lines, last_line = text.split("\n")
    kept_lines = set(lines)
    _, ending = old_lines[0]
    pieces = []
    for index, line in enumerate(lines):
        if endings_by_line[line]:
            ending = endings_by_line[line].popleft()
        elif index < len(old_lines):
            old_line, old_ending = old_lines[index]
            # The old line at this place is gone, so this one is taken to be its edited form.
            if old_ending and old_line not in kept_lines:
                ending = old_ending
        pieces.append(line + ending)
    return "".join(pieces) + last_line


def composed(text: str) -> str:
    """Return a text in Unicode's normal form C."""
    if len(text) > 1000 and not text.isascii():
        # The library sorts a letter's marks in quadratic time, unless they are in order already.
        text = _LONG_RUN_OF_MARKS.sub(_in_canonical_order, text)
    return normalize("NFC", text)


def _in_canonical_order(marks: re.Match[str]) -> str:
    """Decompose the matched characters, and sort each run of combining marks as normalization would."""
    decomposed = "".join(normalize("NFD", character) for character in marks[0])
    ordered = []
    for _, run in groupby(decomposed, lambda character: combining(character) > 0):
        ordered.extend(sorted(run, key=combining))
    return "".join(ordered)


def without_white_space(text: str) -> str:
    """Return a text with no white space at all, for finding it in a file whose line breaks were lost."""
    return composed("".join(text.split()))


def dedented(text: str) -> str:
    """Remove the indentation that all of a text's lines share."""
    from textwrap import dedent  # Slow to import, and seldom needed.

    return dedent(text)


def find_conflict(text: str) -> Malformed | None:
    """Return the error for the first of git's merge-conflict markers, if the text has any."""
    if "<" not in text and ">" not in text:  # One character is far quicker to look for than seven.
        return None
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return None
    marker = _CONFLICT_MARKER.search(text)
    if not marker:
        return None
    return Malformed(
        "a merge left two versions of this text here, between `<<<<<<<` and `>>>>>>>`",
        "Keep the right text, and delete the `<<<<<<<`, `=======` and `>>>>>>>` lines.",
        marker.span(),
    )


def common_start(one: Iterable[Hashable], other: Iterable[Hashable]) -> int:
    """Count the characters or items that two sequences start with in common."""
    length = 0
    for one_item, other_item in zip(one, other, strict=False):
        if one_item != other_item:
            break
        length += 1
    return length


def common_ends(one: Sequence[Hashable], other: Sequence[Hashable]) -> tuple[int, int]:
    """Count what two sequences have in common at their start, and then at the end of what is left."""
    at_start = common_start(one, other)
    at_end = common_start(reversed(one[at_start:]), reversed(other[at_start:]))
    return at_start, at_end


def spliced(text: str, edits: Iterable[tuple["Span", str]]) -> str:
    """Return a text with each edit's span replaced by its text. The spans must not overlap."""
    pieces = []
    position = 0
    for (start, end), replacement in sorted(edits):
        pieces.append(text[position:start])
        pieces.append(replacement)
        position = end
    pieces.append(text[position:])
    return "".join(pieces)


def shift_span(span: "Span", distance: int) -> "Span":
    start, end = span
    return start + distance, end + distance


def line_start(text: str, offset: int) -> int:
    """Return where the line that holds an offset starts."""
    return text.rfind("\n", 0, offset) + 1


def line_end(text: str, offset: int) -> int:
    """Return where the line that holds an offset ends, before its line break."""
    end = text.find("\n", offset)
    if end < 0:
        return len(text)
    return end


def line_span(text: str, offset: int) -> "Span":
    """Return the span of the line that holds an offset, without its line break."""
    return line_start(text, offset), line_end(text, offset)


def first_line_span(text: str) -> "Span":
    """Return the span of the first line that is not blank."""
    return line_span(text, len(text) - len(text.lstrip()))
