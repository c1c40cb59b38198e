"""The amendments that a change adds."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lorelint.changes.differences import canonical
from lorelint.documents.text import composed
from lorelint.records import kinds
from lorelint.records.record import File, Record
from lorelint.records.world import World
from lorelint.sources.snapshot import base_name


class Amendment(NamedTuple):
    """One without `covers` excuses every finding at its path. One that `is_inferred` is in no log."""

    path: str
    reason: str
    to: str | None
    covers: frozenset[str] | None
    keeps: list[str]
    is_inferred: bool = False


def _entries(world: World, paths: Iterable[str]) -> Iterator[Record]:
    for path in paths:
        if entry := world.entry(path):
            yield from world.records(File(path, base_name(path), kinds.AMENDMENTS, entry))


def _identity(entry: Record) -> object:
    # Neither a copy of an older line nor the mending of its timestamp makes it new.
    return canonical([entry.get(name) for name in ("path", "reason", "to")])


def renamings(world: World) -> list[tuple[str, str]]:
    """Each old and new path that a state's log records, oldest first."""
    pairs = ((entry.get("path"), entry.get("to")) for entry in _entries(world, [world.amendments_path]))
    return [(composed(old).rstrip("/"), composed(new).rstrip("/")) for old, new in pairs if old and new]


def added(then: World, now: World, paths: Iterable[str]) -> list[Amendment]:
    """The valid amendments, in the logs at `paths`, that the base lacks."""
    paths = list(dict.fromkeys(paths))
    older = {(_identity(entry), entry.get("timestamp")) for entry in _entries(then, paths)}
    entries = list(_entries(now, paths))
    mended = {
        key[0] for key in older - {(_identity(e), e.get("timestamp")) for e in entries} if key[1] is None
    }
    found = []
    for entry in entries:
        identity, is_valid = _identity(entry), all(fault.rule == "unknown-field" for fault in entry.faults)
        if is_valid and (identity, entry.get("timestamp")) not in older and identity not in mended:
            covers = None if entry.get("covers") is None else frozenset(entry.get("covers"))
            path, keeps = composed(entry.get("path")), entry.get("keeps") or []
            found.append(Amendment(path, entry.get("reason"), entry.get("to"), covers, keeps))
    return found
