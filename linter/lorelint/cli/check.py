"""`check`, `hook` and `amend`."""

import os
import sys

import click

import lorelint
from lorelint.cli.console import (
    change_directory,
    paths_argument,
    progress_bar,
    read_bytes,
    report_format,
    say,
    usage,
    warn,
    write_report,
)

_strict = click.option("--strict", is_flag=True, help="Fail on warnings too.")


def _read_standard_input(path: str) -> bytes:
    """Read the text for a path. A file of lines may be any size, and any other is read up to its limit."""
    has_limit = path.lower().endswith((".md", ".yaml", ".yml", ".json"))
    if has_limit or not sys.stdin:
        return read_bytes("-")
    return sys.stdin.buffer.read()


@click.command()
@paths_argument("paths", "[PATH]...")
@report_format
@click.option("--output", metavar="FILE", help="Write the report to this file.")
@_strict
@click.option("--no-cache", is_flag=True, help="Neither read nor write .lorelint/cache.")
@click.option("--jobs", type=click.IntRange(1, 256), metavar="N", help="How many processes to use.")
@click.option("--stdin-path", metavar="PATH", help="Judge standard input as if it were saved at this path.")
@click.option("--staged", is_flag=True, help="Judge the change that is staged for the next commit.")
@click.option("--base", metavar="REV", help="Judge the change since the merge base with this commit.")
@click.option("--head", metavar="REV", help="With --base: the change is this commit, not the work tree.")
@click.option(
    "--exact", is_flag=True, help="With --base: compare with that very commit, to catch a force-push."
)
@click.option("--all", "everything", is_flag=True, help="With a change: report the old findings too.")
def check(
    paths: tuple[str, ...],
    format_: str,
    output: str | None,
    strict: bool,
    no_cache: bool,
    jobs: int | None,
    stdin_path: str | None,
    staged: bool,
    base: str | None,
    head: str | None,
    exact: bool,
    everything: bool,
) -> int:
    """Check the project, or a change to it.

    Alone, it judges the files as they are on disk; PATHs narrow what is reported. With --staged or
    --base it judges a change: history must stay append-only, and only new findings count. With
    --stdin-path too, it reports what that text would do to the change.

    \b
    Examples:
      lorelint check
      lorelint check quests/fox.md
      lorelint check --base origin/main
    """
    is_change = staged or base is not None or head is not None or exact
    if stdin_path is not None and (paths or head is not None):
        raise click.UsageError("--stdin-path goes with no PATH and no --head.")
    if everything and not is_change:
        raise click.UsageError("--all goes with --staged or --base. Without them, every finding is reported.")
    with usage(), progress_bar("Checking") as progress:
        if stdin_path is not None:
            text = _read_standard_input(stdin_path)
            report = lorelint.check_text(
                ".", stdin_path, text, staged=staged, base=base, exact=exact, everything=everything
            )
        elif is_change:
            report = lorelint.check_change(
                ".",
                paths,
                staged=staged,
                base=base,
                head=head,
                exact=exact,
                everything=everything,
                progress=progress,
            )
        else:
            report = lorelint.check(
                ".",
                paths,
                cache=not no_cache,
                jobs=jobs,
                progress=progress,
                warn=lambda line: warn(f"lorelint: {line}"),
            )
    return write_report(report, format_, output, strict)


@click.command()
@change_directory
@report_format
@_strict
def hook(format_: str, strict: bool) -> int:
    """Check what is being committed or pushed. pre-commit runs this.

    It judges the range that pre-commit names, or else what is staged, or else the whole project.

    \b
    Example:
      lorelint hook
    """
    return write_report(lorelint.check_for_hook(".", os.environ), format_, strict=strict)


@click.command()
@paths_argument("paths", "[PATH]...")
@click.option("--reason", required=True, metavar="TEXT", help="Why. Reviewers see it with the change.")
@click.option("--commit", metavar="REV", help="Accept what this past commit lost, so that `audit` passes it.")
def amend(paths: tuple[str, ...], reason: str, commit: str | None) -> None:
    """Record a deliberate change to published history.

    Make the change first. Each file under the PATHs that history would refuse gets an amendment,
    which lets this one change through and shows reviewers the reason. With --commit, the amendments
    are for what that commit lost: under the PATHs, or else in all its files.

    \b
    Examples:
      lorelint amend quests/fox.md --reason "It named the wrong river"
      lorelint amend --commit 3f9c2ab --reason "Those entries were test data"
    """
    if not paths and commit is None:
        raise click.UsageError("Name the PATH that you changed, or a past commit with --commit.")
    outcome = lorelint.amend(".", paths, reason, commit=commit)
    amended = [event.path for event in outcome.events if event.kind == "amended"]
    for path in amended:
        say(path)
    for line in lorelint.describe(outcome):
        warn(line)
    log = outcome.paths[0]
    # pre-commit hides what is not staged, so whoever forgets this step is refused all over again.
    next_step = "Stage that file with the change."
    if commit is not None:
        next_step = "Commit that file."
    if amended:
        warn(f"Recorded in {log}. {next_step}")
    else:
        warn(f"That is recorded already, in {log}. {next_step}")
