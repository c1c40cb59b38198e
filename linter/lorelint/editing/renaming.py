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
from lorelint.records.references import Records, Reference, retargeted
from lorelint.records.units import Unit
from lorelint.sources.snapshot import Entry, entry_at, parent, walk, with_parents, within


class Renamer:
    """Looks through the project once, however many things are renamed. Each rename is whole or refused.

    `about` is the one folder unit in which all of them lie, if there is one.
    """

    def __init__(self, workspace: Workspace, about: Unit | None = None) -> None:
        self.workspace = workspace
        self.state = workspace.state
        self._about = about

    @cached_property
    def index(self) -> ReferenceIndex:
        """The references as they were before any of the renames."""
        return ReferenceIndex(self.state, self._about)

    def move(self, old: str, new: str, ids: Mapping[str, str] | None = None) -> None:
        """Move a file or a folder. `ids` has its record's new id, by collection, if that changes too."""
        workspace = self.workspace
        contents = workspace.edited(self._reference_edits(old, new, ids or {}), names_files=True)
        contents.update(self._relinked_pages(old, new, contents))
        workspace.move(old, new)
        for path, content in contents.items():
            workspace.put(workspace.current_path(path), content)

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
            target = reference.target.narrowed(reference.value, self.state)
            value = target.value_of(new + path[len(composed(old)) :], reference.value)
            if isinstance(target, Records):
                value = ids.get(target.collection, value)
            if value is None:
                raise Refused(
                    f"`{dotted(reference.keys)}` in {reference.record.path} names {path}, and has no way to "
                    f"name it at {new}. Change that field's `references` in the settings first."
                )
            if composed(value) != reference.value:
                changes.setdefault(reference.record, []).append((reference, value))
        return {record: retargeted(record_changes) for record, record_changes in changes.items()}

    def _pages_affected(self, old: str, new: str) -> list[str]:
        """List the pages that move, and those that may link to something that comes or goes."""
        workspace = self.workspace
        # The new path, and each folder that the move makes on the way to it.
        affected = {path for path in with_parents([new]) if entry_at(workspace.overlay, path) is None}
        affected.add(old)
        if entry_at(workspace.overlay, old) is Entry.FOLDER:
            affected.update(path for path, _ in walk(workspace.overlay, old))
        # A folder goes with its last file.
        folder = parent(old)
        while folder and not within(new, folder) and len(workspace.overlay.list(folder)) == 1:
            affected.add(folder)
            folder = parent(folder)
        pages = set(self.index.linking(affected))
        pages.update(
            page for page in self.index.pages_with_links if within(workspace.current_path(page), old)
        )
        if is_markdown(old) and workspace.config.excludes(old):
            pages.add(old)  # Even an excluded page takes its own links along.
        return sorted(pages)

    def _relinked_pages(self, old: str, new: str, edited: Mapping[str, bytes]) -> dict[str, bytes]:
        """Work out the new bytes of each page whose links must change, on top of what is `edited`."""
        workspace = self.workspace
        relinker = Relinker(workspace.overlay, old, new)
        contents = {}
        texts = {}
        for source in self._pages_affected(old, new):
            path = workspace.current_path(source)
            raw = edited.get(path) or workspace.content(path)
            try:
                text = decode(raw, len(raw))
            except Malformed:
                continue  # It cannot be edited. `Leftovers` lists what it still points at.
            relinked = relinker.page(path, text, partial(self.index.is_reference, source))
            if relinked != text:
                contents[path] = encode_like(raw, relinked)
                texts[source] = relinked
        for source, text in texts.items():
            self.index.note_text(source, text)
        return contents
