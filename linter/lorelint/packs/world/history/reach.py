"""Finds what a change to some NPCs can do to the findings of the others.

The targets in `packs/world/references.py` give the names that come to lead elsewhere. This covers what the
rules read inside another NPC's folder: when they lived, and which rumors they have heard.
"""

from collections.abc import Iterator

from lorelint.changes.change import Change
from lorelint.changes.pack_change import Reach
from lorelint.changes.reach import units_naming
from lorelint.documents.text import composed
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.references import NPC, touched_folders
from lorelint.records.record import Record
from lorelint.records.units import Unit


def world_reach(change: Change) -> Reach:
    """Return the names and the folders that a change to the world's folders can affect."""
    old_folders = touched_folders(change, change.base)
    new_folders = touched_folders(change, change.head)
    names = _hearers_of_newcomers(change, old_folders, new_folders)
    npc_ids = set(NPC.affected_names(change))  # Two NPCs may share one of these.
    for path in old_folders.keys() & new_folders.keys():
        old = old_folders[path]
        new = new_folders[path]
        tellers = _tellers_of_lost_rumors(change, old, new)
        if tellers is None or _changes_life(change, old, new):
            names.add(old.id)
        else:
            npc_ids.update(tellers)
    units: list[Unit] = []
    for npc_id in sorted(npc_ids):
        units += World.of(change.head).namesakes(npc_id)
    for folder in new_folders.values():
        units += _owners_on_new_circles(change, folder)
    return Reach(names, units, _affects_find(change, [*old_folders.values(), *new_folders.values()]))


def _hearers_of_newcomers(
    change: Change, old_folders: dict[str, Folder], new_folders: dict[str, Folder]
) -> set[str]:
    """Return the ids of the untouched NPCs whose files name a new NPC.

    Say that Bo has a rumor whose `origin` names Cy, who did not exist. It may have been counted as the
    rumor that Ada's memory calls for. Once Cy exists it is not, and Ada gets a finding. Ada's files name
    only Bo, so his id is what leads to her.
    """
    newcomers = {folder.id for path, folder in new_folders.items() if path not in old_folders}
    hearers = set()
    for unit in units_naming(change, newcomers):
        if isinstance(unit, Folder) and change.is_untouched(unit.path):
            hearers.add(unit.id)
    return hearers


def _changes_life(change: Change, old: Folder, new: Folder) -> bool:
    """Return whether an NPC gets another day of birth or death, or comes to life and can be owed rumors."""
    if change.is_untouched(old.soul_path):
        return False
    if (old.born, old.died) != (new.born, new.died):
        return True
    return new.fact("alive") is True and old.fact("alive") is not True


def _tellers_of_lost_rumors(change: Change, old: Folder, new: Folder) -> set[str] | None:
    """Return the ids of the NPCs whose rumors a folder has lost, or None if they may be anyone's.

    A rumor's `origin` is `<teller>/<memory>`. That teller may now get a finding for a missing rumor.
    """
    tellers = set()
    for file in old.files:
        if file.kind is not old.memory_kind or change.is_untouched(file.path):
            continue
        old_memory = old.read(file)
        if old_memory.prose is None:
            return None  # It was unreadable, so its origin is not known.
        origin = old_memory.get("origin")
        new_memory = new.memory(composed(file.name))
        if origin is None:
            continue
        # The source counts too, since hearsay is not what an onlooker is owed.
        if new_memory and all(new_memory.get(name) == old_memory.get(name) for name in ("origin", "source")):
            continue
        teller = origin.partition("/")[0]
        if not World.of(change.base).is_npc(teller):
            return None
        tellers.add(teller)
    return tellers


def _owners_on_new_circles(change: Change, folder: Folder) -> Iterator[Folder]:
    """Yield the NPCs on each circle of origins that one of a folder's new or edited memories leads to.

    In a circle, Ada's memory names one of Bo's as its `origin`, and his names hers.
    """
    world = World.of(change.head)
    visited: set[str] = set()
    for memory in folder.memories:
        if not change.is_untouched(memory.path):
            yield from _owners_on_circle(world, memory, visited)


def _owners_on_circle(world: World, memory: Record, visited: set[str]) -> list[Folder]:
    """Follow the origins from a memory, and return the tellers on the way if it ends in a new circle."""
    tellers: dict[str, Folder] = {}
    while memory.path not in visited:
        visited.add(memory.path)
        npc_id, _, name = memory.fields.get("origin", "").partition("/")
        teller = world.npc(npc_id)
        if teller is None:
            return []
        origin = teller.memory(name)
        if origin is None:
            return []
        tellers[memory.path] = teller
        memory = origin
    # The walk has met its own trail. If it met an earlier walk's, that one has dealt with the rest.
    if memory.path in tellers:
        return list(tellers.values())
    return []


def _affects_find(change: Change, touched: list[Folder]) -> bool:
    """Return whether a house rule that finds a soul by its id may be given another one."""
    for folder in touched:
        # A folder with no soul can still hide another town's NPC of the same id.
        if not change.is_untouched(folder.soul_path) or not folder.state.entry(folder.soul_path):
            return True
    return False
