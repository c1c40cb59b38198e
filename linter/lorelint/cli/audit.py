"""`audit` and `restore`."""

import click

import lorelint
from lorelint.cli.console import change_directory, emit, paths_argument, progress_bar, warn
from lorelint.cli.fix import diff_option, tell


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
    from lorelint.report.plain import printable

    with progress_bar("Reading history") as progress:
        result = lorelint.audit(".", revisions, progress=progress)
    emit(as_json(result) if format_ == "json" else as_text(result))
    for line in blind_spots(result) if format_ == "json" else ():
        warn(printable(line))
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
      lorelint restore 3f9c2ab world/town/npcs/mira-holt --diff
    """
    outcome = lorelint.restore(".", commit, paths, diff=diff)
    code = tell(outcome, "Nothing that this commit lost is missing.")
    for line in lorelint.describe(outcome) if diff else ():
        warn(line)
    return 1 if any(event.kind in ("not-restored", "objection") for event in outcome.events) else code
