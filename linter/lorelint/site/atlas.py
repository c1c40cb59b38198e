"""The atlas's pages. They all stand in one folder, so each has one address from all the others."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from lorelint.actions.recall.timeline import fate
from lorelint.report import tally
from lorelint.report.excerpt import excerpt
from lorelint.report.phrases import advice, place
from lorelint.rules.ruleset import rules_of
from lorelint.site import facts, plots, rumors, text
from lorelint.site.agents import agents
from lorelint.site.survey import Survey, has_error
from lorelint.wording import counted

_RUMORS_ON_A_PAGE = 100


class Page(NamedTuple):
    """`name` has no ending, `title` is plain text, and `group` is the heading it has in the menu."""

    name: str
    title: str
    html: str
    group: str | None = None


def _templates(survey: Survey, rules_at: str) -> Environment:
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
        *(facts.facts, facts.notes, facts.drifts, facts.is_whole, facts.linked, fate),
        *(plots.share, plots.traits, plots.chronology),
        *(has_error, excerpt, advice, place, tally.by_rule, tally.headline),
    ]
    templates.globals.update({function.__name__: function for function in functions})
    rules = rules_of(survey.world.config).by_name
    templates.globals.update(survey=survey, settings=survey.world.settings, rules=rules, rules_at=rules_at)
    return templates


def pages(survey: Survey, rules_at: str) -> Iterator[Page]:
    """Every page, in the menu's order. `rules_at` is the way from the atlas to the rules' pages."""
    templates = _templates(survey, rules_at)

    def render(template: str, **values: object) -> str:
        return templates.get_template(f"{template}.jinja").render(values)

    trees, minds = rumors.trees(survey), agents(survey)
    yield Page("index", "Atlas", render("home", trees=trees, agents=minds))
    for group, owners in (("Towns" if len(survey.towns) > 1 else None, survey.towns), ("NPCs", survey.npcs)):
        for owner in owners:
            yield Page(owner.page, owner.name, render("owner", owner=owner), group)

    starts = range(0, len(trees) or 1, _RUMORS_ON_A_PAGE)
    names = ["rumors", *(f"rumors-{number}" for number in range(2, len(starts) + 1))]
    for number, (name, start) in enumerate(zip(names, starts, strict=True), 1):
        untraced = rumors.untraced(survey) if name == names[-1] else []
        html = render(
            "rumors",
            trees=trees[start : start + _RUMORS_ON_A_PAGE],
            untraced=untraced,
            names=names,
            here=name,
        )
        yield (
            Page(name, f"Rumors, page {number}", html, "Rumors") if names[1:] else Page(name, "Rumors", html)
        )
    if minds:
        yield Page("agents", "Agents", render("agents", agents=minds))
    yield Page("health", "Health", render("health"))
