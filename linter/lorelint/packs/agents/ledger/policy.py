"""What may happen to a published ledger."""

from collections.abc import Hashable

from lorelint.changes.change import Change
from lorelint.changes.differences import AllowedEdits, canonical
from lorelint.changes.lines import raw_lines
from lorelint.changes.policies.policy import LogPolicy
from lorelint.model import Finding, KeyPath
from lorelint.packs.agents.ledger.entries import constraint_key
from lorelint.packs.agents.ledger.unit import Ledger, content_key
from lorelint.records.record import File, Record
from lorelint.records.units import Unit
from lorelint.sources.snapshot import Entry


class LedgerPolicy(LogPolicy):
    """An entry may also be repaired where it contradicts itself or repeats another."""

    before: Ledger

    def __init__(self, change: Change, before: Unit, after: Unit) -> None:
        super().__init__(change, before, after)
        self._relearned_lines: dict[File, set[int]] = {}

    def repairable_places(self, entry: Record) -> set[KeyPath]:
        """Add an entry's contradicting constraints, and the field that shows it to be a repeat."""
        places = super().repairable_places(entry) | _contradictions(entry)
        repeat = self.before.repeats.get(entry.line)
        if repeat:
            places.add((repeat.field,))
        return places

    def allowed_edits(self, old: Record, new: Record) -> AllowedEdits:
        """Let `content_hash` change too where the outcome or the learnings may be repaired."""
        allowed = super().allowed_edits(old, new)
        places = self.repairable_places(old)
        fields_at_fault = {keys[0] for keys in (*places, *allowed.unknown)}
        if fields_at_fault & {"outcome", "learnings"}:
            places.add(("content_hash",))  # It is worked out from those two.
        return allowed._replace(repairable=places)

    def duplicate_key(self, entry: Record) -> Hashable | None:
        """Return a key for the outcome and learnings. Without learnings, any part of the entry may matter."""
        data = entry.data or {}
        if "learning" in data or "learnings" in data:
            return content_key(data)
        return canonical(data)

    def excuses_clash(self, file: File, clash: Finding) -> bool:
        """Let a lesson come back though the base has it: an agent whose ledger was emptied relearns it."""
        if clash.rule != "duplicate-entry" or clash.field != "timestamp":
            return False
        if file not in self._relearned_lines:
            self._relearned_lines[file] = _repeats_of_published_lines(self.change, file)
        return clash.line in self._relearned_lines[file]


def _repeats_of_published_lines(change: Change, file: File) -> set[int]:
    """Return the numbers of the lines in a head's ledger that repeat an entry which the base has."""
    if change.base.entry(file.path) is not Entry.FILE:
        return set()
    published = {line for _, line in raw_lines(change.base, file)}
    lines = dict(raw_lines(change.head, file))
    repeats = Ledger(change.head, file.path, [file]).repeats
    return {number for number, repeat in repeats.items() if lines[repeat.line] in published}


def _constraint_keys(entry: Record, name: str) -> dict[KeyPath, str]:
    """Return a key for each text in one of the lists under `learnings`, by its place."""
    keys_by_place: dict[KeyPath, str] = {}
    for index, text in enumerate(entry.get("learnings", name) or ()):
        if text:
            keys_by_place["learnings", name, index] = constraint_key(text)
    return keys_by_place


def _contradictions(entry: Record) -> set[KeyPath]:
    """Return the places of the constraints that an entry both demands and forbids."""
    demanded = _constraint_keys(entry, "MUST_DO")
    forbidden = _constraint_keys(entry, "MUST_NOT_DO")
    in_both = set(demanded.values()) & set(forbidden.values())
    return {place for place, key in (demanded | forbidden).items() if key in in_both}
