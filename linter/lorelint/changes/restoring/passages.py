"""Finds the lines that a commit cut from a text, and where they go in today's text.

There are three versions, as lists of lines without their ends: `before` the commit, `after` it, and `today`.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Set
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from lorelint.changes.alignment import Pair, aligned, aligned_around, landmarks
from lorelint.changes.growth import survives
from lorelint.changes.tokens import tokens
from lorelint.documents.fences import FENCE_LINE
from lorelint.documents.text import composed
from lorelint.regex import regex

_LIST_ITEM = regex(r"\s*(?:[-*+]|\d+[.)])\s")
_DISTINCTIVE_WORDS = 5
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


def _slice(lines: list[str], rows: range) -> list[str]:
    return lines[rows.start : rows.stop]


def _word_count(lines: list[str]) -> int:
    return sum(any(map(str.isalnum, word)) for line in lines for word in line.split())


def _tokens_by_row(lines: list[str]) -> list[list[str]]:
    """Return what the gate guards in each line. That depends on the lines around it, as it does in code."""
    lines = [composed(line) + "\n" for line in lines]
    ends = list(accumulate(map(len, lines)))
    rows: list[list[str]] = [[] for _ in lines]
    for token in tokens("".join(lines)):
        rows[bisect_right(ends, token.start)].append(token.key)
    return rows


def _filled(lines: list[str]) -> list[str]:
    return [line for line in lines if line.strip()]


def _is_blank(lines: list[str], row: int) -> bool:
    return 0 <= row < len(lines) and not lines[row].strip()


def _is_break(lines: list[str], row: int) -> bool:
    """Tell whether a row is blank or lies outside the text."""
    return not 0 <= row < len(lines) or not lines[row].strip()


def _rows_in_code(lines: list[str]) -> set[int]:
    """Return the rows above which a line would land inside a fenced block. An unclosed fence makes none."""
    rows: set[int] = set()
    opening = ""
    start = 0
    for row, line in enumerate(lines):
        fence = FENCE_LINE.match(line.lstrip())
        if fence and not opening:
            opening = fence[1]
            start = row
        elif fence and fence[1].startswith(opening) and not fence[2].strip():
            opening = ""
            rows.update(range(start + 1, row + 1))
    return rows


def _run_count(run: list[str], lines: list[str]) -> int:
    """Count how often some lines stand together in a text, whatever blank lines lie between them."""
    wanted = "".join(f"\n{line}\n" for line in _filled(run))
    return "".join(f"\n{line}\n" for line in _filled(lines)).count(wanted)


class _Diff:
    """Compares two versions in hunks that respect paragraphs and fenced blocks."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        self.old = old
        self.new = new
        self.old_code = _rows_in_code(old)
        self.new_code = _rows_in_code(new)
        self.counts = Counter(new)

    @cached_property
    def _old_tokens(self) -> list[list[str]]:
        return _tokens_by_row(self.old)

    @cached_property
    def _new_tokens(self) -> list[list[str]]:
        return _tokens_by_row(self.new)

    def old_words(self, rows: range) -> list[str]:
        return [word for row in rows for word in self._old_tokens[row]]

    def new_words(self, rows: range) -> list[str]:
        return [word for row in rows for word in self._new_tokens[row]]

    def hunks(self) -> list[Hunk]:
        joined: list[Hunk] = []
        for hunk in self._plain_hunks():
            while joined and self._is_chance_match(joined[-1], hunk):
                hunk = self._spanning(joined.pop(), hunk)
            joined.append(hunk)
        hunks: list[Hunk] = []
        for index, hunk in enumerate(joined):
            low = hunks[-1].old.stop if hunks else 0
            high = joined[index + 1].old.start if index + 1 < len(joined) else len(self.old)
            hunks.append(self._fitted(hunk, max(hunk.old.start - low, 0), high - hunk.old.stop))
        return hunks

    def _shared_rows(self) -> list[Pair]:
        """Pair the rows that both versions have, starting from the paragraphs that are still whole."""
        if survives(self.new, self.old) or survives(self.old, self.new):
            return aligned(self.old, self.new)
        anchors = landmarks(_in_paragraphs(self.old, self.old_code), _in_paragraphs(self.new, self.new_code))
        return aligned_around(anchors, self.old, self.new, aligned)

    def _plain_hunks(self) -> Iterator[Hunk]:
        old_start = new_start = 0
        for old_row, new_row in [*self._shared_rows(), (len(self.old), len(self.new))]:
            if old_row > old_start or new_row > new_start:
                yield Hunk(range(old_start, old_row), range(new_start, new_row))
            old_start = old_row + 1
            new_start = new_row + 1

    @staticmethod
    def _spanning(first: Hunk, last: Hunk) -> Hunk:
        return Hunk(range(first.old.start, last.old.stop), range(first.new.start, last.new.stop))

    def _is_chance_match(self, first: Hunk, second: Hunk) -> bool:
        """Tell whether two hunks are one rewrite, whose sides only share blank lines, braces or fences."""
        whole = self._spanning(first, second)
        shared = self.old[first.old.stop : second.old.start]
        if len(whole.old) == len(shared) or len(whole.new) == len(shared):
            return False
        return all(FENCE_LINE.match(line.lstrip()) or not any(map(str.isalnum, line)) for line in shared)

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
        if not any(FENCE_LINE.match(line.lstrip()) for line in lines):
            return hunk
        while room_above and (hunk.old.start in self.old_code or hunk.new.start in self.new_code):
            hunk = _moved(hunk, -1, 0)
            room_above -= 1
        while room_below and (hunk.old.stop in self.old_code or hunk.new.stop in self.new_code):
            hunk = _moved(hunk, 0, 1)
            room_below -= 1
        return hunk


