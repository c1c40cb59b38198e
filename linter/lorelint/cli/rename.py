"""`rename`."""

import click

import lorelint
from lorelint.cli.fix import diff_option, tell


@click.command()
@click.argument("old", metavar="FILE|NPC")
@click.argument("name", metavar="NEW_NAME")
@click.option("--reason", metavar="TEXT", help="Why. If it is published, reviewers see this with the change.")
@click.option("--force", is_flag=True, help="Go ahead even if something is left pointing at the old name.")
@diff_option
def rename(old: str, name: str, reason: str | None, force: bool, diff: bool) -> int:
    """Rename a memory, an NPC or a file, and all that refers to it.

    A memory takes a new slug, and an NPC a new id. A collection's file needs no ending in NEW_NAME, and
    stays in its folder unless NEW_NAME has a `/`: then that is a path from the project's root.

    References and links follow. If anything else would be left pointing at the old name, such as a menu or
    a shortcode, it is listed and nothing is written.

    If it is published, the renaming is recorded as an amendment, so that it can be committed.

    \b
    Examples:
      lorelint rename mira-holt mira-reed --reason "She married"
      lorelint rename world/town/npcs/mira-holt/memories/0003-04-12_fire.md barn-fire
      lorelint rename places/Mire.md "The Fen"
      lorelint rename places/Mire.md places/north/Mire.md
    """
    return tell(lorelint.rename(".", old, name, reason=reason, force=force, diff=diff))
