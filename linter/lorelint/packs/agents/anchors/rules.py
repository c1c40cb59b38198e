"""The rules about an anchor's dense string."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from lorelint.documents.rendering import with_comments_as_spaces
from lorelint.model import Finding, Place, Severity
from lorelint.packs.agents.content import AgentFiles
from lorelint.records.record import Record
from lorelint.records.units import Unit
from lorelint.rules.rule import Masking, Problem, rule

if TYPE_CHECKING:
    from lorelint.changes.lineage import Lineage
    from lorelint.packs.agents.anchors.grammar import ParsedDense


def _lexicon_was_invalid(lineage: "Lineage", finding: Finding) -> bool:
    """Return whether an error in the base's lexicon kept its anchors from being parsed."""
    return AgentFiles.of(lineage.change.base).lexicon is None


_LEXICON = Masking(was_hidden=_lexicon_was_invalid)


def _parse_body(anchor: Record, unit: Unit) -> "ParsedDense | None":
    """Parse an anchor's dense string. Return None if the anchor or the lexicon cannot be read."""
    from lorelint.packs.agents.anchors.grammar import parse

    lexicon = AgentFiles.of(unit.state).lexicon
    if anchor.prose is None or lexicon is None:
        return None
    # Comments are blanked and not cut, so that offsets stay true.
    dense = with_comments_as_spaces(anchor.text[anchor.body_start :])
    return parse(dense, lexicon)


@rule("invalid-anchor", Severity.ERROR, "anchor", masking=_LEXICON)
def invalid_anchor(anchor: Record, unit: Unit) -> Iterator[Problem]:
    """An anchor's dense string cannot be decoded.

    Its braces must pair up, each operator needs something after it, and each symbol must be in
    `lexicon.yaml`.

    Correct the place that the report points at. Add a new symbol, with its meaning, under `symbols` in
    `lexicon.yaml`.
    """
    parsed = _parse_body(anchor, unit)
    if parsed is None:
        return
    for fault in parsed.faults:
        start, end = fault.span
        place = Place(span=(anchor.body_start + start, anchor.body_start + end))
        yield Problem(place, fault.message, fault.hint)


@rule("long-anchor", Severity.WARNING, "anchor", masking=_LEXICON)
def long_anchor(anchor: Record, unit: Unit) -> Iterator[Problem]:
    """An anchor's dense string is too long to be compact.

    An anchor earns its place in a prompt by being small: at most 150 words, symbols and operators.

    Cut it, or split it into two anchors.
    """
    from lorelint.packs.agents.anchors.grammar import MAX_LENGTH

    parsed = _parse_body(anchor, unit)
    if parsed and parsed.length > MAX_LENGTH:
        message = (
            f"this anchor has {parsed.length} words, symbols and operators, and {MAX_LENGTH} is the most"
        )
        yield Problem(
            Place(span=anchor.body_span()), message, "Cut it, or split it into two anchors.", offending=""
        )


RULES = (invalid_anchor, long_anchor)
