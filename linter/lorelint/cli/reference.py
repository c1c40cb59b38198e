"""`rules`, `schema`, `template` and `site`."""

from pathlib import Path

import click

import lorelint
from lorelint import packs
from lorelint.cli.console import emit, from_start, paths_argument, say, usage, warn
from lorelint.packs import COMPOSED_SCHEMAS
from lorelint.schema.load import SHIPPED_KINDS


@click.command()
@click.argument("name", required=False)
def rules(name: str | None) -> None:
    """List the rules, or explain one with an example.

    \b
    Example:
      lorelint rules dangling-event-ref
    """
    emit(lorelint.rules_text(name))


@click.group()
def schema() -> None:
    """Derive JSON Schemas from the spec's pages, or print them.

    \b
    Example:
      lorelint schema show memory
    """


@schema.command()
@paths_argument("pages", "PAGE...")
@click.option("--out", required=True, metavar="DIR", help="The folder for the schemas.")
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if the schemas there differ.")
def derive(pages: tuple[str, ...], out: str, check: bool) -> int:
    """Turn each page's field tables into DIR/<kind>.schema.json.

    \b
    Example:
      lorelint schema derive docs/memory-schema.md --out schemas
    """
    differing = lorelint.schema_derive(pages, out, check=check)
    for file in differing:
        if check:
            warn(f"{file} is not what its page says. Derive it again.")
        else:
            say(file)
    if check and differing:
        return 1
    return 0


@schema.command()
@click.argument("kind", type=click.Choice((*SHIPPED_KINDS, *COMPOSED_SCHEMAS)))
@click.option("--page", is_flag=True, help="Print the shipped spec page instead, to edit a copy of it.")
@click.option("--npc", metavar="NPC", help="Whose turn it is, for their own traits and witnesses.")
@click.option("--bounded", is_flag=True, help="Keep a turn short. Anthropic refuses such a schema.")
def show(kind: str, page: bool, npc: str | None, bounded: bool) -> None:
    """Print the schema in force for a kind of file, or for a turn.

    \b
    Examples:
      lorelint schema show memory --page > docs/memory-schema.md
      lorelint schema show turn --npc mira-holt
    """
    with usage():
        emit(lorelint.schema_show(".", kind, page=page, npc=npc, bounded=bounded))


@click.command()
@click.argument("kind", type=click.Choice(tuple(packs.pack_names_by_template())))
def template(kind: str) -> None:
    """Print a blank file of some kind, with a note on every field.

    \b
    Example:
      lorelint template town > world/town/environment/town.md
    """
    emit(lorelint.template(".", kind))


@click.command()
@click.option("--out", required=True, metavar="DIR", help="A folder that is new, empty, or an earlier site.")
def site(out: str) -> None:
    """Build this project's atlas, to read in a browser.

    It prints the page to open. The pages, with the spec and the rules, need no server and no
    network. A project with errors is built too, with the errors marked.

    \b
    Example:
      lorelint site --out site
    """
    from lorelint.report.tally import headline

    with usage():
        report = lorelint.build_site(".", out)
    summary = headline(report)
    if report.findings:
        summary += " The Health page lists them."
    warn(summary)
    say(str(Path(from_start(out), "index.html")))
