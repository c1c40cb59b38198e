"""The rules that are in force under one configuration."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache

from lorelint import packs
from lorelint.model import Severity
from lorelint.records.config import Config
from lorelint.rules import STATE_TOPICS
from lorelint.rules.rule import FaultRule, HistoryRule, RecordRule, Rule


class RuleSet:
    """`more` gives further rules about history. They are loaded only when a change is judged."""

    def __init__(
        self,
        rules: Sequence[Rule],
        levels: Mapping[str, Severity],
        more: Callable[[], Iterable[Rule]] = tuple,
    ) -> None:
        self._rules, self._levels, self._more = rules, levels, more
        self.own = [rule for rule in rules if rule.is_own]
        active = list(filter(self._is_active, rules))
        self._for_records = [rule for rule in active if isinstance(rule, RecordRule)]
        self.for_faults = {rule.name: rule for rule in active if isinstance(rule, FaultRule)}
        self.for_records = cache(self._reading)

    @cached_property
    def by_name(self) -> dict[str, Rule]:
        built_in = (rule for rule in self._rules if not rule.is_own)
        return {rule.name: rule for rule in (*built_in, *self._more(), *self.own)}

    @cached_property
    def for_history(self) -> list[HistoryRule]:
        return [
            rule for rule in self.by_name.values() if isinstance(rule, HistoryRule) and self._is_active(rule)
        ]

    def _is_active(self, rule: Rule) -> bool:
        return self._levels.get(rule.name, rule.severity) is not Severity.OFF

    def severity(self, name: str) -> Severity:
        return self._levels.get(name, self.by_name[name].severity)

    def _reading(self, kind: str, fields: tuple[str, ...]) -> list[RecordRule]:
        """The rules for a record of a kind that has these valid fields."""
        return [rule for rule in self._for_records if kind in rule.on and rule.reads.issubset(fields)]


def _history_rules() -> Iterable[Rule]:
    from lorelint.rules.history import history_rules

    return history_rules(packs.load_all())


@lru_cache(maxsize=16)
def rules_of(config: Config) -> RuleSet:
    settings = config.settings
    rules = [rule for topic in STATE_TOPICS.values() for rule in topic]
    foreign = [rule.name for rule in rules if rule.english and settings.language != "en"]
    if settings.house_rules:
        from lorelint.rules.house.build import rule_from

        rules += map(rule_from, settings.house_rules)
    return RuleSet(rules, {**settings.rules, **dict.fromkeys(foreign, Severity.OFF)}, _history_rules)


def only(rule: Rule) -> RuleSet:
    """One rule, whatever the settings say of it."""
    return RuleSet([rule], {rule.name: Severity.WARNING})
