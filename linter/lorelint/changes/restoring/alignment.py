"""Pairs the lines or items of two versions, and finds where a lost one belongs today."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Sequence

Pair = tuple[int, int]
_MOST_COMPARISONS = 400_000_000


def landmarks(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """Pair the items that each version has exactly once: as many as are in the same order in both."""
    old_counts = Counter(old)
    new_counts = Counter(new)
    new_indexes = {item: index for index, item in enumerate(new)}
    pairs = [
        (index, new_indexes[item])
        for index, item in enumerate(old)
        if old_counts[item] == new_counts[item] == 1
    ]
    # The longest rising subsequence. `ends[n]` is the pair that ends the best one of length n + 1.
    ends: list[Pair] = []
    previous: dict[Pair, Pair] = {}
    for pair in pairs:
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        if length:
            previous[pair] = ends[length - 1]
        ends[length : length + 1] = [pair]
    chain = ends[-1:]
    while chain and chain[-1] in previous:
        chain.append(previous[chain[-1]])
    return chain[::-1]


def _common_subsequence(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    if not old or not new or len(old) * len(new) > _MOST_COMPARISONS:
        return []
    from rapidfuzz.distance import Indel

    numbers: dict[Hashable, int] = {}
    old_numbers = [numbers.setdefault(item, len(numbers)) for item in old]
    new_numbers = [numbers.setdefault(item, len(numbers)) for item in new]
    pairs: list[Pair] = []
    for block in Indel.editops(old_numbers, new_numbers).as_matching_blocks():
        pairs += [(block.a + offset, block.b + offset) for offset in range(block.size)]
    return pairs


def _pairs_without_landmarks(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    shorter = min(len(old), len(new))
    same = 0
    while same < shorter and old[same] == new[same]:
        same += 1
    pairs = [(index, index) for index in range(same)]
    for old_index, new_index in _common_subsequence(old[same:], new[same:]):
        pairs.append((same + old_index, same + new_index))
    return pairs


def aligned_around(
    anchors: list[Pair],
    old: Sequence[Hashable],
    new: Sequence[Hashable],
    align: Callable[[Sequence[Hashable], Sequence[Hashable]], list[Pair]],
) -> list[Pair]:
    """Return the `anchors`, and the pairs that `align` finds in each stretch between them."""
    pairs: list[Pair] = []
    old_start = new_start = 0
    for old_stop, new_stop in [*anchors, (len(old), len(new))]:
        if old_start < old_stop and new_start < new_stop:
            for old_index, new_index in align(old[old_start:old_stop], new[new_start:new_stop]):
                pairs.append((old_start + old_index, new_start + new_index))
        pairs.append((old_stop, new_stop))
        old_start = old_stop + 1
        new_start = new_stop + 1
    return pairs[:-1]


def aligned(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """Return the indexes of the items that both versions have, in order.

    Landmarks are paired first, so that a repeated item is never taken for its twin somewhere else.
    """
    return aligned_around(landmarks(old, new), old, new, _pairs_without_landmarks)


def unpaired(old: Sequence[Hashable], new: Sequence[Hashable]) -> set[int]:
    """Return the indexes of the old items that the new version lacks in their place."""
    return set(range(len(old))) - {old_index for old_index, _ in aligned(old, new)}
