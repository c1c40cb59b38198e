"""`lorelint site`: the atlas, the spec and the rules of one project."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from mkdocs.commands.build import build
from mkdocs.config import load_config

from lorelint.engine.checking.run import check_state
from lorelint.engine.project import Project, StrPath
from lorelint.model import Report
from lorelint.records.state import State
from lorelint.site import folder, reference
from lorelint.site.publisher import ASSETS, Publisher
from lorelint.site.reference import Nav
from lorelint.site.survey import Survey

_REFERENCE = "reference/"


def survey_of(project: Project) -> Survey:
    """Check a project as it is on disk. Each file is read once, so pages and findings cannot disagree."""
    state = State(project.disk(), project.config, memo={})
    report = check_state(state)
    only_settings_at_fault = all(finding.path == state.settings.file for finding in report.findings)
    # No file was checked, so there is nothing to make an atlas of.
    if not report.files and only_settings_at_fault:
        raise project.no_content(state)
    return Survey(state, report)


def _nav(state: State, reference_paths: Iterable[str]) -> Nav:
    """Return the site's menu, in which `Publisher` will fill in the atlas and the rules."""
    spec_pages = [f"{kind}-schema.md" for kind in reference.schema_kinds(state)]
    spec_pages += ["schemas/index.md", "field-tables.md", "settings.md"]
    spec: Nav = [_REFERENCE + path for path in spec_pages]
    templates: Nav = [_REFERENCE + path for path in reference_paths if path.startswith("templates/")]
    if templates:
        spec.append({"Templates": templates})
    return [{"Atlas": "index.md"}, {"Spec": spec}, {"Rules": f"{_REFERENCE}rules/index.md"}]


def build_into(root: StrPath, out: StrPath) -> Report:
    """Build a project's site in a scratch folder, move it into `out`, and return its findings."""
    project = Project(root)
    target = Path(out)
    folder.require_ours(target)
    for pack in project.state().packs:
        pack.frontend().require_site_outside(project, target)
    survey = survey_of(project)
    state = survey.state
    files = reference.shipped_pages(state) | reference.rule_files(state) | reference.schema_files(state)
    files = reference.without_dead_links(files)
    with tempfile.TemporaryDirectory(prefix="lorelint-") as scratch:
        # mkdocs insists on a folder of sources, although every page here is generated.
        sources = Path(scratch, "docs")
        sources.mkdir()
        built = Path(scratch, "site")
        config = load_config(
            str(ASSETS / "theme.yml"),
            site_name="World atlas" if state.has_world() else "Atlas",
            docs_dir=str(sources),
            site_dir=str(built),
            nav=_nav(state, files),
        )
        config.plugins["lorelint"] = Publisher(survey, files, atlas_at="", reference_at=_REFERENCE)
        build(config)
        folder.install(built, target)
    return survey.report
