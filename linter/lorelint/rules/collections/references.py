"""A project's own kinds of file."""

import shlex
from collections.abc import Iterator

from lorelint.model import Place, Severity
from lorelint.records.context import Context
from lorelint.records.record import Record
from lorelint.records.references import Files, Reference, references
from lorelint.records.units import Folder, Unit
from lorelint.rules.rule import Problem, rule
from lorelint.sources.snapshot import Entry
from lorelint.wording import quoted, suggestion


def _nothing_there(reference: Reference, world: Context[Folder]) -> tuple[str, str]:
    """Why a value names nothing, and what to do if no other name is near."""
    value, path = quoted(reference.value), reference.path_in(world)
    if path is None:
        return f"there is no NPC {value}", "Write the name of an NPC's folder."
    if ".." in path.split("/"):
        return (
            f"{value} leads out of the folder that it should name a file in",
            "Write the name without `..`.",
        )
    if world.entry(path) is Entry.FOLDER:
        return f"{value} names {quoted(path, 300)}, which is a folder and not a file", "Name a file."
    hint = "Correct the name, or add that file. One that git ignores does not count."
    return f"{value} names the file {quoted(path, 300)}, which does not exist", hint


def _sure_hint(reference: Reference, world: Context[Folder]) -> str | None:
    """The remedy, when what is meant can be told for certain."""
    if world.disk and reference.exists_in(world.disk()):
        path = shlex.quote(reference.path_in(world.disk()) or "")
        return f"It is written, but not staged. Run `git add {path}`."
    if isinstance(reference.target, Files):
        before, _, after = reference.target.pattern.partition("{}")
        bare = reference._replace(value=reference.value.removeprefix(before).removesuffix(after))
        if bare.exists_in(world):
            return f"Write only {quoted(bare.value, 300)}: the settings add the rest of the path."
    return None


@rule("dangling-reference", Severity.ERROR, "record")
def dangling_reference(record: Record, unit: Unit) -> Iterator[Problem]:
    """A reference in one of the project's own files names no NPC or file.

    The `references` of a `[[collections]]` entry say which fields must name an NPC, and which a file.
    """
    world = unit.world
    for reference in references(record):
        if not reference.exists_in(world):
            message, otherwise = _nothing_there(reference, world)
            near = suggestion(reference.value, reference.target.values(record.path, world), otherwise)
            yield Problem(Place(reference.keys), message, _sure_hint(reference, world) or near)


RULES = (dangling_reference,)
