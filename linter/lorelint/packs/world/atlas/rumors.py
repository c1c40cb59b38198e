"""Each rumor as a tree, from the memory it began as to everyone who heard it."""

from typing import NamedTuple

from lorelint.packs.world.atlas.views import MemoryView, WorldView, by_date


class Telling(NamedTuple):
    """A memory in a tree, which is drawn in `row`. `hops` count from the root, and `teller` is an index."""

    memory: MemoryView
    hops: int
    row: int
    teller: int | None


def _tree(world: WorldView, root: MemoryView, seen: set[MemoryView]) -> list[Telling]:
    """Return a memory and all that it became, depth first. Skip those in `seen`, and add the others."""
    tree: list[Telling] = []
    # A stack, since a chain of rumors may be longer than Python lets calls nest.
    waiting: list[tuple[MemoryView, int, int | None]] = [(root, 0, None)]
    row = 0
    while waiting:
        memory, hops, teller = waiting.pop()
        seen.add(memory)
        index = len(tree)
        tree.append(Telling(memory, hops, row, teller))
        retellings = [heard for heard in world.retellings.get(memory, ()) if heard not in seen]
        for heard in reversed(retellings):
            waiting.append((heard, hops + 1, index))
        if not retellings:
            # A first hearer shares the teller's row, so only the end of a branch starts a new one.
            row += 1
    return tree


def _root_of(world: WorldView, memory: MemoryView) -> MemoryView:
    """Follow a memory's origins to their start. If they run in a circle, stop where they come round."""
    passed = set()
    while memory not in passed:
        passed.add(memory)
        origin = world.origin(memory)
        if origin is None:
            break
        memory = origin
    return memory


def trees(world: WorldView) -> list[list[Telling]]:
    """Return a tree for each rumor, oldest first."""
    seen: set[MemoryView] = set()
    trees_by_root = {}
    for memory in world.retellings:
        if memory not in seen:
            root = _root_of(world, memory)
            trees_by_root[root] = _tree(world, root, seen)
    return [trees_by_root[root] for root in sorted(trees_by_root, key=by_date)]


def untraced(world: WorldView) -> list[MemoryView]:
    """Return the rumors that are in no tree, since nothing says who told them."""
    memories = []
    for memory in world.memories:
        is_rumor = memory.fields.get("source") == "rumor" or "origin" in memory.fields
        if is_rumor and not world.origin(memory) and memory not in world.retellings:
            memories.append(memory)
    return memories
