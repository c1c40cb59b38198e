"""Find an agent's ledger, read its entries, and append to it and to the files beside it."""

import os
import re
from collections.abc import Iterable, Iterator
from io import FileIO
from pathlib import Path
from typing import Any

from lorelint.actions.skipped import OnSkip, Skipped, reason_to_distrust
from lorelint.documents import json
from lorelint.documents.text import Malformed, composed
from lorelint.documents.timestamps import instant
from lorelint.documents.values import ABSENT, value_at
from lorelint.engine.local_files import sync
from lorelint.engine.project import Project
from lorelint.model import LoreError, Refused, dotted
from lorelint.packs.agents.content import LEDGER_SUFFIX, AgentFiles
from lorelint.packs.agents.ledger.entries import MUST_DO, MUST_NOT_DO, LedgerEntry
from lorelint.packs.agents.settings import AgentSettings
from lorelint.records import globs
from lorelint.records.read import Reader, valid_fields
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.sources.snapshot import base_name, join, parent
from lorelint.wording import choices, nearest, quoted

NumberedLine = tuple[int, bytes]

# What every system takes as the start of a visible file's name.
_AGENT_NAME = re.compile(r'(?![.~\s])[^/\\:*?"<>|]+')
_MAX_NAME_BYTES = 200
_MAX_AGENTS_LISTED = 20
_APPEND_FLAGS = os.O_RDWR | os.O_APPEND | os.O_CREAT
# Each of these exists only on some systems.
_APPEND_FLAGS |= sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
_FIRST_LINE_BYTES = 64 * 1024
# The fields that bind an agent, and the form in which they do.
_BINDING_FORMS = {
    ("learnings",): "a group of fields",
    ("learnings", MUST_DO): "a list of texts",
    ("learnings", MUST_NOT_DO): "a list of texts",
    ("learnings", "triggers"): "a list of phrases for each ban",
}


def agent_of(ledger: File) -> str:
    """Return the name of the agent that a ledger belongs to."""
    return ledger.name.removesuffix(LEDGER_SUFFIX).removesuffix(".jsonl")


def find_ledger(project: Project, state: State, agent: str | None, on_skip: OnSkip) -> File | None:
    """Return an agent's ledger, or with no agent the only one. Return None if there is none yet."""
    ledgers = AgentFiles.of(state).ledgers
    if agent is not None:
        _require_agent_name(agent)
        own = [file for file in ledgers if composed(agent_of(file)) == composed(agent)]
        # `a_memory.jsonl` is the usual name, so it wins over `a.jsonl`.
        ledgers = [file for file in own if file.name.endswith(LEDGER_SUFFIX)] or own
    if len(ledgers) > 1:
        # Prefer those that git does not ignore.
        not_ignored = [file for file in AgentFiles.of(project.state()).ledgers if file in ledgers]
        ledgers = not_ignored or ledgers
    if not ledgers:
        _warn_of_near_misses(state, agent, on_skip)
        return None
    if len(ledgers) == 1:
        return ledgers[0]
    if agent is None:
        agents = sorted({agent_of(file) for file in ledgers})
        raise LoreError(
            f"There are several ledgers, so name the agent: {choices(agents[:_MAX_AGENTS_LISTED])}."
        )
    paths = choices([file.path for file in ledgers], "and")
    raise LoreError(f"{paths} are both the ledger of {quoted(agent)}. Narrow the `ledgers` setting to one.")


def _require_agent_name(agent: str) -> None:
    """Raise `LoreError` unless a name can be the start of a ledger's file name."""
    if _AGENT_NAME.fullmatch(agent) and agent.isprintable() and len(agent.encode()) <= _MAX_NAME_BYTES:
        return
    raise LoreError(
        f"{quoted(agent)} cannot be an agent's name.",
        field="agent",
        hint="Give a short one with no folder, as in `liam`.",
    )


def _warn_of_near_misses(state: State, agent: str | None, on_skip: OnSkip) -> None:
    """Tell `on_skip` of folders that could not be searched, and of a ledger with nearly the agent's name."""
    for pattern in AgentSettings.of(state.settings).ledgers:
        for path, _, is_match in globs.find(state.snapshot, pattern):
            if not is_match:
                on_skip(Skipped(path, None, "no ledger was looked for here: it is a link or cannot be read"))
    ledger_by_agent = {agent_of(file): file for file in AgentFiles.of(state).ledgers}
    if not agent or not ledger_by_agent:
        return
    # The ledger's file name may have been given in place of the agent's.
    # The number is how alike the two names must be, in per cent.
    similar_agent = nearest(agent.removesuffix(".jsonl").removesuffix("_memory"), ledger_by_agent, 75)
    if similar_agent:
        reason = f"not read, since it is not named {quoted(agent + LEDGER_SUFFIX)}. Is the name misspelled?"
        on_skip(Skipped(ledger_by_agent[similar_agent].path, None, reason))


