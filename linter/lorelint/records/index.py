"""Finds who refers to what, across a whole state."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from lorelint.documents.text import Malformed, composed, decode
from lorelint.model import KeyPath
from lorelint.records.links import has_links, is_markdown, link_key, search_word, searchable
from lorelint.records.record import File, Record
from lorelint.records.references import Reference, references
from lorelint.records.state import State
from lorelint.records.units import Unit
from lorelint.sources.snapshot import Entry, base_name, entry_at, within


def _may_refer_into(state: State, file: File, folder_name: str) -> bool:
    """Return whether, by its bytes, a file may refer to a folder unit that it is not part of.

    A pack's file can do that only by spelling the folder's name.
    """
    # A name beyond ASCII may be in another normal form.
    if file.kind.collection or file.entry is not Entry.FILE or not folder_name.isascii():
        return True
    try:
        raw = state.snapshot.read(file.path)
    except Malformed:
        return True
    # Any name may be escaped, or in UTF-16.
    return folder_name.encode() in raw or b"\\" in raw or b"\0" in raw


def referrers(state: State, about: Unit | None) -> Iterator[File]:
    """Yield the files that can hold references, skipping those that surely have none into `about`."""
    folder_name = base_name(about.path) if about else ""
    for unit in state.units:
        for file in unit.files:
            if not file.kind.references:
                continue
            if about is None or unit is about or _may_refer_into(state, file, folder_name):
                yield file


def linking_files(state: State) -> dict[str, File]:
    """Return the files whose links are checked, by their paths."""
    files = {}
    for catalog in state.catalogs.values():
        for file in catalog.files.values():
            if has_links(file.kind) and file.entry is Entry.FILE:
                files[file.path] = file
    return files


class ReferenceIndex:
    """The references in fields, and the links in bodies. It reads the `referrers` once."""

    def __init__(self, state: State, about: Unit | None = None) -> None:
        self.unreadable_records: list[Record] = []
        """The records whose references cannot all be read."""
        self.pathless: list[Reference] = []
        """The references that name something of which no one can say where it would be."""
        self._state = state
        self._by_target_path: dict[str, list[Reference]] = {}
        self._fields: set[tuple[str, KeyPath]] = set()
        self._values: set[tuple[str, str]] = set()
        for file in referrers(state, about):
            for record in state.records(file):
                self._add(record)

    def _add(self, record: Record) -> None:
        if record.has_unreadable_part:
            self.unreadable_records.append(record)
        for reference in references(record, invalid_too=True):
            self._fields.add((record.path, (*record.keys, *reference.keys)))
            self._values.add((record.path, reference.value))
            path = reference.path_in(self._state)
            if path is None:
                self.pathless.append(reference)
            else:
                self._by_target_path.setdefault(composed(path), []).append(reference)

    def to(self, path: str) -> list[Reference]:
        """Return the references that lead to exactly this file or folder."""
        return self._by_target_path.get(composed(path), [])

    def into(self, folder: str) -> Iterator[tuple[str, Reference]]:
        """Yield the references that lead to a folder or to anything in it, each after its path."""
        folder = composed(folder)
        for path, incoming in self._by_target_path.items():
            if within(path, folder):
                for reference in incoming:
                    yield path, reference

    def is_reference(self, path: str, keys: KeyPath) -> bool:
        """Return whether a field of a file is declared as a reference."""
        return (path, keys) in self._fields

    def has_reference(self, path: str, value: str) -> bool:
        """Return whether a file has this value in a field that is declared as a reference."""
        return (path, value) in self._values

    @cached_property
    def pages(self) -> set[str]:
        """The paths of all Markdown files that are not excluded, in a collection or not."""
        state = self._state
        paths = {path for path in state.link_targets.paths if is_markdown(path)}
        paths.update(linking_files(state))
        included = [path for path in paths if not state.config.excludes(path)]
        return {path for path in included if entry_at(state.snapshot, path) is Entry.FILE}

    @cached_property
    def _linking_texts(self) -> dict[str, str]:
        """The `searchable` text of each page that can be read and may have a link."""
        texts = {}
        for path in sorted(self.pages):
            with suppress(Malformed), self._state.snapshot.open(path) as stream:
                raw = stream.read()
                # Every link has one of these, in Markdown or in HTML.
                if b"[" in raw or b"<" in raw:
                    texts[path] = searchable(decode(raw, len(raw)))
        return texts

    @property
    def pages_with_links(self) -> Iterable[str]:
        return self._linking_texts.keys()

    def linking(self, paths: Iterable[str]) -> list[str]:
        """List the pages with a link that may lead elsewhere if something comes or goes at these paths."""
        words = {search_word(link_key(path)) for path in paths}
        pages = []
        for page, text in self._linking_texts.items():
            if any(word in text for word in words):
                pages.append(page)
        return pages

    def note_text(self, page: str, text: str) -> None:
        """Take note of the text that a page has since its links were rewritten."""
        self._linking_texts[page] = searchable(text)
