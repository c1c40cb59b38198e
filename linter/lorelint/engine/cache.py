"""Remembers each unit's findings for as long as its files, and those it consulted, are untouched."""

import json
import marshal
import os
import stat
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any

import lorelint
from lorelint.engine.lint import Result, lint
from lorelint.engine.state import STATE, read_state, replace, state_folder
from lorelint.model import VERSION, Finding, Severity
from lorelint.records.ledger import Ledger
from lorelint.records.units import Folder, Unit
from lorelint.records.world import EVERYTHING, World
from lorelint.sources.disk import Disk
from lorelint.sources.snapshot import within

_FILE = "cache"
# A second edit within one tick of the file system's clock leaves the times as they were.
_FINE_TICK_NS, _COARSE_TICK_NS = 100_000_000, 2_100_000_000

Entry = tuple[dict[str, str], int, list[Any]]
"""The signatures that a result rests on, its count of files, and its findings."""


def _digest(content: bytes) -> str:
    return blake2b(content, digest_size=16).hexdigest()


def _stats(path: str, found: list[tuple[Any, ...]]) -> None:
    # Through a descriptor, the system does not walk the whole path again for each file.
    handle = os.open(path, os.O_RDONLY) if os.scandir in os.supports_fd else None
    try:
        with os.scandir(path if handle is None else handle) as items:
            for item in items:
                if item.name != "__pycache__":
                    facts = item.stat(follow_symlinks=False)
                    found.append(
                        (facts.st_ctime_ns, facts.st_mtime_ns, facts.st_size, facts.st_ino, item.name)
                    )
                    if stat.S_ISDIR(facts.st_mode):
                        _stats(f"{path}/{item.name}", found)
    finally:
        if handle is not None:
            os.close(handle)


def signature(path: str, started: int) -> str | None:
    """What git's index would know of a file, or of all in a folder.

    None if any of it changed near or after `started`, when the run began, since it may have been
    read before that change.
    """
    try:
        facts = os.lstat(path)
        found: list[tuple[Any, ...]] = [
            (facts.st_ctime_ns, facts.st_mtime_ns, facts.st_size, facts.st_ino, "")
        ]
        if stat.S_ISDIR(facts.st_mode):
            _stats(path, found)
    except (OSError, RecursionError):
        return None
    # On Windows the first time is the file's creation, so the second has to be looked at too.
    newest = max(found)[0] if os.name == "posix" else max(max(facts[:2]) for facts in found)
    if started - newest < (_FINE_TICK_NS if newest % 10_000_000 else _COARSE_TICK_NS):
        return None
    return _digest(marshal.dumps(found, 2))


def _program_stamp(world: World) -> object:
    """Installs from git share a version number, so the code's own files count too."""
    home = Path(lorelint.__file__).parent
    sources = sorted(
        (file.name, file.stat().st_mtime_ns) for file in (*home.glob("*.py"), *home.glob("*/*.py"))
    )
    return (
        VERSION,
        sources,
        [world.config.schemas.shipped(kind).text for kind in ("memory", "soul", "town", "ledger")],
    )


class Cache:
    def __init__(self, disk: Disk, world: World) -> None:
        self.root, self.world, self._started = disk.root, world, disk.opened_at
        ignored = sorted(
            path for path in disk.ignored() if within(path, world.settings.world) and not within(path, STATE)
        )
        shared = (
            _program_stamp(world),
            world.config.fingerprint,
            [f.path for f in world.folders],
            ignored,
            str(disk.root),
        )
        self._key = _digest(ascii(shared).encode())
        self._signatures: dict[str, str | None] = {}
        self._stored = read_state(self.root, _FILE) or b""
        self.entries: dict[str, Entry] = {}
        seal, _, content = self._stored.partition(b"\n")
        if seal == self._seal(content):
            self.entries = json.loads(content)

    def _seal(self, content: bytes) -> bytes:
        return _digest(self._key.encode() + content).encode()

    def _signature(self, path: str) -> str | None:
        if path not in self._signatures:
            self._signatures[path] = (
                None if path == EVERYTHING else signature(os.path.join(self.root, path), self._started)
            )
        return self._signatures[path]

    def lint(self, unit: Unit) -> tuple[Result, Entry | None]:
        """A unit's result, and a new entry for it if it had to be checked and can be remembered."""
        if not isinstance(unit, Folder | Ledger):
            return lint(unit), None
        if entry := self.entries.get(unit.path):
            rests_on, files, rows = entry
            if all(self._signature(path) == known for path, known in rests_on.items()):
                findings = [Finding(*row) for row in rows]
                return Result(
                    files, [found._replace(severity=Severity(found.severity)) for found in findings]
                ), None
        self.world.consulted.clear()
        result = lint(unit)
        signatures = {path: self._signature(path) for path in (unit.path, *self.world.consulted)}
        sure = {path: known for path, known in signatures.items() if known}
        return result, (sure, *result) if len(sure) == len(signatures) else None

    def save(self, fresh: dict[str, Entry]) -> None:
        if fresh or not self._stored:
            content = json.dumps(self.entries | fresh, separators=(",", ":")).encode()
            with suppress(OSError):
                replace(state_folder(self.root) / _FILE, self._seal(content) + b"\n" + content)
