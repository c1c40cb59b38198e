"""The `new npc`, `new wound` and `new growth` commands."""

import math
from functools import partial

from lorelint.actions.arguments import checked
from lorelint.actions.given import open_project, require_id
from lorelint.documents.layout import Bare
from lorelint.documents.text import composed
from lorelint.editing.events import Event
from lorelint.editing.workspace import Workspace
from lorelint.engine.project import Project, StrPath
from lorelint.engine.writing.write import Outcome, write
from lorelint.model import LoreError, Refused, argument
from lorelint.packs.world.arguments import (
    folder_named,
    memory_matching,
    require_world_in,
    town_names,
    town_of,
    town_today,
    unused_id,
)
from lorelint.packs.world.fading.schedule import clamped_sum
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.souls.fields import drifts
from lorelint.packs.world.templates import filled_template
from lorelint.records.record import Record
from lorelint.rules.remedies import possible_meanings
from lorelint.sources.snapshot import join
from lorelint.wording import choices, quoted, suggestion

LARGEST_DRIFT = 0.1
"""The most that one wound or growth moves a trait."""


@checked
def new_npc(root: StrPath, npc: str, *, name: str | None = None, town: str | None = None) -> Outcome:
    """Start an NPC with a placeholder soul."""

    def plan(workspace: Workspace) -> None:
        old_towns = town_names(World.of(workspace.state))
        path = add_npc(workspace, npc, name, town)
        if town and old_towns and town not in old_towns:
            workspace.events.append(Event("new-town", path, town, detail=suggestion(town, old_towns)))
        workspace.events.append(Event("blank-soul", path))

    return write(Project(root), plan, purpose=repr(("new npc", npc, name, town)))


def add_npc(workspace: Workspace, npc: str, name: str | None = None, town: str | None = None) -> str:
    """Write a placeholder soul and return its path. A folder that lacks a soul gets it where it stands."""
    world = require_world_in(workspace.state)
    soulless = _folder_without_soul(world, npc, town)
    if soulless:
        town = town_of(soulless)
    else:
        npc = unused_id(workspace.state, npc)
        town = _choose_town(world, town)
    if name is None:
        name = " ".join(word.capitalize() for word in npc.replace("_", "-").split("-"))
    elif not name.strip():
        hint = "Say what people call them, or leave it out."
        raise LoreError(f"{argument('name')} is empty.", field="name", hint=hint)
    fields = {"id": npc, "name": name, "last_simulated": town_today(world, town), "generated": True}
    path = join(workspace.config.settings.world, f"{town}/npcs/{npc}/soul.md")
    workspace.create(path, filled_template(workspace.config, "soul", fields))
    return path


def _folder_without_soul(world: World, npc: str, town: str | None) -> Folder | None:
    """Return an NPC's folder that has files but no soul, in the given town or with None in any."""
    for folder in world.namesakes(npc):
        if folder.soul is None and town in (None, town_of(folder)):
            return folder
    return None


def _choose_town(world: World, town: str | None) -> str:
    """Return the town for a new NPC: the given one, or the only one, or else `town`."""
    towns = town_names(world)
    if town is not None:
        if town in towns:
            return town
        return require_id(town, "town", "a town's folder", "mill-ford")
    if not towns:
        return "town"
    if len(towns) > 1:
        hint = f"Say which with {argument('town')}: {choices(towns)}."
        raise LoreError("This world has several towns.", field="town", hint=hint)
    return towns[0]


@checked
def new_wound(root: StrPath, npc: str, memory: str, trait: str, drift: str | float) -> Outcome:
    """Record the harm that a memory did, and move a trait. `memory` is any part of its name."""
    return _new_drift(root, "wounds", npc, memory, trait, drift)


@checked
def new_growth(root: StrPath, npc: str, memory: str, trait: str, drift: str | float) -> Outcome:
    """Record the good that a memory did, and move a trait. `memory` is any part of its name."""
    return _new_drift(root, "growth", npc, memory, trait, drift)


