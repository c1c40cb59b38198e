"""lorelint's Python API. Only the names in `__all__` are public, and none of them prints."""

from importlib import import_module
from typing import TYPE_CHECKING

# Loaded on first use, so that each command imports only what it needs.
_MODULES = {
    "packs.agents.anchors.recall": ("Anchor", "anchor_recall", "anchor_recent"),
    "packs.agents.anchors.store": ("anchor_decode",),
    "packs.agents.anchors.writing": ("anchor_expire", "anchor_ingest", "anchor_update"),
    "packs.world.fading.actions": ("advance", "fade", "reactivate"),
    "packs.world.memories.actions": ("new_memory",),
    "actions.rename": ("rename",),
    "packs.world.model_output.actions": ("memory_from_reply",),
    "packs.world.retracting.actions": ("retract",),
    "packs.world.rumors.actions": ("rumor",),
    "packs.world.souls.actions": ("new_growth", "new_npc", "new_wound"),
    "actions.templates": ("template",),
    "actions.check": ("check", "check_text"),
    "actions.fix": ("Fixed", "fix"),
    "actions.guard.answering": ("HookAnswer",),
    "actions.guard.api": ("guard",),
    "actions.history.amend": ("amend",),
    "actions.history.audit": ("Audit", "AuditedCommit", "AuditedFile", "Move", "PastFinding", "audit"),
    "actions.history.diff": ("diff",),
    "actions.history.gate": ("check_change",),
    "actions.history.hook": ("check_for_hook",),
    "actions.history.merge": ("Merged", "merge"),
    "actions.history.restore": ("restore",),
    "actions.infer.proposal": ("Inferred", "infer"),
    "packs.agents.ledger.actions": ("ledger_checklist", "ledger_load", "ledger_verify"),
    "packs.agents.ledger.save": ("Saved", "ledger_save"),
    "packs.world.recall.actions": ("prompt", "prompt_data", "recall"),
    "packs.world.timeline.actions": ("Citation", "Fate", "Life", "Moment", "show"),
    "actions.query.query": ("Table", "query", "query_tables"),
    "packs.world.asking.opinions": ("Impression", "Opinion", "show_about"),
    "actions.schemas": ("schema_derive", "schema_show"),
    "actions.setup.init": ("init",),
    "actions.skipped": ("Skipped",),
    "packs.world.turns.actions": ("Applied", "apply"),
    "packs.world.turns.replies": ("TurnError", "TurnRefused"),
    "packs.world.turns.schema": ("turn_schema",),
    "changes.sizes": ("LossSize",),
    "changes.story": ("FieldEdit", "Highlight", "RecordEdit", "Story"),
    "packs.world.story.arcs": ("Arc", "Drift", "NewMemory"),
    "editing.events": ("Event",),
    "engine.writing.write": ("Outcome",),
    "packs.agents.ledger.constraints": ("Item", "Loaded", "Verdict", "Violation"),
    "packs.world.recall.sections": ("memory_section",),
    "packs.world.recall.ranking": ("Recalled",),
    "model": ("Finding", "LoreError", "Refused", "Report", "Severity"),
    "report.notes": ("describe",),
    "report.rule_pages": ("rules_text",),
    "site.command": ("build_site",),
}

