"""What may happen to a published record of a project's own collection."""

from collections.abc import Hashable, Iterable, Iterator
from copy import copy
from functools import cached_property
from typing import Any

from lorelint.changes.differences import AllowedEdits, Difference, differences, is_same, is_same_markdown
from lorelint.changes.exact import Misread, exact_data, exact_key
from lorelint.changes.following import relinked_body
from lorelint.changes.freezing import freezing_fields, status_key
from lorelint.changes.growth import Splitter, gaps, lost_passages, only_grew, survives, word_tokens, words
from lorelint.changes.losses import (
    BodyChanged,
    BytesChanged,
    FieldChanged,
    ItemLost,
    Loss,
    PassageLost,
    TextChanged,
)
from lorelint.changes.policies.policy import Policy
from lorelint.changes.tokens import tokens
from lorelint.changes.versions import Versions, body, checksum, is_blank, raw_bytes
from lorelint.changes.written_fields import header, repair_mismatch, written_words
from lorelint.documents import formats
from lorelint.documents.field_path import FieldPath
from lorelint.documents.rendering import with_comments_as_blank_lines
from lorelint.documents.text import find_conflict, spliced
from lorelint.documents.values import ABSENT, value_at
from lorelint.model import KeyPath
from lorelint.records.cuts import cut_off_ends
from lorelint.records.kinds import Kind
from lorelint.records.links import has_links
from lorelint.records.record import File, Record
from lorelint.records.references import Reference, references
from lorelint.sources.snapshot import Entry
from lorelint.wording import spelled

_BODY = FieldPath(("body",))
_EMPTY_VALUES: tuple[object, ...] = (ABSENT, None, "", [], {})


