"""Makes a rule like any other from a house rule's settings."""

import re
from functools import partial
from typing import Any

from lorelint.rules.history.house import breaches, is_about_history
from lorelint.rules.house.records import forbidden_words, unmet
from lorelint.rules.rule import HistoryRule, RecordRule, Rule
from lorelint.settings import HouseRule
from lorelint.wording import choices, quoted


def _doc(rule: HouseRule) -> str:
    if rule.require:
        demand = f"requires {quoted(' '.join(rule.require.split()), len(rule.require))}"
    else:
        demand = f"forbids {choices(rule.forbid_words, 'and')} in the body"
    about = f"This is one of the project's house rules. On {quoted(rule.on)}, it {demand}."
    return "\n\n".join(filter(None, (rule.message, about, rule.hint)))


def rule_from(rule: HouseRule) -> Rule:
    common: dict[str, Any] = {"name": rule.name, "severity": rule.severity, "doc": _doc(rule), "is_own": True}
    if is_about_history(rule):
        return HistoryRule(**common, check=partial(breaches, rule))
    return RecordRule(
        **common,
        check=partial(unmet if rule.require else forbidden_words, rule),
        on=(rule.on, "record"),
        reads=frozenset(),
        also_reads=tuple(re.findall(r"\bself\.(\w+)", rule.require or "")),
    )
