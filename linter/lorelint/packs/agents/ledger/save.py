"""Add an entry to an agent's ledger."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal, NamedTuple

from lorelint import packs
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
from lorelint.packs.agents.ledger.entries import (
    HASH_DIGITS_IN_ID,
    MUST_NOT_DO,
    REPEAT_WINDOW,
    LedgerEntry,
    constraint_key,
    content_hash,
    current_timestamp,
    session_id,
)
from lorelint.packs.agents.ledger.files import (
    agent_of,
    append_line,
    binding_fields,
    entry_from,
    find_ledger,
    prepare_path,
    read_lines,
)
from lorelint.packs.agents.ledger.reports import report_afterwards, write_owed_report
from lorelint.packs.agents.ledger.unit import Ledger, content_key, has_valid_content
from lorelint.packs.agents.settings import AgentSettings
from lorelint.records import globs
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.rules.ruleset import rules_of
from lorelint.sources.portability import objection
from lorelint.sources.snapshot import Entry, is_left_alone, join
from lorelint.wording import quoted

_SHAPE_HINT = 'A payload is `{"outcome": {…}, "learnings": {…}}`.'
_MAX_FAULTS_SHOWN = 5
_MAX_WORDS_SOUGHT = 20
_MAX_DAYS_APART = 3
"""How far apart the written dates of a repeat can be: a day for each offset, and one for `REPEAT_WINDOW`."""
# JSON may spell any letter or digit as an escape, which hides it from a search of the bytes.
_ESCAPED_ASCII = re.compile(rb"\\u00[2-7]")


@dataclass(frozen=True)
class Saved:
    """What became of a payload. For a `duplicate`, `session_id` is that of the entry that it repeats."""

    status: Literal["saved", "duplicate"]
    session_id: str | None


class _NewEntry(NamedTuple):
    """An entry that is ready to be appended, and its line."""

    entry: LedgerEntry
    line: bytes


@dataclass
class _History:
    """What a ledger already holds that bears on a new entry."""

    original: Record | None = None
    """The entry that the new one repeats. Once that is found, the rest is not gathered."""
    session_ids: set[str] = field(default_factory=set)
    ban_keys: set[str] = field(default_factory=set)


@checked
def ledger_save(
    root: StrPath,
    agent: str | None,
    payload: Mapping[str, Any] | str | bytes,
    *,
    at: str | None = None,
    on_skip: OnSkip = ignore,
) -> Saved:
    """Append `{"outcome": …, "learnings": …}`, given as a mapping or as JSON, and write its report.

    `at` is an RFC 3339 time, by default now. A repeat within 24 hours writes nothing. Raises `Refused`,
    naming the field, if the payload is at fault.
    """
    content = _parse_payload(payload)
    project = Project(root)
    state = project.state_with_ignored()
    ledger = find_ledger(project, state, agent, ignore) or _new_ledger(state, agent)
    # Validate before taking the lock, so that a refusal leaves no trace and waits for no one.
    _build_entry(state, ledger, content, at)
    with locked(project.root, "ledger"):
        state = project.state_with_ignored()
        write_owed_report(project.root, state, ledger, on_skip)
        entry, line = _build_entry(state, ledger, content, at)
        history = _read_history(state, ledger, entry, on_skip)
        if history.original:
            return Saved("duplicate", history.original.fields.get("session_id"))
        if entry.data["session_id"] in history.session_ids:
            free_id = _next_free_id(entry.data["session_id"], history.session_ids)
            entry, line = _build_entry(state, ledger, content, entry.data["timestamp"], free_id)
        with report_afterwards(project.root, ledger, entry.data, line, on_skip):
            append_line(prepare_path(project.root, ledger.path), line)
    for text in _triggers_without_a_ban(entry, history.ban_keys):
        reason = f"the triggers of {quoted(text)} do nothing until that text is saved as a `{MUST_NOT_DO}`"
        on_skip(Skipped(ledger.path, None, reason))
    return Saved("saved", entry.data["session_id"])


def _refusal(reason: str) -> Refused:
    return Refused(f"Nothing was saved: {reason}")


def _parse_payload(payload: Mapping[str, Any] | str | bytes) -> dict[str, Any]:
    """Return a payload as JSON data. Raise `Refused` if it is unreadable, or lacks one of its two parts."""
    if isinstance(payload, str | bytes) and not payload.strip():
        raise _refusal(f"the payload is empty. {_SHAPE_HINT}")
    try:
        if not isinstance(payload, str | bytes):
            payload = json.dumps(payload, default=_mapping_as_dict)
        if isinstance(payload, str):
            payload = payload.encode()
        content: dict[str, Any] = load_object(decode(payload))
        # This fails on what JSON can spell but no ledger can hold: a number too large, or half a character.
        json.dumps(content, ensure_ascii=False).encode()
    except Malformed as error:
        where = ""
        if error.span:
            where = f" at character {error.span[0] + 1}"
        message = error.message.replace("this file", "it")
        raise _refusal(f"the payload cannot be read{where}: {message}. {error.hint}") from None
    except (TypeError, ValueError, RecursionError):
        raise _refusal("the payload holds something that JSON in UTF-8 cannot, such as `1e999`.") from None
    for name in ("outcome", "learnings"):
        if name not in content:
            raise _refusal(f"`{name}` is missing. {_SHAPE_HINT}")
    return content


def _mapping_as_dict(value: object) -> dict[str, Any]:
    """Convert a value that `json` does not know: any mapping will do, and all else is refused."""
    if not isinstance(value, Mapping):
        type_name = type(value).__name__
        raise _refusal(f"the payload holds a `{type_name}`, which JSON cannot. Give text or a list.")
    return dict(value)


def _new_ledger(state: State, agent: str | None) -> File:
    """Return the file for an agent's first entry. Refuse one that no command would find again."""
    if agent is None:
        raise LoreError("There is no ledger yet, so name the agent, as in `lorelint ledger save liam …`.")
    name = agent + LEDGER_SUFFIX
    if not state.settings.allows_world:
        raise _refusal(
            f"a new ledger goes in the world folder, and `world = false` in {state.settings.file} says that "
            f"there is none. Make an empty `{name}` where the `ledgers` setting matches it."
        )
    path = join(state.settings.world, f"memory/ledger/{name}")
    patterns = AgentSettings.of(state.settings).ledgers
    is_matched = any(globs.matches(pattern, path) for pattern in patterns)
    if is_left_alone(name) or not is_matched:
        raise _refusal(
            f"a new ledger goes at {path}, which the `ledgers` setting does not match. "
            f"Add that folder to `ledgers`, or make an empty `{name}` where it does match."
        )
    reason = objection(name)
    if reason:
        raise _refusal(f"the ledger would be {quoted(name)}, and {reason}. Give the agent another name.")
    for other in AgentFiles.of(state).ledgers:
        is_its_file_name = agent in (other.name, other.name.removesuffix(".jsonl"))
        if is_its_file_name and agent != agent_of(other):
            raise LoreError(f"To add to {other.path}, name its agent, {quoted(agent_of(other))}.")
        if other.name.casefold() == name.casefold():
            raise _refusal(f"{other.path} has this name but for letter case, which Windows and macOS ignore.")
    return File(path, name, LEDGER, Entry.FILE)


