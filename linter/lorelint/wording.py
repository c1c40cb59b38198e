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
_PLURAL = regex(r"(?<=ss|sh|ch)es$|(?<=[^sui])s$")
_MOST_COMPARED = 400
_NUMBER = regex(r"(^-)?0*(\d+(?:\.\d+)*)")
_ACTIVE_IN_QUOTES = regex(r'[$`"“”„%!\n]|\\\\|\\\Z')


def spelled(value: object) -> str:
    """Return a value as a writer would type it."""
    if isinstance(value, str | Decimal):
        return str(value)
    return json.dumps(value, ensure_ascii=False, default=str)


def fence_for(text: str, least: int = 1) -> str:
    """Enough backticks to enclose a text in Markdown: more than it has in a row."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def quoted(value: object, longest: int = _LONGEST_QUOTE) -> str:
    """A value in backticks, cut short if it is long. As in Markdown, more of them enclose its own."""
    text = spelled(value) or '""'
    text = text if len(text) <= longest else text[: longest - 1] + "…"
    if "`" not in text:
        return f"`{text}`"
    fence = fence_for(text)
    return f"{fence} {text} {fence}"


def command_line(*words: str) -> str:
    """A command to paste. cmd.exe knows only double quotes, so Windows gets those where they are safe."""

    def shown(word: str) -> str:
        plain = shlex.quote(word)
        is_double = sys.platform == "win32" and plain != word and not _ACTIVE_IN_QUOTES.search(word)
        return f'"{word}"' if is_double else plain

    return " ".join(map(shown, words))


def listed(items: Sequence[str], joiner: str = "or") -> str:
    """`a, b or c`."""
    return "".join(items) if len(items) < 2 else f"{', '.join(items[:-1])} {joiner} {items[-1]}"


def first_few(items: Sequence[str], most: int, joiner: str = "and") -> str:
    """`a, b and 7 more`."""
    more = len(items) - most
    return listed([*items[:most], f"{more:,} more"] if more > 0 else items, joiner)


def choices(values: Iterable[object], joiner: str = "or") -> str:
    return listed([quoted(value) for value in values], joiner)


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def singular(noun: str) -> str:
    """`item` for `items`. It only has to read well, and leaves alone what it is unsure of."""
    return (
        re.sub(r"(?<!spec)(?<!ser)(?<!mov)(?<!omb)ies$", "y", noun)
        if noun.endswith("ies")
        else _PLURAL.sub("", noun)
    )


class Names(tuple[str, ...]):
    """Names to suggest from, for a list that is asked often and may be long."""

    @cached_property
    def _orders(self) -> tuple[list[tuple[str, str]], ...]:
        return tuple(sorted((name.casefold()[::way], name) for name in self) for way in (1, -1))

    @cached_property
    def folded(self) -> dict[str, list[str]]:
        """The names, under their lower-case form."""
        found: dict[str, list[str]] = {}
        for name in self:
            found.setdefault(name.casefold(), []).append(name)
        return found

    def around(self, word: str) -> Iterable[str]:
        """The names worth comparing. A slip leaves a word's start or its end, so it sorts near its name."""
        if len(self) <= _MOST_COMPARED:
            return self
        found, reach = set[str](), _MOST_COMPARED // 4
        for way, order in zip((1, -1), self._orders, strict=True):
            at = bisect(order, (word.casefold()[::way], ""))
            found.update(name for _, name in order[max(at - reach, 0) : at + reach])
        return found

    @cached_property
    def _digest(self) -> str:
        from hashlib import blake2b

        return blake2b(ascii(tuple(self)).encode(), digest_size=16).hexdigest()

    def __repr__(self) -> str:
        return f"Names({self._digest})"


def numbers_differ(one: str, other: str) -> bool:
    """Tell whether two texts both hold numbers, and not the same ones. Leading zeros do not count."""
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
    ranked = []
    for name, score, position in close:
        if not numbers_differ(word, name):
            # Two swapped letters are one slip, so `opne` is nearer to `open` than to `done`.
            slips = distance.OSA.distance(word, name.casefold())
            ranked.append((-score, slips, position, name))
    return min(ranked)[-1] if ranked else None


def suggestion(word: str, names: Iterable[str], otherwise: str = "") -> str:
    """`Did you mean …?` if a name is close."""
    close = nearest(word, names)
    return f"Did you mean {quoted(close, 300)}?" if close else otherwise
