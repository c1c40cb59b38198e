"""What a pack knows of a change to its own files."""

from collections.abc import Mapping, Sequence, Set
from typing import TYPE_CHECKING, NamedTuple, Self

if TYPE_CHECKING:
    from lorelint.changes.change import Change
    from lorelint.records.units import Unit


class Reach(NamedTuple):
    """Where a change to a pack's files can add findings, outside the units that it alters."""

    names: Set[str] = frozenset()
    """A unit that holds one of these may be affected."""
    units: Sequence["Unit"] = ()
    affects_find: bool = False
    """Whether a house rule's `find` may give another answer."""


class PackChange:
    """One pack's view of a change."""

    def __init__(self, change: "Change") -> None:
        self.change = change

    @classmethod
    def of(cls, change: "Change") -> Self:
        """Return the one instance that belongs to a change."""
        if cls not in change.pack_changes:
            change.pack_changes[cls] = cls(change)
        instance: Self = change.pack_changes[cls]
        return instance

    def reach(self) -> Reach:
        """Return what the change can affect through the pack's lookups, beyond its reference targets."""
        return Reach()

    def past_renames(self, new_paths: Sequence[str]) -> list[tuple[str, str]]:
        """Return the old and new path of each folder that was renamed before the base, newest first.

        Only the folders that hold the `new_paths`, which the change adds, need be searched for in git.
        """
        return []

    @property
    def new_ids(self) -> Mapping[str, str]:
        """Map each id that the change renames to the new one."""
        return {}
