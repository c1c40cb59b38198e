"""Asks git which files it would ignore, before they are written."""

import os
from collections.abc import Collection
from pathlib import Path

from lorelint.sources.git.repository import GitError, Repository, find_repository


def _check_ignore(git: Repository, paths: list[str], *options: str) -> list[str]:
    try:
        # This command takes no patterns, and refuses to be told so.
        process = git.start("--no-literal-pathspecs", "check-ignore", *options, "-z", "--stdin")
    except GitError:
        return []
    return os.fsdecode(process.communicate(os.fsencode("\0".join(paths)))[0]).split("\0")[:-1]


def would_ignore(root: Path, paths: Collection[str]) -> set[str]:
    """Those of some paths from the root that git ignores. None without git, or if it ignores the root."""
    found = find_repository(root) if paths else None
    if found is None:
        return set()
    top = f"./{found.prefix}"
    asked = [top + path for path in paths] + [top.rstrip("/")] * bool(found.prefix)
    # A tracked file is never ignored, but a large index is slow to read, and mostly no pattern matches.
    ignored = _check_ignore(found, asked, "--no-index") and _check_ignore(found, asked)
    return set() if top.rstrip("/") in ignored else {path.removeprefix(top) for path in ignored}
