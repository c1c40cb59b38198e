"""Every rule, in the order of the manual."""

from lorelint.rules import STATE_TOPICS
from lorelint.rules.history import HISTORY_RULES
from lorelint.rules.rule import Rule

TOPICS: dict[str, tuple[Rule, ...]] = {**STATE_TOPICS, "History": HISTORY_RULES}
RULES: dict[str, Rule] = {rule.name: rule for rules in TOPICS.values() for rule in rules}
