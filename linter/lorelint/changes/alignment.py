"""Lines up two versions of a sequence, and finds where an item that one lacks belongs in it.

`restore` and the merge driver both place items with `insertion_points`.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence, Set
from typing import NamedTuple

from lorelint.documents.text import common_start

# Aligning two sequences takes time in proportion to the product of their lengths.
_MOST_COMPARISONS = 400_000_000


class Pair(NamedTuple):
    """The indexes of one item in the old and the new version."""

    old: int
    new: int


def landmarks(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """Pair the items that occur exactly once in each version, keeping as many as are in the same order."""
    old_counts = Counter(old)
    new_counts = Counter(new)
    new_indexes = {item: index for index, item in enumerate(new)}
    pairs = []
    for index, item in enumerate(old):
        if old_counts[item] == new_counts[item] == 1:
            pairs.append(Pair(index, new_indexes[item]))
    return _longest_rising_chain(pairs)


def _longest_rising_chain(pairs: list[Pair]) -> list[Pair]:
    """Return as many of the pairs as can be kept so that their new indexes rise."""
    if not pairs:
        return []
    # `ends[n]` is the pair that ends the best chain of n + 1 pairs so far.
    ends: list[Pair] = []
    previous: dict[Pair, Pair] = {}
    for pair in pairs:
        length = bisect_left(ends, pair.new, key=lambda end: end.new)
        if length:
            previous[pair] = ends[length - 1]
        if length == len(ends):
            ends.append(pair)
        else:
            ends[length] = pair
    chain = [ends[-1]]
    while chain[-1] in previous:
        chain.append(previous[chain[-1]])
    chain.reverse()
    return chain


def _common_subsequence(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """Pair as many items as can be in order, or none if finding them would take too long."""
    if not old or not new or len(old) * len(new) > _MOST_COMPARISONS:
        return []
    from rapidfuzz.distance import Indel

    # rapidfuzz compares items by their hashes, so each distinct item gets a number of its own.
    numbers: dict[Hashable, int] = {}
    old_numbers = [numbers.setdefault(item, len(numbers)) for item in old]
    new_numbers = [numbers.setdefault(item, len(numbers)) for item in new]
    pairs: list[Pair] = []
    for block in Indel.editops(old_numbers, new_numbers).as_matching_blocks():
        pairs += [Pair(block.a + offset, block.b + offset) for offset in range(block.size)]
    return pairs


def _pairs_without_landmarks(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """Pair the items with which both versions start, and then as many of the others as can be."""
    same = common_start(old, new)
    pairs = [Pair(index, index) for index in range(same)]
    for pair in _common_subsequence(old[same:], new[same:]):
        pairs.append(Pair(same + pair.old, same + pair.new))
    return pairs


def aligned_around(
    fixed_pairs: list[Pair],
    old: Sequence[Hashable],
    new: Sequence[Hashable],
    align: Callable[[Sequence[Hashable], Sequence[Hashable]], list[Pair]],
) -> list[Pair]:
    """Return the `fixed_pairs`, and the pairs that `align` finds in each stretch between them."""
    pairs: list[Pair] = []
    old_start = 0
    new_start = 0
    end = Pair(len(old), len(new))
    for stop in [*fixed_pairs, end]:
        if old_start < stop.old and new_start < stop.new:
            for pair in align(old[old_start : stop.old], new[new_start : stop.new]):
                pairs.append(Pair(old_start + pair.old, new_start + pair.new))
        if stop is not end:
            pairs.append(stop)
        old_start = stop.old + 1
        new_start = stop.new + 1
    return pairs


def aligned(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """Return the indexes of the items that both versions have, in order.

    Landmarks are paired first, so that a repeated item is never taken for its twin somewhere else.
    """
    return aligned_around(landmarks(old, new), old, new, _pairs_without_landmarks)


def unpaired(old: Sequence[Hashable], new: Sequence[Hashable]) -> set[int]:
    """Return the indexes of the old items that the new version lacks in their place."""
    return set(range(len(old))) - {pair.old for pair in aligned(old, new)}


def insertion_points(pairs: Iterable[Pair], wanted: Set[int]) -> dict[int, list[int]]:
    """Return, by an index of the new version, the `wanted` indexes of the old that go in before it.

    Each item goes right behind the last item before it that both versions have, which `pairs` lists.
    """
    new_indexes = dict(pairs)
    runs: dict[int, list[int]] = {}
    point = 0
    for index in sorted(new_indexes.keys() | wanted):
        if index in new_indexes:
            point = new_indexes[index] + 1
        else:
            runs.setdefault(point, []).append(index)
    return runs
