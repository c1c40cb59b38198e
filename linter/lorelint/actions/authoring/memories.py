"""Writes a new memory, from options or from a model's output, with all that follows from it."""

from collections.abc import Mapping, Set
from decimal import Decimal
from hashlib import sha256

from lorelint.actions.authoring.fades import echoed
from lorelint.actions.authoring.templates import as_written, blank_value
from lorelint.actions.lookup import folder_named, open_project, slug_given, town_today
from lorelint.documents.edits import comments
from lorelint.documents.layout import document
from lorelint.documents.scalars import resolve
from lorelint.documents.text import Malformed, decode, normalized
from lorelint.editing.workspace import Workspace
from lorelint.engine.checking.run import check_world
from lorelint.engine.fixing.applier import FixApplier
from lorelint.engine.fixing.loop import SPLIT_OFF, FixLoop
from lorelint.engine.project import StrPath
from lorelint.engine.writing.write import Outcome, write
from lorelint.lore.fading import USUAL_WEIGHTS
from lorelint.model import Refused, Severity
from lorelint.records.parts import parts
from lorelint.records.read import Reader
from lorelint.records.units import Folder
from lorelint.records.world import World
from lorelint.rules.memories.fields import missing_rumor
from lorelint.rules.remedies import date_readings
from lorelint.rules.ruleset import rules_of
from lorelint.schema.load import package_text
from lorelint.schema.validate import Schema
from lorelint.wording import choices, quoted

_NO_WITNESSES = "A town's memory has no witnesses. Give an NPC a memory of the event, and name them in that."


def _last_day(folder: Folder) -> str | None:
    """The day on which a dead NPC's memories end."""
    return (folder.fact("died") or folder.fact("last_simulated")) if folder.fact("alive") is False else None


def _today(world: World, folder: Folder) -> str:
    if folder.is_town:
        return max(town_today(world, folder.id), folder.newest_date)
    if today := _last_day(folder) or folder.fact("last_simulated"):
        return str(today)
    raise Refused(f"The memory needs a date, since {folder.soul_path} has no valid `last_simulated`.")


def _free_path(workspace: Workspace, folder: Folder, date: str, slug: str) -> str:
    if objection := folder.settings.calendar.objection(date):
        raise Refused(f"{quoted(date)} is not a date: {objection}.")
    if workspace.is_taken(path := f"{folder.memory_folder}/{date}_{slug}.md"):
        raise Refused(f"{path} exists already, and a memory is never overwritten. Choose another slug.")
    return path


def _laid_out(workspace: Workspace, fields: Mapping[str, object], body: str) -> str:
    schemas = workspace.config.schemas
    known = [name for name in schemas.shipped("memory").names if name in fields]
    ordered = dict.fromkeys((*known, *fields))
    return document({name: as_written(schemas["memory"], (name,), fields[name]) for name in ordered}, body)


def _follow_through(workspace: Workspace, owner: Folder, paths: Set[str]) -> None:
    """Tells the witnesses of the new memories at `paths`, and brings back what any of it echoes."""
    applier, rumors = FixApplier(workspace), []
    folder = applier.world.folder_of(owner.path) or owner
    last_day = rules_of(workspace.config).severity("memory-after-death") is Severity.ERROR and _last_day(
        folder
    )
    for memory in (memory for memory in folder.memories if memory.path in paths):
        if last_day and memory.fields.get("date", "") > last_day:
            raise Refused(f"{folder.name} died on {last_day}, and can have no memory from after that.")
        for problem in missing_rumor.check(memory, folder) if "witnesses" in memory.fields else ():
            rumors += applier.apply(memory, problem.fix) if problem.fix else []
        for witness in filter(None, map(applier.world.npc, memory.fields.get("witnesses", ()))):
            if witness.fact("alive") is False:
                workspace.notes.append(f"{witness.name} is dead, and gets no rumor.")
    for hit in echoed(workspace.world, {*paths, *rumors}):
        assert hit.problem.fix is not None
        applier.apply(hit.record, hit.problem.fix)
        workspace.notes.append(f"This brings back the faded memory {hit.record.path}.")
    # Now is the time to hear of these: once it is published, a memory's words are fixed.
    for found in check_world(workspace.world, list(paths)).findings:
        if found.severity is Severity.WARNING:
            workspace.notes.append(f"{found.path}:{found.line}: warning {found.rule} {found.message}")


def _usual(schema: Schema, given: Mapping[str, object]) -> dict[str, object]:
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


