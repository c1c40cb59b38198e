"""What may happen to a published record of a project's own collection."""

from collections.abc import Callable, Iterator
from copy import copy

from lorelint.changes.differences import Difference, Leeway, canonical, differences, is_same, is_same_markdown
from lorelint.changes.following import relinked
from lorelint.changes.freezing import frozen_by, state_key
from lorelint.changes.growth import gaps, lost_passages, only_grew, survives, word_tokens, words
from lorelint.changes.losses import BodyChanged, FieldChanged, ItemLost, Loss, PassageLost, TextChanged
from lorelint.changes.policies.policy import Policy
from lorelint.changes.tokens import Token, tokens
from lorelint.changes.unread import has_words, header, unread_values, without_notes
from lorelint.changes.versions import Versions, body
from lorelint.documents import formats
from lorelint.documents.field_path import FieldPath
from lorelint.documents.rendering import with_blank_comments
from lorelint.documents.text import spliced
from lorelint.documents.values import ABSENT, value_at
from lorelint.model import KeyPath, Span
from lorelint.records.links import has_links
from lorelint.records.parts import salvaged_fields
from lorelint.records.record import File, Record
from lorelint.records.references import references
from lorelint.regex import regex
from lorelint.wording import spelled

_BODY = FieldPath(("body",))
_LIST = regex(r"\s*+(?:---\s++)?(?:\[|-\s)")


def _with_body(record: Record) -> Record:
    """Fenced Markdown, with its body told from its fields even if those cannot be read."""
    page = copy(record)
    page.body_start = (header(record.text) or (0, 0))[1] + len("+++")
    return page


