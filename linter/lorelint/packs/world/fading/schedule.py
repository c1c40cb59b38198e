"""Decide when a memory fades and when it returns, for the rules, the fixes and `show` alike.

A memory is *stirred* when it happens, when it is recalled, and when another memory *echoes* it by being
about the same thing. A light memory fades once it has been quiet for long enough, and an echo brings it back.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from lorelint.packs.world.settings import WorldSettings
from lorelint.records.record import Record
from lorelint.settings import Settings

Fields = Mapping[str, Any]

USUAL_WEIGHTS = {
    "interaction": (0.5, 0.9),
    "observation": (0.3, 0.6),
    "rumor": (0.1, 0.4),
    "secondhand": (0.3, 0.6),
}
"""The lowest and the highest weight that is usual for each type of memory."""


def tag_key(tag: str) -> str:
    """Return a tag as it is compared: case-folded and trimmed, with inner spaces as `-`."""
    return "-".join(unicodedata.normalize("NFC", tag.casefold()).split())


def clamped_sum(weight: float, amount: float, times: int = 1) -> float:
    """Add an amount to a value from 0 to 1, staying in that range. It is decimal, so 0.2 + 0.1 is 0.3."""
    total = Decimal(repr(weight)) + Decimal(repr(amount)) * times
    return float(max(Decimal(0), min(Decimal(1), total)))


def is_hearsay(fields: Fields) -> bool:
    """Return whether a memory comes from a rumor, and not from someone who was there."""
    return fields.get("source") == "rumor" and fields.get("type") != "secondhand"


def is_defining(fields: Fields, settings: Settings) -> bool:
    """Return whether a memory is too heavy ever to fade."""
    return bool(fields["weight"] > WorldSettings.of(settings).fade.never_above)


def steps_to_fade(fields: Fields, settings: Settings) -> int | None:
    """Return how many quiet steps make a memory fade, or None if it never does so by itself."""
    fade = WorldSettings.of(settings).fade
    weight = fields["weight"]
    if weight > fade.never_above:
        return None
    is_light = weight < fade.below
    is_light_hearsay = weight <= fade.rumor_up_to and is_hearsay(fields)
    if is_light and is_light_hearsay:
        return min(fade.steps, fade.rumor_steps)
    if is_light_hearsay:
        return fade.rumor_steps
    if is_light:
        return fade.steps
    return None


def fields_when_faded(today: str) -> dict[str, object]:
    """Return the fields that fading sets."""
    return {"faded": True, "fade_date": today}


def fields_when_returned(fields: Fields, settings: Settings) -> dict[str, object]:
    """Return the fields that bringing a memory back sets. It gains a little weight."""
    bumped = clamped_sum(fields["weight"], WorldSettings.of(settings).fade.bump)
    # A project's own schema may allow weights above 1, where the sum stops.
    return {"faded": False, "fade_date": None, "weight": max(fields["weight"], bumped)}


class DatedName(NamedTuple):
    """A memory's date and file name. These sort from the oldest."""

    date: str
    name: str


class Timeline:
    """One NPC's memories, indexed by what they are about."""

    def __init__(self, memories: Iterable[Record], settings: Settings) -> None:
        self._settings = settings
        self._broad_subjects = WorldSettings.of(settings).subjects
        self._memories_by_subject: defaultdict[object, list[Record]] = defaultdict(list)
        for memory in memories:
            if "date" in memory.fields:
                self._memories_by_subject[memory.fields.get("subject")].append(memory)
        # A subject is indexed when it is first asked about, as most never are.
        self._subject_indexes: dict[str, list[DatedName]] = {}
        self._tag_indexes: dict[str, dict[str, list[DatedName]]] = {}

    def newest_echo(self, memory: Record) -> DatedName | None:
        """Return the newest other memory with the same subject.

        A subject such as the player is too broad for that, so there the two must also share a tag.
        """
        subject = memory.fields["subject"]
        if subject not in self._broad_subjects:
            return _newest_other(memory, [self._about(subject)])
        if "tags" not in memory.fields:
            return None
        by_tag = self._about_by_tag(subject)
        return _newest_other(memory, [by_tag.get(tag, []) for tag in _tag_keys(memory)])

    def last_stirred(self, memory: Record) -> str:
        """Return the date from which a memory's quiet steps are counted."""
        date: str = max(memory.fields["date"], memory.fields.get("recalled", ""))
        echo = self.newest_echo(memory)
        if echo:
            return max(date, echo.date)
        return date

    def is_due_to_fade(self, memory: Record, today: str) -> bool:
        """Return whether an unfaded memory is light enough, and has been quiet for long enough, to fade."""
        if memory.fields["faded"]:
            return False
        steps = steps_to_fade(memory.fields, self._settings)
        if steps is None:
            return False
        return self._settings.calendar.steps(self.last_stirred(memory), today) >= steps

    def echo_since(self, memory: Record, fade_date: str) -> DatedName | None:
        """Return the echo, if any, that makes a memory which faded on a date due to return."""
        return _unless_before(fade_date, self.newest_echo(memory))

    def same_subject_since(self, memory: Record, fade_date: str) -> DatedName | None:
        """Return the newest memory with the same subject since a fade. It lets a writer undo the fade."""
        newest = _newest_other(memory, [self._about(memory.fields["subject"])])
        return _unless_before(fade_date, newest)

    def _about(self, subject: str) -> list[DatedName]:
        """Return the memories with a subject, oldest first."""
        if subject not in self._subject_indexes:
            memories = self._memories_by_subject[subject]
            self._subject_indexes[subject] = sorted(_dated_name(memory) for memory in memories)
        return self._subject_indexes[subject]

    def _about_by_tag(self, subject: str) -> dict[str, list[DatedName]]:
        """Return the memories with a subject under each of their tags, oldest first."""
        if subject not in self._tag_indexes:
            by_tag: dict[str, list[DatedName]] = {}
            for memory in self._memories_by_subject[subject]:
                for tag in _tag_keys(memory):
                    by_tag.setdefault(tag, []).append(_dated_name(memory))
            for tagged in by_tag.values():
                tagged.sort()
            self._tag_indexes[subject] = by_tag
        return self._tag_indexes[subject]


def _dated_name(memory: Record) -> DatedName:
    return DatedName(memory.fields["date"], memory.name)


def _tag_keys(memory: Record) -> set[str]:
    return {tag_key(tag) for tag in memory.fields.get("tags", ()) if tag}


def _newest_other(memory: Record, sorted_lists: Iterable[list[DatedName]]) -> DatedName | None:
    """Return the newest item of some lists that is not the memory itself."""
    newest = None
    for sorted_list in sorted_lists:
        # The memory may be the last of a list, so the last two are enough.
        for other in sorted_list[-2:]:
            if other.name != memory.name and (newest is None or other > newest):
                newest = other
    return newest


def _unless_before(date: str, memory: DatedName | None) -> DatedName | None:
    """Return a memory if it is from a date or later, and otherwise None."""
    if memory is None or memory.date < date:
        return None
    return memory
