"""Tells whether a finding that the base lacks was there all along, hidden by a fault.

Say that a published file has unreadable YAML, and in it a weight that is out of range. Nothing can read the
weight, so only the YAML is reported. Whoever repairs that must not be blamed for the weight. So a finding
is unmasked, and not new, if the answer to two questions is yes:

1. Was it hidden? Some fault of the base kept the rule silent, and the change repairs that fault.
2. Is it inherited? The values that it rests on are the base's own, or only respelled as `fix` would.

A rule for which the usual answers are wrong gives its own, in its `masking`.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from lorelint.changes.change import Change
from lorelint.changes.differences import is_same
from lorelint.changes.lineage import Lineage, unit_around
from lorelint.changes.lines import raw_lines
from lorelint.changes.policies import policy_of
from lorelint.changes.repairs import unknown_places
from lorelint.documents.field_path import parse_key_path
from lorelint.documents.recovery import without_fences
from lorelint.documents.text import composed
from lorelint.documents.values import ABSENT, value_at
from lorelint.model import Finding, KeyPath, Place
from lorelint.records.record import File, Record
from lorelint.rules.remedies import respellings
from lorelint.rules.rule import RecordRule, Rule
from lorelint.rules.ruleset import rules_of

# How alike, out of 100, a line must be to an old one to count as its repair.
_LEAST_LIKENESS = 80
# How many characters of a long line are compared.
_MOST_COMPARED = 2000
# The length of a key path through a block and a group in it to a field.
_BLOCK_DEPTH = 3


class _OldLine(NamedTuple):
    """A line of the base that had a finding and is gone. `letters` are its ASCII letters and digits."""

    raw: bytes
    letters: str
    was_unreadable: bool

    def holds(self, text: str) -> bool:
        """Return whether the line has a text's letters and digits, in their order."""
        line = self.raw.decode(errors="replace")
        # In another encoding, or under escapes, only the ASCII can be compared.
        if "\N{REPLACEMENT CHARACTER}" in line or "\\u" in line:
            return _letters(text, only_ascii=True) in self.letters
        return _letters(text, only_ascii=False) in _letters(line, only_ascii=False)


class _ChangedLines(NamedTuple):
    removed: list[_OldLine]
    added: dict[int, str]
    """The ASCII letters and digits of each new line, by its number."""


class Unmasking:
    """Explains the head's findings by one file of the base, and the findings that this had."""

    def __init__(self, change: Change, old_file: File, old_findings: list[Finding]) -> None:
        self._change = change
        self._old_file = old_file
        self._old_findings = old_findings
        self._rules = rules_of(change.head, change.packs_in_use).by_name
        self._changed_lines: dict[File, _ChangedLines] = {}

    def explains(self, finding: Finding) -> bool:
        """Return whether a finding was in the old file all along."""
        new_file = self._change.head.file(finding.path)
        if new_file is None:
            return False
        if self._old_file.kind.format.is_lines:
            return self._is_on_repaired_line(finding, new_file)
        rule = self._rules[finding.rule]
        lineage = Lineage(self._change, self._old_file, new_file)
        # A rule may replace the usual test with its own.
        if rule.masking.was_there:
            had_finding = any(old.rule == rule.name for old in self._old_findings)
            return rule.masking.was_there(lineage, had_finding)
        if not lineage.file.kind.is_read:
            return False
        return self._was_hidden(lineage, rule, finding) and _rests_on_old_values(lineage, rule, finding)

    def _was_hidden(self, lineage: Lineage, rule: Rule, finding: Finding) -> bool:
        """Return whether a fault of the base kept a rule silent, and the change repairs that fault."""
        if lineage.was_misplaced or _can_read_further(lineage, rule):
            return True
        needed_fields = _fields_read_by(rule)
        field = parse_key_path(finding.field)
        if field:
            needed_fields.append(field)
        if _repairs_any(lineage, needed_fields) or rule.masking.was_hidden(lineage, finding):
            return True
        # A rule that compares a unit's files can be kept silent by a fault in any of them.
        return isinstance(rule, RecordRule) and rule.compares and self._is_unit_only_repaired

    @cached_property
    def _is_unit_only_repaired(self) -> bool:
        """Whether the change only repaired or renamed files in the old file's folder unit."""
        before = unit_around(self._change.base, self._old_file.path)
        after = self._change.unit_pairs.get(before)
        if after is None:
            return False
        return policy_of(self._old_file.kind, self._change, before, after).is_unit_only_repaired()

    # A file of lines

    def _is_on_repaired_line(self, finding: Finding, new_file: File) -> bool:
        """Return whether a finding is on a line that repairs an old line with a finding.

        The old line must be gone, resemble the new one, and hold the text at fault already.
        """
        if new_file not in self._changed_lines:
            self._changed_lines[new_file] = self._compare_lines(new_file)
        changed = self._changed_lines[new_file]
        new_line = changed.added.get(finding.line)
        if not new_line:
            return False
        is_unreadable = self._makes_line_unreadable(finding)
        for old_line in changed.removed:
            if is_unreadable and not old_line.was_unreadable:
                continue  # That is no repair, whatever else was wrong with the line.
            if old_line.holds(finding.offending) and _resembles(old_line.letters, new_line):
                return True
        return False

    def _makes_line_unreadable(self, finding: Finding) -> bool:
        # A finding of the base may be one of a house rule that the head no longer has.
        return finding.rule in self._rules and self._rules[finding.rule].masking.makes_unreadable

    def _compare_lines(self, new_file: File) -> _ChangedLines:
        """Return the old lines that had findings and are gone, and the lines that are new."""
        if not self._old_findings:
            return _ChangedLines([], {})
        base = self._change.base
        first_record = next(base.records(self._old_file), None)
        # A file that cannot be read at all gives one record without text. Each of its lines was then at
        # fault.
        was_file_unreadable = (
            first_record is not None and first_record.has_unreadable_part and not first_record.text
        )
        old_lines = dict(raw_lines(base, self._old_file))
        new_lines = dict(raw_lines(self._change.head, new_file))
        kept_lines = set()
        if not was_file_unreadable:
            kept_lines = set(old_lines.values()) & set(new_lines.values())
        with_findings = {finding.line for finding in self._old_findings}
        unreadable = {finding.line for finding in self._old_findings if self._makes_line_unreadable(finding)}
        removed = []
        for number, line in old_lines.items():
            if line not in kept_lines and (was_file_unreadable or number in with_findings):
                was_unreadable = was_file_unreadable or number in unreadable
                removed.append(_OldLine(line, _line_letters(line), was_unreadable))
        added = {number: _line_letters(line) for number, line in new_lines.items() if line not in kept_lines}
        return _ChangedLines(removed, added)


