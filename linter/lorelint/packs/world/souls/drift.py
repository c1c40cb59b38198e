"""The rule `drift-mismatch`: whether a trait moved by as much as its wounds and growth add up to."""

from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from math import isclose

from lorelint.changes.comparison import Comparison
from lorelint.documents.layout import inline
from lorelint.model import Severity
from lorelint.packs.world.fading.schedule import clamped_sum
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


def _has_valid_drifts(soul: Record) -> bool:
    """Return whether all of a soul's wounds and growth are valid, so that they can be added up."""
    for name in DRIFT_LISTS:
        if soul.get("lived", name) is None or soul.is_invalid_at("lived", name):
            return False
    return not any(unknown_traits(soul))


def _has_its_causes(soul: Record, folder: Folder | None) -> bool:
    """Return whether each wound and growth names a memory that exists. Any other may yet be removed."""
    if folder is None:
        return False
    causes = [entry.get("event_ref") for _, entry in drifts(soul)]
    return all(cause is None or cause in folder.memory_names for cause in causes)


def _can_reach(start: float, end: float, steps: list[Decimal]) -> bool:
    """Return whether some order of the steps leads from `start` to `end`. Each step stops at 0 or 1."""
    up = float(sum(step for step in steps if step > 0))
    down = float(sum(step for step in steps if step < 0))
    # Rising first loses the most at 1, and so ends lowest. Falling first ends highest.
    lowest = clamped_sum(clamped_sum(start, up), down)
    highest = clamped_sum(clamped_sum(start, down), up)
    return lowest - _ROUNDING <= end <= highest + _ROUNDING


def _steps_by_amount(old_amounts: Iterable[Decimal], new_amounts: Iterable[Decimal]) -> list[Decimal]:
    """Return the amounts that were gained, and the opposite of those that were lost.

    Counted like this, a renamed memory moves nothing, and a wound that is gone takes its move back.
    """
    old_counts = Counter(old_amounts)
    new_counts = Counter(new_amounts)
    gained = list((new_counts - old_counts).elements())
    taken_back = [-amount for amount in (old_counts - new_counts).elements()]
    return gained + taken_back


def _mismatch(old: Record, new: Record, name: str) -> Problem | None:
    """Return the problem with one trait, if its wounds and growth do not explain its new value."""
    old_trait = traits(old).get(name, {})
    new_trait = traits(new)[name]
    old_value = old_trait.get("current")
    new_value = new_trait.get("current")
    if old_value is None or new_value is None or old_trait.get("seed") != new_trait.get("seed"):
        return None
    old_amounts = drift_amounts(old, name)
    new_amounts = drift_amounts(new, name)
    # A trait that no wound or growth names is left to `unexplained-drift`.
    if not new_amounts:
        return None

    steps = _steps_by_amount(old_amounts.values(), new_amounts.values())
    # Counted by their memories, the steps leave out any edit to an old entry's amount.
    steps_by_cause = [amount for cause, amount in new_amounts.items() if cause not in old_amounts]
    if _can_reach(old_value, new_value, steps) or _can_reach(old_value, new_value, steps_by_cause):
        return None
    # A wound may be written down late, or the value put right, for a move that belongs to an earlier change.
    from_seed = clamped_sum(new_trait.get("seed", old_value), float(sum(new_amounts.values())))
    is_catching_up = new_value == old_value or not steps
    if is_catching_up and isclose(new_value, from_seed, abs_tol=_ROUNDING):
        return None
    return _mismatch_problem(name, old_value, new_value, steps)


def _mismatch_problem(name: str, old_value: float, new_value: float, steps: list[Decimal]) -> Problem:
    """Return the problem of a trait whose move is not the sum of its steps, with the value that would be."""
    total = float(sum(steps))
    move = f"moves from {inline(old_value)} to {inline(new_value)}"
    if new_value == old_value:
        move = f"stays at {inline(old_value)}"
    cause = "it has no new wound or growth"
    if steps:
        cause = f"its new wounds and growth add up to {total:+g}"
    return Problem(
        at("lived", "traits", name, "current"),
        f"{quoted(name)} {move}, but {cause}",
        f"Write `current: {inline(clamped_sum(old_value, total))}`, "
        "or add a wound or a growth for the difference.",
        offending=f"{old_value} {new_value}",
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
        if not file.versions:
            continue
        old, new, _ = file.versions
        if is_placeholder(old) or not _has_valid_drifts(old) or not _has_valid_drifts(new):
            continue
        folder = World.of(comparison.change.head_under_base_settings).folder_of(new.path)
        if not _has_its_causes(new, folder):
            continue
        for name in traits(new):
            problem = _mismatch(old, new, name)
            if problem:
                yield Breach(new, problem)
