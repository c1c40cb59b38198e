"""Writes a new memory, from options or from a model's output, with all that follows from it."""

from collections.abc import Mapping, Sequence, Set
from decimal import Decimal
from functools import partial
from hashlib import sha256
from typing import cast

from lorelint.actions.arguments import checked, require_type
from lorelint.actions.authoring.fades import echoed
from lorelint.actions.authoring.templates import as_written, blank_value
from lorelint.actions.lookup import folder_named, open_project, slug_given, town_today
from lorelint.documents.edits import comments
from lorelint.documents.layout import document
from lorelint.documents.scalars import resolve
from lorelint.documents.text import Malformed, decode, normalized
from lorelint.editing.events import Event
from lorelint.editing.workspace import Workspace
from lorelint.engine.checking.run import check_world
from lorelint.engine.fixing.applier import FixApplier
from lorelint.engine.fixing.loop import SPLIT_OFF, FixLoop
from lorelint.engine.project import StrPath
from lorelint.engine.writing.write import Outcome, ProjectWorkspace, write
from lorelint.lore.fading import USUAL_WEIGHTS
from lorelint.lore.model_output.debris import without_debris, words_left_out
from lorelint.lore.model_output.replies import cut_off, opened
from lorelint.model import Refused, Severity, argument
from lorelint.records.parts import parts
from lorelint.records.read import Reader
from lorelint.records.units import Folder
from lorelint.records.world import World
from lorelint.rules.debris import cut_value, unfinished_body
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


def today_of(world: World, folder: Folder) -> str:
    if folder.is_town:
        return max(town_today(world, folder.id), folder.newest_date)
    if today := _last_day(folder) or folder.fact("last_simulated"):
        return str(today)
    raise Refused(f"The memory needs a date, since {folder.soul_path} has no valid `last_simulated`.")


def _free_path(workspace: Workspace, folder: Folder, date: str, slug: str) -> str:
    if objection := folder.settings.calendar.objection(date):
        raise Refused(f"{quoted(date)} is not a date: {objection}.", field="date")
    if workspace.is_taken(path := f"{folder.memory_folder}/{date}_{slug}.md"):
        raise Refused(
            f"{path} exists already, and a memory is never overwritten.",
            field="slug",
            hint="Choose another slug.",
        )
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
            raise Refused(
                f"{folder.name} died on {last_day}, and can have no memory from after that.", field="date"
            )
        for problem in missing_rumor.check(memory, folder) if "witnesses" in memory.fields else ():
            rumors += applier.apply(memory, problem.fix) if problem.fix else []
        for witness in filter(None, map(applier.world.npc, memory.fields.get("witnesses", ()))):
            if witness.fact("alive") is False:
                workspace.events.append(Event("dead-witness", witness.soul_path, witness.name))
    for hit in echoed(workspace.world, {*paths, *rumors}):
        assert hit.problem.fix is not None
        applier.apply(hit.record, hit.problem.fix)
        workspace.events.append(Event("echoed", hit.record.path))
    # Now is the time to hear of these: once it is published, a memory's words are fixed.
    for found in check_world(workspace.world, list(paths)).findings:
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
    schema, defaults = workspace.config.schemas["memory"], workspace.config.settings.defaults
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


def _given(fields: Mapping[str, object]) -> dict[str, object]:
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
    world, given = workspace.world, _given(fields)
    folder = folder_named(world, npc, towns=True)
    for witness in cast(list[str], given.get("witnesses", ())):
        if folder.is_town:
            raise Refused(_NO_WITNESSES, field="witnesses")
        folder_named(world, witness, field="witnesses")
    date = str(given["date"]) if "date" in given else today_of(world, folder)
    path = _free_path(workspace, folder, date, slug_given(slug))
    whole = {"date": date} | usual_fields(workspace.config.schemas["memory"], given) | given
    if body is None:
        workspace.events.append(Event("blank-body", path))
        workspace.tolerated.add((path, "empty-body"))
    whole |= _demanded(workspace, path, whole, is_draft=body is None)
    guidance = package_text("templates", "memory.md").rpartition("\n---\n")[2]
    workspace.create(path, _laid_out(workspace, whole, guidance if body is None else normalized(body)))
    _follow_through(workspace, folder, {path})
    return path


@checked
def new_memory(
    root: StrPath, npc: str, slug: str, fields: Mapping[str, object] | None = None, body: str | None = None
) -> Outcome:
    """Writes a memory, with usual values for the fields not given. Without a body, it is a draft."""
    plan = partial(add_memory, npc=npc, slug=slug, fields=fields or {}, body=body)
    return write(
        open_project(root), plan, purpose=repr(("new memory", npc, slug, _given(fields or {}), body))
    )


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


