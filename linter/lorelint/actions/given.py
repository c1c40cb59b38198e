"""Checks a command's arguments against the project."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lorelint.engine.project import Project, StrPath
from lorelint.model import LoreError, Refused, argument
from lorelint.records.config import Config
from lorelint.records.state import State
from lorelint.slugs import is_id, slugified
from lorelint.sources.portability import objection
from lorelint.wording import choices, quoted

if TYPE_CHECKING:
    pass


def open_project(root: StrPath) -> Project:
    """The project at a folder, for a command that has nothing to work on in an empty one."""
    project = Project(root)
    if not (state := project.state()).has_content():
        raise project.no_content(state)
    return project


def paths_given(project: Project, paths: Sequence[StrPath], *states: State) -> set[str]:
    """Paths from arguments, as paths from the root. Each must be on disk, or in one of the `states`."""
    asked = {project.relative(path) for path in paths}
    for path in paths:
        if not any(state.entry(project.relative(path)) for state in states):
            project.existing(path)
    return asked


def require_choice(field: str, value: str, allowed: Sequence[str]) -> None:
    if value not in allowed:
        message = f"{argument(field)} cannot be {quoted(value)}."
        raise LoreError(message, field=field, hint=f"Choose {choices(allowed)}.")


def date_given(config: Config, field: str, text: str | None) -> str | None:
    if text is not None and (objection := config.settings.calendar.objection(text)):
        raise LoreError(f"{argument(field)} {quoted(text)} is not a date: {objection}.", field=field)
    return text


def id_given(text: str, field: str, what: str, example: str) -> str:
    if not is_id(text):
        example = quoted(slugified(text) or example)
        hint = f"Use lower-case letters a to z and digits, joined by `-` or `_`, such as {example}."
        raise Refused(f"{quoted(text)} cannot be {what}.", field=field, hint=hint)
    if reason := objection(text):
        hint = f"Add a word to it, as in {quoted(f'old-{text}')}."
        raise Refused(f"{quoted(text)} cannot be {what}: {reason}.", field=field, hint=hint)
    return text
