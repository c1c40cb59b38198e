"""`merge`."""

import click

import lorelint
from lorelint.cli.console import warn

_VERSION = click.Path(exists=True, dir_okay=False)


# Git gives the path as it is, and it may start with a dash.
@click.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "--marker-size", type=click.IntRange(min=1), default=7, help="How long the marks around a conflict are."
)
@click.argument("base", type=_VERSION)
@click.argument("ours", type=_VERSION)
@click.argument("theirs", type=_VERSION)
@click.argument("path")
def merge(base: str, ours: str, theirs: str, path: str, marker_size: int) -> int:
    """Merge two branches' changes to a soul, a town or a memory.

    Git runs this for you, once `lorelint init` has set it up. It merges three versions of the file at
    PATH field by field, and writes the result over OURS. It exits 1 if that holds a conflict.

    \b
    Example:
      lorelint merge base.md ours.md theirs.md world/town/npcs/pim/soul.md
    """
    merged = lorelint.merge(base, ours, theirs, path, marker_size=marker_size)
    if merged.fallback:
        warn(f"lorelint: {path} is left to git's own merge, since {merged.fallback}.")
    return 0 if merged.clean else 1
