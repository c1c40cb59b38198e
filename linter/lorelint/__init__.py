"""lorelint's Python API. Only the names in `__all__` are public, and none of them prints."""

from importlib import import_module
from typing import TYPE_CHECKING

from lorelint.model import VERSION as __version__
from lorelint.model import Finding, LoreError, Refused, Report, Severity

if TYPE_CHECKING:
    from lorelint.actions.anchors.buffer import anchor_recent
    from lorelint.actions.anchors.recall import Anchor, anchor_recall
    from lorelint.actions.anchors.store import anchor_decode
    from lorelint.actions.anchors.writing import anchor_expire, anchor_ingest, anchor_update
    from lorelint.actions.check import check, check_text
    from lorelint.actions.infer.proposal import Inferred, infer
    from lorelint.actions.ledger.contract import ledger_checklist, ledger_load, ledger_verify
    from lorelint.actions.ledger.save import Saved, ledger_save
    from lorelint.actions.recall.prompt import prompt, recall
    from lorelint.actions.skipped import Skipped
    from lorelint.lore.contract import Item, Loaded, Verdict, Violation
    from lorelint.lore.prompt import memory_section
    from lorelint.lore.recall import Recalled

# Loaded on first use, so that each command imports only what it needs.
_MODULES = {
    "actions.anchors.buffer": ("anchor_recent",),
    "actions.anchors.recall": ("Anchor", "anchor_recall"),
    "actions.anchors.store": ("anchor_decode",),
    "actions.anchors.writing": ("anchor_expire", "anchor_ingest", "anchor_update"),
    "actions.check": ("check", "check_text"),
    "actions.infer.proposal": ("Inferred", "infer"),
    "actions.ledger.contract": ("ledger_checklist", "ledger_load", "ledger_verify"),
    "actions.ledger.save": ("Saved", "ledger_save"),
    "actions.recall.prompt": ("prompt", "recall"),
    "actions.skipped": ("Skipped",),
    "lore.contract": ("Item", "Loaded", "Verdict", "Violation"),
    "lore.prompt": ("memory_section",),
    "lore.recall": ("Recalled",),
}

__all__ = [
    "Anchor",
    "Finding",
    "Inferred",
    "Item",
    "Loaded",
    "LoreError",
    "Recalled",
    "Refused",
    "Report",
    "Saved",
    "Severity",
    "Skipped",
    "Verdict",
    "Violation",
    "__version__",
    "anchor_decode",
    "anchor_expire",
    "anchor_ingest",
    "anchor_recall",
    "anchor_recent",
    "anchor_update",
    "check",
    "check_text",
    "infer",
    "ledger_checklist",
    "ledger_load",
    "ledger_save",
    "ledger_verify",
    "memory_section",
    "prompt",
    "recall",
]


def __dir__() -> list[str]:
    return __all__


# Hidden from type checkers, which would otherwise accept any misspelled name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"lorelint.{module}"), name)
        raise AttributeError(f"module 'lorelint' has no attribute {name!r}")
