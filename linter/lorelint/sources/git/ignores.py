"""Asks git which files it would ignore, before they are written."""

import os
from collections.abc import Collection
from pathlib import Path

from lorelint.sources.git.repository import GitError, Repository, find_repository


def _check_ignore(git: Repository, paths: list[str], *options: str) -> list[str]:
    """Return the paths that `git check-ignore` names, or none if git cannot be run."""
    try:
        # This command takes no patterns, and refuses to be told so.
        process = git.start("--no-literal-pathspecs", "check-ignore", *options, "-z", "--stdin")
    except GitError:
        return []
    return os.fsdecode(process.communicate(os.fsencode("\0".join(paths)))[0]).split("\0")[:-1]


def would_ignore(root: Path, paths: Collection[str]) -> set[str]:
    """Return which of some paths from the root git ignores: none without git, or if it ignores the root."""
    git = find_repository(root)
    if git is None or not paths:
        return set()
    prefix = f"./{git.prefix}"
    root_path = prefix.rstrip("/")
    asked = [prefix + path for path in paths]
    if git.prefix:
        asked.append(root_path)
    # A tracked file is never ignored, but a large index is slow to read, and mostly no pattern matches.
    if not _check_ignore(git, asked, "--no-index"):
        return set()
    ignored = _check_ignore(git, asked)
    if root_path in ignored:
        return set()
    return {path.removeprefix(prefix) for path in ignored}
