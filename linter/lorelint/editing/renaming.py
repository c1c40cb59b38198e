"""Moves files and folders in a workspace, and carries every reference and link along."""

from functools import cached_property

from lorelint.documents.text import composed, decode, encode_like
from lorelint.editing.events import Event
from lorelint.editing.relinking import Relinker
from lorelint.editing.workspace import Workspace
from lorelint.model import Refused, dotted
from lorelint.records.index import ReferenceIndex
from lorelint.records.record import Record
from lorelint.records.references import Reference, retargeted
from lorelint.records.units import Folder
from lorelint.sources.snapshot import Entry, entry_at, walk, with_parents


class Renamer:
    """Looks through the world once, however many things are renamed. Each renaming is whole or refused.

    `about` is the one folder in which all of them lie, if there is one.
    """

    def __init__(self, workspace: Workspace, about: Folder | None = None) -> None:
        self.workspace, self.world, self._about = workspace, workspace.world, about

    @cached_property
    def index(self) -> ReferenceIndex:
        """The references as they were before any of the renamings."""
        return ReferenceIndex(self.world, self._about)

    def move(self, old: str, new: str) -> None:
        is_folder = entry_at(self.workspace.overlay, old) is Entry.FOLDER
        incoming = (
            self.index.into(old) if is_folder else ((composed(old), each) for each in self.index.to(old))
        )
        changes: dict[Record, list[tuple[Reference, str]]] = {}
        for path, reference in incoming:
            record, keys, was = reference.record, reference.keys, reference.value
            value = reference.target.value_of(new + path[len(composed(old)) :], was)
            if value is None:
                raise Refused(
                    f"`{dotted(keys)}` in {record.path} names {path}, and has no way to name it at {new}. "
                    "Change that field's `references` in the settings first."
                )
            if composed(value) != was:
                changes.setdefault(record, []).append((reference, value))
        contents = self.workspace.edited({record: retargeted(found) for record, found in changes.items()})
        contents |= self._relinked(old, new, contents)
        self.workspace.move(old, new)
        for path, content in contents.items():
            self.workspace.put(self.workspace.path_now(path), content)

    def _relinked(self, old: str, new: str, contents: dict[str, bytes]) -> dict[str, bytes]:
        """What the files whose links must change would hold. `contents` are edits that are yet to be made."""
        workspace, found = self.workspace, dict[str, bytes]()
        if not any(each.links for each in self.world.settings.collections):
            return found
        relinker = Relinker(workspace.overlay, old, new)
        olds = {old, *(path for path, _ in walk(workspace.overlay, old))}
        news = with_parents(map(relinker.moved, olds))
        for source in sorted(self.index.linking(with_parents(olds) | news)):
            path = workspace.path_now(source)
            raw = contents.get(path) or workspace.content(path)
            text = decode(raw, len(raw))
            if (relinked := relinker.relinked(path, text)) != text:
                found[path] = encode_like(raw, relinked)
            self.index.add_links(source, news)
        for path in self.index.unread:
            event = Event("unreadable", path)
            workspace.events += [] if event in workspace.events else [event]
        return found
