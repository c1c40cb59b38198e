"""Tells what a change does to files and their records. A pack's subclass adds what only it knows.

The comparison says what history has lost. The rest is worked out here: what is new, and what was free to
change.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING

from lorelint.changes.change import Change
from lorelint.changes.differences import canonical, is_same_markdown
from lorelint.changes.items import held_values, items_in
from lorelint.changes.lines import LineReader, raw_lines
from lorelint.changes.losses import (
    BodyChanged,
    BytesChanged,
    Changed,
    EntryLost,
    FieldChanged,
    ItemLost,
    Loss,
    Lost,
    PassageLost,
    RecordFate,
    TextChanged,
    Unreadable,
)
from lorelint.changes.matcher import Key, match
from lorelint.changes.policies import policy_of
from lorelint.changes.policies.policy import Policy
from lorelint.changes.story import TEXT, FieldEdit, Highlight, RecordEdit
from lorelint.changes.story.fields import field_edits, is_unreadable, json_value, one_line
from lorelint.changes.versions import body, raw_bytes
from lorelint.documents import formats
from lorelint.model import dotted
from lorelint.records import kinds
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.records.units import Unit
from lorelint.sources.snapshot import Entry
from lorelint.wording import counted, spelled

if TYPE_CHECKING:
    from lorelint import Arc


@dataclass
class FileChanges:
    """Files that a change lost, changed and added."""

    lost: list[Lost] = field(default_factory=list)
    changed: list[Changed] = field(default_factory=list)
    added: list[File] = field(default_factory=list)

    def files(self) -> list[File]:
        """Return each file under its latest path."""
        lost = [outcome.old for outcome in self.lost]
        changed = [outcome.new for outcome in self.changed]
        return lost + changed + self.added

    def where(self, is_wanted: Callable[[File], bool]) -> "FileChanges":
        """Return those of the files that pass a test, which is given each under its latest path."""
        return FileChanges(
            lost=[outcome for outcome in self.lost if is_wanted(outcome.old)],
            changed=[outcome for outcome in self.changed if is_wanted(outcome.new)],
            added=[file for file in self.added if is_wanted(file)],
        )


class Narrator:
    """Tells what a change does to some of its files."""

    title_fields: tuple[str, ...] = ("summary", "title", "name", "reason")
    """The fields that can sum up a record, the best first."""

    folder: str | None = None
    """The folder that it tells of as a whole, if any. A story has only one narrator for a folder."""

    def __init__(self, change: Change, files: FileChanges) -> None:
        self.change = change
        self.files = files

    # What things are called

    def group_name(self, file: File | Record) -> str:
        """Return the name under which a file is told: that of its collection, or else of its kind."""
        collection = file.kind.collection
        if collection:
            return collection.name or collection.patterns[0]
        return f"{file.kind.name}s"

    def record_name(self, record: Record) -> str | None:
        """Return what a record is called, if anything."""
        if record.kind.holds_many:
            return _entry_id(record)
        return record.id

    def summary(self, record: Record) -> str | None:
        """Return what a record says in its own words: its title, or else its prose, or else its fields."""
        fields = record.data if isinstance(record.data, dict) else {}
        titles = [fields.get(name) for name in self.title_fields]
        for value in (*titles, record.prose):
            text = one_line(value)
            if text:
                return text
        if fields:
            pairs = [f"{name}: {spelled(value)}" for name, value in fields.items() if name != "id"]
            return one_line(", ".join(pairs))
        if record.keys:
            return one_line(spelled(held_values(record)))
        return one_line(record.text)

    def highlight(self, kind: str, file: File) -> Highlight:
        """Return a highlight about a whole file, with no values yet."""
        return Highlight(kind, file.path, self.group_name(file), "file")

    # The three parts of a story

    def highlights(self) -> Iterator[Highlight]:
        """Yield what was deleted, rewritten, renamed or left unreadable."""
        for lost in self.files.lost:
            yield from self.lost_file_highlights(lost)
        for changed in self.files.changed:
            yield from self._changed_file_highlights(changed)
        for file in self._new_files:
            if not file.kind.holds_many and self._is_unreadable_addition(file):
                yield self.highlight("broken", file)
        for file in self._touched_entries.unreadable_files:
            yield self.highlight("broken", file)
        yield from self._deleted_entries()

    def arcs(self) -> "list[Arc]":
        """Return the summaries that a pack makes of whole folders."""
        return []

    def record_edits(self) -> Iterator[RecordEdit]:
        """Yield the records that are new, and those that changed in ways that history allows."""
        for changed in self.files.changed:
            versions = changed.versions
            if versions is None or changed.new.kind.holds_many:
                continue  # Its text is the same, or `_entry_edits` tells of each record in it.
            if is_unreadable(versions.new) and not is_unreadable(versions.old):
                continue  # That is told as a highlight.
            yield from self._edited(versions.old, versions.new, _guarded_losses(changed))
        for file in self._new_files:
            if not file.kind.holds_many:
                yield self._added(self.change.head_under_base_settings.read(file))
        yield from self._entry_edits()

    # Files

    @cached_property
    def moves(self) -> dict[File, File]:
        """For each lost file whose very bytes stand in an added one, that added file."""
        same_bytes: Key[File] = Key(
            value=lambda old: raw_bytes(self.change.base, old) or None,
            new_value=lambda new: raw_bytes(self.change.head_under_base_settings, new),
        )
        lost_files = [lost.old for lost in self.files.lost]
        return dict(match(lost_files, self.files.added, [same_bytes]).pairs)

    @cached_property
    def _new_files(self) -> list[File]:
        """The added files, less those that were only moved, and less the log of amendments."""
        moved = set(self.moves.values())
        return [file for file in self.files.added if file not in moved and not _is_amendments(file)]

    def is_unreadable_file(self, record: Record) -> bool:
        """Return whether any part of a file, read as one record, could not be parsed."""
        return is_unreadable(record)

    def _is_unreadable_addition(self, file: File) -> bool:
        """Return whether a new file is of a kind that is never read, or cannot be parsed."""
        return not file.kind.is_read or self.is_unreadable_file(
            self.change.head_under_base_settings.read(file)
        )

    def lost_file_highlights(self, lost: Lost) -> Iterator[Highlight]:
        """Yield the deletion or the move of a file that is gone from its path."""
        old = lost.old
        deleted = self.highlight("deleted", old)
        if old in self.moves:
            new_path = self.moves[old].path
            yield deleted._replace(kind="renamed", path=new_path, before=old.path, after=new_path)
        elif not old.kind.holds_many:
            summary = self.summary(self.change.base.read(old))
            yield deleted._replace(before=summary, detail=_draft_detail(lost.is_draft))
        elif not lost.is_draft:
            # A file of many records is summed up by their number.
            yield deleted._replace(before=len(_entries_in(self.change.base, old)))

    def _changed_file_highlights(self, changed: Changed) -> Iterator[Highlight]:
        """Yield a file's losses, its rename, and whether it is unreadable after the change."""
        for loss in _guarded_losses(changed):
            rewrite = self.rewrite(changed.new, loss)
            if rewrite:
                yield rewrite
        if self.is_renamed(changed):
            renamed = self.highlight("renamed", changed.new)
            yield renamed._replace(before=changed.old.path, after=changed.new.path)
        if changed.versions and self.is_unreadable_file(changed.versions.new):
            yield self.highlight("broken", changed.new)

    def is_renamed(self, changed: Changed) -> bool:
        """Return whether a changed file is to be told as renamed."""
        return changed.old.path != changed.new.path

    # Losses

    def large_loss_highlight(self, changed: Changed) -> Highlight:
        """Return one highlight for all that a file lost, which says how much that is and how it starts."""
        share = changed.share
        assert share
        highlight = self.highlight("rewritten", changed.new)
        first = self._with_values(highlight, changed.losses[0]).before
        amount = f"{share.lost} of its {counted(share.total, share.noun)}"
        return highlight._replace(before=first, after=amount, detail="large-loss")

    def rewrite(self, file: File, loss: Loss) -> Highlight | None:
        """Return the highlight for one loss of a guarded file. A subclass may leave one out."""
        rewrite = self._with_values(self.highlight("rewritten", file), loss)
        if isinstance(loss, FieldChanged | ItemLost):
            entry_id = _entry_id(loss.old)
            if entry_id:
                return rewrite._replace(what="entry", field=f"{entry_id}: {rewrite.field}")
        return rewrite

    def _with_values(self, rewrite: Highlight, loss: Loss) -> Highlight:
        """Return a highlight with what a loss took away, and what stands in its place."""
        match loss:
            case FieldChanged(difference=(keys, old, new)):
                return rewrite._replace(field=dotted(keys), before=json_value(old), after=json_value(new))
            case BodyChanged():
                return rewrite._replace(before=one_line(body(loss.old)), after=one_line(body(loss.new)))
            case BytesChanged():
                return rewrite._replace(before="its published bytes", after="other bytes")
            case TextChanged(how="added"):
                return rewrite._replace(after=" ".join(loss.sentences))
            case TextChanged():
                return rewrite._replace(before=" ".join(loss.sentences))
            case PassageLost():
                return rewrite._replace(before=one_line(loss.text), after=loss.instead or None)
            case Unreadable() if loss.keys:
                values = json_value(loss.held_values)
                return rewrite._replace(field=dotted(loss.keys), before=values, detail="unreadable")
            case Unreadable():
                return rewrite._replace(before=self.summary(loss.old), detail="unreadable")
            case ItemLost():
                return rewrite._replace(field=dotted(loss.keys), before=json_value(loss.item), detail="item")
            case EntryLost():
                return self._with_lost_entry(rewrite, loss)

    def _with_lost_entry(self, rewrite: Highlight, loss: EntryLost) -> Highlight:
        """Return a highlight for an entry that was deleted, replaced or displaced."""
        highlight = rewrite._replace(what="entry", field=_entry_id(loss.old), before=self.summary(loss.old))
        if loss.new:
            highlight = highlight._replace(after=self.summary(loss.new))
        if loss.fate is RecordFate.GONE:
            return highlight._replace(kind="deleted")
        if loss.fate in (RecordFate.MOVED, RecordFate.JOINED):
            return highlight._replace(detail=loss.fate.name.lower())
        return highlight

    # Records

    def _added(self, record: Record) -> RecordEdit:
        """Return the edit that tells of a new record."""
        return RecordEdit(
            group=self.group_name(record),
            what=record.kind.name,
            how="added",
            path=record.path,
            id=self.record_name(record),
            fields=[],
            text=self.summary(record),
        )

    def _edited(self, old: Record, new: Record, losses: list[Loss]) -> Iterator[RecordEdit]:
        """Yield the edit of a record, if it is more than the `losses`, which are highlights."""
        lost_fields = {_lost_field(loss) for loss in losses}
        edits = [edit for edit in _all_edits(old, new) if edit.field not in lost_fields]
        # A file in which only layout or comments changed was edited all the same.
        is_only_restyled = not (losses or new.kind.holds_many or is_unreadable(new))
        if edits or is_only_restyled:
            yield self._added(new)._replace(how="changed", fields=edits)

    # Entries, which are the records of files that hold many

    @cached_property
    def _touched_entries(self) -> "_TouchedEntries":
        """The old and new entries of all this narrator's files that hold many."""
        entries = _TouchedEntries(self.change)
        for lost in self.files.lost:
            # Such a file was free to go if its entries were drafts, or stand in other files.
            if lost.old.kind.holds_many and lost.is_draft and lost.old not in self.moves:
                entries.add_file(lost.old, None)
        for changed in self.files.changed:
            # New amendments and unreadable files are told as highlights, and not entry by entry.
            if not changed.new.kind.holds_many or _is_amendments(changed.new):
                continue
            if changed.versions and is_unreadable(changed.versions.new):
                continue
            if self.change.head.entry(changed.new.path) is Entry.FILE:
                entries.add_file(changed.old, changed.new)
            else:
                entries.add_file(changed.old, None)
            entries.add_losses(_guarded_losses(changed))
        for file in self._new_files:
            if file.kind.holds_many:
                entries.add_file(None, file)
        return entries

    def _entry_edits(self) -> Iterator[RecordEdit]:
        """Yield the new and the edited entries. One that stands in a lost entry's place is a highlight."""
        entries = self._touched_entries
        for new in entries.new:
            old = entries.old_versions.get(new)
            losses = entries.losses_at(new)
            replaces_an_entry = any(isinstance(loss, EntryLost) for loss in losses)
            if old and not replaces_an_entry:
                yield from self._edited(old, new, losses)
            elif not losses:
                yield self._added(new)

    def _deleted_entries(self) -> Iterator[Highlight]:
        """Yield the entries that are gone and were free to go. Any other is among the losses."""
        kept = set(self._touched_entries.old_versions.values())
        for old in self._touched_entries.old:
            if old in kept:
                continue
            is_draft = self._touched_entries.policy(old).is_draft(old)
            if is_draft or not old.kind.append_only:
                deleted = Highlight("deleted", old.path, self.group_name(old), "entry", _entry_id(old))
                yield deleted._replace(before=self.summary(old), detail=_draft_detail(is_draft))


