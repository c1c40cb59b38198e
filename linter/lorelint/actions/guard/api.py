"""`guard` for programs. The command goes without its check of arguments, which is slow to import."""

import os
from collections.abc import Mapping
from typing import Any

from lorelint.actions.arguments import checked
from lorelint.actions.guard.answering import HookAnswer, answer_event
from lorelint.actions.guard.events import BadEvent
from lorelint.engine.project import StrPath
from lorelint.model import LoreError


@checked
def guard(root: StrPath, event: Mapping[str, Any]) -> HookAnswer:
    """Answer a coding agent's event. `root` is where the agent works, unless the event has a `cwd`."""
    if not os.path.isdir(root):
        raise LoreError(f"There is no folder {root}.")
    try:
        return answer_event(os.fspath(root), event)
    except BadEvent as error:
        raise LoreError(str(error)) from None
