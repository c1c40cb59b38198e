"""Whole files: where they lie, what they are called, and whether they can be read."""

import re
from collections.abc import Iterator

from lorelint.documents.recovery import Mended
from lorelint.documents.text import line_span
from lorelint.editing.steps import Fix, Rewrite
from lorelint.model import Fault, Place, Severity
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.memories.fix_steps import Part, RenameMemory, SplitUp
from lorelint.packs.world.names import MEMORY_NAME, date_in, slug_of
from lorelint.records.parts import recovered
from lorelint.records.record import Record
from lorelint.records.units import Unit
from lorelint.regex import regex
from lorelint.rules import masking
from lorelint.rules.remedies import date_readings, dates_meant
from lorelint.rules.rule import SAFE, Problem, Repair, fault_rule, rule
from lorelint.slugs import free_name, is_id, slugified
from lorelint.sources.portability import objection
from lorelint.sources.snapshot import Entry, base_name, parent
from lorelint.wording import command_line, quoted

_ID_FORM = "lower-case letters a to z and digits, joined by `-` or `_`"
# Three numbers anywhere; at the start also two, or one long enough to be a year.
_DATE_LIKE = regex(r"\d+[-_. ]\d+[-_. ]\d+|^\s*(?:\d+[-_. ]\d+|\d{4,})")
# More than this cannot be real memories, within the limit on a file's size.
_MOST_PARTS = 10_000
# A file is renamed once every reference to it can be read.
_RENAME = Repair(stage=1, past_tense_label="renamed", leaves_file=True)


@fault_rule("unreadable-file", Severity.ERROR, masking=masking.BYTES)
def unreadable_file(fault: Fault, record: Record, unit: Unit) -> Iterator[Problem]:
    """A file cannot be read as text.

    Files are UTF-8 text of at most 1 MiB; in a ledger that limit is for each line. Symbolic links are
    never followed. lorelint reports what it cannot read, so that nothing passes unseen.

    Save the file again as UTF-8, split one that is too large, or replace a link with the file itself.
    """
    # A submodule that moves to another commit brings new unseen content, so it is a new finding.
    moved = unit.state.entry(record.path) is Entry.SUBMODULE and unit.state.snapshot.identity(record.path)
    yield Problem(fault.place, fault.message, fault.hint, offending=moved or "")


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


def _agrees(stem: str, memory: Record) -> bool:
    """Whether no date in a name contradicts the memory's `date`."""
    date, (named, _) = memory.fields.get("date"), date_in(stem)
    numbers = _DATE_LIKE.search(stem)
    if named == date or (named is None and numbers is None):
        return True
    return numbers is not None and date in dates_meant(numbers[0])


def _memory_name(memory: Record, folder: Folder) -> Problem:
    stem = re.sub(r"(?:\.md)+\Z", "", memory.name)
    rest = date_in(stem)[1]
    date, slug = memory.fields.get("date"), slugified(rest if rest.strip(" _-") else "memory")
    message = "a memory's name is its date, `_`, and lower-case words joined by `-`, and this one is not"
    if MEMORY_NAME.fullmatch(memory.name):
        objection = folder.settings.calendar.objection(memory.name[:10])
        message = f"the name starts with `{memory.name[:10]}`, which is not a date: {objection}"
    better = free_name(f"{date or '0003-04-12'}_{slug or 'what-happened'}", folder.memory_names.__contains__)
    if date and slug and _agrees(stem, memory) and len(better) < 250:
        return Problem(Place(), message, f"Rename it to {quoted(better, 300)}.", Fix((RenameMemory(better),)))
    return Problem(
        Place(),
        message,
        f"Give it a name such as {quoted(better, 300)}. The date in it must be the same as `date`.",
    )


def _rename_hint(npc: Folder) -> str:
    better = slugified(npc.id)
    is_usable = better and better != npc.id and not objection(better)
    command = command_line("lorelint", "rename", npc.id, better if better and is_usable else "new-id")
    return f"Rename it, and every reference to it: {quoted(command, 300)}."


