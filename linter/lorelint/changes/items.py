"""Finds what the records of a collection have lost, where each file holds many and they may move."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache, partial
from operator import attrgetter

from lorelint.changes.differences import is_same
from lorelint.changes.exact import leaves
from lorelint.changes.growth import survives
from lorelint.changes.lines import LineReader, raw_lines
from lorelint.changes.losses import EntryLost, Loss, RecordFate
from lorelint.changes.matcher import Key, Matcher, OrderedMatcher, match
from lorelint.changes.policies.policy import Policy
from lorelint.changes.versions import read_leniently
from lorelint.documents.text import common_start
from lorelint.documents.values import ABSENT
from lorelint.records.cuts import cut_off_ends
from lorelint.records.kinds import Kind
from lorelint.records.record import File, ItemRecord, Record
from lorelint.records.state import State
from lorelint.sources.snapshot import Entry

_MAX_TRIES = 50
"""How many new records an old one is compared with, where nothing tells which of them it has become."""
_MAX_TRIES_AFTER_A_LOSS = 2
"""A search that fails reads all the rest of a list. One loss refuses the change, so later ones are brief."""


def has_items(kind: Kind) -> bool:
    """Return whether `Items` matches a kind's records. A plain log is left to `Entries`, which reads less."""
    if kind.records:
        return True
    collection = kind.collection
    if collection is None or not kind.format.is_lines:
        return False
    return bool(collection.id or collection.grows or collection.frozen_when)


def items_in(state: State, file: File, counts: Callable[[bytes], bool] = lambda text: True) -> list[Record]:
    """Return the records in a file that holds many.

    One that was recovered from an unreadable line is included only if `counts` accepts its text.
    """
    if file.entry is not Entry.FILE:
        return []
    if not file.kind.format.is_lines:
        return list(read_leniently(state, file).items)
    reader = LineReader(state, file)
    records: list[Record] = []
    for piece in reader.pieces(raw_lines(state, file)):
        entry = reader.entry(piece)
        if entry.data is None or (piece.is_stranded and not counts(piece.text)):
            continue
        if file.kind.records:
            records += entry.items
        else:
            records.append(entry)
    return records


def stranded_entries(state: State, file: File) -> list[bytes]:
    """Return the whole entries that stand on a file's unreadable lines, where no check sees them."""
    if not file.kind.format.is_lines or file.entry is not Entry.FILE:
        return []
    pieces = LineReader(state, file).pieces(raw_lines(state, file))
    return [piece.text for piece in pieces if piece.is_stranded]


def _is_lone_value(record: Record) -> bool:
    """Return whether a list holds a bare value, such as a text, where a record with fields should be."""
    return isinstance(record, ItemRecord) and record.lone is not ABSENT


def held_values(record: Record) -> object:
    """Return a record's fields, or else the lone value or the unreadable line that stands in their place."""
    if isinstance(record, ItemRecord):
        return record.lone if _is_lone_value(record) else record.data
    if not record.data and record.faults:
        return record.text
    return record.data


def _is_matched_by_id(record: Record) -> bool:
    """Return whether a record is paired by its id, rather than by its order in a list."""
    return bool(record.kind.id) or record.id is not None


def _by_list(records: Iterable[Record]) -> dict[Hashable, list[Record]]:
    """Group a file's records by the list that they are in, which the field names above them identify."""
    lists: dict[Hashable, list[Record]] = {}
    for record in records:
        field_names = tuple(key for key in record.keys if isinstance(key, str))
        lists.setdefault(field_names, []).append(record)
    return lists


def _resembles(old: Record, new: Record) -> bool:
    """Return whether `new` has more than half of `old`'s fields, and so is likely an edit of it."""
    old_fields = old.data or {}
    new_fields = new.data or {}
    kept = [name for name in old_fields if name in new_fields and is_same(old_fields[name], new_fields[name])]
    return 2 * len(kept) > len(old_fields)


