"""What ledgers and anchors add to `init`, `template`, MCP and the atlas."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lorelint.frontend import Frontend, Setup
from lorelint.packs.agents.content import AgentFiles
from lorelint.packs.agents.settings import AgentSettings
from lorelint.records.state import State

if TYPE_CHECKING:
    from lorelint.engine.project import StrPath
    from lorelint.mcp.tool import Toolset
    from lorelint.site.section import AtlasSection
    from lorelint.site.survey import Survey


class AgentsFrontend(Frontend):
    def setup(self, state: State) -> Setup | None:
        """Have git merge ledgers by keeping both sides' lines, if the project has or may get a ledger."""
        patterns = AgentSettings.of(state.settings).ledgers
        # In a world, the first ledger may be started long after `init` was run.
        if AgentFiles.of(state).ledgers or patterns != AgentSettings.ledgers or state.has_world():
            return Setup(dict.fromkeys(patterns, "union"))
        return None

    def template(self, root: "StrPath", name: str) -> str:
        from lorelint.packs.agents.templates import template

        return template(root, name)

    def toolsets(self) -> "Sequence[Toolset]":
        from lorelint.packs.agents.anchors.tools import AnchorTools
        from lorelint.packs.agents.ledger.tools import LedgerTools

        return [LedgerTools(), AnchorTools()]

    def atlas_section(self, survey: "Survey") -> "AtlasSection | None":
        from lorelint.packs.agents.pages import agents_section

        return agents_section(survey)
