"""The rules about whole files: whether they can be read, and whether their names work everywhere."""

from collections.abc import Iterator
from typing import NamedTuple

from lorelint.documents.recovery import Mended
from lorelint.documents.text import line_span
from lorelint.editing.steps import Fix, Rewrite
from lorelint.model import Fault, Place, Severity
from lorelint.records.record import Record
from lorelint.records.state import State
from lorelint.records.units import Unit
from lorelint.rules import masking
from lorelint.rules.rule import SAFE, Problem, fault_rule, rule
from lorelint.sources.portability import objection
from lorelint.sources.snapshot import Entry, base_name, parent
from lorelint.wording import command_line, quoted

# Dashes, spaces and invisible characters: all that a fence consists of, however it was mangled.
_FENCE_CHARACTERS = "-—– \t\u200b\u2060\ufeff"


@fault_rule("unreadable-file", Severity.ERROR, masking=masking.BYTES)
def unreadable_file(fault: Fault, record: Record, unit: Unit) -> Iterator[Problem]:
    """A file cannot be read as text.

    Files are UTF-8 text of at most 1 MiB; in a `.jsonl` file that limit is for each line. Symbolic links
    are never followed. lorelint reports what it cannot read, so that nothing passes unseen.

    Save the file again as UTF-8, split one that is too large, or replace a link with the file itself.
    """
    offending = ""
    if unit.state.entry(record.path) is Entry.SUBMODULE:
        # A submodule that moves to another commit brings new unseen content, so it is a new finding.
        offending = unit.state.snapshot.identity(record.path) or ""
    yield Problem(fault.place, fault.message, fault.hint, offending=offending)


class UnportableName(NamedTuple):
    """A file, or a folder on the way to it, that some system cannot check out."""

    path: str
    message: str


def find_unportable_name(file_path: str, state: State) -> UnportableName | None:
    """Return the innermost name in a file's path that Windows or macOS cannot check out."""
    twins = state.twins_in(parent(file_path))
    path = file_path
    while path:
        name = base_name(path)
        reason = objection(name)
        if reason:
            return UnportableName(path, f"{reason}, so nobody can check out this repository there")
        if path in twins:
            twin = quoted(base_name(twins[path]), 300)
            message = f"to Windows and macOS, {quoted(name, 300)} and {twin} beside it are the same name"
            return UnportableName(path, message)
        path = parent(path)
    return None


def rename_hint(old: str, new: str) -> str:
    """Return the hint that tells how to rename something with `lorelint rename`."""
    command = command_line("lorelint", "rename", old, new)
    return f"Rename it, and every reference to it: {quoted(command, 300)}."


@rule("unportable-name", Severity.WARNING, "record", masking=masking.NAME)
def unportable_name(record: Record, unit: Unit) -> Iterator[Problem]:
    """A file or folder has a name that Windows or macOS cannot check out.

    Windows keeps `con`, `prn`, `aux`, `nul`, `com1` and `lpt1` (up to 9) for devices, whatever the ending. It
    allows no backslash or `< > : " | ? *` in a name, and no dot or space at the end. One such name stops
    the whole checkout there. Of two names that differ only in letter case, Windows and macOS keep just one.

    Give it another name. `lorelint rename` carries links and references along.
    """
    if record.line > 1 or record.keys:
        return  # It is reported once, at the file's first record.
    unportable = find_unportable_name(record.path, unit.state)
    if unportable is None:
        return
    if unportable.path != record.path:
        hint = f"Rename the folder {quoted(unportable.path, 300)}."
    elif record.kind.collection:
        hint = rename_hint(record.path, "new-name")
    else:
        hint = "Rename the file."
    yield Problem(Place(), unportable.message, hint, offending="")


def _lines_without_fences(text: str) -> list[str]:
    """Return a text's lines without dashes and spaces at their ends, so that `---` lines drop out."""
    lines = [line.strip(_FENCE_CHARACTERS) for line in text.split("\n")]
    return [line for line in lines if line]


def _is_safe_mending(record: Record, mended: Mended) -> bool:
    """Return whether mending a file's front matter takes no guess.

    A project's own page may start with an example in a code fence, or with a line of prose that has a
    colon in it. So there, a safe fix only mends the fences around a header that was plainly begun.
    """
    # Text above the first `---` would be dropped or moved.
    if mended.chatter:
        return False
    if not record.kind.collection:
        return True
    keeps_lines = _lines_without_fences(mended.text) == _lines_without_fences(record.text)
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
    fix = None
    if mended:
        fix = Fix((Rewrite(mended.text),), safe=_is_safe_mending(record, mended))
    yield Problem(Place(span=line_span(record.text, 0)), fault.message, fault.hint, fix, offending="")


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
    """A JSON file, or a line of a `.jsonl` file, cannot be read.

    Each line of a `.jsonl` file is one whole JSON object. A name given twice, `NaN` and `Infinity` are
    refused.

    Correct the place that the report points at: look for a missing or extra quote, comma or bracket. Such
    a line may be mended or removed even after it is published, if no whole entry is lost.
    """
    # The gate tells one bad line of a log from another by its text.
    whole_line = record.text if record.kind.format.is_lines else None
    yield Problem(fault.place, fault.message, fault.hint, offending=whole_line)


@fault_rule("invalid-toml", Severity.ERROR)
def invalid_toml(fault: Fault, record: Record, unit: Unit) -> Iterator[Problem]:
    """A TOML file, or the fields between two `+++` lines, cannot be read.

    Each field is `name = value` on a line of its own, with text in straight quotes.

    Correct the line that the report points at. Most often, a text lacks its quotes.
    """
    yield Problem(fault.place, fault.message, fault.hint)


RULES = (unreadable_file, unportable_name, broken_front_matter, invalid_yaml, invalid_json, invalid_toml)
