"""Reads `cases/<rule>.case`: a rule's examples, which are both its tests and its page.

Each case starts from the world in `cases/base.case`. A line `=== verb: argument` starts a section:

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
from itertools import takewhile
from typing import NamedTuple

from lorelint.regex import regex
from lorelint.schema.load import package_text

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


def sections(name: str) -> list[Section]:
    _, *pieces = _HEADING.split(package_text("rules", f"cases/{name}.case").replace("\r\n", "\n"))
    return [
        Section(verb, argument or "", text.rstrip("\n") + "\n" if text.strip() else "")
        for verb, argument, text in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True)
    ]


def _case(caption: str, parts: list[Section]) -> Case:
    verbs = [part.verb for part in parts]
    commit, report = verbs.index("commit") if "commit" in verbs else -1, verbs.index("report")
    return Case(
        caption,
        published=parts[:commit] if commit >= 0 else None,
        edits=parts[commit + 1 : report],
        report=parts[report].text,
        command=parts[report + 1].argument if "remedy" in verbs else "",
        remedy=parts[report + 2 :],
    )


def cases(rule: str) -> list[Case]:
    found = sections(rule)
    return [
        _case(first.argument, list(takewhile(lambda part: part.verb != "case", found[index + 1 :])))
        for index, first in enumerate(found)
        if first.verb == "case"
    ]