@rule(
    "bad-file-name",
    Severity.ERROR,
    "memory",
    "anchor",
    "soul",
    "absent soul",
    repair=_RENAME,
    masking=masking.NAME,
)
def bad_file_name(record: Record, unit: Unit) -> Iterator[Problem]:
    """A memory, an anchor or an NPC's folder is not named as it should be.

    A memory is `<date>_<slug>.md`, where the slug is lower-case words joined by `-`. NPCs' folders and
    anchors may join words with `_` too.

    Rename it with `lorelint rename`, or by hand if nothing refers to it yet. `lorelint fix` renames a
    memory whose `date` agrees with its name, and updates every reference to it.
    """
    if not isinstance(unit, Folder):
        if not is_id(record.name.removesuffix(".md")):
            yield Problem(
                Place(), f"an anchor's name is {_ID_FORM}, then `.md`, and this one is not", "Rename it."
            )
    elif record.kind.name == "memory":
        if record.name not in unit.name_dates:
            yield _memory_name(record, unit)
    elif not is_id(unit.id):
        message = f"the folder {quoted(unit.id)} is not named as an NPC id: {_ID_FORM}"
        yield Problem(Place(), message, _rename_hint(unit))


@rule(
    "unportable-name",
    Severity.WARNING,
    *("soul", "absent soul", "town", "anchor", "ledger", "record"),
    masking=masking.NAME,
)
def unportable_name(record: Record, unit: Unit) -> Iterator[Problem]:
    """A file or folder has a name that Windows or macOS cannot check out.

    Windows keeps `con`, `prn`, `aux`, `nul`, `com1` and `lpt1` (up to 9) for devices, whatever the ending. It
    allows no backslash or `< > : " | ? *` in a name, and no dot or space at the end. One such name stops
    the whole checkout there. Of two names that differ only in letter case, Windows and macOS keep just one.

    Give it another name. For an NPC or a collection's file, `lorelint rename` carries the references along.
    """
    if record.line > 1 or record.keys:
        return
    path, twins = record.path, unit.state.twins_in(parent(record.path))
    while path:
        name, is_file = base_name(path), path == record.path
        if reason := objection(name):
            message = f"{reason}, so nobody can check out this repository there"
        elif path in twins:
            other = quoted(base_name(twins[path]), 300)
            message = f"to Windows and macOS, {quoted(name, 300)} and {other} beside it are the same name"
        else:
            path = parent(path)
            continue
        hint = f"Rename the {'file' if is_file else f'folder {quoted(path, 300)}'}."
        if isinstance(unit, Folder) and path == unit.path and not unit.is_town:
            hint = _rename_hint(unit)
        elif is_file and record.kind.collection:
            command = command_line("lorelint", "rename", path, "new-name")
            hint = f"Rename it, and every reference to it: {quoted(command, 300)}."
        yield Problem(Place(), message, hint, offending="")
        return


def _lines_between_fences(text: str) -> list[str]:
    lines = (line.strip("-—– \t\u200b\u2060\ufeff") for line in text.split("\n"))
    return [line for line in lines if line]


def _is_safe_mending(record: Record, mended: Mended) -> bool:
    """Tell whether mending a file's front matter takes no guess.

    A project's own page may start with an example in a code fence, or with a line of prose that has a
    colon in it. So there, a safe fix only mends the fences around a header that was plainly begun.
    """
    if mended.chatter:
        return False
    if not record.kind.collection:
        return True
    keeps_lines = _lines_between_fences(mended.text) == _lines_between_fences(record.text)
    return keeps_lines and mended.cause != "unopened"


@fault_rule("broken-front-matter", Severity.ERROR, repair=SAFE, masking=masking.FRONT_MATTER)
def broken_front_matter(fault: Fault, record: Record, unit: Unit) -> Iterator[Problem]:
    """The fields at the top of a file are not set between two `---` lines.

    Many parsers read such a file as having no fields at all, and say nothing.

    Make the first line `---`, give each field a line of its own, and put another `---` below the last.
    `lorelint fix` puts back lost line breaks and fences wherever the border between fields and body is
    plain to see. Dropping a model's chatter from above the first `---` needs `--unsafe`. In a
    collection, that moves the text below the fields instead, and a lost line break, a lost first `---` or a
    code fence needs `--unsafe` too.
    """
    mended = unit.state.config.reader(record.kind).mended(record.text)
    fix = Fix((Rewrite(mended.text),), safe=_is_safe_mending(record, mended)) if mended else None
    yield Problem(Place(span=line_span(record.text, 0)), fault.message, fault.hint, fix, offending="")


