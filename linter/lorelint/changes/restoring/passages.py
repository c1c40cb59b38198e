"""Finds the lines that a commit cut from a text, and where they go in today's text.

There are three versions, as lists of lines without their ends: `before` the commit, `after` it, and `today`.
A row is an index into such a list. A landmark is a line that two versions each have exactly once.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Set
from functools import cached_property
from itertools import accumulate, chain
from typing import NamedTuple

from lorelint.changes.alignment import Pair, aligned, aligned_around, landmarks
from lorelint.changes.growth import survives
from lorelint.changes.losses import PassageLost
from lorelint.changes.tokens import tokens
from lorelint.documents.fences import FENCE_LINE
from lorelint.documents.text import composed
from lorelint.regex import regex

_LIST_ITEM = regex(r"\s*(?:[-*+]|\d+[.)])\s")
# A line with this many words is unlikely to be written twice by chance.
_DISTINCTIVE_WORDS = 5
# How many new pieces with the same first or last word an old piece is compared with.
_MOST_CANDIDATES = 20


class Hunk(NamedTuple):
    """The `old` lines of one version gave way to the `new` lines of the next."""

    old: range
    new: range


class Splice(NamedTuple):
    """The `lines` of the text before the commit take the place of today's lines at `place`.

    Any lines at `place` are what the commit left of these, so nothing is overwritten. A None is a blank line.
    """

    place: range
    lines: list[int | None]


class Passages(NamedTuple):
    """The `splices` from the lines of the old body into those of today's that make good these `losses`."""

    losses: list[PassageLost]
    before: list[str]
    today: list[str]
    splices: list[Splice]


def _slice(lines: list[str], rows: range) -> list[str]:
    return lines[rows.start : rows.stop]


def _word_count(lines: list[str]) -> int:
    """Count the words that have a letter or a digit."""
    return sum(_has_letter_or_digit(word) for word in " ".join(lines).split())


def _has_letter_or_digit(text: str) -> bool:
    """Return whether a text has a letter or a digit."""
    return any(character.isalnum() for character in text)


def _is_fence(line: str) -> bool:
    return FENCE_LINE.match(line.lstrip()) is not None


def _is_only_markup(line: str) -> bool:
    """Return whether a line is blank, a fence or only punctuation, which texts may share by chance."""
    return _is_fence(line) or not _has_letter_or_digit(line)


def _tokens_by_row(lines: list[str]) -> list[list[str]]:
    """Return what the gate guards in each line. That depends on the lines around it, as it does in code."""
    lines = [composed(line) + "\n" for line in lines]
    ends = list(accumulate(map(len, lines)))
    rows: list[list[str]] = [[] for _ in lines]
    for token in tokens("".join(lines)):
        rows[bisect_right(ends, token.start)].append(token.key)
    return rows


def _non_blank(lines: list[str]) -> list[str]:
    """Return the lines that are not blank."""
    return [line for line in lines if line.strip()]


def _is_blank(lines: list[str], row: int) -> bool:
    return 0 <= row < len(lines) and not lines[row].strip()


def _is_break(lines: list[str], row: int) -> bool:
    """Return whether a row is blank or lies outside the text."""
    return not 0 <= row < len(lines) or not lines[row].strip()


def _rows_in_code(lines: list[str]) -> set[int]:
    """Return the rows above which a line would land inside a fenced block. An unclosed fence makes none."""
    rows: set[int] = set()
    opening = ""
    start = 0
    for row, line in enumerate(lines):
        fence = FENCE_LINE.match(line.lstrip())
        if not fence:
            continue
        marks, language = fence.group(1, 2)
        if not opening:
            opening = marks
            start = row
        elif marks.startswith(opening) and not language.strip():
            opening = ""
            rows.update(range(start + 1, row + 1))
    return rows


def _count_occurrences(run: list[str], lines: list[str]) -> int:
    """Count how often some lines stand together in a text, whatever blank lines lie between them."""
    # With a line break on both sides of each line, only whole lines can match.
    wanted = "".join(f"\n{line}\n" for line in _non_blank(run))
    return "".join(f"\n{line}\n" for line in _non_blank(lines)).count(wanted)


