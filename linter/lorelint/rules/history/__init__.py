"""The rules that compare two states of a repository."""

from lorelint.rules.history import content, settings

HISTORY_RULES = (*content.RULES, settings.gate_loosened)
