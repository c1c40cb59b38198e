"""Finds what a merge dropped of the records and passages that one of its parents had added."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence, Set
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from lorelint.changes.amendments import Amendment
from lorelint.changes.change import NO_HISTORY, Change, Command, History
from lorelint.changes.comparison import Comparison, is_large_loss
from lorelint.changes.differences import canonical
from lorelint.changes.items import held_values, items_in
from lorelint.changes.losses import (
    Changed,
    EntryLost,
    FieldChanged,
    ItemLost,
    Loss,
    Lost,
    PassageLost,
    RecordFate,
    Unreadable,
    is_reordering,
)
from lorelint.changes.matcher import Key, match
from lorelint.changes.versions import body, raw_bytes, read_leniently
from lorelint.model import KeyPath
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.sources.snapshot import Entry

if TYPE_CHECKING:
    from lorelint.changes.contents import Contents, Part

Outcome = Lost | Changed


class MergeSide(Change):
    """The change from one parent of a merge to the merge's result, or to a later state.

    A `Comparison` of it holds only the losses of what that parent added since it parted from the others.
    `rewinds` are the changes from the parent back to each merge base, so they lose just what it added.
    `parent` and `merge` are commit ids. A merge that is not yet committed has none.
    If the head is later than the merge, `at_merge` is the change that ends in the merge itself.
    """

    def __init__(
        self,
        base: State,
        head: State,
        touched: Set[str] | None,
        command: Command,
        *,
        parent: str,
        merge: str | None,
        rewinds: Sequence[Change],
        other_parents: Sequence[State],
        at_merge: "MergeSide | None" = None,
        history: History = NO_HISTORY,
        amendments: list[Amendment] | None = None,
    ) -> None:
        super().__init__(base, head, touched, command, history=history, amendments=amendments)
        self.parent = parent
        self.merge = merge
        self._rewinds = rewinds
        self._other_parents = other_parents
        self._at_merge = at_merge

    def until(
        self, later: State, touched: Set[str] | None, command: Command, history: History = NO_HISTORY
    ) -> "MergeSide":
        """Return the change to a later state, which loses what the merge dropped and that state lacks."""
        return MergeSide(
            self.base,
            later,
            touched,
            command,
            parent=self.parent,
            merge=self.merge,
            rewinds=self._rewinds,
            other_parents=self._other_parents,
            at_merge=self,
            history=history,
        )

    def with_amendments(self, amendments: list[Amendment]) -> "MergeSide":
        return MergeSide(
            self.base,
            self.head,
            self.touched,
            self.command,
            parent=self.parent,
            merge=self.merge,
            rewinds=self._rewinds,
            other_parents=self._other_parents,
            at_merge=self._at_merge,
            history=self.history,
            amendments=amendments,
        )

    @cached_property
    def dropped(self) -> list[Outcome]:
        """The files that lost some of the parent's additions, each with only those losses."""
        comparison = Comparison(self)
        return [*_outcomes_with_losses(comparison), *comparison.large_losses()]

    def parts_in_scope(self, old: "Contents", missing: "list[Part]") -> "list[Part]":
        """Keep only the parts that the parent added, and that the merge itself lacks."""
        from lorelint.changes.shrinking import contents_in_head, missing_parts

        changes = list(self._rewinds)
        if self._at_merge:
            changes.append(self._at_merge)
        for change in changes:
            places = {part.place for part in missing_parts(old, contents_in_head(change, old.file))}
            missing = [part for part in missing if part.place in places]
        return missing

    def in_scope(self, outcomes: list[Outcome]) -> list[Outcome]:
        """Keep only the losses of what the parent added, less what the merge just moved elsewhere."""
        for rewind in self._rewinds:
            if outcomes:
                outcomes = _limited_to(outcomes, _additions(rewind))
        if self._at_merge:
            dropped = [outcome for outcome in self._at_merge.dropped if not is_large_loss(outcome)]
            outcomes = _limited_to(outcomes, dropped)
        return [outcome for outcome in outcomes if not self._was_only_moved(outcome.old)]

    def _was_only_moved(self, file: File) -> bool:
        """Return whether all that the parent added to a file is there in another order, file or id.

        That is how a clash is settled, when both sides gave one name to different things.
        """
        in_parent = _count_pieces(self.base, file)
        missing = in_parent - _count_pieces(self.head_under_base_settings, file)
        for rewind in self._rewinds:
            added_by_parent = in_parent - _count_pieces(rewind.head, file)
            missing &= added_by_parent
        return _without_ids(missing) <= self._placed_by_merge

    @cached_property
    def _placed_by_merge(self) -> Counter[Hashable]:
        """The records and lines that the merge put into a file in which no parent had them."""
        placed = Counter[Hashable]()
        for file in self._touched_files():
            pieces = _count_pieces(self.head_under_base_settings, file)
            inherited = _count_pieces(self.base, file)
            for parent in self._other_parents:
                inherited |= _count_pieces(parent, file)
            placed += _without_ids(pieces - inherited)
        return placed

    def _touched_files(self) -> Iterator[File]:
        """Yield the head's append-only files that differ from the parent's."""
        state = self.head_under_base_settings
        for unit in (*self.touched_folders(state), *state.file_units):
            for file in unit.files:
                if file.kind.append_only and not self.is_untouched(file.path):
                    yield file


# Which losses are of additions


def _outcomes_with_losses(comparison: Comparison) -> list[Outcome]:
    lost = [outcome for outcome in comparison.lost() if not outcome.is_draft]
    changed = [outcome for outcome in comparison.changed() if outcome.losses]
    return [*lost, *changed]


