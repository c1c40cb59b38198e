"""The rules about a memory's file: where it lies, what it is called, and that it holds one memory."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from lorelint.editing.steps import FileStep, Fix
from lorelint.model import Fault, Place, Severity
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.memories.remedies import date_readings
from lorelint.packs.world.names import MEMORY_NAME, date_in, slug_of
from lorelint.records.parts import recovered
from lorelint.records.record import Record
from lorelint.regex import regex
from lorelint.rules import masking
from lorelint.rules.remedies import dates_meant
from lorelint.rules.rule import Problem, Repair, fault_rule, rule
from lorelint.slugs import free_name, slugified
from lorelint.sources.snapshot import base_name, parent
from lorelint.wording import quoted

if TYPE_CHECKING:
    from lorelint.editing.renaming import Renamer

# Three numbers anywhere; at the start also two, or one long enough to be a year.
_DATE_LIKE = regex(r"\d+[-_. ]\d+[-_. ]\d+|^\s*(?:\d+[-_. ]\d+|\d{4,})")
# More than this cannot be real memories, within the limit on a file's size.
_MOST_PARTS = 10_000
# These leave room for a number, within the 255 bytes that a file's name may have.
_LONGEST_NAME = 249
_LONGEST_SLUG = 200
_SPLIT = Repair(past_tense_label="split", leaves_file=True)


@rule("misplaced-file", Severity.ERROR, "misplaced", masking=masking.PLACE)
def misplaced_file(file: Record, folder: Folder) -> Iterator[Problem]:
    """A file lies where no engine will find it.

    Memories are `.md` files directly inside `memories/`. That folder holds nothing else, and a file named
    like a memory belongs nowhere else.

    If it is a memory, move it into its NPC's `memories/`, and end its name with `.md`. Move anything else
    out of that folder.
    """
    if file.faults:
        return
    if parent(file.path) == folder.memory_folder:
        message = "this file is in `memories/`, but its name does not end in `.md`"
        hint = "If it is a memory, end its name with `.md`. If not, move it out of `memories/`."
    else:
        message = "this file is not directly inside `memories/`, so it is not read as a memory"
        hint = f"If it is a memory, move it into {quoted(folder.memory_folder + '/', 300)}."
    yield Problem(Place(), message, hint)


# Names


@dataclass(frozen=True)
class RenameMemory(FileStep):
    """Gives a memory another name, with a number added if that name is taken."""

    name: str

    def take(self, renamer: "Renamer", record: Record) -> list[str]:
        """Move the memory within its folder, and return its new path in a list."""
        workspace = renamer.workspace
        folder = parent(record.path)
        path = f"{folder}/{self.name}"
        # A name that is only put into lower case must not count as taken by the file itself.
        is_own_name = self.name == record.name.lower()
        is_blocked = self.name in workspace.overlay.list(folder) or workspace.unportable(path, record.path)
        if not is_own_name or is_blocked:
            name = workspace.free_name(folder, self.name.removesuffix(".md"))
            path = f"{folder}/{name}"
        renamer.move(record.path, path)
        return [path]

    def title(self, made: list[str]) -> str:
        return f"Rename this file to {quoted(base_name(made[0]), 300)}"


def _agrees_with_date(stem: str, date: str) -> bool:
    """Return whether nothing that looks like a date in a file's name contradicts a date."""
    date_in_name, _ = date_in(stem)
    if date_in_name == date:
        return True
    numbers = _DATE_LIKE.search(stem)
    if numbers is None:
        return date_in_name is None
    return date in dates_meant(numbers[0])


def _why_name_is_bad(memory: Record, folder: Folder) -> str:
    """Return the message for a memory's bad name: its date is no real day, or its form is wrong."""
    if MEMORY_NAME.fullmatch(memory.name):
        date = memory.name[:10]
        return (
            f"the name starts with `{date}`, which is not a date: {folder.settings.calendar.objection(date)}"
        )
    return "a memory's name is its date, `_`, and lower-case words joined by `-`, and this one is not"


def check_memory_name(memory: Record, folder: Folder) -> Iterator[Problem]:
    """Yield the `bad-file-name` problem of a memory, with a fix if its `date` and its words give a name."""
    # Only the well-formed names are in `name_dates`.
    if memory.name in folder.name_dates:
        return
    # The ending may be doubled, as in `barn-fire.md.md`.
    stem = re.sub(r"(?:\.md)+\Z", "", memory.name)
    _, words = date_in(stem)
    slug = slugified(words) if words.strip(" _-") else "memory"
    date = memory.fields.get("date")
    # The made-up date and slug serve only as an example in the hint.
    better_stem = f"{date or '0003-04-12'}_{slug or 'what-happened'}"
    better_name = free_name(better_stem, lambda name: name in folder.memory_names)
    message = _why_name_is_bad(memory, folder)
    if date and slug and _agrees_with_date(stem, date) and len(better_name) <= _LONGEST_NAME:
        fix = Fix((RenameMemory(better_name),))
        yield Problem(Place(), message, f"Rename it to {quoted(better_name, 300)}.", fix)
    else:
        hint = (
            f"Give it a name such as {quoted(better_name, 300)}. The date in it must be the same as `date`."
        )
        yield Problem(Place(), message, hint)


