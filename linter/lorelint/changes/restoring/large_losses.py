"""Finds what today's state still lacks of a large loss.

The gate takes a passage for kept if any new one has half of its words. In a wipe that may be chance, so here
a passage is there only if it stands word for word in a guarded file, or closely reworded in its own.
"""

from functools import cached_property

from lorelint.changes.contents import DISTINCTIVE_WORDS, Contents, Part, first_body_row
from lorelint.changes.losses import Changed, EntryLost, Loss, PassageLost
from lorelint.changes.matcher import Key, match
from lorelint.changes.restoring.passages import Passages, Splice, missing_passages
from lorelint.changes.shrinking import Additions, as_loss, contents_in_head, missing_parts, shared_word_count
from lorelint.regex import regex

_LIST_ITEM = regex(r"\s*+(?:[-*+]|\d++[.)]) ")
# A heading, or the head of a table.
_TITLE = regex(r"#|.*\n[ |:]*+-[-|: ]*+\Z")
_MAX_TRIES = 200
"""How many new passages an old one is compared with."""


def _is_rewording(old: Part, new: Part) -> bool:
    """Return whether two passages share more than half of the words of each."""
    return 2 * shared_word_count(old, new) > max(len(old.words), len(new.words))


def _lacking_parts(old: Contents, new: Contents, additions: Additions) -> list[Part]:
    """Return the parts of a file that are neither in a later version of it, nor moved, nor reworded."""
    lacking = [part for part in missing_parts(old, new) if part.key not in additions.keys]
    if lacking and lacking[0].record:
        return lacking
    reworded: Key[Part] = Key(accepts=_is_rewording, max_tries=_MAX_TRIES)
    return match(lacking, new.without(old), [reworded]).removed


def _lines(text: str) -> list[str]:
    if not text:
        return []
    return text.removesuffix("\n").split("\n")


class LastingLoss:
    """Compares a file that a past change shrank with today's.

    `past` is what that change added, and `since` is all that was added from its base until today.
    """

    def __init__(self, harm: Changed, past: Additions, since: Additions) -> None:
        self._harm = harm
        self._past = past
        self._since = since
        self._before = Contents(past.change.base, harm.old)
        self._after = Contents(past.change.head_under_base_settings, harm.new)
        self.today = contents_in_head(since.change, harm.old)

    @cached_property
    def _parts(self) -> list[Part]:
        """The parts that the change took, and that have not come back."""
        taken = _lacking_parts(self._before, self._after, self._past)
        taken = self._past.change.parts_in_scope(self._before, taken)
        lacking_today = _lacking_parts(self._before, self.today, self._since)
        places = {part.place for part in lacking_today}
        return [part for part in taken if part.place in places]

    @cached_property
    def losses(self) -> list[Loss]:
        """All that is to be put back."""
        return [as_loss(part, self._before, self._after) for part in self._parts]

    def reported_losses(self) -> list[Loss]:
        """Return those of the losses that the gate reported, and that last."""
        places = {_place_of(loss) for loss in self.losses}
        return [loss for loss in self._harm.losses if _place_of(loss) in places]

    def moved_rows(self) -> frozenset[int]:
        """Return the old file's rows that stand word for word in another file today.

        Headings are left out, since they explain what stays. So are short lines, which recur by chance.
        """
        lines = self._before.whole.text.split("\n")
        rows: set[int] = set()
        for part in self._before.parts:
            text = "\n".join(lines[part.rows.start : part.rows.stop])
            is_distinctive = len(part.words) >= DISTINCTIVE_WORDS or _LIST_ITEM.match(text)
            if part.key in self._since.keys and is_distinctive and not _TITLE.match(text):
                rows.update(part.rows)
        return frozenset(rows)

    def passages(self) -> Passages | None:
        """Return how to put the lost passages back into today's text, or None if there is no way."""
        losses = [loss for loss in self.losses if isinstance(loss, PassageLost)]
        if not losses or not self.today.exists:
            return None
        old_text = self._before.whole.text
        after_text = self._after.whole.text
        today_text = self.today.whole.text
        header_rows = first_body_row(old_text)
        lost_rows = {row for part in self._parts for row in part.rows}
        first_row = header_rows
        # Front matter that went with the text comes back with it, unless the file has another.
        if not first_body_row(after_text) and not first_body_row(today_text):
            lost_rows.update(range(header_rows))
            first_row = 0
        before = _lines(old_text)[first_row:]
        after = _lines(after_text)[first_body_row(after_text) :]
        today = _lines(today_text)[first_body_row(today_text) :]
        all_rows = {row - first_row for part in self._before.parts for row in part.rows}
        lost_rows = {row - first_row for row in lost_rows}
        splices = []
        for splice in missing_passages(before, after, today, lost_rows, is_selection=True):
            if not lost_rows.isdisjoint(splice.lines):
                splices.append(_without_rows(splice, all_rows - lost_rows, before))
        if not splices:
            return None
        restored_lines: set[int] = set()
        for splice in splices:
            restored_lines.update(first_row + row + 1 for row in splice.lines if row is not None)
        losses = [loss for loss in losses if restored_lines & set(range(loss.line, loss.last_line + 1))]
        return Passages(losses, before, today, splices)


def _place_of(loss: Loss) -> object:
    """Return what tells a loss from the others of its file."""
    if isinstance(loss, PassageLost):
        return loss.line
    if isinstance(loss, EntryLost):
        return loss.old.position
    return repr(loss[-1])


def _without_rows(splice: Splice, kept_rows: set[int], before: list[str]) -> Splice:
    """Leave the passages that were moved or corrected out of a splice, with the blank line after each."""
    if splice.place:
        return splice  # Its lines take the place of what was left of them.
    rows: list[int | None] = []
    is_after_break = False
    for row in splice.lines:
        is_blank = row is None or not before[row].strip()
        is_spare_blank = is_blank and is_after_break and row is not None and row - 1 in kept_rows
        if row not in kept_rows and not is_spare_blank:
            rows.append(row)
            is_after_break = is_blank
    return Splice(splice.place, rows)
