"""When a memory fades and when it returns: decided here for the rules, the fixes and `show`."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from lorelint.packs.world.settings import WorldSettings
from lorelint.settings import Settings

Fields = Mapping[str, Any]

USUAL_WEIGHTS = {
    "interaction": (0.5, 0.9),
    "observation": (0.3, 0.6),
    "rumor": (0.1, 0.4),
    "secondhand": (0.3, 0.6),
}


@lru_cache(maxsize=4096)
def tag_key(tag: str) -> str:
    """A tag as it is compared: case-folded and trimmed, with inner spaces as `-`."""
    return "-".join(unicodedata.normalize("NFC", tag.casefold()).split())


def added(weight: float, amount: float, times: int = 1) -> float:
    """A sum in decimal, so that 0.2 + 0.1 is 0.3, kept within 0 to 1."""
    return float(max(Decimal(0), min(Decimal(1), Decimal(repr(weight)) + Decimal(repr(amount)) * times)))


def is_hearsay(memory: Fields) -> bool:
    return memory.get("source") == "rumor" and memory.get("type") != "secondhand"


def is_defining(memory: Fields, settings: Settings) -> bool:
    return bool(memory["weight"] > WorldSettings.of(settings).fade.never_above)


def steps_to_fade(memory: Fields, settings: Settings) -> int | None:
    """How many quiet steps make a memory fade, or None if it never does so by itself."""
    fade, weight = WorldSettings.of(settings).fade, memory["weight"]
    if weight > fade.never_above:
        return None
    if weight <= fade.rumor_up_to and is_hearsay(memory):
        return min(fade.rumor_steps, fade.steps) if weight < fade.below else fade.rumor_steps
    return fade.steps if weight < fade.below else None


class Sign(NamedTuple):
    """A memory that bears on another: its date and file name."""

    date: str
    name: str


class Timeline:
    """One NPC's memories, by file name, indexed by what they are about."""

    def __init__(self, memories: Iterable[tuple[str, Fields]], settings: Settings) -> None:
        self.settings = settings
        self._by_subject: defaultdict[object, list[tuple[str, Fields]]] = defaultdict(list)
        self._indexes: dict[tuple[str, bool], dict[str | None, list[Sign]]] = {}
        for pair in memories:
            self._by_subject[pair[1].get("subject")].append(pair)

    def _about(self, subject: str, tag: str | None) -> list[Sign]:
        """Oldest first. A subject is indexed when it is first asked about, as most never are."""
        key = subject, tag is not None
        if key not in self._indexes:
            index = self._indexes[key] = {}
            for name, memory in self._by_subject.get(subject, ()):
                if "date" in memory:
                    for each in (None,) if tag is None else self._tags(memory):
                        index.setdefault(each, []).append(Sign(memory["date"], name))
            for signs in index.values():
                signs.sort()
        return self._indexes[key].get(tag, [])

    @staticmethod
    def _tags(memory: Fields) -> set[str]:
        return {tag_key(tag) for tag in memory.get("tags", ()) if tag}

    def _newest(self, name: str, subject: str, tags: Iterable[str | None]) -> Sign | None:
        latest = [sign for tag in tags for sign in self._about(subject, tag)[-2:] if sign.name != name]
        return max(latest) if latest else None

    def echo(self, name: str, memory: Fields) -> Sign | None:
        """The newest memory that echoes this one."""
        if memory["subject"] not in WorldSettings.of(self.settings).subjects:
            return self._newest(name, memory["subject"], (None,))
        return self._newest(name, memory["subject"], self._tags(memory)) if "tags" in memory else None

    def last_stirred(self, name: str, memory: Fields) -> str:
        """The date from which the quiet steps are counted."""
        echo = self.echo(name, memory)
        return str(max(memory["date"], memory.get("recalled", ""), echo.date if echo else ""))

    def is_due_to_fade(self, name: str, memory: Fields, today: str) -> bool:
        steps = None if memory["faded"] else steps_to_fade(memory, self.settings)
        return (
            steps is not None
            and self.settings.calendar.steps(self.last_stirred(name, memory), today) >= steps
        )

    def due_return(self, name: str, memory: Fields) -> Sign | None:
        """The echo that makes a faded memory due to return."""
        return self._since_fading(memory, self.echo(name, memory))

    def possible_return(self, name: str, memory: Fields) -> Sign | None:
        """The newest memory with the same subject that lets a faded one return."""
        return self._since_fading(memory, self._newest(name, memory["subject"], (None,)))

    @staticmethod
    def _since_fading(memory: Fields, sign: Sign | None) -> Sign | None:
        faded_on = memory["fade_date"] if memory["faded"] else None
        return sign if sign and faded_on and sign.date >= faded_on else None


def faded(today: str) -> dict[str, object]:
    """The fields that fading sets."""
    return {"faded": True, "fade_date": today}


def reactivated(memory: Fields, settings: Settings) -> dict[str, object]:
    """The fields that reactivation sets."""
    weight = max(memory["weight"], added(memory["weight"], WorldSettings.of(settings).fade.bump))
    return {"faded": False, "fade_date": None, "weight": weight}
