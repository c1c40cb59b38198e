"""The units in which a house rule's `find` may give another answer after a change."""

from lorelint.changes.change import Change
from lorelint.packs.world.folders import Folder, World
from lorelint.records.units import Unit


def _alters_what_is_found(change: Change) -> bool:
    for state in (change.base, change.head):
        for folder in World.of(state).candidates:
            # A folder with no soul can still hide another town's NPC of the same id.
            if not change.is_untouched(folder.path) and not (
                change.is_untouched(folder.soul_path) and folder.soul
            ):
                return True
        named = (catalog for catalog in state.catalogs.values() if catalog.declared.name)
        if not all(change.is_untouched(path) for catalog in named for path in catalog.files):
            return True
    return False


def finding_units(change: Change) -> list[Unit]:
    """An expression can compute any id, so no search narrows them. What each one looked up does, later."""
    kinds = {rule.on for rule in change.head.settings.house_rules if "find" in (rule.require or "")}
    if not kinds or not _alters_what_is_found(change):
        return []
    folders: list[Folder] = World.of(change.head).folders if kinds & {"memory", "soul", "town"} else []
    others = (
        unit
        for unit in change.head.file_units
        if any(file.kind.is_called(kind) for file in unit.files for kind in kinds)
    )
    return [*folders, *others]
