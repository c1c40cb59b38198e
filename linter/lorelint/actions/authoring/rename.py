"""Renames a memory, an NPC or a collection's file, and records that if history guards it."""

import os
import posixpath
import re
from collections.abc import Callable
from functools import partial
from unicodedata import normalize

from lorelint.actions.arguments import checked
from lorelint.actions.history.amend import add_amendment, is_published
from lorelint.actions.lookup import folder_named, memory_at, open_project, slug_given, unused_id
from lorelint.changes.versions import legible
from lorelint.documents import formats
from lorelint.documents.text import composed
from lorelint.editing.events import Event
from lorelint.editing.renaming import Renamer
from lorelint.editing.workspace import Workspace
from lorelint.engine.project import Project, StrPath
from lorelint.engine.writing.transaction import before_moves
from lorelint.engine.writing.write import Outcome, ProjectWorkspace, write
from lorelint.model import LoreError, Refused
from lorelint.records.file_names import id_at, id_field
from lorelint.records.record import File, Record
from lorelint.records.references import Files, NamedFiles, target_of
from lorelint.records.units import Folder
from lorelint.records.world import World
from lorelint.sources.snapshot import Entry, base_name, join, parent
from lorelint.wording import first_few, quoted, suggestion


def _refuse_stranded(renamer: Renamer, old: str, new: str, among: Callable[[Record], bool]) -> None:
    """A reference in a file that cannot be parsed would be left behind, and no check would tell."""
    value = re.compile(rf"""[:"'\[,-]\s*{re.escape(old)}(?!-)""")
    workspace, world, paths = renamer.workspace, renamer.world, dict[str, None]()
    for record in filter(among, renamer.index.damaged):
        path, text = workspace.path_now(record.path), record.text
        if record.has_fault("unreadable-file") and not text:
            file = File(record.path, record.name, record.kind, world.entry(record.path) or Entry.FILE)
            if not (text := legible(world, file).text):
                renamer.note_unreadable(path)
        elif not record.kind.format.is_lines:
            text = workspace.now(record).text
        if value.search(text.replace(f'"{new}', "")):
            paths[path] = None
    if paths:
        some = first_few(list(paths), 3)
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


def _path_given(project: Project, file: File, name: str) -> str:
    """A name may come with its ending or without, and with the file's own folder before it."""
    folder, ending = parent(file.path), posixpath.splitext(file.name)[1]
    if "/" in name and not name.endswith("/") and parent(project.relative(name, "new")) == folder:
        name = base_name(name)
    if re.search(r'[/\\<>:"|?*\x00-\x1f]|^[.\s]|[.\s]$|^$', name):
        hint = (
            'The file stays in its folder. Leave out `/ \\ < > : " | ? *`, and dots or spaces at either end.'
        )
        raise Refused(f"{quoted(name, 300)} cannot name a file.", field="new", hint=hint)
    given = posixpath.splitext(name)[1].lower()
    if given != ending.lower() and given[1:] not in file.kind.format.endings:
        if given[1:] in formats.BY_ENDING:
            hint = f"A name does not convert it. End it in `{ending}`."
            raise Refused(f"{file.path} is not a `{given}` file.", field="new", hint=hint)
        name += ending
    return join(folder, composed(name))


def _may_name_by_file(record: Record, files: list[File]) -> bool:
    """Whether a record's kind has references that go by the name of one of these files."""
    return any(
        (isinstance(target, NamedFiles) and target.collection == file.kind.key)
        or (isinstance(target, Files) and target.value_of(composed(file.path)) is not None)
        for target in map(target_of, record.kind.references.values())
        for file in files
    )


def _refuse_misplaced(workspace: Workspace, files: list[File], path: str) -> None:
    """The file must be checked as before, and be the only one that its name can mean."""
    world, old = workspace.world, files[0].path
    named = {naming.to for each in world.settings.collections for naming in each.references.values()}
    for key, catalog in ((file.kind.key, world.catalogs[file.kind.key]) for file in files):
        if path not in catalog.files or (world.config.excludes(path) and not world.config.excludes(old)):
            message = f"As {path}, the file would no longer be checked as part of its collection."
            raise Refused(message, field="new", hint="Choose a name that fits `files` in the settings.")
        twins = (each for each in catalog.files.values() if each.path != path)
        twin = next((each for each in twins if each.id == catalog.files[path].id), None)
        if twin and catalog.is_by_file_name and key in named:
            raise Refused(
                f"{twin.path} has that name already, and a reference could mean either.", field="new"
            )


