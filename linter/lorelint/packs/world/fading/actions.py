"""Makes time pass, and fades and brings back memories."""

from collections.abc import Iterator, Sequence, Set
from functools import partial

from lorelint.actions.arguments import checked
from lorelint.actions.given import date_given, open_project
from lorelint.editing.events import Event
from lorelint.editing.workspace import Workspace
from lorelint.engine.checking.lint import Hit, check_unit
from lorelint.engine.fixing.applier import FixApplier
from lorelint.engine.project import StrPath
from lorelint.engine.writing.write import Outcome, ProjectWorkspace, write
from lorelint.model import LoreError, Refused, UsageError, argument
from lorelint.packs.world.arguments import folder_named, memory_at
from lorelint.packs.world.fading import schedule as fading
from lorelint.packs.world.fading.rules import FADE_NEEDS, fade_due, is_settled, reactivation_due
from lorelint.packs.world.folders import Folder, World
from lorelint.records.record import Record
from lorelint.records.state import State
from lorelint.rules.rule import Rule
from lorelint.rules.ruleset import only
from lorelint.wording import quoted


def due(rule: Rule, state: State, folders: Sequence[Folder]) -> Iterator[Hit]:
    """What one rule finds in some folders, even if the settings have turned its warning off.

    A comment that silences the rule in one file still spares that file.
    """
    for path in dict.fromkeys(folder.path for folder in folders):
        if folder := World.of(state).folder_of(path):
            yield from check_unit(state, folder, rules=only(rule)).hits
            folder.release()


def can_judge_fading(memory: Record, folder: Folder) -> bool:
    return memory.fields.keys() >= set(FADE_NEEDS) and is_settled(memory, folder)


def echoed(state: State, paths: Set[str]) -> list[Hit]:
    """The faded memories that are due to return because of the memories at `paths`."""
    signs = {}
    for owner in set(filter(None, map(World.of(state).folder_of, paths))):
        new = ((each.name, each.fields) for each in owner.memories if each.path in paths)
        signs[owner] = fading.Timeline(new, state.settings)
    return [
        hit
        for hit in due(reactivation_due, state, sorted(signs, key=lambda folder: folder.path))
        if (folder := World.of(state).folder_of(hit.record.path))
        and signs[folder].due_return(hit.record.name, hit.record.fields)
    ]


def _apply_due(workspace: Workspace, folders: Sequence[Folder], rule: Rule, kind: str) -> None:
    applier, done = FixApplier(workspace), []
    for hit in list(due(rule, workspace.state, folders)):
        assert hit.problem.fix is not None
        try:
            applier.apply(hit.record, hit.problem.fix)
            done.append(Event(kind, hit.record.path))
        except Refused as refusal:
            workspace.events.append(Event("left", hit.record.path, detail=str(refusal)))
    workspace.events += done


def _settle(workspace: Workspace, folders: Sequence[Folder]) -> None:
    # Returns come first: what came back long ago may since have faded again.
    _apply_due(workspace, folders, reactivation_due, "returned")
    _apply_due(workspace, folders, fade_due, "faded")


def _living(workspace: Workspace, folders: Sequence[Folder]) -> list[Folder]:
    """Those for whom time passes. Whoever has a soul too faulty to tell is left out."""
    people = [f for f in folders if not f.is_town and not workspace.config.excludes(f.soul_path)]
    for folder in people:
        if folder.today is None and not folder.is_dead:
            workspace.events.append(Event("left-out", folder.soul_path, folder.name))
    return [folder for folder in people if folder.today]


def fade_memories(workspace: Workspace, npcs: Sequence[str] = ()) -> None:
    state = workspace.state
    folders = [folder_named(state, npc, field="npcs") for npc in npcs] or World.of(state).folders
    _settle(workspace, _living(workspace, folders))


@checked
def fade(root: StrPath, npcs: Sequence[str] = (), *, date: str | None = None, diff: bool = False) -> Outcome:
    """Applies the fades and reactivations that are due for some NPCs, or for all."""
    project = open_project(root)
    plan, today = partial(fade_memories, npcs=npcs), date_given(project.config, "date", date)
    return write(project, plan, purpose=repr(("fade", *npcs, date)), diff=diff, today=today)


def _grow_older(workspace: Workspace, folder: Folder, years: int) -> Event:
    age = folder.fact("age")
    if folder.soul is None or not isinstance(age, int | float):
        return Event("ageless", folder.soul_path, folder.name)
    workspace.set(folder.soul, {("age",): age + years})
    return Event("aged", folder.soul_path, folder.name, before=age, after=age + years)


def advance_time(workspace: Workspace, *, to: str | None = None, steps: int = 0, age: bool = False) -> None:
    if steps < 0:
        raise LoreError(f"{argument('steps')} cannot be {steps}.", field="steps", hint="Give 0 or more.")
    date_given(workspace.config, "to", to)
    living = _living(workspace, World.of(workspace.state).folders)
    ahead = [folder for folder in living if to and str(folder.today) > to]
    if ahead and len(ahead) == len(living):
        earliest = min(str(folder.today) for folder in ahead)
        raise Refused(
            f"Time only runs forward, and everyone has lived until {earliest} or later.", field="to"
        )
    aged = []
    for folder in living:
        today = str(folder.today)
        if folder.soul and (day := to or folder.settings.calendar.after(today, steps)) > today:
            workspace.set(folder.soul, {("last_simulated",): day})
            workspace.events.append(Event("advanced", folder.soul_path, folder.name, before=today, after=day))
            if age and (years := int(day[:4]) - int(today[:4])):
                aged.append(_grow_older(workspace, folder, years))
    workspace.events += sorted(aged, key=lambda event: event.kind)
    workspace.events += [Event("ahead", folder.soul_path, folder.name) for folder in ahead]
    _settle(workspace, living)


@checked
def advance(
    root: StrPath, *, to: str | None = None, steps: int | None = None, age: bool = False, diff: bool = False
) -> Outcome:
    """Moves each living NPC's today to a date, or on by some steps, and then fades.

    With `age`, each new year that an NPC passes adds one to their `age`.
    """
    if (to is None) == (steps is None):
        raise UsageError(f"Give either {argument('to')} DATE or {argument('steps')} N.", field="steps")
    plan = partial(advance_time, to=to, steps=steps or 0, age=age)
    purpose = ("advance", to, steps or 0, *(["age"] if age else []))
    return write(open_project(root), plan, purpose=repr(purpose), diff=diff)


def _returned(memory: Record, folder: Folder) -> dict[str, object]:
    """The fields that bring a memory back, if it may return."""
    fields, name = memory.fields, quoted(memory.name, 300)
    if not can_judge_fading(memory, folder):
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


def reactivate_memories(workspace: ProjectWorkspace, paths: Sequence[StrPath]) -> None:
    # All are judged before any is changed, so one that is named twice gains weight once.
    found = [memory_at(workspace, path, "paths") for path in paths]
    for memory, fields in {memory: _returned(memory, folder) for memory, folder in found}.items():
        workspace.set(memory, {(name,): value for name, value in fields.items()})
        workspace.events.append(Event("reactivated", memory.path))


@checked
def reactivate(root: StrPath, paths: Sequence[StrPath], *, diff: bool = False) -> Outcome:
    """Brings back all of some faded memories, or none."""
    project, plan = open_project(root), partial(reactivate_memories, paths=paths)
    return write(project, plan, purpose=repr(("reactivate", *map(project.relative, paths))), diff=diff)
