"""Writes a new memory, with all that follows from it."""

from collections.abc import Mapping, Sequence, Set
from decimal import Decimal
from functools import partial
from typing import cast

from lorelint.actions.arguments import checked, require_type
from lorelint.actions.given import open_project
from lorelint.actions.templates import blank_value
from lorelint.documents.layout import document
from lorelint.documents.scalars import resolve
from lorelint.documents.text import normalized
from lorelint.editing.events import Event
from lorelint.editing.fields import as_written
from lorelint.editing.workspace import Workspace
from lorelint.engine.checking.run import check_state
from lorelint.engine.fixing.applier import FixApplier
from lorelint.engine.project import StrPath
from lorelint.engine.writing.write import Outcome, ProjectWorkspace, write
from lorelint.model import Refused, Severity, argument
from lorelint.packs.world.arguments import folder_named, slug_given, town_today
from lorelint.packs.world.fading.actions import echoed
from lorelint.packs.world.fading.schedule import USUAL_WEIGHTS
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.rumors.rules import missing_rumor
from lorelint.packs.world.settings import WorldSettings
from lorelint.records.state import State
from lorelint.rules.ruleset import rules_of
from lorelint.schema.load import package_text
from lorelint.schema.validate import Schema
from lorelint.wording import choices, quoted

_NO_WITNESSES = "A town's memory has no witnesses. Give an NPC a memory of the event, and name them in that."


def _last_day(folder: Folder) -> str | None:
    """The day on which a dead NPC's memories end."""
    return (folder.fact("died") or folder.fact("last_simulated")) if folder.is_dead else None


def today_of(state: State, folder: Folder) -> str:
    if folder.is_town:
        return max(town_today(state, folder.id), folder.newest_date)
    if today := _last_day(folder) or folder.fact("last_simulated"):
        return str(today)
    raise Refused(f"The memory needs a date, since {folder.soul_path} has no valid `last_simulated`.")


def free_path(workspace: Workspace, folder: Folder, date: str, slug: str) -> str:
    if objection := folder.settings.calendar.objection(date):
        raise Refused(f"{quoted(date)} is not a date: {objection}.", field="date")
    if workspace.is_taken(path := f"{folder.memory_folder}/{date}_{slug}.md"):
        raise Refused(
            f"{path} exists already, and a memory is never overwritten.",
            field="slug",
            hint="Choose another slug.",
        )
    return path


def laid_out(workspace: Workspace, fields: Mapping[str, object], body: str) -> str:
    schemas = workspace.config.schemas
    known = [name for name in schemas.shipped("memory").names if name in fields]
    ordered = dict.fromkeys((*known, *fields))
    return document({name: as_written(schemas["memory"], (name,), fields[name]) for name in ordered}, body)


def follow_through(workspace: Workspace, owner: Folder, paths: Set[str]) -> None:
    """Tells the witnesses of the new memories at `paths`, and brings back what any of it echoes."""
    applier, rumors = FixApplier(workspace), []
    folder = World.of(applier.state).folder_of(owner.path) or owner
    is_death_final = rules_of(workspace.state).severity("memory-after-death") is Severity.ERROR
    last_day = _last_day(folder) if is_death_final else None
    for memory in (memory for memory in folder.memories if memory.path in paths):
        if last_day and memory.fields.get("date", "") > last_day:
            raise Refused(
                f"{folder.name} died on {last_day}, and can have no memory from after that.", field="date"
            )
        for problem in missing_rumor.check(memory, folder) if "witnesses" in memory.fields else ():
            rumors += applier.apply(memory, problem.fix) if problem.fix else []
        for witness in filter(None, map(World.of(applier.state).npc, memory.fields.get("witnesses", ()))):
            if witness.is_dead:
                workspace.events.append(Event("dead-witness", witness.soul_path, witness.name))
    for hit in echoed(workspace.state, {*paths, *rumors}):
        assert hit.problem.fix is not None
        applier.apply(hit.record, hit.problem.fix)
        workspace.events.append(Event("echoed", hit.record.path))
    # Now is the time to hear of these: once it is published, a memory's words are fixed.
    for found in check_state(workspace.state, list(paths)).findings:
        if found.severity is Severity.WARNING:
            workspace.events.append(Event("warning", found.path, rule=found.rule, finding=found))


