"""What may happen to a published memory."""

import re
from collections import Counter
from collections.abc import Iterator
from copy import copy
from functools import cached_property
from itertools import chain
from typing import Any

from lorelint.changes.differences import AllowedEdits, Difference, is_same, is_same_markdown
from lorelint.changes.following import relinked
from lorelint.changes.losses import BodyChanged, FieldChanged, Loss, TextChanged
from lorelint.changes.versions import Versions, body, gist, lost_sentences, raw_bytes, read_leniently
from lorelint.documents.prose import visible
from lorelint.documents.text import composed
from lorelint.documents.values import ABSENT, WAS
from lorelint.model import KeyPath
from lorelint.packs.world.fading.schedule import added
from lorelint.packs.world.history.change import WorldChange
from lorelint.packs.world.history.policy import FolderPolicy
from lorelint.packs.world.model_output.debris import find_debris, repairs, tidied
from lorelint.packs.world.names import is_misdated
from lorelint.packs.world.references import ORIGIN
from lorelint.packs.world.settings import WorldSettings
from lorelint.records.cuts import cut_values
from lorelint.records.links import texts_with_links
from lorelint.records.record import File, Record
from lorelint.records.units import Unit

_NO_LEEWAY = AllowedEdits(frozenset(), frozenset(), frozenset(), {}, lambda _: False, lambda *_: True)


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


def _is_generated(memory: Record) -> bool:
    return (memory.data or {}).get("generated") is True


def _keeps_its_words(was: str, now: str) -> bool:
    """Debris may go. None may be planted, as by respelling a `<`, for a later change to take words with."""
    return was == now or any(
        is_same_markdown(each, now) and (not find_debris(now) or is_same_markdown(tidied(each), tidied(now)))
        for each in chain([was], repairs(was))
    )


def _lost(old: Record, survivors: list[Record]) -> list[str]:
    """The sentences that a rebuilding lost. It may take debris out too."""
    lost, clear = lost_sentences(old, survivors), copy(old)
    for repair in repairs(old.prose or "") if lost else ():
        clear.prose = repair
        lost = min(lost, lost_sentences(clear, survivors), key=len)
    return lost


def _marks(was: dict[str, Any], now: dict[str, Any], allowed_edits: AllowedEdits) -> Iterator[Difference]:
    """A mark that would free a body or a value is never gained, unless with that value's repair."""
    if now.get("generated") is True and was.get("generated") is not True:
        yield Difference(("generated",), was.get("generated", ABSENT), True)
    repaired = {place[0] for place in allowed_edits.repairable}
    is_respelled = any(place[0] not in now for place in allowed_edits.unknown)
    for mark in (key for key in now if key.startswith(WAS)):
        name = mark.removeprefix(WAS)
        is_open = name in repaired or (name not in was and is_respelled)
        comes_with_repair = is_open and not is_same(was.get(name, ABSENT), now.get(name, ABSENT))
        if not (is_same(was[mark], now[mark]) if mark in was else comes_with_repair):
            yield Difference((mark,), was.get(mark, ABSENT), now[mark])


def _needs_no_leeway(old: Record, new: Record) -> bool:
    """Whether there is no fault to repair and no reference to follow. Looking references up is slow."""
    was, now = old.data or {}, new.data or {}
    is_sound = not (old.faults or new.faults or cut_values(old) or cut_values(new))
    if not is_sound or dict(texts_with_links(was)) != dict(texts_with_links(now)):
        return False
    return all(was.get(path.steps[0]) == now.get(path.steps[0]) for path in old.kind.references)


