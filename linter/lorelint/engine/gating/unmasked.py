"""Tells whether a finding that the base lacks was there all along, hidden by a fault.

Say that a published file has broken YAML, and in it a weight that is out of range. Nothing can read the
weight, so only the YAML is reported. Whoever mends that must not be blamed for the weight. So a finding
is unmasked, and no news, if the answer to two questions is yes:

1. Was it hidden? Some fault of the base kept the rule silent, and the change repairs that fault.
2. Is it inherited? The values that it rests on are the base's own, or only respelled as `fix` would.

A rule for which the usual answers are wrong gives its own, in its `masking`.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import islice

from lorelint.changes.change import Change
from lorelint.changes.differences import is_same
from lorelint.changes.lineage import Lineage, unit_around
from lorelint.changes.lines import raw_lines
from lorelint.changes.policies import policy_of
from lorelint.changes.repairs import unknown_places
from lorelint.documents.field_path import undotted
from lorelint.documents.recovery import without_fences
from lorelint.documents.text import composed
from lorelint.documents.values import ABSENT, value_at
from lorelint.model import Finding, KeyPath, Place
from lorelint.packs.world.memories.remedies import respellings, stand_ins
from lorelint.records.record import File, Record
from lorelint.rules.rule import RecordRule, Rule
from lorelint.rules.ruleset import rules_of

_LIKENESS_OF_A_MENDED_LINE, _COMPARED_OF_A_LINE = 80, 2000


class Unmasking:
    """Explains findings by a file of the base, which had the findings `before`."""

    def __init__(self, change: Change, file: File, before: list[Finding]) -> None:
        self.change = change
        self.file = file
        self.before = before
        self._changed_lines = cache(self._compare_lines)

    def explains(self, finding: Finding) -> bool:
        if not (new := self.change.head.file(finding.path)):
            return False
        if self.file.kind.format.is_lines:
            return self._is_on_a_mended_line(finding, new)
        rule, lineage = (
            rules_of(self.change.head, self.change.packs_in_use).by_name[finding.rule],
            Lineage(self.change, self.file, new),
        )
        if rule.masking.was_there:
            return rule.masking.was_there(lineage, any(old.rule == rule.name for old in self.before))
        if not lineage.file.kind.is_read:
            return False
        return self._was_hidden(lineage, rule, finding) and _is_inherited(lineage, rule, finding)

    def _was_hidden(self, lineage: Lineage, rule: Rule, finding: Finding) -> bool:
        return (
            lineage.was_misplaced
            or _reads_further(lineage, rule)
            or _repairs_any(lineage, filter(None, (*_reads(rule), undotted(finding.field))))
            or rule.masking.was_hidden(lineage, finding)
            or (isinstance(rule, RecordRule) and rule.compares and self._is_unit_only_repaired)
        )

    @cached_property
    def _is_unit_only_repaired(self) -> bool:
        unit = unit_around(self.change.base, self.file.path)
        return policy_of(self.file.kind, self.change, unit, unit).is_unit_only_repaired()

    @cached_property
    def _breakages(self) -> set[str]:
        rules = rules_of(self.change.head, self.change.packs_in_use).by_name
        return {name for name, rule in rules.items() if rule.masking.is_breakage}

    def _is_on_a_mended_line(self, finding: Finding, new: File) -> bool:
        """Both questions, for a file of lines: whether the line resembles a faulty one that is gone."""
        from rapidfuzz.fuzz import ratio

        gone, added = self._changed_lines(new)
        now, offending = added.get(finding.line), _letters(finding.offending, only_ascii=True)

        def is_its_mending(old: str, new: str) -> bool:
            likeness = ratio(old[:_COMPARED_OF_A_LINE], new[:_COMPARED_OF_A_LINE])
            return new in old or likeness >= _LIKENESS_OF_A_MENDED_LINE

        # To break a line that could be read is no mending, whatever else was wrong with it.
        olds = (old for old, was_broken in gone if was_broken or finding.rule not in self._breakages)
        return bool(now) and any(offending in old and is_its_mending(old, now or "") for old in olds)

    def _compare_lines(self, file_now: File) -> tuple[list[tuple[str, bool]], dict[int, str]]:
        """The base's faulty lines that are gone, each with whether it was unreadable; and the new lines."""
        file, faulty = self.file, {each.line for each in self.before}
        if not faulty:
            return [], {}
        was_unread = any(
            each.is_damaged and not each.text for each in islice(self.change.base.records(file), 1)
        )
        old = dict(raw_lines(self.change.base, file))
        new = dict(raw_lines(self.change.head, file_now))
        kept = set() if was_unread else set(old.values()) & set(new.values())

        def changed(lines: dict[int, bytes]) -> dict[int, str]:
            texts = ((number, line) for number, line in lines.items() if line not in kept)
            return {number: _letters(line.decode(errors="ignore"), True) for number, line in texts}

        broken = {each.line for each in self.before if each.rule in self._breakages}
        gone = ((number, text) for number, text in changed(old).items() if was_unread or number in faulty)
        return [(text, was_unread or number in broken) for number, text in gone], changed(new)


