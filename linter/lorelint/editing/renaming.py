"""Moves files and folders in a workspace, and carries every reference and link along."""

from collections.abc import Mapping
from functools import cached_property

from lorelint.documents.text import composed, decode, encode_like
from lorelint.editing.events import Event
from lorelint.editing.relinking import Relinker
from lorelint.editing.workspace import Workspace
from lorelint.model import KeyPath, Refused, dotted
from lorelint.records.index import ReferenceIndex
from lorelint.records.links import links_in_fields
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

    def move(self, old: str, new: str, ids: Mapping[str, str] | None = None) -> None:
        """`ids` has the new id of the file's record, by collection, if that changes with its name."""
        is_folder = entry_at(self.workspace.overlay, old) is Entry.FOLDER
        incoming = (
            self.index.into(old) if is_folder else ((composed(old), each) for each in self.index.to(old))
        )
        changes: dict[Record, list[tuple[Reference, str]]] = {}
        for path, reference in incoming:
            record, keys, was = reference.record, reference.keys, reference.value
            value = reference.target.value_of(new + path[len(composed(old)) :], was)
            value = (ids or {}).get(reference.naming.to, value)
            if value is None:
                raise Refused(
                    f"`{dotted(keys)}` in {record.path} names {path}, and has no way to name it at {new}. "
                    "Change that field's `references` in the settings first."
                )
            if composed(value) != was:
                changes.setdefault(record, []).append((reference, value))
        edits = {record: retargeted(found) for record, found in changes.items()}
        has_links = any(each.links for each in self.world.settings.collections)
        contents = (
            self._with_links(old, new, edits) if has_links else self.workspace.edited(edits, names_files=True)
        )
        self.workspace.move(old, new)
        for path, content in contents.items():
            self.workspace.put(self.workspace.path_now(path), content)

    def _with_links(self, old: str, new: str, edits: dict[Record, dict[KeyPath, object]]) -> dict[str, bytes]:
        """What each file would hold with these edits of its fields, and with its links carried along."""
        workspace, index = self.workspace, self.index
        relinker = Relinker(workspace.overlay, old, new)
        olds = {old, *(path for path, _ in walk(workspace.overlay, old))}
        news = with_parents(map(relinker.moved, olds))
        files = {workspace.path_now(file.path): file for file in index.linking(with_parents(olds) | news)}
        for path, file in files.items():
            index.add_links(file.path, news)
            record = workspace.read(path, file.kind)
            for keys, text, _ in links_in_fields(record.data):
                if not index.is_reference(file.path, keys) and (now := relinker.field(path, text)) != text:
                    edits.setdefault(record, {})[keys] = now
        contents = workspace.edited(edits, names_files=True)
        for path in files:
            raw = contents.get(path) or workspace.content(path)
            text = decode(raw, len(raw))
            if (now := relinker.body(path, text)) != text:
                contents[path] = encode_like(raw, now)
        for path in index.unread:
            self.note_unreadable(path)
        return contents

    def note_unreadable(self, path: str) -> None:
        """Tells, once, of a file that may hold the old name unseen."""
        if (event := Event("unreadable", path)) not in self.workspace.events:
            self.workspace.events.append(event)
