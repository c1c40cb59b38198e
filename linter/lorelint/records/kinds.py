"""The kinds of file. A pack declares its own with the same type as a project's collections."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from lorelint.documents import formats
from lorelint.documents.field_path import FieldPath
from lorelint.documents.formats import Format
from lorelint.documents.text import MAX_BYTES
from lorelint.model import KeyPath
from lorelint.settings import Collection, ReferenceSpec, Settings


@dataclass(frozen=True, eq=False)
class Kind:
    """A kind of file: where it is found, how it is read, and what in it may change."""

    name: str
    """What rules and policies select it by. All collections have the name `record`."""
    format: Format
    files: Callable[[Settings], tuple[str, ...]] = lambda _: ()
    """Gives its patterns, from the root. A kind whose unit finds its own files has none."""
    schema: str | None = None
    """The name of a shipped schema, which the settings may replace."""
    without: Mapping[str, str] = field(default_factory=dict)
    """The schema's fields that this kind does not have, each with the message for a file that has it."""
    references: Mapping[FieldPath, ReferenceSpec] = field(default_factory=dict)
    append_only: bool = False
    mutable: tuple[FieldPath, ...] = ()
    grows: tuple[FieldPath, ...] = ()
    is_read: bool = True
    """False if only its path matters, so that its content is not read."""
    collection: Collection | None = None
    key: str = ""
    """What tells a collection from the others: its name, or else its number."""
    records: FieldPath | None = None
    """Where the records stand in a file that holds many."""
    id: FieldPath | None = None
    max_bytes: int = MAX_BYTES
    findings_are_warnings: bool = False
    """Whether a wide pattern may have taken it in by chance, so that its faults are at most warnings."""

    @cached_property
    def holds_many(self) -> bool:
        """Return whether one of its files may hold several records."""
        return self.records is not None or self.format.is_lines

    @property
    def is_one_record(self) -> bool:
        """Return whether each of its files is one record of a collection."""
        return bool(self.collection) and not self.holds_many

    def is_called(self, name: str) -> bool:
        """Return whether a name in the settings means this kind: a collection's `name`, or a pack's kind."""
        if self.collection:
            return name == self.key
        return name == self.name

    def is_mutable(self, keys: KeyPath) -> bool:
        """Return whether a key path is a `mutable` field, or lies inside one."""
        return any(path.holds(keys) for path in self.mutable)

    def is_growing(self, keys: KeyPath) -> bool:
        """Return whether a key path is one of the fields that may only grow. `a[]` is the list `a`."""
        return any(path.names(keys) for path in self.grows) and isinstance(keys[-1], str)

    def has_changeable_field_within(self, keys: KeyPath) -> bool:
        """Return whether a field that is `mutable`, or that grows, lies inside the group at a key path."""
        return any(path.lies_in(keys) for path in (*self.mutable, *self.grows))


AMENDMENTS = Kind("amendment", formats.JSONL, schema="amendment", append_only=True)
UNKNOWN = Kind("unknown", formats.TEXT, is_read=False, findings_are_warnings=True)
"""A text file that a collection matches, in no format that is known."""
SETTINGS = Kind("settings", formats.TEXT, is_read=False)
BLOCKED = Kind("blocked", formats.TEXT, is_read=False)
"""A link, submodule or unreadable folder that stands where content might be."""


@cache
def _with_references(kind: Kind, added: tuple[tuple[str, ReferenceSpec], ...]) -> Kind:
    references = dict(kind.references)
    for path, spec in added:
        references[FieldPath.of(path)] = spec
    return replace(kind, references=references)


def in_project(kind: Kind, settings: Settings) -> Kind:
    """Return a pack's kind with what `[references]` adds to it. Equal settings give the same object.

    So a file's kind may be a copy of the pack's, and is told by its `name`.
    """
    added = settings.references.get(kind.name)
    if not added:
        return kind
    return _with_references(kind, tuple(added.items()))


def _optional_path(text: str | None) -> FieldPath | None:
    if text is None:
        return None
    return FieldPath.of(text)


def collection_kinds(collection: Collection, number: int) -> dict[str, Kind]:
    """Return a collection's kind for each file name ending. With a `format`, the ending `""` has one too."""
    kind = Kind(
        "record",
        formats.BY_NAME.get(collection.format or "", formats.TEXT),
        lambda _: collection.patterns,
        references={FieldPath.of(path): spec for path, spec in collection.references.items()},
        append_only=collection.append_only,
        mutable=tuple(map(FieldPath.of, collection.mutable)),
        grows=tuple(map(FieldPath.of, collection.grows)),
        collection=collection,
        key=collection.key(number),
        records=_optional_path(collection.records),
        id=_optional_path(collection.id),
        max_bytes=int(collection.max_size * MAX_BYTES),
    )
    if collection.format:
        return dict.fromkeys(("", *formats.BY_ENDING), kind)
    return {ending: replace(kind, format=format) for ending, format in formats.BY_ENDING.items()}
