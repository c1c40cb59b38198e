"""The rule `gate-loosened`: the changes to the settings that would let later changes through."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lorelint import packs
from lorelint.changes.change import Change
from lorelint.changes.comparison import Comparison
from lorelint.changes.guarded import files_of_collections, max_loss_of
from lorelint.changes.items import has_items, items_in
from lorelint.changes.pack_change import Loosening
from lorelint.changes.repairs import invalid_places, unknown_places
from lorelint.changes.versions import read_leniently
from lorelint.documents import formats
from lorelint.documents.field_path import FieldPath
from lorelint.documents.values import ABSENT, is_own, value_at
from lorelint.groups import grouped
from lorelint.model import KeyPath, Place, Severity, dotted
from lorelint.records import kinds
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.records.units import Unit
from lorelint.rules.examples import rule_names_of
from lorelint.rules.history import house, messages
from lorelint.rules.history.files import ledger_rewritten, record_rewritten
from lorelint.rules.history.shrinking import large_loss
from lorelint.rules.rule import Breach, HistoryRule, Problem, history_rule
from lorelint.settings import OWN_FILE, Collection, Settings
from lorelint.settings.find import read_text
from lorelint.wording import quoted

_STRICTNESS = (Severity.OFF, Severity.NOTE, Severity.WARNING, Severity.ERROR)
_FORMAT_SETTING = "format|files"
_SIZE_SETTING = "max_size|files"


class _GuardedFile(NamedTuple):
    unit: Unit
    file: File


_GuardedByPath = dict[str, list[_GuardedFile]]
"""A path has several entries if several collections have it."""


@history_rule("gate-loosened", Severity.ERROR, is_guard=True)
def gate_loosened(comparison: Comparison) -> Iterator[Breach]:
    """A change to the settings makes history less safe.

    A change is always judged by the settings that came before it, so it cannot excuse itself. This rule
    stops it from excusing the next one: by leaving a published file unguarded, lowering a history rule,
    raising or removing `max_loss`, adding to `mutable` or `grows`, freezing less, or making a published
    value invalid and so open to repair. In a game's world, raising `fade.bump` counts too.

    Undo that change to the settings. If it is deliberate, record why with `lorelint amend` on the
    settings file.
    """
    change = comparison.change
    if change.keeps_settings:
        return
    record = _settings_record(change)
    for loosening in _loosenings(change):
        place = _place_of(loosening.setting, record.text)
        hint = f"Undo that change to the settings. {messages.amend_hint(change, record.path)}"
        yield Breach(
            record, Problem(place, f"this change {loosening.effect}", hint, offending=loosening.effect)
        )


def _settings_record(change: Change) -> Record:
    """Return the head's settings file, or an empty record in its place if the change deletes it."""
    path = change.config.settings.file
    if path:
        return Record(path, path, kinds.BLOCKED, read_text(change.head.snapshot, path))
    path = change.base.settings.file or OWN_FILE
    return Record(path, path, kinds.BLOCKED, "")


def _place_of(setting: str, text: str) -> Place:
    """Return where the settings file first names a setting, which is given as a regular expression."""
    # Finds the setting's name, to the end of its word, where no `#` comes before it on the line.
    name = re.search(rf"^[^#\n]*?((?:{setting})\w*)", text, re.MULTILINE)
    if name is None:
        return Place()
    return Place(span=name.span(1))


def _loosenings(change: Change) -> Iterator[Loosening]:
    """Compare how the base's own files are guarded under the old settings and under the new."""
    old_state = change.base
    new_state = State(change.base.snapshot, change.config)
    yield from _lowered_history_rules(change)
    yield from _loosened_house_rules(old_state, new_state)
    for pack in change.packs:
        yield from pack.loosenings()
    before = _guarded_files(change, old_state)
    after = _guarded_files(change, new_state)
    yield from _unguarded_files(change, before, after)
    yield from _weakened_collections(old_state.settings, new_state.settings, before, after)
    yield from _invalidated_values(change, before, after)
    yield from _raised_limits(old_state, new_state)