class CollectionPolicy(Policy):
    """A record may also be a draft, grow where its collection says so, and have its links follow renames."""

    # Reading

    def values(self, record: Record) -> Any:
        """Return a record's fields exactly as they are written."""

        def may_hold(keys: KeyPath, text: str) -> bool:
            """Return whether a field can hold a text with ` #` in it. If not, that part is a comment."""
            if any(path.names(keys) for path in record.kind.references):
                return False
            schema = self.reader(record.kind).schema
            return schema is None or schema.accepts(keys, text)

        return exact_data(record, may_hold)

    def key(self, value: object) -> Hashable:
        return exact_key(value)

    def is_unreadable(self, old: Record) -> bool:
        """Count a file as unreadable too if it has a mapping where `records` expects a list.

        None of its records can then be paired with a new one.
        """
        if super().is_unreadable(old):
            return True
        if not old.kind.records or old.keys or old.items:
            return False
        return old.has_fault("missing-field") and _has_group_for_list(old)

    def became_unreadable(self, old: Record, new: Record) -> bool:
        # If the records now stand in a group, each of them is reported as lost.
        return super().is_unreadable(new)

    # What may be deleted

    def is_draft(self, old: Record) -> bool:
        """Return whether a record has none of the values in `frozen_when`.

        A file of many records is a draft only if all of them are.
        """
        collection = old.kind.collection
        if collection is None or not collection.frozen_when or old.kind.format is formats.TEXT:
            return False
        if old.items:
            return all(map(self.is_draft, old.items))
        if old.data is not None and not self.is_unreadable(old):
            return not any(freezing_fields(old))
        # An unreadable file is a draft only if no such value occurs anywhere in its text.
        text = status_key(old.text)
        for frozen_values in collection.frozen_when.values():
            if any(status_key(value) in text for value in frozen_values):
                return False
        return bool(text)

    def may_be_deleted(self, old: Record) -> bool:
        return self.is_draft(old) or self._is_redundant_duplicate(old)

    def _is_redundant_duplicate(self, old: Record) -> bool:
        """Return whether deleting a record loses nothing, because a duplicate of it stays.

        The duplicate must be published, have the same id, and hold all that this record holds.
        """
        if not old.kind.id or old.id is None or old.has_unreadable_part:
            return False
        kept = self.change.head_under_base_settings.catalogs[old.kind.key].find(old.id)
        if kept is None or self.is_draft(kept) or not self.change.is_guarded(kept.path):
            return False
        for twin in self._published_by_id.get(old.id, ()):
            is_itself = twin.path == old.path and twin.position == old.position
            if not is_itself and self._holds_all_of(old, twin):
                return self._holds_all_of(old, kept)
        return False

    @cached_property
    def _published_by_id(self) -> dict[str | None, list[Record]]:
        """Return the base's records of the append-only collections, by their ids."""
        records: dict[str | None, list[Record]] = {}
        for catalog in self.change.base.catalogs.values():
            if catalog.declared.id and catalog.declared.append_only:
                for record in catalog.all():
                    records.setdefault(record.id, []).append(record)
        return records

    def _holds_all_of(self, poorer: Record, richer: Record) -> bool:
        """Return whether one record has every guarded value and the body of another."""
        if richer.kind.key != poorer.kind.key or richer.data is None:
            return False
        for loss in self.fields(poorer, richer, self.allowed_edits(poorer, richer)):
            if not isinstance(loss, FieldChanged) or not _only_adds(loss.difference):
                return False
        is_body_guarded = poorer.kind.format.has_prose and _BODY not in poorer.kind.mutable
        if poorer.keys or not is_body_guarded or not poorer.prose:
            return True
        # The line breaks make only whole lines match.
        return f"\n{poorer.prose}\n" in f"\n{richer.prose}\n"

    # What may change in the fields

    def allowed_edits(self, old: Record, new: Record) -> AllowedEdits:
        """Add what a collection allows, such as growth, and keep a repair from dropping valid values."""
        allowed = super().allowed_edits(old, new)
        repairable = set(allowed.repairable)
        unknown = set(allowed.unknown)
        if repairable:
            dangling = self._dangling_references(old)
            # Where a field's name is the reference, the name may be repaired, and not the value under it.
            dangling_names = {reference.keys for reference in dangling if reference.is_key}
            repairable -= dangling_names
            unknown |= dangling_names
            repairable -= _texts_that_lose_valid_names(dangling, new)
            repairable -= {keys for keys in repairable if self._drops_valid_items(old, new, keys, allowed)}
        if old.kind.id and old.id != new.id and self._may_take_new_id(old):
            repairable.update(keys for keys, _ in old.kind.id.values(new.data))
        alternatives = {keys: list(values) for keys, values in allowed.alternatives.items()}
        for keys in _cut_off_ends_made_comments(old, new):
            alternatives.setdefault(keys, []).append(value_at(old.data, keys))
        return allowed._replace(
            repairable=repairable,
            unknown=unknown,
            alternatives=alternatives,
            grows=old.kind.is_growing,
            is_exact=True,
        )

    def _dangling_references(self, old: Record) -> list[Reference]:
        """Return the references of a base's record that name nothing, in fields that are otherwise valid."""
        invalid = {fault.place.keys for fault in old.faults}
        dangling = []
        for reference in references(old):
            if reference.keys not in invalid and not reference.exists_in(self.before.state):
                dangling.append(reference)
        return dangling

    def _drops_valid_items(self, old: Record, new: Record, keys: KeyPath, allowed: AllowedEdits) -> bool:
        """Return whether the repair of an invalid list loses an item that was valid.

        A list that is longer than its schema's `maxItems` may lose any.
        """
        old_items = value_at(self.values(old), keys)
        new_items = value_at(self.values(new), keys)
        schema = self.reader(old.kind).schema
        if not (isinstance(old_items, list) and isinstance(new_items, list) and schema):
            return False
        outline = schema.at(keys) or {}
        if len(old_items) > outline.get("maxItems", len(old_items)):
            return False
        editable_places = [*allowed.repairable, *allowed.unknown, *allowed.alternatives]
        # Cut each place down to the list's item that it lies in.
        editable_items = {place[: len(keys) + 1] for place in editable_places}
        kept = set(map(exact_key, new_items))
        for index, item in enumerate(old_items):
            if (*keys, index) not in editable_items and exact_key(item) not in kept:
                return True
        return False

    def _may_take_new_id(self, old: Record) -> bool:
        """Return whether a record may get a new id: it had none, or shared it with a file that keeps it."""
        if old.id is None:
            return True
        if old.kind.holds_many:
            return False  # Repeated ids are settled when a file's many records are paired.
        keeper_path = self.change.head_under_base_settings.catalogs[old.kind.key].path_of(old.id)
        if not keeper_path:
            return False
        catalog = self.change.base.catalogs[old.kind.key]
        keeper = catalog.files.get(self.change.path_in_base(keeper_path) or "")
        if keeper is None or keeper.path == old.path:
            return False
        return next(catalog.records(keeper)).id == old.id

    def field_differences(self, old: Record, new: Record, allowed: AllowedEdits) -> Iterator[Difference]:
        return differences(self.values(old), self.values(new), allowed)

    def fields(
        self, old: Record, new: Record, allowed: AllowedEdits, is_rebuilt: bool = False
    ) -> Iterator[Loss]:
        """Yield the forbidden edits, with each item lost from a growing list as a loss of its own.

        Changing the id, or making a frozen record a draft again, is reported too.
        """
        # Markdown that is all text may gain front matter.
        is_all_text = old.kind.format.has_prose and not old.regions
        reported: list[KeyPath] = []
        for loss in super().fields(old, new, allowed, is_rebuilt or is_all_text):
            assert isinstance(loss, FieldChanged)
            reported.append(loss.difference.keys)
            lost_items = self._lost_items(loss, allowed)
            if lost_items:
                yield from lost_items
            else:
                yield loss
        for difference in [*_changed_id(old, new, allowed), *_unfreezing_edits(old, new)]:
            is_reported = any(difference.keys[: len(keys)] == keys for keys in reported)
            if not is_reported:
                yield FieldChanged(old, new, difference)

    def allows(self, edit: FieldChanged, allowed: AllowedEdits, is_rebuilt: bool) -> bool:
        """Let an id be respelled, and a group come or go with the free fields that are all it holds."""
        if _only_respells_id(edit):
            return True
        keys = edit.difference.keys
        if edit.old.kind.has_changeable_field_within(keys):
            old_group = _as_group(edit.difference.old)
            new_group = _as_group(edit.difference.new)
            if old_group is not None and new_group is not None and (old_group or new_group):
                return not any(differences(old_group, new_group, allowed, keys))
        return super().allows(edit, allowed, is_rebuilt)

    def _lost_items(self, edit: FieldChanged, allowed: AllowedEdits) -> list[ItemLost]:
        """Return the items that an edit takes out of a list that may only grow."""
        keys, old_items, new_items = edit.difference
        if not (allowed.grows(keys) and isinstance(old_items, list) and isinstance(new_items, list)):
            return []
        losses = []
        for gap in gaps(self._item_keys(edit.old, keys), self._item_keys(edit.new, keys)):
            for index in range(gap.lost.start, gap.lost.stop):
                losses.append(ItemLost(edit.old, edit.new, keys, old_items[index], index))
        return losses

    def _item_keys(self, record: Record, keys: KeyPath) -> list[Hashable]:
        """Return a key for what must stay of each item of a growing list."""
        items = value_at(self.immutable_fields(record, keys), keys)
        if not isinstance(items, list):
            return []
        return list(map(exact_key, items))

    # What a file and its body have lost

    def losses(self, file: File, both: Versions) -> Iterator[Loss]:
        # An empty file has nothing to lose, and may be written.
        if both.is_lossy or both.old.text.strip():
            yield from super().losses(file, both)

    def byte_losses(self, old: File, new: File) -> list[Loss]:
        """Compare a file as bytes if it has no format, or is a link, or is too large to read."""
        base = self.change.base
        head = self.change.head_under_base_settings
        kind = old.kind
        if not kind.append_only or _BODY in kind.mutable or old.entry not in (Entry.FILE, Entry.LINK):
            return []
        old_checksum = base.snapshot.identity(old.path)
        new_checksum = head.snapshot.identity(new.path)
        if old_checksum is not None and old_checksum == new_checksum:
            return []
        # Git's ids will do for a link. A file gets a checksum, to which CRLF in text is the same as LF.
        if old.entry is Entry.FILE:
            if self._is_compared_as_text(old) or is_blank(base.snapshot, old.path):
                return []
            old_checksum = checksum(base, old)
            new_checksum = checksum(head, new._replace(kind=kind)) or "unreadable"
        if old_checksum is None or new_checksum is None or old_checksum == new_checksum:
            return []
        old_record = Record(old.path, old.name, kind)
        new_record = Record(new.path, new.name, kind)
        return [BytesChanged(old_record, new_record, new_checksum)]

    def _is_compared_as_text(self, old: File) -> bool:
        """Return whether a file has a format or a text that grows, and is small enough to be read."""
        kind = old.kind
        is_growing_text = kind.is_read and _BODY in kind.grows
        if kind.format is formats.TEXT and not is_growing_text:
            return False
        return raw_bytes(self.change.base, old) is not None

    def body_losses(self, old: Record, new: Record) -> Iterator[Loss]:
        """Yield what a body has lost: nothing if it is mutable, passages if it grows, or else any edit."""
        kind = old.kind
        if body(old) == body(new) or _BODY in kind.mutable:
            return
        if kind.format is formats.TEXT:
            yield from _plain_text_losses(old, new)
        elif kind.format.has_prose and _BODY in kind.grows:
            yield from self._growing_body_losses(old, new)
        elif kind.format.has_prose and not self._keeps_body(old, new):
            yield BodyChanged(old, new)

    def _keeps_body(self, old: Record, new: Record) -> bool:
        """Return whether a body says the same, with its links as they were or after they followed renames."""
        if is_same_markdown(body(old), body(new)):
            return True
        return is_same_markdown(relinked_body(self.change, old, new), body(new))

    def _growing_body_losses(self, old: Record, new: Record) -> Iterator[PassageLost]:
        """Yield the passages that are gone from a Markdown body. Comments and renamed links are no loss."""
        new_text = with_comments_as_blank_lines(body(new))
        if only_grew(with_comments_as_blank_lines(body(old)), new_text):
            return
        old_body = relinked_body(self.change, old, new)
        if not is_same_markdown(old_body, body(new)):
            yield from passages(
                old, new, with_comments_as_blank_lines(old_body), new_text, tokens, in_body=True
            )

    # Rebuilding an unreadable file

    def rebuilding_losses(self, file: File, both: Versions) -> Iterator[Loss]:
        file_format = both.old.kind.format
        if file_format.has_prose:
            yield from self._markdown_rebuilding_losses(file, both)
        elif file_format is not formats.TEXT:
            yield from self._written_field_losses(both.old, both.new)

    def _markdown_rebuilding_losses(self, file: File, both: Versions) -> Iterator[Loss]:
        """Compare the fields and the body apart if the fences between them can be found."""
        new = both.new
        closed = self.with_header_closed(both.old, new)
        if closed and not self.is_unreadable(closed):
            yield from self.fields(closed, new, self.allowed_edits(closed, new))
            return
        old = self._with_fixed_fences(closed or both.old)
        if not (self.is_unreadable(old) and _has_fenced_fields(old) and header(new.text)):
            yield from self._salvage_losses(file, both)
            return
        yield from self._written_field_losses(old, new)
        old = _with_body_start(old)
        if not find_conflict(body(old)):
            yield from self.body_losses(old, _with_body_start(new))
            return
        # One side of a merge conflict may go, which only a comparison of the sentences allows.
        for loss in self._salvage_losses(file, both):
            if isinstance(loss, TextChanged):
                yield loss

    def _with_fixed_fences(self, record: Record) -> Record:
        """Return a record as `fix` would leave it, if the fences of its front matter are at fault."""
        if not record.has_fault("broken-front-matter"):
            return record
        reader = self.reader(record.kind)
        fixed = reader.mended(record.text)
        if not fixed:
            return record
        return reader.text(record.path, record.name, fixed.text)

    def _written_field_losses(self, old: Record, new: Record) -> Iterator[Loss]:
        """Compare fields that no parser can read with their repaired version, as they are written."""
        mismatch = repair_mismatch(old, new, self.reader(old.kind).schema)
        if mismatch and mismatch.is_added:
            yield TextChanged(old, [new], [mismatch.text], "added")
        elif mismatch:
            yield TextChanged(old, [new], [mismatch.text], "lost")

    def _salvage_losses(self, file: File, both: Versions) -> Iterator[Loss]:
        """Judge Markdown in which there is no telling the fields from the body, by what can be salvaged."""
        old = both.old
        new = both.new
        kind = old.kind
        if has_links(kind):
            text = old.text[: old.body_start] + relinked_body(self.change, old, new)
            old = self.reader(kind).text(old.path, old.name, text)
        # `+++` opens front matter in TOML.
        if kind.records or old.text.lstrip().startswith("+++"):
            # Only one record's YAML can be salvaged. Of anything else, every word must stay.
            yield from passages(old, new, old.text, new.text)
            return
        for loss in super().rebuilding_losses(file, both._replace(old=old)):
            if not _is_free_body_edit(loss, kind):
                yield loss
        if not self.is_all_body(old):
            yield from self._invented_fields(old, new)

    def _invented_fields(self, old: Record, new: Record) -> Iterator[Loss]:
        """Yield the fields of a rebuilt file that its unreadable text did not hold."""
        salvaged = self.parts(old)[0]
        rebuilt = self.parts(new)[0]
        for difference in self.field_differences(salvaged, rebuilt, self.allowed_edits(salvaged, rebuilt)):
            if difference.old is ABSENT and not _is_written_in(old.text, difference):
                yield FieldChanged(salvaged, rebuilt, difference)


