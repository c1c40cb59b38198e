"""A record's fields for display, whichever ones its schema has, and whatever state they are in."""

import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from lorelint.documents.prose import visible
from lorelint.documents.values import value_at
from lorelint.model import KeyPath
from lorelint.packs.world.souls.blocks import BLOCKS, blocks
from lorelint.records.record import Record
from lorelint.site.survey import Memory, Owner
from lorelint.site.text import label, paragraphs

_USUAL_HEADINGS = re.compile(rf"\A\s*# .*|^## +(?:{'|'.join(BLOCKS)})[ \t]*$", re.MULTILINE | re.IGNORECASE)
_FILE_NAME = re.compile(r"([0-9][\w-]{,255}\.md)")
_HEADING_MARK = re.compile(r"\A#{1,6} ")


class Fact(NamedTuple):
    label: str
    value: object
    is_broken: bool


def facts(record: Record | None, under: KeyPath = (), shown: Collection[str] = ()) -> list[Fact]:
    """The fields under a key path. Those `shown` elsewhere are left out, unless they are not usable."""
    data = value_at(record.data, under) if record and record.data else None
    if record is None or not isinstance(data, dict):
        return []
    usable = record.get(*under) or {}
    found = []
    for key, value in data.items():
        if key in shown and key in usable:
            continue
        if isinstance(value, dict) and value:
            found += facts(record, (*under, key))
        else:
            found.append(Fact(label(key), value, record.is_spoiled(*under, key)))
    return found


def notes(owner: Owner) -> list[str]:
    """The free prose around a soul's blocks. Of a soul in pieces there is no telling what is prose."""
    soul = owner.soul
    if soul is None or not is_whole(soul):
        return []
    edges = [soul.body_start]
    for block in blocks(soul.text, soul.body_start):
        edges += [block.opening[0], block.end]
    edges.append(len(soul.text))
    prose = "\n".join(soul.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return [_HEADING_MARK.sub("", part) for part in paragraphs(_USUAL_HEADINGS.sub("", visible(prose)))]


def is_whole(record: Record) -> bool:
    """Whether every part of a file could be read as fields."""
    return all(fault.place.keys and fault.rule != "broken-soul" for fault in record.faults)


def linked(sentence: str, owner: Owner) -> list[str | Memory]:
    """Split a sentence into pieces, with the owner's memories in place of their file names."""
    pieces: list[str | Memory] = []
    for piece in _FILE_NAME.split(sentence):
        if _FILE_NAME.fullmatch(piece):
            pieces.append(owner.memory(piece) or "a memory that is not in this atlas")
        else:
            pieces.append(piece)
    return pieces


class Drift(NamedTuple):
    """A wound or a growth, and the memory that it cites if that exists."""

    kind: str
    entry: dict[str, Any]
    memory: Memory | None
    remarks: list[Fact]


def _drifts(owner: Owner) -> Iterator[Drift]:
    # A town's entries may hold any other keys, with values of any type.
    shown = ["event_ref", *(() if owner.folder.is_town else ("trait_affected", "drift_amount", "since_date"))]
    for kind, key in (("wound", "wounds"), ("growth", "growth")):
        for index, entry in enumerate(owner.get("lived", key) or ()):
            if entry is not None:
                remarks = facts(owner.soul, ("lived", key, index), shown)
                fields = {name: entry[name] for name in shown if name in entry}
                yield Drift(kind, fields, owner.memory(entry.get("event_ref")), remarks)


def drifts(owner: Owner) -> list[Drift]:
    """Oldest first."""
    return sorted(
        _drifts(owner), key=lambda drift: drift.entry.get("since_date") or drift.entry.get("event_ref") or ""
    )
