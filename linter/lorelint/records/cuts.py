"""Unquoted texts whose end YAML takes for a comment: `keeper of gate #3`."""

from functools import lru_cache
from typing import NamedTuple

from lorelint.documents.values import value_at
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


def cut_values(record: Record) -> dict[KeyPath, Cut]:
    text = record.text
    if not (record.keys or "#" in text) or record.is_strict or not record.data or not _is_suspect(text):
        return {}
    found, nodes = {}, record.nodes()
    for keys, node in nodes.items():
        (start, end), value = node.value, value_at(record.data, keys)
        is_unquoted = isinstance(value, str) and start < end and text[start] not in "\"'|>&*!"
        if is_unquoted and (dropped := _DROPPED.match(text, end)):
            holder = nodes.get(keys[:-1])
            if holder is None or holder.block:
                found[keys] = Cut((start, dropped.end()), f"{value}{dropped[0]}")
    return found
