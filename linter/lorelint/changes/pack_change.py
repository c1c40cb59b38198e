"""What a pack knows of a change to its own files."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import TYPE_CHECKING, NamedTuple, Self

if TYPE_CHECKING:
    from lorelint.changes.change import Change
    from lorelint.model import KeyPath
    from lorelint.records.record import File, Record
    from lorelint.records.references import Target
    from lorelint.records.units import Unit


class FilePair(NamedTuple):
    """A file of the base and the head's file that stands for it, if there is one, each with its unit."""

    old_unit: "Unit"
    new_unit: "Unit"
    old: "File"
    new: "File | None"


class Loosening(NamedTuple):
    """One way in which new settings guard less than the old."""

    setting: str
    """A regular expression that finds the setting's name in the settings file."""
    effect: str
    """What it does, in words that follow "this change"."""


class Reach(NamedTuple):
    """Where a change to a pack's files can add findings, outside the units that it alters."""

    names: Set[str] = frozenset()
    """A unit that holds one of these may be affected."""
    units: Sequence["Unit"] = ()
    affects_find: bool = False
    """Whether a house rule's `find` may give another answer."""


class PackChange:
    """One pack's view of a change. Each method's default says that the pack has nothing to add."""

    logs: Mapping[str, str] = {}
    """The kinds of file that `ledger-rewritten` guards, each with the words that start its messages."""
    file_settings: tuple[str, ...] = ()
    """The names of the settings that say where the pack's guarded files are."""

    def __init__(self, change: "Change") -> None:
        self.change = change

    @classmethod
    def of(cls, change: "Change") -> Self:
        """Return the one instance that belongs to a change."""
        if cls not in change.pack_changes:
            change.pack_changes[cls] = cls(change)
        instance: Self = change.pack_changes[cls]
        return instance

    # Pairing the base with the head

    def unit_pairs(self) -> "Iterable[tuple[Unit, Unit]]":
        """Return each touched folder unit of the base, with the head's unit that stands for it."""
        return ()

    def file_pairs(self) -> Iterable[FilePair]:
        """Return the pairs for the guarded files in the `unit_pairs`."""
        return ()

    def path_in_head(self, path: str) -> str | None:
        """Return the head's path for a path in one of the base's `unit_pairs`, and None for any other."""
        return None

    def traces(self, path: str) -> bool:
        """Return whether a path of the head lies in one of the `unit_pairs`, which `path_in_base` knows."""
        return False

    def path_in_base(self, path: str) -> str | None:
        """Return the base's path for a path that this pack `traces`, or None if the file is new."""
        return None

    def reach(self) -> Reach:
        """Return what the change can affect through the pack's lookups, beyond its reference targets."""
        return Reach()

    # Renames

    @property
    def new_ids(self) -> Mapping[str, str]:
        """Map each id that the change renames to the new one."""
        return {}

    def past_renames(self, new_paths: Sequence[str]) -> list[tuple[str, str]]:
        """Return the old and new path of each folder that was renamed before the base, newest first.

        Only the folders that hold the `new_paths`, which the change adds, need be searched for in git.
        """
        return []

    def is_valid_rename(self, old_path: str, new_path: str) -> bool:
        """Return whether `lorelint rename` could record this rename for a file or folder of the pack."""
        return False

    def reserves(self, path: str) -> bool:
        """Return whether a path of the base is the pack's alone, and cannot be renamed as a collection's."""
        return False

    def inferred_folder_renames(self) -> Iterable[tuple[str, str]]:
        """Return the old and new path of each folder that seems to have been renamed by hand."""
        return ()

    def inferred_file_renames(self) -> Iterable[tuple[str, str]]:
        """Return the old and new path of each file that seems to have been renamed by hand."""
        return ()

    def other_values(self, target: "Target", value: str, old_path: str) -> list[str]:
        """Return what else a reference to the base's `old_path` may read as, besides that file's new name."""
        return []

    # What `gate-loosened` asks, when the settings change

    def loosenings(self) -> Iterable[Loosening]:
        """Return the ways in which the pack's own settings guard less in the head than in the base."""
        return ()

    def changed_validity_settings(self) -> list[str]:
        """Return the names of the pack's changed settings that decide which values are valid."""
        return []

    def guarded_files(self, unit: "Unit") -> "list[File] | None":
        """Return a unit's files that history guards, or None if they are just the append-only ones."""
        return None

    def guarded_records(self, unit: "Unit", file: "File") -> "list[Record] | None":
        """Return the records that history sees in a file, or None if it is read like any other."""
        return None

    def is_placeholder(self, unit: "Unit", file: "File") -> bool:
        """Return whether a guarded file holds nothing yet that could be lost."""
        return False

    def is_free_value(self, record: "Record", keys: "KeyPath") -> bool:
        """Return whether a value may change, although its kind does not list it as mutable."""
        return False
