"""Finds an agent's ledger, reads its entries, and adds to it and to the files beside it."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from lorelint.actions.skipped import OnSkip, Skipped, breakage
from lorelint.documents import json
from lorelint.documents.text import Malformed, composed
from lorelint.documents.timestamps import instant
from lorelint.documents.values import ABSENT, value_at
from lorelint.engine.local_files import sync
from lorelint.engine.project import Project
from lorelint.model import LoreError, Refused, dotted
from lorelint.packs.agents.content import LEDGER_SUFFIX, AgentFiles
from lorelint.packs.agents.ledger.constraints import DO, DO_NOT, LedgerEntry
from lorelint.packs.agents.settings import AgentSettings
from lorelint.records import globs
from lorelint.records.read import Reader
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.records.valid_fields import valid_fields
from lorelint.sources.snapshot import base_name, join, parent
from lorelint.wording import choices, nearest, quoted

_NAME = re.compile(r'(?![.~\s])[^/\\:*?"<>|]+')
_LONGEST_NAME = 200
_APPEND = os.O_RDWR | os.O_APPEND | os.O_CREAT
_APPEND |= sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
_BINDING = {
    ("learnings",): "a group of fields",
    ("learnings", DO): "a list of texts",
    ("learnings", DO_NOT): "a list of texts",
    ("learnings", "triggers"): "a list of phrases for each ban",
}
Line = tuple[int, bytes]


def agent_of(file: File) -> str:
    return file.name.removesuffix(LEDGER_SUFFIX).removesuffix(".jsonl")


def find_ledger(project: Project, state: State, agent: str | None, on_skip: OnSkip) -> File | None:
    """The agent's ledger, or with no agent the only one. None if there is none yet."""
    found = AgentFiles.of(state).ledgers
    if agent is not None:
        if not (_NAME.fullmatch(agent) and agent.isprintable() and len(agent.encode()) <= _LONGEST_NAME):
            raise LoreError(
                f"{quoted(agent)} cannot be an agent's name.",
                field="agent",
                hint="Give a short one with no folder, as in `liam`.",
            )
        found = [file for file in found if composed(file.name) == composed(agent + LEDGER_SUFFIX)]
    if len(found) > 1:
        found = [file for file in AgentFiles.of(project.state()).ledgers if file in found] or found
    if len(found) > 1 and agent is None:
        agents = sorted({agent_of(file) for file in found})
        raise LoreError(f"There are several ledgers, so name the agent: {choices(agents[:20])}.")
    if len(found) > 1:
        paths = choices((file.path for file in found), "and")
        raise LoreError(
            f"{paths} are both the ledger of {quoted(agent)}. Narrow the `ledgers` setting to one."
        )
    if not found:
        _tell_of_near_misses(state, agent, on_skip)
    return found[0] if found else None


def _tell_of_near_misses(state: State, agent: str | None, on_skip: OnSkip) -> None:
    for pattern in AgentSettings.of(state.settings).ledgers:
        for path, _, is_match in globs.find(state.snapshot, pattern):
            if not is_match:
                on_skip(Skipped(path, None, "no ledger was looked for here: it is a link or cannot be read"))
    others = {agent_of(file): file for file in AgentFiles.of(state).ledgers}
    if (
        agent
        and others
        and (close := nearest(agent.removesuffix(".jsonl").removesuffix("_memory"), others, 75))
    ):
        reason = f"not read, since it is not named {quoted(agent + LEDGER_SUFFIX)}. Is the name misspelled?"
        on_skip(Skipped(others[close].path, None, reason))


def raw_lines(state: State, file: File) -> Iterator[Line]:
    """Each line that is not blank, with its number. A ledger that cannot be read at all is an error."""
    first = next(state.records(file), None)
    if first and first.faults and not first.text:
        raise LoreError(f"{file.path}: {first.faults[0].message}. {first.faults[0].hint}")
    with state.snapshot.open(file.path) as stream:
        yield from json.lines(stream)


