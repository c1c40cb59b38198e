"""A world with changes that have not reached the disk."""

import os
from collections import ChainMap
from collections.abc import Callable, Container, Iterable, Mapping, Set
from contextlib import suppress
from typing import IO

from lorelint.documents.text import MAX_BYTES, Malformed, encode_like
from lorelint.editing.events import Event
from lorelint.editing.fields import with_entry, with_values
from lorelint.groups import grouped
from lorelint.model import KeyPath, Refused
from lorelint.records.config import Config
from lorelint.records.kinds import Kind
from lorelint.records.record import Record
from lorelint.records.state import Memo, State
from lorelint.slugs import free_name
from lorelint.sources.disk import Disk
from lorelint.sources.overlay import Overlay
from lorelint.sources.portability import by_folded, folded, objection
from lorelint.sources.snapshot import Entry, Snapshot, base_name, entry_at, join, parent, within
from lorelint.wording import quoted

_LONGEST_NAME = 255


class Held:
    """Reads each file once, so that an edit is known to rest on exactly these bytes."""

    def __init__(self, under: Snapshot) -> None:
        self._under, self.list, self.identity = under, under.list, under.identity
        self._read: dict[str, bytes] = {}

    def read(self, path: str) -> bytes:
        if path not in self._read:
            self._read[path] = self._under.read(path)
        return self._read[path]

    def open(self, path: str) -> IO[bytes]:
        return self._under.open(path)

    def whole(self, path: str) -> bytes:
        """A file of any size."""
        if len(self.read(path)) > MAX_BYTES:
            with self.open(path) as stream:
                self._read[path] = stream.read()
        return self._read[path]


