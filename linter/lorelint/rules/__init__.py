"""Every rule, in the order of the manual."""

from lorelint.rules import anchors, fields, files, ledgers, souls
from lorelint.rules.collections import references as collections
from lorelint.rules.history import HISTORY_RULES
from lorelint.rules.memories import bodies, fades
from lorelint.rules.memories import fields as memories
from lorelint.rules.rule import Rule

TOPICS: dict[str, tuple[Rule, ...]] = {
    "Files and fields": (*files.RULES, *fields.RULES),
    "Memories": (*memories.RULES, *bodies.RULES, *fades.RULES),
    "Souls": souls.RULES,
    "Ledgers, anchors and collections": (*ledgers.RULES, *anchors.RULES, *collections.RULES),
    "History": HISTORY_RULES,
}
RULES: dict[str, Rule] = {rule.name: rule for rules in TOPICS.values() for rule in rules}
