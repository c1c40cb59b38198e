"""Finds which of a past change's losses today's state still lacks, under any name.

There are three states: `before` the change, `after` it, and `today`. A change's own losses lie between the
first two. The losses `seen_today` come from comparing the first with the last.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from lorelint.changes.alignment import unpaired
from lorelint.changes.change import Change
from lorelint.changes.comparison import Comparison, is_large_loss
from lorelint.changes.differences import canonical
from lorelint.changes.growth import survives, words
from lorelint.changes.guarded import files_of_collections, is_guarded
from lorelint.changes.history_hooks import hooks_of
from lorelint.changes.items import items_in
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
)
from lorelint.changes.merge_sides import MergeSide
from lorelint.changes.restoring.large_losses import LastingLoss
from lorelint.changes.restoring.passages import Passages, missing_passages
from lorelint.changes.restoring.restorer import Harm, Restorer
from lorelint.changes.shrinking import Additions
from lorelint.changes.versions import body, raw_bytes
from lorelint.documents.values import value_at
from lorelint.groups import grouped
from lorelint.model import KeyPath
from lorelint.records.kinds import Kind
from lorelint.records.record import File, Record
from lorelint.records.state import State


class Gap(NamedTuple):
    """What one file still lacks. `harm` is the change's, with only the losses that last.

    Today, the file belongs at `path`. `losses` are the same ones as seen from today, or None if the whole
    file is lacking. If the file comes back whole, its `moved_rows` stay out, since other files have them.
    """

    harm: Harm
    path: str
    losses: list[Loss] | None
    passages: Passages | None = None
    moved_rows: frozenset[int] = frozenset()

    @property
    def was_emptied(self) -> bool:
        """Return whether the change itself left nothing of the file."""
        if isinstance(self.harm, Lost):
            return True
        return bool(self.harm.versions and not self.harm.versions.new.text.strip())

    @property
    def needs_overwriting(self) -> bool:
        """Return whether none of it could be put back by adding alone."""
        if self.losses is None or self.passages:
            return False
        for loss in self.losses:
            if isinstance(loss, EntryLost | ItemLost):
                return False
            # The file is blank, so writing the old one overwrites nothing.
            if self.was_emptied and isinstance(loss, Unreadable) and not loss.new.text.strip():
                return False
        return True


def harms(change: Change, default_limit: float | None = None) -> list[Harm]:
    """Return each guarded file that a change deleted, or took something from.

    `default_limit` stands in for `max_loss` where an append-only file has none.
    """
    comparison = Comparison(change)
    deleted = [lost for lost in comparison.lost() if not lost.is_draft]
    refused: list[Harm] = [*deleted, *_changed_with_losses(comparison)]
    # What `append_only` brings back must not be put back a second time.
    covered_paths = {harm.old.path for harm in refused if _loses_content(harm)}
    large = [harm for harm in comparison.large_losses(default_limit) if harm.old.path not in covered_paths]
    return [*refused, *large]


def _loses_content(harm: Harm) -> bool:
    """Return whether a harm is the loss of a file, of records or of passages, and not just an edit."""
    return isinstance(harm, Lost) or any(isinstance(loss, EntryLost | PassageLost) for loss in harm.losses)


def _changed_with_losses(comparison: Comparison) -> list[Changed]:
    return [changed for changed in comparison.changed() if changed.losses]


def reported_path(harm: Harm) -> str:
    """Return the path that the gate's findings about a harm have."""
    if isinstance(harm, Changed):
        return harm.new.path
    return harm.old.path


