"""Adds an entry to an agent's ledger."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from itertools import count
from typing import Any, Literal, NamedTuple

from lorelint.actions.arguments import checked
from lorelint.actions.skipped import OnSkip, Skipped, described, ignore
from lorelint.documents.json import load_object
from lorelint.documents.text import Malformed, composed, decode
from lorelint.documents.timestamps import instant
from lorelint.engine.checking.lint import hits_in
from lorelint.engine.local_files import locked
from lorelint.engine.project import Project, StrPath
from lorelint.model import Fault, LoreError, Refused, Severity
from lorelint.packs.agents.content import LEDGER_SUFFIX, AgentFiles
from lorelint.packs.agents.kinds import LEDGER
from lorelint.packs.agents.ledger.constraints import DO_NOT, LedgerEntry
from lorelint.packs.agents.ledger.entries import REPEAT_WINDOW, constraint_key, content_hash, now, session_id
from lorelint.packs.agents.ledger.files import (
    agent_of,
    append_line,
    binding_fields,
    entry_of,
    find_ledger,
    made_way,
    raw_lines,
)
from lorelint.packs.agents.ledger.reports import reported, write_owed_report
from lorelint.packs.agents.ledger.unit import Ledger, content_key, has_sound_content
from lorelint.packs.agents.settings import AgentSettings
from lorelint.records import globs
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.rules.ruleset import rules_of
from lorelint.sources import snapshot
from lorelint.sources.portability import objection
from lorelint.sources.snapshot import is_left_alone
from lorelint.wording import quoted

_CONTENT = ("outcome", "learnings")
_SHAPE = 'A payload is `{"outcome": {…}, "learnings": {…}}`.'
_MOST_TOLD = 5
_MOST_WORDS = 20
# Two offsets and the repeat window, each of a day at most.
_DAYS_APART = 3
_ESCAPED_ASCII = re.compile(rb"\\u00[2-7]")


@dataclass(frozen=True)
class Saved:
    """What became of a payload. For a `duplicate`, `session_id` is that of the entry that it repeats."""

    status: Literal["saved", "duplicate"]
    session_id: str | None


class _Past(NamedTuple):
    """What a ledger already holds that bears on a new entry."""

    repeated: Record | None
    sessions_that_second: set[str]
    idle_triggers: list[str]


@checked
def ledger_save(
    root: StrPath,
    agent: str | None,
    payload: Mapping[str, Any] | str | bytes,
    *,
    at: str | None = None,
    on_skip: OnSkip = ignore,
) -> Saved:
    """Appends `{"outcome": …, "learnings": …}`, given as a mapping or as JSON, and writes its report.

    `at` is an RFC 3339 time, by default now. A repeat within 24 hours writes nothing. Raises `Refused`,
    naming the field, if the payload is at fault.
    """
    content, project = _parsed(payload), Project(root)
    state = project.state_with_ignored()
    # Judged before the lock is taken, so that a refusal leaves no trace and waits for no one.
    file = find_ledger(project, state, agent, ignore) or _first_ledger(state, agent)
    _checked(state, file, content, now() if at is None else at)
    with locked(project.root, "ledger"):
        state = project.state_with_ignored()
        write_owed_report(project.root, state, file, on_skip)
        new, line = _checked(state, file, content, now() if at is None else at)
        past = _past(state, file, new, on_skip)
        if past.repeated:
            return Saved("duplicate", past.repeated.fields.get("session_id"))
        if new.data["session_id"] in past.sessions_that_second:
            other = _free_id(new.data["session_id"], past.sessions_that_second)
            new, line = _checked(state, file, content, new.data["timestamp"], other)
        with reported(project.root, file, new.data, line, on_skip):
            append_line(made_way(project.root, file.path), line)
    for text in past.idle_triggers:
        reason = f"the triggers of {quoted(text)} do nothing until that text is saved as a `{DO_NOT}`"
        on_skip(Skipped(file.path, None, reason))
    return Saved("saved", new.data["session_id"])


def _refusal(why: str) -> Refused:
    return Refused(f"Nothing was saved: {why}")


def _as_dict(value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise _refusal(
            f"the payload holds a `{type(value).__name__}`, which JSON cannot. Give text or a list."
        )
    return dict(value)


def _parsed(payload: Mapping[str, Any] | str | bytes) -> dict[str, Any]:
    if isinstance(payload, str | bytes) and not payload.strip():
        raise _refusal(f"the payload is empty. {_SHAPE}")
    try:
        if not isinstance(payload, str | bytes):
            payload = json.dumps(payload, default=_as_dict)
        content: dict[str, Any] = load_object(
            decode(payload if isinstance(payload, bytes) else payload.encode())
        )
        # What JSON can spell but no ledger can hold: a number too large, or half a character.
        json.dumps(content, ensure_ascii=False).encode()
    except Malformed as error:
        where = f" at character {error.span[0] + 1}" if error.span else ""
        message = error.message.replace("this file", "it")
        raise _refusal(f"the payload cannot be read{where}: {message}. {error.hint}") from None
    except (TypeError, ValueError, RecursionError):
        raise _refusal("the payload holds something that JSON in UTF-8 cannot, such as `1e999`.") from None
    for name in _CONTENT:
        if name not in content:
            raise _refusal(f"`{name}` is missing. {_SHAPE}")
    return content


def _first_ledger(state: State, agent: str | None) -> File:
    if agent is None:
        raise LoreError("There is no ledger yet, so name the agent, as in `lorelint ledger save liam …`.")
    name = agent + LEDGER_SUFFIX
    path = snapshot.join(state.settings.world, f"memory/ledger/{name}")
    if is_left_alone(name) or not any(
        globs.matches(pattern, path) for pattern in AgentSettings.of(state.settings).ledgers
    ):
        raise _refusal(
            f"a new ledger goes at {path}, which the `ledgers` setting does not match. "
            f"Add that folder to `ledgers`, or make an empty `{name}` where it does match."
        )
    if reason := objection(name):
        raise _refusal(f"the ledger would be {quoted(name)}, and {reason}. Give the agent another name.")
    for other in AgentFiles.of(state).ledgers:
        if agent in (other.name, other.name.removesuffix(".jsonl")) and agent != agent_of(other):
            raise LoreError(f"To add to {other.path}, name its agent, {quoted(agent_of(other))}.")
        if other.name.casefold() == name.casefold():
            raise _refusal(f"{other.path} has this name but for letter case, which Windows and macOS ignore.")
    return File(path, name, LEDGER, snapshot.Entry.FILE)


def _checked(
    state: State, file: File, content: dict[str, Any], timestamp: str, session: str | None = None
) -> tuple[LedgerEntry, bytes]:
    """The whole entry and its line, once `check` has nothing against that line on its own."""
    if file.entry is not snapshot.Entry.FILE:
        raise _refusal(f"{file.path} is {file.entry.value}, and lorelint writes only to plain files.")
    digest = content_hash(*(content[name] for name in _CONTENT))
    added = {"session_id": session or session_id(timestamp, digest), "content_hash": digest}
    added["timestamp"] = timestamp
    for name in added.keys() & content.keys():
        raise _refusal(f"`{name}` is added on saving. Leave it out of the payload.")
    line = json.dumps(added | content, ensure_ascii=False).encode()
    reader = state.config.reader(file.kind)
    record = reader.line(file.path, file.name, 1, line)
    # Even an unknown field is refused: a misspelled `MUST_DO` would bind no one, and stay for good.
    faults = record.faults or _broken_rules(state, file, record)
    time = instant(timestamp)
    if faults or time is None:
        raise _refusal(" Also, ".join(f"{described(fault)}. {fault.hint}" for fault in faults[:_MOST_TOLD]))
    return LedgerEntry(time, 1, added | content, binding_fields(reader, record, ignore)), line


def _broken_rules(state: State, file: File, record: Record) -> list[Fault]:
    alone = Ledger(state, file.path, [file])
    alone.repeats, rules = {}, rules_of(state.config)
    return [
        Fault(rule.name, problem.place, problem.message, problem.hint or "")
        for rule, _, problem in hits_in([record], alone, rules)
        if rules.severity(rule.name) is Severity.ERROR
    ]


def _gist(data: Mapping[str, Any]) -> set[str]:
    """Equal for entries that have the same content, and far quicker to work out than their hash."""
    learnings = data.get("learnings")
    lists = learnings.values() if isinstance(learnings, dict) else ()
    return {composed(text) for items in lists if type(items) is list for text in items if type(text) is str}


def _sieve(new: LedgerEntry) -> Callable[[bytes], bool]:
    """Tells from its bytes whether a line may have the new entry's content or its second, or is torn."""
    second, day = new.data["session_id"][:-8].encode(), new.time.toordinal()
    near = range(max(day - _DAYS_APART, 1), min(day + _DAYS_APART, date.max.toordinal()) + 1)
    days = re.compile("|".join(date.fromordinal(other).isoformat() for other in near).encode())
    # No Unicode normal form respells these characters.
    words = sorted({word.encode() for text in _gist(new.data) for word in re.findall("[a-z0-9]+", text)})

    def may_matter(line: bytes) -> bool:
        if second in line or not line.endswith(b"}") or _ESCAPED_ASCII.search(line):
            return True
        return all(map(line.__contains__, words[:_MOST_WORDS])) and days.search(line) is not None

    return may_matter


