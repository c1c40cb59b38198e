"""Takes a change out of a file that someone has edited since."""

import re
from difflib import SequenceMatcher

# A stretch of the base, and what takes its place.
_Hunk = tuple[int, int, tuple[bytes, ...]]
_LINES = re.compile(rb"[^\n]*\n|[^\n]+")
_WORDS = re.compile(rb"""[^\s"']+|\r\n|[\s"']""")
_MOST_BYTES_BY_WORDS = 32 * 1024


def _hunks(base: list[bytes], other: list[bytes]) -> set[_Hunk]:
    hunks: set[_Hunk] = set()
    for tag, start, end, first, last in SequenceMatcher(None, base, other).get_opcodes():
        if tag == "replace" and end - start == last - first:
            pairs = zip(range(start, end), other[first:last], strict=True)
            hunks |= {(at, at + 1, (piece,)) for at, piece in pairs if piece != base[at]}
        elif tag != "equal":
            hunks.add((start, end, tuple(other[first:last])))
    return hunks


def _clash(ours: _Hunk, theirs: _Hunk) -> bool:
    if ours[0] == ours[1]:
        # An edit that borders on the gap may have put the missing text back already.
        return theirs[0] <= ours[0] <= theirs[1]
    return ours[0] < theirs[1] and theirs[0] < ours[1]


def _merged(base: list[bytes], one: list[bytes], other: list[bytes]) -> bytes | None:
    ours, theirs = _hunks(base, one), _hunks(base, other)
    only_theirs = theirs - ours
    if any(_clash(hunk, edit) for hunk in ours - theirs for edit in only_theirs):
        return None
    for start, end, pieces in sorted(ours | theirs, reverse=True):
        base[start:end] = pieces
    return b"".join(base)


def reverted(before: bytes, after: bytes, now: bytes) -> bytes | None:
    """`now` without the change from `before` to `after`. None if a later edit is in the same place."""
    if now in (before, after):
        return before
    if b"\r\n" in now and b"\r" not in before + after:
        before, after = before.replace(b"\n", b"\r\n"), after.replace(b"\n", b"\r\n")
    texts = after, before, now
    merged = _merged(*map(_LINES.findall, texts))
    if merged is None and max(map(len, texts)) <= _MOST_BYTES_BY_WORDS:
        return _merged(*map(_WORDS.findall, texts))
    return merged
