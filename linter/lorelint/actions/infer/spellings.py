"""Tells a field's few choices from free text, and a slip of the pen from a rare value."""

import re
from collections import Counter
from typing import NamedTuple

from rapidfuzz.distance import OSA

from lorelint.wording import singular

_MOST_CHOICES = 12
# A word or three. Nothing in it means anything to a table's cell.
_LABEL = re.compile(r"(?=.{1,32}$)[^\W\d][\w+&'/-]*(?: [\w+&'/-]+){0,2}")


class _Evidence(NamedTuple):
    """What it takes to believe that a field has only a few choices."""

    fewest_choices: int
    uses_per_choice: int
    uses_per_single_use: int


_EVIDENCE = _Evidence(fewest_choices=2, uses_per_choice=5, uses_per_single_use=50)
_EVIDENCE_WITH_SLIPS = _Evidence(fewest_choices=1, uses_per_choice=3, uses_per_single_use=15)


def words(name: str) -> list[str]:
    """Return a name's words, in lower case and singular: `item` and `id`, for `itemIds` or `item_id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    plurals = re.findall(r"[^\W_]+", spaced.casefold())
    # `singular` takes only the `s` off `aliases`.
    return [singular(word).replace("aliase", "alias") for word in plurals]


def last_word(name: str) -> str | None:
    """Return the last of a name's `words`, which says what it holds, or None if it has none."""
    name_words = words(name)
    if not name_words:
        return None
    return name_words[-1]


def _letters(text: str) -> str:
    return re.sub(r"[\s_-]", "", text.casefold())


def is_slip_for(rare: str, usual: str, rare_count: int, usual_count: int) -> bool:
    """Return whether a rare text is a misspelling of a usual one, going by how often each occurs."""
    if rare_count * 5 > usual_count or rare_count > 3:
        return False
    rare = _letters(rare)
    usual = _letters(usual)
    if rare == usual:
        return True
    if rare_count > 1 or len(usual) < 5 or not (rare + usual).isalpha():
        return False
    if not rare.startswith(usual[0]):
        return False  # `night` is no slip for `light`.
    has_same_letters = sorted(rare) == sorted(usual)
    # `tier-b` is no slip for `tier-a`, nor `store` for `stone`.
    may_be_another_word = rare[-1] != usual[-1] or len(rare) == len(usual) < 7
    if may_be_another_word and not has_same_letters:
        return False
    return OSA.distance(rare, usual) == 1


def choices_among(counts: Counter[str]) -> tuple[tuple[str, ...], dict[str, str]]:
    """Return a field's choices, and what each slip was meant to be. Both are empty for free text."""
    if len(counts) > 2 * _MOST_CHOICES:
        return (), {}
    slips = {}
    for rare in counts:
        for usual in counts:
            if is_slip_for(rare, usual, counts[rare], counts[usual]):
                slips[rare] = usual
    choices = sorted(counts.keys() - slips.keys())

    # A slip shows that a list of choices would be of use, so it takes less evidence then.
    evidence = _EVIDENCE_WITH_SLIPS if slips else _EVIDENCE
    total = counts.total()
    most_choices = min(_MOST_CHOICES, total // evidence.uses_per_choice)
    is_few = evidence.fewest_choices <= len(choices) <= most_choices
    # The share of values seen only once is about the chance that the next record brings a new one.
    seen_once = sum(counts[choice] == 1 for choice in choices)
    is_settled = seen_once * evidence.uses_per_single_use <= total
    if is_few and is_settled and all(map(_LABEL.fullmatch, choices)):
        return tuple(choices), slips
    return (), {}
