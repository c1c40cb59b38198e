"""How messages quote values, list choices and suggest the nearest name."""

import json
import re
import shlex
import sys
from bisect import bisect
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cached_property

from lorelint.regex import regex

_LONGEST_QUOTE = 80
_MOST_COMPARED = 400
# The ending of `classes` or of `items`, but not that of `status`.
_PLURAL_ENDING = regex(r"(?<=ss|sh|ch)es$|(?<=[^sui])s$")
# The ending of `entries`, but not that of `species`, `series`, `movies` or `zombies`.
_PLURAL_OF_Y = regex(r"(?<!spec)(?<!ser)(?<!mov)(?<!omb)ies$")
# A number without its leading zeros. A dash is a minus only at the very start.
_NUMBER = regex(r"(^-)?0*(\d+(?:\.\d+)*)")
# What cmd.exe, PowerShell or Git Bash would act on, even between double quotes.
_ACTIVE_IN_QUOTES = regex(r'[$`"“”„%!\n]|\\\\|\\\Z')


def spelled(value: object) -> str:
    """Return a value as a writer would type it."""
    if isinstance(value, str | Decimal):
        return str(value)
    return json.dumps(value, ensure_ascii=False, default=str)


def fence_for(text: str, least: int = 1) -> str:
    """Return enough backticks to enclose a text in Markdown: more than it has in a row."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(least, longest_run + 1)


def quoted(value: object, longest: int = _LONGEST_QUOTE) -> str:
    """Return a value in backticks, cut short if it is long. As in Markdown, more of them enclose its own."""
    text = spelled(value) or '""'
    if len(text) > longest:
        text = text[: longest - 1] + "…"
    if "`" not in text:
        return f"`{text}`"
    fence = fence_for(text)
    return f"{fence} {text} {fence}"


def command_line(*words: str) -> str:
    """Return a command that a user can paste into a shell."""
    return " ".join(map(_shell_word, words))


def _shell_word(word: str) -> str:
    """Quote a word if it needs that. cmd.exe knows only double quotes, so Windows gets those where safe."""
    for_posix = shlex.quote(word)
    if sys.platform == "win32" and for_posix != word and not _ACTIVE_IN_QUOTES.search(word):
        return f'"{word}"'
    return for_posix


def listed(items: Sequence[str], joiner: str = "or") -> str:
    """Join some items as in `a, b or c`."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} {joiner} {items[-1]}"


def first_few(items: Sequence[str], most: int, joiner: str = "and") -> str:
    """Join at most `most` items and count the rest, as in `a, b and 7 more`."""
    if len(items) <= most:
        return listed(items, joiner)
    return listed([*items[:most], f"{len(items) - most:,} more"], joiner)


def choices(values: Iterable[object], joiner: str = "or") -> str:
    """Quote some values, and join them as `listed` does."""
    return listed([quoted(value) for value in values], joiner)


def counted(number: int, one: str, many: str = "") -> str:
    """Return a number with its noun, as in `1 file` or `2 files`. `many` is an irregular plural."""
    if number == 1:
        return f"{number:,} {one}"
    plural = many or f"{one}s"
    return f"{number:,} {plural}"


def singular(noun: str) -> str:
    """Return `item` for `items`. It only has to read well, and leaves alone what it is unsure of."""
    if noun.endswith("ies"):
        return _PLURAL_OF_Y.sub("y", noun)
    return _PLURAL_ENDING.sub("", noun)


def _neighbours(index: list[tuple[str, str]], key: str) -> list[str]:
    """Return the names that stand around a key in a sorted list of keys and names."""
    reach = _MOST_COMPARED // 4
    position = bisect(index, (key, ""))
    return [name for _, name in index[max(position - reach, 0) : position + reach]]


class Names(tuple[str, ...]):
    """Names to suggest from, for a list that is asked often and may be long."""

    @cached_property
    def _sorted_by_start(self) -> list[tuple[str, str]]:
        return sorted((name.casefold(), name) for name in self)

    @cached_property
    def _sorted_by_end(self) -> list[tuple[str, str]]:
        return sorted((name.casefold()[::-1], name) for name in self)

    @cached_property
    def folded(self) -> dict[str, list[str]]:
        """Return the names under their lower-case form."""
        by_folded_name: dict[str, list[str]] = {}
        for name in self:
            by_folded_name.setdefault(name.casefold(), []).append(name)
        return by_folded_name

    def around(self, word: str) -> Iterable[str]:
        """Return the names worth comparing with a word.

        A slip leaves either the start or the end of a word whole, so the word sorts near the name it meant.
        """
        if len(self) <= _MOST_COMPARED:
            return self
        with_like_start = _neighbours(self._sorted_by_start, word.casefold())
        with_like_end = _neighbours(self._sorted_by_end, word.casefold()[::-1])
        return {*with_like_start, *with_like_end}

    @cached_property
    def _digest(self) -> str:
        from hashlib import blake2b

        return blake2b(ascii(tuple(self)).encode(), digest_size=16).hexdigest()

    def __repr__(self) -> str:
        """Return a short text that differs whenever the names do. The cache compares answers by it."""
        return f"Names({self._digest})"


def numbers_differ(one: str, other: str) -> bool:
    """Return whether two texts both hold numbers, and not the same ones. Leading zeros do not count."""
    numbers = _NUMBER.findall(one)
    other_numbers = _NUMBER.findall(other)
    return bool(numbers and other_numbers and numbers != other_numbers)


def nearest(word: str, names: Iterable[str], likeness: int = 70) -> str | None:
    """Return the name most like a word, if any is at least `likeness` per cent alike.

    A name with other numbers is never returned: `plan-1` is another thing than `plan-1155`.
    """
    from rapidfuzz import distance, fuzz, process

    word = word[:300].casefold()
    if isinstance(names, Names):
        names = names.around(word)
    close = process.extract(
        word, sorted(names), scorer=fuzz.ratio, processor=str.casefold, score_cutoff=likeness, limit=None
    )
    best_score = 0.0
    tied = []
    for name, score, position in close:  # The highest score comes first.
        if score < best_score:
            break
        if not numbers_differ(word, name):
            best_score = score
            # Two swapped letters are one slip, so `opne` is nearer to `open` than to `done`.
            slips = distance.OSA.distance(word, name.casefold())
            tied.append((slips, position, name))
    if not tied:
        return None
    *_, best_name = min(tied)
    return best_name


def suggestion(word: str, names: Iterable[str], otherwise: str = "") -> str:
    """Return "Did you mean …?" with the name nearest to a word, or `otherwise` if none is close."""
    name = nearest(word, names)
    if not name:
        return otherwise
    return f"Did you mean {quoted(name, 300)}?"
