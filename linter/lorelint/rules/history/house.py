"""House rules that use `old`: what they find in a change, and the changes that would loosen them."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from lorelint.changes.change import Change
from lorelint.changes.comparison import Comparison
from lorelint.changes.differences import canonical, digest
from lorelint.changes.following import caught_up
from lorelint.documents.prose import meaning
from lorelint.model import Severity
from lorelint.packs.world.folders import World
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.records.units import Unit
from lorelint.rules.history.messages import amending, first_of
from lorelint.rules.history.weakening import Loosening, lowering
from lorelint.rules.house.records import has_fields, unmet
from lorelint.rules.rule import Breach
from lorelint.settings import HouseRule
from lorelint.settings.expressions import uses
from lorelint.wording import quoted


class _Version(NamedTuple):
    """`path` is where the record's file stands after the change."""

    record: Record
    unit: Unit
    path: str

    def content(self) -> Hashable:
        return self.path, self.record.id, canonical(self.record.data), meaning(self.record.prose or "")

    def place(self) -> Hashable:
        return self.path, self.record.id if self.record.kind.id or self.record.kind.records else None

    def name(self) -> Hashable:
        """A collection's record stays the same one when it moves to another file or folder."""
        return (self.record.kind.collection and self.record.id) or self.place()

    def file(self) -> Hashable:
        """A file that is one record stays the same one under another id."""
        return self.place() if self.record.kind.holds_many else self.path

    def says(self) -> object:
        return [self.record.data, meaning(self.record.prose or "")]


def is_about_history(rule: HouseRule) -> bool:
    if rule.require is None:
        return False
    from lorelint.sources.installation import require_extra

    require_extra("rules")
    return uses(rule.require, "old")


def _files(state: State, on: str, is_skipped: Callable[[str], bool]) -> Iterator[tuple[Unit, File]]:
    for unit in (*World.of(state).candidates, *state.file_units):
        for file in () if is_skipped(unit.path) else unit.files:
            if file.kind.is_called(on) and not is_skipped(file.path):
                yield unit, file


def _versions(change: Change, state: State, on: str) -> list[_Version]:
    is_base = state is change.base
    return [
        _Version(record, unit, change.path_now(file.path) if is_base else file.path)
        for unit, file in _files(state, on, change.is_untouched)
        if not (is_base and state.config.excludes(file.path))
        for record in state.records(file)
        if has_fields(record)
    ]


def _pairs(olds: list[_Version], news: list[_Version]) -> Iterator[tuple[_Version, _Version]]:
    """The surest matches are made first. Records that nothing tells apart are matched in their order."""
    for key in (_Version.content, _Version.place, _Version.name, _Version.file):
        waiting, left = defaultdict[Hashable, deque[_Version]](deque), []
        for old in olds:
            waiting[key(old)].append(old)
        for new in news:
            if alike := waiting.get(key(new)):
                yield alike.popleft(), new
            else:
                left.append(new)
        olds, news = [old for alike in waiting.values() for old in alike], left


def breaches(rule: HouseRule, comparison: Comparison) -> Iterator[Breach]:
    change = comparison.change
    olds = _versions(change, change.base, rule.on)
    for old, new in _pairs(olds, _versions(change, change.head_as_base, rule.on) if olds else []):
        old = old._replace(record=caught_up(change, old.record, new.record))
        if canonical(old.says()) != canonical(new.says()):
            for problem in unmet(rule, new.record, new.unit, old.record):
                hint = f"{problem.hint or ''} {amending(change, new.path)}".strip()
                yield Breach(
                    new.record, problem._replace(hint=hint, offending=digest([old.says(), new.says()]))
                )


def _judged(state: State, on: str) -> set[tuple[str, object]]:
    """The files that a rule judges, each with what decides which records it holds."""
    return {
        (file.path, (file.kind.format, file.kind.records, file.kind.id))
        for _, file in _files(state, on, lambda _: False)
        if not state.config.excludes(file.path)
    }


def loosenings(then: State, later: State) -> Iterator[Loosening]:
    """Both hold the base's files."""
    now = {rule.name: rule for rule in later.settings.house_rules}
    for rule in filter(is_about_history, then.settings.house_rules):
        before, new = then.settings.rules.get(rule.name, rule.severity), now.get(rule.name)
        where, named = re.escape(rule.name), f"the house rule `{rule.name}`"
        if before is Severity.OFF:
            continue
        if new is None:
            yield where, f"removes {named}"
            continue
        yield from lowering(rule.name, before, later.settings.rules.get(new.name, new.severity))
        if new.require != rule.require:
            yield where, f"alters what {named} requires, to {quoted(new.require or 'nothing', 4000)}"
        if new.on != rule.on:
            yield where, f"moves {named} from {quoted(rule.on)} to {quoted(new.on)}"
        elif lost := sorted(path for path, _ in _judged(then, rule.on) - _judged(later, rule.on)):
            yield where, f"keeps {named} from judging {first_of(lost)} as it did"
