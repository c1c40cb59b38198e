"""Published files of a project's own collections."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from lorelint.changes.change import Change
from lorelint.changes.differences import Leeway, canonical, differences, is_same_markdown, squeezed
from lorelint.changes.repairs import leeway
from lorelint.changes.versions import (
    Versions,
    body,
    legible,
    lost_sentences,
    sentences_missing,
    versions,
)
from lorelint.documents.recovery.salvage import without_fences
from lorelint.documents.values import ABSENT, is_own
from lorelint.lore.prose import visible
from lorelint.model import KeyPath, Place, Severity
from lorelint.records.parts import parts, salvaged_fields
from lorelint.records.record import File, Record
from lorelint.records.references import references
from lorelint.records.units import Unit
from lorelint.rules.history import messages
from lorelint.rules.history.lines import Terms, lost_entries
from lorelint.rules.rule import Breach, Problem, history_rule
from lorelint.sources.snapshot import Entry

_LEAD = "this file is append-only, but "
_LOST = f"{_LEAD}in rebuilding it, this was lost: "
_PAIR = re.compile(r'"[^"\\\n]{1,200}"\s*+:\s*+(?:"(?:[^"\\\n]|\\.)*+"(?=[ \t]*+(?:[,}\n]|\Z))|[-+.\w]++)')


def _pairs(text: str) -> list[tuple[str, object, str]]:
    """Each name in some JSON that has a plain value, with that value and the text of both."""
    found = []
    for pair in _PAIR.finditer(text):
        with suppress(ValueError):
            [(name, value)] = json.loads(f"{{{pair[0]}}}").items()
            found.append((name, value, pair[0]))
    return found


class _Judge:
    def __init__(self, change: Change, unit: Unit) -> None:
        self.change, self.units = change, (unit, Unit(change.head_as_base, unit.path))

    def _followed(self, record: Record) -> dict[KeyPath, object]:
        now = ((reference, self.change.reference_now(reference)) for reference in references(record))
        return {reference.keys: value for reference, value in now if value != reference.value}

    def leeway(self, old: Record, new: Record) -> Leeway:
        return leeway(old, new, self.units, self._followed(old), old.kind.is_mutable)

    def essence(self, entry: Record) -> object:
        followed = self._followed(entry)

        def fixed(value: object, keys: KeyPath) -> object:
            if isinstance(value, dict):
                kept = (key for key in value if not is_own(key) and not entry.kind.is_mutable((*keys, key)))
                return {key: fixed(value[key], (*keys, key)) for key in kept}
            if isinstance(value, list) and not entry.kind.is_mutable((*keys, 0)):
                return [fixed(item, (*keys, index)) for index, item in enumerate(value)]
            return [] if isinstance(value, list) else followed.get(keys, value)

        return fixed(entry.data, ())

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

    def _is_all_body(self, record: Record) -> bool:
        """Whether Markdown has no front matter at all, as against a damaged one."""
        reader = self.change.base.config.reader(record.kind)
        return (
            record.has_fault("broken-front-matter")
            and bool(visible(record.text))
            and not (record.text.lstrip().startswith("---") or reader.mended(record.text))
            and not parts(reader, record)[0].data
        )

    def problems(self, both: Versions, hint: str) -> Iterator[Problem]:
        old, new, _ = both
        reader, is_rebuilt = self.change.base.config.reader(old.kind), bool(old.faults) and old.data is None
        if is_rebuilt and old.kind.format.has_prose:
            is_kept = is_same_markdown(old.text, new.text)
            if self._is_all_body(old):
                if not (is_kept or is_same_markdown(old.text, body(new))):
                    yield messages.body_changed(old, new, hint, _LEAD)
                return
            had = squeezed(without_fences(old.text))
            old, new = parts(reader, old)[0], parts(reader, new)[0]
            if not (is_kept or (old.prose and is_same_markdown(old.prose, new.prose or ""))):
                if lost := lost_sentences(old, [new]):
                    yield messages.sentences_lost(lost, hint, _LOST, [new])
                elif had and (more := sentences_missing(new, had)):
                    yield messages.sentences_lost(more, hint, f"{_LEAD}this was added to it: ", [new])
        elif is_rebuilt and old.kind.format.syntax.is_strict:
            if lost := list(self._lost_pairs(old, new)):
                yield messages.sentences_lost(lost, hint, _LOST, [new])
        elif is_rebuilt:
            old, new = salvaged_fields(reader, old), salvaged_fields(reader, new)
        elif new.data is None and new.faults:
            message = f"{_LEAD}it can no longer be read. It held {messages.what_it_held(old)}"
            yield messages.unreadable(message, new, hint)
            return
        elif old.prose is not None and not is_same_markdown(body(old), body(new)):
            yield messages.body_changed(old, new, hint, _LEAD)
        if not is_rebuilt or old.data:
            for difference in differences(old.data, new.data, self.leeway(old, new)):
                if not is_rebuilt or difference.old is not ABSENT:
                    problem = messages.field_changed(difference, hint, _LEAD)
                    yield problem if new is both.new else problem._replace(place=Place())

    def breaches(self, file: File) -> Iterator[Breach]:
        change, entry = self.change, self.change.head_as_base.entry(file.path)
        if file.kind.format.is_lines:
            yield from lost_entries(change, self.units[0], file, Terms(self.essence, self.leeway), _LEAD)
        elif entry is None or (file.entry is Entry.FILE and entry is not Entry.FILE):
            message = (
                f"{_LEAD}it was deleted or moved. It held {messages.what_it_held(legible(change.base, file))}"
            )
            yield Breach(
                messages.gone(file), Problem(Place(), message, messages.restoring(change, file.path))
            )
        elif both := versions(change.base, file, change.head_as_base, file._replace(entry=entry)):
            hint = messages.undoing(change, file.path)
            yield from (Breach(both.new, problem) for problem in self.problems(both, hint))


@history_rule("record-rewritten", Severity.ERROR)
def record_rewritten(change: Change) -> Iterator[Breach]:
    """A published file of an append-only collection was changed or deleted.

    A `[[collections]]` entry with `append_only = true` gets the promises that memories and ledgers have.
    The fields that it lists under `mutable` may change all the same, and faults may be repaired.
    """
    for unit in change.other_units():
        judge = _Judge(change, unit)
        for file in unit.files:
            is_guarded = file.kind.name == "record" and file.kind.append_only and change.is_guarded(file.path)
            if is_guarded and not change.is_untouched(file.path):
                yield from judge.breaches(file)
