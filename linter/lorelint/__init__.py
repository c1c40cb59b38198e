"""lorelint's Python API. Only the names in `__all__` are public, and none of them prints."""

from importlib import import_module
from typing import TYPE_CHECKING

from lorelint.model import VERSION

__version__ = VERSION

# Loaded on first use, so that each command imports only what it needs.
_MODULES = {
    "actions.anchors.buffer": ("anchor_recent",),
    "actions.anchors.recall": ("Anchor", "anchor_recall"),
    "actions.anchors.store": ("anchor_decode",),
    "actions.anchors.writing": ("anchor_expire", "anchor_ingest", "anchor_update"),
    "actions.authoring.fades": ("advance", "fade", "reactivate"),
    "actions.authoring.memories": ("new_memory",),
    "actions.authoring.rename": ("rename",),
    "actions.authoring.replies": ("memory_from_reply",),
    "actions.authoring.rumors": ("rumor",),
    "actions.authoring.souls": ("new_growth", "new_npc", "new_wound"),
    "actions.authoring.templates": ("template",),
    "actions.check": ("check", "check_text"),
    "actions.fix": ("Fixed", "fix"),
    "actions.history.amend": ("amend",),
    "actions.history.audit": ("Audit", "AuditedCommit", "AuditedFile", "Move", "PastFinding", "audit"),
    "actions.history.diff": ("diff",),
    "actions.history.gate": ("check_change",),
    "actions.history.hook": ("check_for_hook",),
    "actions.history.merge": ("Merged", "merge"),
    "actions.history.restore": ("restore",),
    "actions.infer.proposal": ("Inferred", "infer"),
    "actions.ledger.contract": ("ledger_checklist", "ledger_load", "ledger_verify"),
    "actions.ledger.save": ("Saved", "ledger_save"),
    "actions.recall.prompt": ("prompt", "recall"),
    "actions.recall.timeline": ("Citation", "Fate", "Life", "Moment", "show"),
    "actions.schemas": ("schema_derive", "schema_show"),
    "actions.setup.init": ("init",),
    "actions.skipped": ("Skipped",),
    "actions.turns.apply": ("Applied", "apply"),
    "actions.turns.errors": ("TurnError", "TurnRefused"),
    "actions.turns.schema": ("turn_schema",),
    "changes.sizes": ("LossSize",),
    "changes.story": ("Arc", "Drift", "FieldEdit", "Highlight", "NewMemory", "RecordEdit", "Story"),
    "editing.events": ("Event",),
    "engine.writing.write": ("Outcome",),
    "lore.contract": ("Item", "Loaded", "Verdict", "Violation"),
    "lore.recall.prompt": ("memory_section",),
    "lore.recall.ranking": ("Recalled",),
    "model": ("Finding", "LoreError", "Refused", "Report", "Severity"),
    "report.notes": ("describe",),
    "report.rule_pages": ("rules_text",),
    "site.command": ("build_site",),
}

