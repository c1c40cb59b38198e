"""`init`."""

import click

from lorelint.cli.console import say, warn


@click.command()
@click.option("--source", metavar="URL", help="The git URL that the hook and workflow install lorelint from.")
def init(source: str | None) -> None:
    """Set up a repository: settings, the commit hook, a workflow and a first NPC.

    Whatever is there already is kept, so it is safe to run again.

    \b
    Example:
      lorelint init
    """
    from lorelint.actions.setup import set_up

    done = set_up(".", source)
    for path in done.paths:
        say(path)
    for line in done.notes:
        warn(line)