def _resembles(old_line: str, new_line: str) -> bool:
    """Return whether a line is a part of an old one, or much like it."""
    from rapidfuzz.fuzz import ratio

    if new_line in old_line:
        return True
    return ratio(old_line[:_MOST_COMPARED], new_line[:_MOST_COMPARED]) >= _LEAST_LIKENESS


def _line_letters(line: bytes) -> str:
    return _letters(line.decode(errors="ignore"), only_ascii=True)


def _letters(text: str, only_ascii: bool) -> str:
    """Return a text's letters and digits alone, which survive the loss of line breaks and quotes."""
    other_characters = r"[^a-z0-9]+" if only_ascii else r"[\W_]+"
    return re.sub(other_characters, "", composed(text).casefold())


def _overlaps(place: KeyPath, others: Iterable[KeyPath]) -> bool:
    """Return whether a place is one of some others, lies in one, or holds one."""
    return any(place[: len(other)] == other[: len(place)] for other in others)


def _fields_read_by(rule: Rule) -> list[KeyPath]:
    """Return the key path of each top-level field that a rule declares that it reads."""
    if not isinstance(rule, RecordRule):
        return []
    return [(name,) for name in (*rule.reads, *rule.also_reads)]


# 1. Was it hidden?


def _hiding_faults(record: Record) -> Counter[tuple[str, KeyPath]]:
    """Count the faults that keep some of a record from being read, by their rule and place."""
    return Counter((fault.rule, fault.place.keys) for fault in record.faults if fault.hides)


def _can_read_further(lineage: Lineage, rule: Rule) -> bool:
    """Return whether more of the file can be read after the change."""
    if lineage.was_unreadable:
        return True
    old_faults = _hiding_faults(lineage.old)
    new_faults = _hiding_faults(lineage.new)
    if not old_faults:
        return False
    if lineage.old.name != lineage.new.name:
        return True  # It was split off from the old file.
    if any(rule_name == rule.name for rule_name, _ in new_faults):
        # A parser stops at the first mistake, so repairing one shows the next.
        return not lineage.old.data or new_faults.total() <= old_faults.total()
    return bool(old_faults - new_faults)


def _repairs_any(lineage: Lineage, fields: list[KeyPath]) -> bool:
    """Return whether one of some fields was repaired, or was absent while a misspelled name was repaired."""
    repairs_a_name = bool(lineage.repaired & unknown_places(lineage.old))
    for field in fields:
        if _overlaps(field, lineage.repaired):
            return True
        if repairs_a_name and value_at(lineage.old.data, field) is ABSENT:
            return True
    return False


# 2. Is it inherited?


