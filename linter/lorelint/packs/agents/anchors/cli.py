"""The `anchor` commands."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import click

import lorelint
from lorelint.cli.console import say
from lorelint.cli.exchange import emit_json, warnings

_Command = Callable[..., None]
_conversation = click.option("--conversation", default="", metavar="ID", help="Whose short-term buffer.")


def _parse_attributes(
    _context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    """Turn each `--attr NAME=VALUE` into an item of a mapping."""
    attributes = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not name.strip() or not equals:
            raise click.BadParameter("write a name, `=` and a value, as in `voice=gruff`.")
        attributes[name.strip()] = value
    return attributes


def _watcher_options(command: _Command) -> _Command:
    """Add `--time`, `--mood` and `--location` to a command."""
    for name, example in (("location", "tower"), ("mood", "afraid"), ("time", "night")):
        option = click.option(f"--{name}", metavar="W", help=f"A {name}, such as `{example}`.")
        command = option(command)
    return command


def _field_options(required: bool) -> Callable[[_Command], _Command]:
    """Return a decorator that adds an anchor's key and fields to a command."""
    options = (
        click.argument("key"),
        click.option("--type", required=required, metavar="T", help="What it holds on to, such as `role`."),
        click.option("--subject", required=required, metavar="S", help="Who or what it is about."),
        click.option("--summary", required=required, metavar="TEXT", help="The gist in plain words."),
        click.option("--text", required=required, metavar="DENSE", help="The dense string."),
        click.option("--date", required=True, metavar="DATE", help="Today, in the world's calendar."),
        click.option("--role", metavar="R", help="The part that the subject plays."),
        click.option("--context", metavar="TEXT", help="Where or when it applies."),
        click.option(
            "--attr",
            "attributes",
            multiple=True,
            metavar="K=V",
            callback=_parse_attributes,
            help="A small fact. May be repeated.",
        ),
        _watcher_options,
    )

    def decorate(command: _Command) -> _Command:
        # click lists the last one added first.
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


@click.group()
def anchor() -> None:
    """Store, find and decode compact notes of who someone is.

    \b
    Example:
      lorelint anchor recall "Where is Osric Penn?" --time night
    """


@anchor.command()
@_field_options(required=True)
def ingest(**fields: Any) -> None:
    """Write a new anchor, and print its path.

    \b
    Example:
      lorelint anchor ingest cook --type role --subject Bo --summary "Bo cooks." \\
        --text "α cook ∇ sailor" --date 0012-07-01
    """
    with warnings() as on_skip:
        say(lorelint.anchor_ingest(".", **fields, on_skip=on_skip))


@anchor.command()
@_field_options(required=False)
def update(**fields: Any) -> None:
    """Change an anchor, and bring it back if it is archived.

    \b
    Example:
      lorelint anchor update cook --date 0012-09-01 --mood proud
    """
    with warnings() as on_skip:
        say(lorelint.anchor_update(".", **fields, on_skip=on_skip))


@anchor.command()
@click.argument("dense")
def decode(dense: str) -> None:
    """Spell out a dense string, by the world's lexicon.

    \b
    Example:
      lorelint anchor decode "α cook Ψ galley ∇ sailor"
    """
    with warnings() as on_skip:
        say(lorelint.anchor_decode(".", dense, on_skip=on_skip))


@anchor.command()
@click.argument("text")
@_watcher_options
@_conversation
@click.option("--date", metavar="DATE", help="Today, to be kept as the anchors' `last_used`.")
def recall(text: str, **options: Any) -> None:
    """Print the anchors that TEXT calls up, as JSON.

    Those are the live ones whose key, subject or role is in it as whole words.

    \b
    Example:
      lorelint anchor recall "Where is Osric Penn?" --time night --date 0012-07-01
    """
    with warnings() as on_skip:
        anchors = lorelint.anchor_recall(".", text, **options, on_skip=on_skip)
        emit_json([asdict(anchor) for anchor in anchors])


@anchor.command()
@_conversation
@click.option(
    "--last", type=click.IntRange(min=0), default=5, show_default=True, metavar="N", help="How many keys."
)
def recent(conversation: str, last: int) -> None:
    """Print the keys that were recalled last, newest first, as JSON.

    \b
    Example:
      lorelint anchor recent --last 3
    """
    emit_json(lorelint.anchor_recent(".", conversation=conversation, last=last))


@anchor.command()
@click.option("--date", required=True, metavar="DATE", help="Today, in the world's calendar.")
@click.option(
    "--older-than",
    required=True,
    type=click.IntRange(min=0),
    metavar="STEPS",
    help="The idle months allowed.",
)
def expire(date: str, older_than: int) -> None:
    """Archive the idle anchors, and print their keys.

    An anchor is idle when it was neither updated nor used for more than STEPS.

    \b
    Example:
      lorelint anchor expire --date 0014-01-01 --older-than 12
    """
    with warnings() as on_skip:
        for key in lorelint.anchor_expire(".", date=date, older_than=older_than, on_skip=on_skip):
            say(key)