def read_lines(state: State, ledger: File) -> Iterator[NumberedLine]:
    """Yield each line that is not blank, with its number. Raise `LoreError` if the file cannot be read."""
    first = next(state.records(ledger), None)
    # A fault that comes with no line's text is about the file as a whole.
    if first and first.faults and not first.text:
        fault = first.faults[0]
        raise LoreError(f"{ledger.path}: {fault.message}. {fault.hint}")
    with state.snapshot.open(ledger.path) as stream:
        yield from json.lines(stream)


def parse_entries(
    state: State, ledger: File, lines: Iterable[NumberedLine], on_skip: OnSkip
) -> Iterator[LedgerEntry]:
    """Yield the entry of each valid line, and tell `on_skip` of the other lines."""
    reader = state.config.reader(ledger.kind)
    for number, line in lines:
        entry = _parse_quickly(reader, number, line)
        if entry is None:
            record = reader.line(ledger.path, ledger.name, number, line)
            entry = entry_from(reader, record, on_skip)
        if entry is not None:
            yield entry


def _parse_quickly(reader: Reader, number: int, line: bytes) -> LedgerEntry | None:
    """Return a line's entry if the shipped schema surely accepts it, which spares building a `Record`."""
    if reader.schema is None or reader.schema is not reader.shipped:
        return None
    try:
        data = json.load_object(json.decode_line(line))
    except Malformed:
        return None
    if not reader.schema.surely_valid(data):
        return None
    time = instant(data["timestamp"])
    if time is None:
        return None
    return LedgerEntry(time, number, data, data)


def entry_from(reader: Reader, record: Record, on_skip: OnSkip) -> LedgerEntry | None:
    """Return a record's entry. If it is invalid or has no time, tell `on_skip` and return None."""
    reason = reason_to_distrust(record)
    if not reason and record.data:
        fields = binding_fields(reader, record, on_skip)
        time = instant(fields.get("timestamp", ""))
        if time:
            return LedgerEntry(time, record.line, record.data, fields)
    on_skip(Skipped(record.path, record.line, f"skipped: {reason or 'it has no `timestamp`'}"))
    return None


def binding_fields(reader: Reader, record: Record, on_skip: OnSkip) -> dict[str, Any]:
    """Return a record's fields that fit the shipped schema, even if the project's own does not declare them.

    `on_skip` is told of constraints that are left out for having another form.
    """
    shipped = reader.shipped
    if shipped is None or shipped is reader.schema:
        return record.fields
    fields: dict[str, Any] = valid_fields(record.data, [], shipped, shipped)
    for keys, form in _BINDING_FORMS.items():
        written = value_at(record.data, keys)
        if written in (ABSENT, None):
            continue
        kept = value_at(fields, keys)
        # `learnings` itself may lose fields that bind no one.
        is_partly_lost = keys != ("learnings",) and kept != written
        if kept is ABSENT or is_partly_lost:
            reason = f"`{dotted(keys)}` binds only as {form}, so what it holds in another form is left out"
            on_skip(Skipped(record.path, record.line, reason))
    return fields


def reports_folder(ledger_path: str) -> str:
    """Return the folder of a ledger's reports: beside a folder named `ledger`, and inside any other."""
    folder = parent(ledger_path)
    if base_name(folder) == "ledger":
        folder = parent(folder)
    return join(folder, "reports")


def prepare_path(root: Path, path: str) -> Path:
    """Create the folders above a path and return it in full. Raise `Refused` if any part of it is a link."""
    full_path = root
    for name in path.split("/"):
        full_path.mkdir(exist_ok=True)
        full_path /= name
        if full_path.is_symlink():
            link = full_path.relative_to(root).as_posix()
            raise Refused(f"{link} is a symbolic link, and lorelint writes nothing through one.")
    return full_path


def append_line(file: Path, line: bytes) -> None:
    """Append a line in place, ended as the file's first is, and wait until it is on the disk."""
    with open(os.open(file, _APPEND_FLAGS, 0o666), "r+b", buffering=0) as stream:
        ending = _line_ending(stream)
        old_size = stream.seek(0, os.SEEK_END)
        addition = _missing_ending(stream, old_size, ending) + line + ending
        written = 0
        try:
            while written < len(addition):
                written += stream.write(addition[written:])
            os.fsync(stream.fileno())
        except OSError:
            # A full disk: take back the half line, unless someone else has written since.
            if stream.seek(0, os.SEEK_END) == old_size + written:
                stream.truncate(old_size)
            raise
    # The file may be new, and then its name must reach the disk too.
    if old_size == 0:
        sync(file.parent)


def _line_ending(stream: FileIO) -> bytes:
    """Return the line ending that a file's first line has."""
    stream.seek(0)
    first_line = stream.read(_FIRST_LINE_BYTES).partition(b"\n")[0]
    if first_line.endswith(b"\r"):
        return b"\r\n"
    return b"\n"


def _missing_ending(stream: FileIO, size: int, ending: bytes) -> bytes:
    """Return what a file's last line lacks of its ending. A writer that was killed can leave it open."""
    stream.seek(max(size - 1, 0))
    last_byte = stream.read(1)
    if last_byte in (b"", b"\n"):
        return b""
    if last_byte == b"\r":
        return b"\n"
    return ending
