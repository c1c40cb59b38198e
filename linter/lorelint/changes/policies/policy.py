"""What may happen to a published file of any append-only kind. Other policies override single steps of it."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from lorelint.changes.change import Change
from lorelint.changes.differences import (
    AllowedEdits,
    Difference,
    canonical,
    differences,
    is_same_markdown,
)
from lorelint.changes.following import alternative_values, is_deleted_by_amendment
from lorelint.changes.losses import BodyChanged, FieldChanged, Loss, TextChanged, Unreadable
from lorelint.changes.repairs import invalid_places, unknown_places
from lorelint.changes.versions import Versions, body, lost_sentences, sentences_missing
from lorelint.documents.prose import visible
from lorelint.documents.recovery import with_closed_header, without_fences
from lorelint.documents.text import without_white_space
from lorelint.documents.values import ABSENT, KEY, is_own, value_at
from lorelint.model import Finding, KeyPath
from lorelint.records.cuts import cut_values
from lorelint.records.kinds import Kind
from lorelint.records.parts import parts
from lorelint.records.read import Reader
from lorelint.records.record import File, Record
from lorelint.records.references import references
from lorelint.records.units import Unit


class Policy:
    """All must stay, but `mutable` fields are free, faults may be repaired, and references follow renames.

    One instance serves the files of one kind in one unit, which was `before` and has become `after`.
    """

    returning_lists: tuple[KeyPath, ...] = ()
    """The lists whose items can each come back from history, with the findings that they had."""

    def __init__(self, change: Change, before: Unit, after: Unit) -> None:
        self.change = change
        self.before = before
        self.after = after

    # Reading

    def reader(self, kind: Kind) -> Reader:
        """Return the reader for a kind under the base's settings, by which both states are judged."""
        return self.change.base.config.reader(kind)

    def parts(self, record: Record) -> list[Record]:
        """Return the records that a repair would make of a file. A readable file is just one."""
        if record.kind.format.has_prose:
            return parts(self.reader(record.kind), record)
        return [record]

    def values(self, record: Record) -> Any:
        """Return a record's fields in the form in which they are compared."""
        return record.data

    def key(self, value: object) -> Hashable:
        """Return a key that is equal for values that count as the same."""
        return canonical(value)

    def is_unreadable(self, old: Record) -> bool:
        """Return whether a file is unreadable, so that it may be rebuilt."""
        return old.data is None and bool(old.faults)

    def became_unreadable(self, old: Record, new: Record) -> bool:
        """Return whether a file that could be read no longer can."""
        return self.is_unreadable(new)

    # What may change

    def is_draft(self, old: Record) -> bool:
        """Return whether a record of the base may change freely, or be deleted."""
        return False

    def may_be_deleted(self, old: Record) -> bool:
        """Return whether a record of the base may be deleted."""
        return self.is_draft(old)

    def invalid_places(self, record: Record, unit: Unit) -> set[KeyPath]:
        """Return the places of the known fields that are open to repair."""
        return invalid_places(record, unit)

    def allowed_edits(self, old: Record, new: Record) -> AllowedEdits:
        """Return what may differ between the fields of two versions of a record."""
        alternatives = alternative_values(self.change, old)
        for keys, cut in cut_values(old).items():
            # A text that YAML cuts off may be quoted, so that it is read whole.
            alternatives.setdefault(keys, []).append(cut.whole)
        allowed = AllowedEdits(
            repairable=self.invalid_places(old, self.before) | self._removed_references(old, new),
            unknown=unknown_places(old),
            new_faults=self.invalid_places(new, self.after) | unknown_places(new),
            alternatives=alternatives,
            is_mutable=old.kind.is_mutable,
        )
        schema = self.reader(old.kind).schema
        if schema:
            return allowed._replace(accepts=schema.accepts)
        return allowed

    def _references_to_amended_deletions(self, old: Record) -> set[KeyPath]:
        """Return the places of the references to what this change deletes with an amendment."""
        places: set[KeyPath] = set()
        if old.kind.references and self.change.amendments:
            for reference in references(old):
                if is_deleted_by_amendment(reference, self.change):
                    places.add(reference.keys)
        return places

    def _removed_references(self, old: Record, new: Record) -> set[KeyPath]:
        """Return the places of the references that were removed because their targets are deleted.

        Only deletions with an amendment count. A reference that was pointed at something else is not removed.
        """
        removed = set()
        for keys in self._references_to_amended_deletions(old):
            old_parent = value_at(old.data, keys[:-1])
            new_parent = value_at(new.data, keys[:-1])
            if value_at(new.data, keys) in (ABSENT, None):
                removed.add(keys)
            if not isinstance(old_parent, list):
                continue
            # Later items move up into a removed one's place, so only the length shows the removal.
            if isinstance(new_parent, list) and len(new_parent) < len(old_parent):
                removed.add(keys)
            if new_parent in (ABSENT, None):
                removed.add(keys[:-1])
        for keys in list(removed):
            items = value_at(old.data, keys)
            if isinstance(items, list) and any((*keys, index) not in removed for index in range(len(items))):
                removed.discard(keys)  # A list may go only with its last item.
        return removed

    # What a file has lost

    def losses(self, file: File, both: Versions) -> Iterator[Loss]:
        """Yield all that happened to a file of the base that this policy does not allow."""
        old = both.old
        new = both.new
        if self.is_draft(old):
            return
        if self.is_unreadable(old):
            if not self._only_closes_header(old, new):
                yield from self.rebuilding_losses(file, both)
        elif self.became_unreadable(old, new):
            yield Unreadable(old, new)
        else:
            yield from self.fields(old, new, self.allowed_edits(old, new))
            yield from self.body_losses(old, new)

    def byte_losses(self, old: File, new: File) -> list[Loss]:
        """Return the losses of a file that only its bytes can show."""
        return []

    def body_losses(self, old: Record, new: Record) -> Iterator[Loss]:
        """Yield what the text after the front matter has lost."""
        if old.prose is not None and not is_same_markdown(body(old), body(new)):
            yield BodyChanged(old, new)

    def fields(
        self, old: Record, new: Record, allowed: AllowedEdits, is_rebuilt: bool = False
    ) -> Iterator[Loss]:
        """Yield the forbidden edits to a record's fields. `is_rebuilt` says that it was unreadable."""
        for difference in self.field_differences(old, new, allowed):
            edit = FieldChanged(old, new, difference)
            if not self.allows(edit, allowed, is_rebuilt):
                yield edit

    def field_differences(self, old: Record, new: Record, allowed: AllowedEdits) -> Iterator[Difference]:
        """Yield the differences between two records' fields that go beyond the allowed edits."""
        yield from differences(old.data, new.data, allowed)
        yield from new_cut_off_ends(old, new, allowed)

    def allows(self, edit: FieldChanged, allowed: AllowedEdits, is_rebuilt: bool) -> bool:
        """Return whether one of the `field_differences` is allowed after all.

        Repairing an unreadable file (`is_rebuilt`) may reveal a field that could not be read before.
        """
        return is_rebuilt and edit.difference.old is ABSENT

    # Rebuilding an unreadable file

    def rebuilding_losses(self, file: File, both: Versions) -> Iterator[Loss]:
        """Yield what was lost or added in making an unreadable file readable."""
        old = both.old
        new = both.new
        if old.kind.format.has_prose:
            is_text_kept = is_same_markdown(old.text, new.text)
            if self.is_all_body(old):
                if not is_text_kept:
                    yield from self.body_losses(old, new)
                return
            # The first part is the file's own record, as far as it can be salvaged.
            old = self.parts(both.old)[0]
            new = self.parts(both.new)[0]
            if not is_text_kept:
                yield from _changed_sentences(both.old.text, old, new)
        if old.data:
            yield from self.fields(old, new, self.allowed_edits(old, new), is_rebuilt=True)

    def is_all_body(self, record: Record) -> bool:
        """Return whether Markdown has no front matter at all, rather than unreadable front matter."""
        if not record.has_fault("broken-front-matter") or not visible(record.text):
            return False
        if record.text.lstrip().startswith("---") or self.reader(record.kind).mended(record.text):
            return False
        return not self.parts(record)[0].data

    def with_header_closed(self, old: Record, new: Record) -> Record | None:
        """Return the old record with its header closed where the new one's body starts, if it can be."""
        if not old.has_fault("broken-front-matter") or new.prose is None or not new.regions:
            return None
        text = with_closed_header(old.text, body(new))
        if text is None:
            return None
        closed = self.reader(old.kind).text(old.path, old.name, text)
        # A line of prose with a colon must not pass for an unknown field, which could then be removed.
        names = set(closed.data or ())
        if any(" " in name for name in names) or not names <= set(new.data or ()):
            return None
        return closed

    def _only_closes_header(self, old: Record, new: Record) -> bool:
        """Return whether a file gained the closing `---` of its header, and has no other forbidden edit."""
        closed = self.with_header_closed(old, new)
        if closed is None or self.is_unreadable(closed):
            return False
        return not any(self.fields(closed, new, self.allowed_edits(closed, new)))

    # A file of many records

    def immutable_fields(self, entry: Record, but: KeyPath = ()) -> object:
        """Return the fields of an entry that may not change, by which it is recognised after a change.

        Fields that may grow are left out, except for the one at the key path `but`.
        """
        return _immutable_part(
            self.values(entry), (), entry.kind, alternative_values(self.change, entry), but
        )

    def immutable_key(self, entry: Record) -> Hashable:
        """Return a key that is equal for entries whose immutable fields are the same."""
        return self.key(self.immutable_fields(entry))

    def repairable_places(self, entry: Record) -> set[KeyPath]:
        """Return the places at which one of a file's many records may be repaired."""
        return self.invalid_places(entry, self.before) | self._references_to_amended_deletions(entry)

    def duplicate_key(self, entry: Record) -> Hashable | None:
        """Return a key for what an entry says, or None if no other entry can stand for it.

        An invalid or repeated entry may be deleted if another has the same key.
        """
        return None

    # Whether a finding was hidden in the base, for engine/gating/unmasked.py

    def as_intended(self, file: File) -> File:
        """Return a file of the base with the kind that it would have if it stood in its proper place."""
        return file

    def doubts(self, record: Record, unit: Unit) -> dict[KeyPath, str]:
        """Return the place of each invalid or unknown field, with the word `invalid` or `unknown`."""
        doubts = dict.fromkeys(self.invalid_places(record, unit), "invalid")
        doubts.update(dict.fromkeys(unknown_places(record), "unknown"))
        return doubts

    def repaired_places(self, old: Record, new: Record) -> set[KeyPath]:
        """Return the places that were invalid or unknown, and that an edit or a rename has repaired."""
        if old.name == new.name and old.data == new.data:
            return set()  # To add what a field names is no repair of that field.
        settled = self.doubts(old, self.before).items() - self.doubts(new, self.after).items()
        return {keys for keys, _ in settled}

    def is_unit_only_repaired(self) -> bool:
        """Return whether all that happened to a unit of many files is that some were repaired or renamed."""
        return False

    def respellings(self, text: str, old: Record, keys: KeyPath) -> Iterator[object]:
        """Yield what the fixes of a pack could make of a field's text."""
        yield from ()

    def stand_ins(self, new: Record, keys: KeyPath) -> Iterator[object]:
        """Yield what the fixes of a pack could put in a field that was at fault, whatever it held."""
        yield from ()

    # Whether content has come back, for engine/gating/returned.py

    def earlier_paths(self, file: File) -> list[str]:
        """Return the paths at which a file that the change adds may have been published before."""
        return [file.path]

    def excuses_clash(self, file: File, clash: Finding) -> bool:
        """Return whether content may come back although it clashes with something that was added since."""
        return False


