"""Puts lost entries back among a file's own, in their old order."""

import codecs
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache

from lorelint.changes.differences import canonical
from lorelint.changes.entries import raw_lines
from lorelint.changes.gaps import Since
from lorelint.changes.losses import EntryLost
from lorelint.changes.versions import is_utf16
from lorelint.model import Refused
from lorelint.records.record import File, Record


def places(
    olds: Sequence[Hashable], news: Sequence[Hashable], lost: set[int], is_older: Callable[[int], bool]
) -> Iterator[tuple[int, int]]:
    """For each `lost` index of `olds`, the index of `news` before which it belongs.

    That is after the last that came before it, and after any that `is_older`, having come back already.
    """
    positions: dict[Hashable, list[int]] = {}
    for index, key in enumerate(news):
        positions.setdefault(key, []).append(index)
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


def _with_lines(since: Since, file: File, content: bytes, lost: list[Record]) -> bytes:
    change, policy = since.change, since.policy(file)
    if is_utf16(content):
        raise Refused("The file is saved as UTF-16. Save it as UTF-8 first.")
    mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    end = b"\r\n" if b"\r\n" in content[:2000] else b"\n"
    lines = content[len(mark) :].split(b"\n")
    lines = [line + b"\n" for line in lines[:-1]] + ([lines[-1] + end] if lines[-1] else [])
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
    for index, at in reversed(list(places(*keys, wanted, lambda at: lines[at].rstrip(b"\r\n") in older()))):
        lines[at:at] = (text + end for text in texts[olds[index][0]])
    return mark + b"".join(lines)


def with_entries(
    since: Since, file: File, content: bytes, losses: list[EntryLost]
) -> tuple[bytes, list[EntryLost]]:
    """A file's content with the entries in it, but for those, which it gives, whose ids others have now."""
    today = since.change.head
    taken = set(map(_name, today.records(file))) - {None} if today.entry(file.path) else set()
    free = [each.old for each in losses if _name(each.old) not in taken]
    clashing = [each for each in losses if _name(each.old) in taken]
    return _with_lines(since, file, content, free), clashing
