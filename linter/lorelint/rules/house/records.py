"""What a house rule finds in one record."""

from collections.abc import Iterator
from itertools import takewhile

from lorelint.documents.field_path import FieldPath
from lorelint.documents.phrases import occurrences
from lorelint.documents.rendering import comments_blanked
from lorelint.documents.text import composed
from lorelint.documents.values import value_at
from lorelint.model import Place, Severity
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.kinds import MEMORY
from lorelint.records.record import Record
from lorelint.records.units import Unit
from lorelint.rules.rule import Problem
from lorelint.settings import HouseRule, Settings
from lorelint.settings.expressions import uses
from lorelint.wording import quoted, spelled


def _words_of(record: Record) -> str:
    """The text, with all but the body's words blanked. Of a soul's blocks, those are the texts in them."""
    start = record.body_start
    text = " " * start + comments_blanked(record.text[start:])
    blocks = [region for region in record.regions if region.keys]
    if not blocks:
        return text
    kept = list(text)
    for block in blocks:
        kept[block.start : block.end] = "\n" * (block.end - block.start)
    for keys, (_, (first, last), _) in record.nodes().items():
        if first >= start and isinstance(value_at(record.data, keys), str):
            kept[first:last] = text[first:last]
    return "".join(kept)


def forbidden_words(rule: HouseRule, record: Record, _: Unit) -> Iterator[Problem]:
    has_body = record.prose or record.kind.name in ("soul", "town")
    if has_body and record.kind.is_called(rule.on):
        for span in occurrences(_words_of(record), rule.forbid_words):
            yield Problem(Place(span=span), rule.message, rule.hint)


def has_fields(record: Record) -> bool:
    """A file that holds many records is none itself."""
    return isinstance(record.data, dict | list) and (bool(record.keys) or not record.kind.records)


def _has_error(record: Record, settings: Settings) -> bool:
    levels = {"unknown-field": Severity.WARNING, **settings.rules}
    return any(levels.get(fault.rule, Severity.ERROR) is Severity.ERROR for fault in record.faults)


def unmet(rule: HouseRule, record: Record, unit: Unit, old: Record | None = None) -> Iterator[Problem]:
    from lorelint.rules.house.evaluation import Failure, holds

    if not (rule.require and record.kind.is_called(rule.on) and has_fields(record)):
        return
    state, unread = unit.state, list[Record]()

    def fields(other: Record | None) -> object:
        if other and other.is_damaged and not state.config.excludes(other.path):
            unread.append(other)
        return other and (other.data or {})

    def find(kind: str, name: str) -> object:
        if kind == "npc":
            npc = World.of(state).npc(composed(name))
            return fields(npc.soul if npc else None)
        if all(kind != each.name for each in state.settings.collections):
            raise Failure(f"`find` cannot look in {quoted(kind)}")
        return fields(state.record(kind, composed(name)))

    variables: dict[str, object] = {"self": record.data, "path": composed(record.path), "owner": None}
    if old:
        variables["old"] = old.data
    if uses(rule.require, "body"):
        variables["body"] = composed(record.prose or "")
    if record.kind is MEMORY and isinstance(unit, Folder) and uses(rule.require, "owner"):
        variables["owner"] = fields(unit.soul)
    steps = FieldPath.of(rule.field or "").steps
    place = Place(tuple(takewhile(lambda step: step not in ("[]", "*", "~"), steps)))
    try:
        if not holds(rule.require, variables, find):
            # In a file of many records, one that was mended must not answer for another at the gate.
            whose = record.label and spelled([record.id, value_at(record.data, place.keys)])
            yield Problem(place, rule.message, rule.hint, offending=whose if record.id else None)
    except Failure as failure:
        if not unread and not any(_has_error(each, state.settings) for each in (record, old) if each):
            message = f"this rule could not be checked here, because {failure.reason}"
            whose = record.id if record.label else ""
            yield Problem(place, message, failure.hint, offending=f"{whose}: {failure.reason}")
