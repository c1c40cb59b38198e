"""`lorelint site`."""

from pathlib import Path

import click

import lorelint
from lorelint.cli.console import from_start, say, usage, warn


@click.command()
@click.option("--out", required=True, metavar="DIR", help="A folder that is new, empty, or an earlier site.")
def site(out: str) -> None:
    """Build this project's atlas, to read in a browser.

    It prints the page to open. The pages, with the spec and the rules, need no server and no
    network. A world with errors is built too, with the errors marked.

    \b
    Example:
      lorelint site --out site
    """
    from lorelint.report.tally import headline

    with usage():
        report = lorelint.build_site(".", out)
    warn(f"{headline(report)}{' The Health page lists them.' if report.findings else ''}")
    say(str(Path(from_start(out), "index.html")))