class _Diff:
    """Compares two versions in hunks that respect paragraphs and fenced blocks."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        self.old = old
        self.new = new
        self.old_code = _rows_in_code(old)
        self.new_code = _rows_in_code(new)
        self.new_line_counts = Counter(new)

    @cached_property
    def _old_tokens(self) -> list[list[str]]:
        return _tokens_by_row(self.old)

    @cached_property
    def _new_tokens(self) -> list[list[str]]:
        return _tokens_by_row(self.new)

    def old_words(self, rows: range) -> list[str]:
        return list(chain.from_iterable(self._old_tokens[row] for row in rows))

    def new_words(self, rows: range) -> list[str]:
        return list(chain.from_iterable(self._new_tokens[row] for row in rows))

    def hunks(self) -> list[Hunk]:
        """Return the hunks in order, joined across chance matches and fitted to the edges of blocks."""
        joined: list[Hunk] = []
        for hunk in self._plain_hunks():
            while joined and self._is_chance_match(joined[-1], hunk):
                hunk = self._spanning(joined.pop(), hunk)
            joined.append(hunk)
        hunks: list[Hunk] = []
        starts = [hunk.old.start for hunk in joined] + [len(self.old)]
        previous_stop = 0
        for hunk, next_start in zip(joined, starts[1:], strict=True):
            room_above = max(hunk.old.start - previous_stop, 0)
            fitted = self._fitted(hunk, room_above, next_start - hunk.old.stop)
            hunks.append(fitted)
            previous_stop = fitted.old.stop
        return hunks

    def _shared_rows(self) -> list[Pair]:
        """Pair the rows that both versions have, starting from the paragraphs that are still whole."""
        # If lines were only removed or only added, they are aligned directly.
        if survives(self.new, self.old) or survives(self.old, self.new):
            return aligned(self.old, self.new)
        old_keys = _paragraph_keys(self.old, self.old_code)
        new_keys = _paragraph_keys(self.new, self.new_code)
        return aligned_around(landmarks(old_keys, new_keys), self.old, self.new, aligned)

    def _plain_hunks(self) -> Iterator[Hunk]:
        """Yield each stretch between two shared rows."""
        old_start = 0
        new_start = 0
        for old_row, new_row in [*self._shared_rows(), (len(self.old), len(self.new))]:
            if old_row > old_start or new_row > new_start:
                yield Hunk(range(old_start, old_row), range(new_start, new_row))
            old_start = old_row + 1
            new_start = new_row + 1

    @staticmethod
    def _spanning(first: Hunk, last: Hunk) -> Hunk:
        """Return one hunk from the start of `first` to the end of `last`."""
        return Hunk(range(first.old.start, last.old.stop), range(first.new.start, last.new.stop))

    def _is_chance_match(self, first: Hunk, second: Hunk) -> bool:
        """Return whether two hunks are one rewrite, whose sides only share blank lines, braces or fences."""
        whole = self._spanning(first, second)
        shared = self.old[first.old.stop : second.old.start]
        # Two plain insertions, or two plain deletions, rewrite nothing.
        if len(whole.old) == len(shared) or len(whole.new) == len(shared):
            return False
        return all(_is_only_markup(line) for line in shared)

    def _fitted(self, hunk: Hunk, room_above: int, room_below: int) -> Hunk:
        """Move a hunk's edges to the edges of blocks, using up to so many unchanged lines on either side."""
        if hunk.old and hunk.new:
            return self._widened(hunk, room_above, room_below)
        if hunk.old:
            shift = _best_shift(self.old, self.old_code, hunk.old, room_above, room_below)
        else:
            shift = _best_shift(self.new, self.new_code, hunk.new, room_above, room_below)
        return _moved(hunk, shift, shift)

    def _widened(self, hunk: Hunk, room_above: int, room_below: int) -> Hunk:
        """Take in whole fenced blocks if a rewrite touches a fence, so that the fences stay in pairs."""
        lines = _slice(self.old, hunk.old) + _slice(self.new, hunk.new)
        if not any(_is_fence(line) for line in lines):
            return hunk
        while room_above and (hunk.old.start in self.old_code or hunk.new.start in self.new_code):
            hunk = _moved(hunk, -1, 0)
            room_above -= 1
        while room_below and (hunk.old.stop in self.old_code or hunk.new.stop in self.new_code):
            hunk = _moved(hunk, 0, 1)
            room_below -= 1
        return hunk


