"""Write anchors: `ingest`, `update` and `expire`."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from lorelint.actions.arguments import checked
from lorelint.actions.skipped import OnSkip, Skipped, ignore, reason_to_distrust
from lorelint.documents.layout import Bare, document
from lorelint.documents.rendering import comment_spans
from lorelint.documents.text import normalized
from lorelint.editing.workspace import Workspace
from lorelint.engine.project import Project, StrPath
from lorelint.model import KeyPath, LoreError, Refused
from lorelint.packs.agents.anchors.grammar import MAX_LENGTH
from lorelint.packs.agents.anchors.store import (
    anchor_key,
    live_anchors,
    parse_or_refuse,
    read_lexicon,
    require_date,
    try_to_set,
    write_anchors,
)
from lorelint.packs.agents.content import AgentFiles
from lorelint.records.record import Record
from lorelint.records.state import State
from lorelint.slugs import is_id
from lorelint.sources.portability import objection
from lorelint.sources.snapshot import is_left_alone
from lorelint.wording import quoted, suggestion

# Python turns an argument's bytes that are not UTF-8 into these lone surrogates.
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
    """Write a new anchor, whose dense string is `text`, and return its path from the root.

    Raises `Refused` if the key exists, or if the anchor would have an error.
    """
    project = Project(root)
    path = _anchor_path(project.state_with_ignored(), key)
    require_date(project.config, date)
    fields = _given_fields(type=Bare(type), subject=subject, summary=summary, updated=date)
    fields |= _given_fields(role=role, context=context, attributes=attributes)
    watchers = _given_fields(time=time, mood=mood, location=location)
    if watchers:
        fields["watchers"] = watchers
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
    """Change the given fields, set `updated`, and bring back an archived anchor. Return its path.

    Attributes and watchers that are not named stay. Raises `LoreError` if there is no such anchor,
    and `Refused` if it would have an error.
    """
    project = Project(root)
    path = _anchor_path(project.state_with_ignored(), key)
    require_date(project.config, date)
    fields = _given_fields(
        type=type, subject=subject, summary=summary, updated=date, role=role, context=context
    )
    watchers = _given_fields(time=time, mood=mood, location=location)
    groups = _given_fields(attributes=attributes, watchers=watchers)
    plan = partial(_change_anchor, key=key, fields=fields, groups=groups, text=text, on_skip=on_skip)
    write_anchors(project, plan, on_skip)
    return path


@checked
def anchor_expire(root: StrPath, *, date: str, older_than: int, on_skip: OnSkip = ignore) -> list[str]:
    """Archive the anchors neither updated nor used for more than `older_than` steps. Return their keys."""
    keys: list[str] = []

    def plan(workspace: Workspace) -> None:
        keys.extend(archive_anchors(workspace, date, older_than, on_skip))

    write_anchors(Project(root), plan, on_skip)
    return keys


def add_anchor(
    workspace: Workspace, key: str, fields: Mapping[str, object], text: str, on_skip: OnSkip = ignore
) -> None:
    """Create an anchor's file, with `text` as its dense string."""
    state = workspace.state
    path = _anchor_path(state, key)
    # Windows would say that a file named after a device exists.
    if not objection(key) and workspace.is_taken_in_any_case(path):
        hint = "Change it with `lorelint anchor update`."
        raise Refused(f"The anchor {quoted(key)} exists already.", field="key", hint=hint)
    dense = _checked_dense(state, path, text, on_skip)
    workspace.create(path, document(fields, dense))


def _change_anchor(
    workspace: Workspace,
    key: str,
    fields: Mapping[str, Any],
    groups: Mapping[str, Any],
    text: str | None,
    on_skip: OnSkip,
) -> None:
    """Replace an anchor's `fields` and its dense `text`, and merge each of `groups` into its mapping."""
    state = workspace.state
    anchor = _read_anchor(state, key)
    path = _anchor_path(state, key)
    workspace.set(anchor, _field_edits(anchor, fields, groups))
    if text is not None:
        dense = _checked_dense(state, path, text, on_skip)
        workspace.rewrite(path, _with_dense(workspace.now(anchor), dense))
    # An old fault would keep the anchor out of every recall, so it is not tolerated either.
    reason = reason_to_distrust(workspace.now(anchor))
    if reason:
        raise Refused(f"Nothing was written, because {path} would have an error: {reason}")
    if text is None:
        parse_or_refuse(anchor.prose or "", read_lexicon(state, on_skip))