class _TouchedEntries:
    """The old and new entries of the touched files that hold many."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self.old: list[Record] = []
        self.new: list[Record] = []
        self.unreadable_files: list[File] = []
        self._losses_by_place: dict[Hashable, list[Loss]] = {}

    def add_file(self, old: File | None, new: File | None) -> None:
        """Take in the entries of a file's two versions, either of which may be missing."""
        base = self._change.base
        head = self._change.head_under_base_settings
        if old:
            self.old += _entries_in(base, old, _line_counts(head, new))
        if new:
            entries = _entries_in(head, new, _line_counts(base, old))
            self.new += [entry for entry in entries if not is_unreadable(entry)]
            if _has_unreadable_part(head, new, entries):
                self.unreadable_files.append(new)

    def add_losses(self, losses: list[Loss]) -> None:
        """Note each loss under the place of the new entry that it concerns, if there is one."""
        for loss in losses:
            if not isinstance(loss, TextChanged) and loss.new:
                place = (loss.new.path, loss.new.position)
                self._losses_by_place.setdefault(place, []).append(loss)

    def losses_at(self, new: Record) -> list[Loss]:
        """Return the losses in whose place a new entry stands."""
        return self._losses_by_place.get((new.path, new.position), [])

    def policy(self, entry: Record) -> Policy:
        """Return the policy for an entry's kind, with the project's root as its unit."""
        change = self._change
        return policy_of(entry.kind, change, Unit(change.base, ""), Unit(change.head_under_base_settings, ""))

    @cached_property
    def old_versions(self) -> dict[Record, Record]:
        """For each new entry that is no addition, the old entry that it was."""
        keys = [
            # Pair the entries within each file first, and then those that moved to another.
            Key(partial(self._identity, in_any_file=False)),
            Key(partial(self._identity, in_any_file=True)),
        ]
        return {new: old for old, new in match(self.old, self.new, keys).pairs}

    def _identity(self, entry: Record, in_any_file: bool) -> Hashable:
        """Return what an entry is known by: its id, or else its content. Only an id leads to another file."""
        path = self._change.path_in_head(entry.path)
        entry_id = _entry_id(entry)
        if entry_id and in_any_file:
            return entry.kind.key, "id", entry_id
        if entry_id:
            return entry.kind.key, "id", entry_id, path
        return entry.kind.key, "content", canonical(self._content(entry)), path

    def _content(self, entry: Record) -> object:
        """Return the fields that an entry may not change, or its value or text if it has no fields."""
        if entry.data:
            return self.policy(entry).immutable_fields(entry)
        return held_values(entry) or entry.text


