"""A change: the base and what follows it, both under the base's settings, and what was renamed between."""

from collections.abc import Callable, Iterator, Set
from functools import cached_property
from typing import TYPE_CHECKING, Any

from lorelint.changes import amendments
from lorelint.changes.guarded import collected, moves
from lorelint.documents.text import composed
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.history.change import WorldChange
from lorelint.packs.world.references import EventTarget, Npc
from lorelint.records.config import Config
from lorelint.records.file_names import id_at
from lorelint.records.record import File
from lorelint.records.references import Records, Target
from lorelint.records.state import State
from lorelint.records.units import Unit
from lorelint.sources.snapshot import Entry, base_name, parent, with_parents, within

if TYPE_CHECKING:
    from lorelint.changes.losses import Changed, Lost


class Change:
    """`head` is the new state under its own settings. `touched` is every path that differs, if known.

    `command` makes a command, for a hint, from a verb (`show`, `restore`, `add`, `amend`) and a path.
    For `restore` it gives none if that would overwrite anything.
    """

    def __init__(
        self, base: State, head: State, touched: Set[str] | None, command: Callable[[str, str], str]
    ) -> None:
        self.base: State = base
        self.head: State = head
        self.command = command
        self.config: Config = head.config
        self.keeps_settings = base.config.fingerprint == head.config.fingerprint
        self.head_as_base = head if self.keeps_settings else State(head.snapshot, base.config)
        self.touched = touched
        self.search: Callable[[str, Set[str]], Set[str] | None] = lambda *_: None
        """If known, the base's files that match an extended regular expression, as `Checkout.search` does."""
        self.past: Callable[[Set[str]], Iterator[tuple[State, str]]] = lambda _: iter(())
        """The versions of some files that were published before the base, each as a state and a path."""
        self.past_folder_renames: Callable[[Set[str]], Iterator[tuple[str, str]]] = lambda _: iter(())
        """Given some souls' paths, the old and new folders of what may have been renamings, newest first."""
        self.other_bases: list[Change] = []
        """The change from each further merge base, where there are several."""
        self.merge_sides: Callable[[], Iterator[Change]] = lambda: iter(())
        """The changes from each parent of which a merge within this change dropped an addition."""
        self.before_new_settings: Callable[[], Iterator[Change]] = lambda: iter(())
        """The changes from each commit since the base that a change to the settings followed."""
        self._around = with_parents(touched or ())
        self.pack_changes: dict[type, Any] = {}
        """What `PackChange.of` has made."""

    def is_untouched(self, path: str) -> bool:
        """Whether a file or folder is known to be as it was."""
        return self.touched is not None and path not in self._around

    def in_scope(self, outcomes: "list[Lost | Changed]") -> "list[Lost | Changed]":
        """Return the part of a comparison that this change answers for, which is usually all of it."""
        return outcomes

    def is_guarded(self, path: str) -> bool:
        return not self.base.config.excludes(path)

    @cached_property
    def amendments(self) -> list[amendments.Amendment]:
        logs = (*self.base.amendment_logs, *self.head.amendment_logs)
        return (
            [] if all(map(self.is_untouched, logs)) else amendments.added(self.base, self.head_as_base, logs)
        )

    def _may_be_collected(self, path: str) -> bool:
        folder = World.of(self.base).folder_of(path)
        is_own = folder is not None and path in (folder.path, folder.soul_path, folder.memory_folder)
        return (
            bool(self.base.settings.collections) and not is_own and self.base.entry(path) is not Entry.FOLDER
        )

    @cached_property
    def _renamings(self) -> list[tuple[str, str]]:
        def is_npc_folder(path: str) -> bool:
            return (
                base_name(parent(path)) == "npcs" and parent(parent(parent(path))) == self.base.settings.world
            )

        def is_one(old: str, new: str) -> bool:
            is_memory = base_name(parent(old)) == "memories" and parent(old) == parent(new)
            is_collected = self._may_be_collected(old)
            return is_memory or is_collected or (is_npc_folder(old) and is_npc_folder(new))

        rows = ((each.path.rstrip("/"), each.to.rstrip("/"), each) for each in self.amendments if each.to)
        return [(old, composed(new)) for old, new, each in rows if each.is_inferred or is_one(old, new)]

    def moved(self, path: str) -> str:
        """A path after the recorded renamings."""
        for old, new in self._renamings:
            if within(path := composed(path), old):
                path = new + path[len(old) :]
        return path

    def touched_folders(self, state: State) -> list[Unit]:
        return [unit for unit in state.folder_units if not self.is_untouched(unit.path) and unit.exists]

    def path_now(self, path: str) -> str:
        """Where a file of the base stands in the change."""
        folder = World.of(self.base).folder_of(path)
        if folder is None or folder not in WorldChange.of(self).folders:
            return self._moves.get(path, path)
        inside = WorldChange.of(self).folders[folder].path + path[len(folder.path) :]
        return WorldChange.of(self).matching(folder).paths.get(path) or self._moves.get(path, inside)

    @cached_property
    def collected(self) -> tuple[list[File], list[File]]:
        """The collections' touched files, before and after."""
        olds, news = (
            [file for file in collected(state) if not self.is_untouched(file.path)]
            for state in (self.base, self.head_as_base)
        )
        return olds, news

    @cached_property
    def _moves(self) -> dict[str, str]:
        return moves(*self.collected, self.base, self.head_as_base, self.moved)

    @cached_property
    def record_ids(self) -> dict[tuple[str, str], str]:
        """By collection and old path, the id that a record takes from its file's recorded renaming."""
        files = (file for file in self.collected[0] if not file.kind.holds_many)
        renamed = ((file, self._moves[file.path]) for file in files if file.path in self._moves)
        return {
            (file.kind.key, file.path): new_id
            for file, path in renamed
            if composed(path) == self.moved(file.path) and (new_id := id_at(self.base.read(file), path))
        }

    @cached_property
    def _origins(self) -> dict[str, str]:
        return {new: old for old, new in self._moves.items()}

    @cached_property
    def _by_new_path(self) -> dict[str, Folder]:
        return {new.path: old for old, new in WorldChange.of(self).folders.items()}

    def path_before(self, path: str) -> str | None:
        """What a path of the change was renamed or split off from, or else itself if the base has it."""
        if path in self._origins:
            return self._origins[path]
        new = World.of(self.head_as_base).folder_of(path)
        if new and (old := self._by_new_path.get(new.path)):
            if source := WorldChange.of(self).matching(old).sources.get(path):
                return source.path
            path = old.path + path[len(new.path) :]
            return path if path == old.soul_path or self.base.entry(path) else None
        return path if self.base.entry(path) else None

    def values_now(self, target: Target, value: str, source: str) -> list[str]:
        """What a reference in the base's file `source` may read as, once it has followed the renamings.

        After its target's own name come those of the memories that were split off from it.
        """
        if (path := target.path_of(value, source, self.base)) is None:
            return [value]
        if isinstance(target, Records) and (new_id := self.record_ids.get((target.collection, path))):
            return [new_id]
        paths, owner = [self.path_now(path)], World.of(self.base).folder_of(path)
        if isinstance(target, EventTarget) and owner and owner in WorldChange.of(self).folders:
            split = (
                heirs for old, heirs in WorldChange.of(self).matching(owner).heirs.items() if old.path == path
            )
            paths += (heir.new.path for heirs in split for heir in heirs if heir.new)
        values = [value if now == path else composed(target.value_of(now, value) or value) for now in paths]
        return (
            [*values, WorldChange.of(self).new_ids.get(value, value)] if isinstance(target, Npc) else values
        )

    def file_units(self) -> Iterator[Unit]:
        """The base's touched units that are not an NPC or a town."""
        return (unit for unit in self.base.file_units if not self.is_untouched(unit.path))