def _moved(hunk: Hunk, start_by: int, stop_by: int) -> Hunk:
    """Return a hunk with its start and its stop shifted on both sides."""
    old = range(hunk.old.start + start_by, hunk.old.stop + stop_by)
    new = range(hunk.new.start + start_by, hunk.new.stop + stop_by)
    return Hunk(old, new)


def _best_shift(lines: list[str], code: Set[int], rows: range, room_above: int, room_below: int) -> int:
    """Return how many rows to slide a cut, so that it looks most like a whole block.

    Repeated lines leave a choice: cutting `A B` or `B A` from `A B A` gives the same text. Prefer a start
    outside code, then one beside a blank line, then a heading.
    """
    shifts = [0]
    for shift in range(1, room_above + 1):
        if lines[rows.start - shift] != lines[rows.stop - shift]:
            break
        shifts.append(-shift)
    for shift in range(room_below):
        if lines[rows.start + shift] != lines[rows.stop + shift]:
            break
        shifts.append(shift + 1)

    def fitness(shift: int) -> tuple[bool, bool, bool]:
        start = rows.start + shift
        is_at_break = _is_break(lines, start - 1) or _is_break(lines, start)
        return start not in code, is_at_break, lines[start].startswith("#")

    return max(shifts, key=fitness)


def _is_part_of(part: list[str], whole: list[str]) -> bool:
    """Return whether `part` is `whole` with some words left out, and has its first or its last word."""
    return bool(part) and survives(part, whole) and (part[0] == whole[0] or part[-1] == whole[-1])


def _paragraphs(lines: list[str], rows: range, code: Set[int]) -> list[range]:
    """Split some rows at the blank lines that are not in a fenced block."""
    paragraphs = []
    start = rows.start
    for row in [*rows, rows.stop]:
        if row == rows.stop or (_is_blank(lines, row) and row not in code):
            if row > start:
                paragraphs.append(range(start, row))
            start = row + 1
    return paragraphs


def _paragraph_keys(lines: list[str], code: Set[int]) -> list[tuple[str, int]]:
    """Return a key for each row: its paragraph's text and its index in that. Blank rows share one key."""
    names = [("", 0)] * len(lines)
    for rows in _paragraphs(lines, range(len(lines)), code):
        text = "\n".join(_slice(lines, rows))
        for row in rows:
            names[row] = (text, row - rows.start)
    return names


def _edge_words(words: list[str]) -> set[str]:
    """Return the first and the last of some words."""
    if not words:
        return set()
    return {words[0], words[-1]}


def _related_pairs(diff: _Diff, olds: list[range], news: list[range]) -> Iterator[Hunk]:
    """Pair each old piece of text with a new one that is the same but for words added, or words left out."""
    new_words = [diff.new_words(rows) for rows in news]
    by_edge_word: dict[str, list[int]] = {}
    for index, text in enumerate(new_words):
        for word in _edge_words(text):
            by_edge_word.setdefault(word, []).append(index)
    cursor = 0
    for rows in olds:
        text = diff.old_words(rows)
        candidates: set[int] = set()
        for word in _edge_words(text):
            indexes = by_edge_word.get(word, [])
            first = bisect_left(indexes, cursor)
            candidates.update(indexes[first : first + _MOST_CANDIDATES])
        for index in sorted(candidates):
            shorter, longer = sorted((text, new_words[index]), key=len)
            # Among other changes, a short line may lie within a long one by chance.
            is_alone = len(olds) == 1 or len(news) == 1
            if _is_part_of(shorter, longer) and (is_alone or 2 * len(shorter) >= len(longer)):
                yield Hunk(rows, news[index])
                cursor = index + 1
                break


def _split_at(hunk: Hunk, pairs: list[Hunk]) -> Iterator[Hunk]:
    """Yield the parts of a hunk that lie between some pairs."""
    old_start = hunk.old.start
    new_start = hunk.new.start
    for pair in pairs:
        yield Hunk(range(old_start, pair.old.start), range(new_start, pair.new.start))
        old_start = pair.old.stop
        new_start = pair.new.stop
    yield Hunk(range(old_start, hunk.old.stop), range(new_start, hunk.new.stop))


