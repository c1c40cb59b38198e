"""The two versions of a file as records that can be compared, however the old one was saved."""

import codecs
import re
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from lorelint.changes.differences import is_same_markdown
from lorelint.documents.prose import visible
from lorelint.documents.recovery import without_fences
from lorelint.documents.text import MAX_BYTES, Malformed, composed, decode, normalized, squeezed
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.regex import regex
from lorelint.sources.snapshot import Entry, Snapshot, entry_at

_BEYOND_ASCII = regex(rb"[\x80-\xff]+")
_SENTENCE_BREAK = regex(r"\n|(?<=[.!?。！？])")


class Versions(NamedTuple):
    """`is_lossy` means that the old file's encoding is unknown, so both are cut down to their ASCII."""

    old: Record
    new: Record
    is_lossy: bool = False


def _limit(file: File) -> int:
    """A file past its collection's `max_size` is guarded all the same, up to the most that this can be."""
    return 64 * MAX_BYTES if file.kind.collection else MAX_BYTES


def raw_bytes(state: State, file: File) -> bytes | None:
    """A file's bytes, or None if it is a link, is over the limit or cannot be opened."""
    try:
        raw = state.snapshot.read(file.path) if file.entry is Entry.FILE else None
        if raw and MAX_BYTES < len(raw) <= _limit(file):
            with state.snapshot.open(file.path) as stream:
                raw = stream.read(_limit(file) + 1)
    except Malformed:
        return None
    return raw if raw is not None and len(raw) <= _limit(file) else None


def _read(state: State, file: File) -> Record:
    is_kept = file.kind.records and not file.kind.format.is_lines
    record = next(state.records(file)) if is_kept else state.read(file)
    raw = raw_bytes(state, file) if record.has_fault("unreadable-file") else None
    if raw and len(raw) > file.kind.max_bytes:
        with suppress(Malformed):
            return state.config.reader(file.kind).text(file.path, file.name, decode(raw, len(raw)))
    return record


def checksum(state: State, file: File) -> str | None:
    """Return a digest of a file of any size, or None if it cannot be opened.

    In text, CRLF counts as LF, since git itself turns one into the other.
    """
    from hashlib import sha256

    digest = sha256()
    try:
        with state.snapshot.open(file.path) as stream:
            while block := stream.read(MAX_BYTES):
                if file.kind.is_read:
                    block = (block + stream.readline(MAX_BYTES)).replace(b"\r\n", b"\n")
                digest.update(block)
    except Malformed:
        return None
    return digest.hexdigest()


def is_blank(snapshot: Snapshot, path: str) -> bool:
    """Whether a file holds nothing, so that writing it overwrites nothing."""
    return entry_at(snapshot, path) is Entry.FILE and not snapshot.read(path).strip()


def is_utf16(raw: bytes) -> bool:
    return raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def _ascii(text: str) -> str:
    return normalized(composed(text).encode("ascii", "ignore").decode().replace("\0", ""))


def read_leniently(state: State, file: File) -> Record:
    """A file's record. Of one that is neither UTF-8 nor UTF-16, the record of the ASCII in it."""
    record = _read(state, file)
    raw = raw_bytes(state, file) if record.has_fault("unreadable-file") else None
    if raw is None:
        return record
    if is_utf16(raw):
        text = normalized(raw.decode("utf-16", "ignore").replace("\0", ""))
    else:
        text = _ascii(raw.decode(errors="ignore"))
    return state.config.reader(file.kind).text(file.path, file.name, text)


def in_ascii(state: State, record: Record) -> Record:
    if record.text.isascii():
        return record
    return state.config.reader(record.kind).text(record.path, record.name, _ascii(record.text))


def letters(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "", composed(text))


def _is_double_byte(raw: bytes, text: str) -> bool:
    # In these encodings, the second byte of a character may pass for an ASCII letter.
    decoded = (raw.decode(encoding, "replace") for encoding in ("cp932", "gb18030", "big5", "cp949"))
    return squeezed(text) in map(squeezed, decoded)


def _is_resaved(raw: bytes, its_ascii: str, text: str) -> bool:
    return letters(visible(its_ascii)) == letters(visible(text)) or _is_double_byte(raw, text)


def _has_fewer_words(raw: bytes, text: str) -> bool:
    """Words in another script cannot be read without their encoding, but they can be counted."""
    before = sum("\ufffd\ufffd" in run for run in raw.decode(errors="replace").split())
    return sum(not run.isascii() for run in text.split()) < before and not _is_double_byte(raw, text)


def versions(then: State, old: File, now: State, new: File) -> Versions | None:
    """None if there is nothing to judge: the file is as it was, was saved as UTF-8, or held no text."""
    before, after = raw_bytes(then, old), raw_bytes(now, new)
    if before is None or (after is not None and before.splitlines() == after.splitlines()):
        return None
    earlier, later = _read(then, old), _read(now, new)
    if not earlier.has_fault("unreadable-file"):
        return Versions(earlier, later)
    earlier = read_leniently(then, old)
    if is_utf16(before):
        return Versions(earlier, read_leniently(now, new) if after and is_utf16(after) else later)
    is_still_unreadable = after and not is_utf16(after) and later.has_fault("unreadable-file")
    if is_still_unreadable and _BEYOND_ASCII.findall(before) == _BEYOND_ASCII.findall(after or b""):
        # Edited and saved as it was before, with all that cannot be read intact.
        return Versions(earlier, read_leniently(now, new), is_lossy=True)
    if (
        old.kind.collection
        and not later.has_fault("unreadable-file")
        and _has_fewer_words(before, later.text)
    ):
        marked = normalized(before.decode(errors="replace").replace("\0", ""))
        return Versions(then.config.reader(old.kind).text(old.path, old.name, marked), later, is_lossy=True)
    if not later.has_fault("unreadable-file") and _is_resaved(before, earlier.text, later.text):
        return None
    return Versions(earlier, in_ascii(now, later), is_lossy=True)


def body(record: Record) -> str:
    """All that follows the front matter, comments too."""
    return record.text[record.body_start :]


def gist(record: Record) -> str:
    """A record's prose, in the form in which it must survive a rebuilding."""
    return squeezed(without_fences(record.prose or ""))


def sentences_missing(record: Record, text: str) -> list[str]:
    """The sentences of a record's prose that some squeezed text lacks."""
    if gist(record) in text:
        return []
    needed, missing = Counter[str](), []
    for sentence in _SENTENCE_BREAK.split(without_fences(record.prose or "")):
        needed[key := squeezed(sentence)] += 1
        if key and text.count(key) < needed[key]:
            missing.append(sentence.strip())
    return missing


def lost_sentences(old: Record, survivors: list[Record]) -> list[str]:
    """The sentences of a broken record's prose that are in none of the survivors."""
    lost = sentences_missing(old, "\0".join(map(gist, survivors)))
    is_respelled = lost and any(is_same_markdown(old.prose or "", new.prose or "") for new in survivors)
    return [] if is_respelled else lost
