"""The `fade`, `advance` and `reactivate` commands: make time pass, and fade and bring back memories."""

from collections.abc import Iterator, Sequence, Set
from functools import partial

from lorelint.actions.arguments import checked
from lorelint.actions.given import open_project, require_calendar_date
from lorelint.editing.events import Event
from lorelint.editing.workspace import Workspace
from lorelint.engine.checking.lint import Hit, check_unit
from lorelint.engine.fixing.applier import FixApplier
from lorelint.engine.project import StrPath
from lorelint.engine.writing.write import Outcome, ProjectWorkspace, write
from lorelint.model import LoreError, Refused, UsageError, argument
from lorelint.packs.world.arguments import folder_named, memory_at, require_world_in
from lorelint.packs.world.fading import schedule
from lorelint.packs.world.fading.rules import can_judge_fading, fade_due, reactivation_due
from lorelint.packs.world.folders import Folder, World
from lorelint.records.record import Record
from lorelint.rules.rule import Rule
from lorelint.rules.ruleset import only
from lorelint.wording import quoted


def run_rule(rule: Rule, world: World, folders: Sequence[Folder]) -> Iterator[Hit]:
    """Yield what one rule finds in some folders, even if the settings have turned it off.

    The folders may be from an earlier state. A comment that silences the rule still spares its file.
    """
    for path in dict.fromkeys(folder.path for folder in folders):
        folder = world.folder_of(path)
        if folder:
            yield from check_unit(world.state, folder, rules=only(rule)).hits
            folder.release()


def returns_caused_by(world: World, paths: Set[str]) -> list[Hit]:
    """Return a hit for each faded memory that is due to return because of the memories at `paths`."""
    owners = set()
    for path in paths:
        owner = world.folder_of(path)
        if owner:
            owners.add(owner)
    hits = []
    for owner in sorted(owners, key=lambda folder: folder.path):
        new_memories = [memory for memory in owner.memories if memory.path in paths]
        timeline = schedule.Timeline(new_memories, owner.settings)
        for hit in run_rule(reactivation_due, world, [owner]):
            if timeline.echo_since(hit.record, hit.record.fields["fade_date"]):
                hits.append(hit)
    return hits


@checked
def fade(root: StrPath, npcs: Sequence[str] = (), *, date: str | None = None, diff: bool = False) -> Outcome:
    """Apply the fades and reactivations that are due for some NPCs, or for all."""
    project = open_project(root)
    today = require_calendar_date(project.config, "date", date)
    plan = partial(_fade_memories, npcs=npcs)
    return write(project, plan, purpose=repr(("fade", *npcs, date)), diff=diff, today=today)


def _fade_memories(workspace: Workspace, npcs: Sequence[str]) -> None:
    """Do the work of `fade` for some NPCs, or for all if none is named."""
    world = require_world_in(workspace.state)
    named = [folder_named(workspace.state, npc, field="npcs") for npc in npcs]
    _apply_what_is_due(workspace, _living(workspace, named or world.folders))


def _living(workspace: Workspace, folders: Sequence[Folder]) -> list[Folder]:
    """Return the NPCs for whom time passes, and note each whose soul is too invalid to tell."""
    living = []
    for folder in folders:
        if folder.is_town or workspace.config.excludes(folder.soul_path):
            continue
        if folder.today:
            living.append(folder)
        elif not folder.is_dead:
            workspace.events.append(Event("left-out", folder.soul_path, folder.name))
    return living


def _apply_what_is_due(workspace: Workspace, folders: Sequence[Folder]) -> None:
    """Bring back and then fade the memories that are due in some folders."""
    # Returns come first: what came back long ago may since have faded again.
    _apply_fixes(workspace, folders, reactivation_due, "returned")
    _apply_fixes(workspace, folders, fade_due, "faded")


def _apply_fixes(workspace: Workspace, folders: Sequence[Folder], rule: Rule, event_kind: str) -> None:
    """Apply each fix that a rule offers in some folders. The files that refuse theirs are noted first."""
    applier = FixApplier(workspace)
    hits = list(run_rule(rule, World.of(workspace.state), folders))
    applied = []
    for hit in hits:
        assert hit.problem.fix is not None
        try:
            applier.apply(hit.record, hit.problem.fix)
        except Refused as refusal:
            workspace.events.append(Event("left", hit.record.path, detail=str(refusal)))
        else:
            applied.append(Event(event_kind, hit.record.path))
    workspace.events += applied


