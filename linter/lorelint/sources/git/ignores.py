"""Asks git which files it would ignore, before they are written."""

import os
from collections.abc import Collection
from pathlib import Path

from lorelint.sources.git.repository import GitError, find_repository


def would_ignore(root: Path, paths: Collection[str]) -> set[str]:
    """Those of some paths from the root that git ignores. None without git, or if it ignores the root."""
    found = find_repository(root) if paths else None
    if found is None:
        return set()
    top = f"./{found.prefix}"
    asked = [top + path for path in paths] + [top.rstrip("/")] * bool(found.prefix)
    try:
        # This command takes no patterns, and refuses to be told so.
        process = found.start("--no-literal-pathspecs", "check-ignore", "-z", "--stdin")
    except GitError:
        return set()
    ignored = os.fsdecode(process.communicate(os.fsencode("\0".join(asked)))[0]).split("\0")
    return set() if top.rstrip("/") in ignored else {path.removeprefix(top) for path in ignored if path}
