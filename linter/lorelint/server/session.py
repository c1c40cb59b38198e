"""What the editor has open, and the projects that those files and folders belong to."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from pygls.uris import to_fs_path

from lorelint.documents.text import Malformed
from lorelint.model import LoreError
from lorelint.records.record import File
from lorelint.records.state import State
from lorelint.server.editor_text import EditorText
from lorelint.server.live import LiveProject
from lorelint.settings import OWN_FILE, SHARED_FILE, Settings
from lorelint.settings.find import find_root
from lorelint.sources.snapshot import Entry, entry_at


class Buffer(NamedTuple):
    """An open file as the editor last sent it."""

    uri: str
    text: str
    version: int


class EditorProject(LiveProject):
    """A project as the editor names and counts it. `editor_root` is the root, perhaps by way of a link."""

    def __init__(self, root: Path, editor_root: Path, encoding: str) -> None:
        super().__init__(root)
        self.editor_root = editor_root
        self.buffers: dict[str, Buffer] = {}
        self._encoding = encoding

    def uri(self, path: str) -> str:
        """Return a file's address, in the editor's own spelling if the file is open."""
        if path in self.buffers:
            return self.buffers[path].uri
        return (self.editor_root / path).as_uri()

    def version(self, path: str) -> int | None:
        """Return the editor's version of a file, or None if it is not open."""
        if path in self.buffers:
            return self.buffers[path].version
        return None

    def _saved_text(self, path: str) -> str:
        """Return the text that an editor would make of a file on disk, or nothing if it cannot be read."""
        try:
            if entry_at(self.disk, path) is not Entry.FILE:
                return ""
            with self.disk.open(path) as stream:
                return stream.read().decode("utf-8-sig", "replace")
        except Malformed:
            return ""

    def content(self, path: str) -> EditorText:
        """Return a file's text as the editor has it, or would have it if it opened the file."""
        if path in self.buffers:
            return EditorText(self.buffers[path].text, self._encoding)
        return EditorText(self._saved_text(path), self._encoding)

    def set_buffers(self, buffers: dict[str, Buffer]) -> None:
        """Take all of this project's open files, by path, and note which were edited or closed."""
        for path in self.buffers.keys() - buffers.keys():
            self.edit(path, None)
        for path, buffer in buffers.items():
            if self.buffers.get(path) is not buffer:
                self.edit(path, buffer.text)
        self.buffers = buffers


class OpenFile(NamedTuple):
    """A file that lorelint reads, and that the editor has asked about."""

    project: EditorProject
    state: State
    file: File
    content: EditorText

    @property
    def text(self) -> str:
        return self.content.text


class _ProjectFile(NamedTuple):
    """A file's project, and its path from that project's root."""

    project: EditorProject
    path: str


def _local_path(uri: str) -> Path | None:
    """Return the absolute path that a URI names, or None if it names no local file."""
    try:
        path = to_fs_path(uri)
    except ValueError:
        return None
    if not path or "\0" in path or not os.path.isabs(path):
        return None
    drive, _ = os.path.splitdrive(path)
    if drive.endswith(":"):
        # pygls lowers the drive's letter, and some editors know a file only by their own spelling.
        letter = urlsplit(uri).path.lstrip("/")[0]
        path = letter + path[1:]
    return Path(os.path.normpath(path))


def _resolved(path: Path) -> Path:
    # Unlike `Path.resolve`, this raises nothing for a loop of links.
    return Path(os.path.realpath(path))


def _self_and_parents(folder: Path) -> list[Path]:
    return [folder, *folder.parents]


def _marked_root(folder: Path) -> Path | None:
    """Return the nearest folder upward that has settings or a `.git`."""
    # A new file may be in a folder that does not exist yet.
    existing = [outer for outer in _self_and_parents(folder) if os.path.isdir(outer)]
    if not existing:
        return None
    try:
        root = find_root(existing[0])
    except LoreError:
        # A pyproject.toml is unreadable. The project that is opened there will say why.
        for outer in existing:
            if os.path.lexists(outer / SHARED_FILE):
                return outer
        return None
    if any(os.path.lexists(root / name) for name in (OWN_FILE, SHARED_FILE, ".git")):
        return root
    return None


