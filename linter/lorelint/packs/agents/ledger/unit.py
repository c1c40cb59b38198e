"""A ledger as a unit: which of its entries repeat others."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from lorelint.documents.timestamps import instant
from lorelint.documents.values import in_form
from lorelint.packs.agents.ledger.entries import REPEAT_WINDOW, content_hash
from lorelint.records.record import File, Record
from lorelint.records.units import Unit
from lorelint.sources.snapshot import Entry
from lorelint.wording import spelled


def content_key(entry: Mapping[str, Any]) -> str | None:
    """Equal for entries of either shape that have the same outcome and learnings."""
    try:
        content = in_form([entry.get("outcome"), entry.get("learnings", entry.get("learning"))], "NFC")
        return content_hash(*content)
    except (TypeError, ValueError):
        return None


def sound_value(entry: Record, name: str) -> object:
    """Return a field's value, or None if it is invalid.

    Unlike `Record.fields`, this gives a field that the project's own schema does not declare.
    """
    for fault in entry.faults:
        if fault.rule != "unknown-field" and fault.place.keys[:1] == (name,):
            return None
    return (entry.data or {}).get(name)


def has_sound_content(entry: Record) -> bool:
    """Tell whether an entry has learnings, and no fault in them or in its outcome."""
    for fault in entry.faults:
        is_in_content = fault.place.keys[:1] in ((), ("outcome",), ("learnings",), ("learning",))
        if is_in_content and fault.rule != "unknown-field":
            return False
    data = entry.data or {}
    if "outcome" in entry.fields:
        return "learnings" in data or "learning" in data
    # Under a schema of the project's own, an entry that learned nothing may say its piece in other fields.
    return bool(data.get("learnings") or data.get("learning"))


class Repeat(NamedTuple):
    """The line that an entry repeats, and the field that shows it."""

    line: int
    field: str


class _Facts(NamedTuple):
    line: int
    session: str | None
    content: str | None
    time: datetime | None


class Ledger(Unit):
    def _facts(self, file: File) -> Iterator[_Facts]:
        for entry in self.state.records(file):
            content = None
            if entry.data and has_sound_content(entry):
                content = content_key(entry.data)
            timestamp = sound_value(entry, "timestamp")
            time = instant(timestamp) if isinstance(timestamp, str) else None
            session_id = sound_value(entry, "session_id")
            session = None if session_id is None else spelled(session_id)
            yield _Facts(entry.line, session, content, time)

    def _oldest_first(self) -> Iterator[_Facts]:
        """Entries in the order of their lines; in a change, those that the base has come first."""
        base, file = self.state.base, self.files[0]
        if base is None or base.entry(file.path) is not Entry.FILE:
            yield from self._facts(file)
            return
        old = Counter(facts[1:] for facts in Ledger(base, file.path)._facts(file._replace(entry=Entry.FILE)))
        new = []
        for facts in self._facts(file):
            old[facts[1:]] -= 1
            if old[facts[1:]] >= 0:
                yield facts
            else:
                new.append(facts)
        yield from new

    @cached_property
    def repeats(self) -> dict[int, Repeat]:
        """By line number, the entries that repeat another."""
        found: dict[int, Repeat] = {}
        sessions: dict[str, int] = {}
        times: dict[str, list[tuple[datetime, int]]] = {}
        for line, session, content, time in self._oldest_first():
            if content and time:
                seen = times.setdefault(content, [])
                at = bisect_left(seen, (time, 0))
                for other, other_line in seen[max(at - 1, 0) : at + 1]:
                    if abs(time - other) < REPEAT_WINDOW:
                        found[line] = Repeat(other_line, "timestamp")
                insort(seen, (time, line))
            if session is not None and sessions.setdefault(session, line) != line:
                found[line] = Repeat(sessions[session], "session_id")
        return found

    def release(self) -> None:
        self.__dict__.pop("repeats", None)
