"""What may happen to a published soul, an NPC's or a town's."""

import re
from collections import Counter
from collections.abc import Iterator

from lorelint.changes.differences import AllowedEdits, Difference, differences, is_same
from lorelint.changes.following import is_deleted_by_amendment
from lorelint.changes.growth import survives
from lorelint.changes.losses import FieldChanged, ItemLost, Loss, Unreadable
from lorelint.changes.policies.policy import new_cut_off_ends
from lorelint.changes.versions import Versions
from lorelint.documents.text import composed
from lorelint.documents.values import ABSENT, is_own, value_at
from lorelint.model import KeyPath
from lorelint.packs.world.history.policy import FolderPolicy
from lorelint.packs.world.references import EVENT
from lorelint.packs.world.souls.fields import DRIFT_LISTS, drifts, is_placeholder, unknown_traits
from lorelint.records.cuts import cut_values
from lorelint.records.parts import recovered
from lorelint.records.record import File, Record
from lorelint.records.references import references
from lorelint.records.units import Unit
from lorelint.regex import regex

_TRAITS = ("lived", "traits")
# `generated: true`, as it may stand in a part of the file that cannot be read.
_PLACEHOLDER_MARK = regex(r"""generated["']?\s*:\s*true""", re.IGNORECASE)


class SoulPolicy(FolderPolicy):
    """A soul lives on, so only its core and its seeds are fixed, and its time does not run backward."""

    returning_lists = tuple(("lived", name) for name in DRIFT_LISTS)

    def is_draft(self, old: Record) -> bool:
        return is_placeholder(self.parts(old)[0])

    def parts(self, record: Record) -> list[Record]:
        """Return one soul with all that can be read, even beside a merge conflict or bad front matter."""
        if not record.has_fault("invalid-yaml", "broken-front-matter"):
            return [record]
        # A conflict's markers make the whole file unreadable. Shortened, they affect only their own block.
        text = record.text.replace("<<<<<<<", "<<<<<< ").replace(">>>>>>>", ">>>>>> ")
        return [recovered(self.reader(record.kind), record, text)]

    def doubts(self, record: Record, unit: Unit) -> dict[KeyPath, str]:
        """Return the places that no rule can rely on, including names of things that do not exist."""
        doubts = super().doubts(record, unit)
        for reference in references(record):
            if not reference.exists_in(unit.state):
                doubts[reference.keys] = "dangling"
        if record.kind.name == "soul":
            for keys, _ in unknown_traits(record):
                doubts[keys] = "dangling"
        return doubts

    def losses(self, file: File, both: Versions) -> Iterator[Loss]:
        """Yield the forbidden changes to a soul. A placeholder has none, since it may be rewritten."""
        old = self.parts(both.old)[0]
        if is_placeholder(old):
            return
        new = self.parts(both.new)[0]
        if _becomes_placeholder(old, new):
            old_mark = (old.data or {}).get("generated", ABSENT)
            yield FieldChanged(old, new, Difference(("generated",), old_mark, True))
        yield from self._core_and_seed_losses(old, new)
        if not self.before.is_town:
            yield from _time_reversals(old, both.new)
            yield from self._lost_drifts(old, both.new)

    def _core_and_seed_losses(self, old: Record, new: Record) -> Iterator[Loss]:
        """Yield the changes to what is written once: the `core`, and the `seed` of each trait."""
        old_core = value_at(old.data, ("core",))
        new_core = value_at(new.data, ("core",))
        if old_core is not ABSENT and new_core is ABSENT:
            yield Unreadable(old, new, ("core",), old_core)
            return
        # By `repr`, since to Python `True` is `1`.
        if repr((old_core, _seeds(old))) == repr((new_core, _seeds(new))) and not cut_values(new):
            return  # The usual case. Working out the allowed edits would list the NPC's memories.
        allowed = self.allowed_edits(old, new)
        if old_core is not ABSENT:
            for difference in differences(old_core, new_core, allowed, ("core",)):
                yield FieldChanged(old, new, difference)
        for difference in new_cut_off_ends(old, new, allowed):
            if difference.keys[0] == "core":
                yield FieldChanged(old, new, difference)
        changed_seeds = _changed_seeds(old, new, allowed)
        # No trait is left at all, which is reported once and not for each seed.
        if changed_seeds and not _seeds(new):
            lost_seeds = {name: difference.old for name, difference in changed_seeds.items()}
            yield Unreadable(old, new, _TRAITS, lost_seeds)
            return
        for difference in changed_seeds.values():
            yield FieldChanged(old, new, difference)

    def _lost_drifts(self, old: Record, new: Record) -> Iterator[ItemLost]:
        """Yield the wounds and growth that are gone, if they named a memory and a trait that existed."""
        if new.get("lived") is None or survives(_drift_texts(old), _drift_texts(new)):
            return
        # An entry is known by its list, its memory and its trait, so its other fields may be edited.
        unpaired: Counter[tuple[object, ...]] = Counter()
        for (_, list_name, _), drift in drifts(new):
            unpaired[list_name, drift.get("event_ref"), drift.get("trait_affected")] += 1
        deleted_causes = set()
        for reference in references(old):
            if is_deleted_by_amendment(reference, self.change):
                deleted_causes.add(reference.value)
        traits = _seeds(old)
        for (_, list_name, index), drift in drifts(old):
            cause = drift.get("event_ref")
            trait = drift.get("trait_affected")
            if cause not in self.before.memory_names or trait not in traits or cause in deleted_causes:
                continue
            # The entry survives if the new soul has it under its memory's new name, or its old one.
            for new_cause in [*self.change.values_after_renames(EVENT, cause, old.path), cause]:
                if unpaired[list_name, new_cause, trait]:
                    unpaired[list_name, new_cause, trait] -= 1
                    break
            else:
                yield ItemLost(old, new, ("lived", list_name), drift, int(index))


