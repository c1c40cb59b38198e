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

from lorelint.site import atlas, search
from lorelint.site.reference import Nav, rule_nav
from lorelint.site.section import AtlasPage
from lorelint.site.survey import Survey
from lorelint.site.text import as_html

ASSETS = resources.files("lorelint.site") / "assets"

# A page carries all of the menu but its folded parts, so an open list costs the square of its length.
_MAX_UNFOLDED_PAGES = 100
_MIN_PAGES_IN_A_FOLD = 25
_MAX_FOLD_TITLE_LENGTH = 20
# In search, what a site is about counts for more than what comes with it in a subfolder.
_SUBFOLDER_BOOST = 0.25


def _with_sections(nav: Nav, sections: dict[str, Nav]) -> Nav:
    """Return a menu with each `Title: <page>` that opens a generated section replaced by that section."""
    new_nav: Nav = []
    for item in nav:
        if isinstance(item, str):
            new_nav.append(item)
            continue
        new_item: dict[str, str | Nav] = {}
        for title, inner in item.items():
            if isinstance(inner, str):
                new_item[title] = sections.get(inner, inner)
            else:
                new_item[title] = _with_sections(inner, sections)
        new_nav.append(new_item)
    return new_nav


def _search_boost(folder: str) -> float:
    """Return how much the pages in a folder of the site count in search. The top folder's count fully."""
    if folder:
        return _SUBFOLDER_BOOST
    return 1


def _section_scripts(survey: Survey) -> dict[str, str]:
    """Return the text of the packs' scripts, by their paths in the site."""
    scripts = {}
    for section in survey.sections:
        for name in section.scripts:
            file = resources.files(section.package) / "assets" / name
            scripts[f"assets/{name}"] = file.read_text(encoding="utf-8")
    return scripts


def _core_assets() -> dict[str, str]:
    """Return the text of the core's styles, scripts and licences, by their paths in the site."""
    assets = {}
    for file in ASSETS.iterdir():
        if file.name.endswith((".css", ".js", ".txt")):
            assets[f"assets/{file.name}"] = file.read_text(encoding="utf-8")
    return assets


class Publisher(BasePlugin[LegacyConfig]):  # type: ignore[no-untyped-call]
    """The mkdocs plugin. `reference` has the files to add under `reference_at`, by name.

    `atlas_at` and `reference_at` are folders of the site: one is empty, and the other ends in `/`.
    """

    def __init__(self, survey: Survey, reference: dict[str, str], atlas_at: str, reference_at: str) -> None:
        self._reference = reference
        self._reference_at = reference_at
        self._atlas_at = atlas_at
        self._home_path = f"{atlas_at}index.md"
        self._search_entries: list[search.SearchEntry] = []
        self._rule_nav = rule_nav(reference_at, survey.state)
        self._scripts = _section_scripts(survey)
        way_to_top = "../" * atlas_at.count("/")
        self._pages: dict[str, AtlasPage] = {}
        for page in atlas.pages(survey, rules_at=f"{way_to_top}{reference_at}rules/"):
            self._pages[f"{atlas_at}{page.name}.md"] = page

    def _fold_title(self, paths: list[str]) -> str:
        """Return a name for some pages in the menu, made of the first title and the last."""
        first = self._pages[paths[0]].title[:_MAX_FOLD_TITLE_LENGTH]
        last = self._pages[paths[-1]].title[:_MAX_FOLD_TITLE_LENGTH]
        if first == last:
            return str(as_html(first))
        return str(as_html(f"{first} – {last}"))

    def _group_nav(self, paths: list[str]) -> Nav:
        """Return the menu of one group of pages, which is folded into parts if it is long."""
        if len(paths) <= _MAX_UNFOLDED_PAGES:
            return list(paths)
        # With the square root, there are about as many folds as there are pages in each.
        size = max(_MIN_PAGES_IN_A_FOLD, isqrt(len(paths)))
        nav: Nav = []
        for start in range(0, len(paths), size):
            fold = paths[start : start + size]
            nav.append({self._fold_title(fold): list(fold)})
        return nav

    def _atlas_nav(self) -> Nav:
        """Return the atlas's menu: the overview, and then the pages, under their groups' headings."""
        paths = [path for path, page in self._pages.items() if page.is_in_menu and path != self._home_path]
        nav: Nav = [{"Overview": self._home_path}]
        for group, paths_in_group in groupby(paths, lambda path: self._pages[path].group):
            if group is None:
                nav += paths_in_group
            else:
                nav.append({group: self._group_nav(list(paths_in_group))})
        return nav

    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> Files:
        """Add the generated files to the site, and their sections to its menu."""
        contents = {self._reference_at + name: text for name, text in self._reference.items()}
        for path, content in (contents | _core_assets() | self._scripts).items():
            files.append(File.generated(config, path, content=content, inclusion=InclusionLevel.INCLUDED))
        for path in self._pages:
            # The atlas is HTML already, and must not pass through Markdown. `on_page_content` supplies it.
            files.append(File.generated(config, path, content="", inclusion=InclusionLevel.NOT_IN_NAV))
        config.extra_javascript += self._scripts
        sections = {
            self._home_path: self._atlas_nav(),
            f"{self._reference_at}rules/index.md": self._rule_nav,
        }
        config.nav = _with_sections(config.nav or [], sections)
        if not config.site_url:
            # The page for a missing address and the sitemap cannot find their way without one.
            config.theme.static_templates.clear()
        return files

    def _index_markdown_page(self, html: str, page: Page) -> None:
        """Add a page's sections to the search, under the title of its outermost part of the menu."""
        menu_title = ""
        ancestors = list(page.ancestors)
        if ancestors:
            menu_title = ancestors[-1].title or ""
        boost = _search_boost(self._reference_at)
        self._search_entries += search.section_entries(html, page.url, menu_title, boost)

    def _index_atlas_page(self, page: AtlasPage) -> None:
        for entry in page.entries:
            boost = entry.boost * _search_boost(self._atlas_at)
            self._search_entries.append(entry._replace(url=self._atlas_at + entry.url, boost=boost))

    def on_page_content(self, html: str, /, *, page: Page, config: MkDocsConfig, files: Files) -> str:
        """Note a page for search, and give a page of the atlas its HTML."""
        atlas_page = self._pages.get(page.file.src_uri)
        if atlas_page is None:
            self._index_markdown_page(html, page)
            return html
        self._index_atlas_page(atlas_page)
        home = files.src_uris[self._home_path].page
        if home and not page.parent:
            # A page that is not in the menu shows the atlas's menu only if it has a parent there.
            page.parent = home.parent
        # The theme writes titles as they are, into the menu and the window's title too.
        page.meta.update(title=str(as_html(atlas_page.title)), hide=["toc"])
        return f'<div class="atlas">{atlas_page.html}</div>'

    def on_post_build(self, *, config: MkDocsConfig) -> None:
        """Write the search index, now that every page has been seen."""
        script = search.index_script(self._search_entries)
        Path(config.site_dir, "assets/search-index.js").write_text(script, encoding="utf-8")
