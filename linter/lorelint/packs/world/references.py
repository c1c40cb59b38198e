"""What the fields of souls and memories can name."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from lorelint.documents.text import composed
from lorelint.packs.world import kinds
from lorelint.packs.world.fading.schedule import tag_key
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.memories.remedies import from_settings
from lorelint.packs.world.settings import WorldSettings
from lorelint.records.record import Record
from lorelint.records.references import Dangling, Records, Reference, Target, with_best_hint
from lorelint.records.state import State
from lorelint.rules.remedies import without_typography
from lorelint.sources.snapshot import base_name, parent
from lorelint.wording import choices, quoted, suggestion

if TYPE_CHECKING:
    from lorelint.changes.change import Change

# If a folder loses more memories than this, it is quicker to search for its owner's id than for their names.
_MOST_MEMORIES_NAMED = 3
_MOST_SUBJECTS_NAMED = 6


def touched_folders(change: "Change", state: State) -> dict[str, Folder]:
    """Return the folders of one of a change's states that the change touches, by their paths."""
    folders = {}
    for folder in World.of(state).candidates:
        if not change.is_untouched(folder.path) and folder.exists:
            folders[folder.path] = folder
    return folders


def _folder_holding(reference: Reference, state: State) -> Folder:
    """Return the folder of the soul or memory that a reference stands in."""
    folder = World.of(state).folder_of(reference.record.path)
    assert folder
    return folder


def _explain_nobody(
    reference: Reference, state: State, role: str, other_names: Sequence[str], last_resort: str
) -> Dangling:
    """Explain a memory's subject, witness or onlooker who is neither an NPC nor among `other_names`."""
    world = World.of(state)
    message = f"the {role} {quoted(reference.value)} is nobody in this world"
    name = without_typography(reference.value)
    meant = set(world.npcs_called(name))
    meant.update(other for other in other_names if tag_key(other) == tag_key(name))
    if len(meant) == 1:
        hint = f"Did you mean {choices(meant)}?"
        return Dangling(message, hint, {reference.keys: meant.pop()})

    def is_somebody(value: object) -> bool:
        return value in other_names or world.is_npc(str(value))

    folder = _folder_holding(reference, state)
    corrections = from_settings(reference.record, folder, reference.keys, is_somebody)
    hint = suggestion(name, (*world.npc_ids().around(name), *other_names), last_resort)
    return Dangling(message, hint, corrections)


class Npc(Target):
    """An NPC's id, which leads to their folder."""

    def path_of(self, value: str, source: str, state: State) -> str | None:
        folder = World.of(state).npc(value)
        if folder is None:
            return None
        return folder.path

    def value_of(self, path: str, was: str = "") -> str | None:
        return base_name(path)

    def exists(self, value: str, source: str, state: State) -> bool:
        return World.of(state).is_npc(value)

    def values(self, source: str, state: State) -> Sequence[str]:
        return World.of(state).npc_ids()

    def record(self, value: str, state: State) -> Record | None:
        folder = World.of(state).npc(value)
        if folder is None:
            return None
        return folder.soul

    def affected_names(self, change: "Change") -> Iterator[str]:
        """Yield the ids of the folders that were added or removed, or whose memories were hidden."""
        old_folders = touched_folders(change, change.base)
        new_folders = touched_folders(change, change.head)
        for path, folder in (old_folders | new_folders).items():
            if path not in old_folders or path not in new_folders or old_folders[path].is_blocked:
                yield folder.id

    def explain_dangling(self, reference: Reference, state: State) -> Dangling:
        hint = "Write the name of an NPC's folder."
        if reference.spec.is_from_settings:
            return with_best_hint(reference, state, f"there is no NPC {quoted(reference.value)}", hint)
        role = "onlooker" if reference.keys[0] == "onlookers" else "witness"
        return _explain_nobody(reference, state, role, (), hint)


