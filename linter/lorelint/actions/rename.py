"""Renames a memory or an NPC, and records that if history guards it."""

import re

from lorelint.actions.amend import add_amendment, is_published
from lorelint.actions.lookup import folder_named, memory_at, peopled, slug_given, unused_id
from lorelint.engine.project import Folderish, Project
from lorelint.engine.renaming import Renamer
from lorelint.engine.workspace import Workspace
from lorelint.engine.writing import Outcome, write
from lorelint.model import Refused
from lorelint.records.record import Record
from lorelint.records.units import Folder
from lorelint.records.world import World
from lorelint.wording import listed, quoted

_HIDING_FIELDS = ("broken-front-matter", "invalid-yaml", "multiple-memories", "broken-soul")


def _refuse_stranded(records: list[Record | None], old: str, new: str) -> None:
    """A reference in a file that cannot be parsed would be left behind, and no check would tell."""
    value = re.compile(rf"""[:"'\[,-]\s*{re.escape(old)}(?!-)""")
    broken = (record for record in records if record and record.has_fault(*_HIDING_FIELDS))
    paths = [record.path for record in broken if value.search(record.text.replace(f'"{new}', ""))]
    if paths:
        some = listed([*paths[:3], *([f"{len(paths) - 3} more"] if paths[3:] else [])], "and")
        raise Refused(
            f"{quoted(old, 300)} is named in {some}, where the fields cannot be read, so the new name cannot "
            "be put there. Mend that first: `lorelint fix` may be able to."
        )


def _memories(world: World) -> list[Record | None]:
    return [memory for folder in world.folders for memory in folder.memories]


def _rename_npc(workspace: Workspace, folder: Folder, new_id: str) -> str:
    if new_id == folder.id:
        return folder.path
    path = Renamer(workspace).npc(folder, unused_id(workspace.before, new_id))
    _refuse_stranded(_memories(workspace.world), folder.id, new_id)
    workspace.notes.append(f"{folder.name}'s id is now {quoted(new_id)}. The soul's `name` is as it was.")
    return path


def _rename_memory(workspace: Workspace, memory: Record, folder: Folder, slug: str) -> str:
    date = folder.name_dates.get(memory.name) or memory.fields.get("date")
    if date is None:
        raise Refused(f"{memory.path} needs a valid `date` first, since its name begins with that.")
    name = f"{date}_{slug_given(slug.removeprefix(f'{date}_').removesuffix('.md'))}.md"
    if name == memory.name:
        return memory.path
    path = Renamer(workspace).memory(folder, memory.name, name)
    _refuse_stranded([folder.soul and workspace.now(folder.soul)], memory.name, name)
    _refuse_stranded(_memories(workspace.world), f"{folder.id}/{memory.name}", f"{folder.id}/{name}")
    return path


def _npc_meant(project: Project, world: World, argument: str) -> Folder | None:
    """The NPC that an id, or the path of their folder, names. None for any other path."""
    if world.is_npc(argument) or not re.search(r"[/\\]|\.md$|^\.+$", argument):
        return folder_named(world, argument)
    folder = world.folder_of(path := project.relative(argument))
    if folder and folder.path == path and folder.exists and not folder.is_town:
        return folder
    return folder_named(world, argument[:-1]) if world.is_npc(argument[:-1]) and argument[-1] == "/" else None


def rename(root: Folderish, old: str, new: str, *, reason: str | None = None, diff: bool = False) -> Outcome:
    """Gives the memory at a path a new slug, or an NPC a new id."""
    project = peopled(root)

    def plan(workspace: Workspace) -> None:
        if folder := _npc_meant(project, workspace.before, old):
            was, now = folder.path, _rename_npc(workspace, folder, new)
        else:
            memory, folder = memory_at(project, workspace.before, old)
            was, now = memory.path, _rename_memory(workspace, memory, folder, new)
        if was == now:
            workspace.notes.append("That is its name already.")
        elif is_published(project, was):
            add_amendment(
                workspace, was, "Renamed with `lorelint rename`." if reason is None else reason, now
            )
            workspace.notes.append(
                "It is published, so the renaming is recorded. Commit all of this together."
            )

    return write(project, plan, purpose=repr(("rename", old, new)), diff=diff)
