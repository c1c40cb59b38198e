"""The fields and links that name something: what each could name, where it leads, and what leads here."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lsprotocol import types as lsp

from lorelint.documents.links import Link
from lorelint.documents.text import composed
from lorelint.documents.values import is_own
from lorelint.model import KeyPath, Place, Span
from lorelint.records.index import linking_files, referrers
from lorelint.records.kinds import Kind
from lorelint.records.record import File, Record
from lorelint.records.references import Records, names_in, spec_at, target_at, target_of
from lorelint.records.state import State
from lorelint.server.body_links import link_under, links_of
from lorelint.server.editor_support import KeyReference, editor_supports
from lorelint.server.session import OpenFile
from lorelint.server.words import Word, word_at, words
from lorelint.settings import ReferenceSpec
from lorelint.sources.snapshot import Entry


class Destination(NamedTuple):
    """A file, or in it the key at `keys`, one `record` of many, or the heading at `offset`."""

    path: str
    keys: KeyPath = ()
    record: Record | None = None
    offset: int = 0

    def is_same_as(self, other: "Destination") -> bool:
        """Return whether both are one place, even if its record was read twice."""
        if (self.path, self.keys, self.offset) != (other.path, other.keys, other.offset):
            return False
        if self.record is None or other.record is None:
            return self.record is other.record
        return self.record.position == other.record.position


class Name(NamedTuple):
    """A stretch of a file that names something, and where it leads."""

    span: Span
    destination: Destination


# Where a name leads


def _key_reference(state: State, kind: Kind) -> KeyReference | None:
    """Return which fields of a kind name keys in their own file, from the first pack that knows of any."""
    for support in editor_supports(state):
        reference = support.key_reference(kind)
        if reference:
            return reference
    return None


def mapping_named_by(word: Word, state: State, kind: Kind) -> KeyPath | None:
    """Return the mapping in the same file whose keys a word names, if the word stands in such a field."""
    if word.role == "key":
        return None
    reference = _key_reference(state, kind)
    if reference and any(field.names(word.keys) for field in reference.fields):
        return reference.mapping
    return None


def _is_key_in(word: Word, mapping: KeyPath) -> bool:
    """Return whether a word is a key of a mapping, other than one of the writer's own `x-` keys."""
    return word.role == "key" and word.keys == mapping and not is_own(word.text)


def reference_spec_of(word: Word, kind: Kind) -> ReferenceSpec | None:
    """Return the declaration of the reference that a word is, if it is one."""
    if word.role == "key":
        return spec_at(kind, word.full_keys, is_key=True)
    return spec_at(kind, word.keys)


def possible_names(document: OpenFile, word: Word, other_words: list[Word]) -> Sequence[str]:
    """Return what a word could name, the likeliest first. `other_words` are the rest of its file."""
    state = document.state
    file = document.file
    mapping = mapping_named_by(word, state, file.kind)
    if mapping is not None:
        return [other.text for other in other_words if _is_key_in(other, mapping)]
    spec = reference_spec_of(word, file.kind)
    if spec is None:
        return []
    target = target_of(spec)
    names = target.values(file.path, state)
    for support in editor_supports(state):
        names = support.names_to_offer(names, target, file, state)
    return names


def _record_destination(record: Record) -> Destination:
    """Return the place of a record, which is the whole file if that holds no other."""
    if record.keys or record.kind.format.is_lines:
        return Destination(record.path, record=record)
    return Destination(record.path)


def follow(state: State, file: File, word: Word, value: str) -> Destination | None:
    """Return where a value would lead if it stood in a word's place."""
    value = composed(value)
    mapping = mapping_named_by(word, state, file.kind)
    if mapping is not None:
        return Destination(file.path, keys=(*mapping, value))
    spec = reference_spec_of(word, file.kind)
    if spec is None:
        return None
    target = target_of(spec).narrowed(value, state)
    if isinstance(target, Records):
        record = state.record(target.collection, value)
        if record is None:
            return None
        return _record_destination(record)
    path = target.path_of(value, file.path, state)
    if not path:
        return None
    for support in editor_supports(state):
        path = support.file_to_open(path, state)
    if state.entry(path) is not Entry.FILE:
        return None
    return Destination(path)


def _parts_of(word: Word, kind: Kind) -> list[tuple[Span, str]]:
    """Return the span in the file and the text of each name in a word, which may hold several."""
    text = word.text
    spec = reference_spec_of(word, kind)
    if spec is None:
        return [(word.span, text)]
    # Past an escape, offsets in the text are not those in the file.
    has_escapes = not word.typed.startswith(word.quote + text)
    parts = []
    for start, end in names_in(text, spec):
        if has_escapes or end - start == len(text):
            span = word.span
        else:
            span = (word.text_start + start, word.text_start + end)
        parts.append((span, text[start:end]))
    return parts


def _follow_link(link: Link, state: State, source: str) -> Destination | None:
    """Return the heading, or else the file, that a link in the file `source` leads to."""
    path = state.link_targets.of(link, source)
    if not path or state.entry(path) is not Entry.FILE:
        return None
    if link.fragment:
        headings = state.link_targets.headings(path)
        if headings:
            return Destination(path, offset=headings.find(link.fragment, link.is_wiki) or 0)
    return Destination(path)


