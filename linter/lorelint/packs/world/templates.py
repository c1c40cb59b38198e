"""The templates for memories, souls, towns and rumors."""

from collections.abc import Mapping

from lorelint.actions.templates import Template
from lorelint.documents.layout import Bare, field_line, inline, item_lines
from lorelint.engine.project import Project, StrPath
from lorelint.packs.world.kinds import MEMORY, SOUL, TOWN
from lorelint.records.config import Config
from lorelint.schema.load import package_text

_KINDS = {kind.name: kind for kind in (MEMORY, SOUL, TOWN)}


class _WorldTemplate(Template):
    def blank_field_lines(self, name: str, value: object) -> list[str]:
        """Return a field's lines. A soul's list gets a line for each item, and a trait's name no quotes."""
        if self.kind.name == SOUL.name and isinstance(value, list) and value:
            # A game's own loader of souls may read no list in brackets but the empty one.
            lines = [f"{inline(Bare(name))}:"]
            for item in value:
                lines += [f"  {line}" for line in item_lines(item)]
            return lines
        if name == "trait_affected":
            # It names a key under `traits`, so it is spelled like one.
            value = Bare(value)
        return [field_line(name, value)]


def filled_template(config: Config, kind: str, given: Mapping[str, object]) -> str:
    """Return a kind's template under the schema in force, with the `given` fields filled in."""
    return _WorldTemplate(config, _KINDS[kind], given).fitted_text()


def template(root: StrPath, name: str) -> str:
    """Return a blank memory, soul or town, or the shipped wordings of rumors."""
    if name == "rumors":
        return package_text("templates", "rumors.toml")
    return _WorldTemplate(Project(root).config, _KINDS[name], {}).blank_text()
