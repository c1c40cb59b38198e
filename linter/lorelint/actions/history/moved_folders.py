"""Follows a guarded folder or file back to where it was before it was moved."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import IO, NamedTuple

from lorelint.actions.history.roots import config_of, project_in
from lorelint.changes.amendments import Amendment
from lorelint.changes.change import Change
from lorelint.records.config import Config
from lorelint.sources.disk import Disk
from lorelint.sources.git.checkout import Checkout
from lorelint.sources.git.log import log
from lorelint.sources.git.objects import Objects
from lorelint.sources.git.repository import ignored_paths
from lorelint.sources.git.revisions import current_heads
from lorelint.sources.snapshot import Entry, Snapshot, base_name, entry_at, parent, walk, with_parents, within


class Relocated:
    """A snapshot that shows what has since moved under today's paths. `old_paths` is keyed by those."""

    def __init__(self, under: Snapshot, old_paths: Mapping[str, str]) -> None:
        self._under = under
        self._old_paths = old_paths
        self._altered_folders = with_parents(parent(path) for path in [*old_paths, *old_paths.values()])

    def _stored_path(self, path: str) -> str:
        """Return the path at which a file that is shown is stored."""
        for new, old in self._old_paths.items():
            if within(path, new):
                return old + path.removeprefix(new)
        return path

    def path_today(self, path: str) -> str:
        """Return the path under which a stored file is shown."""
        for new, old in self._old_paths.items():
            if within(path, old):
                return new + path.removeprefix(old)
        return path

    def list(self, folder: str) -> Mapping[str, Entry]:
        # A folder that has moved is shown only under its new path.
        if self.path_today(folder) != folder:
            return {}
        entries = self._under.list(self._stored_path(folder))
        if folder not in self._altered_folders:
            return entries
        shown = dict(entries)
        for new, old in self._old_paths.items():
            if parent(old) == folder:
                shown.pop(base_name(old), None)
            if parent(new) == folder:
                shown[base_name(new)] = self._under.list(parent(old))[base_name(old)]
            elif within(parent(new), folder):
                # Show the next folder on the way to the new path, which the commit may not have.
                child, _, _ = new.removeprefix(folder).lstrip("/").partition("/")
                shown[child] = Entry.FOLDER
        return shown

    def read(self, path: str) -> bytes:
        return self._under.read(self._stored_path(path))

    def open(self, path: str) -> IO[bytes]:
        return self._under.open(self._stored_path(path))

    def identity(self, path: str) -> str | None:
        # Git's id would describe what is stored there, which is not what is shown.
        if path in self._altered_folders or self.path_today(path) != path:
            return None
        return self._under.identity(self._stored_path(path))


def path_today(change: Change, path: str) -> str:
    """Return the path under which a change shows a file that was stored at `path`."""
    for files in (change.head.snapshot, change.base.snapshot):
        if isinstance(files, Relocated):
            path = files.path_today(path)
    return path


def amendments_today(change: Change) -> list[Amendment]:
    """Return a change's amendments, naming their files by today's paths."""
    updated = []
    for amendment in change.amendments:
        new_name = amendment.to and path_today(change, amendment.to)
        updated.append(amendment._replace(path=path_today(change, amendment.path), to=new_name))
    return updated


def _prefix_without_wildcards(pattern: str) -> str:
    """Return a pattern's names up to the first that has a wildcard."""
    names = []
    for name in pattern.split("/"):
        if any(wildcard in name for wildcard in "*?["):
            break
        names.append(name)
    return "/".join(names)


def _guarded_places(config: Config) -> list[str]:
    """Return the `world` setting, and the start of each guarded pattern up to its first wildcard."""
    places = [config.settings.world]
    for collection in config.settings.collections:
        if not collection.is_guarded:
            continue
        for pattern in collection.patterns:
            places.append(_prefix_without_wildcards(pattern))
    return [place for place in dict.fromkeys(places) if place]


def _source_of_file(before: Snapshot, after: Snapshot, path: str, gone: list[str]) -> str | None:
    """Return the file among `gone` that had the content of the new file at `path`."""
    content = after.read(path)
    # Blank files are all alike, so their content shows no move.
    if not content.strip():
        return None
    _, _, ending = path.rpartition(".")
    for old in gone:
        if old.endswith(ending) and before.read(old) == content:
            return old
    return None


