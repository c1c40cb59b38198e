"""Puts lost lines, records, items and passages back among a file's own, in their old order."""

import codecs
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache

from lorelint.changes.differences import canonical
from lorelint.changes.following import followed
from lorelint.changes.items import items_in
from lorelint.changes.lines import raw_lines
from lorelint.changes.losses import EntryLost, ItemLost
from lorelint.changes.restoring.alignment import aligned
from lorelint.changes.restoring.gaps import Passages, Since, list_items
from lorelint.changes.versions import is_utf16
from lorelint.documents.insertion import Insertion, with_items
from lorelint.editing.fields import with_values
from lorelint.groups import grouped
from lorelint.model import KeyPath, Refused
from lorelint.records.record import File, Record
from lorelint.sources.snapshot import Entry


def _places(
    olds: Sequence[Hashable], news: Sequence[Hashable], lost: set[int], is_older: Callable[[int], bool]
) -> Iterator[tuple[int, int]]:
    """For each `lost` index of `olds`, the index of `news` before which it belongs.

    That is after the last that came before it, and after any that `is_older`, having come back already.
    """
    kept = [index for index in range(len(olds)) if index not in lost]
    pairs = aligned([olds[index] for index in kept], news)
    today = {kept[kept_index]: new_index for kept_index, new_index in pairs}
    known = set(olds)
    cursor = 0
    for index in range(len(olds)):
        if index in today:
            cursor = today[index] + 1
        elif index in lost:
            while cursor < len(news) and news[cursor] not in known and is_older(cursor):
                cursor += 1
            yield index, cursor


def _name(entry: Record) -> object:
    """What no two entries of a file may share."""
    if entry.kind.name == "ledger":
        return entry.fields.get("session_id")
    return entry.id if entry.kind.id or entry.kind.records else None


def clashes(since: Since, now: File, losses: list[EntryLost]) -> list[EntryLost]:
    """Those whose ids other entries have today."""
    today = since.change.head
    taken = set(map(_name, items_in(today, now))) - {None} if today.entry(now.path) else set()
    return [each for each in losses if _name(each.old) in taken]


class _Lines:
    """Today's lines of a file, each with its line end, and the `old` ones that may go among them."""

    def __init__(self, content: bytes, old_content: bytes) -> None:
        if is_utf16(content):
            raise Refused("The file is saved as UTF-16. Save it as UTF-8 first.")
        if is_utf16(old_content):
            old_content = old_content.decode("utf-16", "replace").encode()
        self._mark = codecs.BOM_UTF8 if (content or old_content).startswith(codecs.BOM_UTF8) else b""
        self.today = content.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
        self.old = old_content.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
        ends = _line_ends(self.today) or _line_ends(self.old) or {b"\n"}
        self.end = min(ends)
        if ends.isdisjoint(_line_ends(self.old)):
            # The whole file was converted since, perhaps by git as it checked the file out.
            self.old = [re.sub(rb"[\r\n]+", self.end, line) for line in self.old]

    def joined(self) -> bytes:
        ended = [line if line.endswith((b"\n", b"\r")) else line + self.end for line in self.today[:-1]]
        return self._mark + b"".join(ended + self.today[-1:])


def _line_ends(lines: list[bytes]) -> set[bytes]:
    return {line[len(line.rstrip(b"\r\n")) :] for line in lines} - {b""}


def with_lost_lines(since: Since, file: File, content: bytes, lost: list[Record]) -> bytes:
    """Return today's content of the base's `file`, with some of its old lines."""
    change = since.change
    policy = since.policy(file)
    reader = change.config.reader(file.kind)
    with change.base.snapshot.open(file.path) as stream:
        lines = _Lines(content, stream.read())

    def key(line: bytes) -> Hashable:
        entry = reader.line(file.path, file.name, 1, line.rstrip(b"\r\n"))
        if entry.data is None:
            return line.strip()
        return _name(entry) or canonical(policy.immutable_fields(entry))

    @cache
    def older() -> set[bytes]:
        return {
            line
            for state, _ in change.history.earlier_versions({file.path})
            for _, line in raw_lines(state, file)
        }

    def is_older(row: int) -> bool:
        return lines.today[row].rstrip(b"\r\n") in older()

    texts: dict[int, list[bytes]] = {}
    for entry in lost:
        line = lines.old[entry.line - 1]
        if not entry.is_damaged and line.strip() != entry.text.encode().strip():
            line = entry.text.encode() + lines.end  # It shared its line, or was spread over several.
        texts.setdefault(entry.line - 1, []).append(line)
    old_keys = [key(line) for line in lines.old]
    today_keys = [key(line) for line in lines.today]
    for row, at in reversed(list(_places(old_keys, today_keys, set(texts), is_older))):
        lines.today[at:at] = texts[row]
    return lines.joined()


