"""The `new memory` command: write a memory, with all that follows from it."""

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
from lorelint.packs.world.fading.actions import returns_caused_by
from lorelint.packs.world.fading.schedule import USUAL_WEIGHTS
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.kinds import AUDIENCE_FIELDS
from lorelint.packs.world.rumors.rules import missing_rumor
from lorelint.packs.world.rumors.telling import audience_of
from lorelint.packs.world.settings import WorldSettings
from lorelint.records.config import Config
from lorelint.records.record import Record
from lorelint.rules.ruleset import rules_of
from lorelint.schema.load import package_text
from lorelint.schema.validate import Schema
from lorelint.wording import choices, quoted


@checked
def new_memory(
    root: StrPath, npc: str, slug: str, fields: Mapping[str, object] | None = None, body: str | None = None
) -> Outcome:
    """Write a memory, with usual values for the fields not given. Without a body, it is a draft."""
    project = open_project(root)
    plan = partial(add_memory, npc=npc, slug=slug, fields=fields or {}, body=body)
    purpose = ("new memory", npc, slug, normalized_fields(fields or {}), body)
    return write(project, plan, purpose=repr(purpose))


def add_memory(
    workspace: ProjectWorkspace, npc: str, slug: str, fields: Mapping[str, object], body: str | None = None
) -> str:
    """Write a memory and all that follows from it, and return its path."""
    given = normalized_fields(fields)
    folder = folder_named(workspace.state, npc, towns=True)
    for field in AUDIENCE_FIELDS:
        _require_audience(folder, field, cast(list[str], given.get(field, [])))
    date = str(given["date"]) if "date" in given else today_of(folder)
    path = new_memory_path(workspace, folder, date, slug_given(slug))

    is_draft = body is None
    if body is None:
        # The template's body is a comment that says what to write.
        body = package_text("templates", "memory.md").rpartition("\n---\n")[2]
        workspace.events.append(Event("blank-body", path))
        workspace.tolerated.add((path, "empty-body"))
    all_fields = {"date": date, **usual_fields(workspace.config.schemas["memory"], given), **given}
    all_fields |= _other_required_fields(workspace, path, all_fields, is_draft)
    workspace.create(path, memory_text(workspace, all_fields, normalized(body)))
    apply_consequences(workspace, folder, {path})
    return path


def normalized_fields(fields: Mapping[str, object]) -> dict[str, object]:
    """Check the types of a caller's fields. Drop None and repeated items, and parse a weight."""
    given: dict[str, object] = {}
    for name, value in fields.items():
        if value is None:
            continue
        require_type("fields", name, str)
        if name in ("tags", *AUDIENCE_FIELDS):
            require_type(name, value, Sequence[str])
        else:
            require_type(name, value, str | float | bool | Sequence[str] | Mapping)
        if isinstance(value, list | tuple | Set):
            given[name] = list(dict.fromkeys(value))
        elif name == "weight" and isinstance(value, str):
            given[name] = resolve(value)
        else:
            given[name] = value
    return given


def _require_audience(folder: Folder, field: str, npcs: list[str]) -> None:
    """Raise an error unless the memory may have these witnesses or onlookers, and each is an NPC."""
    if npcs and folder.is_town:
        raise Refused(
            f"A town's memory has no {field}. Give an NPC a memory of the event, and name them in that.",
            field=field,
        )
    if npcs and field == "onlookers" and field not in folder.state.config.schemas["memory"].names:
        source = folder.state.config.schemas["memory"].source
        raise Refused(f"{source} has no `onlookers`. Add the field there, or name witnesses.", field=field)
    for npc in npcs:
        folder_named(folder.state, npc, field=field)


def today_of(folder: Folder) -> str:
    """Return the date that a new memory gets by default. For the dead, it is the day on which they died."""
    if folder.is_town:
        return max(town_today(folder.world, folder.id), folder.newest_date)
    today = _day_of_death(folder) or folder.fact("last_simulated")
    if not today:
        raise Refused(f"The memory needs a date, since {folder.soul_path} has no valid `last_simulated`.")
    return str(today)


def _day_of_death(folder: Folder) -> str | None:
    """Return a dead NPC's `died`, or else their `last_simulated`. Return None for anyone else."""
    if not folder.is_dead:
        return None
    day: str | None = folder.fact("died") or folder.fact("last_simulated")
    return day


def new_memory_path(workspace: Workspace, folder: Folder, date: str, slug: str) -> str:
    """Return the path for a new memory. Raise `Refused` if the date is invalid or the path is taken."""
    objection = folder.settings.calendar.objection(date)
    if objection:
        raise Refused(f"{quoted(date)} is not a date: {objection}.", field="date")
    path = f"{folder.memory_folder}/{date}_{slug}.md"
    if workspace.is_taken(path):
        raise Refused(
            f"{path} exists already, and a memory is never overwritten.",
            field="slug",
            hint="Choose another slug.",
        )
    return path


