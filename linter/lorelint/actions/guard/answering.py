"""Answers one event of a coding agent. What judges is imported only once a file may be guarded."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from lorelint.actions.guard import screening
from lorelint.actions.guard.events import ToolCall, read_call, refusal_reply, report_reply
from lorelint.actions.guard.patches import Unpredictable
from lorelint.actions.guard.predicting import predict_writes, written_paths

_Targets = dict[str, dict[str, str]]
"""By each project's root and then by a file's path from there, that file's full path."""


class HookAnswer(NamedTuple):
    """What `guard` says to an agent's event. Both fields are None if there is nothing to say."""

    refusal: str | None = None
    """Why the call must not be made."""
    reply: dict[str, Any] | None = None
    """What to print as JSON, in the form that this agent takes."""


def _targets(full_paths: list[str], agents_roots: list[str]) -> _Targets:
    """Return those of some files that may be guarded, in a project that the agent is at work in."""
    candidates: _Targets = {}
    for full_path in full_paths:
        for root in screening.roots_around(os.path.dirname(full_path)):
            if any(_are_nested(root, agents_root) for agents_root in agents_roots):
                path = os.path.relpath(full_path, root).replace(os.sep, "/")
                candidates.setdefault(root, {})[path] = full_path
    targets = {}
    for root, files in candidates.items():
        paths = screening.possibly_guarded(root, list(files))
        if paths:
            targets[root] = {path: files[path] for path in paths}
    return targets


def _are_nested(folder: str, other_folder: str) -> bool:
    return screening.is_inside(folder, other_folder) or screening.is_inside(other_folder, folder)


def _located(message: str, root: str, folder: str) -> str:
    """Return a message about a project, which says where that is unless the agent stands at its root."""
    if root == folder:
        return message
    return f"{message}\nThese paths are from {root}, so run any such command there."


def _key(call: ToolCall, root: str) -> str:
    """Return a short name for a call's note. The projects in one repository each have their own."""
    import hashlib

    return hashlib.sha256(os.fsencode(root + call.identity)).hexdigest()[:24]


def _note(call: ToolCall, targets: _Targets) -> HookAnswer:
    """Note the guarded files as they are, before a call whose result is not known."""
    from pathlib import Path

    from lorelint.actions.guard.notes import take_note

    for root in targets:
        take_note(Path(root), _key(call, root))
    return HookAnswer()


def _judge(call: ToolCall, folder: str, targets: _Targets) -> HookAnswer:
    """Judge what a call will write, or take a note if that cannot be worked out."""
    unguarded = set(written_paths(call, folder))
    for files in targets.values():
        unguarded.difference_update(files.values())
    try:
        writes = predict_writes(call, folder, unguarded)
    except Unpredictable:
        return _note(call, targets)
    # Every write is known, so it can be refused before it is made.
    from pathlib import Path

    from lorelint.actions.guard.judging import refusal_of

    for root, files in targets.items():
        guarded_writes = {path: writes[full_path] for path, full_path in files.items() if full_path in writes}
        refusal = refusal_of(Path(root), guarded_writes)
        if refusal:
            refusal = _located(refusal, root, folder)
            return HookAnswer(refusal, refusal_reply(call, refusal))
    return HookAnswer()


def _report(call: ToolCall, folder: str, targets: _Targets) -> HookAnswer:
    """Tell the model what a call has lost, and which errors it has made."""
    from pathlib import Path

    from lorelint.actions.guard.aftermath import report_after

    reports = []
    for root, files in targets.items():
        report = report_after(Path(root), _key(call, root), list(files))
        if report:
            reports.append(_located(report, root, folder))
    if not reports:
        return HookAnswer()
    return HookAnswer(reply=report_reply(call, "\n\n".join(reports)))


def answer_event(start: str, event: Mapping[str, Any]) -> HookAnswer:
    """Answer an event. `start` is the agent's folder if the event names none."""
    call = read_call(event)
    if call is None:
        return HookAnswer()
    folder = os.path.realpath(os.path.join(start, call.folder))
    roots = screening.agents_roots(folder)
    full_paths = written_paths(call, folder)
    if full_paths:
        targets = _targets(full_paths, roots)
    else:
        # A call that names no file, such as a shell command, may write in any of the projects.
        targets = {root: {} for root in screening.with_projects_below(roots)}
    if not targets:
        return HookAnswer()
    if call.is_after:
        return _report(call, folder, targets)
    if full_paths:
        return _judge(call, folder, targets)
    return _note(call, targets)
