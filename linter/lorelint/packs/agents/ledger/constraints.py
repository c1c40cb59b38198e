"""What a ledger binds an agent to: the constraints in force, the checklist and the verdict on an action."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from lorelint.documents.phrases import folded, mentions
from lorelint.packs.agents.ledger.entries import constraint_key

LAST = 10
"""How many entries of each shape are in force."""

DO, DO_NOT = "MUST_DO", "MUST_NOT_DO"
_SESSIONS = 3
_DENIAL = r"(?:\b(?:not|cannot|never|no|without|avoid|not to)|n['’]t) "
_time = attrgetter("time")


class LedgerEntry(NamedTuple):
    """A sound line. `fields` is what can be relied on in `data`."""

    time: datetime
    line: int
    data: dict[str, Any]
    fields: dict[str, Any]

    @property
    def is_short(self) -> bool:
        return "learning" in self.data and "learnings" not in self.data

    @property
    def triggers(self) -> Mapping[str, object]:
        found: Mapping[str, object] = self.fields.get("learnings", {}).get("triggers", {})
        return found

    def phrases(self) -> Iterator[tuple[str, str]]:
        """Yield each constraint's text with all that may trip it: a ban's own words, and its triggers."""
        for text in self.texts(DO_NOT):
            yield text, constraint_key(text)
        yield from self.trigger_phrases()

    def trigger_phrases(self) -> Iterator[tuple[str, str]]:
        """Yield each constraint's text with each of its triggers."""
        for text, phrases in self.triggers.items():
            # No schema vouches for what an `x-` key holds.
            for phrase in phrases if isinstance(phrases, list) else ():
                if isinstance(phrase, str):
                    yield text, phrase

    def texts(self, name: str) -> Iterable[str]:
        """One of the lists under `learnings`."""
        return filter(None, self.fields.get("learnings", {}).get(name, ()))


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
        """What `lorelint ledger load` prints."""
        return {
            "constraints": {DO: list(self.must_do), DO_NOT: list(self.must_not_do)},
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


def _distinct(texts: Iterable[str]) -> dict[str, str]:
    """The first spelling of each text, under its key."""
    found: dict[str, str] = {}
    for text in texts:
        found.setdefault(constraint_key(text), text)
    return found


def _ranked(newest_first: Sequence[LedgerEntry]) -> dict[str, tuple[str, ...]]:
    placed: dict[str, tuple[str, str]] = {}
    repeats: Counter[tuple[str, str]] = Counter()
    for entry in newest_first:
        # Where one entry says both, the ban is the safer reading.
        for name in (DO_NOT, DO):
            for key, text in _distinct(entry.texts(name)).items():
                placed.setdefault(key, (name, text))
                repeats[name, key] += 1
    order = [placed[key] for key in sorted(placed, key=lambda key: -repeats[placed[key][0], key])]
    return {name: tuple(text for where, text in order if where == name) for name in (DO, DO_NOT)}


def in_force(entries: Iterable[LedgerEntry], last: int = LAST) -> Loaded:
    """What the newest `last` entries of each shape say. Of two with one time, the later is newer."""
    newest_first = sorted(entries, key=_time)[::-1]
    full = [entry for entry in newest_first if not entry.is_short]
    return _loaded(full[:last], [entry for entry in newest_first if entry.is_short][:last])


def _loaded(full: Sequence[LedgerEntry], short: Sequence[LedgerEntry]) -> Loaded:
    """What entries of the two shapes say, given the newest first."""
    constraints = _ranked(full)
    preferences: dict[str, Any] = {}
    for entry in reversed(full):
        preferences |= entry.fields.get("learnings", {}).get("boss_preferences", {})
    return Loaded(
        constraints[DO],
        constraints[DO_NOT],
        tuple(entry.data for entry in full[:_SESSIONS]),
        preferences,
        tuple(_distinct(text for entry in full for text in entry.texts("failure_patterns")).values()),
        tuple(entry.fields["learning"] for entry in short if "learning" in entry.fields),
    )


def checklist(loaded: Loaded) -> tuple[Item, ...]:
    def item(kind: str, text: str) -> Item:
        digest = hashlib.sha256(f"{kind} {constraint_key(text)}".encode(errors="surrogatepass"))
        return Item(digest.hexdigest()[:10], kind, text)

    lists = {DO: loaded.must_do, DO_NOT: loaded.must_not_do, "failure_pattern": loaded.failure_patterns}
    return tuple(item(kind, text) for kind, texts in lists.items() for text in texts)


def unmet(items: Sequence[Item], answers: Sequence[Mapping[str, Any]]) -> Iterator[Violation]:
    """The items that are not answered `true`, and any `false` for an item that has since left the list."""
    ids = {item.id for item in items}
    given: dict[str, list[object]] = {}
    denied = "the checklist's answer is false"
    for answer in answers:
        given.setdefault(name := str(answer.get("id")), []).append(answer.get("compliant"))
        if name not in ids and answer.get("compliant") is False:
            yield Violation(str(answer.get("text") or name), denied)
    for item in items:
        values = given.get(item.id, [None])
        if any(value is False for value in values):
            yield Violation(item.text, denied)
        elif not all(value is True for value in values):
            yield Violation(item.text, f"item {item.id} is unanswered: set its `compliant` to true or false")


def _repeats(heard: str, ban: str) -> bool:
    """Tell whether an action says a ban's words, and does not deny them.

    One word may be meant in any sense, so it counts only as the action's first.
    """
    if ban not in heard:
        return False
    if " " not in ban:
        first_word = heard.strip().partition(" ")[0]
        return first_word.startswith(ban) and mentions(first_word, ban)
    affirmed = re.sub(_DENIAL + re.escape(ban), ".", heard)
    return mentions(affirmed, ban)


def tripped_by(action: str, entries: Iterable[LedgerEntry]) -> dict[str, str]:
    """Return, under each constraint's key, a trigger that the action contains, or else the key itself."""
    heard = folded(action)
    tripped: dict[str, str] = {}
    for entry in entries:
        for key in map(constraint_key, entry.texts(DO_NOT)):
            if _repeats(heard, folded(key)):
                tripped.setdefault(key, key)
        for text, phrase in entry.trigger_phrases():
            if folded(phrase) in heard and mentions(heard, phrase):
                tripped[constraint_key(text)] = phrase
    return tripped


def banned(tripped: Mapping[str, str], entries: Iterable[LedgerEntry]) -> list[Violation]:
    """The tripped constraints that the newest entry to name them forbids."""
    newest: dict[str, tuple[datetime, str, str]] = {}
    for entry in entries:
        for name in (DO, DO_NOT):
            for key, text in _distinct(entry.texts(name)).items():
                if key in tripped and (key not in newest or entry.time >= newest[key][0]):
                    newest[key] = entry.time, name, text
    violations = []
    for key, (_, name, text) in newest.items():
        if name != DO_NOT:
            continue
        if tripped[key] == key:
            violations.append(Violation(text, "the action contains this ban word for word"))
        else:
            violations.append(Violation(text, f"the action contains the trigger `{tripped[key]}`"))
    return violations
