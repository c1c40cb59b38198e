"""What a text or a list that may only grow has lost."""

import re
from bisect import bisect_left
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import count

from lorelint.documents.rendering import events
from lorelint.documents.text import composed
from lorelint.regex import regex

_UNSPACED = r"\u0e00-\u0eff\u2e80-\u9fff"
_WORD = regex(
    # A list's numbers move when it gains an item. A sign, an emoji and a Chinese character are words.
    rf"^[ \t>]*+\d{{1,3}}[.)](?=\s)|((?:(?<![\w-])-(?=\d))?[^\W_{_UNSPACED}]++"
    r"|[$%¢£¥§°±]|(?<=\w )[<>](?=\s)|[^\x00-\xbf\s\u2000-\u206f\u3000-\u303f\ufe0f-\uff20])",
    re.MULTILINE,
)
_NUMBERED = regex(rb"^[ \t>]*+\d{1,3}[.)](?=\s)", re.MULTILINE)
_ITEM = regex(rb"[\s>]*+\d++[.)]")
_MOST_PAIRS = 400_000_000


def _with_sums(text: str) -> str:
    """Text in which a number that only looks like a list's, where a sentence was wrapped, has no stop."""
    source = text.encode(errors="replace")
    if not _NUMBERED.search(source):
        return text
    starts = (
        start for edge, name, _, start, _ in events(source.decode()) if (edge, name) == ("Start", "Item")
    )
    listed = {found.end() for start in starts if (found := _ITEM.match(source, start))}
    return _NUMBERED.sub(lambda it: it[0] if it.end() in listed else it[0][:-1] + b" ", source).decode()


def words(text: str) -> list[str]:
    return list(filter(None, _WORD.findall(_with_sums(composed(text)))))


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


def _spans(text: str) -> list[tuple[int, int]]:
    return [word.span() for word in _WORD.finditer(_with_sums(text)) if word[1]]


def lost_passages(old: str, new: str) -> Iterator[tuple[str, int, int, str, int]]:
    """Each one's text, the lines and words before it, what is in its place, and the lines before that."""
    old, new, now = composed(old), composed(new), words(new)
    if found := gaps(words(old), now):
        spans, places = _spans(old), [start for start, _ in _spans(new)] or [0]
        breaks = [[end.start() for end in re.finditer("\n", text)] for text in (old, new)]
        for lost, instead in found:
            start, end = spans[lost.start][0], spans[lost.stop - 1][1]
            # Within a line, the gap is beside the word before it.
            is_inside = lost.start and instead.start and "\n" not in old[spans[lost.start - 1][1] : start]
            at = places[min(instead.start - bool(is_inside), len(places) - 1)]
            lines, lines_now = bisect_left(breaks[0], start), bisect_left(breaks[1], at)
            yield old[start:end], lines, lost.start, " ".join(now[instead]), lines_now
