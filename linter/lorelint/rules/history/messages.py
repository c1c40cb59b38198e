"""Puts a loss into words: what a text was, and how to get it back.

Amendments store a digest of each problem's place and `offending`, so a change to those needs a new
`format` of amendment. A `lead` is the start of a message, which says why the content is guarded.
"""

from lorelint.changes.change import Change
from lorelint.changes.comparison import Comparison
from lorelint.changes.differences import Difference, digest, markdown_key
from lorelint.changes.exact import Misread
from lorelint.changes.losses import (
    BodyChanged,
    Edit,
    EntryLost,
    FieldChanged,
    ItemLost,
    Loss,
    RecordFate,
    TextChanged,
)
from lorelint.changes.merge_sides import MergeSide
from lorelint.changes.tokens import inline_code
from lorelint.changes.versions import body
from lorelint.documents.prose import meaning
from lorelint.documents.rendering import fenced_code, without_comments
from lorelint.documents.text import common_ends
from lorelint.documents.values import ABSENT
from lorelint.model import Place, dotted
from lorelint.records.record import File, Record
from lorelint.rules.rule import Breach, Problem
from lorelint.wording import counted, quoted, spelled

LONGEST_QUOTE = 400
_CONTEXT = 30
"""How many unchanged characters are shown, at the least, on each side of a change to a long text."""
_TEXT_CHANGES = {
    "lost": "in rebuilding it, this was lost: ",
    "added": "this was added to it: ",
    "replaced": "its text was ",
}
_FATES = {
    RecordFate.GONE: "is gone",
    RecordFate.MOVED: "is out of its order",
    RecordFate.JOINED: "no longer has a line to itself",
}


# Where to report


def empty_record(file: File) -> Record:
    """Return a record without text, at which to report a file as a whole."""
    return Record(file.path, file.name, file.kind)


def deletion(file: File, message: str, hint: str) -> Breach:
    """Return a breach for a file that is gone."""
    return Breach(empty_record(file), Problem(Place(), message, hint))


def breach_in(record: Record, loss: Loss, problem: Problem) -> Breach:
    """Return a breach in a file's record. A field that was recovered from an unreadable file has no place."""
    is_recovered = isinstance(loss, FieldChanged | ItemLost) and loss.new is not record
    if is_recovered:
        problem = problem._replace(place=Place())
    return Breach(record, problem)


# Hints


def amend_hint(change: Change, path: str) -> str:
    return f'If it is deliberate, run `{change.command("amend", path)} --reason "…"`.'


def undo_hint(change: Change, old_path: str, new_path: str | None = None) -> str:
    """Return the hint for a file that may hold honest changes too, which restoring it would lose."""
    command = change.command("show", old_path)
    return f"Put the old text back: `{command}` prints it. {amend_hint(change, new_path or old_path)}"


def restore_hint(change: Change, path: str) -> str:
    """Return the hint for a file that is gone."""
    command = change.command("restore", path)
    if not command:
        # Something else stands at that path, which restoring would overwrite.
        return undo_hint(change, path)
    return f"To put it back, run `{command}`. {amend_hint(change, path)}"


# Phrases


def why_guarded(comparison: Comparison, subject: str) -> str:
    """Return the start of a message, which says why a file is guarded: "… is published, but ".

    What one side of a merge added need not be published, so there it says "was committed".
    """
    if isinstance(comparison.change, MergeSide):
        return f"{subject} was committed, but "
    return f"{subject} is published, but "


def first_path_and_count(paths: list[str]) -> str:
    """Name the first of some files, and count the others."""
    first = quoted(paths[0], 300)
    if len(paths) == 1:
        return first
    return f"{first} and {counted(len(paths) - 1, 'other file')}"


def quoted_content(record: Record) -> str:
    """Quote a record's prose, or its whole text if it has none."""
    return quoted(meaning(record.prose or record.text), LONGEST_QUOTE)


def _excerpt(text: str, start: int, common_end_length: int) -> str:
    """Return the changed part of a text with a little context, and `…` where it is cut.

    It begins at `start`. The last `common_end_length` characters are unchanged, and are cut at a space.
    """
    end_of_change = len(text) - common_end_length
    end = text.find(" ", end_of_change + _CONTEXT, end_of_change + 2 * _CONTEXT)
    excerpt = text[start:]
    if end >= 0:
        excerpt = text[start:end] + "…"
    if start:
        excerpt = "…" + excerpt
    return excerpt


def _quote_both(old: str, new: str) -> tuple[str, str]:
    """Quote two texts. If they are long, leave out most of what they start and end with in common."""
    old = meaning(old)
    new = meaning(new)
    if max(len(old), len(new)) <= LONGEST_QUOTE // 2:
        return quoted(old, LONGEST_QUOTE), quoted(new, LONGEST_QUOTE)
    start_length, end_length = common_ends(old, new)
    # Start at a word a little before the first difference, but not too far back if there is no space.
    word_start = old.rfind(" ", 0, max(start_length - _CONTEXT, 0)) + 1
    start = max(word_start, start_length - 2 * _CONTEXT)
    old_excerpt = _excerpt(old, start, end_length)
    new_excerpt = _excerpt(new, start, end_length)
    return quoted(old_excerpt, LONGEST_QUOTE), quoted(new_excerpt, LONGEST_QUOTE)


def _quote_with_type(value: object) -> str:
    """Quote a value as it is written within a list, where the text "1" differs from the number 1."""
    in_list = quoted([value], LONGEST_QUOTE)
    # This drops the backtick and the bracket at each end.
    return f"`{in_list[2:-2]}`"


