"""Lists the rules: the core's own, and those that packs add."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from lorelint.model import Fault
from lorelint.pack import Pack
from lorelint.packs import load_all
from lorelint.records.record import Record
from lorelint.records.units import Unit
from lorelint.rules import collections, fields, files
from lorelint.rules.examples import rule_names
from lorelint.rules.rule import Extension, FaultRule, PackRules, Problem, RecordRule, Rule

Packs = tuple[Pack, ...]


def _extended(rule: Rule, extensions: Sequence[Extension]) -> Rule:
    """Return a rule that also does what the packs' extensions of it say."""
    checks: dict[str, Any] = {}
    doc = rule.doc
    for extension in extensions:
        if extension.rule is rule:
            doc = f"{doc}\n{extension.note}".rstrip()
            checks.update(dict.fromkeys(extension.kinds, extension.check or extension.rule.check))
    if not checks:
        return rule
    assert isinstance(rule, RecordRule | FaultRule)
    usual_check: Any = rule.check

    def check_record(record: Record, unit: Unit) -> Iterator[Problem]:
        problems: Iterator[Problem] = checks.get(record.kind.name, usual_check)(record, unit)
        return problems

    def check_fault(fault: Fault, record: Record, unit: Unit) -> Iterator[Problem]:
        problems: Iterator[Problem] = checks.get(record.kind.name, usual_check)(fault, record, unit)
        return problems

    if isinstance(rule, RecordRule):
        return replace(rule, doc=doc, check=check_record, on=(*rule.on, *checks))
    return replace(rule, doc=doc, check=check_fault)


@cache
def state_topics(packs: Packs) -> dict[str, list[Rule]]:
    """Return the rules about one state of a project that uses these packs, under their headings."""
    parts = [PackRules({"Files and fields": (*files.RULES, *fields.RULES)})]
    for pack in packs:
        parts.append(pack.rules())
    parts.append(PackRules({"Collections": collections.RULES}))

    extensions: list[Extension] = []
    for part in parts:
        extensions += part.extensions
    topics: dict[str, list[Rule]] = {}
    # Two packs may share a rule.
    listed = set()
    for part in parts:
        for heading, rules in part.topics.items():
            for rule in rules:
                if rule not in listed:
                    listed.add(rule)
                    topics.setdefault(heading, []).append(_extended(rule, extensions))
    return topics


def state_rules(packs: Packs) -> list[Rule]:
    """Return the rules about one state of a project that uses these packs."""
    rules = []
    for topic in state_topics(packs).values():
        rules += topic
    return rules


def history_rules(packs: Packs) -> Sequence[Rule]:
    """Return the rules about a change. They are imported only now, since a plain check needs none.

    One that has the name of a rule about a state is that rule's other half, and has no page of its own.
    """
    from lorelint.rules.history import history_rules as list_rules

    return list_rules(packs)


def topics(packs: Packs) -> dict[str, Sequence[Rule]]:
    """Return the rules of the core and these packs under their headings, in the order of the manual."""
    state_names = {rule.name for rule in state_rules(packs)}
    history = [rule for rule in history_rules(packs) if rule.name not in state_names]
    return {**state_topics(packs), "History": history}


def _by_name(rules: Sequence[Rule]) -> dict[str, Rule]:
    return {rule.name: rule for rule in rules}


@cache
def _core_rules() -> dict[str, Rule]:
    return _by_name([*state_rules(()), *history_rules(())])


@cache
def _all_rules() -> dict[str, Rule]:
    return _by_name([*history_rules(load_all()), *state_rules(load_all())])


class _AllRules(Mapping[str, Rule]):
    """Every built-in rule, by its name. To list the names, or to look up one of the core's, loads no pack.

    These serve to name and describe a rule. To run one, take it from a `RuleSet`.
    """

    def __getitem__(self, name: str) -> Rule:
        return _core_rules().get(name) or _all_rules()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(rule_names())

    def __len__(self) -> int:
        return len(rule_names())

    def __contains__(self, name: object) -> bool:
        return name in rule_names()


RULES: Mapping[str, Rule] = _AllRules()
