"""The atlas's pages. They all stand in one folder, so each has one address from all the others."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from lorelint.documents.values import KEY
from lorelint.packs.agents.pages import agents
from lorelint.packs.world.atlas import filters, plots, rumors
from lorelint.packs.world.atlas.rumors import Telling
from lorelint.report import tally
from lorelint.report.excerpt import excerpt
from lorelint.report.phrases import advice, place
from lorelint.rules.ruleset import rules_of
from lorelint.site import bodies, entries, facts, text
from lorelint.site.collections import Collections, CollectionView
from lorelint.site.privacy import public_text
from lorelint.site.search import Entry
from lorelint.site.survey import Survey, has_error
from lorelint.wording import counted

_RUMORS_ON_A_PAGE = 100


class Page(NamedTuple):
    """`name` has no ending, `title` is plain text, and `group` is the heading it has in the menu."""

    name: str
    title: str
    html: str
    group: str | None = None
    entries: Sequence[Entry] = ()
    is_in_menu: bool = True


def _templates(survey: Survey, collections: Collections, rules_at: str) -> Environment:
    templates = Environment(
        loader=PackageLoader("lorelint.site", "assets"),
        autoescape=True,
        finalize=text.as_html,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    functions: list[Any] = [
        *(text.label, text.paragraphs, text.in_words, text.with_code, counted),
        *(facts.facts, facts.notes, facts.drifts, facts.is_whole, facts.linked),
        *(plots.share, plots.traits, plots.chronology),
        *(has_error, excerpt, advice, place, tally.by_rule, tally.headline, tally.remedies),
        *(bodies.as_typed, text.unwrapped, filters.choices, filters.marks, public_text),
    ]
    templates.globals.update({function.__name__: function for function in functions})
    rules = rules_of(survey.state).by_name
    templates.globals.update(survey=survey, settings=survey.state.settings, rules=rules, rules_at=rules_at)
    templates.globals.update(collections=collections, KEY=KEY)
    return templates


def _collection_pages(
    collections: Collections, collection: CollectionView, render: Callable[..., str]
) -> Iterator[Page]:
    title = collection.title
    entry = Entry(f"{collection.page}.html", title, "Collection", counted(len(collection.records), "record"))
    yield Page(collection.page, title, render("collection", collection=collection), "Collections", [entry])
    for name, views in collection.sheets.items():
        is_note = views[0].is_note
        body = bodies.rendered(views[0], collections.leads(views[0]))
        html = render(
            "note" if is_note else "records", collection=collection, views=views, here=name, body=body
        )
        found = [entries.of_record(view, bodies.as_read(body)) for view in views]
        yield Page(name, views[0].title if is_note else title, html, "Collections", found, is_in_menu=False)


def _rumor_pages(survey: Survey, trees: list[list[Telling]], render: Callable[..., str]) -> Iterator[Page]:
    starts = range(0, len(trees) or 1, _RUMORS_ON_A_PAGE)
    names = ["rumors", *(f"rumors-{number}" for number in range(2, len(starts) + 1))]
    for name, start in zip(names, starts, strict=True):
        untraced = rumors.untraced(survey) if name == names[-1] else []
        shown = trees[start : start + _RUMORS_ON_A_PAGE]
        html = render("rumors", trees=shown, untraced=untraced, names=names, here=name)
        found = [] if start else [Entry("rumors.html", "Rumors", "Atlas", "Who told whom.")]
        yield Page(name, "Rumors", html, entries=found, is_in_menu=not start)


def pages(survey: Survey, rules_at: str) -> Iterator[Page]:
    """Every page, in the menu's order. `rules_at` is the way from the atlas to the rules' pages."""
    collections = Collections(survey)
    templates = _templates(survey, collections, rules_at)

    def render(template: str, **values: object) -> str:
        return templates.get_template(f"{template}.jinja").render(values)

    trees, minds = rumors.trees(survey), agents(survey)
    yield Page("index", "Atlas", render("home", trees=trees, agents=minds))
    for group, owners in (("Towns" if len(survey.towns) > 1 else None, survey.towns), ("NPCs", survey.npcs)):
        for owner in owners:
            found = list(entries.of_owner(owner))
            yield Page(owner.page, owner.name, render("owner", owner=owner), group, found)
    if survey.owners:
        yield from _rumor_pages(survey, trees, render)
    for collection in collections.all:
        yield from _collection_pages(collections, collection, render)
    if minds:
        found = [entries.of_agent(agent, number) for number, agent in enumerate(minds, 1)]
        yield Page("agents", "Agents", render("agents", agents=minds), entries=found)
    health = Entry("health.html", "Health", "Atlas", tally.headline(survey.report))
    yield Page("health", "Health", render("health"), entries=[health])
