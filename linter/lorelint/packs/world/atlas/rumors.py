"""Each rumor as a tree, from the memory it began as to everyone who heard it."""

from typing import NamedTuple

from lorelint.site.survey import Memory, Survey


class Telling(NamedTuple):
    """A memory in a tree. `hops` count from the first, and `teller` is its origin's place in the tree."""

    memory: Memory
    hops: int
    row: int
    teller: int | None


def _tree(survey: Survey, first: Memory, seen: set[Memory]) -> list[Telling]:
    tree: list[Telling] = []
    waiting: list[tuple[Memory, int, int | None]] = [(first, 0, None)]
    row = 0
    while waiting:
        memory, hops, teller = waiting.pop()
        seen.add(memory)
        hearers = [hearer for hearer in survey.retellings.get(memory, ()) if hearer not in seen]
        waiting += [(hearer, hops + 1, len(tree)) for hearer in reversed(hearers)]
        tree.append(Telling(memory, hops, row, teller))
        row += not hearers
    return tree


def _first(survey: Survey, memory: Memory) -> Memory:
    """Where the origins lead. If they run in a circle, it is cut open where they join it."""
    passed = set()
    while memory not in passed and (origin := survey.origin(memory)):
        passed.add(memory)
        memory = origin
    return memory


def trees(survey: Survey) -> list[list[Telling]]:
    """Oldest first."""
    seen: set[Memory] = set()
    found = [_tree(survey, _first(survey, told), seen) for told in survey.retellings if told not in seen]
    return sorted(found, key=lambda tree: tree[0].memory.date or "~")


def untraced(survey: Survey) -> list[Memory]:
    """Rumors that are in no tree, since nothing says who told them."""
    return [
        memory
        for memory in survey.memories
        if (memory.fields.get("source") == "rumor" or "origin" in memory.fields)
        and not survey.origin(memory)
        and memory not in survey.retellings
    ]
