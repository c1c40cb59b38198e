"""A file of the head beside the file of the base that it came from, and what was repaired between them."""

from functools import cached_property

from lorelint.changes.change import Change
from lorelint.changes.policies import policy_of
from lorelint.changes.versions import read_leniently
from lorelint.model import KeyPath
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.records.units import Unit


def unit_around(state: State, path: str) -> Unit:
    """Return the folder unit that a path lies in, or else a unit of that path alone."""
    return state.folder_unit_of(path) or Unit(state, path)


class Lineage:
    """The two versions of one file. `file` is the base's, with the kind that it would have in its place."""

    def __init__(self, change: Change, old_file: File, new_file: File) -> None:
        before = unit_around(change.base, old_file.path)
        after = unit_around(change.head, new_file.path)
        self.change: Change = change
        self.file: File = policy_of(old_file.kind, change, before, after).as_intended(old_file)
        self.was_misplaced: bool = self.file.kind is not old_file.kind
        self.policy = policy_of(self.file.kind, change, before, after)
        self._new_file = new_file

    @cached_property
    def old(self) -> Record:
        return read_leniently(self.change.base, self.file)

    @cached_property
    def new(self) -> Record:
        return self.change.head.read(self._new_file)

    @cached_property
    def was_unreadable(self) -> bool:
        """Return whether the old file's bytes were not text. If so, `old` may hold only the ASCII in it."""
        return self.change.base.read(self.file).has_fault("unreadable-file")

    @cached_property
    def repaired(self) -> set[KeyPath]:
        """Return the places that were at fault in the old file, and are repaired in the new one."""
        return self.policy.repaired_places(self.old, self.new)
