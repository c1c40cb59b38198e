"""What is wrong with a turn, in words that can go back to the model that wrote it."""

from collections.abc import Iterable
from typing import NamedTuple

from lorelint.documents.field_path import undotted
from lorelint.model import Finding, KeyPath, Refused, dotted
from lorelint.rules.rule import silence

_MOST_ERRORS = 20
CANNOT_APPLY = "cannot-apply"
"""The `rule` of an error that no other turn would escape: the world or the call is at fault."""


class TurnError(NamedTuple):
    """`field` is a path in the turn, such as `memories[0].type`, or None if the whole turn is at fault."""

    field: str | None
    rule: str
    message: str
    hint: str | None = None

    def __str__(self) -> str:
        return f"{self.field or 'The turn'}: {self.message.removesuffix('.')}. {self.hint or ''}".strip()


class TurnRefused(Refused):
    """A turn has `errors`, and nothing was written. As text, it lists them for the model."""

    errors: tuple[TurnError, ...] = ()


def refusal(errors: Iterable[TurnError]) -> TurnRefused:
    """It has each rule once for a field. A value that was set aside is not called missing as well."""
    distinct: dict[object, TurnError] = {}
    faulty: set[str | None] = set()
    for error in sorted(errors, key=lambda error: error.rule != CANNOT_APPLY):
        if error.rule != "missing-field" or error.field not in faulty:
            distinct.setdefault((error.field, error.rule) if error.field else error, error)
        faulty.add(error.field)
    first = tuple(distinct.values())[:_MOST_ERRORS]
    refused = TurnRefused("\n".join(("Nothing was written.", *map(str, first))), field=first[0].field)
    refused.errors = first
    return refused


def error_at(keys: KeyPath, rule: str, message: str, hint: str | None = None) -> TurnError:
    return TurnError(dotted(keys) or None, rule, message, hint or None)


def of_memory(index: int, finding: Finding) -> TurnError:
    """A finding in the file that one of the turn's memories would become."""
    keys = undotted(finding.field) or ("body",)
    if finding.rule == "multiple-memories":
        return error_at(
            ("memories", index, *keys), "invalid-field", "the body holds fields", "Write only prose."
        )
    hint = (finding.hint or "").replace(silence(finding.rule), "").strip()
    return error_at(("memories", index, *keys), finding.rule, finding.message, hint)
