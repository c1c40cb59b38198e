"""The rules about agents' ledgers and personas."""

from collections.abc import Iterator

from lorelint.documents.values import in_normal_form, value_at
from lorelint.editing.steps import Fix, Rewrite
from lorelint.model import Place, Severity
from lorelint.packs.agents.ledger.entries import constraint_key, content_hash
from lorelint.packs.agents.ledger.persona import holds_protocol, with_protocol
from lorelint.packs.agents.ledger.unit import Ledger, has_valid_content
from lorelint.records.record import Record
from lorelint.records.units import Unit
from lorelint.rules import masking
from lorelint.rules.rule import SAFE, Problem, at, rule
from lorelint.sources.snapshot import base_name, parent
from lorelint.wording import quoted


@rule("duplicate-entry", Severity.ERROR, "ledger", masking=masking.CLASH)
def duplicate_entry(entry: Record, ledger: Ledger) -> Iterator[Problem]:
    """A ledger has the same entry twice.

    A repeat makes one lesson count double. Each `session_id` is used once, and the same outcome and
    learnings are saved at most once in 24 hours.

    Remove the later line. If it is another lesson, give it a `session_id` of its own.
    """
    repeat = ledger.repeats.get(entry.line)
    if repeat is None:
        return
    if repeat.field == "session_id":
        message = f"line {repeat.line} has this `session_id` too"
        hint = "Remove this line if it is a copy. If not, give it a `session_id` of its own."
    else:
        message = f"line {repeat.line} has the same outcome and learnings, less than 24 hours apart"
        hint = "Remove this line."
    yield Problem(at(repeat.field), message, hint)


def _constraints(entry: Record, name: str) -> dict[int, str]:
    """Return the texts in one of an entry's lists, by position, whether or not the schema declares it."""
    items = value_at(entry.data, ("learnings", name))
    if not isinstance(items, list):
        return {}
    return {index: item for index, item in enumerate(items) if isinstance(item, str) and item.strip()}


@rule("conflicting-constraints", Severity.ERROR, "ledger")
def conflicting_constraints(entry: Record, ledger: Ledger) -> Iterator[Problem]:
    """One entry both demands and forbids the same thing.

    No agent can obey that. Letter case, spacing and a final full stop make no difference.

    Take it out of `MUST_DO` or out of `MUST_NOT_DO`.
    """
    forbidden = _constraints(entry, "MUST_NOT_DO")
    if not forbidden:
        return
    demanded = {constraint_key(text) for text in _constraints(entry, "MUST_DO").values()}
    for index, text in forbidden.items():
        if constraint_key(text) in demanded:
            message = f"{quoted(text)} is in both `MUST_DO` and `MUST_NOT_DO`"
            yield Problem(at("learnings", "MUST_NOT_DO", index), message, "Remove it from one of them.")


@rule("wrong-hash", Severity.WARNING, "ledger", reads=("content_hash", "outcome", "learnings"))
def wrong_hash(entry: Record, ledger: Ledger) -> Iterator[Problem]:
    """An entry's `content_hash` does not match what it holds.

    The entry was edited after it was saved, or another tool hashed it in another way.

    Undo the edit. If the entry is right, write the hash that the report gives. Once it is published, that
    takes `lorelint amend`.
    """
    if entry.data is None or not has_valid_content(entry):
        return
    content = [entry.data["outcome"], entry.data["learnings"]]
    written = entry.fields["content_hash"].lower()
    try:
        expected = content_hash(*content)
    except (TypeError, ValueError):
        return  # A number too large for JSON, where the schema allows anything, has no hash.
    if written == expected:
        return
    # An editor may have changed how accents are encoded since the entry was hashed.
    if written in (
        content_hash(*in_normal_form(content, "NFC")),
        content_hash(*in_normal_form(content, "NFD")),
    ):
        return
    yield Problem(
        at("content_hash"),
        "`content_hash` does not match this entry's outcome and learnings",
        f"If the entry is right, its hash is `{expected}`. Once it is published, change it with "
        '`lorelint amend`, or put `wrong-hash = "off"` under `[rules]`.',
    )


@rule("missing-protocol", Severity.WARNING, "persona", repair=SAFE)
def missing_protocol(persona: Record, unit: Unit) -> Iterator[Problem]:
    """An agent has a ledger, but its persona does not tell it to use it.

    The persona's first `##` section has "protocol" in its heading, and names the three steps: session
    start, before every response, and session end.

    Add that section to the persona. `lorelint fix` inserts one.
    """
    if persona.faults or holds_protocol(persona.text):
        return
    agent = base_name(parent(persona.path))
    fixed_text = with_protocol(persona.text, agent)
    fix = None
    if holds_protocol(fixed_text):
        fix = Fix((Rewrite(fixed_text),))
    yield Problem(
        Place(),
        f"{quoted(agent)} has a ledger, but this persona does not start with the memory protocol",
        "Make the text of `lorelint template persona` its first `##` section.",
        fix,
    )


RULES = (duplicate_entry, conflicting_constraints, wrong_hash, missing_protocol)
