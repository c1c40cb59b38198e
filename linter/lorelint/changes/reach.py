"""Finds the units in which a change can have added a finding, without reading the others.

A unit can only look up what its own text or path names. So it is enough to know which names lead to
something else after the change, and to search the base for them. Each reference target gives those names
in `Target.affected_names`, and each pack answers for its other lookups in `PackChange.reach`.

A lookup that is left out here lets a change pass wrongly, so tests/changes/test_reach.py lists them all.
"""

import re
from collections.abc import Set

from lorelint.changes.change import Change
from lorelint.changes.pack_change import Reach
from lorelint.documents.field_path import FieldPath
from lorelint.documents.text import composed
from lorelint.records.links import link_key
from lorelint.records.references import Records, Target, changed_records, target_of
from lorelint.records.state import State
from lorelint.records.units import Unit
from lorelint.sources.snapshot import parent, with_parents

# With `\x41`, `\u0041` or a backslash that ends a line, YAML and JSON can spell a name without its letters.
_FIELD_ESCAPE = r"\\([xuU]|[[:space:]]*$)"
# So can a link, with `%41`, `&#65;` or `\_`.
_LINK_ESCAPE = r"%(2d|3[0-9]|[4-7][0-9a-f])|&#|\\[_-]"
# Whatever is not an ASCII letter, a digit, `_` or `-`. In lower case, `İ` is an `i` with a dot after it.
_NOT_PLAIN = r"(?:i\u0307|[^a-z0-9_-])+"
# In normal form, this is the letter K.
_KELVIN = "\N{KELVIN SIGN}"
# With more words than this, a search takes longer than checking every unit.
_MOST_WORDS = 200


def altered_units(change: Change) -> list[Unit]:
    """Return the head's units that differ from the base's, or that the base lacks.

    That is all of them if the settings changed, or if the touched paths are unknown.
    """
    if change.touched is None or not change.keeps_settings:
        return change.head.units
    old_keys = {unit.key for unit in change.base.file_units}
    units = change.touched_folders(change.head)
    for unit in change.head.file_units:
        if unit.key not in old_keys or not change.is_untouched(unit.path):
            units.append(unit)
    return units


def dependent_units(change: Change, altered: list[Unit]) -> list[Unit]:
    """Return the other units whose findings may depend on something that was altered.

    There are none if the settings changed or the touched paths are unknown, since all units are then
    `altered`.
    """
    if change.touched is None or not change.keeps_settings:
        return []
    reaches = [pack.reach() for pack in change.packs]
    names = _changed_unique_values(change)
    for target in _targets(change):
        names.update(target.affected_names(change))
    units: list[Unit] = []
    for reach in reaches:
        names.update(reach.names)
        units += reach.units
    units += units_naming(change, names)
    units += _units_with_affected_links(change)
    units += _units_that_use_find(change, reaches)
    units += _units_with_new_case_clashes(change)
    already_checked = set(altered)
    return [unit for unit in dict.fromkeys(units) if unit not in already_checked]


def _targets(change: Change) -> set[Target]:
    """Return every sort of thing that a value in the project can name."""
    targets = {target_of(spec) for spec in change.head.settings.reference_specs}
    for pack in change.packs_in_use:
        targets.update(pack.reference_targets().values())
    for key, catalog in change.head.catalogs.items():
        if catalog.declared.id:
            # Even if no reference names its records, one of them can repeat another's id.
            targets.add(Records(key))
    return targets


def _changed_unique_values(change: Change) -> set[str]:
    """Return the values of the `unique` fields in the records that were added, removed or edited."""
    values = set()
    for key, catalog in change.head.catalogs.items():
        # Records that repeat a combination of fields repeat its first field too.
        fields = [FieldPath.of(names[0]) for names in catalog.declared.unique if names]
        if not fields:
            continue
        for record in changed_records(change, key):
            if record.has_unreadable_part:
                values.add("")  # It may hold any value.
            for field in fields:
                for keys, value in field.values(record.fields):
                    if value is not None:
                        values.add(record.as_text(keys, value))
    return values


