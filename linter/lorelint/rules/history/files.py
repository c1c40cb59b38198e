"""The rules that keep logs and the files of append-only collections, and the words for what those lose."""

from collections.abc import Iterator

from lorelint.changes.change import Change
from lorelint.changes.comparison import Comparison
from lorelint.changes.differences import digest
from lorelint.changes.items import has_items, held_values
from lorelint.changes.lines import raw_lines
from lorelint.changes.losses import (
    BytesChanged,
    Changed,
    Edit,
    EntryLost,
    FieldChanged,
    ItemLost,
    PassageLost,
    RecordFate,
    Unreadable,
)
from lorelint.changes.versions import read_leniently
from lorelint.documents.text import line_span
from lorelint.model import Place, Severity, dotted
from lorelint.records.record import File, Record, line_starts
from lorelint.records.state import State
from lorelint.rules.history import messages
from lorelint.rules.history.messages import LONGEST_QUOTE
from lorelint.rules.rule import Breach, Problem, history_rule
from lorelint.sources.snapshot import Entry
from lorelint.wording import counted, quoted


@history_rule("ledger-rewritten", Severity.ERROR, is_guard=True, reports_losses=True)
def ledger_rewritten(comparison: Comparison) -> Iterator[Breach]:
    """A published ledger lost an entry, or had one changed or moved.

    A ledger only grows: to take a lesson back, save a newer entry. New entries may stand between old
    ones, as merges leave them. A faulty field may be mended, and a line may be removed if it holds no
    whole entry or repeats another.

    Put the old entries back in their order: the report gives a command that prints them. If the change is
    deliberate, record why with `lorelint amend`.
    """
    for pack in comparison.change.packs:
        for kind, promise in pack.logs.items():
            yield from _breaches(comparison, kind, f"{promise}, but ")
    yield from _breaches(comparison, "amendment", "amendments are kept, but ")


@history_rule("record-rewritten", Severity.ERROR, is_guard=True, reports_losses=True)
def record_rewritten(comparison: Comparison) -> Iterator[Breach]:
    """A published file of an append-only collection was changed or deleted.

    A `[[collections]]` entry with `append_only = true` keeps its files as they were published.
    What it lists under `mutable` may change all the same, what it lists under `grows` may gain, a draft
    is free until `frozen_when` holds, and faults may be repaired.

    Put the old text back, and write what is new in a new record. If the change is deliberate, record why
    with `lorelint amend`. To rename a file, use `lorelint rename`.
    """
    yield from _breaches(comparison, "record", "this file is append-only, but ")


def _breaches(comparison: Comparison, kind: str, lead: str) -> Iterator[Breach]:
    """Report what the files of one kind have lost. Each message starts with `lead`."""
    change = comparison.change
    for lost in comparison.lost(kind):
        if not lost.is_draft:
            yield _deleted_file(change, lost.old, lead)
    for file in comparison.changed(kind):
        if file.losses:
            yield from _edited_file(change, file, lead)


def _deleted_file(change: Change, old: File, lead: str) -> Breach:
    """Report a file that is gone, with what it held and how to bring it back."""
    if old.kind.format.is_lines:
        line_count = sum(1 for _ in raw_lines(change.base, old))
        what = f"this file, with its {counted(line_count, 'entry', 'entries')}, was deleted or moved"
    elif old.kind.is_read:
        content = messages.quoted_content(read_leniently(change.base, old))
        what = f"it was deleted or moved. It held {content}"
    else:
        what = "it was deleted or moved"
    hint = messages.restore_hint(change, old.path)
    if old.kind.collection:
        hint += " To give it another name, put it back and use `lorelint rename`."
    return messages.deletion(old, lead + what, hint)


def _edited_file(change: Change, file: Changed, lead: str) -> Iterator[Breach]:
    """Report all that a file has lost: records, bytes, passages and fields."""
    hint = messages.undo_hint(change, file.old.path, file.new.path)
    yield from _lost_entries(change, file, lead, hint)
    for loss in file.losses:
        if isinstance(loss, BytesChanged):
            message = f"{lead}its content was changed. It is compared byte for byte"
            yield Breach(loss.new, Problem(Place(), message, hint, offending=loss.checksum))
    passages = [loss for loss in file.losses if isinstance(loss, PassageLost)]
    for run in _adjacent_runs(passages):
        yield _lost_passages(run, lead, hint)
    yield from _edits(change, file, lead, hint)


def _lead_for(record: Record, file_lead: str) -> str:
    """Return the start of a message about one record, which is that of its file if it has no label."""
    if record.kind.collection and record.kind.collection.frozen_when:
        return "this record is frozen, but "
    if record.label:
        return "this record is append-only, but "
    return file_lead


# Whole records


def _lost_entries(change: Change, file: Changed, lead: str, hint: str) -> Iterator[Breach]:
    """Report a file's lost records. A log, whose lines are known only by their order, gets one breach."""
    losses = [loss for loss in file.losses if isinstance(loss, EntryLost)]
    if not losses:
        return
    if has_items(file.old.kind):
        last_line = _last_line(change.head, file.new.path)
        for loss in losses:
            yield _lost_record(loss, file.new.path, last_line, lead, hint)
    else:
        reported_at = losses[0].new or messages.empty_record(file.new)
        yield Breach(reported_at, messages.lost_entries_problem(losses, lead, hint))


def _last_line(state: State, path: str) -> int:
    """Return the number of a file's last line, which is 1 if the file is empty or missing."""
    if state.entry(path) is not Entry.FILE:
        return 1
    with state.snapshot.open(path) as stream:
        line_count = sum(1 for _ in stream)
    return max(line_count, 1)


