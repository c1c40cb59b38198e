"""Puts lost lines, records, items and passages back among a file's own, in their old order."""

import codecs
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache

from lorelint.changes.alignment import Pair, aligned, insertion_points
from lorelint.changes.differences import canonical
from lorelint.changes.following import alternative_values
from lorelint.changes.items import items_in
from lorelint.changes.lines import raw_lines
from lorelint.changes.losses import EntryLost, ItemLost
from lorelint.changes.restoring.gaps import GapFinder, list_items
from lorelint.changes.restoring.passages import Passages
from lorelint.changes.versions import is_utf16
from lorelint.documents.insertion import Insertion, with_items
from lorelint.editing.fields import with_values
from lorelint.groups import grouped
from lorelint.model import KeyPath, Refused
from lorelint.records.record import File, Record
from lorelint.sources.snapshot import Entry

UNREADABLE = "The file cannot be read. Mend it first."


def _insertion_places(
    old: Sequence[Hashable],
    today: Sequence[Hashable],
    lost: set[int],
    is_older: Callable[[int], bool] = lambda index: False,
) -> list[Pair]:
    """Pair each `lost` index of an old list with the index of today's list before which it belongs.

    It goes after any of today's items that `is_older`: one that was lost earlier, and has come back.
    """
    kept = [index for index in range(len(old)) if index not in lost]
    kept_items = [old[index] for index in kept]
    pairs = [Pair(kept[pair.old], pair.new) for pair in aligned(kept_items, today)]
    known = set(old)
    places = []
    for point, run in insertion_points(pairs, lost.intersection(range(len(old)))).items():
        while point < len(today) and today[point] not in known and is_older(point):
            point += 1
        places += [Pair(index, point) for index in run]
    return places


def _entry_key(finder: GapFinder, file: File) -> Callable[[Record], Hashable]:
    """Return a function that gives what an entry of a file is known by: its id, or else its content."""
    restorer = finder.restorer(file.kind)
    policy = restorer.policy(file)

    def key(entry: Record) -> Hashable:
        return restorer.unique_name(entry) or canonical(policy.immutable_fields(entry))

    return key


def with_taken_ids(finder: GapFinder, file: File, losses: list[EntryLost]) -> list[EntryLost]:
    """Return those of the lost entries whose ids other entries of today's `file` have."""
    today = finder.change.head
    if not losses or not today.entry(file.path):
        return []
    restorer = finder.restorer(file.kind)
    taken = {restorer.unique_name(entry) for entry in items_in(today, file)}
    taken.discard(None)
    return [loss for loss in losses if restorer.unique_name(loss.old) in taken]


# Lines


class _Lines:
    """Today's lines of a file, each with its line end, and the `old` ones that may go among them."""

    def __init__(self, content: bytes, old_content: bytes) -> None:
        if is_utf16(content):
            raise Refused("The file is saved as UTF-16. Save it as UTF-8 first.")
        if is_utf16(old_content):
            old_content = old_content.decode("utf-16", "replace").encode()
        self._has_bom = (content or old_content).startswith(codecs.BOM_UTF8)
        self.today = content.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
        self.old = old_content.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
        ends = _line_ends(self.today) or _line_ends(self.old) or {b"\n"}
        # If the file mixes line ends, LF is chosen, since it sorts first.
        self.end = min(ends)
        if ends.isdisjoint(_line_ends(self.old)):
            # The whole file was converted since, perhaps by git as it checked the file out.
            self.old = [re.sub(rb"[\r\n]+", self.end, line) for line in self.old]

    def content(self) -> bytes:
        """Return today's lines as a file. A line that was last in its file gets an end if others follow."""
        pieces = []
        if self._has_bom:
            pieces.append(codecs.BOM_UTF8)
        for number, line in enumerate(self.today, start=1):
            pieces.append(line)
            if number < len(self.today) and not line.endswith((b"\n", b"\r")):
                pieces.append(self.end)
        return b"".join(pieces)


def _without_end(line: bytes) -> bytes:
    return line.rstrip(b"\r\n")


def _line_ends(lines: list[bytes]) -> set[bytes]:
    """Return the distinct line ends, such as LF and CRLF, that some lines have."""
    ends = {line.removeprefix(_without_end(line)) for line in lines}
    return ends - {b""}


def with_lost_lines(finder: GapFinder, file: File, content: bytes, lost: list[Record]) -> bytes:
    """Return today's `content` of the base's `file`, with the lines of some lost entries."""
    reader = finder.change.config.reader(file.kind)
    entry_key = _entry_key(finder, file)
    with finder.change.base.snapshot.open(file.path) as stream:
        lines = _Lines(content, stream.read())

    def line_key(line: bytes) -> Hashable:
        # The line's number is no part of its key, so any will do.
        entry = reader.line(file.path, file.name, 1, _without_end(line))
        if entry.data is None:
            return line.strip()
        return entry_key(entry)

    @cache
    def earlier_lines() -> set[bytes]:
        earlier: set[bytes] = set()
        for state, _ in finder.past.history.earlier_versions({file.path}):
            earlier.update(line for _, line in raw_lines(state, file))
        return earlier

    def is_older(row: int) -> bool:
        return _without_end(lines.today[row]) in earlier_lines()

    lost_by_row: dict[int, list[bytes]] = {}
    for entry in lost:
        row = entry.line - 1
        line = lines.old[row]
        if not entry.has_unreadable_part and line.strip() != entry.text.encode().strip():
            line = entry.text.encode() + lines.end  # It shared its line, or was spread over several.
        lost_by_row.setdefault(row, []).append(line)
    old_keys = [line_key(line) for line in lines.old]
    today_keys = [line_key(line) for line in lines.today]
    # Inserting from the bottom up keeps the rows above valid.
    for place in reversed(_insertion_places(old_keys, today_keys, set(lost_by_row), is_older)):
        lines.today[place.new : place.new] = lost_by_row[place.old]
    return lines.content()


