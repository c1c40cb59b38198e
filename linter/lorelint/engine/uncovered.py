"""Whether a finding was in the base all along, hidden by a fault that the change repairs."""

import re
from collections.abc import Iterator
from functools import cached_property
from os.path import commonprefix

from lorelint.documents.salvage import without_fences
from lorelint.documents.values import ABSENT, value_at
from lorelint.lore.prose import composed
from lorelint.model import Finding, KeyPath
from lorelint.records import kinds
from lorelint.records.parts import parts
from lorelint.records.record import Record
from lorelint.records.units import File, Unit
from lorelint.rules import RULES
from lorelint.rules.history.change import Change
from lorelint.rules.history.lines import raw_lines
from lorelint.rules.history.meaning import is_same
from lorelint.rules.history.repairs import faulty_places, unknown_places
from lorelint.rules.history.versions import legible
from lorelint.rules.remedies import date_readings, readings, untyped

_STRUCTURE = ("unreadable-file", "broken-front-matter", "invalid-yaml", "invalid-json", "multiple-memories")
# Fields whose faults silence a rule, where they are not just those that it `reads`.
_SILENCED_BY: dict[str, tuple[KeyPath, ...]] = {
    "inconsistent-fade": (("faded",), ("fade_date",), ("date",)),
    "unknown-trait": (("lived", "traits"),),
    "missing-rumor": (),
}
_ABOUT_OTHER_MEMORIES = ("duplicate-memory", "placeholder-soul")


def _plain(text: str, only_ascii: bool = False) -> str:
    """Letters and digits alone, which no repair of spelling changes."""
    return re.sub(r"[^a-z0-9]+" if only_ascii else r"[\W_]+", "", composed(text).casefold())


def _keys(finding: Finding) -> KeyPath:
    steps = re.findall(r"\[(\d{1,9})\]|([^.\[\]]+)", finding.field or "")
    return tuple(int(index) if index else name for index, name in steps)


def _overlap(one: KeyPath, other: KeyPath) -> bool:
    return one[: len(other)] == other[: len(one)]


