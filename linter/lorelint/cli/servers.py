"""`server` and `mcp`, which each talk to another program until it leaves."""

from pathlib import Path

import click

from lorelint.cli.console import change_directory
from lorelint.settings.find import find_root
from lorelint.sources.installation import require_extra


@click.command()
@click.option("--stdio", is_flag=True, help="Changes nothing. Some editors pass it.")
@click.option(
    "--clientProcessId",
    "client_process_id",
    type=click.IntRange(1, 2**31 - 1),
    metavar="PID",
    help="End when this process does.",
)
def server(stdio: bool, client_process_id: int | None) -> None:
    """Run the language server for an editor.

    The editor starts this command and talks to it on standard input and output. It shows findings as
    you type, completes fields and names, follows references and offers fixes. Needs the `server` extra.

    \b
    Example:
      lorelint server
    """
    require_extra("server")
    from lorelint.server.client_process import end_with
    from lorelint.server.protocol import serve

    if client_process_id:
        end_with(client_process_id)
    serve()


@click.command()
@change_directory
@click.option("--read-only", is_flag=True, help="Offer no tool that writes.")
def mcp(read_only: bool) -> None:
    """Serve the project to an agent, over the Model Context Protocol.

    The agent's program starts this command and talks to it on standard input and output. Its tools
    check files, and read and write what the project keeps for agents. None deletes a file, amends history
    or reaches outside the project. Needs the `mcp` extra.

    \b
    Example:
      lorelint mcp --read-only
    """
    require_extra("mcp")
    from lorelint.mcp.protocol import serve

    serve(find_root(Path()), read_only)
