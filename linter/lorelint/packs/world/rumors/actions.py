"""The `rumor` command: pass a memory on to other NPCs."""

from collections.abc import Sequence
from functools import partial

from lorelint.actions.arguments import checked
from lorelint.actions.given import open_project, require_calendar_date
from lorelint.documents.text import normalized
from lorelint.editing.events import Event
from lorelint.engine.project import StrPath
from lorelint.engine.writing.write import Outcome, ProjectWorkspace, write
from lorelint.model import Refused, argument
from lorelint.packs.world.arguments import folder_named, memory_at
from lorelint.packs.world.fading.actions import returns_caused_by
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.rumors.telling import can_be_told, has_heard, is_onlooker, origin_of, tell_rumor
from lorelint.records.record import Record
from lorelint.sources.git.deleted import DeletedFiles
from lorelint.wording import quoted


def _require_tellable(memory: Record, teller: Folder, hearers: Sequence[Folder], date: str | None) -> None:
    """Raise `Refused` unless the teller can pass this memory on to each hearer on `date`."""
    if teller.is_town:
        raise Refused(
            "A town's memory has no teller, so it cannot be passed on. Give an NPC a memory of the event "
            "with `lorelint new memory`, and pass that on."
        )
    if not can_be_told(memory, teller):
        raise Refused(
            f"{quoted(memory.name, 300)} has errors to mend before it is passed on. "
            "`lorelint check` lists them."
        )
    if date and date < memory.fields["date"]:
        raise Refused(
            f"Nobody can hear on {date} of a memory from {memory.fields['date']}.",
            field="date",
            hint=f"Give a later {argument('date')}.",
        )
    day = date or memory.fields["date"]
    if teller.died and day > teller.died:
        raise Refused(f"{teller.name} died on {teller.died}, and can tell nobody on {day}.", field="date")
    for hearer in hearers:
        if hearer.born and day < hearer.born:
            raise Refused(
                f"{hearer.name} was not born until {hearer.born}, and can hear nothing on {day}.",
                field="date",
                hint=f"Give a later {argument('date')}.",
            )
        if hearer.path == teller.path:
            raise Refused(
                f"This memory is {hearer.name}'s own.",
                field="hearers",
                hint=f"Name someone else after {argument('hearers')}.",
            )
        if hearer.is_dead:
            raise Refused(f"{hearer.name} is dead, and hears no rumors.", field="hearers")
        if is_onlooker(hearer.id, memory) and not has_heard(hearer, memory, origin_of(memory, teller)):
            raise Refused(
                f"{hearer.name} is an onlooker of this memory, and needs no rumor of it.",
                field="hearers",
                hint="`lorelint fix` writes the memory of what they saw.",
            )


def add_rumors(
    workspace: ProjectWorkspace,
    path: StrPath,
    hearers: Sequence[str],
    *,
    date: str | None = None,
    body: str | None = None,
) -> list[str]:
    """Write a rumor of the memory at `path` for each hearer who lacks one, and return the new paths."""
    require_calendar_date(workspace.config, "date", date)
    memory, teller = memory_at(workspace, path, "path")
    folders = [folder_named(workspace.state, npc, field="hearers") for npc in dict.fromkeys(hearers)]
    _require_tellable(memory, teller, folders, date)
    # A rumor must not take the name of a published memory that was deleted.
    workspace.deleted_files = DeletedFiles(workspace.project.root).in_folder
    if body:
        body = normalized(body)
    rumor_paths = []
    for hearer in folders:
        if has_heard(hearer, memory, origin_of(memory, teller)):
            workspace.events.append(Event("already-heard", hearer.soul_path, hearer.name))
        else:
            rumor_paths.append(tell_rumor(workspace, memory, teller, hearer, date=date, body=body))
    for hit in returns_caused_by(World.of(workspace.state), set(rumor_paths)):
        workspace.events.append(Event("stirred", hit.record.path))
    return rumor_paths


@checked
def rumor(
    root: StrPath,
    path: StrPath,
    hearers: Sequence[str],
    *,
    date: str | None = None,
    body: str | None = None,
    diff: bool = False,
) -> Outcome:
    """Give each hearer who lacks one a rumor of the memory at `path`."""
    project = open_project(root)
    plan = partial(add_rumors, path=path, hearers=hearers, date=date, body=body)
    purpose = repr(("rumor", project.relative(path, "path"), *hearers, date, body))
    return write(project, plan, purpose=purpose, diff=diff)