if TYPE_CHECKING:
    from lorelint.actions.check import check as check
    from lorelint.actions.check import check_text as check_text
    from lorelint.actions.fix import Fixed as Fixed
    from lorelint.actions.fix import fix as fix
    from lorelint.actions.guard.answering import HookAnswer as HookAnswer
    from lorelint.actions.guard.api import guard as guard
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
    from lorelint.actions.query.query import Table as Table
    from lorelint.actions.query.query import query as query
    from lorelint.actions.query.query import query_tables as query_tables
    from lorelint.actions.rename import rename as rename
    from lorelint.actions.schemas import schema_derive as schema_derive
    from lorelint.actions.schemas import schema_show as schema_show
    from lorelint.actions.setup.init import init as init
    from lorelint.actions.skipped import Skipped as Skipped
    from lorelint.actions.templates import template as template
    from lorelint.changes.sizes import LossSize as LossSize
    from lorelint.changes.story import FieldEdit as FieldEdit
    from lorelint.changes.story import Highlight as Highlight
    from lorelint.changes.story import RecordEdit as RecordEdit
    from lorelint.changes.story import Story as Story
    from lorelint.editing.events import Event as Event
    from lorelint.engine.writing.write import Outcome as Outcome
    from lorelint.model import Finding as Finding
    from lorelint.model import LoreError as LoreError
    from lorelint.model import Refused as Refused
    from lorelint.model import Report as Report
    from lorelint.model import Severity as Severity
    from lorelint.packs.agents.anchors.recall import Anchor as Anchor
    from lorelint.packs.agents.anchors.recall import anchor_recall as anchor_recall
    from lorelint.packs.agents.anchors.recall import anchor_recent as anchor_recent
    from lorelint.packs.agents.anchors.store import anchor_decode as anchor_decode
    from lorelint.packs.agents.anchors.writing import anchor_expire as anchor_expire
    from lorelint.packs.agents.anchors.writing import anchor_ingest as anchor_ingest
    from lorelint.packs.agents.anchors.writing import anchor_update as anchor_update
    from lorelint.packs.agents.ledger.actions import ledger_checklist as ledger_checklist
    from lorelint.packs.agents.ledger.actions import ledger_load as ledger_load
    from lorelint.packs.agents.ledger.actions import ledger_verify as ledger_verify
    from lorelint.packs.agents.ledger.constraints import Item as Item
    from lorelint.packs.agents.ledger.constraints import Loaded as Loaded
    from lorelint.packs.agents.ledger.constraints import Verdict as Verdict
    from lorelint.packs.agents.ledger.constraints import Violation as Violation
    from lorelint.packs.agents.ledger.save import Saved as Saved
    from lorelint.packs.agents.ledger.save import ledger_save as ledger_save
    from lorelint.packs.world.asking.opinions import Impression as Impression
    from lorelint.packs.world.asking.opinions import Opinion as Opinion
    from lorelint.packs.world.asking.opinions import show_about as show_about
    from lorelint.packs.world.fading.actions import advance as advance
    from lorelint.packs.world.fading.actions import fade as fade
    from lorelint.packs.world.fading.actions import reactivate as reactivate
    from lorelint.packs.world.memories.actions import new_memory as new_memory
    from lorelint.packs.world.model_output.actions import memory_from_reply as memory_from_reply
    from lorelint.packs.world.recall.actions import prompt as prompt
    from lorelint.packs.world.recall.actions import prompt_data as prompt_data
    from lorelint.packs.world.recall.actions import recall as recall
    from lorelint.packs.world.recall.ranking import Recalled as Recalled
    from lorelint.packs.world.recall.sections import memory_section as memory_section
    from lorelint.packs.world.retracting.actions import retract as retract
    from lorelint.packs.world.rumors.actions import rumor as rumor
    from lorelint.packs.world.souls.actions import new_growth as new_growth
    from lorelint.packs.world.souls.actions import new_npc as new_npc
    from lorelint.packs.world.souls.actions import new_wound as new_wound
    from lorelint.packs.world.story.arcs import Arc as Arc
    from lorelint.packs.world.story.arcs import Drift as Drift
    from lorelint.packs.world.story.arcs import NewMemory as NewMemory
    from lorelint.packs.world.timeline.actions import Citation as Citation
    from lorelint.packs.world.timeline.actions import Fate as Fate
    from lorelint.packs.world.timeline.actions import Life as Life
    from lorelint.packs.world.timeline.actions import Moment as Moment
    from lorelint.packs.world.timeline.actions import show as show
    from lorelint.packs.world.turns.actions import Applied as Applied
    from lorelint.packs.world.turns.actions import apply as apply
    from lorelint.packs.world.turns.replies import TurnError as TurnError
    from lorelint.packs.world.turns.replies import TurnRefused as TurnRefused
    from lorelint.packs.world.turns.schema import turn_schema as turn_schema
    from lorelint.report.notes import describe as describe
    from lorelint.report.rule_pages import rules_text as rules_text
    from lorelint.site.command import build_site as build_site

    __version__: str
else:
    # Hidden from type checkers, which would otherwise accept any misspelled name.
    __all__ = sorted(["__version__", *(name for names in _MODULES.values() for name in names)])

    def __dir__() -> list[str]:
        return __all__

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("lorelint.model").VERSION
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"lorelint.{module}"), name)
        raise AttributeError(f"module 'lorelint' has no attribute {name!r}")