def _of_records(since: Since, old: Record, new: Record, lost: set[KeyPath]) -> Iterator[Insertion]:
    file = File(old.path, old.name, old.kind, Entry.FILE)
    policy = since.policy(file)

    def key(item: Record) -> Hashable:
        return _name(item) or canonical(policy.immutable_fields(item))

    @cache
    def older() -> set[Hashable]:
        return {
            repr(item.data)
            for state, _ in since.change.history.earlier_versions({old.path})
            for item in items_in(state, file)
        }

    for holder in dict.fromkeys(keys[:-1] for keys in sorted(lost)):
        olds, news = ([item for item in each.items if item.keys[:-1] == holder] for each in (old, new))
        wanted = {index for index, item in enumerate(olds) if item.keys in lost}
        sides = list(map(key, olds)), list(map(key, news))
        for index, at in _places(*sides, wanted, lambda at: repr(news[at].data) in older()):  # noqa: B023
            yield Insertion(olds[index].keys, holder, at)


def _of_lists(losses: list[ItemLost]) -> Iterator[Insertion]:
    for place, same_list in grouped(losses, lambda loss: (*loss.old.keys, *loss.keys)).items():
        first = same_list[0]
        olds = list_items(first.old, first.keys)
        news = list_items(first.new, first.keys)
        lost = {loss.position or 0 for loss in same_list}
        for index, at in _places(olds, news, lost, lambda _: False):
            yield Insertion((*place, index), (*first.new.keys, *first.keys), at)


def _with_references_followed(since: Since, old: Record, losses: Sequence[EntryLost | ItemLost]) -> Record:
    """Return the old file with the lost items' references led to what their targets are called today."""
    lists = {loss.keys for loss in losses if isinstance(loss, ItemLost) and not loss.old.keys}
    values = {}
    for keys, names in followed(since.change, old).items() if lists else ():
        if any(keys[: len(holder)] == holder for holder in lists):
            values[keys] = names[0]
    if not values:
        return old
    return with_values(since.change.config.reader(old.kind), old, values)


def with_lost_values(since: Since, old: Record, new: Record, losses: Sequence[EntryLost | ItemLost]) -> str:
    """Return the text of `new`, a whole file or a line, with records and items of lists that `old` had."""
    records = {loss.old.keys for loss in losses if isinstance(loss, EntryLost)}
    insertions = [*_of_lists([loss for loss in losses if isinstance(loss, ItemLost)])]
    insertions += _of_records(since, old, new, records)
    old = _with_references_followed(since, old, losses)
    was = old.region_of(insertions[0].keys) if insertions else None
    now = new.region_of(insertions[0].keys) if insertions else None
    if was is None or now is None:
        raise Refused("The file cannot be read. Mend it first.")
    depth = len(now.keys)
    inner = [Insertion(keys[depth:], holder[depth:], before) for keys, holder, before in insertions]
    text = with_items(now.syntax, old.text[was.start : was.end], new.text[now.start : now.end], inner)
    return new.text[: now.start] + text + new.text[now.end :]


def _row_of_body(lines: list[bytes], body: list[str]) -> int:
    """Return the row at which a file's body starts. Refuse if its bytes do not spell that body."""
    first = len(lines) - len(body)
    if [line.rstrip(b"\r\n") for line in lines[first:]] != [line.encode() for line in body]:
        raise Refused("lorelint cannot read the file exactly as it was saved. Add the text by hand.")
    return first


def with_lost_passages(old_content: bytes, content: bytes, passages: Passages) -> bytes:
    """Return today's content of a journal with some of its old lines, byte for byte."""
    lines = _Lines(content, old_content)
    old_body = lines.old[_row_of_body(lines.old, passages.before) :]
    first = _row_of_body(lines.today, passages.today)
    for place, rows in reversed(passages.splices):
        added = [lines.end if row is None else old_body[row] for row in rows]
        lines.today[first + place.start : first + place.stop] = added
    return lines.joined()