class Items:
    """Matches the records in a collection's touched files, which are given by their paths in each state.

    A record with an id may move anywhere in the collection. One without must keep its order in its list.
    """

    def __init__(
        self, policy: Policy, old_files: dict[str, list[Record]], new_files: dict[str, list[Record]]
    ) -> None:
        self._policy = policy
        self._old_files = old_files
        self._new_files = new_files
        self.losses: dict[str, list[Loss]] = {}
        """By the path in the base, what each file's records have lost."""
        for loss in self._all_losses():
            self.losses.setdefault(loss.old.path, []).append(loss)

    def old_count(self, path: str) -> int:
        """Return how many records the base has in a file."""
        return len(self._old_files[path])

    def _all_losses(self) -> Iterator[Loss]:
        """Yield the losses of records without ids, list by list, and then those of records with ids."""
        path_in_head = self._policy.change.path_in_head
        olds_by_new_path = {path_in_head(path): records for path, records in self._old_files.items()}
        olds_with_id = []
        news_with_id = []
        for path in olds_by_new_path | self._new_files:
            olds = [old for old in olds_by_new_path.get(path, []) if not self._policy.is_draft(old)]
            news = self._new_files.get(path, [])
            olds_with_id += [old for old in olds if _is_matched_by_id(old)]
            news_with_id += [new for new in news if _is_matched_by_id(new)]
            old_lists = _by_list(old for old in olds if not _is_matched_by_id(old))
            new_lists = _by_list(new for new in news if not _is_matched_by_id(new))
            for name, old_list in old_lists.items():
                yield from self._losses_in_order(old_list, new_lists.get(name, []))
        yield from self._losses_by_id(olds_with_id, news_with_id)

    # Comparing two records

    def _values_text(self, record: Record) -> str:
        """Return a record's values as text. Records with the same text are unchanged."""
        return repr(self._policy.values(record) or held_values(record))

    def _immutable_key(self, record: Record) -> Hashable:
        """Return a key that is equal for records whose immutable fields are the same."""
        if record.data:
            return self._policy.immutable_key(record)
        return self._policy.key(self._policy.values(record))

    def _keeps_lone_value(self, old: Record, new: Record) -> bool:
        """Return whether a lone value is unchanged, or was made into a record that still holds it."""
        key = self._policy.key
        old_values = self._policy.values(old)
        new_values = self._policy.values(new)
        if _is_lone_value(new):
            return key(old_values) == key(new_values)
        # A null held nothing that could be lost.
        if old_values is None:
            return True
        return survives(map(key, leaves(old_values)), map(key, leaves(new_values)))

    def _edits(self, old: Record, new: Record, frees_id: bool = False) -> list[Loss]:
        """Return what `old` has lost if `new` stands for it. With `frees_id`, its id may have changed."""
        if _is_lone_value(old) or _is_lone_value(new):
            if self._keeps_lone_value(old, new):
                return []
            return [EntryLost(old, RecordFate.REPLACED, new)]
        if self._values_text(old) == self._values_text(new):
            return []
        allowed_edits = self._policy.allowed_edits(old, new)
        if frees_id and old.kind.id:
            id_places = [keys for keys, _ in old.kind.id.values(old.data)]
            allowed_edits = allowed_edits._replace(repairable={*allowed_edits.repairable, *id_places})
        return list(self._policy.fields(old, new, allowed_edits))

    def _loses_nothing(self, old: Record, new: Record, frees_id: bool = False) -> bool:
        return not self._edits(old, new, frees_id)

    # Records without an id

    def _may_be_repaired(self, old: Record) -> bool:
        """Return whether a record has a fault, so that a repair may change even its immutable fields."""
        if old.faults or cut_off_ends(old, old.data):
            return True
        return bool(self._policy.repairable_places(old))

    def _losses_in_order(self, olds: list[Record], news: list[Record]) -> Iterator[Loss]:
        """Yield the losses of one list, whose records must all still be there and in their order."""
        start = common_start(map(self._values_text, olds), map(self._values_text, news))
        if start == len(olds):
            return
        key_of = cache(self._immutable_key)
        matcher = OrderedMatcher(news[start:], lambda new: [key_of(new)])
        old_counts = Counter(key_of(old) for old in olds[start:])
        max_tries = None
        for old in olds[start:]:
            key = key_of(old)
            loses_nothing = partial(self._loses_nothing, old)
            if self._may_be_repaired(old):
                intact = matcher.take_any(loses_nothing, max_tries)
            else:
                intact = matcher.take(key, loses_nothing, max_tries)
            if intact:
                continue

            # Something is lost. What remains is to find out what to report.
            max_tries = _MAX_TRIES_AFTER_A_LOSS
            edited = matcher.take(key)
            upcoming = matcher.upcoming()
            # Its key is gone, and the record in its place is no other old one, so that may be its edit.
            is_replaced = upcoming and not matcher.count(key) and key_of(upcoming) not in old_counts
            if is_replaced:
                edited = matcher.take_any(partial(_resembles, old), max_tries=1)
            if edited:
                yield from self._edits(old, edited) or [EntryLost(old, RecordFate.GONE)]
            elif matcher.count(key) >= old_counts[key]:
                yield EntryLost(old, RecordFate.MOVED)
            else:
                yield EntryLost(old, RecordFate.GONE)

    # Records with an id

    def _unchanged_key(self, record: Record) -> Hashable:
        """Return a key that is equal for a record that is untouched: its file, list, id and values.

        A record that lacks its id is known by its position.
        """
        name = record.position if record.id is None else record.id
        return record.path, record.keys[:-1], name, self._values_text(record)

    def _without_unchanged(
        self, olds: list[Record], news: list[Record]
    ) -> tuple[list[Record], list[Record], set[str | None]]:
        """Return the old and the new records that differ, and the ids of those that do not.

        Of old records that are exact copies of each other, only one has to stay.
        """
        changed_olds: dict[Hashable, Record] = {}
        for old in olds:
            changed_olds.setdefault(self._unchanged_key(old), old)
        changed_news = []
        unchanged_ids = set()
        for new in news:
            if changed_olds.pop(self._unchanged_key(new), None):
                unchanged_ids.add(new.id)
            else:
                changed_news.append(new)
        return list(changed_olds.values()), changed_news, unchanged_ids

    def _may_change_id(self, old: Record) -> bool:
        """Return whether a record's id is missing, invalid or mutable, or is a reference that was renamed."""
        if not old.kind.id:
            return False
        if old.id is None:
            return True
        keys, _ = next(old.kind.id.values(old.data))
        allowed = self._policy.allowed_edits(old, old)
        return keys in allowed.repairable or keys in allowed.alternatives or allowed.is_mutable(keys)

    def _losses_by_id(self, all_olds: list[Record], all_news: list[Record]) -> Iterator[Loss]:
        """Yield the losses of the records that are known by their ids, wherever they stand."""
        olds, news, kept_ids = self._without_unchanged(all_olds, all_news)
        # The ids are put in tuples so that records which lack one can be paired too.
        values: list[Callable[[Record], Hashable]] = [
            lambda record: (record.id, self._immutable_key(record)),
            lambda record: (record.id,),
        ]
        keys = [Key(value, accepts=self._loses_nothing, max_tries=_MAX_TRIES) for value in values]
        intact = match(olds, news, keys)
        if intact.removed:
            kept_ids.update(new.id for _, new in intact.pairs)
            old_ids = {old.id for old in all_olds}
            yield from self._losses_of_unpaired(intact.removed, intact.added, old_ids, kept_ids)

    def _losses_of_unpaired(
        self, olds: list[Record], news: list[Record], old_ids: set[str | None], kept_ids: set[str | None]
    ) -> Iterator[Loss]:
        """Yield the losses of the records that are not intact under their own ids.

        `old_ids` are all the base's ids, and `kept_ids` are those that an intact record still has.
        """

        def new_id_key(frees_id: bool) -> Key[Record]:
            # Any record whose id the base lacks is a candidate.
            return Key(
                value=lambda old: True,
                new_value=lambda new: new.id not in old_ids,
                accepts=partial(self._loses_nothing, frees_id=frees_id),
                max_tries=_MAX_TRIES,
            )

        replaced_duplicate_id = new_id_key(frees_id=True)
        changed_id = new_id_key(frees_id=False)
        same_id: Key[Record] = Key(attrgetter("id"))
        matcher = Matcher(news)
        for old in olds:
            if old.kind.id and old.id is not None and old.id in kept_ids:
                # Two records had this id, and giving one of them another is a repair.
                intact = matcher.take(old, replaced_duplicate_id)
            elif self._may_change_id(old):
                intact = matcher.take(old, changed_id)
            else:
                intact = None
            if intact:
                continue
            edited = matcher.take(old, same_id)
            if edited:
                yield from self._edits(old, edited)
            elif not self._policy.may_be_deleted(old):
                yield EntryLost(old, RecordFate.GONE)
