"""Files that were committed once, and are gone from the disk."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from lorelint.sources.git.checkout import Checkout
from lorelint.sources.git.log import log
from lorelint.sources.git.objects import Objects
from lorelint.sources.git.repository import find_repository
from lorelint.sources.snapshot import Entry, entry_at, parent


class DeletedFiles:
    """The deleted files of a project. Git is not asked until they are wanted."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._last_commits = cache(self._read_last_commits)

    def _read_last_commits(self, top: str) -> dict[str, dict[str, str]]:
        """Return, by folder, each path ever committed below `top`, with the last commit that had it."""
        git = find_repository(self._root)
        if git is None or git.ask("rev-parse", "-q", "--verify", "HEAD^{commit}") is None:
            return {}
        top = git.prefix + top or "."
        commits = dict.fromkeys(git.fields("ls-tree", "-r", "-z", "--name-only", "HEAD", "--", top), "HEAD")
        for commit in log(git, "--full-history", "--diff-filter=D", "HEAD", paths=[top]):
            for touch in commit.files:
                if commit.parent:
                    commits.setdefault(touch.path, commit.parent)
        by_folder: dict[str, dict[str, str]] = {}
        for stored_path, last_commit in commits.items():
            path = stored_path.removeprefix(git.prefix)
            by_folder.setdefault(parent(path), {})[path] = last_commit
        return by_folder

    def in_folder(self, folder: str, top: str) -> Iterator[tuple[str, bytes]]:
        """Yield the path and last content of each file that a folder has lost, the latest loss first.

        The history of all below `top` is read at once, so that the other folders there cost no more.
        """
        gone = {}
        for path, commit in self._last_commits(top).get(folder, {}).items():
            if not os.path.lexists(self._root / path):
                gone[path] = commit
        if not gone:
            return
        git = find_repository(self._root)
        if git is None:
            return
        with Objects(git) as objects:
            for path, commit in gone.items():
                files = Checkout.of(objects, commit).at(git.prefix).on_demand()
                if entry_at(files, path) is Entry.FILE:
                    yield path, files.read(path)
