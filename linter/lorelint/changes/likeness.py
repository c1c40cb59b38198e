"""Pairs the files that a change removed with those that it added, by their words, as git finds a rename.

It is a guess, so it never excuses a loss. It only tells where a file's old faults came from.
"""

from operator import attrgetter
from typing import NamedTuple

from lorelint.changes.matcher import Key, Likeness, match
from lorelint.changes.versions import raw_bytes
from lorelint.records.state import State
from lorelint.regex import regex

# Group 1 is a word. A word before a slash is left out: moving a file changes the folders in its links.
_WORD = regex(rb"[\w\x80-\xff%-]++/|([\w\x80-\xff%-]++)")
_MIN_SHARE_OF_WORDS = 0.51
_MAX_WORDS_COMPARED = 5000


class _FileWords(NamedTuple):
    path: str
    name: str
    words: tuple[bytes, ...]


def _files_missing_in(other: State, state: State) -> list[_FileWords]:
    """Return the files that `state` has and `other` lacks, each with its first words."""
    by_path = {}
    for unit in state.file_units:
        for file in unit.files:
            if other.entry(file.path) is None:
                words = [word for word in _WORD.findall(raw_bytes(state, file) or b"") if word]
                by_path[file.path] = _FileWords(file.path, file.name, tuple(words[:_MAX_WORDS_COMPARED]))
    return list(by_path.values())


def likely_sources(base: State, head: State) -> dict[str, str]:
    """Return the old path of each file that seems to have been moved, by its new path."""
    removed = _files_missing_in(head, base)
    if not removed:
        return {}
    from rapidfuzz.distance import LCSseq

    added = _files_missing_in(base, head)
    likeness = Likeness(attrgetter("words"), LCSseq.normalized_similarity, _MIN_SHARE_OF_WORDS)
    # The surest keys also leave few files for the last, which compares each with all the others.
    keys: list[Key[_FileWords]] = [
        Key(attrgetter("name", "words")),
        Key(attrgetter("words")),
        Key(attrgetter("name"), likeness=likeness),
        Key(likeness=likeness),
    ]
    # It is the added files that choose, since each of them needs its best source.
    return {new.path: old.path for new, old in match(added, removed, keys).pairs}