if TYPE_CHECKING:
    from lorelint.actions.anchors.buffer import anchor_recent as anchor_recent
    from lorelint.actions.anchors.recall import Anchor as Anchor
    from lorelint.actions.anchors.recall import anchor_recall as anchor_recall
    from lorelint.actions.anchors.store import anchor_decode as anchor_decode
    from lorelint.actions.anchors.writing import anchor_expire as anchor_expire
    from lorelint.actions.anchors.writing import anchor_ingest as anchor_ingest
    from lorelint.actions.anchors.writing import anchor_update as anchor_update
    from lorelint.actions.authoring.fades import advance as advance
    from lorelint.actions.authoring.fades import fade as fade
    from lorelint.actions.authoring.fades import reactivate as reactivate
    from lorelint.actions.authoring.memories import new_memory as new_memory
    from lorelint.actions.authoring.rename import rename as rename
    from lorelint.actions.authoring.replies import memory_from_reply as memory_from_reply
    from lorelint.actions.authoring.rumors import rumor as rumor
    from lorelint.actions.authoring.souls import new_growth as new_growth
    from lorelint.actions.authoring.souls import new_npc as new_npc
    from lorelint.actions.authoring.souls import new_wound as new_wound
    from lorelint.actions.authoring.templates import template as template
    from lorelint.actions.check import check as check
    from lorelint.actions.check import check_text as check_text
    from lorelint.actions.fix import Fixed as Fixed
    from lorelint.actions.fix import fix as fix
    from lorelint.actions.history.amend import amend as amend
    from lorelint.actions.history.audit import Audit as Audit
    from lorelint.actions.history.audit import AuditedCommit as AuditedCommit
    from lorelint.actions.history.audit import AuditedFile as AuditedFile
    from lorelint.actions.history.audit import Move as Move
    from lorelint.actions.history.audit import PastFinding as PastFinding
    from lorelint.actions.history.audit import audit as audit
    from lorelint.actions.history.diff import diff as diff
    from lorelint.actions.history.gate import check_change as check_change
    from lorelint.actions.history.hook import check_for_hook as check_for_hook
    from lorelint.actions.history.merge import Merged as Merged
    from lorelint.actions.history.merge import merge as merge
    from lorelint.actions.history.restore import restore as restore
    from lorelint.actions.infer.proposal import Inferred as Inferred
    from lorelint.actions.infer.proposal import infer as infer
    from lorelint.actions.ledger.contract import ledger_checklist as ledger_checklist
    from lorelint.actions.ledger.contract import ledger_load as ledger_load
    from lorelint.actions.ledger.contract import ledger_verify as ledger_verify
    from lorelint.actions.ledger.save import Saved as Saved
    from lorelint.actions.ledger.save import ledger_save as ledger_save
    from lorelint.actions.recall.prompt import prompt as prompt
    from lorelint.actions.recall.prompt import recall as recall
    from lorelint.actions.recall.timeline import Citation as Citation
    from lorelint.actions.recall.timeline import Fate as Fate
    from lorelint.actions.recall.timeline import Life as Life
    from lorelint.actions.recall.timeline import Moment as Moment
    from lorelint.actions.recall.timeline import show as show
    from lorelint.actions.schemas import schema_derive as schema_derive
    from lorelint.actions.schemas import schema_show as schema_show
    from lorelint.actions.setup.init import init as init
    from lorelint.actions.skipped import Skipped as Skipped
    from lorelint.actions.turns.apply import Applied as Applied
    from lorelint.actions.turns.apply import apply as apply
    from lorelint.actions.turns.errors import TurnError as TurnError
    from lorelint.actions.turns.errors import TurnRefused as TurnRefused
    from lorelint.actions.turns.schema import turn_schema as turn_schema
    from lorelint.changes.sizes import LossSize as LossSize
    from lorelint.changes.story import Arc as Arc
    from lorelint.changes.story import Drift as Drift
    from lorelint.changes.story import FieldEdit as FieldEdit
    from lorelint.changes.story import Highlight as Highlight
    from lorelint.changes.story import NewMemory as NewMemory
    from lorelint.changes.story import RecordEdit as RecordEdit
    from lorelint.changes.story import Story as Story
    from lorelint.editing.events import Event as Event
    from lorelint.engine.writing.write import Outcome as Outcome
    from lorelint.lore.contract import Item as Item
    from lorelint.lore.contract import Loaded as Loaded
    from lorelint.lore.contract import Verdict as Verdict
    from lorelint.lore.contract import Violation as Violation
    from lorelint.lore.recall.prompt import memory_section as memory_section
    from lorelint.lore.recall.ranking import Recalled as Recalled
    from lorelint.model import Finding as Finding
    from lorelint.model import LoreError as LoreError
    from lorelint.model import Refused as Refused
    from lorelint.model import Report as Report
    from lorelint.model import Severity as Severity
    from lorelint.report.notes import describe as describe
    from lorelint.report.rule_pages import rules_text as rules_text
    from lorelint.site.command import build_site as build_site
else:
    # Hidden from type checkers, which would otherwise accept any misspelled name.
    __all__ = sorted(["__version__", *(name for names in _MODULES.values() for name in names)])

    def __dir__() -> list[str]:
        return __all__

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"lorelint.{module}"), name)
        raise AttributeError(f"module 'lorelint' has no attribute {name!r}")