def _source_of_folder(after: Snapshot, folder: str, gone: list[str]) -> str | None:
    """Return the vanished folder that shares most of its files' names with a new `folder`."""
    arrived = {path.removeprefix(folder) for path, _ in walk(after, folder)}
    sizes = Counter[str]()
    shared = Counter[str]()
    for path in gone:
        for old_folder in sorted(with_parents([parent(path)])):
            sizes[old_folder] += 1
            if path.removeprefix(old_folder) in arrived:
                shared[old_folder] += 1
    for old_folder, count in shared.most_common():
        # More than half of the smaller folder's files must be in both.
        if entry_at(after, old_folder) is None and 2 * count > min(len(arrived), sizes[old_folder]):
            return old_folder
    return None


class _Origin(NamedTuple):
    """The path that a place has in one commit's project."""

    path: str
    project: Checkout


class MovedFolders:
    """Finds the earlier paths of the places that today's settings guard. Git is asked only when needed."""

    def __init__(self, objects: Objects, config: Config) -> None:
        self._objects = objects
        self._world_folder = config.settings.world
        self._places = _guarded_places(config)
        self._earlier_paths: dict[str, list[str]] = {}

    def view(self, version: Checkout) -> Snapshot:
        """Return a commit's files, with what has since moved under today's paths."""
        old_paths = {}
        for place in self._places:
            old_path = self._old_path(place, version)
            if old_path is not None:
                old_paths[place] = old_path
        if not old_paths:
            return version
        return Relocated(version, old_paths)

    def _old_path(self, place: str, version: Checkout) -> str | None:
        """Return where a commit has what is at `place` today, if it has that somewhere else."""
        if entry_at(version, place):
            return None
        if place not in self._earlier_paths:
            self._earlier_paths[place] = self._trace(place)
        for old_path in self._earlier_paths[place]:
            if entry_at(version, old_path):
                return old_path
        return None

    @cached_property
    def _head(self) -> Checkout:
        """The project in the commit that is checked out."""
        heads = current_heads(self._objects.repository)
        commit = heads[0] if heads else None
        return project_in(self._objects, commit).on_demand()

    def _source(self, place: str, path: str, before: Checkout, after: Snapshot) -> str | None:
        """Return the path from which a change moved something to `path`, or None if it made no such move.

        `place` is what today's settings call it.
        """
        gone = [old for old, entry in walk(before, "") if entry is Entry.FILE and not entry_at(after, old)]
        if entry_at(after, path) is Entry.FILE:
            source = _source_of_file(before, after, path, gone)
        else:
            source = _source_of_folder(after, path, gone)
        # A source that today's settings guard as well is a place of its own, and no old name of this one.
        if source is None or source in self._places:
            return None
        old_places = _guarded_places(config_of(before))
        if place != self._world_folder and path in old_places and source not in old_places:
            return None  # These were drafts, and the move published them.
        return source

    def _trace(self, place: str) -> list[str]:
        """Return the paths that a place had before, the latest first."""
        origin: _Origin | None = _Origin(place, self._head)
        if not entry_at(self._head, place):
            origin = self._uncommitted_origin(place)
        old_paths = []
        path = place
        while origin:
            if origin.path != path:
                old_paths.append(origin.path)
                path = origin.path
            origin = self._earlier_origin(place, origin)
        return old_paths

    def _uncommitted_origin(self, place: str) -> _Origin | None:
        """Return where the last commit has a place that has been moved in the work tree alone."""
        git = self._objects.repository
        root = git.top / git.prefix
        disk = Disk(root, ignored_paths(root))
        if not entry_at(disk, place):
            return None
        source = self._source(place, place, self._head, disk)
        if source is None:
            return None
        return _Origin(source, self._head)

    def _earlier_origin(self, place: str, later: _Origin) -> _Origin | None:
        """Return where a place was just before the commit that moved it to where it is in a later one."""
        for before, after in self._arrivals(later.path, later.project):
            if entry_at(before, later.path):
                return _Origin(later.path, before)  # The whole project moved.
            source = self._source(place, later.path, before, after)
            if source is not None:
                return _Origin(source, before)
        return None

    def _arrivals(self, path: str, later: Checkout) -> Iterator[tuple[Checkout, Checkout]]:
        """Yield the project before and after each commit that made `path`, newest first."""
        stored_path = later.prefix + path
        # `-t` makes git list folders too.
        options = ("--first-parent", "-t", "--diff-filter=A", str(later.stored.commit))
        for commit in log(self._objects.repository, *options, paths=[stored_path]):
            if commit.parent and any(touch.path == stored_path for touch in commit.touches):
                after = Checkout.of(self._objects, commit.id).at(later.prefix).on_demand()
                yield project_in(self._objects, commit.parent, after).on_demand(), after
