"""A change as a story: data, which `report/story` puts into words."""

from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from lorelint import Arc

HIGHLIGHT_RANKS = {"deleted": 10, "rewritten": 20, "amended": 30, "renamed": 50, "setting": 80, "broken": 90}
"""The general kinds of highlight. The lowest rank is told first, and a pack's kinds take ranks in between."""

TEXT = "(text)"
"""What a file's prose is called among its fields."""


class Highlight(NamedTuple):
    """Something that a reviewer must not miss. `name` is the collection or the owner that it concerns."""

    kind: str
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


class RecordEdit(NamedTuple):
    """A record that was added or changed. `group` names its collection, or else its sort of file."""

    group: str
    what: str
    how: Literal["added", "changed"]
    path: str
    id: str | None
    fields: list[FieldEdit]
    text: str | None


class Story(NamedTuple):
    """A change since the commit `base`, which is None if nothing came before it.

    Each of the `arcs` is a pack's summary of all that happened to one folder.
    """

    base: str | None
    highlights: list[Highlight]
    arcs: "list[Arc]"
    records: list[RecordEdit]
