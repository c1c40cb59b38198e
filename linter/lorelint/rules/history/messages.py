"""Puts a loss into words: what a text was, and how to get it back.

Amendments store a digest of each problem's place and `offending`, so a change to those needs a new
`format` of amendment.
"""

from lorelint.changes.change import Change
from lorelint.changes.comparison import Comparison
from lorelint.changes.differences import Difference, digest, markdown_key
from lorelint.changes.exact import Misread
from lorelint.changes.growth import common_start
from lorelint.changes.losses import (
    BodyChanged,
    Edit,
    EntryLost,
    Fate,
    FieldChanged,
    ItemLost,
    Loss,
    TextChanged,
)
from lorelint.changes.merge_sides import MergeSide
from lorelint.changes.versions import body
from lorelint.documents.prose import meaning
from lorelint.documents.rendering import fenced_code, without_comments
from lorelint.documents.values import ABSENT
from lorelint.model import Place, dotted
from lorelint.records.record import File, Record
from lorelint.rules.rule import Breach, Problem
from lorelint.wording import counted, quoted, spelled

LONGEST_QUOTE = 400
_CONTEXT = 30
_TEXT = {
    "lost": "in rebuilding it, this was lost: ",
    "added": "this was added to it: ",
    "replaced": "its text was ",
}
_FATES = {
    Fate.GONE: "is gone",
    Fate.MOVED: "is out of its order",
    Fate.JOINED: "no longer has a line to itself",
}


def gone(file: File) -> Record:
    return Record(file.path, file.name, file.kind)


def deleted(file: File, message: str, hint: str) -> Breach:
    return Breach(gone(file), Problem(Place(), message, hint))


def placed(record: Record, loss: Loss, problem: Problem) -> Breach:
    """A field that was salvaged from a broken file has no place in it."""
    is_salvaged = isinstance(loss, FieldChanged | ItemLost) and loss.new is not record
    return Breach(record, problem._replace(place=Place()) if is_salvaged else problem)


def amending(change: Change, path: str) -> str:
    return f'If it is deliberate, run `{change.command("amend", path)} --reason "…"`.'


def restoring(change: Change, path: str) -> str:
    """A hint for a file that is gone."""
    command = change.command("restore", path)
    return f"To put it back, run `{command}`. {amending(change, path)}" if command else undoing(change, path)


def undoing(change: Change, old: str, new: str | None = None) -> str:
    """A hint for a file that may hold honest changes too, which restoring it would lose."""
    return f"Put the old text back: `{change.command('show', old)}` prints it. {amending(change, new or old)}"


def first_of(paths: list[str]) -> str:
    return quoted(paths[0], 300) + (f" and {counted(len(paths) - 1, 'other file')}" if paths[1:] else "")


def contrast(old: str, new: str) -> tuple[str, str]:
    """Two texts, quoted, less most of what they start and end with in common."""
    old, new = meaning(old), meaning(new)
    if max(len(old), len(new)) <= LONGEST_QUOTE // 2:
        return quoted(old, LONGEST_QUOTE), quoted(new, LONGEST_QUOTE)
    head = common_start(old, new)
    tail = common_start(old[head:][::-1], new[head:][::-1])
    start = max(old.rfind(" ", 0, max(head - _CONTEXT, 0)) + 1, head - 2 * _CONTEXT)

    def cut(text: str) -> str:
        end = text.find(" ", len(text) - tail + _CONTEXT, len(text) - tail + 2 * _CONTEXT)
        return quoted(
            ("…" if start else "") + (text[start:] if end < 0 else f"{text[start:end]}…"), LONGEST_QUOTE
        )

    return cut(old), cut(new)


