"""Which memory of the head stands for each memory of the base, in one NPC's or town's folder."""

from collections.abc import Callable, Iterable
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from lorelint.changes.differences import is_same, markdown_key
from lorelint.changes.matcher import Key, Matcher, match
from lorelint.changes.versions import Versions, in_ascii, read_leniently, squeezed_prose, versions
from lorelint.documents.prose import meaning
from lorelint.documents.text import common_start, composed
from lorelint.documents.values import WAS_PREFIX
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.kinds import MISPLACED
from lorelint.packs.world.names import DATED, is_misdated
from lorelint.records.parts import parts
from lorelint.records.record import File, Record


class Heir(NamedTuple):
    """A memory inside an unreadable file, and the head's memory that holds its text, if one does."""

    old: Record
    new: Record | None


def parts_of(record: Record, folder: Folder) -> list[Record]:
    """Return the memories that a repair would make of a file. A readable file is just one."""
    return parts(folder.state.config.reader(record.kind), record)


def guarded_memories(folder: Folder) -> list[File]:
    """Return a folder's memories, and each misplaced file that is a memory by its name or its fields."""
    memories = []
    for file in folder.files:
        if file.kind is folder.memory_kind:
            memories.append(file)
        elif file.kind is MISPLACED:
            memory = file._replace(kind=folder.memory_kind)
            # Its name starts with a date, or the first memory that it would hold has a valid field.
            if DATED.match(file.name) or parts_of(read_leniently(folder.state, memory), folder)[0].fields:
                memories.append(memory)
    return memories


def path_keys(renamed: Callable[[str], str], in_place: Callable[[str], str]) -> list[Key[Any]]:
    """Return the keys that pair files or folders by their paths.

    `renamed` gives a path after the recorded renames, and `in_place` the path that it has if it stays put.
    """

    def actual_path(new: File | Folder) -> str:
        return composed(new.path)

    def recorded_path(old: File | Folder) -> str:
        return composed(renamed(old.path))

    def unmoved_path(old: File | Folder) -> str:
        return composed(in_place(old.path))

    def path_unless_renamed(old: File | Folder) -> str | None:
        path = recorded_path(old)
        if path == unmoved_path(old):
            return path
        return None

    # What stays where it is comes first, so that a rename cannot fold two into one.
    return [
        Key(path_unless_renamed, actual_path),
        Key(recorded_path, actual_path),
        Key(unmoved_path, actual_path),
    ]


def likeness(old: Record, new: Record) -> tuple[int, int]:
    """Return a score for how like an old memory a new one is. The higher, the more alike.

    It is the number of equal fields and then, to break a tie, minus the number of added fields.
    """
    old_fields = old.data or {}
    new_fields = dict(new.data or {})
    # A repair that replaces a bad value keeps it in `x-was-<field>`, so that one is compared.
    for name, value in (new.data or {}).items():
        if name.startswith(WAS_PREFIX) and name not in old_fields:
            new_fields[name.removeprefix(WAS_PREFIX)] = value
    shared = sum(is_same(value, new_fields.get(name)) for name, value in old_fields.items())
    added = 0
    for name in new_fields.keys() - old_fields.keys():
        if not name.startswith(WAS_PREFIX) and WAS_PREFIX + name not in new_fields:
            added += 1
    return shared, -added


class _MemoryText(NamedTuple):
    """A memory, with the text by which it is looked for or found."""

    memory: Record
    text: str


def _field_likeness(old: _MemoryText, new: _MemoryText) -> tuple[int, int]:
    return likeness(old.memory, new.memory)


# From the surest: the same text, a text that contains it, and the same words in other Markdown.
_TEXT_KEYS: tuple[Key[_MemoryText], ...] = (
    Key(attrgetter("text"), score=_field_likeness),
    Key(accepts=lambda old, new: old.text in new.text, score=_field_likeness),
    Key(lambda item: markdown_key(item.memory.prose or ""), score=_field_likeness),
)


