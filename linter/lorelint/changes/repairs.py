"""What is wrong in a record, and so open to repair whatever the rules' severities are."""

from lorelint.documents.text import composed
from lorelint.model import KeyPath
from lorelint.packs.world.names import DATED
from lorelint.packs.world.references import ORIGIN
from lorelint.records.record import Record
from lorelint.records.references import references
from lorelint.records.units import Unit


def unknown_places(record: Record) -> set[KeyPath]:
    return {fault.place.keys for fault in record.faults if fault.rule == "unknown-field"} - {()}


def faulty_places(record: Record, unit: Unit) -> set[KeyPath]:
    """The fields that are missing or invalid, or that name nothing."""
    places = {fault.place.keys for fault in record.faults if not fault.hides}
    for reference in references(record):
        is_itself = reference.target is ORIGIN and reference.value == ORIGIN.value_of(composed(record.path))
        if is_itself or not reference.exists_in(unit.state):
            places.add(reference.keys)
    return places - unknown_places(record) - {()}


def is_misdated(memory: Record, unit: Unit) -> bool:
    """Whether a memory's `date` contradicts the date that its file's name starts with."""
    named = memory.name[:10]
    return (
        bool(DATED.match(memory.name))
        and unit.state.is_date(named)
        and memory.get("date") not in (None, named)
    )
