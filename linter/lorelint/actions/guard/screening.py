"""Tells quickly which projects a call concerns, and which of its files cannot be guarded.

An agent waits for this at every write, so it reads the settings as bare TOML and loads no rule. It errs only
one way: a file that it lets by is not guarded, and any other is left to the gate.
"""

import os
import subprocess
import tomllib
from collections.abc import Iterable
from typing import Any

from lorelint import packs
from lorelint.records.globs import matches

_OWN_FILE = "lorelint.toml"
_SHARED_FILE = "pyproject.toml"
# The settings, and the logs of amendments.
_ALWAYS_GUARDED = (_OWN_FILE, _SHARED_FILE, "**/*amendments.jsonl")
# Where an agent was started, which it tells its hooks even after a command has changed the folder.
_START_VARIABLES = ("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR")


def is_inside(path: str, folder: str) -> bool:
    """Return whether a full path is a folder, or lies in it."""
    # Joining with "" adds a final slash, so that `notes-old` is not taken to lie in `notes`.
    return os.path.normcase(os.path.join(path, "")).startswith(os.path.normcase(os.path.join(folder, "")))


def _read(root: str, name: str) -> bytes:
    """Return the bytes of a file in a folder, or none if it cannot be read."""
    try:
        with open(os.path.join(root, name), "rb") as stream:
            return stream.read()
    except OSError:
        return b""


def _has_settings(folder: str) -> bool:
    """Return whether a folder has lorelint's settings, even ones that cannot be read."""
    if os.path.lexists(os.path.join(folder, _OWN_FILE)):
        return True
    shared = _read(folder, _SHARED_FILE)
    return b"tool.lorelint" in shared or bool(_tables(_SHARED_FILE, shared))


def roots_around(folder: str) -> list[str]:
    """Return each folder with settings from a folder up to its repository's top, and then that top.

    Outside a repository, the list is empty.
    """
    roots = []
    while not os.path.lexists(os.path.join(folder, ".git")):
        if _has_settings(folder):
            roots.append(folder)
        parent = os.path.dirname(folder)
        if parent == folder:
            return []
        folder = parent
    return [*roots, folder]


def agents_roots(folder: str) -> list[str]:
    """Return the roots around the folder that an agent works in, and around the one that it started in."""
    roots = roots_around(folder)
    for variable in _START_VARIABLES:
        if os.environ.get(variable):
            roots += roots_around(os.path.realpath(os.environ[variable]))
    return list(dict.fromkeys(roots))


def with_projects_below(roots: list[str]) -> list[str]:
    """Return some roots, and the projects in the subfolders of any repository's top that has no settings."""
    all_roots = list(roots)
    patterns = [f"*/{_OWN_FILE}", f"*/{_SHARED_FILE}"]
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *patterns]
    for root in roots:
        if _has_settings(root):
            continue
        output = subprocess.run(command, cwd=root, capture_output=True, check=False).stdout
        for path in os.fsdecode(output).split("\0")[:-1]:
            folder, name = os.path.split(os.path.normpath(os.path.join(root, path)))
            # A `lorelint.toml` counts even if it is gone from the disk, since a command may have deleted it.
            if name == _OWN_FILE or _has_settings(folder):
                all_roots.append(folder)
    return list(dict.fromkeys(all_roots))


def _tables(name: str, raw: bytes) -> list[dict[str, Any]]:
    """Return lorelint's table in a file of settings, or nothing if it has none or cannot be read."""
    if name == _SHARED_FILE and b"lorelint" not in raw:
        return []
    try:
        table = tomllib.loads(raw.decode("utf-8-sig"))
        if name == _SHARED_FILE:
            table = table["tool"]["lorelint"]
    except (ValueError, RecursionError, KeyError, TypeError):
        return []
    if not isinstance(table, dict):
        return []
    return [table]


def _committed_tables(root: str, revisions: Iterable[str]) -> list[dict[str, Any]]:
    """Return the settings that some commits have, with one run of git."""
    names = []
    requests = ""
    for revision in revisions:
        for name in (_OWN_FILE, _SHARED_FILE):
            names.append(name)
            requests += f"{revision}:./{name}\n"
    command = ["git", "cat-file", "--batch=%(objectsize)"]
    output = subprocess.run(
        command, cwd=root, input=requests.encode(), capture_output=True, check=True
    ).stdout
    tables = []
    for name in names:
        # Git gives a size and then that many bytes, or else a line that says what is missing.
        header, _, output = output.partition(b"\n")
        if header.isdigit():
            tables += _tables(name, output[: int(header)])
            output = output[int(header) + 1 :]
    return tables


def _texts(value: object) -> list[str]:
    """Return the texts in a setting that is one text or a list of them."""
    if isinstance(value, list):
        return [item for item in value if isinstance(item, str)]
    if isinstance(value, str):
        return [value]
    return []


def _normalized(pattern: str) -> str:
    return os.path.normpath(pattern.replace("\\", "/")).replace("\\", "/")


def _patterns(table: dict[str, Any]) -> list[str]:
    """Return patterns that take in every file which one version of the settings may guard."""
    patterns = list(_ALWAYS_GUARDED)
    for folder in _texts(table.get("world", "world")):
        # The folder's name is no pattern, so a bracket in it stands for itself.
        patterns.append(folder.replace("[", "[[]") + "/**")
    for entry in packs.ENTRIES:
        patterns += entry.root_patterns
        for setting in entry.settings:
            patterns += _texts(table.get(setting))
    collections = table.get("collections")
    if isinstance(collections, list):
        for collection in collections:
            if isinstance(collection, dict):
                patterns += _texts(collection.get("files")) + _texts(collection.get("schema"))
    schemas = table.get("schemas")
    if isinstance(schemas, dict):
        patterns += _texts(list(schemas.values()))
    return [_normalized(pattern) for pattern in patterns]


def possibly_guarded(root: str, paths: list[str], noted: str | None = None) -> list[str]:
    """Return those of some paths from a root that the settings on disk, committed or published may guard.

    The settings in the commit `noted` count too.
    """
    tables = _tables(_OWN_FILE, _read(root, _OWN_FILE)) + _tables(_SHARED_FILE, _read(root, _SHARED_FILE))
    revisions = ["HEAD"]
    if noted:
        revisions.append(noted)
    for table in tables:
        for branch in _texts(table.get("branch", "main")):
            revisions += [branch, f"origin/{branch}"]
    try:
        tables += _committed_tables(root, dict.fromkeys(revisions))
    except (OSError, subprocess.CalledProcessError):
        return paths  # The gate will say what is wrong with git.
    patterns = set()
    # A project with no settings has the defaults, which the empty table stands for.
    for table in tables or [{}]:
        patterns.update(_patterns(table))
    return [path for path in paths if any(matches(pattern, path) for pattern in patterns)]