def binding_fields(reader: Reader, record: Record, on_skip: OnSkip) -> dict[str, Any]:
    """A sound line's fields that have their usual form, whether or not a project's schema declares them."""
    if (shipped := reader.shipped) is None or shipped is reader.schema:
        return record.fields
    fields: dict[str, Any] = valid_fields(record.data, [], shipped, shipped)
    for keys, form in _BINDING.items():
        written, kept = value_at(record.data, keys), value_at(fields, keys)
        if written not in (ABSENT, None) and (kept is ABSENT or (keys[1:] and kept != written)):
            reason = f"`{dotted(keys)}` binds only as {form}, so what it holds in another form is left out"
            on_skip(Skipped(record.path, record.line, reason))
    return fields


def entry_of(reader: Reader, record: Record, on_skip: OnSkip) -> LedgerEntry | None:
    """A line's entry, if it is sound."""
    reason = breakage(record)
    fields = {} if reason or not record.data else binding_fields(reader, record, on_skip)
    if record.data and (time := instant(fields.get("timestamp", ""))):
        return LedgerEntry(time, record.line, record.data, fields)
    on_skip(Skipped(record.path, record.line, f"skipped: {reason or 'it has no `timestamp`'}"))
    return None


def entries(
    state: State, file: File, on_skip: OnSkip, sieve: Callable[[bytes], bool] | None = None
) -> Iterator[LedgerEntry]:
    """The sound entries, in the order of their lines. With a `sieve`, only of the lines that it passes."""
    lines = raw_lines(state, file)
    return entries_in(state, file, (each for each in lines if sieve(each[1])) if sieve else lines, on_skip)


def entries_in(state: State, file: File, lines: Iterable[Line], on_skip: OnSkip) -> Iterator[LedgerEntry]:
    reader = state.config.reader(file.kind)
    shipped = reader.schema if reader.schema is reader.shipped else None
    for number, line in lines:
        # Nearly every line is sound, and needs no record of where its faults are.
        try:
            data = json.load_object(json.decode_line(line))
        except Malformed:
            data = None
        if shipped and shipped.surely_valid(data) and (time := instant(data["timestamp"])):
            yield LedgerEntry(time, number, data, data)
        elif entry := entry_of(reader, reader.line(file.path, file.name, number, line), on_skip):
            yield entry


def reports_folder(ledger_path: str) -> str:
    """Beside a folder named `ledger`, and inside any other."""
    folder = parent(ledger_path)
    return join(parent(folder) if base_name(folder) == "ledger" else folder, "reports")


def made_way(root: Path, path: str) -> Path:
    """Where to write a file, with its folders made. Refuses a way that leads through a link."""
    place = root
    for name in path.split("/"):
        place.mkdir(exist_ok=True)
        place /= name
        if place.is_symlink():
            link = place.relative_to(root).as_posix()
            raise Refused(f"{link} is a symbolic link, and lorelint writes nothing through one.")
    return place


def append_line(file: Path, line: bytes) -> None:
    """Adds a line in place, ended as the file's first is, and waits until it is on the disk."""
    with open(os.open(file, _APPEND, 0o666), "r+b", buffering=0) as stream:
        stream.seek(0)
        ending = b"\r\n" if stream.read(1 << 16).partition(b"\n")[0].endswith(b"\r") else b"\n"
        size = stream.seek(0, os.SEEK_END)
        stream.seek(max(size - 1, 0))
        # A writer that was killed leaves a line with no end, which must not run into this one.
        whole = {b"": b"", b"\n": b"", b"\r": b"\n"}.get(stream.read(1), ending) + line + ending
        written = 0
        try:
            while written < len(whole):
                written += stream.write(whole[written:])
            os.fsync(stream.fileno())
        except OSError:
            # A full disk: take back the half line, unless someone else has written since.
            if stream.seek(0, os.SEEK_END) == size + written:
                stream.truncate(size)
            raise
    if not size:
        sync(file.parent)
