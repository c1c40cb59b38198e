"""Asks git's log which collections have only ever grown."""

import os
import subprocess
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from lorelint.records import globs
from lorelint.records.collections import is_taken_out
from lorelint.settings import Collection
from lorelint.sources.git.repository import find_repository

_PATIENCE = 3
"""In seconds. Of a history that takes longer to read, nothing is said."""


def _commits(root: Path) -> list[str]:
    git = find_repository(root)
    if git is None or git.ask("rev-parse", "--is-shallow-repository") != "false\n":
        return []
    options = ("--format=%x00%x00", "--numstat", "-z", "--no-renames", "--no-show-signature")
    inside = [f"--relative={git.prefix}"] if git.prefix else []
    with git.start("log", *options, *inside, env={"GIT_NO_LAZY_FETCH": "1"}) as process:
        try:
            answer, _ = process.communicate(timeout=_PATIENCE)
        except subprocess.TimeoutExpired:
            process.kill()
            return []
    return os.fsdecode(answer).split("\0\0\0") if process.returncode == 0 else []


def only_grew(root: Path, collections: Sequence[Collection]) -> list[str | None]:
    """The names of those that several commits added to, and none took a line from."""

    @cache
    def holders(path: str) -> set[str | None]:
        matching = (each for each in collections if any(globs.matches(it, path) for it in each.patterns))
        return {each.name for each in matching if not is_taken_out(each, path)}

    gains, losers = Counter[str | None](), set[str | None]()
    for commit in _commits(root) if collections else ():
        rows = [row.split("\t", 2) for row in commit.split("\0") if "\t" in row]
        gains.update({name for *_, path in rows for name in holders(path)})
        losers.update(name for _, lost, path in rows if lost != "0" for name in holders(path))
    return [name for name, count in gains.items() if count > 1 and name not in losers]
