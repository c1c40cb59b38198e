"""A project with changes that have not reached the disk."""

import os
from collections import ChainMap
from collections.abc import Callable, Container, Iterable, Mapping, Set
from contextlib import suppress
from functools import cached_property
from typing import IO

from lorelint.documents.text import MAX_BYTES, Malformed, encode_like
from lorelint.editing.events import Event
from lorelint.editing.fields import UneditableFile, with_entry, with_values
from lorelint.groups import grouped
from lorelint.model import KeyPath, Refused
from lorelint.records.config import Config
from lorelint.records.kinds import AMENDMENTS, Kind
from lorelint.records.record import File, Record
from lorelint.records.state import Memo, State
from lorelint.slugs import free_name
from lorelint.sources.disk import Disk
from lorelint.sources.overlay import Overlay
from lorelint.sources.portability import by_folded, folded, objection
from lorelint.sources.snapshot import Entry, Snapshot, base_name, entry_at, join, parent, within
from lorelint.wording import quoted

# In bytes. It is the limit on a file's name in the common file systems.
_LONGEST_NAME = 255

FieldEdits = Mapping[Record, Mapping[KeyPath, object]]
"""For some records, the new values of their fields."""


class HeldSnapshot:
    """A snapshot that reads each file once, so that an edit is known to rest on exactly these bytes."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.list = snapshot.list
        self.identity = snapshot.identity
        self._snapshot = snapshot
        self._contents: dict[str, bytes] = {}

    def read(self, path: str) -> bytes:
        if path not in self._contents:
            self._contents[path] = self._snapshot.read(path)
        return self._contents[path]

    def open(self, path: str) -> IO[bytes]:
        return self._snapshot.open(path)

    def whole(self, path: str) -> bytes:
        """Return all of a file's bytes, where `read` stops just past the limit on a file's size."""
        if len(self.read(path)) > MAX_BYTES:
            with self.open(path) as stream:
                self._contents[path] = stream.read()
        return self._contents[path]


class Workspace:
    """Where a command makes its changes. A method that raises `Refused` has changed nothing.

    A record from an earlier `state` may still be passed: it stands for its file as that is now.
    """

    def __init__(self, snapshot: Snapshot, config: Config, today: str | None = None) -> None:
        self.config = config
        self.today = today
        self.held = HeldSnapshot(snapshot)
        self.overlay = Overlay(self.held)
        self.moves: list[tuple[str, str]] = []
        """The old and the new path of each move that must be made on disk, in order."""
        self.deletions: list[str] = []
        """The path of each file that must be removed from the disk, in order."""
        self.events: list[Event] = []
        """What the command did and left undone, in order."""
        self.log: list[str] = []
        """Each path that was changed, as often as it was, in order."""
        self.ignored: Set[str] = frozenset()
        """Paths at which no file is made, since git would ignore it."""
        self.deleted_files: Callable[[str, str], Iterable[tuple[str, bytes]]] = lambda folder, top: ()
        """`DeletedFiles.in_folder`, for a command that consults git. For any other it gives nothing."""
        self._disk_root = snapshot.root if isinstance(snapshot, Disk) else None
        self._moved_to: dict[str, str] = {}
        self._spellings: dict[str, dict[str, list[str]]] = {}
        """By folder and by folded name, the names that the folder has or had."""
        # Later states reuse the records of `before`, but do not replace them.
        original_records: Memo = {}
        self._memo = ChainMap({}, original_records)
        self.before = State(self.held, config, today, original_records)
        """The state without any change."""
        self._state = self.before
        self._log_length_of_state = 0

    # Reading

    @property
    def state(self) -> State:
        """The state with the changes so far. Ask once for many edits: a new state lists the files again."""
        if self._log_length_of_state != len(self.log):
            self._state = State(self.overlay, self.config, self.today, self._memo)
            self._log_length_of_state = len(self.log)
        return self._state

    def current_path(self, path: str) -> str:
        """Return where a path leads after the moves."""
        if not self._moved_to:
            return path
        outer = path
        while outer:
            if outer in self._moved_to:
                # The path, or a folder around it, was moved, and may have been moved again since.
                return self.current_path(self._moved_to[outer] + path.removeprefix(outer))
            outer = parent(outer)
        return path

    def original(self, path: str) -> bytes | None:
        """Return what the file at a path held before any change, or None if it is new."""
        old_path = self.overlay.origin(path)
        if entry_at(self.held, old_path) is not Entry.FILE:
            return None
        return self.held.whole(old_path)

    def content(self, path: str) -> bytes:
        """Return a file's bytes, however many, or none if there is no such plain file."""
        if entry_at(self.overlay, path) is not Entry.FILE:
            return b""
        if path in self.overlay.written:
            return self.overlay.written[path]
        return self.original(path) or b""

    def written(self) -> dict[str, bytes]:
        """Return the bytes of the files that are new, or differ from what they were."""
        return {path: raw for path, raw in self.overlay.written.items() if raw != self.original(path)}

    def now(self, record: Record) -> Record:
        """Return the whole file that a record is, or is in, as it is now. It is not for a file of lines."""
        path = self.current_path(record.path)
        # A record without keys is its whole file, so it still serves if that file is unchanged.
        if path == record.path and path not in self.overlay.written and not record.keys:
            return record
        return self.read(path, record.kind)

    def read(self, path: str, kind: Kind) -> Record:
        """Return the file at a path as it is now, even if no state lists it."""
        return self.config.reader(kind).content(path, base_name(path), self.content(path))

    # Names

    def is_taken(self, path: str) -> bool:
        """Return whether anything is or was at a path, even a file that git ignores."""
        is_on_disk = self._disk_root is not None and os.path.lexists(self._disk_root / path)
        was_there = path in self._moved_to or path in self.deletions
        return is_on_disk or was_there or entry_at(self.overlay, path) is not None

    def _spellings_of(self, path: str) -> list[str]:
        """Return the names that a path's folder has or had, and that equal its name but for letter case.

        The list is the one that is kept, so a caller may add to it.
        """
        folder = parent(path)
        if folder not in self._spellings:
            self._spellings[folder] = {}
            with suppress(Malformed):
                self._spellings[folder] = by_folded(self.overlay.list(folder))
        return self._spellings[folder].setdefault(folded(base_name(path)), [])

    def _note_spellings(self, path: str) -> None:
        """Add each name in a new path to `_spellings`, where its folder is cached there already."""
        while path:
            if parent(path) in self._spellings:
                spellings = self._spellings_of(path)
                if base_name(path) not in spellings:
                    spellings.append(base_name(path))
            path = parent(path)

    def _twin(self, path: str, instead_of: str = "") -> str | None:
        """Return what exists at this path in another letter case, other than `instead_of`."""
        for name in self._spellings_of(path):
            other = join(parent(path), name)
            if other not in (path, instead_of) and entry_at(self.overlay, other):
                return other
        return None

    def is_taken_in_any_case(self, path: str) -> bool:
        return self.is_taken(path) or self._twin(path) is not None

    def unportable(self, path: str, instead_of: str = "") -> str | None:
        """Return why some system could not check out the names that a path would add, or None."""
        while entry_at(self.overlay, path) is None:
            reason = objection(base_name(path))
            if reason:
                return f"{reason}, so nobody could check out {quoted(path, 300)} there"
            twin = self._twin(path, instead_of)
            if twin:
                return f"To Windows and macOS, {quoted(path, 300)} is the same as {quoted(twin, 300)}"
            path = parent(path)
        return None

    def require_portable(self, path: str, instead_of: str = "") -> None:
        """Raise `Refused` unless every system could check out a new path, which replaces `instead_of`."""
        reason = self.unportable(path, instead_of)
        if reason:
            raise Refused(f"{reason}.", hint="Choose another name.")

    @cached_property
    def _amended_paths(self) -> frozenset[str]:
        """The paths of the files whose change or deletion is in the log of amendments."""
        state = self.before
        paths = []
        for log_path in state.amendment_logs:
            entry = state.entry(log_path)
            if entry:
                amendments = state.records(File(log_path, base_name(log_path), AMENDMENTS, entry))
                paths += [amendment.get("path") for amendment in amendments if not amendment.get("to")]
        return frozenset(paths)

    def free_name(self, folder: str, stem: str, first: int = 1, barred: Container[str] = ()) -> str:
        """Return `<stem>.md`, with `-2`, `-3`… if that is `barred`, or in the folder in any letter case."""

        def is_unavailable(name: str) -> bool:
            path = join(folder, name)
            # Under the name of a file that was deleted on purpose, a new one would pass for its rewriting.
            return name in barred or self.is_taken_in_any_case(path) or path in self._amended_paths

        return free_name(stem, is_unavailable, first)

    def claim(self, path: str, instead_of: str = "") -> None:
        """Raise `Refused` unless a file can be made at a path, or moved there from `instead_of`."""
        # Where letter case makes no difference, a file is already at its own name in another case.
        is_respelling = path.casefold() == instead_of.casefold() and entry_at(self.overlay, path) is None
        if self.is_taken(path) and not is_respelling:
            raise Refused(f"{path} exists already, and lorelint never overwrites it.")
        if path in self.ignored:
            raise Refused(f"Git would ignore {path}, so it would never be committed. Change `.gitignore`.")
        if len(os.fsencode(base_name(path))) > _LONGEST_NAME:
            raise Refused(f"A file's name may be {_LONGEST_NAME} bytes long, and this one would be longer.")
        folder = parent(path)
        while folder:
            entry = entry_at(self.overlay, folder)
            if entry is not None and entry is not Entry.FOLDER:
                raise Refused(f"{folder} is {entry.value}, so lorelint writes nothing in it.")
            folder = parent(folder)

    # Writing files

    def put(self, path: str, content: bytes) -> None:
        """Give a file these bytes, whether or not it exists."""
        entry = entry_at(self.overlay, path)
        if entry is None:
            self.claim(path)
            self._note_spellings(path)
        elif entry is not Entry.FILE:
            raise Refused(f"{path} is {entry.value}, so lorelint does not write to it.")
        self.overlay.write(path, content)
        self.log.append(path)

    def create(self, path: str, text: str) -> None:
        """Make a new file, or raise `Refused` if its name is taken or would not work on every system."""
        self.require_portable(path)
        self.claim(path)
        self.put(path, _encoded(b"", text))

    def rewrite(self, path: str, text: str) -> None:
        """Give a file new text, with the BOM and the line ends that it has."""
        self.put(path, _encoded(self.content(path), text))

    def append_line(self, path: str, line: str) -> None:
        """Add a line to a file, with the line end that its last lines have."""
        content = self.content(path)
        # The last 2,000 bytes stand for the last lines.
        line_end = b"\r\n" if b"\r\n" in content[-2000:] else b"\n"
        if content and not content.endswith(b"\n"):
            content += line_end
        self.put(path, content + _encoded(b"", line) + line_end)

    def move(self, old: str, new: str) -> None:
        """Move a file, or a folder with all that it holds."""
        if within(new, old):
            raise Refused(f"{old} cannot be moved into itself.")
        self.require_portable(new, instead_of=old)
        self.claim(new, instead_of=old)
        if entry_at(self.overlay, old) is Entry.FOLDER:
            # The cache is by folder, and every folder below this one gets another path.
            self._spellings.clear()
        self._note_spellings(new)
        # A file that this command made has nothing on disk to move. It is just written at its new path.
        is_on_disk = entry_at(self.held, self.overlay.origin(old)) is not None
        if is_on_disk:
            self.moves.append((old, new))
        self.overlay.move(old, new)
        self._moved_to[old] = new
        self.log += (old, new)

    def delete(self, path: str) -> None:
        """Remove a file of the disk. A command that deletes files moves none."""
        assert not self.moves
        if entry_at(self.held, path) is not Entry.FILE:
            raise Refused(f"{path} is not a plain file, so lorelint does not remove it.")
        self.overlay.delete(path)
        self.deletions.append(path)
        self.log.append(path)

    # Writing fields

    def edited(self, edits: FieldEdits, names_files: bool = False) -> dict[str, bytes]:
        """Return the bytes that each file would hold with these fields replaced or added. Change nothing.

        With `names_files`, a refusal says which file it is about.
        """
        contents = {}
        for path, records in grouped(edits, lambda record: self.current_path(record.path)).items():
            try:
                contents[path] = self._edited_file(path, records, edits)
            except Refused as refusal:
                if not names_files or isinstance(refusal, UneditableFile):
                    raise
                raise Refused(f"In {path}: {refusal.message}", hint=refusal.hint or "") from None
        return contents

    def _edited_file(self, path: str, records: list[Record], edits: FieldEdits) -> bytes:
        """Return the bytes of one file with the edits of its `records` made."""
        # A file in two collections has a record in each, and both stand for the same text.
        values_by_line: dict[int, dict[KeyPath, object]] = {}
        for record in records:
            values = values_by_line.setdefault(record.line, {})
            for keys, value in edits[record].items():
                values[(*record.keys, *keys)] = value
        reader = self.config.reader(records[0].kind)
        if not reader.kind.format.is_lines:
            # Unless each line is a record, all of a file's records share the text that starts on line 1.
            edited = with_values(reader, self.now(records[0]), values_by_line[1])
            return _encoded(self.content(path), edited.text)
        lines = self.content(path).split(b"\n")
        for record in reader.lines(self.overlay, path, Entry.FILE):
            if record.line in values_by_line:
                edited = with_values(reader, record, values_by_line[record.line])
                index = record.line - 1
                # Replacing only the record's text keeps the rest of the line, such as a `\r`.
                lines[index] = lines[index].replace(record.text.encode(), edited.text.encode())
        return b"\n".join(lines)

    def set(self, record: Record, values: Mapping[KeyPath, object]) -> None:
        """Replace or add fields, and leave every other byte alone."""
        for path, content in self.edited({record: values}).items():
            self.put(path, content)

    def append_entry(self, record: Record, keys: KeyPath, entry: Mapping[str, object]) -> None:
        """Add a group of fields to the end of the list at a key path."""
        record = self.now(record)
        edited = with_entry(self.config.reader(record.kind), record, keys, entry)
        self.rewrite(record.path, edited.text)


def _encoded(like: bytes, text: str) -> bytes:
    """Encode a text with the BOM and the line ends of some other bytes."""
    try:
        return encode_like(like, text)
    except UnicodeError:
        raise Refused("The text is not valid UTF-8, so nothing was written.") from None
