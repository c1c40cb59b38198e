"""Reads the log of amendments: those that a change adds, and those that accept a past commit's losses."""

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from lorelint.changes.differences import canonical, digest
from lorelint.documents.text import composed
from lorelint.records import kinds
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.sources.snapshot import base_name, within

DEFAULT_FORMAT = 2
"""The format of an amendment that names none."""
CURRENT_FORMAT = 3


class Amendment(NamedTuple):
    """One line of the log: a deliberate change to what is published, or a rename."""

    path: str
    reason: str
    to: str | None
    """The new path, if this records a rename."""
    covers: frozenset[str] | None
    """The digests of the findings that it excuses. None excuses every finding at `path`."""
    keeps: list[str]
    """The digests of the entries that the file must hold for the amendment to count."""
    is_inferred: bool = False
    """Whether it is a rename that was made by hand, and is in no log."""
    commit: str | None = None
    """The past commit whose losses it accepts. It then excuses nothing in the change that adds it."""
    format: int = DEFAULT_FORMAT
    """The version of the way in which the digests in `covers` were made."""


def _log_entries(state: State, log_paths: Iterable[str]) -> Iterator[Record]:
    for path in log_paths:
        entry = state.entry(path)
        if entry:
            yield from state.records(File(path, base_name(path), kinds.AMENDMENTS, entry))


def _is_valid(entry: Record) -> bool:
    """Return whether a line of the log has no fault, other than fields that the schema does not know."""
    return all(fault.rule == "unknown-field" for fault in entry.faults)


def _valid_entries(state: State) -> list[Record]:
    return [entry for entry in _log_entries(state, state.amendment_logs) if _is_valid(entry)]


def _to_amendment(entry: Record) -> Amendment:
    covers = entry.get("covers")
    if covers is not None:
        covers = frozenset(covers)
    commit = entry.get("commit")
    return Amendment(
        path=composed(entry.get("path")),
        reason=entry.get("reason"),
        to=None if commit else entry.get("to"),
        covers=covers,
        keeps=entry.get("keeps") or [],
        commit=commit,
        format=entry.get("format") or DEFAULT_FORMAT,
    )


def renamings(state: State) -> list[tuple[str, str]]:
    """Return the old and new path of each rename that a state's log records, oldest first."""
    renames = []
    for entry in _log_entries(state, state.amendment_logs):
        old_path = entry.get("path")
        new_path = entry.get("to")
        if old_path and new_path:
            renames.append((composed(old_path).rstrip("/"), composed(new_path).rstrip("/")))
    return renames


def amended_paths(state: State) -> set[str]:
    """Return the paths that the valid amendments in a state's log name."""
    return {composed(entry.get("path")) for entry in _valid_entries(state)}


def acceptances(state: State) -> list[Amendment]:
    """Return the valid amendments in a state's log that accept a past commit's losses."""
    return [_to_amendment(entry) for entry in _valid_entries(state) if entry.get("commit")]


def finding_digest(rule: str, field: str | None, offending: str) -> str:
    """Return what an amendment's `covers` holds for a finding."""
    return digest([rule, field, offending])


class PastAmendments:
    """All the amendments in a state's log, for a rule that judges a state and still honours them."""

    def __init__(self, state: State) -> None:
        self._renames = renamings(state)
        self._by_path: dict[str, list[Amendment]] = {}
        for amendment in map(_to_amendment, _valid_entries(state)):
            if not amendment.to and not amendment.commit:
                self._by_path.setdefault(amendment.path, []).append(amendment)

    def _paths_of(self, path: str) -> Iterator[str]:
        """Yield a file's path, and then each that it had before a recorded rename."""
        yield path
        for old_path, new_path in reversed(self._renames):
            if within(path, new_path):
                path = old_path + path.removeprefix(new_path)
                yield path

    def cover(self, rule: str, path: str, field: str, offending: str) -> bool:
        """Return whether an amendment excuses a finding in the file that is at a path today."""
        wanted = finding_digest(rule, field, offending)
        for known_path in self._paths_of(composed(path)):
            for amendment in self._by_path.get(known_path, ()):
                if amendment.covers is None or wanted in amendment.covers:
                    return True
        return False


class _LineIdentity(NamedTuple):
    """What tells one line of the log from another. `timestamp` is None if it is missing or invalid."""

    content: Hashable
    timestamp: str | None


def _identity(entry: Record) -> _LineIdentity:
    content = canonical([entry.get(name) for name in ("path", "reason", "to", "commit")])
    return _LineIdentity(content, entry.get("timestamp"))


def added_amendments(base: State, head: State, log_paths: Iterable[str]) -> list[Amendment]:
    """Return the valid amendments that the head's logs have and the base's lack.

    A copy of an older line is not new, and neither is a line whose timestamp was repaired.
    """
    log_paths = list(dict.fromkeys(log_paths))
    new_entries = list(_log_entries(head, log_paths))
    old_identities = {_identity(entry) for entry in _log_entries(base, log_paths)}
    removed = old_identities - {_identity(entry) for entry in new_entries}
    # A line without a valid timestamp that is gone may be back with one, and is then not new.
    repaired = {identity.content for identity in removed if identity.timestamp is None}
    amendments = []
    for entry in new_entries:
        identity = _identity(entry)
        if identity not in old_identities and identity.content not in repaired and _is_valid(entry):
            amendments.append(_to_amendment(entry))
    return amendments