# Fields


def _only_adds(difference: Difference) -> bool:
    """Return whether a difference fills an empty field, or adds items to a list."""
    if isinstance(difference.old, list) and isinstance(difference.new, list):
        return survives(map(exact_key, difference.old), map(exact_key, difference.new))
    return difference.old in _EMPTY_VALUES


def _texts_that_lose_valid_names(dangling: Iterable[Reference], new: Record) -> set[KeyPath]:
    """Return the places of the texts that list names, such as `a, b, c`, and have lost a valid one.

    A repair may drop only the names that lead nowhere, which are the `dangling` references.
    """
    references_by_place: dict[KeyPath, list[Reference]] = {}
    for reference in dangling:
        if reference.spec.split and not reference.is_key:
            references_by_place.setdefault(reference.keys, []).append(reference)
    places = set()
    for keys, in_text in references_by_place.items():
        valid_text = spliced(in_text[0].written, [(reference.part, "") for reference in in_text])
        new_value = value_at(new.data, keys)
        new_words = [] if new_value is ABSENT else words(spelled(new_value))
        if not survives(words(valid_text), new_words):
            places.add(keys)
    return places


def _cut_off_ends_made_comments(old: Record, new: Record) -> Iterator[KeyPath]:
    """Yield the places where an edit such as `a #note` to `a # note` made an ending a plain comment.

    An ending such as `#12` does not count. If it could be made a comment, the next commit could delete it.
    """
    for keys, cut in cut_off_ends(old, old.data).items():
        node = new.nodes().get(keys)
        _, _, comment = f" {cut.whole}".partition(" #")
        if not node or comment[:1].isdigit():
            continue
        _, value_end = node.value
        if new.text.startswith(f" # {comment}", value_end):
            yield keys


