"""The ways in which a rule's severity, or a collection's own keys, can come to guard less."""

import re
from collections.abc import Iterator

from lorelint.documents import formats
from lorelint.documents.field_path import FieldPath
from lorelint.documents.values import is_own
from lorelint.model import Severity
from lorelint.records.record import File
from lorelint.records.units import Unit
from lorelint.settings import Collection, Settings
from lorelint.wording import quoted

_STRICTNESS = (Severity.OFF, Severity.NOTE, Severity.WARNING, Severity.ERROR)
Guarded = dict[str, list[tuple[Unit, File]]]
Loosening = tuple[str, str]
"""A pattern that finds the setting at fault, and what it does."""


def lowering(rule: str, before: Severity, after: Severity) -> Iterator[Loosening]:
    if _STRICTNESS.index(after) < _STRICTNESS.index(before):
        yield re.escape(rule), f"lowers `{rule}` from `{before}` to `{after}`"


def _is_within(field: str, paths: tuple[str, ...]) -> bool:
    if field == "body":  # It is no field, so `*` leaves it out.
        return field in paths
    return any(FieldPath.of(path).covers(FieldPath.of(field)) for path in paths)


def _weaker(old: Collection, new: Collection) -> Iterator[Loosening]:
    for field in new.mutable:
        if not _is_within(field, old.mutable):
            yield "mutable", f"adds {quoted(field)} to `mutable`"
    growing = {field.removesuffix("[]") for field in old.grows}
    for field in new.grows:
        if field.removesuffix("[]") not in growing and not _is_within(field, old.mutable):
            yield "grows", f"adds {quoted(field)} to `grows`"
    for field in sorted(growing - {field.removesuffix("[]") for field in new.grows}):
        if is_own(FieldPath.of(field).steps[-1]):
            yield "grows|files", f"takes {quoted(field)} out of `grows`, which leaves it free"
    if new.frozen_when and not old.frozen_when:
        yield "frozen_when", "adds `frozen_when`, which makes drafts of records that were guarded"
    for field, states in old.frozen_when.items() if new.frozen_when else ():
        for state in (state for state in states if state not in new.frozen_when.get(field, ())):
            yield "frozen_when", f"no longer freezes a record whose {quoted(field)} is {quoted(state)}"
    if new.id not in (None, old.id):
        yield r"\bid\b", f"matches records by {quoted(new.id)}, which lets them move"
    if new.records != old.records and (new.records or new.frozen_when or new.mutable or new.grows):
        yield "records|files", "changes `records`, and so which values are guarded"


def _less_read(before: tuple[Unit, File], after: tuple[Unit, File]) -> Iterator[Loosening]:
    (_, old), (_, new) = before, after
    is_recast = old.kind.format not in (new.kind.format, formats.TEXT)
    if is_recast or new.kind.max_bytes < old.kind.max_bytes:
        was, now = (any(each.is_damaged for each in unit.records(file)) for unit, file in (before, after))
        if is_recast and not was:
            yield "format|files", f"reads {quoted(old.path, 300)} as {new.kind.format.name}, which it was not"
        elif now and not was:
            yield "max_size|files", f"lowers `max_size` below the size of {quoted(old.path, 300)}"


def weakenings(was: Settings, now: Settings, before: Guarded, after: Guarded) -> Iterator[Loosening]:
    """A file in several collections is as safe as before if, for each old one, one new one is as strict."""
    groups: list[list[list[Loosening]]] = [
        [list(_weaker(old, new)) for new in now.collections if new.files == old.files and new.append_only]
        for old in was.collections
        if old.append_only
    ]
    for path in sorted(before.keys() & after.keys()):
        news = [(pair, pair[1].kind.collection) for pair in after[path]]
        for pair in before[path] if all(new for _, new in news) else ():
            old = pair[1].kind.collection or Collection((), append_only=True)
            groups.append([[*_weaker(old, new), *_less_read(pair, later)] for later, new in news if new])
    found: dict[str, Loosening] = {}
    for ways in (ways for ways in groups if ways and all(ways)):
        for pattern, what in min(ways, key=len):
            # One file is enough to show that a collection is read in another way.
            found.setdefault(pattern if pattern.startswith(("format", "max_size")) else what, (pattern, what))
    return iter(sorted(found.values()))
