"""Reads the parts of a soul's record: its traits, wounds and growth."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from lorelint.documents.values import ABSENT, is_own, value_at
from lorelint.model import KeyPath
from lorelint.records.record import Record

DRIFT_LISTS = ("wounds", "growth")


def drifts(soul: Record) -> Iterator[tuple[KeyPath, dict[str, Any]]]:
    """Yield the key path and the valid fields of each wound and growth."""
    for list_name in DRIFT_LISTS:
        for index, entry in enumerate(soul.get("lived", list_name) or ()):
            if entry is not None:
                yield ("lived", list_name, index), entry


def traits(soul: Record) -> dict[str, dict[str, Any]]:
    """Return the valid fields of each trait, by its name."""
    all_traits = soul.get("lived", "traits") or {}
    return {name: trait for name, trait in all_traits.items() if not is_own(name)}


def drift_amounts(soul: Record, trait: str) -> dict[tuple[object, ...], Decimal]:
    """Return how far the wounds and growth move a trait, by their list's name and their `event_ref`."""
    amounts: dict[tuple[object, ...], Decimal] = {}
    for keys, entry in drifts(soul):
        if entry.get("trait_affected") == trait and "drift_amount" in entry:
            _, list_name, _ = keys
            cause = (list_name, entry.get("event_ref"))
            amounts[cause] = amounts.get(cause, 0) + Decimal(repr(entry["drift_amount"]))
    return amounts


def unknown_traits(soul: Record) -> Iterator[tuple[KeyPath, str]]:
    """Yield the key path and the value of each `trait_affected` that names no trait of the soul."""
    if soul.get("lived", "traits") is None:
        return
    for keys, entry in drifts(soul):
        trait = entry.get("trait_affected")
        if trait is None or soul.is_invalid_at("lived", "traits", trait):
            continue
        # A trait that a project's schema retypes is not among the valid fields, but is there.
        if value_at(soul.data, ("lived", "traits", trait)) is ABSENT:
            yield (*keys, "trait_affected"), trait


def is_placeholder(soul: Record) -> bool:
    """Return whether a record is an NPC's soul that nobody has filled in yet."""
    return soul.kind.name == "soul" and value_at(soul.data, ("generated",)) is True