def _letters(text: str, only_ascii: bool) -> str:
    """Letters and digits alone, which survive the loss of line breaks and quotes."""
    return re.sub(r"[^a-z0-9]+" if only_ascii else r"[\W_]+", "", composed(text).casefold())


def _overlaps(place: KeyPath, places: Iterable[KeyPath]) -> bool:
    return any(place[: len(other)] == other[: len(place)] for other in places)


def _reads(rule: Rule) -> list[KeyPath]:
    return [(name,) for name in (*rule.reads, *rule.also_reads)] if isinstance(rule, RecordRule) else []


# 1. Was it hidden?


def _reads_further(lineage: Lineage, rule: Rule) -> bool:
    """Whether more of the file can be read now."""
    old, new = lineage.old, lineage.new
    before, after = (
        Counter((fault.rule, fault.place.keys) for fault in each.faults if fault.hides) for each in (old, new)
    )
    if lineage.was_unreadable or (before and old.name != new.name):
        return True
    if before and any(name == rule.name for name, _ in after):
        # A parser stops at the first mistake, so mending one shows the next.
        return not old.data or after.total() <= before.total()
    return bool(before - after)


def _repairs_any(lineage: Lineage, needed: Iterable[KeyPath]) -> bool:
    """Whether one of these fields was repaired, or was absent while a misspelled name has been."""
    was_respelled = bool(lineage.repaired & unknown_places(lineage.old))
    return any(
        _overlaps(place, lineage.repaired) or (was_respelled and value_at(lineage.old.data, place) is ABSENT)
        for place in needed
    )


# 2. Is it inherited?


def _is_inherited(lineage: Lineage, rule: Rule, finding: Finding) -> bool:
    if (answer := rule.masking.is_inherited(lineage, finding)) is not None:
        return answer
    if not (keys := undotted(finding.field)):
        return _was_written(lineage, finding.offending)
    # A rule that reads a whole block rests on only a little of it.
    others = () if lineage.old.kind.format.blocks else [p for p in _reads(rule) if not _overlaps(p, [keys])]
    return any(
        _has_own_value(lineage, old, keys) and all(_is_kept(lineage, old, place) for place in others)
        for old in lineage.policy.parts(lineage.old)
    )


def _is_in_doubt(lineage: Lineage, old: Record, place: KeyPath) -> bool:
    return _overlaps(place, lineage.policy.doubts(old, lineage.policy.before))


def _is_kept(lineage: Lineage, old: Record, place: KeyPath) -> bool:
    """Whether another field that the rule reads is as it was, unless it needed repair."""
    is_absent = value_at(old.data, place) is ABSENT
    return is_absent or _is_in_doubt(lineage, old, place) or _has_own_value(lineage, old, place)


def _was_written(lineage: Lineage, text: str) -> bool:
    olds, only_ascii = (lineage.old.text, without_fences(lineage.old.text)), lineage.was_unreadable
    return any(_letters(text, only_ascii) in _letters(old, only_ascii) for old in olds)


def _has_own_value(lineage: Lineage, old: Record, place: KeyPath) -> bool:
    """Whether what stands at a place now comes from `old`, which is a part of the base's file."""
    new, is_lossy = lineage.new, lineage.was_unreadable
    was, now = value_at(old.data, place), value_at(new.data, place)
    name = place[-1] if isinstance(place[-1], str) else ""
    if now is ABSENT:
        # In a block that could not be read, only a name that occurs once shows what was dropped.
        is_hidden = value_at(old.data, place[:-1]) is ABSENT and len(place) <= 3
        return was is ABSENT and not (is_hidden and re.search(rf"\b{re.escape(name)}:", lineage.old.text))
    if is_lossy and was is not ABSENT and _letters(str(was), True) == _letters(str(now), True):
        return True
    if any(is_same(now, meant) for meant in _meanings(lineage, old, place)):
        return True
    # Of a line that could not be read, there is only the text to go by.
    start, end = new.span(Place(place)) or (0, 0)
    texts = (*(key for key in place[-2:] if isinstance(key, str)), name + new.text[start:end])
    was_unread = was is ABSENT and (is_lossy or lineage.old.is_damaged)
    return was_unread and all(_was_written(lineage, text) for text in texts)


def _meanings(lineage: Lineage, old: Record, place: KeyPath) -> Iterator[object]:
    """What a field held in the base, even under a misspelled name, and all that `fix` could make of that."""
    head, misspelled = lineage.change.head, ((*keys, *place[len(keys) :]) for keys in unknown_places(old))
    held = _values_at(old.data, place) or [
        value for keys in misspelled for value in _values_at(old.data, keys)
    ]
    for value in held:
        yield value
        yield from respellings(value, old, place, head) if isinstance(value, str) else ()
    if _is_in_doubt(lineage, old, place):
        yield from stand_ins(lineage.new, place, head.settings)


def _values_at(data: object, place: KeyPath) -> list[object]:
    """The values at a place, at any position in a list. Text where a list belongs stands for its items."""
    if not place:
        return [] if data is ABSENT else [data]
    if isinstance(place[0], str):
        return _values_at(value_at(data, place[:1]), place[1:])
    items = data.split(",") if isinstance(data, str) else data if isinstance(data, list) else [data]
    return [value for item in items for value in _values_at(item, place[1:])]