def usual_fields(schema: Schema, given: Mapping[str, object]) -> dict[str, object]:
    """Return a value for each standard field that was not given, and that the schema in force has kept."""
    memory_type = given.get("type", _fit_to_schema(schema, "type", "interaction"))
    lowest, highest = USUAL_WEIGHTS.get(str(memory_type), (0, 1))
    middle_weight = (Decimal(str(lowest)) + Decimal(str(highest))) / 2
    usual_values = {
        "type": memory_type,
        "subject": "player",
        "emotional_valence": "neutral",
        "weight": float(middle_weight),
        "source": "rumor" if memory_type in ("rumor", "secondhand") else "direct",
        "faded": False,
        "fade_date": None,
    }
    fields = {}
    for name, value in usual_values.items():
        if name in schema.names and name not in given:
            fields[name] = _fit_to_schema(schema, name, value)
    return fields


def _fit_to_schema(schema: Schema, field: str, usual_value: object) -> object:
    """Return a field's usual value, or what a project's own schema wants in its place."""
    if schema.source:
        return blank_value(schema, (field,), usual_value)
    return usual_value


def has_default(config: Config, field: str) -> bool:
    """Return whether the settings or the schema give a memory's field a default value."""
    field_schema = config.schemas["memory"].at((field,)) or {}
    return field in WorldSettings.of(config.settings).defaults or "default" in field_schema


def _other_required_fields(
    workspace: Workspace, path: str, fields: Mapping[str, object], is_draft: bool
) -> dict[str, object]:
    """Return a value for each field that a project's own schema requires besides: a default, or a blank.

    Only a draft may have blanks.
    """
    config = workspace.config
    schema = config.schemas["memory"]
    required = (schema.at(()) or {}).get("required", ())
    missing = [name for name in required if name not in fields]
    blanks = [name for name in missing if not has_default(config, name)]
    if blanks and not is_draft:
        raise Refused(
            f"{schema.source} requires {choices(blanks, 'and')}, which no option gives.",
            field=blanks[0],
            hint=f"Leave out {argument('body')} and fill the file in, or use {argument('reply')}, "
            "or add a value under `[defaults]` in the settings.",
        )
    for name in blanks:
        workspace.events.append(Event("blank-field", path, field=name))
    defaults = WorldSettings.of(config.settings).defaults
    return {name: defaults.get(name, blank_value(schema, (name,))) for name in missing}


def memory_text(workspace: Workspace, fields: Mapping[str, object], body: str) -> str:
    """Return the text of a memory's file, with the standard fields first and in their usual order."""
    schemas = workspace.config.schemas
    names = [name for name in schemas.shipped("memory").names if name in fields]
    names += [name for name in fields if name not in names]
    written = {name: as_written(schemas["memory"], (name,), fields[name]) for name in names}
    return document(written, body)


def apply_consequences(workspace: Workspace, owner: Folder, paths: Set[str]) -> None:
    """Write what others are owed of the new memories at `paths`, and bring back what is echoed."""
    applier = FixApplier(workspace)
    # `owner` is from before the memories were written.
    folder = World.of(applier.state).folder_of(owner.path) or owner
    rumor_paths = []
    for memory in folder.memories:
        if memory.path in paths:
            _refuse_after_death(memory, folder)
            rumor_paths += _tell_audience(workspace, applier, memory, folder)
    for hit in returns_caused_by(World.of(workspace.state), {*paths, *rumor_paths}):
        assert hit.problem.fix is not None
        applier.apply(hit.record, hit.problem.fix)
        workspace.events.append(Event("echoed", hit.record.path))
    # Warn at once: after a memory is published, its words are fixed.
    for finding in check_state(workspace.state, list(paths)).findings:
        if finding.severity is Severity.WARNING:
            workspace.events.append(Event("warning", finding.path, rule=finding.rule, finding=finding))


def _refuse_after_death(memory: Record, folder: Folder) -> None:
    """Raise `Refused` if a memory is from after its owner died, unless the settings allow that."""
    died = _day_of_death(folder)
    if not died or memory.fields.get("date", "") <= died:
        return
    if rules_of(folder.state).severity("memory-after-death") is Severity.ERROR:
        raise Refused(f"{folder.name} died on {died}, and can have no memory from after that.", field="date")


def _tell_audience(workspace: Workspace, applier: FixApplier, memory: Record, folder: Folder) -> list[str]:
    """Write what a memory's living witnesses and onlookers are owed, note the dead, and return the paths."""
    new_paths: list[str] = []
    for problem in missing_rumor.check(memory, folder):
        if problem.fix:
            new_paths += applier.apply(memory, problem.fix)
    for npc, field in audience_of(memory).items():
        listed = folder.world.npc(npc)
        if listed and listed.is_dead:
            kind = "dead-onlooker" if field == "onlookers" else "dead-witness"
            workspace.events.append(Event(kind, listed.soul_path, listed.name))
    return new_paths
