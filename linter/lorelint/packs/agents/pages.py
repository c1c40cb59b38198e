"""What each agent's ledger holds it to."""

from typing import NamedTuple

from lorelint.model import Finding, LoreError
from lorelint.packs.agents.content import AgentFiles
from lorelint.packs.agents.ledger.constraints import Loaded
from lorelint.packs.agents.ledger.files import agent_of
from lorelint.packs.agents.ledger.standing import standing
from lorelint.records.record import File
from lorelint.site.survey import Survey


class Agent(NamedTuple):
    """`loaded` is None if the ledger cannot be read at all, and then `findings` say why."""

    name: str
    path: str
    loaded: Loaded | None
    findings: list[Finding]


def _agent(survey: Survey, file: File) -> Agent:
    try:
        loaded = standing(survey.state, file).loaded
    except LoreError:
        loaded = None
    return Agent(agent_of(file), file.path, loaded, survey.findings.get(file.path, []))


def agents(survey: Survey) -> list[Agent]:
    state = survey.state
    return [
        _agent(survey, file) for file in AgentFiles.of(state).ledgers if not state.config.excludes(file.path)
    ]