class MemoryPolicy(FolderPolicy):
    """A memory may also grow heavier, gain witnesses, a gist and an origin, lose stand-ins, and be split."""

    def faulty_places(self, record: Record, unit: Unit) -> set[KeyPath]:
        places = super().faulty_places(record, unit)
        if record.get("origin") == ORIGIN.value_of(composed(record.path)):
            places.add(("origin",))
        return places

    def earlier_paths(self, file: File) -> list[str]:
        head = self.change.head
        first_path = re.sub(r"-[0-9]+\.md$", ".md", file.path)
        if first_path == file.path or not head.entry(first_path):
            return [file.path]
        raw = raw_bytes(head, file)
        prose = gist(read_leniently(head, file))
        for other in self.after.files:
            if other.path == file.path or not other.path.startswith(first_path.removesuffix(".md")):
                continue
            if raw == raw_bytes(head, other) or (prose and prose == gist(read_leniently(head, other))):
                return [file.path]
        return [file.path, first_path]

    def doubts(self, record: Record, unit: Unit) -> dict[KeyPath, str]:
        found = super().doubts(record, unit)
        return {**found, ("date",): "misdated"} if is_misdated(record, unit) else found

    def is_broken(self, old: Record) -> bool:
        return old.prose is None

    def is_unreadable(self, old: Record, new: Record) -> bool:
        # Front matter inside a comment changes no word, but would open the file to rebuilding.
        return new.data is None or (new.prose is None and is_same_markdown(body(old), body(new)))

    def frees_body(self, old: Record, new: Record) -> bool:
        return not old.prose or (_is_generated(old) and not _is_generated(new) and bool(visible(body(new))))

    def body_losses(self, old: Record, new: Record) -> Iterator[Loss]:
        if self.frees_body(old, new) or _keeps_its_words(body(old), body(new)):
            return
        if not _keeps_its_words(relinked(self.change, old, new), body(new)):
            yield BodyChanged(old, new)

    def allowed_edits(self, old: Record, new: Record, is_first: bool = True) -> AllowedEdits:
        """Only the first memory in a file is held to the date in its name."""
        dropped = (old.data or {}).keys() - (new.data or {}).keys()
        improved = {(key.removeprefix(WAS),) for key in dropped if key.startswith(WAS)}
        free = improved | {path.steps for path in old.kind.mutable}
        allowed_edits = _NO_LEEWAY if _needs_no_leeway(old, new) else super().allowed_edits(old, new)
        allowed_edits = allowed_edits._replace(is_mutable=free.__contains__)
        if is_first and is_misdated(old, self.before):
            return allowed_edits._replace(repairable={("date",), *allowed_edits.repairable})
        return allowed_edits

    def fields(
        self, old: Record, new: Record, allowed_edits: AllowedEdits, is_rebuilt: bool = False
    ) -> Iterator[Loss]:
        yield from super().fields(old, new, allowed_edits, is_rebuilt)
        yield from (
            FieldChanged(old, new, each) for each in _marks(old.data or {}, new.data or {}, allowed_edits)
        )

    def allows(self, edit: FieldChanged, allowed_edits: AllowedEdits, is_rebuilt: bool) -> bool:
        old, new, (keys, was, now) = edit
        if _is_spoiled(keys[0], old, new):
            return False
        if keys == ("weight",):
            return self._may_weigh(old, new, allowed_edits)
        if was is ABSENT and keys in (("witnesses",), ("origin",)):
            return True
        if keys == ("gist",) and (was is ABSENT or (isinstance(was, str) and not was.strip())):
            return is_rebuilt or "gist" in self.change.head.config.schemas["memory"].names
        if keys == ("witnesses",):
            return isinstance(was, list) and self._keeps_witnesses(was, now, allowed_edits)
        return keys == ("generated",) or super().allows(edit, allowed_edits, is_rebuilt)

    def rebuilt(self, file: File, both: Versions) -> Iterator[Loss]:
        matching = WorldChange.of(self.change).matching(self.before)
        for index, (old, heir) in enumerate(matching.heirs[file]):
            if heir is None:
                files = filter(None, (matching.successors[file], *matching.unclaimed))
                survivors = matching.survivors(both, files)
                if lost := _lost(old, survivors):
                    yield TextChanged(old, [matching.nearest(old, survivors)] if survivors else [], lost)
                    continue
                heir = matching.nearest(old, survivors)
            if old.get("generated") and heir.get("generated") and (lost := _lost(old, [heir])):
                yield TextChanged(old, [heir], lost, "replaced")
            yield from self.fields(old, heir, self.allowed_edits(old, heir, index == 0), is_rebuilt=True)

    @cached_property
    def _new_about(self) -> Counter[str]:
        return Counter(
            filter(
                None,
                (
                    _held(each, "subject")
                    for each in WorldChange.of(self.change).matching(self.before).new_memories
                ),
            )
        )

    def _faded_and_returned(self, old: Record, new: Record) -> bool:
        """Whether a memory can have faded within the change, and come back as `reactivate` brings it."""
        before, timeline = self.before, self.after.timeline
        fields = new.fields
        if (
            not fields.keys() >= {"date", "subject"}
            or _held(old, "weight") > WorldSettings.of(before.settings).fade.never_above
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

    def _may_weigh(self, old: Record, new: Record, allowed_edits: AllowedEdits) -> bool:
        was, now = _held(old, "weight"), _held(new, "weight")
        if was is None or now is None:
            return False
        bumps = self._new_about[_held(new, "subject")]
        shows_a_fade = (old.data or {}).get("fade_date") is not None or bool(allowed_edits.unknown)
        if _held(old, "faded") is True or (("faded",) in allowed_edits.repairable and shows_a_fade):
            first, second = _held(old, "fade_date") or "", _held(new, "fade_date") or ""
            bumps += _held(new, "faded") is False or (
                second > first
                and any(
                    other.path != new.path
                    and _held(other, "subject") == _held(new, "subject")
                    and first <= (_held(other, "date") or "") <= second
                    for other in self.after.memories
                )
            )
        elif not bumps and now > was:
            bumps = self._faded_and_returned(old, new)
        return bool(was <= now <= added(was, WorldSettings.of(self.change.base.settings).fade.bump, bumps))

    def _keeps_witnesses(self, old: list[Any], new: object, allowed_edits: AllowedEdits) -> bool:
        sound = [
            name for index, name in enumerate(old) if ("witnesses", index) not in allowed_edits.repairable
        ]
        now = new if isinstance(new, list) else []
        return all(
            name in now or WorldChange.of(self.change).new_ids.get(str(name), name) in now for name in sound
        )
