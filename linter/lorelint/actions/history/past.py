"""The versions of files that were published before a commit, and were then changed or removed."""

from collections.abc import Iterator, Set

from lorelint.actions.history.roots import config_of, root_in
from lorelint.changes.change import History
from lorelint.records.config import Config
from lorelint.records.state import State
from lorelint.sources.git.checkout import Checkout
from lorelint.sources.git.log import log
from lorelint.sources.snapshot import Entry, base_name, parent

_MOST_FOLDERS_NAMED = 50


class GitHistory(History):
    """What git knows of a change's base, and of the commits before it. They are read under `config`."""

    def __init__(self, base: Checkout, config: Config) -> None:
        self._base = base
        self._config = config

    def search(self, pattern: str, top_folders: Set[str]) -> Set[str] | None:
        return self._base.search(pattern, top_folders)

    def earlier_versions(self, paths: Set[str]) -> Iterator[tuple[State, str]]:
        return earlier_versions(self._base, self._config, paths)

    def past_folder_renames(self, paths: Set[str]) -> Iterator[tuple[str, str]]:
        return past_folder_renames(self._base, paths)


def _before_a_move(version: Checkout, tops: Set[str]) -> Checkout | None:
    """The project just before it came to the folder where a commit has it, if it was elsewhere."""
    objects, commit = version.stored.objects, str(version.stored.commit)
    rows = objects.repository.ask(
        "log", "--first-parent", "--no-show-signature", "--format=%H", commit, "--", *tops
    )
    for arrival in log(objects.repository, "-1", rows.split()[-1]) if rows else ():
        if arrival.parent and any(new is None for _, _, new in arrival.touches):
            earlier = Checkout.of(objects, arrival.parent)
            prefix = root_in(earlier, version.prefix, lambda: Checkout.of(objects, arrival.id))  # noqa: B023
            return None if prefix == version.prefix else earlier.at(prefix)
    return None


def earlier_versions(start: Checkout, config: Config, paths: Set[str]) -> Iterator[tuple[State, str]]:
    """Newest first, each state that held such a version, under `config`, and the version's path.

    Every ancestor counts, since after a `git pull` what was published is a merge's second parent. A file that
    the settings of its day excluded does not. A state can be read until the next is asked for.
    """
    objects, version = start.stored.objects, start if paths and start.stored.commit else None
    while version:
        prefix, tops = version.prefix, {version.prefix + path.partition("/")[0] for path in paths}
        folders = {prefix + (parent(path) or path) for path in paths}
        named = folders if len(folders) <= _MOST_FOLDERS_NAMED else {prefix or "."}
        options = "--full-history", "--diff-filter=DMT", str(version.stored.commit)
        for commit in log(objects.repository, *options, paths=named):
            had = (path[len(prefix) :] for path, old, _ in commit.touches if old and old.entry is Entry.FILE)
            if found := [path for path in had if path in paths]:
                with objects.briefly():
                    files = Checkout.of(objects, commit.parent).at(prefix).on_demand()
                    state, excludes = State(files, config), config_of(files).excludes
                    yield from ((state, path) for path in found if not excludes(path))
        version = _before_a_move(version, tops if len(tops) <= _MOST_FOLDERS_NAMED else {prefix or "."})


def past_folder_renames(start: Checkout, souls: Set[str]) -> Iterator[tuple[str, str]]:
    """Each folder that lost its soul in the commit that made one of these, with the folder that was made."""
    git, prefix = start.stored.objects.repository, start.prefix
    wanted, seen = {prefix + path for path in souls}, set[str]()
    while start.stored.commit and (wanted := wanted - seen):
        seen |= wanted
        named = wanted if len(wanted) <= _MOST_FOLDERS_NAMED else {prefix or "."}
        options = "--full-history", "--diff-filter=A", start.stored.commit
        for arrival in log(git, *options, paths=named):
            made = [path for path, _, _ in arrival.touches if path in seen]
            touches = (each for commit in log(git, "-1", arrival.id) for each in commit.touches)
            for path, _, new in touches if made else ():
                if new is None and path.startswith(prefix):
                    for heir in (each for each in made if base_name(each) == base_name(path)):
                        wanted = wanted | {path}
                        yield parent(path)[len(prefix) :], parent(heir)[len(prefix) :]
