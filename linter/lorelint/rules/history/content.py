"""The rules that put a comparison's losses into words."""

from collections.abc import Iterator

from lorelint.changes.comparison import Comparison
from lorelint.model import Severity
from lorelint.packs.world.history.rules import (
    core_changed,
    memory_after_death,
    memory_deleted,
    memory_rewritten,
    soul_deleted,
    soul_rewound,
)
from lorelint.rules.history import files
from lorelint.rules.rule import Breach, history_rule


@history_rule("ledger-rewritten", Severity.ERROR)
def ledger_rewritten(comparison: Comparison) -> Iterator[Breach]:
    """A published ledger lost an entry, or had one changed or moved.

    A ledger only grows: to take a lesson back, save a newer entry. New entries may stand between old
    ones, as merges leave them. A faulty field may be mended, and a line may be removed if it holds no
    whole entry or repeats another.

    Put the old entries back in their order: the report gives a command that prints them. If the change is
    deliberate, record why with `lorelint amend`.
    """
    yield from files.rewritten(comparison, "ledger", "a ledger only grows, but ")
    yield from files.rewritten(comparison, "amendment", "amendments are kept, but ")


@history_rule("record-rewritten", Severity.ERROR)
def record_rewritten(comparison: Comparison) -> Iterator[Breach]:
    """A published file of an append-only collection was changed or deleted.

    A `[[collections]]` entry with `append_only = true` gets the promises that memories and ledgers have.
    What it lists under `mutable` may change all the same, what it lists under `grows` may gain, a draft
    is free until `frozen_when` holds, and faults may be repaired.

    Put the old text back, and write what is new in a new record. If the change is deliberate, record why
    with `lorelint amend`. To rename a file, use `lorelint rename`.
    """
    yield from files.rewritten(comparison, "record", "this file is append-only, but ")


RULES = (
    *(memory_deleted, memory_rewritten, soul_deleted, core_changed, soul_rewound, memory_after_death),
    *(ledger_rewritten, record_rewritten),
)
