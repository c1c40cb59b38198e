"""`retract`."""

import click

import lorelint
from lorelint.cli.fix import diff_option, print_outcome


@click.command()
@click.argument("path", metavar="MEMORY_PATH")
@click.option("--reason", required=True, metavar="TEXT", help="Why. Reviewers see it with the change.")
@diff_option
def retract(path: str, reason: str, diff: bool) -> int:
    """Take a memory back, with all that rests on it.

    It removes the memory, every memory that came from it, and the wounds and growth that cite any of
    them, whose traits move back. It records the amendments, so that the change can be committed.

    It writes nothing if anything else refers to those memories, if one holds words that are in no
    commit, or if a witness would be owed the memory again.

    \b
    Example:
      lorelint retract world/town/npcs/mira-holt/memories/0003-04-12_barn-fire.md --reason "Cut"
    """
    return print_outcome(lorelint.retract(".", path, reason, diff=diff))
