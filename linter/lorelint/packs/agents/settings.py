"""The settings that only agents have."""

from dataclasses import dataclass
from typing import Any

from lorelint.packs import DEFAULT_LEDGERS
from lorelint.settings import PackSettings


@dataclass(frozen=True)
class AgentSettings(PackSettings):
    """Get them with `AgentSettings.of(settings)`."""

    pack = "agents"

    ledgers: tuple[str, ...] = DEFAULT_LEDGERS
    """The patterns that say which files are ledgers."""


def read(table: dict[str, Any]) -> AgentSettings:
    """Return the agents' settings from a table that holds no others."""
    from lorelint.settings import values

    fields = values.table("", table, {"ledgers": values.listing(values.pattern)})
    return AgentSettings(**fields)
