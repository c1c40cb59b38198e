"""Renamings made by hand. The gate sees a deletion in each, though nothing is missing."""

from collections.abc import Iterator
from functools import cache

from lorelint.changes.amendments import Amendment
from lorelint.changes.change import Change
from lorelint.changes.differences import canonical
from lorelint.documents.prose import meaning
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.history.change import WorldChange
from lorelint.packs.world.souls.fields import is_placeholder


def new_folders(change: Change) -> list[Folder]:
    known = {folder.path for folder in WorldChange.of(change).folders.values()}
    return [
        folder
        for folder in WorldChange.of(change).touched_folders(change.head_as_base)
        if folder.path not in known
    ]


def _core(folder: Folder) -> object:
    soul = folder.soul
    core = (soul.data or {}).get("core") if soul and not is_placeholder(soul) else None
    return core and (folder.is_town, canonical(core))


def _own_words(folder: Folder) -> set[object]:
    return {meaning(each.prose) for each in folder.memories if each.prose and not each.get("generated")}


def _has_most_memories(old: Folder, new: Folder) -> bool:
    """This tells a folder whose core was rewritten too. Names go first, since they need no reading."""
    names = old.memory_names.keys()
    if old.is_town != new.is_town or 2 * len(names & new.memory_names.keys()) <= len(names):
        return False
    words = _own_words(old)
    return 2 * len(words & _own_words(new)) > max(len(words), 2)


def _marks(folder: Folder) -> set[object]:
    """Souls made from one template share a core, but not a name or a memory as well."""
    name = folder.soul and folder.soul.get("name") if folder.is_town else folder.name
    return {name, *(meaning(memory.prose) for memory in folder.memories if memory.prose)}


def _folders(change: Change) -> Iterator[tuple[str, str]]:
    gone = [old for old, new in WorldChange.of(change).folders.items() if not new.files]
    arrived: dict[object, list[Folder]] = {}
    for folder in new_folders(change) if gone else ():
        arrived.setdefault(_core(folder), []).append(folder)
    marks = cache(_marks)
    for old in list(gone):
        alike = arrived.get(core, []) if (core := _core(old)) else []
        if new := next((each for each in alike if not marks(old).isdisjoint(marks(each))), None):
            alike.remove(new)
            gone.remove(old)
            yield old.path, new.path
    left = [folder for same in arrived.values() for folder in same]
    for old in gone:
        if new := next((each for each in left if _has_most_memories(old, each)), None):
            left.remove(new)
            yield old.path, new.path


def _memories(change: Change) -> Iterator[tuple[str, str]]:
    for before, after in WorldChange.of(change).folders.items():
        matching = WorldChange.of(change).matching(before)
        gone = [old for old, new in matching.successors.items() if new is None]
        twins = dict(matching.new_by_prose) if gone else {}
        for old in gone if twins else ():
            memory = change.base.read(old)
            # Generated rumors of different events can have the same words.
            if not memory.get("generated") and (twin := twins.pop(meaning(memory.prose or ""), None)):
                yield f"{after.memory_folder}/{old.name}", f"{after.memory_folder}/{twin}"


def with_renamings(change: Change, memories_too: bool = True) -> Change:
    """The change as if `lorelint rename` had recorded them."""
    for find in (_folders, _memories) if memories_too else (_folders,):
        if found := [Amendment(old, "", new, None, [], is_inferred=True) for old, new in find(change)]:
            known, change = (
                change.amendments,
                Change(change.base, change.head, change.touched, change.command),
            )
            change.amendments = [*known, *found]
    return change
