"""The rules for a project's own kinds of file."""

from lorelint.rules.collections import bodies, identity, references, usage

RULES = (*identity.RULES, *references.RULES, *usage.RULES, *bodies.RULES)
