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
    """Add the plugin that generates those pages. mkdocs calls this by its name."""
    project = Project(Path(config.config_file_path).parent)
    survey = survey_of(project)
    files = reference.rule_files(survey.state) | reference.schema_files(survey.state)
    files["commands.md"] = commands_page(lorelint, GROUPS)
    config.plugins["lorelint"] = Publisher(survey, files, atlas_at="atlas/", reference_at="")
