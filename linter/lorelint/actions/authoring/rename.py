"""Renames a memory or an NPC, and records that if history guards it."""

import os
import re
from collections.abc import Callable
from functools import partial

from lorelint.actions.arguments import checked
from lorelint.actions.history.amend import add_amendment, is_published
from lorelint.actions.lookup import folder_named, memory_at, open_project, slug_given, unused_id
from lorelint.changes.versions import legible
from lorelint.editing.events import Event
from lorelint.editing.renaming import Renamer
from lorelint.editing.workspace import Workspace
from lorelint.engine.project import Project, StrPath
from lorelint.engine.writing.transaction import before_moves
from lorelint.engine.writing.write import Outcome, ProjectWorkspace, write
from lorelint.model import Refused
from lorelint.records.record import File, Record
from lorelint.records.units import Folder
from lorelint.records.world import World
from lorelint.sources.snapshot import Entry, base_name, join, parent
from lorelint.wording import listed, quoted


def _refuse_stranded(renamer: Renamer, old: str, new: str, among: Callable[[Record], bool]) -> None:
    """A reference in a file that cannot be parsed would be left behind, and no check would tell."""
    value = re.compile(rf"""[:"'\[,-]\s*{re.escape(old)}(?!-)""")
    workspace, world, paths = renamer.workspace, renamer.world, dict[str, None]()
    for record in filter(among, renamer.index.damaged):
        path, text = workspace.path_now(record.path), record.text
        if record.has_fault("unreadable-file") and not text:
            file = File(record.path, record.name, record.kind, world.entry(record.path) or Entry.FILE)
            text, event = legible(world, file).text, Event("unreadable", path)
            if not text and event not in workspace.events:
                workspace.events.append(event)
        elif not record.kind.format.is_lines:
            text = workspace.now(record).text
        if value.search(text.replace(f'"{new}', "")):
            paths[path] = None
    if paths:
        some = listed([*list(paths)[:3], *([f"{len(paths) - 3} more"] if len(paths) > 3 else [])], "and")
        raise Refused(
            f"{quoted(old, 300)} is named in {some}, where the fields cannot be read, so the new name cannot "
            "be put there. Mend that first: `lorelint fix` may be able to."
        )


def _rename_npc(workspace: Workspace, folder: Folder, new_id: str) -> str:
    if new_id == folder.id:
        return folder.path
    path = join(parent(folder.path), unused_id(workspace.world, new_id, "new"))
    (renamer := Renamer(workspace, folder)).move(folder.path, path)
    if folder.soul:
        workspace.set(folder.soul, {("id",): base_name(path)})
    _refuse_stranded(renamer, folder.id, new_id, lambda record: record.path != folder.soul_path)
    workspace.events.append(Event("new-id", path, folder.name, before=folder.id, after=new_id))
    return path


def _rename_memory(workspace: Workspace, memory: Record, folder: Folder, slug: str) -> str:
    date = folder.name_dates.get(memory.name) or memory.fields.get("date")
    if date is None:
        raise Refused(f"{memory.path} needs a valid `date` first, since its name begins with that.")
    name = f"{date}_{slug_given(slug.removeprefix(f'{date}_').removesuffix('.md'), 'new')}.md"
    if name == memory.name:
        return memory.path
    (renamer := Renamer(workspace, folder)).move(memory.path, path := f"{folder.memory_folder}/{name}")
    stems = memory.name.removesuffix(".md"), name.removesuffix(".md")
    _refuse_stranded(
        renamer, *stems, lambda each: each.path == folder.soul_path or bool(each.kind.collection)
    )
    _refuse_stranded(renamer, f"{folder.id}/{memory.name}", f"{folder.id}/{name}", lambda _: True)
    return path


def _npc_meant(project: Project, world: World, argument: str) -> Folder | None:
    """The NPC that an id, or the path of their folder, names. None for any other path."""
    if world.is_npc(argument) or not re.search(r"[/\\]|\.md$|^\.+$", argument):
        return folder_named(world, argument, field="old")
    folder = world.folder_of(path := project.relative(argument, "old"))
    if folder and folder.path == path and folder.exists and not folder.is_town:
        return folder
    return folder_named(world, argument[:-1]) if world.is_npc(argument[:-1]) and argument[-1] == "/" else None


def give_name(workspace: ProjectWorkspace, old: str, new: str, reason: str | None = None) -> str:
    """Gives the path that the memory, or the NPC's folder, has afterwards."""
    if folder := _npc_meant(workspace.project, workspace.world, old):
        was, rename_it = folder.path, partial(_rename_npc, workspace, folder)
    else:
        memory, folder = memory_at(workspace, old, "old")
        was, rename_it = memory.path, partial(_rename_memory, workspace, memory, folder)
    on_disk, now = before_moves(was, workspace.moves), rename_it(new)
    workspace.events.append(Event("already-named" if was == now else "renamed", now, before=was, after=now))
    if was != now and is_published(workspace.project, on_disk):
        add_amendment(workspace, was, "Renamed with `lorelint rename`." if reason is None else reason, now)
        workspace.events.append(Event("renaming-recorded", now))
    return now


@checked
def rename(
    root: StrPath, old: StrPath, new: str, *, reason: str | None = None, diff: bool = False
) -> Outcome:
    """Gives the memory at a path a new slug, or an NPC a new id."""
    plan = partial(give_name, old=os.fspath(old), new=new, reason=reason)
    return write(open_project(root), plan, purpose=repr(("rename", os.fspath(old), new)), diff=diff)
