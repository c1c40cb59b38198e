"""The `ledger` commands."""

import os
from dataclasses import asdict

import click

import lorelint
from lorelint.cli.console import after_writing, read_bytes
from lorelint.cli.exchange import emit_json, read_json, warnings

_agent = click.argument("agent", required=False)


@click.group()
def ledger() -> None:
    """Save what an agent learns, and hold it to that later.

    AGENT names the file <agent>_memory.jsonl. Leave it out when there is only one ledger.

    \b
    Example:
      lorelint ledger load chronicler
    """


@ledger.command()
@_agent
@click.option("--payload", required=True, metavar="JSON|-", help="The outcome and learnings; - reads stdin.")
@click.option("--at", metavar="TIMESTAMP", help="When, such as 2026-03-02T09:15:00+01:00. Default: now.")
def save(agent: str | None, payload: str, at: str | None) -> None:
    """Add an entry and write its report.

    A repeat of an entry within 24 hours writes nothing.

    \b
    Example:
      lorelint ledger save chronicler --payload \\
        '{"outcome": {"result": "success", "confidence": 0.9}, "learnings": {"MUST_DO": ["Plan first"]}}'
    """
    if payload != "-" and os.path.isfile(payload):
        raise click.UsageError(
            "--payload takes the JSON itself. For a file, write `--payload - < FILE`. Nothing was saved."
        )
    raw = os.fsencode(payload)
    if payload == "-":
        raw = read_bytes("-")
    with warnings() as on_skip:
        saved = lorelint.ledger_save(".", agent, raw, at=at, on_skip=on_skip)
        with after_writing(has_written=True):
            emit_json(asdict(saved))


@ledger.command()
@_agent
@click.option(
    "--last",
    type=click.IntRange(min=1),
    default=10,
    show_default=True,
    metavar="N",
    help="How many entries of each shape to read.",
)
@click.option("--mode", metavar="AGENT-session", help="Another way to name the agent.")
def load(agent: str | None, last: int, mode: str | None) -> None:
    """Print the constraints and the recent context, as JSON.

    \b
    Example:
      lorelint ledger load chronicler
    """
    if mode is not None:
        named = mode.removesuffix("-session")
        # Either the ending `-session` is missing, or AGENT names someone else.
        if named == mode or agent not in (None, named):
            raise click.UsageError(f"Name one agent, as in `--mode={agent or named}-session`.")
        agent = named
    with warnings() as on_skip:
        emit_json(lorelint.ledger_load(".", agent, last=last, on_skip=on_skip).as_json())


@ledger.command()
@_agent
def checklist(agent: str | None) -> None:
    """Print the items to answer before a response, as JSON.

    There is one for each constraint and recent failure pattern.

    \b
    Example:
      lorelint ledger checklist chronicler > answers.json
    """
    with warnings() as on_skip:
        emit_json([asdict(item) for item in lorelint.ledger_checklist(".", agent, on_skip=on_skip)])


@ledger.command()
@_agent
@click.option("--action", required=True, metavar="TEXT", help="What the agent is about to do.")
@click.option("--answers", metavar="FILE|-", help="The checklist, with each `compliant` filled in.")
def verify(agent: str | None, action: str, answers: str | None) -> int:
    """Say proceed (exit 0) or revise (exit 1).

    It looks for the words and the trigger phrases of each MUST_NOT_DO, and for answers that are missing
    or false. It does not understand prose.

    \b
    Example:
      lorelint ledger verify chronicler --action "retcon the flood"
    """
    items = None
    if answers is not None:
        items = read_json(answers)
        if items is None:
            items = []  # A file that says `null` answers nothing.
    with warnings() as on_skip:
        verdict = lorelint.ledger_verify(".", agent, action, answers=items, on_skip=on_skip)
    emit_json(asdict(verdict))
    return int(verdict.decision == "revise")
