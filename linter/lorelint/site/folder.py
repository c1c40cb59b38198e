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
_LIST = "files.json"
_ELSEWHERE = f"Give {argument('out')} a folder that is new or empty."


def _files(folder: Path) -> set[str]:
    """The plain files below a folder. No link is followed."""
    found = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return {file.relative_to(folder).as_posix() for file in found if not file.is_symlink()}


def _listed(out: Path) -> set[str]:
    try:
        names = json.loads((out / MARK / _LIST).read_bytes())
    except (OSError, ValueError, RecursionError):
        return set()
    return {name for name in names if isinstance(name, str)} if isinstance(names, list) else set()


def require_ours(out: Path) -> None:
    """Refuses anything but a folder that is absent, empty, or an earlier site."""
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


def _obstacle(out: Path, name: str, ours: set[str]) -> Path | None:
    for folder in reversed(Path(name).parents[:-1]):
        if (out / folder).is_symlink() or (out / folder).is_file():
            return out / folder
    return out / name if name not in ours and os.path.lexists(out / name) else None


def install(built: Path, out: Path) -> None:
    """Replaces the site in `out` with the one in `built`. Files that others added there stay."""
    require_ours(out)
    mark, new = out / MARK, _files(built)
    mark.mkdir(parents=True, exist_ok=True)
    if (mark / "lock").is_symlink():
        raise Refused(f"{mark / 'lock'} is a symbolic link, and lorelint writes through none. Remove it.")
    with FileLock(mark / "lock"):
        # Only what is really there counts, so that a doctored list reaches nothing outside the folder.
        old = _listed(out) & _files(out)
        for name in sorted(new):
            if obstacle := _obstacle(out, name, old):
                raise Refused(
                    f"The site would replace {obstacle}, which lorelint did not make, "
                    "so nothing was changed. Move it away, and build again."
                )
        # Copied first and renamed after, so that a full disk leaves the old site whole.
        draft = mark / "next"
        shutil.rmtree(draft, ignore_errors=True)
        try:
            shutil.copytree(built, draft)
            replace(mark / _LIST, json.dumps(sorted(old | new), indent=0).encode())
            for name in new:
                (out / name).parent.mkdir(parents=True, exist_ok=True)
                move(draft / name, out / name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        for name in old - new:
            (out / name).unlink()
            with suppress(OSError):
                (out / name).parent.rmdir()
        replace(mark / _LIST, json.dumps(sorted(new), indent=0).encode())
