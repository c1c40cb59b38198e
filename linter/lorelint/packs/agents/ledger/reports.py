"""Gives each saved entry its report, even when the saver is killed between writing the two."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from lorelint.actions.skipped import OnSkip, Skipped, ignore, reason_of
from lorelint.documents.phrases import one_line
from lorelint.engine.local_files import STATE, read_state
from lorelint.engine.writing.drafts import install, write_draft
from lorelint.model import Refused
from lorelint.packs.agents.ledger.files import agent_of, entries, made_way, reports_folder
from lorelint.records.record import File
from lorelint.records.state import State
from lorelint.regex import regex
from lorelint.slugs import free_name
from lorelint.sources.snapshot import Entry
from lorelint.wording import spelled

_SESSION_ID = re.compile(r"[0-9]{8}_[0-9]{6}_[0-9a-f]{8}")


def _note(ledger: File) -> str:
    """The state file that holds a ledger's newest line for as long as its report is owed."""
    return f"saving-{hashlib.sha256(os.fsencode(ledger.path)).hexdigest()[:32]}"


def _put(root: Path, file: Path, content: bytes) -> None:
    """Through the one draft that the ledgers' lock guards, so a kill leaves nothing among the reports."""
    draft = root / STATE / "ledger.draft"
    draft.unlink(missing_ok=True)
    write_draft(draft, content)
    install(draft, file)


@contextmanager
def reported(
    root: Path, ledger: File, entry: Mapping[str, Any], line: bytes, on_skip: OnSkip
) -> Iterator[None]:
    """Writes an entry's report once the block has added its line. The caller holds the ledgers' lock."""
    note = root / STATE / _note(ledger)
    with suppress(OSError):
        _put(root, note, line)
    yield
    _write(root, ledger, entry, on_skip)
    with suppress(OSError):
        note.unlink()


def write_owed_report(root: Path, state: State, ledger: File, on_skip: OnSkip) -> None:
    """Finishes a save that was cut off, if its line reached the ledger."""
    line = read_state(root, _note(ledger))
    if line is None:
        return
    for entry in (
        entries(state, ledger, ignore, line.__eq__) if state.entry(ledger.path) is Entry.FILE else ()
    ):
        # The id becomes a file's name, and a project's own schema may allow any.
        if (
            _SESSION_ID.fullmatch(str(entry.data.get("session_id")))
            and {"outcome", "learnings"} <= entry.data.keys()
        ):
            _write(root, ledger, entry.data, on_skip)
    with suppress(OSError):
        (root / STATE / _note(ledger)).unlink()


def _write(root: Path, ledger: File, entry: Mapping[str, Any], on_skip: OnSkip) -> None:
    """The entry is safe by now, so a report that cannot be written fails nothing."""
    folder, name = reports_folder(ledger.path), f"{entry['session_id']}.md"
    page = session_report(agent_of(ledger), entry).encode(errors="backslashreplace")

    def is_another(name: str) -> bool:
        file = root / folder / name
        return file.is_symlink() or (file.exists() and not (file.is_file() and file.read_bytes() == page))

    try:
        # Agents share the folder, and two may save the same thing in the same second.
        name = free_name(entry["session_id"], is_another)
        _put(root, made_way(root, f"{folder}/{name}"), page)
    except (OSError, Refused) as error:
        on_skip(Skipped(f"{folder}/{name}", None, f"the report was not written: {reason_of(error)}"))


_HEADINGS = {"MUST_DO": "Must do", "MUST_NOT_DO": "Must not do"}
# What has a meaning anywhere in a line, and what has one only at its start.
_MARKUP = regex(r"[\\`*\[\]<|~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[-+#>=]|(?<=\d)[.)](?=\s|$)")


def _text(value: object) -> str:
    """A value as words that Markdown shows as they are."""
    return _MARKUP.sub(r"\\\g<0>", one_line(spelled(value)))


def _bullets(value: object) -> Iterator[str]:
    if isinstance(value, Mapping):
        for name, item in value.items():
            items = item if isinstance(item, list) else [item]
            yield f"- {_text(name)}: {', '.join(map(_text, items))}"
    else:
        yield from (f"- {_text(item)}" for item in (value if isinstance(value, list) else [value]))


def session_report(agent: str, entry: Mapping[str, Any]) -> str:
    """An entry as Markdown. Nothing in it can add a heading, link or tag to the page."""
    learnings = entry["learnings"]
    parts = {"outcome": entry["outcome"]} | (
        learnings if isinstance(learnings, dict) else {"learnings": learnings}
    )
    blocks = [f"# Session {entry['session_id']}", f"Saved by {_text(agent)} at {entry['timestamp']}."]
    for name, value in parts.items():
        if bullets := "\n".join(_bullets(value)):
            heading = _HEADINGS.get(name) or name.replace("_", " ").capitalize()
            blocks += [f"## {_text(heading)}", bullets]
    return "\n\n".join(blocks) + "\n"
