"""The amendments that a change adds, and those that accept a past commit's losses."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lorelint.changes.differences import canonical
from lorelint.documents.text import composed
from lorelint.records import kinds
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.sources.snapshot import base_name


class Amendment(NamedTuple):
    """One without `covers` excuses every finding at its path. One that `is_inferred` is in no log.

    One with a `commit` accepts what that commit lost, and excuses nothing in the change that adds it.
    """

    path: str
    reason: str
    to: str | None
    covers: frozenset[str] | None
    keeps: list[str]
    is_inferred: bool = False
    commit: str | None = None
    format: int = 1


def _entries(state: State, paths: Iterable[str]) -> Iterator[Record]:
    for path in paths:
        if entry := state.entry(path):
            yield from state.records(File(path, base_name(path), kinds.AMENDMENTS, entry))


def _identity(entry: Record) -> object:
    # Neither a copy of an older line nor the mending of its timestamp makes it new.
    return canonical([entry.get(name) for name in ("path", "reason", "to", "commit")])


def renamings(state: State) -> list[tuple[str, str]]:
    """Each old and new path that a state's log records, oldest first."""
    pairs = ((entry.get("path"), entry.get("to")) for entry in _entries(state, state.amendment_logs))
    return [(composed(old).rstrip("/"), composed(new).rstrip("/")) for old, new in pairs if old and new]


def _is_valid(entry: Record) -> bool:
    return all(fault.rule == "unknown-field" for fault in entry.faults)


def _amendment(entry: Record) -> Amendment:
    covers = entry.get("covers")
    commit = entry.get("commit")
    return Amendment(
        path=composed(entry.get("path")),
        reason=entry.get("reason"),
        to=None if commit else entry.get("to"),
        covers=None if covers is None else frozenset(covers),
        keeps=entry.get("keeps") or [],
        commit=commit,
        format=entry.get("format") or 1,
    )


def amended_paths(state: State) -> set[str]:
    """Return the paths that the valid amendments in a state's log name."""
    entries = _entries(state, state.amendment_logs)
    return {composed(entry.get("path")) for entry in entries if _is_valid(entry)}


def acceptances(state: State) -> list[Amendment]:
    """Return the valid amendments in a state's log that accept a past commit's losses."""
    entries = _entries(state, state.amendment_logs)
    return [_amendment(entry) for entry in entries if _is_valid(entry) and entry.get("commit")]


def added(then: State, now: State, paths: Iterable[str]) -> list[Amendment]:
    """Return the valid amendments, in the logs at `paths`, that the base lacks."""
    paths = list(dict.fromkeys(paths))
    entries = list(_entries(now, paths))
    older = {(_identity(entry), entry.get("timestamp")) for entry in _entries(then, paths)}
    newer = {(_identity(entry), entry.get("timestamp")) for entry in entries}
    mended = {identity for identity, timestamp in older - newer if timestamp is None}
    found = []
    for entry in entries:
        identity = _identity(entry)
        is_new = (identity, entry.get("timestamp")) not in older and identity not in mended
        if is_new and _is_valid(entry):
            found.append(_amendment(entry))
    return found
