"""The world's view of a change: which folder and which memory of the head stands for each of the base."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from lorelint.changes.amendments import renamings
from lorelint.changes.change import Change, moved_value
from lorelint.changes.differences import is_same
from lorelint.changes.matcher import Key, match
from lorelint.changes.pack_change import FilePair, Loosening, PackChange, Reach
from lorelint.changes.versions import read_leniently
from lorelint.documents.text import composed
from lorelint.model import KeyPath
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.history.matching import MemoryMatching, guarded_memories, parts_of, path_keys
from lorelint.packs.world.history.renamings import renamed_folders, renamed_memories
from lorelint.packs.world.kinds import SOUL
from lorelint.packs.world.references import EventTarget, Npc
from lorelint.packs.world.settings import WorldSettings
from lorelint.packs.world.souls.fields import is_placeholder
from lorelint.records.record import File, Record
from lorelint.records.references import Target
from lorelint.records.state import State
from lorelint.records.units import Unit
from lorelint.slugs import is_id, slugified
from lorelint.sources.snapshot import base_name, parent


def _soul_file(folder: Folder) -> File | None:
    for file in folder.files:
        if file.path == folder.soul_path:
            return file
    return None


def _resemblance(old: Folder, new: Folder) -> int:
    """Count what two NPCs' folders share: memories' names, the core, and the id apart from its spelling."""
    shared = len(old.memory_names.keys() & new.memory_names.keys())
    if old.soul and new.soul:
        core = old.soul.get("core")
        if core is not None and is_same(core, new.soul.get("core")):
            shared += 1
    if slugified(old.id) == slugified(new.id):
        shared += 1
    return shared


def _parent_if_misnamed(folder: Folder) -> str | None:
    """Return the `npcs` folder of an NPC whose id is invalid, and None for any other NPC or town.

    As a key, it lets only such an NPC be paired with a folder beside it that has another name.
    """
    if folder.is_town or is_id(folder.id):
        return None
    return parent(folder.path)


# Giving an NPC a valid id is a repair, so it needs no recorded rename.
_REPAIRED_ID = Key(
    _parent_if_misnamed, lambda folder: parent(folder.path), accepts=_resemblance, score=_resemblance
)


class WorldChange(PackChange):
    """Pairs the NPCs' and towns' folders of a change, and the souls and memories in them."""

    file_settings = ("world",)

    def __init__(self, change: Change) -> None:
        super().__init__(change)
        self._matchings: dict[str, MemoryMatching] = {}

    # Folders

    def touched_folders(self, state: State) -> list[Folder]:
        """Return a state's NPCs and towns that the change touches."""
        candidates = World.of(state).candidates
        touched = [folder for folder in candidates if not self.change.is_untouched(folder.path)]
        return [folder for folder in touched if folder.exists]

    @cached_property
    def folders(self) -> dict[Folder, Folder]:
        """For each touched folder of the base, the head's. That has no files if the folder is gone."""
        head = self.change.head_under_base_settings
        olds = self.touched_folders(self.change.base)
        news = {composed(folder.path): folder for folder in self.touched_folders(head)}
        keys: list[Key[Folder]] = path_keys(self.change.moved, lambda path: path)
        successors = dict(match(olds, news.values(), [*keys, _REPAIRED_ID]).pairs)
        return {old: successors.get(old) or Folder(head, old.path, old.is_town, files=[]) for old in olds}

    @cached_property
    def new_folders(self) -> list[Folder]:
        """The head's folders that stand for none of the base."""
        paired = self._old_folders_by_new_path
        touched = self.touched_folders(self.change.head_under_base_settings)
        return [folder for folder in touched if folder.path not in paired]

    @cached_property
    def new_ids(self) -> dict[str, str]:
        """By the old id, the new id of each NPC that was renamed."""
        return {old.id: new.id for old, new in self.folders.items() if old.id != new.id}

    @cached_property
    def _old_folders_by_new_path(self) -> dict[str, Folder]:
        return {new.path: old for old, new in self.folders.items()}

    def matching(self, old: Folder) -> MemoryMatching:
        """Return the pairing of the memories in one of the base's touched folders."""
        if old.path not in self._matchings:
            change = self.change
            self._matchings[old.path] = MemoryMatching(
                old, self.folders[old], change.moved, change.is_untouched
            )
        return self._matchings[old.path]

    def _touched_owner(self, path: str) -> Folder | None:
        """Return the base's folder that a path lies in, if the change touches that folder."""
        folder = World.of(self.change.base).folder_of(path)
        if folder in self.folders:
            return folder
        return None

    # Pairing the base with the head

    def unit_pairs(self) -> Iterator[tuple[Unit, Unit]]:
        yield from self.folders.items()

    def file_pairs(self) -> Iterator[FilePair]:
        for old_folder, new_folder in self.folders.items():
            for old, new in self.matching(old_folder).successors.items():
                yield FilePair(old_folder, new_folder, old, new)
            old_soul = _soul_file(old_folder)
            if old_soul:
                yield FilePair(old_folder, new_folder, old_soul, _soul_file(new_folder))

    def path_in_head(self, path: str) -> str | None:
        folder = self._touched_owner(path)
        if folder is None:
            return None
        memory_paths = self.matching(folder).paths
        if path in memory_paths:
            return memory_paths[path]
        # A collection may have files in an NPC's folder.
        if path in self.change.collection_moves:
            return self.change.collection_moves[path]
        return self.folders[folder].path + path[len(folder.path) :]

    def traces(self, path: str) -> bool:
        folder = World.of(self.change.head_under_base_settings).folder_of(path)
        return folder is not None and folder.path in self._old_folders_by_new_path

    def path_in_base(self, path: str) -> str | None:
        new_folder = World.of(self.change.head_under_base_settings).folder_of(path)
        assert new_folder is not None
        old_folder = self._old_folders_by_new_path[new_folder.path]
        source = self.matching(old_folder).sources.get(path)
        if source:
            return source.path
        old_path = old_folder.path + path[len(new_folder.path) :]
        # The soul's path counts even without a file, since a missing soul is reported there.
        if old_path == old_folder.soul_path or self.change.base.entry(old_path):
            return old_path
        return None

    def reach(self) -> Reach:
        from lorelint.packs.world.history.reach import world_reach

        return world_reach(self.change)

    # Renames

    def past_renames(self, new_paths: Sequence[str]) -> list[tuple[str, str]]:
        """Return the old and new paths of the NPCs' folders renamed earlier, by amendments or in git."""
        renames = []
        for old_path, new_path in reversed(renamings(self.change.base)):
            if base_name(parent(old_path)) == base_name(parent(new_path)) == "npcs":
                renames.append((old_path, new_path))
        owners = map(World.of(self.change.base).folder_of, new_paths)
        soul_paths = {owner.soul_path for owner in owners if owner}
        renames += self.change.history.past_folder_renames(soul_paths)
        return renames

    def _is_npc_folder(self, path: str) -> bool:
        """Return whether a path has the form `<world>/<town>/npcs/<id>`."""
        npcs_folder = parent(path)
        town_folder = parent(npcs_folder)
        return base_name(npcs_folder) == "npcs" and parent(town_folder) == self.change.base.settings.world

    def is_valid_rename(self, old_path: str, new_path: str) -> bool:
        """Allow a memory another name within its folder, and an NPC another id or town."""
        if base_name(parent(old_path)) == "memories" and parent(old_path) == parent(new_path):
            return True
        return self._is_npc_folder(old_path) and self._is_npc_folder(new_path)

    def reserves(self, path: str) -> bool:
        folder = World.of(self.change.base).folder_of(path)
        return folder is not None and path in (folder.path, folder.soul_path, folder.memory_folder)

    def inferred_folder_renames(self) -> list[tuple[str, str]]:
        deleted = [old for old, new in self.folders.items() if not new.files]
        if not deleted:
            return []
        return renamed_folders(deleted, self.new_folders)

    def inferred_file_renames(self) -> Iterator[tuple[str, str]]:
        for folder in self.folders:
            yield from renamed_memories(self.matching(folder))

    def other_values(self, target: Target, value: str, old_path: str) -> list[str]:
        """Allow an NPC's new id, and the names of the memories that an unreadable one was split into."""
        if isinstance(target, Npc):
            return [self.new_ids.get(value, value)]
        owner = self._touched_owner(old_path)
        if owner is None or not isinstance(target, EventTarget):
            return []
        new_paths = self.matching(owner).heir_paths(old_path)
        return [moved_value(target, value, old_path, new_path) for new_path in new_paths]

    # What `gate-loosened` asks

    def loosenings(self) -> Iterator[Loosening]:
        old_bump = WorldSettings.of(self.change.base.settings).fade.bump
        new_bump = WorldSettings.of(self.change.head.settings).fade.bump
        if new_bump > old_bump:
            yield Loosening("bump", f"raises `fade.bump` from {old_bump} to {new_bump}")

    def changed_validity_settings(self) -> list[str]:
        old_subjects = WorldSettings.of(self.change.base.settings).subjects
        new_subjects = WorldSettings.of(self.change.head.settings).subjects
        if old_subjects == new_subjects:
            return []
        return ["subjects"]

    def guarded_files(self, unit: Unit) -> list[File] | None:
        if not isinstance(unit, Folder):
            return None
        souls = [file for file in unit.files if file.path == unit.soul_path and file.kind.append_only]
        return souls + guarded_memories(unit)

    def guarded_records(self, unit: Unit, file: File) -> list[Record] | None:
        if isinstance(unit, Folder) and file.kind.name == "memory":
            return parts_of(read_leniently(unit.state, file), unit)
        return None

    def is_placeholder(self, unit: Unit, file: File) -> bool:
        return file.kind.name == SOUL.name and is_placeholder(unit.state.read(file))

    def is_free_value(self, record: Record, keys: KeyPath) -> bool:
        """Return whether a value of a soul may change: any but its core and its traits' seeds.

        In a placeholder, which nobody has filled in yet, every value may.
        """
        if record.kind.name not in ("soul", "town"):
            return False
        # That is `lived.traits`, `lived.traits.<name>` or `lived.traits.<name>.seed`.
        is_trait_or_seed = keys[:2] == ("lived", "traits") and keys[3:] in ((), ("seed",))
        is_written_once = keys[0] == "core" or is_trait_or_seed
        return not is_written_once or is_placeholder(record)