@fault_rule(
    "multiple-memories",
    Severity.ERROR,
    Repair(past_tense_label="split", leaves_file=True),
    masking=masking.RUN_TOGETHER,
)
def multiple_memories(fault: Fault, memory: Record, folder: Folder) -> Iterator[Problem]:
    """One file holds several memories.

    An engine reads only the first, and takes the rest for its text.

    Give each memory a file of its own. `lorelint fix` leaves the first where it is, and gives each of the
    others a file of its own. Fields with no text, above a memory of the file's day, are a false start:
    that memory stays, and they are dropped if it repeats their every line.
    """
    reader = folder.state.config.reader(memory.kind)
    first, *others = reader.kind.format.split(memory.name, memory.text, memory.body_start, reader.names)
    slug, usual = slug_of(memory.name)[:200], (date_in(memory.name)[0], memory.fields.get("date"))

    def stem(text: str) -> str:
        part = recovered(reader, memory, text)
        written = date_readings(str((part.data or {}).get("date")), part, ("date",))
        dates = (*written, *usual)
        date = next((date for date in dates if isinstance(date, str) and folder.state.is_date(date)), None)
        return f"{date}_{slug}" if date else slug

    fix = None
    if len(others) < _MOST_PARTS:
        fix = Fix((SplitUp(first, tuple(Part(stem(text), text) for text in others)),))
    message, hint = fault.message, fault.hint
    if not memory.text.startswith(first.rstrip()):
        message = "this file starts with fields that have no text, and then starts again"
        hint = "Keep the first memory that has text in this file, and move the rest into new files."
        if not others:
            hint = "The memory repeats those fields, so only one set is needed. Keep the last."
    yield Problem(fault.place, message, hint, fix)


@fault_rule("invalid-yaml", Severity.ERROR, masking=masking.YAML)
def invalid_yaml(fault: Fault, record: Record, unit: Unit) -> Iterator[Problem]:
    """The fields cannot be read.

    Fields are YAML: one `name: value` on each line. A colon or a special first character in a value needs
    double quotes around it. A field given twice, anchors (`&`), aliases (`*`), tags (`!`), more than 64
    levels of nesting, and the markers of a merge conflict are all refused.

    Correct the line that the report points at. Most often, double quotes around the value are enough. Of
    a field given twice, or the two sides of a conflict, keep one.
    """
    yield Problem(fault.place, fault.message, fault.hint)


@fault_rule("invalid-json", Severity.ERROR, masking=masking.JSON)
def invalid_json(fault: Fault, record: Record, unit: Unit) -> Iterator[Problem]:
    """A line of a ledger, or a JSON file, cannot be read.

    Each line of a ledger is one whole JSON object. A name given twice, `NaN` and `Infinity` are refused.

    Correct the place that the report points at: look for a missing or extra quote, comma or bracket. Such
    a line may be mended or removed even after it is published, if no whole entry is lost.
    """
    whole_line = record.text if record.kind.format.is_lines else None
    yield Problem(fault.place, fault.message, fault.hint, offending=whole_line)


@fault_rule("invalid-toml", Severity.ERROR)
def invalid_toml(fault: Fault, record: Record, unit: Unit) -> Iterator[Problem]:
    """A TOML file, or the fields between two `+++` lines, cannot be read.

    Each field is `name = value` on a line of its own, with text in straight quotes.

    Correct the line that the report points at. Most often, a text lacks its quotes.
    """
    yield Problem(fault.place, fault.message, fault.hint)


RULES = (
    *(unreadable_file, misplaced_file, bad_file_name, unportable_name, broken_front_matter),
    *(multiple_memories, invalid_yaml, invalid_json, invalid_toml),
)
