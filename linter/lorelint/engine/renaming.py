"""Renames memories and NPCs in a workspace, and carries every reference along."""

from collections.abc import Iterator
from functools import cached_property

from lorelint.engine.workspace import Workspace
from lorelint.lore.prose import composed
from lorelint.model import KeyPath
from lorelint.records.editing import with_value
from lorelint.records.record import Record
from lorelint.records.references import Reference, references
from lorelint.records.units import Folder
from lorelint.rules.souls import drifts
from lorelint.sources.snapshot import within

Edit = tuple[Record, KeyPath, str]


class Renamer:
    """Looks through the world once, however many things are renamed. Each renaming is whole or refused."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.world = workspace, workspace.world

    @cached_property
    def _by_origin(self) -> dict[str, list[Record]]:
        found: dict[str, list[Record]] = {}
        for folder in self.world.folders:
            for memory in folder.memories:
                if isinstance(origin := (memory.data or {}).get("origin"), str):
                    found.setdefault(origin, []).append(memory)
        return found

    @cached_property
    def _references(self) -> dict[str, list[tuple[Record, Reference]]]:
        """Collections' references, by the path that they name, or under `npc`."""
        found: dict[str, list[tuple[Record, Reference]]] = {}
        files = (file for unit in self.world.other_units for file in unit.files if file.kind.collection)
        for file in files:
            for record in self.world.lines(file) if file.kind.form == "lines" else [self.world.read(file)]:
                for reference in references(record):
                    key = "npc" if reference.target == "npc" else reference.path
                    found.setdefault(key, []).append((record, reference))
        return found

    def _is_meant(self, folder: Folder) -> bool:
        """Where two towns have an NPC's id, references lead to the first, and stay with it."""
        return self.world.namesakes(folder.id)[0].path == folder.path

    def _to_path(self, old: str, new: str) -> Iterator[Edit]:
        for record, reference in self._references.get(composed(old), ()):
            before, _, after = reference.target.partition("{}")
            yield record, reference.keys, new.removeprefix(before).removesuffix(after)

    def _apply(self, old: str, new: str, edits: list[Edit]) -> None:
        workspace = self.workspace
        for record, keys, value in edits:
            with_value(workspace.config.reader(record.kind), workspace.now(record), keys, value)
        workspace.move(old, new)
        for record, keys, value in edits:
            workspace.set(record, {keys: value})

    def memory(self, folder: Folder, old_name: str, name: str) -> str:
        """Gives a memory another file name, and returns its path."""
        old, new = (f"{folder.memory_folder}/{each}" for each in (old_name, name))
        known, edits = composed(old_name), list(self._to_path(old, new))
        if soul := folder.soul:
            cited = (keys for keys, entry in drifts(soul) if entry.get("event_ref") == known)
            edits += [(soul, (*keys, "event_ref"), name) for keys in cited]
        if not folder.is_town and self._is_meant(folder):
            heard = self._by_origin.get(f"{folder.id}/{known}", ())
            edits += [(memory, ("origin",), f"{folder.id}/{name}") for memory in heard]
        self._apply(old, new, edits)
        return new

    def _to_npc(self, old: str, new: str) -> Iterator[Edit]:
        for folder in self.world.folders:
            for memory in folder.memories:
                data = memory.data or {}
                if data.get("subject") == old:
                    yield memory, ("subject",), new
                if isinstance(origin := data.get("origin"), str) and origin.startswith(f"{old}/"):
                    yield memory, ("origin",), new + origin[len(old) :]
                witnesses = data.get("witnesses")
                for index, witness in enumerate(witnesses if isinstance(witnesses, list) else ()):
                    if witness == old:
                        yield memory, ("witnesses", index), new
        for record, reference in self._references.get("npc", ()):
            if reference.value == old:
                yield record, reference.keys, new

    def npc(self, folder: Folder, new_id: str) -> str:
        """Gives an NPC another id, and returns their folder's path."""
        new = folder.path.removesuffix(folder.id) + new_id
        edits = list(self._to_npc(composed(folder.id), new_id)) if self._is_meant(folder) else []
        for path in [path for path in self._references if within(path, folder.path)]:
            edits += self._to_path(path, new + path[len(folder.path) :])
        if folder.soul:
            edits.append((folder.soul, ("id",), new_id))
        self._apply(folder.path, new, edits)
        return new
