"""Writes anchors: `ingest`, `update` and `expire`."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from lorelint.actions.arguments import checked
from lorelint.actions.skipped import OnSkip, Skipped, breakage, ignore
from lorelint.documents.layout import Bare, document
from lorelint.documents.rendering import comment_spans
from lorelint.documents.text import normalized
from lorelint.editing.workspace import Workspace
from lorelint.engine.project import Project, StrPath
from lorelint.model import KeyPath, LoreError, Refused
from lorelint.packs.agents.anchors.grammar import MAX_LENGTH
from lorelint.packs.agents.anchors.store import (
    decodable,
    key_of,
    lexicon_of,
    live_anchors,
    require_date,
    stamp,
    write_anchors,
)
from lorelint.packs.agents.content import AgentFiles
from lorelint.records.record import Record
from lorelint.records.state import State
from lorelint.slugs import is_id
from lorelint.sources.portability import objection
from lorelint.sources.snapshot import is_left_alone
from lorelint.wording import quoted, suggestion

# What Python makes of such a byte in an argument.
_NOT_UTF_8 = re.compile("[\ud800-\udfff]")


@checked
def anchor_ingest(
    root: StrPath,
    key: str,
    *,
    type: str,
    subject: str,
    summary: str,
    text: str,
    date: str,
    role: str | None = None,
    context: str | None = None,
    attributes: Mapping[str, str] | None = None,
    time: str | None = None,
    mood: str | None = None,
    location: str | None = None,
    on_skip: OnSkip = ignore,
) -> str:
    """Writes a new anchor, whose dense string is `text`, and gives its path from the root.

    Raises `Refused` if the key exists, or if the anchor would have an error.
    """
    project = Project(root)
    path = _path(project.state_with_ignored(), key)
    require_date(project.config, date)
    fields = _given(type=Bare(type), subject=subject, summary=summary, updated=date)
    fields |= _given(role=role, context=context, attributes=attributes)
    fields |= _given(watchers=_given(time=time, mood=mood, location=location))
    plan = partial(add_anchor, key=key, fields=fields, text=text, on_skip=on_skip)
    write_anchors(project, plan, on_skip, purpose=ascii(("anchor ingest", key, fields, text)))
    return path


@checked
def anchor_update(
    root: StrPath,
    key: str,
    *,
    date: str,
    type: str | None = None,
    subject: str | None = None,
    summary: str | None = None,
    text: str | None = None,
    role: str | None = None,
    context: str | None = None,
    attributes: Mapping[str, str] | None = None,
    time: str | None = None,
    mood: str | None = None,
    location: str | None = None,
    on_skip: OnSkip = ignore,
) -> str:
    """Changes what is given, sets `updated`, and brings back an archived anchor. Gives its path.

    Attributes and watchers that are not named stay. Raises `LoreError` if there is no such anchor,
    and `Refused` if it would have an error.
    """
    project = Project(root)
    path = _path(project.state_with_ignored(), key)
    require_date(project.config, date)
    plain = _given(type=type, subject=subject, summary=summary, updated=date, role=role, context=context)
    groups = _given(attributes=attributes, watchers=_given(time=time, mood=mood, location=location))
    plan = partial(change_anchor, key=key, plain=plain, groups=groups, text=text, on_skip=on_skip)
    write_anchors(project, plan, on_skip)
    return path


@checked
def anchor_expire(root: StrPath, *, date: str, older_than: int, on_skip: OnSkip = ignore) -> list[str]:
    """Archives the anchors neither updated nor used for more than `older_than` steps. Gives their keys."""
    keys: list[str] = []

    def plan(workspace: Workspace) -> None:
        keys.extend(archive_anchors(workspace, date, older_than, on_skip))

    write_anchors(Project(root), plan, on_skip)
    return keys


def add_anchor(
    workspace: Workspace, key: str, fields: Mapping[str, object], text: str, on_skip: OnSkip = ignore
) -> None:
    state = workspace.state
    path = _path(state, key)
    # Windows would say that a file named after a device exists.
    if not objection(key) and workspace.is_taken_in_any_case(path):
        hint = "Change it with `lorelint anchor update`."
        raise Refused(f"The anchor {quoted(key)} exists already.", field="key", hint=hint)
    workspace.create(path, document(fields, _dense(state, path, text, on_skip)))


def change_anchor(
    workspace: Workspace,
    key: str,
    plain: Mapping[str, Any],
    groups: Mapping[str, Any],
    text: str | None = None,
    on_skip: OnSkip = ignore,
) -> None:
    """`plain` fields are replaced, and each of the `groups` is merged into the mapping of its name."""
    state = workspace.state
    anchor, path = _existing(state, key), _path(state, key)
    workspace.set(anchor, _changes(anchor, plain, groups))
    if text is not None:
        workspace.rewrite(path, _with_body(workspace.now(anchor), _dense(state, path, text, on_skip)))
    # An old fault would keep the anchor out of every recall, so it is not tolerated either.
    if reason := breakage(workspace.now(anchor)):
        raise Refused(f"Nothing was written, because {path} would have an error: {reason}")
    if text is None:
        decodable(anchor.prose or "", lexicon_of(state, on_skip))


def archive_anchors(workspace: Workspace, date: str, older_than: int, on_skip: OnSkip = ignore) -> list[str]:
    if older_than < 0:
        raise LoreError("`older_than` is a number of steps, so it cannot be below 0.", field="older_than")
    calendar = require_date(workspace.config, date)

    def never_reported(anchor: Record) -> bool:
        latest = max(anchor.fields.get(name, "") for name in ("updated", "last_used"))
        return bool(latest) and calendar.steps(latest, date) > older_than

    idle = [anchor for anchor in live_anchors(workspace.state, on_skip) if never_reported(anchor)]
    return [key_of(anchor) for anchor in idle if stamp(workspace, anchor, "archived", True, on_skip)]


def _given(**values: object) -> dict[str, Any]:
    for name, value in values.items():
        for text in (*value, *value.values()) if isinstance(value, Mapping) else (value,):
            if isinstance(text, str) and _NOT_UTF_8.search(text):
                raise Refused(
                    f"`{name}` holds a character that is not UTF-8, so nothing was written.", field=name
                )
    return {name: value for name, value in values.items() if value is not None and value != {}}


def _path(state: State, key: str) -> str:
    """Where a key's file is, once the key is known to be well formed."""
    if not is_id(key):
        raise LoreError(
            f"{quoted(key)} cannot be an anchor's key.",
            field="key",
            hint="Use lower-case letters and digits joined by `-` or `_`, as in `night-watch`.",
        )
    if is_left_alone(f"{key}.md"):
        raise LoreError(
            f"lorelint never reads a file named `{key}.md`.", field="key", hint="Choose another key."
        )
    return f"{AgentFiles.of(state).anchor_folder}/{key}.md"


