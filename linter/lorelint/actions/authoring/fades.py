"""Makes time pass, and fades and brings back memories."""

from collections.abc import Iterator, Sequence, Set

from lorelint.actions.lookup import date_given, folder_named, memory_at, open_project
from lorelint.editing.workspace import Workspace
from lorelint.engine.checking.lint import Hit, check_unit
from lorelint.engine.fixing.applier import FixApplier
from lorelint.engine.project import StrPath
from lorelint.engine.writing.write import Outcome, write
from lorelint.lore import fading
from lorelint.model import Refused
from lorelint.records.record import Record
from lorelint.records.units import Folder
from lorelint.records.world import World
from lorelint.rules.memories.fades import FADE_NEEDS, fade_due, is_settled, reactivation_due
from lorelint.rules.rule import Rule
from lorelint.rules.ruleset import only
from lorelint.wording import counted, listed, quoted


def due(rule: Rule, world: World, folders: Sequence[Folder]) -> Iterator[Hit]:
    """What one rule finds in some folders, even if the settings have turned its warning off.

    A comment that silences the rule in one file still spares that file.
    """
    for path in dict.fromkeys(folder.path for folder in folders):
        if folder := world.folder_of(path):
            yield from check_unit(world, folder, rules=only(rule)).hits
            folder.release()


def echoed(world: World, paths: Set[str]) -> list[Hit]:
    """The faded memories that are due to return because of the memories at `paths`."""
    signs = {
        folder: fading.Timeline(
            ((m.name, m.fields) for m in folder.memories if m.path in paths), world.settings
        )
        for folder in set(filter(None, map(world.folder_of, paths)))
    }
    return [
        hit
        for hit in due(reactivation_due, world, sorted(signs, key=lambda folder: folder.path))
        if (folder := world.folder_of(hit.record.path))
        and signs[folder].due_return(hit.record.name, hit.record.fields)
    ]


def _settle(workspace: Workspace, folders: Sequence[Folder]) -> None:
    # Returns come first: what came back long ago may since have faded again.
    for rule, outcome in ((reactivation_due, "came back"), (fade_due, "faded")):
        applier, done = FixApplier(workspace), 0
        for hit in list(due(rule, workspace.world, folders)):
            assert hit.problem.fix is not None
            try:
                applier.apply(hit.record, hit.problem.fix)
                done += 1
            except Refused as refusal:
                workspace.notes.append(f"{hit.record.path} is left as it was: {refusal}")
        if done:
            workspace.notes.append(f"{counted(done, 'memory', 'memories')} {outcome}.")


def _living(workspace: Workspace, folders: Sequence[Folder]) -> list[Folder]:
    """Those for whom time passes. Whoever has a soul too faulty to tell gets a note."""
    people = [f for f in folders if not f.is_town and not workspace.config.excludes(f.soul_path)]
    for folder in people:
        if folder.today is None and folder.fact("alive") is not False:
            workspace.notes.append(
                f"{folder.name} is left out: {folder.soul_path} needs a valid `alive` and `last_simulated`."
            )
    return [folder for folder in people if folder.today]


def fade(root: StrPath, npcs: Sequence[str] = (), *, date: str | None = None, diff: bool = False) -> Outcome:
    """Applies the fades and reactivations that are due for some NPCs, or for all."""
    project = open_project(root)

    def plan(workspace: Workspace) -> None:
        world = workspace.world
        _settle(workspace, _living(workspace, [folder_named(world, npc) for npc in npcs] or world.folders))

    today = None if date is None else date_given(project, "--date", date)
    return write(project, plan, purpose=repr(("fade", *npcs, date)), diff=diff, today=today)


def advance(root: StrPath, *, to: str | None = None, steps: int = 0, diff: bool = False) -> Outcome:
    """Moves each living NPC's today to a date, or else on by some steps, and then fades."""
    project = open_project(root)
    calendar, target = (
        project.config.settings.calendar,
        None if to is None else date_given(project, "--to", to),
    )

    def plan(workspace: Workspace) -> None:
        living = _living(workspace, workspace.world.folders)
        ahead = [folder for folder in living if target and str(folder.today) > target]
        if ahead and len(ahead) == len(living):
            earliest = min(str(folder.today) for folder in ahead)
            raise Refused(f"Time only runs forward, and everyone has lived until {earliest} or later.")
        days = []
        for folder in living:
            today = str(folder.today)
            if folder.soul and (day := target or calendar.after(today, steps)) > today:
                workspace.set(folder.soul, {("last_simulated",): day})
                days.append(day)
        if days:
            when = days[0] if len(set(days)) == 1 else f"between {min(days)} and {max(days)}"
            workspace.notes.append(f"It is now {when} for {counted(len(days), 'NPC')}.")
        if ahead:
            names = [folder.name for folder in ahead]
            who = listed(names, "and") if len(names) <= 5 else counted(len(names), "NPC")
            workspace.notes.append(f"It is later than that already for {who}.")
        _settle(workspace, living)

    return write(project, plan, purpose=repr(("advance", to, steps)), diff=diff)


def _returned(memory: Record, folder: Folder) -> dict[str, object]:
    """The fields that bring a memory back, if it may return."""
    fields, name = memory.fields, quoted(memory.name, 300)
    if not (fields.keys() >= set(FADE_NEEDS) and is_settled(memory, folder)):
        raise Refused(f"{name} has errors to mend before it can return. `lorelint check` lists them.")
    if not fields["faded"]:
        raise Refused(f"{name} is not faded, so there is nothing to bring back.")
    sign = folder.timeline.possible_return(memory.name, fields)
    if sign is None:
        raise Refused(
            f"{name} cannot return yet: {folder.name} has no other memory about {quoted(fields['subject'])} "
            f"from {fields['fade_date']}, when it faded, or later. Write that memory first."
        )
    is_echoed = folder.timeline.due_return(memory.name, fields)
    return fading.reactivated(fields, folder.settings) | ({} if is_echoed else {"recalled": sign.date})


def reactivate(root: StrPath, paths: Sequence[StrPath], *, diff: bool = False) -> Outcome:
    """Brings back all of some faded memories, or none."""
    project = open_project(root)

    def plan(workspace: Workspace) -> None:
        # Each is judged as it was, so one that is named twice gains weight once.
        for memory, folder in [memory_at(project, workspace.before, path) for path in paths]:
            workspace.set(memory, {(name,): value for name, value in _returned(memory, folder).items()})

    return write(project, plan, purpose=repr(("reactivate", *map(project.relative, paths))), diff=diff)
