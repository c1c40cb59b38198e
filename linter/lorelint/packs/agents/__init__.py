"""An agent's own memory: its ledger of lessons, and its anchors."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from lorelint.pack import Pack

if TYPE_CHECKING:
    from lorelint.changes.change import Change
    from lorelint.changes.history_hooks import HistoryHooks
    from lorelint.changes.pack_change import PackChange
    from lorelint.changes.policies.policy import Policy
    from lorelint.frontend import Frontend
    from lorelint.records.state import PackContent, State
    from lorelint.rules.rule import PackRules
    from lorelint.settings import PackSettings


class AgentsPack(Pack):
    def read_settings(self, table: dict[str, Any]) -> "PackSettings":
        from lorelint.packs.agents import settings

        return settings.read(table)

    def content(self, state: "State") -> "PackContent":
        from lorelint.packs.agents.content import AgentFiles

        return AgentFiles.of(state)

    def change(self, change: "Change") -> "PackChange":
        from lorelint.packs.agents.ledger.change import LedgerChange

        return LedgerChange.of(change)

    def history_hooks(self) -> "HistoryHooks":
        from lorelint.packs.agents.history import AgentHooks

        return AgentHooks()

    def policies(self) -> "Mapping[str, type[Policy]]":
        from lorelint.packs.agents.ledger.policy import LedgerPolicy

        return {"ledger": LedgerPolicy}

    def frontend(self) -> "Frontend":
        from lorelint.packs.agents.frontend import AgentsFrontend

        return AgentsFrontend()

    def rules(self) -> "PackRules":
        from lorelint.packs.agents.rules import RULES

        return RULES


PACK = AgentsPack()
