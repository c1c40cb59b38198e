"""Remembers each unit's findings for as long as nothing that they rest on has changed."""

import json
import marshal
import os
import stat
import zlib
from binascii import a2b_base64, b2a_base64
from contextlib import suppress
from functools import cache, cached_property
from hashlib import blake2b
from itertools import filterfalse, starmap
from pathlib import Path
from typing import Any

import lorelint
from lorelint.engine.checking.lint import lint
from lorelint.engine.local_files import STATE, read_state, replace, state_folder
from lorelint.model import VERSION, Finding, Severity
from lorelint.records.dependencies import Answer, Dependencies, staleness
from lorelint.records.state import State, is_about_collections
from lorelint.records.units import Unit
from lorelint.schema.load import SHIPPED_KINDS, package_text
from lorelint.sources.disk import Disk
from lorelint.sources.snapshot import within

_FILE = "cache"
# A second edit within one tick of the file system's clock leaves the times as they were.
_FINE_TICK_NS, _COARSE_TICK_NS = 100_000_000, 2_100_000_000

Remembered = tuple[str, int, list[Any], str | None]
"""The signed paths and the answers that a result rests on, packed; its count of files; and its findings.

Last, if it asked about collections, is their stamp at the time when the answers were last seen to hold.
"""


def _digest(content: bytes) -> str:
    return blake2b(content, digest_size=16).hexdigest()


def _packed(paths: list[str], answers: list[Answer]) -> str:
    """As texts, those of many linked files would outweigh the files."""
    return b2a_base64(zlib.compress(json.dumps((paths, answers)).encode(), 1), newline=False).decode()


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


def _program_stamp() -> object:
    """Installs from git share a version number, so the code's own files count too."""
    sources: list[tuple[Any, ...]] = []
    _stats(str(Path(lorelint.__file__).parent), sources)
    return VERSION, sources, [package_text("schemas", f"{kind}.schema.json") for kind in SHIPPED_KINDS]


class Cache:
    def __init__(self, disk: Disk, state: State) -> None:
        self.root, self.state = disk.root, state
        ignored = sorted(
            path for path in disk.ignored() if within(path, state.settings.world) and not within(path, STATE)
        )
        shared = _program_stamp(), state.config.fingerprint, ignored, str(disk.root)
        self._key = _digest(ascii(shared).encode())
        self._signature = cache(lambda path: signature(os.path.join(disk.root, path), disk.opened_at))
        # A path is kept with its signature, so one record of it says whether it has changed.
        self._is_stale = staleness(state, lambda known: self._signed(known.partition(" ")[2]) != known)
        seal, _, content = (read_state(self.root, _FILE) or b"").partition(b"\n")
        self._is_stored = bool(seal)
        self.entries: dict[str, Remembered] = {}
        if seal == self._seal(content):
            self.entries = json.loads(content)

    def _seal(self, content: bytes) -> bytes:
        return _digest(self._key.encode() + content).encode()

    def _signed(self, path: str) -> str | None:
        return f"{known} {path}" if (known := self._signature(path)) else None

    @cached_property
    def _stamp(self) -> str | None:
        """Stays the same for as long as the collections' files do. None if one has only just changed."""
        signed = [list(map(self._signed, catalog.files)) for catalog in self.state.catalogs.values()]
        return _digest(ascii(signed).encode()) if all(map(all, signed)) else None

    def lint(self, unit: Unit) -> tuple[int, list[Finding], Remembered | None]:
        """A unit's count of files and its findings, with a new entry if there is one to remember."""
        if entry := self.entries.get(unit.key):
            packed, files, rows, stamp = entry
            paths, answers = json.loads(zlib.decompress(a2b_base64(packed)))
            # To ask these again, the collections would have to be parsed.
            doubted = (
                filterfalse(is_about_collections, answers) if stamp and stamp == self._stamp else answers
            )
            if not self._is_stale(Dependencies(set(paths), set(map(tuple, doubted)))):
                findings = [
                    each._replace(severity=Severity(each.severity)) for each in starmap(Finding, rows)
                ]
                is_restamped = stamp not in ("", self._stamp) and self._stamp is not None
                return files, findings, (packed, files, rows, self._stamp) if is_restamped else None
        files, found, (read, asked) = lint(self.state, unit)
        signed = list(filter(None, map(self._signed, read)))
        stamp = self._stamp if any(map(is_about_collections, asked)) else ""
        is_settled = len(signed) == len(read)
        return files, found, (_packed(signed, sorted(asked)), files, found, stamp) if is_settled else None

    def save(self, fresh: dict[str, Remembered | None]) -> None:
        """Takes each unit's key, with its new entry if it has one. A unit that is gone is forgotten."""
        if any(fresh.values()) or not self._is_stored:
            kept = {key: entry for key, new in fresh.items() if (entry := new or self.entries.get(key))}
            content = json.dumps(kept, separators=(",", ":")).encode()
            with suppress(OSError):
                replace(state_folder(self.root) / _FILE, self._seal(content) + b"\n" + content)
