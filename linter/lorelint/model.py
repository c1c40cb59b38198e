"""Plain data that every layer shares."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from operator import attrgetter
from typing import Literal, NamedTuple

VERSION = "0.2.0"

KeyPath = tuple[str | int, ...]
"""The way to a value in a document: `("authors", 0, "name")`."""

Span = tuple[int, int]
"""Start and end offsets, in code points, in a document's text."""


class Severity(StrEnum):
    """How much a finding matters. `OFF` is only ever a setting."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"
    OFF = "off"


class Place(NamedTuple):
    """Where in a document something is wrong, before lines and columns are worked out.

    `keys` name a field, and `part` says what to point at: its value, its key, or (when the field
    is absent) its parent. A `span` points at text directly. With neither, it is the whole file.
    """

    keys: KeyPath = ()
    part: Literal["value", "key", "parent"] = "value"
    span: Span | None = None


class Fault(NamedTuple):
    """Something that went wrong in reading a file or holding it to its schema."""

    rule: str
    place: Place
    message: str
    hint: str
    hides: bool = False
    """Whether it keeps some of the file from being read."""
    warning_only: bool = False
    """Whether it is at most a warning, whatever the severity of its rule."""
    is_wrapper: bool = False
    """Whether it says that all the fields stand under one extra key, the one at `place`."""


class Finding(NamedTuple):
    """One thing that is wrong, at one place.

    Lines and columns count from 1, columns in code points; `end_column` is one past the last.
    `excerpt` is the source line at `line`, or empty when there is none to show. `offending` is the
    text at fault: with `rule`, `path` and `field` it identifies the finding when lines shift.
    """

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    rule: str
    severity: Severity
    message: str
    hint: str | None = None
    field: str | None = None
    fix: Literal["safe", "unsafe"] | None = None
    excerpt: str = ""
    offending: str = ""


def identity_of(finding: Finding) -> tuple[str, str, str | None, str]:
    """Return what a finding is known by, whatever its line and its wording."""
    return finding.rule, finding.path, finding.field, finding.offending


@dataclass(frozen=True)
class Report:
    """The findings, sorted by path, line, column and rule, and how many files were read."""

    files: int
    findings: tuple[Finding, ...]

    def passed(self, strict: bool = False) -> bool:
        """Return whether there is no error and, if `strict`, no warning."""
        failing = [Severity.ERROR]
        if strict:
            failing.append(Severity.WARNING)
        return not any(finding.severity in failing for finding in self.findings)


def argument(name: str) -> str:
    """Mark an argument's name in an error's text, so that each caller can spell it: `date`, or --date."""
    return f"\0{name}\0"


def _in_backticks(name: str) -> str:
    return f"`{name}`"


def _spell_arguments(text: str, spell: Callable[[str], str] = _in_backticks) -> str:
    """Replace each name that `argument` marked in a text with its spelling."""
    return re.sub(r"\0([\w-]+)\0", lambda mark: spell(mark[1]), text)


class LoreError(Exception):
    """lorelint could not run: bad usage, settings or git state, or something that does not exist.

    `field` names the argument at fault, if one is. As text, it is its `message` and then its `hint`.
    """

    exit_code = 2
    path: str | None = None
    """The settings file or schema at fault, if one is."""
    line: int | None = None
    """The line at fault in the file at `path`, if that is known. It counts from 1."""

    def __init__(self, message: str = "", *, field: str | None = None, hint: str = "") -> None:
        self._text = str(message)
        if hint:
            self._text += f" {hint}"
        super().__init__(_spell_arguments(self._text))
        self.message = _spell_arguments(str(message))
        self.field = field
        self.hint = _spell_arguments(hint) or None

    def with_arguments_spelled(self, spell: Callable[[str], str]) -> str:
        """Return the error's text, with each argument's name as `spell` gives it."""
        return _spell_arguments(self._text, spell)


def file_error(path: str, message: str, line: int | None = None) -> LoreError:
    """Return the error for a settings file or a schema. Its text starts with the path and the line."""
    place = f"{path}:{line}" if line else path
    error = LoreError(f"{place}: {message}")
    error.path = path
    error.line = line
    return error


class UsageError(LoreError):
    """The arguments do not go together."""


class Refused(LoreError):
    """The content is at fault, and nothing was written. `findings` may say where."""

    exit_code = 1

    def __init__(
        self, message: str, findings: tuple[Finding, ...] = (), *, field: str | None = None, hint: str = ""
    ) -> None:
        super().__init__(message, field=field, hint=hint)
        self.findings = findings


def dotted(keys: KeyPath) -> str:
    """Return a key path as findings name it: `authors[0].name`."""
    text = ""
    for key in keys:
        if isinstance(key, int):
            text += f"[{key}]"
        else:
            text += f".{key}"
    return text.removeprefix(".")


def in_order(findings: list[Finding]) -> tuple[Finding, ...]:
    """Return findings sorted by path, line, column and rule."""
    return tuple(sorted(findings, key=attrgetter("path", "line", "column", "rule")))
