"""`guard`, for its help and for when it is given options."""

import sys

import click

from lorelint import agent_hook
from lorelint.cli.console import change_directory


@click.command()
@change_directory
def guard() -> None:
    """Stop a coding agent from losing its notes.

    The agent runs this before and after each write, edit, patch and shell command, with one event as JSON
    on standard input. `lorelint init --agent` sets that up. It exits 2 to refuse a write, with the reason on
    standard error, and 1 if it could not run. After a loss it prints JSON that tells the model how to undo
    it.

    \b
    Example:
      lorelint guard < event.json
    """
    sys.exit(agent_hook.run())
