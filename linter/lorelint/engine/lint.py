"""Runs the rules over one unit, and gives their problems lines and columns."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from lorelint.documents.values import ABSENT, value_at
from lorelint.model import Finding, Severity, dotted
from lorelint.records import kinds
from lorelint.records.config import Config
from lorelint.records.record import Record
from lorelint.records.units import Folder, Unit
from lorelint.rules import RULES
from lorelint.rules.rule import Check, Problem, Rule
from lorelint.settings import Settings
from lorelint.wording import spelled

_IGNORE = re.compile(r"(?<!\S)#[ \t]*lorelint:[ \t]*ignore[ \t]*\[([^\]\n]*)\]")
_LONGEST_EXCERPT = 4000


class Hit(NamedTuple):
    rule: Rule
    record: Record
    problem: Problem


class Result(NamedTuple):
    files: int
    findings: list[Finding]


def severity(rule: Rule, settings: Settings) -> Severity:
    if rule.english and settings.language != "en":
        return Severity.OFF
    return settings.rules.get(rule.name, rule.severity)


@lru_cache(maxsize=64)
def _rules_for(config: Config, kind: str) -> list[Rule]:
    return [
        rule
        for rule in RULES.values()
        if kind in rule.on and severity(rule, config.settings) is not Severity.OFF
    ]


@lru_cache(maxsize=1024)
def _rules_reading(config: Config, kind: str, fields: tuple[str, ...]) -> list[tuple[Rule, Check]]:
    return [(rule, rule.check) for rule in _rules_for(config, kind) if rule.reads.issubset(fields)]


def _silenced(record: Record) -> set[str]:
    """The rules that comments in the file's YAML name. The same words inside a value are only text."""
    names: set[str] = set()
    if "lorelint:" not in record.text or record.kind.form in ("json", "lines"):
        return names
    comments = [
        found for _, start, end, _ in record.regions for found in _IGNORE.finditer(record.text, start, end)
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


def _hits_in(records: list[Record], unit: Unit) -> list[Hit]:
    """For records of one kind. Each rule runs over all of them in turn, which the interpreter does faster."""
    config, found = unit.world.config, []
    alike: defaultdict[tuple[str, ...], list[Record]] = defaultdict(list)
    for record in records:
        alike[tuple(record.fields) if type(record.fields) is dict else ()].append(record)
        for fault in record.faults:
            rule = RULES[fault.rule]
            if severity(rule, config.settings) is not Severity.OFF:
                found += [Hit(rule, record, problem) for problem in rule.check(fault, record, unit)]
    for fields, group in alike.items():
        for rule, check in _rules_reading(config, group[0].kind.name, fields):
            for record in group:
                for problem in check(record, unit):
                    found.append(Hit(rule, record, problem))
    if not found:
        return found
    silenced = {record: _silenced(record) for record in {hit.record for hit in found}}
    return [hit for hit in found if hit.rule.name not in silenced[hit.record]]


def record_hits(record: Record, unit: Unit) -> list[Hit]:
    return _hits_in([record], unit)


def _others(unit: Unit, is_wanted: Callable[[str], bool]) -> Iterator[tuple[Record, bool]]:
    """Each record that is no memory, and whether it is the first of a file that exists."""
    for file in [file for file in unit.files if file.kind.name != "memory" and is_wanted(file.path)]:
        if file.kind.form == "lines":
            yield Record(file.path, file.name, kinds.BLOCKED), True
            yield from ((line, False) for line in unit.world.lines(file))
        else:
            yield unit.read(file), True
    if isinstance(unit, Folder) and not unit.is_town and is_wanted(unit.soul_path) and unit.soul is None:
        hidden = any(file.path == unit.path for file in unit.files)
        if not hidden and (
            not unit.files or any(not unit.world.config.excludes(file.path) for file in unit.files)
        ):
            yield Record(unit.soul_path, "soul.md", kinds.ABSENT_SOUL), False


def hits(unit: Unit, only: Callable[[str], bool] | None = None) -> tuple[int, list[Hit]]:
    """How many of a unit's files were checked, and what the rules found in them."""
    excludes = unit.world.config.excludes

    def is_wanted(path: str) -> bool:
        return not excludes(path) and (only is None or only(path))

    memories = unit.memories if isinstance(unit, Folder) else []
    if only or unit.settings.exclude:
        memories = [memory for memory in memories if is_wanted(memory.path)]
    files, found = len(memories), sorted(_hits_in(memories, unit), key=lambda hit: hit.record.path)
    for record, is_file in _others(unit, is_wanted):
        files += is_file
        found += record_hits(record, unit)
    return files, found


def _offending(record: Record, problem: Problem) -> str:
    place = problem.place
    if problem.offending is not None:
        return problem.offending
    if place.span:
        return record.text[slice(*place.span)]
    value = value_at(record.data, place.keys) if place.keys and place.part == "value" else ABSENT
    return str(place.keys[-1]) if place.part == "key" else "" if value is ABSENT else spelled(value)


@lru_cache(maxsize=1)
def _line_starts(text: str) -> list[int]:
    return [0, *(end.end() for end in re.finditer("\n", text))]


def finding(hit: Hit, level: Severity) -> Finding:
    rule, record, problem = hit
    text, span = record.text, record.span(problem.place)
    if span is None and record.kind.form == "lines":
        span = (0, len(text))
    start, end = span or (0, 0)
    starts = _line_starts(text)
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
        message=problem.message,
        hint=problem.hint,
        field=dotted(problem.place.keys) or None,
        fix=problem.fix and ("safe" if problem.fix.safe else "unsafe"),
        excerpt=text[first : min(last, start + 400)] if shown else "",
        offending=_offending(record, problem),
    )


def lint(unit: Unit, only: Callable[[str], bool] | None = None) -> Result:
    files, found = hits(unit, only)
    findings = [finding(hit, severity(hit.rule, unit.settings)) for hit in found]
    unit.release()
    return Result(files, findings)
