"""Passes a memory on."""

from collections.abc import Sequence

from lorelint.actions.authoring.fades import echoed
from lorelint.actions.lookup import date_given, folder_named, memory_at, open_project
from lorelint.documents.text import normalized
from lorelint.editing.workspace import Workspace
from lorelint.engine.project import StrPath
from lorelint.engine.writing.write import Outcome, write
from lorelint.model import Refused
from lorelint.records.record import Record
from lorelint.records.units import Folder
from lorelint.rules.memories.fields import can_be_told, has_heard
from lorelint.rules.memories.steps import origin_of, tell_rumor
from lorelint.wording import quoted


def _refuse_untellable(memory: Record, teller: Folder, hearers: Sequence[Folder], date: str | None) -> None:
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
            f"Nobody can hear on {date} of a memory from {memory.fields['date']}. Give a later --date."
        )
    for hearer in hearers:
        if hearer.path == teller.path:
            raise Refused(f"This memory is {hearer.name}'s own. Name someone else after --to.")
        if hearer.fact("alive") is False:
            raise Refused(f"{hearer.name} is dead, and hears no rumors.")


def rumor(
    root: StrPath,
    path: StrPath,
    hearers: Sequence[str],
    *,
    date: str | None = None,
    body: str | None = None,
    diff: bool = False,
) -> Outcome:
    """Gives each hearer who lacks one a rumor of the memory at `path`."""
    project = open_project(root)
    day, text = None if date is None else date_given(project, "--date", date), body and normalized(body)

    def plan(workspace: Workspace) -> None:
        memory, teller = memory_at(project, workspace.before, path)
        folders, told = [folder_named(workspace.before, npc) for npc in dict.fromkeys(hearers)], []
        _refuse_untellable(memory, teller, folders, day)
        for hearer in folders:
            if has_heard(hearer, memory, origin_of(memory, teller)):
                workspace.notes.append(f"{hearer.name} has heard it already.")
            else:
                told.append(tell_rumor(workspace, memory, teller, hearer, date=day, body=text))
        for hit in echoed(workspace.world, set(told)):
            workspace.notes.append(f"It echoes {hit.record.path}, which `lorelint fade` will bring back.")

    purpose = repr(("rumor", project.relative(path), *hearers, date, body))
    return write(project, plan, purpose=purpose, diff=diff)
