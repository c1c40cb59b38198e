"""The tools for NPCs and their memories. Each docstring is read by a model."""

import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated, Any

import lorelint
from lorelint.mcp.tool import Answer, Call, Tool, about
from lorelint.model import LoreError
from lorelint.packs.world.timeline.report import as_data
from lorelint.report.formats.json import finding_data
from lorelint.report.plain import encodable
from lorelint.report.tally import GRAVEST_FIRST
from lorelint.wording import quoted

_MOST_FINDINGS = 50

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
    found = lorelint.recall(
        call.root,
        npc,
        tags or (),
        perception=perception,
        query=query,
        limit=limit,
        on_skip=call.skipped.append,
    )
    return {"memories": [asdict(memory) for memory in found]}


def prompt(
    call: Call,
    npc: Npc,
    query: Query = "",
    perception: Perception = None,
    conversation: Annotated[str, about("What has been said lately.", max_length=20_000)] = "",
    rules: Annotated[str, about("How the NPC must answer.", max_length=10_000)] = "",
) -> Answer:
    """Get what you need to play an NPC, as Markdown.

    It has their personality, present state and wounds, the few memories that `query` and `perception`
    bring to mind, and the conversation and rules that you give. Without `query`, the last lines of
    `conversation` bring memories to mind. With `npc` alone, it tells who they are.
    """
    return lorelint.prompt(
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
    page = life.memories[::-1][offset : offset + limit]
    return {"total": len(life.memories)} | as_data(life._replace(memories=page))


def _require_inside(call: Call, paths: Sequence[str]) -> None:
    """No link is ever followed, but a refusal could still tell what exists beyond one."""
    for path in paths:
        is_a_name = "\0" not in path and encodable(path) == path
        if not is_a_name or not (call.root / os.path.realpath(call.root / path)).is_relative_to(call.root):
            hint = "Give a path from the project's root, with no `..` and through no link."
            raise LoreError(f"{quoted(path)} is outside this project.", hint=hint)


def check(
    call: Call,
    paths: Annotated[list[str] | None, about("Only these files or folders, from the project's root.")] = None,
    text: Annotated[
        str | None, about("A whole file's text, to judge as if it were saved at the one path in `paths`.")
    ] = None,
    base: Annotated[
        str | None,
        about("A git revision, such as `HEAD`. Judges the change since then: history must only be added to."),
    ] = None,
) -> Answer:
    """Find what is wrong in the world's files. It writes nothing.

    Call it after you edit a file by any other means, or with `text` before you do. `passed` is false if
    there is an error. Errors are listed before warnings, 50 at most, each with its place and a hint.
    """
    paths = paths or []
    _require_inside(call, paths)
    if text is not None:
        if len(paths) != 1:
            raise LoreError("With `text`, `paths` must hold exactly one path: where it would be saved.")
        report = lorelint.check_text(call.root, paths[0], text, base=base)
    elif base is not None:
        report = lorelint.check_change(call.root, paths, base=base)
    else:
        report = lorelint.check(call.root, paths)
    findings = sorted(report.findings, key=lambda finding: GRAVEST_FIRST.index(finding.severity))
    return {
        "passed": report.passed(),
        "files": report.files,
        "total": len(findings),
        "findings": [finding_data(finding) for finding in findings[:_MOST_FINDINGS]],
    }


def apply(call: Call, npc: Owner, turn: Annotated[Any, about('`{"memories": [{"body": "…"}]}`')]) -> Answer:
    """Record all that one scene did to one NPC: memories, rumors, wounds, growth and present state.

    Call it once for each NPC when a scene ends. Only a memory's `body` is needed, and its date is the NPC's
    today. Witnesses get their rumors from this call, so write none for them. No tool takes a memory back.

    Everything is written, or nothing. An error names each field at fault: mend those, and send the whole
    turn again. A repeat is harmless, since a memory that the NPC has on that day is not written twice.
    """
    return lorelint.apply(call.root, npc, turn)._asdict()


TOOLS = (*(Tool(function, "reads") for function in (recall, prompt, show, check)), Tool(apply, "adds"))
