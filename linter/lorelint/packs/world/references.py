"""What the fields of souls and memories can name."""

from collections.abc import Sequence

from lorelint.packs.world.folders import Folder, World
from lorelint.records import kinds
from lorelint.records.references import Target
from lorelint.records.state import State
from lorelint.sources.snapshot import base_name, parent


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


def is_known_subject(subject: object, folder: Folder) -> bool:
    return folder.is_town or subject in folder.settings.subjects or folder.world.is_npc(str(subject))


class Subject(Npc):
    """An NPC, or one of the `subjects` in the settings."""

    def exists(self, value: str, source: str, state: State) -> bool:
        return (owner := World.of(state).folder_of(source)) is not None and is_known_subject(value, owner)

    def values(self, source: str, state: State) -> Sequence[str]:
        return [*state.settings.subjects, *World.of(state).npc_ids()]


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


NPC, SUBJECT, EVENT, ORIGIN = Npc(), Subject(), EventTarget(), Origin()
TARGETS: dict[str, Target] = {"npc": NPC, kinds.SUBJECT: SUBJECT, kinds.EVENT: EVENT, kinds.ORIGIN: ORIGIN}
