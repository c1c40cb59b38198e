"""What may happen to a ledger, and to the log of amendments."""

from collections.abc import Hashable
from functools import cached_property

from lorelint.changes.differences import AllowedEdits, canonical
from lorelint.changes.lines import raw_lines
from lorelint.changes.policies.policy import LogPolicy
from lorelint.model import Finding, KeyPath
from lorelint.packs.agents.ledger.entries import constraint_key
from lorelint.packs.agents.ledger.unit import Ledger, content_key
from lorelint.records.record import File, Record
from lorelint.sources.snapshot import Entry


def _contradictions(entry: Record) -> set[KeyPath]:
    def constraints(name: str) -> dict[KeyPath, str]:
        texts = enumerate(entry.get("learnings", name) or ())
        return {("learnings", name, index): constraint_key(text) for index, text in texts if text}

    demanded, forbidden = constraints("MUST_DO"), constraints("MUST_NOT_DO")
    both = set(demanded.values()) & set(forbidden.values())
    return {keys for keys, text in (demanded | forbidden).items() if text in both}


class LedgerPolicy(LogPolicy):
    before: Ledger

    def open_places(self, entry: Record) -> set[KeyPath]:
        places = super().open_places(entry) | _contradictions(entry)
        repeat = self.before.repeats.get(entry.line)
        return places | {(repeat.field,)} if repeat else places

    def allowed_edits(self, old: Record, new: Record) -> AllowedEdits:
        allowed_edits, places = super().allowed_edits(old, new), self.open_places(old)
        if any(keys[0] in ("outcome", "learnings") for keys in (*places, *allowed_edits.unknown)):
            places.add(("content_hash",))
        return allowed_edits._replace(repairable=places)

    def duplicate_key(self, entry: Record) -> Hashable | None:
        """Its outcome and learnings. Without learnings, there is no telling which part matters."""
        data = entry.data or {}
        return content_key(data) if data.keys() & {"learning", "learnings"} else canonical(data)

    def excuses_clash(self, file: File, clash: Finding) -> bool:
        """Let a lesson come back though the base repeats it: an agent whose ledger was emptied relearns."""
        if clash.rule != "duplicate-entry" or clash.field != "timestamp":
            return False
        return clash.line in self._repeats_of_published_lines

    @cached_property
    def _repeats_of_published_lines(self) -> set[int]:
        """Return the numbers of the head's lines that repeat an entry which the base has."""
        base = self.change.base
        head = self.change.head
        file = head.file(self.after.path)
        if file is None or base.entry(self.before.path) is not Entry.FILE:
            return set()
        published = {line for _, line in raw_lines(base, file._replace(path=self.before.path))}
        lines = dict(raw_lines(head, file))
        repeats = Ledger(head, file.path, [file]).repeats
        return {number for number, repeat in repeats.items() if lines[repeat.line] in published}
