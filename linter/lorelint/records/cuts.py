"""Unquoted texts whose end YAML takes for a comment: `keeper of gate #3`."""

from functools import lru_cache
from typing import NamedTuple

from lorelint.documents.values import ABSENT, value_at
from lorelint.model import KeyPath, Span
from lorelint.records.record import Record
from lorelint.regex import regex

_END = r" #(?![\s#]|lorelint:)"
_SUSPECT = regex(rf"{_END}(?<=[^\s\"']..)")
_DROPPED = regex(rf"{_END}.*?(?=[ \t]+#(?:\s|\Z|lorelint:)|[ \t]*(?:\n|\Z))")


class Cut(NamedTuple):
    """`span` is where the `whole` text stands, of which YAML reads only the start."""

    span: Span
    whole: str


@lru_cache(maxsize=4)  # The records of one file share its text, and history reads two versions in turn.
def _is_suspect(text: str) -> bool:
    return _SUSPECT.search(text) is not None


def cut_off_ends(record: Record, data: object) -> dict[KeyPath, Cut]:
    """Find the unquoted values of a record's `data` that go on with ` #`, even an empty one or a number."""
    text = record.text
    if not (record.keys or "#" in text) or record.is_strict or not _is_suspect(text):
        return {}
    found = {}
    nodes = record.nodes()
    for keys, node in nodes.items():
        start, end = node.value
        dropped = _DROPPED.match(text, end)
        if not dropped or node.block or text.startswith(tuple("\"'|>&*![{"), start):
            continue
        holder = nodes.get(keys[:-1])
        if keys and holder is not None and not holder.block:
            continue
        value = value_at(data, keys)
        if isinstance(value, str):
            found[keys] = Cut((start, dropped.end()), value + dropped[0])
        # After a number, `#note` is a comment that lacks its space, and `#12` is not.
        elif start == end or (value is not ABSENT and dropped[0][2:3].isdigit()):
            found[keys] = Cut((start, dropped.end()), text[start : dropped.end()].lstrip())
    return found


def cut_values(record: Record) -> dict[KeyPath, Cut]:
    """Find the texts among a record's fields that are cut short."""
    if not record.data:
        return {}
    cuts = cut_off_ends(record, record.data)
    return {keys: cut for keys, cut in cuts.items() if isinstance(value_at(record.data, keys), str)}
