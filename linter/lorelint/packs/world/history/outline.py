"""The world of an `Outline`: only the touched files, while any NPC or memory can still be looked up."""

from functools import cached_property

from lorelint.changes.outline import PartialSnapshot
from lorelint.packs.world.folders import Folder, World
from lorelint.records.state import State
from lorelint.sources.snapshot import join


class _OutlineFolder(Folder):
    """A folder that was given only its touched files."""

    @cached_property
    def memory_names(self) -> dict[str, str]:
        """The names of all the memories, since a reference may name an untouched one."""
        return Folder(self.state, self.path, self.is_town).memory_names


class OutlineWorld(World):
    """Has the folders and files of `listed`, which is `state` cut down to the touched paths."""

    def __init__(self, state: State, listed: State) -> None:
        super().__init__(state)
        self._listed = listed
        self._namesakes_by_id: dict[str, list[Folder]] = {}

    @cached_property
    def candidates(self) -> list[Folder]:
        touched = World.of(self._listed).candidates
        return [_OutlineFolder(self.state, folder.path, folder.is_town, folder.files) for folder in touched]

    def namesakes(self, npc: str) -> list[Folder]:
        if npc not in self._namesakes_by_id:
            self._namesakes_by_id[npc] = self._find_in_each_town(npc)
        return self._namesakes_by_id[npc]

    def is_npc(self, npc: str) -> bool:
        return bool(self.namesakes(npc))

    def _find_in_each_town(self, npc: str) -> list[Folder]:
        """Return the NPCs that have an id, without making a folder for every other NPC."""
        state = self.state
        world_folder = state.settings.world
        paths = {join(world_folder, f"{town}/npcs/{npc}") for town in state.snapshot.list(world_folder)}
        narrowed = World.of(State(PartialSnapshot(state.snapshot, paths), state.config))
        namesakes = []
        for candidate in narrowed.candidates:
            folder = Folder(state, candidate.path, is_town=False)
            if candidate.id == npc and folder.exists:
                namesakes.append(folder)
        return namesakes