def _past(state: State, file: File, new: LedgerEntry, on_skip: OnSkip) -> _Past:
    key, gist, second = content_key(new.data), _gist(new.data), new.data["session_id"][:-8]
    idle = {constraint_key(text): text for text, phrases in new.triggers.items() if phrases}
    for text in new.texts(DO_NOT):
        idle.pop(constraint_key(text), None)
    sessions, may_matter, reader = set(), _sieve(new), state.config.reader(file.kind)
    for number, line in raw_lines(state, file) if state.entry(file.path) is snapshot.Entry.FILE else ():
        if not idle and not may_matter(line):
            continue
        record = reader.line(file.path, file.name, number, line)
        entry = entry_of(reader, record, on_skip)
        # As in `duplicate-entry`, a line with a fault elsewhere still counts.
        time = entry.time if entry else instant(record.fields.get("timestamp", ""))
        is_near = time is not None and abs(time - new.time) < REPEAT_WINDOW
        data = record.data or {}
        if is_near and _gist(data) == gist and has_sound_content(record) and content_key(data) == key:
            return _Past(record, set(), [])
        if (session := record.fields.get("session_id", "")).startswith(second):
            sessions.add(session)
        for text in entry.texts(DO_NOT) if idle and entry else ():
            idle.pop(constraint_key(text), None)
    return _Past(None, sessions, list(idle.values()))


def _free_id(session: str, taken: set[str]) -> str:
    others = (f"{session[:-8]}{number % 16**8:08x}" for number in count(int(session[-8:], 16)))
    return next(other for other in others if other not in taken)