class GapFinder:
    """Compares the files that a past change harmed with today's, as the gate would compare them.

    `change` leads from the past change's base to today, and `after` is the state that the past change left.
    """

    def __init__(self, past: Change, today: State, harms: Iterable[Harm]) -> None:
        self.past = past
        self.after = past.head_under_base_settings
        self._harms = list(harms)
        touched = _paths_to_compare(past, today, self._harms)
        self.change = Change(past.base, today, touched).with_inferred_renames(files_too=False)
        self._past_additions = Additions(past)
        self._additions_since = Additions(self.change)
        self._restorers: dict[Kind, Restorer] = {}

    def restorer(self, kind: Kind) -> Restorer:
        """Return a pack's restorer for a kind of file, or else the general one."""
        if kind not in self._restorers:
            self._restorers[kind] = _new_restorer(kind, self.change)
        return self._restorers[kind]

    def gaps(self) -> Iterator[Gap]:
        """Yield a gap for each of the harms that has not been made good."""
        comparison = Comparison(self.change)
        harms_today: list[Harm] = [*comparison.lost(), *_changed_with_losses(comparison)]
        by_file = {(harm.old.path, harm.old.kind): harm for harm in harms_today}
        for harm in self._harms:
            harm_today = by_file.get((harm.old.path, harm.old.kind))
            gap = None
            if is_large_loss(harm):
                gap = self._large_gap(harm)
            elif harm_today:
                gap = self._gap(harm, harm_today)
            if gap:
                yield gap

    def _large_gap(self, harm: Changed) -> Gap | None:
        """Return what is still lacking of a large loss, or None if all that was reported has come back."""
        lasting = LastingLoss(harm, self._past_additions, self._additions_since)
        reported = lasting.reported_losses()
        if not reported:
            return None
        harm = harm._replace(losses=reported)
        path = lasting.today.file.path
        if not lasting.today.exists:
            return Gap(harm, path, None, moved_rows=lasting.moved_rows())
        return Gap(harm, path, lasting.losses, lasting.passages(), lasting.moved_rows())

    def _gap(self, harm: Harm, harm_today: Harm) -> Gap | None:
        """Return what is still lacking of a past `harm` to a file, or None if it has all come back.

        `harm_today` is what the file has lost from before that change until today.
        """
        restorer = self.restorer(harm.old.kind)
        path = self.change.path_in_head(harm.old.path)
        seen_today = restorer.losses_today(harm_today)
        # The file is gone today. A gap whose losses are None asks for the whole file back.
        if seen_today is None:
            if isinstance(harm, Lost) or restorer.needs_whole_file(harm):
                return Gap(harm, path, None)
            return Gap(harm, path, harm.losses)
        if isinstance(harm, Changed):
            return self._gap_in_file(harm, path, seen_today)
        if restorer.adds_to_successor:
            return self._gap_in_successor(harm, path, seen_today)
        return None

    def _gap_in_successor(self, harm: Harm, path: str, seen_today: list[Loss]) -> Gap | None:
        """Return what a deleted or ruined file held, and the file that stands at its path today lacks."""
        journal = _lost_body_passages(seen_today)
        journal_ids = {id(loss) for loss in journal}
        losses: list[Loss] = [*_as_missing_entries(seen_today)]
        for loss in seen_today:
            is_of_entry = isinstance(loss, EntryLost | FieldChanged | ItemLost) and _is_entry(loss.old)
            if not is_of_entry and id(loss) not in journal_ids:
                losses.append(loss)
        passages = None
        if journal:
            # The change left none of the file's lines, hence the empty list.
            passages = self._missing_passages(journal, [], journal[0].new)
        if passages:
            losses += passages.losses
        if not losses:
            return None
        return Gap(harm, path, losses, passages)

    def _gap_in_file(self, harm: Changed, path: str, seen_today: list[Loss]) -> Gap | None:
        """Return what a change took out of a file, and that file still lacks."""
        lasting = _among(harm.losses, seen_today)
        if any(isinstance(loss, Unreadable) for loss in (*harm.losses, *seen_today)):
            if not lasting:
                return None
            # The change left nothing to compare with, or today's file gives nothing.
            return self._gap_in_successor(harm._replace(losses=lasting), path, _among(seen_today, lasting))
        own_values = [loss for loss in lasting if not isinstance(loss, EntryLost | PassageLost)]
        values_today = _without_later_cuts(own_values, _among(seen_today, own_values))
        entries = self._missing_entries(harm, path, seen_today)
        passages, texts = self._missing_text(harm, seen_today)
        own_losses = _among(own_values, values_today) + entries + texts
        if not own_losses:
            return None
        return Gap(harm._replace(losses=own_losses), path, values_today + entries + texts, passages)

    def _missing_text(self, harm: Changed, seen_today: list[Loss]) -> tuple[Passages | None, list[Loss]]:
        """Return how to put back the passages that a change cut, and the losses that are still lacking.

        The second may hold passages that the first cannot put back, such as those hidden in a comment.
        """
        journal = _lost_body_passages(harm.losses)
        journal_today = _lost_body_passages(seen_today)
        if not journal or not journal_today:
            own_passages = [loss for loss in harm.losses if isinstance(loss, PassageLost)]
            return None, _among(own_passages, seen_today)
        today = journal_today[0].new
        passages = self._missing_passages(journal, _body_lines(journal[0].new), today)
        lacking: list[Loss] = []
        if passages:
            lacking += passages.losses
        lacking += [passage for passage in _commented_out(journal, today) if passage not in lacking]
        return passages, lacking

    def _missing_passages(self, lost: list[PassageLost], after: list[str], today: Record) -> Passages | None:
        """Return how to put lost passages back into today's body. `after` are the lines that were left."""
        before = _body_lines(lost[0].old)
        today_lines = _body_lines(today)
        lost_rows: set[int] = set()
        for passage in lost:
            lost_rows.update(_body_rows(passage))
        # A merge answers only for what it dropped of one side's additions, and not for every other cut.
        is_selection = isinstance(self.past, MergeSide)
        splices = missing_passages(before, after, today_lines, lost_rows, is_selection)
        restored_rows: set[int] = set()
        for splice in splices:
            restored_rows.update(row for row in splice.lines if row is not None and before[row].strip())
        if not restored_rows:
            return None
        losses = [passage for passage in lost if not restored_rows.isdisjoint(_body_rows(passage))]
        # Where lines repeat, the gate may have named other copies of them.
        return Passages(losses or lost, before, today_lines, splices)

    def _missing_entries(self, harm: Changed, path: str, seen_today: list[Loss]) -> list[Loss]:
        """Return the records that a change removed, and that today's file still lacks."""
        lacking = {_loss_key(loss) for loss in _as_missing_entries(seen_today)}
        entries: list[Loss] = []
        for loss in harm.losses:
            if isinstance(loss, EntryLost) and _loss_key(loss) in lacking:
                entries.append(loss)
        # Records with ids cannot be mistaken for each other.
        if not entries or harm.old.kind.id:
            return entries
        return self._with_right_copies(entries, harm, path)

    def _with_right_copies(self, entries: list[Loss], harm: Changed, path: str) -> list[Loss]:
        """Return lost records without ids, with each that has equals replaced by the copy that is lacking.

        Only their places tell equal records apart, and the gate may have named the wrong copy.
        """
        policy = self.restorer(harm.old.kind).policy(harm.old)

        def content(entry: Record) -> Hashable:
            # Equal records are in the same list, have the same name if any, and the same guarded fields.
            name = entry.id if entry.keys else None
            return entry.keys[:-1], name, canonical(policy.immutable_fields(entry))

        def contents_of(state: State, file: File) -> list[Hashable]:
            if not state.entry(file.path):
                return []
            return [content(entry) for entry in items_in(state, file)]

        records = items_in(self.change.base, harm.old)
        before = [content(entry) for entry in records]
        counts = Counter(before)
        missing = []
        repeated = set()
        for loss in entries:
            lost_content = content(loss.old)
            if counts[lost_content] > 1:
                repeated.add(lost_content)
            else:
                missing.append(loss)
        if repeated:
            after = contents_of(self.after, harm.new)
            today = contents_of(self.change.head, harm.old._replace(path=path))
            for index in _missing_copies(before, after, today):
                if before[index] in repeated:
                    missing.append(EntryLost(records[index], RecordFate.GONE))
        return missing


