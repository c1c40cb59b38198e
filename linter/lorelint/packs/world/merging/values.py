"""The values that a soul, a town or a memory should have once two branches' changes to it are merged."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from lorelint.changes.differences import is_same
from lorelint.documents.values import ABSENT, value_at
from lorelint.model import KeyPath
from lorelint.packs.world.fading.schedule import added, is_defining
from lorelint.packs.world.souls.fields import DRIFT_LISTS, drift_amounts, traits
from lorelint.records.record import Record
from lorelint.settings import Settings

CONFLICT = object()
"""Stands where a person must choose."""

_SETS: tuple[KeyPath, ...] = (("tags",), ("witnesses",), *(("lived", name) for name in DRIFT_LISTS))
_WINNERS = {"last_simulated": max, "recalled": max, "fade_date": min, "weight": max, "age": max}
_FADING = ("faded", "fade_date", "recalled", "weight")


def labels(collection: dict[str, Any] | list[Any]) -> list[str]:
    """What tells each member from the others, in any version of a file. Wounds sort by their day."""
    if isinstance(collection, dict):
        return list(collection)
    seen, found = Counter[str](), []
    for item in collection:
        is_drift = isinstance(item, dict) and "event_ref" in item
        name = repr((item["event_ref"], item.get("trait_affected")) if is_drift else item)
        seen[name] += 1
        found.append(f"{name} {seen[name]}")
    return found


def keyed(value: Any, keys: KeyPath = ()) -> Any:
    """The value, with each list that merges item by item as a mapping from its labels."""
    if isinstance(value, dict):
        return {key: keyed(item, (*keys, key)) for key, item in value.items()}
    return (
        dict(zip(labels(value), value, strict=True)) if keys in _SETS and isinstance(value, list) else value
    )


def agrees(wanted: Any, value: Any) -> bool:
    """Whether a keyed value is the wanted one, wherever that is decided."""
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


def _plain(base: Any, ours: Any, theirs: Any) -> Any:
    """A change on one side stands. So does a removal: a cherry-pick's base has items that we never had."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        versions = (base if isinstance(base, dict) else {}, ours, theirs)
        merged = {key: _plain(*(each.get(key, ABSENT) for each in versions)) for key in ours | theirs}
        return {key: value for key, value in merged.items() if value is not ABSENT}
    if is_same(base, ours):
        return theirs
    return ours if is_same(base, theirs) or is_same(ours, theirs) else CONFLICT


def _current(name: str, *souls: Record) -> object:
    """Where a trait stands after both sides' moves. `ABSENT` if there are not two moves to add up."""
    base, ours, theirs = (traits(soul).get(name, {}) for soul in souls)
    was, *now = (drift_amounts(soul, name) for soul in souls)
    start = base.get("current") if base else ours.get("seed")
    ends: list[Any] = [ours.get("current"), theirs.get("current")]
    if start is None or None in ends:
        return ABSENT
    dues = (added(start, float(sum(amounts.values()) - sum(was.values()))) for amounts in now)
    if any(end == start != due for end, due in zip(ends, dues, strict=True)):
        return ABSENT  # One side has not made the move that its wounds call for.
    if base.get("seed") not in (ours.get("seed"), theirs.get("seed")) and (base or now[0] == now[1]):
        return ABSENT  # Both wrote the trait afresh.
    shared = [key for key in was | now[0] if was.get(key) not in (now[0].get(key), now[1].get(key))]
    # A cause of two sizes is a conflict, and the very same work on both sides is done once.
    is_same_work = now[0] == now[1] and ends[0] == ends[1]
    if is_same_work or any(now[0].get(key) != now[1].get(key) for key in shared):
        return ABSENT
    counted_twice = sum((now[0].get(key, 0) - was.get(key, 0) for key in shared), Decimal())
    their_move = Decimal(repr(ends[1])) - Decimal(repr(added(start, float(counted_twice))))
    return added(ends[0], float(their_move))


def _is_fade_sound(fields: dict[str, Any]) -> bool:
    return "fade_date" in fields and fields.get("faded") is (fields["fade_date"] is not None)


def _disputed(merged: dict[str, Any], base: Record, sides: list[Record], settings: Settings) -> Iterator[str]:
    """The fields whose changes are each sound, but which the gate would refuse together."""

    def fixed(record: Record) -> object:
        seeds = {name: trait.get("seed") for name, trait in traits(record).items()}
        return [value_at(record.data, ("core",)), seeds, record.prose]

    drafts = [side for side in sides if side.get("generated")]
    if len(drafts) == 1 and not is_same(fixed(drafts[0]), fixed(base)) and not is_same(*map(fixed, sides)):
        yield "generated"
    if not all(_is_fade_sound(side.fields) and side.get("weight") is not None for side in sides):
        return
    is_open = any(merged.get(name) is CONFLICT for name in _FADING)
    if is_open or not _is_fade_sound(merged):
        yield from ("faded", "fade_date")
    elif merged["faded"]:
        # Weight that was gained by coming back would have no reason on a memory that stays faded.
        lighter = [side for side in sides if side.get("faded") and side.get("weight") < merged["weight"]]
        if any(
            is_defining(merged, settings) or side.get("recalled") != merged.get("recalled")
            for side in lighter
        ):
            yield from _FADING


def merged_values(base: Record, ours: Record, theirs: Record, settings: Settings) -> dict[str, Any]:
    """The `keyed` fields of the merged file, with `CONFLICT` wherever the sides disagree."""
    was = base.data
    if not base.text and _is_fade_sound(ours.fields) and _is_fade_sound(theirs.fields):
        was = {"faded": False, "fade_date": None}  # Both sides added it, and every memory starts out so.
    merged: dict[str, Any] = _plain(*map(keyed, (was, ours.data, theirs.data)))
    for name, winner in _WINNERS.items():
        if merged.get(name) is CONFLICT and None not in (values := (ours.get(name), theirs.get(name))):
            merged[name] = winner(values)
    for name in traits(ours):
        if (current := _current(name, base, ours, theirs)) is not ABSENT:
            merged["lived"]["traits"][name]["current"] = current
    for name in list(_disputed(merged, base, [ours, theirs], settings)):
        if not is_same(value_at(ours.data, (name,)), value_at(theirs.data, (name,))):
            merged[name] = CONFLICT
    return merged
