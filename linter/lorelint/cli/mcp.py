"""`lorelint mcp`."""

from pathlib import Path

import click

from lorelint.cli.console import change_directory
from lorelint.settings.find import find_root


@click.command()
@change_directory
@click.option("--read-only", is_flag=True, help="Offer no tool that writes.")
def mcp(read_only: bool) -> None:
    """Serve the world to an agent, over the Model Context Protocol.

    The agent's program starts this command and talks to it on standard input and output. Its tools
    recall, check and write memories, and keep ledgers and anchors. None deletes a file, amends history
    or reaches outside the project. Needs the `mcp` extra.

    \b
    Example:
      lorelint mcp --read-only
    """
    from lorelint.sources.installation import require_extra

    require_extra("mcp")
    from lorelint.mcp.protocol import serve

    serve(find_root(Path()), read_only)
