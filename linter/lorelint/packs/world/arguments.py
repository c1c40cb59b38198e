"""Turns a command's argument into the NPC, town, memory, name or date that it stands for."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lorelint.actions.given import id_given
from lorelint.calendar import FIRST_DAY
from lorelint.documents.text import composed
from lorelint.engine.project import StrPath
from lorelint.model import LoreError, Refused
from lorelint.packs.world.fading.schedule import tag_key
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.settings import WorldSettings
from lorelint.records.record import Record
from lorelint.records.state import State
from lorelint.slugs import is_slug, slugified
from lorelint.sources.snapshot import base_name, join, parent
from lorelint.wording import choices, first_few, quoted, suggestion

if TYPE_CHECKING:
    from lorelint.engine.writing.write import ProjectWorkspace

_MOST_LISTED = 8


def _some(names: Sequence[str], joiner: str = "or") -> str:
    return first_few([quoted(name) for name in names], _MOST_LISTED, joiner)


def slug_given(text: str, field: str = "slug") -> str:
    if not is_slug(text):
        example = quoted(slugified(text) or "barn-fire")
        hint = f"Use lower-case letters a to z and digits, joined by `-`, such as {example}."
        raise Refused(f"{quoted(text)} cannot name a memory.", field=field, hint=hint)
    return text


def unused_id(state: State, text: str, field: str = "npc") -> str:
    """An id that can be given to an NPC, since it means nobody else."""
    hint = "Choose another id."
    if taken := World.of(state).namesakes(id_given(text, field, "an NPC's id", "mira-holt")):
        raise Refused(f"There is an NPC {quoted(text)} already, in {taken[0].path}.", field=field, hint=hint)
    if text in (*WorldSettings.of(state.settings).subjects, "town"):
        raise Refused(
            f"{quoted(text)} already means something as a memory's subject.", field=field, hint=hint
        )
    return text


def town_today(state: State, town: str) -> str:
    """The latest today of a town's people, or else of anyone, or else the calendar's first day."""
    days = [
        (town_of(folder) == town, folder.today is not None, day)
        for folder in World.of(state).folders
        if (day := folder.fact("last_simulated"))
    ]
    return str(max(days)[2]) if days else FIRST_DAY


def town_of(folder: Folder) -> str:
    """The name of the town that a folder lies in."""
    return folder.id if folder.is_town else base_name(parent(parent(folder.path)))


def town_names(state: State) -> list[str]:
    """Every town, whether it has files of its own or only NPCs."""
    return sorted({town_of(folder) for folder in World.of(state).folders})


def _town(state: State, name: str) -> Folder:
    towns = town_names(state)
    if not towns:
        raise LoreError("This world has no town yet. Start one with `lorelint new npc ID`.")
    if not name and len(towns) > 1:
        raise LoreError(
            "This world has several towns.",
            field="npc",
            hint=f"Say which: {_some([f'town:{t}' for t in towns])}.",
        )
    if name and name not in towns:
        hint = suggestion(name, towns, f"This world has {_some(towns, 'and')}.")
        raise LoreError(f"There is no town {quoted(name)}.", field="npc", hint=hint)
    path = join(state.settings.world, f"{name or towns[0]}/environment")
    return World.of(state).folder_of(path) or Folder(state, path, is_town=True)


def folder_named(state: State, name: str, towns: bool = False, field: str = "npc") -> Folder:
    """The folder of the NPC with this id. With `towns`, `town` and `town:NAME` name a town's."""
    found = World.of(state).namesakes(name)
    if len(found) > 1:
        places = choices((folder.path for folder in found), "and")
        raise LoreError(f"Two NPCs have the id {quoted(name)}: {places}. Give one of them another id.")
    if found:
        return found[0]
    if towns and name.partition(":")[0] == "town":
        return _town(state, name.partition(":")[2])
    ids = World.of(state).npc_ids()
    meant = sorted(World.of(state).npcs_called(base_name(name.rstrip("/")))) or [
        npc for npc in ids if name and tag_key(name) in npc.replace("_", "-").split("-")
    ]
    otherwise = f"This world has {_some(ids, 'and')}." if ids else "Start one with `lorelint new npc ID`."
    hint = f"Did you mean {_some(meant)}?" if meant else suggestion(name, ids, otherwise)
    raise LoreError(f"There is no NPC {quoted(name)}.", field=field, hint=hint)


def memory_at(workspace: "ProjectWorkspace", path: StrPath, field: str) -> tuple[Record, Folder]:
    """The memory at a path from an argument, and its owner's folder."""
    state, relative = workspace.state, workspace.project.relative(path, field)
    folder, name = World.of(state).folder_of(relative), composed(base_name(relative))
    is_in_place = folder is not None and parent(relative) == folder.memory_folder
    if folder and is_in_place and (memory := folder.memory(name)):
        return memory, folder
    if state.entry(relative):
        raise LoreError(
            f"{path} is not a memory.", field=field, hint="A memory is a `.md` file in a `memories` folder."
        )
    if owner := World.of(state).owner_of(name):
        hint = f"Did you mean {quoted(f'{owner.memory_folder}/{name}', 400)}?"
    else:
        hint = suggestion(name, folder.memory_names) if folder else ""
    raise LoreError(f"There is no memory at {path}.", field=field, hint=hint)


def memory_like(folder: Folder, part: str) -> Record:
    """The one memory of a folder whose name holds `part`. A whole name or slug wins over a part of one."""
    place, _, wanted = composed(part).replace("\\", "/").rpartition("/")
    if place.endswith("/memories") and base_name(parent(place)) not in (base_name(folder.path), ".", ".."):
        raise LoreError(f"{part} is not one of the memories of {folder.name}.", field="memory")
    wanted, names = tag_key(wanted), sorted(folder.memory_names)
    holding = [name for name in names if wanted and wanted in tag_key(name)]
    found = [name for name in holding if wanted in map(tag_key, (name, name[:-3], name[11:-3]))] or holding
    if len(found) > 1:
        raise LoreError(
            f"{quoted(part)} fits several memories of {folder.name}: {_some(found, 'and')}.", field="memory"
        )
    if found and (memory := folder.memory(found[0])):
        return memory
    hint = suggestion(wanted, [*names, *(name[11:-3] for name in names)])
    raise LoreError(f"No memory of {folder.name} has {quoted(part)} in its name.", field="memory", hint=hint)
