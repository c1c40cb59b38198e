"""Reads `cases/<rule>.case`: a rule's examples, which are both its tests and its page.

A pack keeps the cases of its rules in a `cases` folder of its own. Each case starts from the project in
`base.case`. A line `=== verb: argument` starts a section:

    case: CAPTION        starts a case
    file: PATH           saves the text below
    windows-1252: PATH   the same, in that encoding
    edit: PATH           replaces the `-` lines with the `+` lines; those after a space stay
    move: PATH           moves it to the path below
    delete: PATH
    commit               publishes all of the above, so that what follows is judged as a change
    report               exactly what `lorelint check` prints, less its summary
    remedy: COMMAND      what follows is what that command does; with no command, what a writer does
"""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lorelint.packs import ENTRIES
from lorelint.regex import regex

_HEADING = regex(r"^=== ([\w-]+)(?:: (.+))?\n", re.MULTILINE)


class Section(NamedTuple):
    verb: str
    argument: str
    text: str


class Case(NamedTuple):
    """`published` is None unless the case is about a change. `command` is empty for a remedy by hand."""

    caption: str
    published: list[Section] | None
    edits: list[Section]
    report: str
    command: str
    remedy: list[Section]


@cache
def case_files() -> dict[str, Path]:
    """Return the case files of the core and of every pack, by their names without the ending."""
    package = Path(__file__).parent.parent
    folders = [package / "rules"]
    folders += [package / "packs" / entry.name for entry in ENTRIES]
    files = {}
    for folder in folders:
        for file in folder.glob("cases/*.case"):
            files[file.stem] = file
    return files


@cache
def rule_names() -> tuple[str, ...]:
    """Return the name of every built-in rule. Each has a case file, so this imports no rule and no pack."""
    return tuple(sorted(case_files().keys() - {"base"}))


def rule_names_of(pack: str) -> set[str]:
    """Return the names of a pack's rules, without loading it."""
    folder = Path(__file__).parent.parent / "packs" / pack / "cases"
    return {name for name, file in case_files().items() if file.parent == folder}


def sections(name: str) -> list[Section]:
    """Return the sections of a case file."""
    pieces = _HEADING.split(case_files()[name].read_text(encoding="utf-8"))
    result = []
    # After the text above the first heading, the pieces come in threes.
    for start in range(1, len(pieces), 3):
        verb, argument, text = pieces[start : start + 3]
        text = text.rstrip("\n") + "\n" if text.strip() else ""
        result.append(Section(verb, argument or "", text))
    return result


def _case(caption: str, parts: list[Section]) -> Case:
    """Return the case that consists of these sections."""
    verbs = [part.verb for part in parts]
    report = verbs.index("report")
    published = None
    edits = parts[:report]
    if "commit" in verbs:
        commit = verbs.index("commit")
        published = parts[:commit]
        edits = parts[commit + 1 : report]
    command = ""
    if "remedy" in verbs:
        command = parts[report + 1].argument
    # The section after the report is the `remedy` line, and those after that are what it does.
    return Case(caption, published, edits, parts[report].text, command, remedy=parts[report + 2 :])


def cases(rule: str) -> list[Case]:
    """Return a rule's cases."""
    groups: list[list[Section]] = []
    for section in sections(rule):
        if section.verb == "case":
            groups.append([])
        groups[-1].append(section)
    return [_case(heading.argument, parts) for heading, *parts in groups]
