"""The atlas's pages. They all stand in one folder, so each has one address from all the others."""

from collections.abc import Iterator, Mapping, Sequence

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from lorelint.documents.values import KEY
from lorelint.report import tally
from lorelint.report.excerpt import excerpt
from lorelint.report.phrases import advice, place
from lorelint.rules.ruleset import rules_of
from lorelint.site import bodies, text
from lorelint.site.collections import Collections, CollectionView, RecordView
from lorelint.site.privacy import public_text
from lorelint.site.search import SearchEntry
from lorelint.site.section import AtlasPage, Render
from lorelint.site.survey import Survey, has_error
from lorelint.wording import counted

_TEMPLATE_FUNCTIONS = {
    "advice": advice,
    "as_typed": bodies.as_typed,
    "by_rule": tally.by_rule,
    "counted": counted,
    "excerpt": excerpt,
    "has_error": has_error,
    "headline": tally.headline,
    "in_words": text.in_words,
    "label": text.label,
    "paragraphs": text.paragraphs,
    "place": place,
    "public_text": public_text,
    "remedies": tally.remedies,
    "unwrapped": text.unwrapped,
    "with_code": text.with_code,
}


def _renderer(packages: Sequence[str], template_globals: Mapping[str, object]) -> Render:
    """Return a function that renders the templates in these packages' `assets` folders."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package, "assets") for package in packages]),
        autoescape=True,
        finalize=text.as_html,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(template_globals)

    def render(template: str, /, **values: object) -> Markup:
        return Markup(environment.get_template(f"{template}.jinja").render(values))

    return render


def _search_entry(view: RecordView, body: Markup) -> SearchEntry:
    record = view.record
    words = text.searchable(bodies.plain_text(body), record.data)
    return SearchEntry(view.url, view.title, view.collection, words, id=record.id or "", keywords=record.path)


def _collection_pages(
    collections: Collections, collection: CollectionView, render: Render
) -> Iterator[AtlasPage]:
    """Yield a collection's table of contents, and then the pages that hold its records."""
    size = counted(len(collection.records), "record")
    entry = SearchEntry(f"{collection.page}.html", collection.title, "Collection", size)
    html = render("collection", collection=collection)
    yield AtlasPage(collection.page, collection.title, html, "Collections", [entry])
    for name, views in collection.records_by_page.items():
        first = views[0]
        body = bodies.rendered(first, collections.mentions(first))
        if first.is_note:
            title = first.title
            html = render("note", collection=collection, view=first, body=body)
        else:
            title = collection.title
            html = render("records", collection=collection, views=views, here=name)
        entries = [_search_entry(view, body) for view in views]
        yield AtlasPage(name, title, html, "Collections", entries, is_in_menu=False)


def pages(survey: Survey, rules_at: str) -> Iterator[AtlasPage]:
    """Yield every page, in the menu's order. `rules_at` is the path from the atlas to the rules' pages."""
    collections = Collections(survey)
    core_globals = {
        **_TEMPLATE_FUNCTIONS,
        "KEY": KEY,
        "collections": collections,
        "rules": rules_of(survey.state).by_name,
        "rules_at": rules_at,
        "survey": survey,
    }
    render = _renderer(["lorelint.site"], core_globals)
    home_parts = []
    pack_pages: list[AtlasPage] = []
    for section in survey.sections:
        section_globals = {**core_globals, **section.template_globals()}
        render_section = _renderer([section.package, "lorelint.site"], section_globals)
        home_parts.append(section.home(render_section))
        pack_pages += section.pages(render_section)

    yield AtlasPage("index", "Atlas", render("home", sections=home_parts))
    yield from pack_pages
    for collection in collections.all:
        yield from _collection_pages(collections, collection, render)
    entry = SearchEntry("health.html", "Health", "Atlas", tally.headline(survey.report))
    yield AtlasPage("health", "Health", render("health"), entries=[entry])