def _new_restorer(kind: Kind, change: Change) -> Restorer:
    """Return the first restorer that a pack offers for a kind, or else the general one."""
    for hooks in hooks_of(change):
        restorer = hooks.restorer(kind, change)
        if restorer:
            return restorer
    return Restorer(change)


def _paths_to_compare(past: Change, today: State, harms: list[Harm]) -> set[str]:
    """Return the harmed files' paths, and every path to which they or their records may have moved."""
    base = past.base
    paths = {harm.old.path for harm in harms}
    paths.update(base.amendment_logs)
    # A folder that only one of the two states has may have been renamed.
    paths |= {unit.path for unit in base.folder_units} ^ {unit.path for unit in today.folder_units}
    for collection in {harm.old.kind.key for harm in harms if harm.old.kind.collection}:
        paths |= _files_records_may_move_between(base, today, collection)
    if any(map(is_large_loss, harms)):
        paths |= _edited_guarded_files(base, today)
    return paths - _unrelated_namesakes(past, today, harms)


def _edited_guarded_files(base: State, today: State) -> set[str]:
    """Return today's guarded files that may differ from the base's, since passages may move to any."""
    paths = set()
    for file in files_of_collections(today):
        if is_guarded(file.kind):
            identity = today.snapshot.identity(file.path)
            if identity is None or identity != base.snapshot.identity(file.path):
                paths.add(file.path)
    return paths