def archive_anchors(workspace: Workspace, date: str, older_than: int, on_skip: OnSkip = ignore) -> list[str]:
    """Archive the anchors that on `date` have been idle for over `older_than` steps. Return their keys."""
    if older_than < 0:
        raise LoreError("`older_than` is a number of steps, so it cannot be below 0.", field="older_than")
    require_date(workspace.config, date)
    calendar = workspace.config.settings.calendar
    archived = []
    for anchor in list(live_anchors(workspace.state, on_skip)):
        # Dates sort as text, and a missing one sorts first.
        last_active = max(anchor.fields.get("updated", ""), anchor.fields.get("last_used", ""))
        is_idle = last_active and calendar.steps(last_active, date) > older_than
        if is_idle and try_to_set(workspace, anchor, "archived", True, on_skip):
            archived.append(anchor_key(anchor))
    return archived


def _given_fields(**arguments: object) -> dict[str, Any]:
    """Return the arguments that were given. Raise `Refused` if one could not be written as UTF-8."""
    fields = {}
    for name, value in arguments.items():
        if value is None or value == {}:
            continue
        texts = [value]
        if isinstance(value, Mapping):
            texts = [*value.keys(), *value.values()]
        if any(isinstance(text, str) and _NOT_UTF_8.search(text) for text in texts):
            raise Refused(
                f"`{name}` holds a character that is not UTF-8, so nothing was written.", field=name
            )
        fields[name] = value
    return fields


def _anchor_path(state: State, key: str) -> str:
    """Return the path of a key's file. Raise `LoreError` if the key is not well formed."""
    if not state.settings.allows_world:
        raise LoreError(
            f"Anchors are kept in the world folder, and `world = false` in {state.settings.file} says that "
            "there is none.",
            hint='Take that line out, or name a folder, as in `world = "agent"`.',
        )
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


def _checked_dense(state: State, path: str, text: str, on_skip: OnSkip) -> str:
    """Return a dense string ready to be written. Refuse an invalid or empty one, and warn of a long one."""
    dense = normalized(text).strip()
    length = parse_or_refuse(dense, read_lexicon(state, on_skip)).length
    if length == 0:
        raise Refused("The dense string is empty. Give at least a word, as in `α cook`.")
    if length > MAX_LENGTH:
        reason = f"{length:,} words, symbols and operators are more than the {MAX_LENGTH} of a compact anchor"
        on_skip(Skipped(path, None, reason))
    return dense


def _read_anchor(state: State, key: str) -> Record:
    """Return the anchor with this key. Raise an error if it is missing or unreadable."""
    files = {file.name.removesuffix(".md"): file for file in AgentFiles.of(state).anchors}
    if key not in files:
        hint = suggestion(key, files, "Write it with `lorelint anchor ingest`.")
        raise LoreError(f"There is no anchor {quoted(key)}.", field="key", hint=hint)
    anchor = state.read(files[key])
    if anchor.data is None:
        raise Refused(f"{anchor.path} cannot be changed until it is mended: {reason_to_distrust(anchor)}")
    return anchor


def _field_edits(
    anchor: Record, fields: Mapping[str, Any], groups: Mapping[str, Any]
) -> dict[KeyPath, object]:
    """Return the values to set in an anchor, by their key paths."""
    written = anchor.data or {}
    edits: dict[KeyPath, object] = {(name,): value for name, value in fields.items()}
    for group_name, group in groups.items():
        if group_name in written:
            for name, value in group.items():
                edits[(group_name, name)] = value
        else:
            edits[(group_name,)] = group
    if "archived" in written:
        edits[("archived",)] = False
    # A value that stays the same keeps its spelling.
    return {keys: value for keys, value in edits.items() if anchor.get(*keys) != value}


def _with_dense(anchor: Record, dense: str) -> str:
    """Return an anchor's text with another dense string. The writer's comments stay, below it."""
    header = anchor.text[: anchor.body_start]
    body = anchor.text[anchor.body_start :]
    blocks = [header.removesuffix("\n"), dense]
    for start, end in comment_spans(body):
        comment = body[start:end].rstrip()
        # The new string may bring the comment with it.
        if comment not in dense:
            blocks.append(comment)
    return "\n\n".join(blocks) + "\n"
