"""What a command did or left undone, as data. `report/notes.py` puts it into words."""

from typing import NamedTuple

from lorelint.model import Finding


class Event(NamedTuple):
    """One thing that happened to the file or folder at `path`. Its `kind` says which other fields are set."""

    kind: str
    path: str = ""
    name: str = ""
    field: str = ""
    rule: str = ""
    before: str | float | None = None
    after: str | float | None = None
    detail: str = ""
    finding: Finding | None = None
