"""What may happen to a published memory."""

from collections import Counter
from collections.abc import Iterator
from copy import copy
from functools import cached_property
from itertools import chain
from typing import Any

from lorelint.changes.differences import AllowedEdits, Difference, is_same, is_same_markdown
from lorelint.changes.following import relinked_body
from lorelint.changes.losses import BodyChanged, FieldChanged, Loss, TextChanged
from lorelint.changes.versions import (
    Versions,
    body,
    lost_sentences,
    raw_bytes,
    read_leniently,
    squeezed_prose,
)
from lorelint.documents.prose import visible
from lorelint.documents.text import composed
from lorelint.documents.values import ABSENT, WAS_PREFIX, value_at
from lorelint.model import KeyPath
from lorelint.packs.world.fading.schedule import clamped_sum
from lorelint.packs.world.folders import World
from lorelint.packs.world.history.change import WorldChange
from lorelint.packs.world.history.policy import FolderPolicy
from lorelint.packs.world.kinds import AUDIENCE_FIELDS
from lorelint.packs.world.memories.remedies import date_readings
from lorelint.packs.world.model_output.debris import bodies_without_debris, find_debris, strip_debris
from lorelint.packs.world.names import is_misdated
from lorelint.packs.world.references import ORIGIN
from lorelint.packs.world.settings import WorldSettings
from lorelint.records.cuts import cut_values
from lorelint.records.links import texts_with_links
from lorelint.records.record import File, Record
from lorelint.records.units import Unit
from lorelint.regex import regex
from lorelint.rules.remedies import without_typography

# The end of a file name that was given a number because the plain name was taken.
_NUMBERED_ENDING = regex(r"-[0-9]+\.md$")
_FIELD_TYPES: dict[str, tuple[type, ...]] = {"weight": (int, float), "faded": (bool,)}


