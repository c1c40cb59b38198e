"""Finds the units in which a change can have added a finding, without reading the others.

A unit can only look up what its own text or path names. So it is enough to work out which names now
lead to something else, and to search the base for them.
"""

import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from lorelint.changes.change import Change
from lorelint.changes.finders import finding_units
from lorelint.documents.field_path import FieldPath
from lorelint.documents.text import composed
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.history.change import WorldChange
from lorelint.records.links import link_key
from lorelint.records.references import Files, target_of
from lorelint.records.units import Unit
from lorelint.sources.snapshot import Entry, base_name, parent, with_parents

# With an escape, YAML and JSON can spell any name without its letters.
_ESCAPE = r"\\([xuU]|[[:space:]]*$)"
# So can a link, with percent signs, entities or backslashes.
_LINK_ESCAPE = r"%(2d|3[0-9]|[4-7][0-9a-f])|&#|\\[_-]"
# In lower case, `İ` is an `i` with a dot after it.
_NOT_PLAIN = r"(?:i\u0307|[^a-z0-9_-])+"
# In normal form, this is the letter K.
_KELVIN = "\N{KELVIN SIGN}"
_MOST_NAMES, _MOST_MEMORIES_NAMED = 200, 3


class _Leads(NamedTuple):
    """The names that a unit which is affected must hold, and the ids of those that are known to be."""

    names: set[str]
    ids: set[str]


def _leads_from(change: Change, old: Folder, new: Folder) -> _Leads:
    """To the other folders that a change to one can give a new finding."""
    everyone, leads = _Leads({old.id, new.id}, set()), _Leads(set(), set())
    if old.path != new.path or not new.files or old.is_blocked:
        return everyone
    if not change.is_untouched(old.soul_path) and new.fact("alive") is True and old.fact("alive") is not True:
        return everyone
    for file in old.files:
        if file.kind is old.memory_kind and not change.is_untouched(file.path):
            was, now = old.read(file), new.memory(composed(file.name))
            if was.prose is None:
                return everyone
            if now is None:
                leads.names.add(file.name)
            if (origin := was.get("origin")) not in (None, now and now.get("origin")):
                # The teller may be owed this rumor. If it names no NPC, it may have passed for anyone's.
                if not World.of(change.base).is_npc(teller := origin.partition("/")[0]):
                    return everyone
                leads.ids.add(teller)
    return leads if len(leads.names) <= _MOST_MEMORIES_NAMED else everyone


def _names_of_removed_files(change: Change) -> Iterator[str]:
    declared = {naming for each in change.head.settings.collections for naming in each.references.values()}
    patterns = [target for target in map(target_of, declared) if isinstance(target, Files)]
    for path in change.touched or () if patterns else ():
        if change.head.entry(path) is not Entry.FILE:
            values = (pattern.value_of(composed(path)) for pattern in patterns)
            yield from (base_name(value) for value in values if value is not None)


def _names_of_records(change: Change) -> Iterator[str]:
    """The ids and unique values of the records that came, went or changed, where others may rest on them."""
    namings = [naming for each in change.head.settings.collections for naming in each.references.values()]
    for key, new in change.head.catalogs.items():
        old, declared = change.base.catalogs[key], new.declared
        paths = [path for path in change.touched or () if path in old.files or path in new.files]
        if declared.id or declared.unique or any(naming.to == key for naming in namings):
            fields = [FieldPath.of(name) for names in declared.unique for name in names[:1]]
            sides = [
                {
                    (record.path, record.id, repr(record.data)): record
                    for path in paths
                    if path in catalog.files
                    for record in catalog.records(catalog.files[path])
                }
                for catalog in (old, new)
            ]
            for state in sides[0].keys() ^ sides[1].keys():
                record = sides[0].get(state) or sides[1][state]
                # A file that cannot be read may hold any id.
                yield from [""] if record.is_damaged else [] if record.id is None else [record.id]
                values = (found for field in fields for found in field.values(record.fields))
                yield from (record.as_text(*found) for found in values if found[1] is not None)


