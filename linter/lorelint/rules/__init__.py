"""The rules about one state of a project. `registry` adds those about history, which a plain check spares."""

from lorelint.rules import anchors, collections, debris, fields, files, ledgers, souls
from lorelint.rules.memories import bodies, fades
from lorelint.rules.memories import fields as memories
from lorelint.rules.rule import Rule

STATE_TOPICS: dict[str, tuple[Rule, ...]] = {
    "Files and fields": (*files.RULES, *fields.RULES),
    "Memories": (*memories.RULES, *bodies.RULES, *fades.RULES),
    "Debris": debris.RULES,
    "Souls": souls.RULES,
    "Ledgers and anchors": (*ledgers.RULES, *anchors.RULES),
    "Collections": collections.RULES,
}
