"""Which of a change's losses a later state still lacks, under any name."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import cache
from typing import NamedTuple, cast

from lorelint.changes.change import Change
from lorelint.changes.comparison import Comparison
from lorelint.changes.differences import canonical, is_same_markdown
from lorelint.changes.growth import survives, words
from lorelint.changes.items import items_in
from lorelint.changes.losses import (
    Changed,
    EntryLost,
    Fate,
    FieldChanged,
    ItemLost,
    Loss,
    Lost,
    PassageLost,
    Unreadable,
)
from lorelint.changes.merge_sides import MergeSide
from lorelint.changes.policies import policy_of
from lorelint.changes.policies.policy import Policy
from lorelint.changes.restoring.alignment import unpaired
from lorelint.changes.restoring.passages import Splice, missing_passages
from lorelint.changes.versions import body, gist, lost_sentences, raw_bytes, read_leniently, versions
from lorelint.documents.text import squeezed
from lorelint.documents.values import value_at
from lorelint.groups import grouped
from lorelint.model import KeyPath
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.history.change import WorldChange
from lorelint.packs.world.history.matching import likeness, parts_of
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.records.units import Unit

Harm = Lost | Changed


def _first_body_row(record: Record) -> int:
    """Return how many lines of a file come before its body."""
    header = record.text[: record.body_start]
    return len(header.removesuffix("\n").split("\n")) if header else 0


def _body_lines(record: Record) -> list[str]:
    if not record.text:
        return []
    return record.text.removesuffix("\n").split("\n")[_first_body_row(record) :]


def _body_rows(passage: PassageLost) -> range:
    first = passage.old.line + _first_body_row(passage.old)
    return range(passage.line - first, passage.last_line - first + 1)


def _in_journal(losses: list[Loss]) -> list[PassageLost]:
    """Select the passages of a body that may grow."""
    passages = []
    for loss in losses:
        if not isinstance(loss, PassageLost) or not loss.old.kind.is_growing(("body",)):
            continue
        # If broken front matter was mended, what looked like the old body may have been its fields.
        is_body_clear = not loss.old.is_damaged or bool(loss.old.body_start) == bool(loss.new.body_start)
        if is_body_clear and _body_rows(loss).start >= 0:
            passages.append(loss)
    return passages


class Passages(NamedTuple):
    """The `splices` from the lines of the old body into those of today's that make good these `losses`."""

    losses: list[PassageLost]
    before: list[str]
    today: list[str]
    splices: list[Splice]


def _missing_passages(
    lost: list[PassageLost], after: list[str], today: Record, is_selection: bool
) -> Passages | None:
    before = _body_lines(lost[0].old)
    lost_rows = {row for passage in lost for row in _body_rows(passage)}
    splices = missing_passages(before, after, _body_lines(today), lost_rows, is_selection)
    rows = {row for splice in splices for row in splice.lines if row is not None and before[row].strip()}
    if not rows:
        return None
    # Where lines repeat, the gate may have named other copies of them.
    losses = [passage for passage in lost if not rows.isdisjoint(_body_rows(passage))] or lost
    return Passages(losses, before, _body_lines(today), splices)


def _commented_out(lost: list[PassageLost], today: Record) -> list[PassageLost]:
    """Select the passages that a change hid in a comment, and that a reader still does not see."""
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


class Gap(NamedTuple):
    """`harm` is the change's, with only the losses that last. Today, its file belongs at `path`.

    `losses` are the same ones as seen from today, or None if the whole file is wanting.
    """

    harm: Harm
    path: str
    losses: list[Loss] | None
    passages: Passages | None = None

    @property
    def was_emptied(self) -> bool:
        """Whether the change itself left nothing of the file."""
        if isinstance(self.harm, Lost):
            return True
        return bool(self.harm.versions and not self.harm.versions.new.text.strip())

    @property
    def needs_overwriting(self) -> bool:
        """Whether adding could make good none of it."""
        if self.losses is None or self.passages:
            return False
        return not any(
            isinstance(loss, EntryLost | ItemLost)
            or (self.was_emptied and isinstance(loss, Unreadable) and not loss.new.text.strip())
            for loss in self.losses
        )


def _harmed(comparison: Comparison) -> list[Changed]:
    return [each for each in comparison.changed() if each.losses]


def harms(change: Change) -> list[Harm]:
    comparison = Comparison(change)
    return [*(each for each in comparison.lost() if not each.is_draft), *_harmed(comparison)]


def reported_path(harm: Harm) -> str:
    return harm.new.path if isinstance(harm, Changed) else harm.old.path


