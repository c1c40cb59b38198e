"""`rumor`, `new` and `show`."""

from collections.abc import Callable

import click

import lorelint
from lorelint.cli.console import emit, read_bytes, read_text, say
from lorelint.cli.fix import diff_option, print_outcome


def _read_body(option: str | None) -> str | None:
    """Return the text of `--body`, which is standard input for `-`."""
    if option == "-":
        return read_text("-")
    return option


@click.command()
@click.argument("path", metavar="MEMORY_PATH")
@click.option(
    "--to", "hearers", multiple=True, required=True, metavar="NPC", help="Who hears it. Repeatable."
)
@click.option("--date", metavar="DATE", help="When they hear it. By default, the memory's own date.")
@click.option(
    "--body",
    metavar="TEXT|-",
    help="The hearer's thought; - is standard input. By default, lorelint words one.",
)
@diff_option
def rumor(path: str, hearers: tuple[str, ...], date: str | None, body: str | None, diff: bool) -> int:
    """Pass a memory on to other NPCs, as a rumor.

    Each gets a lighter memory that admits doubt. Whoever has that rumor already is skipped. A rumor
    can be passed on in its turn.

    \b
    Example:
      lorelint rumor world/town/npcs/mira-holt/memories/0003-04-12_barn-fire.md --to tomas-reed
    """
    return print_outcome(lorelint.rumor(".", path, hearers, date=date, body=_read_body(body), diff=diff))


def _named_texts(pairs: tuple[str, ...]) -> dict[str, object]:
    """Return the fields that `--field` gives. One that is given several times is a list."""
    texts_by_name: dict[str, list[str]] = {}
    for pair in pairs:
        name, _, text = pair.partition("=")
        if not name or not text:
            raise click.UsageError("--field needs a name and a text, as in --field place=mill.")
        texts_by_name.setdefault(name, []).append(text)
    return {name: texts if len(texts) > 1 else texts[0] for name, texts in texts_by_name.items()}


@click.group()
def new() -> None:
    """Write a new memory, NPC, wound or growth.

    \b
    Example:
      lorelint new memory mira-holt barn-fire
    """


@new.command()
@click.argument("npc")
@click.argument("slug")
@click.option("--date", metavar="DATE", help="When it happened. By default, the NPC's today.")
@click.option("--type", metavar="TYPE", help="How close the NPC was to it. By default, interaction.")
@click.option("--subject", metavar="WHO", help="Who or what it is about. By default, player.")
@click.option("--valence", "emotional_valence", metavar="FEELING", help="How it felt. By default, neutral.")
@click.option(
    "--weight", metavar="NUMBER", help="How much it matters, 0 to 1. By default, usual for the type."
)
@click.option("--source", metavar="SOURCE", help="How the NPC came to know. By default, as the type implies.")
@click.option("--tag", "tags", multiple=True, metavar="WORD", help="What brings it to mind. Repeatable.")
@click.option("--witness", "witnesses", multiple=True, metavar="NPC", help="Who gets a rumor. Repeatable.")
@click.option("--onlooker", "onlookers", multiple=True, metavar="NPC", help="Who saw it happen. Repeatable.")
@click.option(
    "--field", "other_fields", multiple=True, metavar="NAME=TEXT", help="Another field, such as place=mill."
)
@click.option("--gist", metavar="TEXT", help="The event in a few words, in the third person, for rumors.")
@click.option(
    "--body", metavar="TEXT|-", help="The NPC's own thought, in 2 to 5 sentences; - is standard input."
)
@click.option(
    "--from",
    "reply_file",
    metavar="FILE|-",
    help="Take it from a model's output. The other options win over that.",
)
def memory(
    npc: str,
    slug: str,
    body: str | None,
    reply_file: str | None,
    other_fields: tuple[str, ...],
    **options: str | tuple[str, ...],
) -> int:
    """Write a memory, and those of its witnesses and onlookers.

    Faded memories that it echoes come back.

    NPC is an id, or `town`, or `town:NAME`. SLUG names the event in the file's name. The paths are
    printed, the memory's first. `lorelint template memory` explains the fields and their values.

    \b
    Examples:
      lorelint new memory mira-holt barn-fire --valence negative --witness tomas-reed
      lorelint new memory mira-holt barn-fire --from reply.txt --subject player
    """
    fields = _named_texts(other_fields)
    fields |= {name: value for name, value in options.items() if value not in (None, ())}
    if reply_file is not None and body is not None:
        raise click.UsageError("--from and --body both give the memory's words. Leave one out.")
    if reply_file is not None:
        return print_outcome(lorelint.memory_from_reply(".", npc, slug, read_bytes(reply_file), fields))
    return print_outcome(lorelint.new_memory(".", npc, slug, fields, _read_body(body)))