def _first_row_of_body(lines: list[bytes], body: list[str]) -> int:
    """Return the row at which a file's body starts. Refuse if its bytes do not spell that body."""
    first = len(lines) - len(body)
    if [_without_end(line) for line in lines[first:]] != [line.encode() for line in body]:
        raise Refused("lorelint cannot read the file exactly as it was saved. Add the text by hand.")
    return first


def with_lost_passages(old_content: bytes, content: bytes, passages: Passages) -> bytes:
    """Return today's content of a journal with some of its old lines, byte for byte."""
    lines = _Lines(content, old_content)
    old_body = lines.old[_first_row_of_body(lines.old, passages.before) :]
    first = _first_row_of_body(lines.today, passages.today)
    # Splicing from the bottom up keeps the rows above valid.
    for place, rows in reversed(passages.splices):
        added = [lines.end if row is None else old_body[row] for row in rows]
        lines.today[first + place.start : first + place.stop] = added
    return lines.content()


# Records and items within a file's fields


def _record_insertions(
    finder: GapFinder, old: Record, new: Record, lost: set[KeyPath]
) -> Iterator[Insertion]:
    """Yield where in the `new` file each of the `old` file's records at the `lost` key paths belongs."""
    file = File(old.path, old.name, old.kind, Entry.FILE)
    entry_key = _entry_key(finder, file)

    @cache
    def earlier_records() -> set[str]:
        earlier: set[str] = set()
        for state, _ in finder.past.history.earlier_versions({old.path}):
            earlier.update(repr(record.data) for record in items_in(state, file))
        return earlier

    def insertions_into(holder: KeyPath) -> list[Insertion]:
        old_records = [record for record in old.items if record.keys[:-1] == holder]
        new_records = [record for record in new.items if record.keys[:-1] == holder]
        places = _insertion_places(
            old=[entry_key(record) for record in old_records],
            today=[entry_key(record) for record in new_records],
            lost={index for index, record in enumerate(old_records) if record.keys in lost},
            is_older=lambda index: repr(new_records[index].data) in earlier_records(),
        )
        return [Insertion(old_records[place.old].keys, holder, place.new) for place in places]

    # A record's key path, less its last key, is that of the list or group that holds it.
    for holder in dict.fromkeys(keys[:-1] for keys in sorted(lost)):
        yield from insertions_into(holder)


def _item_insertions(losses: list[ItemLost]) -> Iterator[Insertion]:
    """Yield where in today's list each lost item belongs."""
    for old_holder, same_list in grouped(losses, lambda loss: (*loss.old.keys, *loss.keys)).items():
        first = same_list[0]
        new_holder = (*first.new.keys, *first.keys)
        lost = {loss.position or 0 for loss in same_list}
        for place in _insertion_places(
            list_items(first.old, first.keys), list_items(first.new, first.keys), lost
        ):
            yield Insertion((*old_holder, place.old), new_holder, place.new)


def _with_references_followed(finder: GapFinder, old: Record, items: list[ItemLost]) -> Record:
    """Return the old file, with the references in its lists that lost items updated for renames."""
    lists = {loss.keys for loss in items if not loss.old.keys}
    if not lists:
        return old
    values = {}
    for keys, names in alternative_values(finder.change, old).items():
        if any(keys[: len(holder)] == holder for holder in lists):
            # The first alternative is the likeliest.
            values[keys] = names[0]
    if not values:
        return old
    return with_values(finder.change.config.reader(old.kind), old, values)


def with_lost_values(
    finder: GapFinder, old: Record, new: Record, losses: Sequence[EntryLost | ItemLost]
) -> str:
    """Return the text of `new`, a whole file or a line, with records and items of lists that `old` had."""
    items = [loss for loss in losses if isinstance(loss, ItemLost)]
    record_keys = {loss.old.keys for loss in losses if isinstance(loss, EntryLost)}
    insertions = [*_item_insertions(items), *_record_insertions(finder, old, new, record_keys)]
    if not insertions:
        raise Refused(UNREADABLE)
    old = _with_references_followed(finder, old, items)
    old_region = old.region_of(insertions[0].keys)
    new_region = new.region_of(insertions[0].keys)
    if old_region is None or new_region is None:
        raise Refused(UNREADABLE)
    # Only the region's text is edited, so the key paths are made relative to it.
    depth = len(new_region.keys)
    within_region = [Insertion(keys[depth:], holder[depth:], before) for keys, holder, before in insertions]
    old_fields = old.text[old_region.start : old_region.end]
    new_fields = new.text[new_region.start : new_region.end]
    new_fields = with_items(new_region.syntax, old_fields, new_fields, within_region)
    return new.text[: new_region.start] + new_fields + new.text[new_region.end :]
