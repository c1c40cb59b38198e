"""The files of collections that history guards, and where each of them stands after a change."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache

from lorelint.changes.freezing import is_unfrozen
from lorelint.changes.versions import read_leniently
from lorelint.documents import formats
from lorelint.documents.text import composed
from lorelint.records.kinds import Kind
from lorelint.records.record import File
from lorelint.records.state import State


@lru_cache(maxsize=64)
def _without_format(kind: Kind, is_text: bool) -> Kind:
    return replace(kind, format=formats.TEXT, records=None, id=None, is_read=is_text)


def collected(state: State) -> Iterator[File]:
    """Yield each file, once for each collection that has it. One in no known format is all body."""
    for _, by_ending in state.config.collections:
        kind = by_ending["md"]
        for file in state.collection_files[kind.key]:
            yield file if file.kind.collection else file._replace(kind=_without_format(kind, is_text=True))
        for file in state.attachments.get(kind.key, ()):
            yield file._replace(kind=_without_format(kind, is_text=False))


def moves(
    olds: list[File], news: list[File], then: State, now: State, moved: Callable[[str], str]
) -> dict[str, str]:
    """The new path of each touched file that was renamed, or that is one record and is known by its id."""

    def by_id(state: State, files: list[File]) -> dict[tuple[str, str], list[str]]:
        found: dict[tuple[str, str], list[str]] = {}
        for file in files:
            kind = file.kind
            is_one = kind.id and kind.append_only and not kind.holds_many
            if is_one and (name := read_leniently(state, file).id) is not None:
                found.setdefault((kind.key, name), []).append(file.path)
        return found

    found, before, after = dict[str, str](), by_id(then, olds), by_id(now, news)
    for name, paths in before.items():
        was, come = set(paths), set(after.get(name, ()))
        found.update(zip(sorted(was - come), sorted(come - was), strict=False))
    present = {composed(file.path): file.path for file in news}
    for path in (file.path for file in olds):
        if (new := composed(moved(path))) != composed(path) and new in present:
            found[path] = present[new]
    # A move cannot fold two files into one, but may take the place of a draft.
    targets = set(found.values())
    taken = {
        file.path for file in olds if file.path in targets and not is_unfrozen(read_leniently(then, file))
    }
    drafts = {file.path for file in olds} - taken
    while True:
        times = Counter(found.values())
        folded = [
            old
            for old, new in found.items()
            if times[new] > 1 or (new not in found and new not in drafts and then.entry(new))
        ]
        if not folded:
            return found
        for old in folded:
            del found[old]
