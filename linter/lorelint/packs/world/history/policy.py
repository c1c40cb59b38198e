"""What the policies of the files in an NPC's or a town's folder have in common."""

from lorelint.changes.policies import policy_of
from lorelint.changes.policies.policy import Policy
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.history.change import WorldChange
from lorelint.records.record import File

# The fields of a soul that say whether time has passed for its NPC.
_CLOCK_FIELDS = ("alive", "last_simulated")


class FolderPolicy(Policy):
    """The base of the policies for souls and memories."""

    before: Folder
    after: Folder

    def is_unit_only_repaired(self) -> bool:
        """Return whether a file in the folder was repaired or renamed, while no time passed for its owner."""
        before = self.before
        after = self.after
        matching = WorldChange.of(self.change).matching(before)
        changed_fields = [name for name in _CLOCK_FIELDS if before.fact(name) != after.fact(name)]
        # A valid `alive` or `last_simulated` that changes means that time has passed.
        if any(before.fact(name) is not None for name in changed_fields):
            return False
        # So does a new memory, unless it is marked as generated.
        if any(not memory.get("generated") for memory in matching.new_memories):
            return False
        if changed_fields:
            return True  # They were missing or invalid.
        memory_policy = policy_of(before.memory_kind, self.change, before, after)
        for old_file, new_file in matching.successors.items():
            if new_file and new_file.name != old_file.name:
                return True
            versions = matching.versions(old_file)
            if versions is None:
                continue
            was_unreadable = versions.is_lossy or versions.old.prose is None
            if was_unreadable or memory_policy.repaired_places(versions.old, versions.new):
                return True
        return False


class MisplacedPolicy(FolderPolicy):
    """A misplaced file is judged as the memory that it would be in its place."""

    def as_intended(self, file: File) -> File:
        return file._replace(kind=self.before.memory_kind)
