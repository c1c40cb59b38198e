"""The command line of `apply`."""

import json

import click

import lorelint
from lorelint.cli.console import after_writing, emit, read_bytes, warn_of_notes
from lorelint.model import LoreError


@click.command()
@click.argument("npc")
@click.option("--from", "source", required=True, metavar="FILE", help="The turn; - is standard input.")
@click.option("--date", metavar="DATE", help="When the scene happened. By default, the NPC's today.")
@click.option("--dry-run", is_flag=True, help="Say what would be written, and write nothing.")
def apply(npc: str, source: str, date: str | None, dry_run: bool) -> int:
    """Write all that one scene does to an NPC, from a model's JSON.

    Its memories, rumors, drifts and state are written together or not at all, and a retry is harmless.
    `lorelint schema show turn` gives the form. The answer is always JSON, with exit code 0 or 1, and
    its errors can go straight back to the model.

    NPC is an id, or `town`, or `town:NAME`.

    \b
    Example:
      lorelint apply mira-holt --from turn.json
    """
    from lorelint.packs.world.turns.replies import CANNOT_APPLY, TurnError, TurnRefused

    applied = lorelint.Applied()
    errors: list[TurnError] = []
    try:
        applied = lorelint.apply(".", npc, read_bytes(source), date=date, dry_run=dry_run)
    except TurnRefused as refusal:
        warn_of_notes(refusal)
        errors.extend(refusal.errors)
    except (LoreError, OSError) as error:
        warn_of_notes(error)
        errors.append(TurnError(None, CANNOT_APPLY, str(error)))
    answer = {"version": 1, **applied._asdict(), "errors": [error._asdict() for error in errors]}
    with after_writing():
        emit(json.dumps(answer, indent=2) + "\n")
    return 1 if errors else 0