def _unsplit(lines: list[str], rows: range, code: Set[int]) -> list[range]:
    """Return the rows as one piece. It takes the same arguments as the other ways to split a hunk."""
    return [rows]


def _single_lines(lines: list[str], rows: range, code: Set[int]) -> list[range]:
    """Return the lines that can be paired alone. Those of a fenced block that lies within `rows` cannot."""
    is_in_one_block = all(row in code for row in rows)
    singles = []
    for row in rows:
        # An opening fence is not in `code` itself, but the row after it is.
        if lines[row].strip() and (is_in_one_block or not (row in code or row + 1 in code)):
            singles.append(range(row, row + 1))
    return singles


class _Edit(NamedTuple):
    """A hunk. If `is_related`, the words of one side are all in the other."""

    old: range
    new: range
    is_related: bool = False


def _edits(diff: _Diff) -> list[_Edit]:
    """Return the hunks in order, with each paragraph or line that only grew or shrank as one of its own."""
    related: list[Hunk] = []
    rest = diff.hunks()
    # Whole hunks are paired first, then the paragraphs in those that are left, and then single lines.
    for split in (_unsplit, _paragraphs, _single_lines):
        unpaired: list[Hunk] = []
        for hunk in rest:
            pairs = []
            if hunk.old and hunk.new:
                olds = split(diff.old, hunk.old, diff.old_code)
                news = split(diff.new, hunk.new, diff.new_code)
                pairs = list(_related_pairs(diff, olds, news))
            related += pairs
            unpaired += _split_at(hunk, pairs)
        rest = unpaired
    edits = [_Edit(hunk.old, hunk.new, is_related=True) for hunk in related]
    for hunk in rest:
        if _slice(diff.old, hunk.old) != _slice(diff.new, hunk.new):
            edits.append(_without_shared_blanks(diff, hunk))
    return sorted(edits, key=lambda edit: (edit.old.start, edit.new.start, edit.old.stop))


def _without_shared_blanks(diff: _Diff, hunk: Hunk) -> _Edit:
    """Return a hunk without the blank lines that both of its sides start or end with."""
    while hunk.old and hunk.new and _is_blank(diff.old, hunk.old[0]) and _is_blank(diff.new, hunk.new[0]):
        hunk = _moved(hunk, 1, 0)
    while hunk.old and hunk.new and _is_blank(diff.old, hunk.old[-1]) and _is_blank(diff.new, hunk.new[-1]):
        hunk = _moved(hunk, 0, -1)
    return _Edit(hunk.old, hunk.new)


class _Cut(NamedTuple):
    """Rows that a commit removed, and the rows that it left of them, which mark their place even if empty.

    If `is_replaced`, the commit wrote other lines there, which stay.
    """

    rows: range
    remnant: range
    is_replaced: bool = False


def _cuts(before: list[str], after: list[str], lost_rows: Set[int]) -> Iterator[_Cut]:
    """Yield what was removed. Text that was rewritten counts only where it holds one of the `lost_rows`."""
    diff = _Diff(before, after)
    for edit in _edits(diff):
        removed = _slice(before, edit.old)
        added = _slice(after, edit.new)
        # An insertion cuts nothing, and neither does a rewrite in which the gate misses no word.
        if not removed or (added and lost_rows.isdisjoint(edit.old)):
            continue
        if edit.is_related:
            if not survives(diff.old_words(edit.old), diff.new_words(edit.new)):
                yield _Cut(edit.old, edit.new)
        elif not _non_blank(added):
            yield _Cut(edit.old, edit.new)
        elif _non_blank(removed):
            # The new lines stay, so the old ones get an empty place just above them.
            yield _Cut(edit.old, range(edit.new.start, edit.new.start), is_replaced=True)


