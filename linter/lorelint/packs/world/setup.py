"""What `init` sets up for a world."""

import glob

from lorelint.frontend import Setup
from lorelint.packs.world.folders import World
from lorelint.records.state import State
from lorelint.sources.snapshot import join

_MERGED_BY_FIELD = (
    "*/npcs/*/soul.md",
    "*/npcs/*/memories/*.md",
    "*/environment/town.md",
    "*/environment/memories/*.md",
)


def world_setup(state: State) -> Setup | None:
    """Return how to merge a world's files, or None if the project has no NPC and no town."""
    if not World.of(state).folders:
        return None
    world_folder = glob.escape(state.settings.world)
    drivers = {join(world_folder, pattern): "lorelint" for pattern in _MERGED_BY_FIELD}
    return Setup(drivers, merged_by_field="souls and memories", settings_template="settings.toml")
