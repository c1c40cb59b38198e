"""`lorelint site`: the atlas, the spec and the rules of one project."""

import tempfile
from pathlib import Path

from mkdocs.commands.build import build
from mkdocs.config import load_config

from lorelint.engine.checking.run import check_state
from lorelint.engine.project import Project, StrPath
from lorelint.model import Refused, Report, argument
from lorelint.records.state import State
from lorelint.rules.ruleset import house_rules
from lorelint.site import folder, reference
from lorelint.site.publisher import ASSETS, Publisher
from lorelint.site.reference import Nav
from lorelint.site.survey import Survey

_REFERENCE = "reference/"


def survey_of(project: Project) -> Survey:
    """The world on disk, with its findings. Each file is read once, so the two cannot disagree."""
    state = State(project.disk(), project.config, memo={})
    report = check_state(state)
    if not report.files and all(each.path == state.settings.file for each in report.findings):
        raise project.no_content(state)
    return Survey(state, report)


def _require_apart(project: Project, out: Path) -> None:
    """Among the world's own folders, a site would be taken for a town, an NPC or memories."""
    target, state = out.resolve(), project.root / project.config.settings.world
    is_at_root = state == project.root
    if target.is_relative_to(state) and (
        not is_at_root or {"npcs", "environment"}.intersection(target.relative_to(state).parts[1:2])
    ):
        raise Refused(
            f"{out} is inside the world.",
            field="out",
            hint=f"Give {argument('out')} a folder beside it, such as `site`.",
        )


def _nav(files: dict[str, str]) -> Nav:
    templates: Nav = [_REFERENCE + name for name in files if name.startswith("templates/")]
    spec: Nav = [_REFERENCE + name for name in (*reference.SPEC, "schemas/index.md", "field-tables.md")]
    return [
        {"Atlas": "index.md"},
        {"Spec": [*spec, f"{_REFERENCE}settings.md", {"Templates": templates}]},
        {"Rules": f"{_REFERENCE}rules/index.md"},
    ]


def build_into(root: StrPath, out: StrPath) -> Report:
    project, target = Project(root), Path(out)
    folder.require_ours(target)
    _require_apart(project, target)
    survey, own_rules = survey_of(project), house_rules(project.config)
    files = reference.without_dead_links(
        reference.shipped_pages()
        | reference.rule_files(own_rules)
        | reference.schema_files(project.config.schemas)
    )
    with tempfile.TemporaryDirectory(prefix="lorelint-") as scratch:
        docs, built = Path(scratch, "docs"), Path(scratch, "site")
        docs.mkdir()
        config = load_config(
            str(ASSETS / "theme.yml"),
            site_name="World atlas",
            docs_dir=str(docs),
            site_dir=str(built),
            nav=_nav(files),
        )
        config.plugins["lorelint"] = Publisher(survey, files, atlas_at="", reference_at=_REFERENCE)
        build(config)
        folder.install(built, target)
    return survey.report
