"""Recognizes renames that were made by hand. The gate sees a deletion in each, though nothing is missing."""

from collections.abc import Hashable
from functools import cache

from lorelint.changes.differences import canonical
from lorelint.changes.matcher import Key, match
from lorelint.documents.prose import meaning
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.history.matching import MemoryMatching
from lorelint.packs.world.souls.fields import is_placeholder
from lorelint.records.record import Record


def _core_key(folder: Folder) -> Hashable:
    """Return a key that is equal for folders whose souls have one core, or None if there is no real core."""
    soul = folder.soul
    if soul is None or not soul.data or is_placeholder(soul):
        return None
    core = soul.data.get("core")
    if not core:
        return None
    return folder.is_town, canonical(core)


def _name_and_texts(folder: Folder) -> set[object]:
    """Return the owner's name, and the text of each of their memories."""
    name: object = folder.name
    if folder.is_town:
        name = folder.soul.get("name") if folder.soul else None
    texts = [meaning(memory.prose) for memory in folder.memories if memory.prose]
    return {name, *texts}


def _written_text(memory: Record) -> str | None:
    """Return a memory's text, unless it is generated: rumors of different events can have the same words."""
    if not memory.prose or memory.get("generated"):
        return None
    return meaning(memory.prose)


def _written_texts(folder: Folder) -> set[str | None]:
    return {_written_text(memory) for memory in folder.memories} - {None}


def _has_most_memories(old: Folder, new: Folder) -> bool:
    """Return whether `new` has more than half of `old`'s memories, both by name and by text.

    One text alone is not taken as a sign, so at least two must be shared.
    """
    # Names are compared first, since that needs no file to be read.
    old_names = old.memory_names.keys()
    shared_names = old_names & new.memory_names.keys()
    if 2 * len(shared_names) <= len(old_names):
        return False
    old_texts = _written_texts(old)
    shared_texts = old_texts & _written_texts(new)
    return len(shared_texts) >= 2 and 2 * len(shared_texts) > len(old_texts)


def renamed_folders(deleted: list[Folder], added: list[Folder]) -> list[tuple[str, str]]:
    """Return the old and new path of each deleted folder that one of the added folders seems to be."""
    name_and_texts = cache(_name_and_texts)

    def shares_name_or_text(old: Folder, new: Folder) -> bool:
        return not name_and_texts(old).isdisjoint(name_and_texts(new))

    keys: list[Key[Folder]] = [
        # Souls made from one template share a core, so that alone is not enough.
        Key(_core_key, accepts=shares_name_or_text),
        # This finds a folder whose core was rewritten too.
        Key(lambda folder: folder.is_town, accepts=_has_most_memories),
    ]
    return [(old.path, new.path) for old, new in match(deleted, added, keys).pairs]


def _text(memory: Record) -> str | None:
    if not memory.prose:
        return None
    return meaning(memory.prose)


def renamed_memories(matching: MemoryMatching) -> list[tuple[str, str]]:
    """Return the old and new path of each deleted memory whose text a new one has, in the head's folder."""
    deleted_files = [old for old, new in matching.successors.items() if new is None]
    if not deleted_files or not matching.new_memories:
        return []
    deleted = [matching.before.state.read(file) for file in deleted_files]
    matches = match(deleted, matching.new_memories, [Key(_written_text, _text)])
    folder = matching.after.memory_folder
    return [(f"{folder}/{old.name}", f"{folder}/{new.name}") for old, new in matches.pairs]
