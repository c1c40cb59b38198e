"""Puts a built site in its folder, touching only the files that an earlier build put there."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from lorelint.engine.local_files import move, replace
from lorelint.model import Refused, argument

MARK = ".lorelint-site"
"""A folder in the site, which holds the list of the files that lorelint wrote."""
_MANIFEST = "files.json"
_ELSEWHERE = f"Give {argument('out')} a folder that is new or empty."


def _plain_files(folder: Path) -> set[str]:
    """Return the paths of the plain files below a folder. No link is followed."""
    paths = set()
    for parent, _, names in os.walk(folder):
        for name in names:
            file = Path(parent, name)
            if not file.is_symlink():
                paths.add(file.relative_to(folder).as_posix())
    return paths


def _read_manifest(out: Path) -> set[str]:
    """Return the paths that an earlier build listed, or none if its list is unreadable."""
    try:
        paths = json.loads((out / MARK / _MANIFEST).read_bytes())
    except (OSError, ValueError, RecursionError):
        return set()
    if not isinstance(paths, list):
        return set()
    return {path for path in paths if isinstance(path, str)}


def _write_manifest(out: Path, paths: set[str]) -> None:
    replace(out / MARK / _MANIFEST, json.dumps(sorted(paths), indent=0).encode())


def require_ours(out: Path) -> None:
    """Refuse anything but a folder that is absent, empty, or an earlier site."""
    if out.is_symlink():
        raise Refused(
            f"{out} is a symbolic link, and lorelint writes through none.", field="out", hint=_ELSEWHERE
        )
    if not out.exists():
        return
    if not out.is_dir():
        raise Refused(f"{out} is a file.", field="out", hint=_ELSEWHERE)
    mark = out / MARK
    if any(out.iterdir()) and (mark.is_symlink() or not mark.is_dir()):
        raise Refused(
            f"{out} holds files that lorelint did not make, so it was left alone.",
            field="out",
            hint=_ELSEWHERE,
        )


def _obstacle(out: Path, path: str, old_paths: set[str]) -> Path | None:
    """Return what keeps a file from being written: a link or file among its folders, or another's file."""
    folder = out
    for name in Path(path).parent.parts:
        folder /= name
        if folder.is_symlink() or folder.is_file():
            return folder
    if path not in old_paths and os.path.lexists(out / path):
        return out / path
    return None


def _require_no_obstacle(out: Path, old_paths: set[str], new_paths: set[str]) -> None:
    """Raise `Refused` if any of the new files would replace something that lorelint did not make."""
    for path in sorted(new_paths):
        obstacle = _obstacle(out, path, old_paths)
        if obstacle:
            raise Refused(
                f"The site would replace {obstacle}, which lorelint did not make, "
                "so nothing was changed. Move it away, and build again."
            )


def _move_in(built: Path, out: Path, old_paths: set[str], new_paths: set[str]) -> None:
    """Put the new files in place. All are copied before any is renamed, so a full disk harms no old one."""
    staging = out / MARK / "next"
    shutil.rmtree(staging, ignore_errors=True)
    try:
        shutil.copytree(built, staging)
        # If the build stops here, the next one must know the files of both sites for its own.
        _write_manifest(out, old_paths | new_paths)
        for path in new_paths:
            (out / path).parent.mkdir(parents=True, exist_ok=True)
            move(staging / path, out / path)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def install(built: Path, out: Path) -> None:
    """Replace the site in `out` with the one in `built`. Files that others added there stay."""
    require_ours(out)
    new_paths = _plain_files(built)
    (out / MARK).mkdir(parents=True, exist_ok=True)
    lock = out / MARK / "lock"
    if lock.is_symlink():
        raise Refused(f"{lock} is a symbolic link, and lorelint writes through none. Remove it.")
    with FileLock(lock):
        # Only what is really there counts, so that a doctored list reaches nothing outside the folder.
        old_paths = _read_manifest(out) & _plain_files(out)
        _require_no_obstacle(out, old_paths, new_paths)
        _move_in(built, out, old_paths, new_paths)
        for path in old_paths - new_paths:
            (out / path).unlink()
            # This fails unless the folder is empty now.
            with suppress(OSError):
                (out / path).parent.rmdir()
        _write_manifest(out, new_paths)