def is_known_subject(subject: object, folder: Folder) -> bool:
    """Return whether a folder's memory may have a subject. A town's may have any."""
    if folder.is_town or subject in WorldSettings.of(folder.settings).subjects:
        return True
    return folder.world.is_npc(str(subject)) or _collection_having(str(subject), folder.state) is not None


def _collection_having(subject: str, state: State) -> Records | None:
    """Return the first collection with `as_subjects` that has a record of this name."""
    for collection in World.of(state).subject_collections:
        if collection.exists(composed(subject), "", state):
            return collection
    return None


def subjects_besides_npcs(state: State) -> list[str]:
    """Return the `subjects` in the settings, and then the records of the collections with `as_subjects`."""
    subjects = list(WorldSettings.of(state.settings).subjects)
    for collection in World.of(state).subject_collections:
        subjects += collection.values("", state)
    return subjects


class Subject(Npc):
    """One of the `subjects` in the settings, or else an NPC, or else a record with `as_subjects`."""

    def _is_named_by_world(self, value: str, state: State) -> bool:
        return value in WorldSettings.of(state.settings).subjects or World.of(state).is_npc(value)

    def collections_within(self, state: State) -> Sequence[Records]:
        return World.of(state).subject_collections

    def narrowed(self, value: str, state: State) -> Target:
        """Return the collection that has this subject, or else this target. The settings and the NPCs win."""
        if not self.collections_within(state) or self._is_named_by_world(value, state):
            return self
        return _collection_having(value, state) or self

    def path_of(self, value: str, source: str, state: State) -> str | None:
        target = self.narrowed(value, state)
        if target is self:
            return super().path_of(value, source, state)
        return target.path_of(composed(value), source, state)

    def affected_names(self, change: "Change") -> Iterator[str]:
        yield from super().affected_names(change)
        for collection in self.collections_within(change.head):
            yield from collection.affected_names(change)

    def exists(self, value: str, source: str, state: State) -> bool:
        """Return whether a subject is known. A town's memory may have any."""
        if self._is_named_by_world(value, state) or _collection_having(value, state):
            return True
        folder = World.of(state).folder_of(source)
        return folder is not None and folder.is_town

    def values(self, source: str, state: State) -> Sequence[str]:
        return list(dict.fromkeys([*subjects_besides_npcs(state), *World.of(state).npc_ids()]))

    def explain_dangling(self, reference: Reference, state: State) -> Dangling:
        for collection in self.collections_within(state):
            if state.disk and collection.exists(reference.value, "", state.disk()):
                # The record is written, and only needs to be staged.
                return collection.explain_dangling(reference, state)
        subjects = subjects_besides_npcs(state)
        allowed = "the name of an NPC's folder"
        if subjects:
            named = ", ".join(quoted(subject) for subject in subjects[:_MOST_SUBJECTS_NAMED])
            allowed = f"{named}, or {allowed}"
        hint = f"Say who it is about. Write {allowed}. A topic belongs in `tags`."
        return _explain_nobody(reference, state, "subject", subjects, hint)


def _memory_meant(value: str, folder: Folder) -> str | None:
    """Return the memory that a value names but for letter case, `.md`, or the path to its folder."""
    path, _, name = without_typography(value).replace("\\", "/").casefold().rpartition("/")
    path = path.removeprefix("./").strip("/")
    leads_to_memories = f"/{folder.memory_folder.casefold()}".endswith(f"/{path}")
    if path not in ("", ".", folder.id) and not leads_to_memories:
        return None
    by_folded_name = folder.spellings.folded
    matches: list[str] = [*by_folded_name.get(name, ()), *by_folded_name.get(f"{name}.md", ())]
    if len(matches) == 1:
        return matches[0]
    return None