def _subject(loss: Loss) -> Hashable:
    """What was lost, whatever stands in its place."""
    match loss:
        case EntryLost(old):
            return "entry", old.keys and old.id, canonical(old.data)
        case PassageLost(text=text, words_before=start):
            return "passage", start, text
        case ItemLost(old, _, keys, item):
            return "item", old.position, keys, canonical(item)
        case FieldChanged(old, _, (keys, _, _)):
            return "field", old.position, keys
        case Unreadable(keys=keys) if keys:
            return "part", keys
    return "text"


def _keys(loss: Loss) -> KeyPath:
    return loss.difference.keys if isinstance(loss, FieldChanged) else getattr(loss, "keys", ())


def _is_about(earlier: Loss, later: Loss) -> bool:
    """Whether a later state's loss is an earlier one, or a part of it, or takes it in."""
    if isinstance(earlier, Unreadable) or isinstance(later, Unreadable):
        one, other = _keys(earlier), _keys(later)
        return one[: len(other)] == other[: len(one)]
    if isinstance(earlier, PassageLost) and isinstance(later, PassageLost):
        starts = earlier.words_before, later.words_before
        return max(starts) < min(each.words_before + len(words(each.text)) for each in (earlier, later))
    if isinstance(earlier, ItemLost) != isinstance(later, ItemLost) and _keys(earlier) == _keys(later):
        return earlier.old.position == later.old.position
    is_in_a_lost_record = isinstance(earlier, EntryLost) != isinstance(later, EntryLost)
    return is_in_a_lost_record and earlier.old.position == later.old.position


def _among(losses: list[Loss], others: list[Loss]) -> list[Loss]:
    subjects = set(map(_subject, others))
    whole_file = [each for each in others if isinstance(each, Unreadable)]
    by_record: dict[object, list[Loss]] = {}
    for each in others:
        by_record.setdefault(each.old.position, []).append(each)

    def is_among(loss: Loss) -> bool:
        near = others if isinstance(loss, Unreadable) else whole_file + by_record.get(loss.old.position, [])
        return _subject(loss) in subjects or any(_is_about(loss, other) for other in near)

    return list(filter(is_among, losses))


def _is_one_of_many(record: Record) -> bool:
    return bool(record.keys) or record.kind.format.is_lines


def _as_missing_entries(losses: list[Loss]) -> list[EntryLost]:
    """List each record that has lost anything as gone. What the gate took for its edit may be a newcomer."""
    entries = [loss for loss in losses if isinstance(loss, EntryLost)]
    edited = {
        loss.old.position: loss.old
        for loss in losses
        if isinstance(loss, FieldChanged | ItemLost) and _is_one_of_many(loss.old)
    }
    return entries + [EntryLost(record, Fate.GONE) for record in edited.values()]


def _copies_missing(before: list[Hashable], after: list[Hashable], today: list[Hashable]) -> list[int]:
    """Return the indexes of the items that a change removed, and whose places are still empty today."""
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
    return [canonical(item) for item in items] if isinstance(items, list) else []


def _without_later_cuts(own: list[Loss], seen_today: list[Loss]) -> list[Loss]:
    """Of equal items that a list lacks today, keep only those that the change's `own` losses removed."""

    def list_of(loss: Loss) -> Hashable:
        is_placed = isinstance(loss, ItemLost) and loss.position is not None
        return (loss.old.position, _keys(loss)) if is_placed else None

    own_by_list = grouped(own, list_of)
    kept: list[Loss] = []
    for name, losses in grouped(seen_today, list_of).items():
        first = losses[0]
        if name is None or name not in own_by_list or not isinstance(first, ItemLost):
            kept += losses
            continue
        before = list_items(first.old, first.keys)
        after = list_items(cast(ItemLost, own_by_list[name][0]).new, first.keys)
        by_value = {canonical(cast(ItemLost, loss).item): cast(ItemLost, loss) for loss in losses}
        counts = Counter(before)
        kept += [loss for value, loss in by_value.items() if counts[value] <= 1]
        for index in _copies_missing(before, after, list_items(first.new, first.keys)):
            if before[index] in by_value and counts[before[index]] > 1:
                kept.append(by_value[before[index]]._replace(position=index))
    return kept


def _loses_text(harm: Harm) -> bool:
    return isinstance(harm, Lost) or any(
        not isinstance(loss, FieldChanged)
        and not (isinstance(loss, Unreadable) and gist(loss.old) in squeezed(loss.new.text))
        for loss in harm.losses
    )


def _possible_homes(base: State, today: State, key: str) -> set[str]:
    """The files of a collection between which a record may have moved."""
    olds, news = ({file.path: file for file in state.collection_files[key]} for state in (base, today))
    shared = (path for path in olds.keys() & news.keys() if olds[path].kind.id or olds[path].kind.records)
    edited = {path for path in shared if base.snapshot.identity(path) != today.snapshot.identity(path)}
    return (olds.keys() ^ news.keys()) | edited


