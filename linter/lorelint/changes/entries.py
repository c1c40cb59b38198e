"""Finds the entries that a JSON Lines log has lost. It parses only the lines from the first that differs."""

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cached_property, partial
from itertools import islice

from lorelint.changes.differences import differences
from lorelint.changes.lines import Line, LineReader, Piece, newly_unreadable, raw_lines
from lorelint.changes.losses import EntryLost, Loss, RecordFate
from lorelint.changes.matcher import OrderedMatcher
from lorelint.changes.policies.policy import Policy
from lorelint.changes.repairs import unknown_places
from lorelint.changes.versions import letters
from lorelint.changes.written_fields import WrittenField, looks_whole, repaired_field_count, written_fields
from lorelint.documents.syntax import JSON_SYNTAX
from lorelint.documents.values import is_own
from lorelint.records.record import File, Record


def _after_common_start(old: Iterator[Line], new: Iterator[Line]) -> tuple[list[Line], list[Line]]:
    """Return both files' lines from the first entry that differs.

    If the file has only grown, that is no old line, and only the first new one is returned.
    """
    # An entry may be spread over several lines, so the equal lines since the last whole one are kept.
    old_pending: list[Line] = []
    new_pending: list[Line] = []
    for old_line in old:
        new_line = next(new, None)
        if new_line is None:
            return [*old_pending, old_line, *old], new_pending
        _, text = old_line
        _, new_text = new_line
        if new_text != text:
            return [*old_pending, old_line, *old], [*new_pending, new_line, *new]
        # A quick test, without parsing, for a line that holds one complete object.
        is_whole = text.startswith(b'{"') and text.endswith(b"}") and text.count(b"{") == text.count(b"}")
        if is_whole:
            old_pending.clear()
            new_pending.clear()
        else:
            old_pending.append(old_line)
            new_pending.append(new_line)
    return [], list(islice(new, 1))


# Entries that cannot be parsed


def lost_unreadable_entries(policy: Policy, old_file: File, new_file: File | None) -> Iterator[Loss]:
    """Yield each entry that looked whole but could not be parsed, if no new line has its fields."""
    base = policy.change.base
    all_new_lines: Iterator[Line] = iter(())
    if new_file:
        all_new_lines = raw_lines(policy.change.head_under_base_settings, new_file)
    old_lines, new_lines = _after_common_start(raw_lines(base, old_file), all_new_lines)
    new_texts = Counter(text for _, text in new_lines)
    if all(text in new_texts for _, text in old_lines):
        return

    reader = LineReader(base, old_file)
    removed = [reader.entry(piece) for piece in reader.pieces(old_lines) if piece.text not in new_texts]
    unreadable = [entry for entry in removed if looks_whole(entry) and not policy.is_draft(entry)]
    if not unreadable:
        return

    added_texts = new_texts - Counter(text for _, text in old_lines)
    added = [written_fields(text.decode(errors="replace"), JSON_SYNTAX) for text in added_texts.elements()]
    for lines in _group_continued_lines(unreadable):
        fields = written_fields("\n".join(line.text for line in lines), JSON_SYNTAX)
        if fields and not _take_repaired(fields, added):
            yield EntryLost(lines[0], RecordFate.GONE)


def _group_continued_lines(lines: list[Record]) -> list[list[Record]]:
    """Group the lines that may be one entry: each that opens no bracket goes with the line above it."""
    groups: list[list[Record]] = []
    previous = None
    for line in lines:
        opens_bracket = line.text.lstrip().startswith(("{", "["))
        if previous and previous.line + 1 == line.line and not opens_bracket:
            groups[-1].append(line)
        else:
            groups.append([line])
        previous = line
    return groups


