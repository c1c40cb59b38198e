"""Tells what a change does to an NPC or a town: their life's events as highlights, and the rest as an arc."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal

from lorelint.changes.change import Change
from lorelint.changes.losses import Changed, ItemLost, Loss, Lost
from lorelint.changes.matcher import Key, match
from lorelint.changes.policies import policy_of
from lorelint.changes.story import TEXT, FieldEdit, Highlight, RecordEdit
from lorelint.changes.story.fields import field_edits, is_unreadable, json_value, one_line
from lorelint.changes.story.narrator import FileChanges, Narrator
from lorelint.changes.versions import Versions, read_leniently
from lorelint.documents.values import value_at
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.history.change import WorldChange
from lorelint.packs.world.history.matching import parts_of
from lorelint.packs.world.references import EVENT
from lorelint.packs.world.souls.fields import DRIFT_LISTS
from lorelint.packs.world.story.arcs import Arc, Drift, NewMemory, as_number
from lorelint.records.record import File, Record
from lorelint.regex import regex

Fields = dict[str, Any]

_IDENTITY_FIELDS = ("name", "age", "occupation", "home", "faction")
_LIFE_FIELDS = ("id", "alive", "died", "last_simulated", "generated")
_FIELDS_TOLD_APART = {*_IDENTITY_FIELDS, *_LIFE_FIELDS, *DRIFT_LISTS, "core", "lived", "traits"}
_DRIFT_KINDS: dict[str, Literal["wound", "growth"]] = {"wounds": "wound", "growth": "growth"}
# A line that only frames a soul's fields: a mark of front matter, a fence, or the heading Core or Lived.
_FRAME_LINE = regex(r"(?m)^(?:---|```|~~~|#+ (?:Core|Lived)\b).*")


def narrators(change: Change, files: FileChanges) -> list[Narrator]:
    """Return a narrator for each NPC and town that has some of these files."""
    pairs = list(WorldChange.of(change).folders.items())
    for new in WorldChange.of(change).new_folders:
        # A new NPC is compared with an empty folder.
        pairs.append((Folder(change.base, new.path, new.is_town, files=[]), new))
    files_by_new_path = {new.path: FileChanges() for _, new in pairs}
    files_by_old_path = {old.path: files_by_new_path[new.path] for old, new in pairs}
    for lost in files.lost:
        if isinstance(lost.unit, Folder):
            files_by_old_path[lost.unit.path].lost.append(lost)
    for changed in files.changed:
        if isinstance(changed.unit, Folder):
            files_by_old_path[changed.unit.path].changed.append(changed)
    for added in files.added:
        folder = World.of(change.head_under_base_settings).folder_of(added.path)
        if folder and folder.path in files_by_new_path and not added.kind.collection:
            files_by_new_path[folder.path].added.append(added)
    folder_narrators: list[Narrator] = []
    for old, new in pairs:
        own_files = files_by_new_path[new.path]
        if own_files.files():
            folder_narrators.append(FolderNarrator(change, own_files, old, new))
    return folder_narrators


class FolderNarrator(Narrator):
    """Tells of the files of one NPC or town, whose folder was `old` and is `new`."""

    def __init__(self, change: Change, files: FileChanges, old: Folder, new: Folder) -> None:
        super().__init__(change, files)
        self.folder = new.path
        self._old = old
        self._new = new

    # Where the general telling differs

    def highlight(self, kind: str, file: File) -> Highlight:
        return Highlight(kind, file.path, self._name, file.kind.name)

    @cached_property
    def moves(self) -> dict[File, File]:
        """Empty, since renames were inferred already, and rumors of two events may be the same bytes."""
        return {}

    def lost_file_highlights(self, lost: Lost) -> Iterator[Highlight]:
        deleted = self.highlight("deleted", lost.old)
        if lost.old.kind.name == "memory":
            memory = parts_of(read_leniently(self.change.base, lost.old), self._old)[0]
            deleted = deleted._replace(before=one_line(memory.prose))
        yield deleted

    def is_unreadable_file(self, record: Record) -> bool:
        return _is_unreadable(record)

    def is_renamed(self, changed: Changed) -> bool:
        """Return whether a file has a new path within the folder. The folder's own rename is told once."""
        return changed.old.path[len(self._old.path) :] != changed.new.path[len(self._new.path) :]

    def rewrite(self, file: File, loss: Loss) -> Highlight | None:
        """Return the highlight for a loss, or None if the lines on life, wounds and growth tell of it."""
        rewrite = super().rewrite(file, loss)
        if rewrite and rewrite.what == "soul":
            is_told_as_life = isinstance(loss, ItemLost) or rewrite.field in ("alive", "last_simulated")
            if is_told_as_life:
                return None
        return rewrite

    def highlights(self) -> Iterator[Highlight]:
        yield from super().highlights()
        if self._old.path != self._new.path:
            renamed = self._soul_highlight("renamed")
            yield renamed._replace(path=self._new.path, before=self._old.path, after=self._new.path)
        yield from self._life_highlights()
        drift_highlights, _ = self._drift_changes
        yield from drift_highlights

    def record_edits(self) -> Iterator[RecordEdit]:
        """Yield none, since the arc tells of them."""
        yield from ()

    def arcs(self) -> list[Arc]:
        _, new_drifts = self._drift_changes
        arc = Arc(
            name=self._name,
            path=self._new.path,
            traits=self._readable(_trait_edits(self._old_real_soul, self._new_soul)),
            drifts=new_drifts,
            fields=self._readable(_other_edits(self._old_real_soul, self._new_soul)) + self._notes_edits(),
            memories=sorted(self._new_memories(), key=lambda memory: -(memory.weight or 0)),
            faded=self._memories_that("faded"),
            returned=self._memories_that("returned"),
            edited=self._memories_that("edited"),
        )
        return [] if arc.is_empty() else [arc]

    # The soul's two versions

    def _soul_fields(self, folder: Folder) -> Fields:
        """Return all the fields that can be read of a folder's soul."""
        for file in folder.files:
            if file.path == folder.soul_path:
                policy = policy_of(file.kind, self.change, self._old, self._new)
                soul = policy.parts(read_leniently(folder.state, file))[0]
                return _mapping_at(soul.data)
        return {}

    @cached_property
    def _old_soul(self) -> Fields:
        return self._soul_fields(self._old)

    @cached_property
    def _new_soul(self) -> Fields:
        return self._soul_fields(self._new)

    @property
    def _old_real_soul(self) -> Fields:
        """The old soul's fields, or none if it was a placeholder, whose values were never the NPC's own."""
        if _is_placeholder(self._old_soul):
            return {}
        return self._old_soul

    @cached_property
    def _soul_versions(self) -> Versions | None:
        """The soul's old and new record, if its text has changed."""
        for changed in self.files.changed:
            if changed.new.path == self._new.soul_path:
                return changed.versions
        return None

    @cached_property
    def _name(self) -> str:
        """What the story calls the NPC or the town. Without a `name`, that is its id."""
        name = one_line(self._new_soul.get("name")) or one_line(self._old_soul.get("name")) or self._new.id
        if not self._new.is_town:
            return name
        if name == "town":
            return "The town"
        return f"The town of {name}"

    def _soul_highlight(self, kind: str) -> Highlight:
        what = "town" if self._new.is_town else "soul"
        return Highlight(kind, self._new.soul_path, self._name, what)

    def _readable(self, edits: list[FieldEdit]) -> list[FieldEdit]:
        """Leave out the fields that seem to have come or gone only because a version is unreadable."""
        versions = self._soul_versions
        if versions and _is_unreadable(versions.old):
            edits = [edit for edit in edits if edit.before is not None]
        if versions and _is_unreadable(versions.new):
            edits = [edit for edit in edits if edit.after is not None]
        return edits

    def _notes_edits(self) -> list[FieldEdit]:
        """Return the edit of the prose around the soul's fields, if there is one."""
        versions = self._soul_versions
        if (
            not self._old_real_soul
            or not versions
            or _is_unreadable(versions.old)
            or _is_unreadable(versions.new)
        ):
            return []
        old_notes = _notes(versions.old)
        new_notes = _notes(versions.new)
        if old_notes == new_notes:
            return []
        return [FieldEdit(TEXT, old_notes, new_notes)]

    # Life: arrival, death, identity and time

    def _life_highlights(self) -> Iterator[Highlight]:
        """Yield an NPC's arrival, or else their death or return and each change to who they are."""
        old = self._old_soul
        new = self._new_soul
        if any(file.path == self._new.soul_path for file in self.files.added):
            yield self._introduction("arrived")
            return
        if _is_placeholder(old) and new and not _is_placeholder(new):
            yield self._introduction("written")
            return
        names = [*_IDENTITY_FIELDS, "last_simulated"]
        # When the folder is renamed, the new id is told as that rename.
        if self._old.id == self._new.id:
            names.append("id")
        if old and old.get("alive") is not False and new.get("alive") is False:
            yield self._soul_highlight("died")._replace(after=one_line(new.get("died")))
        elif old.get("alive") is False and new.get("alive") is True:
            yield self._soul_highlight("returned")
        else:
            # These may change with no death, as with `alive: no`, which is text.
            names += ["alive", "died"]
        if old and new:
            old_values = {name: old.get(name) for name in names}
            new_values = {name: new.get(name) for name in names}
            for edit in self._readable(field_edits(old_values, new_values)):
                yield self._identity_highlight(edit)

    def _introduction(self, kind: str) -> Highlight:
        """Return a highlight that says who a new NPC is."""
        soul = self._new_soul
        facts = {name: json_value(soul[name]) for name in (*_IDENTITY_FIELDS, "alive") if name in soul}
        introduction = self._soul_highlight(kind)._replace(after=facts)
        if _is_placeholder(soul):
            return introduction._replace(detail="placeholder")
        return introduction

    def _identity_highlight(self, edit: FieldEdit) -> Highlight:
        """Return a changed field as a highlight.

        For `last_simulated`, its `detail` is the time between the two dates: `P1Y2M` is a year and two
        months.
        """
        highlight = self._soul_highlight("identity")._replace(**edit._asdict())
        head = self.change.head
        dates = sorted([str(edit.before), str(edit.after)])
        if edit.field != "last_simulated" or not all(head.is_date(date) for date in dates):
            return highlight
        calendar = head.settings.calendar
        years, months = divmod(calendar.steps(*dates), len(calendar.months))
        return highlight._replace(kind="time", detail=f"P{years}Y{months}M")

    # Wounds and growth

    @cached_property
    def _drift_changes(self) -> tuple[list[Highlight], list[Drift]]:
        """The highlights for the wounds and growth that are gone or altered, and those that are new."""
        old = Counter(self._with_memory_renamed(drift) for drift in _drifts(self._old_real_soul))
        new = Counter(_drifts(self._new_soul))
        added = list((new - old).elements())
        # With `lived` missing or unreadable, every entry would seem to be deleted.
        if not _mapping_at(self._new_soul, "lived"):
            return [], added
        matches = match((old - new).elements(), added, [Key(accepts=_is_altered)])
        highlights = []
        for gone in matches.removed:
            deleted = self._soul_highlight("deleted")
            highlights.append(deleted._replace(what=gone.kind, field=gone.trait, before=gone.memory))
        for original, altered in matches.pairs:
            for edit in field_edits(original._asdict(), altered._asdict()):
                rewritten = self._soul_highlight("rewritten")._replace(**edit._asdict())
                highlights.append(rewritten._replace(field=f"a {original.kind}'s {edit.field}"))
        return highlights, matches.added

    def _with_memory_renamed(self, drift: Drift) -> Drift:
        """Return an old drift with the name that its memory has after the change."""
        new_names = self.change.values_after_renames(EVENT, drift.memory, self._old.soul_path)
        return drift._replace(memory=new_names[0])

    # Memories

    def _new_memories(self) -> Iterator[NewMemory]:
        for file in self.files.added:
            if file.kind.name != "memory":
                continue
            for memory in parts_of(read_leniently(self._new.state, file), self._new):
                fields = _mapping_at(memory.data)
                yield NewMemory(
                    path=file.path,
                    date=one_line(fields.get("date")),
                    weight=as_number(fields.get("weight")),
                    is_rumor=fields.get("type") == "rumor",
                    text=one_line(memory.prose) or "",
                )

    def _memories_that(self, outcome: str) -> list[str]:
        """Return the paths of the memories that have one outcome, as `_memory_outcome` names it."""
        return [changed.new.path for changed in self.files.changed if _memory_outcome(changed) == outcome]


