"""The rules about one state of a project. `registry` adds those about history, which a plain check spares."""

from lorelint.packs.agents.anchors import rules as anchors
from lorelint.packs.agents.ledger import rules as ledgers
from lorelint.packs.world.fading import rules as fades
from lorelint.packs.world.memories import body_rules as bodies
from lorelint.packs.world.memories import field_rules as memories
from lorelint.packs.world.model_output import rules as debris
from lorelint.packs.world.souls import rules as souls
from lorelint.rules import collections, fields, files
from lorelint.rules.rule import Rule

STATE_TOPICS: dict[str, tuple[Rule, ...]] = {
    "Files and fields": (*files.RULES, *fields.RULES),
    "Memories": (*memories.RULES, *bodies.RULES, *fades.RULES),
    "Debris": debris.RULES,
    "Souls": souls.RULES,
    "Ledgers and anchors": (*ledgers.RULES, *anchors.RULES),
    "Collections": collections.RULES,
}
