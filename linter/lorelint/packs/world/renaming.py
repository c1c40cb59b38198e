"""Plans the rename of an NPC or a memory."""

import re
from unicodedata import normalize

from lorelint.actions.given import require_id
from lorelint.editing.events import Event
from lorelint.editing.moves import NameChange, PlannedMove
from lorelint.engine.writing.write import ProjectWorkspace
from lorelint.model import Refused
from lorelint.packs.world.arguments import folder_named, memory_at, slug_given, unused_id
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.names import DATED
from lorelint.records.record import Record
from lorelint.records.state import State
from lorelint.sources.snapshot import base_name, join, parent
from lorelint.wording import quoted


def _is_worlds_own(workspace: ProjectWorkspace, argument: str) -> bool:
    """Return whether an argument is renamed as a part of the world, even if a collection has it too."""
    state = workspace.state
    if not state.catalogs or World.of(state).is_npc(argument):
        return True
    path = workspace.project.relative(argument, "old")
    folder = World.of(state).folder_of(path)
    if folder and (path in (folder.path, folder.soul_path) or parent(path) == folder.memory_folder):
        return True
    forms = {normalize("NFC", path), normalize("NFD", path)}
    if any(forms & catalog.files.keys() for catalog in state.catalogs.values()):
        return False
    if folder:
        return True
    # What names no file at all is most likely a misspelt id.
    return bool(World.of(state).folders) and not state.entry(path)


def _npc_meant(workspace: ProjectWorkspace, argument: str) -> Folder | None:
    """Find the NPC that an id, or the path of their folder, names. Return None for any other path."""
    state = workspace.state
    # It has a slash, ends in `.md`, or is only dots.
    looks_like_path = re.search(r"[/\\]|\.md$|^\.+$", argument)
    if World.of(state).is_npc(argument) or not looks_like_path:
        return folder_named(state, argument, field="old")
    path = workspace.project.relative(argument, "old")
    folder = World.of(state).folder_of(path)
    if folder and folder.path == path and folder.exists and not folder.is_town:
        return folder
    # An id with a `/` after it still means that NPC.
    if argument.endswith("/") and World.of(state).is_npc(argument[:-1]):
        return folder_named(state, argument[:-1])
    return None


def _npc_path(state: State, folder: Folder, name: str) -> str:
    """Turn a new id, or a path from the root, into the path of an NPC's folder."""
    path = name.rstrip("/") if "/" in name else join(parent(folder.path), name)
    town = parent(parent(path))
    if base_name(parent(path)) != "npcs" or parent(town) != state.settings.world:
        hint = f"Give an id, or a path such as {quoted(folder.path, 300)}."
        raise Refused(f"An NPC cannot live at {quoted(name, 300)}.", field="new", hint=hint)
    if town != parent(parent(folder.path)):
        require_id(base_name(town), "new", "a town's name", "port")
    if base_name(path) != folder.id:
        unused_id(state, base_name(path), "new")
    return path


def _plan_npc(state: State, folder: Folder, name: str) -> PlannedMove:
    """Plan the move of an NPC's folder. If their id changes, so does the soul's `id`."""
    move = PlannedMove(folder.path, _npc_path(state, folder, name), is_guarded=True)
    new_id = base_name(move.new)
    if new_id != folder.id:
        if folder.soul:
            move.fields[folder.soul] = {("id",): new_id}
        move.names.append(NameChange(folder.id, new_id, lambda record: record.path != folder.soul_path))
        move.events.append(Event("new-id", move.new, folder.name, before=folder.id, after=new_id))
    return move


def _memory_name(memory: Record, folder: Folder, name: str) -> str:
    """Turn a slug, which may have a date before it and an ending after it, into a memory's file name."""
    if "/" in name and parent(name) != folder.memory_folder:
        hint = "To pass it on to someone else, use `lorelint rumor`."
        raise Refused(f"A memory stays in {folder.memory_folder}.", field="new", hint=hint)
    slug = base_name(name).removesuffix(".md")
    own_date = memory.fields.get("date")
    date = folder.name_dates.get(memory.name) or own_date
    if date is None:
        raise Refused(f"{memory.path} needs a valid `date` first, since its name begins with that.")
    if DATED.match(slug):
        given, _, slug = slug.partition("_")
        if given not in (date, own_date):
            hint = f'To change the date, first write `date: "{given}"` in the memory.'
            raise Refused(f"The `date` of {memory.path} is not `{given}`.", field="new", hint=hint)
        date = given
    return f"{date}_{slug_given(slug, 'new')}.md"


def _plan_memory(memory: Record, folder: Folder, name: str) -> PlannedMove:
    """Plan a memory's rename, and note its old and new names, both bare and with the owner's id."""
    name = _memory_name(memory, folder, name)
    if name == memory.name:
        return PlannedMove(memory.path, memory.path)

    def may_use_bare_name(record: Record) -> bool:
        return record.path == folder.soul_path or bool(record.kind.collection)

    names = [
        NameChange(memory.name.removesuffix(".md"), name.removesuffix(".md"), may_use_bare_name),
        NameChange(f"{folder.id}/{memory.name}", f"{folder.id}/{name}", lambda _: True),
    ]
    return PlannedMove(memory.path, f"{folder.memory_folder}/{name}", names, is_guarded=True)


def plan_rename(workspace: ProjectWorkspace, old: str, new: str) -> PlannedMove | None:
    """Plan the rename of an NPC or a memory. Return None if `old` is for the core to rename."""
    if not _is_worlds_own(workspace, old):
        return None
    folder = _npc_meant(workspace, old)
    if folder:
        return _plan_npc(workspace.state, folder, new)
    memory, owner = memory_at(workspace, old, "old")
    return _plan_memory(memory, owner, new)
