"""Reads the two versions of a file as records that can be compared, whatever the old one's encoding."""

import codecs
import re
from collections import Counter
from typing import NamedTuple

from lorelint.changes.differences import is_same_markdown
from lorelint.documents.prose import visible
from lorelint.documents.recovery import without_fences
from lorelint.documents.text import MAX_BYTES, Malformed, composed, decode, normalized, without_white_space
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.regex import regex
from lorelint.sources.snapshot import Entry, Snapshot, entry_at

_BEYOND_ASCII = regex(rb"[\x80-\xff]+")
# Matches a line end, or the empty text just after a mark that ends a sentence.
_SENTENCE_BREAK = regex(r"\n|(?<=[.!?。！？])")
_DOUBLE_BYTE_ENCODINGS = ("cp932", "gb18030", "big5", "cp949")


class Versions(NamedTuple):
    """One file in the base and in the head."""

    old: Record
    new: Record
    is_lossy: bool = False
    """Whether the old file's encoding is unknown, so that little more than the ASCII can be compared."""


# Bytes


def _size_limit(file: File) -> int:
    """Return the size up to which a file is compared.

    A collection's limit is far higher, since history still guards a file that is over its `max_size`.
    """
    if file.kind.collection:
        return 64 * MAX_BYTES
    return MAX_BYTES


def raw_bytes(state: State, file: File) -> bytes | None:
    """Return a file's bytes, or None if it is a link, is too large to compare or cannot be opened."""
    if file.entry is not Entry.FILE:
        return None
    limit = _size_limit(file)
    try:
        raw = state.snapshot.read(file.path)
        if MAX_BYTES < len(raw) <= limit:
            # `read` may have cut the file off just past MAX_BYTES.
            with state.snapshot.open(file.path) as stream:
                raw = stream.read(limit + 1)
    except Malformed:
        return None
    if len(raw) > limit:
        return None
    return raw


def checksum(state: State, file: File) -> str | None:
    """Return a digest of a file of any size, or None if it cannot be opened.

    In text, CRLF counts as LF, since git itself turns one into the other.
    """
    from hashlib import sha256

    digest = sha256()
    try:
        with state.snapshot.open(file.path) as stream:
            while True:
                block = stream.read(MAX_BYTES)
                if not block:
                    return digest.hexdigest()
                if file.kind.is_read:
                    # Reading on to the line's end keeps a CRLF from being split between two blocks.
                    block += stream.readline(MAX_BYTES)
                    block = block.replace(b"\r\n", b"\n")
                digest.update(block)
    except Malformed:
        return None


def is_blank(snapshot: Snapshot, path: str) -> bool:
    """Return whether a file holds only white space, so that writing it overwrites nothing."""
    return entry_at(snapshot, path) is Entry.FILE and not snapshot.read(path).strip()


def is_utf16(raw: bytes) -> bool:
    """Return whether some bytes start with the byte order mark of UTF-16."""
    return raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


# One version


def _is_undecoded(record: Record) -> bool:
    """Return whether a record has no text, since its file is not UTF-8, is too large or cannot be opened."""
    return record.has_fault("unreadable-file")


def _with_text(state: State, file: File | Record, text: str) -> Record:
    """Return the record that a file would be if it held this text."""
    return state.config.reader(file.kind).text(file.path, file.name, text)


def _read(state: State, file: File) -> Record:
    """Return a file's record, even if the file is over its kind's size limit."""
    if file.kind.records and not file.kind.format.is_lines:
        # The catalog keeps such a file, so this way it is parsed only once.
        record = next(state.records(file))
    else:
        record = state.read(file)
    if not _is_undecoded(record):
        return record
    raw = raw_bytes(state, file)
    if raw is None or len(raw) <= file.kind.max_bytes:
        return record
    try:
        return _with_text(state, file, decode(raw, len(raw)))
    except Malformed:
        return record


def _only_ascii(text: str) -> str:
    """Return a text without NULs and non-ASCII characters, which cannot be trusted in an unknown encoding."""
    ascii_text = composed(text).encode("ascii", "ignore").decode()
    return normalized(ascii_text.replace("\0", ""))


def read_leniently(state: State, file: File) -> Record:
    """Return a file's record. If the file is neither UTF-8 nor UTF-16, only its ASCII is read."""
    record = _read(state, file)
    if not _is_undecoded(record):
        return record
    raw = raw_bytes(state, file)
    if raw is None:
        return record
    if is_utf16(raw):
        text = normalized(raw.decode("utf-16", "ignore").replace("\0", ""))
    else:
        text = _only_ascii(raw.decode(errors="ignore"))
    return _with_text(state, file, text)


def in_ascii(state: State, record: Record) -> Record:
    """Return a record as it would be without the characters that are not ASCII."""
    if record.text.isascii():
        return record
    return _with_text(state, record, _only_ascii(record.text))


