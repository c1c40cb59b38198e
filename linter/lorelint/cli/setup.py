"""`init`."""

import click

from lorelint.cli.fix import tell


@click.command()
@click.option("--source", metavar="URL", help="The git URL that the hook and workflow install lorelint from.")
def init(source: str | None) -> int:
    """Set up a repository to check its commits.

    It adds settings, the commit hook, a workflow and, if there is no content yet, a first NPC.
    Whatever is there already is kept, so it is safe to run again.

    \b
    Example:
      lorelint init
    """
    from lorelint.actions.setup.init import set_up

    return tell(set_up(".", source))