def _unrelated_namesakes(past: Change, today: State, harms: list[Harm]) -> set[str]:
    """Return the later files that have a deleted one's name, but less than half of its words.

    Many folders have an `index.md`, and what one of them held must not be put back into another.
    """
    deleted = [harm.old for harm in harms if not past.head.entry(reported_path(harm))]
    deleted_by_name = grouped(deleted, lambda file: file.name)
    paths = set()
    for file in files_of_collections(today):
        if file.name not in deleted_by_name or past.base.entry(file.path):
            continue
        new_words = Counter((raw_bytes(today, file) or b"").split())
        olds = [Counter((raw_bytes(past.base, old) or b"").split()) for old in deleted_by_name[file.name]]
        if all(2 * (old_words & new_words).total() < old_words.total() for old_words in olds):
            paths.add(file.path)
    return paths


def _files_records_may_move_between(base: State, today: State, collection: str) -> set[str]:
    """Return the files of a collection between which a record may have moved."""
    old_files = {file.path: file for file in base.collection_files[collection]}
    new_paths = {file.path for file in today.collection_files[collection]}
    # These are the files that only one state has. Edited files whose records can move are added.
    homes = old_files.keys() ^ new_paths
    for path in old_files.keys() & new_paths:
        kind = old_files[path].kind
        if (kind.id or kind.records) and base.snapshot.identity(path) != today.snapshot.identity(path):
            homes.add(path)
    return homes


# Passages of a journal, which is a body that may only grow


def _first_body_row(record: Record) -> int:
    """Return how many lines of a file come before its body."""
    header = record.text[: record.body_start]
    if not header:
        return 0
    return len(header.removesuffix("\n").split("\n"))


def _body_lines(record: Record) -> list[str]:
    """Return the lines below a record's front matter, without their line ends."""
    if not record.text:
        return []
    lines = record.text.removesuffix("\n").split("\n")
    return lines[_first_body_row(record) :]


def _body_rows(passage: PassageLost) -> range:
    """Return the rows of the old body, counted from 0, in which a passage stood."""
    first_line = passage.old.line + _first_body_row(passage.old)
    return range(passage.line - first_line, passage.last_line - first_line + 1)


def _lost_body_passages(losses: list[Loss]) -> list[PassageLost]:
    """Return the losses that are passages of a body that may only grow, such as a journal's."""
    passages = []
    for loss in losses:
        if not isinstance(loss, PassageLost) or not loss.old.kind.is_growing(("body",)):
            continue
        # If unreadable front matter was repaired, what looked like the old body may have been its fields.
        is_body_clear = not loss.old.has_unreadable_part or bool(loss.old.body_start) == bool(
            loss.new.body_start
        )
        if is_body_clear and _body_rows(loss).start >= 0:
            passages.append(loss)
    return passages


def _commented_out(lost: list[PassageLost], today: Record) -> list[PassageLost]:
    """Return the passages that a change hid in a comment, and that a reader still does not see."""
    after = lost[0].new
    if "<!--" not in body(after):
        return []
    written = words(body(after))
    shown = words(after.prose or "")
    shown_today = words(today.prose or "")
    hidden = []
    for passage in lost:
        text = words(passage.text)
        if survives(text, written) and not survives(text, shown) and not survives(text, shown_today):
            hidden.append(passage)
    return hidden


# Telling whether two comparisons found the same loss


def _loss_key(loss: Loss) -> Hashable:
    """Return a key that is equal when two comparisons from one base found the same thing lost.

    It leaves out what stands in its place, since that may differ between them.
    """
    match loss:
        case EntryLost() if loss.old.keys:
            return "entry", loss.old.id, canonical(loss.old.data)
        case EntryLost():
            return "line", canonical(loss.old.data)
        case PassageLost():
            return "passage", loss.words_before, loss.text
        case ItemLost():
            return "item", loss.old.position, loss.keys, canonical(loss.item)
        case FieldChanged():
            return "field", loss.old.position, loss.difference.keys
        case Unreadable() if loss.keys:
            return "part", loss.keys
    return "text"


def _key_path(loss: Loss) -> KeyPath:
    """Return the key path that a loss is about, which is empty for a whole record or its text."""
    if isinstance(loss, FieldChanged):
        return loss.difference.keys
    if isinstance(loss, ItemLost | Unreadable):
        return loss.keys
    return ()


def _word_range(passage: PassageLost) -> range:
    """Return the positions of a passage's words among all the words of the old text."""
    return range(passage.words_before, passage.words_before + len(words(passage.text)))


