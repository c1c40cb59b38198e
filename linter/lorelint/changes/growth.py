"""What a text or a list that may only grow has lost."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import count

from lorelint.documents.text import composed

_UNSPACED = r"\u0e00-\u0eff\u2e80-\u9fff"
_WORD = re.compile(
    # A list's numbers move when it gains an item. A sign, an emoji and a Chinese character are words.
    rf"^[ \t>]*+\d{{1,9}}[.)](?=\s)|((?:(?<![\w-])-(?=\d))?[^\W_{_UNSPACED}]++"
    r"|[^\x00-\xbf\s\u2000-\u206f\u3000-\u303f\ufe0f-\uff20])",
    re.MULTILINE,
)
_MOST_PAIRS = 400_000_000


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


def lost_passages(old: str, new: str) -> Iterator[tuple[str, int, int, str]]:
    """Each one's text, how many lines and words stood before it, and the words in its place."""
    old, now = composed(old), words(new)
    if found := gaps(words(old), now):
        spans, lines, read = [word.span() for word in _WORD.finditer(old) if word[1]], 0, 0
        for lost, instead in found:
            start, end = spans[lost.start][0], spans[lost.stop - 1][1]
            lines, read = lines + old.count("\n", read, start), start
            yield old[start:end], lines, lost.start, " ".join(now[instead])
