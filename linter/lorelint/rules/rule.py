"""What a rule is, and what it gives: problems, with their fixes as data."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from lorelint.editing.steps import Fix
from lorelint.model import Fault, Finding, Place, Severity
from lorelint.records.record import Record
from lorelint.records.units import Unit

if TYPE_CHECKING:
    from lorelint.changes.comparison import Comparison
    from lorelint.changes.lineage import Lineage


class Problem(NamedTuple):
    """What a rule found. `offending` is the text at fault, when that is not the text at `place`."""

    place: Place
    message: str
    hint: str | None = None
    fix: Fix | None = None
    offending: str | None = None
    warning_only: bool = False
    """Whether it is a warning even if its rule is an error."""


def at(*keys: str | int) -> Place:
    return Place(keys)


class Repair(NamedTuple):
    """What a rule's fixes are like. `deed` is what one is called once it is made, if not just a mending."""

    safe: bool = True
    stage: int = 0
    """A fix waits until none of an earlier stage is left."""
    past_tense_label: str | None = None
    leaves_file: bool = False
    """Whether it moves the file, or writes another."""
    tells_story: bool = False
    """Whether it makes something happen in the world, where others only mend how it was written."""


SAFE, UNSAFE = Repair(), Repair(safe=False)


class Masking(NamedTuple):
    """What is special about a rule when the gate asks whether a finding was in the base, but hidden.

    `engine/gating/unmasked.py` explains the two questions, and gives the usual answers.
    """

    was_hidden: Callable[["Lineage", Finding], bool] = lambda *_: False
    """Whether a fault in some other file kept the rule silent."""
    is_inherited: Callable[["Lineage", Finding], bool | None] = lambda *_: None
    """Whether the base had what is at fault. None leaves that to a comparison of the values."""
    was_there: Callable[["Lineage", bool], bool] | None = None
    """Answers both, for a rule about a file's name, place or bytes, given whether the base broke it too."""
    is_once_per_file: bool = False
    """Whether one finding stands for all the records that have run together in a file."""
    is_breakage: bool = False
    """Whether nothing can be read of a line that has it."""
    is_clash: bool = False
    """Whether it rests on what else is there today, so that content which comes back need not have had it."""


USUAL = Masking()


class Breach(NamedTuple):
    """What a history rule found, and the record at which to report it.

    An amendment is tied to the problem's `offending`, so that must tell this breach from any other.
    """

    record: Record
    problem: Problem


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Rule:
    """A rule. Its function's docstring is its page: a summary line, then why it matters."""

    name: str
    severity: Severity
    doc: str
    repair: Repair | None = None
    english: bool = False
    masking: Masking = USUAL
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


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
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


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FaultRule(Rule):
    """Is called for each fault of its name that reading a record gave."""

    check: FaultCheck[Any]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class HistoryRule(Rule):
    """Is called once for a change, with the comparison of its two states."""

    check: Callable[["Comparison"], Iterator[Breach]]
    is_guard: bool = False
    """Whether it keeps what is published. A fix that such a rule objects to is not made."""
    reports_losses: bool = False
    """Whether it reports only what a comparison lost, so that it can judge one side of a merge."""
    spares_returned: bool = False
    """Whether it is silent about content that was published once, and comes back."""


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
    masking: Masking = USUAL,
) -> Callable[[RecordCheck[_Unit]], RecordRule]:
    return lambda check: RecordRule(
        name=name,
        severity=severity,
        doc=_doc(check),
        repair=repair,
        english=english,
        masking=masking,
        check=check,
        on=on,
        reads=frozenset(reads),
        also_reads=also_reads,
        compares=compares,
    )


def fault_rule(
    name: str, severity: Severity, repair: Repair | None = None, masking: Masking = USUAL
) -> Callable[[FaultCheck[_Unit]], FaultRule]:
    return lambda check: FaultRule(
        name=name, severity=severity, doc=_doc(check), repair=repair, masking=masking, check=check
    )


def history_rule(
    name: str,
    severity: Severity,
    *,
    is_guard: bool = False,
    reports_losses: bool = False,
    spares_returned: bool = False,
) -> Callable[[Callable[["Comparison"], Iterator[Breach]]], HistoryRule]:
    return lambda check: HistoryRule(
        name=name,
        severity=severity,
        doc=_doc(check),
        check=check,
        is_guard=is_guard,
        reports_losses=reports_losses,
        spares_returned=spares_returned,
    )


def silence(name: str) -> str:
    """What to do about a warning that history forbids mending."""
    return (
        f"Once it is published, use `lorelint amend` for that, or add the line `# lorelint: ignore[{name}]` "
        "among its fields."
    )
