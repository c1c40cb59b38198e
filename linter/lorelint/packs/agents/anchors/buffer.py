"""The short-term buffer: the keys that each conversation recalled last. It is local, and not in git."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from lorelint.actions.arguments import checked
from lorelint.engine.local_files import locked, read_state, replace, state_folder
from lorelint.engine.project import Project, StrPath
from lorelint.model import LoreError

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
