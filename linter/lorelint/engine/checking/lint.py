"""Runs the rules over one unit, and gives their problems lines and columns."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from lorelint.documents.values import ABSENT, value_at
from lorelint.editing.steps import can_make
from lorelint.model import Finding, Severity, Span, dotted
from lorelint.records.dependencies import Dependencies
from lorelint.records.record import Record, line_starts
from lorelint.records.state import State
from lorelint.records.units import Unit, Wanted
from lorelint.regex import regex
from lorelint.rules.rule import HistoryRule, Problem, Rule
from lorelint.rules.ruleset import RuleSet, rules_of
from lorelint.wording import spelled

# `# lorelint: ignore[rule, other-rule]`, at the start of a line or after a space.
_IGNORE_COMMENT = regex(r"(?<!\S)#[ \t]*lorelint:[ \t]*ignore[ \t]*\[([^\]\n]*)\]")
# An excerpt starts at the start of its line, so a problem further in than this gets none.
_LAST_EXCERPT_COLUMN = 4000
# How many characters an excerpt keeps from the problem's start on.
_EXCERPT_AFTER_START = 400


class Hit(NamedTuple):
    """A problem, with the rule that found it and the record that has it."""

    rule: Rule
    record: Record
    problem: Problem


class Checked(NamedTuple):
    """How many of a unit's files were checked, what the rules found, and what that depends on."""

    files: int
    hits: list[Hit]
    dependencies: Dependencies


class Result(NamedTuple):
    """As `Checked`, but with findings, which keep no record in memory."""

    files: int
    findings: list[Finding]
    dependencies: Dependencies


# Comments that silence a rule


@lru_cache(maxsize=1)  # The records of one file share its text.
def _may_have_ignore_comment(text: str) -> bool:
    """Return False for most texts, so that the slower search for comments is skipped."""
    return "lorelint:" in text


def _ignore_comments(record: Record) -> list[re.Match[str]]:
    """Return all that looks like an `ignore` comment among a record's fields."""
    regions = [region for region in record.regions if region.syntax.has_comments]
    if not regions or not _may_have_ignore_comment(record.text):
        return []
    start, end = record.extent()
    comments: list[re.Match[str]] = []
    for region in regions:
        comments += _IGNORE_COMMENT.finditer(record.text, max(region.start, start), min(region.end, end))
    return comments


def _is_inside_value(offset: int, value_spans: list[Span], text: str) -> bool:
    """Return whether an offset lies within one of a file's text values, given their sorted spans."""
    earlier_count = bisect_left(value_spans, (offset, 0))
    if earlier_count == 0:
        return False
    # Only the last value that starts before the offset can hold it.
    start, end = value_spans[earlier_count - 1]
    if offset >= end:
        return False
    # A block scalar's first line, `story: | # …`, may hold a real comment.
    is_on_block_header = text[start] in "|>" and text.find("\n", start, offset) < 0
    return not is_on_block_header


def silenced_rules(record: Record) -> set[str]:
    """Return the rules that comments among a record's fields name. In a value, those words are only text."""
    comments = _ignore_comments(record)
    if not comments:
        return set()
    value_spans = []
    for keys, node in record.nodes().items():
        if isinstance(value_at(record.data, keys), str):
            value_spans.append(node.value)
    value_spans.sort()
    names = set()
    for comment in comments:
        if not _is_inside_value(comment.start(), value_spans, record.text):
            names.update(re.findall(r"[\w-]+", comment[1]))
    return names


# Running the rules


def _fault_hits(records: list[Record], unit: Unit, rules: RuleSet) -> list[Hit]:
    """Return the hits for the faults that were found when some records were read."""
    hits = []
    for record in records:
        for fault in record.faults:
            rule = rules.for_faults.get(fault.rule)
            if rule is None:
                continue
            for problem in rule.check(fault, record, unit):
                hits.append(Hit(rule, record, problem._replace(warning_only=fault.warning_only)))
    return hits


def _record_hits(records: list[Record], unit: Unit, rules: RuleSet) -> list[Hit]:
    """Return the hits of the rules about records, for some records of one kind."""
    # Which rules apply to a record depends on which of its fields are valid.
    by_valid_fields: defaultdict[tuple[str, ...], list[Record]] = defaultdict(list)
    for record in records:
        field_names = tuple(record.fields) if type(record.fields) is dict else ()
        by_valid_fields[field_names].append(record)
    hits = []
    for field_names, group in by_valid_fields.items():
        # One rule runs over all the records before the next does, which the interpreter does faster.
        for rule in rules.for_records(group[0].kind.name, field_names):
            check = rule.check
            for record in group:
                for problem in check(record, unit):
                    hits.append(Hit(rule, record, problem))
    return hits


def _without_impossible_fix(hit: Hit) -> Hit:
    """Take away a fix that would be refused, so that no report promises it."""
    if hit.problem.fix and not can_make(hit.problem.fix, hit.record):
        return hit._replace(problem=hit.problem._replace(fix=None))
    return hit


