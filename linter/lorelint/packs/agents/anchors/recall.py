"""Find the anchors that a text calls up, and keep each conversation's most recent ones."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from lorelint.actions.arguments import checked
from lorelint.actions.skipped import OnSkip, Skipped, ignore, why_not_written
from lorelint.documents.phrases import folded, mentions
from lorelint.editing.workspace import Workspace
from lorelint.engine.local_files import STATE, locked, read_state, replace, state_folder
from lorelint.engine.project import Project, StrPath
from lorelint.model import LoreError
from lorelint.packs.agents.anchors.grammar import ParsedDense, decode, parse
from lorelint.packs.agents.anchors.store import (
    anchor_key,
    live_anchors,
    read_lexicon,
    require_date,
    try_to_set,
    write_anchors,
)
from lorelint.packs.agents.anchors.tokens import Lexicon
from lorelint.records.record import Record
from lorelint.records.state import State

_BUFFER_SIZE = 20

_Circumstances = Mapping[str, str | None]
"""The present `time`, `mood` and `location`, where they are known."""


@dataclass(frozen=True)
class Anchor:
    """An anchor that was called up. `decoded` is its dense string in words."""

    key: str
    summary: str
    decoded: str


class _AnchorMatch(NamedTuple):
    """An anchor that the text names, and how many of the circumstances it watches for."""

    record: Record
    decoded: str
    watcher_count: int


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
    """Return the live anchors whose key, subject or role is in `text` as whole words.

    Those with the most matching watchers come first, and then the newest. Their keys go on the
    conversation's short-term buffer, unless `buffer` is false. With `date`, that becomes their `last_used`.
    """
    project = Project(root)
    circumstances = {"time": time, "mood": mood, "location": location}
    matches: list[_AnchorMatch] = []

    def find_and_mark_as_used(workspace: Workspace) -> None:
        matches.extend(_find_matches(workspace.state, text, circumstances, on_skip))
        for match in matches:
            try_to_set(workspace, match.record, "last_used", date, on_skip)

    if date is None:
        matches = _find_matches(project.state(), text, circumstances, on_skip)
    else:
        require_date(project.config, date)
        write_anchors(project, find_and_mark_as_used, on_skip)

    anchors = []
    for match in matches:
        summary = match.record.fields.get("summary", "")
        anchors.append(Anchor(anchor_key(match.record), summary, match.decoded))
    if anchors and buffer:
        try:
            _add_to_buffer(project.root, conversation, [anchor.key for anchor in anchors])
        except OSError as error:
            on_skip(Skipped(STATE, None, f"the short-term buffer was not updated: {why_not_written(error)}"))
    return anchors


def _find_matches(
    state: State, text: str, circumstances: _Circumstances, on_skip: OnSkip
) -> list[_AnchorMatch]:
    """Return the anchors that a text names: most watchers first, then newest, then by key."""
    lexicon = read_lexicon(state, on_skip)
    folded_text = folded(text)
    matches = []
    for anchor in live_anchors(state, on_skip):
        if not _is_named_in(folded_text, anchor):
            continue
        parsed = parse(anchor.prose or "", lexicon)
        if parsed.faults:
            on_skip(Skipped(anchor.path, None, f"skipped: {parsed.faults[0].message}"))
            continue
        watcher_count = _count_watchers(circumstances, anchor, parsed, lexicon)
        matches.append(_AnchorMatch(anchor, decode(parsed), watcher_count))
    # Sorting is stable, so this order settles the ties of the next.
    matches.sort(key=lambda match: anchor_key(match.record))
    matches.sort(
        key=lambda match: (match.watcher_count, match.record.fields.get("updated", "")), reverse=True
    )
    return matches


def _is_named_in(folded_text: str, anchor: Record) -> bool:
    """Return whether a text has an anchor's key, subject or role as whole words."""
    key = anchor_key(anchor)
    key_with_spaces = key.replace("-", " ").replace("_", " ")
    names = (key, key_with_spaces, anchor.fields.get("subject", ""), anchor.fields.get("role", ""))
    return any(mentions(folded_text, name) for name in names)


def _count_watchers(
    circumstances: _Circumstances, anchor: Record, parsed: ParsedDense, lexicon: Lexicon
) -> int:
    """Count the circumstances that an anchor watches for, in its fields or in its dense string."""
    declared = anchor.fields.get("watchers", {})
    count = 0
    for watcher, present in circumstances.items():
        if not present:
            continue
        watched = [declared.get(watcher, ""), *parsed.watchers.get(watcher, ())]
        if _spellings([present], lexicon) & _spellings(watched, lexicon):
            count += 1
    return count


def _spellings(texts: Sequence[str], lexicon: Lexicon) -> set[str]:
    """Return each text both as written and decoded, so that `🌙` and `night` compare as one time."""
    spellings = set()
    for text in texts:
        for spelling in (text, decode(parse(text, lexicon))):
            spellings.add(folded(spelling).replace(" ", "-"))
    return spellings - {""}


@checked
def anchor_recent(root: StrPath, *, conversation: str = "", last: int = 5) -> list[str]:
    """Return the `last` keys that `anchor_recall` gave in a conversation, newest first. Twenty are kept."""
    if last < 0:
        raise LoreError("`last` is the most keys to give, so it cannot be below 0.", field="last")
    return _read_buffer(Project(root).root, conversation)[:last]


def _buffer_name(conversation: str) -> str:
    """Return the name of the local file, outside git, that holds a conversation's recent keys."""
    # An id may be any text, but its hash cannot lead to another folder.
    digest = hashlib.sha256(conversation.encode(errors="surrogatepass")).hexdigest()
    return f"recent-{digest[:32]}.json"


def _read_buffer(root: Path, conversation: str) -> list[str]:
    """Return a conversation's recent keys, newest first. An unreadable buffer counts as empty."""
    try:
        keys = json.loads(read_state(root, _buffer_name(conversation)) or b"[]")
    except (ValueError, RecursionError):
        return []
    if not isinstance(keys, list):
        return []
    return [key for key in keys if isinstance(key, str)][:_BUFFER_SIZE]


def _add_to_buffer(root: Path, conversation: str, keys: Sequence[str]) -> None:
    """Put keys at the front of a conversation's buffer. One that is there already moves up."""
    with locked(root, "recent"):
        older = _read_buffer(root, conversation)
        distinct = list(dict.fromkeys([*keys, *older]))
        content = json.dumps(distinct[:_BUFFER_SIZE]).encode()
        replace(state_folder(root) / _buffer_name(conversation), content)