class Since:
    """Some files of a past change's base, compared with `today` as the gate would compare them."""

    def __init__(self, past: Change, today: State, sought: Iterable[Harm]) -> None:
        base = past.base
        self.after = past.head_as_base
        self._is_merge = isinstance(past, MergeSide)
        self._harms = list(sought)
        # A folder that only one of the two has may have been renamed.
        touched = {each.path for each in World.of(base).candidates} ^ {
            each.path for each in World.of(today).candidates
        }
        touched |= {*base.amendment_logs, *(each.old.path for each in self._harms)}
        for key in {each.old.kind.key for each in self._harms} - {""}:
            touched |= _possible_homes(base, today, key)
        self.change = Change(base, today, touched, history=past.history).with_inferred_renames(
            files_too=False
        )
        self._twins = cache(self._by_gist)

    def policy(self, file: File) -> Policy:
        change, folder = self.change, World.of(self.change.base).folder_of(file.path)
        if folder in WorldChange.of(change).folders and not file.kind.collection:
            return policy_of(file.kind, change, folder, WorldChange.of(change).folders[folder])
        return policy_of(file.kind, change, Unit(change.base, file.path), Unit(change.head, file.path))

    def gaps(self) -> Iterator[Gap]:
        comparison = Comparison(self.change)
        lacking: list[Harm] = [*comparison.lost(), *_harmed(comparison)]
        later = {(each.old.path, each.old.kind): each for each in lacking}
        for harm in self._harms:
            if now := later.get((harm.old.path, harm.old.kind)):
                yield from filter(None, [self._gap(harm, now)])

    def _gap(self, harm: Harm, now: Harm) -> Gap | None:
        old, folder = harm.old, harm.unit
        path = self.change.path_now(old.path)
        if old.kind.name == "memory" and isinstance(folder, Folder):
            losses = self._of_memory(now, folder) if _loses_text(now) else getattr(now, "losses", [])
            if losses is None and _loses_text(harm):
                return Gap(harm, path, None)
            if losses is not None and isinstance(harm, Lost):
                return None
        else:
            losses = self._absent(now) if isinstance(now, Changed) else None
        if losses is None:
            if isinstance(harm, Lost):
                return Gap(harm, path, None)
            # A file of records that the change emptied may since have gone with nothing more to lose.
            is_all = old.kind.records and harm.versions and not harm.versions.new.items
            return Gap(harm, path, None if is_all else harm.losses)
        if isinstance(harm, Lost):
            return self._gap_in_successor(harm, path, losses)
        return self._gap_in_file(harm, path, losses)

    def _gap_in_successor(self, harm: Harm, path: str, seen_today: list[Loss]) -> Gap | None:
        """Return what a deleted or ruined file held, and the file that stands at its path today lacks."""
        journal = _in_journal(seen_today)
        in_journal = set(map(id, journal))
        losses: list[Loss] = [*_as_missing_entries(seen_today)]
        for loss in seen_today:
            is_of_entry = isinstance(loss, EntryLost | FieldChanged | ItemLost) and _is_one_of_many(loss.old)
            if not is_of_entry and id(loss) not in in_journal:
                losses.append(loss)
        passages = None
        if journal:
            passages = _missing_passages(journal, [], journal[0].new, self._is_merge)
        if passages:
            losses += passages.losses
        return Gap(harm, path, losses, passages) if losses else None

    def _gap_in_file(self, harm: Changed, path: str, seen_today: list[Loss]) -> Gap | None:
        """Return what a change took out of a file, and that file still lacks."""
        lasting = _among(harm.losses, seen_today)
        if any(isinstance(loss, Unreadable) for loss in (*harm.losses, *seen_today)):
            if not lasting:
                return None
            # The change left nothing to compare with, or today's file gives nothing.
            return self._gap_in_successor(harm._replace(losses=lasting), path, _among(seen_today, lasting))
        passages, unseen = self._lacking_text(harm, seen_today)
        lasting = [loss for loss in lasting if not isinstance(loss, EntryLost | PassageLost)]
        losses = _without_later_cuts(lasting, _among(seen_today, lasting))
        entries = self._missing_entries(harm, path, seen_today)
        lasting = _among(lasting, losses) + entries
        losses += entries
        if not lasting and not unseen:
            return None
        return Gap(harm._replace(losses=lasting + unseen), path, losses + unseen, passages)

    def _lacking_text(self, harm: Changed, seen_today: list[Loss]) -> tuple[Passages | None, list[Loss]]:
        """Return how to put back a change's passages, and all that are lacking, even if they cannot be."""
        journal = _in_journal(harm.losses)
        journal_today = _in_journal(seen_today)
        if not journal or not journal_today:
            return None, _among([loss for loss in harm.losses if isinstance(loss, PassageLost)], seen_today)
        today = journal_today[0].new
        passages = _missing_passages(journal, _body_lines(journal[0].new), today, self._is_merge)
        lacking: list[Loss] = [*passages.losses] if passages else []
        lacking += [passage for passage in _commented_out(journal, today) if passage not in lacking]
        return passages, lacking

    def _missing_entries(self, harm: Changed, path: str, seen_today: list[Loss]) -> list[Loss]:
        """Return the records that a change removed, and that today's file still lacks."""
        lacking = {_subject(loss) for loss in _as_missing_entries(seen_today)}
        entries = [loss for loss in harm.losses if isinstance(loss, EntryLost) and _subject(loss) in lacking]
        if not entries or harm.old.kind.id:
            return [*entries]
        # Only their places tell equal records apart, and the gate may have named the wrong copy.
        policy = self.policy(harm.old)

        def key(entry: Record) -> Hashable:
            return entry.keys[:-1], entry.keys and entry.id, canonical(policy.immutable_fields(entry))

        def keys_in(state: State, file: File) -> list[Hashable]:
            return [key(entry) for entry in items_in(state, file)] if state.entry(file.path) else []

        records = items_in(self.change.base, harm.old)
        before = [key(entry) for entry in records]
        counts = Counter(before)
        lost_keys = [key(loss.old) for loss in entries]
        repeated = {lost_key for lost_key in lost_keys if counts[lost_key] > 1}
        missing: list[Loss] = [
            loss for loss, lost_key in zip(entries, lost_keys, strict=True) if lost_key not in repeated
        ]
        if repeated:
            after = keys_in(self.after, harm.new)
            today = keys_in(self.change.head, harm.old._replace(path=path))
            for index in _copies_missing(before, after, today):
                if before[index] in repeated:
                    missing.append(EntryLost(records[index], Fate.GONE))
        return missing

    def _absent(self, now: Changed) -> list[Loss]:
        """Less the entries that are only out of their order. Of equal ones, too few may be left."""
        file, losses = now.old, now.losses
        if not any(isinstance(each, EntryLost) and each.fate is Fate.MOVED for each in losses):
            return losses
        policy = self.policy(file)

        def key(entry: Record) -> Hashable:
            return canonical(policy.immutable_fields(entry))

        short = Counter(map(key, items_in(self.change.base, file)))
        short.subtract(map(key, items_in(self.change.head, now.new)))
        found = []
        for loss in losses:
            if isinstance(loss, EntryLost) and loss.fate is Fate.MOVED:
                short[key(loss.old)] -= 1
                if short[key(loss.old)] < 0:
                    continue
            found.append(loss)
        return found

    def _by_gist(self, folder: Folder) -> dict[str, list[File]]:
        """The memories that have come since, by their prose."""
        found: dict[str, list[File]] = {}
        for file in WorldChange.of(self.change).matching(folder).unclaimed:
            first = parts_of(
                read_leniently(self.change.head, file), WorldChange.of(self.change).folders[folder]
            )[0]
            found.setdefault(gist(first), []).append(file)
        return found

    def _of_memory(self, now: Harm, folder: Folder) -> list[Loss] | None:
        """What a memory has lost in the file that holds its text under another name. None if none does."""
        base, today, matching = (
            self.change.base,
            self.change.head,
            WorldChange.of(self.change).matching(folder),
        )
        old, raw = read_leniently(base, now.old), raw_bytes(base, now.old)
        parts = parts_of(old, folder)
        twins = self._twins(folder).get(gist(parts[0]), [])
        for twin in sorted(twins, key=lambda twin: likeness(old, read_leniently(today, twin)), reverse=True):
            new = read_leniently(today, twin)
            is_copy = raw is not None and raw.splitlines() == (raw_bytes(today, twin) or b"").splitlines()
            # Rumors and drafts have the same words for different events.
            is_same = (
                old.prose
                and old.get("date") in (None, new.get("date"))
                and not (old.get("generated") and old.get("origin") != new.get("origin"))
                and is_same_markdown(body(old), body(new))
            )
            if is_copy or is_same:
                twins.remove(twin)
                both = versions(base, now.old, today, twin)
                return list(self.policy(now.old).losses(now.old, both)) if both else []
        if old.prose is None and all(map(gist, parts)) and twins:
            survivors = [read_leniently(today, file) for file in matching.unclaimed]
            if not any(lost_sentences(part, survivors) for part in parts):
                twins.pop()
                return []
        return None