def units_naming(change: Change, names: Set[str], escape: str = _FIELD_ESCAPE) -> list[Unit]:
    """Return the units that may hold any of some names. Every unit holds the empty name.

    `escape` is an extended regular expression. A file that matches it may spell a name in disguise.
    """
    if not names:
        return []
    head = change.head
    words = set(map(_longest_plain_part, names))
    if "" in words or len(words) > _MOST_WORDS:
        return head.units
    # The Kelvin sign is one more disguise: it reads as a K, but a search for `k` may miss it.
    pattern = "|".join([escape, _KELVIN, *sorted(words)])
    paths = change.history.search(pattern, _top_folders(head))
    if paths is None:
        return head.units
    units = []
    for path in paths:
        units += [unit for unit in head.units_holding(path) if unit.has_references]
    return units


def _longest_plain_part(name: str) -> str:
    """Return the longest run of ASCII letters, digits, `_` and `-` in a name, in lower case.

    Quoting, line wrapping and Unicode's normal forms leave such a run as it is, so it is safe to search for.
    """
    parts = re.split(_NOT_PLAIN, composed(name).lower())
    return max(parts, key=len)


def _top_folders(state: State) -> set[str]:
    """Return the top-level folders and files that hold the units which can have references."""
    paths = [unit.path for unit in state.folder_units]
    paths += [unit.path for unit in state.file_units if unit.has_references]
    return {path.partition("/")[0] for path in paths}


def _units_with_affected_links(change: Change) -> list[Unit]:
    """Return the units that may link to something that was added or removed, or whose headings changed."""
    collections = change.head.settings.collections
    if not any(collection.links for collection in collections):
        return []
    names = set()
    for path in with_parents(change.touched or ()) - {""}:
        if _as_link_target(change.base, path) != _as_link_target(change.head, path):
            names.add(link_key(path))
    escape = _LINK_ESCAPE
    if any(collection.field_links for collection in collections):
        escape += "|" + _FIELD_ESCAPE
    return units_naming(change, names, escape)


def _as_link_target(state: State, path: str) -> object:
    """Return all that a link can depend on at a path: what stands there, and its headings."""
    entry = None
    if state.link_targets.holds(path):
        entry = state.entry(path)
    headings = state.link_targets.headings(path)
    if headings is None:
        return entry, None
    return entry, list(headings.outline())


def _units_that_use_find(change: Change, reaches: list[Reach]) -> list[Unit]:
    """Return the units in which a house rule's `find` may give another answer.

    An expression can compute any id, so no search can narrow them down.
    """
    head = change.head
    kind_names = {rule.on for rule in head.settings.house_rules if "find" in (rule.require or "")}
    if not kind_names:
        return []
    if not any(reach.affects_find for reach in reaches) and not _touches_named_collection(change):
        return []
    # Listing the files of every folder unit is slow, and a collection's records are never among them.
    candidates = head.file_units if kind_names <= head.catalogs.keys() else head.units
    units = []
    for unit in candidates:
        for kind in {file.kind for file in unit.files}:
            if any(map(kind.is_called, kind_names)):
                units.append(unit)
    return units


def _touches_named_collection(change: Change) -> bool:
    """Return whether a change touches a file of a collection that has a name, which `find` can look in."""
    for state in (change.base, change.head):
        for catalog in state.catalogs.values():
            if catalog.declared.name and not all(map(change.is_untouched, catalog.files)):
                return True
    return False


def _units_with_new_case_clashes(change: Change) -> list[Unit]:
    """Return the units at a path that differs from a new one only in letter case."""
    folders = {parent(path) for path in change.touched or () if change.base.entry(path) is None}
    paths: list[str] = []
    for folder in folders:
        paths += change.head.twins_in(folder)
    if not paths:
        return []
    return change.head.units_at(paths)