def _changed_id(old: Record, new: Record, allowed: AllowedEdits) -> Iterator[Difference]:
    """Yield the edit to a record's id, compared as text: to a reference, `1.10` is not `1.1`."""
    if not old.kind.id or old.id is None or old.id == new.id:
        return
    keys, _ = next(old.kind.id.values(old.data))
    if keys in allowed.repairable or keys in allowed.unknown or keys in allowed.alternatives:
        return
    if not allowed.is_mutable(keys):
        yield Difference(keys, old.id, ABSENT if new.id is None else new.id)


def _unfreezing_edits(old: Record, new: Record) -> Iterator[Difference]:
    """Yield the edits that would make a frozen record a draft again, even in a field that is `mutable`."""
    still_frozen = {name for name, _ in freezing_fields(new)}
    for name, keys in freezing_fields(old):
        if name not in still_frozen:
            yield Difference(keys, value_at(old.data, keys), value_at(new.data, keys))


def _only_respells_id(edit: FieldChanged) -> bool:
    """Return whether an edit leaves a record's id the same as text, as from `7` to `"7"`."""
    old = edit.old
    if not old.kind.id or old.id is None or old.id != edit.new.id:
        return False
    if isinstance(edit.difference.new, list | dict | Misread):
        return False
    return next(old.kind.id.values(old.data), None) == (edit.difference.keys, edit.difference.old)


