"""A rename as data. The core plans one for a collection's file, and a pack for a thing of its own."""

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
class PlannedMove:
    """The move of a file or folder from the path `old` to `new`, with all that goes along."""

    old: str
    new: str
    names: list[NameChange] = field(default_factory=list)
    """The names to look for in records whose references cannot be read."""
    ids: dict[str, str] = field(default_factory=dict)
    """The record's new id, by the `key` of each collection in which that changes."""
    fields: dict[Record, dict[KeyPath, object]] = field(default_factory=dict)
    """The new values of the fields in which the moved records name themselves."""
    events: list[Event] = field(default_factory=list)
    is_guarded: bool = False
    """Whether history guards the moved thing, whatever the kinds of the files that the move touches."""
