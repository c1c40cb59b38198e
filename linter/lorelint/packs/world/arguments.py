"""Turn a command's argument into the NPC, town, memory or name that it stands for."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lorelint.actions.given import require_id
from lorelint.calendar import FIRST_DAY
from lorelint.documents.text import composed
from lorelint.engine.project import StrPath
from lorelint.model import LoreError, Refused
from lorelint.packs.world.fading.schedule import tag_key
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.references import subjects_besides_npcs
from lorelint.packs.world.settings import require_world
from lorelint.records.record import Record
from lorelint.records.state import State
from lorelint.slugs import is_slug, slug_from
from lorelint.sources.snapshot import base_name, join, parent
from lorelint.wording import choices, first_few, quoted, suggestion

if TYPE_CHECKING:
    from lorelint.engine.writing.write import ProjectWorkspace

_MAX_NAMES_LISTED = 8


def require_world_in(state: State) -> World:
    """Return a state's world. Raise `LoreError` if the settings say that the project has none."""
    require_world(state.settings)
    return World.of(state)


def _listed(names: Sequence[str], joiner: str = "or") -> str:
    return first_few([quoted(name) for name in names], _MAX_NAMES_LISTED, joiner)


def slug_given(text: str, field: str = "slug") -> str:
    """Return a text that can be a memory's slug, and raise `Refused` for any other."""
    if not is_slug(text):
        example = quoted(slug_from(text) or "barn-fire")
        hint = f"Use lower-case letters a to z and digits, joined by `-`, such as {example}."
        raise Refused(f"{quoted(text)} cannot name a memory.", field=field, hint=hint)
    return text


def unused_id(state: State, text: str, field: str = "npc") -> str:
    """Return a text that can be a new NPC's id. Raise an error if it is no id, or means someone already."""
    npc = require_id(text, field, "an NPC's id", "mira-holt")
    hint = "Choose another id."
    namesakes = World.of(state).namesakes(npc)
    if namesakes:
        raise Refused(
            f"There is an NPC {quoted(npc)} already, in {namesakes[0].path}.", field=field, hint=hint
        )
    if npc == "town" or npc in subjects_besides_npcs(state):
        raise Refused(f"{quoted(npc)} already means something as a memory's subject.", field=field, hint=hint)
    return npc


def town_of(folder: Folder) -> str:
    """Return the name of the town that a folder lies in."""
    if folder.is_town:
        return folder.id
    npcs_folder = parent(folder.path)
    return base_name(parent(npcs_folder))


def town_names(world: World) -> list[str]:
    """Return the name of every town, whether it has files of its own or only NPCs."""
    return sorted({town_of(folder) for folder in world.folders})


def town_today(world: World, town: str) -> str:
    """Return the latest `last_simulated` of a town's people, or else of anyone, or else the first day."""
    dated = [folder for folder in world.folders if folder.fact("last_simulated")]
    people = [folder for folder in dated if town_of(folder) == town] or dated
    # The dead count only where no one is alive.
    people = [folder for folder in people if folder.today is not None] or people
    return str(max((folder.fact("last_simulated") for folder in people), default=FIRST_DAY))


def folder_named(state: State, name: str, towns: bool = False, field: str = "npc") -> Folder:
    """Return the folder of the NPC with this id. With `towns`, `town` and `town:NAME` name a town's."""
    world = require_world_in(state)
    namesakes = world.namesakes(name)
    if len(namesakes) > 1:
        paths = choices([folder.path for folder in namesakes], "and")
        raise LoreError(f"Two NPCs have the id {quoted(name)}: {paths}. Give one of them another id.")
    if namesakes:
        return namesakes[0]
    prefix, _, town = name.partition(":")
    if towns and prefix == "town":
        return _town_folder(world, town)
    raise LoreError(f"There is no NPC {quoted(name)}.", field=field, hint=_unknown_npc_hint(world, name))


