"""The world's part of the atlas: a page for each NPC, town and subject, the rumors, and search entries."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from lorelint.engine.project import Project
from lorelint.model import Refused, argument
from lorelint.packs.world.asking.report import signed
from lorelint.packs.world.atlas import facts, filters, plots, rumors, subjects
from lorelint.packs.world.atlas.views import OwnerView, WorldView
from lorelint.packs.world.settings import WorldSettings
from lorelint.site.search import SearchEntry
from lorelint.site.section import AtlasPage, AtlasSection, Figure, HomePart, Render
from lorelint.site.survey import Survey
from lorelint.site.text import paragraphs, searchable

_RUMORS_ON_A_PAGE = 100
_OWNER_BOOST = 2


def _search_entries(owner: OwnerView) -> list[SearchEntry]:
    """Return an entry for an NPC or a town, and one for each of its memories."""
    soul_values = [fact.value for fact in facts.facts(owner.soul, (), ("id", "name"))]
    text = searchable(owner.get("lived", "current_state"), facts.notes(owner), soul_values)
    place = "Town" if owner.folder.is_town else "NPC"
    entries = [SearchEntry(owner.url, owner.name, place, text, id=owner.folder.id, boost=_OWNER_BOOST)]
    for memory in owner.memories:
        entry = SearchEntry(
            memory.url,
            memory.title,
            place=searchable(owner.name, memory.date),
            text=memory.record.prose or "",
            id=f"{owner.folder.id}/{memory.file.name}",
            keywords=searchable(owner.name, memory.record.data),
        )
        entries.append(entry)
    return entries


def _owner_page(owner: OwnerView, group: str | None, render: Render) -> AtlasPage:
    return AtlasPage(owner.page, owner.name, render("owner", owner=owner), group, _search_entries(owner))


class WorldSection(AtlasSection):
    package = "lorelint.packs.world.atlas"
    scripts = ("filters.js",)

    def __init__(self, world: WorldView, settings: WorldSettings) -> None:
        self._world = world
        self._settings = settings
        self._rumor_trees = rumors.trees(world)
        self._subjects = subjects.subjects(world)

    def template_globals(self) -> Mapping[str, object]:
        return {
            "world": self._world,
            "settings": self._settings,
            "chronology": plots.chronology,
            "drifts": facts.drifts,
            "facts": facts.facts,
            "filter_choices": filters.filter_choices,
            "filter_values": filters.filter_values,
            "is_readable": facts.is_readable,
            "notes": facts.notes,
            "percent": plots.percent,
            "remembered": {view.npc: view.page for view in self._subjects if view.npc},
            "signed": signed,
            "split_at_memories": facts.split_at_memories,
            "subject_reference": facts.subject_reference,
            "subject_page": subjects.subject_page,
            "traits": plots.traits,
        }

    def url_of(self, path: str) -> str | None:
        return self._world.url_of(path)

    def home(self, render: Render) -> HomePart:
        """Return the world's figures and cards. A lone town gives the page its title and lede."""
        world = self._world
        figures = [
            Figure(len(world.npcs), "NPC", "NPCs"),
            Figure(len(world.memories), "memory", "memories"),
            Figure(len(self._rumor_trees), "rumor traced", "rumors traced", "rumors.html"),
        ]
        title = ""
        lede = ""
        if len(world.towns) == 1:
            [town] = world.towns
            # A town with no name of its own is called after its folder, which is usually `town`.
            if town.name != "Town":
                title = town.name
            introduction = facts.notes(town) or paragraphs(town.get("lived", "current_state"))
            if introduction:
                lede = introduction[0]
        return HomePart(figures, title, lede, render("cards"))

    def pages(self, render: Render) -> Iterator[AtlasPage]:
        town_group = None
        if len(self._world.towns) > 1:
            town_group = "Towns"
        for town in self._world.towns:
            yield _owner_page(town, town_group, render)
        for npc in self._world.npcs:
            yield _owner_page(npc, "NPCs", render)
        yield from self._subject_pages(render)
        yield from self._rumor_pages(render)

    def _subject_pages(self, render: Render) -> Iterator[AtlasPage]:
        """Yield the list of subjects, which is in the menu, and then a page for each."""
        views = self._subjects
        if views:
            entry = SearchEntry("subjects.html", "Subjects", "Atlas", "Opinions of each subject.")
            yield AtlasPage("subjects", "Subjects", render("subjects", subjects=views), entries=[entry])
        for view in views:
            html = render("subject", subject=view)
            yield AtlasPage(view.page, f"About {view.name}", html, is_in_menu=False)

    def _rumor_pages(self, render: Render) -> Iterator[AtlasPage]:
        """Yield at least one page. Only the first is in the menu, and the last lists the untraced rumors."""
        trees_by_page = {"rumors": self._rumor_trees[:_RUMORS_ON_A_PAGE]}
        for start in range(_RUMORS_ON_A_PAGE, len(self._rumor_trees), _RUMORS_ON_A_PAGE):
            name = f"rumors-{len(trees_by_page) + 1}"
            trees_by_page[name] = self._rumor_trees[start : start + _RUMORS_ON_A_PAGE]
        names = list(trees_by_page)
        for name, trees in trees_by_page.items():
            untraced = []
            if name == names[-1]:
                untraced = rumors.untraced(self._world)
            html = render("rumors", trees=trees, untraced=untraced, names=names, here=name)
            if name == names[0]:
                entry = SearchEntry("rumors.html", "Rumors", "Atlas", "Who told whom.")
                yield AtlasPage(name, "Rumors", html, entries=[entry])
            else:
                yield AtlasPage(name, "Rumors", html, is_in_menu=False)


def world_section(survey: Survey) -> WorldSection | None:
    """Return the world's part of the atlas, or None if there is no NPC or town to show."""
    world = WorldView(survey)
    if not world.owners:
        return None
    return WorldSection(world, WorldSettings.of(survey.state.settings))


def require_outside_world(project: Project, out: Path) -> None:
    """Refuse a folder for the site among the world's own, where it would be taken for a town or an NPC."""
    target = out.resolve()
    world_folder = project.root / project.config.settings.world
    if not target.is_relative_to(world_folder):
        return
    if world_folder == project.root:
        # A world at the root has no folder beside it, so only the insides of its towns are refused.
        steps = target.relative_to(world_folder).parts
        # The steps into a town are `<town>/npcs` or `<town>/environment`.
        if len(steps) < 2 or steps[1] not in ("npcs", "environment"):
            return
    hint = f"Give {argument('out')} a folder beside it, such as `site`."
    raise Refused(f"{out} is inside the world.", field="out", hint=hint)
