"""Which record stands for each of the base's, in a collection whose files hold many."""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import filterfalse, islice

from lorelint.changes.differences import is_same
from lorelint.changes.exact import leaves
from lorelint.changes.growth import survives
from lorelint.changes.lines import LineReader, raw_lines
from lorelint.changes.losses import EntryLost, Fate, Loss
from lorelint.changes.policies.policy import Policy
from lorelint.changes.repairs import unknown_places
from lorelint.changes.versions import read_leniently
from lorelint.documents.values import ABSENT
from lorelint.records.cuts import cut_off_ends
from lorelint.records.kinds import Kind
from lorelint.records.record import File, Item, Record
from lorelint.records.state import State
from lorelint.sources.snapshot import Entry

_MOST_TRIES = 50
"""How many records one is tried against, where nothing tells which it has become."""


def has_items(kind: Kind) -> bool:
    """Whether its records are matched here. Plain lines are matched by `Entries`, without reading all."""
    declared = kind.collection
    is_special = bool(declared and (declared.id or declared.grows or declared.frozen_when))
    return bool(kind.records) or (kind.format.is_lines and is_special)


def items_in(state: State, file: File, counts: Callable[[bytes], bool] = lambda _: True) -> list[Record]:
    """A file's records. No check reads one on a spoilt line, so it is left out unless it `counts`."""
    if file.entry is not Entry.FILE:
        return []
    if not file.kind.format.is_lines:
        return list(read_leniently(state, file).items)
    reader, found = LineReader(state, file), list[Record]()
    for piece in reader.pieces(raw_lines(state, file)):
        entry = reader.entry(piece)
        if entry.data is not None and (not piece.is_on_spoilt_line or counts(piece.text)):
            found += entry.items if file.kind.records else [entry]
    return found


def spoilt_entries(state: State, file: File) -> list[bytes]:
    """The whole entries on a file's spoilt lines."""
    lines = raw_lines(state, file) if file.kind.format.is_lines and file.entry is Entry.FILE else ()
    return [piece.text for piece in LineReader(state, file).pieces(lines) if piece.is_on_spoilt_line]


def _is_lone(record: Record) -> bool:
    return isinstance(record, Item) and record.lone is not ABSENT


def held(record: Record) -> object:
    """A record's fields, or else the lone value or the unread line that stands where they should."""
    if isinstance(record, Item):
        return record.lone if _is_lone(record) else record.data
    return record.data or (record.text if record.faults else record.data)


def _list_of(record: Record) -> Hashable:
    """The names on the way to a record, which tell its file's lists apart."""
    return tuple(key for key in record.keys if isinstance(key, str))


def _resembles(old: Record, new: Record) -> bool:
    """Whether a record without an id is more likely an edit of another than a newcomer in its place."""
    was, now = old.data or {}, new.data or {}
    return 2 * sum(key in now and is_same(was[key], now[key]) for key in was) > len(was)


