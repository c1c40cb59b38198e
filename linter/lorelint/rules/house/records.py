"""Runs a house rule on one record."""

from collections.abc import Iterator

from lorelint.documents.field_path import FieldPath
from lorelint.documents.phrases import occurrences
from lorelint.documents.rendering import with_comments_as_spaces
from lorelint.documents.text import composed
from lorelint.documents.values import value_at
from lorelint.model import KeyPath, Place, Severity
from lorelint.packs import TARGETS
from lorelint.records.record import Record
from lorelint.records.references import target_of
from lorelint.records.units import Unit
from lorelint.rules.rule import Problem
from lorelint.settings import HouseRule, ReferenceSpec, Settings
from lorelint.settings.expressions import uses
from lorelint.wording import quoted, spelled


def _body_words(record: Record) -> str:
    """Return a record's text with all but the words of its body blanked, so that offsets stay the same.

    Of a block of fields inside the body, only the texts in the fields are kept.
    """
    body_start = record.body_start
    text = " " * body_start + with_comments_as_spaces(record.text[body_start:])
    blocks = [region for region in record.regions if region.keys]
    if not blocks:
        return text
    characters = list(text)
    for block in blocks:
        characters[block.start : block.end] = "\n" * (block.end - block.start)
    for keys, node in record.nodes().items():
        start, end = node.value
        if start >= body_start and isinstance(value_at(record.data, keys), str):
            characters[start:end] = text[start:end]
    return "".join(characters)


def forbidden_words(rule: HouseRule, record: Record, unit: Unit) -> Iterator[Problem]:
    """Yield a problem for each of a rule's `forbid_words` in a record's body."""
    has_body = record.prose or record.kind.format.blocks
    if has_body and record.kind.is_called(rule.on):
        for span in occurrences(_body_words(record), rule.forbid_words):
            yield Problem(Place(span=span), rule.message, rule.hint)


def has_fields(record: Record) -> bool:
    """Return whether a record has fields to check. A file that holds many records has none of its own."""
    holds_records = record.kind.records is not None and not record.keys
    return isinstance(record.data, dict | list) and not holds_records


def _has_error(record: Record | None, settings: Settings) -> bool:
    """Return whether reading a record gave a fault that is reported as an error."""
    if record is None:
        return False
    # Of the faults that reading finds, only this one is a warning unless the settings say otherwise.
    severities = {"unknown-field": Severity.WARNING, **settings.rules}
    return any(severities.get(fault.rule, Severity.ERROR) is Severity.ERROR for fault in record.faults)


class _Scope:
    """What an expression can see when it is evaluated for one record."""

    def __init__(self, record: Record, unit: Unit) -> None:
        self._record = record
        self._unit = unit
        self.saw_unreadable_record = False

    def _fields_of(self, other: Record | None) -> object:
        """Return another record's fields for the expression, and note if it has a fault that is reported."""
        if other is None:
            return None
        if other.has_unreadable_part and not self._unit.state.config.excludes(other.path):
            self.saw_unreadable_record = True
        return other.data or {}

    def variables(self, expression: str, old: Record | None) -> dict[str, object]:
        """Return an expression's variables. Those that cost time are left out unless it uses them."""
        record = self._record
        variables: dict[str, object] = {"self": record.data, "path": composed(record.path), "owner": None}
        if old:
            variables["old"] = old.data
        if uses(expression, "body"):
            variables["body"] = composed(record.prose or "")
        if uses(expression, "owner"):
            variables["owner"] = self._fields_of(self._unit.owner_of(record))
        return variables

    def find(self, kind: str, name: str) -> object:
        """Return the fields of the record that `find(kind, name)` means, or None."""
        from lorelint.rules.house.evaluation import Failure

        collections = self._unit.settings.collections
        if kind not in TARGETS and not any(collection.name == kind for collection in collections):
            raise Failure(f"`find` cannot look in {quoted(kind)}")
        target = target_of(ReferenceSpec(kind))
        return self._fields_of(target.record(composed(name), self._unit.state))


def _reported_keys(rule: HouseRule) -> KeyPath:
    """Return the key path at which a rule reports: its `field`, up to the first step that means many."""
    keys = []
    for step in FieldPath.of(rule.field or "").steps:
        if step in ("[]", "*", "~"):
            break
        keys.append(step)
    return tuple(keys)


def unmet(rule: HouseRule, record: Record, unit: Unit, old: Record | None = None) -> Iterator[Problem]:
    """Yield a problem if a record does not meet a rule's `require`, or if that cannot be evaluated.

    `old` is the record's published version, for a rule about a change.
    """
    from lorelint.rules.house.evaluation import Failure, holds

    if not rule.require or not record.kind.is_called(rule.on) or not has_fields(record):
        return
    scope = _Scope(record, unit)
    place = Place(_reported_keys(rule))
    try:
        if holds(rule.require, scope.variables(rule.require, old), scope.find):
            return
    except Failure as failure:
        # A fault that is reported already is most likely the cause.
        if scope.saw_unreadable_record or _has_error(record, unit.settings) or _has_error(old, unit.settings):
            return
        message = f"this rule could not be checked here, because {failure.reason}"
        record_id = record.id if record.label else ""
        yield Problem(place, message, failure.hint, offending=f"{record_id}: {failure.reason}")
        return
    offending = None
    if record.label and record.id:
        # In a file of many records, one that was mended must not answer for another at the gate.
        offending = spelled([record.id, value_at(record.data, place.keys)])
    yield Problem(place, rule.message, rule.hint, offending=offending)