def _is_unreadable(record: Record) -> bool:
    """Return whether any part of a file could not be parsed, which for a soul includes its blocks."""
    return is_unreadable(record) or record.has_fault("broken-soul")


def _memory_outcome(changed: Changed) -> Literal["faded", "returned", "edited"] | None:
    """Return whether a memory faded, returned, or was edited with no loss. Any other file gives None."""
    versions = changed.versions
    if not versions or changed.old.kind.name != "memory":
        return None
    was_faded = _mapping_at(versions.old.data).get("faded") is True
    is_faded = _mapping_at(versions.new.data).get("faded") is True
    # In a file that can no longer be read, `faded` only seems to have gone.
    is_ruined = _is_unreadable(versions.new) and bool(changed.losses)
    if was_faded != is_faded and not is_ruined:
        return "faded" if is_faded else "returned"
    if changed.losses:
        return None
    return "edited"


def _mapping_at(data: object, *keys: str) -> Fields:
    """Return the mapping at a key path, or an empty one if anything else is there."""
    value = value_at(data, keys)
    if isinstance(value, dict):
        return value
    return {}


def _is_placeholder(soul: Fields) -> bool:
    return soul.get("generated") is True


def _drifts(soul: Fields) -> Iterator[Drift]:
    """Yield a soul's wounds and growth, with whatever can be read of each."""
    for list_name, kind in _DRIFT_KINDS.items():
        entries = _mapping_at(soul, "lived").get(list_name)
        if not isinstance(entries, list):
            continue
        for entry in entries:
            fields = _mapping_at(entry)
            yield Drift(
                kind=kind,
                memory=one_line(fields.get("event_ref")) or "",
                trait=one_line(fields.get("trait_affected")),
                amount=as_number(fields.get("drift_amount")),
                effect=one_line(fields.get("effect")),
            )


