"""Finds the anchors that a text calls up."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lorelint.actions.arguments import checked
from lorelint.actions.skipped import OnSkip, Skipped, ignore, reason_of
from lorelint.documents.phrases import folded, mentions
from lorelint.editing.workspace import Workspace
from lorelint.engine.local_files import STATE, locked, read_state, replace, state_folder
from lorelint.engine.project import Project, StrPath
from lorelint.model import LoreError
from lorelint.packs.agents.anchors.grammar import Parsed, decode, parse
from lorelint.packs.agents.anchors.store import (
    key_of,
    lexicon_of,
    live_anchors,
    require_date,
    stamp,
    write_anchors,
)
from lorelint.packs.agents.anchors.tokens import Lexicon
from lorelint.records.record import Record
from lorelint.records.state import State


@dataclass(frozen=True)
class Anchor:
    """An anchor that was called up. `decoded` is its dense string in words."""

    key: str
    summary: str
    decoded: str


@checked
def anchor_recall(
    root: StrPath,
    text: str,
    *,
    time: str | None = None,
    mood: str | None = None,
    location: str | None = None,
    conversation: str = "",
    date: str | None = None,
    buffer: bool = True,
    on_skip: OnSkip = ignore,
) -> list[Anchor]:
    """The live anchors whose key, subject or role is in `text` as whole words.

    Those with the most matching watchers come first, and then the newest. Their keys go on the
    conversation's short-term buffer, unless `buffer` is false. With `date`, that becomes their `last_used`.
    """
    project = Project(root)
    present = {"time": time, "mood": mood, "location": location}
    found: list[tuple[Record, str]] = []

    def plan(workspace: Workspace) -> None:
        found.extend(_called_up(workspace.state, text, present, on_skip))
        for anchor, _ in found:
            stamp(workspace, anchor, "last_used", date, on_skip)

    if date is None:
        found = _called_up(project.state(), text, present, on_skip)
    else:
        require_date(project.config, date)
        write_anchors(project, plan, on_skip)
    anchors = [Anchor(key_of(anchor), anchor.fields.get("summary", ""), words) for anchor, words in found]
    try:
        if anchors and buffer:
            push(project.root, conversation, [anchor.key for anchor in anchors])
    except OSError as error:
        on_skip(Skipped(STATE, None, f"the short-term buffer was not updated: {reason_of(error)}"))
    return anchors


def _called_up(
    state: State, text: str, present: dict[str, str | None], on_skip: OnSkip
) -> list[tuple[Record, str]]:
    """Each anchor with its reading, best first. Only those that the text names are decoded."""
    lexicon, heard, found = lexicon_of(state, on_skip), folded(text), []
    for anchor in live_anchors(state, on_skip):
        if is_named(heard, key_of(anchor), anchor.fields):
            parsed = parse(anchor.prose or "", lexicon)
            if parsed.faults:
                on_skip(Skipped(anchor.path, None, f"skipped: {parsed.faults[0].message}"))
            else:
                matching = matching_watchers(present, anchor.fields, parsed, lexicon)
                found.append(((matching, anchor.fields.get("updated", "")), anchor, decode(parsed)))
    found.sort(key=lambda match: key_of(match[1]))
    found.sort(key=lambda match: match[0], reverse=True)
    return [(anchor, words) for _, anchor, words in found]


_KEPT = 20


def _file_name(conversation: str) -> str:
    # An id may be any text, but its hash cannot lead to another folder.
    return f"recent-{hashlib.sha256(conversation.encode(errors='surrogatepass')).hexdigest()[:32]}.json"


def _keys(root: Path, conversation: str) -> list[str]:
    try:
        keys = json.loads(read_state(root, _file_name(conversation)) or b"[]")
    except (ValueError, RecursionError):
        return []
    return [key for key in keys if isinstance(key, str)][:_KEPT] if isinstance(keys, list) else []


def push(root: Path, conversation: str, keys: Sequence[str]) -> None:
    """Puts keys at the front, in their order. One that is there already moves up."""
    with locked(root, "recent"):
        kept = list(dict.fromkeys([*keys, *_keys(root, conversation)]))[:_KEPT]
        replace(state_folder(root) / _file_name(conversation), json.dumps(kept).encode())


@checked
def anchor_recent(root: StrPath, *, conversation: str = "", last: int = 5) -> list[str]:
    """The `last` keys that `anchor_recall` gave in a conversation, newest first. Twenty are kept."""
    if last < 0:
        raise LoreError("`last` is the most keys to give, so it cannot be below 0.", field="last")
    return _keys(Project(root).root, conversation)[:last]


def is_named(folded_text: str, key: str, fields: Mapping[str, Any]) -> bool:
    """Whether a text has the key, subject or role as whole words. A key's words may stand apart."""
    apart = key.replace("-", " ").replace("_", " ")
    names = (key, apart, fields.get("subject", ""), fields.get("role", ""))
    return any(mentions(folded_text, name) for name in names)


def matching_watchers(
    present: Mapping[str, str | None], fields: Mapping[str, Any], dense: Parsed, lexicon: Lexicon
) -> int:
    """How many of the present time, mood and location an anchor watches for, in its fields or its string."""

    def senses(*texts: str) -> set[str]:
        """Each text as it stands and as it reads, so that `🌙` and `night` are one time."""
        readings = (decode(parse(text, lexicon)) for text in texts)
        return {folded(text).replace(" ", "-") for text in (*texts, *readings)} - {""}

    own = fields.get("watchers", {})
    return sum(
        not senses(now).isdisjoint(senses(own.get(kind, ""), *dense.watchers.get(kind, ())))
        for kind, now in present.items()
        if now
    )