def hits_in(records: list[Record], unit: Unit, rules: RuleSet) -> list[Hit]:
    """Return what the rules find in some records of one kind, by path, unless a comment silences it."""
    hits = _fault_hits(records, unit, rules) + _record_hits(records, unit, rules)
    if not hits:
        return hits
    records_with_hits = {hit.record for hit in hits}
    silenced = {record: silenced_rules(record) for record in records_with_hits}
    hits = [_without_impossible_fix(hit) for hit in hits if hit.rule.name not in silenced[hit.record]]
    return sorted(hits, key=lambda hit: hit.record.path)


def _unit_hits(unit: Unit, is_wanted: Wanted, rules: RuleSet) -> list[Hit]:
    hits = []
    for batch in unit.batches(is_wanted):
        hits += hits_in(batch, unit, rules)
    return hits


def check_unit(
    state: State, unit: Unit, only: Wanted | None = None, rules: RuleSet | None = None, recorded: bool = True
) -> Checked:
    """Run the rules over a unit's files, or over those whose paths `only` picks.

    `rules` stand in for those in force in the state. Unless `recorded`, the dependencies are left empty.
    """
    rules = rules or rules_of(state)
    excludes = state.config.excludes

    def is_wanted(path: str) -> bool:
        return not excludes(path) and (only is None or only(path))

    paths = {file.path for file in unit.files}
    if only or state.settings.exclude:
        paths = set(filter(is_wanted, paths))

    def is_checked(path: str) -> bool:
        """Return whether a path is to be checked, without matching the unit's own files again."""
        # A unit may also ask about a path that is none of its files, to report that the file is missing.
        return path in paths or is_wanted(path)

    if not recorded:
        return Checked(len(paths), _unit_hits(unit, is_checked, rules), Dependencies(set(), set()))
    with state.recording(unit) as dependencies:
        return Checked(len(paths), _unit_hits(unit, is_checked, rules), dependencies)


# From hits to findings


def _offending(record: Record, problem: Problem) -> str:
    """Return the text that a problem is about, by which it is recognised in another version of its file."""
    if problem.offending is not None:
        return problem.offending
    place = problem.place
    if place.span:
        start, end = place.span
        return record.text[start:end]
    if place.part == "key":
        return str(place.keys[-1])
    if place.part == "value" and place.keys:
        value = value_at(record.data, place.keys)
        if value is not ABSENT:
            return spelled(value)
    return ""


def _excerpt(text: str, line_start: int, start: int) -> str:
    """Return the line on which a problem starts, cut short if it is long."""
    if start - line_start >= _LAST_EXCERPT_COLUMN:
        return ""
    rest_of_line = text[start : start + _EXCERPT_AFTER_START].partition("\n")[0]
    return text[line_start:start] + rest_of_line


def finding(hit: Hit, level: Severity) -> Finding:
    """Return the finding for a hit, with its lines and columns."""
    rule, record, problem = hit
    span = record.span(problem.place)
    if span is None and record.kind.format.is_lines:
        # A problem with no place is about the whole record, which here is one line.
        span = (0, len(record.text))
    start, end = span or (0, 0)
    starts = line_starts(record.text)
    start_row = bisect_right(starts, start) - 1
    end_row = bisect_right(starts, end) - 1
    excerpt = ""
    if span is not None:
        excerpt = _excerpt(record.text, starts[start_row], start)
    message = problem.message
    label = record.label
    if label:
        message = f"{label}: {message}"
    return Finding(
        path=record.path,
        line=record.line + start_row,
        column=start - starts[start_row] + 1,
        rule=rule.name,
        severity=level,
        end_line=record.line + end_row,
        end_column=end - starts[end_row] + 1,
        message=message,
        hint=problem.hint,
        field=dotted(problem.place.keys) or None,
        fix=_fix_safety(problem),
        excerpt=excerpt,
        offending=_offending(record, problem),
    )


def _fix_safety(problem: Problem) -> Literal["safe", "unsafe"] | None:
    if problem.fix is None:
        return None
    return "safe" if problem.fix.safe else "unsafe"


def _severity(hit: Hit, rules: RuleSet) -> Severity:
    """Return a hit's severity: that of its rule, unless its problem or its kind of file only warns."""
    if hit.problem.warning_only:
        return Severity.WARNING
    if hit.record.kind.findings_are_warnings and not isinstance(hit.rule, HistoryRule):
        return Severity.WARNING
    return rules.severity(hit.rule.name)


def findings(hits: Iterable[Hit], rules: RuleSet) -> list[Finding]:
    """Return the findings for some hits, each with the severity that it has under a set of rules."""
    return [finding(hit, _severity(hit, rules)) for hit in hits]


def lint(state: State, unit: Unit, only: Wanted | None = None, recorded: bool = True) -> Result:
    """Check a unit as `check_unit` does, return its findings, and let it forget what it has read."""
    files, hits, dependencies = check_unit(state, unit, only, recorded=recorded)
    unit.release()
    return Result(files, findings(hits, rules_of(state)), dependencies)
