"""Finds the files that a pattern from the settings names. `*` stays in a folder; `**` crosses them."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from lorelint.documents.text import Malformed
from lorelint.sources.snapshot import Entry, Snapshot, is_left_alone, join

_STATE = (".git", ".lorelint")


def _fits(name: str, step: str) -> bool:
    """Match one name. Where a wildcard stands before it, a file's ending may be in any letter case."""
    if fnmatchcase(name, step):
        return True
    stem, _, ending = name.rpartition(".")
    wanted_stem, _, wanted_ending = step.rpartition(".")
    return (
        ending.lower() == wanted_ending.lower() and _is_wild(wanted_stem) and fnmatchcase(stem, wanted_stem)
    )


def matches(pattern: str, path: str) -> bool:
    steps, names = pattern.split("/"), path.split("/")
    if steps[-1] == "**":
        steps.append("*")
    # How many of the names the steps so far may have used up.
    used = {0}
    for step in steps:
        if step == "**":
            used = set(range(min(used, default=len(names)), len(names)))
        else:
            used = {count + 1 for count in used if count < len(names) and _fits(names[count], step)}
    return len(names) in used


def _is_wild(step: str) -> bool:
    return any(mark in step for mark in "*?[")


def find(snapshot: Snapshot, pattern: str) -> Iterator[tuple[str, Entry, bool]]:
    """Each match, with True, and each link or unreadable folder that may hide one, with False."""
    steps = pattern.split("/")
    if steps[-1] == "**":
        steps.append("*")
    # Until a plain name has matched, a link is most likely nothing to do with the pattern.
    pending, seen = [("", 0, False)], set()
    while pending:
        # Several `**` reach one folder in very many ways.
        if (state := pending.pop()) in seen:
            continue
        seen.add(state)
        folder, index, named = state
        step, wild = steps[index], _is_wild(steps[index])
        try:
            entries = snapshot.list(folder)
        except Malformed:
            if named:
                yield folder, Entry.FOLDER, False
            continue
        if step == "**":
            pending.append((folder, index + 1, named))
        for name in entries if wild else entries.keys() & {step}:
            entry, path = entries[name], join(folder, name)
            if name in _STATE or (name.startswith(".") if step == "**" else not _fits(name, step)):
                continue
            if index == len(steps) - 1:
                if entry is not Entry.FOLDER and not (wild and is_left_alone(name)):
                    yield path, entry, True
            elif entry is Entry.FOLDER:
                pending.append((path, index + (step != "**"), named or not wild))
            elif entry in (Entry.LINK, Entry.SUBMODULE) and (not wild or (named and "." not in name)):
                yield path, entry, False
