"""The command line of `fade`, `advance` and `reactivate`."""

import click

import lorelint
from lorelint.cli.console import paths_argument, usage
from lorelint.cli.fix import diff_option, print_outcome


@click.command()
@click.argument("npcs", nargs=-1, metavar="[NPC]...")
@click.option("--date", metavar="DATE", help="Take this as every NPC's today. No soul is changed.")
@diff_option
def fade(npcs: tuple[str, ...], date: str | None, diff: bool) -> int:
    """Fade old memories, and bring back those due to return.

    Each NPC's today is `last_simulated` in their soul. A faded memory keeps its file.

    \b
    Examples:
      lorelint fade
      lorelint fade mira-holt --date 0004-01-01 --diff
    """
    return print_outcome(
        lorelint.fade(".", npcs, date=date, diff=diff), "Nothing is due to fade or to return."
    )


@click.command()
@click.option("--to", metavar="DATE", help="The new today.")
@click.option("--steps", type=click.IntRange(min=0), metavar="N", help="How many months pass.")
@click.option("--age", is_flag=True, help="Add a year to `age` for each new year that an NPC passes.")
@diff_option
def advance(to: str | None, steps: int | None, age: bool, diff: bool) -> int:
    """Make time pass for every living NPC, then fade what is due.

    It moves `last_simulated` in each soul forward, and never back.

    \b
    Examples:
      lorelint advance --steps 3
      lorelint advance --to 0004-01-01 --age
    """
    with usage():
        return print_outcome(
            lorelint.advance(".", to=to, steps=steps, age=age, diff=diff), "No time had to pass."
        )


@click.command()
@paths_argument("paths", "MEMORY_PATH...")
@diff_option
def reactivate(paths: tuple[str, ...], diff: bool) -> int:
    """Bring faded memories back, a little heavier than they were.

    A memory may return once its owner has another with the same subject, dated on or after the day
    on which it faded.

    \b
    Example:
      lorelint reactivate world/town/npcs/mira-holt/memories/0001-02-03_bridge-toll.md
    """
    return print_outcome(lorelint.reactivate(".", paths, diff=diff))
