"""A ledger as a unit of checking: which of its entries repeat others."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from lorelint.documents.timestamps import instant
from lorelint.documents.values import in_normal_form
from lorelint.packs.agents.ledger.entries import REPEAT_WINDOW, content_hash
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.records.units import Unit
from lorelint.sources.snapshot import Entry
from lorelint.wording import spelled

_CONTENT_FIELDS = ("outcome", "learnings", "learning")


def content_key(entry: Mapping[str, Any]) -> str | None:
    """Return a key that is equal for entries of either shape with the same outcome and learnings.

    Content that JSON cannot hold has none.
    """
    learnings = entry.get("learnings", entry.get("learning"))
    try:
        content = in_normal_form([entry.get("outcome"), learnings], "NFC")
        return content_hash(*content)
    except (TypeError, ValueError):
        return None


def has_valid_content(entry: Record) -> bool:
    """Return whether an entry has learnings, and no fault in them or in its outcome."""
    for fault in entry.faults:
        keys = fault.place.keys
        # A fault with no keys is about the whole entry.
        is_in_content = not keys or keys[0] in _CONTENT_FIELDS
        if is_in_content and fault.rule != "unknown-field":
            return False
    data = entry.data or {}
    if "outcome" in entry.fields:
        return "learnings" in data or "learning" in data
    # Under a project's own schema, an entry with empty learnings may have its content in other fields.
    return bool(data.get("learnings") or data.get("learning"))


def _valid_value(entry: Record, field: str) -> object:
    """Return a field's value, or None if it is invalid.

    Unlike `Record.fields`, this gives a field that the project's own schema does not declare.
    """
    for fault in entry.faults:
        if fault.rule != "unknown-field" and fault.place.keys[:1] == (field,):
            return None
    return (entry.data or {}).get(field)


class RepeatedLine(NamedTuple):
    """The line that an entry repeats, and the field that shows it."""

    line: int
    field: str


class _EntryIdentity(NamedTuple):
    """What entries are compared by. A part that is missing or invalid is None."""

    session: str | None
    content: str | None
    time: datetime | None


def _identities(state: State, file: File) -> Iterator[tuple[int, _EntryIdentity]]:
    """Yield the line number and the identity of each entry in a ledger."""
    for entry in state.records(file):
        session = None
        session_id = _valid_value(entry, "session_id")
        if session_id is not None:
            session = spelled(session_id)
        content = None
        if entry.data and has_valid_content(entry):
            content = content_key(entry.data)
        time = None
        timestamp = _valid_value(entry, "timestamp")
        if isinstance(timestamp, str):
            time = instant(timestamp)
        yield entry.line, _EntryIdentity(session, content, time)


def _line_within_a_day(time: datetime, earlier: list[tuple[datetime, int]]) -> int | None:
    """Return the line of an entry less than a day from `time`, given sorted pairs of time and line."""
    position = bisect_left(earlier, (time, 0))
    # Only the entries just before and just after that time can be the nearest.
    neighbours = earlier[max(position - 1, 0) : position + 1]
    for other_time, line in reversed(neighbours):
        if abs(time - other_time) < REPEAT_WINDOW:
            return line
    return None


class Ledger(Unit):
    """One ledger's file."""

    @cached_property
    def repeats(self) -> dict[int, RepeatedLine]:
        """Map the line number of each entry that repeats another to what it repeats."""
        repeats: dict[int, RepeatedLine] = {}
        line_by_session: dict[str, int] = {}
        times_by_content: dict[str, list[tuple[datetime, int]]] = {}
        for line, (session, content, time) in self._oldest_first():
            if content and time:
                times = times_by_content.setdefault(content, [])
                original = _line_within_a_day(time, times)
                if original is not None:
                    repeats[line] = RepeatedLine(original, "timestamp")
                insort(times, (time, line))
            if session in line_by_session:
                repeats[line] = RepeatedLine(line_by_session[session], "session_id")
            elif session is not None:
                line_by_session[session] = line
        return repeats

    def _oldest_first(self) -> Iterator[tuple[int, _EntryIdentity]]:
        """Yield the entries in the order of their lines, except that those which a change adds come last.

        That way a new entry is the one reported as a repeat, wherever it was inserted.
        """
        base = self.state.base
        file = self.files[0]
        if base is None or base.entry(file.path) is not Entry.FILE:
            yield from _identities(self.state, file)
            return
        base_file = file._replace(entry=Entry.FILE)
        left_in_base = Counter(identity for _, identity in _identities(base, base_file))
        added = []
        for line, identity in _identities(self.state, file):
            if left_in_base[identity] > 0:
                left_in_base[identity] -= 1
                yield line, identity
            else:
                added.append((line, identity))
        yield from added

    def release(self) -> None:
        self.__dict__.pop("repeats", None)
