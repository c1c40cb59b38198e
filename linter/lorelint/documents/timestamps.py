"""Read RFC 3339 timestamps, such as `2025-11-21T02:40:45+07:00`."""

import re
from datetime import datetime, timedelta

from lorelint.regex import regex

# A date, `T`, a time whose second may be 60, an optional fraction, and an offset.
_RFC_3339 = regex(
    r"\d{4}-\d\d-\d\d[Tt](?:[01]\d|2[0-3]):[0-5]\d:(?P<second>[0-5]\d|60)(?:\.\d+)?"
    r"(?P<offset>[Zz]|[+-](?:[01]\d|2[0-3]):[0-5]\d)",
    re.ASCII,
)


def instant(timestamp: str) -> datetime | None:
    """Return the moment that an RFC 3339 timestamp names, or None if the text is not one.

    Compare and subtract the results as they are: adding to one, or moving it to UTC, can leave the
    years that Python has. A leap second is the last microsecond of its minute.
    """
    match = _RFC_3339.fullmatch(timestamp)
    if match is None:
        return None
    is_leap_second = match["second"] == "60"
    if is_leap_second:
        timestamp = timestamp[: match.start("second")] + "59.999999" + match["offset"]
    try:
        moment = datetime.fromisoformat(timestamp.upper())
    except ValueError:
        return None
    if is_leap_second and not _is_last_minute_of_utc_day(moment):
        return None
    return moment


def _is_last_minute_of_utc_day(moment: datetime) -> bool:
    """Return whether a moment is at 23:59 in UTC, the only minute that can have a leap second."""
    next_minute = timedelta(hours=moment.hour, minutes=moment.minute + 1)
    offset = moment.utcoffset() or timedelta()
    return (next_minute - offset) % timedelta(days=1) == timedelta()
