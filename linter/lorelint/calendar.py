"""A project's calendar. A date is its `YYYY-MM-DD` text, so dates compare as strings do."""

from dataclasses import dataclass
from functools import cached_property

from lorelint.model import Refused
from lorelint.regex import regex

FIRST_DAY = "0001-01-01"
_DATE = regex(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_YEAR = regex(r"(?!0000)[0-9]{4}")
_MONTH_NAMES = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip


def _year_month_day(date: str) -> tuple[int, int, int]:
    return int(date[:4]), int(date[5:7]), int(date[8:])


def _is_leap_year(year: int) -> bool:
    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)


@dataclass(frozen=True)
class Calendar:
    """The lengths of the months, and whether the second has the Gregorian leap day."""

    months: tuple[int, ...] = (30,) * 12
    leap_years: bool = False

    def days_in(self, year: int, month: int) -> int:
        days = self.months[month - 1]
        if self.leap_years and month == 2 and _is_leap_year(year):
            days += 1
        return days

    def objection(self, text: str) -> str | None:
        """Return why a text is no date of this calendar, or None if it is one."""
        if not _DATE.fullmatch(text):
            return "a date is written YYYY-MM-DD, with every zero"
        year, month, day = _year_month_day(text)
        if year == 0:
            return "the first year is 0001"
        if not 1 <= month <= len(self.months):
            return f"this calendar's months run from 01 to {len(self.months):02}"
        if not 1 <= day <= self.days_in(year, month):
            return f"month {month:02} has the days 01 to {self.days_in(year, month):02} in this calendar"
        return None

    @cached_property
    def _days_of_every_year(self) -> frozenset[str]:
        """Return the `-MM-DD` of each day but the leap day."""
        endings = set()
        for month, days in enumerate(self.months, 1):
            for day in range(1, days + 1):
                endings.add(f"-{month:02}-{day:02}")
        return frozenset(endings)

    def is_date(self, text: str) -> bool:
        if text[4:] in self._days_of_every_year and _YEAR.match(text):
            return True
        return self.objection(text) is None

    def steps(self, start: str, end: str) -> int:
        """Return the whole months from one date to another. They are negative if `end` comes first."""
        start_year, start_month, start_day = _year_month_day(start)
        end_year, end_month, end_day = _year_month_day(end)
        months = (end_year - start_year) * len(self.months) + end_month - start_month
        # A short month is whole on its last day, as it is for `after`.
        if end_day < min(start_day, self.days_in(end_year, end_month)):
            months -= 1
        return months

    def after(self, date: str, steps: int) -> str:
        """Return the same day some months later, or that month's last day if it is shorter."""
        year, month, day = _year_month_day(date)
        more_years, month_index = divmod(month - 1 + steps, len(self.months))
        year += more_years
        month = month_index + 1
        if not 1 <= year <= 9999:
            raise Refused(f"{steps} steps from {date} is outside the calendar's years, 0001 to 9999.")
        day = min(day, self.days_in(year, month))
        return f"{year:04}-{month:02}-{day:02}"


GREGORIAN = Calendar((31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31), leap_years=True)


def why_no_real_date(text: str) -> str | None:
    """Return why a text is no real date, in the words that suit real months, or None if it is one."""
    objection = GREGORIAN.objection(text)
    if not objection or not _DATE.fullmatch(text) or text.startswith("0000"):
        return objection
    year, month, _ = _year_month_day(text)
    if not 1 <= month <= 12:
        return "the month comes before the day, and runs from 01 to 12"
    return f"{_MONTH_NAMES[month - 1]} {year:04} has the days 01 to {GREGORIAN.days_in(year, month)}"
