"""Makes a rule like any other from a house rule's settings."""

import re
from functools import partial
from typing import Any

from lorelint.rules.history.house import breaches, is_about_history
from lorelint.rules.house.records import forbidden_words, unmet
from lorelint.rules.rule import HistoryRule, RecordRule, Rule
from lorelint.settings import HouseRule
from lorelint.wording import choices, quoted


def _page(rule: HouseRule) -> str:
    """Return the text that explains a house rule, in the place of a built-in rule's docstring."""
    if rule.require:
        expression = " ".join(rule.require.split())
        demand = f"requires {quoted(expression, len(expression))}"
    else:
        demand = f"forbids {choices(rule.forbid_words, 'and')} in the body"
    about = f"This is one of the project's house rules. On {quoted(rule.on)}, it {demand}."
    paragraphs = [text for text in (rule.message, about, rule.hint) if text]
    return "\n\n".join(paragraphs)


def rule_from(rule: HouseRule) -> Rule:
    """Return the rule that a house rule's settings describe."""
    common: dict[str, Any] = {
        "name": rule.name,
        "severity": rule.severity,
        "doc": _page(rule),
        "is_own": True,
    }
    if is_about_history(rule):
        return HistoryRule(**common, check=partial(breaches, rule))
    check = unmet if rule.require else forbidden_words
    fields_used = re.findall(r"\bself\.(\w+)", rule.require or "")
    return RecordRule(
        **common,
        check=partial(check, rule),
        # Every collection's kind is named `record`, so the check itself tells them apart.
        on=(rule.on, "record"),
        reads=frozenset(),
        also_reads=tuple(fields_used),
    )
