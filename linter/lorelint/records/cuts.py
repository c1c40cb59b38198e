"""Unquoted texts whose end YAML takes for a comment: `keeper of gate #3`."""

from functools import lru_cache
from typing import NamedTuple

from lorelint.documents.values import ABSENT, value_at
from lorelint.model import KeyPath, Span
from lorelint.records.record import Record
from lorelint.regex import regex

# A ` #` with a word directly after it. A comment that is meant as one has a space there, or is lorelint's.
_HASH = r" #(?![\s#]|lorelint:)"
# Such a `#` after unquoted text. The lookbehind comes last, so that the search can skip from `#` to `#`.
_HASH_AFTER_TEXT = regex(rf"{_HASH}(?<=[^\s\"']..)")
# From such a `#` up to a real comment, or else to the end of the line.
_DROPPED_END = regex(rf"{_HASH}.*?(?=[ \t]+#(?:\s|\Z|lorelint:)|[ \t]*(?:\n|\Z))")
_NOT_PLAIN_TEXT = tuple("\"'|>&*![{")
"""The characters that start a YAML value of any other sort than an unquoted text."""


class Cut(NamedTuple):
    """`span` is where the `whole` text stands, of which YAML reads only the start."""

    span: Span
    whole: str


@lru_cache(maxsize=4)  # The records of one file share its text, and history reads two versions in turn.
def _has_hash_after_text(text: str) -> bool:
    return _HASH_AFTER_TEXT.search(text) is not None


def _may_have_cuts(record: Record) -> bool:
    """Return False for most records, so that their values need not be located. Only YAML cuts texts."""
    # The text of a file with many records is long, and for that the cached search is quicker than `in`.
    if not record.keys and "#" not in record.text:
        return False
    return not record.is_strict and _has_hash_after_text(record.text)


def cut_off_ends(record: Record, data: object) -> dict[KeyPath, Cut]:
    """Find the unquoted values in a record's `data` whose end YAML drops as a comment.

    `gate #3` is read as `gate`, `12 #3` as a number, and `#3` alone as no value. All three are found.
    """
    if not _may_have_cuts(record):
        return {}
    text = record.text
    nodes = record.nodes()
    cuts = {}
    for keys, node in nodes.items():
        start, end = node.value
        dropped = _DROPPED_END.match(text, end)
        # Only an unquoted value can lose its end. After any other, `#` starts a real comment.
        if not dropped or node.block or text.startswith(_NOT_PLAIN_TEXT, start):
            continue
        container = nodes.get(keys[:-1])
        is_in_brackets = keys and container is not None and not container.block
        if is_in_brackets:
            continue
        value = value_at(data, keys)
        span = (start, dropped.end())
        # After a number, `#note` is a comment that lacks its space, and `#12` is not.
        goes_on_with_digit = dropped[0].removeprefix(" #")[:1].isdigit()
        if isinstance(value, str):
            cuts[keys] = Cut(span, value + dropped[0])
        elif start == end or (value is not ABSENT and goes_on_with_digit):
            cuts[keys] = Cut(span, text[start : dropped.end()].lstrip())
    return cuts


def cut_values(record: Record) -> dict[KeyPath, Cut]:
    """Find the texts among a record's fields that are cut short."""
    if not record.data:
        return {}
    cuts = cut_off_ends(record, record.data)
    return {keys: cut for keys, cut in cuts.items() if isinstance(value_at(record.data, keys), str)}
