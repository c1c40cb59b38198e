"""Finds the files of a project's own collections, and the kind that each is read as."""

from collections.abc import Iterable, Iterator, Mapping

from lorelint.documents.text import Malformed
from lorelint.records import globs, kinds
from lorelint.records.kinds import Kind
from lorelint.records.record import File
from lorelint.settings import Collection
from lorelint.sources.snapshot import Entry, Snapshot, base_name

# These are known without reading them, which under LFS would mean fetching them.
_PICTURES = "png jpg jpeg gif webp avif bmp ico svg tif tiff psd"
_NOT_TEXT = frozenset(f"{_PICTURES} mp3 ogg wav flac m4a mp4 mov webm pdf zip gz ttf otf woff woff2".split())


def _is_text(snapshot: Snapshot, path: str, entry: Entry) -> bool:
    """As git decides it, except that UTF-16 is text. What cannot be read may be text."""
    try:
        start = snapshot.read(path)[:8000] if entry is Entry.FILE else b""
    except Malformed:
        return True
    return b"\0" not in start or start.startswith((b"\xff\xfe", b"\xfe\xff"))


def is_taken_out(declared: Collection, path: str) -> bool:
    """Whether a `!` pattern matches a file, or a folder that it lies in."""
    patterns = (pattern[1:] for pattern in declared.files if pattern.startswith("!"))
    return any(globs.matches(each, path) or globs.matches(f"{each}/**", path) for each in patterns)


def collection_files(
    snapshot: Snapshot, by_ending: Mapping[str, Kind], found: Iterable[tuple[str, Entry]]
) -> Iterator[File]:
    """Yield the text files among those that a collection takes. `by_ending[""]` is for any other ending."""
    for path, entry in found:
        name = base_name(path)
        ending = name.rpartition(".")[2].lower()
        if ending in by_ending or (ending not in _NOT_TEXT and _is_text(snapshot, path, entry)):
            yield File(path, name, by_ending.get(ending) or by_ending.get("", kinds.UNKNOWN), entry)
