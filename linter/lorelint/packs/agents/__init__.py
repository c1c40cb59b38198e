"""An agent's own memory: its ledger of lessons, and its anchors."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from lorelint.pack import Pack

if TYPE_CHECKING:
    from lorelint.changes.policies.policy import Policy
    from lorelint.records.state import PackContent, State


class AgentsPack(Pack):
    def content(self, state: "State") -> "PackContent":
        from lorelint.packs.agents.content import AgentFiles

        return AgentFiles.of(state)

    def policies(self) -> "Mapping[str, type[Policy]]":
        from lorelint.packs.agents.ledger.policy import LedgerPolicy

        return {"ledger": LedgerPolicy}


PACK = AgentsPack()
