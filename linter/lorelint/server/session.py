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
from lorelint.server.live import Live
from lorelint.server.sheet import Sheet
from lorelint.settings import OWN_FILE, SHARED_FILE, Settings
from lorelint.settings.find import find_root
from lorelint.sources.snapshot import Entry


class Buffer(NamedTuple):
    uri: str
    text: str
    version: int


class View(Live):
    """A project as the editor names and counts it. `shown` is the root, perhaps by way of a link."""

    def __init__(self, root: Path, shown: Path, encoding: str) -> None:
        super().__init__(root)
        self.shown, self.encoding = shown, encoding
        self.buffers: dict[str, Buffer] = {}

    def uri(self, path: str) -> str:
        return self.buffers[path].uri if path in self.buffers else (self.shown / path).as_uri()

    def version(self, path: str) -> int | None:
        return self.buffers[path].version if path in self.buffers else None

    def sheet(self, path: str) -> Sheet:
        """An open file's text, or else the text that an editor would make of the file."""
        if path in self.buffers:
            return Sheet(self.buffers[path].text, self.encoding)
        try:
            if self.state and self.state.entry(path) is Entry.FILE:
                with self.disk.open(path) as stream:
                    return Sheet(stream.read().decode("utf-8-sig", "replace"), self.encoding)
        except Malformed:
            pass
        return Sheet("", self.encoding)

    def hold(self, buffers: dict[str, Buffer]) -> None:
        """Takes all of this project's open files."""
        for path in self.buffers.keys() - buffers.keys():
            self.edit(path, None)
        for path, buffer in buffers.items():
            if self.buffers.get(path) is not buffer:
                self.edit(path, buffer.text)
        self.buffers = buffers


class Page(NamedTuple):
    """A file that lorelint reads, and that the editor has asked about."""

    view: View
    state: State
    file: File
    sheet: Sheet


def _local(uri: str) -> Path | None:
    try:
        path = to_fs_path(uri)
    except ValueError:
        return None
    if path and os.path.splitdrive(path)[0].endswith(":"):
        # pygls lowers the drive's letter, and some editors know a file only by their own spelling.
        path = urlsplit(uri).path.lstrip("/")[0] + path[1:]
    return Path(os.path.normpath(path)) if path and "\0" not in path and os.path.isabs(path) else None


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _marked_root(folder: Path) -> Path | None:
    """The nearest folder upward that has settings or a `.git`."""
    upward = [outer for outer in (folder, *folder.parents) if os.path.isdir(outer)]
    try:
        root = find_root(upward[0]) if upward else None
    except LoreError:
        # A pyproject.toml is broken. The project that is opened there will say how.
        return next((outer for outer in upward if os.path.lexists(outer / SHARED_FILE)), None)
    marks = (OWN_FILE, SHARED_FILE, ".git")
    return root if root and any(os.path.lexists(root / name) for name in marks) else None


class Session:
    def __init__(self, encoding: str = "utf-16", folders: Iterable[str] = ()) -> None:
        self.encoding, self.folders = encoding, list(folders)
        self.views: dict[Path, View] = {}
        self._buffers: dict[Path, Buffer] = {}
        self._homes: dict[Path, tuple[View, str]] = {}

    def _root(self, folder: Path) -> Path | None:
        """With nothing to mark it, the root is where `lorelint check` would have to be run."""
        upward = (folder, *folder.parents)
        opened = {_real(path) for path in map(_local, self.folders) if path}
        return (
            _marked_root(folder)
            or next((outer.parent for outer in upward if outer.name == Settings.world), None)
            or next((outer for outer in upward if outer in opened), None)
        )

    def _view(self, folder: Path) -> View | None:
        root = self._root(_real(folder))
        if root and root not in self.views:
            shown = next((outer for outer in (folder, *folder.parents) if _real(outer) == root), root)
            self.views[root] = View(root, shown, self.encoding)
        return self.views[root] if root else None

    def _home(self, file: Path) -> tuple[View, str] | None:
        view = self._view(file.parent) if file.name else None
        return (view, (_real(file.parent) / file.name).relative_to(view.root).as_posix()) if view else None

    def arrange(self) -> None:
        """Finds each folder's and each open file's project anew, and drops the projects left over."""
        opened = [path for path in map(_local, self.folders) if path]
        # A project below a workspace folder is found by opening one of its files, and then stays.
        below = [v.shown for v in self.views.values() if any(map(v.shown.is_relative_to, opened))]
        self._homes = {file: home for file in self._buffers if (home := self._home(file))}
        wanted = [*map(self._view, opened + below), *(view for view, _ in self._homes.values())]
        self.views = {view.root: view for view in wanted if view}
        self._hand_over()

    def _hand_over(self) -> None:
        for view in self.views.values():
            view.hold({path: self._buffers[file] for file, (v, path) in self._homes.items() if v is view})

    def put(self, buffer: Buffer) -> None:
        """Takes the text of a file that was opened or edited."""
        if file := _local(buffer.uri):
            self._buffers[file] = buffer
            if file in self._homes:
                self._hand_over()
            else:
                self.arrange()

    def close(self, uri: str) -> None:
        if file := _local(uri):
            self._buffers.pop(file, None)
            self.arrange()

    def page(self, uri: str) -> Page | None:
        local = _local(uri)
        home = local and (self._homes.get(local) or self._home(local))
        if not home:
            return None
        view, path = home
        state = view.current()
        file = state.file(path) if state and not state.config.excludes(path) else None
        return Page(view, state, file, view.sheet(path)) if state and file else None
