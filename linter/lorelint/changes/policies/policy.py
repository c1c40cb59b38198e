"""What may happen to a file of any append-only kind. The game's kinds override single steps of it."""

from collections.abc import Hashable, Iterator
from typing import Any

from lorelint.changes.change import Change
from lorelint.changes.differences import (
    AllowedEdits,
    Difference,
    canonical,
    differences,
    is_same_markdown,
)
from lorelint.changes.following import followed, is_deleted_by_amendment
from lorelint.changes.losses import BodyChanged, FieldChanged, Loss, TextChanged, Unreadable
from lorelint.changes.repairs import faulty_places, unknown_places
from lorelint.changes.versions import Versions, body, lost_sentences, sentences_missing
from lorelint.documents.prose import visible
from lorelint.documents.recovery import with_closed_header, without_fences
from lorelint.documents.text import squeezed
from lorelint.documents.values import ABSENT, KEY, is_own, value_at
from lorelint.model import Finding, KeyPath
from lorelint.records.cuts import cut_values
from lorelint.records.parts import parts
from lorelint.records.record import File, Record
from lorelint.records.references import references
from lorelint.records.units import Unit


def lengthened(old: Record, new: Record, allowed_edits: AllowedEdits) -> Iterator[Difference]:
    """The texts that gained an end which YAML drops. Quoting it would then pass as a repair."""
    for keys, cut in cut_values(new).items():
        was, places = value_at(old.data, keys), [keys[:depth] for depth in range(1, len(keys) + 1)]
        is_free = any(
            is_own(str(place[-1])) or allowed_edits.is_mutable(place) or allowed_edits.grows(place)
            for place in places
        )
        if was == value_at(new.data, keys) and not is_free and allowed_edits.accepts(keys, cut.whole):
            yield from differences(was, cut.whole, allowed_edits, keys)


