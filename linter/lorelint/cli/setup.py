"""`init`."""

import click

import lorelint
from lorelint.cli.fix import tell


@click.command()
@click.option("--source", metavar="URL", help="The git URL that the hook and workflow install lorelint from.")
def init(source: str | None) -> int:
    """Set up a repository to check its commits.

    It adds settings, the commit hook and a workflow. A game's world also gets the merge driver, and a
    repository with no content gets the start of one. Whatever is there is kept, so it is safe to run again.
    In another clone, it adds just the driver.

    \b
    Example:
      lorelint init
    """
    return tell(lorelint.init(".", source))