class EventTarget(Target):
    """The file name of a memory of the same owner."""

    def _owner_and_name(self, value: str, source: str, state: State) -> tuple[Folder | None, str]:
        """Return the folder in which a value looks for a memory, and that memory's file name."""
        return World.of(state).folder_of(source), value

    def path_of(self, value: str, source: str, state: State) -> str | None:
        owner, name = self._owner_and_name(value, source, state)
        if owner is None:
            return None
        return f"{owner.memory_folder}/{owner.memory_names.get(name, name)}"

    def value_of(self, path: str, was: str = "") -> str | None:
        return base_name(path)

    def exists(self, value: str, source: str, state: State) -> bool:
        """Return whether the owner has such a memory. If their memories are hidden, any name passes."""
        owner, name = self._owner_and_name(value, source, state)
        return owner is not None and (name in owner.memory_names or owner.is_blocked)

    def values(self, source: str, state: State) -> Sequence[str]:
        owner = World.of(state).folder_of(source)
        if owner is None:
            return []
        return sorted(owner.memory_names, reverse=True)

    def affected_names(self, change: "Change") -> Iterator[str]:
        """Yield nothing: a soul is in one unit with the memories that it names."""
        yield from ()

    def explain_dangling(self, reference: Reference, state: State) -> Dangling:
        """Say that the owner has no such memory, and which was meant or whose it is."""
        folder = _folder_holding(reference, state)
        message = f"{folder.name} has no memory named {quoted(reference.value, 200)}"
        meant = _memory_meant(reference.value, folder)
        if meant:
            return Dangling(message, f"Did you mean {quoted(meant, 300)}?", {reference.keys: meant})
        name = base_name(reference.value)
        owner = folder.world.owner_of(name)
        if owner and owner is not folder:
            hint = f"That memory belongs to {owner.name}. Name one of this owner's own, or write it first."
            return Dangling(message, hint)
        last_resort = f"Name a file in {quoted(folder.memory_folder + '/', 300)}, or write that memory first."
        return Dangling(message, suggestion(name, folder.spellings, last_resort))


class Origin(EventTarget):
    """An NPC's id, `/`, and the file name of one of their memories."""

    def _owner_and_name(self, value: str, source: str, state: State) -> tuple[Folder | None, str]:
        npc, _, name = value.partition("/")
        return World.of(state).npc(npc), name

    def value_of(self, path: str, was: str = "") -> str | None:
        """Turn a path that ends in `<npc>/memories/<name>` into the origin `<npc>/<name>`."""
        return f"{base_name(parent(parent(path)))}/{base_name(path)}"

    def values(self, source: str, state: State) -> Sequence[str]:
        """Return every other memory of an NPC: those of the source's own day first, then the newest."""
        world = World.of(state)
        # A memory's name starts with `YYYY-MM-DD`.
        day = base_name(source)[:10]
        ranked = []
        for npc in world.npc_ids():
            teller = world.npc(npc)
            assert teller
            for name in teller.memory_names:
                ranked.append((name.startswith(day), name, npc))
        origins = [f"{npc}/{name}" for _, name, npc in sorted(ranked, reverse=True)]
        own = self.value_of(source)
        return [origin for origin in origins if origin != own]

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

    def explain_dangling(self, reference: Reference, state: State) -> Dangling:
        """Say that there is no such memory, and suggest a similar origin other than the memory itself."""
        world = World.of(state)
        npc = reference.value.partition("/")[0]
        name = base_name(reference.value)
        owner = world.owner_of(name) or world.npc(npc)
        similar = []
        if owner and not owner.is_town:
            similar = [f"{owner.id}/{near_name}" for near_name in owner.spellings.around(name)]
        own = self.value_of(reference.record.path)
        others = [origin for origin in similar if origin != own]
        last_resort = "Write the teller's id, `/`, and the file name of their memory."
        if reference.spec.is_from_settings:
            last_resort = "Write an NPC's id, `/`, and the file name of one of their memories."
        message = f"there is no memory {quoted(reference.value, 200)}"
        return Dangling(message, suggestion(reference.value, others, last_resort))


NPC = Npc()
SUBJECT = Subject()
EVENT = EventTarget()
ORIGIN = Origin()
TARGETS: dict[str, Target] = {"npc": NPC, kinds.SUBJECT: SUBJECT, kinds.EVENT: EVENT, kinds.ORIGIN: ORIGIN}