# Rules


def _lowered_severity(rule_name: str, old: Severity, new: Severity) -> Iterator[Loosening]:
    """Yield a loosening if a rule's new severity is lower than its old one."""
    if _STRICTNESS.index(new) < _STRICTNESS.index(old):
        yield Loosening(re.escape(rule_name), f"lowers `{rule_name}` from `{old}` to `{new}`")


def _lowered_history_rules(change: Change) -> Iterator[Loosening]:
    """Yield a loosening for each history rule whose severity the change lowers."""
    differences = change.base.settings.rules.items() ^ change.head.settings.rules.items()
    changed_names = {name for name, _ in differences}
    if not changed_names:
        return
    # A pack that is not in use counts too, since a later change may add its files.
    pack_rules: list[HistoryRule] = []
    for entry in packs.ENTRIES:
        if changed_names & rule_names_of(entry.name):
            pack_rules += packs.load(entry.name).history_rules()
    for rule in (*pack_rules, ledger_rewritten, record_rewritten, large_loss, gate_loosened):
        old_severity = change.base.settings.rules.get(rule.name, rule.severity)
        new_severity = change.head.settings.rules.get(rule.name, rule.severity)
        yield from _lowered_severity(rule.name, old_severity, new_severity)


def _judged_files(state: State, on: str) -> set[tuple[str, object]]:
    """Return the path of each file that a house rule judges, with what decides which records it holds."""
    judged: set[tuple[str, object]] = set()
    for _, file in house.files_called(state, on):
        if not state.config.excludes(file.path):
            judged.add((file.path, (file.kind.format, file.kind.records, file.kind.id)))
    return judged


def _loosened_house_rules(old_state: State, new_state: State) -> Iterator[Loosening]:
    """Yield what the new settings take away from the house rules that use `old`."""
    new_rules = {rule.name: rule for rule in new_state.settings.house_rules}
    for old in old_state.settings.house_rules:
        old_severity = old_state.settings.rules.get(old.name, old.severity)
        if not house.is_about_history(old) or old_severity is Severity.OFF:
            continue
        setting = re.escape(old.name)
        subject = f"the house rule `{old.name}`"
        new = new_rules.get(old.name)
        if new is None:
            yield Loosening(setting, f"removes {subject}")
            continue
        yield from _lowered_severity(
            old.name, old_severity, new_state.settings.rules.get(new.name, new.severity)
        )
        if new.require != old.require:
            # The limit is generous, since an amendment is tied to this text and should cover no other
            # expression.
            requirement = quoted(new.require or "nothing", 4000)
            yield Loosening(setting, f"alters what {subject} requires, to {requirement}")
        if new.on != old.on:
            yield Loosening(setting, f"moves {subject} from {quoted(old.on)} to {quoted(new.on)}")
            continue
        unjudged = _judged_files(old_state, old.on) - _judged_files(new_state, old.on)
        if unjudged:
            paths = sorted(path for path, _ in unjudged)
            yield Loosening(
                setting, f"keeps {subject} from judging {messages.first_path_and_count(paths)} as it did"
            )


# Which files are guarded


def _guarded_in_unit(change: Change, unit: Unit) -> list[File]:
    """Return the files of a unit that history guards: those a pack names, or else the append-only ones."""
    for pack in change.packs:
        files = pack.guarded_files(unit)
        if files is not None:
            return files
    return [file for file in unit.files if file.kind.append_only]


def _guarded_files(change: Change, state: State) -> _GuardedByPath:
    """Return the files that history guards under a state's settings."""
    candidates = []
    for unit in state.units:
        candidates += [_GuardedFile(unit, file) for file in _guarded_in_unit(change, unit)]
    # The units leave out a collection's files that are in no known format.
    for file in files_of_collections(state):
        if file.kind.append_only and file.kind.format is formats.TEXT:
            candidates.append(_GuardedFile(Unit(state, file.path), file))
    by_path: _GuardedByPath = {}
    for guarded in candidates:
        if not state.config.excludes(guarded.file.path):
            by_path.setdefault(guarded.file.path, []).append(guarded)
    return by_path


