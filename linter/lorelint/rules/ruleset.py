"""The rules that are in force in a project: those of the packs that it uses, as its settings have them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial

from lorelint.model import Severity
from lorelint.pack import Pack
from lorelint.records.config import Config
from lorelint.records.state import State
from lorelint.rules import registry
from lorelint.rules.rule import FaultRule, HistoryRule, RecordRule, Rule


class RuleSet:
    """Some rules, and the severities that replace their own.

    `load_history_rules` is called only when a change is judged, so that a plain check imports less.
    """

    def __init__(
        self,
        rules: Sequence[Rule],
        severities: Mapping[str, Severity],
        load_history_rules: Callable[[], Iterable[Rule]] = tuple,
    ) -> None:
        self._rules = {rule.name: rule for rule in rules}
        self._severities = severities
        self._load_history_rules = load_history_rules
        self.own = [rule for rule in rules if rule.is_own]
        """The project's house rules."""
        active = [rule for rule in rules if self._is_active(rule)]
        self._record_rules = [rule for rule in active if isinstance(rule, RecordRule)]
        self.for_faults = {rule.name: rule for rule in active if isinstance(rule, FaultRule)}
        self.for_records = cache(self._select_record_rules)

    @cached_property
    def by_name(self) -> dict[str, Rule]:
        """Every rule, even one that is off. House rules come last."""
        built_in = [rule for rule in self._rules.values() if not rule.is_own]
        history = [rule for rule in self._load_history_rules() if rule.name not in self._rules]
        rules = [*built_in, *history, *self.own]
        return {rule.name: rule for rule in rules}

    @cached_property
    def for_history(self) -> list[HistoryRule]:
        """The rules about a change that are not off."""
        active = [rule for rule in (*self._load_history_rules(), *self.own) if self._is_active(rule)]
        return [rule for rule in active if isinstance(rule, HistoryRule)]

    def _is_active(self, rule: Rule) -> bool:
        return self._severities.get(rule.name, rule.severity) is not Severity.OFF

    def severity(self, name: str) -> Severity:
        """Return the severity that a rule has here."""
        rule = self._rules.get(name) or self.by_name[name]
        return self._severities.get(name, rule.severity)

    def _select_record_rules(self, kind: str, fields: tuple[str, ...]) -> list[RecordRule]:
        """Return the rules for a record that is of a kind and has these valid fields."""
        return [rule for rule in self._record_rules if kind in rule.on and rule.reads.issubset(fields)]


def house_rules(config: Config) -> list[Rule]:
    """Return a project's own rules."""
    if not config.settings.house_rules:
        return []
    from lorelint.rules.house.build import rule_from

    return [rule_from(declared) for declared in config.settings.house_rules]


@lru_cache(maxsize=16)
def rules_under(config: Config, packs: registry.Packs) -> RuleSet:
    """Return the rules of the core and of some packs, as a configuration has them."""
    built_in = registry.state_rules(packs)
    severities = dict(config.settings.rules)
    if config.settings.language != "en":
        for rule in built_in:
            if rule.english:
                severities[rule.name] = Severity.OFF
    return RuleSet(built_in + house_rules(config), severities, partial(registry.history_rules, packs))


def rules_of(state: State, packs: Iterable[Pack] | None = None) -> RuleSet:
    """Return the rules in force in a state. For one state of a change, give the `packs` of the change."""
    if packs is None:
        packs = state.packs
    return rules_under(state.config, tuple(packs))


def only(rule: Rule) -> RuleSet:
    """Return a set of just one rule, which is on whatever the settings say."""
    return RuleSet([rule], {rule.name: Severity.WARNING})