def _dense(state: State, path: str, text: str, on_skip: OnSkip) -> str:
    text = normalized(text).strip()
    length = decodable(text, lexicon_of(state, on_skip)).length
    if not length:
        raise Refused("The dense string is empty. Give at least a word, as in `α cook`.")
    if length > MAX_LENGTH:
        reason = f"{length:,} words, symbols and operators are more than the {MAX_LENGTH} of a compact anchor"
        on_skip(Skipped(path, None, reason))
    return text


def _existing(state: State, key: str) -> Record:
    files = {file.name.removesuffix(".md"): file for file in AgentFiles.of(state).anchors}
    if key not in files:
        hint = suggestion(key, files, "Write it with `lorelint anchor ingest`.")
        raise LoreError(f"There is no anchor {quoted(key)}.", field="key", hint=hint)
    anchor = state.read(files[key])
    if anchor.data is None:
        raise Refused(f"{anchor.path} cannot be changed until it is mended: {breakage(anchor)}")
    return anchor


def _changes(anchor: Record, plain: Mapping[str, Any], groups: Mapping[str, Any]) -> dict[KeyPath, object]:
    written = anchor.data or {}
    changes: dict[KeyPath, object] = {(name,): value for name, value in plain.items()}
    for name, group in groups.items():
        if name in written:
            changes |= {(name, inner): value for inner, value in group.items()}
        else:
            changes[name,] = group
    if "archived" in written:
        changes["archived",] = False
    # A value that stays the same keeps its spelling.
    return {keys: value for keys, value in changes.items() if anchor.get(*keys) != value}


def _with_body(anchor: Record, dense: str) -> str:
    """The anchor's text with another dense string. The writer's comments stay, below it."""
    header = anchor.text[: anchor.body_start]
    body = anchor.text[anchor.body_start :]
    comments = [body[start:end].rstrip() for start, end in comment_spans(body)]
    notes = [comment for comment in comments if comment not in dense]
    return "\n\n".join([header.removesuffix("\n"), dense, *notes]) + "\n"
