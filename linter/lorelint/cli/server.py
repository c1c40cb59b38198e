"""`lorelint server`."""

import click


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
    from lorelint.sources.installation import require_extra

    require_extra("server")
    from lorelint.server.client_process import end_with
    from lorelint.server.protocol import serve

    if client_process_id:
        end_with(client_process_id)
    serve()
