"""`infer`."""

import click

from lorelint.cli.console import change_directory, say, warn

_NEXT = "Next, run `lorelint check`. Faults that are committed can wait: the hook refuses only new ones."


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
    from lorelint.actions.infer.proposal import infer as inferred

    found = inferred(".", patterns, name=name, write=write)
    pages = (f"\n==> {path} <==\n{page}" for path, page in found.pages.items())
    for line in found.written if write else "".join((found.settings, *pages)).split("\n")[:-1]:
        say(line)
    if found.settings and not write:
        warn("")
    for note in found.notes:
        warn(note)
    if found.settings:
        warn(_NEXT if write else "Nothing was written. To save this, add --write.")
    return 0
