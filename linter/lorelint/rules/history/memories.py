"""Published memories."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from lorelint.changes.change import Change
from lorelint.changes.differences import Difference, Leeway, differences, is_same, is_same_markdown
from lorelint.changes.matching import Matching
from lorelint.changes.repairs import is_misdated, leeway
from lorelint.changes.versions import Versions, body, legible, lost_sentences
from lorelint.documents.values import ABSENT
from lorelint.lore.fading import added
from lorelint.lore.prose import meaning, visible
from lorelint.model import KeyPath, Place, Severity
from lorelint.records.record import File, Record
from lorelint.rules.history import messages
from lorelint.rules.remedies import WAS
from lorelint.rules.rule import Breach, Problem, at, history_rule
from lorelint.sources.snapshot import Entry
from lorelint.wording import quoted

_LEAD = "this memory is published, but "
_OWN_WORDS = "To put it in your own words, delete the line `generated: true` too. "


def _guarded(change: Change) -> Iterator[tuple[Matching, File, File | None]]:
    for folder in change.folders:
        matching = change.matching(folder)
        for old, new in matching.successors.items():
            if change.is_guarded(old.path):
                is_gone = new is None or (new.entry is not Entry.FILE and old.entry is Entry.FILE)
                yield matching, old, None if is_gone else new


@history_rule("memory-deleted", Severity.ERROR)
def memory_deleted(change: Change) -> Iterator[Breach]:
    """A published memory was deleted, moved or renamed.

    What an NPC has lived through stays, since wounds and rumors rest on it. To make them forget, set
    `faded: true` and a `fade_date`. To give a memory another name, use `lorelint rename`.
    """
    for matching, old, new in _guarded(change):
        if new is None:
            record = legible(change.base, old)
            said = f". It said {messages.what_it_held(record)}" if record.text else ""
            message = f"this memory is published, but it was deleted, moved or renamed{said}"
            hint = messages.restoring(change, old.path)
            if record.prose and (twin := matching.new_by_prose.get(meaning(record.prose))):
                hint = (
                    f"To rename it, give {quoted(twin, 300)} its old name back, and use `lorelint rename`. "
                    + messages.amending(change, old.path)
                )
            yield Breach(messages.gone(old), Problem(Place(), message, hint))


def _is_spoiled(name: object, old: Record, new: Record) -> bool:
    """Whether the change made a field invalid. A name of something absent has a finding of its own."""

    def is_invalid(record: Record) -> bool:
        return any(
            fault.rule == "invalid-field" and fault.place.keys[:1] == (name,) for fault in record.faults
        )

    return name in (old.data or {}) and is_invalid(new) and not is_invalid(old)


def _held(memory: Record, name: str) -> Any:
    """A sound value of the usual type, even if a project's own schema says nothing about the field."""
    value = (memory.data or {}).get(name)
    types = {"weight": (int, float), "faded": (bool,)}.get(name, (str,))
    return value if type(value) in types and not memory.is_spoiled(name) else None


