"""Where the project was in an earlier commit, since its folder may have been renamed or moved."""

from collections import Counter
from collections.abc import Callable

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
    """An earlier state's configuration. If that is broken, which nobody can now mend, the default one."""
    try:
        config = Config.of(snapshot, RULES)
        config.excludes("")
        return config
    except GitError:
        raise
    except LoreError:
        return Config(snapshot, Settings())


def _roots(paths: set[str]) -> set[str]:
    """The top, and each folder that may hold settings."""
    return {""} | {
        path.removesuffix(name) for path in paths if (name := base_name(path)) in (OWN_FILE, SHARED_FILE)
    }


def _mark(path: str) -> str:
    """What is left of a path from the root, even if the world's own folder was renamed too."""
    return "/".join(path.split("/")[-2:])


def root_in(commit: Checkout, prefix: str, later: Callable[[], Snapshot]) -> str:
    """Where in a commit the project is that a later state has at `prefix`: empty, or ending in `/`.

    `later` gives that state's whole repository, and is called only if the commit has no project at `prefix`.
    The answer is then the root that lost the most files to it, so a copy is a new project. If none did, it is
    `prefix`. To walk through history, pass each answer on, with its commit as `later`.
    """
    here = commit.at(prefix)
    if commit.stored.commit is None or OWN_FILE in here.list(""):
        return prefix
    if State(here, config_of(here)).has_content():
        return prefix
    before, after = ({path for path, _ in walk(version, "")} for version in (commit.at(""), later()))
    gained: dict[str, set[str]] = {root: set() for root in _roots(after) | {prefix}}
    for path in after - before:
        root = max(filter(path.startswith, gained), key=len)
        gained[root].add(_mark(path[len(root) :]))
    gone, best, most = before - after, prefix, 0
    for root in sorted(_roots(before)):
        if not any(path.startswith(root) for path in gone):
            continue
        state = State(commit.at(root), config_of(commit.at(root)))
        paths = [OWN_FILE, *(file.path for unit in state.units for file in unit.files)]
        lost = {_mark(path) for path in paths if root + path in gone}
        shares = {new: len(lost & marks) for new, marks in gained.items()}
        if most < shares[prefix] == max(shares.values()):
            best, most = root, shares[prefix]
    return best


def project_in(objects: Objects, commit: str | None, later: Checkout | None = None) -> Checkout:
    """Return the project's files in a commit, followed back from a later state or from the work tree."""
    git = objects.repository
    files = Checkout.of(objects, commit)
    if later:
        return files.at(root_in(files, later.prefix, lambda: later.at("")))
    return files.at(root_in(files, git.prefix, lambda: Disk(git.top, ignored_paths(git.top))))


def moved_into(then: State, now: State) -> str | None:
    """The folder below the root to which most of a project's files went, if the root has none left."""
    if now.has_content():
        return None
    olds = {file.path for unit in then.units for file in unit.files}
    news = (path for path, _ in walk(now.snapshot, "") if not then.entry(path))
    folders = Counter(
        folder for path in news for folder in with_parents([parent(path)]) if path[len(folder) + 1 :] in olds
    )
    return next((folder for folder, count in folders.most_common(1) if 2 * count > len(olds)), None)
