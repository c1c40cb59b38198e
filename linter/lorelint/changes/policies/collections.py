"""What may happen to a published record of a project's own collection."""

from collections.abc import Callable, Hashable, Iterator
from copy import copy
from functools import cached_property
from typing import Any

from lorelint.changes.differences import AllowedEdits, Difference, differences, is_same, is_same_markdown
from lorelint.changes.exact import Misread, exact_data, exact_key
from lorelint.changes.following import relinked
from lorelint.changes.freezing import frozen_by, state_key
from lorelint.changes.growth import gaps, lost_passages, only_grew, survives, word_tokens, words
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
from lorelint.changes.tokens import Token, tokens
from lorelint.changes.unread import header, mending_mismatch, written_words
from lorelint.changes.versions import Versions, body, checksum, is_blank, raw_bytes
from lorelint.documents import formats
from lorelint.documents.field_path import FieldPath
from lorelint.documents.rendering import with_blank_comments
from lorelint.documents.text import conflict_in, spliced
from lorelint.documents.values import ABSENT, value_at
from lorelint.model import KeyPath, Span
from lorelint.records.cuts import cut_off_ends
from lorelint.records.links import has_links
from lorelint.records.record import File, Record
from lorelint.records.references import references
from lorelint.sources.snapshot import Entry
from lorelint.wording import spelled

_BODY = FieldPath(("body",))


def _with_body(record: Record) -> Record:
    """Fenced Markdown, with its body told from its fields even if those cannot be read."""
    page = copy(record)
    page.body_start = (header(record.text) or (0, 0))[1] + len("+++")
    return page


def passages(
    old: Record,
    new: Record,
    was: str,
    now: str,
    split: Callable[[str], list[Token]] = word_tokens,
    in_body: bool = False,
) -> Iterator[PassageLost]:
    """Yield the passages of the text `was` that `now` lacks, each with its line in the records."""
    first = old.line
    first_now = new.line
    if in_body:
        first += old.text.count("\n", 0, old.body_start)
        first_now += new.text.count("\n", 0, new.body_start)
    for text, lines, before, instead, lines_now in lost_passages(was, now, split):
        yield PassageLost(old, new, text, first + lines, before, instead, first_now + lines_now)


def _holds_groups_for_records(whole: Record) -> bool:
    """Tell whether a file has a group of records where `records` wants a list of them."""
    if not (whole.kind.records and whole.regions):
        return False
    region = whole.regions[0]
    data = region.syntax.load(whole.text[region.start : region.end], True)
    for _, group in whole.kind.records.values(data):
        if isinstance(group, dict) and all(isinstance(value, dict | list) for value in group.values()):
            return bool(group)
    return False


def _is_written_in(text: str, edit: FieldChanged) -> bool:
    """Tell whether a field that a rebuilding brought to light stood in the broken text, with its value."""
    keys, _, value = edit.difference
    words = written_words(f"{keys[-1]} {'' if value is None else spelled(value)}")
    return f" {' '.join(words)} " in f" {' '.join(written_words(text))} "


