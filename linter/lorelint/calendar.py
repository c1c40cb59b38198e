"""The in-world calendar. A date is its `YYYY-MM-DD` text, so dates compare as strings do."""

from dataclasses import dataclass
from functools import cached_property

from lorelint.model import Refused
from lorelint.regex import regex

_SHAPE = regex(r"([0-9]{4})-([0-9]{2})-([0-9]{2})")
_YEAR = regex(r"(?!0000)[0-9]{4}")
_GREGORIAN = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
FIRST_DAY = "0001-01-01"


@dataclass(frozen=True)
class Calendar:
    """The lengths of the months, and whether the second has the Gregorian leap day."""

    months: tuple[int, ...] = (30,) * 12
    leap_years: bool = False

    def days_in(self, year: int, month: int) -> int:
        leap = self.leap_years and month == 2 and year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
        return self.months[month - 1] + leap

    def objection(self, text: str) -> str | None:
        """Why the text is no date of this calendar, or None if it is one."""
        shape = _SHAPE.fullmatch(text)
        if not shape:
            return "a date is written YYYY-MM-DD, with every zero"
        year, month, day = map(int, shape.groups())
        if year == 0:
            return "the first year is 0001"
        if not 1 <= month <= len(self.months):
            return f"this world's months run from 01 to {len(self.months):02}"
        if not 1 <= day <= self.days_in(year, month):
            return f"month {month:02} has the days 01 to {self.days_in(year, month):02} in this world"
        return None

    @cached_property
    def _common_days(self) -> frozenset[str]:
        """How the dates end that every year has."""
        months = enumerate(self.months, 1)
        return frozenset(f"-{month:02}-{day:02}" for month, days in months for day in range(1, days + 1))

    def is_date(self, text: str) -> bool:
        is_common = text[4:] in self._common_days and _YEAR.match(text) is not None
        return is_common or self.objection(text) is None

    def steps(self, start: str, end: str) -> int:
        """The whole months from one date to another; negative if `end` comes first."""
        year, month = int(end[:4]), int(end[5:7])
        months = (year - int(start[:4])) * len(self.months) + month - int(start[5:7])
        # A short month is whole on its last day, as it is for `after`.
        return months - (int(end[8:]) < min(int(start[8:]), self.days_in(year, month)))

    def after(self, date: str, steps: int) -> str:
        """The same day some months later, or that month's last day if it is shorter."""
        year, month = divmod(int(date[:4]) * len(self.months) + int(date[5:7]) - 1 + steps, len(self.months))
        if not 1 <= year <= 9999:
            raise Refused(f"{steps} steps from {date} is outside the calendar's years, 0001 to 9999.")
        return f"{year:04}-{month + 1:02}-{min(int(date[8:]), self.days_in(year, month + 1)):02}"


GREGORIAN = Calendar(_GREGORIAN, leap_years=True)
_MONTHS = "January February March April May June July August September October November December"


def real_objection(text: str) -> str | None:
    """Why the text is no real date, or None if it is one."""
    objection = GREGORIAN.objection(text)
    if not objection or not _SHAPE.fullmatch(text) or text.startswith("0000"):
        return objection
    year, month = int(text[:4]), int(text[5:7])
    if not 1 <= month <= 12:
        return "the month comes before the day, and runs from 01 to 12"
    return f"{_MONTHS.split()[month - 1]} {year:04} has the days 01 to {GREGORIAN.days_in(year, month)}"
