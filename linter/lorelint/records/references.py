"""The values that name something else, and what each sort of them leads to."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple, Protocol
from unicodedata import normalize

from lorelint import packs
from lorelint.documents.field_path import FieldPath
from lorelint.documents.text import Malformed, composed, spliced
from lorelint.documents.values import KEY, value_at
from lorelint.model import KeyPath, Place, Span
from lorelint.records.kinds import Kind
from lorelint.records.record import Record
from lorelint.regex import regex
from lorelint.settings import ReferenceSpec
from lorelint.sources.snapshot import Entry, base_name, entry_at, join, parent

if TYPE_CHECKING:
    from lorelint.changes.change import Change
    from lorelint.records.state import State

_WIKILINK = regex(r"!?\[\[\s*+([^\[\]|#]*[^\[\]|#\s])[^\[\]]*\]\]")


class Target(Protocol):
    """A sort of thing that a value can name. `source` is the path of the file that holds the value."""

    def path_of(self, value: str, source: str, state: "State") -> str | None:
        """Where the thing is, or would be if it were there."""

    def value_of(self, path: str, was: str = "") -> str | None:
        """The value that names what is at a path, if one can. `was` named it before it was moved."""

    def exists(self, value: str, source: str, state: "State") -> bool: ...

    def values(self, source: str, state: "State") -> Sequence[str]:
        """The values that a reference could have, the likeliest first."""

    def affected_names(self, change: "Change") -> Iterable[str]:
        """Return the values that a change may leave dangling or lead elsewhere, or a part of each.

        The gate checks an untouched file only if it holds one of them. Every file holds the empty name.
        """


class Files(NamedTuple):
    """What stands for `{}` in a path."""

    pattern: str

    def path_of(self, value: str, source: str, state: "State") -> str:
        path = self.pattern.replace("{}", value)
        # With `..` a value could name any file at all, and not only one of its kind.
        return path if ".." in path.split("/") else posixpath.normpath(path)

    def value_of(self, path: str, was: str = "") -> str | None:
        before, *between, after = posixpath.normpath(self.pattern).split("{}")
        length = (len(path) - len("".join((before, *between, after)))) // (len(between) + 1)
        value = path[len(before) : len(before) + length]
        return value if value.join((before, *between, after)) == path else None

    def exists(self, value: str, source: str, state: "State") -> bool:
        path = self.path_of(value, source, state)
        # macOS saves accented names in the decomposed form.
        return any(state.entry(each) in (Entry.FILE, Entry.LINK) for each in (path, normalize("NFD", path)))

    def values(self, source: str, state: "State") -> Sequence[str]:
        return state.file_values(self.pattern)

    def affected_names(self, change: "Change") -> Iterator[str]:
        for path in change.touched or ():
            if change.head.entry(path) is not Entry.FILE:
                value = self.value_of(composed(path))
                if value is not None:
                    yield base_name(value)

    def find(self, state: "State") -> Iterator[str]:
        """The values that name a file and hold no `/`."""
        before, _, after = self.pattern.partition("{}")
        ending = after.partition("/")[0]
        try:
            names = sorted(state.snapshot.list(parent(before)))
        except Malformed:
            return
        for path in (join(parent(before), name) for name in names):
            if path.startswith(before) and path.endswith(ending):
                value = path[len(before) :].removesuffix(ending)
                if entry_at(state.snapshot, self.path_of(value, "", state)) in (Entry.FILE, Entry.LINK):
                    yield value


class Records(NamedTuple):
    """The id of a record in a collection."""

    collection: str

    def path_of(self, value: str, source: str, state: "State") -> str | None:
        return state.record_path(self.collection, value)

    def value_of(self, path: str, was: str = "") -> str | None:
        return was

    def exists(self, value: str, source: str, state: "State") -> bool:
        return state.record_path(self.collection, value) is not None

    def values(self, source: str, state: "State") -> Sequence[str]:
        return state.record_ids(self.collection)

    def affected_names(self, change: "Change") -> Iterator[str]:
        for record in changed_records(change, self.collection):
            if record.is_damaged:
                yield ""  # A file that cannot be read may hold any id.
            elif record.id is not None:
                yield record.id


def changed_records(change: "Change", collection: str) -> list[Record]:
    """Return the records of a collection that only the base or only the head has, in just that form."""
    old = _touched_records(change, change.base, collection)
    new = _touched_records(change, change.head, collection)
    return [record for key, record in (old | new).items() if key not in old or key not in new]


def _touched_records(change: "Change", state: "State", collection: str) -> dict[object, Record]:
    """Return the records in a collection's touched files, each under its path, id and content."""
    catalog = state.catalogs[collection]
    records: dict[object, Record] = {}
    for path in change.touched or ():
        if path in catalog.files:
            for record in catalog.records(catalog.files[path]):
                records[record.path, record.id, repr(record.data)] = record
    return records


