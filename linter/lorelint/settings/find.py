"""Finds the root, and reads the settings that a snapshot holds."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from lorelint.documents.text import Malformed, decode
from lorelint.model import LoreError, file_error
from lorelint.settings import OWN_FILE, SHARED_FILE, Settings
from lorelint.sources.disk import Disk
from lorelint.sources.snapshot import Entry, Snapshot, entry_at, refusal


class _SettingsFile(NamedTuple):
    path: str
    text: str
    table: Any
    """The part of the file that is lorelint's."""


def read_text(snapshot: Snapshot, path: str) -> str:
    """Return the text of a file that lorelint cannot run without, or else raise `LoreError`."""
    entry = entry_at(snapshot, path)
    if entry is None:
        raise file_error(path, "there is no such file.")
    try:
        if entry is not Entry.FILE:
            raise refusal(entry)
        return decode(snapshot.read(path))
    except Malformed as error:
        raise file_error(path, f"{error.message}. {error.hint}") from None


def _toml_error(path: str, cause: Exception) -> LoreError:
    """Return the error for a settings file that `tomllib` cannot parse."""
    error = LoreError(
        f"{path} cannot be read as TOML: {cause}. "
        'Each line is `name = value`, with text in straight double quotes (").'
    )
    error.path = path
    # Before Python 3.14, `tomllib` gives the line only in its message.
    position = re.search(r"\(at line ([0-9]+),", str(cause))
    if position:
        error.line = int(position[1])
    return error


def _parse_toml(path: str, text: str) -> dict[str, Any]:
    """Return the table in a settings file's text, or raise a `LoreError` that names the file."""
    import tomllib

    from lorelint.documents.toml import refuse_long_keys

    try:
        refuse_long_keys(text)
        return tomllib.loads(text)
    except Malformed as error:
        raise file_error(path, f"{error.message}. {error.hint}") from None
    except (ValueError, RecursionError) as error:
        raise _toml_error(path, error) from None


def _settings_file(snapshot: Snapshot) -> _SettingsFile | None:
    """Return lorelint.toml, or else a pyproject.toml that has `[tool.lorelint]`, or else None."""
    if entry_at(snapshot, OWN_FILE) is not None:
        text = read_text(snapshot, OWN_FILE)
        return _SettingsFile(OWN_FILE, text, _parse_toml(OWN_FILE, text))
    if entry_at(snapshot, SHARED_FILE) is None:
        return None
    text = read_text(snapshot, SHARED_FILE)
    # A file that is only other tools' is not parsed, so that a mistake in it does not stop lorelint.
    if "lorelint" not in text:
        return None
    tools = _parse_toml(SHARED_FILE, text).get("tool")
    if isinstance(tools, dict) and "lorelint" in tools:
        return _SettingsFile(SHARED_FILE, text, tools["lorelint"])
    return None


def load_settings(snapshot: Snapshot, rule_names: Iterable[str]) -> Settings:
    """Return a snapshot's settings, or the defaults. `rule_names` are those of the built-in rules."""
    file = _settings_file(snapshot)
    if file is None:
        return Settings()
    from lorelint.settings.parse import parse

    return parse(file.table, file.path, rule_names, file.text)


def find_root(start: Path) -> Path:
    """Return the nearest folder, from `start` upward, that has settings or a `.git`, or else `start`."""
    if not os.path.isdir(start):
        raise LoreError(f"There is no folder {start}.")
    start = start.resolve()
    for folder in (start, *start.parents):
        if os.path.lexists(folder / OWN_FILE) or os.path.lexists(folder / ".git"):
            return folder
        if os.path.lexists(folder / SHARED_FILE) and _settings_file(Disk(folder)):
            return folder
    return start
