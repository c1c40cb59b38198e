"""A ledger as a unit: which of its entries repeat others."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from lorelint.documents.values import in_form
from lorelint.lore.ledger import REPEAT_WINDOW, content_hash, instant
from lorelint.records.record import File, Record
from lorelint.records.units import Unit
from lorelint.sources.snapshot import Entry


def content_key(entry: Mapping[str, Any]) -> str | None:
    """Equal for entries of either shape that have the same outcome and learnings."""
    try:
        content = in_form([entry.get("outcome"), entry.get("learnings", entry.get("learning"))], "NFC")
        return content_hash(*content)
    except (TypeError, ValueError):
        return None


def has_sound_content(entry: Record) -> bool:
    spoiled = (fault.place.keys[:1] for fault in entry.faults if fault.rule != "unknown-field")
    if any(keys in ((), ("outcome",), ("learnings",), ("learning",)) for keys in spoiled):
        return False
    return "outcome" in entry.fields and ("learnings" in entry.fields or "learning" in entry.fields)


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
        for entry in self.world.records(file):
            content = content_key(entry.data) if entry.data and has_sound_content(entry) else None
            time = instant(entry.fields["timestamp"]) if "timestamp" in entry.fields else None
            yield _Facts(entry.line, entry.fields.get("session_id"), content, time)

    def _oldest_first(self) -> Iterator[_Facts]:
        """Entries in the order of their lines; in a change, those that the base has come first."""
        base, file = self.world.base, self.files[0]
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