def _root_as_editor_names_it(root: Path, folder: Path) -> Path:
    """Return the parent of a folder, as the editor gave it, that is a root once links are resolved."""
    for outer in _self_and_parents(folder):
        if _resolved(outer) == root:
            return outer
    return root


class Session:
    """One editor's open files and workspace folders, which are given as URIs."""

    def __init__(self, encoding: str = "utf-16", folders: Iterable[str] = ()) -> None:
        self.folders = list(folders)
        self.projects: dict[Path, EditorProject] = {}
        self._encoding = encoding
        self._buffers: dict[Path, Buffer] = {}
        self._project_files: dict[Path, _ProjectFile] = {}

    def _workspace_folders(self) -> list[Path]:
        paths = [_local_path(uri) for uri in self.folders]
        return [path for path in paths if path]

    def _root_of(self, folder: Path) -> Path | None:
        """Return a folder's root. With nothing to mark one, it is where `lorelint check` would be run."""
        root = _marked_root(folder)
        if root:
            return root
        for outer in _self_and_parents(folder):
            # This is the world folder's default name, and the root is the folder that holds it.
            if outer.name == Settings.world:
                return outer.parent
        workspace_folders = {_resolved(path) for path in self._workspace_folders()}
        for outer in _self_and_parents(folder):
            if outer in workspace_folders:
                return outer
        return None

    def _project_of(self, folder: Path) -> EditorProject | None:
        """Return the project that a folder is in, and open it if it is new."""
        root = self._root_of(_resolved(folder))
        if root is None:
            return None
        if root not in self.projects:
            self.projects[root] = EditorProject(root, _root_as_editor_names_it(root, folder), self._encoding)
        return self.projects[root]

    def _locate(self, file: Path) -> _ProjectFile | None:
        """Return a file's project and its path there, or None if it is in no project."""
        if not file.name:
            return None
        project = self._project_of(file.parent)
        if project is None:
            return None
        # The file itself is not resolved: if it is a link, that is for the check to report.
        real_path = _resolved(file.parent) / file.name
        return _ProjectFile(project, real_path.relative_to(project.root).as_posix())

    def find_projects(self) -> None:
        """Find each workspace folder's and each open file's project anew, and drop the projects left over."""
        workspace_folders = self._workspace_folders()
        folders = list(workspace_folders)
        # A project below a workspace folder is found by opening one of its files, and then stays.
        for known in self.projects.values():
            if any(known.editor_root.is_relative_to(folder) for folder in workspace_folders):
                folders.append(known.editor_root)
        self._project_files = {}
        for file in self._buffers:
            project_file = self._locate(file)
            if project_file:
                self._project_files[file] = project_file
        projects = [self._project_of(folder) for folder in folders]
        projects += [project_file.project for project_file in self._project_files.values()]
        self.projects = {project.root: project for project in projects if project}
        self._distribute_buffers()

    def _distribute_buffers(self) -> None:
        """Give each project its open files."""
        for project in self.projects.values():
            buffers = {}
            for file, project_file in self._project_files.items():
                if project_file.project is project:
                    buffers[project_file.path] = self._buffers[file]
            project.set_buffers(buffers)

    def put(self, buffer: Buffer) -> None:
        """Take the text of a file that was opened or edited."""
        file = _local_path(buffer.uri)
        if file is None:
            return
        self._buffers[file] = buffer
        if file in self._project_files:
            self._distribute_buffers()
        else:
            self.find_projects()

    def close(self, uri: str) -> None:
        """Forget the text of a file that was closed."""
        file = _local_path(uri)
        if file:
            self._buffers.pop(file, None)
            self.find_projects()

    def open_file(self, uri: str) -> OpenFile | None:
        """Return the file at a URI with every edit so far, or None if lorelint does not read it."""
        local_path = _local_path(uri)
        if local_path is None:
            return None
        project_file = self._project_files.get(local_path) or self._locate(local_path)
        if project_file is None:
            return None
        project, path = project_file
        state = project.current_state()
        if state is None or state.config.excludes(path):
            return None
        file = state.file(path)
        if file is None:
            return None
        return OpenFile(project, state, file, project.content(path))
