"""Finds the root, and reads the settings that a snapshot holds."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from lorelint.documents.text import Malformed, decode
from lorelint.model import LoreError
from lorelint.settings import OWN_FILE, SHARED_FILE, Settings
from lorelint.sources.disk import Disk
from lorelint.sources.snapshot import Entry, Snapshot, entry_at, refusal


def read_text(snapshot: Snapshot, path: str) -> str:
    """A file that lorelint cannot run without."""
    entry = entry_at(snapshot, path)
    if entry is None:
        raise LoreError(f"{path}: there is no such file.")
    try:
        if entry is not Entry.FILE:
            raise refusal(entry)
        return decode(snapshot.read(path))
    except Malformed as error:
        raise LoreError(f"{path}: {error.message}. {error.hint}") from None


def _table(snapshot: Snapshot) -> tuple[Any, str, str] | None:
    for file in (OWN_FILE, SHARED_FILE):
        if entry_at(snapshot, file) is None:
            continue
        text = read_text(snapshot, file)
        if file == SHARED_FILE and "lorelint" not in text:
            return None
        import tomllib

        from lorelint.documents.toml import refuse_long_keys

        try:
            refuse_long_keys(text)
            table = tomllib.loads(text)
        except Malformed as error:
            raise LoreError(f"{file}: {error.message}. {error.hint}") from None
        except (ValueError, RecursionError) as error:
            raise LoreError(
                f"{file} cannot be read as TOML: {error}. "
                'Each line is `name = value`, with text in straight double quotes (").'
            ) from None
        if file == OWN_FILE:
            return table, file, text
        if isinstance(table.get("tool"), dict) and "lorelint" in table["tool"]:
            return table["tool"]["lorelint"], file, text
    return None


def load_settings(snapshot: Snapshot, rule_names: Iterable[str]) -> Settings:
    found = _table(snapshot)
    if found is None:
        return Settings()
    from lorelint.settings.parse import parse

    table, file, text = found
    return parse(table, file, rule_names, text)


def find_root(start: Path) -> Path:
    """The nearest folder, from `start` upward, that has settings or a `.git`; failing that, `start`."""
    if not os.path.isdir(start):
        raise LoreError(f"There is no folder {start}.")
    start = start.resolve()
    for folder in (start, *start.parents):
        if any(os.path.lexists(folder / name) for name in (OWN_FILE, ".git")):
            return folder
        if os.path.lexists(folder / SHARED_FILE) and _table(Disk(folder)):
            return folder
    return start
