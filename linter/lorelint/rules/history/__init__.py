"""The rules that compare two states of a project."""

from collections.abc import Iterable

from lorelint.changes.change import Change
from lorelint.pack import Pack
from lorelint.rules.history.files import ledger_rewritten, record_rewritten
from lorelint.rules.history.settings import gate_loosened
from lorelint.rules.history.shrinking import large_loss
from lorelint.rules.rule import HistoryRule


def history_rules(packs: Iterable[Pack]) -> list[HistoryRule]:
    """Return the history rules of some packs, followed by those that every project has."""
    rules = [rule for pack in packs for rule in pack.history_rules()]
    return [*rules, ledger_rewritten, record_rewritten, large_loss, gate_loosened]


def guards(change: Change) -> list[HistoryRule]:
    """Return the rules that keep a change from losing what is published, whatever their severities."""
    return [rule for rule in history_rules(change.packs_in_use) if rule.is_guard]
