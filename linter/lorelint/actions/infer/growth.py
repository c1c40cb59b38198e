"""Asks git's log which collections have only ever grown."""

import os
import subprocess
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from lorelint.actions.infer.content import matches_any
from lorelint.records.collections import is_taken_out
from lorelint.settings import Collection
from lorelint.sources.git.repository import find_repository

_TIMEOUT_SECONDS = 3
"""Of a history that takes longer to read, nothing is said."""


def _commit_stats(root: Path) -> list[str]:
    """Return each commit's `--numstat` rows, parted by NULs. Return none unless the history is whole."""
    git = find_repository(root)
    if git is None or git.ask("rev-parse", "--is-shallow-repository") != "false\n":
        return []
    options = ["--format=%x00%x00", "--numstat", "-z", "--no-renames", "--no-show-signature"]
    if git.prefix:
        options.append(f"--relative={git.prefix}")
    with git.start("log", *options, env={"GIT_NO_LAZY_FETCH": "1"}) as process:
        try:
            output, _ = process.communicate(timeout=_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            return []
    if process.returncode != 0:
        return []
    return os.fsdecode(output).split("\0\0\0")


def only_grew(root: Path, collections: Sequence[Collection]) -> list[str]:
    """Return the sorted names of the collections that several commits added to, and none took a line from."""

    @cache
    def collections_holding(path: str) -> set[str]:
        names = set()
        for collection in collections:
            if matches_any(collection.patterns, path) and not is_taken_out(collection, path):
                names.add(str(collection.name))
        return names

    commit_counts: Counter[str] = Counter()
    lost_lines: set[str] = set()
    for commit in _commit_stats(root):
        touched: set[str] = set()
        for row in commit.split("\0"):
            if "\t" not in row:
                continue
            _, deleted, path = row.split("\t", 2)
            touched |= collections_holding(path)
            if deleted != "0":
                lost_lines |= collections_holding(path)
        commit_counts.update(touched)
    return sorted(name for name, count in commit_counts.items() if count > 1 and name not in lost_lines)