class _TextFinder:
    """Finds, among some memories of the head, the one that holds an old memory's text."""

    def __init__(self, memories: Iterable[Record]) -> None:
        self._memories = [_MemoryText(memory, squeezed_prose(memory)) for memory in memories]
        self._texts = {item.text for item in self._memories}
        self._unclaimed = Matcher(self._memories)

    def _wanted(self, old: Record) -> _MemoryText:
        """Return an old memory with the text to look for. The empty text is found in any memory."""
        text = squeezed_prose(old)
        if old.get("generated") is True and text not in self._texts:
            # A generated text may be replaced, so any memory may stand for it.
            text = ""
        return _MemoryText(old, text)

    def claim(self, old: Record) -> Record | None:
        """Return a memory that holds the text and was not claimed before."""
        holder = self._unclaimed.take(self._wanted(old), *_TEXT_KEYS)
        return holder.memory if holder else None

    def share(self, old: Record) -> Record | None:
        """Return a memory that holds the text, even one that was claimed before if there is no other."""
        unclaimed = self.claim(old)
        if unclaimed:
            return unclaimed
        holder = self._all.find(self._wanted(old), *_TEXT_KEYS)
        return holder.memory if holder else None

    @cached_property
    def _all(self) -> Matcher[_MemoryText]:
        return Matcher(self._memories)


def _first_part(folder: Folder, file: File) -> Record:
    """Return the first memory in a file, in a form that can be compared across encodings.

    That is only its ASCII, unless this leaves no letters to tell it by, as in a text in Russian.
    """
    record = read_leniently(folder.state, file)
    # One state may have the file in another encoding, and only the ASCII is common to both.
    ascii_part = parts_of(in_ascii(folder.state, record), folder)[0]
    if any(character.isalpha() for character in ascii_part.prose or ""):
        return ascii_part
    return parts_of(record, folder)[0]


