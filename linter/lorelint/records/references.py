"""The values that name something else, and the sorts of thing that they can name."""

import posixpath
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import TYPE_CHECKING, NamedTuple
from unicodedata import normalize

from lorelint import packs
from lorelint.documents.field_path import FieldPath
from lorelint.documents.text import Malformed, composed, spliced
from lorelint.documents.values import KEY, value_at
from lorelint.model import KeyPath, Place, Span
from lorelint.records.kinds import Kind
from lorelint.records.record import Record
from lorelint.regex import regex
from lorelint.settings import Collection, ReferenceSpec
from lorelint.sources.snapshot import Entry, base_name, entry_at, join, parent
from lorelint.wording import Names, command_line, quoted, singular, suggestion

if TYPE_CHECKING:
    from lorelint.changes.change import Change
    from lorelint.records.state import State

# `[[name]]` or `![[name]]`. The group is the name, without outer spaces and without a `#heading` or `|label`.
_WIKILINK = regex(r"!?\[\[\s*+([^\[\]|#]*[^\[\]|#\s])[^\[\]]*\]\]")
_DOUBLE_BRACKETS = regex(r"\[\[[^\[\]]*\]\]")
_WHOLE_NUMBER = regex(r"0|[1-9][0-9]*")


class Dangling(NamedTuple):
    """What to say of a reference that names nothing."""

    message: str
    hint: str
    corrections: Mapping[KeyPath, object] | None = None
    """The new content of the record's fields, as `retargeted` gives it, if it is certain what was meant."""


class Target(ABC):
    """A sort of thing that a value can name. `source` is the path of the file that holds the value."""

    @abstractmethod
    def path_of(self, value: str, source: str, state: "State") -> str | None:
        """Return the path at which the named thing is, or would be, if that can be told."""

    @abstractmethod
    def value_of(self, path: str, was: str = "") -> str | None:
        """Return the value that names the thing at a path, if any can. `was` named it before it was moved."""

    @abstractmethod
    def exists(self, value: str, source: str, state: "State") -> bool:
        """Return whether a value names anything."""

    @abstractmethod
    def values(self, source: str, state: "State") -> Sequence[str]:
        """Return the values that a reference could have, the likeliest first."""

    @abstractmethod
    def affected_names(self, change: "Change") -> Iterable[str]:
        """Return the values that a change may leave dangling or lead elsewhere, or a part of each.

        The gate checks an untouched file only if it holds one of them. Every file holds the empty name.
        """

    @abstractmethod
    def explain_dangling(self, reference: "Reference", state: "State") -> Dangling:
        """Return what to say of a reference whose value names nothing."""

    def record(self, value: str, state: "State") -> Record | None:
        """Return the record that a value names, for a house rule's `find`."""
        return None

    def collections_within(self, state: "State") -> Sequence["Records"]:
        """Return the collections whose records a value can name, if this covers several sorts of thing."""
        return ()

    def narrowed(self, value: str, state: "State") -> "Target":
        """Return the one of the `collections_within` whose record a value names, or else this target."""
        return self


