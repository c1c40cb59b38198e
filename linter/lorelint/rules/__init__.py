"""Every rule, in the order of the manual."""

from lorelint.rules import anchors, collections, debris, fields, files, ledgers, souls
from lorelint.rules.history import HISTORY_RULES
from lorelint.rules.memories import bodies, fades
from lorelint.rules.memories import fields as memories
from lorelint.rules.rule import Rule

TOPICS: dict[str, tuple[Rule, ...]] = {
    "Files and fields": (*files.RULES, *fields.RULES),
    "Memories": (*memories.RULES, *bodies.RULES, *fades.RULES),
    "Debris": debris.RULES,
    "Souls": souls.RULES,
    "Ledgers and anchors": (*ledgers.RULES, *anchors.RULES),
    "Collections": collections.RULES,
    "History": HISTORY_RULES,
}
RULES: dict[str, Rule] = {rule.name: rule for rules in TOPICS.values() for rule in rules}
