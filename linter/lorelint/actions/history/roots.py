"""Where the project was in an earlier commit, since its folder may have been renamed or moved.

A root is a project's folder as a prefix of paths: empty for the top of the repository, or ending in `/`.
"""

from collections import Counter
from collections.abc import Callable

from lorelint.changes.guarded import is_guarded
from lorelint.model import LoreError
from lorelint.records.config import Config
from lorelint.records.state import State
from lorelint.rules.registry import RULES
from lorelint.settings import OWN_FILE, SHARED_FILE, Settings
from lorelint.sources.disk import Disk
from lorelint.sources.git.checkout import Checkout
from lorelint.sources.git.objects import Objects
from lorelint.sources.git.repository import GitError, ignored_paths
from lorelint.sources.snapshot import Snapshot, base_name, parent, walk, with_parents


def config_of(snapshot: Snapshot) -> Config:
    """Return an earlier state's configuration, or the default if it is invalid, as nobody can mend that."""
    try:
        config = Config.of(snapshot, RULES)
        config.excludes("")  # The patterns of `exclude` are compiled at their first use, which may fail.
    except GitError:
        raise
    except LoreError:
        return Config(snapshot, Settings())
    return config


def own_state(snapshot: Snapshot) -> State:
    """Return an earlier state under its own configuration."""
    return State(snapshot, config_of(snapshot))


def content_paths(state: State) -> list[str]:
    """Return the path of each file that a state has to check."""
    paths = []
    for unit in state.units:
        paths += [file.path for file in unit.files]
    return paths


def has_guarded_file(state: State) -> bool:
    """Return whether a state has a file that history guards."""
    for unit in (*state.folder_units, *state.file_units):
        for file in unit.files:
            if is_guarded(file.kind) and not state.config.excludes(file.path):
                return True
    return False


def _all_paths(snapshot: Snapshot) -> set[str]:
    return {path for path, _ in walk(snapshot, "")}


def _possible_roots(paths: set[str]) -> set[str]:
    """Return the top, and each folder that may hold settings."""
    roots = {""}
    for path in paths:
        name = base_name(path)
        if name in (OWN_FILE, SHARED_FILE):
            roots.add(path.removesuffix(name))
    return roots


def _last_two_names(path: str) -> str:
    """Return a path's last two names, which survive even if a folder within the project was renamed too."""
    return "/".join(path.split("/")[-2:])


def _added_by_root(added: set[str], roots: set[str]) -> dict[str, set[str]]:
    """Group the added paths, each cut to its last two names, under the innermost root that holds them."""
    gains: dict[str, set[str]] = {root: set() for root in roots}
    for path in added:
        holders = [root for root in roots if path.startswith(root)]
        innermost = max(holders, key=len)
        gains[innermost].add(_last_two_names(path.removeprefix(innermost)))
    return gains


def root_in(commit: Checkout, prefix: str, later: Callable[[], Snapshot]) -> str:
    """Return the root that a project has in a commit, given the root `prefix` that it has in a later state.

    `later` gives that state's whole repository, and is called only if the commit has no project at `prefix`.
    The answer is then the root that lost the most files to it, so a copy is a new project. If none did, it is
    `prefix`. To walk through history, pass each answer on, with its commit as `later`.
    """
    in_place = commit.at(prefix)
    if commit.stored.commit is None or OWN_FILE in in_place.list("") or own_state(in_place).has_content():
        return prefix
    old_paths = _all_paths(commit.at(""))
    new_paths = _all_paths(later())
    deleted = old_paths - new_paths
    gains = _added_by_root(new_paths - old_paths, _possible_roots(new_paths) | {prefix})
    best_root = prefix
    most_moved = 0
    for old_root in sorted(_possible_roots(old_paths)):
        # A folder that lost no file cannot be where the project moved from.
        if not any(path.startswith(old_root) for path in deleted):
            continue
        own_paths = [OWN_FILE, *content_paths(own_state(commit.at(old_root)))]
        lost = {_last_two_names(path) for path in own_paths if old_root + path in deleted}
        moved_here = len(lost & gains[prefix])
        moved_more_elsewhere = any(len(lost & gained) > moved_here for gained in gains.values())
        if moved_here > most_moved and not moved_more_elsewhere:
            best_root = old_root
            most_moved = moved_here
    return best_root


def project_in(objects: Objects, commit: str | None, later: Checkout | None = None) -> Checkout:
    """Return the project's files in a commit, followed back from a later state or from the work tree."""
    git = objects.repository
    files = Checkout.of(objects, commit)
    if later:
        return files.at(root_in(files, later.prefix, lambda: later.at("")))
    return files.at(root_in(files, git.prefix, lambda: Disk(git.top, ignored_paths(git.top))))


def moved_into(base: State, head: State) -> str | None:
    """Return the folder below the root to which most of a project's files went, if the root has none left."""
    if head.has_content():
        return None
    old_paths = set(content_paths(base))
    arrivals: Counter[str] = Counter()
    for path, _ in walk(head.snapshot, ""):
        if base.entry(path):
            continue
        for folder in with_parents([parent(path)]):
            if folder and path.removeprefix(f"{folder}/") in old_paths:
                arrivals[folder] += 1
    for folder, count in arrivals.most_common(1):
        # It is a move only if more than half of the files went there.
        if 2 * count > len(old_paths):
            return folder
    return None
