"""Measures how much of a file a change lost, where corrections and moves are no loss."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from lorelint.changes.change import Change
from lorelint.changes.contents import Contents, Part, field_parts
from lorelint.changes.differences import Difference
from lorelint.changes.growth import gaps
from lorelint.changes.guarded import is_guarded, max_loss_of
from lorelint.changes.items import held_values
from lorelint.changes.losses import Changed, EntryLost, FieldChanged, Loss, PassageLost, RecordFate, Share
from lorelint.changes.matcher import Key, match
from lorelint.changes.pack_change import FilePair
from lorelint.changes.policies import policy_of
from lorelint.changes.versions import Versions
from lorelint.documents.field_path import FieldPath
from lorelint.documents.values import ABSENT, value_at
from lorelint.records.record import File
from lorelint.sources.snapshot import base_name

_FEW_WORDS = 12
"""So many words may go from any file, unless they are all that it has."""
_MAX_TRIES = 50
"""How many new records an old one without an id is compared with."""
_BODY = FieldPath(("body",))


def shared_word_count(old: Part, new: Part) -> int:
    """Return how many of an old part's words a new one has. What a comment has come to hide is not there."""
    if new.is_hidden and not old.is_hidden:
        return 0
    return (Counter(old.words) & Counter(new.words)).total()


def _has_half_of(new: Part, old: Part) -> bool:
    """Return whether a new part has at least half of an old one's words."""
    return 2 * shared_word_count(old, new) >= len(old.words)