class LogPolicy(Policy):
    """All of an entry must stay, even its `x-` fields."""

    def immutable_fields(self, entry: Record, but: KeyPath = ()) -> object:
        return entry.data


def new_cut_off_ends(old: Record, new: Record, allowed: AllowedEdits) -> Iterator[Difference]:
    """Yield an edit for each unquoted text that gained an ending which YAML reads as a comment.

    `bug` and `bug #12` are read alike. If that edit passed, a later commit could add quotes as a repair, and
    so change the value.
    """
    for keys, cut in cut_values(new).items():
        old_value = value_at(old.data, keys)
        if old_value != value_at(new.data, keys) or _lies_in_free_field(keys, allowed):
            continue
        if allowed.accepts(keys, cut.whole):
            yield from differences(old_value, cut.whole, allowed, keys)


def _lies_in_free_field(keys: KeyPath, allowed: AllowedEdits) -> bool:
    """Return whether a place, or a field that holds it, is the writer's own, is mutable or may grow."""
    for depth in range(1, len(keys) + 1):
        field = keys[:depth]
        if is_own(str(field[-1])) or allowed.is_mutable(field) or allowed.grows(field):
            return True
    return False


def _changed_sentences(unreadable_text: str, old: Record, new: Record) -> Iterator[TextChanged]:
    """Yield the sentences that a rebuilding lost, or else those that it added.

    `old` is what could be salvaged from the unreadable text.
    """
    if old.prose and is_same_markdown(old.prose, new.prose or ""):
        return
    lost = lost_sentences(old, [new])
    if lost:
        yield TextChanged(old, [new], lost)
        return
    old_text = without_white_space(without_fences(unreadable_text))
    if old_text:
        added = sentences_missing(new, old_text)
        if added:
            yield TextChanged(old, [new], added, "added")


def _immutable_part(
    value: object,
    keys: KeyPath,
    kind: Kind,
    alternatives: Mapping[KeyPath, list[object]],
    kept_field: KeyPath,
) -> object:
    """Return the value at `keys` without its free fields, and with its references following renames."""
    if isinstance(value, list):
        items = []
        # The first item stands for all: if the items are mutable, none of them must stay.
        if not kind.is_mutable((*keys, 0)):
            for index, item in enumerate(value):
                items.append(_immutable_part(item, (*keys, index), kind, alternatives, kept_field))
        return items
    if not isinstance(value, dict):
        # The first alternative is the likeliest, such as a reference's value after a rename.
        return alternatives.get(keys, [value])[0]
    fields = {}
    for name, item in value.items():
        field = (*keys, name)
        if kind.is_mutable(field):
            continue
        is_own_note = not keys and is_own(name)
        if field != kept_field and (is_own_note or kind.is_growing(field)):
            continue
        part = _immutable_part(item, field, kind, alternatives, kept_field)
        if part in ({}, None) and kind.has_changeable_field_within(field):
            continue  # A group may come and go with the free fields that are all it holds.
        new_name = alternatives.get((*field, KEY), [name])[0]
        fields[new_name] = part
    return fields
