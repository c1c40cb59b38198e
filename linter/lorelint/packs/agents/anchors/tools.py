"""The tools for anchors. Each docstring is read by a model."""

from dataclasses import asdict
from typing import Annotated

import lorelint
from lorelint.mcp.tool import Answer, Call, Tool, Toolset, about
from lorelint.model import LoreError
from lorelint.packs.agents.content import AgentFiles
from lorelint.records.state import State

_TODAY = "Today in the world, as YYYY-MM-DD. `show` gives an NPC's."
_TYPE = about("What it holds on to: identity, role, fact or relation.")
_SUBJECT = about("Who or what it is about.")
_SUMMARY = about("The gist, in one plain sentence.")
_DENSE = about(
    "A dense string, such as `α cook Ψ galley / ∇ sailor`: words, the symbols of the world's lexicon, and "
    "α (is), Ω (together with), Ψ (connected to), Θ{…} (containing), Δ (note), Ξ (in a network of), ∇ (not)."
)

Key = Annotated[str, about("The anchor's name, in lower-case letters, digits and `-`: `night-watch`.")]
Today = Annotated[str, about(_TODAY)]
Role = Annotated[str | None, about("The part that the subject plays.")]
Context = Annotated[str | None, about("Where or when it applies.")]
Attributes = Annotated[dict[str, str] | None, about('Small facts by name: {"voice": "gruff"}.')]
Time = Annotated[str | None, about("A time of day or year, such as `night`.")]
Mood = Annotated[str | None, about("A mood, such as `afraid`.")]
Location = Annotated[str | None, about("A place, such as `tower`.")]
Conversation = Annotated[str, about("Any name for this conversation, to keep its recent anchors apart.")]


def anchor_recall(
    call: Call,
    text: Annotated[str, about("What was just said.")],
    time: Time = None,
    mood: Mood = None,
    location: Location = None,
    conversation: Conversation = "",
    date: Annotated[
        str | None, about(f"{_TODAY} It marks the anchors as used, so they do not expire.")
    ] = None,
) -> Answer:
    """Find the anchors, which are short notes of who someone is, whose key, subject or role a text names.

    Call it when a person or a role comes up. Those that suit `time`, `mood` and `location` come first.
    """
    if date is not None and not call.may_write:
        raise LoreError("This server is read-only, so it marks no anchor as used. Leave out `date`.")
    anchors = lorelint.anchor_recall(
        call.root,
        text,
        time=time,
        mood=mood,
        location=location,
        conversation=conversation,
        date=date,
        buffer=call.may_write,
        on_skip=call.skipped.append,
    )
    return {"anchors": [asdict(anchor) for anchor in anchors]}


def anchor_recent(
    call: Call, conversation: Conversation = "", last: Annotated[int, about("How many keys.", ge=0)] = 5
) -> Answer:
    """List the keys of the anchors that `anchor_recall` gave last in a conversation, newest first."""
    return {"keys": lorelint.anchor_recent(call.root, conversation=conversation, last=last)}


def anchor_decode(call: Call, dense: Annotated[str, _DENSE]) -> Answer:
    """Spell out an anchor's dense string in words. Use it to try one before you save it."""
    return lorelint.anchor_decode(call.root, dense, on_skip=call.skipped.append)


def anchor_ingest(
    call: Call,
    key: Key,
    type: Annotated[str, _TYPE],
    subject: Annotated[str, _SUBJECT],
    summary: Annotated[str, _SUMMARY],
    text: Annotated[str, _DENSE],
    date: Today,
    role: Role = None,
    context: Context = None,
    attributes: Attributes = None,
    time: Time = None,
    mood: Mood = None,
    location: Location = None,
) -> Answer:
    """Write a new anchor: a short, lasting note of who someone is. What happened belongs in `apply`.

    `time`, `mood` and `location` say when it should come to mind first. The key must be a new one.
    """
    path = lorelint.anchor_ingest(
        call.root,
        key,
        type=type,
        subject=subject,
        summary=summary,
        text=text,
        date=date,
        role=role,
        context=context,
        attributes=attributes,
        time=time,
        mood=mood,
        location=location,
        on_skip=call.skipped.append,
    )
    return {"path": path}


def anchor_update(
    call: Call,
    key: Key,
    date: Today,
    type: Annotated[str | None, _TYPE] = None,
    subject: Annotated[str | None, _SUBJECT] = None,
    summary: Annotated[str | None, _SUMMARY] = None,
    text: Annotated[str | None, _DENSE] = None,
    role: Role = None,
    context: Context = None,
    attributes: Attributes = None,
    time: Time = None,
    mood: Mood = None,
    location: Location = None,
) -> Answer:
    """Change an anchor, and bring it back if it was archived.

    Each argument that you give replaces the old value, and the rest stay.
    """
    path = lorelint.anchor_update(
        call.root,
        key,
        date=date,
        type=type,
        subject=subject,
        summary=summary,
        text=text,
        role=role,
        context=context,
        attributes=attributes,
        time=time,
        mood=mood,
        location=location,
        on_skip=call.skipped.append,
    )
    return {"path": path}


def anchor_expire(
    call: Call, date: Today, older_than: Annotated[int, about("How many idle months are allowed.", ge=0)]
) -> Answer:
    """Archive the anchors that were neither updated nor used for more than `older_than` months.

    `anchor_recall` then passes over them. Their files stay, and `anchor_update` brings one back.
    """
    keys = lorelint.anchor_expire(call.root, date=date, older_than=older_than, on_skip=call.skipped.append)
    return {"archived": keys}


class AnchorTools(Toolset):
    tools = (
        Tool(anchor_recall, "notes"),
        Tool(anchor_recent, "reads"),
        Tool(anchor_decode, "reads"),
        Tool(anchor_ingest, "adds"),
        Tool(anchor_update, "changes"),
        Tool(anchor_expire, "changes"),
    )
    instructions = "The `anchor_` tools hold short notes of who someone is."

    def is_offered(self, state: State) -> bool:
        return bool(AgentFiles.of(state).anchors)