class Uncovering:
    """Looks at one file of the base, which had the findings `before`."""

    def __init__(self, change: Change, source: str, before: list[Finding]) -> None:
        self.change, self.source, self.before = change, source, before
        self.folder = change.then.folder_of(source)

    @cached_property
    def file(self) -> File | None:
        then, folder = self.change.then, self.folder
        file = then.file(self.source) if then.entry(self.source) else None
        if file and folder and file.kind is kinds.MISPLACED:
            return file._replace(kind=folder.memory_kind)
        return file if file and file.kind.form != "none" else None

    def explains(self, finding: Finding) -> bool:
        if self.file is None or finding.rule == "unreadable-file":
            return False
        if self.file.kind.form == "lines":
            return self._was_on_a_mended_line(finding)
        if self._was_hidden_by_another_file(finding):
            return True
        entry = self.change.head.entry(finding.path)
        if entry is None or (finding.path == self.source and self.change.is_untouched(self.source)):
            return False
        new = self.change.head.read(
            File(finding.path, finding.path.rpartition("/")[2], self.file.kind, entry)
        )
        return self._was_hidden(finding, legible(self.change.then, self.file), new)

    def _was_hidden_by_another_file(self, finding: Finding) -> bool:
        change, folder = self.change, self.folder
        if finding.rule == "missing-rumor" and self.file:
            witness, listed = change.then.npc(finding.offending), change.then.read(self.file).get("witnesses")
            was_in_doubt = witness and witness.soul and witness.fact("alive") is None
            return bool(was_in_doubt and finding.offending in (listed or ()))
        if finding.rule in _ABOUT_OTHER_MEMORIES and folder and folder in change.folders:
            succession = change.succession(folder)
            return bool(succession.heirs) and not succession.new_memories
        return False

    def _was_hidden(self, finding: Finding, old: Record, new: Record) -> bool:
        assert self.file is not None
        keys, then = _keys(finding), self.change.then
        is_lossy = then.read(self.file).has_fault("unreadable-file")
        is_misplaced = any(each.rule == "misplaced-file" for each in self.before)
        is_soul = old.kind.name in ("soul", "town")
        if is_soul:
            unread = (fault.place.keys for fault in old.faults if fault.rule == "broken-soul")
            block = keys[:1] if keys[:1] in (("core",), ("lived",)) else ()
            was_broken = old.data is None or not any(r.keys == block and r.parsed for r in old.regions)
            was_broken = was_broken or (not keys and any(True for _ in unread))
        else:
            was_broken = old.has_fault(*_STRUCTURE)
        unit = self.folder or Unit(then, self.source)
        faulty = faulty_places(old, unit) - faulty_places(
            new,
            Unit(self.change.head, new.path)
            if not self.folder
            else self.change.folders.get(self.folder, self.folder),
        )
        read = _SILENCED_BY.get(finding.rule, tuple((name,) for name in RULES[finding.rule].reads))
        needed = (*read, keys) if keys else read
        was_renamed = bool(unknown_places(old) - unknown_places(new)) and any(
            value_at(old.data, each) is ABSENT and value_at(new.data, each) is not ABSENT for each in needed
        )
        if not (
            was_broken
            or is_lossy
            or is_misplaced
            or was_renamed
            or any(_overlap(a, b) for a in faulty for b in needed)
        ):
            return False
        text = _plain(without_fences(old.text), is_lossy)
        if not keys or (was_broken and (is_soul or old.kind.form != "front matter")):
            name = keys[-1] if keys and isinstance(keys[-1], str) and finding.rule != "unknown-field" else ""
            written = (
                finding.excerpt[finding.column - 1 : finding.end_column - 1] if keys else finding.offending
            )
            if finding.rule == "missing-field" or (
                finding.rule in (*_STRUCTURE, "broken-soul")
                and not finding.offending.startswith("<<<<<<<")
                and finding.rule == "broken-soul"
            ):
                return True
            if finding.offending.startswith(("<<<<<<<", ">>>>>>>")):
                return finding.offending in old.text
            return any(
                _plain(name + without_fences(each), is_lossy) in text for each in (finding.offending, written)
            )
        olds = [old] if is_soul else parts(then.config.reader(old.kind), old)
        return any(
            self._comes_from(part, new, finding, read, is_lossy, text if was_broken else "") for part in olds
        )

    def _meanings(self, old: Record, keys: KeyPath) -> Iterator[object]:
        """What a field held in the base, and all that `fix` could make of that."""
        head = self.change.head
        schema, settings = head.config.reader(old.kind).schema, head.settings
        outline = (schema and schema.at(keys)) or {}
        held = [value_at(old.data, keys)]
        if held[0] is ABSENT:
            held = [value_at(old.data, (*place, *keys[len(place) :])) for place in unknown_places(old)]
        for value in held:
            yield value
            if isinstance(value, str):
                yield from (*readings(value, outline), *date_readings(value, old, keys))
                yield from head.npcs_called(untyped(value)) if keys[0] in ("subject", "witnesses") else ()
        if old.kind.name == "memory" and (old.is_spoiled(*keys) or keys[0] in ("subject", "witnesses")):
            yield from settings.aliases.get(str(keys[0]), {}).values()
            yield settings.defaults.get(str(keys[0]), held)

    def _comes_from(
        self, old: Record, new: Record, finding: Finding, read: tuple[KeyPath, ...], is_lossy: bool, text: str
    ) -> bool:
        """Whether the values that the finding rests on are the base's own."""
        keys = _keys(finding)

        def is_inherited(place: KeyPath) -> bool:
            now = value_at(new.data, place)
            if now is ABSENT:
                return value_at(old.data, place) is ABSENT
            if is_lossy and _plain(str(now), True) == _plain(str(value_at(old.data, place)), True):
                return True
            # Of a line that could not be read, there is only the text to go by.
            if text and value_at(old.data, place) is ABSENT:
                name = next(str(key) for key in reversed(place) if isinstance(key, str))
                start = text.find(_plain(name, is_lossy))
                rest = text[start + len(_plain(name, is_lossy)) :]
                value = _plain(
                    finding.offending if place == keys and finding.rule != "unknown-field" else "", is_lossy
                )
                return start >= 0 and (
                    value in rest if isinstance(place[-1], int) else rest.startswith(value)
                )
            return any(is_same(now, meant) for meant in self._meanings(old, place))

        return is_inherited(keys) and all(
            old.is_spoiled(*place)
            or value_at(old.data, place) is ABSENT
            or _overlap(place, keys)
            or is_inherited(place)
            for place in read
        )

    @cached_property
    def _mended_lines(self) -> tuple[list[str], dict[int, str]]:
        """The base's faulty lines that are gone, and by number the change's lines that the base lacks."""
        assert self.file is not None
        faulty = {each.line for each in self.before}
        if not faulty:
            return [], {}
        is_unreadable = any(each.rule == "unreadable-file" and not each.excerpt for each in self.before)
        old, new = (dict(raw_lines(world, self.file)) for world in (self.change.then, self.change.head))
        kept = set() if is_unreadable else set(old.values()) & set(new.values())
        gone = (
            line for number, line in old.items() if (is_unreadable or number in faulty) and line not in kept
        )

        def plain(line: bytes) -> str:
            return _plain(line.decode(errors="ignore"), only_ascii=True)

        return list(map(plain, gone)), {
            number: plain(line) for number, line in new.items() if line not in kept
        }

    def _was_on_a_mended_line(self, finding: Finding) -> bool:
        gone, added = self._mended_lines
        now, offending = added.get(finding.line), _plain(finding.offending, only_ascii=True)

        def is_its_mending(old: str, new: str) -> bool:
            shared = len(commonprefix((old, new))) + len(commonprefix((old[::-1], new[::-1])))
            return shared >= 0.8 * max(len(old), len(new))

        return now is not None and any(offending in old and is_its_mending(old, now) for old in gone)