class MemoryMatching:
    """Pairs the memories of a folder in the base (`before`) with those in the head (`after`).

    `moved` and `is_untouched` are the change's methods of those names.
    """

    def __init__(
        self,
        before: Folder,
        after: Folder,
        moved: Callable[[str], str],
        is_untouched: Callable[[str], bool],
    ) -> None:
        self.before = before
        self.after = after
        self._moved = moved
        self._is_untouched = is_untouched
        by_path = {composed(file.path): file for file in guarded_memories(after)}
        self._new_files = list(by_path.values())
        self._finders: dict[tuple[bool, bool], _TextFinder] = {}

    def _is_guarded(self, file: File) -> bool:
        return not self.before.state.config.excludes(file.path)

    def _is_well_placed(self, file: File) -> bool:
        """Return whether a file of the head is a guarded `.md` file directly in the `memories` folder."""
        is_in_folder = file.path == f"{self.after.memory_folder}/{file.name}"
        return is_in_folder and file.name.endswith(".md") and self._is_guarded(file)

    # Whole files

    @cached_property
    def successors(self) -> dict[File, File | None]:
        """For each memory of the base, the head's file that stands for it, or None if it is gone."""
        olds = guarded_memories(self.before)
        by_path = match(olds, self._new_files, path_keys(self._moved, self._in_new_folder))
        successors: dict[File, File | None] = dict.fromkeys(olds)
        successors.update(by_path.pairs)
        misnamed = [old for old in by_path.removed if self._needs_new_name(old)]
        if misnamed:
            successors.update(self._pair_by_text(misnamed, by_path.added))
        return successors

    def _in_new_folder(self, path: str) -> str:
        """Return a path in the base's folder as it would be in the head's, which may be renamed."""
        return self.after.path + path[len(self.before.path) :]

    def _needs_new_name(self, old: File) -> bool:
        """Return whether a memory's place or name is wrong, so that moving it is a repair."""
        # `name_dates` has only the names that start with a date.
        if old.path != f"{self.before.memory_folder}/{old.name}" or old.name not in self.before.name_dates:
            return True
        return is_misdated(_first_part(self.before, old), self.before)

    def _pair_by_text(self, olds: list[File], news: list[File]) -> dict[File, File]:
        """Return, for each old file whose text is found, the new file that holds it."""
        candidates = {file.path: file for file in news if self._is_well_placed(file)}
        # Of equal parts of a split file, the one without a number after its name is the first.
        shortest_first = sorted(candidates.values(), key=lambda file: len(file.name))
        finder = _TextFinder(_first_part(self.after, file) for file in shortest_first)
        old_parts = {old: _first_part(self.before, old) for old in olds}
        pairs = {}
        # A memory without text fits any file, so it chooses last.
        for old in sorted(olds, key=lambda old: not squeezed_prose(old_parts[old])):
            holder = finder.claim(old_parts[old])
            if holder:
                pairs[old] = candidates[holder.path]
        return pairs

    @cached_property
    def paths(self) -> dict[str, str]:
        """By its old path, the new path of each memory that is still there."""
        return {old.path: new.path for old, new in self.successors.items() if new}

    @cached_property
    def unclaimed(self) -> list[File]:
        """The head's guarded memories that are the successor of no file of the base."""
        claimed = set(self.successors.values())
        return [file for file in self._new_files if file not in claimed and self._is_guarded(file)]

    def versions(self, old: File) -> Versions | None:
        """Return both versions of a memory of the base, or None if it is gone or unchanged."""
        new = self.successors[old]
        if new is None or (new.path == old.path and self._is_untouched(old.path)):
            return None
        return versions(self.before.state, old, self.after.state, new)

    # The memories inside unreadable files

    def survivors(self, both: Versions, files: Iterable[File]) -> list[Record]:
        """Return the memories in some files of the head, as only their ASCII if `both` are lossy."""
        state = self.after.state
        memories = []
        for file in files:
            record = state.read(file)
            if both.is_lossy:
                record = in_ascii(state, record)
            memories += parts_of(record, self.after)
        return memories

    @cached_property
    def heirs(self) -> dict[File, list[Heir]]:
        """For each unreadable file of the base that was changed, what became of the memories in it."""
        heirs = {}
        for old in self.successors:
            # The file was readable. A record's `prose` is None when its body cannot be found.
            if not self._is_untouched(old.path) and self.before.read(old).prose is not None:
                continue
            both = self.versions(old)
            if both and both.old.prose is None:
                heirs[old] = self._heirs_of(both)
        return heirs

    def _heirs_of(self, both: Versions) -> list[Heir]:
        """Look for each memory of an unreadable file: in that file, then in new files, then in any."""
        old_parts = parts_of(both.old, self.before)
        new_parts = parts_of(both.new, self.after)
        # The file still holds the same texts in the same order, so nothing has to be searched for.
        if [squeezed_prose(part) for part in old_parts] == [squeezed_prose(part) for part in new_parts]:
            return [Heir(old, new) for old, new in zip(old_parts, new_parts, strict=True)]
        same_file = _TextFinder(new_parts)
        heirs = []
        for part in old_parts:
            holder = same_file.claim(part)
            if holder is None:
                holder = self._finder(both, only_new_files=True).claim(part)
            if holder is None:
                holder = self._finder(both, only_new_files=False).share(part)
            heirs.append(Heir(part, holder))
        return heirs

    def _finder(self, both: Versions, only_new_files: bool) -> _TextFinder:
        """Return a finder over the head's files, or over only its new ones.

        All unreadable files share it, so that two cannot claim one memory. Those whose encoding is unknown
        (`is_lossy`) share another, which compares only the ASCII.
        """
        key = (both.is_lossy, only_new_files)
        if key not in self._finders:
            if only_new_files:
                files = self.unclaimed
            else:
                files = [file for file in self._new_files if self._is_guarded(file)]
            self._finders[key] = _TextFinder(self.survivors(both, files))
        return self._finders[key]

    def heir_paths(self, old_path: str) -> list[str]:
        """Return the paths of the memories that an unreadable file of the base was split into."""
        new_paths = []
        for old, heirs in self.heirs.items():
            if old.path == old_path:
                new_paths += [heir.new.path for heir in heirs if heir.new]
        return new_paths

    @staticmethod
    def nearest(old: Record, survivors: list[Record]) -> Record:
        """Of the memories over which an old one's text was spread, return the one that it starts in."""

        def shared_start(memory: Record) -> tuple[int, ...]:
            return common_start(squeezed_prose(old), squeezed_prose(memory)), *likeness(old, memory)

        return max(survivors, key=shared_start)

    # What is new

    @cached_property
    def sources(self) -> dict[str, File]:
        """By its path in the head, the base's file that each memory was kept, renamed or split off from."""
        sources = {}
        for old, heirs in self.heirs.items():
            for heir in heirs:
                if heir.new:
                    sources[heir.new.path] = old
        for old, new in self.successors.items():
            if new:
                sources[new.path] = old
        return sources

    @cached_property
    def new_memories(self) -> list[Record]:
        """The head's memories that come from no file of the base."""
        files = [file for file in self.unclaimed if file.path not in self.sources]
        return [self.after.state.read(file) for file in files if self._is_well_placed(file)]

    @cached_property
    def new_by_prose(self) -> dict[str, str]:
        """The file names of the `new_memories`, by their text."""
        return {meaning(memory.prose): memory.name for memory in self.new_memories if memory.prose}
