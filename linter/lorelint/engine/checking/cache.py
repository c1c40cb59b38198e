"""Remembers each unit's findings for as long as nothing that they depend on has changed."""

import json
import marshal
import os
import stat
import zlib
from binascii import a2b_base64, b2a_base64
from contextlib import suppress
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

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
# A second edit within one tick of the file system's clock leaves a file's times as they were.
_FINE_TICK_NS = 100_000_000
_COARSE_TICK_NS = 2_100_000_000

_FileStat = tuple[int, int, int, int, str]
"""A file's ctime, mtime, size, inode and name. It is a plain tuple, so that `marshal` can write it."""


class CacheEntry(NamedTuple):
    """One unit's result, as it is stored."""

    dependencies: str
    """The signed paths and the answers that the result depends on, as `_pack` gives them."""
    files: int
    findings: list[Any]
    """Each finding's fields, in order."""
    collections_stamp: str | None
    """The stamp when the answers about collections were last seen to hold. It is empty if there are none."""


def _digest(content: bytes) -> str:
    return blake2b(content, digest_size=16).hexdigest()


def _pack(signed_paths: list[str], answers: list[Answer]) -> str:
    """Return dependencies as compressed text. Plain, those of many linked files would outweigh the files."""
    compressed = zlib.compress(json.dumps((signed_paths, answers)).encode(), level=1)
    return b2a_base64(compressed, newline=False).decode()


def _unpack(packed: str) -> Dependencies:
    """Return the dependencies that `_pack` compressed. Each path still has its signature before it."""
    signed_paths, answers = json.loads(zlib.decompress(a2b_base64(packed)))
    return Dependencies(set(signed_paths), set(map(tuple, answers)))


def _stored_finding(fields: list[Any]) -> Finding:
    """Rebuild a finding from its fields as JSON kept them, where the severity is a plain value."""
    finding = Finding(*fields)
    return finding._replace(severity=Severity(finding.severity))


def _add_stats_below(folder: str, stats: list[_FileStat]) -> None:
    """Add each file and folder below a folder to a list."""
    # Through a descriptor, the system does not walk the whole path again for each file.
    descriptor = None
    if os.scandir in os.supports_fd:
        descriptor = os.open(folder, os.O_RDONLY)
    try:
        with os.scandir(folder if descriptor is None else descriptor) as items:
            for item in items:
                # lorelint's own folder is signed too, and Python writes here whenever it runs.
                if item.name == "__pycache__":
                    continue
                info = item.stat(follow_symlinks=False)
                stats.append((info.st_ctime_ns, info.st_mtime_ns, info.st_size, info.st_ino, item.name))
                if stat.S_ISDIR(info.st_mode):
                    _add_stats_below(f"{folder}/{item.name}", stats)
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _last_change(stats: list[_FileStat]) -> int:
    """Return the latest time, in nanoseconds, at which any of some files changed."""
    if os.name == "posix":
        # Each tuple starts with the ctime, which every change to a file sets.
        newest_ctime, *_ = max(stats)
        return newest_ctime
    # On Windows the ctime is when the file was made.
    return max(max(ctime, mtime) for ctime, mtime, *_ in stats)


def signature(path: str, started: int) -> str | None:
    """Return a digest of the times, size and inode of a file, or of all in a folder.

    Return None if any of it changed near or after `started`, when the run began, since it may have been
    read before that change.
    """
    try:
        info = os.lstat(path)
        stats = [(info.st_ctime_ns, info.st_mtime_ns, info.st_size, info.st_ino, "")]
        if stat.S_ISDIR(info.st_mode):
            _add_stats_below(path, stats)
    except (OSError, RecursionError):
        return None
    changed = _last_change(stats)
    # A time in whole hundredths of a second is the sign of a coarse clock.
    tick = _FINE_TICK_NS if changed % 10_000_000 else _COARSE_TICK_NS
    if started - changed < tick:
        return None
    # From version 3 on, `marshal` may write equal values as different bytes.
    return _digest(marshal.dumps(stats, 2))


def _program_stamp() -> object:
    """Return what tells this copy of lorelint from others. Installs from git share a version number."""
    sources: list[_FileStat] = []
    _add_stats_below(str(Path(lorelint.__file__).parent), sources)
    schemas = [package_text("schemas", f"{kind}.schema.json") for kind in SHIPPED_KINDS]
    return VERSION, sources, schemas