def _is_amendments(file: File) -> bool:
    """Return whether a file is the log of amendments, whose new entries are highlights of their own."""
    return file.kind.name == kinds.AMENDMENTS.name


def _guarded_losses(changed: Changed) -> list[Loss]:
    """Return a file's losses, or none if the file was free to change."""
    if changed.old.kind.append_only:
        return changed.losses
    return []


def _draft_detail(is_draft: bool) -> str | None:
    return "draft" if is_draft else None


def _entry_id(record: Record) -> str | None:
    """Return the id of one of a file's many records, if it has one of its own."""
    if record.keys or (record.kind.format.is_lines and record.kind.id):
        return record.id
    return None


def _lost_field(loss: Loss) -> str:
    """Return the field that a loss is about, named as in a `FieldEdit`."""
    if isinstance(loss, FieldChanged):
        return dotted(loss.difference.keys)
    if isinstance(loss, ItemLost):
        return dotted(loss.keys)
    return TEXT


def _all_edits(old: Record, new: Record) -> list[FieldEdit]:
    """Return the fields and the prose that differ between two versions of a record."""
    edits = []
    if not is_unreadable(old) and not is_unreadable(new):
        edits = field_edits(old.data or {}, new.data or {})
    has_text = new.kind.format.has_prose or new.kind.format is formats.TEXT
    if has_text and not is_same_markdown(body(old), body(new)):
        edits.append(FieldEdit(TEXT, one_line(body(old)), one_line(body(new))))
    return edits


