"""A file of the change beside the file of the base that it came from, and what was repaired between them."""

from functools import cached_property

from lorelint.changes.change import Change
from lorelint.changes.policies import policy_of
from lorelint.changes.policies.policy import Policy
from lorelint.changes.versions import read_leniently
from lorelint.model import KeyPath
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.history.change import WorldChange
from lorelint.packs.world.history.matching import parts_of
from lorelint.packs.world.kinds import MISPLACED
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.records.units import Unit


def _repaired(policy: Policy, old: Record, new: Record) -> set[KeyPath]:
    """The doubts that an edit or a new name has settled. Adding the NPC that a field names is no repair."""
    settled = policy.doubts(old, policy.before).items() - policy.doubts(new, policy.after).items()
    return {keys for keys, _ in settled if old.name != new.name or old.data != new.data}


class Lineage:
    """A misplaced file counts as what it would have been in its place. `folder` is the old file's."""

    def __init__(self, change: Change, old: File, new: File) -> None:
        self.change: Change = change
        self.folder: Folder | None = World.of(change.base).folder_of(old.path)
        self.was_misplaced: bool = old.kind is MISPLACED
        self.file = old._replace(kind=self.folder.memory_kind) if self.was_misplaced and self.folder else old
        self._new = new
        before = self.folder or Unit(change.base, old.path)
        after = World.of(change.head).folder_of(new.path) or Unit(change.head, new.path)
        self.policy = policy_of(self.file.kind, change, before, after)

    @cached_property
    def old(self) -> Record:
        return read_leniently(self.change.base, self.file)

    @cached_property
    def new(self) -> Record:
        return self.change.head.read(self._new)

    @cached_property
    def was_unreadable(self) -> bool:
        """If so, `old` may hold only the ASCII of the file."""
        return self.change.base.read(self.file).has_fault("unreadable-file")

    @cached_property
    def repaired(self) -> set[KeyPath]:
        return _repaired(self.policy, self.old, self.new)


def _size(state: State, path: str) -> tuple[int, int]:
    """How many memories a file holds, and how many letters."""
    folder, file = World.of(state).folder_of(path), state.entry(path) and state.file(path)
    if not (folder and file and file.kind.may_run_together):
        return 0, 0
    record = read_leniently(state, file)
    return len(parts_of(record, folder)), sum(map(str.isalpha, record.text))


def gained_a_part(change: Change, source: str, path: str) -> bool:
    """Whether one more memory was glued onto a broken file, as against brought to light by a repair."""
    return all(
        0 < was < now for was, now in zip(_size(change.base, source), _size(change.head, path), strict=True)
    )


def is_only_repaired(change: Change, before: Folder | None) -> bool:
    """Whether a file in a folder was repaired or renamed, while no time passed and nothing happened."""
    if before is None or before not in WorldChange.of(change).folders:
        return False
    after, matching = WorldChange.of(change).folders[before], WorldChange.of(change).matching(before)
    facts = ("alive", "last_simulated")
    if any(before.fact(name) not in (None, after.fact(name)) for name in facts) or any(
        not memory.get("generated") for memory in matching.new_memories
    ):
        return False
    policy = policy_of(before.memory_kind, change, before, after)
    changed = filter(None, map(matching.versions, matching.successors))
    return (
        any(before.fact(name) != after.fact(name) for name in facts)
        or any(new.name != old.name for old, new in matching.successors.items() if new)
        or any(is_lossy or old.prose is None or _repaired(policy, old, new) for old, new, is_lossy in changed)
    )
