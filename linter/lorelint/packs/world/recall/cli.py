"""The command line of `recall` and `prompt`."""

from dataclasses import asdict
from typing import Any

import click

import lorelint
from lorelint.cli.console import emit, read_text
from lorelint.cli.exchange import emit_json, read_json, warnings

_perception = click.option("--perception", metavar="FILE|-", help="What the NPC sees, as JSON.")
_query = click.option(
    "--query", default="", metavar="TEXT", help="Plain words to look for, such as what the player said."
)


def _read_perception(source: str | None) -> Any:
    if source is None:
        return None
    return read_json(source)


def _read_optional(source: str | None) -> str:
    if source is None:
        return ""
    return read_text(source)


def _as_json(memory: "lorelint.Recalled") -> dict[str, Any]:
    """Return a memory as `recall --format json` prints it. Only a town's memory has `town`."""
    data = asdict(memory)
    del data["hearsay"]  # Only the prompt's section shows it.
    if memory.town is None:
        del data["town"]
    return data


@click.command()
@click.argument("npc")
@click.option("--tag", "tags", multiple=True, metavar="T", help="A tag to look for. May be repeated.")
@_perception
@_query
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    default=3,
    show_default=True,
    metavar="N",
    help="The most memories.",
)
@click.option(
    "--budget",
    type=click.IntRange(min=0),
    default=150,
    show_default=True,
    metavar="TOKENS",
    help="The size of the prompt section, at four characters a token.",
)
@click.option(
    "--format",
    "format_",
    type=click.Choice(("prompt", "json")),
    default="prompt",
    help="A section for a prompt, or the whole memories as JSON.",
)
def recall(
    npc: str, tags: tuple[str, ...], perception: str | None, query: str, limit: int, budget: int, format_: str
) -> None:
    """Print what a scene or some words bring to an NPC's mind.

    \b
    Examples:
      lorelint recall mira-holt --tag mill --tag player
      lorelint recall mira-holt --query "Do you remember the bridge?"
    """
    with warnings() as on_skip:
        scene = _read_perception(perception)
        memories = lorelint.recall(
            ".", npc, tags, perception=scene, query=query, limit=limit, on_skip=on_skip
        )
    if format_ == "json":
        emit_json([_as_json(memory) for memory in memories])
    else:
        emit(lorelint.memory_section(memories, budget))


@click.command()
@click.argument("npc")
@_perception
@_query
@click.option("--conversation", metavar="FILE", help="What has been said so far.")
@click.option("--rules", metavar="FILE", help="How the model must answer.")
@click.option(
    "--format",
    "format_",
    type=click.Choice(("prompt", "json")),
    default="prompt",
    help="Text for a model, or the same as JSON, with a key for each section.",
)
def prompt(
    npc: str, perception: str | None, query: str, conversation: str | None, rules: str | None, format_: str
) -> None:
    """Print the whole prompt for an NPC.

    It has the personality, perception, memories, conversation and rules, less the empty ones.
    Without --query, memories are recalled by the last lines of the conversation.

    \b
    Example:
      lorelint prompt mira-holt --perception seen.json --rules rules.txt
    """
    if (perception, conversation, rules).count("-") > 1:
        raise click.UsageError("Only one of the files can be `-`, standard input.")
    conversation_text = _read_optional(conversation)
    rules_text = _read_optional(rules)
    build = lorelint.prompt_data if format_ == "json" else lorelint.prompt
    with warnings() as on_skip:
        answer = build(
            ".",
            npc,
            perception=_read_perception(perception),
            query=query,
            conversation=conversation_text,
            rules=rules_text,
            on_skip=on_skip,
        )
    if isinstance(answer, str):
        emit(answer)
    else:
        emit_json({"version": 1, **answer})
