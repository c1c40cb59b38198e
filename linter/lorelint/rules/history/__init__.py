"""The rules that compare two states of a repository."""

from lorelint.packs.world.history.rules import memory_after_death
from lorelint.packs.world.souls import drift
from lorelint.rules.history import content, settings

GUARDS = (*content.RULES, settings.gate_loosened)
"""Those that keep what is published. The others find nothing that was lost, and so hold up no fix."""
LOSS_RULES = tuple(rule for rule in content.RULES if rule is not memory_after_death)
"""Those that report only what a comparison lost."""
HISTORY_RULES = (*GUARDS, drift.drift_mismatch)
