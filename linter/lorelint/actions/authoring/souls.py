"""Starts an NPC's soul, and adds wounds and growth to one."""

from lorelint.actions.authoring.templates import filled_template
from lorelint.actions.lookup import (
    folder_named,
    id_given,
    memory_like,
    open_project,
    town_names,
    town_of,
    town_today,
    unused_id,
)
from lorelint.documents.layout import Bare, inline
from lorelint.editing.workspace import Workspace
from lorelint.engine.project import Project, StrPath
from lorelint.engine.writing.write import Outcome, write
from lorelint.lore.fading import added
from lorelint.lore.prose import composed
from lorelint.model import LoreError, Refused
from lorelint.records.world import World
from lorelint.rules.remedies import readings
from lorelint.rules.souls import drifts
from lorelint.sources.snapshot import join
from lorelint.wording import choices, quoted, suggestion

_LARGEST_DRIFT = 0.1


def _home(world: World, town: str | None) -> str:
    towns = town_names(world)
    if town is not None:
        return town if town in towns else id_given(town, "a town's folder", "mill-ford")
    if len(towns) > 1:
        raise LoreError(f"This world has several towns. Say which with --town: {choices(towns)}.")
    return towns[0] if towns else "town"


def add_npc(workspace: Workspace, npc: str, name: str | None = None, town: str | None = None) -> None:
    """Writes a placeholder soul. A folder that has memories but no soul gets it where it stands."""
    world = workspace.world
    soulless = [each for each in world.namesakes(npc) if not each.soul and town in (None, town_of(each))]
    if soulless:
        town = town_of(soulless[0])
    else:
        npc, town = unused_id(world, npc), _home(world, town)
    if name is not None and not name.strip():
        raise LoreError("--name is empty. Say what people call them, or leave it out.")
    given = {
        "id": npc,
        "name": name or " ".join(word.capitalize() for word in npc.replace("_", "-").split("-")),
        "last_simulated": town_today(world, town),
        "generated": True,
    }
    path = join(world.settings.world, f"{town}/npcs/{npc}/soul.md")
    workspace.create(path, filled_template(workspace.config, "soul", given))


def new_npc(root: StrPath, npc: str, *, name: str | None = None, town: str | None = None) -> Outcome:
    def plan(workspace: Workspace) -> None:
        add_npc(workspace, npc, name, town)
        towns = town_names(workspace.before)
        if town and towns and town not in towns:
            workspace.notes.append(f"{quoted(town)} is a new town. {suggestion(town, towns)}".strip())
        workspace.notes.append("Fill in the soul, then delete its line `generated: true`.")

    return write(Project(root), plan, purpose=repr(("new npc", npc, name, town)))


def _amount(drift: str) -> float:
    amount = next(readings(drift, {"type": ["number"]}), None)
    if not isinstance(amount, int | float) or amount != amount:
        raise LoreError(f"--drift {quoted(drift)} is not a number. Write one such as 0.05 or -0.05.")
    if abs(amount) > _LARGEST_DRIFT:
        raise Refused(f"One step moves a trait by {_LARGEST_DRIFT} at most, up or down, and {drift} is more.")
    return amount


def new_drift(root: StrPath, kind: str, npc: str, part: str, trait: str, drift: str) -> Outcome:
    """Adds an entry to `wounds` or `growth`, as `kind` says, for the memory whose name holds `part`."""
    project, trait = open_project(root), composed(trait)

    def plan(workspace: Workspace) -> None:
        folder = folder_named(workspace.before, npc)
        memory, amount, soul = memory_like(folder, part), _amount(drift), folder.soul
        traits = soul and soul.get("lived", "traits")
        if not soul or not traits or soul.get("lived", kind) is None:
            raise Refused(f"{folder.soul_path} has errors to mend first. `lorelint check` lists them.")
        if trait not in traits:
            hint = suggestion(trait, traits, f"Choose {choices(traits)}.")
            raise Refused(f"{folder.name} has no trait {quoted(trait)}. {hint}")
        was = soul.get("lived", "traits", trait, "current")
        date = memory.fields.get("date") or folder.name_dates.get(memory.name)
        if was is None or date is None:
            faulty = folder.soul_path if was is None else memory.path
            raise Refused(f"{faulty} has errors to mend first. `lorelint check` lists them.")
        for keys, entry in drifts(soul):
            if (entry.get("event_ref"), entry.get("trait_affected")) == (composed(memory.name), trait):
                raise Refused(
                    f"{quoted(memory.name, 300)} has moved {quoted(trait)} already, under `{keys[1]}`. "
                    "A memory moves each trait once."
                )
        entry = {"event_ref": memory.name, "trait_affected": Bare(trait), "drift_amount": amount}
        # The two dates differ only in a faulty memory, and a drift may not precede the one in its name.
        entry["since_date"] = max(date, folder.name_dates.get(memory.name, ""))
        workspace.append_entry(soul, ("lived", kind), entry)
        if (now := added(was, amount)) != was:
            workspace.set(soul, {("lived", "traits", trait, "current"): now})
        workspace.notes.append(f"{folder.name}'s {trait} was {inline(was)}, and is now {inline(now)}.")

    return write(project, plan, purpose=repr((f"new {kind}", npc, part, trait, drift)))
