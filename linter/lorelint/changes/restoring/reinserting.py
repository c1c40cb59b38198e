"""Puts lost lines, records, items and passages back among a file's own, in their old order."""

import codecs
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from typing import cast

from lorelint.changes.differences import canonical
from lorelint.changes.growth import gaps, words
from lorelint.changes.items import items_in
from lorelint.changes.lines import raw_lines
from lorelint.changes.losses import EntryLost, ItemLost, PassageLost
from lorelint.changes.restoring.gaps import Since
from lorelint.changes.versions import body, is_utf16
from lorelint.documents.insertion import Insertion, with_items
from lorelint.documents.rendering import with_blank_comments
from lorelint.documents.values import value_at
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
    positions = grouped(range(len(news)), news.__getitem__)
    cursor, known = 0, set(olds)
    for index, key in enumerate(olds):
        if index in lost:
            while cursor < len(news) and news[cursor] not in known and is_older(cursor):
                cursor += 1
            yield index, cursor
        elif (at := bisect_left(same := positions.get(key, []), cursor)) < len(same):
            cursor = same[at] + 1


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


def with_lost_lines(since: Since, file: File, content: bytes, lost: list[Record]) -> bytes:
    """Today's content of the base's `file`, with some of its old lines."""
    change, policy = since.change, since.policy(file)
    if is_utf16(content):
        raise Refused("The file is saved as UTF-16. Save it as UTF-8 first.")
    mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    end = b"\r\n" if b"\r\n" in content[:2000] else b"\n"
    *whole, last = content[len(mark) :].split(b"\n")
    lines = [line + b"\n" for line in whole] + ([last + end] if last else [])
    reader = change.config.reader(file.kind)

    def key(line: bytes) -> Hashable:
        entry = reader.line(file.path, file.name, 1, line.rstrip(b"\r\n"))
        return line.strip() if entry.data is None else _name(entry) or canonical(policy.essence(entry))

    @cache
    def older() -> set[bytes]:
        return {line for world, _ in change.past({file.path}) for _, line in raw_lines(world, file)}

    olds, texts = list(raw_lines(change.base, file)), dict[int, list[bytes]]()
    raws = dict(olds)
    for entry in lost:
        texts.setdefault(entry.line, []).append(raws[entry.line] if entry.is_damaged else entry.text.encode())
    wanted = {index for index, (number, _) in enumerate(olds) if number in texts}
    keys = [key(line) for _, line in olds], list(map(key, lines))
    for index, at in reversed(list(_places(*keys, wanted, lambda at: lines[at].rstrip(b"\r\n") in older()))):
        lines[at:at] = (text + end for text in texts[olds[index][0]])
    return mark + b"".join(lines)


def _of_records(since: Since, old: Record, new: Record, lost: set[KeyPath]) -> Iterator[Insertion]:
    file = File(old.path, old.name, old.kind, Entry.FILE)
    policy = since.policy(file)

    def key(item: Record) -> Hashable:
        return _name(item) or canonical(policy.essence(item))

    @cache
    def older() -> set[Hashable]:
        return {
            repr(item.data) for world, _ in since.change.past({old.path}) for item in items_in(world, file)
        }

    for holder in dict.fromkeys(keys[:-1] for keys in sorted(lost)):
        olds, news = ([item for item in each.items if item.keys[:-1] == holder] for each in (old, new))
        wanted = {index for index, item in enumerate(olds) if item.keys in lost}
        sides = list(map(key, olds)), list(map(key, news))
        for index, at in _places(*sides, wanted, lambda at: repr(news[at].data) in older()):  # noqa: B023
            yield Insertion(olds[index].keys, holder, at)


def _of_lists(losses: list[ItemLost]) -> Iterator[Insertion]:
    for place, same in grouped(losses, lambda loss: (*loss.old.keys, *loss.keys)).items():
        old, new, keys, *_ = same[0]
        olds, news = (
            list(map(canonical, cast(list[object], value_at(each.data, keys)))) for each in (old, new)
        )
        for index, at in _places(olds, news, {each.position or 0 for each in same}, lambda _: False):
            yield Insertion((*place, index), (*new.keys, *keys), at)


def with_lost_values(since: Since, old: Record, new: Record, losses: Sequence[EntryLost | ItemLost]) -> str:
    """The text of `new`, which is a whole file or a line, with records and items of lists that `old` had."""
    if not (old.regions and new.regions):
        raise Refused("The file cannot be read. Mend it first.")
    records = {each.old.keys for each in losses if isinstance(each, EntryLost)}
    insertions = [*_of_lists([each for each in losses if isinstance(each, ItemLost)])]
    insertions += _of_records(since, old, new, records)
    was, now = old.regions[0], new.regions[0]
    text = with_items(now.syntax, old.text[was.start : was.end], new.text[now.start : now.end], insertions)
    return new.text[: now.start] + text + new.text[now.end :]


def with_lost_passages(old: Record, new: Record, losses: list[PassageLost]) -> str:
    """A journal's text with the old lines that held some lost words. A line that was edited stays too."""
    was, now = body(old).split("\n"), body(new).split("\n")
    olds, news = (
        {
            n: tuple(found)
            for n, line in enumerate(with_blank_comments(body(each)).split("\n"))
            if (found := words(line))
        }
        for each in (old, new)
    )
    first = old.line + old.text.count("\n", 0, old.body_start)
    wanted = {each.line - first + more for each in losses for more in range(each.text.count("\n") + 1)}
    old_rows, new_rows = list(olds), list(news)
    stretches = gaps(list(olds.values()), list(news.values()))
    for lost, instead in reversed([each for each in stretches if wanted & {*old_rows[each[0]]}] or stretches):
        rows = old_rows[lost]
        if lost.start and instead.start:
            at, lines = new_rows[instead.start - 1] + 1, was[old_rows[lost.start - 1] + 1 : rows[-1] + 1]
        else:
            end = old_rows[lost.stop] if lost.stop < len(old_rows) else rows[-1] + 1
            at = next((n for n, line in enumerate(now) if line.strip()), len(now) - 1)
            lines = was[rows[0] : end]
        now[at:at] = lines
    return new.text[: new.body_start] + "\n".join(now)