class Items:
    """Matches the records of one collection's touched files. One of the change stands for one at most."""

    def __init__(
        self, policy: Policy, old_files: dict[str, list[Record]], new_files: dict[str, list[Record]]
    ) -> None:
        self._old_files = old_files
        sources = {policy.change.path_now(path): records for path, records in old_files.items()}
        files = ((sources.get(path, []), new_files.get(path, [])) for path in sources | new_files)
        self._policy, self._taken = policy, set[Record]()
        self.losses: dict[str, list[Loss]] = {}
        """By the path in the base."""
        named, present = list[Record](), list[Record]()
        for olds, news in files:
            guarded = [old for old in olds if not policy.is_draft(old)]
            named += filter(self._has_name, guarded)
            present += filter(self._has_name, news)
            lists = defaultdict[Hashable, tuple[list[Record], list[Record]]](lambda: ([], []))
            for index, side in enumerate((guarded, news)):
                for record in filterfalse(self._has_name, side):
                    lists[_list_of(record)][index].append(record)
            for sides in lists.values():
                self._note(self._in_order(*sides))
        self._note(self._by_name(named, present))

    def old_count(self, path: str) -> int:
        return len(self._old_files[path])

    @staticmethod
    def _has_name(record: Record) -> bool:
        return bool(record.kind.id) or record.id is not None

    def _note(self, losses: Iterable[Loss]) -> None:
        for loss in losses:
            self.losses.setdefault(loss.old.path, []).append(loss)

    def _spelling(self, record: Record) -> str:
        """Return a text that is equal for records that need no closer look."""
        return repr(self._policy.values(record) or held(record))

    def _key(self, record: Record) -> Hashable:
        return self._policy.key(
            self._policy.immutable_fields(record) if record.data else self._policy.values(record)
        )

    def _keeps_lone_value(self, old: Record, new: Record) -> bool:
        """A lone value may be given its fields, and is otherwise as fixed as they would be."""
        key = self._policy.key
        was = self._policy.values(old)
        now = self._policy.values(new)
        if _is_lone(new):
            return key(was) == key(now)
        return was is None or survives(map(key, leaves(was)), map(key, leaves(now)))

    def _edits(self, old: Record, new: Record, frees_id: bool = False) -> list[Loss]:
        if _is_lone(old) or _is_lone(new):
            return [] if self._keeps_lone_value(old, new) else [EntryLost(old, Fate.REPLACED, new)]
        if self._spelling(old) == self._spelling(new):
            return []
        allowed_edits = self._policy.allowed_edits(old, new)
        if frees_id and old.kind.id:
            allowed_edits = allowed_edits._replace(
                repairable={*allowed_edits.repairable, *(k for k, _ in old.kind.id.values(old.data))}
            )
        return list(self._policy.fields(old, new, allowed_edits))

    def _is_faulty(self, old: Record) -> bool:
        if old.faults or cut_off_ends(old, old.data):
            return True
        return bool(self._policy.open_places(old) or unknown_places(old))

    def _in_order(self, olds: list[Record], news: list[Record]) -> Iterator[Loss]:
        cursor = 0
        for old, new in zip(olds, news, strict=False):
            if self._spelling(old) != self._spelling(new):
                break
            cursor += 1
        if not (olds := olds[cursor:]):
            return
        positions: dict[Hashable, list[int]] = {}
        for index in range(cursor, len(news)):
            positions.setdefault(self._key(news[index]), []).append(index)
        keys, tries = list(map(self._key, olds)), len(news)
        times = Counter(keys)
        wanted = {index for key in times for index in positions.get(key, ())}
        for old, key in zip(olds, keys, strict=True):
            same = positions.get(key, [])
            ahead = range(bisect_left(same, cursor), len(same))
            later = range(cursor, len(news)) if self._is_faulty(old) else (same[at] for at in ahead)
            found = next((at for at in islice(later, tries) if not self._edits(old, news[at])), None)
            if found is not None:
                cursor = found + 1
                continue
            tries = 2  # A search that fails passes over all the rest, and one loss refuses the change.
            is_newcomer_next = not same and cursor < len(news) and cursor not in wanted
            if ahead or (is_newcomer_next and _resembles(old, news[cursor])):
                cursor = same[ahead[0]] if ahead else cursor
                yield from self._edits(old, news[cursor]) or [EntryLost(old, Fate.GONE)]
                cursor += 1
            else:
                yield EntryLost(old, Fate.MOVED if times[key] <= len(same) else Fate.GONE)

    def _take(self, old: Record, among: deque[Record] | None, frees_id: bool = False) -> bool:
        """Claims the first of some records that has lost nothing of `old`."""
        while among and among[0] in self._taken:
            among.popleft()
        for new in islice(among or (), _MOST_TRIES):
            if new not in self._taken and not self._edits(old, new, frees_id):
                self._taken.add(new)
                return True
        return False

    def _may_change_id(self, old: Record) -> bool:
        """One that is missing or invalid may be mended, and one that is a reference follows a renaming."""
        if not old.kind.id or old.id is None:
            return bool(old.kind.id)
        keys, _ = next(old.kind.id.values(old.data))
        allowed_edits = self._policy.allowed_edits(old, old)
        return (
            keys in allowed_edits.repairable
            or keys in allowed_edits.alternatives
            or allowed_edits.is_mutable(keys)
        )

    def _by_name(self, olds: list[Record], news: list[Record]) -> Iterator[Loss]:
        def spot(record: Record) -> Hashable:
            name = record.position if record.id is None else record.id
            return record.path, record.keys[:-1], name, self._spelling(record)

        # Of exact copies that repeat an id, one is enough.
        left, unmatched = {spot(old): old for old in reversed(olds)}, list[Record]()
        kept = set[str | None]()
        for new in news:
            if left.pop(spot(new), None):
                kept.add(new.id)
            else:
                unmatched.append(new)
        rest, pools = list(reversed(left.values())), dict[Hashable, deque[Record]]()
        for name in (lambda each: (each.id, self._key(each)), lambda each: each.id):
            pools = {}
            for new in unmatched if rest else ():
                if new not in self._taken:
                    pools.setdefault(name(new), deque()).append(new)
            rest = [old for old in rest if not self._take(old, pools.get(name(old)))]
        kept.update(new.id for new in self._taken)
        known = {old.id for old in olds} if rest else set()
        renamed = deque(new for new in unmatched if new.id not in known)
        for old in rest:
            is_repeat = bool(old.kind.id) and old.id is not None and old.id in kept
            if (is_repeat or self._may_change_id(old)) and self._take(old, renamed, frees_id=is_repeat):
                continue
            namesakes = pools.get(old.id, deque()) if old.id is not None else deque()
            while namesakes and namesakes[0] in self._taken:
                namesakes.popleft()
            if namesakes:
                self._taken.add(namesakes[0])
                yield from self._edits(old, namesakes[0])
            elif not self._policy.may_go(old):
                yield EntryLost(old, Fate.GONE)
