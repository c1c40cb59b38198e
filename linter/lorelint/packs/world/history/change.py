"""Which folder and which memory of a change stands for each of the base."""

from collections.abc import Sequence
from functools import cached_property

from lorelint.changes import amendments
from lorelint.changes.differences import is_same
from lorelint.changes.pack_change import PackChange, Reach
from lorelint.documents.text import composed
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.history.matching import Matching
from lorelint.records.state import State
from lorelint.slugs import is_id, slugified
from lorelint.sources.snapshot import base_name, parent


class WorldChange(PackChange):
    @cached_property
    def _matchings(self) -> dict[str, Matching]:
        return {}

    def touched_folders(self, state: State) -> list[Folder]:
        return [
            folder
            for folder in World.of(state).candidates
            if not self.change.is_untouched(folder.path) and folder.exists
        ]

    @cached_property
    def folders(self) -> dict[Folder, Folder]:
        """Each touched folder of the base, and what it has become. One that is gone becomes an empty one."""
        left = {composed(folder.path): folder for folder in self.touched_folders(self.change.head_as_base)}
        olds, found = self.touched_folders(self.change.base), {}
        for old in sorted(olds, key=lambda old: self.change.moved(old.path) != old.path):
            if new := left.pop(composed(self.change.moved(old.path)), None) or left.pop(
                composed(old.path), None
            ):
                found[old] = new
        for old in olds:
            if old not in found and not old.is_town and not is_id(old.id):
                beside = [new for new in left.values() if parent(new.path) == parent(old.path)]
                best = max(beside, key=lambda new: _resemblance(old, new), default=None)
                if best and _resemblance(old, best):
                    found[old] = left.pop(composed(best.path))
        return {
            old: found.get(old) or Folder(self.change.head_as_base, old.path, old.is_town, files=[])
            for old in olds
        }

    def matching(self, old: Folder) -> Matching:
        if old.path not in self._matchings:
            self._matchings[old.path] = Matching(
                old, self.folders[old], self.change.moved, self.change.is_untouched
            )
        return self._matchings[old.path]

    @cached_property
    def new_ids(self) -> dict[str, str]:
        """The NPCs that were renamed."""
        return {old.id: new.id for old, new in self.folders.items() if old.id != new.id}

    def reach(self) -> Reach:
        from lorelint.packs.world.history.reach import world_reach

        return world_reach(self.change)

    def past_renames(self, new_paths: Sequence[str]) -> list[tuple[str, str]]:
        renames = []
        for old_path, new_path in reversed(amendments.renamings(self.change.base)):
            if base_name(parent(old_path)) == base_name(parent(new_path)) == "npcs":
                renames.append((old_path, new_path))
        owners = map(World.of(self.change.base).folder_of, new_paths)
        soul_paths = {owner.soul_path for owner in owners if owner}
        renames += self.change.past_folder_renames(soul_paths)
        return renames


def _resemblance(old: Folder, new: Folder) -> int:
    core = old.soul.get("core") if old.soul else None
    has_core = core is not None and new.soul is not None and is_same(core, new.soul.get("core"))
    shared = len(old.memory_names.keys() & new.memory_names.keys())
    return shared + has_core + (slugified(old.id) == slugified(new.id))
