"""The tables `memories` and `npcs`."""

from collections.abc import Iterator
from functools import partial

from lorelint.actions.query.tables import RECORD_COLUMNS, Row, TableSource, declared_fields, record_row
from lorelint.actions.skipped import OnSkip, Skipped, is_readable
from lorelint.packs.world.arguments import town_of
from lorelint.packs.world.asking.opinions import readable_memories
from lorelint.packs.world.folders import World
from lorelint.packs.world.kinds import MEMORY, SOUL
from lorelint.records.state import State


def _memory_rows(world: World, on_skip: OnSkip) -> Iterator[Row]:
    for folder in world.folders:
        # No NPC can have the id `town`, whereas one can have a town's name. A null would spoil `not in`.
        owner = "town" if folder.is_town else folder.id
        town = town_of(folder)
        for memory in readable_memories(folder, on_skip):
            yield record_row(memory, memory.name, owner, town)


def _npc_rows(world: World, on_skip: OnSkip) -> Iterator[Row]:
    for folder in world.folders:
        if folder.is_town or world.state.config.excludes(folder.soul_path):
            continue
        if folder.soul is None:
            on_skip(Skipped(folder.soul_path, None, "there is no such file"))
        elif is_readable(folder.soul, on_skip):
            yield record_row(folder.soul, folder.id, town_of(folder))


def world_tables(state: State) -> list[TableSource]:
    """Return the world's tables, or none if the project has no world."""
    if not state.has_world():
        return []
    world = World.of(state)
    memories = TableSource(
        "memories",
        (*RECORD_COLUMNS, "owner", "town"),
        partial(_memory_rows, world),
        declared_fields(state, MEMORY),
        examples=["select owner, count(*) from memories where subject = 'player' group by owner"],
    )
    npcs = TableSource(
        "npcs",
        (*RECORD_COLUMNS, "town"),
        partial(_npc_rows, world),
        declared_fields(state, SOUL),
        examples=["select id from npcs where id not in (select owner from memories)"],
    )
    return [memories, npcs]