def _new_drift(
    root: StrPath, list_name: str, npc: str, memory: str, trait: str, drift: str | float
) -> Outcome:
    """Write an entry into a soul's `wounds` or `growth`, whichever `list_name` is."""
    plan = partial(add_drift, list_name=list_name, npc=npc, name_part=memory, trait=trait, drift=drift)
    purpose = (f"new {list_name}", npc, memory, composed(trait), drift)
    return write(open_project(root), plan, purpose=repr(purpose))


def add_drift(
    workspace: Workspace, list_name: str, npc: str, name_part: str, trait: str, drift: str | float
) -> None:
    """Add an entry to a soul's `wounds` or `growth` for the memory whose name holds `name_part`.

    The trait's `current` value moves by `drift`.
    """
    folder = folder_named(workspace.state, npc)
    trait = composed(trait)
    memory = memory_matching(folder, name_part)
    amount = _drift_amount(drift)
    soul = _soul_to_change(folder, list_name, trait)
    since_date = _drift_date(memory, folder)
    _refuse_second_drift(soul, memory, trait)

    entry = {
        "event_ref": memory.name,
        "trait_affected": Bare(trait),
        "drift_amount": amount,
        "since_date": since_date,
    }
    workspace.append_entry(soul, ("lived", list_name), entry)
    value_keys = ("lived", "traits", trait, "current")
    old_value = soul.get(*value_keys)
    new_value = clamped_sum(old_value, amount)
    if new_value != old_value:
        workspace.set(soul, {value_keys: new_value})
    workspace.events.append(
        Event("drifted", soul.path, folder.name, trait, before=old_value, after=new_value)
    )


def _drift_amount(drift: str | float) -> float:
    """Return a drift as a number. Raise an error if it is none, or is too large."""
    amount: object = drift
    if isinstance(drift, str):
        amount = next(possible_meanings(drift, {"type": ["number"]}), None)
    if not isinstance(amount, int | float) or (isinstance(amount, float) and math.isnan(amount)):
        raise LoreError(
            f"{argument('drift')} {quoted(drift)} is not a number.",
            field="drift",
            hint="Write one such as 0.05 or -0.05.",
        )
    if abs(amount) > LARGEST_DRIFT:
        raise Refused(
            f"One step moves a trait by {LARGEST_DRIFT} at most, up or down, and {drift} is more.",
            field="drift",
        )
    return amount


def _invalid_file_error(path: str) -> Refused:
    return Refused(f"{path} has errors to mend first. `lorelint check` lists them.")


def _soul_to_change(folder: Folder, list_name: str, trait: str) -> Record:
    """Return an NPC's soul. Raise `Refused` unless the list and the trait's value in it are valid."""
    soul = folder.soul
    if soul is None:
        raise _invalid_file_error(folder.soul_path)
    traits = soul.get("lived", "traits")
    if not traits or soul.get("lived", list_name) is None:
        raise _invalid_file_error(folder.soul_path)
    if trait not in traits:
        hint = suggestion(trait, traits, f"Choose {choices(traits)}.")
        raise Refused(f"{folder.name} has no trait {quoted(trait)}.", field="trait", hint=hint)
    if soul.get("lived", "traits", trait, "current") is None:
        raise _invalid_file_error(folder.soul_path)
    return soul


def _drift_date(memory: Record, folder: Folder) -> str:
    """Return the later of a memory's `date` and the date in its name. They differ only by mistake."""
    date: str = max(memory.fields.get("date") or "", folder.name_dates.get(memory.name, ""))
    if not date:
        raise _invalid_file_error(memory.path)
    return date


def _refuse_second_drift(soul: Record, memory: Record, trait: str) -> None:
    """Raise `Refused` if a wound or a growth says that this memory has moved this trait already."""
    for keys, entry in drifts(soul):
        if entry.get("event_ref") == composed(memory.name) and entry.get("trait_affected") == trait:
            _, list_name, _ = keys
            raise Refused(
                f"{quoted(memory.name, 300)} has moved {quoted(trait)} already, under `{list_name}`.",
                field="trait",
                hint="A memory moves each trait once.",
            )
