"""Recognises the findings of checks that a change turns on, such as those of a new collection."""

from functools import cache

from lorelint.changes.change import Change
from lorelint.model import Finding, Severity
from lorelint.records.kinds import Kind
from lorelint.records.state import State
from lorelint.rules.ruleset import rules_of


def under_new_settings(change: Change) -> Change:
    """Return the same change, as if the base had had the new settings already."""
    base = State(change.base.snapshot, change.config)
    return Change(base, change.head, change.touched, change.command)


def _check_of(kind: Kind) -> str:
    """Describe what is checked in a kind's files. One schema in place of another is no new check."""
    if kind.collection is None:
        return kind.name
    has_schema = kind.collection.schema is not None
    # The patterns are left out, since they say which files are checked and not how.
    return repr((has_schema, kind.collection._replace(files=(), schema=None)))


def _checks_of(state: State, path: str) -> set[str]:
    """Describe each way in which a state's settings check the file at a path."""
    if state.config.excludes(path):
        return set()
    checks = set()
    for unit in state.units_holding(path):
        for file in unit.files:
            if file.path == path:
                checks.add(_check_of(file.kind))
    return checks


def _is_new_rule(change: Change, name: str) -> bool:
    """Return whether a change adds a rule, turns it on, or edits it if it is a house rule."""
    old_rules = rules_of(change.base, change.packs_in_use)
    if name not in old_rules.by_name or old_rules.severity(name) is Severity.OFF:
        return True
    for rule in change.head.settings.house_rules:
        if rule.name == name and rule not in change.base.settings.house_rules:
            return True
    return False


def newly_checked(findings: list[Finding], change: Change) -> list[Finding]:
    """Return the findings that the base's settings did not look for.

    A schema that is made stricter is another matter: it breaks values that were checked and valid.
    """
    if change.keeps_settings:
        return []

    @cache
    def has_new_check(path: str) -> bool:
        return not _checks_of(change.head, path) <= _checks_of(change.head_under_base_settings, path)

    unchecked = []
    for finding in findings:
        if has_new_check(finding.path) or _is_new_rule(change, finding.rule):
            unchecked.append(finding)
    return unchecked