def name_under(document: OpenFile, offset: int) -> Name | None:
    """Return the link or the reference at the cursor, if it leads somewhere."""
    link = link_under(document, offset)
    if link:
        destination = _follow_link(link, document.state, document.file.path)
        if destination is None:
            return None
        return Name(link.span, destination)
    word = word_at(document.text, document.file.kind.format, offset)
    if word is None:
        return None
    parts = _parts_of(word, document.file.kind)
    for (start, end), value in parts:
        # With one name in the word, the cursor may be on its quotes or brackets too.
        if len(parts) == 1 or start <= offset <= end:
            destination = follow(document.state, document.file, word, value)
            if destination:
                return Name((start, end), destination)
    return None


def _span_of_id(record: Record) -> Span:
    """Return where a record's id, or else the whole record, stands in the record's text."""
    keys: KeyPath = ()
    if record.kind.id:
        keys, _ = next(record.kind.id.values(record.data), ((), None))
    return record.span(Place(keys)) or (0, 0)


def _locations(document: OpenFile, destination: Destination) -> list[lsp.Location]:
    """Return a destination as the editor counts places. A key may be missing, or be there twice."""
    content = document.project.content(destination.path)
    if destination.record:
        start, end = _span_of_id(destination.record)
        # The text of a record that is one line of its file starts at that line.
        text_start, _ = content.line(destination.record.line - 1)
        spans = [(text_start + start, text_start + end)]
    elif destination.keys:
        all_words = words(content.text, document.file.kind.format)
        spans = [word.span for word in all_words if word.role == "key" and word.full_keys == destination.keys]
    else:
        spans = [(destination.offset, destination.offset)]
    uri = document.project.uri(destination.path)
    return [lsp.Location(uri, content.range(span)) for span in spans]


def definition(document: OpenFile, offset: int) -> list[lsp.Location]:
    """Return where the name at the cursor leads."""
    name = name_under(document, offset)
    if name is None:
        return []
    return _locations(document, name.destination)


# What leads to a place


def _record_around(document: OpenFile, word: Word | None, line_number: int) -> Record | None:
    """Return the record that the cursor is in, if its file holds many. Lines count from 0."""
    file = document.file
    if not file.kind.collection:
        return None
    keys: KeyPath = ()
    if word:
        keys = (*word.keys, word.text)
    for record in document.state.records(file):
        if record.keys and keys[: len(record.keys)] == record.keys:
            return record
        if file.kind.format.is_lines and not record.items and record.line == line_number + 1:
            return record
    return None


def _heading_or_file(document: OpenFile, line_number: int) -> Destination:
    """Return the heading on a line. A title, like any other line, stands for the whole file."""
    path = document.file.path
    headings = document.state.link_targets.headings(path)
    if headings:
        start, end = document.content.line(line_number)
        for heading in headings.all:
            if heading.level > 1 and start <= heading.offset <= end:
                return Destination(path, offset=heading.offset)
    return Destination(path)


def _is_dangling(document: OpenFile, word: Word) -> bool:
    """Return whether a word is the value of a reference, and names nothing."""
    if word.role == "key":
        return False
    target = target_at(document.file.kind, word.keys)
    return target is not None and not target.exists(word.text, document.file.path, document.state)


def _destination_asked_about(document: OpenFile, offset: int) -> Destination | None:
    """Return what the name at the cursor leads to, or else the key, record, heading or file that is there."""
    name = name_under(document, offset)
    if name:
        return name.destination
    word = word_at(document.text, document.file.kind.format, offset)
    if word and _is_dangling(document, word):
        return None
    key_reference = _key_reference(document.state, document.file.kind)
    if word and key_reference and _is_key_in(word, key_reference.mapping):
        return Destination(document.file.path, keys=word.full_keys)
    line_number = document.content.position(offset).line
    record = _record_around(document, word, line_number)
    if record:
        return _record_destination(record)
    return _heading_or_file(document, line_number)


def _references_to(destination: Destination, state: State, file: File, text: str) -> Iterator[Span]:
    """Yield the span of each name in a file's fields that leads to a destination."""
    for word in words(text, file.kind.format):
        for span, value in _parts_of(word, file.kind):
            named = follow(state, file, word, value)
            if named and named.is_same_as(destination):
                yield span


def _links_to(destination: Destination, state: State, file: File, text: str) -> Iterator[Span]:
    """Yield the span of each link in a file that leads to a heading, or to a file or any heading in it."""
    for link in links_of(text, file.kind):
        if state.link_targets.of(link, file.path) != destination.path:
            continue
        if not destination.offset or _follow_link(link, state, file.path) == destination:
            yield link.span


def _referring_files(document: OpenFile, destination: Destination) -> dict[str, File]:
    """Return the files whose fields may name a destination, by path."""
    if destination.keys:
        files = [document.file]
    else:
        files = list(referrers(document.state, document.state.folder_unit_of(destination.path)))
    return {file.path: file for file in files if file.entry is Entry.FILE}


def references(document: OpenFile, offset: int, with_declaration: bool) -> list[lsp.Location]:
    """Return every reference and link to what is at the cursor, or else to this file."""
    state = document.state
    destination = _destination_asked_about(document, offset)
    if destination is None:
        return []
    locations = []
    if with_declaration:
        locations += _locations(document, destination)
    files_with_references = _referring_files(document, destination)
    files_with_links = {}
    # A link can lead only to a file or a heading.
    if not destination.keys and not destination.record:
        files_with_links = linking_files(state)
    for path in sorted(files_with_references.keys() | files_with_links.keys()):
        content = document.project.content(path)
        spans: list[Span] = []
        if path in files_with_references:
            spans += _references_to(destination, state, files_with_references[path], content.text)
        if path in files_with_links:
            spans += _links_to(destination, state, files_with_links[path], content.text)
        locations += [lsp.Location(document.project.uri(path), content.range(span)) for span in spans]
    return locations
