"""`rules` and `schema`."""

import click

from lorelint.cli.console import emit, say, warn
from lorelint.model import LoreError
from lorelint.schema.load import SHIPPED_KINDS


@click.command()
@click.argument("name", required=False)
def rules(name: str | None) -> None:
    """List the rules, or explain one with an example.

    \b
    Example:
      lorelint rules dangling-event-ref
    """
    from lorelint.engine.project import Project
    from lorelint.report.rule_pages import explanation, listing
    from lorelint.rules import RULES
    from lorelint.rules.ruleset import rules_of

    own = []
    try:
        own = [] if name in RULES else rules_of(Project().config).own
    except LoreError as error:
        # The list is what mends a misspelt rule in the settings.
        warn(f"lorelint: any house rules are left out. {error}")
    emit(listing(own) if name is None else explanation(name, own))


@click.group()
def schema() -> None:
    """Derive JSON Schemas from the spec's pages, or print them.

    \b
    Example:
      lorelint schema show memory
    """


@schema.command()
@click.argument("pages", nargs=-1, required=True, metavar="PAGE...")
@click.option("--out", required=True, metavar="DIR", help="The folder for the schemas.")
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if the schemas there differ.")
def derive(pages: tuple[str, ...], out: str, check: bool) -> int:
    """Turn each page's field tables into DIR/<kind>.schema.json.

    \b
    Example:
      lorelint schema derive docs/memory-schema.md --out schemas
    """
    from lorelint.actions.schemas import derive_pages

    differing = derive_pages(pages, out, write=not check)
    for file in differing:
        if check:
            warn(f"{file} is not what its page says. Derive it again.")
        else:
            say(file)
    return int(check and bool(differing))


@schema.command()
@click.argument("kind", type=click.Choice(SHIPPED_KINDS))
@click.option("--page", is_flag=True, help="Print the shipped spec page instead, to edit a copy of it.")
def show(kind: str, page: bool) -> None:
    """Print the schema in force for a kind of file.

    \b
    Example:
      lorelint schema show memory --page > docs/memory-schema.md
    """
    from lorelint.actions.schemas import schema_text, spec_page

    emit(spec_page(kind) if page else schema_text(".", kind))
