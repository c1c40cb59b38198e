"""What a world adds to `init`, `template`, `query`, MCP, the atlas and editors."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from lorelint.frontend import Frontend, Setup

if TYPE_CHECKING:
    from lorelint.actions.query.tables import TableSource
    from lorelint.editing.workspace import Workspace
    from lorelint.engine.project import Project, StrPath
    from lorelint.mcp.tool import Toolset
    from lorelint.records.state import State
    from lorelint.server.editor_support import EditorSupport
    from lorelint.site.section import AtlasSection
    from lorelint.site.survey import Survey


class WorldFrontend(Frontend):
    def add_first_content(self, workspace: "Workspace") -> None:
        from lorelint.packs.world.souls.actions import add_npc

        add_npc(workspace, "example_npc", "Example NPC")

    def setup(self, state: "State") -> Setup | None:
        from lorelint.packs.world.setup import world_setup

        return world_setup(state)

    def template(self, root: "StrPath", name: str) -> str:
        from lorelint.packs.world.templates import template

        return template(root, name)

    def tables(self, state: "State") -> "Sequence[TableSource]":
        from lorelint.packs.world.asking.tables import world_tables

        return world_tables(state)

    def toolsets(self) -> "Sequence[Toolset]":
        from lorelint.packs.world.tools import WorldTools

        return [WorldTools()]

    def atlas_section(self, survey: "Survey") -> "AtlasSection | None":
        from lorelint.packs.world.atlas.section import world_section

        return world_section(survey)

    def require_site_outside(self, project: "Project", out: Path) -> None:
        from lorelint.packs.world.atlas.section import require_outside_world

        require_outside_world(project, out)

    def editor_support(self) -> "EditorSupport":
        from lorelint.packs.world.editor_support import WorldEditorSupport

        return WorldEditorSupport()