def _lost_record(loss: EntryLost, path: str, last_line: int, lead: str, hint: str) -> Breach:
    """Report a record on the line where it stood, or on the last line if the file has become shorter."""
    old = loss.old
    line = old.line_of(Place())
    is_moved = loss.fate is RecordFate.MOVED
    subject = f"{lead}a record"
    if old.label:
        subject = f"{old.label}: {_lead_for(old, lead)}it"
    fate = "is out of its order" if is_moved else "is gone"
    values = held_values(old)
    message = f"{subject} {fate}. It was on line {line}, and held {quoted(values, LONGEST_QUOTE)}"
    label = old.label if old.id else None
    offending = digest([values, label, is_moved])
    reported_at = Record(path, old.name, old.kind, line=max(min(line, last_line), 1))
    return Breach(reported_at, Problem(Place(), message, hint, offending=offending))


# Edits within a record


def _edits(change: Change, file: Changed, lead: str, hint: str) -> Iterator[Breach]:
    """Report the fields, list items and bodies that were changed in a file."""
    for loss in file.losses:
        if not isinstance(loss, Edit | ItemLost):
            continue
        if isinstance(loss, Unreadable) and not file.versions:
            message = f"{lead}this file can no longer be read"
            yield Breach(loss.new, messages.unreadable_problem(message, loss.new, hint))
        elif has_items(file.old.kind) and isinstance(loss, FieldChanged | ItemLost):
            # The record may have moved to another file, which is then the one to amend.
            record_hint = messages.undo_hint(change, file.old.path, loss.new.path)
            problem = _problem_for(loss, lead, record_hint)
            yield Breach(loss.new, _tied_to_record(problem, loss.old))
        elif file.versions:
            yield messages.breach_in(file.versions.new, loss, _problem_for(loss, lead, hint))


def _problem_for(loss: Edit | ItemLost, lead: str, hint: str) -> Problem:
    """Describe an edit to a record, or an item that is gone from a list that may only grow."""
    if not isinstance(loss, ItemLost):
        return messages.edit_problem(loss, _lead_for(loss.old, lead), hint)
    field = quoted(dotted(loss.keys))
    message = f"{field} may only grow, but {quoted(loss.item, LONGEST_QUOTE)} is gone from its place in it"
    return Problem(Place(loss.keys, "key"), message, hint, offending=digest([list(loss.keys), loss.item]))


def _tied_to_record(problem: Problem, old: Record) -> Problem:
    """Add a record's id, or else its values, to a problem's digest.

    An amendment for that problem then cannot excuse the same edit to another record.
    """
    if not has_items(old.kind):
        return problem
    if old.id and (old.kind.id or old.keys):
        identity: object = old.id
    else:
        identity = held_values(old)
    return problem._replace(offending=digest([problem.offending, identity]))


# Passages of a text that may only grow


def _adjacent_runs(passages: list[PassageLost]) -> list[list[PassageLost]]:
    """Group passages on adjacent lines. A rewritten paragraph keeps some words, but reads as one loss."""
    runs: list[list[PassageLost]] = []
    previous = None
    for passage in passages:
        if previous and passage.line <= previous.last_line + 1:
            runs[-1].append(passage)
        else:
            runs.append([passage])
        previous = passage
    return runs


def _span_of_line(record: Record, number: int) -> tuple[int, int]:
    """Return the offsets in a record's text of a line of its file, or of the last if there are fewer."""
    starts = line_starts(record.text)
    index = min(number - record.line, len(starts) - 1)
    return line_span(record.text, starts[index])


def _lost_text(run: list[PassageLost]) -> str:
    return " … ".join(passage.text for passage in run)


def _whole_lines(run: list[PassageLost]) -> str:
    """Return the old text of the lines on which a run of passages stood."""
    old = run[0].old
    start, _ = _span_of_line(old, run[0].line)
    _, end = _span_of_line(old, run[-1].last_line)
    return old.text[start:end].strip()


def _run_digest(run: list[PassageLost]) -> str:
    """Return the digest by which an amendment names some lost passages: their words and their lines."""
    return digest([_lost_text(run), _whole_lines(run)])


def passage_digests(passages: list[PassageLost]) -> set[str]:
    """Return the `offending` of each finding that these passages give."""
    return {_run_digest(run) for run in _adjacent_runs(passages)}


def _letter_count(text: str) -> int:
    return sum(character.isalnum() for character in text)


def _lost_passages(run: list[PassageLost], lead: str, hint: str) -> Breach:
    """Report a run of lost passages, on the line of the new text where the first would stand."""
    first = run[0]
    last_line = run[-1].last_line
    lost = _lost_text(run)
    lines = _whole_lines(run)
    was_unreadable = first.old.data is None and bool(first.old.faults)
    if not was_unreadable:
        lead = "this text may only grow, but "
    elif first.new.data is not None:
        lead = "in mending this file, "
    where = f"line {first.line}"
    if last_line != first.line:
        where = f"lines {first.line}-{last_line}"
    # If the lines lost all their letters and digits, quoting the lost words too would say it twice.
    if _letter_count(lost) == _letter_count(lines):
        what = f"what was on {where} is gone"
    else:
        what = f"{quoted(lost, LONGEST_QUOTE)} is gone from {where}"
    message = f"{lead}{what}: {quoted(' '.join(lines.split()), LONGEST_QUOTE)}"

    start, end = _span_of_line(first.new, first.line_now)
    end = start + len(first.new.text[start:end].rstrip())
    return Breach(first.new, Problem(Place(span=(start, end)), message, hint, offending=_run_digest(run)))
