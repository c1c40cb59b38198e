"""Finds what rests on a memory: the memories that came from it, and whatever cites it."""

from collections.abc import Set

from lorelint.changes.change import Change
from lorelint.changes.reach import units_naming
from lorelint.documents.prose import meaning
from lorelint.documents.text import composed
from lorelint.editing.events import Event
from lorelint.packs.world.folders import World
from lorelint.records.index import ReferenceIndex
from lorelint.records.record import Record
from lorelint.records.references import references
from lorelint.records.state import State
from lorelint.sources.snapshot import base_name


def descendants(memory: Record, index: ReferenceIndex) -> list[Record]:
    """Return every memory that came from this one by `origin`, however many tellers away, nearest first."""
    by_path = {memory.path: memory}
    waiting = [memory]
    while waiting:
        for reference in index.to(waiting.pop(0).path):
            heard = reference.record
            is_origin = heard.kind.name == "memory" and reference.keys == ("origin",)
            if is_origin and heard.path not in by_path:
                by_path[heard.path] = heard
                waiting.append(heard)
    del by_path[memory.path]
    return list(by_path.values())


def cited_paths(change: Change, memory_paths: Set[str]) -> set[str]:
    """Return those of some deleted memories' paths, composed, that a field in a change's head still names."""
    head = change.head
    units = units_naming(change, {base_name(path) for path in memory_paths})
    units += [unit for unit in change.unit_pairs.values() if unit.state is head]
    cited: set[str] = set()
    for unit in dict.fromkeys(units):
        for file in unit.files:
            if not file.kind.references:
                continue
            for record in head.records(file):
                cited.update(composed(reference.path_in(head) or "") for reference in references(record))
    return cited.intersection(map(composed, memory_paths))


def _memory_at(state: State, path: str | None) -> Record | None:
    """Return the memory with a path's file name, of the NPC or town whose folder the path lies in."""
    folder = World.of(state).folder_of(path or "")
    if path is None or folder is None:
        return None
    return folder.memory(composed(base_name(path)))


def _story_of(memory: Record) -> tuple[str, str]:
    """Return what a memory tells: its body and its gist."""
    return meaning(memory.prose or ""), meaning(memory.get("gist") or "")


def _is_reworded(change: Change, memory: Record) -> bool:
    """Return whether a memory of the head told another story in the base."""
    old = _memory_at(change.base, change.path_in_base(memory.path))
    return old is not None and _story_of(old) != _story_of(memory)


def outdated_rumors(change: Change, amended_paths: Set[str]) -> list[Event]:
    """Return an event for each memory that came from a reworded one, and was not reworded with it."""
    reworded = []
    for path in sorted(amended_paths):
        memory = _memory_at(change.head, path)
        if memory and _is_reworded(change, memory):
            reworded.append(memory)
    if not reworded:
        return []
    index = ReferenceIndex(change.head)
    events: dict[str, Event] = {}
    for memory in reworded:
        for rumor in descendants(memory, index):
            if not _is_reworded(change, rumor):
                events.setdefault(rumor.path, Event("outdated-rumor", rumor.path, before=memory.path))
    return list(events.values())