def _build_entry(
    state: State, ledger: File, content: dict[str, Any], timestamp: str | None, session: str | None = None
) -> _NewEntry:
    """Add an id, a hash and a time to a payload. Raise `Refused` if `check` would object to that line."""
    if ledger.entry is not Entry.FILE:
        raise _refusal(f"{ledger.path} is {ledger.entry.value}, and lorelint writes only to plain files.")
    if timestamp is None:
        timestamp = current_timestamp()
    digest = content_hash(content["outcome"], content["learnings"])
    added = {
        "session_id": session or session_id(timestamp, digest),
        "content_hash": digest,
        "timestamp": timestamp,
    }
    for name in added:
        if name in content:
            raise _refusal(f"`{name}` is added on saving. Leave it out of the payload.")
    data = added | content
    line = json.dumps(data, ensure_ascii=False).encode()
    reader = state.config.reader(ledger.kind)
    record = reader.line(ledger.path, ledger.name, 1, line)
    # Even an unknown field is refused: a misspelled `MUST_DO` would bind no one, and stay for good.
    faults = record.faults or _rule_errors(state, ledger, record)
    time = instant(timestamp)
    if faults or time is None:
        reasons = [f"{described(fault)}. {fault.hint}" for fault in faults[:_MAX_FAULTS_SHOWN]]
        raise _refusal(" Also, ".join(reasons))
    return _NewEntry(LedgerEntry(time, 1, data, binding_fields(reader, record, ignore)), line)


