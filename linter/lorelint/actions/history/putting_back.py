"""Fills the gaps that a commit left, by adding alone."""

from collections.abc import Iterator

from lorelint.changes.gaps import Gap, Since
from lorelint.changes.losses import EntryLost, FieldChanged, ItemLost, Loss, Unreadable
from lorelint.changes.reinserting import with_entries
from lorelint.changes.versions import legible
from lorelint.documents.values import ABSENT
from lorelint.editing.events import Event
from lorelint.editing.workspace import Workspace
from lorelint.lore.names import free_name
from lorelint.model import Refused, dotted
from lorelint.records.references import EVENT
from lorelint.sources.snapshot import Entry, base_name, entry_at, parent
from lorelint.wording import spelled

_OVERWRITES = "Putting it back would overwrite what is there now."


def _left(path: str, loss: Loss, why: str) -> Event:
    """Tells of a loss, with the old text."""
    old = loss.old
    field, text = "", old.text[slice(*old.extent())] if old.keys else old.text
    match loss:
        case FieldChanged(difference=(keys, was, _)):
            field, text = dotted(keys), "(not there)" if was is ABSENT else spelled(was)
        case ItemLost(keys=keys, item=was) | Unreadable(keys=keys, held=was) if keys:
            field, text = dotted(keys), spelled(was)
    return Event("not-restored", path, old.label or "", field, before=text, detail=why)


def _file(workspace: Workspace, since: Since, gap: Gap) -> None:
    old, path = gap.outcome.old, gap.path
    if old.entry is not Entry.FILE:
        raise Refused(f"It was {old.entry.value}, which lorelint does not make.")
    if old.kind.name == "memory" and workspace.is_taken(path):
        folder, stem = parent(path), base_name(path).removesuffix(".md")
        path = f"{folder}/{free_name(stem, lambda name: workspace.is_taken(f'{folder}/{name}'), 2)}"
    workspace.claim(path)
    with since.change.base.snapshot.open(old.path) as stream:
        workspace.put(path, stream.read())
    workspace.events.append(
        Event("restored", path, before=old.path, after=path if path != gap.path else None)
    )


def _item(workspace: Workspace, since: Since, gap: Gap, loss: ItemLost) -> None:
    cause = since.change.values_now(EVENT, loss.item["event_ref"], loss.old.path)[0]
    workspace.append_entry(loss.new, loss.keys, loss.item | {"event_ref": cause})


def _parts(workspace: Workspace, since: Since, gap: Gap, losses: list[Loss]) -> Iterator[Event]:
    path, entries = gap.path, [each for each in losses if isinstance(each, EntryLost)]
    is_there = entry_at(workspace.overlay, path) is Entry.FILE
    if entries and (is_there or gap.outcome.old.kind.format.is_lines):
        try:
            content, clashing = with_entries(since, gap.outcome.old, workspace.content(path), entries)
            if len(clashing) < len(entries):
                workspace.put(path, content)
            yield from (_left(path, each, _OVERWRITES) for each in clashing)
        except Refused as refusal:
            yield from (_left(path, each, str(refusal)) for each in entries)
        losses = [each for each in losses if not isinstance(each, EntryLost)]
    for loss in losses:
        try:
            if not is_there:
                raise Refused("A later change removed its file. Restore that first.")
            if not isinstance(loss, ItemLost):
                raise Refused(_OVERWRITES)
            _item(workspace, since, gap, loss)
        except Refused as refusal:
            yield _left(path, loss, str(refusal))


def put_back(workspace: Workspace, since: Since) -> None:
    """`since` leads to the workspace's world."""
    # Files whose own paths are free go first, so that no other takes one as its next free name.
    for gap in sorted(since.gaps(), key=lambda gap: workspace.is_taken(gap.path)):
        if gap.losses is not None:
            workspace.events += list(_parts(workspace, since, gap, gap.losses))
            continue
        try:
            _file(workspace, since, gap)
        except Refused as refusal:
            text = legible(since.change.base, gap.outcome.old).text
            workspace.events.append(Event("not-restored", gap.path, before=text, detail=str(refusal)))
