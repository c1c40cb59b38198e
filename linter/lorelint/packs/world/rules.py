"""Lists the rules about a world."""

from lorelint.packs.world.fading import rules as fades
from lorelint.packs.world.memories import body_rules, field_rules
from lorelint.packs.world.model_output import rules as debris
from lorelint.packs.world.souls import rules as souls
from lorelint.rules.rule import PackRules

RULES = PackRules(
    topics={
        "Memories": (*field_rules.RULES, *body_rules.RULES, *fades.RULES),
        "Debris": debris.RULES,
        "Souls": souls.RULES,
    },
)
