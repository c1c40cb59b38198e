"""What a rule is, and what it gives: problems, with their fixes as data."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from lorelint.model import KeyPath, Place, Severity


class SetField(NamedTuple):
    keys: KeyPath
    value: object


class RenameField(NamedTuple):
    keys: KeyPath
    name: str


class Rewrite(NamedTuple):
    text: str


class SplitOff(NamedTuple):
    """A new memory beside this one, named `<stem>-2.md` or the next that is free."""

    stem: str
    text: str


class RenameMemory(NamedTuple):
    name: str


class TellRumor(NamedTuple):
    hearer: str


Step = SetField | RenameField | Rewrite | SplitOff | RenameMemory | TellRumor


class Fix(NamedTuple):
    """Steps to take on the file that has the problem, all or none."""

    steps: tuple[Step, ...]
    safe: bool = True


def setting(values: dict[str, object]) -> Fix:
    return Fix(tuple(SetField((name,), value) for name, value in values.items()))


class Problem(NamedTuple):
    """What a rule found. `offending` is the text at fault, when that is not the text at `place`."""

    place: Place
    message: str
    hint: str | None = None
    fix: Fix | None = None
    offending: str | None = None


def at(*keys: str | int) -> Place:
    return Place(keys)


FAULT, HISTORY = "fault", "history"
Check = Callable[..., Iterator[Any]]


class Rule(NamedTuple):
    """A rule. Its function's docstring is its page: a summary line, then why it matters.

    `on` names the kinds of file for which `check(record, unit)` is called, unless a field in
    `reads` is missing or invalid. A `FAULT` rule is called as `check(fault, record, unit)` for each
    fault of its name, and a `HISTORY` rule once, as `check(change)`.
    """

    name: str
    severity: Severity
    on: tuple[str, ...]
    reads: frozenset[str]
    english: bool
    fixes: str | None
    check: Check

    @property
    def doc(self) -> str:
        return "\n".join(
            line.removeprefix("    ") for line in (self.check.__doc__ or "").strip().splitlines()
        )

    @property
    def summary(self) -> str:
        return self.doc.partition("\n")[0]


def rule(
    name: str,
    severity: Severity,
    *on: str,
    reads: tuple[str, ...] = (),
    english: bool = False,
    fixes: str | None = None,
) -> Callable[[Check], Rule]:
    """`fixes` says whether the rule's fix, where it has one, is `safe` or `unsafe`."""
    return lambda check: Rule(name, severity, on, frozenset(reads), english, fixes, check)


def silence(name: str) -> str:
    """What to do about a warning that history forbids mending."""
    return (
        f"Once it is published, use `lorelint amend` for that, or add the line `# lorelint: ignore[{name}]` "
        "among its fields."
    )