def _becomes_placeholder(old: Record, new: Record) -> bool:
    """Return whether a soul gains the mark that would let a later change rewrite all of it."""
    if not is_placeholder(new):
        return False
    # The mark is not new if it already stood in a part of the file that could not be parsed.
    was_mark_unreadable = not old.region_of(("generated",)) and _PLACEHOLDER_MARK.search(old.text)
    return not was_mark_unreadable


def _seeds(soul: Record) -> dict[str, object]:
    """Return the seed of each of a soul's traits, which may be `ABSENT`, by the trait's name."""
    traits = value_at(soul.data, _TRAITS)
    if not isinstance(traits, dict):
        return {}
    return {composed(name): value_at(trait, ("seed",)) for name, trait in traits.items() if not is_own(name)}


def _changed_seeds(old: Record, new: Record, allowed: AllowedEdits) -> dict[str, Difference]:
    """Return the edit to each valid seed that was changed or removed, by its trait's name."""
    old_seeds = _seeds(old)
    new_seeds = _seeds(new)
    # A required trait that was missing may have been there under a misspelled name.
    respelled_seeds = []
    for name, seed in new_seeds.items():
        if name not in old_seeds and (*_TRAITS, name) in allowed.repairable:
            respelled_seeds.append(seed)
    changed = {}
    for name, old_seed in old_seeds.items():
        trait_keys = (*_TRAITS, name)
        seed_keys = (*trait_keys, "seed")
        if old_seed is ABSENT or trait_keys in allowed.repairable or seed_keys in allowed.repairable:
            continue
        new_seed = new_seeds.get(name, ABSENT)
        if name not in new_seeds and old_seed in respelled_seeds:
            respelled_seeds.remove(old_seed)
        elif not is_same(old_seed, new_seed):
            changed[name] = Difference(seed_keys, old_seed, new_seed)
    return changed


def _time_reversals(old: Record, new: Record) -> Iterator[FieldChanged]:
    """Yield the edits that bring a dead NPC back, or turn back their `last_simulated`."""
    if value_at(old.data, ("alive",)) is False and value_at(new.data, ("alive",)) is True:
        yield FieldChanged(old, new, Difference(("alive",), False, True))
    old_date = old.get("last_simulated")
    new_date = new.get("last_simulated")
    if old_date and new_date and new_date < old_date:
        yield FieldChanged(old, new, Difference(("last_simulated",), old_date, new_date))


def _drift_texts(soul: Record) -> list[str]:
    """Return each wound and growth as a text that starts with the name of its list."""
    return [f"{list_name} {drift!r}" for (_, list_name, _), drift in drifts(soul)]
