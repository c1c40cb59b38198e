"""What a comparison gives: what became of each file, and what it lost that its kind's policy guards.

In each loss, `old` and `new` are the records that were compared. Of an unreadable file, those are its parts.
"""

from enum import Enum, auto
from typing import Any, Literal, NamedTuple

from lorelint.changes.differences import Difference
from lorelint.changes.versions import Versions
from lorelint.model import KeyPath
from lorelint.records.record import File, Record
from lorelint.records.units import Unit


class Unreadable(NamedTuple):
    """A file can no longer be read, or only its part at `keys`, which `held` these guarded values."""

    old: Record
    new: Record
    keys: KeyPath = ()
    held_values: object = None


class BodyChanged(NamedTuple):
    """A body that must stay as it is was edited."""

    old: Record
    new: Record


class BytesChanged(NamedTuple):
    """A file that has no format, or is too large to read, is not what it was. `checksum` is the new one's."""

    old: Record
    new: Record
    checksum: str


class FieldChanged(NamedTuple):
    """A guarded field was edited, added or removed."""

    old: Record
    new: Record
    difference: Difference


class TextChanged(NamedTuple):
    """Sentences that differ after an unreadable file was repaired. `survivors` were made of it."""

    old: Record
    survivors: list[Record]
    sentences: list[str]
    how: Literal["lost", "added", "replaced"] = "lost"


class ItemLost(NamedTuple):
    """An item is gone from its `position` in the list at `keys`, which may only grow."""

    old: Record
    new: Record
    keys: KeyPath
    item: Any
    position: int | None = None


class PassageLost(NamedTuple):
    """Words are gone from a text that may only grow. They began on `line`, after `words_before` others.

    `line_now` is where they would stand in the new text, and `instead` is what stands there.
    """

    old: Record
    new: Record
    text: str
    line: int
    words_before: int
    instead: str
    line_now: int

    @property
    def last_line(self) -> int:
        return self.line + self.text.count("\n")


class RecordFate(Enum):
    """What became of one of a file's many records."""

    GONE = auto()
    REPLACED = auto()
    """Another record stands in its place."""
    MOVED = auto()
    """It is still there, but out of its order."""
    JOINED = auto()
    """It shares a line with something else, where nothing reads it."""


class EntryLost(NamedTuple):
    """One of a file's many records is not in its place. If it was replaced, then by `new`."""

    old: Record
    fate: RecordFate
    new: Record | None = None


Edit = Unreadable | BodyChanged | FieldChanged | TextChanged
Loss = Edit | BytesChanged | ItemLost | PassageLost | EntryLost


def is_reordering(loss: Loss) -> bool:
    """Return whether a loss is only a record that is still there, but out of its order."""
    return isinstance(loss, EntryLost) and loss.fate is RecordFate.MOVED


class Lost(NamedTuple):
    """A file of the base that is gone, or was replaced by a link. If it `is_draft`, it was free to go."""

    old: File
    unit: Unit
    is_draft: bool


class Share(NamedTuple):
    """A file `lost` so many of its `total` words or records, which is more than the share `limit`."""

    lost: int
    total: int
    noun: Literal["word", "record"]
    limit: float


class Changed(NamedTuple):
    """A file that was edited or moved. If it has no `losses`, its policy allows all that happened to it.

    `versions` is None for a file of lines, and where no text changed. If a file of many records is gone, but
    some of them stand elsewhere, `new` is `old`.

    With a `share`, it is a large loss, which no policy has judged. The file may then be gone from the head.
    """

    old: File
    new: File
    unit: Unit
    versions: Versions | None
    losses: list[Loss]
    share: Share | None = None
