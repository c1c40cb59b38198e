"""The kinds of file. The game's own are declared with the same type as a project's collections."""

import glob
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from lorelint.documents import formats
from lorelint.documents.field_path import FieldPath
from lorelint.documents.formats.format import Format
from lorelint.model import KeyPath
from lorelint.settings import Collection, Settings
from lorelint.sources.snapshot import join


class Lore(Enum):
    """What only the game's own fields can refer to."""

    SUBJECT = auto()
    ORIGIN = auto()
    EVENT = auto()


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
    references: Mapping[FieldPath, Lore | str] = field(default_factory=dict)
    append_only: bool = False
    mutable: tuple[FieldPath, ...] = ()
    policy: str | None = None
    """The name of its policy in `changes/policies`, if `append_only` and `mutable` do not say it all."""
    may_run_together: bool = False
    """Whether engines are known to write several into one file."""
    is_read: bool = True
    collection: Collection | None = None

    def is_mutable(self, keys: KeyPath) -> bool:
        return any(path.holds(keys) for path in self.mutable)


def _in_world(pattern: str) -> Callable[[Settings], tuple[str, ...]]:
    return lambda settings: (join(glob.escape(settings.world), pattern),)


def _references(targets: Mapping[str, Lore | str]) -> dict[FieldPath, Lore | str]:
    return {FieldPath.of(path): target for path, target in targets.items()}


_EVENTS = _references({"lived.wounds[].event_ref": Lore.EVENT, "lived.growth[].event_ref": Lore.EVENT})

MEMORY = Kind(
    "memory",
    formats.MARKDOWN,
    schema="memory",
    references=_references({"subject": Lore.SUBJECT, "witnesses": "npc", "origin": Lore.ORIGIN}),
    append_only=True,
    mutable=tuple(map(FieldPath.of, ("faded", "fade_date", "recalled", "tags"))),
    policy="memory",
    may_run_together=True,
)
TOWN_MEMORY = replace(MEMORY, without=("witnesses",))
SOUL = Kind(
    "soul", formats.BLOCKS_UNDER_FIELDS, schema="soul", references=_EVENTS, append_only=True, policy="soul"
)
TOWN = Kind("town", formats.BLOCKS_ALONE, schema="town", references=_EVENTS, append_only=True, policy="soul")
LEDGER = Kind(
    "ledger", formats.JSONL, lambda settings: settings.ledgers, "ledger", append_only=True, policy="ledger"
)
AMENDMENTS = Kind(
    "amendment", formats.JSONL, _in_world("amendments.jsonl"), "amendment", append_only=True, policy="log"
)
ANCHOR = Kind("anchor", formats.MARKDOWN, _in_world("anchors/*.[mM][dD]"), "anchor")
LEXICON = Kind("lexicon", formats.YAML, _in_world("anchors/lexicon.yaml"), "lexicon")
PERSONA = Kind("persona", formats.TEXT)
MISPLACED = Kind("misplaced", formats.TEXT, append_only=True, is_read=False)
ABSENT_SOUL = Kind("absent soul", formats.TEXT, is_read=False)
BLOCKED = Kind("blocked", formats.TEXT, is_read=False)
"""A link, submodule or unreadable folder that stands where content might be."""


def collection_kinds(collection: Collection) -> dict[str, Kind]:
    """A collection's kind for each file name ending."""
    kind = Kind(
        "record",
        formats.TEXT,
        lambda _: (collection.files,),
        references=_references(collection.references),
        append_only=collection.append_only,
        mutable=tuple(map(FieldPath.of, collection.mutable)),
        collection=collection,
    )
    return {ending: replace(kind, format=each) for ending, each in formats.BY_ENDING.items()}