class CollectionPolicy(Policy):
    """A record may also be a draft, grow where its collection says so, and have its links follow."""

    def is_draft(self, old: Record) -> bool:
        states = old.kind.collection.frozen_when if old.kind.collection else {}
        if not states or old.kind.format is formats.TEXT:
            return False
        if old.items:
            return all(map(self.is_draft, old.items))
        if old.data is None or self.is_broken(old):
            text = state_key(old.text)
            return bool(text) and not any(
                state_key(frozen_value) in text for each in states.values() for frozen_value in each
            )
        return not any(frozen_by(old))

    def may_go(self, old: Record) -> bool:
        return self.is_draft(old) or self._has_richer_twin(old)

    def _has_richer_twin(self, old: Record) -> bool:
        """Tell whether another published record has the same id and all that this one holds, and stays."""
        if not old.kind.id or old.id is None or old.is_damaged:
            return False
        kept = self.change.head_as_base.catalogs[old.kind.key].find(old.id)
        if kept is None or self.is_draft(kept) or not self.change.is_guarded(kept.path):
            return False
        for twin in self._published_by_id.get(old.id, ()):
            is_itself = (twin.path, twin.position) == (old.path, old.position)
            if not is_itself and self._holds_all_of(old, twin):
                return self._holds_all_of(old, kept)
        return False

    @cached_property
    def _published_by_id(self) -> dict[str | None, list[Record]]:
        found: dict[str | None, list[Record]] = {}
        for catalog in self.change.base.catalogs.values():
            for record in catalog.all() if catalog.declared.id and catalog.declared.append_only else ():
                found.setdefault(record.id, []).append(record)
        return found

    def _holds_all_of(self, poor: Record, rich: Record) -> bool:
        if rich.kind.key != poor.kind.key or rich.data is None:
            return False
        for loss in self.fields(poor, rich, self.allowed_edits(poor, rich)):
            if not isinstance(loss, FieldChanged):
                return False
            _, was, now = loss.difference
            if isinstance(was, list) and isinstance(now, list):
                if not survives(map(exact_key, was), map(exact_key, now)):
                    return False
            elif was not in (ABSENT, None, "", [], {}):
                return False
        if poor.keys or not poor.kind.format.has_prose or _BODY in poor.kind.mutable:
            return True
        return not poor.prose or f"\n{poor.prose}\n" in f"\n{rich.prose}\n"

    def values(self, record: Record) -> Any:
        def may_hold(keys: KeyPath, text: str) -> bool:
            schema = self.change.base.config.reader(record.kind).schema
            is_reference = any(path.names(keys) for path in record.kind.references)
            return not is_reference and (schema is None or schema.accepts(keys, text))

        return exact_data(record, may_hold)

    def key(self, value: object) -> Hashable:
        return exact_key(value)

    def field_differences(
        self, old: Record, new: Record, allowed_edits: AllowedEdits
    ) -> Iterator[Difference]:
        return differences(self.values(old), self.values(new), allowed_edits)

    def byte_losses(self, old: File, new: File) -> list[Loss]:
        """Compare a file as bytes if it has no format, or is a link, or is too large to read."""
        then = self.change.base
        now = self.change.head_as_base
        kind = old.kind
        if not kind.append_only or _BODY in kind.mutable:
            return []
        was = then.snapshot.identity(old.path)
        is_now = now.snapshot.identity(new.path)
        if was is not None and was == is_now:
            return []
        if old.entry is Entry.FILE:
            is_words = kind.format is not formats.TEXT or (kind.is_read and _BODY in kind.grows)
            if (is_words and raw_bytes(then, old) is not None) or is_blank(then.snapshot, old.path):
                return []
            was = checksum(then, old)
            is_now = checksum(now, new._replace(kind=kind)) or "unreadable"
        if old.entry not in (Entry.FILE, Entry.LINK) or was is None or is_now is None or was == is_now:
            return []
        return [BytesChanged(Record(old.path, old.name, kind), Record(new.path, new.name, kind), is_now)]

    def losses(self, file: File, both: Versions) -> Iterator[Loss]:
        """An empty file has nothing to lose, and may be written."""
        if both.is_lossy or both.old.text.strip():
            yield from super().losses(file, both)

    def is_broken(self, old: Record) -> bool:
        """So is a file whose records stand in a group and not a list, since none of them can be matched."""
        if super().is_broken(old):
            return True
        is_whole = old.kind.records and not (old.keys or old.items)
        return bool(is_whole) and old.has_fault("missing-field") and _holds_groups_for_records(old)

    def is_unreadable(self, old: Record, new: Record) -> bool:
        return super().is_broken(new)

    def allowed_edits(self, old: Record, new: Record) -> AllowedEdits:
        allowed_edits = super().allowed_edits(old, new)
        faulty, unknown = set(allowed_edits.repairable), set(allowed_edits.unknown)
        invalid = {fault.place.keys for fault in old.faults}
        dangling: dict[KeyPath, tuple[str, list[Span]]] = {}
        for each in references(old) if faulty else ():
            if each.keys not in invalid and not each.exists_in(self.before.state):
                if each.is_key:
                    # What is wrong is the name, and not the value under it.
                    faulty.discard(each.keys)
                    unknown.add(each.keys)
                elif each.naming.split:
                    dangling.setdefault(each.keys, (each.written, []))[1].append(each.part)
        for keys, (text, parts) in dangling.items():
            now = value_at(new.data, keys)
            sound = words(spliced(text, [(part, "") for part in parts]))
            if not survives(sound, [] if now is ABSENT else words(spelled(now))):
                faulty.discard(keys)
        faulty -= {keys for keys in faulty if self._drops_sound_items(old, new, keys, allowed_edits)}
        if old.kind.id and old.id != new.id and (old.id is None or self._leaves_id_to_another(old, old.id)):
            faulty.update(keys for keys, _ in old.kind.id.values(new.data))
        followed = {keys: list(values) for keys, values in allowed_edits.alternatives.items()}
        for keys in self._made_comments(old, new):
            followed.setdefault(keys, []).append(value_at(old.data, keys))
        return allowed_edits._replace(
            repairable=faulty,
            unknown=unknown,
            alternatives=followed,
            grows=old.kind.is_growing,
            is_exact=True,
        )

    def _made_comments(self, old: Record, new: Record) -> Iterator[KeyPath]:
        """Yield the places where what YAML cut off has become a comment, by a space after its `#`.

        A `#12` is no comment. If it could be made one, the next commit could delete it.
        """
        for keys, cut in cut_off_ends(old, old.data).items():
            node = new.nodes().get(keys)
            comment = f" {cut.whole}".partition(" #")[2]
            if node and not comment[:1].isdigit() and new.text.startswith(f" # {comment}", node.value[1]):
                yield keys

    def _drops_sound_items(
        self, old: Record, new: Record, keys: KeyPath, allowed_edits: AllowedEdits
    ) -> bool:
        """A list that is too short, or has repeats, is mended without losing an item."""
        was = value_at(self.values(old), keys)
        now = value_at(self.values(new), keys)
        schema = self.change.base.config.reader(old.kind).schema
        if not (isinstance(was, list) and isinstance(now, list) and schema):
            return False
        at_fault = {
            each[: len(keys) + 1]
            for each in (*allowed_edits.repairable, *allowed_edits.unknown, *allowed_edits.alternatives)
        }
        sound = {exact_key(item) for index, item in enumerate(was) if (*keys, index) not in at_fault}
        is_too_long = len(was) > (schema.at(keys) or {}).get("maxItems", len(was))
        return not (is_too_long or sound <= set(map(exact_key, now)))

    def _leaves_id_to_another(self, old: Record, name: str) -> bool:
        """Whether a file repeated another's id, which that one keeps. `Items` sees to many in one file."""
        if old.kind.holds_many:
            return False
        keeper = self.change.head_as_base.catalogs[old.kind.key].path_of(name)
        catalog = self.change.base.catalogs[old.kind.key]
        file = catalog.files.get(self.change.path_before(keeper) or "") if keeper else None
        return file is not None and file.path != old.path and next(catalog.records(file)).id == name

    def fields(
        self, old: Record, new: Record, allowed_edits: AllowedEdits, is_rebuilt: bool = False
    ) -> Iterator[Loss]:
        # Markdown that is all text may gain front matter.
        is_all_text = old.kind.format.has_prose and not old.regions
        told = []
        for loss in super().fields(old, new, allowed_edits, is_rebuilt or is_all_text):
            assert isinstance(loss, FieldChanged)
            told.append(loss.difference.keys)
            items = list(self._items_lost(loss)) if allowed_edits.grows(told[-1]) else []
            yield from items or (loss,)
        if old.kind.id and old.id is not None and old.id != new.id:
            # To a reference, `1.10` is not `1.1`.
            keys, _ = next(old.kind.id.values(old.data))
            is_free = (
                keys in allowed_edits.repairable
                or keys in allowed_edits.alternatives
                or allowed_edits.is_mutable(keys)
            )
            if not (
                is_free or keys in allowed_edits.unknown or any(keys[: len(each)] == each for each in told)
            ):
                yield FieldChanged(old, new, Difference(keys, old.id, ABSENT if new.id is None else new.id))
        still = {name for name, _ in frozen_by(new)}
        for name, keys in frozen_by(old):
            if name not in still and not any(keys[: len(each)] == each for each in told):
                thawed = Difference(keys, value_at(old.data, keys), value_at(new.data, keys))
                yield FieldChanged(old, new, thawed)

    def allows(self, edit: FieldChanged, allowed_edits: AllowedEdits, is_rebuilt: bool) -> bool:
        """Ids compare as text, and a group may come or go with the free fields that are all it holds."""
        old, new, (keys, was, now) = edit
        is_id = old.kind.id and (keys, was) == next(old.kind.id.values(old.data), None)
        if is_id and old.id is not None and old.id == new.id and not isinstance(now, list | dict | Misread):
            return True
        sides = [{} if each is ABSENT or each is None else each for each in (was, now)]
        if old.kind.frees_within(keys) and all(isinstance(each, dict) for each in sides) and any(sides):
            return not any(differences(sides[0], sides[1], allowed_edits, keys))
        return super().allows(edit, allowed_edits, is_rebuilt)

    def _items_lost(self, edit: FieldChanged) -> Iterator[ItemLost]:
        old, new, (keys, was, now) = edit
        if isinstance(was, list) and isinstance(now, list):
            sides = (value_at(self.immutable_fields(record, keys), keys) for record in (old, new))
            olds, news = (list(map(exact_key, side)) if isinstance(side, list) else [] for side in sides)
            for lost, _ in gaps(olds, news):
                for index in range(lost.start, lost.stop):
                    yield ItemLost(old, new, keys, was[index], index)

    def body_losses(self, old: Record, new: Record) -> Iterator[Loss]:
        kind, was, now = old.kind, body(old), body(new)
        is_plain = kind.format is formats.TEXT
        if was == now or _BODY in kind.mutable or not (kind.format.has_prose or is_plain):
            return
        if _BODY not in kind.grows:
            if is_plain:
                is_kept = is_same(was, now)
            else:
                is_kept = is_same_markdown(was, now) or is_same_markdown(relinked(self.change, old, new), now)
            yield from () if is_kept else [BodyChanged(old, new)]
        elif is_plain:
            yield from passages(old, new, was, now, tokens)
        else:
            yield from self._lost_from_growing_body(old, new)

    def _lost_from_growing_body(self, old: Record, new: Record) -> Iterator[PassageLost]:
        shown = with_blank_comments(body(new))
        if only_grew(with_blank_comments(body(old)), shown):
            return
        was = relinked(self.change, old, new)
        if not is_same_markdown(was, body(new)):
            yield from passages(old, new, with_blank_comments(was), shown, tokens, in_body=True)

    def rebuilt(self, file: File, both: Versions) -> Iterator[Loss]:
        old, new, _ = both
        kind = old.kind
        if kind.format is formats.TEXT:
            return
        if not kind.format.has_prose:
            yield from self._lost_in_mending(old, new)
            return
        reader = self.change.base.config.reader(kind)
        closed = self.closed(old, new)
        if closed and not self.is_broken(closed):
            yield from self.fields(closed, new, self.allowed_edits(closed, new))
            return
        fenced = closed or old
        mended = reader.mended(fenced.text) if fenced.has_fault("broken-front-matter") else None
        if mended:
            fenced = reader.text(old.path, old.name, mended.text)
        span = header(fenced.text)
        if not (self.is_broken(fenced) and span and fenced.text[slice(*span)].strip() and header(new.text)):
            yield from self._lost_in_rebuilding(file, both)
            return
        yield from self._lost_in_mending(fenced, new)
        if conflict_in(body(_with_body(fenced))):
            losses = self._lost_in_rebuilding(file, both)
            yield from (loss for loss in losses if isinstance(loss, TextChanged))
        else:
            yield from self.body_losses(_with_body(fenced), _with_body(new))

    def _lost_in_mending(self, old: Record, new: Record) -> Iterator[Loss]:
        mismatch = mending_mismatch(old, new, self.change.base.config.reader(old.kind).schema)
        if mismatch:
            yield TextChanged(old, [new], [mismatch.text], "added" if mismatch.has_arrived else "lost")

    def _lost_in_rebuilding(self, file: File, both: Versions) -> Iterator[Loss]:
        """Judge Markdown in which there is no telling the fields from the body, by what can be salvaged."""
        old, new, _ = both
        kind = old.kind
        if has_links(kind):
            text = old.text[: old.body_start] + relinked(self.change, old, new)
            old = self.change.base.config.reader(kind).text(old.path, old.name, text)
        if kind.records or old.text.lstrip().startswith("+++"):
            yield from passages(old, new, old.text, new.text)
            return
        for loss in super().rebuilt(file, both._replace(old=old)):
            if isinstance(loss, TextChanged):
                is_free = _BODY in kind.mutable or (loss.how == "added" and _BODY in kind.grows)
                if is_free:
                    continue
            yield loss
        if not self._is_all_body(old):
            yield from self._arrivals(old, new)

    def _arrivals(self, old: Record, new: Record) -> Iterator[Loss]:
        """Yield the fields of a rebuilt file that its broken text did not hold."""
        salvaged = self.parts(old)[0]
        rebuilt = self.parts(new)[0]
        for difference in self.field_differences(salvaged, rebuilt, self.allowed_edits(salvaged, rebuilt)):
            edit = FieldChanged(salvaged, rebuilt, difference)
            if difference.old is ABSENT and not _is_written_in(old.text, edit):
                yield edit
