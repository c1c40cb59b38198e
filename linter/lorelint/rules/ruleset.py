"""The rules that are in force under one configuration."""

from collections.abc import Iterable, Mapping
from functools import cache, lru_cache

from lorelint.model import Severity
from lorelint.records.config import Config
from lorelint.rules import RULES
from lorelint.rules.house.build import rule_from
from lorelint.rules.rule import FaultRule, HistoryRule, RecordRule, Rule


class RuleSet:
    def __init__(self, rules: Iterable[Rule], levels: Mapping[str, Severity]) -> None:
        self.by_name = {rule.name: rule for rule in rules}
        self.own = [rule for rule in self.by_name.values() if rule.is_own]
        self._levels = levels
        active = [rule for name, rule in self.by_name.items() if self.severity(name) is not Severity.OFF]
        self._for_records = [rule for rule in active if isinstance(rule, RecordRule)]
        self.for_faults = {rule.name: rule for rule in active if isinstance(rule, FaultRule)}
        self.for_history = [rule for rule in active if isinstance(rule, HistoryRule)]
        self.for_records = cache(self._reading)

    def severity(self, name: str) -> Severity:
        return self._levels.get(name, self.by_name[name].severity)

    def _reading(self, kind: str, fields: tuple[str, ...]) -> list[RecordRule]:
        """The rules for a record of a kind that has these valid fields."""
        return [rule for rule in self._for_records if kind in rule.on and rule.reads.issubset(fields)]


@lru_cache(maxsize=16)
def rules_of(config: Config) -> RuleSet:
    settings = config.settings
    foreign = (name for name, rule in RULES.items() if rule.english and settings.language != "en")
    rules = (*RULES.values(), *map(rule_from, settings.house_rules))
    return RuleSet(rules, {**settings.rules, **dict.fromkeys(foreign, Severity.OFF)})


def only(rule: Rule) -> RuleSet:
    """One rule, whatever the settings say of it."""
    return RuleSet([rule], {rule.name: Severity.WARNING})
