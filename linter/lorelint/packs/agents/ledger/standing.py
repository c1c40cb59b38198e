"""What is in force in a ledger. A process that reads one again parses only the lines that are new or matter.

Every call reads every byte, and knows a block of lines only by its hash. Nothing is kept on disk, where
it could be made to hide a ban.
"""

import marshal
from datetime import datetime
from hashlib import sha256
from itertools import compress, islice
from typing import NamedTuple

from lorelint.actions.skipped import OnSkip, Skipped, ignore
from lorelint.documents.phrases import folded
from lorelint.packs.agents.ledger.constraints import LAST, Loaded, in_force, tripped_by
from lorelint.packs.agents.ledger.files import Line, entries_in, raw_lines
from lorelint.records.record import File
from lorelint.records.state import State

_BLOCK = 128
_MOST_BLOCKS = 8192


class Standing(NamedTuple):
    """`tripped` has, under each constraint's key, a trigger of it that the action contains."""

    loaded: Loaded
    tripped: dict[str, str]


class _Summary(NamedTuple):
    """What a block of lines holds. It names a line by its place in the block."""

    skipped: list[Skipped]
    newest: tuple[list[tuple[datetime, int]], ...]
    """The times and places of the newest entries of each shape."""
    phrases: str
    """Each trigger, folded, on a line of its own."""
    places: bytes
    """Where each of those stands."""


_summaries: dict[bytes, _Summary] = {}


def _summary(state: State, file: File, block: list[Line], last: int) -> _Summary:
    skipped, phrases, places = list[Skipped](), list[str](), bytearray()
    times: tuple[list[tuple[datetime, int]], ...] = [], []
    place_of = {number: place for place, (number, _) in enumerate(block)}
    for entry in entries_in(state, file, block, skipped.append):
        times[entry.is_short].append((entry.time, place := place_of[entry.line]))
        for _, phrase in entry.phrases():
            phrases.append(folded(phrase))
            places.append(place)
    return _Summary(skipped, tuple(sorted(each)[-last:] for each in times), "\n".join(phrases), bytes(places))


def standing(
    state: State, file: File, on_skip: OnSkip = ignore, last: int = LAST, action: str = ""
) -> Standing:
    """For one of `world.ledgers`. Raises `LoreError` if it cannot be read at all."""
    terms = sha256(ascii((state.config.fingerprint, file.path, last)).encode()).digest()
    heard, tripped, lines = folded(action), dict[str, str](), raw_lines(state, file)
    newest: tuple[list[tuple[datetime, Line]], ...] = [], []
    while block := list(islice(lines, _BLOCK)):
        key = terms + sha256(marshal.dumps(block, 2)).digest()
        if (summary := _summaries.get(key)) is None:
            if len(_summaries) >= _MOST_BLOCKS:
                _summaries.clear()
            summary = _summaries[key] = _summary(state, file, block, last)
        for skipped in summary.skipped:
            on_skip(skipped)
        for kept, times in zip(newest, summary.newest, strict=True):
            kept += ((time, block[place]) for time, place in times)
            if len(kept) > 2 * last:
                kept[:] = sorted(kept)[-last:]
        if heard:
            places = set(compress(summary.places, map(heard.__contains__, summary.phrases.split("\n"))))
            tripped |= tripped_by(
                action, entries_in(state, file, [block[at] for at in sorted(places)], ignore)
            )
    winners = sorted(line for kept in newest for _, line in sorted(kept)[-last:])
    return Standing(in_force(entries_in(state, file, winners, ignore), last), tripped)
