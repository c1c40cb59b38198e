"""A project's own kinds of file."""

import shlex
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
    values = (
        path[len(before) :].removesuffix(ending)
        for path in paths
        if path.startswith(before) and path.endswith(ending)
    )
    return [value for value in values if _exists(Reference((), value, target), world)]


def _exists(reference: Reference, world: World) -> bool:
    if reference.target == "npc":
        return world.is_npc(reference.value)
    # macOS saves accented names in the decomposed form.
    spellings = (reference.path, normalize("NFD", reference.path))
    return any(world.entry(path) in (Entry.FILE, Entry.LINK) for path in spellings)


def _no_file(reference: Reference, world: World) -> tuple[str, str]:
    """Why a value names no file, and what to do if no other name is near."""
    value, file = quoted(reference.value), quoted(reference.path, 300)
    if ".." in reference.path.split("/"):
        return (
            f"{value} leads out of the folder that it should name a file in",
            "Write the name without `..`.",
        )
    if world.entry(reference.path) is Entry.FOLDER:
        return f"{value} names {file}, which is a folder and not a file", "Name a file."
    hint = "Correct the name, or add that file. One that git ignores does not count."
    return f"{value} names the file {file}, which does not exist", hint


def _sure_hint(reference: Reference, world: World) -> str | None:
    """The remedy, when what is meant can be told for certain."""
    if world.disk and _exists(reference, world.disk()):
        npc = world.disk().npc(reference.value) if reference.target == "npc" else None
        path = shlex.quote(npc.path if npc else reference.path)
        return f"It is written, but not staged. Run `git add {path}`."
    before, _, after = reference.target.partition("{}")
    bare = reference._replace(value=reference.value.removeprefix(before).removesuffix(after))
    if reference.target != "npc" and _exists(bare, world):
        return f"Write only {quoted(bare.value, 300)}: the settings add the rest of the path."
    return None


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
            else:
                message, otherwise = _no_file(reference, unit.world)
            if reference.target not in possible:
                possible[reference.target] = possible_values(reference.target, unit.world)
            near = suggestion(reference.value, possible[reference.target], otherwise)
            yield Problem(Place(reference.keys), message, _sure_hint(reference, unit.world) or near)


RULES = (dangling_reference,)