class NamedFiles(Records):
    """The name, less its ending, of a file in a collection that has no `id`."""

    def value_of(self, path: str, was: str = "") -> str | None:
        return posixpath.splitext(base_name(path))[0]


def target_of(naming: ReferenceSpec) -> Target:
    if "{}" in naming.to:
        return Files(naming.to)
    if naming.to == "npc" or naming.to.startswith("<"):
        return packs.load("world").reference_targets()[naming.to]
    return NamedFiles(naming.to) if naming.by_file_name else Records(naming.to)


def naming_at(kind: Kind, keys: KeyPath, is_key: bool = False) -> ReferenceSpec | None:
    """What the value, or the key, at a key path from a file's top names in files of a kind."""
    for field, naming in kind.references.items():
        steps = (*(kind.records.steps if kind.records else ()), *field.steps)
        if field.is_of_keys == is_key and FieldPath(steps).names(keys):
            return naming
    return None


def target_at(kind: Kind, keys: KeyPath) -> Target | None:
    return target_of(naming) if (naming := naming_at(kind, keys)) else None


class Reference(NamedTuple):
    """A `value` that names something. It is the `part` of the text `written` at `keys`, or of its key."""

    record: Record
    keys: KeyPath
    value: str
    target: Target
    naming: ReferenceSpec
    written: str
    part: Span
    is_key: bool

    def path_in(self, state: "State") -> str | None:
        return self.target.path_of(self.value, self.record.path, state)

    def exists_in(self, state: "State") -> bool:
        return self.target.exists(self.value, self.record.path, state)

    @property
    def place(self) -> Place:
        place = Place(self.keys, "key" if self.is_key else "value")
        if self.value != self.written and (span := self.record.span(place)):
            at = self.record.text.find(self.written, *span)
            return place._replace(span=(at + self.part[0], at + self.part[1])) if at >= 0 else place
        return place


def retargeted(changes: Iterable[tuple[Reference, str]]) -> dict[KeyPath, object]:
    """The new content of each field of one record, when some of its references get new values."""
    by_field: dict[tuple[KeyPath, bool], dict[Span, str]] = {}
    held = {}
    for reference, value in changes:
        by_field.setdefault((reference.keys, reference.is_key), {})[reference.part] = value
        held[reference.keys, reference.is_key] = reference
    found: dict[KeyPath, object] = {}
    for (keys, is_key), parts in by_field.items():
        reference = held[keys, is_key]
        text = spliced(reference.written, parts.items())
        is_number = type(value_at(reference.record.data, keys)) is int and re.fullmatch(
            r"0|[1-9][0-9]*", text
        )
        found[(*keys, KEY) if is_key else keys] = int(text) if is_number and not is_key else text
    return found


def names_in(text: str, naming: ReferenceSpec) -> Iterator[Span]:
    """Where the names stand in a field's text."""
    at = 0
    for piece in _pieces(text, naming.split) if naming.split else [text]:
        start, end = at, at + len(piece)
        at = end + len(naming.split or "")
        if naming.split:
            start, end = end - len(piece.lstrip()), start + len(piece.rstrip())
        if link := "[[" in piece and _WIKILINK.fullmatch(text, start, end):
            start, end = link.span(1)
            if naming.by_file_name:
                start = max(start, text.rfind("/", start, end) + 1)
                end -= len(".md") * text.endswith(".md", start, end)
        is_blank = start >= end and (naming.split or isinstance(target_of(naming), Records))
        if not is_blank and not any(fnmatchcase(text[start:end], pattern) for pattern in naming.skip):
            yield start, end


def _pieces(text: str, separator: str) -> Iterator[str]:
    """A separator inside `[[…]]` is part of the name."""
    masked = re.sub(r"\[\[[^\[\]]*\]\]", lambda link: "\0" * len(link[0]), text)
    at = 0
    for piece in masked.split(separator):
        yield text[at : at + len(piece)]
        at += len(piece) + len(separator)


def references_at(
    record: Record, field: FieldPath, naming: ReferenceSpec, data: object
) -> Iterator[Reference]:
    target, is_key = target_of(naming), field.is_of_keys
    is_whole = not (naming.split or naming.skip)
    for outer, held in field.values(data):
        if is_whole and type(held) is str and held and held.isascii() and "[[" not in held:
            yield Reference(record, outer, held, target, naming, held, (0, len(held)), is_key)
            continue
        if held is not None:
            text = record.as_text(outer, held)
            for part in names_in(text, naming):
                yield Reference(record, outer, text[slice(*part)], target, naming, text, part, is_key)


def references(record: Record, *, invalid_too: bool = False) -> Iterator[Reference]:
    """The references that a record's kind declares, among its valid fields unless `invalid_too`."""
    for field, naming in record.kind.references.items():
        yield from references_at(record, field, naming, record.data if invalid_too else record.fields)
