"""The tools for an agent's ledger. Each docstring is read by a model."""

from dataclasses import asdict
from typing import Annotated, Any

import lorelint
from lorelint.mcp.tool import Answer, Call, Tool, Toolset, about

Agent = Annotated[
    str | None, about("Whose ledger: a short name, such as `chronicler`. Needless if there is just one.")
]
_PAYLOAD = (
    '{"outcome": {"result": "success", "confidence": 0.9}, "learnings": {"MUST_DO": ["Plan first"]}}. '
    "`result` is success, failure or partial, and `confidence` is 0 to 1. `learnings` may hold lists of "
    "texts under MUST_DO, MUST_NOT_DO, success_patterns and failure_patterns; an object under "
    "boss_preferences; and under triggers, "
    'the phrases that give a MUST_NOT_DO away: {"Rewrite a memory": ["retcon"]}.'
)


def ledger_load(
    call: Call,
    agent: Agent = None,
    last: Annotated[int, about("How many of the newest entries to read.", ge=1)] = 10,
) -> Answer:
    """Read what you learned in earlier sessions. Call it when a session starts, and keep to its constraints.

    It gives what you must and must not do, what has failed before, and your user's preferences. With no
    ledger yet, every list is empty.
    """
    return lorelint.ledger_load(call.root, agent, last=last, on_skip=call.skipped.append).as_json()


def ledger_checklist(call: Call, agent: Agent = None) -> Answer:
    """Get an item for each constraint and recent failure in your ledger.

    Before you act, judge your plan against each, and give the verdicts to `ledger_verify` as `answers`.
    """
    items = lorelint.ledger_checklist(call.root, agent, on_skip=call.skipped.append)
    return {"items": [asdict(item) for item in items]}


def ledger_verify(
    call: Call,
    action: Annotated[str, about("What you are about to do, in plain words.", max_length=20_000)],
    agent: Agent = None,
    answers: Annotated[
        list[dict[str, Any]] | None,
        about('For every item of `ledger_checklist`, {"id": its id, "compliant": true or false}.'),
    ] = None,
) -> Answer:
    """Ask whether your ledger allows an action, before you take it.

    The `decision` is `proceed`, or `revise` with the `violations`: then change the plan, not its wording.
    It only looks for known phrases and at your `answers`, so `proceed` is no proof that the action is right.
    """
    verdict = lorelint.ledger_verify(
        call.root, agent, action, answers=answers, log=call.may_write, on_skip=call.skipped.append
    )
    return asdict(verdict)


def ledger_save(
    call: Call,
    payload: Annotated[dict[str, Any] | str, about(_PAYLOAD)],
    agent: Agent = None,
) -> Answer:
    """Add what you learned to your ledger, to bind your later sessions. Call it when a session ends.

    An entry is never changed or removed. The first one starts the ledger, and needs `agent`. A repeat within
    24 hours writes nothing, and its `status` is `duplicate`.
    """
    # The time is never the model's: an entry from the future would stay the newest for good.
    return asdict(lorelint.ledger_save(call.root, agent, payload, on_skip=call.skipped.append))


class LedgerTools(Toolset):
    """Offered even where there is no ledger, since `ledger_save` starts one."""

    tools = (
        Tool(ledger_load, "reads"),
        Tool(ledger_checklist, "reads"),
        Tool(ledger_verify, "notes"),
        Tool(ledger_save, "adds"),
    )
    instructions = "The `ledger_` tools hold your own lessons from one session to the next."
