"""Brings a workspace's changes to the disk, so that no failure loses a word.

All new content is first written to `.lorelint/pending/`, and then a list of the steps. Only after
that does the world change, by renaming alone: moves, then new files, then edits. So text leaves a
file only once it stands in another, and the next command that writes finishes an interrupted list.
"""

import errno
import json
import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lorelint.engine.state import STATE, state_folder, sync
from lorelint.engine.workspace import Workspace
from lorelint.model import LoreError

_SYNCS_AT_ONCE = 16


class Step(NamedTuple):
    """A move from `source`, or else new content. `replaces` is the digest of what the file must hold."""

    path: str
    source: str | None = None
    replaces: str | None = None


class Journal(NamedTuple):
    """`seal` ties it to the folder that it was written in, so that a committed or copied one is void."""

    seal: str
    purpose: str | None
    paths: list[str]
    steps: list[Step]


def _seal(pending: Path) -> str:
    return f"{pending.lstat().st_ino} {pending}"


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()


def _usable_folder(root: Path, folder: str) -> None:
    """Raises OSError unless files can be put in a folder, or it can be made, without following a link."""
    nearest = root
    for name in PurePosixPath(folder).parts:
        if name in ("..", "/", ".git") or (nearest / name).is_symlink():
            raise OSError(errno.EPERM, "lorelint does not write through links or outside the root", folder)
        if not (nearest / name).exists():
            break
        nearest /= name
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise OSError(errno.EACCES, "this folder cannot be written to", str(nearest))


def _holds(file: Path, digest: str) -> bool:
    return not file.is_symlink() and file.is_file() and _digest(file.read_bytes()) == digest


def _install(draft: Path, target: Path) -> None:
    try:
        os.replace(draft, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        # The world is mounted apart from the root, as in some containers.
        beside = target.with_name(".lorelint-draft")
        beside.unlink(missing_ok=True)
        shutil.copy(draft, beside)
        sync(beside)
        os.replace(beside, target)
        draft.unlink()


def _take(root: Path, step: Step, draft: Path) -> bool:
    """Takes a step unless it was taken before. False if someone else's change stands in its way."""
    target = root / step.path
    if not os.path.lexists(draft):
        return True
    if step.source is not None:
        source = root / step.source
        if os.path.lexists(source):
            is_respelled = step.source.casefold() == step.path.casefold() and target.exists()
            if os.path.lexists(target) and not (is_respelled and source.samefile(target)):
                return False
            target.parent.mkdir(parents=True, exist_ok=True)
            os.rename(source, target)
        draft.unlink()
        return os.path.lexists(target)
    if not (_holds(target, step.replaces) if step.replaces else not os.path.lexists(target)):
        return _holds(target, _digest(draft.read_bytes()))
    if not step.replaces:
        target.parent.mkdir(parents=True, exist_ok=True)
    _install(draft, target)
    return True


def _folders(steps: list[Step]) -> set[str]:
    return {os.path.dirname(path) for step in steps for path in step[:2] if path}


def _carry_out(root: Path, pending: Path, steps: list[Step]) -> Step | None:
    """Takes the steps, up to one that is obstructed, which it returns."""
    obstructed, first_edit = None, next((step for step in steps if step.replaces), None)
    for number, step in enumerate(steps):
        if step is first_edit:
            # After a power cut too, the new files must be there if an old one has been shortened.
            for folder in _folders(steps[:number]):
                if (root / folder).is_dir():
                    sync(root / folder)
        if not _take(root, step, pending / str(number)):
            obstructed = step
            break
    (pending / "journal").unlink()
    shutil.rmtree(pending, ignore_errors=True)
    return obstructed


def finish(root: Path) -> Journal | None:
    """Finishes what an interrupted command left. Returns its journal if all of it could be done."""
    pending = root / STATE / "pending"
    if pending.is_symlink() or pending.is_file():
        pending.unlink()
    try:
        seal, purpose, paths, rows = json.loads((pending / "journal").read_bytes())
        journal = Journal(seal, purpose, paths, [Step(*row) for row in rows])
    except (OSError, ValueError, TypeError):
        journal = None
    if journal is None or journal.seal != _seal(pending):
        shutil.rmtree(pending, ignore_errors=True)
        return None
    for folder in _folders(journal.steps):
        _usable_folder(root, folder)
    return None if _carry_out(root, pending, journal.steps) else journal


def _changed_meanwhile(path: str) -> LoreError:
    return LoreError(
        f"{path} was changed while lorelint was working. Nothing is lost: run the command again."
    )


def _prepare(root: Path, pending: Path, workspace: Workspace) -> list[Step]:
    steps, written = [Step(new, old) for old, new in workspace.moves], workspace.written()
    originals = {path: workspace.original(path) for path in written}
    steps += [Step(path) for path, old in originals.items() if old is None]
    steps += [Step(path, None, _digest(old)) for path, old in originals.items() if old is not None]
    for folder in _folders(steps):
        _usable_folder(root, folder)
    for number, step in enumerate(steps):
        draft = pending / str(number)
        draft.write_bytes(b"" if step.source else written[step.path])
        if step.replaces:
            old = root / workspace.overlay.origin(step.path)
            if not _holds(old, step.replaces):
                raise _changed_meanwhile(step.path)
            facts = old.stat()
            if os.name == "posix" and os.geteuid() == 0:
                os.chown(draft, facts.st_uid, facts.st_gid)
            draft.chmod(stat.S_IMODE(facts.st_mode))
    # A disk takes many requests together about as quickly as one.
    with ThreadPoolExecutor(_SYNCS_AT_ONCE) as pool:
        list(pool.map(sync, (pending / str(number) for number in range(len(steps)))))
    return steps


def commit(root: Path, workspace: Workspace, purpose: str | None, paths: list[str]) -> None:
    """The caller holds the lock, and has called `finish`."""
    pending = state_folder(root) / "pending"
    try:
        pending.mkdir()
        steps = _prepare(root, pending, workspace)
        draft = pending / "journal.draft"
        draft.write_text(json.dumps(Journal(_seal(pending), purpose, paths, steps)))
        sync(draft)
        os.replace(draft, pending / "journal")
        sync(pending)
    except BaseException as error:
        shutil.rmtree(pending, ignore_errors=True)
        if isinstance(error, OSError):
            raise LoreError(f"Nothing was written: {_cause(error)}.") from None
        raise
    try:
        obstructed = _carry_out(root, pending, steps)
    except OSError as error:
        raise LoreError(
            f"Only part of the change was written: {_cause(error)}. "
            "Nothing is lost. Mend that, and run the same command again to finish."
        ) from None
    if obstructed:
        raise _changed_meanwhile(obstructed.path)


def _cause(error: OSError) -> str:
    where = error.filename2 or error.filename
    return (error.strerror or str(error)).lower() + (f" ({where})" if where else "")
