"""Fills the gaps that a commit left, by adding alone."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from lorelint.changes.growth import survives
from lorelint.changes.losses import Changed, EntryLost, FieldChanged, ItemLost, Loss, PassageLost, Unreadable
from lorelint.changes.restoring.gaps import Gap, Passages, Since
from lorelint.changes.restoring.reinserting import (
    clashes,
    with_lost_lines,
    with_lost_passages,
    with_lost_values,
)
from lorelint.changes.versions import body, is_blank, raw_bytes, read_leniently
from lorelint.documents.text import squeezed
from lorelint.documents.values import ABSENT
from lorelint.editing.events import Event
from lorelint.editing.workspace import Workspace
from lorelint.groups import grouped
from lorelint.model import Refused, dotted
from lorelint.records.record import Record
from lorelint.slugs import free_name
from lorelint.sources.snapshot import Entry, base_name, entry_at, parent
from lorelint.wording import counted, listed, spelled

_OVERWRITES = "Putting it back would overwrite what is there now."
_ID_TAKEN = "Its id is in use, so putting it back would overwrite what is there now."
_GONE = "Its file is gone. First restore what later commits lost."
_Addition = tuple[Sequence[Loss], Callable[[], None]]


def _text_of(record: Record) -> str:
    if not record.keys:
        return record.text
    _, value, is_block = record.nodes()[()]
    return record.text[slice(*(record.extent() if is_block else value))]


def _not_restored(path: str, loss: Loss, why: str) -> Event:
    """Tells of a loss, with the old text."""
    old = loss.old
    field, text = "", _text_of(old)
    match loss:
        case FieldChanged(difference=(keys, was, _)):
            field, text = dotted(keys), "(not there)" if was is ABSENT else spelled(was)
        case ItemLost(keys=keys, item=was) | Unreadable(keys=keys, held=was) if keys:
            field, text = dotted(keys), spelled(was)
        case PassageLost(text=passage) if not old.is_damaged:
            text = passage
    return Event("not-restored", path, old.label or "", field, before=text, detail=why)


def _noun(loss: Loss) -> tuple[str, str]:
    match loss:
        case EntryLost(old):
            return ("record", "records") if old.kind.collection else ("entry", "entries")
        case ItemLost(old, keys=keys) if not old.kind.collection:
            return ("wound", "wounds") if keys[-1] == "wounds" else ("growth", "growths")
        case ItemLost():
            return "item of a list", "items of lists"
    return "passage", "passages"


def _put_back_file(workspace: Workspace, since: Since, gap: Gap) -> None:
    old, path = gap.harm.old, gap.path
    if old.entry is not Entry.FILE:
        raise Refused(f"It was {old.entry.value}, which lorelint does not make.")
    if not is_blank(workspace.overlay, path):
        if old.kind.name == "memory" and workspace.is_taken(path):
            folder, stem = parent(path), base_name(path).removesuffix(".md")
            path = f"{folder}/{free_name(stem, lambda name: workspace.is_taken(f'{folder}/{name}'), 2)}"
        workspace.claim(path)
    with since.change.base.snapshot.open(old.path) as stream:
        workspace.put(path, stream.read())
    workspace.events.append(
        Event("restored", path, before=old.path, after=path if path != gap.path else None)
    )


def _put_back_passages(workspace: Workspace, since: Since, gap: Gap, passages: Passages) -> None:
    old_content = raw_bytes(since.change.base, gap.harm.old) or b""
    workspace.put(gap.path, with_lost_passages(old_content, workspace.content(gap.path), passages))


def _readable(workspace: Workspace, gap: Gap) -> Record:
    new = workspace.read(gap.path, gap.harm.old.kind)
    if new.has_fault("unreadable-file"):
        raise Refused("The file cannot be read. Mend it first.")
    return new


def _put_back_values(
    workspace: Workspace, since: Since, gap: Gap, losses: list[EntryLost | ItemLost]
) -> None:
    old = read_leniently(since.change.base, gap.harm.old)
    if isinstance(losses[0], ItemLost) and not losses[0].old.keys:
        old = losses[0].old  # Of a broken file, this is the part that could be read.
    is_untouched_since = workspace.content(gap.path) == _content_after(since, gap)
    workspace.rewrite(gap.path, with_lost_values(since, old, _readable(workspace, gap), losses))
    old_content = raw_bytes(since.change.base, gap.harm.old)
    if is_untouched_since and old_content and _differs_in_layout_alone(workspace, gap, old_content):
        workspace.put(gap.path, old_content)


def _content_after(since: Since, gap: Gap) -> bytes | None:
    """Return the file as the commit left it."""
    return raw_bytes(since.after, gap.harm.new) if isinstance(gap.harm, Changed) else None


def _differs_in_layout_alone(workspace: Workspace, gap: Gap, old_content: bytes) -> bool:
    """Tell whether a file has its old values and body again, and no character that it did not have then."""
    kind = gap.harm.old.kind
    old = workspace.config.reader(kind).content(gap.path, base_name(gap.path), old_content)
    new = workspace.read(gap.path, kind)
    if old.data is None or old.data != new.data:
        return False
    if kind.format.has_prose and body(old) != body(new):
        return False
    return survives(squeezed(new.text), squeezed(old.text))


def _put_back_lines(workspace: Workspace, since: Since, gap: Gap, losses: list[EntryLost]) -> None:
    lost = [loss.old for loss in losses]
    workspace.put(gap.path, with_lost_lines(since, gap.harm.old, workspace.content(gap.path), lost))


def _put_back_in_line(workspace: Workspace, since: Since, losses: list[ItemLost]) -> None:
    old, new = losses[0].old, losses[0].new
    lines, text = workspace.content(new.path).split(b"\n"), with_lost_values(since, old, new, losses)
    lines[new.line - 1] = lines[new.line - 1].replace(new.text.encode(), text.encode())
    workspace.put(new.path, b"\n".join(lines))


def _additions(workspace: Workspace, since: Since, gap: Gap, losses: list[Loss]) -> Iterator[_Addition]:
    """Yield the ways to add a file's lost parts, each with the losses that it makes good."""
    kind = gap.harm.old.kind
    entries = [loss for loss in losses if isinstance(loss, EntryLost)]
    items = [loss for loss in losses if isinstance(loss, ItemLost) and loss.new.path == gap.path]
    if kind.format.is_lines:
        for same_line in grouped(items, lambda loss: loss.old.position).values():
            yield same_line, partial(_put_back_in_line, workspace, since, same_line)
        if not kind.records:
            yield entries, partial(_put_back_lines, workspace, since, gap, entries)
        return
    values: list[EntryLost | ItemLost] = [*entries, *items]
    yield values, partial(_put_back_values, workspace, since, gap, values)
    if gap.passages:
        yield gap.passages.losses, partial(_put_back_passages, workspace, since, gap, gap.passages)


