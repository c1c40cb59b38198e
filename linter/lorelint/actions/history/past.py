"""What git knows of the commits before a change: earlier versions of files, and renames of folders."""

from collections.abc import Iterator, Set

from lorelint.actions.history.roots import config_of, root_in
from lorelint.changes.change import History
from lorelint.records.config import Config
from lorelint.records.state import State
from lorelint.sources.git.checkout import Checkout
from lorelint.sources.git.log import Commit, log
from lorelint.sources.git.repository import Repository
from lorelint.sources.snapshot import Entry, base_name, parent

_MOST_PATHS_NAMED = 50


class GitHistory(History):
    """What git knows of a change's base, and of the commits before it. They are read under `config`."""

    def __init__(self, base: Checkout, config: Config) -> None:
        self._base = base
        self._searches: dict[tuple[str, frozenset[str]], Set[str] | None] = {}
        self._config = config

    def search(self, pattern: str, top_folders: Set[str]) -> Set[str] | None:
        # Git reads every file for a search, and the gate may ask for the same names twice.
        key = (pattern, frozenset(top_folders))
        if key not in self._searches:
            self._searches[key] = self._base.search(pattern, top_folders)
        return self._searches[key]

    def earlier_versions(self, paths: Set[str]) -> Iterator[tuple[State, str]]:
        """Yield each state that held a version of these files which was later changed, newest first.

        A state can be read only until the next is asked for.
        """
        if not paths or not self._base.stored.commit:
            return
        project: Checkout | None = self._base
        while project:
            yield from self._versions_at_one_root(project, paths)
            project = _project_before_move(project, paths)

    def _versions_at_one_root(self, project: Checkout, paths: Set[str]) -> Iterator[tuple[State, str]]:
        """Yield the earlier versions from the time when the project was where this commit has it.

        A file that the settings of its day excluded was not published, and is left out.
        """
        objects = project.stored.objects
        prefix = project.prefix
        # Git is asked about each file's folder, or about the file itself if it is in the root.
        folders = _pathspecs(prefix, {prefix + (parent(path) or path) for path in paths})
        # Every ancestor counts, since after a `git pull` what was published is a merge's second parent.
        options = ("--full-history", "--diff-filter=DMT", str(project.stored.commit))
        for commit in log(objects.repository, *options, paths=folders):
            changed = [path for path in _files_changed_by(commit, prefix) if path in paths]
            if not changed:
                continue
            with objects.briefly():
                files = Checkout.of(objects, commit.parent).at(prefix).on_demand()
                state = State(files, self._config)
                config_then = config_of(files)
                for path in changed:
                    if not config_then.excludes(path):
                        yield state, path

    def past_folder_renames(self, paths: Set[str]) -> Iterator[tuple[str, str]]:
        """Yield the old and the new folder of each likely rename that brought one of these files.

        That is a commit which added the file, and deleted one with the same name. Each deleted file is then
        followed further back in the same way.
        """
        base_commit = self._base.stored.commit
        if not base_commit:
            return
        git = self._base.stored.objects.repository
        prefix = self._base.prefix
        pending = {prefix + path for path in paths}
        followed: set[str] = set()
        while pending:
            followed |= pending
            deleted = set()
            options = ("--full-history", "--diff-filter=A", base_commit)
            for commit in log(git, *options, paths=_pathspecs(prefix, pending)):
                added = [touch.path for touch in commit.touches if touch.path in followed]
                for old_path, new_path in _deleted_with_same_name(git, commit, added):
                    if old_path.startswith(prefix):
                        deleted.add(old_path)
                        yield parent(old_path.removeprefix(prefix)), parent(new_path.removeprefix(prefix))
            pending = deleted - followed


def _pathspecs(prefix: str, paths: Set[str]) -> Set[str]:
    """Return the paths to name to git, or the project's root if they are too many for a command line."""
    if len(paths) <= _MOST_PATHS_NAMED:
        return paths
    return {prefix or "."}


def _files_changed_by(commit: Commit, prefix: str) -> list[str]:
    """Return the files that a commit edited or deleted, as paths from the project's root."""
    paths = []
    for touch in commit.touches:
        if touch.old and touch.old.entry is Entry.FILE:
            paths.append(touch.path.removeprefix(prefix))
    return paths


def _deleted_with_same_name(git: Repository, commit: Commit, added: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each path that a commit deleted, with each of the `added` paths that has the same file name."""
    if not added:
        return
    # The commit came from a log of some paths, which lists none of the others that it touched.
    for whole_commit in log(git, "-1", commit.id):
        deleted = [touch.path for touch in whole_commit.touches if touch.new is None]
        for old_path in deleted:
            for new_path in added:
                if base_name(new_path) == base_name(old_path):
                    yield old_path, new_path


def _project_before_move(project: Checkout, paths: Set[str]) -> Checkout | None:
    """Return the project as it was just before it moved to its folder, or None if it never moved."""
    objects = project.stored.objects
    git = objects.repository
    top_folders = {project.prefix + path.partition("/")[0] for path in paths}
    options = ("--first-parent", "--no-show-signature", "--format=%H", str(project.stored.commit))
    commit_ids = git.ask("log", *options, "--", *_pathspecs(project.prefix, top_folders))
    if not commit_ids:
        return None
    oldest_id = commit_ids.split()[-1]
    for oldest in log(git, "-1", oldest_id):
        # The commit that first had these paths can be a move only if it also deleted something.
        if oldest.parent and any(touch.new is None for touch in oldest.touches):
            earlier = Checkout.of(objects, oldest.parent)
            prefix = root_in(earlier, project.prefix, lambda: Checkout.of(objects, oldest_id))
            if prefix != project.prefix:
                return earlier.at(prefix)
    return None