def _as_group(value: object) -> dict[str, object] | None:
    """Return a group's fields, no fields for an absent or null value, and None for any other value."""
    if value is ABSENT or value is None:
        return {}
    if isinstance(value, dict):
        return value
    return None


# Bodies


def passages(
    old: Record,
    new: Record,
    old_text: str,
    new_text: str,
    split: Splitter = word_tokens,
    in_body: bool = False,
) -> Iterator[PassageLost]:
    """Yield the passages of `old_text` that `new_text` lacks, each with its lines in the two records.

    The texts start where the records do or, with `in_body`, where their bodies do.
    """
    old_first_line = old.line
    new_first_line = new.line
    if in_body:
        old_first_line += old.text.count("\n", 0, old.body_start)
        new_first_line += new.text.count("\n", 0, new.body_start)
    for passage in lost_passages(old_text, new_text, split):
        old_line = old_first_line + passage.old_line
        new_line = new_first_line + passage.new_line
        yield PassageLost(
            old, new, passage.text, old_line, passage.tokens_before, passage.replacement, new_line
        )


def _plain_text_losses(old: Record, new: Record) -> Iterator[Loss]:
    """Yield the passages that a plain text lost if it may grow, or else any change to it."""
    if _BODY in old.kind.grows:
        yield from passages(old, new, body(old), body(new), tokens)
    elif not is_same(body(old), body(new)):
        yield BodyChanged(old, new)