def _line_counts(state: State, file: File | None) -> Counter[bytes]:
    """Count the lines of a file that has an entry on each line. Any other file has none."""
    if file is None or not file.kind.format.is_lines:
        return Counter()
    return Counter(line for _, line in raw_lines(state, file))


def _entries_in(state: State, file: File, known_lines: Counter[bytes] | None = None) -> list[Record]:
    """Return a file's entries. The `known_lines`, which its other version has too, are not parsed."""
    if not file.kind.format.is_lines:
        return list(items_in(state, file))
    to_skip = Counter(known_lines)
    reader = LineReader(state, file)
    entries: list[Record] = []
    for number, line in raw_lines(state, file):
        if to_skip[line] > 0:
            to_skip[line] -= 1
            continue
        entry = reader.entry((number, line))
        if file.kind.records and not is_unreadable(entry):
            entries += entry.items
        else:
            entries.append(entry)
    return entries


def _has_unreadable_part(state: State, file: File, new_entries: list[Record]) -> bool:
    """Return whether a file of many cannot be read as a whole, or has an unreadable line that is new."""
    if not file.kind.format.is_lines:
        return is_unreadable(state.read(file))
    if new_entries:
        return any(is_unreadable(entry) for entry in new_entries)
    # A file of lines that cannot be decoded at all gives one record, which stands for the whole.
    first = next(state.records(file), None)
    return first is not None and is_unreadable(first)
