"""Plans the rename of a collection's file."""

import os
import posixpath
from functools import partial
from unicodedata import normalize

from lorelint.changes.guarded import files_of_collections
from lorelint.documents import formats
from lorelint.documents.text import composed
from lorelint.editing.moves import NameChange, PlannedMove
from lorelint.engine.project import Project
from lorelint.engine.writing.write import ProjectWorkspace
from lorelint.model import LoreError, Refused
from lorelint.records.file_names import id_at, id_field
from lorelint.records.record import File, Record
from lorelint.records.references import Files, NamedFiles, Records, Target, target_of
from lorelint.records.state import State
from lorelint.regex import regex
from lorelint.sources.git.ignores import would_ignore
from lorelint.sources.overlay import Overlay
from lorelint.sources.snapshot import base_name, join, parent, with_parents
from lorelint.wording import quoted, suggestion

# A character that Windows forbids, a dot or a space at either end, or no name at all.
_BAD_NAME = regex(r'[\\<>:"|?*\x00-\x1f]|^[.\s]|[.\s]$|^$')


def _files_at(workspace: ProjectWorkspace, argument: str) -> list[File]:
    """Find the file at a path, once for each collection that has it."""
    state = workspace.state
    path = workspace.project.relative(argument, "old")
    forms = {normalize("NFC", path), normalize("NFD", path)}
    files = []
    known: list[str] = []
    for catalog in state.catalogs.values():
        files += [catalog.files[form] for form in forms if form in catalog.files]
        known += catalog.files
    if not files:
        files = [file for file in files_of_collections(state) if file.path in forms and file.kind.append_only]
    if files:
        return files
    if state.entry(path):
        hint = "A collection has the files that its `files` matches in the settings."
        raise LoreError(f"{argument} is not one of a collection's files.", field="old", hint=hint)
    raise LoreError(f"There is no file at {argument}.", field="old", hint=suggestion(path, known))


def _with_ending(file: File, path: str) -> str:
    """Return a new path with the file's ending, unless it has one of that format. Refuse any other's."""
    ending = posixpath.splitext(file.name)[1]
    given = posixpath.splitext(path)[1].lower()
    if given == ending.lower() or given[1:] in file.kind.format.endings:
        return path
    if given[1:] in formats.BY_ENDING:
        hint = f"A name does not convert it. End it in `{ending}`."
        raise Refused(f"{file.path} is not a `{given}` file.", field="new", hint=hint)
    return path + ending


def _new_path(project: Project, file: File, name: str) -> str:
    """Turn a name, or a path from the root, into the file's new path. One that ends in `/` is a folder."""
    name = name.replace(os.sep, "/")
    if name.endswith("/"):
        name += file.name
    if os.path.isabs(name):
        path = project.relative(name, "new")
    elif "/" in name:
        path = composed(name.removeprefix("./"))
    else:
        path = join(parent(file.path), composed(name))
    if ".." in path.split("/"):
        hint = f"Write the whole path, as in {quoted(file.path, 300)}, without `..`."
        raise Refused("A new name with a `/` is a path from the project's root.", field="new", hint=hint)
    new_folders = with_parents([parent(path)]) - with_parents([parent(file.path)])
    if any(_BAD_NAME.search(base_name(part)) for part in (path, *new_folders)):
        hint = 'Leave out `\\ < > : " | ? *`, and dots or spaces at either end of a name.'
        raise Refused(f"{quoted(name, 300)} cannot name a file.", field="new", hint=hint)
    return _with_ending(file, path)


def _stays_in_collection(file: File, path: str, before: State, after: State) -> bool:
    """Return whether a file is checked or guarded as part of its collection once it has moved to a path."""
    key = file.kind.key
    if after.config.excludes(path) and not after.config.excludes(file.path):
        return False
    if file.path in before.catalogs[key].files:
        return path in after.catalogs[key].files
    return any(other.path == path and other.kind.key == key for other in files_of_collections(after))