class MemoryPolicy(FolderPolicy):
    """A memory may also grow heavier, gain listed NPCs, a gist or an origin, lose stand-ins, and be split."""

    # Reading

    def is_unreadable(self, old: Record) -> bool:
        return old.prose is None

    def became_unreadable(self, old: Record, new: Record) -> bool:
        """Return whether a memory's fields, or the start of its unchanged body, can no longer be found."""
        if new.data is None:
            return True
        # Front matter added inside a comment changes no word. But it makes the file unreadable, and a
        # later commit may rewrite an unreadable file more freely, as a repair.
        return new.prose is None and is_same_markdown(body(old), body(new))

    # The body

    def body_losses(self, old: Record, new: Record) -> Iterator[Loss]:
        """Yield a loss if a memory's words changed, other than in links that follow a rename."""
        if not old.prose or _replaces_generated_text(old, new) or _keeps_words(body(old), body(new)):
            return
        if not _keeps_words(relinked_body(self.change, old, new), body(new)):
            yield BodyChanged(old, new)

    # The fields

    def invalid_places(self, record: Record, unit: Unit) -> set[KeyPath]:
        places = super().invalid_places(record, unit)
        if record.get("origin") == ORIGIN.value_of(composed(record.path)):
            places.add(("origin",))  # A memory cannot be its own origin.
        return places

    def allowed_edits(self, old: Record, new: Record, is_first: bool = True) -> AllowedEdits:
        """Return what may differ between two versions of a memory.

        A `date` that contradicts the file's name may be repaired. If several memories were written into one
        file, the name speaks only for the one that `is_first`.
        """
        free_fields = {path.steps for path in old.kind.mutable}
        for name in (old.data or {}).keys() - (new.data or {}).keys():
            if name.startswith(WAS_PREFIX):
                # `x-was-<field>` marks a value that a fix put in. It may be replaced if the mark goes too.
                free_fields.add((name.removeprefix(WAS_PREFIX),))
        if _has_nothing_to_repair_or_follow(old, new):
            allowed = AllowedEdits()
        else:
            allowed = super().allowed_edits(old, new)
        allowed = allowed._replace(is_mutable=lambda keys: keys in free_fields)
        if is_first and is_misdated(old, self.before):
            return allowed._replace(repairable={("date",), *allowed.repairable})
        return allowed

    def fields(
        self, old: Record, new: Record, allowed: AllowedEdits, is_rebuilt: bool = False
    ) -> Iterator[Loss]:
        """Yield the forbidden edits of fields, including `generated` and `x-was-` marks that were gained."""
        yield from super().fields(old, new, allowed, is_rebuilt)
        for difference in _forbidden_marks(old.data or {}, new.data or {}, allowed):
            yield FieldChanged(old, new, difference)

    def allows(self, edit: FieldChanged, allowed: AllowedEdits, is_rebuilt: bool) -> bool:
        """Return whether an edit of a field is one that a published memory may have."""
        keys, old_value, new_value = edit.difference
        if _becomes_invalid(keys[0], edit.old, edit.new):
            return False
        if keys == ("weight",):
            return self._allows_weight(edit.old, edit.new, allowed)
        if keys in (("witnesses",), ("onlookers",), ("origin",)) and old_value is ABSENT:
            return True
        if keys in (("witnesses",), ("onlookers",)):
            return self._keeps_audience(keys, old_value, new_value, allowed)
        # A memory may gain a gist if the schema has that field, or while an unreadable file is repaired.
        if keys == ("gist",) and _is_absent_or_blank(old_value):
            return is_rebuilt or "gist" in self.change.head.config.schemas["memory"].names
        if keys == ("generated",):
            return True  # It may go, and `_forbidden_marks` sees that it is not gained.
        return super().allows(edit, allowed, is_rebuilt)

    def _keeps_audience(
        self, keys: KeyPath, old_value: object, new_value: object, allowed: AllowedEdits
    ) -> bool:
        """Return whether every valid witness or onlooker is still listed, under their old id or a new one."""
        if not isinstance(old_value, list):
            return False
        new_npcs = new_value if isinstance(new_value, list) else []
        for index, npc in enumerate(old_value):
            if npc in new_npcs or (*keys, index) in allowed.repairable:
                continue
            new_id = WorldChange.of(self.change).new_ids.get(str(npc), npc)
            if new_id not in new_npcs:
                return False
        return True

    # The weight

    def _allows_weight(self, old: Record, new: Record, allowed: AllowedEdits) -> bool:
        """Return whether a weight has not fallen, and has risen by no more than the change explains.

        It may rise by `fade.bump` for each new memory of its subject, and once more if it came back from
        being faded.
        """
        old_weight = _valid_value(old, "weight")
        new_weight = _valid_value(new, "weight")
        if old_weight is None or new_weight is None:
            return False
        bumps = self._new_memories_by_subject[_valid_value(new, "subject")]
        if _was_faded(old, allowed):
            if _valid_value(new, "faded") is False or self._returned_and_faded_again(old, new):
                bumps += 1
        elif bumps == 0 and new_weight > old_weight and self._faded_and_returned(old, new):
            bumps = 1
        bump = WorldSettings.of(self.change.base.settings).fade.bump
        return bool(old_weight <= new_weight <= clamped_sum(old_weight, bump, bumps))

    @cached_property
    def _new_memories_by_subject(self) -> Counter[str]:
        """How many memories of each subject the change adds to this folder."""
        counts: Counter[str] = Counter()
        for memory in WorldChange.of(self.change).matching(self.before).new_memories:
            subject = _valid_value(memory, "subject")
            if subject:
                counts[subject] += 1
        return counts

    def _returned_and_faded_again(self, old: Record, new: Record) -> bool:
        """Return whether a memory that is faded in both versions may have come back in between.

        For that it needs a later `fade_date`, and another memory of its subject between the two dates.
        """
        first_fade = _valid_value(old, "fade_date") or ""
        second_fade = _valid_value(new, "fade_date") or ""
        if second_fade <= first_fade:
            return False
        subject = _valid_value(new, "subject")
        for other in self.after.memories:
            if other.path == new.path or _valid_value(other, "subject") != subject:
                continue
            date = _valid_value(other, "date") or ""
            if first_fade <= date <= second_fade:
                return True
        return False

    def _faded_and_returned(self, old: Record, new: Record) -> bool:
        """Return whether a memory can have faded within the change and come back through `reactivate`."""
        if "date" not in new.fields or "subject" not in new.fields:
            return False
        # A memory this heavy never fades.
        if _valid_value(old, "weight") > WorldSettings.of(self.before.settings).fade.never_above:
            return False
        timeline = self.after.timeline
        old_recall = _valid_value(old, "recalled")
        new_recall = _valid_value(new, "recalled")
        earliest_fade = max(new.fields["date"], old_recall or "")
        # `reactivate` leaves the date of the newer memory that brought this one back in `recalled`.
        reminder = timeline.same_subject_since(new, earliest_fade)
        if reminder and reminder.date == new_recall and new_recall != old_recall:
            return True
        # An echo, a newer memory that brings this one back by itself, leaves no such mark. So it must be
        # no older than the NPC's clock in the base, the earliest that a fade in this change can be.
        earliest_fade = max(earliest_fade, self.before.fact("last_simulated") or "")
        return timeline.echo_since(new, earliest_fade) is not None

    # Rebuilding an unreadable file

    def rebuilding_losses(self, file: File, both: Versions) -> Iterator[Loss]:
        """Yield what each of the memories in an unreadable file has lost, wherever it stands now."""
        matching = WorldChange.of(self.change).matching(self.before)
        successor = matching.successors[file]
        for index, (old, heir) in enumerate(matching.heirs[file]):
            if heir is None:
                # No one memory holds its text, but its sentences may be spread over several.
                files = [successor, *matching.unclaimed] if successor else matching.unclaimed
                survivors = matching.survivors(both, files)
                lost = _lost_sentences(old, survivors)
                if lost and not survivors:
                    yield TextChanged(old, [], lost)
                    continue
                heir = matching.nearest(old, survivors)
                if lost:
                    yield TextChanged(old, [heir], lost)
                    continue
            # A generated text may be replaced only if its `generated` mark goes too.
            if old.get("generated") and heir.get("generated"):
                replaced = _lost_sentences(old, [heir])
                if replaced:
                    yield TextChanged(old, [heir], replaced, "replaced")
            allowed = self.allowed_edits(old, heir, is_first=index == 0)
            yield from self.fields(old, heir, allowed, is_rebuilt=True)

    # Whether a finding was hidden in the base

    def doubts(self, record: Record, unit: Unit) -> dict[KeyPath, str]:
        doubts = super().doubts(record, unit)
        if is_misdated(record, unit):
            doubts[("date",)] = "misdated"
        return doubts

    def respellings(self, text: str, old: Record, keys: KeyPath) -> Iterator[object]:
        """Yield the ids of the NPCs with a name, or the file name's date if the text can mean that."""
        if keys[0] in ("subject", *AUDIENCE_FIELDS):
            yield from World.of(self.change.head).npcs_called(without_typography(text))
        yield from date_readings(text, old, keys)

    def stand_ins(self, new: Record, keys: KeyPath) -> Iterator[object]:
        """Yield the values of a field's `[aliases]`, and its own if an `x-was-` mark keeps the old one."""
        name = str(keys[0])
        aliases = WorldSettings.of(self.change.head.settings).aliases
        yield from aliases.get(name, {}).values()
        if WAS_PREFIX + name in (new.data or {}):
            yield value_at(new.data, keys)

    # Whether a memory has come back

    def earlier_paths(self, file: File) -> list[str]:
        """Return the paths at which a memory may have been published before.

        One that was overwritten at `name.md` comes back as `name-2.md`, so that gives both.
        """
        plain_path = _NUMBERED_ENDING.sub(".md", file.path)
        if plain_path == file.path or not self.change.head.entry(plain_path):
            return [file.path]
        if self._is_copy(file, plain_path.removesuffix(".md")):
            return [file.path]  # Its text was never lost, so it is new.
        return [file.path, plain_path]

    def _is_copy(self, file: File, path_prefix: str) -> bool:
        """Return whether another of the head's files whose path has a prefix has the same bytes or text."""
        head = self.change.head
        raw = raw_bytes(head, file)
        text = squeezed_prose(read_leniently(head, file))
        for other in self.after.files:
            if other.path == file.path or not other.path.startswith(path_prefix):
                continue
            if raw == raw_bytes(head, other) or (
                text and text == squeezed_prose(read_leniently(head, other))
            ):
                return True
        return False