def _cache_key(disk: Disk, state: State) -> str:
    """Return a digest of all that every entry depends on."""
    # A folder unit's signature covers its ignored files too, so it does not show that one became ignored.
    ignored = [
        path for path in disk.ignored() if within(path, state.settings.world) and not within(path, STATE)
    ]
    packs = [content.pack for content in state.contents]
    shared = (_program_stamp(), state.config.fingerprint, packs, sorted(ignored), str(disk.root))
    return _digest(ascii(shared).encode())


class Cache:
    """The stored results for the files on disk. The file is a checksum, a line break, and the entries."""

    def __init__(self, disk: Disk, state: State) -> None:
        self._disk = disk
        self._state = state
        self._key = _cache_key(disk, state)
        self._signatures: dict[str, str | None] = {}
        self._is_stale = staleness(state, self._has_changed)
        stored = read_state(disk.root, _FILE) or b""
        checksum, _, content = stored.partition(b"\n")
        self._is_stored = bool(checksum)
        self._entries: dict[str, CacheEntry] = {}
        if checksum == self._checksum(content):
            self._entries = {key: CacheEntry(*fields) for key, fields in json.loads(content).items()}

    def _checksum(self, content: bytes) -> bytes:
        """Return what shows that stored entries are whole, and were made under the same key."""
        return _digest(self._key.encode() + content).encode()

    def _signed(self, path: str) -> str | None:
        """Return `<signature> <path>`, or None if the path is missing or has only just changed."""
        if path not in self._signatures:
            self._signatures[path] = signature(os.path.join(self._disk.root, path), self._disk.opened_at)
        if self._signatures[path] is None:
            return None
        return f"{self._signatures[path]} {path}"

    def _has_changed(self, signed_path: str) -> bool:
        _, _, path = signed_path.partition(" ")
        return self._signed(path) != signed_path

    @cached_property
    def _collections_stamp(self) -> str | None:
        """A digest that changes whenever a collection's file does, or None if one has only just changed."""
        by_collection = []
        for catalog in self._state.catalogs.values():
            signed_paths = [self._signed(path) for path in catalog.files]
            if None in signed_paths:
                return None
            by_collection.append(signed_paths)
        return _digest(ascii(by_collection).encode())

    def _still_holds(self, entry: CacheEntry) -> bool:
        dependencies = _unpack(entry.dependencies)
        if entry.collections_stamp and entry.collections_stamp == self._collections_stamp:
            # These answers cannot have changed, and to ask again would parse the collections.
            other_answers = {answer for answer in dependencies.answers if not is_about_collections(answer)}
            dependencies = dependencies._replace(answers=other_answers)
        return not self._is_stale(dependencies)

    def _with_current_stamp(self, entry: CacheEntry) -> CacheEntry | None:
        """Return an entry that still holds with today's stamp, or None if it needs no new one."""
        # An empty stamp means that the entry asked nothing about collections.
        if entry.collections_stamp == "" or self._collections_stamp in (None, entry.collections_stamp):
            return None
        return entry._replace(collections_stamp=self._collections_stamp)

    def _new_entry(
        self, files: int, findings: list[Finding], dependencies: Dependencies
    ) -> CacheEntry | None:
        """Return the entry for a result, or None if a file that it depends on has only just changed."""
        signed_paths = []
        for path in dependencies.paths:
            signed_path = self._signed(path)
            if signed_path is None:
                return None
            signed_paths.append(signed_path)
        stamp: str | None = ""
        if any(map(is_about_collections, dependencies.answers)):
            stamp = self._collections_stamp
        return CacheEntry(_pack(signed_paths, sorted(dependencies.answers)), files, findings, stamp)

    def lint(self, unit: Unit) -> tuple[int, list[Finding], CacheEntry | None]:
        """Return a unit's count of files and its findings, with a new entry if there is one to `save`."""
        entry = self._entries.get(unit.key)
        if entry and self._still_holds(entry):
            findings = [_stored_finding(fields) for fields in entry.findings]
            return entry.files, findings, self._with_current_stamp(entry)
        files, findings, dependencies = lint(self._state, unit)
        return files, findings, self._new_entry(files, findings, dependencies)

    def save(self, new_entries: dict[str, CacheEntry | None]) -> None:
        """Store the entries, given every unit's key and any new entry. A unit that is gone is forgotten."""
        if self._is_stored and not any(new_entries.values()):
            return
        entries = {}
        for key, new_entry in new_entries.items():
            entry = new_entry or self._entries.get(key)
            if entry:
                entries[key] = entry
        content = json.dumps(entries, separators=(",", ":")).encode()
        with suppress(OSError):
            replace(state_folder(self._disk.root) / _FILE, self._checksum(content) + b"\n" + content)