class _Restoration:
    """Carries the place of each cut from the text after the commit to today's."""

    def __init__(self, before: list[str], after: list[str], today: list[str]) -> None:
        self._before = before
        self._after = after
        self._today = today
        self._before_code = _rows_in_code(before)
        self._before_counts = Counter(before)
        self._after_counts = Counter(after)
        self._later_diff = _Diff(after, today)
        self._later_edits = _edits(self._later_diff)
        # With a landmark before the first row and one after the last, every row lies between two.
        self._landmarks = [Pair(-1, -1)]
        for landmark in landmarks(after, today):
            line = after[landmark.old]
            # A line that was repeated before the commit may be one that has been put back since.
            if line.strip() and self._before_counts[line] <= 1:
                self._landmarks.append(landmark)
        self._landmarks.append(Pair(len(after), len(today)))

    def splices(self, cut: _Cut) -> list[Splice]:
        """Return what puts a cut back into today's text, which is nothing if it is there already."""
        lines = _slice(self._before, cut.rows)
        after_window, today_window = self._windows(cut.remnant)
        if not _non_blank(lines):
            # Blank lines come back only where nothing has happened since.
            if _slice(self._after, after_window) != _slice(self._today, today_window):
                return []
        elif self._is_elsewhere(lines) or self._is_in_place(cut, after_window, today_window):
            return []
        place = self._place(cut)
        if not place and self._is_partly_back(lines, place.start, today_window):
            return self._rest_of(cut, range(place.start, today_window.stop))
        return [Splice(place, self._with_blanks_fitted(cut, place))]

    def _windows(self, rows: range) -> tuple[range, range]:
        """Return the rows between the landmarks around some rows, after the commit and today."""
        # `(row, -1)` sorts just before any landmark at that row.
        above = self._landmarks[bisect_left(self._landmarks, (rows.start, -1)) - 1]
        below = self._landmarks[bisect_left(self._landmarks, (rows.stop, -1))]
        return range(above.old + 1, below.old), range(above.new + 1, below.new)

    def _is_elsewhere(self, lines: list[str]) -> bool:
        """Return whether the commit only moved a passage, or somebody has put it back in another place."""
        if not all(
            self._later_diff.new_line_counts[line] for line in _non_blank(lines)
        ) or not _count_occurrences(lines, self._today):
            return False
        times = _count_occurrences(lines, self._before)
        # The commit left as many copies as there were, so it only moved the passage.
        if _count_occurrences(lines, self._after) >= times and _word_count(lines):
            return True
        # A short line may well have been written again, on another day.
        is_distinctive = _word_count(lines) >= _DISTINCTIVE_WORDS or len(_non_blank(lines)) > 1
        return times == 1 and is_distinctive

    def _is_in_place(self, cut: _Cut, after_window: range, today_window: range) -> bool:
        """Return whether a cut's lines are back between the same landmarks.

        The commit may have left equal lines there, so today must have more copies than it left.
        """
        lines = _slice(self._before, cut.rows)
        times_today = _count_occurrences(lines, _slice(self._today, today_window))
        return times_today > _count_occurrences(lines, _slice(self._after, after_window))

    def _row_today(self, row: int) -> int:
        """Translate a row of the text after the commit into the row above which to insert today.

        Lines that were added at that place since then end up below the insertion.
        """
        shift = 0
        for edit in self._later_edits:
            if row <= edit.old.start:
                break
            if edit.old and row <= edit.old.stop and not self._is_rewording(edit):
                return edit.new.start
            if row < edit.old.stop:
                return min(edit.new.start + row - edit.old.start, edit.new.stop)
            shift = edit.new.stop - edit.old.stop
        return row + shift

    def _is_rewording(self, edit: _Edit) -> bool:
        """Return whether later lines are an edit of those that they replaced, and not something new."""
        old_words = Counter(self._later_diff.old_words(edit.old))
        kept_words = old_words & Counter(self._later_diff.new_words(edit.new))
        # It counts as an edit if more than half of the old words are kept.
        return edit.is_related or 2 * kept_words.total() > old_words.total()

    def _place(self, cut: _Cut) -> range:
        """Return today's rows that a cut's lines replace: its remnant if that is intact, or else none."""
        start = self._row_today(cut.remnant.start)
        remnant = _slice(self._after, cut.remnant)
        if remnant:
            stop = self._row_today(cut.remnant.stop)
            place = range(stop - len(remnant), stop)
            if place.start >= start and _slice(self._today, place) == remnant:
                return place
        was_in_code = cut.rows.start in self._before_code or cut.remnant.start in self._later_diff.old_code
        # Prose must not land inside a fenced block, so it goes below the block.
        while start in self._later_diff.new_code and not was_in_code:
            start += 1
        return range(start, start)

    def _was_only_in_a_cut(self, line: str) -> bool:
        """Return whether a line occurred exactly once before the commit, and not at all after it."""
        return self._before_counts[line] == 1 and not self._after_counts[line]

    def _is_partly_back(self, lines: list[str], start: int, window: range) -> bool:
        """Return whether a cut is partly back: its first line near its place, or another right there."""
        own = [line for line in lines if self._was_only_in_a_cut(line) and not _is_only_markup(line)]
        below = _non_blank(self._today[start : window.stop])
        if not own or not below:
            return False
        first = _non_blank(lines)[0]
        is_distinctive = first.startswith("#") or _word_count([first]) >= _DISTINCTIVE_WORDS
        return below[0] in own or (is_distinctive and first in own and first in below)

    def _rest_of(self, cut: _Cut, window: range) -> list[Splice]:
        """Return what is still lacking of a cut, some of which is back within a window."""
        lines = _slice(self._before, cut.rows)
        present = _slice(self._today, window)
        inner = _Restoration(lines, present, present)
        splices = []
        for part in _cuts(lines, present, set(range(len(lines)))):
            if not _non_blank(_slice(lines, part.rows)):
                continue
            # The inner splices count from the start of the window and of the cut.
            for inner_place, inner_rows in inner.splices(part):
                place = range(window.start + inner_place.start, window.start + inner_place.stop)
                rows = [None if row is None else cut.rows.start + row for row in inner_rows]
                splices.append(Splice(place, rows))
        return splices

    def _with_blanks_fitted(self, cut: _Cut, place: range) -> list[int | None]:
        """Return a cut's rows, with blank lines added or dropped at its ends to suit today's neighbours.

        A None stands for an added blank line.
        """
        before = self._before
        rows = list(cut.rows)
        if place or not _non_blank(_slice(before, cut.rows)):
            return list(rows)
        first = rows[0]
        last = rows[-1]
        has_break_above = _is_break(self._today, place.start - 1)
        has_break_below = _is_break(self._today, place.stop)
        needs_blank_below = not has_break_below and self._stood_apart_from_next(cut, place.stop)
        # A blank line at either end of the cut would double one that today's text has there.
        if _is_blank(before, first) and has_break_above and not _is_break(before, first - 1):
            rows.remove(first)
            needs_blank_below = not has_break_below
        if _is_blank(before, last) and has_break_below and not _is_break(before, last + 1):
            rows.remove(last)
        needs_blank_above = not has_break_above and _is_blank(before, rows[0] - 1)
        fitted: list[int | None] = list(rows)
        if needs_blank_above and not _is_blank(before, rows[0]):
            fitted.insert(0, None)
        if needs_blank_below and not _is_blank(before, rows[-1]):
            fitted.append(None)
        return fitted

    def _stood_apart_from_next(self, cut: _Cut, next_row_today: int) -> bool:
        """Return whether a blank line belongs between a cut and the line that would follow it today."""
        before = self._before
        last = cut.rows[-1]
        if _LIST_ITEM.match(before[last]) and _LIST_ITEM.match(self._today[next_row_today]):
            return False
        # Nothing followed a cut at the very end, so only its own paragraphs show how the text is laid out.
        was_last_paragraph = last + 1 == len(before) and any(_is_blank(before, row - 1) for row in cut.rows)
        if was_last_paragraph and (cut.is_replaced or not self._after):
            return True
        return _is_blank(before, last + 1)


def missing_passages(
    before: list[str], after: list[str], today: list[str], lost_rows: Set[int], is_selection: bool
) -> list[Splice]:
    """Return what the commit removed and `today` still lacks, in order.

    `lost_rows` are the rows of `before` whose words the gate misses in `after`. If `is_selection`, they
    are only some of those, and the other cuts stay as they are.
    """
    restoration = _Restoration(before, after, today)
    splices: list[Splice] = []
    for cut in _cuts(before, after, lost_rows):
        # A cut without words, such as a blank line, is put back even if it is not selected.
        if is_selection and lost_rows.isdisjoint(cut.rows) and _word_count(_slice(before, cut.rows)):
            continue
        splices += restoration.splices(cut)
    return sorted(splices, key=lambda splice: (splice.place.start, splice.place.stop))