def _is_free_body_edit(loss: Loss, kind: Kind) -> bool:
    """Return whether a rebuilding changed sentences in a way that `mutable` or `grows` allows."""
    if not isinstance(loss, TextChanged):
        return False
    return _BODY in kind.mutable or (loss.how == "added" and _BODY in kind.grows)


# Unreadable files


def _has_group_for_list(file_record: Record) -> bool:
    """Return whether a file has a mapping of records where the `records` setting expects a list."""
    if not (file_record.kind.records and file_record.regions):
        return False
    region = file_record.regions[0]
    data = region.syntax.load(file_record.text[region.start : region.end], True)
    for _, group in file_record.kind.records.values(data):
        if isinstance(group, dict) and all(isinstance(value, dict | list) for value in group.values()):
            return bool(group)
    return False


def _has_fenced_fields(record: Record) -> bool:
    """Return whether Markdown starts with two fences that have some text between them."""
    start, end = header(record.text) or (0, 0)
    return bool(record.text[start:end].strip())


def _with_body_start(record: Record) -> Record:
    """Return a copy of a record whose body starts after the closing fence, even if it is unreadable."""
    _, fields_end = header(record.text) or (0, 0)
    record = copy(record)
    record.body_start = fields_end + len("---")
    return record


def _is_written_in(text: str, added_field: Difference) -> bool:
    """Return whether a field's name and its new value stand side by side in an unreadable text."""
    field_text = str(added_field.keys[-1])
    if added_field.new is not None:
        field_text += " " + spelled(added_field.new)
    field_words = " ".join(written_words(field_text))
    all_words = " ".join(written_words(text))
    # The spaces make only whole words match.
    return f" {field_words} " in f" {all_words} "
