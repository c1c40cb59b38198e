"""Published ledgers, and the log of amendments."""

from collections.abc import Iterator
from functools import partial

from lorelint.changes.change import Change
from lorelint.changes.repairs import leeway
from lorelint.model import Severity
from lorelint.rules.history.lines import Terms, lost_entries
from lorelint.rules.rule import Breach, history_rule


@history_rule("ledger-rewritten", Severity.ERROR)
def ledger_rewritten(change: Change) -> Iterator[Breach]:
    """A published ledger lost an entry, or had one changed or moved.

    A ledger only grows: to take a lesson back, save a newer entry. New entries may stand between old
    ones, as merges leave them. A faulty field may be mended, and a line may be removed if it holds no
    whole entry or repeats another.
    """
    for unit in change.other_units():
        for file in unit.files:
            if file.kind.name in ("ledger", "amendment") and change.is_guarded(file.path):
                terms = Terms(lambda entry: entry.data, partial(leeway, units=(unit, unit)))
                lead = (
                    "a ledger only grows, but " if file.kind.name == "ledger" else "amendments are kept, but "
                )
                yield from lost_entries(change, unit, file, terms, lead)