def _moved(hunk: Hunk, start_by: int, stop_by: int) -> Hunk:
    old = range(hunk.old.start + start_by, hunk.old.stop + stop_by)
    new = range(hunk.new.start + start_by, hunk.new.stop + stop_by)
    return Hunk(old, new)


def _best_shift(lines: list[str], code: Set[int], rows: range, room_above: int, room_below: int) -> int:
    """Choose among the places that repeated lines leave open for a cut: the one most like a whole block."""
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
    """Tell whether some words are others with a few left out, and with the same start or end."""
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


def _in_paragraphs(lines: list[str], code: Set[int]) -> list[tuple[str, int]]:
    """Name each row by its paragraph's text and its place in that. Blank rows are all alike."""
    names = [("", 0)] * len(lines)
    for rows in _paragraphs(lines, range(len(lines)), code):
        text = "\n".join(_slice(lines, rows))
        for row in rows:
            names[row] = (text, row - rows.start)
    return names


def _related(diff: _Diff, olds: list[range], news: list[range]) -> Iterator[Hunk]:
    """Pair each old piece of text with a new one that is the same but for words added, or words left out."""
    new_words = [diff.new_words(rows) for rows in news]
    by_edge: dict[str, list[int]] = {}
    for index, text in enumerate(new_words):
        for word in {*text[:1], *text[-1:]}:
            by_edge.setdefault(word, []).append(index)
    cursor = 0
    for rows in olds:
        text = diff.old_words(rows)
        candidates: set[int] = set()
        for word in {*text[:1], *text[-1:]}:
            indexes = by_edge.get(word, [])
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


def _single_lines(lines: list[str], rows: range, code: Set[int]) -> list[range]:
    """List the lines that can be paired alone. Those of a fenced block that lies within `rows` cannot."""
    is_in_one_block = all(row in code for row in rows)
    singles = []
    for row in rows:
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
    for pieces in (lambda _lines, rows, _code: [rows], _paragraphs, _single_lines):
        unpaired: list[Hunk] = []
        for hunk in rest:
            pairs = []
            if hunk.old and hunk.new:
                olds = pieces(diff.old, hunk.old, diff.old_code)
                news = pieces(diff.new, hunk.new, diff.new_code)
                pairs = list(_related(diff, olds, news))
            related += pairs
            unpaired += _split_at(hunk, pairs)
        rest = unpaired
    edits = [_Edit(hunk.old, hunk.new, is_related=True) for hunk in related]
    for hunk in rest:
        if _slice(diff.old, hunk.old) != _slice(diff.new, hunk.new):
            edits.append(_without_shared_blanks(diff, hunk))
    return sorted(edits, key=lambda edit: (edit.old.start, edit.new.start, edit.old.stop))


