"""Where things stand in the plots. Positions are per cent of the width, so a plot fits any screen."""

from collections import Counter
from math import ceil
from typing import NamedTuple

from lorelint.calendar import Calendar
from lorelint.packs.world.atlas.views import MemoryView, OwnerView

_MAX_TICKS = 4
_MAX_YEARS_WITH_MONTH_TICKS = 3
# How far a memory is moved to the right of another that would hide it.
_NUDGE = 0.7


def percent(value: float) -> float:
    """Return a value from 0 to 1 as per cent. A project's schema may allow more, which is capped."""
    return round(100 * min(max(value, 0), 1), 1)


class Trait(NamedTuple):
    name: str
    seed: float | None
    current: float | None

    @property
    def direction(self) -> str:
        """How the trait has moved since its seed, as a CSS class."""
        if self.seed is None or self.current is None:
            return "broken"
        if self.current > self.seed:
            return "up"
        if self.current < self.seed:
            return "down"
        return "same"


def traits(owner: OwnerView) -> list[Trait]:
    """Return the traits in an owner's soul, less the writer's own `x-` keys."""
    levels_by_name = owner.get("lived", "traits") or {}
    rows = []
    for name, levels in levels_by_name.items():
        if isinstance(levels, dict) and not name.startswith("x-"):
            rows.append(Trait(name, levels.get("seed"), levels.get("current")))
    return rows


class Mark(NamedTuple):
    x: float
    memory: MemoryView


class Tick(NamedTuple):
    x: float
    label: str


class Chronology(NamedTuple):
    """The plot of memories over time. `today` is where the owner's today lies, if they have one."""

    marks: list[Mark]
    ticks: list[Tick]
    today: float | None


class _TimeAxis(NamedTuple):
    """The stretch of time that a plot covers, in whole months since the year 0."""

    first: int
    last: int

    def x(self, month: float) -> float:
        """Return where a month lies on the axis, as per cent of the width."""
        return round(100 * (month - self.first) / (self.last - self.first), 2)


def _in_months(calendar: Calendar, date: str) -> float:
    """Return a date as months since the year 0, with the day as a fraction."""
    year, month, day = map(int, date.split("-"))
    return year * len(calendar.months) + month - 1 + (day - 1) / calendar.days_in(year, month)


def _marks(months: dict[MemoryView, float], axis: _TimeAxis) -> list[Mark]:
    """Return a mark on the axis for each memory, given its date in months."""
    marks = []
    marks_at: Counter[tuple[float, object]] = Counter()
    for memory, month in months.items():
        # Memories of one day and weight would hide each other.
        spot = (month, memory.fields.get("weight"))
        x = round(axis.x(month) + _NUDGE * marks_at[spot], 2)
        marks.append(Mark(min(x, 100), memory))
        marks_at[spot] += 1
    return marks


def _ticks(axis: _TimeAxis, months_in_a_year: int) -> list[Tick]:
    """Return a few evenly spaced ticks, at whole years on a long axis and at months on a short one."""
    length = axis.last - axis.first
    shows_months = length <= _MAX_YEARS_WITH_MONTH_TICKS * months_in_a_year
    unit = 1 if shows_months else months_in_a_year
    first_tick = unit * ceil(axis.first / unit)
    step = unit * ceil(length / (unit * _MAX_TICKS))
    ticks = []
    for month in range(first_tick, axis.last + 1, step):
        year, month_of_year = divmod(month, months_in_a_year)
        label = f"{year:04}"
        if shows_months:
            label += f"-{month_of_year + 1:02}"
        ticks.append(Tick(axis.x(month), label))
    return ticks


def chronology(owner: OwnerView) -> Chronology | None:
    """Lay an owner's dated memories along a line that reaches to their today. Return None without any."""
    calendar = owner.folder.settings.calendar
    months = {memory: _in_months(calendar, memory.date) for memory in owner.memories if memory.date}
    if not months:
        return None
    moments = list(months.values())
    today = owner.folder.today
    if today:
        moments.append(_in_months(calendar, today))
    axis = _TimeAxis(first=int(min(moments)), last=int(max(moments)) + 1)
    today_x = None
    if today:
        today_x = axis.x(_in_months(calendar, today))
    return Chronology(_marks(months, axis), _ticks(axis, len(calendar.months)), today_x)
