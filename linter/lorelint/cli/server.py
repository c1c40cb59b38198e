"""`lorelint server`."""

import click


@click.command()
@click.option("--stdio", is_flag=True, help="Changes nothing. Some editors pass it.")
def server(stdio: bool) -> None:
    """Run the language server for an editor.

    The editor starts this command and talks to it on standard input and output. It shows findings as
    you type, completes fields and names, follows references and offers fixes. Needs the `server` extra.

    \b
    Example:
      lorelint server
    """
    from lorelint.sources.installation import require_extra

    require_extra("server")
    from lorelint.server.protocol import serve

    serve()
