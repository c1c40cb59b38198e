"""What a soul's record holds."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from lorelint.documents.values import ABSENT, is_own, value_at
from lorelint.model import KeyPath
from lorelint.records.record import Record

DRIFT_LISTS = ("wounds", "growth")


def drifts(soul: Record) -> Iterator[tuple[KeyPath, dict[str, Any]]]:
    """Each wound and growth, with its valid fields."""
    for name in DRIFT_LISTS:
        for index, entry in enumerate(soul.get("lived", name) or ()):
            if entry is not None:
                yield ("lived", name, index), entry


def traits(soul: Record) -> dict[str, dict[str, Any]]:
    """Each trait, with its valid fields."""
    return {name: trait for name, trait in (soul.get("lived", "traits") or {}).items() if not is_own(name)}


def drift_amounts(soul: Record, trait: str) -> dict[tuple[object, ...], Decimal]:
    """How far each wound and growth moves a trait, by its list and its cause."""
    found: dict[tuple[object, ...], Decimal] = {}
    for keys, entry in drifts(soul):
        if entry.get("trait_affected") == trait and "drift_amount" in entry:
            key = keys[1], entry.get("event_ref")
            found[key] = found.get(key, 0) + Decimal(repr(entry["drift_amount"]))
    return found


def unknown_traits(soul: Record) -> Iterator[tuple[KeyPath, str]]:
    for keys, entry in drifts(soul) if soul.get("lived", "traits") is not None else ():
        trait = entry.get("trait_affected")
        if trait is None or soul.is_spoiled("lived", "traits", trait):
            continue
        # A trait that a project's schema retypes is not among the usable fields, but is there.
        if value_at(soul.data, ("lived", "traits", trait)) is ABSENT:
            yield (*keys, "trait_affected"), trait


def is_placeholder(soul: Record) -> bool:
    return soul.kind.name == "soul" and value_at(soul.data, ("generated",)) is True
