"""Adds the atlas and the generated reference to a mkdocs site: the manual, or `lorelint site`'s."""

from importlib import resources
from itertools import groupby
from math import isqrt
from pathlib import Path

from mkdocs.config.base import LegacyConfig
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.plugins import BasePlugin
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

from lorelint.rules.ruleset import rules_of
from lorelint.site import atlas, search
from lorelint.site.reference import Nav, rule_nav
from lorelint.site.survey import Survey
from lorelint.site.text import as_html

ASSETS = resources.files("lorelint.site") / "assets"

# A page carries all of the menu but its folded parts, so an open list costs the square of its length.
_MOST_IN_A_MENU = 100
_IN_A_PART = 25
_LONGEST_END = 20
# In search, what a site is about counts for more than what comes with it.
_SIDE_MATTER = 0.25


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
        self._atlas_at, self._entries = atlas_at, list[search.Entry]()
        self._own_rules = rules_of(survey.state).own
        rules_at = f"{'../' * atlas_at.count('/')}{reference_at}rules/"
        self._pages = {f"{atlas_at}{page.name}.md": page for page in atlas.pages(survey, rules_at)}

    def _menu(self, paths: list[str]) -> Nav:
        """A long list is folded into parts, each named for its first and last page."""
        if len(paths) <= _MOST_IN_A_MENU:
            return [*paths]
        size = max(_IN_A_PART, isqrt(len(paths)))
        nav: Nav = []
        for start in range(0, len(paths), size):
            part = paths[start : start + size]
            ends = dict.fromkeys(self._pages[path].title[:_LONGEST_END] for path in (part[0], part[-1]))
            nav.append({str(as_html(" – ".join(ends))): [*part]})
        return nav

    def _atlas_nav(self) -> Nav:
        home, *others = (path for path, page in self._pages.items() if page.is_in_menu)
        nav: Nav = [{"Overview": home}]
        for group, found in groupby(others, lambda path: self._pages[path].group):
            paths = list(found)
            nav += paths if group is None else [{group: self._menu(paths)}]
        return nav

    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> Files:
        assets = [file for file in ASSETS.iterdir() if file.name.endswith((".css", ".js", ".txt"))]
        added = {
            **{self._reference_at + name: text for name, text in self._reference.items()},
            # The atlas is HTML already, and never passes through Markdown.
            **dict.fromkeys(self._pages, ""),
            **{f"assets/{file.name}": file.read_text(encoding="utf-8") for file in assets},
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
            *_, place = ("", *(section.title or "" for section in page.ancestors))
            self._entries += search.sections(html, page.url, place, _SIDE_MATTER if self._reference_at else 1)
            return html
        at, boost = self._atlas_at, _SIDE_MATTER if self._atlas_at else 1
        self._entries += (each._replace(url=at + each.url, boost=each.boost * boost) for each in ours.entries)
        # A page that is not in the menu still shows it.
        home = files.src_uris[next(iter(self._pages))].page
        page.parent = page.parent or (home.parent if home else None)
        # The theme writes titles as they are, into the menu and the window's title too.
        page.meta.update(title=str(as_html(ours.title)), hide=["toc"])
        return f'<div class="atlas">{ours.html}</div>'

    def on_post_build(self, *, config: MkDocsConfig) -> None:
        script = search.index_script(self._entries)
        Path(config.site_dir, "assets/search-index.js").write_text(script, encoding="utf-8")
