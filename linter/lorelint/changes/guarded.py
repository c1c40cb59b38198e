"""The files of collections that history guards, and where each of them stands after a change."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from lorelint.changes.freezing import is_unfrozen
from lorelint.changes.matcher import Key, Likeness, match
from lorelint.changes.versions import raw_bytes, read_leniently
from lorelint.documents import formats
from lorelint.documents.text import composed
from lorelint.records.kinds import Kind
from lorelint.records.record import File
from lorelint.records.state import State
from lorelint.sources.snapshot import Entry

_MAX_WORDS = 5000
"""By how many of their first words files of one name are told apart."""


def max_loss_of(kind: Kind) -> float | None:
    """Return the share of a file that one change may lose, if its collection sets one."""
    if kind.collection is None:
        return None
    return kind.collection.max_loss


def is_guarded(kind: Kind) -> bool:
    """Return whether history guards the files of a kind, by `append_only` or by `max_loss`."""
    return kind.append_only or max_loss_of(kind) is not None


@lru_cache(maxsize=64)
def as_plain_text(kind: Kind, is_text: bool) -> Kind:
    """Return a collection's kind for files that are in no known format, and so are all body."""
    return replace(kind, format=formats.TEXT, records=None, id=None, is_read=is_text)


def files_of_collections(state: State) -> Iterator[File]:
    """Yield each file of a state's collections, once for each collection that has it."""
    for _, kinds_by_ending in state.config.collections:
        # A collection has one kind for each file ending, all with the same key, so any will do.
        kind = kinds_by_ending["md"]
        for file in state.collection_files[kind.key]:
            # A file in no known format is guarded all the same, as plain text or as bytes.
            if file.kind.collection:
                yield file
            else:
                yield file._replace(kind=as_plain_text(kind, is_text=True))
        for file in state.attachments.get(kind.key, ()):
            yield file._replace(kind=as_plain_text(kind, is_text=False))


class _IdentifiedFile(NamedTuple):
    """A file that is one record, with that record's id."""

    path: str
    collection: str
    id: str


def _identified_files(state: State, files: list[File]) -> list[_IdentifiedFile]:
    """Return the append-only files that are each one record with an id, in the order of their paths."""
    identified = []
    for file in files:
        kind = file.kind
        if not kind.id or not kind.append_only or kind.holds_many:
            continue
        record_id = read_leniently(state, file).id
        if record_id is not None:
            identified.append(_IdentifiedFile(file.path, kind.key, record_id))
    return sorted(identified)


def _namesake_moves(olds: list[File], news: list[File], base: State, head: State) -> dict[str, str]:
    """Return the new path of each guarded file that went to another folder of its collection, by its name."""
    arrivals = [file for file in news if is_guarded(file.kind) and not base.entry(file.path)]
    names = {file.name for file in arrivals}
    namesakes = [file for file in olds if file.name in names]
    if not namesakes:
        return {}
    from rapidfuzz.distance import LCSseq

    # An arrival's path is not in the base, so a file's path tells which state it is of.
    contents = {file.path: raw_bytes(base, file) or b"" for file in namesakes}
    contents |= {file.path: raw_bytes(head, file) or b"" for file in arrivals}
    same_name = attrgetter("kind.key", "name")
    unchanged: Key[File] = Key(lambda file: (same_name(file), contents[file.path]))
    likeness = Likeness(lambda file: contents[file.path].split()[:_MAX_WORDS], LCSseq.normalized_similarity)
    gone = [file for file in namesakes if not head.entry(file.path)]
    # It is the arrivals that choose, so that of several that are gone, each is paired with the likest.
    moves = match(arrivals, gone, [unchanged, Key(same_name, likeness=likeness)])
    # A log may be archived as it is, and begun afresh at its old path.
    begun_afresh = []
    for file in namesakes:
        content = contents[file.path]
        if head.entry(file.path) is Entry.FILE and content not in (raw_bytes(head, file) or b""):
            begun_afresh.append(file)
    rotations = match(moves.removed, begun_afresh, [unchanged])
    return {old.path: new.path for new, old in (*moves.pairs, *rotations.pairs)}


def moved_files(
    olds: list[File], news: list[File], base: State, head: State, renamed: Callable[[str], str]
) -> dict[str, str]:
    """Return, by its old path, the new path of each file whose id or name moved, or that was renamed.

    `renamed` gives a path after the recorded renames.
    """
    # Files that stayed in place are paired first, so that a repeated id is not taken for a move.
    keys: list[Key[_IdentifiedFile]] = [
        Key(attrgetter("collection", "id", "path")),
        Key(attrgetter("collection", "id")),
    ]
    matches = match(_identified_files(base, olds), _identified_files(head, news), keys)
    moves = {old.path: new.path for old, new in matches.pairs if old.path != new.path}

    new_paths = {composed(file.path): file.path for file in news}
    for file in olds:
        recorded_path = composed(renamed(file.path))
        if recorded_path != composed(file.path) and recorded_path in new_paths:
            moves[file.path] = new_paths[recorded_path]
    paired_olds = {old.path for old, _ in matches.pairs} | moves.keys()
    paired_news = set(moves.values())
    other_olds = [file for file in olds if file.path not in paired_olds]
    other_news = [file for file in news if file.path not in paired_news]
    moves |= _namesake_moves(other_olds, other_news, base, head)
    return _without_collisions(moves, olds, base)


def _without_collisions(moves: dict[str, str], olds: list[File], base: State) -> dict[str, str]:
    """Drop the moves that would fold two files into one. A move may take the place of a draft, though."""
    targets = set(moves.values())
    replaceable = {file.path for file in olds}
    for file in olds:
        if file.path in targets and not is_unfrozen(read_leniently(base, file)):
            replaceable.discard(file.path)

    # A file whose move is dropped stays where it was, and so may block another move.
    while True:
        arrivals = Counter(moves.values())
        kept = {}
        for old_path, new_path in moves.items():
            is_vacant = new_path in moves or new_path in replaceable or not base.entry(new_path)
            if is_vacant and arrivals[new_path] == 1:
                kept[old_path] = new_path
        if len(kept) == len(moves):
            return kept
        moves = kept
