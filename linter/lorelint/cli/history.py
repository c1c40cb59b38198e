"""`diff`, `audit`, `restore` and `merge`."""

import click

import lorelint
from lorelint.cli.console import change_directory, emit, paths_argument, progress_bar, usage, warn
from lorelint.cli.exchange import emit_json
from lorelint.cli.fix import diff_option, print_outcome

_EXISTING_FILE = click.Path(exists=True, dir_okay=False)


@click.command()
@click.argument("base", required=False)
@click.option("--head", metavar="REV", help="The change is this commit, not the work tree.")
@click.option("--exact", is_flag=True, help="Compare with BASE itself, not with where the change left it.")
@click.option("--all", "everything", is_flag=True, help="Leave nothing out, however long that makes it.")
@click.option(
    "--format",
    "format_",
    type=click.Choice(("text", "markdown", "json")),
    default="text",
    help="How to write it.",
)
def diff(base: str | None, head: str | None, exact: bool, everything: bool, format_: str) -> None:
    """Tell a change as a story, for a reviewer.

    What must not be missed comes first, such as losses and amendments. Without BASE, it tells what is not
    yet published. It judges nothing: `lorelint check --base` does that.

    \b
    Examples:
      lorelint diff
      lorelint diff origin/main --head HEAD --format markdown
    """
    from lorelint.report.story import as_data, as_markdown, as_text

    with usage():
        story = lorelint.diff(".", base, head=head, exact=exact)
    if format_ == "json":
        emit_json(as_data(story))
    elif format_ == "markdown":
        emit(as_markdown(story, everything))
    else:
        emit(as_text(story, everything))


@click.command()
@click.argument("revisions", required=False, metavar="[REV | BASE..HEAD]")
@change_directory
@click.option(
    "--format",
    "format_",
    type=click.Choice(("text", "json")),
    default="text",
    help="How to write the report.",
)
def audit(revisions: str | None, format_: str) -> int:
    """List what past commits lost or rewrote, and how to undo each.

    It judges each commit by the history rules, with today's settings, and names its files, the largest
    loss first. It exits 1 if anything that was not amended is still lost.

    \b
    Examples:
      lorelint audit
      lorelint audit v1.0..HEAD --format json
    """
    from lorelint.report.audit import as_json, as_text, blind_spots

    with progress_bar("Reading history") as progress:
        result = lorelint.audit(".", revisions, progress=progress)
    if format_ == "json":
        emit(as_json(result))
        # The text has these lines in it.
        for line in blind_spots(result):
            warn(line)
    else:
        emit(as_text(result))
    return 0 if result.passed() else 1


@click.command()
@click.argument("commit")
@paths_argument("paths", "[PATH]...")
@change_directory
@diff_option
def restore(commit: str, paths: tuple[str, ...], diff: bool) -> int:
    """Bring back what a commit lost, and overwrite nothing.

    For what could only come back by overwriting, it prints the old text and exits 1. What the commit
    amended comes back only if you name its file.

    \b
    Examples:
      lorelint restore 3f9c2ab
      lorelint restore 3f9c2ab quests --diff
    """
    outcome = lorelint.restore(".", commit, paths, diff=diff)
    exit_code = print_outcome(outcome, "Nothing that this commit lost is missing.")
    if diff:
        # A patch cannot show what could not be restored.
        for line in lorelint.describe(outcome):
            warn(line)
    if any(event.kind in ("not-restored", "objection") for event in outcome.events):
        return 1
    return exit_code


# Git gives the path as it is, and it may start with a dash.
@click.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "--marker-size", type=click.IntRange(min=1), default=7, help="How long the marks around a conflict are."
)
@click.argument("base", type=_EXISTING_FILE)
@click.argument("ours", type=_EXISTING_FILE)
@click.argument("theirs", type=_EXISTING_FILE)
@click.argument("path")
def merge(base: str, ours: str, theirs: str, path: str, marker_size: int) -> int:
    """Merge two branches' changes to a file, field by field.

    Git runs this for you, once `lorelint init` has set it up. It merges three versions of the file at
    PATH, and writes the result over OURS. It exits 1 if that holds a conflict.

    \b
    Example:
      lorelint merge base.md ours.md theirs.md places/Mire.md
    """
    merged = lorelint.merge(base, ours, theirs, path, marker_size=marker_size)
    if merged.fallback:
        warn(f"lorelint: {path} is left to git's own merge, since {merged.fallback}.")
    return 0 if merged.clean else 1
