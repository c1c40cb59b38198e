"""A change: its base and head, both read under the base's settings, and what was renamed between them."""

from collections.abc import Callable, Iterator, Sequence, Set
from functools import cached_property
from typing import TYPE_CHECKING, Any

from lorelint.changes.amendments import Amendment, added_amendments
from lorelint.changes.guarded import files_of_collections, moved_files
from lorelint.changes.pack_change import PackChange
from lorelint.documents.text import composed
from lorelint.pack import Pack
from lorelint.records.config import Config
from lorelint.records.file_names import id_at
from lorelint.records.record import File
from lorelint.records.references import Records, Target
from lorelint.records.state import State
from lorelint.records.units import Unit
from lorelint.sources.snapshot import Entry, with_parents, within

if TYPE_CHECKING:
    from lorelint.changes.contents import Contents, Part
    from lorelint.changes.losses import Changed, Lost

Command = Callable[[str, str], str]
"""Makes a shell command for a hint, from a verb and a path.

The verb is git's `show`, `restore` or `add`, or one of lorelint's commands, such as `amend`.
For `restore` it gives an empty text if restoring would overwrite anything.
"""


def no_command(verb: str, path: str) -> str:
    """Serve as the `Command` of a change whose hints nobody reads."""
    return ""


class History:
    """What version control knows about a change, beyond its two states. This base class knows nothing."""

    other_bases: "Sequence[Change]" = ()
    """The change from each further merge base, where there are several."""

    def search(self, pattern: str, top_folders: Set[str]) -> Set[str] | None:
        """Return the base's paths whose text matches an extended regular expression, or None if unknown."""
        return None

    def earlier_versions(self, paths: Set[str]) -> Iterator[tuple[State, str]]:
        """Yield each version of these files that was published before the base, as a state and a path."""
        return iter(())

    def past_folder_renames(self, paths: Set[str]) -> Iterator[tuple[str, str]]:
        """Yield the old and new folder of each likely rename that brought these files, newest first."""
        return iter(())

    def merge_sides(self, change: "Change") -> "Iterator[Change]":
        """Yield the change from each parent of which a merge within `change` dropped an addition."""
        return iter(())

    def before_new_settings(self, change: "Change") -> "Iterator[Change]":
        """Yield the change from each commit within `change` after which the settings were edited."""
        return iter(())


NO_HISTORY = History()