class Policy:
    """All stays, but that `mutable` fields are free, faults may be repaired, and references follow renamings.

    One serves the files of one kind in one unit, which was `before` and is now `after`.
    """

    returning_lists: tuple[KeyPath, ...] = ()
    """The lists whose items can each come back from history, with the findings that they had."""

    def __init__(self, change: Change, before: Unit, after: Unit) -> None:
        self.change, self.before, self.after = change, before, after

    def is_draft(self, old: Record) -> bool:
        """Whether a record of the base may change freely, or go."""
        return False

    def may_go(self, old: Record) -> bool:
        """Tell whether a record of the base may be deleted."""
        return self.is_draft(old)

    def values(self, record: Record) -> Any:
        """Return a record's fields in the form in which they are compared."""
        return record.data

    def key(self, value: object) -> Hashable:
        """Return a key that is equal for values that count as the same."""
        return canonical(value)

    def byte_losses(self, old: File, new: File) -> list[Loss]:
        """Return the losses of a file that only its bytes can show."""
        return []

    def parts(self, record: Record) -> list[Record]:
        """A file as the records that a repair would make of it."""
        reader = self.change.base.config.reader(record.kind)
        return parts(reader, record) if record.kind.format.has_prose else [record]

    def doubts(self, record: Record, unit: Unit) -> dict[KeyPath, str]:
        """The places that no rule may rely on, and why."""
        faulty, unknown = self.faulty_places(record, unit), unknown_places(record)
        return dict.fromkeys(faulty, "faulty") | dict.fromkeys(unknown, "unknown")

    def faulty_places(self, record: Record, unit: Unit) -> set[KeyPath]:
        return faulty_places(record, unit)

    def repaired_places(self, old: Record, new: Record) -> set[KeyPath]:
        if old.name == new.name and old.data == new.data:
            return set()
        settled = self.doubts(old, self.before).items() - self.doubts(new, self.after).items()
        return {keys for keys, _ in settled}

    def is_unit_only_repaired(self) -> bool:
        return False

    def as_intended(self, file: File) -> File:
        return file

    def earlier_paths(self, file: File) -> list[str]:
        return [file.path]

    def excuses_clash(self, file: File, clash: Finding) -> bool:
        return False

    def losses(self, file: File, both: Versions) -> Iterator[Loss]:
        old, new, _ = both
        if self.is_draft(old):
            return
        if self.is_broken(old):
            if not self._is_only_closed(old, new):
                yield from self.rebuilt(file, both)
        elif self.is_unreadable(old, new):
            yield Unreadable(old, new)
        else:
            yield from self.fields(old, new, self.allowed_edits(old, new))
            yield from self.body_losses(old, new)

    def closed(self, old: Record, new: Record) -> Record | None:
        """Return the old record with its header closed where the new one's body starts, if it can be."""
        if not old.has_fault("broken-front-matter") or new.prose is None or not new.regions:
            return None
        text = with_closed_header(old.text, body(new))
        if text is None:
            return None
        closed = self.change.base.config.reader(old.kind).text(old.path, old.name, text)
        # A line of prose with a colon must not pass for an unknown field, which could then be removed.
        names = set(closed.data or ())
        if any(" " in name for name in names) or not names <= set(new.data or ()):
            return None
        return closed

    def _is_only_closed(self, old: Record, new: Record) -> bool:
        closed = self.closed(old, new)
        if closed is None or self.is_broken(closed):
            return False
        return not any(self.fields(closed, new, self.allowed_edits(closed, new)))

    def body_losses(self, old: Record, new: Record) -> Iterator[Loss]:
        if not self.frees_body(old, new) and not is_same_markdown(body(old), body(new)):
            yield BodyChanged(old, new)

    def is_broken(self, old: Record) -> bool:
        return old.data is None and bool(old.faults)

    def is_unreadable(self, old: Record, new: Record) -> bool:
        return self.is_broken(new)

    def frees_body(self, old: Record, new: Record) -> bool:
        return old.prose is None

    def allowed_edits(self, old: Record, new: Record) -> AllowedEdits:
        schema = self.change.base.config.reader(old.kind).schema
        instead = followed(self.change, old)
        for keys, cut in cut_values(old).items():
            instead.setdefault(keys, []).append(cut.whole)
        return AllowedEdits(
            repairable=self.faulty_places(old, self.before) | self._removed_references(old, new),
            unknown=unknown_places(old),
            new_faults=self.faulty_places(new, self.after) | unknown_places(new),
            alternatives=instead,
            is_mutable=old.kind.is_mutable,
            accepts=schema.accepts if schema else lambda *_: True,
        )

    def _amended_references(self, old: Record) -> set[KeyPath]:
        """Return the places of the references to what this change deletes with an amendment."""
        if not (old.kind.references and self.change.amendments):
            return set()
        return {found.keys for found in references(old) if is_deleted_by_amendment(found, self.change)}

    def _removed_references(self, old: Record, new: Record) -> set[KeyPath]:
        """Return those of the amended references that were taken out, and not led elsewhere."""
        removed = set()
        for keys in self._amended_references(old):
            was = value_at(old.data, keys[:-1])
            now = value_at(new.data, keys[:-1])
            is_shorter = isinstance(was, list) and isinstance(now, list) and len(now) < len(was)
            if is_shorter or value_at(new.data, keys) in (ABSENT, None):
                removed.add(keys)
            if isinstance(was, list) and now in (ABSENT, None):
                removed.add(keys[:-1])
        for keys in list(removed):
            was = value_at(old.data, keys)
            if isinstance(was, list) and any((*keys, index) not in removed for index in range(len(was))):
                removed.discard(keys)  # A list may go only with its last item.
        return removed

    def field_differences(
        self, old: Record, new: Record, allowed_edits: AllowedEdits
    ) -> Iterator[Difference]:
        yield from differences(old.data, new.data, allowed_edits)
        yield from lengthened(old, new, allowed_edits)

    def fields(
        self, old: Record, new: Record, allowed_edits: AllowedEdits, is_rebuilt: bool = False
    ) -> Iterator[Loss]:
        for difference in self.field_differences(old, new, allowed_edits):
            edit = FieldChanged(old, new, difference)
            if not self.allows(edit, allowed_edits, is_rebuilt):
                yield edit

    def allows(self, edit: FieldChanged, allowed_edits: AllowedEdits, is_rebuilt: bool) -> bool:
        """Whether a difference beyond the leeway may stand. A rebuilding may bring a field to light."""
        return is_rebuilt and edit.difference.old is ABSENT

    def rebuilt(self, file: File, both: Versions) -> Iterator[Loss]:
        """What was lost in rebuilding a broken file."""
        old, new, _ = both
        if old.kind.format.has_prose:
            is_kept = is_same_markdown(old.text, new.text)
            if self._is_all_body(old):
                yield from () if is_kept else self.body_losses(old, new)
                return
            had = squeezed(without_fences(old.text))
            old, new = self.parts(old)[0], self.parts(new)[0]
            if not (is_kept or (old.prose and is_same_markdown(old.prose, new.prose or ""))):
                if lost := lost_sentences(old, [new]):
                    yield TextChanged(old, [new], lost)
                elif had and (more := sentences_missing(new, had)):
                    yield TextChanged(old, [new], more, "added")
        if old.data:
            yield from self.fields(old, new, self.allowed_edits(old, new), is_rebuilt=True)

    def _is_all_body(self, record: Record) -> bool:
        """Whether Markdown has no front matter at all, as against a damaged one."""
        reader = self.change.base.config.reader(record.kind)
        return (
            record.has_fault("broken-front-matter")
            and bool(visible(record.text))
            and not (record.text.lstrip().startswith("---") or reader.mended(record.text))
            and not self.parts(record)[0].data
        )

    def immutable_fields(self, entry: Record, but: KeyPath = ()) -> object:
        """What must stay of one of a file's many records, and by which it is found again.

        What grows is left out, `but` for one field.
        """
        kind, now = entry.kind, followed(self.change, entry)

        def is_fixed(keys: KeyPath) -> bool:
            if len(keys) == 1 and is_own(keys[0]) and keys != but:
                return False
            return not (kind.is_mutable(keys) or (keys != but and kind.is_growing(keys)))

        def fixed(value: object, keys: KeyPath) -> object:
            if isinstance(value, dict):
                kept = ((key, fixed(value[key], (*keys, key))) for key in value if is_fixed((*keys, key)))
                return {
                    now.get((*keys, key, KEY), [key])[0]: inner
                    for key, inner in kept
                    if inner not in ({}, None) or not kind.frees_within((*keys, key))
                }
            if isinstance(value, list) and not kind.is_mutable((*keys, 0)):
                return [fixed(item, (*keys, index)) for index, item in enumerate(value)]
            return [] if isinstance(value, list) else now.get(keys, [value])[0]

        return fixed(self.values(entry), ())

    def open_places(self, entry: Record) -> set[KeyPath]:
        """The places at which one of a file's many records may be mended."""
        return self.faulty_places(entry, self.before) | self._amended_references(entry)

    def duplicate_key(self, entry: Record) -> Hashable | None:
        """A faulty or repeated entry may go if another has the same lesson. None is like no other."""
        return None


class LogPolicy(Policy):
    """Even an entry's `x-` keys stay."""

    def immutable_fields(self, entry: Record, but: KeyPath = ()) -> object:
        return entry.data