def _rule_errors(state: State, ledger: File, record: Record) -> list[Fault]:
    """Return the errors that the rules find in one entry, without regard to the ledger's others."""
    unit = Ledger(state, ledger.path, [ledger])
    # With this cached property set, the file is not read and no entry counts as a repeat.
    unit.repeats = {}
    # Before its first ledger is written, a project may not use this pack yet.
    rules = rules_of(state, [packs.load("agents")])
    errors = []
    for hit in hits_in([record], unit, rules):
        if rules.severity(hit.rule.name) is Severity.ERROR:
            errors.append(
                Fault(hit.rule.name, hit.problem.place, hit.problem.message, hit.problem.hint or "")
            )
    return errors


class _LineFilter:
    """Tells from its bytes whether a line may bear on a new entry, which spares parsing most of a ledger."""

    def __init__(self, new: LedgerEntry) -> None:
        self._needs_every_ban = bool(_triggers_without_a_ban(new, set()))
        self._id_prefix = new.data["session_id"][:-HASH_DIGITS_IN_ID].encode()
        self._words = _plain_words(new)[:_MAX_WORDS_SOUGHT]
        self._dates = _dates_around(new.time.date())

    def may_matter(self, line: bytes) -> bool:
        """Tell whether a line may be repeated by the new entry, take its id, or hold a ban that it needs."""
        if self._needs_every_ban or self._id_prefix in line or _ESCAPED_ASCII.search(line):
            return True
        if not line.endswith(b"}"):
            return True  # An interrupted save may have cut it short, and the user is warned of that.
        for word in self._words:
            if word not in line:
                return False
        return any(day in line for day in self._dates)


def _plain_words(entry: LedgerEntry) -> list[bytes]:
    """Return words from an entry's lists of learnings that any repeat of it spells in the same bytes."""
    learnings = entry.data["learnings"]
    if not isinstance(learnings, dict):
        return []
    words = set()
    for items in learnings.values():
        if not isinstance(items, list):
            continue
        for item in items:
            if isinstance(item, str):
                # No Unicode normal form respells these characters.
                words.update(re.findall("[a-z0-9]+", composed(item)))
    return [word.encode() for word in sorted(words)]


def _dates_around(day: date) -> list[bytes]:
    """Return each date, as a timestamp spells it, that an entry repeated on a day may have."""
    first = max(day.toordinal() - _MAX_DAYS_APART, date.min.toordinal())
    last = min(day.toordinal() + _MAX_DAYS_APART, date.max.toordinal())
    return [date.fromordinal(ordinal).isoformat().encode() for ordinal in range(first, last + 1)]


def _read_history(state: State, ledger: File, new: LedgerEntry, on_skip: OnSkip) -> _History:
    """Look through a ledger for an entry that `new` repeats, and gather the ids and bans that bear on it."""
    history = _History()
    if state.entry(ledger.path) is not Entry.FILE:
        return history
    reader = state.config.reader(ledger.kind)
    new_content = content_key(new.data)
    line_filter = _LineFilter(new)
    for number, line in read_lines(state, ledger):
        if not line_filter.may_matter(line):
            continue
        record = reader.line(ledger.path, ledger.name, number, line)
        entry = entry_from(reader, record, on_skip)
        if entry:
            history.ban_keys.update(constraint_key(ban) for ban in entry.texts(MUST_NOT_DO))
        # As in `duplicate-entry`, a line with a fault elsewhere still counts.
        time = entry.time if entry else instant(record.fields.get("timestamp", ""))
        is_within_a_day = time is not None and abs(time - new.time) < REPEAT_WINDOW
        if is_within_a_day and has_valid_content(record) and content_key(record.data or {}) == new_content:
            history.original = record
            break
        history.session_ids.add(record.fields.get("session_id", ""))
    return history


def _next_free_id(session: str, taken: set[str]) -> str:
    """Count up the hash at the end of a session id until the id is not taken."""
    prefix = session[:-HASH_DIGITS_IN_ID]
    number = int(session[-HASH_DIGITS_IN_ID:], 16)
    while session in taken:
        number = (number + 1) % 16**HASH_DIGITS_IN_ID
        session = f"{prefix}{number:0{HASH_DIGITS_IN_ID}x}"
    return session


def _triggers_without_a_ban(entry: LedgerEntry, earlier_ban_keys: set[str]) -> list[str]:
    """Return the texts for which an entry has triggers, but which no entry bans."""
    ban_keys = earlier_ban_keys | {constraint_key(ban) for ban in entry.texts(MUST_NOT_DO)}
    unbanned = {}
    for text, phrases in entry.learnings.get("triggers", {}).items():
        if phrases and constraint_key(text) not in ban_keys:
            unbanned[constraint_key(text)] = text
    return list(unbanned.values())
