"""What a rule is, and what it gives: problems, with their fixes as data."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from lorelint.editing.steps import Fix
from lorelint.model import Fault, Finding, Place, Severity
from lorelint.records.record import Record
from lorelint.records.units import Unit

if TYPE_CHECKING:
    from lorelint.changes.comparison import Comparison
    from lorelint.changes.lineage import Lineage
    from lorelint.editing.events import Event
    from lorelint.engine.fixing.loop import FixLoop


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
    """Return the place of the value at a key path."""
    return Place(keys)


class Repair(NamedTuple):
    """What a rule's fixes are like."""

    safe: bool = True
    stage: int = 0
    """A fix waits until none of an earlier stage is left."""
    past_tense_label: str | None = None
    """What a report calls a fix that was made, if `fixed` says too little."""
    leaves_file: bool = False
    """Whether a fix moves the file, or writes another."""
    tells_story: bool = False
    """Whether a fix adds new content, where others only correct how something is written."""


SAFE = Repair()
UNSAFE = Repair(safe=False)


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
    """Whether one finding stands for all the records that were written into one file by mistake."""
    makes_unreadable: bool = False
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
    """A rule. Its function's docstring is its page: a summary line, why it matters, and what to do."""

    name: str
    severity: Severity
    doc: str
    repair: Repair | None = None
    english: bool = False
    """Whether it reads English, and so is off in a project of any other language."""
    masking: Masking = USUAL
    is_own: bool = False
    """Whether it is a house rule, whose `doc` is the project's text and which has no example."""

    @property
    def summary(self) -> str:
        return self.doc.partition("\n")[0]

    @property
    def fixes(self) -> str | None:
        """Return `safe` or `unsafe` for the sort of fix that the rule offers, or None."""
        if self.repair is None:
            return None
        return "safe" if self.repair.safe else "unsafe"


_Unit = TypeVar("_Unit", bound=Unit)
RecordCheck = Callable[[Record, _Unit], Iterable[Problem]]
FaultCheck = Callable[[Fault, Record, _Unit], Iterator[Problem]]
HistoryCheck = Callable[["Comparison"], Iterator[Breach]]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RecordRule(Rule):
    """A rule that is called for each record of some kinds."""

    check: RecordCheck[Any]
    on: tuple[str, ...]
    """The names of those kinds."""
    reads: frozenset[str]
    """The fields that it needs. It is not called for a record in which one is missing or invalid."""
    also_reads: tuple[str, ...] = ()
    """Other fields in which a fault may keep it silent."""
    compares: bool = False
    """Whether it compares the record with the unit's other files, so a fault there may keep it silent."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FaultRule(Rule):
    """A rule that is called for each fault of its name that reading a record gave."""

    check: FaultCheck[Any]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class HistoryRule(Rule):
    """A rule that is called once for a change, with the comparison of its two states."""

    check: HistoryCheck
    spares_returned: bool = False
    """Whether it is silent about content that was published once, and comes back."""
    is_guard: bool = False
    """Whether it keeps what is published. A fix that such a rule objects to is not made."""
    reports_losses: bool = False
    """Whether it reports only what a comparison lost, so that it can judge one side of a merge."""


class Extension(NamedTuple):
    """A pack's way to apply a rule that is declared elsewhere to some of its own kinds."""

    rule: RecordRule | FaultRule
    kinds: tuple[str, ...]
    check: RecordCheck[Any] | FaultCheck[Any] | None = None
    """What is called for those kinds instead of the rule's own `check`."""
    note: str = ""
    """What the rule's page adds about those kinds, at its end."""


class PackRules(NamedTuple):
    """All that a pack adds to the rules about one state."""

    topics: Mapping[str, Sequence[Rule]]
    """Its rules, under the heading that lists them."""
    extensions: Sequence[Extension] = ()
    events_after_fix: Callable[["FixLoop"], Iterable["Event"]] = lambda loop: ()
    """Gives what the pack adds to the account of a finished run of `fix`."""


def _docstring(check: object) -> str:
    """Return a function's docstring without its indentation."""
    lines = (check.__doc__ or "").strip().splitlines()
    return "\n".join(line.removeprefix("    ") for line in lines)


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
    """Return a decorator that makes a `RecordRule` of a function."""
    return lambda check: RecordRule(
        name=name,
        severity=severity,
        doc=_docstring(check),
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
    """Return a decorator that makes a `FaultRule` of a function."""
    return lambda check: FaultRule(
        name=name, severity=severity, doc=_docstring(check), repair=repair, masking=masking, check=check
    )


def history_rule(
    name: str,
    severity: Severity,
    *,
    is_guard: bool = False,
    reports_losses: bool = False,
    spares_returned: bool = False,
) -> Callable[[HistoryCheck], HistoryRule]:
    """Return a decorator that makes a `HistoryRule` of a function."""
    return lambda check: HistoryRule(
        name=name,
        severity=severity,
        doc=_docstring(check),
        check=check,
        is_guard=is_guard,
        reports_losses=reports_losses,
        spares_returned=spares_returned,
    )


def silence(name: str) -> str:
    """Return the advice for a rule's warning about content that history forbids changing."""
    return (
        f"Once it is published, use `lorelint amend` for that, or add the line `# lorelint: ignore[{name}]` "
        "among its fields."
    )
