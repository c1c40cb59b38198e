"""Text as words: finding a phrase in it, putting it on one line, and cutting it short."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import accumulate
from unicodedata import category, normalize

from lorelint.documents.prose import UNSPACED
from lorelint.documents.text import composed
from lorelint.regex import regex

_STRAIGHT = str.maketrans("‘’“”‐‑", "''\"\"--", "\u00ad\u200b\u2060\ufeff")
_WRAP = r"[^\S\n]*+\n[ \t>]*+"
_GAP = rf"[*~`]*(?:{_WRAP}|[^\S\n]++)[*~`]*"
_CONTROLS = regex("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def folded(text: str) -> str:
    """A text as phrases are compared: without case, curly quotes or runs of white space."""
    if not text.isascii():
        text = composed(composed(text.translate(_STRAIGHT)).casefold())
    return " ".join(text.lower().split())


def _needs_no_space(char: str) -> bool:
    # The pattern takes milliseconds to compile, and most texts never need it.
    return not char.isascii() and re.match(f"[{UNSPACED}]", char) is not None


def _is_in_word(char: str) -> bool:
    return (char.isalnum() or char == "_" or category(char)[0] == "M") and not _needs_no_space(char)


def _splits_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and _is_in_word(text[at - 1]) and _is_in_word(text[at])


def mentions(folded_text: str, phrase: str) -> bool:
    """Whether a phrase occurs with neither end inside a word.

    Thai, Chinese and the like do not mark where words end, so in them any occurrence counts.
    """
    phrase = folded(phrase)
    start = folded_text.find(phrase) if phrase else -1
    while start >= 0:
        if not _splits_word(folded_text, start) and not _splits_word(folded_text, start + len(phrase)):
            return True
        start = folded_text.find(phrase, start + 1)
    return False


@cache
def _folded_letter(char: str) -> str:
    """Decomposed, which can be done a letter at a time. An underscore is Markdown's emphasis."""
    plain = {"İ": "i", "ʼ": "'", "_": "*"}.get(char) or char.translate(_STRAIGHT)
    return normalize("NFD", normalize("NFD", plain).casefold())


@lru_cache(maxsize=64)
def _patterns(phrases: tuple[str, ...]) -> list[tuple[str, re.Pattern[str]]]:
    """For each phrase, a piece that any occurrence has, and what finds it across emphasis and a wrap."""
    found = []
    for phrase in phrases:
        if words := "".join(map(_folded_letter, phrase)).split():
            spelled = (
                "".join(re.escape(char) + (f"(?:{_WRAP})?" * _may_wrap(char)) for char in word[:-1])
                + re.escape(word[-1])
                for word in words
            )
            piece = words[0][0] if any(map(_may_wrap, words[0])) else words[0]
            found.append((piece, re.compile(_GAP.join(spelled))))
    return found


def _may_wrap(char: str) -> bool:
    return char == "-" or _needs_no_space(char)


def occurrences(text: str, phrases: tuple[str, ...]) -> Iterator[tuple[int, int]]:
    """Where these phrases stand in Markdown as whole words, in order. Of two that overlap, the first."""
    plain = text.lower().replace("_", "*") if text.isascii() else "".join(map(_folded_letter, text))
    spans = []
    for piece, pattern in _patterns(phrases):
        at = plain.find(piece)
        while at >= 0 and (found := pattern.search(plain, at)):
            start, end = found.span()
            has_accent = end < len(plain) and category(plain[end])[0] == "M" and plain[end] != "\ufe0f"
            if not (has_accent or _splits_word(plain, start) or _splits_word(plain, end)):
                spans.append((start, -end))
            at = start + 1
    ends = list(accumulate(len(_folded_letter(char)) for char in text)) if spans else []
    done = 0
    for start, minus_end in sorted(spans):
        if start >= done:
            done = -minus_end
            yield bisect_right(ends, start), bisect_right(ends, done - 1) + 1


def one_line(text: str) -> str:
    """A text without line breaks of any kind, or anything that a terminal would obey."""
    return " ".join(_CONTROLS.sub(" ", text).split())


def cut(line: str, room: int) -> str:
    """At most `room` characters, ending with a whole word and `…`. Empty if the first word is too long."""
    if len(line) <= room:
        return line
    end = room - 1
    while end > 0 and line[end] != " " and not _may_break_before(line[end]):
        end -= 1
    return f"{line[:end].rstrip()}…" if end > 0 else ""


def _may_break_before(char: str) -> bool:
    return _needs_no_space(char) and category(char)[0] == "L"