def usual_fields(schema: Schema, given: Mapping[str, object]) -> dict[str, object]:
    """A value for each field that the schema in force has kept, and that was not given."""

    def default(name: str, usual: object) -> object:
        return blank_value(schema, (name,), usual) if schema.source else usual

    kind = given.get("type", default("type", "interaction"))
    low, high = (Decimal(str(end)) for end in USUAL_WEIGHTS.get(str(kind), (0, 1)))
    usual = {
        "type": kind,
        "subject": "player",
        "emotional_valence": "neutral",
        "weight": float((low + high) / 2),
        "source": "rumor" if kind in ("rumor", "secondhand") else "direct",
        "faded": False,
        "fade_date": None,
    }
    return {name: default(name, usual[name]) for name in usual if name in schema.names and name not in given}


def _demanded(
    workspace: Workspace, path: str, fields: Mapping[str, object], is_draft: bool
) -> dict[str, object]:
    """What a project's own schema requires besides: its default, or in a draft a blank to fill in."""
    schema, defaults = (
        workspace.config.schemas["memory"],
        WorldSettings.of(workspace.config.settings).defaults,
    )
    names = [name for name in (schema.at(()) or {}).get("required", ()) if name not in fields]
    open_names = [
        name for name in names if name not in defaults and "default" not in (schema.at((name,)) or {})
    ]
    if open_names and not is_draft:
        raise Refused(
            f"{schema.source} requires {choices(open_names, 'and')}, which no option gives.",
            field=open_names[0],
            hint=f"Leave out {argument('body')} and fill the file in, or use {argument('reply')}, "
            "or add a value under `[defaults]` in the settings.",
        )
    workspace.events += [Event("blank-field", path, field=name) for name in open_names]
    return {name: defaults[name] if name in defaults else blank_value(schema, (name,)) for name in names}


def fields_given(fields: Mapping[str, object]) -> dict[str, object]:
    """Fields as they may be typed: None is absent, a list may repeat itself, and a weight may be text."""
    given = {name: value for name, value in fields.items() if value is not None}
    for name, value in given.items():
        require_type("fields", name, str)
        is_list = name in ("tags", "witnesses")
        require_type(name, value, Sequence[str] if is_list else str | float | bool | Sequence[str] | Mapping)
        if isinstance(value, list | tuple | Set):
            given[name] = list(dict.fromkeys(value))
        elif name == "weight" and isinstance(value, str):
            given[name] = resolve(value)
    return given


def add_memory(
    workspace: ProjectWorkspace, npc: str, slug: str, fields: Mapping[str, object], body: str | None = None
) -> str:
    """Writes a memory and all that follows from it, and gives its path."""
    state, given = workspace.state, fields_given(fields)
    folder = folder_named(state, npc, towns=True)
    for witness in cast(list[str], given.get("witnesses", ())):
        if folder.is_town:
            raise Refused(_NO_WITNESSES, field="witnesses")
        folder_named(state, witness, field="witnesses")
    date = str(given["date"]) if "date" in given else today_of(state, folder)
    path = free_path(workspace, folder, date, slug_given(slug))
    whole = {"date": date} | usual_fields(workspace.config.schemas["memory"], given) | given
    if body is None:
        workspace.events.append(Event("blank-body", path))
        workspace.tolerated.add((path, "empty-body"))
    whole |= _demanded(workspace, path, whole, is_draft=body is None)
    guidance = package_text("templates", "memory.md").rpartition("\n---\n")[2]
    workspace.create(path, laid_out(workspace, whole, guidance if body is None else normalized(body)))
    follow_through(workspace, folder, {path})
    return path


@checked
def new_memory(
    root: StrPath, npc: str, slug: str, fields: Mapping[str, object] | None = None, body: str | None = None
) -> Outcome:
    """Writes a memory, with usual values for the fields not given. Without a body, it is a draft."""
    plan = partial(add_memory, npc=npc, slug=slug, fields=fields or {}, body=body)
    project = open_project(root)
    return write(project, plan, purpose=repr(("new memory", npc, slug, fields_given(fields or {}), body)))
