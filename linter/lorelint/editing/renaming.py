"""Moves files and folders in a workspace, and carries every reference and link along."""

from collections.abc import Mapping
from functools import cached_property, partial

from lorelint.documents.text import Malformed, composed, decode, encode_like
from lorelint.editing.relinking import Relinker
from lorelint.editing.workspace import Workspace
from lorelint.model import KeyPath, Refused, dotted
from lorelint.records.index import ReferenceIndex
from lorelint.records.links import is_markdown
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
        """Move a file or a folder. `ids` has its record's new id, by collection, if that changes too."""
        workspace = self.workspace
        contents = workspace.edited(self._reference_edits(old, new, ids or {}), names_files=True)
        contents.update(self._relinked_pages(old, new, contents))
        workspace.move(old, new)
        for path, content in contents.items():
            workspace.put(workspace.path_now(path), content)

    def _reference_edits(
        self, old: str, new: str, ids: Mapping[str, str]
    ) -> dict[Record, dict[KeyPath, object]]:
        """Work out the new value of each field that refers to what is moved."""
        if entry_at(self.workspace.overlay, old) is Entry.FOLDER:
            incoming = list(self.index.into(old))
        else:
            incoming = [(composed(old), reference) for reference in self.index.to(old)]
        changes: dict[Record, list[tuple[Reference, str]]] = {}
        for path, reference in incoming:
            value = reference.target.value_of(new + path[len(composed(old)) :], reference.value)
            value = ids.get(reference.naming.to, value)
            if value is None:
                raise Refused(
                    f"`{dotted(reference.keys)}` in {reference.record.path} names {path}, and has no way to "
                    f"name it at {new}. Change that field's `references` in the settings first."
                )
            if composed(value) != reference.value:
                changes.setdefault(reference.record, []).append((reference, value))
        return {record: retargeted(found) for record, found in changes.items()}

    def _relinked_pages(self, old: str, new: str, edited: Mapping[str, bytes]) -> dict[str, bytes]:
        """Work out the new bytes of each page whose links must change, on top of what is `edited`."""
        workspace = self.workspace
        relinker = Relinker(workspace.overlay, old, new)
        old_paths = {old, *(path for path, _ in walk(workspace.overlay, old))}
        new_paths = with_parents(map(relinker.moved, old_paths))
        sources = self.index.linking(with_parents(old_paths) | new_paths)
        if is_markdown(old) and workspace.config.excludes(old):
            sources.append(old)  # Even an excluded page takes its own links along.
        contents = {}
        for source in sources:
            self.index.add_links(source, new_paths)
            path = workspace.path_now(source)
            raw = edited.get(path) or workspace.content(path)
            try:
                text = decode(raw, len(raw))
            except Malformed:
                continue
            relinked = relinker.page(path, text, partial(self.index.is_reference, source))
            if relinked != text:
                contents[path] = encode_like(raw, relinked)
        return contents
