"""What a change does to an NPC or a town."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

from lorelint.changes.change import Change
from lorelint.changes.losses import Changed, Lost
from lorelint.changes.policies import policy_of
from lorelint.changes.story import TEXT, Arc, Drift, FieldEdit, Highlight, NewMemory
from lorelint.changes.story.fields import field_edits, is_broken, number, plain, text
from lorelint.changes.story.losses import rewritings
from lorelint.changes.versions import Versions, read_leniently
from lorelint.documents.values import value_at
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.history.matching import parts_of
from lorelint.packs.world.references import EVENT
from lorelint.packs.world.souls.fields import DRIFT_LISTS
from lorelint.records.record import File, Record
from lorelint.regex import regex

_IDENTITY = ("name", "age", "occupation", "home", "faction")
_LIFE = ("id", "alive", "died", "last_simulated", "generated")
_TOLD_APART = {*_IDENTITY, *_LIFE, *DRIFT_LISTS, "core", "lived", "traits"}
_FRAME = regex(r"(?m)^(?:---|```|~~~|#+ (?:Core|Lived)\b).*")
Soul = dict[str, Any]


def _mapping_at(data: object, *keys: str) -> Soul:
    found = value_at(data, keys)
    return found if isinstance(found, dict) else {}


def _drifts(soul: Soul) -> Iterator[Drift]:
    for name in DRIFT_LISTS:
        entries = _mapping_at(soul, "lived").get(name)
        for entry in map(_mapping_at, entries if isinstance(entries, list) else ()):
            cause, trait, effect = (text(entry.get(key)) for key in ("event_ref", "trait_affected", "effect"))
            amount = number(entry.get("drift_amount"))
            yield Drift("wound" if name == "wounds" else "growth", cause or "", trait, amount, effect)


def _is_altered(old: Drift, new: Drift) -> bool:
    """Whether it kept its memory, or else all but that."""
    return new.kind == old.kind and (new.memory == old.memory or new._replace(memory=old.memory) == old)


def _undone(about: Highlight, gone: list[Drift], new: list[Drift]) -> Iterator[Highlight]:
    """Each wound or growth that is gone. One that was only altered is taken out of the `new`."""
    for old in gone:
        if heir := next((each for each in new if _is_altered(old, each)), None):
            new.remove(heir)
            for field, before, after in field_edits(old._asdict(), heir._asdict()):
                yield about._replace(field=f"a {old.kind}'s {field}", before=before, after=after)
        else:
            yield about._replace(kind="deleted", what=old.kind, field=old.trait, before=old.memory)


def _traits(was: Soul, now: Soul) -> Iterator[FieldEdit]:
    known = _mapping_at(was, "lived", "traits")
    for name, trait in _mapping_at(now, "lived", "traits").items() if known else ():
        before, after = (plain(_mapping_at(each).get("current")) for each in (known.get(name), trait))
        if before != after:
            yield FieldEdit(name, before, after)


def _other_fields(was: Soul, now: Soul) -> Iterator[FieldEdit]:
    for old, new in ((was, now), (_mapping_at(was, "lived"), _mapping_at(now, "lived"))):
        if old and new:
            yield from field_edits(
                *({k: v for k, v in each.items() if k not in _TOLD_APART} for each in (old, new))
            )


def _notes(soul: Record) -> str:
    """The prose around the fields."""
    ends = (at for region in soul.regions for at in (region.start, region.end))
    between = list(pairwise((0, *ends, len(soul.text))))[::2]
    return " ".join(_FRAME.sub("", "\n".join(soul.text[start:end] for start, end in between)).split())


class Owner:
    """An NPC or a town `before` and `after`, with the files of theirs that were lost, changed and added."""

    def __init__(self, change: Change, before: Folder, after: Folder) -> None:
        self.change, self.before, self.after = change, before, after
        self.lost, self.changed, self.added = list[Lost](), list[Changed](), list[File]()
        self.what = "town" if after.is_town else "soul"

    @cached_property
    def _versions(self) -> Versions | None:
        """Those of the soul, if its text has changed."""
        return next((file.versions for file in self.changed if file.new.path == self.after.soul_path), None)

    def _is_told(self, edit: FieldEdit) -> bool:
        """A field that cannot be read has neither come nor gone."""
        sides = zip(self._versions[:2], edit[1:], strict=True) if self._versions else ()
        return not any(is_broken(soul) and value is None for soul, value in sides)

    def _fields(self, was: Soul, now: Soul) -> Iterator[FieldEdit]:
        yield from filter(self._is_told, _other_fields(was, now))
        if was and self._versions and not any(map(is_broken, souls := self._versions[:2])):
            before, after = map(_notes, souls)
            if before != after:
                yield FieldEdit(TEXT, before or None, after or None)

    def _soul(self, folder: Folder) -> Soul:
        """All that can be read of it."""
        file = next((file for file in folder.files if file.path == folder.soul_path), None)
        if file is None:
            return {}
        policy = policy_of(file.kind, self.change, self.before, self.after)
        return _mapping_at(policy.parts(read_leniently(folder.state, file))[0].data)

    def tell(self) -> tuple[list[Highlight], Arc]:
        was, now = self._soul(self.before), self._soul(self.after)
        name = text(now.get("name")) or text(was.get("name")) or self.after.id
        if self.after.is_town:
            name = "The town" if name == "town" else f"The town of {name}"
        about = Highlight("rewritten", self.after.soul_path, name, self.what)
        highlights = [*self._losses(about), *self._life(about, was, now)]
        if was.get("generated") is True:
            was = {}
        gone, drifts = self._drift_changes(was, now)
        highlights += _undone(about, gone, drifts) if _mapping_at(now, "lived") else ()
        memories = sorted(self._memories(), key=lambda memory: -(memory.weight or 0))
        traits, fields = list(filter(self._is_told, _traits(was, now))), list(self._fields(was, now))
        return highlights, Arc(name, self.after.path, traits, drifts, fields, memories, *self._touched())

    def _touched(self) -> tuple[list[str], list[str], list[str]]:
        """The memories that faded, that returned, and that were edited with no loss."""
        faded, returned, edited = list[str](), list[str](), list[str]()
        for file in self.changed:
            if file.versions and file.old.kind.name == "memory":
                old, new, _ = file.versions
                was_faded, is_faded = (_mapping_at(each.data).get("faded") is True for each in (old, new))
                if was_faded != is_faded and not (is_broken(new) and file.losses):
                    (faded if is_faded else returned).append(file.new.path)
                elif not file.losses:
                    edited.append(file.new.path)
        return faded, returned, edited

    def _losses(self, about: Highlight) -> Iterator[Highlight]:
        for old, _, _ in self.lost:
            what, said = old.kind.name, None
            if what == "memory":
                said = text(parts_of(read_leniently(self.change.base, old), self.before)[0].prose)
            yield Highlight("deleted", old.path, about.name, what, before=said)
        for file in self.changed:
            here = about._replace(path=file.new.path, what=file.old.kind.name)
            yield from rewritings(file.losses, here)
            if file.old.path[len(self.before.path) :] != file.new.path[len(self.after.path) :]:
                yield here._replace(kind="renamed", before=file.old.path, after=file.new.path)
            if file.versions and is_broken(file.versions.new):
                yield here._replace(kind="broken")
        for new in self.added:
            if not new.kind.is_read or is_broken(self.after.read(new)):
                yield Highlight("broken", new.path, about.name, new.kind.name)

    def _life(self, about: Highlight, was: Soul, now: Soul) -> Iterator[Highlight]:
        if self.before.path != self.after.path:
            yield about._replace(
                kind="renamed", path=self.after.path, before=self.before.path, after=self.after.path
            )
        is_new = any(file.path == self.after.soul_path for file in self.added)
        is_placeholder = now.get("generated") is True
        if is_new or (was.get("generated") is True and now and not is_placeholder):
            facts = {name: plain(now[name]) for name in (*_IDENTITY, "alive") if name in now}
            about = about._replace(after=facts, detail="placeholder" if is_placeholder else None)
            yield about._replace(kind="arrived" if is_new else "written")
            return
        names = [*_IDENTITY, "last_simulated", *(["id"] if self.before.id == self.after.id else ())]
        if was and was.get("alive") is not False and now.get("alive") is False:
            yield about._replace(kind="died", after=text(now.get("died")))
        elif was.get("alive") is False and now.get("alive") is True:
            yield about._replace(kind="returned")
        else:
            names += ["alive", "died"]  # As with `alive: no`, which is no death yet.
        old, new = ({name: each.get(name) for name in names} for each in (was, now))
        for name, before, after in filter(self._is_told, field_edits(old, new)) if was and now else ():
            here = about._replace(kind="identity", field=name, before=before, after=after)
            is_date = self.change.head.is_date
            if name == "last_simulated" and is_date(str(before)) and is_date(str(after)):
                here = here._replace(kind="time", detail=self._passed(before, after))
            yield here

    def _passed(self, *dates: Any) -> str:
        """As an ISO 8601 duration, in the world's own years and months."""
        calendar = self.change.head.settings.calendar
        years, months = divmod(calendar.steps(*sorted(dates)), len(calendar.months))
        return f"P{years}Y{months}M"

    def _drift_changes(self, was: Soul, now: Soul) -> tuple[list[Drift], list[Drift]]:
        """Those that are gone, and those that are new."""

        def followed(drift: Drift) -> Drift:
            return drift._replace(
                memory=self.change.values_now(EVENT, drift.memory, self.before.soul_path)[0]
            )

        old, new = Counter(map(followed, _drifts(was))), Counter(_drifts(now))
        return list((old - new).elements()), list((new - old).elements())

    def _memories(self) -> Iterator[NewMemory]:
        for file in self.added:
            if file.kind.name == "memory":
                for part in parts_of(read_leniently(self.after.state, file), self.after):
                    data = _mapping_at(part.data)
                    date, weight = text(data.get("date")), number(data.get("weight"))
                    yield NewMemory(
                        file.path, date, weight, data.get("type") == "rumor", text(part.prose) or ""
                    )
