"""`diff`."""

import click

import lorelint
from lorelint.cli.console import emit, usage
from lorelint.cli.exchange import emit_json
from lorelint.report import story as wording


@click.command()
@click.argument("base", required=False)
@click.option("--head", metavar="REV", help="The change is this commit, not the work tree.")
@click.option("--exact", is_flag=True, help="Compare with BASE itself, not with where the change left it.")
@click.option("--all", "everything", is_flag=True, help="Leave no NPC, memory or record out.")
@click.option(
    "--format",
    "format_",
    type=click.Choice(("text", "markdown", "json")),
    default="text",
    help="How to write it.",
)
def diff(base: str | None, head: str | None, exact: bool, everything: bool, format_: str) -> None:
    """Tell a change as a story, for a reviewer.

    What must not be missed comes first: losses, amendments, deaths, new NPCs and the time that passed.
    Without BASE, it tells what is not yet published. It judges nothing: `lorelint check --base` does that.

    \b
    Examples:
      lorelint diff
      lorelint diff origin/main --head HEAD --format markdown
    """
    with usage():
        story = lorelint.diff(".", base, head=head, exact=exact)
    if format_ == "json":
        emit_json(wording.as_data(story))
    else:
        emit((wording.as_text if format_ == "text" else wording.as_markdown)(story, everything))