def _unguarded_files(change: Change, before: _GuardedByPath, after: _GuardedByPath) -> Iterator[Loosening]:
    """Yield one loosening for all the files that are no longer guarded, but for empty placeholders."""
    paths = []
    for path in sorted(before.keys() - after.keys()):
        unit, file = before[path][0]
        if not any(pack.is_placeholder(unit, file) for pack in change.packs):
            paths.append(path)
    if paths:
        pack_settings = [name for pack in change.packs for name in pack.file_settings]
        setting = "|".join(["exclude", "append_only", "files", *pack_settings])
        yield Loosening(setting, f"stops guarding {messages.first_path_and_count(paths)}")


# What a collection guards in its files


def _is_covered_by(field: str, paths: tuple[str, ...]) -> bool:
    """Return whether one of a setting's field paths covers a field."""
    if field == "body":
        # The body is no field, so `*` leaves it out.
        return field in paths
    return any(FieldPath.of(path).covers(FieldPath.of(field)) for path in paths)


def _freed_fields(old: Collection, new: Collection) -> Iterator[Loosening]:
    """Yield a loosening for each field that `mutable` or `grows` lets change more than before."""
    for field in new.mutable:
        if not _is_covered_by(field, old.mutable):
            yield Loosening("mutable", f"adds {quoted(field)} to `mutable`")
    # `tags` and `tags[]` name the same growing list.
    old_growing = {field.removesuffix("[]") for field in old.grows}
    new_growing = {field.removesuffix("[]") for field in new.grows}
    for field in new.grows:
        if field.removesuffix("[]") not in old_growing and not _is_covered_by(field, old.mutable):
            yield Loosening("grows", f"adds {quoted(field)} to `grows`")
    for field in sorted(old_growing - new_growing):
        # An `x-` field is free unless `grows` lists it.
        if is_own(FieldPath.of(field).steps[-1]):
            yield Loosening("grows|files", f"takes {quoted(field)} out of `grows`, which leaves it free")


def _unfrozen_records(old: Collection, new: Collection) -> Iterator[Loosening]:
    """Yield each way in which a new `frozen_when` makes drafts of records that were guarded."""
    # Without `frozen_when` there are no drafts, so every record is guarded.
    if not new.frozen_when:
        return
    if not old.frozen_when:
        yield Loosening("frozen_when", "adds `frozen_when`, which makes drafts of records that were guarded")
    for field, values in old.frozen_when.items():
        for value in values:
            if value not in new.frozen_when.get(field, ()):
                effect = f"no longer freezes a record whose {quoted(field)} is {quoted(value)}"
                yield Loosening("frozen_when", effect)


def _weaker_declaration(old: Collection, new: Collection) -> list[Loosening]:
    """Return the ways in which one declaration of a collection guards less than another."""
    loosenings = [*_freed_fields(old, new), *_unfrozen_records(old, new)]
    if new.id not in (None, old.id):
        loosenings.append(Loosening(r"\bid\b", f"matches records by {quoted(new.id)}, which lets them move"))
    if new.records != old.records and (new.records or new.frozen_when or new.mutable or new.grows):
        loosenings.append(Loosening("records|files", "changes `records`, and so which values are guarded"))
    return loosenings


def _is_unreadable(guarded: _GuardedFile) -> bool:
    return any(record.has_unreadable_part for record in guarded.unit.records(guarded.file))


def _weaker_reading(old: _GuardedFile, new: _GuardedFile) -> list[Loosening]:
    """Return the way in which the new settings stop a readable file from being read as it was, if any."""
    old_kind = old.file.kind
    new_kind = new.file.kind
    path = quoted(old.file.path, 300)
    if old_kind.format not in (new_kind.format, formats.TEXT) and not _is_unreadable(old):
        return [Loosening(_FORMAT_SETTING, f"reads {path} as {new_kind.format.name}, which it was not")]
    if new_kind.max_bytes < old_kind.max_bytes and _is_unreadable(new) and not _is_unreadable(old):
        return [Loosening(_SIZE_SETTING, f"lowers `max_size` below the size of {path}")]
    return []


