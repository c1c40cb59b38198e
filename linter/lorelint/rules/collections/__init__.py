"""The rules for a project's own kinds of file."""

from lorelint.rules.collections import identity, references

RULES = (*identity.RULES, *references.RULES)
