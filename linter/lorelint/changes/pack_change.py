"""What a pack knows of a change to its own files."""

from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from lorelint.changes.change import Change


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
