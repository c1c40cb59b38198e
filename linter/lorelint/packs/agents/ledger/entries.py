"""What a ledger's entries mean: their hashes, times and constraints, and the persona's protocol."""

import json
from collections.abc import Mapping
from datetime import datetime, timedelta
from decimal import Decimal

from lorelint.documents.text import composed
from lorelint.documents.timestamps import instant
from lorelint.model import LoreError

REPEAT_WINDOW = timedelta(hours=24)
"""The same outcome and learnings, less than this apart, are a repeat."""


_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode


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


def constraint_key(text: str) -> str:
    """A key that is equal for constraints that differ only in case, spaces and a final full stop."""
    folded = text.lower() if text.isascii() else composed(composed(text).casefold())
    return " ".join(folded.split()).removesuffix(".").rstrip()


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