def _field_changed(difference: Difference, hint: str, lead: str) -> Problem:
    keys, old, new = difference
    name = quoted(dotted(keys)) if keys else "it"
    values = [[] if value is ABSENT else [value] for value in (old, new)]
    if isinstance(new, Misread) and old == new.read:
        values[1] = [str(new)]  # All that has changed is what YAML cuts off.
    offending = digest([list(keys), *values])
    if old is ABSENT:
        message = f"{lead}{name} was not there, and is now {quoted(new, LONGEST_QUOTE)}"
        return Problem(Place(keys, "key"), message, hint, offending=offending)
    if new is ABSENT:
        message = f"{lead}{name} was {quoted(old, LONGEST_QUOTE)}, and is now gone"
        return Problem(Place(keys, "parent"), message, hint, offending=offending)
    was, now = contrast(spelled(old), spelled(new))
    if was == now:
        was, now = quoted([old], LONGEST_QUOTE), quoted([new], LONGEST_QUOTE)
        was, now = (f"`{text[2:-2]}`" for text in (was, now))
    return Problem(Place(keys), f"{lead}{name} was {was}, and is now {now}", hint, offending=offending)


def _body_changed(before: Record, record: Record, hint: str, lead: str) -> Problem:
    old, new = (without_comments(body(each)).strip() for each in (before, record))
    was, now = contrast(old, new)
    start, end = record.body_span()
    for word, after in zip(old.split(), new.split(), strict=False):
        found = record.text.find(after, start)
        if found >= 0 and word != after:
            start, end = found, found + len(after)
        if found < 0 or word != after:
            break
        start = found + len(after)
    else:
        start = record.body_span()[0] if start >= end else start + 1
    message = f"{lead}its text was {was}, and is now {now if new else 'gone'}"
    if was == now and fenced_code(old) == fenced_code(new):
        message = f"{lead}its line breaks or indentation changed what is a list, quote, heading or code"
    elif was == now:
        message = f"{lead}the lines of its code were broken or indented in another way"
    place = Place(span=(start, end) if start < end else None)
    return Problem(place, message, hint, offending=digest([part.encode() for part in markdown_key(new)]))


def edited(edit: Edit, lead: str, hint: str, verb: str = "held") -> Problem:
    if isinstance(edit, FieldChanged):
        return _field_changed(edit.difference, hint, lead)
    if isinstance(edit, BodyChanged):
        return _body_changed(edit.old, edit.new, hint, lead)
    if isinstance(edit, TextChanged):
        offending = digest([edit.sentences, [record.prose or record.text for record in edit.survivors]])
        message = lead + _TEXT[edit.how] + quoted(edit.sentences[0], LONGEST_QUOTE)
        return Problem(Place(), message, hint, offending=offending)
    held = quoted(edit.held, LONGEST_QUOTE) if edit.keys else what_it_held(edit.old)
    return unreadable(f"{lead}it can no longer be read. It {verb} {held}", edit.new, hint)


def entries_lost(losses: list[EntryLost], lead: str, hint: str) -> Problem:
    """Tell of the first entry that is gone, or else the first that moved, and count the others."""
    missing = [loss for loss in losses if loss.fate is not Fate.MOVED]
    old, fate, new = (missing or losses)[0]
    if new:
        what = "was {}, and in its place is now {}".format(*contrast(old.text, new.text))
    else:
        what = f"{_FATES[fate]}: {quoted(old.text, LONGEST_QUOTE)}"
    more = ""
    if len(losses) > 1:
        more = f" ({counted(len(losses) - 1, 'more entry', 'more entries')} changed too)"
    offending = digest([[loss.old.data, loss.fate is Fate.MOVED] for loss in losses])
    return Problem(
        Place(), f"{lead}the entry that was on line {old.line} {what}{more}", hint, offending=offending
    )


def unreadable(message: str, record: Record, hint: str) -> Problem:
    return Problem(Place(), message, hint, offending=digest(["unreadable", record.text]))


def what_it_held(record: Record) -> str:
    return quoted(meaning(record.prose or record.text), LONGEST_QUOTE)


def why_guarded(comparison: Comparison, subject: str) -> str:
    """Say why a file is guarded. What one side of a merge added need not be published."""
    reason = "was committed" if isinstance(comparison.change, MergeSide) else "is published"
    return f"{subject} {reason}, but "