def _passages(
    old: Record,
    new: Record,
    was: str,
    now: str,
    split: Callable[[str], list[Token]] = word_tokens,
    in_body: bool = False,
) -> Iterator[PassageLost]:
    first = old.line
    first_now = new.line
    if in_body:
        first += old.text.count("\n", 0, old.body_start)
        first_now += new.text.count("\n", 0, new.body_start)
    for text, lines, before, instead, lines_now in lost_passages(was, now, split):
        yield PassageLost(old, new, text, first + lines, before, instead, first_now + lines_now)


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
                state_key(state) in text for each in states.values() for state in each
            )
        return not any(frozen_by(old))

    def losses(self, file: File, both: Versions) -> Iterator[Loss]:
        """An empty file has nothing to lose, and may be written."""
        if both.is_lossy or both.old.text.strip():
            yield from super().losses(file, both)

    def is_broken(self, old: Record) -> bool:
        """So is a file whose records are not where the settings say, since none of them can be matched."""
        is_whole = old.kind.records and not (old.keys or old.items)
        return super().is_broken(old) or bool(
            is_whole and old.has_fault("missing-field") and old.text.strip()
        )

    def is_unreadable(self, old: Record, new: Record) -> bool:
        return super().is_broken(new)

    def leeway(self, old: Record, new: Record) -> Leeway:
        leeway = super().leeway(old, new)
        faulty, unknown = set(leeway.faulty), set(leeway.unknown)
        invalid = {fault.place.keys for fault in old.faults}
        dangling: dict[KeyPath, tuple[str, list[Span]]] = {}
        for each in references(old) if faulty else ():
            if each.keys not in invalid and not each.exists_in(self.before.world):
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
        faulty -= {keys for keys in faulty if self._drops_sound_items(old, new, keys, leeway)}
        if old.kind.id and old.id != new.id and (old.id is None or self._leaves_id_to_another(old, old.id)):
            faulty.update(keys for keys, _ in old.kind.id.values(new.data))
        return leeway._replace(faulty=faulty, unknown=unknown, grows=old.kind.is_growing)

    def _drops_sound_items(self, old: Record, new: Record, keys: KeyPath, leeway: Leeway) -> bool:
        """A list that is too short, or has repeats, is mended without losing an item."""
        was, now = value_at(old.data, keys), value_at(new.data, keys)
        schema = self.change.base.config.reader(old.kind).schema
        if not (isinstance(was, list) and isinstance(now, list) and schema):
            return False
        at_fault = {each[: len(keys) + 1] for each in (*leeway.faulty, *leeway.unknown, *leeway.followed)}
        sound = {canonical(item) for index, item in enumerate(was) if (*keys, index) not in at_fault}
        is_too_long = len(was) > (schema.at(keys) or {}).get("maxItems", len(was))
        return not (is_too_long or sound <= set(map(canonical, now)))

    def _leaves_id_to_another(self, old: Record, name: str) -> bool:
        """Whether a file repeated another's id, which that one keeps. `Items` sees to many in one file."""
        if old.kind.holds_many:
            return False
        keeper = self.change.head_as_base.catalogs[old.kind.key].path_of(name)
        catalog = self.change.base.catalogs[old.kind.key]
        file = catalog.files.get(self.change.path_before(keeper) or "") if keeper else None
        return file is not None and file.path != old.path and next(catalog.records(file)).id == name

    def fields(self, old: Record, new: Record, leeway: Leeway, is_rebuilt: bool = False) -> Iterator[Loss]:
        # Markdown that is all text may gain front matter.
        is_all_text = old.kind.format.has_prose and not old.regions
        told = []
        for loss in super().fields(old, new, leeway, is_rebuilt or is_all_text):
            assert isinstance(loss, FieldChanged)
            told.append(loss.difference.keys)
            items = list(self._items_lost(loss)) if leeway.grows(told[-1]) else []
            yield from items or (loss,)
        if old.kind.id and old.id is not None and old.id != new.id:
            # To a reference, `1.10` is not `1.1`.
            keys, _ = next(old.kind.id.values(old.data))
            is_free = keys in leeway.faulty or keys in leeway.followed or leeway.is_mutable(keys)
            if not (is_free or keys in leeway.unknown or any(keys[: len(each)] == each for each in told)):
                yield FieldChanged(old, new, Difference(keys, old.id, ABSENT if new.id is None else new.id))
        still = {name for name, _ in frozen_by(new)}
        for name, keys in frozen_by(old):
            if name not in still and not any(keys[: len(each)] == each for each in told):
                thawed = Difference(keys, value_at(old.data, keys), value_at(new.data, keys))
                yield FieldChanged(old, new, thawed)

    def allows(self, edit: FieldChanged, leeway: Leeway, is_rebuilt: bool) -> bool:
        """Ids compare as text, and a group may come or go with the free fields that are all it holds."""
        old, new, (keys, was, now) = edit
        is_id = old.kind.id and (keys, was) == next(old.kind.id.values(old.data), None)
        if is_id and old.id is not None and old.id == new.id and not isinstance(now, list | dict):
            return True
        sides = [{} if each is ABSENT or each is None else each for each in (was, now)]
        if old.kind.frees_within(keys) and all(isinstance(each, dict) for each in sides) and any(sides):
            return not any(differences(sides[0], sides[1], leeway, keys))
        return super().allows(edit, leeway, is_rebuilt)

    def _items_lost(self, edit: FieldChanged) -> Iterator[ItemLost]:
        old, new, (keys, was, now) = edit
        if isinstance(was, list) and isinstance(now, list):
            sides = (value_at(self.essence(record, keys), keys) for record in (old, new))
            olds, news = (list(map(canonical, side)) if isinstance(side, list) else [] for side in sides)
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
            yield from _passages(old, new, was, now, tokens)
        else:
            yield from self._lost_from_growing_body(old, new)

    def _lost_from_growing_body(self, old: Record, new: Record) -> Iterator[PassageLost]:
        shown = with_blank_comments(body(new))
        if only_grew(with_blank_comments(body(old)), shown):
            return
        was = relinked(self.change, old, new)
        if not is_same_markdown(was, body(new)):
            yield from _passages(old, new, with_blank_comments(was), shown, tokens, in_body=True)

    def rebuilt(self, file: File, both: Versions) -> Iterator[Loss]:
        old, new, _ = both
        kind, reader = old.kind, self.change.base.config.reader(old.kind)
        if has_links(kind) and (linked := relinked(self.change, old, new)) != body(old):
            old = reader.text(old.path, old.name, old.text[: old.body_start] + linked)
        has_prose = kind.format.has_prose
        is_list = not has_prose and _LIST.match(without_notes(old.text))
        if is_list or kind.records or kind.format is formats.TOML or old.text.lstrip().startswith("+++"):
            # No single values can be picked out of these, so all the words must stay.
            fields = header(old.text) if has_prose and header(new.text) else None
            was = without_notes(old.text[: fields[1]]) if fields else without_notes(old.text, has_prose)
            yield from _passages(old, new, was, new.text)
            if fields:
                yield from self.body_losses(*map(_with_body, (old, new)))
            return
        losses = []
        for loss in super().rebuilt(file, both._replace(old=old)):
            is_in_body = isinstance(loss, TextChanged) and has_prose
            is_gain = isinstance(loss, TextChanged) and loss.how == "added"
            if not (is_in_body and (_BODY in kind.mutable or (is_gain and _BODY in kind.grows))):
                losses.append(loss)
        if not losses and kind.format is not formats.TEXT:
            read = self.parts(old)[0] if has_prose else salvaged_fields(reader, old)
            if not has_words(new.text, was := unread_values(old, read.data or {})):
                losses += _passages(old, new, was, new.text)
        yield from losses