@new.command()
@click.argument("npc_id", metavar="ID")
@click.option("--name", metavar="TEXT", help="What people call them. By default, made from the id.")
@click.option(
    "--town", metavar="TOWN", help="The town's folder. Needed only among several, or for a new one."
)
def npc(npc_id: str, name: str | None, town: str | None) -> int:
    """Start an NPC with a placeholder soul, for you to fill in.

    \b
    Example:
      lorelint new npc mira-holt --name "Mira Holt"
    """
    return print_outcome(lorelint.new_npc(".", npc_id, name=name, town=town))


def _drift_options(command: Callable[..., int]) -> Callable[..., int]:
    """Give a command the arguments that `wound` and `growth` share. click lists the last one added first."""
    for option in (
        click.option("--drift", required=True, metavar="NUMBER", help="How far it moves, from -0.1 to 0.1."),
        click.option("--trait", required=True, metavar="TRAIT", help="The trait that moves, such as trust."),
        click.argument("memory"),
        click.argument("npc"),
    ):
        command = option(command)
    return command


@new.command()
@_drift_options
def wound(npc: str, memory: str, trait: str, drift: str) -> int:
    """Record the harm that a memory did, and move a trait.

    MEMORY is any part of a file name that only one of the NPC's memories has.

    \b
    Example:
      lorelint new wound mira-holt barn-fire --trait hope --drift -0.05
    """
    return print_outcome(lorelint.new_wound(".", npc, memory, trait, drift))


@new.command()
@_drift_options
def growth(npc: str, memory: str, trait: str, drift: str) -> int:
    """Record the good that a memory did, and move a trait.

    MEMORY is any part of a file name that only one of the NPC's memories has.

    \b
    Example:
      lorelint new growth mira-holt helped-harvest --trait trust --drift 0.05
    """
    return print_outcome(lorelint.new_growth(".", npc, memory, trait, drift))


@click.command()
@click.argument("npc", required=False)
@click.option("--about", metavar="SUBJECT", help="Instead, show who remembers this, and their opinions.")
@click.option("--format", "format_", type=click.Choice(("text", "json")), default="text", help="For whom.")
def show(npc: str | None, about: str | None, format_: str) -> None:
    """Show an NPC's memories, what cites them and when they fade.

    NPC is an id, or `town`, or `town:NAME`. An opinion is the sum of the weights of an NPC's unfaded
    memories of the subject, with negative ones below zero and neutral ones left out.

    \b
    Examples:
      lorelint show mira-holt
      lorelint show --about player
    """
    if npc is not None and about is None:
        _show_life(npc, format_)
    elif about is not None and npc is None:
        _show_opinions(about, format_)
    else:
        raise click.UsageError("Give either an NPC or --about SUBJECT.")


def _show_opinions(subject: str, format_: str) -> None:
    """Print what the NPCs think of a subject, and warn of the files that could not be read."""
    from lorelint.cli.query import warn_of_unreadable
    from lorelint.packs.world.asking.report import as_json, as_lines

    skipped: list[lorelint.Skipped] = []
    opinions = lorelint.show_about(".", subject, on_skip=skipped.append)
    if format_ == "json":
        emit(as_json(subject, opinions))
    else:
        for line in as_lines(subject, opinions):
            say(line)
    warn_of_unreadable(skipped)


def _show_life(npc: str, format_: str) -> None:
    """Print the memories of one NPC or town."""
    from lorelint.packs.world.timeline.report import as_json, as_lines

    life = lorelint.show(".", npc)
    if format_ == "json":
        emit(as_json(life))
    else:
        for line in as_lines(life):
            say(line)
