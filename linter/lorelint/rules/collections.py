"""A project's own kinds of file."""

from collections.abc import Iterator
from unicodedata import normalize

from lorelint.documents.text import Malformed
from lorelint.model import Place, Severity
from lorelint.records.record import Record
from lorelint.records.references import Reference, references
from lorelint.records.units import Unit
from lorelint.records.world import World
from lorelint.rules.rule import Problem, rule
from lorelint.sources.snapshot import Entry, join, parent
from lorelint.wording import quoted, suggestion


def possible_values(target: str, world: World) -> list[str]:
    """The values that a reference to a target could have."""
    if target == "npc":
        return world.npc_ids
    before, _, after = target.partition("{}")
    ending = after.partition("/")[0]
    try:
        paths = [join(parent(before), name) for name in world.snapshot.list(parent(before))]
    except Malformed:
        return []
    return [
        path[len(before) :].removesuffix(ending)
        for path in paths
        if path.startswith(before) and path.endswith(ending)
    ]


def _exists(reference: Reference, world: World) -> bool:
    if reference.target == "npc":
        return world.is_npc(reference.value)
    # macOS saves accented names in the decomposed form.
    spellings = (reference.path, normalize("NFD", reference.path))
    return any(world.entry(path) in (Entry.FILE, Entry.LINK) for path in spellings)


@rule("dangling-reference", Severity.ERROR, "record")
def dangling_reference(record: Record, unit: Unit) -> Iterator[Problem]:
    """A reference in one of the project's own files names no NPC or file.

    The `references` of a `[[collections]]` entry say which fields must name an NPC, and which a file.
    """
    possible: dict[str, list[str]] = {}
    for reference in references(record):
        if not _exists(reference, unit.world):
            if reference.target == "npc":
                message, otherwise = (
                    f"there is no NPC {quoted(reference.value)}",
                    "Write the name of an NPC's folder.",
                )
            elif ".." in reference.path.split("/"):
                message = f"{quoted(reference.value)} leads out of the folder that it should name a file in"
                otherwise = "Write the name without `..`."
            else:
                file = quoted(reference.path, 300)
                message = f"{quoted(reference.value)} names the file {file}, which does not exist"
                otherwise = "Correct the name, or add that file."
            if reference.target not in possible:
                possible[reference.target] = possible_values(reference.target, unit.world)
            hint = suggestion(reference.value, possible[reference.target], otherwise)
            yield Problem(Place(reference.keys), message, hint)


RULES = (dangling_reference,)