def _overlap(one: Loss, other: Loss) -> bool:
    """Return whether one of two losses is a part of the other, or they have words in common."""
    if isinstance(one, Unreadable) or isinstance(other, Unreadable):
        depth = min(len(_key_path(one)), len(_key_path(other)))
        return _key_path(one)[:depth] == _key_path(other)[:depth]
    if isinstance(one, PassageLost) and isinstance(other, PassageLost):
        first = _word_range(one)
        second = _word_range(other)
        return max(first.start, second.start) < min(first.stop, second.stop)
    if one.old.position != other.old.position:
        return False
    is_only_one_an_item = isinstance(one, ItemLost) != isinstance(other, ItemLost)
    is_item_and_its_list = is_only_one_an_item and _key_path(one) == _key_path(other)
    is_part_and_its_record = isinstance(one, EntryLost) != isinstance(other, EntryLost)
    return is_item_and_its_list or is_part_and_its_record


def _among(losses: Sequence[Loss], others: Sequence[Loss]) -> list[Loss]:
    """Return those of the losses that are one of the others, or overlap with one."""
    subjects = {_loss_key(other) for other in others}
    of_whole_file: list[Loss] = [other for other in others if isinstance(other, Unreadable)]
    by_record = grouped(others, lambda other: other.old.position)

    def is_among(loss: Loss) -> bool:
        if _loss_key(loss) in subjects:
            return True
        candidates = others
        if not isinstance(loss, Unreadable):
            candidates = of_whole_file + by_record.get(loss.old.position, [])
        return any(_overlap(loss, other) for other in candidates)

    return [loss for loss in losses if is_among(loss)]


# Entries and items


def _is_entry(record: Record) -> bool:
    """Return whether a record is one of many in its file."""
    return bool(record.keys) or record.kind.format.is_lines


def _as_missing_entries(losses: list[Loss]) -> list[EntryLost]:
    """Return the lost entries, counting an entry that lost a field or an item as gone altogether.

    What the gate took for an edit of an old entry may be an unrelated new one.
    """
    gone = []
    edited = {}
    for loss in losses:
        if isinstance(loss, EntryLost):
            gone.append(loss)
        elif isinstance(loss, FieldChanged | ItemLost) and _is_entry(loss.old):
            edited[loss.old.position] = EntryLost(loss.old, RecordFate.GONE)
    return [*gone, *edited.values()]


def _missing_copies(before: list[Hashable], after: list[Hashable], today: list[Hashable]) -> list[int]:
    """Return the indexes of the items that a change removed, and whose places are still empty today."""
    # For each value: how many copies the change removed, but no more than are missing today.
    shortage = (Counter(before) - Counter(after)) & (Counter(before) - Counter(today))
    indexes = []
    for index in sorted(unpaired(before, after) & unpaired(before, today)):
        if shortage[before[index]]:
            shortage[before[index]] -= 1
            indexes.append(index)
    return indexes


def list_items(record: Record, keys: KeyPath) -> list[Hashable]:
    """Return the values of a record's list in a form that can be compared, or none if it has no such list."""
    items = value_at(record.data, keys)
    if not isinstance(items, list):
        return []
    return [canonical(item) for item in items]


def _list_of(loss: Loss) -> Hashable | None:
    """Return a key for the list in which a lost item had a known place, or None for any other loss."""
    if isinstance(loss, ItemLost) and loss.position is not None:
        return loss.old.position, loss.keys
    return None


def _without_later_cuts(own: Sequence[Loss], seen_today: list[Loss]) -> list[Loss]:
    """Return the losses seen today, less the list items that a later change removed.

    `own` are the past change's losses. Where a list has equal items, a later cut looks just like one of them.
    """
    own_by_list = {_list_of(loss): loss for loss in own if isinstance(loss, ItemLost)}
    kept: list[Loss] = []
    for list_key, losses in grouped(seen_today, _list_of).items():
        if list_key is None or list_key not in own_by_list:
            kept += losses
        else:
            items = [loss for loss in losses if isinstance(loss, ItemLost)]
            kept += _own_items(items, own_by_list[list_key].new)
    return kept


def _own_items(seen_today: list[ItemLost], after: Record) -> list[ItemLost]:
    """Return those of one list's lost items that were gone already in the record `after` a change."""
    first = seen_today[0]
    before = list_items(first.old, first.keys)
    counts = Counter(before)
    by_value = {canonical(loss.item): loss for loss in seen_today}
    # A value that was in the list once is unambiguous. For a repeated one, find which copy is gone.
    own = [loss for value, loss in by_value.items() if counts[value] <= 1]
    for index in _missing_copies(before, list_items(after, first.keys), list_items(first.new, first.keys)):
        value = before[index]
        if value in by_value and counts[value] > 1:
            own.append(by_value[value]._replace(position=index))
    return own
