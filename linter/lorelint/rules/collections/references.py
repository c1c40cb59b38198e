"""References from a project's own kinds of file."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from lorelint.documents.field_path import FieldPath
from lorelint.editing.steps import Fix, RenameField, SetField
from lorelint.model import Severity
from lorelint.records.record import Record
from lorelint.records.references import Files, Records, Reference, references, references_at, retargeted
from lorelint.records.state import State
from lorelint.records.units import Unit
from lorelint.rules.rule import SAFE, Problem, rule
from lorelint.settings import ReferenceSpec
from lorelint.sources.snapshot import Entry
from lorelint.wording import Names, command_line, quoted, singular, suggestion


def _nothing_there(reference: Reference, state: State) -> tuple[str, str]:
    """Why a value names nothing, and what to do if no other name is near."""
    value, path = quoted(reference.value), reference.path_in(state)
    if isinstance(reference.target, Records):
        noun = singular(reference.target.collection)
        return f"there is no {noun} {value}", f"Correct the name, or add that {noun}."
    if path is None:
        return f"there is no NPC {value}", "Write the name of an NPC's folder."
    if ".." in path.split("/"):
        return (
            f"{value} leads out of the folder that it should name a file in",
            "Write the name without `..`.",
        )
    if state.entry(path) is Entry.FOLDER:
        return f"{value} names {quoted(path, 300)}, which is a folder and not a file", "Name a file."
    hint = "Correct the name, or add that file. One that git ignores does not count."
    return f"{value} names the file {quoted(path, 300)}, which does not exist", hint


def _sure_hint(reference: Reference, state: State) -> str | None:
    """The remedy, when what is meant can be told for certain."""
    if state.disk and reference.exists_in(state.disk()):
        path = command_line(reference.path_in(state.disk()) or "")
        return f"It is written, but not staged. Run `git add {path}`."
    if isinstance(reference.target, Files):
        before, _, after = reference.target.pattern.partition("{}")
        bare = reference._replace(value=reference.value.removeprefix(before).removesuffix(after))
        if bare.exists_in(state):
            return f"Write only {quoted(bare.value, 300)}: the settings add the rest of the path."
    return None


def _respelling(reference: Reference, values: Sequence[str]) -> str | None:
    """Return the one value that differs from a reference's only in letter case."""
    if not isinstance(values, Names):
        return None
    alike = values.folded.get(reference.value.casefold(), [])
    # Folding also makes `Maße` and `Masse` alike, which are two words.
    if len(alike) == 1 and alike[0].lower() == reference.value.lower():
        return alike[0]
    return None


def _fix(reference: Reference, meant: str) -> Fix:
    [value] = retargeted([(reference, meant)]).values()
    return Fix(
        (RenameField(reference.keys, str(value)) if reference.is_key else SetField(reference.keys, value),)
    )


@rule("dangling-reference", Severity.ERROR, "record", repair=SAFE)
def dangling_reference(record: Record, unit: Unit) -> Iterator[Problem]:
    """A reference in one of the project's own files names no NPC, file or record.

    The `references` of a `[[collections]]` entry say which fields must name what.

    Correct the name, or add what it names. `lorelint fix` mends a name that is wrong only in its letter
    case.
    """
    state = unit.state
    for reference in references(record):
        if not reference.exists_in(state):
            message, otherwise = _nothing_there(reference, state)
            values, hint = reference.target.values(record.path, state), _sure_hint(reference, state)
            meant = None if hint else _respelling(reference, values)
            hint = hint or suggestion(reference.value, [meant] if meant else values, otherwise)
            place = reference.place
            offending = reference.value if place.span or reference.value != reference.written else None
            yield Problem(place, message, hint, _fix(reference, meant) if meant else None, offending)


@lru_cache(maxsize=256)  # Many records may name the same one.
def _named_by(record: Record, back: str) -> frozenset[str]:
    field = FieldPath.of(back)
    naming = record.kind.references.get(field) or ReferenceSpec("npc")
    return frozenset(each.value for each in references_at(record, field, naming, record.data))


@rule("one-sided-reference", Severity.ERROR, "record")
def one_sided_reference(record: Record, unit: Unit) -> Iterator[Problem]:
    """A record names another, which does not name it in return.

    A reference with `back` is one half of a pair, such as `replaces` and `replaced_by`. A reader who
    starts from the other record would never learn of this one.

    Add the missing half to the other record, or remove the reference.
    """
    if not any(naming.back for naming in record.kind.references.values()) or (own := record.id) is None:
        return
    for reference in references(record):
        back, to = reference.naming.back, reference.naming.to
        other = unit.state.record(to, reference.value) if back else None
        if back and other and not other.is_damaged and own not in _named_by(other, back):
            yield Problem(
                reference.place,
                f"the {singular(to)} {quoted(reference.value)} does not name {quoted(own)} in return",
                f"Add {quoted(own)} to its `{back}`, in {quoted(other.path, 300)}.",
                offending=reference.value,
            )


RULES = (dangling_reference, one_sided_reference)
