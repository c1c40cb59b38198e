"""What the fields of souls and memories can name."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from lorelint.packs.world import kinds
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.settings import WorldSettings
from lorelint.records.references import Target
from lorelint.records.state import State
from lorelint.sources.snapshot import base_name, parent

if TYPE_CHECKING:
    from lorelint.changes.change import Change

# If a folder loses more memories than this, it is quicker to search for its owner's id than for their names.
_MOST_MEMORIES_NAMED = 3


def touched_folders(change: "Change", state: State) -> dict[str, Folder]:
    """Return the folders of one of a change's states that the change touches, by their paths."""
    folders = {}
    for folder in World.of(state).candidates:
        if not change.is_untouched(folder.path) and folder.exists:
            folders[folder.path] = folder
    return folders


class Npc:
    """An NPC's id, which leads to their folder."""

    def path_of(self, value: str, source: str, state: State) -> str | None:
        return folder.path if (folder := World.of(state).npc(value)) else None

    def value_of(self, path: str, was: str = "") -> str | None:
        return base_name(path)

    def exists(self, value: str, source: str, state: State) -> bool:
        return World.of(state).is_npc(value)

    def values(self, source: str, state: State) -> Sequence[str]:
        return World.of(state).npc_ids()

    def affected_names(self, change: "Change") -> Iterator[str]:
        """Yield the ids of the folders that were added or removed, or whose memories were hidden."""
        old_folders = touched_folders(change, change.base)
        new_folders = touched_folders(change, change.head)
        for path, folder in (old_folders | new_folders).items():
            if path not in old_folders or path not in new_folders or old_folders[path].is_blocked:
                yield folder.id


def is_known_subject(subject: object, folder: Folder) -> bool:
    return (
        folder.is_town
        or subject in WorldSettings.of(folder.settings).subjects
        or folder.world.is_npc(str(subject))
    )


class Subject(Npc):
    """An NPC, or one of the `subjects` in the settings."""

    def exists(self, value: str, source: str, state: State) -> bool:
        return (owner := World.of(state).folder_of(source)) is not None and is_known_subject(value, owner)

    def values(self, source: str, state: State) -> Sequence[str]:
        return [*WorldSettings.of(state.settings).subjects, *World.of(state).npc_ids()]


class EventTarget:
    """The file name of a memory of the same owner."""

    def _owner(self, value: str, source: str, state: State) -> tuple[Folder | None, str]:
        return World.of(state).folder_of(source), value

    def path_of(self, value: str, source: str, state: State) -> str | None:
        owner, name = self._owner(value, source, state)
        return f"{owner.memory_folder}/{owner.memory_names.get(name, name)}" if owner else None

    def value_of(self, path: str, was: str = "") -> str | None:
        return base_name(path)

    def exists(self, value: str, source: str, state: State) -> bool:
        owner, name = self._owner(value, source, state)
        return owner is not None and (name in owner.memory_names or owner.is_blocked)

    def values(self, source: str, state: State) -> Sequence[str]:
        return (
            sorted(owner.memory_names, reverse=True) if (owner := World.of(state).folder_of(source)) else []
        )

    def affected_names(self, change: "Change") -> Iterator[str]:
        """Yield nothing: a soul is in one unit with the memories that it names."""
        yield from ()


class Origin(EventTarget):
    """An NPC's id, `/`, and the file name of one of their memories."""

    def _owner(self, value: str, source: str, state: State) -> tuple[Folder | None, str]:
        npc, _, name = value.partition("/")
        return World.of(state).npc(npc), name

    def value_of(self, path: str, was: str = "") -> str | None:
        return f"{base_name(parent(parent(path)))}/{base_name(path)}"

    def values(self, source: str, state: State) -> Sequence[str]:
        day, own = base_name(source)[:10], self.value_of(source)
        tellers = filter(None, map(World.of(state).npc, World.of(state).npc_ids()))
        told = [(name.startswith(day), name, npc.id) for npc in tellers for name in npc.memory_names]
        return [value for _, name, npc in sorted(told, reverse=True) if (value := f"{npc}/{name}") != own]

    def affected_names(self, change: "Change") -> Iterator[str]:
        """Yield the names of the memories that were removed, and the ids of the NPCs who came or went."""
        yield from NPC.affected_names(change)
        new_folders = touched_folders(change, change.head)
        for path, old in touched_folders(change, change.base).items():
            if path not in new_folders:
                continue
            removed = old.memory_names.keys() - new_folders[path].memory_names.keys()
            if len(removed) > _MOST_MEMORIES_NAMED:
                yield old.id
            else:
                yield from removed


NPC, SUBJECT, EVENT, ORIGIN = Npc(), Subject(), EventTarget(), Origin()
TARGETS: dict[str, Target] = {"npc": NPC, kinds.SUBJECT: SUBJECT, kinds.EVENT: EVENT, kinds.ORIGIN: ORIGIN}