# Several memories in one file


class Part(NamedTuple):
    """A memory to be split off into a file named `<stem>-2.md`, or the next such name that is free."""

    stem: str
    text: str


class _Siblings:
    """What one round of fixes knows of a folder, so that it is not worked out again for each part."""

    def __init__(self, folder: Folder) -> None:
        self.next_numbers: dict[str, int] = {}
        """By stem, the number to try first for the next part."""
        self._folder = folder
        self._by_prose: dict[str, list[Record]] = {}
        for memory in folder.memories:
            self._by_prose.setdefault(memory.prose or memory.text, []).append(memory)

    def claim_copy_of(self, part: Part, whole: Record) -> bool:
        """Return whether a run that was stopped halfway wrote this part already, perhaps with fixes.

        Each file counts for one part only.
        """
        if f"{part.stem}-2.md" not in self._folder.memory_names:
            return False
        memory = recovered(self._folder.state.config.reader(whole.kind), whole, part.text)
        for key in (memory.prose or part.text, part.text):
            candidates = self._by_prose.get(key, [])
            for sibling in candidates:
                is_numbered = sibling.name.removeprefix(f"{part.stem}-").removesuffix(".md").isdigit()
                has_fields = all(sibling.fields.get(name) == value for name, value in memory.fields.items())
                if is_numbered and (has_fields or sibling.text == part.text):
                    candidates.remove(sibling)
                    return True
        return False


@lru_cache(maxsize=1)  # Each round of fixes has a renamer of its own.
def _siblings(renamer: "Renamer", memory_folder: str) -> _Siblings:
    owner = World.of(renamer.state).folder_of(memory_folder)
    assert owner
    return _Siblings(owner)


@dataclass(frozen=True)
class SplitUp(FileStep):
    """Leaves the text `first` in a file, and gives each of the `others` a file of its own."""

    first: str
    others: tuple[Part, ...]
    reshapes = True

    def take(self, renamer: "Renamer", record: Record) -> list[str]:
        """Write the other memories' files and cut the record's down to the first. Return the new paths."""
        workspace = renamer.workspace
        folder = parent(record.path)
        siblings = _siblings(renamer, folder)
        # Every name is claimed before any file is written, so that a refusal changes nothing.
        texts = {}
        for part in self.others:
            if siblings.claim_copy_of(part, record):
                continue
            name = workspace.free_name(folder, part.stem, siblings.next_numbers.get(part.stem, 2))
            number = name.removeprefix(f"{part.stem}-").removesuffix(".md")
            siblings.next_numbers[part.stem] = int(number) + 1
            path = f"{folder}/{name}"
            workspace.claim(path)
            texts[path] = part.text
        for path, text in texts.items():
            workspace.create(path, text)
        workspace.rewrite(workspace.current_path(record.path), self.first)
        return list(texts)

    def title(self, made: list[str]) -> str:
        return "Give each memory a file of its own"


def _as_part(text: str, whole: Record, folder: Folder) -> Part:
    """Name one of the memories in a file: by its own date or else the file's, and by the file's slug."""
    memory = recovered(folder.state.config.reader(whole.kind), whole, text)
    own_dates = date_readings(str((memory.data or {}).get("date")), memory, ("date",))
    date_in_name, _ = date_in(whole.name)
    slug = slug_of(whole.name)[:_LONGEST_SLUG]
    for date in (*own_dates, date_in_name, whole.fields.get("date")):
        if isinstance(date, str) and folder.state.is_date(date):
            return Part(f"{date}_{slug}", text)
    return Part(slug, text)


@fault_rule("multiple-memories", Severity.ERROR, _SPLIT, masking=masking.RUN_TOGETHER)
def multiple_memories(fault: Fault, memory: Record, folder: Folder) -> Iterator[Problem]:
    """One file holds several memories.

    An engine reads only the first, and takes the rest for its text.

    Give each memory a file of its own. `lorelint fix` leaves the first where it is, and gives each of the
    others a file of its own. Fields with no text, above a memory of the file's day, are a false start:
    that memory stays, and they are dropped if it repeats their every line.
    """
    field_names = folder.state.config.reader(memory.kind).names
    first, *others = memory.kind.format.split(memory.name, memory.text, memory.body_start, field_names)
    fix = None
    if len(others) < _MOST_PARTS:
        parts = tuple(_as_part(text, memory, folder) for text in others)
        fix = Fix((SplitUp(first, parts),))
    # If the memory that stays is not at the top of the file, a false start stands above it.
    if memory.text.startswith(first.rstrip()):
        yield Problem(fault.place, fault.message, fault.hint, fix)
        return
    if others:
        hint = "Keep the first memory that has text in this file, and move the rest into new files."
    else:
        hint = "The memory repeats those fields, so only one set is needed. Keep the last."
    yield Problem(
        fault.place, "this file starts with fields that have no text, and then starts again", hint, fix
    )


RULES = (misplaced_file, multiple_memories)
