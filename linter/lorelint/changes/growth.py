"""What a text or a list that may only grow has lost."""

import re
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import count

from lorelint.changes.tokens import Token, tokens
from lorelint.documents.text import composed
from lorelint.model import Span
from lorelint.regex import regex

_UNSPACED = r"\u0e00-\u0eff\u2e80-\u9fff"
_WORD = regex(
    # A list's numbers move when it gains an item. A sign, an emoji and a Chinese character are words.
    rf"^[ \t>]*+\d{{1,3}}[.)](?=\s)|((?:(?<![\w-])-(?=\d))?[^\W_{_UNSPACED}]++"
    r"|[$%¢£¥§°±]|(?<=\w )[<>](?=\s)|[^\x00-\xbf\s\u2000-\u206f\u3000-\u303f\ufe0f-\uff20])",
    re.MULTILINE,
)
_MOST_PAIRS = 400_000_000


def word_tokens(text: str) -> list[Token]:
    """Split data into words alone, since mending its syntax may change any punctuation."""
    return [Token(found[1], *found.span()) for found in _WORD.finditer(text) if found[1]]


def words(text: str) -> list[str]:
    return list(filter(None, _WORD.findall(composed(text))))


def survives(old: Iterable[Hashable], new: Iterable[Hashable]) -> bool:
    """Whether all of `old` is in `new`, in its order."""
    rest = iter(new)
    return all(each in rest for each in old)


def _shared(one: Iterable[Hashable], other: Iterable[Hashable]) -> int:
    return next((n for n, a, b in zip(count(), one, other) if a != b), -1)


def gaps(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[slice, slice]]:
    """Each stretch of `old` that is lost, and the stretch of `new` in its place.

    Telling them apart takes quadratic time, so losses that lie very far apart come as one stretch.
    """
    if survives(old, new):
        return []
    from rapidfuzz.distance import Indel

    start = _shared([*old, 0], [*new, 1])
    end = _shared([*reversed(old[start:]), 0], [*reversed(new[start:]), 1])
    was, now = old[start : len(old) - end], new[start : len(new) - end]
    blocks = [(len(was), len(now), 0)]
    if len(was) * len(now) <= _MOST_PAIRS:
        numbers: dict[Hashable, int] = {}
        coded = [[numbers.setdefault(each, len(numbers)) for each in side] for side in (was, now)]
        blocks = [(each.a, each.b, each.size) for each in Indel.editops(*coded).as_matching_blocks()]
    found, ours, theirs = [], 0, 0
    for a, b, size in blocks:
        if a > ours:
            found.append((slice(start + ours, start + a), slice(start + theirs, start + b)))
        ours, theirs = a + size, b + size
    return found


def only_grew(old: str, new: str) -> bool:
    """Return whether every token of the old Markdown is in the new, in its order."""
    if old.endswith("\n") and new.startswith(old):
        return True
    return survives(_keys(tokens(composed(old))), _keys(tokens(composed(new))))


def _keys(found: list[Token]) -> list[str]:
    return [token.key for token in found]


def _span(found: list[Token]) -> Span:
    return found[0].start, max(token.end for token in found)


def _separate_gaps(old: list[Token], new: list[Token]) -> list[tuple[slice, slice]]:
    """Return the gaps, with those joined that lie in one piece of code or one link's target."""
    separate: list[tuple[slice, slice]] = []
    reached = 0
    for lost, instead in gaps(_keys(old), _keys(new)):
        start, end = _span(old[lost])
        if start < reached:
            earlier_lost, earlier_instead = separate[-1]
            separate[-1] = slice(earlier_lost.start, lost.stop), slice(earlier_instead.start, instead.stop)
        else:
            separate.append((lost, instead))
        reached = max(reached, end)
    return separate


def lost_passages(
    old: str, new: str, split: Callable[[str], list[Token]] = tokens
) -> Iterator[tuple[str, int, int, str, int]]:
    """Yield each lost passage, the lines and tokens before it, its replacement, and the lines before that."""
    old = composed(old)
    new = composed(new)
    old_tokens = split(old)
    new_tokens = split(new)
    old_breaks = [found.start() for found in re.finditer("\n", old)]
    new_breaks = [found.start() for found in re.finditer("\n", new)]
    for lost, instead in _separate_gaps(old_tokens, new_tokens):
        start, end = _span(old_tokens[lost])
        replacement = ""
        if new_tokens[instead]:
            replacement = " ".join(new[slice(*_span(new_tokens[instead]))].split())
        neighbour = instead.start
        # Within a line, the gap is beside the token before it.
        if lost.start and neighbour and "\n" not in old[old_tokens[lost.start - 1].start : start]:
            neighbour -= 1
        offset_now = 0
        if new_tokens:
            offset_now = new_tokens[min(neighbour, len(new_tokens) - 1)].start
        line = bisect_left(old_breaks, start)
        yield old[start:end], line, lost.start, replacement, bisect_left(new_breaks, offset_now)