class Additions:
    """The parts that a change adds to the guarded files. They are read only once they are asked for."""

    def __init__(self, change: Change) -> None:
        self.change = change

    @cached_property
    def _parts(self) -> list[Part]:
        return list(_added_parts(self.change))

    @cached_property
    def keys(self) -> set[Hashable]:
        return {part.key for part in self._parts}

    @cached_property
    def _by_word(self) -> dict[str, list[Part]]:
        by_word: dict[str, list[Part]] = {}
        for part in self._parts:
            for word in set(part.words):
                by_word.setdefault(word, []).append(part)
        return by_word

    def keeps(self, old: Part) -> bool:
        """Return whether one of them is the same record, or has at least half of a passage's words."""
        if old.key in self.keys:
            return True
        if old.record:
            return False
        # What has half of the words has one of any larger half, and the rarest give the fewest candidates.
        rarest_first = sorted(old.words, key=lambda word: len(self._by_word.get(word, ())))
        for word in dict.fromkeys(rarest_first[: len(old.words) // 2 + 1]):
            if any(_has_half_of(new, old) for new in self._by_word.get(word, ())):
                return True
        return False


def _added_parts(change: Change) -> Iterator[Part]:
    """Yield the parts that each guarded file of the head has gained."""
    head = change.head_under_base_settings
    files = list(change.new_collection_files)
    for unit in (*change.touched_folders(head), *head.file_units):
        files += [file for file in unit.files if not file.kind.collection]
    for file in files:
        # An amendment's reason may quote what was lost.
        if change.is_untouched(file.path) or file.path in head.amendment_logs:
            continue
        if is_guarded(file.kind) and file.kind.is_read and change.is_guarded(file.path):
            yield from Contents(head, file).without(Contents(change.base, file))


def _is_correction(old: Part, new: Part) -> bool:
    """Return whether a new record has half of an old one's words, and of most of its fields' too."""
    if not (old.record and new.record and _has_half_of(new, old)):
        return False
    old_fields = list(field_parts(held_values(old.record)))
    new_fields = {part.keys: part for part in field_parts(held_values(new.record))}
    kept_count = 0
    for field in old_fields:
        if field.keys in new_fields and _has_half_of(new_fields[field.keys], field):
            kept_count += 1
    return 2 * kept_count > len(old_fields)


def _missing_records(old: Contents, new: Contents) -> list[Part]:
    """Return the records that a file lacks. One without an id may have been corrected where it stood."""
    missing = []
    corrected: Key[Part] = Key(accepts=_is_correction, max_tries=_MAX_TRIES)
    for gap in gaps([part.key for part in old.parts], [part.key for part in new.parts]):
        gone = [part for part in old.parts[gap.lost] if not new.has(part)]
        replacements = [part for part in new.parts[gap.replacement] if part.key not in old.counts]
        if old.file.kind.id:
            replacements = []
        missing += match(gone, replacements, [corrected]).removed
    return missing


def missing_parts(old: Contents, new: Contents) -> list[Part]:
    """Return the parts of a file's old version that are not in its new one."""
    if old.parts and old.parts[0].record:
        return _missing_records(old, new)
    # A field that has a new value was updated. It is lost only if it is gone or empty.
    filled_fields = {part.keys for part in new.parts if part.keys and isinstance(part.keys[-1], str)}
    missing = []
    for part in old.parts:
        is_updated = part.keys in filled_fields and len(part.words) <= _FEW_WORDS
        if not is_updated and not new.has(part):
            missing.append(part)
    return missing


def as_loss(part: Part, old: Contents, new: Contents) -> Loss:
    """Return the loss of one of a file's parts."""
    if part.record:
        return EntryLost(part.record, RecordFate.GONE)
    if part.rows:
        return PassageLost(old.whole, new.whole, part.text, part.rows.start + 1, 0, "", 1)
    return FieldChanged(
        old.whole, new.whole, Difference(part.keys, value_at(old.whole.data, part.keys), ABSENT)
    )


def contents_in_head(change: Change, old: File) -> Contents:
    """Return what has become of a file of the base."""
    path = change.path_in_head(old.path)
    if not change.is_guarded(path):
        path = old.path  # To move a file to where nothing guards it is to delete it.
    return Contents(change.head_under_base_settings, old._replace(path=path, name=base_name(path)))


class _Measure(NamedTuple):
    """The parts of a file that count, and the share of them that may go."""

    parts: list[Part]
    limit: float

    def excess(self, lost: list[Part]) -> Share | None:
        """Return the share that some parts make up, if to lose them is a large loss."""
        if not lost:
            return None
        lost_words = sum(len(part.words) for part in lost)
        if lost[0].record:
            share = Share(len(lost), len(self.parts), "record", self.limit)
        else:
            share = Share(lost_words, sum(len(part.words) for part in self.parts), "word", self.limit)
        if share.lost / share.total > self.limit and (lost_words > _FEW_WORDS or share.lost == share.total):
            return share
        return None


def _guarded_parts(change: Change, pair: FilePair, old: Contents) -> list[Part]:
    """Return the parts of an append-only file that neither `mutable` nor being a draft leaves free."""
    kind = old.file.kind
    policy = policy_of(kind, change, pair.old_unit, pair.new_unit)
    if not kind.holds_many and policy.is_draft(old.whole):
        return []
    parts = []
    for part in old.parts:
        if part.record:
            is_free = policy.is_draft(part.record)
        elif part.rows:
            is_free = _BODY in kind.mutable and pair.new is not None
        else:
            is_free = kind.is_mutable(part.keys) and pair.new is not None
        if not is_free:
            parts.append(part)
    return parts


def large_losses(change: Change, pairs: Iterable[FilePair], default_limit: float | None) -> list[Changed]:
    """Return an outcome for each file that lost too much, even if several collections have it."""
    additions = Additions(change)
    by_path: dict[str, Changed] = {}
    for pair in pairs:
        if pair.old.path not in by_path:
            outcome = _large_loss(change, pair, additions, default_limit)
            if outcome:
                by_path[pair.old.path] = outcome
    return list(by_path.values())


def _large_loss(
    change: Change, pair: FilePair, additions: Additions, default_limit: float | None
) -> Changed | None:
    """Return what one file lost, if that is more than its `max_loss`, or else than the default."""
    old = Contents(change.base, pair.old)
    limit = max_loss_of(pair.old.kind)
    if limit is not None:
        measure = _Measure(old.parts, limit)
    elif default_limit is not None:
        measure = _Measure(_guarded_parts(change, pair, old), default_limit)
    else:
        return None
    new = contents_in_head(change, pair.old)
    counted = {part.place for part in measure.parts}
    missing = [part for part in missing_parts(old, new) if part.place in counted]
    if not measure.excess(missing):
        return None
    missing = change.parts_in_scope(old, missing)
    lost = [part for part in missing if not additions.keeps(part)]
    share = measure.excess(lost)
    if share is None:
        return None
    losses = [as_loss(part, old, new) for part in lost]
    return Changed(pair.old, new.file, pair.old_unit, Versions(old.whole, new.whole), losses, share)
