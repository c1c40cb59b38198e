"""What is wrong in a record, and so open to repair whatever the rules' severities are."""

from collections.abc import Callable, Mapping

from lorelint.changes.differences import Leeway
from lorelint.lore.names import DATED
from lorelint.model import KeyPath
from lorelint.records.record import Record
from lorelint.records.units import Unit
from lorelint.rules.collections.references import dangling_reference
from lorelint.rules.memories.fields import dangling_origin, unknown_npc

_REFERENCES = (unknown_npc, dangling_origin, dangling_reference)


def unknown_places(record: Record) -> set[KeyPath]:
    return {fault.place.keys for fault in record.faults if fault.rule == "unknown-field"} - {()}


def faulty_places(record: Record, unit: Unit) -> set[KeyPath]:
    """The fields that are missing or invalid, or that name nothing."""
    places = {fault.place.keys for fault in record.faults if not fault.hides}
    for rule in _REFERENCES:
        if record.kind.name in rule.on and all(name in record.fields for name in rule.reads):
            places.update(problem.place.keys for problem in rule.check(record, unit))
    return places - unknown_places(record) - {()}


def is_misdated(memory: Record, unit: Unit) -> bool:
    """Whether a memory's `date` contradicts the date that its file's name starts with."""
    named = memory.name[:10]
    return (
        bool(DATED.match(memory.name))
        and unit.world.is_date(named)
        and memory.get("date") not in (None, named)
    )


def leeway(
    old: Record,
    new: Record,
    units: tuple[Unit, Unit],
    followed: Mapping[KeyPath, object] = {},
    is_mutable: Callable[[KeyPath], bool] = lambda _: False,
) -> Leeway:
    """What may differ between two versions of a record. `units` hold the old and the new one."""
    schema = units[0].world.config.reader(old.kind).schema
    return Leeway(
        faulty=faulty_places(old, units[0]),
        unknown=unknown_places(old),
        spoiled=faulty_places(new, units[1]) | unknown_places(new),
        followed=followed,
        is_mutable=is_mutable,
        accepts=schema.accepts if schema else lambda *_: True,
    )
