"""What a command did or left undone, as data. `report/notes.py` puts it into words."""

from typing import Literal, NamedTuple

from lorelint.model import Finding

EventKind = Literal[
    "advanced",
    "advice",
    "aged",
    "ageless",
    "ahead",
    "already-heard",
    "already-named",
    "amended",
    "blank-body",
    "blank-field",
    "blank-soul",
    "dead-witness",
    "drifted",
    "dropped",
    "echoed",
    "faded",
    "fixed",
    "ignored",
    "left",
    "left-out",
    "meant",
    "mended",
    "new-id",
    "new-town",
    "not-carried",
    "not-restored",
    "objection",
    "reactivated",
    "recovered",
    "reinserted",
    "renamed",
    "renaming-recorded",
    "restored",
    "returned",
    "spared",
    "stand-in",
    "stirred",
    "unfixed",
    "warning",
]


class Event(NamedTuple):
    """One thing that happened to the file or folder at `path`. Its `kind` says which other fields are set."""

    kind: EventKind
    path: str = ""
    name: str = ""
    field: str = ""
    rule: str = ""
    before: str | float | None = None
    after: str | float | None = None
    detail: str = ""
    finding: Finding | None = None
