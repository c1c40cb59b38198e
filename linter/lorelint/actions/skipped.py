"""How the commands that a running game calls tell of what they passed over."""

from collections.abc import Callable
from dataclasses import dataclass

from lorelint.model import Fault, dotted
from lorelint.records.record import Record


@dataclass(frozen=True)
class Skipped:
    """Something that was passed over, and why. `line` is a ledger's line, or None for a whole file."""

    path: str
    line: int | None
    reason: str

    def __str__(self) -> str:
        return f"{self.path}{f':{self.line}' if self.line else ''}: {self.reason}"


OnSkip = Callable[[Skipped], object]


def ignore(_: Skipped) -> None:
    """The default: say nothing."""


def described(fault: Fault) -> str:
    """A fault's message, with the whole name of its field."""
    field = dotted(fault.place.keys)
    return fault.message if not field or f"`{field}`" in fault.message else f"`{field}`: {fault.message}"


def breakage(record: Record) -> str | None:
    """Why a record cannot be trusted, if it cannot. A field too many does no harm."""
    return next((described(fault) for fault in record.faults if fault.rule != "unknown-field"), None)


def reason_of(error: Exception) -> str:
    """Why something could not be written, without Python's error number."""
    return (error.strerror or "unknown cause").lower() if isinstance(error, OSError) else str(error)
