"""Runs the house rules that use `old`, on each record that a change edits."""

from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from lorelint.changes.change import Change
from lorelint.changes.comparison import Comparison
from lorelint.changes.differences import canonical, digest
from lorelint.changes.following import with_followed_renames
from lorelint.changes.matcher import Key, match
from lorelint.documents.prose import meaning
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.records.units import Unit
from lorelint.rules.history.messages import amend_hint
from lorelint.rules.house.records import has_fields, unmet
from lorelint.rules.rule import Breach
from lorelint.settings import HouseRule
from lorelint.settings.expressions import uses


def is_about_history(rule: HouseRule) -> bool:
    """Return whether a house rule's expression uses `old`, and so judges a change."""
    if rule.require is None:
        return False
    from lorelint.sources.installation import require_extra

    require_extra("rules")
    return uses(rule.require, "old")


def files_called(
    state: State, on: str, is_skipped: Callable[[str], bool] = lambda path: False
) -> Iterator[tuple[Unit, File]]:
    """Yield each file, with its unit, of the kind or collection that a house rule's `on` names."""
    for unit in (*state.folder_units, *state.file_units):
        if is_skipped(unit.path):
            continue
        for file in unit.files:
            if file.kind.is_called(on) and not is_skipped(file.path):
                yield unit, file


class _RecordVersion(NamedTuple):
    """A record of the base or the head. `path` is where its file stands in the head."""

    record: Record
    unit: Unit
    path: str


def _content(record: Record) -> list[object]:
    """Return what decides whether a record was edited: its fields, and its prose however it is wrapped."""
    return [record.data, meaning(record.prose or "")]


def _by_content(version: _RecordVersion) -> Hashable:
    """Key a record by its file, id and content, so that unchanged records are paired first."""
    record = version.record
    return version.path, record.id, canonical(record.data), meaning(record.prose or "")


def _by_path_and_id(version: _RecordVersion) -> Hashable:
    """Key a record by its file and id, so that an edited one is paired. Without ids, the file will do."""
    kind = version.record.kind
    if kind.id or kind.records:
        return version.path, version.record.id
    return version.path, None


def _by_id(version: _RecordVersion) -> Hashable:
    """Key a collection's record by its id, so that it can move to another file or folder."""
    if version.record.kind.collection and version.record.id:
        return version.record.id
    return None


def _by_path(version: _RecordVersion) -> Hashable:
    """Key a file that is one record by its path, so that it can take another id."""
    if version.record.kind.holds_many:
        return None
    return version.path


_KEYS = (Key(_by_content), Key(_by_path_and_id), Key(_by_id), Key(_by_path))


def _versions_in(unit: Unit, file: File, path: str) -> list[_RecordVersion]:
    """Return those of a file's records that have fields for a house rule to judge."""
    return [_RecordVersion(record, unit, path) for record in unit.state.records(file) if has_fields(record)]


def _pairs(change: Change, on: str) -> list[tuple[_RecordVersion, _RecordVersion]]:
    """Pair the old and new records in the touched files that a rule's `on` names."""
    olds = []
    for unit, file in files_called(change.base, on, change.is_untouched):
        if change.is_guarded(file.path):
            olds += _versions_in(unit, file, change.path_in_head(file.path))
    if not olds:
        return []
    news = []
    for unit, file in files_called(change.head_under_base_settings, on, change.is_untouched):
        news += _versions_in(unit, file, file.path)
    return match(olds, news, _KEYS).pairs


def breaches(rule: HouseRule, comparison: Comparison) -> Iterator[Breach]:
    """Yield a breach for each edited record that fails a house rule. Following a rename is no edit."""
    change = comparison.change
    for old, new in _pairs(change, rule.on):
        old_record = with_followed_renames(change, old.record, new.record)
        old_content = _content(old_record)
        new_content = _content(new.record)
        if canonical(old_content) == canonical(new_content):
            continue
        for problem in unmet(rule, new.record, new.unit, old_record):
            hint = f"{problem.hint or ''} {amend_hint(change, new.path)}".strip()
            offending = digest([old_content, new_content])
            yield Breach(new.record, problem._replace(hint=hint, offending=offending))
