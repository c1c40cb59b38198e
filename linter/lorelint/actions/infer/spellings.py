"""Tells a field's few choices from free text, and a slip of the pen from a rare value."""

import re
from collections import Counter

from rapidfuzz.distance import OSA

from lorelint.wording import singular

_MOST_CHOICES = 12
# A word or three. Nothing in it means anything to a table's cell.
_LABEL = re.compile(r"(?=.{1,32}$)[^\W\d][\w+&'/-]*(?: [\w+&'/-]+){0,2}")


def words(name: str) -> list[str]:
    """`item` and `id`, for `itemIds` or `item_id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return [singular(word).replace("aliase", "alias") for word in re.findall(r"[^\W_]+", spaced.casefold())]


def is_slip_for(rare: str, usual: str, count: int, usual_count: int) -> bool:
    if count * 5 > usual_count or count > 3:
        return False
    one, other = (re.sub(r"[\s_-]", "", text.casefold()) for text in (rare, usual))
    if one == other:
        return True
    # `night` is no slip for `light`, nor `tier-b` for `tier-a`, nor `rarer` for `rare`.
    if count > 1 or len(other) < 5 or not (one + other).isalpha() or one[:1] != other[0]:
        return False
    if sorted(one) != sorted(other) and (one[-1] != other[-1] or len(one) == len(other) < 7):
        return False
    return OSA.distance(one, other) == 1


def choices_among(counts: Counter[str]) -> tuple[tuple[str, ...], dict[str, str]]:
    """The choices, if these values are a few that recur, and what each odd one out was meant to be."""
    if len(counts) > 2 * _MOST_CHOICES:
        return (), {}
    odd = {
        rare: usual
        for rare in counts
        for usual in counts
        if is_slip_for(rare, usual, counts[rare], counts[usual])
    }
    kept, total = sorted(counts.keys() - odd.keys()), counts.total()
    # The share of values seen only once is about the chance that the next record brings a new one.
    is_settled = sum(counts[value] == 1 for value in kept) * (15 if odd else 50) <= total
    is_few = (1 if odd else 2) <= len(kept) <= min(_MOST_CHOICES, total // (3 if odd else 5))
    return (tuple(kept), odd) if is_settled and is_few and all(map(_LABEL.fullmatch, kept)) else ((), {})
