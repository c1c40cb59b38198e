"""The values that a file should have once two branches' changes to it are merged.

Values are merged in their `keyed` form, in which a list that merges item by item is a mapping.
"""

from collections import Counter
from typing import Any

from lorelint.changes.differences import is_same
from lorelint.changes.merging.sides import Sides
from lorelint.documents.values import ABSENT
from lorelint.model import KeyPath
from lorelint.records.kinds import Kind
from lorelint.records.record import Record

CONFLICT = object()
"""Stands where a person must choose."""


class MergeRules:
    """Says how the values of one kind of file merge: field by field. A pack's subclass knows more."""

    itemized_lists: tuple[KeyPath, ...] = ()
    """The lists that merge item by item. Any other list is one value."""

    def __init__(self, kind: Kind) -> None:
        self.kind = kind

    def item_name(self, item: Any) -> str:
        """Return what an item of a list is known by in every version. New items are sorted by it."""
        return repr(item)

    def labels(self, holder: dict[str, Any] | list[Any]) -> list[str]:
        """Return a label for each member of a mapping or a list. Items with one name are numbered.

        For example, two items named `a` get the labels `a 1` and `a 2`.
        """
        if isinstance(holder, dict):
            return list(holder)
        counts: Counter[str] = Counter()
        labels = []
        for item in holder:
            name = self.item_name(item)
            counts[name] += 1
            labels.append(f"{name} {counts[name]}")
        return labels

    def keyed(self, value: Any, keys: KeyPath = ()) -> Any:
        """Return the value at a key path, with each itemized list in it as a mapping from its labels."""
        if isinstance(value, dict):
            return {key: self.keyed(inner, (*keys, key)) for key, inner in value.items()}
        if isinstance(value, list) and keys in self.itemized_lists:
            return dict(zip(self.labels(value), value, strict=True))
        return value

    def base_values(self, records: Sides[Record]) -> Any:
        """Return the values from which both sides started. A file that both have added has none."""
        return records.base.data

    def merged_values(self, records: Sides[Record]) -> dict[str, Any]:
        """Return the keyed fields of the merged file, with `CONFLICT` wherever the sides disagree."""
        base = self.keyed(self.base_values(records))
        merged: dict[str, Any] = _merged(base, self.keyed(records.ours.data), self.keyed(records.theirs.data))
        return merged


def _merged(base: Any, ours: Any, theirs: Any) -> Any:
    """Merge three keyed values. A change on one side stands.

    So does a removal, since a cherry-pick's base has items that our side never had.
    """
    if isinstance(ours, dict) and isinstance(theirs, dict):
        if not isinstance(base, dict):
            base = {}
        merged = {}
        for key in ours | theirs:
            value = _merged(base.get(key, ABSENT), ours.get(key, ABSENT), theirs.get(key, ABSENT))
            if value is not ABSENT:
                merged[key] = value
        return merged
    if is_same(base, ours):
        return theirs
    if is_same(base, theirs) or is_same(ours, theirs):
        return ours
    return CONFLICT


def agrees(wanted: Any, value: Any) -> bool:
    """Return whether a value equals the `wanted` one. Anything is accepted where that is `CONFLICT`."""
    if isinstance(wanted, dict) and isinstance(value, dict):
        return all(agrees(wanted.get(key, ABSENT), value.get(key, ABSENT)) for key in wanted | value)
    return wanted is CONFLICT or is_same(wanted, value)


def common_values(one: Any, other: Any) -> Any:
    """Return what two results of a merge agree on, with `CONFLICT` wherever they differ."""
    if isinstance(one, dict) and isinstance(other, dict):
        return {key: common_values(one.get(key, ABSENT), other.get(key, ABSENT)) for key in one | other}
    if one is CONFLICT or other is CONFLICT or not is_same(one, other):
        return CONFLICT
    return one
