"""How a command that a running program calls reports what it passed over, instead of failing."""

from collections.abc import Callable
from dataclasses import dataclass

from lorelint.model import Fault, dotted
from lorelint.records.record import Record


@dataclass(frozen=True)
class Skipped:
    """Something that was passed over, and why. `line` is None for a whole file."""

    path: str
    line: int | None
    reason: str

    def __str__(self) -> str:
        if self.line:
            return f"{self.path}:{self.line}: {self.reason}"
        return f"{self.path}: {self.reason}"


OnSkip = Callable[[Skipped], object]


def ignore(_: Skipped) -> None:
    """Do nothing about what was skipped. This is the default `OnSkip`."""


def described(fault: Fault) -> str:
    """Return a fault's message, after the whole name of its field unless that would only repeat it."""
    field = dotted(fault.place.keys)
    if not field or f"`{field}`" in fault.message:
        return fault.message
    return f"`{field}`: {fault.message}"


def reason_to_distrust(record: Record) -> str | None:
    """Return why a record cannot be trusted, or None if it can. A field too many does no harm."""
    for fault in record.faults:
        if fault.rule != "unknown-field":
            return described(fault)
    return None


def is_readable(record: Record, on_skip: OnSkip) -> bool:
    """Return whether a record could be parsed, and tell `on_skip` if not. An invalid one could be."""
    if record.data is not None and not (record.faults and record.has_unreadable_part):
        return True
    reason = "it cannot be read"
    if record.faults:
        reason = described(record.faults[0])
    line = record.line if record.kind.format.is_lines else None
    on_skip(Skipped(record.path, line, reason))
    return False


def why_not_written(error: Exception) -> str:
    """Return why something could not be written, without Python's error number."""
    if isinstance(error, OSError):
        return (error.strerror or "unknown cause").lower()
    return str(error)
