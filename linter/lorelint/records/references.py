"""The values that name something else, and what each sort of them leads to."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol
from unicodedata import normalize

from lorelint.documents.text import Malformed, composed
from lorelint.model import KeyPath, Place
from lorelint.records.context import Context
from lorelint.records.kinds import Kind, Lore
from lorelint.records.record import Record
from lorelint.records.units import Folder
from lorelint.sources.snapshot import Entry, base_name, entry_at, join, parent
from lorelint.wording import spelled

_World = Context[Folder]


class Target(Protocol):
    """A sort of thing that a value can name. `source` is the path of the file that holds the value."""

    def path_of(self, value: str, source: str, world: _World) -> str | None:
        """Where the thing is, or would be if it were there."""

    def value_of(self, path: str) -> str | None:
        """The value that names what is at a path, if one can."""

    def exists(self, value: str, source: str, world: _World) -> bool: ...

    def values(self, source: str, world: _World) -> Sequence[str]:
        """The values that a reference could have, the likeliest first."""


class Npc:
    """An NPC's id, which leads to their folder."""

    def path_of(self, value: str, source: str, world: _World) -> str | None:
        return folder.path if (folder := world.npc(value)) else None

    def value_of(self, path: str) -> str | None:
        return base_name(path)

    def exists(self, value: str, source: str, world: _World) -> bool:
        return world.is_npc(value)

    def values(self, source: str, world: _World) -> Sequence[str]:
        return world.values_for("npc")


def is_known_subject(subject: object, folder: Folder) -> bool:
    return folder.is_town or subject in folder.settings.subjects or folder.world.is_npc(str(subject))


class Subject(Npc):
    """An NPC, or one of the `subjects` in the settings."""

    def exists(self, value: str, source: str, world: _World) -> bool:
        return (owner := world.folder_of(source)) is not None and is_known_subject(value, owner)

    def values(self, source: str, world: _World) -> Sequence[str]:
        return [*world.settings.subjects, *world.values_for("npc")]


class Event:
    """The file name of a memory of the same owner."""

    def _owner(self, value: str, source: str, world: _World) -> tuple[Folder | None, str]:
        return world.folder_of(source), value

    def path_of(self, value: str, source: str, world: _World) -> str | None:
        owner, name = self._owner(value, source, world)
        return f"{owner.memory_folder}/{owner.memory_names.get(name, name)}" if owner else None

    def value_of(self, path: str) -> str | None:
        return base_name(path)

    def exists(self, value: str, source: str, world: _World) -> bool:
        owner, name = self._owner(value, source, world)
        return owner is not None and (name in owner.memory_names or owner.is_blocked)

    def values(self, source: str, world: _World) -> Sequence[str]:
        return sorted(owner.memory_names, reverse=True) if (owner := world.folder_of(source)) else []


class Origin(Event):
    """An NPC's id, `/`, and the file name of one of their memories."""

    def _owner(self, value: str, source: str, world: _World) -> tuple[Folder | None, str]:
        npc, _, name = value.partition("/")
        return world.npc(npc), name

    def value_of(self, path: str) -> str | None:
        return f"{base_name(parent(parent(path)))}/{base_name(path)}"

    def values(self, source: str, world: _World) -> Sequence[str]:
        day, own = base_name(source)[:10], self.value_of(source)
        tellers = filter(None, map(world.npc, world.values_for("npc")))
        told = [(name.startswith(day), name, npc.id) for npc in tellers for name in npc.memory_names]
        return [value for _, name, npc in sorted(told, reverse=True) if (value := f"{npc}/{name}") != own]


@dataclass(frozen=True)
class Files:
    """What stands for `{}` in a path."""

    pattern: str

    def path_of(self, value: str, source: str, world: _World) -> str:
        path = self.pattern.replace("{}", value)
        # With `..` a value could name any file at all, and not only one of its kind.
        return path if ".." in path.split("/") else posixpath.normpath(path)

    def value_of(self, path: str) -> str | None:
        before, *between, after = posixpath.normpath(self.pattern).split("{}")
        length = (len(path) - len("".join((before, *between, after)))) // (len(between) + 1)
        value = path[len(before) : len(before) + length]
        return value if value.join((before, *between, after)) == path else None

    def exists(self, value: str, source: str, world: _World) -> bool:
        path = self.path_of(value, source, world)
        # macOS saves accented names in the decomposed form.
        return any(world.entry(each) in (Entry.FILE, Entry.LINK) for each in (path, normalize("NFD", path)))

    def values(self, source: str, world: _World) -> Sequence[str]:
        return world.values_for(self.pattern)

    def find(self, world: _World) -> Iterator[str]:
        """The values that name a file and hold no `/`."""
        before, _, after = self.pattern.partition("{}")
        ending = after.partition("/")[0]
        try:
            names = sorted(world.snapshot.list(parent(before)))
        except Malformed:
            return
        for path in (join(parent(before), name) for name in names):
            if path.startswith(before) and path.endswith(ending):
                value = path[len(before) :].removesuffix(ending)
                if entry_at(world.snapshot, self.path_of(value, "", world)) in (Entry.FILE, Entry.LINK):
                    yield value


NPC, SUBJECT, EVENT, ORIGIN = Npc(), Subject(), Event(), Origin()
_TARGETS: dict[Lore | str, Target] = {
    "npc": NPC,
    Lore.SUBJECT: SUBJECT,
    Lore.EVENT: EVENT,
    Lore.ORIGIN: ORIGIN,
}


def target_named(declared: Lore | str) -> Target:
    return _TARGETS.get(declared) or Files(str(declared))


def target_at(kind: Kind, keys: KeyPath) -> Target | None:
    """What the field at a key path names in files of a kind."""
    return next((target_named(to) for field, to in kind.references.items() if field.names(keys)), None)


class Reference(NamedTuple):
    record: Record
    keys: KeyPath
    value: str
    target: Target

    def path_in(self, world: _World) -> str | None:
        return self.target.path_of(self.value, self.record.path, world)

    def exists_in(self, world: _World) -> bool:
        return self.target.exists(self.value, self.record.path, world)


def references(record: Record, *, invalid_too: bool = False) -> Iterator[Reference]:
    """The references that a record's kind declares, among its valid fields unless `invalid_too`."""
    for field, declared in record.kind.references.items():
        for keys, value in field.values(record.data if invalid_too else record.fields):
            if value is not None:
                # An unquoted `007` is read as a number, but names a file by the way that it is written.
                span = record.span(Place(keys)) if isinstance(value, int | float) else None
                text = record.text[slice(*span)] if span else composed(spelled(value))
                yield Reference(record, keys, text, target_named(declared))