# The body


def _is_generated(memory: Record) -> bool:
    return (memory.data or {}).get("generated") is True


def _replaces_generated_text(old: Record, new: Record) -> bool:
    """Return whether a generated text has given way to a written one."""
    return _is_generated(old) and not _is_generated(new) and bool(visible(body(new)))


def _keeps_words(old_body: str, new_body: str) -> bool:
    """Return whether a body is the same but for its Markdown spelling and any debris that was removed.

    Debris is what a language model leaves around its answer, such as tags and chatter. Text must not be
    turned into debris, as by respelling a `<`, or a second commit could delete it.
    """
    if old_body == new_body:
        return True
    for candidate in chain([old_body], bodies_without_debris(old_body)):
        if not is_same_markdown(candidate, new_body):
            continue
        if not find_debris(new_body) or is_same_markdown(strip_debris(candidate), strip_debris(new_body)):
            return True
    return False


def _lost_sentences(old: Record, survivors: list[Record]) -> list[str]:
    """Return the sentences of an old memory that none of the `survivors` has.

    A repair may remove a language model's tags and chatter. So the old text is also tried without those,
    and the shortest list counts.
    """
    fewest = lost_sentences(old, survivors)
    if not fewest:
        return []
    cleaned = copy(old)
    for prose in bodies_without_debris(old.prose or ""):
        cleaned.prose = prose
        lost = lost_sentences(cleaned, survivors)
        if len(lost) < len(fewest):
            fewest = lost
    return fewest