def _weaker_by_declaration(old_settings: Settings, new_settings: Settings) -> Iterator[Loosening]:
    """Compare each append-only collection with the strictest new one that has the same patterns."""
    for old in old_settings.collections:
        if not old.append_only:
            continue
        successors = [new for new in new_settings.collections if new.append_only and new.files == old.files]
        alternatives = [_weaker_declaration(old, new) for new in successors]
        yield from min(alternatives, key=len, default=[])


def _weaker_by_file(olds: list[_GuardedFile], news: list[_GuardedFile]) -> Iterator[Loosening]:
    """Compare each old way of guarding one file with the strictest new way."""
    if not all(new.file.kind.collection for new in news):
        # A pack guards the file, in a way that no collection's settings can weaken.
        return
    for old in olds:
        # A file that a pack guarded is compared as if a collection had allowed no edit to it.
        old_declaration = old.file.kind.collection or Collection((), append_only=True)
        alternatives = []
        for new in news:
            assert new.file.kind.collection
            weaker = _weaker_declaration(old_declaration, new.file.kind.collection)
            alternatives.append(weaker + _weaker_reading(old, new))
        yield from min(alternatives, key=len)


def _weakened_collections(
    old_settings: Settings, new_settings: Settings, before: _GuardedByPath, after: _GuardedByPath
) -> list[Loosening]:
    """Return each distinct way in which the collections guard less of the files that stay guarded."""
    loosenings = list(_weaker_by_declaration(old_settings, new_settings))
    for path in sorted(before.keys() & after.keys()):
        loosenings += _weaker_by_file(before[path], after[path])
    distinct: dict[str, Loosening] = {}
    for loosening in loosenings:
        if loosening.setting in (_FORMAT_SETTING, _SIZE_SETTING):
            # One file is enough to show that a collection is read in another way.
            distinct.setdefault(loosening.setting, loosening)
        else:
            distinct.setdefault(loosening.effect, loosening)
    return sorted(distinct.values())


# How much a file may lose


def _limits_by_file(state: State) -> dict[str, float]:
    """Return the lowest `max_loss` of each file that has one."""
    limits: dict[str, float] = {}
    for file in files_of_collections(state):
        limit = max_loss_of(file.kind)
        if limit is not None and not state.config.excludes(file.path):
            limits[file.path] = min(limit, limits.get(file.path, limit))
    return limits


def _limit_loosening(old: float, new: float | None, subject: str) -> Iterator[Loosening]:
    """Yield a loosening if a `max_loss` is raised or removed."""
    if new is None:
        yield Loosening("max_loss|exclude|files", f"leaves {subject} without `max_loss`")
    elif new > old:
        yield Loosening("max_loss", f"raises `max_loss` from {old:g} to {new:g} for {subject}")


def _counted_records(state: State) -> dict[str, set[tuple[object, object]]]:
    """Return the `records` and the `id` by which each file with a `max_loss` is measured."""
    by_path: dict[str, set[tuple[object, object]]] = {}
    for file in files_of_collections(state):
        if max_loss_of(file.kind) is not None:
            by_path.setdefault(file.path, set()).add((file.kind.records, file.kind.id))
    return by_path


def _recounted_files(old_state: State, new_state: State) -> Iterator[Loosening]:
    """Yield a loosening if `max_loss` would count other records, or know them by another field."""
    after = _counted_records(new_state)
    paths = []
    for path, old_ways in _counted_records(old_state).items():
        new_ways = after.get(path, old_ways)
        # Without `records` and `id`, all that a file holds is counted.
        if not old_ways <= new_ways and (None, None) not in new_ways:
            paths.append(path)
    if paths:
        subject = messages.first_path_and_count(sorted(paths))
        yield Loosening(r"records|\bid\b", f"changes which records `max_loss` counts in {subject}")