def _is_referred_to(key: str, state: State) -> bool:
    """Return whether the settings declare any reference to the collection with a key."""
    return any(spec.to == key for spec in state.settings.reference_specs)


def _refuse_taken_name(key: str, name: str, state: State) -> None:
    """Refuse a record's new name if it means something already, in a field that can name several sorts."""
    for pack in state.packs:
        for target in pack.reference_targets().values():
            can_name_it = any(records.collection == key for records in target.collections_within(state))
            if can_name_it and target.exists(name, "", state):
                message = f"{quoted(name)} names something else already, and a reference could mean either."
                raise Refused(message, field="new", hint="Choose another name.")


def _refuse_shared_name(key: str, path: str, state: State) -> None:
    """Refuse a path if references go by its file's name, and another file of the collection has that name."""
    catalog = state.catalogs[key]
    if path not in catalog.files or not catalog.is_by_file_name or not _is_referred_to(key, state):
        return
    for other in catalog.files.values():
        if other.path != path and other.id == catalog.files[path].id:
            raise Refused(
                f"{other.path} has that name already, and a reference could mean either.", field="new"
            )


def _refuse_misplaced(workspace: ProjectWorkspace, files: list[File], path: str) -> None:
    """Refuse a path at which the file would not be checked as before, or would share its name."""
    old = files[0].path
    workspace.require_portable(path, instead_of=old)
    workspace.claim(path, instead_of=old)
    if would_ignore(workspace.project.root, [path]):
        message = f"Git would ignore {path}, so it would never be committed."
        raise Refused(message, field="new", hint="Choose another name, or change `.gitignore`.")
    moved = Overlay(workspace.overlay)
    moved.move(old, path)
    after = State(moved, workspace.config)
    for file in files:
        if not _stays_in_collection(file, path, workspace.state, after):
            message = f"As {path}, the file would no longer be checked as part of its collection."
            raise Refused(message, field="new", hint="Choose a name that fits `files` in the settings.")
        _refuse_shared_name(file.kind.key, path, after)


def _targets_of(record: Record, state: State) -> list[Target]:
    """Return every sort of thing that a record's references can name."""
    targets: list[Target] = []
    for target in map(target_of, record.kind.references.values()):
        targets.append(target)
        targets += target.collections_within(state)
    return targets


def _may_name_by_id(key: str, state: State, record: Record) -> bool:
    """Return whether a record may hold an id from the collection with a key."""
    if record.kind.collection:
        return True
    return any(
        isinstance(target, Records) and target.collection == key for target in _targets_of(record, state)
    )


def _may_name_by_file(files: list[File], state: State, record: Record) -> bool:
    """Return whether a record's kind has references that go by the name of one of these files."""
    for target in _targets_of(record, state):
        for file in files:
            if isinstance(target, NamedFiles) and target.collection == file.kind.key:
                return True
            if isinstance(target, Files) and target.value_of(composed(file.path)) is not None:
                return True
    return False


def plan_file_move(workspace: ProjectWorkspace, old: str, new: str) -> PlannedMove:
    """Plan the move of a file to a new name or path. An id that follows its file's name changes with it."""
    files = _files_at(workspace, old)
    old = files[0].path
    path = _new_path(workspace.project, files[0], new)
    if path == composed(old):
        return PlannedMove(old, old)
    _refuse_misplaced(workspace, files, path)
    state = workspace.state
    move = PlannedMove(old, path)
    stem = posixpath.splitext(base_name(path))[0]
    move.names.append(NameChange(files[0].id, stem, partial(_may_name_by_file, files, state)))
    for file in files:
        if file.kind.holds_many or not file.kind.is_read:
            continue
        key = file.kind.key
        record = state.read(file)
        new_id = id_at(record, path)
        new_name = new_id if file.kind.id else stem
        if new_name and new_name != record.id:
            _refuse_taken_name(key, new_name, state)
        if new_id:
            move.ids[key] = new_id
            move.fields[record] = id_field(record, new_id)
            move.names.append(NameChange(str(record.id), new_id, partial(_may_name_by_id, key, state)))
    return move