class Workspace:
    """Where a command makes its changes. A method that raises `Refused` has changed nothing.

    A record from an earlier `world` may still be passed: it stands for its file as that is now.
    `events` are what the steps did and left undone, in order.
    """

    def __init__(self, snapshot: Snapshot, config: Config, today: str | None = None) -> None:
        self.config, self.today, self.held = config, today, Held(snapshot)
        self.overlay = Overlay(self.held)
        self.moves: list[tuple[str, str]] = []
        self.events: list[Event] = []
        self.log: list[str] = []
        """Each path that was changed, as often as it was, in order."""
        self.ignored: Set[str] = frozenset()
        """Paths at which no file is made, since git would ignore it."""
        self.deleted_files: Callable[[str], Iterable[tuple[str, bytes]]] = lambda _: ()
        """Gives the path and content of each committed file that a folder has lost, if git is asked."""
        self._root = snapshot.root if isinstance(snapshot, Disk) else None
        self._moved_to: dict[str, str] = {}
        self._spellings: dict[str, dict[str, list[str]]] = {}
        originals: Memo = {}
        self._memo = ChainMap({}, originals)
        self.before = State(self.held, config, today, originals)
        self._state = 0, self.before

    @property
    def state(self) -> State:
        """The world with the changes so far. Ask once for many edits: each new one lists the NPCs again."""
        if self._state[0] != len(self.log):
            self._state = len(self.log), State(self.overlay, self.config, self.today, self._memo)
        return self._state[1]

    def path_now(self, path: str) -> str:
        """Where a path leads after the moves."""
        outer = path
        while outer and self._moved_to:
            if outer in self._moved_to:
                return self.path_now(self._moved_to[outer] + path[len(outer) :])
            outer = parent(outer)
        return path

    def original(self, path: str) -> bytes | None:
        """What a file held before any change, or None if it is new."""
        origin = self.overlay.origin(path)
        return self.held.whole(origin) if entry_at(self.held, origin) is Entry.FILE else None

    def written(self) -> dict[str, bytes]:
        """The files that are new, or differ from what they were."""
        return {path: raw for path, raw in self.overlay.written.items() if raw != self.original(path)}

    def now(self, record: Record) -> Record:
        """The whole file that a record is, or is in, as it is now. It is not for a file of lines."""
        path = self.path_now(record.path)
        if path == record.path and path not in self.overlay.written and not record.keys:
            return record
        return self.read(path, record.kind)

    def read(self, path: str, kind: Kind) -> Record:
        """The file at a path as it is now, even if no world lists it."""
        return self.config.reader(kind).content(path, base_name(path), self.content(path))

    def is_taken(self, path: str) -> bool:
        """Whether anything is or was at a path, even a file that git ignores."""
        on_disk = self._root is not None and os.path.lexists(self._root / path)
        return on_disk or entry_at(self.overlay, path) is not None or path in self._moved_to

    def _alike(self, path: str) -> list[str]:
        """The names, past and present, in a path's folder that are its own but for letter case."""
        if (folder := parent(path)) not in self._spellings:
            self._spellings[folder] = {}
            with suppress(Malformed):
                self._spellings[folder] = by_folded(self.overlay.list(folder))
        return self._spellings[folder].setdefault(folded(base_name(path)), [])

    def _note_names(self, path: str) -> None:
        while path:
            if parent(path) in self._spellings and base_name(path) not in (alike := self._alike(path)):
                alike.append(base_name(path))
            path = parent(path)

    def twin(self, path: str, instead_of: str = "") -> str | None:
        """What stands at a path in another letter case, other than `instead_of`."""
        alike = (join(parent(path), name) for name in self._alike(path))
        return next((e for e in alike if e not in (path, instead_of) and entry_at(self.overlay, e)), None)

    def is_taken_in_any_case(self, path: str) -> bool:
        return self.is_taken(path) or self.twin(path) is not None

    def unportable(self, path: str, instead_of: str = "") -> str | None:
        """Why the names that a path would add could not be checked out on every system, if so."""
        while entry_at(self.overlay, path) is None:
            if reason := objection(base_name(path)):
                return f"{reason}, so nobody could check out {quoted(path, 300)} there"
            if other := self.twin(path, instead_of):
                return f"To Windows and macOS, {quoted(path, 300)} is the same as {quoted(other, 300)}"
            path = parent(path)
        return None

    def require_portable(self, path: str, instead_of: str = "") -> None:
        if reason := self.unportable(path, instead_of):
            raise Refused(f"{reason}.", hint="Choose another name.")

    def free_name(self, folder: str, stem: str, first: int = 1, barred: Container[str] = ()) -> str:
        """`<stem>.md`, or with `-2`, `-3`… if that name is `barred`, or in the folder in any letter case."""
        return free_name(
            stem, lambda name: name in barred or self.is_taken_in_any_case(join(folder, name)), first
        )

    def claim(self, path: str, instead_of: str = "") -> None:
        """Raises `Refused` unless a file can be made at a path."""
        # Where letter case makes no difference, a file is already at its own name in another case.
        respelled = path.casefold() == instead_of.casefold() and entry_at(self.overlay, path) is None
        if self.is_taken(path) and not respelled:
            raise Refused(f"{path} exists already, and lorelint never overwrites it.")
        if path in self.ignored:
            raise Refused(f"Git would ignore {path}, so it would never be committed. Change `.gitignore`.")
        if len(os.fsencode(base_name(path))) > _LONGEST_NAME:
            raise Refused(f"A file's name may be {_LONGEST_NAME} bytes long, and this one would be longer.")
        folder = path
        while folder := parent(folder):
            if (entry := entry_at(self.overlay, folder)) not in (None, Entry.FOLDER):
                raise Refused(f"{folder} is {entry and entry.value}, so lorelint writes nothing in it.")

    def put(self, path: str, content: bytes) -> None:
        """Gives a file these bytes, whether or not it exists."""
        entry = entry_at(self.overlay, path)
        if entry is None:
            self.claim(path)
            self._note_names(path)
        elif entry is not Entry.FILE:
            raise Refused(f"{path} is {entry.value}, so lorelint does not write to it.")
        self.overlay.write(path, content)
        self.log.append(path)

    def create(self, path: str, text: str) -> None:
        """Makes a file under a new name. `put` also takes one that is unportable, to bring a file back."""
        self.require_portable(path)
        self.claim(path)
        self.put(path, _encoded(b"", text))

    def rewrite(self, path: str, text: str) -> None:
        """Gives a file new text, in the BOM and line ends that it has."""
        self.put(path, _encoded(self.content(path), text))

    def content(self, path: str) -> bytes:
        """A file's bytes, however many, or none if there is no such plain file."""
        if entry_at(self.overlay, path) is not Entry.FILE:
            return b""
        return self.overlay.written.get(path) or self.original(path) or b""

    def append_line(self, path: str, line: str) -> None:
        old = self.content(path)
        end = b"\r\n" if b"\r\n" in old[-2000:] else b"\n"
        gap = end if old and not old.endswith(b"\n") else b""
        self.put(path, old + gap + _encoded(b"", line) + end)

    def move(self, old: str, new: str) -> None:
        """Moves a file, or a folder with all that it holds."""
        if within(new, old):
            raise Refused(f"{old} cannot be moved into itself.")
        self.require_portable(new, instead_of=old)
        self.claim(new, instead_of=old)
        if entry_at(self.overlay, old) is Entry.FOLDER:
            self._spellings.clear()
        self._note_names(new)
        if entry_at(self.held, self.overlay.origin(old)) is not None:
            self.moves.append((old, new))
        self.overlay.move(old, new)
        self._moved_to[old] = new
        self.log += (old, new)

    def edited(
        self, edits: Mapping[Record, Mapping[KeyPath, object]], names_files: bool = False
    ) -> dict[str, bytes]:
        """What each file would hold with these fields replaced or added. Nothing is changed.

        With `names_files`, a refusal says which of them it is about.
        """
        found = {}
        for path, records in grouped(edits, lambda record: self.path_now(record.path)).items():
            try:
                found[path] = self._edited_file(path, records, edits)
            except Refused as refusal:
                if not names_files or records[0].path in refusal.message:
                    raise
                raise Refused(f"In {path}: {refusal.message}", hint=refusal.hint or "") from None
        return found

    def _edited_file(
        self, path: str, records: list[Record], edits: Mapping[Record, Mapping[KeyPath, object]]
    ) -> bytes:
        # A file in two collections has a record in each, and both stand for the same text.
        by_line: dict[int, dict[KeyPath, object]] = {}
        for record in records:
            by_line.setdefault(record.line, {}).update(
                {(*record.keys, *keys): value for keys, value in edits[record].items()}
            )
        reader = self.config.reader(records[0].kind)
        if not reader.kind.format.is_lines:
            text = with_values(reader, self.now(records[0]), by_line[1]).text
            return _encoded(self.content(path), text)
        lines = self.content(path).split(b"\n")
        for entry in reader.lines(self.overlay, path, Entry.FILE):
            if entry.line in by_line:
                text = with_values(reader, entry, by_line[entry.line]).text
                lines[entry.line - 1] = lines[entry.line - 1].replace(entry.text.encode(), text.encode())
        return b"\n".join(lines)

    def set(self, record: Record, values: Mapping[KeyPath, object]) -> None:
        """Replaces or adds fields, and leaves every other byte alone."""
        for path, content in self.edited({record: values}).items():
            self.put(path, content)

    def append_entry(self, record: Record, keys: KeyPath, entry: Mapping[str, object]) -> None:
        record = self.now(record)
        self.rewrite(record.path, with_entry(self.config.reader(record.kind), record, keys, entry).text)


def _encoded(like: bytes, text: str) -> bytes:
    try:
        return encode_like(like, text)
    except UnicodeError:
        raise Refused("The text is not valid UTF-8, so nothing was written.") from None
