"""`fix` and `rename`, and what all the commands that write have in common."""

import sys

import click

import lorelint
from lorelint import packs
from lorelint.cli.console import (
    change_directory,
    emit_bytes,
    paths_argument,
    progress_bar,
    report_format,
    say,
    warn,
    write_report,
)

diff_option = click.option("--diff", is_flag=True, help="Write nothing, and print a patch for `git apply`.")


# The events that a patch shows by itself, or that concern only the report which it replaces.
_EVENTS_LEFT_TO_PATCH = ("fixed", "unfixed")


def _without_events_left_to_patch(outcome: "lorelint.Outcome") -> "lorelint.Outcome":
    """Return an outcome without the events that need no words beside a patch."""
    left_out = set(_EVENTS_LEFT_TO_PATCH)
    for entry in packs.ENTRIES:
        left_out.update(entry.events_left_to_patch)
    events = [event for event in outcome.events if event.kind not in left_out]
    return outcome._replace(events=tuple(events))


def _print_patch(patch: bytes) -> int:
    """Print a patch, escaped if it goes to a terminal, and return the exit code: 1 unless it is empty."""
    if sys.stdout and sys.stdout.isatty():
        for line in patch.splitlines():
            say(line.decode(errors="replace"))
    else:
        emit_bytes(patch)
    return 1 if patch else 0


def print_outcome(outcome: "lorelint.Outcome", if_unchanged: str = "") -> int:
    """Print the patch, or else the paths written and what was done, and return the exit code."""
    if outcome.patch is not None:
        return _print_patch(outcome.patch)
    for path in outcome.paths:
        say(path)
    lines = lorelint.describe(outcome)
    for line in lines:
        warn(line)
    if if_unchanged and not lines and not outcome.paths:
        warn(if_unchanged)
    return 0


def _finish_hook(written_paths: tuple[str, ...]) -> int:
    """Say how to stage what was fixed, and return the exit code, which stops the commit if anything was.

    Findings that are left are for the checking hook, which knows the old ones from the new.
    """
    if not written_paths:
        return 0
    from lorelint.actions.fix import staging_command

    warn(f"Look the changes over, then stage them and commit again: {staging_command('.', written_paths)}")
    return 1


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
    """Mend faults, and make the changes that are due.

    It mends only what needs no guess. It says what it did, then reports what is left as `check`
    would.

    In a game's world it also writes missing rumors and fades what is due. It never edits an agent's ledger.

    \b
    Examples:
      lorelint fix
      lorelint fix --unsafe --diff
    """
    with progress_bar("Fixing") as progress:
        outcome, report = lorelint.fix(".", paths, only=only, unsafe=unsafe, diff=diff, progress=progress)
    if diff:
        outcome = _without_events_left_to_patch(outcome)
    for line in lorelint.describe(outcome):
        warn(line)
    if outcome.patch is not None:
        return _print_patch(outcome.patch)
    if hook:
        return _finish_hook(outcome.paths)
    if not outcome.paths:
        warn("There was nothing that lorelint could fix.")
    return write_report(report, format_)


@click.command()
@click.argument("old", metavar="FILE|ID")
@click.argument("name", metavar="NEW_NAME")
@click.option("--reason", metavar="TEXT", help="Why. If it is published, reviewers see this with the change.")
@click.option("--force", is_flag=True, help="Go ahead even if something is left pointing at the old name.")
@diff_option
def rename(old: str, name: str, reason: str | None, force: bool, diff: bool) -> int:
    """Rename a file or an id, and all that refers to it.

    A collection's file needs no ending in NEW_NAME, and stays in its folder unless NEW_NAME has a `/`: then
    that is a path from the project's root.

    References and links follow. If anything else would be left pointing at the old name, such as a menu or
    a shortcode, it is listed and nothing is written.

    If it is published, the renaming is recorded as an amendment, so that it can be committed.

    In a game's world, a memory takes a new slug, and an NPC a new id.

    \b
    Examples:
      lorelint rename places/Mire.md "The Fen"
      lorelint rename places/Mire.md places/north/Mire.md
      lorelint rename mira-holt mira-reed --reason "She married"
      lorelint rename world/town/npcs/mira-holt/memories/0003-04-12_fire.md barn-fire
    """
    return print_outcome(lorelint.rename(".", old, name, reason=reason, force=force, diff=diff))
