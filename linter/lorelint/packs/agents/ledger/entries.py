"""A ledger's entries: their parts, their hashes and ids, and how two are compared.

An entry has one of two shapes. A full one has `outcome` and `learnings`, and is what `ledger save` writes.
A short one has a single text under `learning`.
"""

import json
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from lorelint.documents.text import composed
from lorelint.documents.timestamps import instant
from lorelint.model import LoreError

MUST_DO = "MUST_DO"
MUST_NOT_DO = "MUST_NOT_DO"
REPEAT_WINDOW = timedelta(hours=24)
"""The same outcome and learnings, less than this apart, are a repeat."""
HASH_DIGITS_IN_ID = 8

_CANONICAL_JSON = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False)


class LedgerEntry(NamedTuple):
    """A valid line of a ledger. `fields` is the part of `data` that can be relied on."""

    time: datetime
    line: int
    data: dict[str, Any]
    fields: dict[str, Any]

    @property
    def is_short(self) -> bool:
        """Whether the entry has a single text under `learning`, in place of the lists under `learnings`."""
        return "learning" in self.data and "learnings" not in self.data

    @property
    def learnings(self) -> Mapping[str, Any]:
        learnings: Mapping[str, Any] = self.fields.get("learnings", {})
        return learnings

    def texts(self, list_name: str) -> list[str]:
        """Return the valid texts in one of the lists under `learnings`, such as `MUST_DO`."""
        return [text for text in self.learnings.get(list_name, ()) if text]

    def triggers(self) -> Iterator[tuple[str, str]]:
        """Yield a constraint's text and a phrase that triggers it, for each such phrase."""
        for constraint, phrases in self.learnings.get("triggers", {}).items():
            # No schema vouches for what an `x-` key holds.
            if not isinstance(phrases, list):
                continue
            for phrase in phrases:
                if isinstance(phrase, str):
                    yield constraint, phrase


def content_hash(outcome: object, learnings: object) -> str:
    """Return the MD5 of an entry's content, by which repeats are recognised."""
    import hashlib

    content = _with_whole_numbers({"learnings": learnings, "outcome": outcome})
    # JSON can spell half of a surrogate pair, which UTF-8 proper cannot hold.
    encoded = _CANONICAL_JSON.encode(content).encode("utf-8", "surrogatepass")
    return hashlib.md5(encoded, usedforsecurity=False).hexdigest()


def _with_whole_numbers(value: object) -> object:
    """Return a value with each whole float turned into an integer, so that 1.0 and 1 hash alike."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        # By its decimal digits, so that 1e23 is a one and zeros.
        return int(Decimal(repr(value)))
    if isinstance(value, list | tuple):
        return [_with_whole_numbers(item) for item in value]
    if isinstance(value, Mapping):
        return {key: _with_whole_numbers(item) for key, item in value.items()}
    return value


def session_id(timestamp: str, digest: str) -> str:
    """Return an entry's id, `YYYYMMDD_HHMMSS_hash`, by the timestamp's own clock."""
    if instant(timestamp) is None:
        message = f"{timestamp!r} is not a time with an offset, such as 2025-11-21T02:40:45+07:00"
        if " " in timestamp:
            message += ". It may have no space in it: a `T` joins the date and the time."
        raise LoreError(message)
    # The timestamp starts with `YYYY-MM-DDTHH:MM:SS`.
    day = timestamp[:10].replace("-", "")
    time = timestamp[11:19].replace(":", "")
    return f"{day}_{time}_{digest[:HASH_DIGITS_IN_ID]}"


def current_timestamp() -> str:
    """Return the present time by this machine's clock, with its offset."""
    return datetime.now().astimezone().isoformat(timespec="seconds")


def constraint_key(text: str) -> str:
    """Return a key that is equal for constraints that differ only in case, spaces and a final full stop."""
    # Folding the case can decompose a letter, so it is composed again.
    lower_case = text.lower() if text.isascii() else composed(composed(text).casefold())
    return " ".join(lower_case.split()).removesuffix(".").rstrip()
