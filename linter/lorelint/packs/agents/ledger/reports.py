"""Write the page that tells a person what an agent saved, even if the saver is killed before it can."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from lorelint.actions.skipped import OnSkip, Skipped, ignore, why_not_written
from lorelint.documents.phrases import one_line
from lorelint.engine.local_files import STATE, read_state
from lorelint.engine.writing.drafts import install, write_draft
from lorelint.model import Refused
from lorelint.packs.agents.ledger.entries import MUST_DO, MUST_NOT_DO
from lorelint.packs.agents.ledger.files import (
    agent_of,
    parse_entries,
    prepare_path,
    read_lines,
    reports_folder,
)
from lorelint.records.record import File
from lorelint.records.state import State
from lorelint.regex import regex
from lorelint.slugs import free_name
from lorelint.sources.snapshot import Entry
from lorelint.wording import spelled

_SESSION_ID = re.compile(r"[0-9]{8}_[0-9]{6}_[0-9a-f]{8}")
_HEADINGS = {MUST_DO: "Must do", MUST_NOT_DO: "Must not do"}
_MARKDOWN_SYNTAX = regex(
    r"[\\`*\[\]<|~$]"  # Marks that have a meaning anywhere.
    r"|&(?=#?\w+;)"  # The start of an entity.
    r"|(?<![^\W_])_|_(?![^\W_])"  # An underscore at the edge of a word.
    r"|^[-+#>=]"  # Marks that have a meaning at the start of a line.
    r"|(?<=\d)[.)](?=\s|$)"  # What makes a number start a list.
)


def session_report(agent: str, entry: Mapping[str, Any]) -> str:
    """Return an entry as Markdown. Nothing in the entry can add a heading, link or tag to the page."""
    sections = {"outcome": entry["outcome"]}
    if isinstance(entry["learnings"], dict):
        sections |= entry["learnings"]
    else:
        sections["learnings"] = entry["learnings"]
    blocks = [f"# Session {entry['session_id']}", f"Saved by {_escaped(agent)} at {entry['timestamp']}."]
    for name, value in sections.items():
        bullets = _bullets(value)
        if bullets:
            heading = _HEADINGS.get(name) or name.replace("_", " ").capitalize()
            blocks.append(f"## {_escaped(heading)}")
            blocks.append("\n".join(bullets))
    return "\n\n".join(blocks) + "\n"


def _bullets(value: object) -> list[str]:
    """Return a line of a Markdown list for each item of a value, or for each field of a mapping."""
    if not isinstance(value, Mapping):
        return [f"- {text}" for text in _escaped_items(value)]
    return [f"- {_escaped(name)}: {', '.join(_escaped_items(items))}" for name, items in value.items()]


def _escaped_items(value: object) -> list[str]:
    """Return each item of a list, or else the one value, escaped for Markdown."""
    if isinstance(value, list):
        return [_escaped(item) for item in value]
    return [_escaped(value)]


def _escaped(value: object) -> str:
    """Return a value as one line that Markdown shows literally."""
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", one_line(spelled(value)))


@contextmanager
def report_afterwards(
    root: Path, ledger: File, entry: Mapping[str, Any], line: bytes, on_skip: OnSkip
) -> Iterator[None]:
    """Write an entry's report once the block has appended its line. The caller holds the ledgers' lock.

    Until then a marker file holds the line, so that `write_owed_report` can finish after a kill.
    """
    marker = root / STATE / _marker_name(ledger)
    with suppress(OSError):
        _write_atomically(root, marker, line)
    yield
    _write_report(root, ledger, entry, on_skip)
    with suppress(OSError):
        marker.unlink()


def write_owed_report(root: Path, state: State, ledger: File, on_skip: OnSkip) -> None:
    """Write the report of a save that was cut off, if its line reached the ledger."""
    owed_line = read_state(root, _marker_name(ledger))
    if owed_line is None:
        return
    if state.entry(ledger.path) is Entry.FILE:
        lines = [(number, line) for number, line in read_lines(state, ledger) if line == owed_line]
        for entry in parse_entries(state, ledger, lines, ignore):
            # The id becomes a file's name, and a project's own schema may allow any.
            has_usual_id = _SESSION_ID.fullmatch(str(entry.data.get("session_id")))
            if has_usual_id and "outcome" in entry.data and "learnings" in entry.data:
                _write_report(root, ledger, entry.data, on_skip)
    with suppress(OSError):
        (root / STATE / _marker_name(ledger)).unlink()


def _marker_name(ledger: File) -> str:
    """Return the name of the local file that holds a ledger's newest line while its report is owed."""
    digest = hashlib.sha256(os.fsencode(ledger.path)).hexdigest()
    return f"saving-{digest[:32]}"


def _write_report(root: Path, ledger: File, entry: Mapping[str, Any], on_skip: OnSkip) -> None:
    """Write an entry's report. The entry is safe by now, so a failure is only a warning."""
    folder = reports_folder(ledger.path)
    name = f"{entry['session_id']}.md"
    page = session_report(agent_of(ledger), entry).encode(errors="backslashreplace")

    def is_taken(candidate: str) -> bool:
        file = root / folder / candidate
        if file.is_symlink():
            return True
        is_this_report = file.is_file() and file.read_bytes() == page
        return file.exists() and not is_this_report

    try:
        # Agents share the folder, and two may save the same thing in the same second.
        name = free_name(entry["session_id"], is_taken)
        _write_atomically(root, prepare_path(root, f"{folder}/{name}"), page)
    except (OSError, Refused) as error:
        on_skip(Skipped(f"{folder}/{name}", None, f"the report was not written: {why_not_written(error)}"))


def _write_atomically(root: Path, file: Path, content: bytes) -> None:
    """Write a file through the one draft that the ledgers' lock guards, so a kill leaves no stray file."""
    draft = root / STATE / "ledger.draft"
    draft.unlink(missing_ok=True)
    write_draft(draft, content)
    install(draft, file)
