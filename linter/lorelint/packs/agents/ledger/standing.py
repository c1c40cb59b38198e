"""Work out what is in force in a ledger, parsing again only the lines that are new or that matter.

Every call reads every byte, and recognises a block of lines only by its hash. Nothing is kept on disk,
where it could be made to hide a ban.
"""

import marshal
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from itertools import islice
from typing import NamedTuple

from lorelint.actions.skipped import OnSkip, Skipped, ignore
from lorelint.documents.phrases import folded
from lorelint.packs.agents.ledger.constraints import ENTRIES_IN_FORCE, Loaded, in_force, triggered_by
from lorelint.packs.agents.ledger.entries import MUST_NOT_DO, constraint_key
from lorelint.packs.agents.ledger.files import NumberedLine, parse_entries, read_lines
from lorelint.records.record import File
from lorelint.records.state import State

# At most 256, since `_BlockSummary.phrase_indexes` keeps a line's index in one byte.
_LINES_PER_BLOCK = 128
_MAX_CACHED_BLOCKS = 8192


class Standing(NamedTuple):
    """What is in force. `triggered` maps a constraint's key to the phrase of it that the action holds."""

    loaded: Loaded
    triggered: dict[str, str]


@dataclass
class _BlockSummary:
    """What a block of lines holds. It refers to a line by its index in the block."""

    skipped: list[Skipped]
    newest_full: list[tuple[datetime, int]]
    newest_short: list[tuple[datetime, int]]
    # These two are a string and bytes, which take far less memory than lists.
    phrases: str
    """Each ban and trigger, folded, on a line of its own."""
    phrase_indexes: bytes
    """For each of the phrases, the index of its line."""

    def indexes_matching(self, folded_action: str) -> list[int]:
        """Return the indexes of the lines that have a ban or trigger which the action contains."""
        pairs = zip(self.phrase_indexes, self.phrases.split("\n"), strict=False)
        return sorted({index for index, phrase in pairs if phrase in folded_action})


class _NewestLines:
    """Keeps the lines of the newest few entries that it is given."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._kept: list[tuple[datetime, NumberedLine]] = []

    def add(self, block: list[NumberedLine], times_and_indexes: list[tuple[datetime, int]]) -> None:
        """Take some of a block's lines, each given by its entry's time and its index in the block."""
        for time, index in times_and_indexes:
            self._kept.append((time, block[index]))
        # Letting the list grow to twice its size spares a sort after every block.
        if len(self._kept) > 2 * self._count:
            self._drop_oldest()

    def lines(self) -> list[NumberedLine]:
        self._drop_oldest()
        return [line for _, line in self._kept]

    def _drop_oldest(self) -> None:
        self._kept = sorted(self._kept)[-self._count :]


_summaries: dict[bytes, _BlockSummary] = {}


def standing(
    state: State, ledger: File, on_skip: OnSkip = ignore, last: int = ENTRIES_IN_FORCE, action: str = ""
) -> Standing:
    """Return what a ledger's newest `last` entries say, and which constraints of any age an action triggers.

    Raises `LoreError` if the ledger cannot be read at all.
    """
    folded_action = folded(action)
    triggered: dict[str, str] = {}
    newest_full = _NewestLines(last)
    newest_short = _NewestLines(last)
    for block, summary in _summarized_blocks(state, ledger, last):
        for skipped in summary.skipped:
            on_skip(skipped)
        newest_full.add(block, summary.newest_full)
        newest_short.add(block, summary.newest_short)
        if folded_action:
            suspects = [block[index] for index in summary.indexes_matching(folded_action)]
            triggered |= triggered_by(action, parse_entries(state, ledger, suspects, ignore))
    newest_lines = sorted(newest_full.lines() + newest_short.lines())
    loaded = in_force(parse_entries(state, ledger, newest_lines, ignore), last)
    return Standing(loaded, triggered)


def _summarized_blocks(
    state: State, ledger: File, last: int
) -> Iterator[tuple[list[NumberedLine], _BlockSummary]]:
    """Yield each block of a ledger's lines with its summary, which is cached by the block's hash."""
    # A summary also depends on these.
    key_prefix = sha256(ascii((state.config.fingerprint, ledger.path, last)).encode()).digest()
    lines = read_lines(state, ledger)
    while True:
        block = list(islice(lines, _LINES_PER_BLOCK))
        if not block:
            return
        # Later versions of `marshal` write equal values differently, depending on their reference counts.
        key = key_prefix + sha256(marshal.dumps(block, 2)).digest()
        summary = _summaries.get(key)
        if summary is None:
            summary = _summarize(state, ledger, block, last)
            if len(_summaries) >= _MAX_CACHED_BLOCKS:
                _summaries.clear()
            _summaries[key] = summary
        yield block, summary


def _summarize(state: State, ledger: File, block: list[NumberedLine], last: int) -> _BlockSummary:
    """Parse a block of lines, and keep what later calls need to know of it."""
    index_by_number = {number: index for index, (number, _) in enumerate(block)}
    skipped: list[Skipped] = []
    full = []
    short = []
    phrases = []
    phrase_indexes = bytearray()
    for entry in parse_entries(state, ledger, block, skipped.append):
        index = index_by_number[entry.line]
        if entry.is_short:
            short.append((entry.time, index))
        else:
            full.append((entry.time, index))
        for ban in entry.texts(MUST_NOT_DO):
            phrases.append(folded(constraint_key(ban)))
            phrase_indexes.append(index)
        for _, trigger in entry.triggers():
            phrases.append(folded(trigger))
            phrase_indexes.append(index)
    return _BlockSummary(
        skipped=skipped,
        newest_full=sorted(full)[-last:],
        newest_short=sorted(short)[-last:],
        phrases="\n".join(phrases),
        phrase_indexes=bytes(phrase_indexes),
    )
