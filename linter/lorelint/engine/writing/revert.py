"""Takes a change out of a file that someone has edited since."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

_LINES = re.compile(rb"[^\n]*\n|[^\n]+")
_WORDS = re.compile(rb"""[^\s"']+|\r\n|[\s"']""")
_MOST_BYTES_BY_WORDS = 32 * 1024


class _Hunk(NamedTuple):
    """A stretch of the base, in lines or words, and the pieces that take its place."""

    start: int
    end: int
    pieces: tuple[bytes, ...]


def _hunks(base: list[bytes], other: list[bytes]) -> set[_Hunk]:
    """Return the edits that turn `base` into `other`, each as small as it can be."""
    hunks: set[_Hunk] = set()
    for tag, start, end, other_start, other_end in SequenceMatcher(None, base, other).get_opcodes():
        pieces = other[other_start:other_end]
        if tag == "replace" and end - start == len(pieces):
            for index, piece in enumerate(pieces, start):
                if piece != base[index]:
                    hunks.add(_Hunk(index, index + 1, (piece,)))
        elif tag != "equal":
            hunks.add(_Hunk(start, end, tuple(pieces)))
    return hunks


def _clash(ours: _Hunk, theirs: _Hunk) -> bool:
    if ours.start == ours.end:
        # An edit that borders on the gap may have put the missing text back already.
        return theirs.start <= ours.start <= theirs.end
    return ours.start < theirs.end and theirs.start < ours.end


def _merged(cutter: re.Pattern[bytes], base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Merge two versions of a text in the pieces that `cutter` finds. Return None if their edits clash."""
    pieces = cutter.findall(base)
    our_hunks = _hunks(pieces, cutter.findall(ours))
    their_hunks = _hunks(pieces, cutter.findall(theirs))
    only_theirs = their_hunks - our_hunks
    for hunk in our_hunks - their_hunks:
        if any(_clash(hunk, other) for other in only_theirs):
            return None
    for hunk in sorted(our_hunks | their_hunks, reverse=True):
        pieces[hunk.start : hunk.end] = hunk.pieces
    return b"".join(pieces)


def reverted(before: bytes, after: bytes, current: bytes) -> bytes | None:
    """Return `current` without the change from `before` to `after`, or None if a later edit is in the way."""
    if current in (before, after):
        return before
    if b"\r\n" in current and b"\r" not in before + after:
        before = before.replace(b"\n", b"\r\n")
        after = after.replace(b"\n", b"\r\n")
    merged = _merged(_LINES, after, before, current)
    if merged is None and max(len(before), len(after), len(current)) <= _MOST_BYTES_BY_WORDS:
        return _merged(_WORDS, after, before, current)
    return merged
