"""The steps that every merge takes: choosing the side that changed, merging lines, and matching members.

`collections.py` builds on them to merge a file cleanly or not at all, from its own bytes, in any format.
`text.py` builds on them to write YAML with the values that a pack wants, and marks each field in dispute.
"""

import re
from collections.abc import Callable, Iterator
from typing import Generic, NamedTuple, TypeVar

from lorelint.changes.alignment import Pair, insertion_points
from lorelint.sources.git.merge_file import merge_file

_T = TypeVar("_T")
_R = TypeVar("_R")
_LINE = re.compile(r".*\n")
NOTE_MARK = "\0"
"""Starts the label of a note (a line of comment or a blank line), and of nothing else."""


class Sides(NamedTuple, Generic[_T]):
    """The three versions of anything that is merged."""

    base: _T
    ours: _T
    theirs: _T


def changed_one(base: _T, ours: _T, theirs: _T) -> _T | None:
    """Merge three versions of a value: return the side that changed it, or None for a conflict."""
    if ours == base:
        return theirs
    if theirs in (base, ours):
        return ours
    return None


def for_sides(sides: Sides[_T], function: Callable[[_T], _R]) -> Sides[_R]:
    """Return the results of a function for the base, ours and theirs."""
    return Sides(function(sides.base), function(sides.ours), function(sides.theirs))


# Lines


class MergedLines(NamedTuple):
    """A text that was merged line by line. If it is not clean, its conflicts are marked."""

    text: str
    is_clean: bool


def whole_lines(text: str) -> list[str]:
    """Return the lines that end with a line break, each with its own."""
    return _LINE.findall(text)


def merged_by_lines(texts: Sides[str], marker_size: int = 7) -> MergedLines:
    """Merge three texts line by line. Git is run only if both sides have changed the text."""
    only_change = changed_one(*texts)
    if only_change is not None:
        return MergedLines(only_change, is_clean=True)
    base, ours, theirs = for_sides(texts, str.encode)
    merged, is_clean = merge_file(base, ours, theirs, marker_size)
    return MergedLines(merged.decode(), is_clean)


# Members


def matched_rows(versions: Sides[dict[str, _T]], absent: _T) -> Iterator[tuple[str, Sides[_T]]]:
    """Yield each label that either side has, in the merged order, with the three versions of its row.

    A row is a field, an item or a note. `absent` stands in for one that a version lacks.
    """
    for label in _merged_order(for_sides(versions, list)):
        yield label, Sides(*(version.get(label, absent) for version in versions))


def is_note(label: str) -> bool:
    return label.startswith(NOTE_MARK)


def _merged_order(labels: Sides[list[str]]) -> list[str]:
    """Return the order of the rows. It comes to the same with the sides swapped.

    A row that only one side has stays behind the row that it followed there.
    """
    in_base = set(labels.base)

    def new_members(run: list[str]) -> list[str]:
        return [label for label in run if not is_note(label) and label not in in_base]

    shared = _shared_order(labels)
    our_runs = _own_runs(labels.ours, shared)
    their_runs = _own_runs(labels.theirs, shared)
    order = []
    for index in range(len(shared) + 1):
        # Where both sides add at one place, the labels decide the order, and not which side is ours.
        for run in sorted([our_runs.get(index, []), their_runs.get(index, [])], key=new_members):
            order += run
        if index < len(shared):
            order.append(shared[index])
    return order


def _shared_order(labels: Sides[list[str]]) -> list[str]:
    """Return the rows that both sides have, in the order of a side that has rearranged them, if one has."""
    shared = set(labels.ours) & set(labels.theirs)
    in_base = set(labels.base)
    base, ours, theirs = for_sides(labels, lambda side: [label for label in side if label in shared])
    rearranged = []
    for order in (ours, theirs):
        if [label for label in order if label in in_base] != base:
            rearranged.append(order)
    # Any choice between two orders will do, if it does not depend on which side is ours.
    return min(rearranged or [ours, theirs])


def _own_runs(side: list[str], shared: list[str]) -> dict[int, list[str]]:
    """Return the rows that only one side has, by the index of the shared row before which they go."""
    shared_indexes = {label: index for index, label in enumerate(shared)}
    pairs = []
    own = set()
    for index, label in enumerate(side):
        if label in shared_indexes:
            pairs.append(Pair(index, shared_indexes[label]))
        else:
            own.add(index)
    runs = {}
    for point, indexes in insertion_points(pairs, own).items():
        runs[point] = [side[index] for index in indexes]
    return runs
