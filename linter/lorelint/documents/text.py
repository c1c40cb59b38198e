"""Bytes to text and back. All other code sees text with LF line ends and no BOM."""

import codecs
import re
from collections import defaultdict, deque
from collections.abc import Iterable
from itertools import groupby
from unicodedata import combining, normalize

from lorelint.model import Span
from lorelint.regex import regex

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 64
_LINE = regex(r"([^\r\n]*)(\r\n|\r|\n|\Z)")
_CONFLICT = regex(r"^(?:<{7}(?: .*)?|<{8,} \S.*|>{7} \S.*)$", re.MULTILINE)
_HEAP_OF_MARKS = regex(r"[^\w\x00-\u02ff]{64,}")
_RESAVE = "Open it in your editor and save it again with the encoding UTF-8."


class Malformed(Exception):
    """Why a file, or a part of one, cannot be read, in a writer's words."""

    def __init__(self, message: str, hint: str, span: Span | None = None) -> None:
        super().__init__(message)
        self.message, self.hint, self.span = message, hint, span


def too_deep(span: Span | None) -> Malformed:
    return Malformed(
        f"lists and fields are nested more than {MAX_DEPTH} levels deep here",
        "Look for opening brackets that should not be there.",
        span,
    )


def decode(raw: bytes, limit: int = MAX_BYTES, remedy: str = "move it elsewhere") -> str:
    if len(raw) > limit:
        message = f"this file is larger than the limit of {limit / MAX_BYTES:.3g} MiB"
        raise Malformed(message, f"Shorten it, or {remedy}.")
    try:
        text = raw.decode()
    except UnicodeDecodeError as error:
        if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise Malformed("this file is saved as UTF-16 (“Unicode”), not as UTF-8", _RESAVE) from None
        line = raw.count(b"\n", 0, error.start) + 1
        raise Malformed(f"this file is not saved as UTF-8: line {line} cannot be read", _RESAVE) from None
    if "\0" in text:
        raise Malformed("this file is not plain text: it holds NUL bytes", _RESAVE)
    return normalized(text)


def normalized(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff")


def composed(text: str) -> str:
    """The text in Unicode's normal form C."""
    if len(text) > 1000 and not text.isascii():
        # The library sorts a letter's marks in quadratic time, unless they are in order already.
        text = _HEAP_OF_MARKS.sub(_in_canonical_order, text)
    return normalize("NFC", text)


def squeezed(text: str) -> str:
    """Text with no white space at all, for finding it in a file whose line breaks were lost."""
    return composed("".join(text.split()))


def dedented(text: str) -> str:
    from textwrap import dedent  # Slow to import, and seldom needed.

    return dedent(text)


def _in_canonical_order(heap: re.Match[str]) -> str:
    apart = "".join(normalize("NFD", character) for character in heap[0])
    runs = groupby(apart, lambda character: combining(character) > 0)
    return "".join("".join(sorted(run, key=combining)) for _, run in runs)


def encode_like(original: bytes, text: str) -> bytes:
    """Edited text as bytes, with the BOM and the line ends that the file had."""
    bom = codecs.BOM_UTF8 if original.startswith(codecs.BOM_UTF8) else b""
    if b"\r" not in original:
        return bom + text.encode()
    # Line ends may be mixed: a line keeps its own, and an edited or new line takes its neighbour's.
    old = _LINE.findall(original.decode("utf-8-sig"))
    endings: defaultdict[str, deque[str]] = defaultdict(deque)
    for line, ending in old:
        if ending:
            endings[line].append(ending)
    *lines, last = text.split("\n")
    kept, ending, pieces = set(lines), old[0][1], []
    for index, line in enumerate(lines):
        if endings[line]:
            ending = endings[line].popleft()
        elif index < len(old) and old[index][1] and old[index][0] not in kept:
            ending = old[index][1]
        pieces.append(line + ending)
    return bom + ("".join(pieces) + last).encode()


def conflict_in(text: str) -> Malformed | None:
    """The first of git's merge-conflict markers, if the text has any."""
    marker = _CONFLICT.search(text) if "<<<<<<<" in text or ">>>>>>>" in text else None
    if not marker:
        return None
    return Malformed(
        "a merge left two versions of this text here, between `<<<<<<<` and `>>>>>>>`",
        "Keep the right text, and delete the `<<<<<<<`, `=======` and `>>>>>>>` lines.",
        marker.span(),
    )


def spliced(text: str, edits: Iterable[tuple[Span, str]]) -> str:
    """The text with each of some spans, which do not overlap, replaced."""
    pieces, at = list[str](), 0
    for (start, end), written in sorted(edits):
        pieces += (text[at:start], written)
        at = end
    return "".join((*pieces, text[at:]))


def first_line_span(text: str) -> Span:
    """Return the span of the first line that is not blank."""
    return line_span(text, len(text) - len(text.lstrip()))


def line_span(text: str, offset: int) -> Span:
    """The line that holds an offset, without its line end."""
    end = text.find("\n", offset)
    return text.rfind("\n", 0, offset) + 1, len(text) if end < 0 else end
