"""Starts an NPC's soul, and adds wounds and growth to one."""

from functools import partial

from lorelint.actions.arguments import checked
from lorelint.actions.given import id_given, open_project
from lorelint.documents.layout import Bare
from lorelint.documents.text import composed
from lorelint.editing.events import Event
from lorelint.editing.workspace import Workspace
from lorelint.engine.project import Project, StrPath
from lorelint.engine.writing.write import Outcome, write
from lorelint.model import LoreError, Refused, argument
from lorelint.packs.world.arguments import (
    folder_named,
    memory_like,
    town_names,
    town_of,
    town_today,
    unused_id,
)
from lorelint.packs.world.fading.schedule import added
from lorelint.packs.world.folders import World
from lorelint.packs.world.souls.fields import drifts
from lorelint.packs.world.templates import filled_template
from lorelint.records.state import State
from lorelint.rules.remedies import readings
from lorelint.sources.snapshot import join
from lorelint.wording import choices, quoted, suggestion

LARGEST_DRIFT = 0.1


def _home(state: State, town: str | None) -> str:
    towns = town_names(state)
    if town is not None:
        return town if town in towns else id_given(town, "town", "a town's folder", "mill-ford")
    if len(towns) > 1:
        raise LoreError(
            "This world has several towns.",
            field="town",
            hint=f"Say which with {argument('town')}: {choices(towns)}.",
        )
    return towns[0] if towns else "town"


def add_npc(workspace: Workspace, npc: str, name: str | None = None, town: str | None = None) -> str:
    """Writes a placeholder soul and gives its path. A folder with no soul gets it where it stands."""
    state = workspace.state
    soulless = [
        each for each in World.of(state).namesakes(npc) if not each.soul and town in (None, town_of(each))
    ]
    if soulless:
        town = town_of(soulless[0])
    else:
        npc, town = unused_id(state, npc), _home(state, town)
    if name is not None and not name.strip():
        raise LoreError(
            f"{argument('name')} is empty.", field="name", hint="Say what people call them, or leave it out."
        )
    given = {
        "id": npc,
        "name": name or " ".join(word.capitalize() for word in npc.replace("_", "-").split("-")),
        "last_simulated": town_today(state, town),
        "generated": True,
    }
    path = join(state.settings.world, f"{town}/npcs/{npc}/soul.md")
    workspace.create(path, filled_template(workspace.config, "soul", given))
    return path


@checked
def new_npc(root: StrPath, npc: str, *, name: str | None = None, town: str | None = None) -> Outcome:
    """Starts an NPC with a placeholder soul."""

    def plan(workspace: Workspace) -> None:
        towns, path = town_names(workspace.state), add_npc(workspace, npc, name, town)
        if town and towns and town not in towns:
            workspace.events.append(Event("new-town", path, town, detail=suggestion(town, towns)))
        workspace.events.append(Event("blank-soul", path))

    return write(Project(root), plan, purpose=repr(("new npc", npc, name, town)))


def _amount(drift: str | float) -> float:
    amount = next(readings(drift, {"type": ["number"]}), None) if isinstance(drift, str) else drift
    if not isinstance(amount, int | float) or amount != amount:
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


def add_drift(workspace: Workspace, kind: str, npc: str, part: str, trait: str, drift: str | float) -> None:
    """Adds an entry to `wounds` or `growth`, as `kind` says, for the memory whose name holds `part`."""
    folder, trait = folder_named(workspace.state, npc), composed(trait)
    memory, amount, soul = memory_like(folder, part), _amount(drift), folder.soul
    traits = soul and soul.get("lived", "traits")
    if not soul or not traits or soul.get("lived", kind) is None:
        raise Refused(f"{folder.soul_path} has errors to mend first. `lorelint check` lists them.")
    if trait not in traits:
        hint = suggestion(trait, traits, f"Choose {choices(traits)}.")
        raise Refused(f"{folder.name} has no trait {quoted(trait)}.", field="trait", hint=hint)
    was = soul.get("lived", "traits", trait, "current")
    date = memory.fields.get("date") or folder.name_dates.get(memory.name)
    if was is None or date is None:
        faulty = folder.soul_path if was is None else memory.path
        raise Refused(f"{faulty} has errors to mend first. `lorelint check` lists them.")
    for keys, entry in drifts(soul):
        if (entry.get("event_ref"), entry.get("trait_affected")) == (composed(memory.name), trait):
            raise Refused(
                f"{quoted(memory.name, 300)} has moved {quoted(trait)} already, under `{keys[1]}`.",
                field="trait",
                hint="A memory moves each trait once.",
            )
    entry = {"event_ref": memory.name, "trait_affected": Bare(trait), "drift_amount": amount}
    # The two dates differ only in a faulty memory, and a drift may not precede the one in its name.
    entry["since_date"] = max(date, folder.name_dates.get(memory.name, ""))
    workspace.append_entry(soul, ("lived", kind), entry)
    if (now := added(was, amount)) != was:
        workspace.set(soul, {("lived", "traits", trait, "current"): now})
    workspace.events.append(Event("drifted", soul.path, folder.name, trait, before=was, after=now))


def _new_drift(root: StrPath, kind: str, npc: str, memory: str, trait: str, drift: str | float) -> Outcome:
    plan = partial(add_drift, kind=kind, npc=npc, part=memory, trait=trait, drift=drift)
    return write(open_project(root), plan, purpose=repr((f"new {kind}", npc, memory, composed(trait), drift)))


@checked
def new_wound(root: StrPath, npc: str, memory: str, trait: str, drift: str | float) -> Outcome:
    """Records the harm that a memory did, and moves a trait. `memory` is any part of its name."""
    return _new_drift(root, "wounds", npc, memory, trait, drift)


@checked
def new_growth(root: StrPath, npc: str, memory: str, trait: str, drift: str | float) -> Outcome:
    """Records the good that a memory did, and moves a trait. `memory` is any part of its name."""
    return _new_drift(root, "growth", npc, memory, trait, drift)
