"""Fills the gaps that a commit left, by adding alone."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from lorelint.changes.growth import survives
from lorelint.changes.losses import Changed, EntryLost, FieldChanged, ItemLost, Loss, PassageLost, Unreadable
from lorelint.changes.restoring.gaps import Gap, GapFinder
from lorelint.changes.restoring.passages import Passages
from lorelint.changes.restoring.reinserting import (
    UNREADABLE,
    with_lost_lines,
    with_lost_passages,
    with_lost_values,
    with_taken_ids,
)
from lorelint.changes.versions import body, is_blank, is_utf16, raw_bytes, read_leniently
from lorelint.documents.text import without_white_space
from lorelint.documents.values import ABSENT
from lorelint.editing.events import Event
from lorelint.editing.workspace import Workspace
from lorelint.groups import grouped
from lorelint.model import KeyPath, Refused, dotted
from lorelint.records.record import Record
from lorelint.sources.snapshot import Entry, base_name, entry_at
from lorelint.wording import counted, listed, spelled

_OVERWRITES = "Putting it back would overwrite what is there now."
_ID_TAKEN = "Its id is in use, so putting it back would overwrite what is there now."
_GONE = "Its file is gone. First restore what later commits lost."


def put_back(workspace: Workspace, finder: GapFinder) -> None:
    """Add to a workspace all that it lacks of a past change's losses, and report the rest in its events."""
    # Files whose own paths are free go first, so that no other takes one as its next free name.
    for gap in sorted(finder.gaps(), key=lambda gap: workspace.is_taken(gap.path)):
        filler = _GapFiller(workspace, finder, gap)
        if gap.losses is None or (gap.was_emptied and is_blank(workspace.overlay, gap.path)):
            filler.put_back_file()
        else:
            filler.put_back_parts(gap.losses)


def _without_rows(content: bytes, rows: frozenset[int]) -> bytes:
    """Return a file's content without some of its lines, and without the blank lines that this doubles."""
    if not rows or is_utf16(content):
        return content
    kept: list[bytes] = []
    for row, line in enumerate(content.splitlines(keepends=True)):
        is_after_break = not kept or not kept[-1].strip()
        is_spare_blank = row - 1 in rows and not line.strip() and is_after_break
        if row not in rows and not is_spare_blank:
            kept.append(line)
    return b"".join(kept)


class _Addition(NamedTuple):
    """A step that adds to a file, and the losses that it makes good."""

    losses: Sequence[Loss]
    add: Callable[[], None]


