"""What may happen to a file of any append-only kind. The game's kinds override single steps of it."""

import json
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import suppress

from lorelint.changes.change import Change
from lorelint.changes.differences import (
    Difference,
    Leeway,
    canonical,
    differences,
    is_same_markdown,
)
from lorelint.changes.following import followed
from lorelint.changes.losses import BodyChanged, FieldChanged, Loss, TextChanged, Unreadable
from lorelint.changes.repairs import faulty_places, unknown_places
from lorelint.changes.versions import Versions, body, lost_sentences, sentences_missing
from lorelint.documents.recovery.salvage import without_fences
from lorelint.documents.text import squeezed
from lorelint.documents.values import ABSENT, KEY, is_own, value_at
from lorelint.lore.prose import visible
from lorelint.model import KeyPath
from lorelint.records.cuts import cut_values
from lorelint.records.parts import parts, salvaged_fields
from lorelint.records.record import File, Record
from lorelint.records.units import Unit
from lorelint.regex import regex

_PAIR = regex(r'"[^"\\\n]{1,200}"\s*+:\s*+(?:"(?:[^"\\\n]|\\.)*+"(?=[ \t]*+(?:[,}\n]|\Z))|[-+.\w]++)')


def _pairs(text: str) -> list[tuple[str, object, str]]:
    """Each name in some JSON that has a plain value, with that value and the text of both. `NaN` is none."""
    found = []
    for pair in _PAIR.finditer(text):
        with suppress(ValueError):
            [(name, value)] = json.loads(f"{{{pair[0]}}}", parse_constant=int).items()
            found.append((name, value, pair[0]))
    return found


def lengthened(old: Record, new: Record, leeway: Leeway) -> Iterator[Difference]:
    """The texts that gained an end which YAML drops. Quoting it would then pass as a repair."""
    for keys, cut in cut_values(new).items():
        was, places = value_at(old.data, keys), [keys[:depth] for depth in range(1, len(keys) + 1)]
        is_free = any(
            is_own(str(place[-1])) or leeway.is_mutable(place) or leeway.grows(place) for place in places
        )
        if was == value_at(new.data, keys) and not is_free and leeway.accepts(keys, cut.whole):
            yield from differences(was, cut.whole, leeway, keys)


class Policy:
    """All stays, but that `mutable` fields are free, faults may be repaired, and references follow renamings.

    One serves the files of one kind in one unit, which was `before` and is now `after`.
    """

    def __init__(self, change: Change, before: Unit, after: Unit) -> None:
        self.change, self.before, self.after = change, before, after

    def is_draft(self, old: Record) -> bool:
        """Whether a record of the base may change freely, or go."""
        return False

    def parts(self, record: Record) -> list[Record]:
        """A file as the records that a repair would make of it."""
        reader = self.change.base.config.reader(record.kind)
        return parts(reader, record) if record.kind.format.has_prose else [record]

    def doubts(self, record: Record, unit: Unit) -> dict[KeyPath, str]:
        """The places that no rule may rely on, and why."""
        faulty, unknown = faulty_places(record, unit), unknown_places(record)
        return dict.fromkeys(faulty, "faulty") | dict.fromkeys(unknown, "unknown")

    def losses(self, file: File, both: Versions) -> Iterator[Loss]:
        old, new, _ = both
        if self.is_draft(old):
            return
        if self.is_broken(old):
            yield from self.rebuilt(file, both)
        elif self.is_unreadable(old, new):
            yield Unreadable(old, new)
        else:
            yield from self.fields(old, new, self.leeway(old, new))
            yield from self.body_losses(old, new)

    def body_losses(self, old: Record, new: Record) -> Iterator[Loss]:
        if not self.frees_body(old, new) and not is_same_markdown(body(old), body(new)):
            yield BodyChanged(old, new)

    def is_broken(self, old: Record) -> bool:
        return old.data is None and bool(old.faults)

    def is_unreadable(self, old: Record, new: Record) -> bool:
        return self.is_broken(new)

    def frees_body(self, old: Record, new: Record) -> bool:
        return old.prose is None

    def leeway(self, old: Record, new: Record) -> Leeway:
        schema = self.change.base.config.reader(old.kind).schema
        instead = followed(self.change, old)
        for keys, cut in cut_values(old).items():
            instead.setdefault(keys, []).append(cut.whole)
        return Leeway(
            faulty=faulty_places(old, self.before),
            unknown=unknown_places(old),
            spoiled=faulty_places(new, self.after) | unknown_places(new),
            followed=instead,
            is_mutable=old.kind.is_mutable,
            accepts=schema.accepts if schema else lambda *_: True,
        )

    def fields(self, old: Record, new: Record, leeway: Leeway, is_rebuilt: bool = False) -> Iterator[Loss]:
        for difference in (*differences(old.data, new.data, leeway), *lengthened(old, new, leeway)):
            if not self.allows(FieldChanged(old, new, difference), leeway, is_rebuilt):
                yield FieldChanged(old, new, difference)

    def allows(self, edit: FieldChanged, leeway: Leeway, is_rebuilt: bool) -> bool:
        """Whether a difference beyond the leeway may stand. A rebuilding may bring a field to light."""
        return is_rebuilt and edit.difference.old is ABSENT

    def rebuilt(self, file: File, both: Versions) -> Iterator[Loss]:
        """What was lost in rebuilding a broken file."""
        old, new, _ = both
        reader = self.change.base.config.reader(old.kind)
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
        elif not old.kind.format.syntax.is_strict:
            old, new = salvaged_fields(reader, old), salvaged_fields(reader, new)
        elif lost := list(self._lost_pairs(old, new)):
            yield TextChanged(old, [new], lost)
        if old.data:
            yield from self.fields(old, new, self.leeway(old, new), is_rebuilt=True)

    def _is_all_body(self, record: Record) -> bool:
        """Whether Markdown has no front matter at all, as against a damaged one."""
        reader = self.change.base.config.reader(record.kind)
        return (
            record.has_fault("broken-front-matter")
            and bool(visible(record.text))
            and not (record.text.lstrip().startswith("---") or reader.mended(record.text))
            and not self.parts(record)[0].data
        )

    def _lost_pairs(self, old: Record, new: Record) -> Iterator[str]:
        """Of broken JSON, each name and value that could be read, was sound, and is gone."""
        schema = self.change.base.config.reader(old.kind).schema
        olds, news = _pairs(old.text), {(name, canonical(value)) for name, value, _ in _pairs(new.text)}
        times = Counter(name for name, _, _ in olds)
        for name, value, text in olds:
            is_sound = schema is None or (name in schema.names and schema.accepts((name,), value))
            is_fixed = times[name] == 1 and not is_own(name) and not old.kind.is_mutable((name,))
            if is_sound and is_fixed and (name, canonical(value)) not in news:
                yield text

    def essence(self, entry: Record, but: KeyPath = ()) -> object:
        """What must stay of one of a file's many records, and by which it is found again.

        What grows is left out, `but` for one field.
        """
        kind, now = entry.kind, followed(self.change, entry)

        def is_fixed(keys: KeyPath) -> bool:
            return not (is_own(keys[-1]) or kind.is_mutable(keys) or (keys != but and kind.is_growing(keys)))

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

        return fixed(entry.data, ())

    def open_places(self, entry: Record) -> set[KeyPath]:
        """The places at which one of a file's many records may be mended."""
        return faulty_places(entry, self.before)

    def lesson(self, entry: Record) -> Hashable | None:
        """A faulty or repeated entry may go if another has the same lesson. None is like no other."""
        return None
