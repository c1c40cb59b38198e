"""How the values of a soul, a town or a memory merge, where both branches have changed them."""

from decimal import Decimal
from pathlib import Path
from typing import Any

from lorelint.changes.differences import is_same
from lorelint.changes.merging.sides import Sides
from lorelint.changes.merging.values import CONFLICT, MergeRules
from lorelint.documents.values import value_at
from lorelint.packs.world.fading.schedule import clamped_sum, is_defining
from lorelint.packs.world.kinds import MEMORY, SOUL, TOWN, TOWN_MEMORY
from lorelint.packs.world.souls.fields import DRIFT_LISTS, drift_amounts, traits
from lorelint.records.kinds import Kind
from lorelint.records.record import Record
from lorelint.settings import Settings

_WINNERS = {"last_simulated": max, "recalled": max, "fade_date": min, "weight": max, "age": max}
"""For each field that both sides may change, what chooses between their values."""
_FADE_FIELDS = ("faded", "fade_date", "recalled", "weight")


def merge_rules(path: Path, settings: Settings) -> MergeRules | None:
    """Return the rules for a soul, a town or a memory. Only the path tells, as the file may not exist."""
    if path.parent.name == "memories" and path.parent.parent.name == "environment":
        return WorldMergeRules(TOWN_MEMORY, settings)
    if path.parent.name == "memories":
        return WorldMergeRules(MEMORY, settings)
    if path.name == "soul.md":
        return WorldMergeRules(SOUL, settings)
    if path.name == "town.md":
        return WorldMergeRules(TOWN, settings)
    return None


class WorldMergeRules(MergeRules):
    itemized_lists = (
        ("tags",),
        ("witnesses",),
        ("onlookers",),
        ("lived", "tendencies"),
        *(("lived", name) for name in DRIFT_LISTS),
    )

    def __init__(self, kind: Kind, settings: Settings) -> None:
        super().__init__(kind)
        self._settings = settings

    def item_name(self, item: Any) -> str:
        """Name a wound or growth by its memory and its trait, so that new ones are sorted by day."""
        if isinstance(item, dict) and "event_ref" in item:
            return repr((item["event_ref"], item.get("trait_affected")))
        return super().item_name(item)

    def base_values(self, records: Sides[Record]) -> Any:
        is_added_twice = not records.base.text
        if is_added_twice and _is_fade_valid(records.ours.fields) and _is_fade_valid(records.theirs.fields):
            return {"faded": False, "fade_date": None}  # Every memory starts out so.
        return super().base_values(records)

    def merged_values(self, records: Sides[Record]) -> dict[str, Any]:
        merged = super().merged_values(records)
        for name, choose in _WINNERS.items():
            values = [records.ours.get(name), records.theirs.get(name)]
            if merged.get(name) is CONFLICT and None not in values:
                merged[name] = choose(values)
        for name in traits(records.ours):
            current = _after_both_moves(name, records)
            if current is not None:
                merged["lived"]["traits"][name]["current"] = current
        # Each side's change to these is valid, but the gate would refuse the two together.
        disputed = list(self._disputed_fade_fields(merged, records))
        if _is_draft_disputed(records):
            disputed.append("generated")
        for name in disputed:
            if not is_same(value_at(records.ours.data, (name,)), value_at(records.theirs.data, (name,))):
                merged[name] = CONFLICT
        return merged

    def _disputed_fade_fields(self, merged: dict[str, Any], records: Sides[Record]) -> tuple[str, ...]:
        """Return the fields of a memory's fading that do not fit together once they are merged."""
        sides = (records.ours, records.theirs)
        if not all(_is_fade_valid(side.fields) and side.get("weight") is not None for side in sides):
            return ()
        if any(merged.get(name) is CONFLICT for name in _FADE_FIELDS) or not _is_fade_valid(merged):
            return ("faded", "fade_date")
        for side in sides:
            # Weight that was gained by coming back would have no reason on a memory that stays faded.
            gains_weight = merged["faded"] and side.get("faded") and side.get("weight") < merged["weight"]
            was_recalled = side.get("recalled") != merged.get("recalled")
            if gains_weight and (was_recalled or is_defining(merged, self._settings)):
                return _FADE_FIELDS
        return ()


def _is_fade_valid(fields: dict[str, Any]) -> bool:
    """Return whether a memory has a `fade_date` if it is `faded`, and a null there if it is not."""
    return "fade_date" in fields and fields.get("faded") is (fields["fade_date"] is not None)


def _fixed_once_published(record: Record) -> object:
    """Return the parts of a soul or a memory that only a draft may change."""
    seeds = {name: trait.get("seed") for name, trait in traits(record).items()}
    return [value_at(record.data, ("core",)), seeds, record.prose]


def _is_draft_disputed(records: Sides[Record]) -> bool:
    """Return whether one side has rewritten a draft that the other has made final with other words."""
    drafts = [side for side in (records.ours, records.theirs) if side.get("generated")]
    if len(drafts) != 1 or is_same(_fixed_once_published(drafts[0]), _fixed_once_published(records.base)):
        return False
    return not is_same(_fixed_once_published(records.ours), _fixed_once_published(records.theirs))


def _after_both_moves(name: str, souls: Sides[Record]) -> float | None:
    """Return where a trait stands after both sides' moves, or None if there are not two moves to add up."""
    base, ours, theirs = (traits(soul).get(name, {}) for soul in souls)
    amounts = Sides(*(drift_amounts(soul, name) for soul in souls))
    start = base.get("current") if base else ours.get("seed")
    our_end = ours.get("current")
    their_end = theirs.get("current")
    if start is None or our_end is None or their_end is None:
        return None
    for end, side_amounts in ((our_end, amounts.ours), (their_end, amounts.theirs)):
        due = clamped_sum(start, float(sum(side_amounts.values()) - sum(amounts.base.values())))
        if end == start != due:
            return None  # This side has not made the move that its wounds call for.
    has_same_causes = amounts.ours == amounts.theirs
    if base.get("seed") not in (ours.get("seed"), theirs.get("seed")) and (base or has_same_causes):
        return None  # Both sides wrote the trait afresh.
    if has_same_causes and our_end == their_end:
        return None  # The very same work on both sides is done once.
    counted_twice = _shared_amount(amounts)
    if counted_twice is None:
        return None
    their_move = Decimal(repr(their_end)) - Decimal(repr(clamped_sum(start, float(counted_twice))))
    return clamped_sum(our_end, float(their_move))


def _shared_amount(amounts: Sides[dict[tuple[object, ...], Decimal]]) -> Decimal | None:
    """Return how far both sides moved a trait for the same causes, or None if they gave one two sizes."""
    total = Decimal()
    for cause in amounts.base | amounts.ours:
        base, ours, theirs = (side.get(cause) for side in amounts)
        if base in (ours, theirs):
            continue
        if ours != theirs:
            return None
        total += (ours or 0) - (base or 0)
    return total
