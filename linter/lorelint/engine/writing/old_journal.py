"""Reads a journal of the first format, which names the steps but holds no content, so cannot be undone."""

import json
import os
from hashlib import sha256
from pathlib import Path

from lorelint.engine.writing.transaction import Change, Transaction, before_moves, content, current_branch
from lorelint.sources.git.repository import GitError, find_repository


def _has_switched(root: Path, since: int) -> bool:
    repository = find_repository(root)
    try:
        head = repository and repository.ask("rev-parse", "--git-path", "HEAD")
    except GitError:
        return False
    return bool(repository and head and (repository.top / head.rstrip("\n")).stat().st_mtime_ns > since)


def load_old(root: Path, journal: Path) -> Transaction | None:
    """A file that is not as the journal left it gets content that it cannot match, and so stops the rest."""
    pending = journal.parent
    try:
        seal, purpose, paths, rows = json.loads(journal.read_bytes())
        steps = [(path, source, digest) for path, source, digest in rows]
    except (OSError, ValueError, TypeError):
        return None
    if seal != f"{pending.lstat().st_ino} {pending}":
        return None
    since, changes = journal.stat().st_mtime_ns, []
    moves = [(source, path) for path, source, _ in steps if source]
    for number, (path, _, digest) in enumerate(steps[len(moves) :], len(moves)):
        places = (before_moves(path, moves[count:]) for count in range(len(moves), -1, -1))
        place = next((place for place in places if os.path.lexists(root / place)), path)
        now = content(root, place) or b""
        unlike = now + b"\0"
        is_original = sha256(now).hexdigest() == digest
        if (after := content(pending, str(number))) is None:
            # Every draft was written before the journal, and a rename keeps a file's time.
            is_draft = now and not is_original and (root / place).stat().st_mtime_ns <= since
            after = now if is_draft else unlike
        before = None if digest is None else now if is_original else unlike
        changes.append(Change(path, before_moves(path, moves), before, after))
    branch = "" if _has_switched(root, since) else current_branch(root)
    return Transaction(purpose, paths, branch, moves, changes)
