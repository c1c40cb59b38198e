"""Adds the atlas and the generated reference to a mkdocs site: the manual, or `lorelint site`'s."""

import json
from importlib import resources
from itertools import groupby

from mkdocs.config.base import LegacyConfig
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.plugins import BasePlugin
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

from lorelint.rules.ruleset import rules_of
from lorelint.site import atlas
from lorelint.site.reference import Nav, rule_nav
from lorelint.site.survey import Survey
from lorelint.site.text import as_html

ASSETS = resources.files("lorelint.site") / "assets"

# Every page carries the whole menu, so its cost grows as the square of its length.
_MOST_IN_A_MENU = 100


def _filled(nav: Nav, sections: dict[str, Nav]) -> Nav:
    """The menu, with each `Title: <page>` that opens a generated section replaced by the whole section."""
    return [
        entry
        if isinstance(entry, str)
        else {
            title: sections.get(inner, inner) if isinstance(inner, str) else _filled(inner, sections)
            for title, inner in entry.items()
        }
        for entry in nav
    ]


class Publisher(BasePlugin[LegacyConfig]):  # type: ignore[no-untyped-call]
    """`atlas_at` and `reference_at` are folders of the site: one is empty, and the other ends in `/`.

    `reference` is the files to add under `reference_at`, by name.
    """

    def __init__(self, survey: Survey, reference: dict[str, str], atlas_at: str, reference_at: str) -> None:
        self._reference, self._reference_at = reference, reference_at
        self._own_rules = rules_of(survey.world.config).own
        rules_at = f"{'../' * atlas_at.count('/')}{reference_at}rules/"
        self._pages = {f"{atlas_at}{page.name}.md": page for page in atlas.pages(survey, rules_at)}

    def _atlas_nav(self) -> Nav:
        home, *others = self._pages
        nav: Nav = [{"Overview": home}]
        for group, found in groupby(others, lambda path: self._pages[path].group):
            paths: Nav = list(found)
            if group is None:
                nav += paths
            elif len(paths) <= _MOST_IN_A_MENU or group == "Rumors":
                nav.append({group: paths[:_MOST_IN_A_MENU]})
        return nav

    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> Files:
        worker = next(f for f in files if "/workers/search." in f.src_uri and f.src_uri.endswith(".js"))
        stand_in = (ASSETS / "iframe-worker.js").read_text(encoding="utf-8")
        added = {
            **{self._reference_at + name: text for name, text in self._reference.items()},
            # The atlas is HTML already, and never passes through Markdown.
            **dict.fromkeys(self._pages, ""),
            "assets/atlas.css": (ASSETS / "atlas.css").read_text(encoding="utf-8"),
            "assets/iframe-worker.js": stand_in.replace('"SOURCE"', json.dumps(worker.content_string)),
        }
        for path, content in added.items():
            inclusion = InclusionLevel.NOT_IN_NAV if path in self._pages else InclusionLevel.INCLUDED
            files.append(File.generated(config, path, content=content, inclusion=inclusion))
        sections = {
            next(iter(self._pages)): self._atlas_nav(),
            f"{self._reference_at}rules/index.md": rule_nav(self._reference_at, self._own_rules),
        }
        config.nav = _filled(config.nav or [], sections)
        if not config.site_url:
            # The page for a missing address and the sitemap cannot find their way without one.
            config.theme.static_templates.clear()
        return files

    def on_page_content(self, html: str, /, *, page: Page, config: MkDocsConfig, files: Files) -> str:
        ours = self._pages.get(page.file.src_uri)
        if ours is None:
            return html
        # A page that is left out of a long menu still shows the rest of it.
        home = files.src_uris[next(iter(self._pages))].page
        page.parent = page.parent or (home.parent if home else None)
        # The theme writes titles as they are, into the menu and the window's title too.
        page.meta.update(title=str(as_html(ours.title)), hide=["toc"], search={"boost": 2})
        return f'<div class="atlas">{ours.html}</div>'
