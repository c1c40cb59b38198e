"""Turns a command's argument into the NPC, town, memory, name or date that it stands for."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lorelint.calendar import FIRST_DAY
from lorelint.documents.text import composed
from lorelint.engine.project import Project, StrPath
from lorelint.lore.fading import tag_key
from lorelint.lore.names import is_id, is_slug, slugified
from lorelint.model import LoreError, Refused, argument
from lorelint.records.config import Config
from lorelint.records.record import Record
from lorelint.records.units import Folder
from lorelint.records.world import World
from lorelint.sources.portability import objection
from lorelint.sources.snapshot import base_name, join, parent
from lorelint.wording import choices, first_few, quoted, suggestion

if TYPE_CHECKING:
    from lorelint.engine.writing.write import ProjectWorkspace

_MOST_LISTED = 8


def _some(names: Sequence[str], joiner: str = "or") -> str:
    return first_few([quoted(name) for name in names], _MOST_LISTED, joiner)


def open_project(root: StrPath) -> Project:
    """The project at a folder, for a command that has nothing to work on in an empty one."""
    project = Project(root)
    if not (world := project.world()).has_content():
        raise project.no_content(world)
    return project


def paths_given(project: Project, paths: Sequence[StrPath], *states: World) -> set[str]:
    """Paths from arguments, as paths from the root. Each must be on disk, or in one of the `states`."""
    asked = {project.relative(path) for path in paths}
    for path in paths:
        if not any(world.entry(project.relative(path)) for world in states):
            project.existing(path)
    return asked


def require_choice(field: str, value: str, allowed: Sequence[str]) -> None:
    if value not in allowed:
        message = f"{argument(field)} cannot be {quoted(value)}."
        raise LoreError(message, field=field, hint=f"Choose {choices(allowed)}.")


def date_given(config: Config, field: str, text: str | None) -> str | None:
    if text is not None and (objection := config.settings.calendar.objection(text)):
        raise LoreError(f"{argument(field)} {quoted(text)} is not a date: {objection}.", field=field)
    return text


def slug_given(text: str, field: str = "slug") -> str:
    if not is_slug(text):
        example = quoted(slugified(text) or "barn-fire")
        hint = f"Use lower-case letters a to z and digits, joined by `-`, such as {example}."
        raise Refused(f"{quoted(text)} cannot name a memory.", field=field, hint=hint)
    return text


def id_given(text: str, field: str, what: str, example: str) -> str:
    if not is_id(text):
        example = quoted(slugified(text) or example)
        hint = f"Use lower-case letters a to z and digits, joined by `-` or `_`, such as {example}."
        raise Refused(f"{quoted(text)} cannot be {what}.", field=field, hint=hint)
    if reason := objection(text):
        hint = f"Add a word to it, as in {quoted(f'old-{text}')}."
        raise Refused(f"{quoted(text)} cannot be {what}: {reason}.", field=field, hint=hint)
    return text


def unused_id(world: World, text: str, field: str = "npc") -> str:
    """An id that can be given to an NPC, since it means nobody else."""
    hint = "Choose another id."
    if taken := world.namesakes(id_given(text, field, "an NPC's id", "mira-holt")):
        raise Refused(f"There is an NPC {quoted(text)} already, in {taken[0].path}.", field=field, hint=hint)
    if text in (*world.settings.subjects, "town"):
        raise Refused(
            f"{quoted(text)} already means something as a memory's subject.", field=field, hint=hint
        )
    return text


def town_today(world: World, town: str) -> str:
    """The latest today of a town's people, or else of anyone, or else the calendar's first day."""
    days = [
        (town_of(folder) == town, folder.today is not None, day)
        for folder in world.folders
        if (day := folder.fact("last_simulated"))
    ]
    return str(max(days)[2]) if days else FIRST_DAY


def town_of(folder: Folder) -> str:
    """The name of the town that a folder lies in."""
    return folder.id if folder.is_town else base_name(parent(parent(folder.path)))


def town_names(world: World) -> list[str]:
    """Every town, whether it has files of its own or only NPCs."""
    return sorted({town_of(folder) for folder in world.folders})


def _town(world: World, name: str) -> Folder:
    towns = town_names(world)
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
    path = join(world.settings.world, f"{name or towns[0]}/environment")
    return world.folder_of(path) or Folder(world, path, is_town=True)


def folder_named(world: World, name: str, towns: bool = False, field: str = "npc") -> Folder:
    """The folder of the NPC with this id. With `towns`, `town` and `town:NAME` name a town's."""
    found = world.namesakes(name)
    if len(found) > 1:
        places = choices((folder.path for folder in found), "and")
        raise LoreError(f"Two NPCs have the id {quoted(name)}: {places}. Give one of them another id.")
    if found:
        return found[0]
    if towns and name.partition(":")[0] == "town":
        return _town(world, name.partition(":")[2])
    ids = world.npc_ids
    meant = sorted(world.npcs_called(base_name(name.rstrip("/")))) or [
        npc for npc in ids if name and tag_key(name) in npc.replace("_", "-").split("-")
    ]
    otherwise = f"This world has {_some(ids, 'and')}." if ids else "Start one with `lorelint new npc ID`."
    hint = f"Did you mean {_some(meant)}?" if meant else suggestion(name, ids, otherwise)
    raise LoreError(f"There is no NPC {quoted(name)}.", field=field, hint=hint)


def memory_at(workspace: "ProjectWorkspace", path: StrPath, field: str) -> tuple[Record, Folder]:
    """The memory at a path from an argument, and its owner's folder."""
    world, relative = workspace.world, workspace.project.relative(path, field)
    folder, name = world.folder_of(relative), composed(base_name(relative))
    is_in_place = folder is not None and parent(relative) == folder.memory_folder
    if folder and is_in_place and (memory := folder.memory(name)):
        return memory, folder
    if world.entry(relative):
        raise LoreError(
            f"{path} is not a memory.", field=field, hint="A memory is a `.md` file in a `memories` folder."
        )
    if owner := world.owner_of(name):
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