def _put_back_parts(workspace: Workspace, since: Since, gap: Gap, losses: list[Loss]) -> None:
    is_there = entry_at(workspace.overlay, gap.path) is Entry.FILE
    why = dict.fromkeys(map(id, losses), _OVERWRITES if is_there else _GONE)
    entries = [loss for loss in losses if isinstance(loss, EntryLost)]
    if entries:
        for loss in clashes(since, gap.harm.old._replace(path=gap.path), entries):
            why[id(loss)] = _ID_TAKEN
    addable = [loss for loss in losses if why[id(loss)] != _ID_TAKEN]
    if not is_there:
        # A file of lines can begin again with any of them.
        addable = [loss for loss in addable if isinstance(loss, EntryLost) and not loss.old.keys]
    for covered, add in _additions(workspace, since, gap, addable):
        try:
            if covered:
                add()
            why |= dict.fromkeys(map(id, covered), "")
        except Refused as refusal:
            why |= dict.fromkeys(map(id, covered), str(refusal))
    if back := Counter(_noun(each) for each in losses if not why[id(each)]):
        what = listed([counted(count, *noun) for noun, count in back.items()], "and")
        workspace.events.append(Event("reinserted", gap.path, detail=what))
    workspace.events += dict.fromkeys(
        _not_restored(gap.path, each, why[id(each)]) for each in losses if why[id(each)]
    )


def put_back(workspace: Workspace, since: Since) -> None:
    """`since` leads to the workspace's world."""
    # Files whose own paths are free go first, so that no other takes one as its next free name.
    for gap in sorted(since.gaps(), key=lambda gap: workspace.is_taken(gap.path)):
        if gap.losses is not None and not (gap.was_emptied and is_blank(workspace.overlay, gap.path)):
            _put_back_parts(workspace, since, gap, gap.losses)
            continue
        try:
            _put_back_file(workspace, since, gap)
        except Refused as refusal:
            text = read_leniently(since.change.base, gap.harm.old).text
            workspace.events.append(Event("not-restored", gap.path, before=text, detail=str(refusal)))
