"""The atlas's page on agents: what each one's ledger holds it to."""

from collections.abc import Iterator
from typing import NamedTuple

from lorelint.model import Finding, LoreError
from lorelint.packs.agents.content import AgentFiles
from lorelint.packs.agents.ledger.constraints import Loaded
from lorelint.packs.agents.ledger.files import agent_of
from lorelint.packs.agents.ledger.standing import standing
from lorelint.records.record import File
from lorelint.site.search import SearchEntry
from lorelint.site.section import AtlasPage, AtlasSection, Figure, HomePart, Render
from lorelint.site.survey import Survey
from lorelint.site.text import searchable


class AgentView(NamedTuple):
    """One agent. `loaded` is None if its ledger cannot be read at all, and then `findings` say why."""

    name: str
    path: str
    loaded: Loaded | None
    findings: list[Finding]


def _agent_view(survey: Survey, ledger: File) -> AgentView:
    try:
        loaded = standing(survey.state, ledger).loaded
    except LoreError:
        loaded = None
    return AgentView(agent_of(ledger), ledger.path, loaded, survey.findings_in(ledger.path))


def _search_entry(agent: AgentView, number: int) -> SearchEntry:
    """Return what the site's search knows of an agent, who is the `number`th on the page."""
    text = ""
    loaded = agent.loaded
    if loaded:
        lessons = [loaded.must_do, loaded.must_not_do, loaded.failure_patterns, loaded.learnings]
        text = searchable(lessons, dict(loaded.boss_preferences))
    return SearchEntry(f"agents.html#agent-{number}", agent.name, "Agent", text)


class AgentsSection(AtlasSection):
    package = "lorelint.packs.agents"

    def __init__(self, agents: list[AgentView]) -> None:
        self._agents = agents

    def home(self, render: Render) -> HomePart:
        return HomePart([Figure(len(self._agents), "agent", "agents", "agents.html")])

    def pages(self, render: Render) -> Iterator[AtlasPage]:
        entries = [_search_entry(agent, number) for number, agent in enumerate(self._agents, 1)]
        yield AtlasPage("agents", "Agents", render("agents", agents=self._agents), entries=entries)


def agents_section(survey: Survey) -> AgentsSection | None:
    """Return the agents' part of the atlas, or None if every ledger is excluded or there is none."""
    agents = []
    for ledger in AgentFiles.of(survey.state).ledgers:
        if not survey.state.config.excludes(ledger.path):
            agents.append(_agent_view(survey, ledger))
    if not agents:
        return None
    return AgentsSection(agents)
