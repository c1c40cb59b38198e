"""Runs the rules over one unit, and gives their problems lines and columns."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from contextlib import nullcontext
from functools import lru_cache
from typing import NamedTuple

from lorelint.documents.values import ABSENT, value_at
from lorelint.editing.steps import can_make
from lorelint.model import Finding, Severity, dotted
from lorelint.records.dependencies import Dependencies
from lorelint.records.record import Record, line_starts
from lorelint.records.state import State
from lorelint.records.units import Unit, Wanted
from lorelint.regex import regex
from lorelint.rules.rule import HistoryRule, Problem, Rule
from lorelint.rules.ruleset import RuleSet, rules_of
from lorelint.wording import spelled

_IGNORE = regex(r"(?<!\S)#[ \t]*lorelint:[ \t]*ignore[ \t]*\[([^\]\n]*)\]")
_LONGEST_EXCERPT = 4000


class Hit(NamedTuple):
    rule: Rule
    record: Record
    problem: Problem


class Checked(NamedTuple):
    """How many of a unit's files were checked, what the rules found, and what that rests on."""

    files: int
    hits: list[Hit]
    dependencies: Dependencies


class Result(NamedTuple):
    files: int
    findings: list[Finding]
    dependencies: Dependencies


@lru_cache(maxsize=1)  # The records of one file share its text.
def _has_ignores(text: str) -> bool:
    return "lorelint:" in text


def _silenced(record: Record) -> set[str]:
    """The rules that comments in the file's fields name. The same words inside a value are only text."""
    names: set[str] = set()
    regions = [region for region in record.regions if region.syntax.has_comments]
    if not regions or not _has_ignores(record.text):
        return names
    first, last = record.extent()
    comments = [
        found
        for each in regions
        for found in _IGNORE.finditer(record.text, max(each.start, first), min(each.end, last))
    ]
    nodes = record.nodes().items() if comments else ()
    texts = sorted(node.value for keys, node in nodes if isinstance(value_at(record.data, keys), str))
    for comment in comments:
        # A block scalar's first line, `backstory: | # …`, may hold a real comment.
        at = comment.start()
        start, end = texts[before - 1] if (before := bisect_left(texts, (at, 0))) else (0, 0)
        if at >= end or (record.text[start] in "|>" and record.text.find("\n", start, at) < 0):
            names.update(re.findall(r"[\w-]+", comment[1]))
    return names


def _without_impossible_fix(hit: Hit) -> Hit:
    """Take away a fix that would be refused, so that no report promises it."""
    if hit.problem.fix and not can_make(hit.problem.fix, hit.record):
        return hit._replace(problem=hit.problem._replace(fix=None))
    return hit


def hits_in(records: list[Record], unit: Unit, rules: RuleSet) -> list[Hit]:
    """For records of one kind. Each rule runs over all of them in turn, which the interpreter does faster."""
    found: list[Hit] = []
    alike: defaultdict[tuple[str, ...], list[Record]] = defaultdict(list)
    for record in records:
        alike[tuple(record.fields) if type(record.fields) is dict else ()].append(record)
        for fault in record.faults:
            if teller := rules.for_faults.get(fault.rule):
                found += [
                    Hit(teller, record, problem._replace(warning_only=fault.warning_only))
                    for problem in teller.check(fault, record, unit)
                ]
    for fields, group in alike.items():
        for rule in rules.for_records(group[0].kind.name, fields):
            check = rule.check
            for record in group:
                for problem in check(record, unit):
                    found.append(Hit(rule, record, problem))
    if not found:
        return found
    silenced = {record: _silenced(record) for record in {hit.record for hit in found}}
    found = [_without_impossible_fix(hit) for hit in found if hit.rule.name not in silenced[hit.record]]
    return sorted(found, key=lambda hit: hit.record.path)


def check_unit(
    state: State, unit: Unit, only: Wanted | None = None, rules: RuleSet | None = None, recorded: bool = True
) -> Checked:
    """`only` picks files by their paths. `rules` stand in for those of the world's configuration.

    Unless it is `recorded`, the result's dependencies are left empty.
    """
    excludes, rules = state.config.excludes, rules or rules_of(state)
    paths = {file.path for file in unit.files}

    def is_wanted(path: str) -> bool:
        return not excludes(path) and (only is None or only(path))

    if only or state.settings.exclude:
        paths = set(filter(is_wanted, paths))
    with state.recording(unit) if recorded else nullcontext(Dependencies(set(), set())) as dependencies:
        batches = unit.batches(lambda path: path in paths or is_wanted(path))
        found = [hit for batch in batches for hit in hits_in(batch, unit, rules)]
    return Checked(len(paths), found, dependencies)


def _offending(record: Record, problem: Problem) -> str:
    place = problem.place
    if problem.offending is not None:
        return problem.offending
    if place.span:
        return record.text[slice(*place.span)]
    value = value_at(record.data, place.keys) if place.keys and place.part == "value" else ABSENT
    return str(place.keys[-1]) if place.part == "key" else "" if value is ABSENT else spelled(value)


def finding(hit: Hit, level: Severity) -> Finding:
    rule, record, problem = hit
    text, span = record.text, record.span(problem.place)
    if span is None and record.kind.format.is_lines:
        span = (0, len(text))
    start, end = span or (0, 0)
    starts = line_starts(text)
    row, end_row = bisect_right(starts, start) - 1, bisect_right(starts, end) - 1
    first, last = starts[row], starts[row + 1] - 1 if row + 1 < len(starts) else len(text)
    shown = span is not None and start - first < _LONGEST_EXCERPT
    return Finding(
        path=record.path,
        line=record.line + row,
        column=start - first + 1,
        rule=rule.name,
        severity=level,
        end_line=record.line + end_row,
        end_column=end - starts[end_row] + 1,
        message=f"{record.label}: {problem.message}" if record.label else problem.message,
        hint=problem.hint,
        field=dotted(problem.place.keys) or None,
        fix=problem.fix and ("safe" if problem.fix.safe else "unsafe"),
        excerpt=text[first : min(last, start + 400)] if shown else "",
        offending=_offending(record, problem),
    )


def _severity(hit: Hit, rules: RuleSet) -> Severity:
    findings_are_warnings = hit.record.kind.findings_are_warnings and not isinstance(hit.rule, HistoryRule)
    return (
        Severity.WARNING
        if findings_are_warnings or hit.problem.warning_only
        else rules.severity(hit.rule.name)
    )


def findings(hits: Iterable[Hit], rules: RuleSet) -> list[Finding]:
    return [finding(hit, _severity(hit, rules)) for hit in hits]


def lint(state: State, unit: Unit, only: Wanted | None = None, recorded: bool = True) -> Result:
    files, hits, dependencies = check_unit(state, unit, only, recorded=recorded)
    unit.release()
    return Result(files, findings(hits, rules_of(state)), dependencies)