def _additions(rewind: Change) -> list[Outcome]:
    """Return what a parent added, as the losses in going back from it to a merge base."""
    additions: list[Outcome] = []
    for outcome in _outcomes_with_losses(Comparison(rewind)):
        if isinstance(outcome, Lost):
            additions.append(outcome)
        elif outcome.versions and not outcome.versions.new.text.strip():
            # The file was blank at the merge base, so the parent added all of it.
            additions.append(Lost(outcome.old, outcome.unit, is_draft=False))
        else:
            losses = [loss for loss in outcome.losses if _is_removal(loss)]
            if losses:
                additions.append(outcome._replace(losses=losses))
    return additions


def _is_removal(loss: Loss) -> bool:
    """Return whether a loss is a removal rather than an edit, since a merge may choose between edits."""
    if isinstance(loss, EntryLost):
        return loss.fate is not RecordFate.MOVED
    if isinstance(loss, FieldChanged):
        # A changed field counts only if it, or a field that holds it, may only grow.
        keys = loss.difference.keys
        return any(loss.old.kind.is_growing(keys[:depth]) for depth in range(1, len(keys) + 1))
    return isinstance(loss, ItemLost | PassageLost)


def _limited_to(outcomes: list[Outcome], limits: list[Outcome]) -> list[Outcome]:
    """Keep the losses that overlap those of `limits`. Both must come from changes with the same base."""
    same_file: Key[Outcome] = Key(attrgetter("old"))
    kept: list[Outcome] = []
    for outcome, limit in match(outcomes, limits, [same_file]).pairs:
        if isinstance(outcome, Lost):
            kept.append(outcome)
            continue
        losses = [loss for loss in outcome.losses if not is_reordering(loss)]
        if isinstance(limit, Changed):
            losses = _overlapping(losses, limit.losses)
        if losses:
            kept.append(outcome._replace(losses=losses))
    return kept


def _overlapping(losses: list[Loss], others: list[Loss]) -> list[Loss]:
    """Return those of one file's `losses` that overlap any of `others`. An unreadable file overlaps all."""
    if any(isinstance(other, Unreadable) for other in others):
        return losses
    others_by_record: dict[Hashable, list[Loss]] = {}
    for other in others:
        others_by_record.setdefault(other.old.position, []).append(other)
    overlapping: list[Loss] = []
    for loss in losses:
        in_same_record = others_by_record.get(loss.old.position, [])
        if isinstance(loss, Unreadable) or any(_overlap(loss, other) for other in in_same_record):
            overlapping.append(loss)
    return overlapping


def _overlap(loss: Loss, other: Loss) -> bool:
    """Return whether two losses in one record have a part of it in common."""
    if isinstance(loss, PassageLost) and isinstance(other, PassageLost):
        return loss.line <= other.last_line and other.line <= loss.last_line
    if isinstance(loss, ItemLost) and isinstance(other, ItemLost):
        return loss.keys == other.keys and loss.item == other.item
    keys = _place_of(loss)
    other_keys = _place_of(other)
    # They overlap if one place lies within the other.
    return keys[: len(other_keys)] == other_keys[: len(keys)]


def _place_of(loss: Loss) -> KeyPath:
    """Return the place of a loss in its record, which is empty for the record as a whole."""
    if isinstance(loss, FieldChanged):
        return loss.difference.keys
    if isinstance(loss, ItemLost):
        return loss.keys
    if isinstance(loss, EntryLost):
        return ()
    return ("body",)


# Which additions were moved


class _Piece(NamedTuple):
    """A record's values apart from its id, or a line of text."""

    id: str | None
    content: Hashable


def _record_piece(record: Record) -> _Piece:
    """Split a record into its id and its other values, so that it is recognised under a new id."""
    values = held_values(record)
    if record.kind.id and isinstance(values, dict):
        id_keys = {keys for keys, _ in record.kind.id.values(values)}
        values = {name: value for name, value in values.items() if (name,) not in id_keys}
    return _Piece(record.id, canonical(values))


def _count_pieces(state: State, file: File) -> Counter[_Piece]:
    """Count the records and the lines of text that a state has at a file's path."""
    if state.entry(file.path) is not Entry.FILE:
        return Counter()
    file = file._replace(entry=Entry.FILE)
    return _parsed_pieces(state, file) or _raw_pieces(state, file)


def _parsed_pieces(state: State, file: File) -> Counter[_Piece]:
    """Count a file's records and the lines of its body. A file that cannot be parsed has none."""
    if file.kind.holds_many:
        return Counter(_record_piece(record) for record in items_in(state, file))
    if not file.kind.is_read:
        return Counter()
    record = read_leniently(state, file)
    if record.data is None or record.has_fault("unreadable-file"):
        return Counter()
    pieces = Counter([_record_piece(record)])
    if file.kind.format.has_prose:
        pieces.update(_Piece(None, line) for line in body(record).splitlines() if line.strip())
    return pieces


def _raw_pieces(state: State, file: File) -> Counter[_Piece]:
    """Count a file's lines as bytes. A file that is too large for that, or cannot be opened, is one piece."""
    raw = raw_bytes(state, file)
    if raw is None:
        return Counter([_Piece(None, (file.path, state.snapshot.identity(file.path)))])
    return Counter(_Piece(None, line) for line in raw.splitlines() if line.strip())


def _without_ids(pieces: Counter[_Piece]) -> Counter[Hashable]:
    """Count pieces by their content alone."""
    contents = Counter[Hashable]()
    for piece, count in pieces.items():
        contents[piece.content] += count
    return contents
