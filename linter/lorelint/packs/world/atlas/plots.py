"""Where things stand in the plots. Positions are per cent of the width, so a plot fits any screen."""

from collections import Counter
from typing import NamedTuple

from lorelint.calendar import Calendar
from lorelint.site.survey import Memory, Owner

_MOST_TICKS = 4
_NUDGE = 0.7


def share(value: float) -> float:
    """A value from 0 to 1 as per cent. A project's own schema may allow more."""
    return round(100 * min(max(value, 0), 1), 1)


class Trait(NamedTuple):
    name: str
    seed: float | None
    current: float | None

    @property
    def direction(self) -> str:
        if self.seed is None or self.current is None:
            return "broken"
        return "same" if self.current == self.seed else "up" if self.current > self.seed else "down"


def traits(owner: Owner) -> list[Trait]:
    found = (owner.get("lived", "traits") or {}).items()
    return [
        Trait(name, trait.get("seed"), trait.get("current"))
        for name, trait in found
        if isinstance(trait, dict) and not name.startswith("x-")
    ]


class Mark(NamedTuple):
    x: float
    memory: Memory


class Tick(NamedTuple):
    x: float
    label: str


class Chronology(NamedTuple):
    marks: list[Mark]
    ticks: list[Tick]
    today: float | None


def _month(calendar: Calendar, date: str) -> float:
    """Months since the year 0, with the day as a fraction."""
    year, month, day = map(int, date.split("-"))
    return year * len(calendar.months) + month - 1 + (day - 1) / calendar.days_in(year, month)


def chronology(owner: Owner) -> Chronology | None:
    """An owner's dated memories along a line from the first to the last, or to today."""
    calendar, today = owner.folder.settings.calendar, owner.folder.today
    months = [(_month(calendar, memory.date), memory) for memory in owner.memories if memory.date]
    if not months:
        return None
    now = _month(calendar, today) if today else None
    moments = [month for month, _ in months] + ([now] if now is not None else [])
    first, last = int(min(moments)), int(max(moments)) + 1

    def across(month: float) -> float:
        return round(100 * (month - first) / (last - first), 2)

    marks, crowd = [], Counter[tuple[float, object]]()
    for month, memory in months:
        # Memories of one day and weight would hide each other.
        spot = (month, memory.fields.get("weight"))
        marks.append(Mark(min(round(across(month) + _NUDGE * crowd[spot], 2), 100), memory))
        crowd[spot] += 1

    year = len(calendar.months)
    in_years = last - first > 3 * year
    unit = year if in_years else 1
    step = unit * -(-(last - first) // (unit * _MOST_TICKS))
    ticks = [
        Tick(across(month), f"{month // year:04}" + ("" if in_years else f"-{month % year + 1:02}"))
        for month in range(-(-first // unit) * unit, last + 1, step)
    ]
    return Chronology(marks, ticks, None if now is None else across(now))
