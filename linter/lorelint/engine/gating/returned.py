"""Tells the findings in content that comes back: it was published once, and the base lacks it."""

from lorelint.changes.arrivals import Arrival, arrivals
from lorelint.changes.change import Change
from lorelint.engine.gating.baseline import OldFindings
from lorelint.model import Finding
from lorelint.records.state import State
from lorelint.rules.ruleset import rules_of


def _excused(arrival: Arrival, state: State, path: str) -> list[Finding]:
    """Those in what an earlier state held. A clash is excused only if that state had it too."""
    found, rules = arrival.held_by(state, path), rules_of(arrival.change.config).by_name
    clashes = [each for each in found if rules[each.rule].masking.is_clash and not arrival.is_relearned(each)]
    if not clashes:
        return found
    known = {(each.rule, each.field, each.offending) for each in OldFindings(state).at(path)}
    new = {each for each in clashes if (each.rule, each.field, each.offending) not in known}
    return [each for each in found if each not in new]


def without_returned(findings: list[Finding], change: Change) -> list[Finding]:
    """Less the findings in a file, or a part of one, that an ancestor of the base had.

    Only what is added can come back. An old version in place of what the base has now is judged as any other.
    """
    asked, left = arrivals(findings, change), set(findings)
    in_question = {each for same in asked.values() for arrival in same for each in arrival.findings}
    for state, path in change.past(asked.keys()):
        for arrival in asked[path]:
            left.difference_update(_excused(arrival, state, path))
        if left.isdisjoint(in_question):
            break
    return [each for each in findings if each in left]