class _Judge:
    """Judges the memories of one folder."""

    def __init__(self, change: Change, matching: Matching) -> None:
        self.change, self.matching = change, matching
        subjects = (_held(memory, "subject") for memory in matching.new_memories)
        self._new_about = Counter(subject for subject in subjects if isinstance(subject, str))

    def _faded_and_returned(self, old: Record, new: Record) -> bool:
        """Whether a memory can have faded within the change, and come back as `reactivate` brings it."""
        before, timeline = self.matching.before, self.matching.after.timeline
        fields = new.fields
        if (
            not fields.keys() >= {"date", "subject"}
            or _held(old, "weight") > before.settings.fade.never_above
        ):
            return False
        since = max(fields["date"], _held(old, "recalled") or "")
        faded = {**fields, "faded": True, "fade_date": since}
        sign = timeline.possible_return(new.name, faded)
        if sign and sign.date == _held(new, "recalled") != _held(old, "recalled"):
            return True
        # A return by an echo leaves no mark, so the echo must be as late as a fade in this change would be.
        today = before.fact("last_simulated") or since
        return timeline.due_return(new.name, faded | {"fade_date": max(since, today)}) is not None

    def _may_weigh(self, old: Record, new: Record, allowed: Leeway) -> bool:
        was, now = _held(old, "weight"), _held(new, "weight")
        if was is None or now is None:
            return False
        bumps = self._new_about[_held(new, "subject")]
        shows_a_fade = (old.data or {}).get("fade_date") is not None or bool(allowed.unknown)
        if _held(old, "faded") is True or (("faded",) in allowed.faulty and shows_a_fade):
            first, second = _held(old, "fade_date") or "", _held(new, "fade_date") or ""
            bumps += _held(new, "faded") is False or (
                second > first
                and any(
                    other.path != new.path
                    and _held(other, "subject") == _held(new, "subject")
                    and first <= (_held(other, "date") or "") <= second
                    for other in self.matching.after.memories
                )
            )
        elif not bumps and now > was:
            bumps = self._faded_and_returned(old, new)
        return bool(was <= now <= added(was, self.change.base.settings.fade.bump, bumps))

    def _keeps_witnesses(self, old: list[Any], new: object, allowed: Leeway) -> bool:
        sound = [name for index, name in enumerate(old) if ("witnesses", index) not in allowed.faulty]
        now = new if isinstance(new, list) else []
        return all(name in now or self.change.new_ids.get(str(name), name) in now for name in sound)

    def _leeway(self, old: Record, new: Record, is_first: bool) -> Leeway:
        followed: dict[KeyPath, object] = {}
        if subject := old.get("subject"):
            followed["subject",] = self.change.new_ids.get(subject, subject)
        origins = old.get("origin"), new.get("origin")
        if origins[0] not in (None, origins[1]) and origins[1] in self.change.origins_now(origins[0]):
            followed["origin",] = origins[1]
        improved = [
            key.removeprefix(WAS)
            for key in (old.data or {}).keys() - (new.data or {}).keys()
            if key.startswith(WAS)
        ]
        free = {(name,) for name in improved} | {path.steps for path in old.kind.mutable}
        units = self.matching.before, self.matching.after
        allowed = leeway(old, new, units, followed, free.__contains__)
        if is_first and is_misdated(old, units[0]):
            return allowed._replace(faulty={("date",), *allowed.faulty})
        return allowed

    def fields(
        self, old: Record, new: Record, is_rebuilt: bool, is_first: bool = True
    ) -> Iterator[Difference]:
        was, now = old.data or {}, new.data or {}
        allowed = self._leeway(old, new, is_first)
        for difference in differences(was, now, allowed):
            keys, before, after = difference
            if keys == ("weight",):
                is_allowed = self._may_weigh(old, new, allowed)
            elif keys == ("witnesses",):
                is_allowed = before is ABSENT or (
                    isinstance(before, list) and self._keeps_witnesses(before, after, allowed)
                )
            else:
                is_allowed = keys == ("generated",) or (
                    before is ABSENT and (is_rebuilt or keys == ("origin",))
                )
            if not is_allowed or _is_spoiled(keys[0], old, new):
                yield difference
        if now.get("generated") is True and was.get("generated") is not True:
            yield Difference(("generated",), was.get("generated", ABSENT), True)
        repaired = {place[0] for place in allowed.faulty}
        is_respelled = any(place[0] not in now for place in allowed.unknown)
        for mark in (key for key in now if key.startswith(WAS)):
            name = mark.removeprefix(WAS)
            is_open = name in repaired or (name not in was and is_respelled)
            comes_with_repair = is_open and not is_same(was.get(name, ABSENT), now.get(name, ABSENT))
            if not (is_same(was[mark], now[mark]) if mark in was else comes_with_repair):
                yield Difference((mark,), was.get(mark, ABSENT), now[mark])

    def sound(self, both: Versions, hint: str) -> Iterator[Problem]:
        """What is wrong with the changes to a memory that could be read."""
        old, new, _ = both
        is_kept = is_same_markdown(body(old), body(new))
        # Front matter inside a comment changes no word, but would open the file to rebuilding.
        if new.data is None or (new.prose is None and is_kept):
            message = f"{_LEAD}it can no longer be read. It said {messages.what_it_held(old)}"
            yield messages.unreadable(message, new, hint)
            return
        for difference in self.fields(old, new, is_rebuilt=False):
            mark = f"{WAS}{difference.keys[0]}"
            advice = f"To improve on a stand-in, delete its `{mark}` line too. " if mark in new.data else ""
            yield messages.field_changed(difference, advice + hint, _LEAD)
        is_generated = (old.data or {}).get("generated") is True
        if old.prose and not is_kept:
            if not is_generated:
                yield messages.body_changed(old, new, hint, _LEAD)
            elif new.data.get("generated") is True or not visible(body(new)):
                yield messages.body_changed(old, new, _OWN_WORDS + hint, _LEAD)

    def rebuilt(self, file: File, both: Versions, hint: str) -> Iterator[Problem]:
        """What was lost in rebuilding or splitting a broken file."""
        matching, successor = self.matching, self.matching.successors[file]
        for index, (old, heir) in enumerate(matching.heirs[file]):
            if heir is None:
                survivors = matching.survivors(both, filter(None, (successor, *matching.unclaimed)))
                if lost := lost_sentences(old, survivors):
                    now = [matching.nearest(old, survivors)] if survivors else []
                    yield messages.sentences_lost(
                        lost, hint, f"{_LEAD}in rebuilding it, this was lost: ", now
                    )
                    continue
                heir = matching.nearest(old, survivors)
            if old.get("generated") and heir.get("generated") and (lost := lost_sentences(old, [heir])):
                yield messages.sentences_lost(lost, _OWN_WORDS + hint, f"{_LEAD}its text was ", [heir])
            for difference in self.fields(old, heir, is_rebuilt=True, is_first=index == 0):
                is_here = heir.path == both.new.path and both.new.prose is not None
                lead = (
                    _LEAD
                    if is_here
                    else f"{_LEAD}in the part of it that is now in {quoted(heir.name, 300)}, "
                )
                problem = messages.field_changed(difference, hint, lead)
                yield problem if is_here else problem._replace(place=Place())