def _take_repaired(fields: list[WrittenField], added_lines: list[list[WrittenField]]) -> bool:
    """Find the added lines that are the repair of an entry with these fields, and remove them.

    Return whether there were any. A repair may split one line into several, so runs of lines are tried.
    """
    for first in range(len(added_lines)):
        joined: list[WrittenField] = []
        for last in range(first, min(first + len(fields), len(added_lines))):
            joined += added_lines[last]
            length = repaired_field_count(fields, joined)
            if length and length == len(joined):
                del added_lines[first : last + 1]
                return True
            if len(joined) >= len(fields):
                break
    return False


# Entries that can


class Entries:
    """Compares two versions of a log, whose entries must all still be there and in their order.

    An entry is "stranded" if it is whole but stands on an unreadable line, where no check sees it. One that
    was stranded may stay so, but no other may become so.
    """

    def __init__(self, policy: Policy, old_file: File, new_file: File) -> None:
        self._policy = policy
        self._old_file = old_file
        self._new_file = new_file
        self._base = policy.change.base
        self._head = policy.change.head_under_base_settings
        # Both versions are parsed with the base's schema.
        self._old_reader = LineReader(self._base, old_file)
        self._new_reader = LineReader(self._base, new_file)
        old_lines, new_lines = _after_common_start(
            raw_lines(self._base, old_file), raw_lines(self._head, new_file)
        )
        self._old_pieces = list(self._new_reader.pieces(old_lines))
        self._new_pieces = list(self._new_reader.pieces(new_lines))
        self._unreadable = newly_unreadable(self._base, old_file, self._head, new_file)
        self.differ = bool(old_lines or new_lines or self._unreadable)

    def losses(self) -> Iterator[Loss]:
        """Yield each entry that is gone, changed or out of its order."""
        if self._unreadable:
            yield self._unreadable
            return
        if self._old_file.kind.collection and self._old_pieces:
            yield from lost_unreadable_entries(self._policy, self._old_file, self._new_file)
        matcher = OrderedMatcher(self._new_pieces, self._lookup_values)
        has_lost = False
        for piece in self._old_pieces:
            old = self._old_reader.entry(piece)
            # The search for a repair reads all the rest, and one loss is enough to refuse the change.
            if old.data is not None and not self._is_kept(piece, old, matcher, seeks_repair=not has_lost):
                has_lost = True
                yield self._loss(piece, old, matcher)

    def _key(self, entry: Record) -> Hashable:
        """Return a key that is equal for entries with the same immutable fields and the same validity."""
        return self._policy.immutable_key(entry), bool(entry.faults), entry.has_unreadable_part

    def _lookup_values(self, new_piece: Piece) -> list[Hashable]:
        """Return the values under which an old entry may find a new one: `(key, old one was stranded)`.

        A readable entry can stand for any old one. A stranded entry can stand only for one that was stranded
        too.
        """
        key = self._key(self._new_reader.entry(new_piece))
        if new_piece.is_stranded:
            return [(key, True)]
        return [(key, True), (key, False)]

    def _is_kept(self, piece: Piece, old: Record, matcher: OrderedMatcher[Piece], seeks_repair: bool) -> bool:
        """Return whether an old entry is still in its place, was repaired, or was free to go.

        Finding it moves the matcher's cursor past it. A repair is looked for only with `seeks_repair`.
        """
        is_invalid = old.has_unreadable_part or bool(self._policy.repairable_places(old))
        # An invalid entry may be deleted if another says the same.
        if is_invalid and self._has_duplicate(piece, old):
            return True
        if matcher.take((self._key(old), piece.is_stranded)):
            return True
        may_be_repaired = seeks_repair and (is_invalid or unknown_places(old))
        if may_be_repaired and matcher.take_any(partial(self._is_repair, piece, old)):
            return True
        # A stranded copy of another line may go.
        return piece.is_stranded and self._has_duplicate(piece, old) and piece.text in self._repeated_texts

    def _has_duplicate(self, piece: Piece, old: Record) -> bool:
        """Return whether the new file has an entry that says the same, and is at least as easy to read."""
        key = self._policy.duplicate_key(old)
        if key is None:
            return False
        # The second part of each pair says whether that entry is stranded.
        if (key, False) in self._duplicate_keys:
            return True
        return piece.is_stranded and (key, True) in self._duplicate_keys

    @cached_property
    def _duplicate_keys(self) -> set[tuple[Hashable, bool]]:
        """The `duplicate_key` of every entry in the new file, with whether that entry is stranded."""
        keys = set()
        for piece in self._new_reader.pieces(raw_lines(self._head, self._new_file)):
            entry = self._new_reader.entry(piece)
            if entry.data is not None:
                keys.add((self._policy.duplicate_key(entry), piece.is_stranded))
        return keys

    @cached_property
    def _repeated_texts(self) -> set[bytes]:
        """The texts that stand more than once in the old file."""
        pieces = self._new_reader.pieces(raw_lines(self._base, self._old_file))
        counts = Counter(piece.text for piece in pieces)
        return {text for text, count in counts.items() if count > 1}

    def _is_repair(self, old_piece: Piece, old: Record, new_piece: Piece) -> bool:
        """Return whether a new entry is an old one, with nothing changed but what was invalid."""
        if new_piece.is_stranded and not old_piece.is_stranded:
            return False
        new = self._new_reader.entry(new_piece)
        if old.data is None or new.data is None or (new.has_unreadable_part and not old.has_unreadable_part):
            return False
        policy = self._policy
        unreadable_fields = set()
        if old.has_unreadable_part:
            # The first key of a fault's place is the top-level field that it lies in.
            unreadable_fields = {fault.place.keys[:1] for fault in old.faults}
        # `differences` leaves `x-` fields free, but a log keeps those too.
        for name, value in old.data.items():
            is_guarded = is_own(name) and (name,) not in unreadable_fields
            if is_guarded and policy.key(value) != policy.key(new.data.get(name)):
                return False
        return not any(differences(policy.values(old), policy.values(new), policy.allowed_edits(old, new)))

    # Telling what became of a lost entry

    def _loss(self, piece: Piece, old: Record, matcher: OrderedMatcher[Piece]) -> EntryLost:
        """Return what became of an entry that is missing at the matcher's cursor."""
        if self._key(old) in self._readable_keys:
            return EntryLost(old, RecordFate.MOVED)
        # Its text is still further down, but on a line that can no longer be parsed.
        if not old.has_unreadable_part and self._last_stranded.get(piece.text, -1) >= matcher.cursor:
            return EntryLost(old, RecordFate.JOINED)
        upcoming = matcher.upcoming()
        if upcoming is None:
            return EntryLost(old, RecordFate.GONE)
        new = self._new_reader.entry(upcoming)
        if self._is_another_old_entry(new, old):
            return EntryLost(old, RecordFate.GONE)
        return EntryLost(old, RecordFate.REPLACED, new)

    def _is_another_old_entry(self, new: Record, lost: Record) -> bool:
        """Return whether the entry in a lost one's place is a different old one, which has only moved up."""
        new_letters = letters(new.text)
        count = self._old_letters[new_letters]
        if new_letters == letters(lost.text):
            # The lost entry itself is among those counted, and is not another.
            count -= 1
        return count > 0

    @cached_property
    def _readable_keys(self) -> set[Hashable]:
        """The keys of the new entries that are not stranded."""
        readable = [piece for piece in self._new_pieces if not piece.is_stranded]
        return {self._key(self._new_reader.entry(piece)) for piece in readable}

    @cached_property
    def _last_stranded(self) -> dict[bytes, int]:
        """By its text, the last position of each stranded entry among the new ones."""
        return {piece.text: index for index, piece in enumerate(self._new_pieces) if piece.is_stranded}

    @cached_property
    def _old_letters(self) -> Counter[str]:
        """How many old entries have each text, counting only letters and digits."""
        return Counter(letters(piece.text.decode(errors="replace")) for piece in self._old_pieces)
