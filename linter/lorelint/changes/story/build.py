"""Makes the story of a change out of its comparison."""

import tomllib
from collections.abc import Iterable, Iterator
from typing import Any, get_args

from lorelint.changes.change import Change
from lorelint.changes.comparison import Comparison
from lorelint.changes.losses import Changed, Lost
from lorelint.changes.story import Arc, Highlight, HighlightKind, RecordEdit, Story
from lorelint.changes.story.fields import field_edits, number
from lorelint.changes.story.records import tell_records
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.history.change import WorldChange
from lorelint.packs.world.story.arcs import Owner
from lorelint.records.config import Config
from lorelint.records.record import File
from lorelint.records.state import State
from lorelint.settings import OWN_FILE, SHARED_FILE, Settings

_ORDER = get_args(HighlightKind)


def _table(settings: Settings) -> dict[str, Any]:
    """The settings as they were typed, with each collection under its name or its files."""
    table = tomllib.loads(settings.text)
    table = table["tool"]["lorelint"] if settings.file == SHARED_FILE else table
    typed = zip(settings.collections, table.pop("collections", ()), strict=True)
    named = {f"collection {each.name or each.files[0]}": keys for each, keys in typed}
    return {"rules": {}, "fade": {}} | table | named


def changed_settings(was: Config, now: Config) -> Iterator[Highlight]:
    """Yield each setting and schema that differs."""
    path = now.settings.file or was.settings.file or OWN_FILE
    for field, before, after in field_edits(_table(was.settings), _table(now.settings)):
        yield Highlight("setting", path, what="setting", field=field, before=before, after=after)
    for path, schema in now.schemas.own.items():
        if path in was.schemas.own and was.schemas.own[path].text != schema.text:
            yield Highlight("setting", path, what="schema")


def _parts(change: Change, told: set[str]) -> Iterator[Highlight | Arc | RecordEdit]:
    """All that happened to the files that are not yet `told`, which then are."""

    def is_fresh(path: str) -> bool:
        is_told = path in told
        told.add(path)
        return not is_told

    comparison = Comparison(change, everything=True)
    pairs = [*WorldChange.of(change).folders.items()]
    pairs += (
        (Folder(change.base, new.path, new.is_town, files=[]), new)
        for new in WorldChange.of(change).new_folders
    )
    owners = {after.path: Owner(change, before, after) for before, after in pairs}
    by_old_path = {owner.before.path: owner for owner in owners.values()}
    lost, changed, added = list[Lost](), list[Changed](), list[File]()
    # A file that two collections have is told once, as the one that guards it.
    for gone in sorted(comparison.lost(), key=lambda each: not each.old.kind.append_only):
        if is_fresh(gone.old.path):
            (by_old_path[gone.unit.path].lost if isinstance(gone.unit, Folder) else lost).append(gone)
    for file in sorted(comparison.changed(), key=lambda each: not each.old.kind.append_only):
        if is_fresh(file.new.path):
            (by_old_path[file.unit.path].changed if isinstance(file.unit, Folder) else changed).append(file)
    for new in comparison.added():
        if is_fresh(new.path):
            folder = None if new.kind.collection else World.of(change.head_as_base).folder_of(new.path)
            (owners[folder.path].added if folder and folder.path in owners else added).append(new)
    for path, owner in owners.items():
        if (owner.lost or owner.changed or owner.added) and is_fresh(path):
            highlights, arc = owner.tell()
            yield from highlights
            if any(arc[2:]):  # It has more than a name and a path.
                yield arc
    yield from tell_records(change, lost, changed, added)


def _importance(arc: Arc) -> tuple[float, int]:
    """The heaviest new memory, and more for each change to the soul and for how far its traits went."""
    heaviest = arc.memories[0].weight or 0 if arc.memories else 0
    moves = max(len(arc.drifts), len(arc.traits))
    distance = sum(abs((number(after) or 0) - (number(before) or 0)) for _, before, after in arc.traits)
    return heaviest + min(moves, 3) / 2 + distance * 2 + bool(arc.fields) * 0.6, len(arc.memories)


def story_of(
    change: Change, base: str | None, extra: Iterable[Highlight] = (), as_stored: Change | None = None
) -> Story:
    """Tell a change from the commit `base`, with some `extra` highlights among its own.

    `as_stored` is the same change under earlier settings, which tell of the files that only they name.
    """
    change = change.with_inferred_renames()
    told: set[str] = set()
    parts = [*_parts(change, told), *extra]
    if as_stored:
        parts += _parts(as_stored.with_inferred_renames(), told)
    if not change.keeps_settings:
        # The base's settings say nothing of a world or a collection that this change declares.
        then = State(change.base.snapshot, change.config)
        parts += _parts(
            Change(then, change.head, change.touched, change.command).with_inferred_renames(), told
        )
        parts += changed_settings(change.base.config, change.config)
    parts += (
        Highlight("amended", each.path, detail=each.reason) for each in change.amendments if not each.to
    )
    by_hand = {each.to for each in change.amendments if each.is_inferred}
    highlights = [
        part._replace(detail="unrecorded") if part.kind == "renamed" and part.path in by_hand else part
        for part in parts
        if isinstance(part, Highlight)
    ]
    return Story(
        base,
        sorted(highlights, key=lambda each: _ORDER.index(each.kind)),
        sorted((part for part in parts if isinstance(part, Arc)), key=_importance, reverse=True),
        [part for part in parts if isinstance(part, RecordEdit)],
    )
