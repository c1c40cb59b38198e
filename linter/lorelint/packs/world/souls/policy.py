"""What may happen to a published soul, an NPC's or a town's."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from lorelint.changes.differences import AllowedEdits, Difference, differences, is_same
from lorelint.changes.following import is_deleted_by_amendment
from lorelint.changes.growth import survives
from lorelint.changes.losses import FieldChanged, ItemLost, Loss, Unreadable
from lorelint.changes.policies.policy import lengthened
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
_MARK = regex(r"""generated["']?\s*:\s*true""", re.IGNORECASE)


def _traits(soul: Record) -> dict[str, Any]:
    traits = value_at(soul.data, _TRAITS)
    return {composed(k): v for k, v in traits.items() if not is_own(k)} if isinstance(traits, dict) else {}


def _fixed(soul: Record) -> object:
    seeds = {name: value_at(trait, ("seed",)) for name, trait in _traits(soul).items()}
    return value_at(soul.data, ("core",)), seeds


def _seeds(old: Record, new: Record, allowed_edits: AllowedEdits) -> Iterator[Difference]:
    was, now = _traits(old), _traits(new)
    # A required trait that was missing may have been there under a misspelled name.
    respelled = [
        value_at(now[name], ("seed",))
        for name in now
        if (*_TRAITS, name) in allowed_edits.repairable and name not in was
    ]
    for name, trait in was.items():
        keys, seed = (*_TRAITS, name, "seed"), value_at(trait, ("seed",))
        if seed is ABSENT or any(keys[:length] in allowed_edits.repairable for length in (3, 4)):
            continue
        if name not in now and seed in respelled:
            respelled.remove(seed)
        elif not is_same(seed, later := value_at(now, (name, "seed"))):
            yield Difference(keys, seed, later)


class SoulPolicy(FolderPolicy):
    """A soul lives on, so only its core and its seeds are fixed, and its time does not run backward."""

    returning_lists = tuple(("lived", name) for name in DRIFT_LISTS)

    def is_draft(self, old: Record) -> bool:
        return is_placeholder(self.parts(old)[0])

    def parts(self, record: Record) -> list[Record]:
        """One soul with all that can be read, even beside a merge conflict or broken front matter."""
        if not record.has_fault("invalid-yaml", "broken-front-matter"):
            return [record]
        # Blunted markers spoil only the part that they stand in.
        text = record.text.replace("<<<<<<<", "<<<<<< ").replace(">>>>>>>", ">>>>>> ")
        return [recovered(self.change.base.config.reader(record.kind), record, text)]

    def doubts(self, record: Record, unit: Unit) -> dict[KeyPath, str]:
        places = [each.keys for each in references(record) if not each.exists_in(unit.state)]
        if record.kind.name == "soul":
            places += (keys for keys, _ in unknown_traits(record))
        return super().doubts(record, unit) | dict.fromkeys(places, "dangling")

    def losses(self, file: File, both: Versions) -> Iterator[Loss]:
        if not is_placeholder(old := self.parts(both.old)[0]):
            yield from self._rewritten(old, self.parts(both.new)[0])
            yield from () if self.before.is_town else self._rewound(old, both.new)

    def _rewritten(self, old: Record, new: Record) -> Iterator[Loss]:
        was, now = old.data or {}, new.data or {}
        if is_placeholder(new) and (old.region_of(("generated",)) or not _MARK.search(old.text)):
            yield FieldChanged(old, new, Difference(("generated",), was.get("generated", ABSENT), True))
        if "core" in was and "core" not in now:
            yield Unreadable(old, new, ("core",), was["core"])
            return
        if repr(_fixed(old)) == repr(_fixed(new)) and not cut_values(new):
            return  # The usual case, and working out the leeway lists the NPC's memories.
        allowed_edits = self.allowed_edits(old, new)
        for difference in (
            differences(was["core"], now["core"], allowed_edits, ("core",)) if "core" in was else ()
        ):
            yield FieldChanged(old, new, difference)
        yield from (
            FieldChanged(old, new, each)
            for each in lengthened(old, new, allowed_edits)
            if each.keys[0] == "core"
        )
        seeds = list(_seeds(old, new, allowed_edits))
        if seeds and not _traits(new):
            yield Unreadable(old, new, _TRAITS, {keys[2]: seed for keys, seed, _ in seeds})
        else:
            yield from (FieldChanged(old, new, difference) for difference in seeds)

    def _rewound(self, old: Record, new: Record) -> Iterator[Loss]:
        if value_at(old.data, ("alive",)) is False and value_at(new.data, ("alive",)) is True:
            yield FieldChanged(old, new, Difference(("alive",), False, True))
        was, now = old.get("last_simulated"), new.get("last_simulated")
        if was and now and now < was:
            yield FieldChanged(old, new, Difference(("last_simulated",), was, now))
        if survives(*(((keys[1], repr(each)) for keys, each in drifts(soul)) for soul in (old, new))):
            return
        left = Counter(
            (keys[1], each.get("event_ref"), each.get("trait_affected")) for keys, each in drifts(new)
        )
        amended = {found.value for found in references(old) if is_deleted_by_amendment(found, self.change)}
        for keys, entry in drifts(old) if new.get("lived") is not None else ():
            cause, trait = entry.get("event_ref"), entry.get("trait_affected")
            if cause in self.before.memory_names and trait in _traits(old) and cause not in amended:
                names = (*self.change.values_now(EVENT, cause, old.path), cause)
                if name := next((name for name in names if left[keys[1], name, trait]), None):
                    left[keys[1], name, trait] -= 1
                else:
                    yield ItemLost(old, new, keys[:2], entry, int(keys[2]))
