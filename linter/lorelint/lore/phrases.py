"""Text as words: finding a phrase in it, putting it on one line, and cutting it short."""

import re
from unicodedata import category

from lorelint.lore.prose import UNSPACED, composed
from lorelint.regex import regex

_STRAIGHT = str.maketrans("‘’“”‐‑", "''\"\"--", "\u00ad\u200b\u2060\ufeff")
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