def _is_altered(old: Drift, new: Drift) -> bool:
    """Return whether a wound or growth is an old one edited: its memory is the same, or all else is."""
    return new.kind == old.kind and (new.memory == old.memory or new._replace(memory=old.memory) == old)


def _trait_edits(old: Fields, new: Fields) -> list[FieldEdit]:
    """Return the traits whose `current` value differs. A soul that had no traits has moved none."""
    old_traits = _mapping_at(old, "lived", "traits")
    if not old_traits:
        return []
    edits = []
    for name, trait in _mapping_at(new, "lived", "traits").items():
        before = json_value(_mapping_at(old_traits.get(name)).get("current"))
        after = json_value(_mapping_at(trait).get("current"))
        if before != after:
            edits.append(FieldEdit(name, before, after))
    return edits


def _other_edits(old: Fields, new: Fields) -> list[FieldEdit]:
    """Return the edits, at the top of a soul and under `lived`, that nothing else tells of."""
    edits = []
    for keys in ((), ("lived",)):
        old_fields = _mapping_at(old, *keys)
        new_fields = _mapping_at(new, *keys)
        if old_fields and new_fields:
            edits += field_edits(_other_fields(old_fields), _other_fields(new_fields))
    return edits


def _other_fields(fields: Fields) -> Fields:
    """Return the fields that no highlight, trait, wound or growth tells of."""
    return {name: value for name, value in fields.items() if name not in _FIELDS_TOLD_APART}


def _notes(soul: Record) -> str | None:
    """Return the prose around a soul's fields, on one line."""
    pieces = []
    start = 0
    for region in soul.regions:
        pieces.append(soul.text[start : region.start])
        start = region.end
    pieces.append(soul.text[start:])
    return one_line(_FRAME_LINE.sub("", "\n".join(pieces)))
