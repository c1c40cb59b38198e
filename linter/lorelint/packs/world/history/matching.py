"""Which memory of a change stands for each memory of the base, in one NPC's or town's folder."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from lorelint.changes.differences import common_start, is_same, markdown_key
from lorelint.changes.versions import Versions, gist, in_ascii, read_leniently, versions
from lorelint.documents.prose import meaning
from lorelint.documents.text import composed
from lorelint.documents.values import WAS
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.kinds import MISPLACED
from lorelint.packs.world.names import DATED, is_misdated
from lorelint.records.parts import parts
from lorelint.records.record import File, Record


class Heir(NamedTuple):
    """A memory inside a broken file, and the memory that holds its prose now, if one does."""

    old: Record
    new: Record | None


def guarded_memories(folder: Folder) -> list[File]:
    """The memories, with any misplaced file that is one by its name or its fields."""
    found = []
    for file in folder.files:
        if file.kind is folder.memory_kind:
            found.append(file)
        elif file.kind is MISPLACED:
            memory = file._replace(kind=folder.memory_kind)
            if DATED.match(file.name) or parts_of(read_leniently(folder.state, memory), folder)[0].fields:
                found.append(memory)
    return found


def parts_of(record: Record, folder: Folder) -> list[Record]:
    return parts(folder.state.config.reader(record.kind), record)


def likeness(old: Record, new: Record) -> tuple[int, int]:
    """More for each field shared, then less for each added. A stand-in counts as the value it replaced."""
    ours, theirs = old.data or {}, new.data or {}
    marks = (key for key in theirs if key.startswith(WAS) and key not in ours)
    theirs = theirs | {mark.removeprefix(WAS): theirs[mark] for mark in marks}
    added = sum(not key.startswith(WAS) and WAS + key not in theirs for key in theirs.keys() - ours.keys())
    return sum(is_same(ours.get(key), theirs.get(key)) for key in ours), -added


class _Pool:
    """Memories among which to find the one that holds some prose. Each is given out once, if it can be."""

    def __init__(self, memories: Iterable[Record]) -> None:
        self._by_gist: dict[str, list[Record]] = {}
        self._given: set[int] = set()
        for memory in memories:
            self._by_gist.setdefault(gist(memory), []).append(memory)

    @cached_property
    def _by_markdown(self) -> dict[tuple[str, ...], list[Record]]:
        found: dict[tuple[str, ...], list[Record]] = {}
        for memory in (memory for same in self._by_gist.values() for memory in same):
            found.setdefault(markdown_key(memory.prose or ""), []).append(memory)
        return found

    def holder(self, old: Record, again: bool) -> Record | None:
        def free(memories: Iterable[Record]) -> list[Record]:
            return [memory for memory in memories if id(memory) not in self._given]

        wanted = "" if old.get("generated") is True and gist(old) not in self._by_gist else gist(old)
        found = free(self._by_gist.get(wanted, ()))
        if not found:
            holding = [memory for text, same in self._by_gist.items() if wanted in text for memory in same]
            holding = holding or self._by_markdown.get(markdown_key(old.prose or ""), [])
            found = free(holding) or (holding if again else [])
        best = max(found, key=lambda memory: likeness(old, memory), default=None)
        self._given.add(id(best))
        return best


class Matching:
    """`moved` gives a path after the recorded renamings; `is_untouched` is true of a path known to be so."""

    def __init__(
        self,
        before: Folder,
        after: Folder,
        moved: Callable[[str], str],
        is_untouched: Callable[[str], bool],
    ) -> None:
        self.before, self.after = before, after
        self._moved, self._is_untouched = moved, is_untouched
        self._present = {composed(file.path): file for file in guarded_memories(after)}

    @cached_property
    def successors(self) -> dict[File, File | None]:
        """For each memory of the base, the file that stands for it now."""
        left, found = dict(self._present), dict[File, File | None]()
        olds = guarded_memories(self.before)

        def in_place(old: File) -> str:
            return composed(self.after.path + old.path[len(self.before.path) :])

        # A file that stays where it is comes first: a renaming cannot fold two memories into one.
        for old in sorted(olds, key=lambda old: composed(self._moved(old.path)) != in_place(old)):
            found[old] = left.pop(composed(self._moved(old.path)), None) or left.pop(in_place(old), None)
        strays = [old for old in olds if found[old] is None and self._may_be_renamed(old)]
        if strays:
            files = {file.path: file for file in left.values() if self._is_in_memories(file)}
            # Of equal parts, the one without a number after its name is the first.
            by_length = sorted(files.values(), key=lambda file: len(file.name))
            pool = _Pool(self._first_part(self.after, file) for file in by_length)
            for old in sorted(strays, key=lambda old: not gist(self._first_part(self.before, old))):
                heir = pool.holder(self._first_part(self.before, old), again=False)
                found[old] = files[heir.path] if heir else None
        return found

    def _is_in_memories(self, file: File) -> bool:
        is_there = file.path == f"{self.after.memory_folder}/{file.name}" and file.name.endswith(".md")
        return is_there and self._is_guarded(file)

    def _is_guarded(self, file: File) -> bool:
        return not self.before.state.config.excludes(file.path)

    @staticmethod
    def _first_part(folder: Folder, file: File) -> Record:
        record = read_leniently(folder.state, file)
        # One side may have been saved in another encoding, and only the ASCII is common to both.
        plain = parts_of(in_ascii(folder.state, record), folder)[0]
        return plain if any(map(str.isalpha, plain.prose or "")) else parts_of(record, folder)[0]

    def _may_be_renamed(self, old: File) -> bool:
        if old.path != f"{self.before.memory_folder}/{old.name}" or old.name not in self.before.name_dates:
            return True
        return is_misdated(self._first_part(self.before, old), self.before)

    def versions(self, old: File) -> Versions | None:
        new = self.successors[old]
        if new is None or (new.path == old.path and self._is_untouched(old.path)):
            return None
        return versions(self.before.state, old, self.after.state, new)

    @cached_property
    def unclaimed(self) -> list[File]:
        claimed = set(self.successors.values())
        return [file for file in self._present.values() if file not in claimed and self._is_guarded(file)]

    def survivors(self, both: Versions, files: Iterable[File]) -> list[Record]:
        """The memories in some files of the change, in the form in which `both` are compared."""
        state = self.after.state
        records = (in_ascii(state, state.read(file)) if both.is_lossy else state.read(file) for file in files)
        return [part for record in records for part in parts_of(record, self.after)]

    @cached_property
    def heirs(self) -> dict[File, list[Heir]]:
        """For each broken file that was changed, what became of the memories in it."""
        found: dict[File, list[Heir]] = {}
        pools: dict[tuple[bool, bool], _Pool] = {}

        def elsewhere(both: Versions, part: Record, is_new: bool) -> Record | None:
            if (both.is_lossy, is_new) not in pools:
                files = self.unclaimed if is_new else filter(self._is_guarded, self._present.values())
                pools[both.is_lossy, is_new] = _Pool(self.survivors(both, files))
            return pools[both.is_lossy, is_new].holder(part, again=not is_new)

        for old in self.successors:
            is_sound = not self._is_untouched(old.path) and self.before.read(old).prose is not None
            both = None if is_sound else self.versions(old)
            if both and both.old.prose is None:
                olds, news = parts_of(both.old, self.before), parts_of(both.new, self.after)
                if list(map(gist, olds)) == list(map(gist, news)):
                    found[old] = list(map(Heir, olds, news))
                    continue
                own = _Pool(news)
                found[old] = [
                    Heir(
                        part,
                        own.holder(part, again=False)
                        or elsewhere(both, part, True)
                        or elsewhere(both, part, False),
                    )
                    for part in olds
                ]
        return found

    @cached_property
    def sources(self) -> dict[str, File]:
        """By path, the file of the base that each memory of the change came from."""
        split = {heir.new.path: old for old, heirs in self.heirs.items() for heir in heirs if heir.new}
        return split | {new.path: old for old, new in self.successors.items() if new}

    @cached_property
    def new_memories(self) -> list[Record]:
        """Those that are neither renamed nor split off."""
        files = (file for file in self.unclaimed if file.path not in self.sources)
        return [self.after.state.read(file) for file in files if self._is_in_memories(file)]

    @cached_property
    def new_by_prose(self) -> dict[str, str]:
        """The new memories' names, by what they say."""
        return {meaning(memory.prose): memory.name for memory in self.new_memories if memory.prose}

    @cached_property
    def paths(self) -> dict[str, str]:
        """For each memory of the base that is still there, its path now."""
        return {old.path: new.path for old, new in self.successors.items() if new}

    @staticmethod
    def nearest(old: Record, survivors: list[Record]) -> Record:
        """Of the memories over which a part's prose was spread, the one that it starts in."""

        def shared_start(memory: Record) -> tuple[int, ...]:
            return common_start(gist(old), gist(memory)), *likeness(old, memory)

        return max(survivors, key=shared_start)
