"""Lists the rules about an agent's files."""

from lorelint.packs.agents.anchors import rules as anchors
from lorelint.packs.agents.ledger import rules as ledgers
from lorelint.rules.rule import PackRules

RULES = PackRules(
    topics={"Ledgers and anchors": (*ledgers.RULES, *anchors.RULES)},
)
