"""Puts new content in a file's place in one step."""

import errno
import os
import stat
from pathlib import Path

from lorelint.engine.local_files import move, sync

_FILES_TO_A_PROCESS = 200
_MOST_PROCESSES = 8


def write_draft(draft: Path, content: bytes, like: Path | None = None) -> None:
    """Write a draft. `like` is the file that it will replace, whose owner and permissions it takes."""
    draft.write_bytes(content)
    if like:
        status = like.stat()
        if os.name == "posix" and os.geteuid() == 0:
            os.chown(draft, status.st_uid, status.st_gid)
        draft.chmod(stat.S_IMODE(status.st_mode))


def sync_all(drafts: list[Path]) -> None:
    """Sync drafts, several at once, since a disk takes many requests about as quickly as one."""
    from lorelint.engine.checking import parallel

    def failure(index: int) -> OSError | None:
        try:
            sync(drafts[index])
        except OSError as error:
            return error
        return None

    # Not threads: each reserves so much address space that a few exhaust a modest `ulimit -v`.
    jobs = 1
    if hasattr(os, "fork"):
        jobs = min(len(drafts) // _FILES_TO_A_PROCESS, _MOST_PROCESSES)
    for error in parallel.run(failure, len(drafts), jobs, lambda _: None):
        if error:
            raise error


def install(draft: Path, target: Path) -> None:
    """Put a draft in a file's place, by a rename."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        move(draft, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        import shutil

        # The draft is on another disk, as a linked work tree's git directory or a container's mount may be.
        beside = target.with_name(".lorelint-draft")
        beside.unlink(missing_ok=True)
        shutil.copy(draft, beside)
        sync(beside)
        move(beside, target)
        draft.unlink()
