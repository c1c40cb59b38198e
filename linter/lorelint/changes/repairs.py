"""Finds what is wrong in a record, and so open to repair whatever the rules' severities are."""

from lorelint.model import KeyPath
from lorelint.records.record import Record
from lorelint.records.references import references
from lorelint.records.units import Unit


def unknown_places(record: Record) -> set[KeyPath]:
    """Return the places of the fields that the record's schema does not know."""
    places = {fault.place.keys for fault in record.faults if fault.rule == "unknown-field"}
    places.discard(())  # The empty key path is the whole record, which is no field.
    return places


def invalid_places(record: Record, unit: Unit) -> set[KeyPath]:
    """Return the places of the known fields that are missing or invalid, or that name nothing."""
    places = {fault.place.keys for fault in record.faults if not fault.hides}
    for reference in references(record):
        if not reference.exists_in(unit.state):
            places.add(reference.keys)
    places.discard(())  # The empty key path is the whole record, which is no field.
    return places - unknown_places(record)
