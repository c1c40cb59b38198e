"""What a rule is, and what it gives: problems, with their fixes as data."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from lorelint.editing.steps import Fix
from lorelint.model import Fault, Place, Severity
from lorelint.records.record import Record
from lorelint.records.units import Unit

if TYPE_CHECKING:
    from lorelint.changes.change import Change


class Problem(NamedTuple):
    """What a rule found. `offending` is the text at fault, when that is not the text at `place`."""

    place: Place
    message: str
    hint: str | None = None
    fix: Fix | None = None
    offending: str | None = None


def at(*keys: str | int) -> Place:
    return Place(keys)


class Repair(NamedTuple):
    """What a rule's fixes are like. `deed` is what one is called once it is made, if not just a mending."""

    safe: bool = True
    stage: int = 0
    """A fix waits until none of an earlier stage is left."""
    deed: str | None = None
    leaves_file: bool = False
    """Whether it moves the file, or writes another."""
    tells_story: bool = False
    """Whether it makes something happen in the world, where others only mend how it was written."""


SAFE, UNSAFE = Repair(), Repair(safe=False)


class Breach(NamedTuple):
    """What a history rule found, and the record at which to report it.

    An amendment is tied to the problem's `offending`, so that must tell this breach from any other.
    """

    record: Record
    problem: Problem


@dataclass(frozen=True, eq=False, kw_only=True)
class Rule:
    """A rule. Its function's docstring is its page: a summary line, then why it matters."""

    name: str
    severity: Severity
    doc: str
    repair: Repair | None = None
    english: bool = False
    is_own: bool = False
    """Whether it is a house rule, whose `doc` is the project's text and which has no example."""

    @property
    def summary(self) -> str:
        return self.doc.partition("\n")[0]

    @property
    def fixes(self) -> str | None:
        return self.repair and ("safe" if self.repair.safe else "unsafe")


_Unit = TypeVar("_Unit", bound=Unit)
RecordCheck = Callable[[Record, _Unit], Iterator[Problem]]
FaultCheck = Callable[[Fault, Record, _Unit], Iterator[Problem]]


@dataclass(frozen=True, eq=False, kw_only=True)
class RecordRule(Rule):
    """Is called for each record of the kinds in `on`, unless a field that it `reads` is missing or invalid.

    A fault in a field that it `also_reads` may keep it silent too, and so may one in any file of the
    unit if it `compares` the record with those.
    """

    check: RecordCheck[Any]
    on: tuple[str, ...]
    reads: frozenset[str]
    also_reads: tuple[str, ...] = ()
    compares: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class FaultRule(Rule):
    """Is called for each fault of its name that reading a record gave."""

    check: FaultCheck[Any]


@dataclass(frozen=True, eq=False, kw_only=True)
class HistoryRule(Rule):
    """Is called once for a change."""

    check: Callable[["Change"], Iterator[Breach]]


def _doc(check: object) -> str:
    return "\n".join(line.removeprefix("    ") for line in (check.__doc__ or "").strip().splitlines())


def rule(
    name: str,
    severity: Severity,
    *on: str,
    reads: tuple[str, ...] = (),
    also_reads: tuple[str, ...] = (),
    compares: bool = False,
    english: bool = False,
    repair: Repair | None = None,
) -> Callable[[RecordCheck[_Unit]], RecordRule]:
    return lambda check: RecordRule(
        name=name,
        severity=severity,
        doc=_doc(check),
        repair=repair,
        english=english,
        check=check,
        on=on,
        reads=frozenset(reads),
        also_reads=also_reads,
        compares=compares,
    )


def fault_rule(
    name: str, severity: Severity, repair: Repair | None = None
) -> Callable[[FaultCheck[_Unit]], FaultRule]:
    return lambda check: FaultRule(name=name, severity=severity, doc=_doc(check), repair=repair, check=check)


def history_rule(
    name: str, severity: Severity
) -> Callable[[Callable[["Change"], Iterator[Breach]]], HistoryRule]:
    return lambda check: HistoryRule(name=name, severity=severity, doc=_doc(check), check=check)


def silence(name: str) -> str:
    """What to do about a warning that history forbids mending."""
    return (
        f"Once it is published, use `lorelint amend` for that, or add the line `# lorelint: ignore[{name}]` "
        "among its fields."
    )
