"""Finds the anchors that a text calls up."""

from dataclasses import dataclass

from lorelint.actions.arguments import checked
from lorelint.actions.skipped import OnSkip, Skipped, ignore, reason_of
from lorelint.documents.phrases import folded
from lorelint.editing.workspace import Workspace
from lorelint.engine.local_files import STATE
from lorelint.engine.project import Project, StrPath
from lorelint.packs.agents.anchors.buffer import push
from lorelint.packs.agents.anchors.grammar import decode, parse
from lorelint.packs.agents.anchors.store import (
    key_of,
    lexicon_of,
    live_anchors,
    require_date,
    stamp,
    write_anchors,
)
from lorelint.packs.agents.anchors.watchers import is_named, matching_watchers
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