@history_rule("memory-rewritten", Severity.ERROR)
def memory_rewritten(change: Change) -> Iterator[Breach]:
    """A published memory's text or one of its fields was changed.

    The past stays as it was: if the NPC has changed their mind, write a new memory. A memory may still
    fade and return, gain tags, witnesses and an origin, grow heavier when something stirs it, and be
    repaired. A `generated` text or a stand-in value may be replaced once, if its mark goes with it.
    """
    judges: dict[Matching, _Judge] = {}
    for matching, old, new in _guarded(change):
        both = new and matching.versions(old)
        if new and both:
            if matching not in judges:
                judges[matching] = _Judge(change, matching)
            judge, hint = judges[matching], messages.undoing(change, old.path, new.path)
            problems = judge.rebuilt(old, both, hint) if both.old.prose is None else judge.sound(both, hint)
            yield from (Breach(both.new, problem) for problem in problems)


@history_rule("memory-after-death", Severity.ERROR)
def memory_after_death(change: Change) -> Iterator[Breach]:
    """A dead NPC has a new memory from after their death.

    The day of death is the soul's `died`, or else its `last_simulated`, as they were published. A memory
    from their lifetime may still be added.
    """
    for before, after in change.folders.items():
        soul = None if before.is_town or not before.soul else before.soul.data or {}
        if (
            not soul
            or soul.get("alive") is not False
            or (after.soul and (after.soul.data or {}).get("alive") is True)
        ):
            continue
        days = (soul.get(name) for name in ("died", "last_simulated"))
        died = next((day for day in days if isinstance(day, str) and change.base.is_date(day)), None)
        for memory in change.matching(before).new_memories if died else ():
            date = max(memory.get("date") or "", after.name_dates.get(memory.name, ""))
            if date > str(died) and change.is_guarded(memory.path):
                message = f"{before.name} died on {died}, and this new memory is from {date}"
                advice = "Give it to someone who is alive, or date it in their lifetime. "
                hint = advice + messages.amending(change, memory.path)
                yield Breach(memory, Problem(at("date"), message, hint, offending=date))