def _demanded(workspace: Workspace, fields: Mapping[str, object], is_draft: bool) -> dict[str, object]:
    """What a project's own schema requires besides: its default, or in a draft a blank to fill in."""
    schema, defaults = workspace.config.schemas["memory"], workspace.config.settings.defaults
    names = [name for name in (schema.at(()) or {}).get("required", ()) if name not in fields]
    open_names = [
        name for name in names if name not in defaults and "default" not in (schema.at((name,)) or {})
    ]
    if open_names and not is_draft:
        raise Refused(
            f"{schema.source} requires {choices(open_names, 'and')}, which no option gives. Leave out --body "
            "and fill the file in, or use --from, or add a value under `[defaults]` in the settings."
        )
    if open_names:
        workspace.notes.append(f"Fill in {choices(open_names, 'and')} too.")
    return {name: defaults[name] if name in defaults else blank_value(schema, (name,)) for name in names}


def new_memory(
    root: StrPath,
    npc: str,
    slug: str,
    options: Mapping[str, str | tuple[str, ...]],
    body: str | None = None,
) -> Outcome:
    """`options` are fields as they were typed. Without a body, it gets a guiding comment."""
    project = open_project(root)
    given: dict[str, object] = {
        name: list(dict.fromkeys(value)) if isinstance(value, tuple) else value
        for name, value in options.items()
    }
    if "weight" in options:
        given["weight"] = resolve(str(options["weight"]))

    def plan(workspace: Workspace) -> None:
        folder = folder_named(workspace.before, npc, towns=True)
        for witness in options.get("witnesses", ()):
            if folder.is_town:
                raise Refused(_NO_WITNESSES)
            folder_named(workspace.before, witness)
        date = str(given["date"]) if "date" in given else _today(workspace.before, folder)
        path = _free_path(workspace, folder, date, slug_given(slug))
        fields = {"date": date} | _usual(workspace.config.schemas["memory"], given) | given
        if body is None:
            workspace.notes.append("Open the file and write the memory in place of the comment.")
        fields |= _demanded(workspace, fields, is_draft=body is None)
        guidance = package_text("templates", "memory.md").rpartition("\n---\n")[2]
        workspace.create(path, _laid_out(workspace, fields, guidance if body is None else normalized(body)))
        _follow_through(workspace, folder, {path})

    purpose = repr(("new memory", npc, slug, given, body))
    return write(project, plan, purpose=purpose, tolerated=("empty-body",) if body is None else ())


def _date_in(text: str, reader: Reader, world: World) -> str | None:
    """The date of the first memory in a model's output, however mangled."""
    first = parts(reader, reader.text("", "", text))[0]
    written = date_readings(str((first.data or {}).get("date")), first, ("date",))
    return next((day for day in written if isinstance(day, str) and world.is_date(day)), None)


def _tidy(workspace: Workspace, reader: Reader, path: str) -> None:
    """Gives a sound memory the one layout, unless that would change what it says."""
    memory = reader.content(path, path.rpartition("/")[2], workspace.content(path))
    if memory.data is not None and memory.prose:
        text = _laid_out(workspace, memory.data, memory.text[memory.body_start :])
        start, end = memory.regions[0].start, memory.regions[0].end
        kept = (comment for _, comment in comments(memory.text[start:end]))
        text = text.replace("\n---\n", "\n".join(("", *kept, "---\n")), 1)
        if reader.text(path, memory.name, text).data == memory.data:
            workspace.rewrite(path, text)


def memory_from_reply(root: StrPath, npc: str, slug: str, raw: bytes) -> Outcome:
    """Writes the memories in a model's output, if the safe repairs leave no error in them."""
    project = open_project(root)

    def plan(workspace: Workspace) -> None:
        folder = folder_named(workspace.before, npc, towns=True)
        reader = workspace.config.reader(folder.memory_kind)
        try:
            text = decode(raw)
        except Malformed as error:
            raise Refused(f"Nothing was written: {error.message}. {error.hint}") from None
        date = _date_in(text, reader, workspace.before) or _today(workspace.before, folder)
        path = _free_path(workspace, folder, date, slug_given(slug))
        workspace.create(path, text)
        loop = FixLoop(
            workspace, [path], only=lambda rule: not (rule.repair and rule.repair.tells_story)
        ).run()
        paths = [path, *loop.made]
        for each in paths:
            _tidy(workspace, reader, each)
        if mended := sorted({rule for rules in loop.done.values() for rule in rules} - {SPLIT_OFF}):
            workspace.notes.append(f"Mended: {', '.join(mended)}.")
        _follow_through(workspace, folder, set(paths))

    return write(project, plan, purpose=repr(("new memory", npc, slug, sha256(raw).hexdigest())))
