"""The tools for NPCs and their memories. Each docstring is read by a model."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Annotated, Any, Literal

import lorelint
from lorelint.mcp.tool import Answer, Call, JsonSchema, Tool, Toolset, about
from lorelint.packs.world.folders import World
from lorelint.packs.world.timeline.report import as_data
from lorelint.records.state import State
from lorelint.wording import choices

_MAX_NPCS_NAMED = 40

Npc = Annotated[str, about("The NPC's id, which is the name of their folder.")]
Owner = Annotated[str, about("An NPC's id, or `town`, or among several towns `town:NAME`.")]
Query = Annotated[str, about("Plain words to look for in the memories, such as what the player just said.")]
Perception = Annotated[
    dict[str, Any] | None,
    about(
        'What the NPC sees: {"location": "Old Mill", "time": "dusk", "entities": [{"id": "player"}]}. '
        "Its place, time and entities count as tags."
    ),
]
# `apply` checks the turn itself, to name each field that is at fault.
Turn = Annotated[Any, about('`{"memories": [{"body": "…"}]}`', json_schema_extra={"type": "object"})]


def recall(
    call: Call,
    npc: Npc,
    query: Query = "",
    tags: Annotated[list[str] | None, about("Places, things or people, such as `mill` or `player`.")] = None,
    perception: Perception = None,
    limit: Annotated[int, about("The most memories to give.", ge=0, le=50)] = 3,
) -> Answer:
    """Find what an NPC remembers about something. Call it before you speak or decide for them.

    Give at least one of `query`, `tags` and `perception`. The best match comes first, and faded memories
    never come up. An empty list means that nothing comes to mind: do not invent a memory. One marked
    `hearsay` is a rumor, which the NPC cannot be sure of.
    """
    memories = lorelint.recall(
        call.root,
        npc,
        tags or (),
        perception=perception,
        query=query,
        limit=limit,
        on_skip=call.skipped.append,
    )
    return {"memories": [asdict(memory) for memory in memories]}


def prompt(
    call: Call,
    npc: Npc,
    query: Query = "",
    perception: Perception = None,
    conversation: Annotated[str, about("What has been said lately.", max_length=20_000)] = "",
    rules: Annotated[str, about("How the NPC must answer.", max_length=10_000)] = "",
    format: Annotated[
        Literal["prompt", "json"], about("`json` gives data, with a key for each section.")
    ] = "prompt",
) -> Answer:
    """Get what you need to play an NPC, as Markdown.

    It has their whole character and present state, the few memories that `query` and `perception`
    bring to mind, and the conversation and rules that you give. Without `query`, the last lines of
    `conversation` bring memories to mind. With `npc` alone, it tells who they are.
    """
    build = lorelint.prompt_data if format == "json" else lorelint.prompt
    return build(
        call.root,
        npc,
        perception=perception,
        query=query,
        conversation=conversation,
        rules=rules,
        on_skip=call.skipped.append,
    )


def show(
    call: Call,
    npc: Owner,
    limit: Annotated[int, about("The most memories to give.", ge=0, le=100)] = 20,
    offset: Annotated[int, about("How many of the newest to pass over, to read further back.", ge=0)] = 0,
) -> Answer:
    """List the memories of an NPC or a town, newest first, with the faded ones too.

    Each has its fields, what cites it, and when it will fade. `total` is how many there are, and `today`
    is the NPC's date in the world. To find memories on a topic, use `recall`.
    """
    life = lorelint.show(call.root, npc)
    newest_first = life.memories[::-1]
    page = newest_first[offset : offset + limit]
    return {"total": len(life.memories)} | as_data(life._replace(memories=page))


def apply(call: Call, npc: Owner, turn: Turn) -> Answer:
    """Record all that one scene did to one NPC: memories, rumors, wounds, growth and present state.

    Call it once for each NPC when a scene ends. Only a memory's `body` is needed, and its date is the NPC's
    today. Witnesses, who hear of it, and onlookers, who saw it, get their memories from this call, so write
    none for them. No tool takes a memory back.

    Everything is written, or nothing. An error names each field at fault: mend those, and send the whole
    turn again. A repeat is harmless, since a memory that the NPC has on that day is not written twice.
    """
    return lorelint.apply(call.root, npc, turn)._asdict()


def _npc_list(state: State) -> str:
    """Return a sentence that names the NPCs, or the first few of many. It is empty if there are none."""
    ids = [folder.id for folder in World.of(state).folders if not folder.is_town]
    if not ids:
        return ""
    names = choices(ids[:_MAX_NPCS_NAMED], "and")
    if len(ids) > _MAX_NPCS_NAMED:
        return f"Among the {len(ids):,} NPCs are {names}."
    return f"The NPCs are {names}."


class WorldTools(Toolset):
    tools = (Tool(recall, "reads"), Tool(prompt, "reads"), Tool(show, "reads"), Tool(apply, "adds"))
    instructions = (
        "This is a game's world, kept as files: each NPC has a soul and dated memories, and history is only "
        "ever added to. To play an NPC, call `prompt`, and `recall` when a topic comes up. When a scene "
        "ends, record it with `apply`, if that is offered, and not by editing files."
    )

    def fit_schemas(self, schemas: Mapping[str, JsonSchema], state: State, call: Call) -> None:
        """Name this world's NPCs, and give `apply` this world's schema of a turn."""
        npc_list = _npc_list(state)
        if npc_list:
            for schema in schemas.values():
                schema["properties"]["npc"]["description"] += f" {npc_list}"
        if "apply" in schemas:
            schemas["apply"]["properties"]["turn"] |= lorelint.turn_schema(call.root)