def _names_of_link_targets(change: Change) -> Iterator[str]:
    """The names of the files and folders that came or went, and of the files whose headings changed."""
    if any(each.links for each in change.head.settings.collections):
        for path in with_parents(change.touched or ()) - {""}:
            old, new = (
                (
                    state.link_targets.holds(path) and state.entry(path),
                    (headings := state.link_targets.headings(path)) and list(headings.outline()),
                )
                for state in (change.base, change.head)
            )
            if old != new:
                yield link_key(path)


def _units_with_new_twins(change: Change) -> list[Unit]:
    """Those at a name that a new one repeats in another letter case."""
    folders = {parent(path) for path in change.touched or () if change.base.entry(path) is None}
    paths = [path for folder in folders for path in change.head.twins_in(folder)]
    return change.head.units_at(paths) if paths else []


def _circles(change: Change, folder: Folder) -> Iterator[Folder]:
    """The owners on each circle of origins that one of a folder's new or edited memories closes."""
    seen: set[str] = set()
    for start in (memory for memory in folder.memories if not change.is_untouched(memory.path)):
        way, memory = dict[str, Folder](), start
        while memory.path not in seen:
            seen.add(memory.path)
            npc, _, name = memory.fields.get("origin", "").partition("/")
            if not (teller := World.of(change.head).npc(npc)) or not (told := teller.memory(name)):
                break
            way[memory.path], memory = teller, told
        else:
            yield from way.values() if memory.path in way else ()


def _naming(change: Change, names: Set[str], escape: str = _ESCAPE) -> list[Unit]:
    """The units that may name any of these."""
    if not names:
        return []
    # Quoting, folding and Unicode's normal forms all leave a name's longest plain stretch as it is.
    words = {max(re.split(_NOT_PLAIN, composed(name).lower()), key=len) for name in names}
    head, is_searchable = change.head, all(words) and len(words) <= _MOST_NAMES
    others = (unit.path for unit in head.file_units if unit.has_references)
    tops = {path.partition("/")[0] for path in (head.settings.world, *others)}
    paths = change.search("|".join((escape, _KELVIN, *sorted(words))), tops) if is_searchable else None
    if paths is None:
        return head.units
    found = [unit for path in paths for unit in head.units_holding(path) if unit.has_references]
    return [*found, *(folder for name in names for folder in World.of(head).namesakes(name))]


def altered_units(change: Change) -> list[Unit]:
    """The units that differ from the base's, or that it lacks."""
    head = change.head
    if change.touched is None or not change.keeps_settings:
        return head.units
    old = {unit.key for unit in change.base.file_units}
    others = (unit for unit in head.file_units if unit.key not in old or not change.is_untouched(unit.path))
    return [*change.touched_folders(head), *others]


def dependent_units(change: Change, altered: list[Unit]) -> list[Unit]:
    """The other units whose findings may rest on something that was altered."""
    if change.touched is None or not change.keeps_settings:
        return []
    known = {new.path for new in WorldChange.of(change).folders.values()}
    found = _naming(
        change, {unit.id for unit in altered if isinstance(unit, Folder) and unit.path not in known}
    )
    # A rumor that cites a newcomer no longer counts as one of another teller's, who names only its hearer.
    names = {unit.id for unit in found if isinstance(unit, Folder) and change.is_untouched(unit.path)}
    leads = [_leads_from(change, old, new) for old, new in WorldChange.of(change).folders.items()]
    names.update(*(each.names for each in leads))
    if tellers := {teller for each in leads for teller in each.ids}:
        found += (
            folder for folder in World.of(change.head).candidates if folder.id in tellers and folder.exists
        )
    found += _naming(change, names.union(_names_of_removed_files(change), _names_of_records(change)))
    in_fields = any(each.field_links for each in change.head.settings.collections)
    found += _naming(change, set(_names_of_link_targets(change)), _LINK_ESCAPE + f"|{_ESCAPE}" * in_fields)
    found += (owner for unit in altered if isinstance(unit, Folder) for owner in _circles(change, unit))
    found += finding_units(change)
    found += _units_with_new_twins(change)
    done = set(altered)
    return [unit for unit in dict.fromkeys(found) if unit not in done]