def _clear(workspace: Workspace, reader: Reader, path: str, is_fenced: bool) -> bool:
    """Takes the debris out of a memory's body and gist, and says whether it had any."""
    before = workspace.content(path)
    memory = reader.content(path, path.rpartition("/")[2], before)
    if memory.prose:
        body = memory.text[memory.body_start :]
        if (clear := without_debris(body, field="reply", is_fenced=is_fenced)) != body:
            workspace.rewrite(path, f"{memory.text[: memory.body_start]}\n{clear}\n")
            for words in words_left_out(body, is_fenced=is_fenced):
                workspace.events.append(Event("dropped", path, detail=words))
    gist = memory.fields.get("gist")
    if isinstance(gist, str) and (clear := without_debris(gist, field="reply")) != gist:
        workspace.set(reader.content(path, memory.name, workspace.content(path)), {("gist",): clear})
    return workspace.content(path) != before


def _overrule(workspace: Workspace, reader: Reader, path: str, fields: Mapping[str, object]) -> str:
    """Puts the caller's fields in place of a reply's, and gives the path, whose name follows the date."""
    folder, _, name = path.rpartition("/")
    memory = reader.content(path, name, workspace.content(path))
    if fields and memory.data is not None:
        workspace.set(memory, {(field,): value for field, value in fields.items()})
    if "date" in fields and not name.startswith(f"{fields['date']}_"):
        workspace.move(path, f"{folder}/{fields['date']}_{name.partition('_')[2]}")
    return workspace.path_now(path)


def _refuse_unfinished(workspace: Workspace, paths: list[str], reply: str) -> None:
    """A reply that ends with its last memory's last word, in the middle of a sentence, was cut off."""
    if reply.rstrip().endswith((".", ">")):
        return
    for found in check_world(workspace.world, paths).findings:
        if found.rule == unfinished_body.name and reply.rstrip().endswith(found.offending):
            raise cut_off("a sentence")


def add_reply(
    workspace: Workspace, npc: str, slug: str, reply: bytes, fields: Mapping[str, object]
) -> list[str]:
    """Writes the memories in a model's output, with the safe repairs, and gives their paths."""
    world = workspace.world
    folder = folder_named(world, npc, towns=True)
    reader = workspace.config.reader(folder.memory_kind)
    try:
        whole = decode(reply)
    except Malformed as error:
        raise Refused(f"Nothing was written: {error.message}.", field="reply", hint=error.hint) from None
    text, is_fenced = opened(whole)
    date = (
        str(fields["date"]) if "date" in fields else _date_in(text, reader, world) or today_of(world, folder)
    )
    path = _free_path(workspace, folder, date, slug_given(slug))
    workspace.create(path, text)
    loop = FixLoop(workspace, [path], only=lambda rule: not (rule.repair and rule.repair.tells_story)).run()
    mended = {rule for rules in loop.done.values() for rule in rules} - {SPLIT_OFF}
    made = [workspace.path_now(each) for each in (path, *loop.made)]
    if " #" in text and FixLoop(workspace, made, only=lambda rule: rule is cut_value, unsafe=True).run().done:
        mended.add(cut_value.name)
    paths = [_overrule(workspace, reader, each, fields) for each in made]
    if above := whole.strip()[: -len(text.strip()) or None].strip():
        workspace.events.append(Event("dropped", paths[0], detail=above))
    for each in paths:
        if _clear(workspace, reader, each, is_fenced) or text.strip() != whole.strip():
            mended.add("model-debris")
        _tidy(workspace, reader, each)
    if not is_fenced:
        _refuse_unfinished(workspace, paths, text)
    workspace.events += [Event("mended", workspace.path_now(path), rule=rule) for rule in sorted(mended)]
    _follow_through(workspace, folder, set(paths))
    return list(dict.fromkeys(map(workspace.path_now, paths)))


@checked
def memory_from_reply(
    root: StrPath, npc: str, slug: str, reply: str | bytes, fields: Mapping[str, object] | None = None
) -> Outcome:
    """Writes the memories in a model's output, if the safe repairs leave no error in them.

    `fields` win over those that the output gives.
    """
    raw = reply if isinstance(reply, bytes) else reply.encode(errors="surrogatepass")
    given = _given(fields or {})
    plan = partial(add_reply, npc=npc, slug=slug, reply=raw, fields=given)
    purpose = ("new memory", npc, slug, sha256(raw).hexdigest(), *given.items())
    return write(open_project(root), plan, purpose=repr(purpose))
