"""Pairs the files that a change removed with those that it added, by their words, as git finds a rename.

It is a guess, so it never excuses a loss. It only tells where a file's old faults came from.
"""

from collections.abc import Callable, Hashable

from lorelint.changes.versions import raw_bytes
from lorelint.records.state import State
from lorelint.regex import regex
from lorelint.sources.snapshot import base_name

# A word before a slash is left out: moving a file changes the folders in its links.
_WORD = regex(rb"[\w\x80-\xff%-]++/|([\w\x80-\xff%-]++)")
_LEAST_SHARE_OF_WORDS = 0.51
_MOST_WORDS_COMPARED = 5000

_Words = dict[str, tuple[bytes, ...]]


def _words_of_files_missing_in(other: State, state: State) -> _Words:
    """Return the words of each file that `world` checks, and at whose path `other` has nothing."""
    found: _Words = {}
    for unit in state.file_units:
        for file in unit.files:
            if other.entry(file.path) is None:
                words = filter(None, _WORD.findall(raw_bytes(state, file) or b""))
                found[file.path] = tuple(words)[:_MOST_WORDS_COMPARED]
    return found


def _pairs_within_groups(
    gone: _Words, come: _Words, group_of: Callable[[str, _Words], Hashable]
) -> dict[str, str]:
    """Give each new path the most similar old one of its group, and take both out of the running."""
    from rapidfuzz.distance import LCSseq
    from rapidfuzz.process import extractOne

    groups: dict[Hashable, _Words] = {}
    for path, words in gone.items():
        groups.setdefault(group_of(path, gone), {})[path] = words
    sources = {}
    for path in list(come):
        candidates = groups.get(group_of(path, come), {})
        best = extractOne(
            come[path], candidates, scorer=LCSseq.normalized_similarity, score_cutoff=_LEAST_SHARE_OF_WORDS
        )
        if best:
            source = best[2]
            sources[path] = source
            del candidates[source], gone[source], come[path]
    return sources


def likely_sources(before: State, after: State) -> dict[str, str]:
    """Return the old path of each file that seems to have been moved, by its new path."""
    gone = _words_of_files_missing_in(after, before)
    if not gone:
        return {}
    come = _words_of_files_missing_in(before, after)
    # The surest pairs go first, which also leaves few for the last step, where each meets all the others.
    sources = _pairs_within_groups(gone, come, lambda path, words: (base_name(path), words[path]))
    sources |= _pairs_within_groups(gone, come, lambda path, words: words[path])
    sources |= _pairs_within_groups(gone, come, lambda path, _: base_name(path))
    sources |= _pairs_within_groups(gone, come, lambda *_: None)
    return sources
