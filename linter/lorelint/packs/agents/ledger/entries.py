"""What a ledger's entries mean: their hashes, times and constraints, and the persona's protocol."""

import json
import re
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache

from lorelint.documents.prose import visible
from lorelint.documents.rendering import character_events
from lorelint.documents.text import composed
from lorelint.model import LoreError
from lorelint.regex import regex

REPEAT_WINDOW = timedelta(hours=24)
"""The same outcome and learnings, less than this apart, are a repeat."""

_STEPS = ("session start", "before every response", "session end")

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode
_RFC_3339 = regex(
    r"\d{4}-\d\d-\d\d[Tt](?:[01]\d|2[0-3]):[0-5]\d:(?:[0-5]\d|60)(?:\.\d+)?"
    r"([Zz]|[+-](?:[01]\d|2[0-3]):[0-5]\d)",
    re.ASCII,
)
_FRONT_MATTER = regex(r"\ufeff?(?:---[ \t]*\n(?:.*\n)*?(?:---|\.\.\.)[ \t]*(?:\n|\Z))?")
_TOP_HEADING = regex(r" {0,3}##?(?!\S)")


def content_hash(outcome: object, learnings: object) -> str:
    """The MD5 of an entry's content, which is how repeats are recognised."""
    import hashlib

    text = _canonical(_with_whole_numbers({"learnings": learnings, "outcome": outcome}))
    # JSON can spell half of a surrogate pair, which UTF-8 proper cannot hold.
    return hashlib.md5(text.encode("utf-8", "surrogatepass"), usedforsecurity=False).hexdigest()


def session_id(timestamp: str, digest: str) -> str:
    """The id of the entry with this timestamp and content hash, by the timestamp's own clock."""
    if instant(timestamp) is None:
        cause = ". It may have no space in it: a `T` joins the date and the time." * (" " in timestamp)
        raise LoreError(
            f"{timestamp!r} is not a time with an offset, such as 2025-11-21T02:40:45+07:00{cause}"
        )
    return f"{timestamp[:10].replace('-', '')}_{timestamp[11:19].replace(':', '')}_{digest[:8]}"


def now() -> str:
    """The present, as a timestamp by this machine's clock."""
    return datetime.now().astimezone().isoformat(timespec="seconds")


@lru_cache(maxsize=1)  # The schema asks of each line, and then its reader does.
def instant(timestamp: str) -> datetime | None:
    """The moment that an RFC 3339 time names, or None if it is not one.

    Compare and subtract the results as they are: adding to one, or moving it to UTC, can leave the
    years that Python has. A leap second is the last microsecond of its minute.
    """
    match = _RFC_3339.fullmatch(timestamp)
    if match is None:
        return None
    leap = timestamp[17] == "6"
    if leap:
        timestamp = f"{timestamp[:17]}59.999999{match[1]}"
    try:
        moment = datetime.fromisoformat(timestamp.upper())
    except ValueError:
        return None
    return None if leap and not _ends_utc_day(moment) else moment


def constraint_key(text: str) -> str:
    """A key that is equal for constraints that differ only in case, spaces and a final full stop."""
    folded = text.lower() if text.isascii() else composed(composed(text).casefold())
    return " ".join(folded.split()).removesuffix(".").rstrip()


def holds_protocol(persona_text: str) -> bool:
    """Whether the first `##` section is headed "protocol" and names the three steps."""
    marks = _outline(persona_text)
    start = next((offset for offset, mark in marks if mark == "##"), None)
    if start is None:
        return False
    end = next((offset for offset, mark in marks if mark in ("#", "##")), len(persona_text))
    section = persona_text[start:end].casefold()
    words = " ".join(visible(section).split())
    return "protocol" in visible(section.partition("\n")[0]) and all(step in words for step in _STEPS)


def protocol_offset(persona_text: str) -> int:
    """Where a section must go to become the first `##` section.

    That is the start of a line, or the end of the text, which may lack its line break.
    """
    return next((offset for offset, mark in _outline(persona_text) if mark != "#"), len(persona_text))


def _with_whole_numbers(value: object) -> object:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        # By its decimal digits, so that 1e23 is a one and zeros.
        return int(Decimal(repr(value))) if value.is_integer() else value
    if isinstance(value, list | tuple):
        return [_with_whole_numbers(item) for item in value]
    if isinstance(value, Mapping):
        return {key: _with_whole_numbers(item) for key, item in value.items()}
    return value


def _ends_utc_day(moment: datetime) -> bool:
    clock = timedelta(hours=moment.hour, minutes=moment.minute + 1)
    return not (clock - (moment.utcoffset() or timedelta())) % timedelta(days=1)


def _outline(text: str) -> Iterator[tuple[int, str]]:
    """Yield the offset and mark of each `#` and `##` heading, then of any block that is left unclosed."""
    front_matter = _FRONT_MATTER.match(text)
    body_start = front_matter.end() if front_matter else 0
    body = text[body_start:]
    # A block that takes in this added heading was never closed.
    probed = body + "\n\n# End"
    for edge, name, detail, start, end in character_events(probed):
        if edge != "Start" or start >= len(body):
            continue
        line_start = body.rfind("\n", 0, start) + 1
        if end == len(probed):
            yield body_start + line_start, "unclosed"
        elif name == "Heading" and _TOP_HEADING.match(body, line_start):
            yield body_start + line_start, "#" * int(detail["level"][1])
