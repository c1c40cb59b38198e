"""Merges lines, or items that have no id, so that what both sides have added at one place is kept."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from lorelint.changes.alignment import Pair, aligned
from lorelint.changes.growth import survives
from lorelint.changes.merging.sides import Sides
from lorelint.documents.fences import FENCE_LINE
from lorelint.documents.text import common_ends, common_start
from lorelint.model import Refused

Join = Callable[[list[str], list[str]], list[str]]
"""Returns one run in place of two that the sides have added at one place."""

_ITEM_OR_ROW = re.compile(r"[-*+] |\d+[.)] |\|")
_HEADING = re.compile(r"#{1,6} ")
# A word with the spaces before it, or a line's end.
_WORD = re.compile(r"[^\S\n]*+[^\s。！？]++[。！？]?|\s|.")
_SENTENCE_END = re.compile(r"[.!?。！？]\Z")
# What may open a block of code, a formula or HTML, which each side's text must then close for itself.
_OPENING = re.compile(r"```|~~~|\$\$|%%|<")
# A line as short as "All well." may rightly be in the new text of both sides.
_MOST_LETTERS_OF_A_STOCK_LINE = 24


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
    added = join(first.items[replaced:], second.items[replaced:])
    return first._replace(items=first.items[:replaced] + added)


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
    merged += sides.base[position:]
    if _doubles_a_moved_item(sides, merged):
        raise Refused(f"one side moved a part of {name} that the other moved or changed")
    return merged


def _doubles_a_moved_item(sides: Sides[list[str]], merged: list[str]) -> bool:
    """Return whether an item of the base has come into the merge twice, or after a side has changed it."""
    base, ours, theirs = (Counter(side) for side in sides)
    for item, count in Counter(merged).items():
        is_single = base[item] == 1 and ours[item] <= 1 and theirs[item] <= 1
        if is_single and item.strip() and count > min(ours[item], theirs[item]):
            return True
    return False


def _doubles_new_prose(sides: Sides[list[str]], merged: list[str]) -> bool:
    """Return whether a long new line, other than a heading, is in the merge more often than in any side."""
    base, ours, theirs = (Counter(side) for side in sides)
    for line, count in Counter(merged).items():
        if line in base or count <= max(ours[line], theirs[line]) or _HEADING.match(line):
            continue
        if sum(character.isalnum() for character in line) > _MOST_LETTERS_OF_A_STOCK_LINE:
            return True
    return False


def _holds(run: list[str], part: list[str]) -> bool:
    """Return whether a run has another in it, in one piece."""
    return any(run[start : start + len(part)] == part for start in range(len(run) - len(part) + 1))


def joined_items(ours: list[str], theirs: list[str]) -> list[str]:
    """Return our new items and then theirs. What both have added, in the same order, comes once."""
    if _holds(ours, theirs):
        return ours
    if _holds(theirs, ours):
        return theirs
    joined = []
    previous = Pair(-1, -1)
    for pair in [*aligned(ours, theirs), Pair(len(ours), len(theirs))]:
        joined += ours[previous.old + 1 : pair.old]
        joined += theirs[previous.new + 1 : pair.new + 1]
        previous = pair
    return joined


def _starts_passage(lines: list[str], index: int) -> bool:
    """Return whether a line that is not the first can be parted from the line above it."""
    line = lines[index]
    is_after_blank = not lines[index - 1].strip() and not line.startswith((" ", "\t"))
    return is_after_blank or not line.strip() or bool(_ITEM_OR_ROW.match(line))


def _shared_passages(ours: list[str], theirs: list[str]) -> int:
    """Return how many lines are in the whole passages that two runs start with. Neither holds the other."""
    shared = 0
    for count in range(1, common_start(ours, theirs) + 1):
        if _OPENING.search(ours[count - 1]):
            break
        if _starts_passage(ours, count) and _starts_passage(theirs, count):
            shared = count
    return shared


def _split_at_heading(lines: list[str]) -> tuple[list[str], list[str]]:
    """Return the new lines that belong to the section above them, and those that start new sections."""
    for index, line in enumerate(lines):
        if _HEADING.match(line):
            # A run that does not end with a blank line has its blank lines above its passages.
            while index and lines[-1].strip() and not lines[index - 1].strip():
                index -= 1
            return lines[:index], lines[index:]
        if _OPENING.search(line):
            break
    return lines, []


def _distance(lines: list[str]) -> int:
    """Return how loosely new lines hang on the text above: indented under it, next to it, or apart."""
    if not lines or not lines[0].strip():
        return 2
    if lines[0].startswith((" ", "\t")):
        return 0
    return 1


def _joined_lines(ours: list[str], theirs: list[str]) -> list[str]:
    """Return both sides' new lines, each under the heading or item that it was written under.

    Whole passages that both start with come once, and so do the items that both add to a plain list.
    """
    if _holds(ours, theirs) or _holds(theirs, ours):
        return joined_items(ours, theirs)
    shared = _shared_passages(ours, theirs)
    merged = ours[:shared]
    if all(_ITEM_OR_ROW.match(line) for line in ours[shared:] + theirs[shared:]):
        return merged + joined_items(ours[shared:], theirs[shared:])
    our_lead, our_sections = _split_at_heading(ours[shared:])
    their_lead, their_sections = _split_at_heading(theirs[shared:])
    follows_blank = shared > 0 and not merged[-1].strip()
    for run in (*sorted([our_lead, their_lead], key=_distance), our_sections, their_sections):
        if run and follows_blank and merged[-1].strip() and run[0].strip():
            continues_list = _ITEM_OR_ROW.match(merged[-1]) and _ITEM_OR_ROW.match(run[0])
            if not continues_list:
                merged.append("\n")
        merged += run
    return merged


def _joined_sentences(ours: list[str], theirs: list[str]) -> list[str]:
    """Return the words that both sides have added at one place. Refuse any but whole sentences."""
    if not (_SENTENCE_END.search(ours[-1]) and _SENTENCE_END.search(theirs[-1])):
        raise Refused("both sides added other words at the same place in its text")
    if _holds(ours, theirs) or _holds(theirs, ours):
        return joined_items(ours, theirs)
    return ours + theirs


def _grown_line(base: str, ours: str, theirs: str) -> str | None:
    """Return a line with the words that both sides have added to it, or None if either did more."""
    words = Sides(_WORD.findall(base), _WORD.findall(ours), _WORD.findall(theirs))
    if not base.strip() or not survives(words.base, words.ours) or not survives(words.base, words.theirs):
        return None
    if ours == theirs:
        return ours
    our_places = {edit.start for edit in _edits(words.base, words.ours)}
    for edit in _edits(words.base, words.theirs):
        # Within a sentence, two additions at one place are two ways to go on.
        if edit.start in our_places and not _SENTENCE_END.search("".join(words.base[: edit.start])):
            return None
    return "".join(merged_sequence(words, _joined_sentences, "its text"))


def merged_text(lines: Sides[list[str]]) -> str:
    """Return a body with both sides' edits. Both may have added words to the same line."""
    ours = list(lines.ours)
    theirs = list(lines.theirs)
    their_rows = _replacing_rows(lines.base, theirs)
    for base_row, our_row in _replacing_rows(lines.base, ours).items():
        if base_row not in their_rows:
            continue
        their_row = their_rows[base_row]
        line = _grown_line(lines.base[base_row], ours[our_row], theirs[their_row])
        if line:
            ours[our_row] = line
            theirs[their_row] = line
    sides = Sides(lines.base, ours, theirs)
    merged = merged_sequence(sides, _joined_lines, "its text")
    if _doubles_new_prose(sides, merged):
        raise Refused("both sides added the same passage among different text")
    if _leaves_code_open(merged) and not _leaves_code_open(ours) and not _leaves_code_open(theirs):
        raise Refused("both sides changed the same block of code")
    return "".join(merged)


def _leaves_code_open(lines: list[str]) -> bool:
    fences = [line for line in lines if FENCE_LINE.match(line.lstrip())]
    return len(fences) % 2 == 1


def _replacing_rows(base: list[str], side: list[str]) -> dict[int, int]:
    """Return the row of a side that stands in place of each changed row of the base."""
    rows = {}
    shift = 0
    for edit in _edits(base, side):
        for row in range(edit.start, min(edit.end, edit.start + len(edit.items))):
            rows[row] = row + shift
        shift += len(edit.items) - (edit.end - edit.start)
    return rows
