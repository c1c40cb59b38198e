"""What a pack may add to the ways of using lorelint: `init`, `template`, `query`, MCP, the atlas and editors.

A pack's commands are listed in its entry in `packs/__init__.py`, so that `--help` needs no pack to list them.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from lorelint.actions.query.tables import TableSource
    from lorelint.editing.workspace import Workspace
    from lorelint.engine.project import Project, StrPath
    from lorelint.mcp.tool import Toolset
    from lorelint.records.state import State
    from lorelint.server.editor_support import EditorSupport
    from lorelint.site.section import AtlasSection
    from lorelint.site.survey import Survey


class Setup(NamedTuple):
    """What `init` sets up for a pack's files."""

    merge_drivers: Mapping[str, str]
    """By a pattern for `.gitattributes`, how git merges its files: `union` or `lorelint`."""
    merged_by_field: str = ""
    """What a message calls the files that lorelint's own driver merges. Empty if there are none."""
    settings_template: str = ""
    """The template for a new `lorelint.toml`, if the pack has one of its own."""


class Frontend:
    """The base of each pack's frontend. A method imports what it needs when it is called."""

    def add_first_content(self, workspace: "Workspace") -> None:
        """Give an empty project something to start from."""

    def setup(self, state: "State") -> Setup | None:
        """Return what `init` should set up, or None if the project has no files that need it."""
        return None

    def template(self, root: "StrPath", name: str) -> str:
        """Return one of the `templates` that the pack's entry lists."""
        raise NotImplementedError

    def tables(self, state: "State") -> "Sequence[TableSource]":
        """Return the pack's tables for `query`."""
        return ()

    def toolsets(self) -> "Sequence[Toolset]":
        """Return the pack's MCP tools."""
        return ()

    def atlas_section(self, survey: "Survey") -> "AtlasSection | None":
        """Return the pack's part of the atlas, or None if it has nothing to show."""
        return None

    def require_site_outside(self, project: "Project", out: Path) -> None:
        """Raise `Refused` if a site in the folder `out` would be mistaken for the pack's content."""

    def editor_support(self) -> "EditorSupport | None":
        """Return what the language server needs to know of the pack's files, beyond their kinds."""
        return None
