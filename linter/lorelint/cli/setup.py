"""`init` and `infer`."""

import click

import lorelint
from lorelint.cli.console import change_directory, say, warn
from lorelint.cli.fix import print_outcome


@click.command()
@click.option("--source", metavar="URL", help="The git URL that the hook and workflow install lorelint from.")
@click.option("--agent", metavar="NAME", help="Guard the writes of a coding agent: claude, codex or gemini.")
def init(source: str | None, agent: str | None) -> int:
    """Set up a repository to check its commits.

    It adds settings, the commit hook and a workflow. A game's world also gets the merge driver, and a
    repository with no content gets the start of one. Whatever is there is kept, so it is safe to run again.
    In another clone, it adds just the driver.

    \b
    Examples:
      lorelint init
      lorelint init --agent claude
    """
    return print_outcome(lorelint.init(".", source, agent=agent))


def _print_proposal(proposal: "lorelint.Inferred") -> None:
    """Print the settings, and then each page under its path."""
    text = proposal.settings
    for path, page in proposal.pages.items():
        text += f"\n==> {path} <==\n{page}"
    # Not `splitlines`, which also splits at marks that a writer's text may hold.
    *lines, _ = text.split("\n")
    for line in lines:
        say(line)
    if proposal.settings:
        warn("")


@click.command()
@click.argument("patterns", nargs=-1, metavar="[PATTERN]...")
@change_directory
@click.option("--name", metavar="NAME", help="What to call the collection.")
@click.option("--write", is_flag=True, help="Add to the settings, and save the pages in schemas/.")
def infer(patterns: tuple[str, ...], name: str | None, write: bool) -> int:
    """Work out the settings that describe your files.

    It prints collections and their field tables. With PATTERNs, those files are one collection;
    without, it finds the collections itself. What the settings cover already is left alone.

    \b
    Examples:
      lorelint infer --write
      lorelint infer 'docs/adr/*.md' --name decisions
    """
    proposal = lorelint.infer(".", patterns, name=name, write=write)
    if write:
        for path in proposal.written:
            say(path)
    else:
        _print_proposal(proposal)
    for note in proposal.notes:
        warn(note)
    if proposal.settings and write:
        warn(
            "Next, run `lorelint check`. Faults that are committed can wait: the hook refuses only new ones."
        )
    elif proposal.settings:
        warn("Nothing was written. To save this, add --write.")
    return 0
