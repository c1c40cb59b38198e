"""A soul's or a memory's fields for display, whichever ones its schema has, and even if they are invalid."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from lorelint.documents.prose import visible
from lorelint.documents.values import value_at
from lorelint.model import KeyPath
from lorelint.packs.world.atlas.views import MemoryView, OwnerView
from lorelint.packs.world.souls.blocks import BLOCKS, blocks
from lorelint.records.record import Record
from lorelint.records.references import Reference, references
from lorelint.site.text import label, paragraphs

# A soul's title, and the headings above its blocks.
_USUAL_HEADINGS = re.compile(rf"\A\s*# .*|^## +(?:{'|'.join(BLOCKS)})[ \t]*$", re.MULTILINE | re.IGNORECASE)
_MEMORY_FILE_NAME = re.compile(r"([0-9][\w-]{,255}\.md)")
_HEADING_MARK = re.compile(r"\A#{1,6} ")
# The lists in a soul's `lived` block, with what one entry of each is called.
_DRIFT_LISTS = {"wounds": "wound", "growth": "growth"}


class Fact(NamedTuple):
    """A row in a table of fields."""

    label: str
    value: object
    is_invalid: bool
    references: list[Reference]
    """The names in it, if `[references]` says what they name."""


def _added_references(record: Record, keys: KeyPath) -> list[Reference]:
    """Return the references that the settings declare in a field, if they are all that it holds."""
    names = []
    for reference in references(record):
        if reference.spec.is_from_settings and reference.keys[: len(keys)] == keys:
            names.append(reference)
    value = value_at(record.data, keys)
    items = value if isinstance(value, list) else [value]
    if [reference.value for reference in names] != [str(item) for item in items]:
        return []
    return names


def subject_reference(memory: Record) -> Reference | None:
    """Return a memory's `subject` as a reference, if it has a valid one."""
    for reference in references(memory):
        if reference.keys == ("subject",):
            return reference
    return None


def facts(record: Record | None, under: KeyPath = (), shown: Collection[str] = ()) -> list[Fact]:
    """Return a row for each field under a key path, less the valid ones that are `shown` elsewhere."""
    if record is None or not record.data:
        return []
    data = value_at(record.data, under)
    if not isinstance(data, dict):
        return []
    valid_fields = record.get(*under) or {}
    rows = []
    for key, value in data.items():
        if key in shown and key in valid_fields:
            continue
        if isinstance(value, dict) and value:
            rows += facts(record, (*under, key))
        else:
            keys = (*under, key)
            rows.append(Fact(label(key), value, record.is_invalid_at(*keys), _added_references(record, keys)))
    return rows


def is_readable(soul: Record) -> bool:
    """Return whether every part of a soul could be parsed into fields."""
    # A fault with no keys is about more than one field's value.
    return all(fault.place.keys and fault.rule != "broken-soul" for fault in soul.faults)


def notes(owner: OwnerView) -> list[str]:
    """Return the paragraphs of free prose around a soul's blocks."""
    soul = owner.soul
    # In an unreadable soul, there is no telling the prose from the fields.
    if soul is None or not is_readable(soul):
        return []
    stretches = []
    position = soul.body_start
    for block in blocks(soul.text, soul.body_start):
        block_start, _ = block.opening
        stretches.append(soul.text[position:block_start])
        position = block.end
    stretches.append(soul.text[position:])
    prose = _USUAL_HEADINGS.sub("", visible("\n".join(stretches)))
    return [_HEADING_MARK.sub("", paragraph) for paragraph in paragraphs(prose)]


def split_at_memories(sentence: str, owner: OwnerView) -> list[str | MemoryView]:
    """Split a sentence into pieces, with the owner's memories in place of their file names."""
    pieces: list[str | MemoryView] = []
    for piece in _MEMORY_FILE_NAME.split(sentence):
        if _MEMORY_FILE_NAME.fullmatch(piece):
            pieces.append(owner.memory(piece) or "a memory that is not in this atlas")
        else:
            pieces.append(piece)
    return pieces


class DriftView(NamedTuple):
    """A wound or a growth: its usual fields, the memory that it cites if that is shown, and the rest."""

    kind: str
    entry: dict[str, Any]
    memory: MemoryView | None
    remarks: list[Fact]


def _date_of(drift: DriftView) -> str:
    # A memory's file name starts with its date.
    return str(drift.entry.get("since_date") or drift.entry.get("event_ref") or "")


def drifts(owner: OwnerView) -> list[DriftView]:
    """Return an owner's wounds and growth, oldest first."""
    usual_names = ["event_ref"]
    # A town's entries may hold any other keys, with values of any type.
    if not owner.folder.is_town:
        usual_names += ["trait_affected", "drift_amount", "since_date"]
    views = []
    for list_name, kind in _DRIFT_LISTS.items():
        for index, entry in enumerate(owner.get("lived", list_name) or ()):
            if entry is None:
                continue
            usual_fields = {name: entry[name] for name in usual_names if name in entry}
            remarks = facts(owner.soul, ("lived", list_name, index), usual_names)
            views.append(DriftView(kind, usual_fields, owner.memory(entry.get("event_ref")), remarks))
    return sorted(views, key=_date_of)
