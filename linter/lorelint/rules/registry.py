"""Every rule, in the order of the manual."""

from lorelint import packs
from lorelint.rules import STATE_TOPICS
from lorelint.rules.history import history_rules
from lorelint.rules.rule import Rule

TOPICS: dict[str, tuple[Rule, ...]] = {**STATE_TOPICS, "History": tuple(history_rules(packs.load_all()))}
RULES: dict[str, Rule] = {rule.name: rule for rules in TOPICS.values() for rule in rules}
