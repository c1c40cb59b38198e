"""Puts into words what a ledger or a collection's file has lost."""

from collections.abc import Iterator
from functools import cache

from lorelint.changes.change import Change
from lorelint.changes.comparison import Comparison
from lorelint.changes.differences import digest
from lorelint.changes.items import has_items, held
from lorelint.changes.lines import raw_lines
from lorelint.changes.losses import (
    BytesChanged,
    Changed,
    Edit,
    EntryLost,
    Fate,
    FieldChanged,
    ItemLost,
    Lost,
    PassageLost,
    Unreadable,
)
from lorelint.changes.versions import read_leniently
from lorelint.documents.text import line_span
from lorelint.model import Place, dotted
from lorelint.records.record import Record, line_starts
from lorelint.rules.history import messages
from lorelint.rules.rule import Breach, Problem
from lorelint.sources.snapshot import Entry
from lorelint.wording import counted, quoted

_LONGEST = 400


def _deleted(change: Change, lost: Lost, lead: str) -> Breach:
    old = lost.old
    if old.kind.format.is_lines:
        count = counted(sum(1 for _ in raw_lines(change.base, old)), "entry", "entries")
        what = f"this file, with its {count}, was deleted or moved"
    elif not old.kind.is_read:
        what = "it was deleted or moved"
    else:
        what = f"it was deleted or moved. It held {messages.what_it_held(read_leniently(change.base, old))}"
    hint = messages.restoring(change, old.path)
    if old.kind.collection:
        hint += " To give it another name, put it back and use `lorelint rename`."
    return messages.deleted(old, lead + what, hint)


def _lead(record: Record, of_file: str) -> str:
    if record.kind.collection and record.kind.collection.frozen_when:
        return "this record is frozen, but "
    return "this record is append-only, but " if record.label else of_file


def _tied(problem: Problem, old: Record) -> Problem:
    """An amendment for one of a file's records must not excuse the same edit to another."""
    if not has_items(old.kind):
        return problem
    name = old.id if old.kind.id or old.keys else None
    return problem._replace(offending=digest([problem.offending, name or held(old)]))


def _record_lost(loss: EntryLost, path: str, last_line: int, lead: str, hint: str) -> Breach:
    """It is reported where it stood, as far as the file still reaches."""
    old, line = loss.old, loss.old.line_of(Place())
    what = "is out of its order" if loss.fate is Fate.MOVED else "is gone"
    who = f"{old.label}: {_lead(old, lead)}it" if old.label else f"{lead}a record"
    message = f"{who} {what}. It was on line {line}, and held "
    problem = Problem(Place(), message + quoted(held(old), _LONGEST), hint)
    offending = digest([held(old), old.label if old.id else None, loss.fate is Fate.MOVED])
    place = Record(path, old.name, old.kind, line=max(min(line, last_line), 1))
    return Breach(place, problem._replace(offending=offending))


def _item_lost(loss: ItemLost, hint: str) -> Problem:
    message = f"{quoted(dotted(loss.keys))} may only grow, but {quoted(loss.item, _LONGEST)} "
    message += "is gone from its place in it"
    return Problem(Place(loss.keys, "key"), message, hint, offending=digest([list(loss.keys), loss.item]))


def _line(record: Record, number: int) -> tuple[int, int]:
    starts = line_starts(record.text)
    return line_span(record.text, starts[min(number - record.line, len(starts) - 1)])


def _runs(passages: list[PassageLost]) -> list[list[PassageLost]]:
    """A paragraph that is rewritten keeps a word here and there, but is one loss to a reader."""
    found: list[list[PassageLost]] = []
    for each in passages:
        if found and each.line <= found[-1][-1].last_line + 1:
            found[-1].append(each)
        else:
            found.append([each])
    return found


def _lost_and_lines(run: list[PassageLost]) -> tuple[str, str]:
    """Return the text that a run of passages has lost, and the whole lines on which it stood."""
    old = run[0].old
    start, _ = _line(old, run[0].line)
    _, end = _line(old, run[-1].last_line)
    return " … ".join(passage.text for passage in run), old.text[start:end].strip()


def passage_digests(passages: list[PassageLost]) -> set[str]:
    """Return the `offending` of each finding that these passages give."""
    return {digest(list(_lost_and_lines(run))) for run in _runs(passages)}


def _passages_lost(run: list[PassageLost], hint: str) -> Breach:
    first = run[0]
    last = run[-1]
    lost, lines = _lost_and_lines(run)
    where = f"line {first.line}" if first.line == last.last_line else f"lines {first.line}-{last.last_line}"
    is_all = sum(map(str.isalnum, lost)) == sum(map(str.isalnum, lines))
    what = f"what was on {where} is gone: " if is_all else f"{quoted(lost, _LONGEST)} is gone from {where}: "
    lead = "in mending this file, " if first.old.data is None and first.old.faults else ""
    message = (lead or "this text may only grow, but ") + what + quoted(" ".join(lines.split()), _LONGEST)
    start, end = _line(first.new, first.line_now)
    place = Place(span=(start, start + len(first.new.text[start:end].rstrip())))
    return Breach(first.new, Problem(place, message, hint, offending=digest([lost, lines])))


def _edited(change: Change, file: Changed, lead: str) -> Iterator[Breach]:
    @cache
    def last_line() -> int:
        if change.head.entry(file.new.path) is not Entry.FILE:
            return 1
        with change.head.snapshot.open(file.new.path) as stream:
            return sum(1 for _ in stream)

    hint = messages.undoing(change, file.old.path, file.new.path)
    entries = [loss for loss in file.losses if isinstance(loss, EntryLost)]
    if has_items(file.old.kind):
        yield from (_record_lost(loss, file.new.path, last_line(), lead, hint) for loss in entries)
    elif entries:
        yield Breach(entries[0].new or messages.gone(file.new), messages.entries_lost(entries, lead, hint))
    for changed in (loss for loss in file.losses if isinstance(loss, BytesChanged)):
        message = f"{lead}its content was changed. It is compared byte for byte"
        yield Breach(changed.new, Problem(Place(), message, hint, offending=changed.checksum))
    for run in _runs([loss for loss in file.losses if isinstance(loss, PassageLost)]):
        yield _passages_lost(run, hint)
    for loss in (loss for loss in file.losses if isinstance(loss, Edit | ItemLost)):
        if isinstance(loss, Unreadable) and not file.versions:
            yield Breach(
                loss.new, messages.unreadable(f"{lead}this file can no longer be read", loss.new, hint)
            )
        elif has_items(file.old.kind) and isinstance(loss, FieldChanged | ItemLost):
            # The record may have moved to another file.
            there = messages.undoing(change, file.old.path, loss.new.path)
            yield Breach(loss.new, _tied(_worded(loss, lead, there), loss.old))
        elif file.versions:
            yield messages.placed(file.versions.new, loss, _worded(loss, lead, hint))


def _worded(loss: Edit | ItemLost, lead: str, hint: str) -> Problem:
    if isinstance(loss, ItemLost):
        return _item_lost(loss, hint)
    return messages.edited(loss, _lead(loss.old, lead), hint)


def rewritten(comparison: Comparison, kind: str, lead: str) -> Iterator[Breach]:
    """A file of lines that nothing but their order tells apart has one breach at most."""
    change = comparison.change
    yield from (_deleted(change, lost, lead) for lost in comparison.lost(kind) if not lost.is_draft)
    for file in comparison.changed(kind):
        yield from _edited(change, file, lead) if file.losses else ()
