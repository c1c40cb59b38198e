"""A change to the settings that would let later changes through."""

import re
from collections.abc import Iterator

from lorelint.changes.change import Change
from lorelint.changes.comparison import Comparison
from lorelint.changes.guarded import collected
from lorelint.changes.items import has_items, items_in
from lorelint.changes.repairs import faulty_places, unknown_places
from lorelint.changes.versions import read_leniently
from lorelint.documents import formats
from lorelint.documents.values import ABSENT, value_at
from lorelint.model import KeyPath, Place, Severity, dotted
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.history.matching import guarded_memories, parts_of
from lorelint.packs.world.kinds import SOUL
from lorelint.packs.world.settings import WorldSettings
from lorelint.packs.world.souls import drift
from lorelint.packs.world.souls.fields import is_placeholder
from lorelint.records import kinds
from lorelint.records.record import File, Record
from lorelint.records.state import State
from lorelint.records.units import Unit
from lorelint.rules.history import content, house, messages
from lorelint.rules.history.weakening import Guarded, Loosening, lowering, weakenings
from lorelint.rules.rule import Breach, Problem, history_rule
from lorelint.settings import OWN_FILE, Settings
from lorelint.settings.find import read_text
from lorelint.wording import quoted


def _guarded(state: State) -> Guarded:
    found: Guarded = {}
    for unit in state.units:
        files = [file for file in unit.files if file.kind.append_only]
        if isinstance(unit, Folder):
            files = [file for file in files if file.path == unit.soul_path] + guarded_memories(unit)
        for file in files:
            if not state.config.excludes(file.path):
                found.setdefault(file.path, []).append((unit, file))
    for file in collected(state):
        if (
            file.kind.append_only
            and file.kind.format is formats.TEXT
            and not state.config.excludes(file.path)
        ):
            found.setdefault(file.path, []).append((Unit(state, file.path), file))
    return found


def _severities(was: Settings, now: Settings) -> Iterator[Loosening]:
    for each in (*content.RULES, drift.drift_mismatch, gate_loosened):
        before, after = (settings.rules.get(each.name, each.severity) for settings in (was, now))
        yield from lowering(each.name, before, after)


def _is_guarded_value(record: Record, keys: KeyPath) -> bool:
    if value_at(record.data, keys) is ABSENT or record.kind.is_mutable(keys):
        return False
    if record.kind.name in ("soul", "town"):
        is_seed = keys[:2] == ("lived", "traits") and keys[3:] in ((), ("seed",))
        return (keys[0] == "core" or is_seed) and not is_placeholder(record)
    return True


def _open_values(unit: Unit, file: File) -> set[tuple[int, KeyPath]]:
    if has_items(file.kind):
        entries = items_in(unit.state, file)
    elif file.kind.format.is_lines:
        entries = list(unit.state.records(file))
    elif isinstance(unit, Folder) and file.kind.name == "memory":
        entries = parts_of(read_leniently(unit.state, file), unit)
    else:
        entries = [read_leniently(unit.state, file)]
    return {
        (index, keys)
        for index, record in enumerate(entries)
        for keys in faulty_places(record, unit) | unknown_places(record)
        if _is_guarded_value(record, keys)
    }


def _opened(before: Guarded, after: Guarded) -> Iterator[Loosening]:
    paths: dict[str, list[str]] = {}
    for path in sorted(before.keys() & after.keys()):
        if opened := set.intersection(*(_open_values(*pair) for pair in after[path])):
            opened -= set.intersection(*(_open_values(*pair) for pair in before[path]))
        for field in sorted({re.sub(r"\[\d+\]", "[]", dotted(keys)) for _, keys in opened}):
            paths.setdefault(field, []).append(path)
    for field, where in paths.items():
        what = f"makes {quoted(field)} invalid or unknown in {messages.first_of(where)}"
        yield "schema|subjects|calendar|references", f"{what}, and so open to rewriting"


def _loosenings(change: Change) -> Iterator[Loosening]:
    then, later = change.base, State(change.base.snapshot, change.config)
    was, now = then.settings, later.settings
    yield from _severities(was, now)
    yield from house.loosenings(then, later)
    if WorldSettings.of(now).fade.bump > WorldSettings.of(was).fade.bump:
        yield (
            "bump",
            f"raises `fade.bump` from {WorldSettings.of(was).fade.bump} to {WorldSettings.of(now).fade.bump}",
        )
    before, after = _guarded(then), _guarded(later)
    unguarded = [
        path
        for path, [(_, file), *_] in before.items()
        if path not in after and not (file.kind is SOUL and is_placeholder(then.read(file)))
    ]
    if unguarded:
        yield (
            "exclude|ledgers|world|append_only|files",
            f"stops guarding {messages.first_of(sorted(unguarded))}",
        )
    yield from weakenings(was, now, before, after)

    def validity(state: State) -> object:
        settings, own = state.settings, state.config.schemas.own
        declared = (
            settings.schemas,
            WorldSettings.of(settings).subjects,
            settings.calendar,
            settings.collections,
        )
        return declared, [schema.text for schema in own.values()]

    if validity(then) != validity(later):
        yield from _opened(before, after)


@history_rule("gate-loosened", Severity.ERROR)
def gate_loosened(comparison: Comparison) -> Iterator[Breach]:
    """A change to the settings makes history less safe.

    A change is always judged by the settings that came before it, so it cannot excuse itself. This rule
    stops it from excusing the next one: by leaving a published file unguarded, lowering a history rule,
    adding to `mutable` or `grows`, freezing less, raising `fade.bump`, or making a published value
    invalid and so open to repair.

    Undo that change to the settings. If it is deliberate, record why with `lorelint amend` on the
    settings file.
    """
    if (change := comparison.change).keeps_settings:
        return
    file = change.config.settings.file
    path = file or change.base.settings.file or OWN_FILE
    record = Record(path, path, kinds.BLOCKED, read_text(change.head.snapshot, file) if file else "")
    for pattern, what in _loosenings(change):
        setting = re.search(rf"^[^#\n]*?((?:{pattern})\w*)", record.text, re.MULTILINE)
        hint = f"Undo that change to the settings. {messages.amending(change, path)}"
        place = Place(span=setting and setting.span(1))
        yield Breach(record, Problem(place, f"this change {what}", hint, offending=what))
