"""A trait's move, held against its causes."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from math import isclose

from lorelint.changes.comparison import Comparison
from lorelint.documents.layout import inline
from lorelint.model import Severity
from lorelint.packs.world.fading.schedule import added
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.souls.fields import (
    DRIFT_LISTS,
    drift_amounts,
    drifts,
    is_placeholder,
    traits,
    unknown_traits,
)
from lorelint.records.record import Record
from lorelint.rules.rule import Breach, Problem, at, history_rule
from lorelint.wording import quoted

# An engine that adds in binary writes 0.30000000000000004.
_ROUNDING = 1e-6


def _is_countable(soul: Record) -> bool:
    is_sound = all(
        soul.get("lived", name) is not None and not soul.is_spoiled("lived", name) for name in DRIFT_LISTS
    )
    return is_sound and not any(unknown_traits(soul))


def _has_its_causes(soul: Record, folder: Folder | None) -> bool:
    """A wound that names no memory has its own error, and may yet be taken out."""
    named = (entry.get("event_ref") for _, entry in drifts(soul))
    return folder is not None and all(name is None or name in folder.memory_names for name in named)


def _can_reach(start: float, end: float, steps: list[Decimal]) -> bool:
    """Each step stops at 0 or 1, so near those the result depends on their order."""
    up, down = (float(sum(step for step in steps if step * sign > 0)) for sign in (1, -1))
    return added(added(start, up), down) - _ROUNDING <= end <= added(added(start, down), up) + _ROUNDING


def _mismatches(old: Record, new: Record) -> Iterator[Problem]:
    for name, trait in traits(new).items():
        earlier, before, after = traits(old).get(name, {}), drift_amounts(old, name), drift_amounts(new, name)
        was, now = earlier.get("current"), trait.get("current")
        if was is None or now is None or earlier.get("seed") != trait.get("seed") or not after:
            continue
        # By amount, a renamed memory moves nothing, and a wound that is gone takes its move back.
        olds, news = Counter(before.values()), Counter(after.values())
        steps = [*(news - olds).elements(), *(-amount for amount in (olds - news).elements())]
        if _can_reach(was, now, steps) or _can_reach(was, now, [after[key] for key in after.keys() - before]):
            continue
        total = float(sum(steps))
        # A wound may be written down late, or put right, for a move that was made before.
        whole = added(trait.get("seed", was), float(sum(after.values())))
        if isclose(now, whole, abs_tol=_ROUNDING) and (now == was or not steps):
            continue
        move = f"stays at {inline(was)}" if now == was else f"moves from {inline(was)} to {inline(now)}"
        cause = (
            f"its new wounds and growth add up to {total:+g}" if steps else "it has no new wound or growth"
        )
        yield Problem(
            at("lived", "traits", name, "current"),
            f"{quoted(name)} {move}, but {cause}",
            f"Write `current: {inline(added(was, total))}`, or add a wound or a growth for the difference.",
            offending=f"{was} {now}",
        )


@history_rule("drift-mismatch", Severity.WARNING)
def drift_mismatch(comparison: Comparison) -> Iterator[Breach]:
    """A trait moved by more or less than its new wounds and growth add up to.

    Each wound and growth moves its trait's `current` by its `drift_amount`, within 0 to 1. When the sum
    is off, it is often because a merge kept both writers' wounds, and only one writer's number. A trait
    that no wound or growth names is left to `unexplained-drift`.

    Write the `current` that the report gives, or add a wound or a growth for the difference.
    """
    for file in comparison.changed("soul"):
        if file.versions:
            old, new, _ = file.versions
            folder = World.of(comparison.change.head_as_base).folder_of(new.path)
            is_countable = _is_countable(old) and _is_countable(new) and _has_its_causes(new, folder)
            if is_countable and not is_placeholder(old):
                yield from (Breach(new, problem) for problem in _mismatches(old, new))
