"""`fix`, and what all the commands that write have in common."""

import sys

import click

import lorelint
from lorelint.cli.console import (
    change_directory,
    deliver,
    emit_bytes,
    paths_argument,
    progress_bar,
    report_format,
    say,
    warn,
)

diff_option = click.option("--diff", is_flag=True, help="Write nothing, and print a patch for `git apply`.")


def _show(patch: bytes) -> int:
    if sys.stdout and sys.stdout.isatty():
        for line in patch.splitlines():
            say(line.decode(errors="replace"))
    else:
        emit_bytes(patch)
    return 1 if patch else 0


def tell(outcome: "lorelint.Outcome", otherwise: str = "") -> int:
    """Prints the patch, or else the paths written, and gives the exit code. `otherwise` is for no change."""
    if outcome.patch is not None:
        return _show(outcome.patch)
    for path in outcome.paths:
        say(path)
    for line in lorelint.describe(outcome) or ([otherwise] if otherwise and not outcome.paths else ()):
        warn(line)
    return 0


@click.command()
@paths_argument("paths", "[PATH]...")
@change_directory
@click.option("--only", multiple=True, metavar="RULE", help="Apply only this rule's fix. Repeatable.")
@click.option("--unsafe", is_flag=True, help="Also apply the fixes that guess, or drop a model's chatter.")
@diff_option
@report_format
@click.option("--hook", is_flag=True, help="For pre-commit: fail just when something was written.")
def fix(
    paths: tuple[str, ...], only: tuple[str, ...], unsafe: bool, diff: bool, format_: str, hook: bool
) -> int:
    """Mend faults, write missing rumors and fade what is due.

    It mends only what needs no guess. It says what it did, then reports what is left as `check`
    would. It never edits a ledger.

    \b
    Examples:
      lorelint fix
      lorelint fix --unsafe --diff
    """
    with progress_bar("Fixing") as progress:
        outcome, report = lorelint.fix(".", paths, only=only, unsafe=unsafe, diff=diff, progress=progress)
    # A patch shows what is fixed.
    told = [
        event for event in outcome.events if not (diff and event.kind in ("fixed", "stand-in", "unfixed"))
    ]
    for line in lorelint.describe(outcome._replace(events=tuple(told))):
        warn(line)
    if outcome.patch is not None:
        return _show(outcome.patch)
    if hook:
        # Faults that are left are for the checking hook, which knows the old ones from the new.
        if outcome.paths:
            from lorelint.actions.fix import staging_command

            staging = staging_command(".", outcome.paths)
            warn(f"Look the changes over, then stage them and commit again: {staging}")
        return 1 if outcome.paths else 0
    if not outcome.paths:
        warn("There was nothing that lorelint could fix.")
    return deliver(report, format_)