def _raised_limits(old_state: State, new_state: State) -> Iterator[Loosening]:
    """Yield each way in which `max_loss` lets more go than before, from files or from an empty collection."""
    old_limits = _limits_by_file(old_state)
    new_limits = _limits_by_file(new_state)
    paths_by_limits = grouped(sorted(old_limits), lambda path: (old_limits[path], new_limits.get(path)))
    for (old_limit, new_limit), paths in paths_by_limits.items():
        yield from _limit_loosening(old_limit, new_limit, messages.first_path_and_count(paths))
    yield from _recounted_files(old_state, new_state)
    old_patterns = {old.files for old in old_state.settings.collections}
    rewritten = [new for new in new_state.settings.collections if new.files not in old_patterns]
    for old, kinds_by_ending in old_state.config.collections:
        if old.max_loss is None or old_state.collection_files[kinds_by_ending["md"].key]:
            continue
        successors = [new for new in new_state.settings.collections if new.files == old.files]
        limits = [new.max_loss for new in successors or rewritten if new.max_loss is not None]
        yield from _limit_loosening(old.max_loss, min(limits, default=None), quoted(old.files[0]))


# Values that become invalid, and so may be "repaired"


def _what_decides_validity(state: State) -> object:
    """Return all in a state's settings, apart from the packs', that decides which values are valid."""
    settings = state.settings
    schema_texts = [schema.text for schema in state.config.schemas.own.values()]
    return settings.schemas, settings.references, settings.calendar, settings.collections, schema_texts


def _guarded_records(change: Change, unit: Unit, file: File) -> list[Record]:
    """Return the records of a file, read in the way in which history reads them."""
    if has_items(file.kind):
        return items_in(unit.state, file)
    if file.kind.format.is_lines:
        return list(unit.state.records(file))
    for pack in change.packs:
        records = pack.guarded_records(unit, file)
        if records is not None:
            return records
    return [read_leniently(unit.state, file)]


def _is_guarded_value(change: Change, record: Record, keys: KeyPath) -> bool:
    """Return whether a record has a value at `keys` that neither `mutable` nor a pack leaves free."""
    if value_at(record.data, keys) is ABSENT or record.kind.is_mutable(keys):
        return False
    return not any(pack.is_free_value(record, keys) for pack in change.packs)


def _repairable_values(change: Change, guards: list[_GuardedFile]) -> set[tuple[int, KeyPath]]:
    """Return the record's index and the key path of each guarded value in a file that is open to repair.

    Several collections may guard one file. A value is open only if it is invalid or unknown in all of them.
    """
    places_by_guard = []
    for unit, file in guards:
        places = set()
        for index, record in enumerate(_guarded_records(change, unit, file)):
            for keys in invalid_places(record, unit) | unknown_places(record):
                if _is_guarded_value(change, record, keys):
                    places.add((index, keys))
        places_by_guard.append(places)
    return set.intersection(*places_by_guard)


def _invalidated_values(change: Change, before: _GuardedByPath, after: _GuardedByPath) -> Iterator[Loosening]:
    """Yield a loosening for each field that the new settings make invalid, and so open to any repair."""
    pack_settings = [name for pack in change.packs for name in pack.changed_validity_settings()]
    if not pack_settings and _what_decides_validity(change.base) == _what_decides_validity(change.head):
        return
    setting = "|".join(["schema", "calendar", "references", "as_subjects", *pack_settings])
    paths_by_field: dict[str, list[str]] = {}
    for path in sorted(before.keys() & after.keys()):
        repairable = _repairable_values(change, after[path])
        if not repairable:
            continue
        repairable -= _repairable_values(change, before[path])
        # All the items of a list count as one field: `tags[3]` becomes `tags[]`.
        fields = {re.sub(r"\[\d+\]", "[]", dotted(keys)) for _, keys in repairable}
        for field in sorted(fields):
            paths_by_field.setdefault(field, []).append(path)
    for field, paths in paths_by_field.items():
        effect = f"makes {quoted(field)} invalid or unknown in {messages.first_path_and_count(paths)}"
        yield Loosening(setting, f"{effect}, and so open to rewriting")