def _without_shared_blanks(diff: _Diff, hunk: Hunk) -> _Edit:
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
        if not removed or (added and lost_rows.isdisjoint(edit.old)):
            continue
        if edit.is_related:
            if not survives(diff.old_words(edit.old), diff.new_words(edit.new)):
                yield _Cut(edit.old, edit.new)
        elif not _filled(added):
            yield _Cut(edit.old, edit.new)
        elif _filled(removed):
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
        self._since = _Diff(after, today)
        self._later_edits = _edits(self._since)
        self._landmarks = [(-1, -1)]
        for after_row, today_row in landmarks(after, today):
            if after[after_row].strip() and self._before_counts[after[after_row]] <= 1:
                self._landmarks.append((after_row, today_row))
        self._landmarks.append((len(after), len(today)))

    def splices(self, cut: _Cut) -> list[Splice]:
        lines = _slice(self._before, cut.rows)
        after_window, today_window = self._windows(cut.remnant)
        if not _filled(lines):
            # Blank lines come back only where nothing has happened since.
            if _slice(self._after, after_window) != _slice(self._today, today_window):
                return []
        elif self._is_elsewhere(lines) or self._is_in_place(cut, after_window, today_window):
            return []
        place = self._place(cut)
        if not place and self._has_begun(lines, place.start, today_window):
            return self._rest_of(cut, range(place.start, today_window.stop))
        return [Splice(place, self._with_blanks_fitted(cut, place))]

    def _windows(self, rows: range) -> tuple[range, range]:
        """Return the rows between the landmarks around some rows, after the commit and today."""
        above = self._landmarks[bisect_left(self._landmarks, (rows.start, -1)) - 1]
        below = self._landmarks[bisect_left(self._landmarks, (rows.stop, -1))]
        return range(above[0] + 1, below[0]), range(above[1] + 1, below[1])

    def _is_elsewhere(self, lines: list[str]) -> bool:
        """Tell whether the commit only moved a passage, or somebody has put it back in another place."""
        if not all(self._since.counts[line] for line in _filled(lines)) or not _run_count(lines, self._today):
            return False
        times = _run_count(lines, self._before)
        if _run_count(lines, self._after) >= times and _word_count(lines):
            return True
        # A short line may well have been written again, on another day.
        is_distinctive = _word_count(lines) >= _DISTINCTIVE_WORDS or len(_filled(lines)) > 1
        return times == 1 and is_distinctive

    def _is_in_place(self, cut: _Cut, after_window: range, today_window: range) -> bool:
        """Tell whether a cut's lines are back between the same landmarks, and are not their twins."""
        lines = _slice(self._before, cut.rows)
        times_today = _run_count(lines, _slice(self._today, today_window))
        return times_today > _run_count(lines, _slice(self._after, after_window))

    def _row_today(self, row: int) -> int:
        """Return where the place above a row of the text after the commit is today. Newer lines go below."""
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
        """Tell whether later lines are an edit of those that they replaced, and not something new."""
        old_words = Counter(self._since.old_words(edit.old))
        kept_words = old_words & Counter(self._since.new_words(edit.new))
        return edit.is_related or 2 * kept_words.total() > old_words.total()

    def _place(self, cut: _Cut) -> range:
        start = self._row_today(cut.remnant.start)
        remnant = _slice(self._after, cut.remnant)
        if remnant:
            stop = self._row_today(cut.remnant.stop)
            place = range(stop - len(remnant), stop)
            if place.start >= start and _slice(self._today, place) == remnant:
                return place
        was_in_code = cut.rows.start in self._before_code or cut.remnant.start in self._since.old_code
        while start in self._since.new_code and not was_in_code:
            start += 1
        return range(start, start)

    def _has_begun(self, lines: list[str], start: int, window: range) -> bool:
        """Tell whether a cut is partly back: its first line near its place, or another right there."""
        own = [
            line for line in _filled(lines) if self._before_counts[line] == 1 and not self._after_counts[line]
        ]
        own = [line for line in own if any(map(str.isalnum, line)) and not FENCE_LINE.match(line.lstrip())]
        below = _filled(self._today[start : window.stop])
        if not own or not below:
            return False
        first = _filled(lines)[0]
        is_telling = first.startswith("#") or _word_count([first]) >= _DISTINCTIVE_WORDS
        return below[0] in own or (is_telling and first in own and first in below)

    def _rest_of(self, cut: _Cut, window: range) -> list[Splice]:
        """Return what is still lacking of a cut, some of which is back within a window."""
        lines = _slice(self._before, cut.rows)
        present = _slice(self._today, window)
        inner = _Restoration(lines, present, present)
        splices = []
        for part in _cuts(lines, present, set(range(len(lines)))):
            for place, rows in inner.splices(part) if _filled(_slice(lines, part.rows)) else []:
                moved_rows = [None if row is None else cut.rows.start + row for row in rows]
                splices.append(
                    Splice(range(window.start + place.start, window.start + place.stop), moved_rows)
                )
        return splices

    def _with_blanks_fitted(self, cut: _Cut, place: range) -> list[int | None]:
        """Return a cut's rows, still set apart from their neighbours if those have changed."""
        before = self._before
        today = self._today
        rows = list(cut.rows)
        if place or not _filled(_slice(before, cut.rows)):
            return list(rows)
        above = place.start - 1
        below = place.stop
        lacks_blank_above = _is_blank(before, rows[0] - 1) and not _is_break(today, above)
        lacks_blank_below = _is_blank(before, rows[-1] + 1) and not _is_break(today, below)
        ends_in_paragraph = rows[-1] + 1 == len(before) and any(_is_blank(before, row - 1) for row in rows)
        if ends_in_paragraph and (cut.is_replaced or not self._after):
            lacks_blank_below = not _is_break(today, below)
        if lacks_blank_below and _LIST_ITEM.match(before[rows[-1]]) and _LIST_ITEM.match(today[below]):
            lacks_blank_below = False
        if _is_blank(before, rows[0]) and _is_break(today, above) and not _is_break(before, rows[0] - 1):
            rows.pop(0)
            lacks_blank_below = not _is_break(today, below)
        if _is_blank(before, rows[-1]) and _is_break(today, below) and not _is_break(before, rows[-1] + 1):
            rows.pop()
        fitted: list[int | None] = list(rows)
        if lacks_blank_above and not _is_blank(before, rows[0]):
            fitted.insert(0, None)
        if lacks_blank_below and not _is_blank(before, rows[-1]):
            fitted.append(None)
        return fitted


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
        if is_selection and lost_rows.isdisjoint(cut.rows) and _word_count(_slice(before, cut.rows)):
            continue
        splices += restoration.splices(cut)
    return sorted(splices, key=lambda splice: (splice.place.start, splice.place.stop))