@checked
def advance(
    root: StrPath, *, to: str | None = None, steps: int | None = None, age: bool = False, diff: bool = False
) -> Outcome:
    """Move each living NPC's today to a date, or on by some steps, and then fade what is due.

    With `age`, each new year that an NPC passes adds one to their `age`.
    """
    if (to is None) == (steps is None):
        raise UsageError(f"Give either {argument('to')} DATE or {argument('steps')} N.", field="steps")
    plan = partial(advance_time, to=to, steps=steps or 0, age=age)
    purpose = ["advance", to, steps or 0]
    if age:
        purpose.append("age")
    return write(open_project(root), plan, purpose=repr(tuple(purpose)), diff=diff)


def advance_time(workspace: Workspace, *, to: str | None = None, steps: int = 0, age: bool = False) -> None:
    """Do the work of `advance` in a workspace."""
    if steps < 0:
        raise LoreError(f"{argument('steps')} cannot be {steps}.", field="steps", hint="Give 0 or more.")
    require_calendar_date(workspace.config, "to", to)
    living = _living(workspace, require_world_in(workspace.state).folders)
    already_past = _already_past(living, to)
    aging_events = []
    for folder in living:
        old_today = str(folder.today)
        new_today = to or folder.settings.calendar.after(old_today, steps)
        if folder.soul is None or new_today <= old_today:
            continue
        workspace.set(folder.soul, {("last_simulated",): new_today})
        workspace.events.append(
            Event("advanced", folder.soul_path, folder.name, before=old_today, after=new_today)
        )
        # A date starts with its year, in four digits.
        years = int(new_today[:4]) - int(old_today[:4])
        if age and years:
            aging_events.append(_grow_older(workspace, folder, years))
    # This puts all the `aged` events together, before the `ageless` ones.
    workspace.events += sorted(aging_events, key=lambda event: event.kind)
    for folder in already_past:
        workspace.events.append(Event("ahead", folder.soul_path, folder.name))
    _apply_what_is_due(workspace, living)


def _already_past(living: Sequence[Folder], date: str | None) -> list[Folder]:
    """Return the NPCs whose today is after a date. Raise `Refused` if that is all of them."""
    if not date:
        return []
    past = [folder for folder in living if str(folder.today) > date]
    if past and len(past) == len(living):
        earliest = min(str(folder.today) for folder in past)
        raise Refused(
            f"Time only runs forward, and everyone has lived until {earliest} or later.", field="to"
        )
    return past


def _grow_older(workspace: Workspace, folder: Folder, years: int) -> Event:
    """Add some years to an NPC's `age`, if that is a number, and return what happened."""
    age = folder.fact("age")
    if folder.soul is None or not isinstance(age, int | float):
        return Event("ageless", folder.soul_path, folder.name)
    workspace.set(folder.soul, {("age",): age + years})
    return Event("aged", folder.soul_path, folder.name, before=age, after=age + years)


@checked
def reactivate(root: StrPath, paths: Sequence[StrPath], *, diff: bool = False) -> Outcome:
    """Bring back all of some faded memories, or none."""
    project = open_project(root)
    relative_paths = [project.relative(path) for path in paths]
    plan = partial(_reactivate_memories, paths=paths)
    return write(project, plan, purpose=repr(("reactivate", *relative_paths)), diff=diff)


def _reactivate_memories(workspace: ProjectWorkspace, paths: Sequence[StrPath]) -> None:
    """Do the work of `reactivate` in a workspace."""
    # All are judged before any is changed, so one that is named twice gains weight once.
    named = [memory_at(workspace, path, "paths") for path in paths]
    new_fields = {memory: _fields_to_reactivate(memory, folder) for memory, folder in named}
    for memory, fields in new_fields.items():
        workspace.set(memory, {(name,): value for name, value in fields.items()})
        workspace.events.append(Event("reactivated", memory.path))


def _fields_to_reactivate(memory: Record, folder: Folder) -> dict[str, object]:
    """Return the fields that bring a memory back. Raise `Refused` if it may not return."""
    fields = memory.fields
    name = quoted(memory.name, 300)
    if not can_judge_fading(memory, folder):
        raise Refused(f"{name} has errors to mend before it can return. `lorelint check` lists them.")
    if not fields["faded"]:
        raise Refused(f"{name} is not faded, so there is nothing to bring back.")
    reminder = folder.timeline.same_subject_since(memory, fields["fade_date"])
    if reminder is None:
        raise Refused(
            f"{name} cannot return yet: {folder.name} has no other memory about {quoted(fields['subject'])} "
            f"from {fields['fade_date']}, when it faded, or later. Write that memory first."
        )
    new_fields = schedule.fields_when_returned(fields, folder.settings)
    if folder.timeline.echo_since(memory, fields["fade_date"]) is None:
        # With nothing to stir it, it would be due to fade again at once.
        new_fields["recalled"] = reminder.date
    return new_fields