def _rename_file(workspace: ProjectWorkspace, files: list[File], name: str) -> str:
    """`files` is one file, as each of its collections has it."""
    world, old, path = workspace.world, files[0].path, _path_given(workspace.project, files[0], name)
    if path == composed(old):
        return old
    renamer = Renamer(workspace)
    records = (world.read(file) for file in files if not file.kind.holds_many)
    ids = {record: new_id for record in records if (new_id := id_at(record, path))}
    renamer.move(old, path, {record.kind.key: new_id for record, new_id in ids.items()})
    _refuse_misplaced(workspace, files, path)
    stem = posixpath.splitext(base_name(path))[0]
    _refuse_stranded(renamer, files[0].id, stem, partial(_may_name_by_file, files=files))
    for record, new_id in ids.items():
        workspace.set(record, id_field(record, new_id))
        _refuse_stranded(renamer, str(record.id), new_id, lambda each: bool(each.kind.collection))
    return path


def _collected(workspace: ProjectWorkspace, argument: str) -> list[File]:
    """The file at a path, once for each collection that has it. A memory is renamed as a memory."""
    world = workspace.world
    if not world.catalogs or world.is_npc(argument):
        return []
    path = workspace.project.relative(argument, "old")
    folder, forms = world.folder_of(path), {normalize(form, path) for form in ("NFC", "NFD")}
    if folder and (path in (folder.path, folder.soul_path) or parent(path) == folder.memory_folder):
        return []
    found = [
        catalog.files[each] for catalog in world.catalogs.values() for each in forms & catalog.files.keys()
    ]
    if found or folder or (world.folders and not world.entry(path)):
        return found
    if world.entry(path):
        hint = "It renames the files that `files` matches in the settings, memories and NPCs."
        raise LoreError(f"{argument} is not one of a collection's files.", field="old", hint=hint)
    paths = [each for catalog in world.catalogs.values() for each in catalog.files]
    raise LoreError(f"There is no file at {argument}.", field="old", hint=suggestion(path, paths))


def _bears_on_history(world: World, paths: set[str]) -> bool:
    """Whether history looks at any of the files that a renaming has touched."""
    files = [file for path in paths for unit in world.units_holding(path) for file in unit.files]
    rules = [rule for rule in world.settings.house_rules if "old" in (rule.require or "")]
    return any(file.kind.append_only or any(file.kind.is_called(rule.on) for rule in rules) for file in files)


def _npc_meant(project: Project, world: World, argument: str) -> Folder | None:
    """The NPC that an id, or the path of their folder, names. None for any other path."""
    if world.is_npc(argument) or not re.search(r"[/\\]|\.md$|^\.+$", argument):
        return folder_named(world, argument, field="old")
    folder = world.folder_of(path := project.relative(argument, "old"))
    if folder and folder.path == path and folder.exists and not folder.is_town:
        return folder
    return folder_named(world, argument[:-1]) if world.is_npc(argument[:-1]) and argument[-1] == "/" else None


def give_name(workspace: ProjectWorkspace, old: str, new: str, reason: str | None = None) -> str:
    """Gives the path that the file, or the NPC's folder, has afterwards."""
    done = len(workspace.log)
    if files := _collected(workspace, old):
        was, rename_it = files[0].path, partial(_rename_file, workspace, files)
    elif folder := _npc_meant(workspace.project, workspace.world, old):
        was, rename_it = folder.path, partial(_rename_npc, workspace, folder)
    else:
        memory, folder = memory_at(workspace, old, "old")
        was, rename_it = memory.path, partial(_rename_memory, workspace, memory, folder)
    on_disk, now = before_moves(was, workspace.moves), rename_it(new)
    workspace.events.append(Event("already-named" if was == now else "renamed", now, before=was, after=now))
    is_guarded = not files or _bears_on_history(workspace.world, set(workspace.log[done:]))
    if was != now and is_guarded and is_published(workspace.project, on_disk):
        add_amendment(workspace, was, "Renamed with `lorelint rename`." if reason is None else reason, now)
        workspace.events.append(Event("renaming-recorded", now))
    return now


@checked
def rename(
    root: StrPath, old: StrPath, new: str, *, reason: str | None = None, diff: bool = False
) -> Outcome:
    """Gives the memory at a path a new slug, a collection's file a new name, or an NPC a new id."""
    plan = partial(give_name, old=os.fspath(old), new=new, reason=reason)
    return write(open_project(root), plan, purpose=repr(("rename", os.fspath(old), new)), diff=diff)