def _town_folder(world: World, name: str) -> Folder:
    """Return a town's folder, which need not exist yet. An empty name means the only town."""
    towns = town_names(world)
    if not towns:
        raise LoreError("This world has no town yet. Start one with `lorelint new npc ID`.")
    if not name and len(towns) > 1:
        options = [f"town:{town}" for town in towns]
        raise LoreError("This world has several towns.", field="npc", hint=f"Say which: {_listed(options)}.")
    if name and name not in towns:
        hint = suggestion(name, towns, f"This world has {_listed(towns, 'and')}.")
        raise LoreError(f"There is no town {quoted(name)}.", field="npc", hint=hint)
    path = join(world.state.settings.world, f"{name or towns[0]}/environment")
    return world.folder_of(path) or Folder(world.state, path, is_town=True)


def _unknown_npc_hint(world: World, name: str) -> str:
    """Suggest who was meant by a full name, a folder's path, one word of an id, or a misspelled id."""
    ids = world.npc_ids()
    meant = sorted(world.npcs_called(base_name(name.rstrip("/"))))
    if name and not meant:
        meant = [npc for npc in ids if tag_key(name) in npc.replace("_", "-").split("-")]
    if meant:
        return f"Did you mean {_listed(meant)}?"
    if not ids:
        return "Start one with `lorelint new npc ID`."
    return suggestion(name, ids, f"This world has {_listed(ids, 'and')}.")


def memory_at(workspace: "ProjectWorkspace", path: StrPath, field: str) -> tuple[Record, Folder]:
    """Return the memory at a path from an argument, and its owner's folder."""
    world = require_world_in(workspace.state)
    relative_path = workspace.project.relative(path, field)
    name = composed(base_name(relative_path))
    folder = world.folder_of(relative_path)
    if folder and parent(relative_path) == folder.memory_folder:
        memory = folder.memory(name)
        if memory:
            return memory, folder
    if world.state.entry(relative_path):
        hint = "A memory is a `.md` file in a `memories` folder."
        raise LoreError(f"{path} is not a memory.", field=field, hint=hint)
    hint = ""
    owner = world.owner_of(name)
    if owner:
        hint = f"Did you mean {quoted(f'{owner.memory_folder}/{name}', 400)}?"
    elif folder:
        hint = suggestion(name, folder.memory_names)
    raise LoreError(f"There is no memory at {path}.", field=field, hint=hint)


def memory_matching(folder: Folder, part: str) -> Record:
    """Return the one memory of a folder whose name holds `part`, which may also be its path."""
    directory, _, wanted = composed(part).replace("\\", "/").rpartition("/")
    if directory.endswith("/memories"):
        named_owner = base_name(parent(directory))
        if named_owner not in (base_name(folder.path), ".", ".."):
            raise LoreError(f"{part} is not one of the memories of {folder.name}.", field="memory")
    wanted = tag_key(wanted)
    names = sorted(folder.memory_names)
    matches = _names_matching(wanted, names)
    if len(matches) > 1:
        message = f"{quoted(part)} fits several memories of {folder.name}: {_listed(matches, 'and')}."
        raise LoreError(message, field="memory")
    if matches:
        memory = folder.memory(matches[0])
        if memory:
            return memory
    hint = suggestion(wanted, names + [slug_part(name) for name in names])
    raise LoreError(f"No memory of {folder.name} has {quoted(part)} in its name.", field="memory", hint=hint)


def _names_matching(wanted: str, names: list[str]) -> list[str]:
    """Return the file names that hold a `tag_key`. A whole name or slug wins over a part of one."""
    partial_matches = [name for name in names if wanted and wanted in tag_key(name)]
    whole_matches = []
    for name in partial_matches:
        if wanted in (tag_key(name), tag_key(name.removesuffix(".md")), tag_key(slug_part(name))):
            whole_matches.append(name)
    return whole_matches or partial_matches


def slug_part(memory_name: str) -> str:
    """Return what a memory's file name has between its date and its ending."""
    return memory_name[len("YYYY-MM-DD_") : -len(".md")]
