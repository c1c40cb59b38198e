"""An agent's own memory: its ledger of lessons, and its anchors."""

from typing import TYPE_CHECKING

from lorelint.pack import Pack

if TYPE_CHECKING:
    from lorelint.records.state import PackContent, State


class AgentsPack(Pack):
    def content(self, state: "State") -> "PackContent":
        from lorelint.packs.agents.content import AgentFiles

        return AgentFiles.of(state)


PACK = AgentsPack()