def _rests_on_old_values(lineage: Lineage, rule: Rule, finding: Finding) -> bool:
    """Return whether the values behind a finding were in the base, at most respelled as `fix` would."""
    own_answer = rule.masking.is_inherited(lineage, finding)
    if own_answer is not None:
        return own_answer
    field = parse_key_path(finding.field)
    if not field:
        return _was_written(lineage, finding.offending)
    other_fields = []
    # A rule that reads a whole block depends on only a little of it.
    if not lineage.old.kind.format.blocks:
        other_fields = [other for other in _fields_read_by(rule) if not _overlaps(other, [field])]
    for old in lineage.policy.parts(lineage.old):
        if _comes_from(lineage, old, field) and all(_is_kept(lineage, old, other) for other in other_fields):
            return True
    return False


def _was_invalid_or_unknown(lineage: Lineage, old: Record, place: KeyPath) -> bool:
    """Return whether a place overlaps a field that was invalid, or unknown to the schema, in the base."""
    return _overlaps(place, lineage.policy.doubts(old, lineage.policy.before))


def _is_kept(lineage: Lineage, old: Record, place: KeyPath) -> bool:
    """Return whether another field that the rule reads is as it was, unless it needed repair."""
    if value_at(old.data, place) is ABSENT or _was_invalid_or_unknown(lineage, old, place):
        return True
    return _comes_from(lineage, old, place)


def _was_written(lineage: Lineage, text: str) -> bool:
    """Return whether the letters of a text stand in the old file, even with a fence between them."""
    only_ascii = lineage.was_unreadable
    letters = _letters(text, only_ascii)
    old_texts = (lineage.old.text, without_fences(lineage.old.text))
    return any(letters in _letters(old_text, only_ascii) for old_text in old_texts)


def _comes_from(lineage: Lineage, old: Record, place: KeyPath) -> bool:
    """Return whether the new value at a place comes from `old`, which is one record in the base's file."""
    old_value = value_at(old.data, place)
    new_value = value_at(lineage.new.data, place)
    if new_value is ABSENT:
        return old_value is ABSENT and not _stood_in_unreadable_block(lineage, old, place)
    # Only the ASCII of the old file could be read, so only that is compared.
    if lineage.was_unreadable and old_value is not ABSENT:
        old_letters = _letters(str(old_value), only_ascii=True)
        if old_letters == _letters(str(new_value), only_ascii=True):
            return True
    if any(is_same(new_value, value) for value in _possible_values(lineage, old, place)):
        return True
    if old_value is ABSENT and (lineage.was_unreadable or lineage.old.has_unreadable_part):
        return _field_was_written(lineage, place)
    return False


def _field_name(place: KeyPath) -> str:
    """Return the name of the field at a place. An item of a list has none."""
    if isinstance(place[-1], str):
        return place[-1]
    return ""


def _stood_in_unreadable_block(lineage: Lineage, old: Record, place: KeyPath) -> bool:
    """Return whether a field that the old record lacks is named in a part that could not be read."""
    # Deeper down, the same name occurs in many places, and so shows nothing.
    if len(place) > _BLOCK_DEPTH or value_at(old.data, place[:-1]) is not ABSENT:
        return False
    return re.search(rf"\b{re.escape(_field_name(place))}:", lineage.old.text) is not None


def _field_was_written(lineage: Lineage, place: KeyPath) -> bool:
    """Return whether the old file's text has a new field's name and value, and the name of its group."""
    start, end = lineage.new.span(Place(place)) or (0, 0)
    # The last two keys are the group and the field. An index in a list is not written.
    texts = [key for key in place[-2:] if isinstance(key, str)]
    texts.append(_field_name(place) + lineage.new.text[start:end])
    return all(_was_written(lineage, text) for text in texts)


def _possible_values(lineage: Lineage, old: Record, place: KeyPath) -> Iterator[object]:
    """Yield what a field held in the base, even under a misspelled name, and what `fix` could make of it."""
    old_values = _values_at(old.data, place)
    if not old_values:
        for unknown in unknown_places(old):
            # Try the same place, with the unknown name in place of its first keys.
            old_values += _values_at(old.data, (*unknown, *place[len(unknown) :]))
    for value in old_values:
        yield value
        if isinstance(value, str):
            yield from respellings(value, old, place, lineage.change.head)
            yield from lineage.policy.respellings(value, old, place)
    if _was_invalid_or_unknown(lineage, old, place):
        yield from lineage.policy.stand_ins(lineage.new, place)


def _values_at(data: object, place: KeyPath) -> list[object]:
    """Return the values at a place, at any position in a list. Text with commas may stand for a list."""
    if data is ABSENT:
        return []
    if not place:
        return [data]
    if isinstance(place[0], str):
        return _values_at(value_at(data, place[:1]), place[1:])
    items: Iterable[object] = [data]
    if isinstance(data, str):
        items = data.split(",")
    elif isinstance(data, list):
        items = data
    values = []
    for item in items:
        values += _values_at(item, place[1:])
    return values
