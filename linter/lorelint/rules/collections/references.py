"""References from one record to another, or to a file."""

from collections.abc import Iterator
from functools import lru_cache

from lorelint.documents.field_path import FieldPath
from lorelint.editing.steps import fix_fields
from lorelint.model import Severity
from lorelint.records.record import Record
from lorelint.records.references import Reference, references, references_at
from lorelint.records.state import State
from lorelint.records.units import Unit
from lorelint.rules.rule import SAFE, Problem, rule
from lorelint.settings import ReferenceSpec
from lorelint.wording import quoted, singular


def _dangling_problem(reference: Reference, state: State) -> Problem:
    """Return the problem of a reference that names nothing, with a fix if it is certain what was meant."""
    message, hint, corrections = reference.target.explain_dangling(reference, state)
    fix = fix_fields(corrections) if corrections else None
    if reference.value == reference.written:
        return Problem(reference.place, message, hint, fix)
    # The field holds more than this name, and the rest of it is not at fault.
    return Problem(reference.place, message, hint, fix, offending=reference.value)


def dangling_problems(record: Record, state: State, rule_name: str) -> Iterator[Problem]:
    """Yield a problem for each reference that names nothing, of those that are reported under a rule."""
    for field, spec in record.kind.references.items():
        if spec.rule == rule_name:
            for reference in references_at(record, field, spec, record.fields):
                if not reference.target.exists(reference.value, record.path, state):
                    yield _dangling_problem(reference, state)


@rule("dangling-reference", Severity.ERROR, "record", repair=SAFE)
def dangling_reference(record: Record, unit: Unit) -> Iterator[Problem]:
    """A reference in the project's files names a file or record that is not there.

    The settings' `[references]`, and the `references` of a `[[collections]]` entry, say
    which fields must name what.

    Correct the name, or add what it names. `lorelint fix` mends a name that is wrong only in its letter
    case.
    """
    return dangling_problems(record, unit.state, "dangling-reference")


@lru_cache(maxsize=256)  # Many records may name the same one.
def _names_in_field(record: Record, field_name: str) -> frozenset[str]:
    """Return the names that a field of a record holds, whether or not it is declared as a reference."""
    field = FieldPath.of(field_name)
    spec = record.kind.references.get(field) or ReferenceSpec(record.kind.key)
    return frozenset(reference.value for reference in references_at(record, field, spec, record.data))


@rule("one-sided-reference", Severity.ERROR, "record")
def one_sided_reference(record: Record, unit: Unit) -> Iterator[Problem]:
    """A record names another, which does not name it in return.

    A reference with `back` is one half of a pair, such as `replaces` and `replaced_by`. A reader who
    starts from the other record would never learn of this one.

    Add the missing half to the other record, or remove the reference.
    """
    if not any(spec.back for spec in record.kind.references.values()):
        return
    own_id = record.id
    if own_id is None:
        return
    for reference in references(record):
        spec = reference.spec
        if not spec.back:
            continue
        other = unit.state.record(spec.to, reference.value)
        if other and not other.has_unreadable_part and own_id not in _names_in_field(other, spec.back):
            yield Problem(
                reference.place,
                f"the {singular(spec.to)} {quoted(reference.value)} does not name {quoted(own_id)} in return",
                f"Add {quoted(own_id)} to its `{spec.back}`, in {quoted(other.path, 300)}.",
                offending=reference.value,
            )


RULES = (dangling_reference, one_sided_reference)
