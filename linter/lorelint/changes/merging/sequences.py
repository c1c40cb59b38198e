"""Merges lines, or items that have no id, so that what both sides have added at one place is kept."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from lorelint.changes.alignment import Pair, aligned
from lorelint.changes.merging.values import Sides
from lorelint.documents.text import common_ends, common_start
from lorelint.model import Refused

Join = Callable[[list[str], list[str]], list[str]]
"""Returns one run in place of two that the sides have added at one place."""

_ITEM_OR_ROW = re.compile(r"[-*+] |\d+[.)] |\|")
# What may open a block of code, a formula or HTML, which each side's text must then close for itself.
_OPENING = re.compile(r"```|~~~|\$\$|%%|<")


class _Edit(NamedTuple):
    """What one side has in place of the base's items from `start` up to `end`."""

    start: int
    end: int
    items: list[str]


def _edits(base: Sequence[str], side: list[str]) -> list[_Edit]:
    """Return the edits that turn the base into a side."""
    at_start, at_end = common_ends(base, side)
    old = base[at_start : len(base) - at_end]
    new = side[at_start : len(side) - at_end]
    edits = []
    previous = Pair(-1, -1)
    for pair in [*aligned(old, new), Pair(len(old), len(new))]:
        items = new[previous.new + 1 : pair.new]
        if items or pair.old > previous.old + 1:
            edits.append(_Edit(at_start + previous.old + 1, at_start + pair.old, items))
        previous = pair
    return edits


def _combined(first: _Edit, second: _Edit, join: Join) -> _Edit | None:
    """Return one edit that does the work of two at the same place, or None if they disagree."""
    if not first.items and not second.items:
        return _Edit(first.start, max(first.end, second.end), [])
    if (first.start, first.end) != (second.start, second.end):
        return None
    if first.items == second.items:
        return first
    # Both may have replaced the old items alike, and then have added their own.
    replaced = first.end - first.start
    if common_start(first.items, second.items) < replaced:
        return None
    return first._replace(items=join(first.items, second.items))


def merged_sequence(sides: Sides[list[str]], join: Join, name: str) -> list[str]:
    """Return the base with both sides' edits. Raise `Refused` if they disagree about a part of `name`."""
    all_edits = _edits(sides.base, sides.ours) + _edits(sides.base, sides.theirs)
    # The sort is stable, so our additions come before theirs.
    all_edits.sort(key=lambda edit: (edit.start, edit.end))
    edits: list[_Edit] = []
    for edit in all_edits:
        if not edits or (edits[-1].end <= edit.start and edits[-1].start != edit.end):
            edits.append(edit)
            continue
        combined = _combined(edits.pop(), edit, join)
        if combined is None:
            raise Refused(f"both sides changed the same part of {name}")
        edits.append(combined)
    merged = []
    position = 0
    for edit in edits:
        merged += sides.base[position : edit.start] + edit.items
        position = edit.end
    return merged + sides.base[position:]


def _holds(run: list[str], part: list[str]) -> bool:
    """Return whether a run has another in it, in one piece."""
    return any(run[start : start + len(part)] == part for start in range(len(run) - len(part) + 1))


def joined_items(ours: list[str], theirs: list[str]) -> list[str]:
    """Return our new items and then theirs. What both start with, or one has all of, comes once."""
    if _holds(ours, theirs):
        return ours
    if _holds(theirs, ours):
        return theirs
    return ours + theirs[common_start(ours, theirs) :]


def _starts_passage(lines: list[str], index: int) -> bool:
    """Return whether a line that is not the first can be parted from the line above it."""
    line = lines[index]
    is_after_blank = not lines[index - 1].strip() and not line.startswith((" ", "\t"))
    return is_after_blank or not line.strip() or bool(_ITEM_OR_ROW.match(line))


def joined_lines(ours: list[str], theirs: list[str]) -> list[str]:
    """Return our new lines and then theirs. Whole passages that both start with come once."""
    if _holds(ours, theirs) or _holds(theirs, ours):
        return joined_items(ours, theirs)
    shared = 0
    for count in range(1, common_start(ours, theirs) + 1):
        if _OPENING.search(ours[count - 1]):
            break
        if _starts_passage(ours, count) and _starts_passage(theirs, count):
            shared = count
    rest = theirs[shared:]
    follows_blank = shared > 0 and not theirs[shared - 1].strip()
    continues_list = _ITEM_OR_ROW.match(ours[-1]) and _ITEM_OR_ROW.match(rest[0])
    if follows_blank and ours[-1].strip() and not continues_list:
        return [*ours, "\n", *rest]
    return ours + rest