# The fields


def _valid_value(memory: Record, name: str) -> Any:
    """Return a field's value if it is valid and of the usual type, even if the schema does not declare it."""
    value = (memory.data or {}).get(name)
    if type(value) in _FIELD_TYPES.get(name, (str,)) and not memory.is_invalid_at(name):
        return value
    return None


def _is_absent_or_blank(value: object) -> bool:
    return value is ABSENT or (isinstance(value, str) and not value.strip())


def _is_invalid(name: object, memory: Record) -> bool:
    return any(fault.rule == "invalid-field" and fault.place.keys[:1] == (name,) for fault in memory.faults)


def _becomes_invalid(name: object, old: Record, new: Record) -> bool:
    """Return whether a change made a valid field invalid. A dangling reference has a finding of its own."""
    return name in (old.data or {}) and _is_invalid(name, new) and not _is_invalid(name, old)


def _was_faded(old: Record, allowed: AllowedEdits) -> bool:
    """Return whether a memory was faded, or may have been because its `faded` is at fault."""
    if _valid_value(old, "faded") is True:
        return True
    if ("faded",) not in allowed.repairable:
        return False
    # An unknown field may be `faded` or `fade_date` misspelled.
    return (old.data or {}).get("fade_date") is not None or bool(allowed.unknown)


def _has_nothing_to_repair_or_follow(old: Record, new: Record) -> bool:
    """Return whether both versions are valid and have the same references and links.

    If so, nothing need be looked up, which is slow.
    """
    if old.faults or new.faults or cut_values(old) or cut_values(new):
        return False
    old_fields = old.data or {}
    new_fields = new.data or {}
    if dict(texts_with_links(old_fields)) != dict(texts_with_links(new_fields)):
        return False
    reference_fields = [path.steps[0] for path in old.kind.references]
    return all(old_fields.get(name) == new_fields.get(name) for name in reference_fields)


def _forbidden_marks(old: dict[str, Any], new: dict[str, Any], allowed: AllowedEdits) -> Iterator[Difference]:
    """Yield the `generated` and `x-was-` marks that were gained or edited.

    Each would let a later commit replace a text or a value. So an `x-was-` mark may only come with the
    repair of its field.
    """
    if new.get("generated") is True and old.get("generated") is not True:
        yield Difference(("generated",), old.get("generated", ABSENT), True)
    for mark in new:
        if not mark.startswith(WAS_PREFIX):
            continue
        if mark in old:
            is_allowed = is_same(old[mark], new[mark])
        else:
            is_allowed = _is_repaired(mark.removeprefix(WAS_PREFIX), old, new, allowed)
        if not is_allowed:
            yield Difference((mark,), old.get(mark, ABSENT), new[mark])


def _is_repaired(name: str, old: dict[str, Any], new: dict[str, Any], allowed: AllowedEdits) -> bool:
    """Return whether a field that was at fault, or that stood under a misspelled name, has a new value."""
    if is_same(old.get(name, ABSENT), new.get(name, ABSENT)):
        return False
    if any(place[0] == name for place in allowed.repairable):
        return True
    # The field is new, and an unknown one has gone, which may be its misspelling.
    return name not in old and any(place[0] not in new for place in allowed.unknown)
