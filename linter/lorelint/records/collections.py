"""Finds the files of a project's own collections, and the kind that each is read as."""

from collections.abc import Iterable, Iterator, Mapping

from lorelint.documents.text import Malformed
from lorelint.records import globs, kinds
from lorelint.records.kinds import Kind
from lorelint.records.record import File
from lorelint.settings import Collection
from lorelint.sources.snapshot import Entry, Snapshot, base_name

# These are known not to be text without reading them, which under LFS would mean fetching them.
_PICTURES = "png jpg jpeg gif webp avif bmp ico svg tif tiff psd"
_NOT_TEXT = frozenset(f"{_PICTURES} mp3 ogg wav flac m4a mp4 mov webm pdf zip gz ttf otf woff woff2".split())
_UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")


def _is_text(snapshot: Snapshot, path: str, entry: Entry) -> bool:
    """Return whether git would take a file for text. UTF-16 counts too, and so does what cannot be read."""
    # A link or a submodule is kept, so that it is reported as unreadable.
    if entry is not Entry.FILE:
        return True
    try:
        # git looks for a NUL byte in just this many.
        start = snapshot.read(path)[:8000]
    except Malformed:
        return True
    return b"\0" not in start or start.startswith(_UTF_16_MARKS)


def is_taken_out(declared: Collection, path: str) -> bool:
    """Return whether one of a collection's `!` patterns matches a file, or a folder that it lies in."""
    for written in declared.files:
        if written.startswith("!"):
            pattern = written.removeprefix("!")
            if globs.matches(pattern, path) or globs.matches(f"{pattern}/**", path):
                return True
    return False


def collection_files(
    snapshot: Snapshot, by_ending: Mapping[str, Kind], matches: Iterable[tuple[str, Entry]]
) -> Iterator[File]:
    """Yield the text files among those that a collection takes. `by_ending[""]` is for any other ending."""
    other_kind = by_ending.get("", kinds.UNKNOWN)
    for path, entry in matches:
        name = base_name(path)
        ending = name.rpartition(".")[2].lower()
        if ending in by_ending:
            yield File(path, name, by_ending[ending], entry)
        elif ending not in _NOT_TEXT and _is_text(snapshot, path, entry):
            yield File(path, name, other_kind, entry)