class Files(Target):
    """Files that are named by what stands for `{}` in a pattern of paths."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    def path_of(self, value: str, source: str, state: "State") -> str:
        path = self.pattern.replace("{}", value)
        if ".." in path.split("/"):
            # If this were resolved, a value could name any file at all, and not only one of its kind.
            return path
        return posixpath.normpath(path)

    def value_of(self, path: str, was: str = "") -> str | None:
        """Return what stands for `{}` in a path: `oak` for `trees/oak.md` and `trees/{}.md`, or else None."""
        # The pattern may have `{}` several times, and each stands for the same value.
        fixed_parts = posixpath.normpath(self.pattern).split("{}")
        slot_count = len(fixed_parts) - 1
        value_length = (len(path) - len("".join(fixed_parts))) // slot_count
        start = len(fixed_parts[0])
        value = path[start : start + value_length]
        if value.join(fixed_parts) == path:
            return value
        return None

    def exists(self, value: str, source: str, state: "State") -> bool:
        path = self.path_of(value, source, state)
        # macOS saves accented names in the decomposed form.
        spellings = (path, normalize("NFD", path))
        return any(state.entry(spelling) in (Entry.FILE, Entry.LINK) for spelling in spellings)

    def values(self, source: str, state: "State") -> Sequence[str]:
        return state.file_values(self.pattern)

    def affected_names(self, change: "Change") -> Iterator[str]:
        """Yield the last part of the value that names each touched path where the head has no file."""
        for path in change.touched or ():
            if change.head.entry(path) is not Entry.FILE:
                value = self.value_of(composed(path))
                if value is not None:
                    yield base_name(value)

    def find(self, state: "State") -> Iterator[str]:
        """Yield the values that name a file and hold no `/`."""
        prefix, _, rest = self.pattern.partition("{}")
        suffix = rest.partition("/")[0]
        folder = parent(prefix)
        try:
            names = sorted(state.snapshot.list(folder))
        except Malformed:
            return
        for name in names:
            path = join(folder, name)
            if path.startswith(prefix) and path.endswith(suffix):
                value = path.removeprefix(prefix).removesuffix(suffix)
                if entry_at(state.snapshot, self.path_of(value, "", state)) in (Entry.FILE, Entry.LINK):
                    yield value

    def explain_dangling(self, reference: "Reference", state: "State") -> Dangling:
        value = quoted(reference.value)
        path = self.path_of(reference.value, reference.record.path, state)
        if ".." in path.split("/"):
            message = f"{value} leads out of the folder that it should name a file in"
            hint = "Write the name without `..`."
        elif state.entry(path) is Entry.FOLDER:
            message = f"{value} names {quoted(path, 300)}, which is a folder and not a file"
            hint = "Name a file."
        else:
            message = f"{value} names the file {quoted(path, 300)}, which does not exist"
            hint = "Correct the name, or add that file. One that git ignores does not count."
        prefix, _, suffix = self.pattern.partition("{}")
        # The writer may have given the whole path, `trees/oak.md`, where only `oak` belongs.
        bare_value = reference.value.removeprefix(prefix).removesuffix(suffix)
        if self.exists(bare_value, reference.record.path, state) and not _is_unstaged(reference, state):
            hint = f"Write only {quoted(bare_value, 300)}: the settings add the rest of the path."
            return Dangling(message, hint)
        return with_best_hint(reference, state, message, hint)


class Records(Target):
    """The records of a collection, which are named by their ids."""

    def __init__(self, collection: str) -> None:
        self.collection = collection

    def path_of(self, value: str, source: str, state: "State") -> str | None:
        return state.record_path(self.collection, value)

    def value_of(self, path: str, was: str = "") -> str | None:
        """Return the value as it was, since moving a file does not change a record's id."""
        return was

    def exists(self, value: str, source: str, state: "State") -> bool:
        return state.record_path(self.collection, value) is not None

    def values(self, source: str, state: "State") -> Sequence[str]:
        return state.record_ids(self.collection)

    def record(self, value: str, state: "State") -> Record | None:
        return state.record(self.collection, value)

    def affected_names(self, change: "Change") -> Iterator[str]:
        for record in changed_records(change, self.collection):
            if record.has_unreadable_part:
                yield ""  # A file that cannot be read may hold any id.
            elif record.id is not None:
                yield record.id

    def explain_dangling(self, reference: "Reference", state: "State") -> Dangling:
        noun = singular(self.collection)
        message = f"there is no {noun} {quoted(reference.value)}"
        return with_best_hint(reference, state, message, f"Correct the name, or add that {noun}.")


class NamedFiles(Records):
    """The files of a collection that has no `id`, which are named without their endings."""

    def value_of(self, path: str, was: str = "") -> str | None:
        return posixpath.splitext(base_name(path))[0]


def changed_records(change: "Change", collection: str) -> list[Record]:
    """Return a collection's records that a change adds or removes, and both versions of those it edits."""
    old = _touched_records(change, change.base, collection)
    new = _touched_records(change, change.head, collection)
    return [record for key, record in (old | new).items() if key not in old or key not in new]


