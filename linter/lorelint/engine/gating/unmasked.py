"""Whether a finding was in the base all along, hidden by a fault that the change repairs.

That takes two things. A fault of the base kept the rule silent, in the file itself or in one that the
rule consults. And the values that the finding rests on are the base's own, or only respelled.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from lorelint.changes.change import Change
from lorelint.changes.differences import is_same, squeezed
from lorelint.changes.repairs import faulty_places, is_misdated, unknown_places
from lorelint.changes.versions import legible
from lorelint.documents.recovery.salvage import without_fences
from lorelint.documents.values import ABSENT, value_at
from lorelint.lore.prose import composed
from lorelint.model import Finding, KeyPath, Place
from lorelint.records import kinds
from lorelint.records.parts import parts
from lorelint.records.record import File, Record
from lorelint.records.units import Unit
from lorelint.rules.history.lines import raw_lines
from lorelint.rules.history.souls import most_of
from lorelint.rules.remedies import WAS, date_readings, readings, untyped
from lorelint.rules.rule import RecordRule
from lorelint.rules.ruleset import rules_of
from lorelint.rules.souls import dangling_event_ref, unknown_trait

_LIKENESS_OF_A_MENDED_LINE, _COMPARED_OF_A_LINE = 80, 2000


def _letters(text: str, only_ascii: bool) -> str:
    """Letters and digits alone, which survive the loss of line breaks and quotes."""
    return re.sub(r"[^a-z0-9]+" if only_ascii else r"[\W_]+", "", composed(text).casefold())


def _keys(finding: Finding) -> KeyPath:
    steps = re.findall(r"\[(\d{1,9})\]|([^.\[\]]+)", finding.field or "")
    return tuple(int(index) if index else name for index, name in steps)


def _overlaps(place: KeyPath, places: Iterable[KeyPath]) -> bool:
    return any(place[: len(other)] == other[: len(place)] for other in places)


def _doubts(record: Record, unit: Unit) -> dict[KeyPath, str]:
    """The places that no rule may rely on, and why."""
    found = dict.fromkeys(faulty_places(record, unit), "faulty") | dict.fromkeys(
        unknown_places(record), "unknown"
    )
    if record.kind.name == "memory" and is_misdated(record, unit):
        found["date",] = "misdated"
    for rule in (unknown_trait, dangling_event_ref):
        if record.kind.name in rule.on:
            found |= {problem.place.keys: rule.name for problem in rule.check(record, unit)}
    return found


def _repaired(old: Record, old_unit: Unit, new: Record, new_unit: Unit) -> set[KeyPath]:
    """The doubts that an edit or a new name has settled. Adding the NPC that a field names is no repair."""
    settled = (keys for keys, _ in _doubts(old, old_unit).items() - _doubts(new, new_unit).items())
    return {keys for keys in settled if old.name != new.name or old.data != new.data}


def _unread(record: Record) -> Counter[object]:
    """The faults that keep parts of a file from being read."""
    return Counter((fault.rule, fault.place.keys) for fault in record.faults if fault.hides)


def _values_at(data: object, place: KeyPath) -> list[object]:
    """The values at a place, at any position in a list. Text where a list belongs stands for its items."""
    if not place:
        return [] if data is ABSENT else [data]
    if isinstance(place[0], str):
        return _values_at(value_at(data, place[:1]), place[1:])
    items = data.split(",") if isinstance(data, str) else data if isinstance(data, list) else [data]
    return [value for item in items for value in _values_at(item, place[1:])]


class Unmasking:
    """Explains findings by the file `source` of the base, which had the findings `before`."""

    def __init__(self, change: Change, source: str, before: list[Finding]) -> None:
        self.change, self.before = change, before
        self.folder = change.base.folder_of(source)
        self.file = change.base.file(source) if change.base.entry(source) else None

    def explains(self, finding: Finding) -> bool:
        file = self.file
        new = file and self.change.head.file(finding.path)
        if not file or not new or finding.rule == "misplaced-file":
            return False
        is_misplaced = file.kind is kinds.MISPLACED
        if is_misplaced and self.folder:
            file = file._replace(kind=self.folder.memory_kind)
        if file.kind.format.is_lines:
            return self._is_on_a_mended_line(finding)
        if finding.rule == "bad-file-name":
            return is_misplaced or any(old.rule == "bad-file-name" for old in self.before)
        if finding.rule == "unreadable-file" or not file.kind.is_read:
            return is_misplaced and self.change.base.read(file).has_fault("unreadable-file")
        pair = _Pair(self, file, new, finding)
        return (is_misplaced or pair.hid_it() or self._another_file_hid(finding)) and pair.is_inherited()

    def _another_file_hid(self, finding: Finding) -> bool:
        then = self.change.base
        if finding.rule == "missing-rumor":
            witness = then.npc(finding.offending)
            return bool(witness and (witness.is_blocked or (witness.soul and witness.fact("alive") is None)))
        if finding.rule in ("invalid-anchor", "long-anchor"):
            return then.lexicon is None
        if finding.rule in ("dangling-origin", "dangling-event-ref"):
            is_own = finding.rule == "dangling-event-ref"
            owner = self.folder if is_own else then.npc(finding.offending.partition("/")[0])
            return bool(owner and owner.is_blocked)
        rule = rules_of(self.change.config).by_name[finding.rule]
        return isinstance(rule, RecordRule) and rule.compares and self._is_folder_only_repaired

    @cached_property
    def _is_folder_only_repaired(self) -> bool:
        """Whether a file in the folder was repaired or renamed, while no time passed and nothing happened."""
        before = self.folder
        if before is None or before not in self.change.folders:
            return False
        after, matching = self.change.folders[before], self.change.matching(before)
        facts = ("alive", "last_simulated")
        if any(before.fact(name) not in (None, after.fact(name)) for name in facts) or any(
            not memory.get("generated") for memory in matching.new_memories
        ):
            return False
        changed = filter(None, map(matching.versions, matching.successors))
        return (
            any(before.fact(name) != after.fact(name) for name in facts)
            or any(new.name != old.name for old, new in matching.successors.items() if new)
            or any(
                is_lossy or old.prose is None or _repaired(old, before, new, after)
                for old, new, is_lossy in changed
            )
        )

    def _is_on_a_mended_line(self, finding: Finding) -> bool:
        from rapidfuzz.fuzz import ratio

        gone, added = self._changed_lines
        now, offending = added.get(finding.line), _letters(finding.offending, only_ascii=True)

        def is_its_mending(old: str, new: str) -> bool:
            likeness = ratio(old[:_COMPARED_OF_A_LINE], new[:_COMPARED_OF_A_LINE])
            return new in old or likeness >= _LIKENESS_OF_A_MENDED_LINE

        return bool(now) and any(offending in old and is_its_mending(old, now or "") for old in gone)

    @cached_property
    def _changed_lines(self) -> tuple[list[str], dict[int, str]]:
        """The base's faulty lines that are gone, and by number the change's lines that the base lacks."""
        file, faulty = self.file, {each.line for each in self.before}
        if not (file and faulty):
            return [], {}
        was_unread = any(each.rule == "unreadable-file" and not each.excerpt for each in self.before)
        old, new = (dict(raw_lines(world, file)) for world in (self.change.base, self.change.head))
        kept = set() if was_unread else set(old.values()) & set(new.values())

        def changed(lines: dict[int, bytes]) -> dict[int, str]:
            texts = ((number, line) for number, line in lines.items() if line not in kept)
            return {number: _letters(line.decode(errors="ignore"), True) for number, line in texts}

        return [text for number, text in changed(old).items() if was_unread or number in faulty], changed(new)


class _Pair:
    """A finding, the file that has it, and the file of the base that that one came from."""

    def __init__(self, unmasking: Unmasking, old: File, new: File, finding: Finding) -> None:
        change, self.folder = unmasking.change, unmasking.folder
        self.change, self.finding, self.keys = change, finding, _keys(finding)
        self.old, self.new = legible(change.base, old), change.head.read(new)
        self.is_lossy = change.base.read(old).has_fault("unreadable-file")
        self.was_unread = self.is_lossy or bool(_unread(self.old))
        self.old_unit = self.folder or Unit(change.base, old.path)
        self.new_unit = change.head.folder_of(new.path) or Unit(change.head, new.path)
        rule = rules_of(change.config).by_name[finding.rule]
        names = (*rule.reads, *rule.also_reads) if isinstance(rule, RecordRule) else ()
        self.reads: list[KeyPath] = [(name,) for name in names]

    def hid_it(self) -> bool:
        """Whether more of the file can be read now, or a field that the rule needs has been repaired."""
        repaired = _repaired(self.old, self.old_unit, self.new, self.new_unit)
        needed = [*self.reads, self.keys] if self.keys else self.reads
        was_respelled = bool(repaired & unknown_places(self.old))
        return self._reads_further() or any(
            _overlaps(place, repaired) or (was_respelled and value_at(self.old.data, place) is ABSENT)
            for place in needed
        )

    def _reads_further(self) -> bool:
        before, after = _unread(self.old), _unread(self.new)
        if self.is_lossy or (before and self.old.name != self.new.name):
            return True
        if before and any(fault.hides and fault.rule == self.finding.rule for fault in self.new.faults):
            # A parser stops at the first mistake, so mending one shows the next.
            return not self.old.data or after.total() <= before.total()
        return bool(before - after)

    def is_inherited(self) -> bool:
        offending = self.finding.offending
        if self.finding.rule in ("invalid-yaml", "invalid-json") and not self.is_lossy:
            return squeezed(offending) in squeezed(self.old.text)
        if self.finding.rule == "broken-front-matter" and self.old.path == self.new.path:
            return not self.old.body_start
        if self.finding.rule == "broken-soul":
            return self.old.data is None or (bool(self.keys) and self.keys[0] not in self.old.data)
        if self.finding.rule == "date-mismatch" and self.old.name[:10] != self.new.name[:10]:
            return False
        if not self.keys:
            return self._was_written(offending)
        if self.folder and self.old.kind.name in ("soul", "town"):
            return self._has_own_value(most_of(self.old, self.folder), self.keys)
        is_markdown = self.old.kind.format.has_prose
        olds = parts(self.change.base.config.reader(self.old.kind), self.old) if is_markdown else [self.old]
        return any(self._has_own_value(old, self.keys) and self._keeps_the_rest(old) for old in olds)

    def _keeps_the_rest(self, old: Record) -> bool:
        """Whether the other fields that the rule reads are as they were, unless they needed repair."""
        doubts = _doubts(old, self.old_unit)
        return all(
            _overlaps(place, {self.keys, *doubts})
            or value_at(old.data, place) is ABSENT
            or self._has_own_value(old, place)
            for place in self.reads
        )

    def _was_written(self, text: str) -> bool:
        olds = self.old.text, without_fences(self.old.text)
        return any(_letters(text, self.is_lossy) in _letters(old, self.is_lossy) for old in olds)

    def _has_own_value(self, old: Record, place: KeyPath) -> bool:
        was, now = value_at(old.data, place), value_at(self.new.data, place)
        name = place[-1] if isinstance(place[-1], str) else ""
        if now is ABSENT:
            # In a block that could not be read, only a name that occurs once shows what was dropped.
            is_hidden = value_at(old.data, place[:-1]) is ABSENT and len(place) <= 3
            return was is ABSENT and not (is_hidden and re.search(rf"\b{re.escape(name)}:", self.old.text))
        if self.is_lossy and was is not ABSENT and _letters(str(was), True) == _letters(str(now), True):
            return True
        if any(is_same(now, meant) for meant in self._meanings(old, place)):
            return True
        # Of a line that could not be read, there is only the text to go by.
        start, end = self.new.span(Place(place)) or (0, 0)
        texts = (*(key for key in place[-2:] if isinstance(key, str)), name + self.new.text[start:end])
        return was is ABSENT and self.was_unread and all(map(self._was_written, texts))

    def _meanings(self, old: Record, place: KeyPath) -> Iterator[object]:
        """What a field held in the base, and all that `fix` could make of that."""
        head, name = self.change.head, str(place[0])
        schema = head.config.reader(old.kind).schema
        misspelled = ((*keys, *place[len(keys) :]) for keys in unknown_places(old))
        for value in _values_at(old.data, place) or [
            value for keys in misspelled for value in _values_at(old.data, keys)
        ]:
            yield value
            if isinstance(value, str):
                yield from readings(value, (schema and schema.at(place)) or {})
                yield from date_readings(value, old, place)
                yield from head.npcs_called(untyped(value)) if name in ("subject", "witnesses") else ()
        if old.kind.name == "memory" and _overlaps(place, _doubts(old, self.old_unit)):
            yield from head.settings.aliases.get(name, {}).values()
            if f"{WAS}{name}" in (self.new.data or {}):
                yield value_at(self.new.data, place)
