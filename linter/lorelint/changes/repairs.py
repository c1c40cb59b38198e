"""What is wrong in a record, and so open to repair whatever the rules' severities are."""

from typing import TYPE_CHECKING

from lorelint.documents.text import composed
from lorelint.lore.names import DATED
from lorelint.model import KeyPath
from lorelint.records.record import Record
from lorelint.records.references import ORIGIN, Reference, references
from lorelint.records.units import Unit
from lorelint.sources.snapshot import within

if TYPE_CHECKING:
    from lorelint.changes.change import Change


def unknown_places(record: Record) -> set[KeyPath]:
    return {fault.place.keys for fault in record.faults if fault.rule == "unknown-field"} - {()}


def faulty_places(record: Record, unit: Unit) -> set[KeyPath]:
    """The fields that are missing or invalid, or that name nothing."""
    places = {fault.place.keys for fault in record.faults if not fault.hides}
    for reference in references(record):
        is_itself = reference.target is ORIGIN and reference.value == ORIGIN.value_of(composed(record.path))
        if is_itself or not reference.exists_in(unit.world):
            places.add(reference.keys)
    return places - unknown_places(record) - {()}


def is_deleted_by_amendment(reference: Reference, change: "Change") -> bool:
    """Tell whether a reference of the base names something that the change deletes with an amendment."""
    path = reference.path_in(change.base)
    if path is None:
        return False
    amended = (amendment.path for amendment in change.amendments if not amendment.to)
    if not any(within(amended_path, composed(path)) for amended_path in amended):
        return False
    names_now = change.values_now(reference.target, reference.value, reference.record.path)
    source = change.path_now(reference.record.path)
    return not any(reference.target.exists(name, source, change.head_as_base) for name in names_now)


def is_misdated(memory: Record, unit: Unit) -> bool:
    """Whether a memory's `date` contradicts the date that its file's name starts with."""
    named = memory.name[:10]
    return (
        bool(DATED.match(memory.name))
        and unit.world.is_date(named)
        and memory.get("date") not in (None, named)
    )