def _touched_records(change: "Change", state: "State", collection: str) -> dict[object, Record]:
    """Return the records in a collection's touched files, each under its path, id and content.

    A record that a change leaves alone thus has the same key in the base and in the head.
    """
    catalog = state.catalogs[collection]
    records: dict[object, Record] = {}
    for path in change.touched or ():
        if path in catalog.files:
            for record in catalog.records(catalog.files[path]):
                records[record.path, record.id, repr(record.data)] = record
    return records


def _is_unstaged(reference: "Reference", state: "State") -> bool:
    """Return whether the state is git's index, and the work tree has what a reference names."""
    return state.disk is not None and reference.exists_in(state.disk())


def _same_but_for_case(value: str, known_values: Sequence[str]) -> str | None:
    """Return the one known value that differs from a value only in letter case."""
    # Only `Names` has an index by letter case.
    if not isinstance(known_values, Names):
        return None
    alike = known_values.folded.get(value.casefold(), [])
    # Folding also makes `Maße` and `Masse` alike, which are two words.
    if len(alike) == 1 and alike[0].lower() == value.lower():
        return alike[0]
    return None


def with_best_hint(reference: "Reference", state: "State", message: str, last_resort: str) -> Dangling:
    """Explain a dangling reference by a file that is not staged, or a similar name, or else `last_resort`."""
    if state.disk and _is_unstaged(reference, state):
        path = command_line(reference.path_in(state.disk()) or "")
        return Dangling(message, f"It is written, but not staged. Run `git add {path}`.")
    known_values = reference.target.values(reference.record.path, state)
    meant = _same_but_for_case(reference.value, known_values)
    if meant:
        hint = suggestion(reference.value, [meant], last_resort)
        return Dangling(message, hint, retargeted([(reference, meant)]))
    return Dangling(message, suggestion(reference.value, known_values, last_resort))


def pack_target(word: str) -> Target | None:
    """Return the pack's target that a word stands for, if any does."""
    for entry in packs.ENTRIES:
        # A word in angle brackets is private to a pack's own kinds, so its entry does not list it.
        if word in entry.targets or word.startswith("<"):
            targets = packs.load(entry.name).reference_targets()
            if word in targets:
                return targets[word]
    return None


@cache
def _target(to: str, by_file_name: bool) -> Target:
    """Return the target for a `to` in the settings: a pattern of paths, a pack's word, or a collection."""
    if "{}" in to:
        return Files(to)
    if by_file_name:
        return NamedFiles(to)
    return pack_target(to) or Records(to)


def target_of(spec: ReferenceSpec) -> Target:
    """Return the target that a declaration names. Equal declarations get the same object."""
    return _target(spec.to, spec.by_file_name)


def collection_target(collection: Collection, number: int) -> Records:
    """Return the target for the records of a collection, which has a number among the settings' own."""
    if collection.is_by_file_name:
        return NamedFiles(collection.key(number))
    return Records(collection.key(number))


def spec_at(kind: Kind, keys: KeyPath, is_key: bool = False) -> ReferenceSpec | None:
    """Return the declaration for the value, or the key, at a key path from the top of a kind's files."""
    steps_to_record = kind.records.steps if kind.records else ()
    for field, spec in kind.references.items():
        if field.names_keys == is_key and FieldPath((*steps_to_record, *field.steps)).names(keys):
            return spec
    return None


def target_at(kind: Kind, keys: KeyPath) -> Target | None:
    """Return what the value at a key path names in files of a kind, if it is a reference."""
    spec = spec_at(kind, keys)
    if spec is None:
        return None
    return target_of(spec)


class Reference(NamedTuple):
    """One name in a field of a record."""

    record: Record
    keys: KeyPath
    value: str
    """The name."""
    target: Target
    spec: ReferenceSpec
    written: str
    """The field's whole text, which may hold several names."""
    part: Span
    """Where `value` stands in `written`."""
    is_key: bool
    """Whether `written` is the last of `keys`, and not the value there."""

    def path_in(self, state: "State") -> str | None:
        return self.target.path_of(self.value, self.record.path, state)

    def exists_in(self, state: "State") -> bool:
        return self.target.exists(self.value, self.record.path, state)

    @property
    def place(self) -> Place:
        """The name's place in its record: that of its field, unless it is only a part of the field's text."""
        place = Place(self.keys, "key" if self.is_key else "value")
        if self.value == self.written:
            return place
        field_span = self.record.span(place)
        if field_span is None:
            return place
        offset = self.record.text.find(self.written, *field_span)
        if offset < 0:
            return place  # The text has escapes or line breaks in the file.
        start, end = self.part
        return place._replace(span=(offset + start, offset + end))


