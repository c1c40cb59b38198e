"""The kinds of file. The game's own are declared with the same type as a project's collections."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from lorelint.documents import formats
from lorelint.documents.field_path import FieldPath
from lorelint.documents.formats import Format
from lorelint.documents.text import MAX_BYTES
from lorelint.model import KeyPath
from lorelint.settings import Collection, ReferenceSpec, Settings

SUBJECT, ORIGIN, EVENT = "<subject>", "<origin>", "<event>"
"""What only the game's own fields can name. No collection can have such a name."""


@dataclass(frozen=True, eq=False)
class Kind:
    """A kind of file. Rules pick kinds by `name`."""

    name: str
    format: Format
    files: Callable[[Settings], tuple[str, ...]] = lambda _: ()
    """Patterns from the root. A `Folder` finds its own files, since it reports what lies beside them too."""
    schema: str | None = None
    """The name of a shipped schema, which the settings may replace."""
    without: tuple[str, ...] = ()
    """Fields of the schema that this kind does not have."""
    lenient: tuple[str, ...] = ()
    """Fields that stored files may use in a sense of their own, so a fault there is at most a warning."""
    references: Mapping[FieldPath, ReferenceSpec] = field(default_factory=dict)
    append_only: bool = False
    mutable: tuple[FieldPath, ...] = ()
    grows: tuple[FieldPath, ...] = ()
    policy: str | None = None
    """The name of its policy in `changes/policies`, if `append_only` and `mutable` do not say it all."""
    is_read: bool = True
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
        return self.records is not None or self.format.is_lines

    @property
    def is_one_record(self) -> bool:
        """Whether each of its files is one record of a collection."""
        return bool(self.collection) and not self.holds_many

    def is_called(self, name: str) -> bool:
        """Whether the settings mean this kind by a name: a collection's own, or one such as `memory`."""
        return name == (self.key if self.collection else self.name)

    def is_mutable(self, keys: KeyPath) -> bool:
        return any(path.holds(keys) for path in self.mutable)

    def is_growing(self, keys: KeyPath) -> bool:
        """Whether a key path is one of the fields that may only grow. `a[]` is the list `a`."""
        return any(path.names(keys) for path in self.grows) and isinstance(keys[-1], str)

    def frees_within(self, keys: KeyPath) -> bool:
        """Whether a field that is `mutable`, or that grows, lies inside the group at a key path."""
        return any(path.lies_in(keys) for path in (*self.mutable, *self.grows))


AMENDMENTS = Kind("amendment", formats.JSONL, schema="amendment", append_only=True, policy="log")
UNKNOWN = Kind("unknown", formats.TEXT, is_read=False, findings_are_warnings=True)
"""A text file that a collection matches, in no format that is known."""
SETTINGS = Kind("settings", formats.TEXT, is_read=False)
BLOCKED = Kind("blocked", formats.TEXT, is_read=False)
"""A link, submodule or unreadable folder that stands where content might be."""


def collection_kinds(collection: Collection, number: int) -> dict[str, Kind]:
    """A collection's kind for each file name ending. With a `format`, the ending `""` has one too."""
    kind = Kind(
        "record",
        formats.BY_NAME.get(collection.format or "", formats.TEXT),
        lambda _: collection.patterns,
        references={FieldPath.of(path): naming for path, naming in collection.references.items()},
        append_only=collection.append_only,
        mutable=tuple(map(FieldPath.of, collection.mutable)),
        grows=tuple(map(FieldPath.of, collection.grows)),
        policy="collection",
        collection=collection,
        key=collection.name or f"#{number}",
        records=FieldPath.of(collection.records) if collection.records else None,
        id=FieldPath.of(collection.id) if collection.id else None,
        max_bytes=int(collection.max_size * MAX_BYTES),
    )
    if collection.format:
        return dict.fromkeys(("", *formats.BY_ENDING), kind)
    return {ending: replace(kind, format=format) for ending, format in formats.BY_ENDING.items()}
