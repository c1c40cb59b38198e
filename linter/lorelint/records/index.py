"""Who refers to what, across a whole world."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from lorelint.documents.text import Malformed, composed, decode
from lorelint.model import KeyPath
from lorelint.packs.world.folders import Folder
from lorelint.records.links import has_links, is_markdown, link_key, search_word, searchable
from lorelint.records.record import File, Record
from lorelint.records.references import Reference, references
from lorelint.records.state import State
from lorelint.sources.snapshot import Entry, entry_at, within


def _may_name(state: State, file: File, npc: str) -> bool:
    """A name beyond ASCII may be in another normal form, and any may be escaped or in another encoding."""
    if file.kind.collection or file.entry is not Entry.FILE or not npc.isascii():
        return True
    try:
        raw = state.snapshot.read(file.path)
    except Malformed:
        return True
    return npc.encode() in raw or b"\\" in raw or b"\0" in raw


def referrers(state: State, about: Folder | None) -> Iterator[File]:
    """The files that can hold references, less those that surely have none into the folder `about`."""
    for unit in state.units:
        for file in unit.files:
            if file.kind.references and (not about or unit is about or _may_name(state, file, about.id)):
                yield file


def linking_files(state: State) -> dict[str, File]:
    """The files whose links count, by path."""
    files = (file for catalog in state.catalogs.values() for file in catalog.files.values())
    return {file.path: file for file in files if has_links(file.kind) and file.entry is Entry.FILE}


class ReferenceIndex:
    """The references in fields, and the links in bodies.

    It reads the `referrers` once. `damaged` are the records whose references cannot all be read.
    """

    def __init__(self, state: State, about: Folder | None = None) -> None:
        self._state = state
        self._by_path: dict[str, list[Reference]] = {}
        self._fields: set[tuple[str, KeyPath]] = set()
        self.damaged: list[Record] = []
        self.pathless: list[Reference] = []
        """The references that name something of which no one can say where it would be."""
        self._values: set[tuple[str, str]] = set()
        for record in (record for file in referrers(state, about) for record in state.records(file)):
            if record.is_damaged:
                self.damaged.append(record)
            for reference in references(record, invalid_too=True):
                self._fields.add((record.path, (*record.keys, *reference.keys)))
                self._values.add((record.path, reference.value))
                if (path := reference.path_in(state)) is not None:
                    self._by_path.setdefault(composed(path), []).append(reference)
                else:
                    self.pathless.append(reference)

    def to(self, path: str) -> list[Reference]:
        """The references that lead to a file, or to an NPC's folder."""
        return self._by_path.get(composed(path), [])

    def into(self, folder: str) -> Iterator[tuple[str, Reference]]:
        """The references that lead to a folder or to anything in it, each with the path that it leads to."""
        folder = composed(folder)
        for path, found in self._by_path.items():
            if within(path, folder):
                yield from ((path, reference) for reference in found)

    def is_reference(self, path: str, keys: KeyPath) -> bool:
        """Whether the settings say what a field names."""
        return (path, keys) in self._fields

    def has_reference(self, path: str, value: str) -> bool:
        """Tell whether a file has this value in a field of which the settings say what it names."""
        return (path, value) in self._values

    @cached_property
    def pages(self) -> set[str]:
        """The paths of all Markdown files that are not excluded, in a collection or not."""
        state = self._state
        paths = {path for path in state.link_targets.paths if is_markdown(path)}
        paths.update(linking_files(state))
        included = (path for path in paths if not state.config.excludes(path))
        return {path for path in included if entry_at(state.snapshot, path) is Entry.FILE}

    @cached_property
    def _linking_texts(self) -> dict[str, str]:
        """The `searchable` text of each page that can be read and may have a link."""
        found = {}
        for path in sorted(self.pages):
            with suppress(Malformed), self._state.snapshot.open(path) as stream:
                raw = stream.read()
                if b"[" in raw or b"<" in raw:
                    found[path] = searchable(decode(raw, len(raw)))
        return found

    @property
    def pages_with_links(self) -> Iterable[str]:
        return self._linking_texts.keys()

    def linking(self, paths: Iterable[str]) -> list[str]:
        """List the pages with a link that may lead elsewhere if something comes or goes at these paths."""
        words = {search_word(link_key(path)) for path in paths}
        return [path for path, text in self._linking_texts.items() if any(word in text for word in words)]

    def note_text(self, page: str, text: str) -> None:
        """Take note of the text that a page has since its links were rewritten."""
        self._linking_texts[page] = searchable(text)
