"""`lorelint site`."""

import click

from lorelint.cli.console import change_directory


@click.command()
@change_directory
def site() -> None:
    """Build the atlas: this world as pages for a browser."""
