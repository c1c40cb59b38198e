"""Text as words: finding a phrase in it, putting it on one line, and cutting it short."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import accumulate
from unicodedata import category, normalize

from lorelint.documents.prose import UNSPACED
from lorelint.documents.text import composed
from lorelint.model import Span
from lorelint.regex import regex

# Straightens quotation marks and hyphens, and deletes invisible characters.
_STRAIGHT = str.maketrans("‘’“”‐‑", "''\"\"--", "\u00ad\u200b\u2060\ufeff")
# An underscore is Markdown's emphasis, as an asterisk is.
_SAME_LETTERS = {"İ": "i", "ʼ": "'", "_": "*"}
# A line break, with the indentation and the `>` of a quotation after it.
_WRAP = r"[^\S\n]*+\n[ \t>]*+"
# What may stand between two words: spaces or a line break, and the marks of emphasis or code.
_GAP = rf"[*~`]*(?:{_WRAP}|[^\S\n]++)[*~`]*"
_CONTROLS = regex("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_EMOJI_SELECTOR = "\ufe0f"


def folded(text: str) -> str:
    """Return a text as phrases are compared: without case, curly quotes or runs of white space."""
    if not text.isascii():
        text = composed(composed(text.translate(_STRAIGHT)).casefold())
    return " ".join(text.lower().split())


def _is_unspaced(character: str) -> bool:
    """Return whether a character is of a script that is written without spaces."""
    # The pattern takes milliseconds to compile, and most texts never need it.
    return not character.isascii() and re.match(f"[{UNSPACED}]", character) is not None


def _is_mark(character: str) -> bool:
    """Return whether a character combines with the one before it, as an accent does."""
    return category(character).startswith("M")


def _is_word_character(character: str) -> bool:
    """Return whether a character can be part of a word, in a script that puts spaces between words."""
    if character.isalnum() or character == "_" or _is_mark(character):
        return not _is_unspaced(character)
    return False


def _is_inside_word(text: str, offset: int) -> bool:
    return (
        0 < offset < len(text) and _is_word_character(text[offset - 1]) and _is_word_character(text[offset])
    )


def mentions(folded_text: str, phrase: str) -> bool:
    """Return whether a phrase occurs in a `folded` text with neither end inside a word.

    Thai, Chinese and the like do not mark where words end, so in them any occurrence counts.
    """
    phrase = folded(phrase)
    if not phrase:
        return False
    start = folded_text.find(phrase)
    while start >= 0:
        if not _is_inside_word(folded_text, start) and not _is_inside_word(folded_text, start + len(phrase)):
            return True
        start = folded_text.find(phrase, start + 1)
    return False


@cache
def _fold_letter(character: str) -> str:
    """Return a character without case and decomposed. Unlike composing, that works a letter at a time."""
    plain = _SAME_LETTERS.get(character) or character.translate(_STRAIGHT)
    return normalize("NFD", normalize("NFD", plain).casefold())


def _fold_letters(text: str) -> str:
    """Return a text with each character folded as `_fold_letter` does. ASCII takes a quicker way."""
    if text.isascii():
        return text.lower().replace("_", "*")
    return "".join(map(_fold_letter, text))


def _may_wrap_after(character: str) -> bool:
    return character == "-" or _is_unspaced(character)


def _word_pattern(word: str) -> str:
    """Return the pattern for a word, which a line break may split after a hyphen or an unspaced letter."""
    pattern = ""
    for character in word[:-1]:
        pattern += re.escape(character)
        if _may_wrap_after(character):
            pattern += f"(?:{_WRAP})?"
    return pattern + re.escape(word[-1])


@lru_cache(maxsize=64)
def _phrase_patterns(phrases: tuple[str, ...]) -> list[tuple[str, re.Pattern[str]]]:
    """Return, for each phrase, the text that any occurrence starts with, and the pattern for all of it."""
    patterns = []
    for phrase in phrases:
        words = _fold_letters(phrase).split()
        if not words:
            continue
        prefix = words[0]
        # A line break may split this word, so only its first character is sure to stand there.
        if any(map(_may_wrap_after, prefix)):
            prefix = prefix[0]
        patterns.append((prefix, re.compile(_GAP.join(map(_word_pattern, words)))))
    return patterns


def _whole_word_matches(text: str, prefix: str, pattern: re.Pattern[str]) -> Iterator[Span]:
    """Yield the span of each match that is whole words, even where matches overlap."""
    position = text.find(prefix)  # That is far quicker than the pattern, and most texts lack the phrase.
    if position < 0:
        return
    match = pattern.search(text, position)
    while match:
        start, end = match.span()
        # A mark right after the match belongs to its last letter, and makes that another letter.
        has_accent = end < len(text) and _is_mark(text[end]) and text[end] != _EMOJI_SELECTOR
        if not has_accent and not _is_inside_word(text, start) and not _is_inside_word(text, end):
            yield start, end
        match = pattern.search(text, start + 1)


def occurrences(text: str, phrases: tuple[str, ...]) -> Iterator[Span]:
    """Yield where some phrases stand in Markdown as whole words, in order.

    Of two that overlap, the earlier is taken, or else the longer.
    """
    folded_text = _fold_letters(text)
    longest_ends: dict[int, int] = {}
    for prefix, pattern in _phrase_patterns(phrases):
        for start, end in _whole_word_matches(folded_text, prefix, pattern):
            longest_ends[start] = max(end, longest_ends.get(start, 0))
    if not longest_ends:
        return
    # Folding changes lengths, so these say where each of the text's characters ends in the folded text.
    folded_ends = list(accumulate(len(_fold_letter(character)) for character in text))
    previous_end = 0
    for start, end in sorted(longest_ends.items()):
        if start >= previous_end:
            yield bisect_right(folded_ends, start), bisect_right(folded_ends, end - 1) + 1
            previous_end = end


def one_line(text: str) -> str:
    """Return a text without line breaks of any kind, or anything that a terminal would obey."""
    return " ".join(_CONTROLS.sub(" ", text).split())


def cut(line: str, room: int) -> str:
    """Shorten a line to `room` characters, ending with a whole word and `…`. Return "" if no word fits."""
    if len(line) <= room:
        return line
    for end in range(room - 1, 0, -1):
        if _may_break_before(line[end]):
            return f"{line[:end].rstrip()}…"
    return ""


def _may_break_before(character: str) -> bool:
    """Return whether a line may be cut before a character: a space, or a letter of an unspaced script."""
    return character == " " or (_is_unspaced(character) and category(character).startswith("L"))
