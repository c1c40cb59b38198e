"""A change as a story: data, which `report/story` puts into words."""

from typing import Literal, NamedTuple

HighlightKind = Literal[
    "deleted", "rewritten", "amended", "died", "returned", "arrived", "written",
    "renamed", "identity", "time", "setting", "broken",
]  # fmt: skip
"""In the order in which they are told."""
TEXT = "(text)"
"""What a file's prose is called among its fields."""


class Highlight(NamedTuple):
    """Something that a reviewer must not miss. `name` is the NPC, town or collection that it concerns."""

    kind: HighlightKind
    path: str
    name: str = ""
    what: str = ""
    field: str | None = None
    before: object = None
    after: object = None
    detail: str | None = None


class FieldEdit(NamedTuple):
    """A field before and after. One that is absent is None."""

    field: str
    before: object
    after: object


class Drift(NamedTuple):
    """A new wound or growth. A town's has an `effect`, and no `trait` or `amount`."""

    kind: Literal["wound", "growth"]
    memory: str
    trait: str | None
    amount: float | None
    effect: str | None


class NewMemory(NamedTuple):
    """A memory that a change adds. What cannot be read of it is None."""

    path: str
    date: str | None
    weight: float | None
    is_rumor: bool
    text: str


class Arc(NamedTuple):
    """What a change does to one NPC or town. The heaviest of the new `memories` is first."""

    name: str
    path: str
    traits: list[FieldEdit]
    drifts: list[Drift]
    fields: list[FieldEdit]
    memories: list[NewMemory]
    faded: list[str]
    returned: list[str]
    edited: list[str]


class RecordEdit(NamedTuple):
    """A record that was added or changed in a ledger, a collection or the anchors."""

    group: str
    what: str
    how: Literal["added", "changed"]
    path: str
    id: str | None
    fields: list[FieldEdit]
    text: str | None


class Story(NamedTuple):
    """A change since the commit `base`, which is None if nothing came before it."""

    base: str | None
    highlights: list[Highlight]
    arcs: list[Arc]
    records: list[RecordEdit]