def letters(text: str) -> str:
    """Return just the ASCII letters and digits of a text."""
    return re.sub(r"[^A-Za-z0-9]+", "", composed(text))


def body(record: Record) -> str:
    """Return all that follows a record's front matter, including comments."""
    return record.text[record.body_start :]


# Both versions


def versions(base: State, old: File, head: State, new: File) -> Versions | None:
    """Return a file's two versions. None if it is unchanged, was only converted to UTF-8, or had no text."""
    old_bytes = raw_bytes(base, old)
    new_bytes = raw_bytes(head, new)
    if old_bytes is None:
        return None
    # A change of line ends alone is no change.
    if new_bytes is not None and old_bytes.splitlines() == new_bytes.splitlines():
        return None
    old_record = _read(base, old)
    new_record = _read(head, new)
    if not _is_undecoded(old_record):
        return Versions(old_record, new_record)

    old_record = read_leniently(base, old)
    is_new_utf16 = new_bytes is not None and is_utf16(new_bytes)
    if is_utf16(old_bytes):
        if is_new_utf16:
            new_record = read_leniently(head, new)
        return Versions(old_record, new_record)
    if not _is_undecoded(new_record):
        return _converted_versions(base, old_record, old_bytes, head, new_record)
    if (
        new_bytes
        and not is_new_utf16
        and _BEYOND_ASCII.findall(old_bytes) == _BEYOND_ASCII.findall(new_bytes)
    ):
        # It was edited and saved in the same unknown encoding, and all that cannot be decoded is intact.
        return Versions(old_record, read_leniently(head, new), is_lossy=True)
    return Versions(old_record, in_ascii(head, new_record), is_lossy=True)


def _converted_versions(
    base: State, old: Record, old_bytes: bytes, head: State, new: Record
) -> Versions | None:
    """Return the versions of a file that went from an unknown encoding to UTF-8, or None if that is all.

    `old` is the record of the ASCII in `old_bytes`.
    """
    if old.kind.collection and _has_fewer_non_ascii_words(old_bytes, new.text):
        # With a replacement character for each byte that cannot be decoded, the missing words show as lost.
        marked_text = normalized(old_bytes.decode(errors="replace").replace("\0", ""))
        return Versions(_with_text(base, old, marked_text), new, is_lossy=True)
    if letters(visible(old.text)) == letters(visible(new.text)) or _is_same_in_double_byte_encoding(
        old_bytes, new.text
    ):
        return None
    return Versions(old, in_ascii(head, new), is_lossy=True)


def _is_same_in_double_byte_encoding(raw: bytes, text: str) -> bool:
    """Return whether `raw` is `text` in a Japanese, Chinese or Korean encoding, apart from white space.

    In these, half a character may pass for an ASCII letter, so comparing the ASCII would show a false change.
    """
    wanted = without_white_space(text)
    return any(
        without_white_space(raw.decode(encoding, "replace")) == wanted for encoding in _DOUBLE_BYTE_ENCODINGS
    )


def _has_fewer_non_ascii_words(old_bytes: bytes, new_text: str) -> bool:
    """Return whether words in another script are gone. They cannot be decoded, but they can be counted."""
    # Two undecodable bytes in a row suggest another script. One alone may be just an accent.
    old_count = sum("\ufffd\ufffd" in word for word in old_bytes.decode(errors="replace").split())
    new_count = sum(not word.isascii() for word in new_text.split())
    return new_count < old_count and not _is_same_in_double_byte_encoding(old_bytes, new_text)


# The prose that must survive the repair of an unreadable file


def squeezed_prose(record: Record) -> str:
    """Return a record's prose without code fences or white space, which a repair may change."""
    return without_white_space(without_fences(record.prose or ""))


def sentences_missing(record: Record, text: str) -> list[str]:
    """Return the sentences of a record's prose that a squeezed text lacks, or has too few times."""
    if squeezed_prose(record) in text:
        return []
    times_needed: Counter[str] = Counter()
    missing = []
    for sentence in _SENTENCE_BREAK.split(without_fences(record.prose or "")):
        key = without_white_space(sentence)
        times_needed[key] += 1
        if key and text.count(key) < times_needed[key]:
            missing.append(sentence.strip())
    return missing


def lost_sentences(old: Record, survivors: list[Record]) -> list[str]:
    """Return the sentences of an unreadable record's prose that are in none of the records made of it."""
    # The NUL keeps a sentence from matching across two records.
    lost = sentences_missing(old, "\0".join(squeezed_prose(survivor) for survivor in survivors))
    if lost and any(is_same_markdown(old.prose or "", survivor.prose or "") for survivor in survivors):
        # Only the way in which the Markdown is written has changed.
        return []
    return lost
