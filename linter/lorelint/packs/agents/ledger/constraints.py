"""What a ledger binds an agent to: the constraints in force, the checklist and the verdict on an action."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

from lorelint.documents.phrases import folded, mentions
from lorelint.packs.agents.ledger.entries import MUST_DO, MUST_NOT_DO, LedgerEntry, constraint_key

ENTRIES_IN_FORCE = 10
"""How many of the newest entries of each shape are in force."""

_RECENT_SESSIONS = 3
# Words after which a ban's text is denied, as in "I will not" or "won't".
_DENIAL = r"(?:\b(?:not|cannot|never|no|without|avoid|not to)|n['’]t) "
_ANSWERED_FALSE = "the checklist's answer is false"


@dataclass(frozen=True)
class Loaded:
    """What an agent should know at the start of its work.

    `must_do` and `must_not_do` run from the most often repeated. `sessions` (whole entries),
    `failure_patterns` and `learnings` (the short entries' texts) run from the newest.
    """

    must_do: tuple[str, ...]
    must_not_do: tuple[str, ...]
    sessions: tuple[Mapping[str, Any], ...]
    boss_preferences: Mapping[str, Any]
    failure_patterns: tuple[str, ...]
    learnings: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        """Return the data that `lorelint ledger load` prints."""
        return {
            "constraints": {MUST_DO: list(self.must_do), MUST_NOT_DO: list(self.must_not_do)},
            "recent_context": {
                "last_3_sessions": list(self.sessions),
                "boss_preferences": dict(self.boss_preferences),
                "failure_patterns": list(self.failure_patterns),
                "learnings": list(self.learnings),
            },
        }


@dataclass(frozen=True)
class Item:
    """A line of the checklist. Its `id` depends only on its kind and text, so it outlives other saves."""

    id: str
    kind: str
    text: str
    compliant: bool | None = None


@dataclass(frozen=True)
class Violation:
    """A constraint or failure pattern, and why it stands in the way."""

    text: str
    why: str


@dataclass(frozen=True)
class Verdict:
    """`revise` if there is any violation, and otherwise `proceed`."""

    decision: Literal["proceed", "revise"]
    violations: tuple[Violation, ...]


class _Constraint(NamedTuple):
    """A constraint as one entry states it. `kind` is `MUST_DO` or `MUST_NOT_DO`."""

    kind: str
    text: str
    time: datetime


def _distinct(texts: Iterable[str]) -> dict[str, str]:
    """Map the `constraint_key` of each text to its first spelling."""
    spellings: dict[str, str] = {}
    for text in texts:
        spellings.setdefault(constraint_key(text), text)
    return spellings


def in_force(entries: Iterable[LedgerEntry], last: int = ENTRIES_IN_FORCE) -> Loaded:
    """Combine the newest `last` entries of each shape. Of two with one time, the later line is newer."""
    newest_first = sorted(entries, key=lambda entry: entry.time)
    newest_first.reverse()
    full = [entry for entry in newest_first if not entry.is_short][:last]
    short = [entry for entry in newest_first if entry.is_short][:last]

    preferences: dict[str, Any] = {}
    # Oldest first, so that a newer preference replaces an older one.
    for entry in reversed(full):
        preferences |= entry.learnings.get("boss_preferences", {})
    failure_patterns: list[str] = []
    for entry in full:
        failure_patterns += entry.texts("failure_patterns")
    constraints = _most_repeated_first(full)
    return Loaded(
        must_do=tuple(constraint.text for constraint in constraints if constraint.kind == MUST_DO),
        must_not_do=tuple(constraint.text for constraint in constraints if constraint.kind == MUST_NOT_DO),
        sessions=tuple(entry.data for entry in full[:_RECENT_SESSIONS]),
        boss_preferences=preferences,
        failure_patterns=tuple(_distinct(failure_patterns).values()),
        learnings=tuple(entry.fields["learning"] for entry in short if "learning" in entry.fields),
    )


def _most_repeated_first(newest_first: Sequence[LedgerEntry]) -> list[_Constraint]:
    """Return each constraint as its newest entry states it, ordered by how many entries agree."""
    newest: dict[str, _Constraint] = {}
    counts: Counter[tuple[str, str]] = Counter()
    for entry in newest_first:
        # Where one entry says both, the ban is the safer reading.
        for kind in (MUST_NOT_DO, MUST_DO):
            for key, text in _distinct(entry.texts(kind)).items():
                newest.setdefault(key, _Constraint(kind, text, entry.time))
                counts[kind, key] += 1
    keys = sorted(newest, key=lambda key: counts[newest[key].kind, key], reverse=True)
    return [newest[key] for key in keys]


def checklist(loaded: Loaded) -> tuple[Item, ...]:
    """Return an unanswered item for each constraint and failure pattern."""
    texts_by_kind = {
        MUST_DO: loaded.must_do,
        MUST_NOT_DO: loaded.must_not_do,
        "failure_pattern": loaded.failure_patterns,
    }
    items = []
    for kind, texts in texts_by_kind.items():
        for text in texts:
            identity = f"{kind} {constraint_key(text)}".encode(errors="surrogatepass")
            items.append(Item(hashlib.sha256(identity).hexdigest()[:10], kind, text))
    return tuple(items)


def checklist_violations(items: Sequence[Item], answers: Sequence[Mapping[str, Any]]) -> Iterator[Violation]:
    """Yield each item that is not answered `true`, and any `false` for one that has since left the list."""
    item_ids = {item.id for item in items}
    values_by_id: dict[str, list[object]] = {}
    for answer in answers:
        answer_id = str(answer.get("id"))
        values_by_id.setdefault(answer_id, []).append(answer.get("compliant"))
        if answer_id not in item_ids and answer.get("compliant") is False:
            yield Violation(str(answer.get("text") or answer_id), _ANSWERED_FALSE)
    for item in items:
        # An item that was left out counts as unanswered.
        values = values_by_id.get(item.id, [None])
        if any(value is False for value in values):
            yield Violation(item.text, _ANSWERED_FALSE)
        elif not all(value is True for value in values):
            yield Violation(item.text, f"item {item.id} is unanswered: set its `compliant` to true or false")


def triggered_by(action: str, entries: Iterable[LedgerEntry]) -> dict[str, str]:
    """Map the key of each constraint that an action triggers to the phrase that did it.

    The phrase is the key itself where the action holds a ban's own words.
    """
    folded_action = folded(action)
    triggered: dict[str, str] = {}
    for entry in entries:
        for ban in entry.texts(MUST_NOT_DO):
            key = constraint_key(ban)
            if _states_ban(folded_action, folded(key)):
                triggered.setdefault(key, key)
        for constraint, phrase in entry.triggers():
            if mentions(folded_action, phrase):
                triggered[constraint_key(constraint)] = phrase
    return triggered


def _states_ban(folded_action: str, ban: str) -> bool:
    """Return whether an action holds a ban's words, and does not deny them.

    One word may be meant in any sense, so it counts only as the action's first.
    """
    if ban not in folded_action:
        return False
    if " " not in ban:
        first_word = folded_action.strip().partition(" ")[0]
        return first_word.startswith(ban) and mentions(first_word, ban)
    # The full stop keeps the words on either side from joining into the ban.
    without_denials = re.sub(_DENIAL + re.escape(ban), ".", folded_action)
    return mentions(without_denials, ban)


def ban_violations(triggered: Mapping[str, str], entries: Iterable[LedgerEntry]) -> list[Violation]:
    """Return a violation for each triggered constraint that is a ban in the newest entry that states it."""
    newest: dict[str, _Constraint] = {}
    for entry in entries:
        # Bans come last, so that they win where one entry says both.
        for kind in (MUST_DO, MUST_NOT_DO):
            for key, text in _distinct(entry.texts(kind)).items():
                if key not in triggered:
                    continue
                if key not in newest or entry.time >= newest[key].time:
                    newest[key] = _Constraint(kind, text, entry.time)
    violations = []
    for key, constraint in newest.items():
        if constraint.kind != MUST_NOT_DO:
            continue
        if triggered[key] == key:
            why = "the action contains this ban word for word"
        else:
            why = f"the action contains the trigger `{triggered[key]}`"
        violations.append(Violation(constraint.text, why))
    return violations
