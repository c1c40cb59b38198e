"""How history findings show what a text was, and say how to get it back."""

from typing import NamedTuple

from lorelint.documents.values import ABSENT
from lorelint.lore.prose import meaning
from lorelint.model import Place, dotted
from lorelint.records.record import Record
from lorelint.records.units import File
from lorelint.rules.history.change import Change
from lorelint.rules.history.meaning import Difference, common_start
from lorelint.rules.rule import Problem
from lorelint.wording import quoted, spelled

_LONGEST, _CONTEXT = 400, 30


class Breach(NamedTuple):
    """What a history rule found, and in which record."""

    record: Record
    problem: Problem


def gone(file: File) -> Record:
    return Record(file.path, file.name, file.kind)


def amending(change: Change, path: str) -> str:
    return f'If it is deliberate, run `{change.command("amend", path)} --reason "…"`.'


def restoring(change: Change, old: str, new: str | None = None) -> str:
    """A hint for a file that can be put back whole."""
    if new not in (None, old):
        return undoing(change, old, new)
    return f"To put it back, run `{change.command('restore', old)}`. {amending(change, old)}"


def undoing(change: Change, old: str, new: str | None = None) -> str:
    """A hint for a file that may hold honest changes too, which restoring it would lose."""
    return f"Put the old text back: `{change.command('show', old)}` prints it. {amending(change, new or old)}"


def contrast(old: str, new: str) -> tuple[str, str]:
    """Two texts, quoted, less most of what they start and end with in common."""
    old, new = meaning(old), meaning(new)
    if max(len(old), len(new)) <= _LONGEST // 2:
        return quoted(old, _LONGEST), quoted(new, _LONGEST)
    head = common_start(old, new)
    tail = common_start(old[head:][::-1], new[head:][::-1])
    start = max(old.rfind(" ", 0, max(head - _CONTEXT, 0)) + 1, head - 2 * _CONTEXT)

    def cut(text: str) -> str:
        end = text.find(" ", len(text) - tail + _CONTEXT, len(text) - tail + 2 * _CONTEXT)
        return quoted(("…" if start else "") + (text[start:] if end < 0 else f"{text[start:end]}…"), _LONGEST)

    return cut(old), cut(new)


def field_changed(difference: Difference, hint: str, lead: str = "") -> Problem:
    keys, old, new = difference
    name = quoted(dotted(keys)) if keys else "it"
    if old is ABSENT:
        return Problem(
            Place(keys, "key"), f"{lead}{name} was not there, and is now {quoted(new, _LONGEST)}", hint
        )
    if new is ABSENT:
        return Problem(
            Place(keys, "parent"), f"{lead}{name} was {quoted(old, _LONGEST)}, and is now gone", hint
        )
    was, now = contrast(spelled(old), spelled(new))
    if was == now:
        was, now = quoted([old], _LONGEST), quoted([new], _LONGEST)
        was, now = (f"`{text[2:-2]}`" for text in (was, now))
    return Problem(Place(keys), f"{lead}{name} was {was}, and is now {now}", hint)


def body_changed(old: str, record: Record, new: str, hint: str, lead: str) -> Problem:
    was, now = contrast(old, new)
    start, end = record.body_span()
    for before, after in zip(old.split(), new.split(), strict=False):
        found = record.text.find(after, start)
        if found >= 0 and before != after:
            start, end = found, found + len(after)
        if found < 0 or before != after:
            break
        start = found + len(after)
    else:
        start = record.body_span()[0] if start >= end else start + 1
    message = f"{lead}its text was {was}, and is now {now if new else 'gone'}"
    return Problem(Place(span=(start, end) if start < end else None), message, hint)


def what_it_held(record: Record) -> str:
    return quoted(meaning(record.prose or record.text), _LONGEST)