class Change:
    """Two states of a project, and where each file of the first stands in the second.

    `head` is read under its own settings, and `head_under_base_settings` is the same files under the base's.
    `touched` is every path that differs, or None if that is not known.
    `amendments` takes the place of those that the change adds to the log.
    """

    def __init__(
        self,
        base: State,
        head: State,
        touched: Set[str] | None,
        command: Command = no_command,
        *,
        history: History = NO_HISTORY,
        amendments: list[Amendment] | None = None,
    ) -> None:
        self.base: State = base
        self.head: State = head
        self.touched = touched
        self.command = command
        self.history = history
        self.config: Config = head.config
        self.keeps_settings = base.config.fingerprint == head.config.fingerprint
        self.head_under_base_settings = head if self.keeps_settings else State(head.snapshot, base.config)
        self.pack_changes: dict[type, Any] = {}
        """By its class, each view that `PackChange.of` has made."""
        self._given_amendments = amendments
        self._touched_and_parents = with_parents(touched or ())

    # Packs

    @cached_property
    def packs_in_use(self) -> list[Pack]:
        """The packs that either state uses."""
        return list(dict.fromkeys([*self.base.packs, *self.head_under_base_settings.packs, *self.head.packs]))

    @cached_property
    def packs(self) -> list[PackChange]:
        """Each pack's view of this change."""
        views = [pack.change(self) for pack in self.packs_in_use]
        return [view for view in views if view is not None]

    # What is touched

    def is_untouched(self, path: str) -> bool:
        """Return whether a file or folder is known to be the same in both states."""
        return self.touched is not None and path not in self._touched_and_parents

    def is_guarded(self, path: str) -> bool:
        """Return whether history rules apply at a path: they do unless the base's settings exclude it."""
        return not self.base.config.excludes(path)

    def in_scope(self, outcomes: "list[Lost | Changed]") -> "list[Lost | Changed]":
        """Return the part of a comparison that this change answers for, which is usually all of it."""
        return outcomes

    def parts_in_scope(self, old: "Contents", missing: "list[Part]") -> "list[Part]":
        """Return those of a file's missing parts that this change answers for, which is usually all."""
        return missing

    def touched_folders(self, state: State) -> list[Unit]:
        """Return a state's units that are each a whole folder, and that this change touches."""
        return [unit for unit in state.folder_units if not self.is_untouched(unit.path) and unit.exists]

    @cached_property
    def unit_pairs(self) -> dict[Unit, Unit]:
        """For each touched folder unit of the base, the head's. That has no files if the folder is gone."""
        pairs: dict[Unit, Unit] = {}
        for pack in self.packs:
            pairs.update(pack.unit_pairs())
        return pairs

    @cached_property
    def old_collection_files(self) -> list[File]:
        """The base's touched files that belong to a collection."""
        return [file for file in files_of_collections(self.base) if not self.is_untouched(file.path)]

    @cached_property
    def new_collection_files(self) -> list[File]:
        """The head's touched files that belong to a collection."""
        return [
            file
            for file in files_of_collections(self.head_under_base_settings)
            if not self.is_untouched(file.path)
        ]

    # Amendments and the renames that they record

    @cached_property
    def amendments(self) -> list[Amendment]:
        """The valid amendments that this change adds to the log."""
        if self._given_amendments is not None:
            return self._given_amendments
        logs = (*self.base.amendment_logs, *self.head.amendment_logs)
        if all(self.is_untouched(log) for log in logs):
            return []
        return added_amendments(self.base, self.head_under_base_settings, logs)

    def with_amendments(self, amendments: list[Amendment]) -> "Change":
        """Return the same change, as if it added just these amendments."""
        return Change(
            self.base, self.head, self.touched, self.command, history=self.history, amendments=amendments
        )

    def with_inferred_renames(self, files_too: bool = True) -> "Change":
        """Return the same change, as if `lorelint rename` had recorded the renames that were made by hand."""
        change = self._with_renames([pair for pack in self.packs for pair in pack.inferred_folder_renames()])
        if not files_too:
            return change
        # A file can only be recognized once its folder has been.
        return change._with_renames([pair for pack in change.packs for pair in pack.inferred_file_renames()])

    def _with_renames(self, renames: list[tuple[str, str]]) -> "Change":
        if not renames:
            return self
        inferred = [Amendment(old, "", new, None, [], is_inferred=True) for old, new in renames]
        return self.with_amendments([*self.amendments, *inferred])

    def _is_valid_rename(self, old_path: str, new_path: str) -> bool:
        """Return whether `lorelint rename` could have recorded a rename. Any other is ignored."""
        if any(pack.is_valid_rename(old_path, new_path) for pack in self.packs):
            return True
        if any(pack.reserves(old_path) for pack in self.packs):
            return False
        return bool(self.base.settings.collections) and self.base.entry(old_path) is not Entry.FOLDER

    @cached_property
    def _renames(self) -> list[tuple[str, str]]:
        """The old and new path of each valid rename, oldest first."""
        renames = []
        for amendment in self.amendments:
            if not amendment.to:
                continue
            old_path = amendment.path.rstrip("/")
            new_path = amendment.to.rstrip("/")
            if amendment.is_inferred or self._is_valid_rename(old_path, new_path):
                renames.append((old_path, composed(new_path)))
        return renames

    def moved(self, path: str) -> str:
        """Return a path after the recorded renames, whether or not the head has anything there."""
        for old_path, new_path in self._renames:
            path = composed(path)
            if within(path, old_path):
                path = new_path + path[len(old_path) :]
        return path

    # Where each file stands

    @cached_property
    def collection_moves(self) -> dict[str, str]:
        """By its old path, the new path of each collection's file that was moved."""
        return moved_files(
            self.old_collection_files,
            self.new_collection_files,
            self.base,
            self.head_under_base_settings,
            self.moved,
        )

    @cached_property
    def _collection_origins(self) -> dict[str, str]:
        return {new_path: old_path for old_path, new_path in self.collection_moves.items()}

    def path_in_head(self, path: str) -> str:
        """Return the head's path for a file of the base. A file that is gone keeps its place."""
        for pack in self.packs:
            new_path = pack.path_in_head(path)
            if new_path is not None:
                return new_path
        return self.collection_moves.get(path, path)

    def path_in_base(self, path: str) -> str | None:
        """Return the base's path that a file of the head was kept, moved or split off from, if any."""
        if path in self._collection_origins:
            return self._collection_origins[path]
        for pack in self.packs:
            if pack.traces(path):
                return pack.path_in_base(path)
        if self.base.entry(path):
            return path
        return None

    @cached_property
    def record_ids(self) -> dict[tuple[str, str], str]:
        """By collection and old path, the id that a record takes from its file's recorded rename."""
        new_ids = {}
        for file in self.old_collection_files:
            new_path = self.collection_moves.get(file.path)
            if file.kind.holds_many or new_path is None or composed(new_path) != self.moved(file.path):
                continue
            new_id = id_at(self.base.read(file), new_path)
            if new_id:
                new_ids[file.kind.key, file.path] = new_id
        return new_ids

    def values_after_renames(self, target: Target, value: str, source: str) -> list[str]:
        """Return each value that a reference in the base's file `source` may have after the renames.

        The first names what the reference named before. A pack may allow others.
        """
        target = target.narrowed(value, self.base)
        old_path = target.path_of(value, source, self.base)
        if old_path is None:
            return [value]
        if isinstance(target, Records) and (target.collection, old_path) in self.record_ids:
            return [self.record_ids[target.collection, old_path]]
        values = [moved_value(target, value, old_path, self.path_in_head(old_path))]
        for pack in self.packs:
            values += pack.other_values(target, value, old_path)
        return values


def moved_value(target: Target, value: str, old_path: str, new_path: str) -> str:
    """Return what a reference reads as once the file that it names has moved to `new_path`."""
    if new_path == old_path:
        return value
    return composed(target.value_of(new_path, value) or value)
