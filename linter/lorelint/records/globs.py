"""Finds the files that a pattern from the settings names. `*` stays in a folder, and `**` crosses them."""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from lorelint.documents.text import Malformed
from lorelint.sources.snapshot import Entry, Snapshot, is_left_alone, join

_NEVER_CONTENT = (".git", ".lorelint")


class _Position(NamedTuple):
    """A folder in which a search has to go on with one step of its pattern."""

    folder: str
    step_index: int
    has_matched_name: bool
    """Whether a step without wildcards led here. Until then, a link is most likely nothing to do with it."""


def is_wild(step: str) -> bool:
    """Return whether a part of a pattern has a wildcard in it."""
    return "*" in step or "?" in step or "[" in step


def _split(pattern: str) -> list[str]:
    """Return a pattern's steps, one for each folder. A final `**` stands for `**/*`."""
    steps = pattern.split("/")
    if steps[-1] == "**":
        steps.append("*")
    return steps


def _fits(name: str, step: str) -> bool:
    """Match one name. Where a wildcard stands before it, a file's ending may be in any letter case."""
    if fnmatchcase(name, step):
        return True
    stem, _, ending = name.rpartition(".")
    wanted_stem, _, wanted_ending = step.rpartition(".")
    return ending.lower() == wanted_ending.lower() and is_wild(wanted_stem) and fnmatchcase(stem, wanted_stem)


def matches(pattern: str, path: str) -> bool:
    """Return whether a pattern matches a path, whether or not there is such a file."""
    names = path.split("/")
    # How many of the names the steps so far may have used up.
    counts = {0}
    for step in _split(pattern):
        if not counts:
            return False
        if step == "**":
            counts = set(range(min(counts), len(names)))
        else:
            counts = {count + 1 for count in counts if count < len(names) and _fits(names[count], step)}
    return len(names) in counts


def _fitting_names(entries: Mapping[str, Entry], step: str) -> list[str]:
    """Return the names in a folder that one step of a pattern matches."""
    # `**` does not enter hidden folders.
    if step == "**":
        return [name for name in entries if not name.startswith(".")]
    if is_wild(step):
        return [name for name in entries if name not in _NEVER_CONTENT and _fits(name, step)]
    if step in entries and step not in _NEVER_CONTENT:
        return [step]
    return []


def _may_hide_matches(name: str, entry: Entry, step: str, position: _Position) -> bool:
    """Return whether an entry is a link or a submodule where the pattern probably means a folder.

    Neither is followed, so the files behind it would go unchecked without a word.
    """
    if entry is not Entry.LINK and entry is not Entry.SUBMODULE:
        return False
    # A link with an ending, such as `map.png`, stands for a file.
    return not is_wild(step) or (position.has_matched_name and "." not in name)


def _files_in(folder: str, entries: Mapping[str, Entry], step: str) -> Iterator[tuple[str, Entry, bool]]:
    """Yield the files that a pattern's last step matches. A wildcard passes over a README and its like."""
    has_wildcard = is_wild(step)
    for name in _fitting_names(entries, step):
        entry = entries[name]
        if entry is not Entry.FOLDER and not (has_wildcard and is_left_alone(name)):
            yield join(folder, name), entry, True


def find(snapshot: Snapshot, pattern: str) -> Iterator[tuple[str, Entry, bool]]:
    """Yield each match with True, and each link or unreadable folder that may hide one with False."""
    steps = _split(pattern)
    pending = [_Position("", 0, has_matched_name=False)]
    # Several `**` reach one folder in very many ways.
    visited = set()
    while pending:
        position = pending.pop()
        if position in visited:
            continue
        visited.add(position)
        folder, index, has_matched_name = position
        step = steps[index]
        try:
            entries = snapshot.list(folder)
        except Malformed:
            if has_matched_name:
                yield folder, Entry.FOLDER, False
            continue
        if index == len(steps) - 1:
            yield from _files_in(folder, entries, step)
            continue
        next_index = index + 1
        if step == "**":
            # It may match no folder at all, and after it has matched one it may match more.
            pending.append(_Position(folder, index + 1, has_matched_name))
            next_index = index
        has_matched_name = has_matched_name or not is_wild(step)
        for name in _fitting_names(entries, step):
            entry = entries[name]
            if entry is Entry.FOLDER:
                pending.append(_Position(join(folder, name), next_index, has_matched_name))
            elif _may_hide_matches(name, entry, step, position):
                yield join(folder, name), entry, False
