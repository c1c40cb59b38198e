"""Gives the manual its generated pages: commands, rules, schemas and the example world's atlas."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig

from lorelint.cli import GROUPS, lorelint
from lorelint.engine.project import Project
from lorelint.site import reference
from lorelint.site.build import survey_of
from lorelint.site.commands import commands_page
from lorelint.site.publisher import Publisher


def on_config(config: MkDocsConfig) -> None:
    project = Project(Path(config.config_file_path).parent)
    files = reference.rule_files() | reference.schema_files(project.config.schemas)
    files["commands.md"] = commands_page(lorelint, GROUPS)
    config.plugins["lorelint"] = Publisher(survey_of(project), files, atlas_at="atlas/", reference_at="")