class _GapFiller:
    """Puts back what one file lacks."""

    def __init__(self, workspace: Workspace, finder: GapFinder, gap: Gap) -> None:
        self._workspace = workspace
        self._finder = finder
        self._gap = gap
        self._base = finder.change.base
        self._old = gap.harm.old
        self._path = gap.path
        self._restorer = finder.restorer(self._old.kind)

    # The whole file

    def put_back_file(self) -> None:
        """Write the whole file as it was, or else report why that cannot be done."""
        try:
            path = self._write_old_file()
        except Refused as refusal:
            text = read_leniently(self._base, self._old).text
            event = Event("not-restored", self._path, before=text, detail=str(refusal))
        else:
            other_path = path if path != self._path else None
            event = Event("restored", path, before=self._old.path, after=other_path)
        self._workspace.events.append(event)

    def _write_old_file(self) -> str:
        """Write the file as it was, and return its path. Refuse if that would overwrite anything."""
        if self._old.entry is not Entry.FILE:
            raise Refused(f"It was {self._old.entry.value}, which lorelint does not make.")
        path = self._path
        if not is_blank(self._workspace.overlay, path):
            path = self._restorer.free_path(path, self._workspace.is_taken)
            self._workspace.claim(path)
        with self._base.snapshot.open(self._old.path) as stream:
            self._workspace.put(path, _without_rows(stream.read(), self._gap.moved_rows))
        return path

    # Its parts

    def put_back_parts(self, losses: list[Loss]) -> None:
        """Add the lost parts to today's file. Report how many came back, and quote each that could not."""
        obstacles = self._add_what_fits(losses)
        restored = Counter(self._noun(loss) for loss in losses if id(loss) not in obstacles)
        if restored:
            counts = [counted(count, *noun) for noun, count in restored.items()]
            self._workspace.events.append(Event("reinserted", self._path, detail=listed(counts, "and")))
        left = [loss for loss in losses if id(loss) in obstacles]
        events = [_not_restored(self._path, loss, obstacles[id(loss)]) for loss in left]
        # Several losses of an unreadable file give one event, since each quotes the whole of it.
        self._workspace.events += dict.fromkeys(events)

    def _add_what_fits(self, losses: list[Loss]) -> dict[int, str]:
        """Put back what can be added, and return the reason why each other loss cannot.

        The reasons are keyed by `id(loss)`, since a loss may not be hashable.
        """
        file_exists = entry_at(self._workspace.overlay, self._path) is Entry.FILE
        usual_obstacle = _OVERWRITES if file_exists else _GONE
        obstacles = {id(loss): usual_obstacle for loss in losses}
        entries = [loss for loss in losses if isinstance(loss, EntryLost)]
        clashes = {
            id(loss) for loss in with_taken_ids(self._finder, self._old._replace(path=self._path), entries)
        }
        obstacles |= dict.fromkeys(clashes, _ID_TAKEN)
        addable = [loss for loss in losses if id(loss) not in clashes]
        if not file_exists:
            # Only a file of lines can begin again, with any of its entries.
            addable = [loss for loss in addable if isinstance(loss, EntryLost) and not loss.old.keys]
        for addition in self._additions(addable):
            try:
                addition.add()
            except Refused as refusal:
                for loss in addition.losses:
                    obstacles[id(loss)] = str(refusal)
            else:
                for loss in addition.losses:
                    obstacles.pop(id(loss), None)
        return obstacles

    def _additions(self, losses: list[Loss]) -> Iterator[_Addition]:
        """Yield the steps that suit these losses and the file's format. Some losses have none."""
        kind = self._old.kind
        entries = [loss for loss in losses if isinstance(loss, EntryLost)]
        items = [loss for loss in losses if isinstance(loss, ItemLost) and loss.new.path == self._path]
        if kind.format.is_lines:
            for same_line in grouped(items, lambda loss: loss.old.position).values():
                yield _Addition(same_line, partial(self._add_within_line, same_line))
            if entries and not kind.records:
                yield _Addition(entries, partial(self._add_lines, entries))
            return
        values: list[EntryLost | ItemLost] = [*entries, *items]
        if values:
            yield _Addition(values, partial(self._add_values, values))
        passages = self._gap.passages
        if passages:
            yield _Addition(passages.losses, partial(self._add_passages, passages))

    def _noun(self, loss: Loss) -> tuple[str, str]:
        """Return what to call one such loss, and several."""
        if isinstance(loss, ItemLost):
            return self._restorer.item_noun(loss)
        if not isinstance(loss, EntryLost):
            return "passage", "passages"
        if loss.old.kind.collection:
            return "record", "records"
        return "entry", "entries"

    def _content(self) -> bytes:
        return self._workspace.content(self._path)

    def _add_lines(self, losses: list[EntryLost]) -> None:
        entries = [loss.old for loss in losses]
        self._workspace.put(self._path, with_lost_lines(self._finder, self._old, self._content(), entries))

    def _add_within_line(self, losses: list[ItemLost]) -> None:
        """Put items back into the lists of the entry on one line."""
        old = losses[0].old
        new = losses[0].new
        text = with_lost_values(self._finder, old, new, losses)
        lines = self._content().split(b"\n")
        row = new.line - 1
        lines[row] = lines[row].replace(new.text.encode(), text.encode())
        self._workspace.put(self._path, b"\n".join(lines))

    def _add_passages(self, passages: Passages) -> None:
        old_content = raw_bytes(self._base, self._old) or b""
        self._workspace.put(self._path, with_lost_passages(old_content, self._content(), passages))

    def _add_values(self, losses: list[EntryLost | ItemLost]) -> None:
        """Put records and items back among a file's fields.

        If that undoes all that the commit did, and nobody has edited the file since, it gets its old bytes
        back.
        """
        first = losses[0]
        if isinstance(first, ItemLost) and not first.old.keys:
            old = first.old  # Of an unreadable file, this is the part that could be read.
        else:
            old = read_leniently(self._base, self._old)
        new = self._workspace.read(self._path, self._old.kind)
        if new.has_fault("unreadable-file"):
            raise Refused(UNREADABLE)
        was_untouched = self._is_as_the_commit_left_it()
        self._workspace.rewrite(self._path, with_lost_values(self._finder, old, new, losses))
        old_content = raw_bytes(self._base, self._old)
        if was_untouched and old_content and self._differs_in_layout_alone(old_content):
            self._workspace.put(self._path, old_content)

    def _is_as_the_commit_left_it(self) -> bool:
        """Return whether the file has not been edited since the commit that caused the loss."""
        harm = self._gap.harm
        return isinstance(harm, Changed) and self._content() == raw_bytes(self._finder.after, harm.new)

    def _differs_in_layout_alone(self, old_content: bytes) -> bool:
        """Return whether the file has its old values and body again, and no character that is new."""
        kind = self._old.kind
        old = self._workspace.config.reader(kind).content(self._path, base_name(self._path), old_content)
        new = self._workspace.read(self._path, kind)
        if old.data is None or old.data != new.data:
            return False
        if kind.format.has_prose and body(old) != body(new):
            return False
        return survives(without_white_space(new.text), without_white_space(old.text))


def _record_text(record: Record) -> str:
    """Return the text of a record, without that of the other records in its file."""
    if not record.keys:
        return record.text
    # The empty key path is the record itself.
    node = record.nodes()[()]
    start, end = record.extent() if node.block else node.value
    return record.text[start:end]


def _not_restored(path: str, loss: Loss, obstacle: str) -> Event:
    """Return an event that quotes what was lost, so that a person can put it back."""
    keys: KeyPath = ()
    match loss:
        case FieldChanged(difference=(keys, value, _)):
            text = "(not there)" if value is ABSENT else spelled(value)
        case ItemLost(keys=keys, item=value) | Unreadable(keys=keys, held_values=value) if keys:
            text = spelled(value)
        case PassageLost() if not loss.old.has_unreadable_part:
            text = loss.text
        case _:
            text = _record_text(loss.old)
    return Event("not-restored", path, loss.old.label or "", dotted(keys), before=text, detail=obstacle)
