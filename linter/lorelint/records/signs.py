"""Tells which packs a project uses, from its files and its settings, without loading any."""

import glob
from collections.abc import Iterable

from lorelint import packs
from lorelint.pack import Pack
from lorelint.packs import PackEntry
from lorelint.records import globs
from lorelint.settings import Settings
from lorelint.sources.snapshot import Snapshot, join


def _may_match(snapshot: Snapshot, patterns: Iterable[str]) -> bool:
    """Return whether a file matches a pattern, or a link or an unreadable folder may hide one that does."""
    return any(any(globs.find(snapshot, pattern)) for pattern in patterns)


def _has_world_files_of(entry: PackEntry, snapshot: Snapshot, settings: Settings) -> bool:
    """Return whether the world folder holds any of one pack's files."""
    if not settings.allows_world:
        return False
    folder = glob.escape(settings.world)
    return _may_match(snapshot, [join(folder, pattern) for pattern in entry.world_patterns])


def has_world_files(snapshot: Snapshot, settings: Settings) -> bool:
    """Return whether the world folder holds any pack's files. Empty folders do not count."""
    return any(_has_world_files_of(entry, snapshot, settings) for entry in packs.ENTRIES)


def _is_named(entry: PackEntry, settings: Settings) -> bool:
    """Return whether the settings include one of a pack's own, or name one of its kinds or targets."""
    if entry.name in settings.pack_settings:
        return True
    if entry.world_patterns and settings.names_world:
        return True
    kinds = [*settings.schemas, *settings.references]
    targets = [spec.to for spec in settings.reference_specs]
    collection_names = {collection.name for collection in settings.collections}
    for rule in settings.house_rules:
        if rule.on not in collection_names:
            kinds.append(rule.on)
        targets += rule.searched_kinds
    own_targets = (*entry.targets, *entry.yielding_targets.values())
    return any(kind in entry.kinds for kind in kinds) or any(target in own_targets for target in targets)


def packs_in_use(snapshot: Snapshot, settings: Settings) -> tuple[Pack, ...]:
    """Load and return the packs whose files or settings a project has."""
    used = []
    for entry in packs.ENTRIES:
        if (
            _is_named(entry, settings)
            or _has_world_files_of(entry, snapshot, settings)
            or _may_match(snapshot, entry.root_patterns)
        ):
            used.append(packs.load(entry.name))
    return tuple(used)
