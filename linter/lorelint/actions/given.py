"""Checks a command's arguments against the project."""

from collections.abc import Sequence

from lorelint.engine.project import Project, StrPath
from lorelint.model import LoreError, Refused, argument
from lorelint.records.config import Config
from lorelint.records.state import State
from lorelint.slugs import is_id, slugified
from lorelint.sources.portability import objection
from lorelint.wording import choices, quoted


def open_project(root: StrPath) -> Project:
    """Return the project at a folder, or raise `LoreError` if it has no content to work on."""
    project = Project(root)
    state = project.state()
    if not state.has_content():
        raise project.no_content(state)
    return project


def require_paths(project: Project, paths: Sequence[StrPath], *states: State) -> set[str]:
    """Return path arguments as paths from the root. Each must be on disk, or in one of the `states`."""
    relative_paths = [project.relative(path) for path in paths]
    for path, relative_path in zip(paths, relative_paths, strict=True):
        if not any(state.entry(relative_path) for state in states):
            project.existing(path)  # This raises the error for a path that is not on disk.
    return set(relative_paths)


def require_choice(field: str, value: str, allowed: Sequence[str]) -> None:
    """Raise `LoreError` unless the argument `field` has one of the allowed values."""
    if value not in allowed:
        message = f"{argument(field)} cannot be {quoted(value)}."
        raise LoreError(message, field=field, hint=f"Choose {choices(allowed)}.")


def require_calendar_date(config: Config, field: str, text: str | None) -> str | None:
    """Return a date argument as it is, or raise `LoreError` if the project's calendar has no such date."""
    if text is None:
        return None
    reason = config.settings.calendar.objection(text)
    if reason:
        raise LoreError(f"{argument(field)} {quoted(text)} is not a date: {reason}.", field=field)
    return text


def require_id(text: str, field: str, what: str, example: str) -> str:
    """Return an id argument as it is, or raise `Refused` if it cannot name a file. `what` says its use."""
    if not is_id(text):
        example = quoted(slugified(text) or example)
        hint = f"Use lower-case letters a to z and digits, joined by `-` or `_`, such as {example}."
        raise Refused(f"{quoted(text)} cannot be {what}.", field=field, hint=hint)
    reason = objection(text)
    if reason:
        hint = f"Add a word to it, as in {quoted(f'old-{text}')}."
        raise Refused(f"{quoted(text)} cannot be {what}: {reason}.", field=field, hint=hint)
    return text