# Problems


def edit_problem(edit: Edit, lead: str, hint: str, verb: str = "held") -> Problem:
    """Describe an edit to a record. If it became unreadable, the message says what it `verb` before."""
    if isinstance(edit, FieldChanged):
        return _field_problem(edit.difference, lead, hint)
    if isinstance(edit, BodyChanged):
        return _body_problem(edit.old, edit.new, lead, hint)
    if isinstance(edit, TextChanged):
        message = lead + _TEXT_CHANGES[edit.how] + quoted(edit.sentences[0], LONGEST_QUOTE)
        new_texts = [record.prose or record.text for record in edit.survivors]
        return Problem(Place(), message, hint, offending=digest([edit.sentences, new_texts]))
    content = quoted_content(edit.old)
    if edit.keys:
        content = quoted(edit.held_values, LONGEST_QUOTE)
    return unreadable_problem(f"{lead}it can no longer be read. It {verb} {content}", edit.new, hint)


def unreadable_problem(message: str, new: Record, hint: str) -> Problem:
    """Return the problem for a record that became unreadable. Its amendment covers just this new text."""
    return Problem(Place(), message, hint, offending=digest(["unreadable", new.text]))


def _as_list(value: object) -> list[object]:
    """Wrap a value so that a missing one differs from null in a digest."""
    if value is ABSENT:
        return []
    return [value]


def _difference_digest(difference: Difference) -> str:
    """Return the digest by which an amendment names an edit to a field: its place and both values."""
    keys, old, new = difference
    if isinstance(new, Misread) and old == new.read:
        # All that has changed is what YAML cuts off, so the digest needs the text as it is written.
        new = str(new)
    return digest([list(keys), _as_list(old), _as_list(new)])


def _field_problem(difference: Difference, lead: str, hint: str) -> Problem:
    """Describe a field that was added, removed or changed."""
    keys, old, new = difference
    name = quoted(dotted(keys)) if keys else "it"
    if old is ABSENT:
        place = Place(keys, "key")
        what = f"was not there, and is now {quoted(new, LONGEST_QUOTE)}"
    elif new is ABSENT:
        place = Place(keys, "parent")
        what = f"was {quoted(old, LONGEST_QUOTE)}, and is now gone"
    else:
        place = Place(keys)
        old_quote, new_quote = _quote_both(spelled(old), spelled(new))
        if old_quote == new_quote:
            # The values read alike, as `1` and `"1"` do, so show their types.
            old_quote = _quote_with_type(old)
            new_quote = _quote_with_type(new)
        what = f"was {old_quote}, and is now {new_quote}"
    return Problem(place, f"{lead}{name} {what}", hint, offending=_difference_digest(difference))


def _describe_body_change(old_body: str, new_body: str) -> str:
    """Say how a body changed: quote both texts, or name the sort of white space that differs."""
    old_quote, new_quote = _quote_both(old_body, new_body)
    if old_quote != new_quote:
        return f"its text was {old_quote}, and is now {new_quote if new_body else 'gone'}"
    # The words are the same, so only the white space has changed.
    if fenced_code(old_body) != fenced_code(new_body):
        return "the lines of its code were broken or indented in another way"
    if inline_code(old_body) != inline_code(new_body):
        return "the spacing in its inline code changed"
    return "its line breaks or indentation changed what is a list, quote, heading or code"


def _changed_span(old_body: str, new_body: str, new: Record) -> tuple[int, int]:
    """Return the span in `new` of the first word that differs, or of what was added, or of the whole body."""
    body_start, body_end = new.body_span()
    offset = body_start
    for old_word, new_word in zip(old_body.split(), new_body.split(), strict=False):
        word_start = new.text.find(new_word, offset)
        if word_start < 0:
            # Taking out a comment made this word of two, so it is not in the text.
            return offset, body_end
        offset = word_start + len(new_word)
        if new_word != old_word:
            return word_start, offset
    if offset >= body_end:
        return body_start, body_end
    return offset + 1, body_end


def _body_problem(old: Record, new: Record, lead: str, hint: str) -> Problem:
    """Describe an edit to a body, at the first word that differs."""
    old_body = without_comments(body(old)).strip()
    new_body = without_comments(body(new)).strip()
    start, end = _changed_span(old_body, new_body, new)
    place = Place(span=(start, end)) if start < end else Place()
    # As bytes, the parts keep their white space in the digest, which matters in code.
    offending = digest([part.encode() for part in markdown_key(new_body)])
    return Problem(place, lead + _describe_body_change(old_body, new_body), hint, offending=offending)


def lost_entries_problem(losses: list[EntryLost], lead: str, hint: str) -> Problem:
    """Describe the first entry of a log that is gone, or else the first that moved, and count the others."""
    missing = [loss for loss in losses if loss.fate is not RecordFate.MOVED]
    first = missing[0] if missing else losses[0]
    if first.new:
        old_quote, new_quote = _quote_both(first.old.text, first.new.text)
        what = f"was {old_quote}, and in its place is now {new_quote}"
    else:
        what = f"{_FATES[first.fate]}: {quoted(first.old.text, LONGEST_QUOTE)}"
    message = f"{lead}the entry that was on line {first.old.line} {what}"
    if len(losses) > 1:
        message += f" ({counted(len(losses) - 1, 'more entry', 'more entries')} changed too)"
    offending = digest([[loss.old.data, loss.fate is RecordFate.MOVED] for loss in losses])
    return Problem(Place(), message, hint, offending=offending)