def retargeted(changes: Iterable[tuple[Reference, str]]) -> dict[KeyPath, object]:
    """Return the new content of one record's fields, when some of its references get new values.

    A key that is renamed is given by its key path with `KEY` at the end.
    """
    references_by_field: dict[KeyPath, Reference] = {}
    edits_by_field: dict[KeyPath, dict[Span, str]] = {}
    for reference, value in changes:
        field = (*reference.keys, KEY) if reference.is_key else reference.keys
        references_by_field[field] = reference
        edits_by_field.setdefault(field, {})[reference.part] = value
    contents: dict[KeyPath, object] = {}
    for field, reference in references_by_field.items():
        text = spliced(reference.written, edits_by_field[field].items())
        # An id that was written as a number stays one.
        was_number = not reference.is_key and type(value_at(reference.record.data, field)) is int
        if was_number and _WHOLE_NUMBER.fullmatch(text):
            contents[field] = int(text)
        else:
            contents[field] = text
    return contents


def _split(text: str, separator: str) -> Iterator[Span]:
    """Yield the spans between the separators in a text, less their outer spaces."""
    # A separator inside `[[…]]` is part of the name.
    masked = _DOUBLE_BRACKETS.sub(lambda link: "\0" * len(link[0]), text)
    start = 0
    for piece in masked.split(separator):
        end = start + len(piece)
        yield end - len(piece.lstrip()), start + len(piece.rstrip())
        start = end + len(separator)


def _without_brackets(text: str, span: Span, by_file_name: bool) -> Span:
    """Return the span of the name in a piece of text, which is all of it unless it is a wikilink."""
    link = _WIKILINK.fullmatch(text, *span) if "[[" in text else None
    if link is None:
        return span
    start, end = link.span(1)
    if by_file_name:
        # `[[trees/oak.md]]` names the file `oak`.
        start = max(start, text.rfind("/", start, end) + 1)
        if text.endswith(".md", start, end):
            end -= len(".md")
    return start, end


def names_in(text: str, spec: ReferenceSpec) -> Iterator[Span]:
    """Yield the span of each name in a field's text."""
    pieces: Iterable[Span] = [(0, len(text))]
    if spec.split:
        pieces = _split(text, spec.split)
    for piece in pieces:
        start, end = _without_brackets(text, piece, spec.by_file_name)
        name = text[start:end]
        # An empty piece of a list, or an empty id, names nothing and is no mistake.
        if not name and (spec.split or isinstance(target_of(spec), Records)):
            continue
        if not any(fnmatchcase(name, pattern) for pattern in spec.skip):
            yield start, end


def references_at(record: Record, field: FieldPath, spec: ReferenceSpec, data: object) -> Iterator[Reference]:
    """Yield the references in one field. `data` is the record's `data`, or its valid `fields`."""
    target = target_of(spec)
    is_key = field.names_keys
    is_one_name = not spec.split and not spec.skip
    for keys, value in field.values(data):
        if is_one_name and type(value) is str and value and value.isascii() and "[[" not in value:
            # This is nearly every value, and it is much quicker than the general way.
            yield Reference(record, keys, value, target, spec, value, (0, len(value)), is_key)
        elif value is not None:
            text = record.as_text(keys, value)
            # The programs that read a pack's own fields know no wikilinks.
            spans = names_in(text, spec) if spec.is_from_settings else [(0, len(text))]
            for start, end in spans:
                yield Reference(record, keys, text[start:end], target, spec, text, (start, end), is_key)


def references(record: Record, *, invalid_too: bool = False) -> Iterator[Reference]:
    """Yield the references that a record's kind declares, among its valid fields unless `invalid_too`."""
    data = record.data if invalid_too else record.fields
    for field, spec in record.kind.references.items():
        yield from references_at(record, field, spec, data)
