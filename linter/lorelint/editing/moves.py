"""A renaming as data. Each sort of thing that can be renamed plans one, and `rename` carries it out."""

from collections.abc import Callable
from dataclasses import dataclass, field

from lorelint.editing.events import Event
from lorelint.model import KeyPath
from lorelint.records.record import Record


@dataclass
class NameChange:
    """A name that references use, and which records may hold such a reference."""

    old: str
    new: str
    may_be_in: Callable[[Record], bool]


@dataclass
class Move:
    """`ids` has the record's new id by collection, and `fields` what the moved records say of themselves."""

    old: str
    new: str
    names: list[NameChange] = field(default_factory=list)
    ids: dict[str, str] = field(default_factory=dict)
    fields: dict[Record, dict[KeyPath, object]] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
