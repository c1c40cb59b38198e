"""What each NPC lived through, and what the ledgers and collections gained."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from lorelint.report.story.phrases import Line, Room, brief, contrast, grouped, said, stem
from lorelint.wording import counted

if TYPE_CHECKING:
    from lorelint.changes.story import Arc, Drift, FieldEdit, RecordEdit, Story

_FEWEST_NPCS, _MOST_NPCS, _MOST_GROUPS = 3, 6, 8
_HEAVY = 0.7
"""From this weight on, a memory is worth a second quotation, and its NPC a place among many."""


def _counts(arcs: Sequence["Arc"]) -> list[str]:
    rumors = sum(memory.is_rumor for arc in arcs for memory in arc.memories)
    counts = [
        (sum(len(arc.memories) for arc in arcs) - rumors, "new memory", "new memories"),
        (rumors, "rumor", "rumors"),
        (sum(len(arc.faded) for arc in arcs), "faded", "faded"),
        (sum(len(arc.returned) for arc in arcs), "came back", "came back"),
        (sum(len(arc.edited) for arc in arcs), "memory touched up", "memories touched up"),
    ]
    return [counted(*each) for each in counts if each[0]]


def totals(story: "Story") -> str:
    """The whole change in a line, losses first."""
    kinds = grouped(story.highlights, lambda each: each.kind)
    nouns = (("deleted", "deletion"), ("rewritten", "rewrite"), ("died", "death"))
    grave = [counted(len(kinds[kind]), noun) for kind, noun in nouns if kind in kinds]
    records = [counted(len(story.records), "other record")] if story.records else []
    return ", ".join([*grave, *_counts(story.arcs), *records])


def _cause(drift: "Drift") -> str:
    return f"{drift.kind}: {re.sub(r'^[0-9-]{10}_', '', stem(drift.memory))}"


def _moves(arc: "Arc", room: Room) -> Iterator[str]:
    causes = grouped(arc.drifts, lambda drift: drift.trait)
    for trait, before, after in sorted(arc.traits, key=lambda move: move.field not in causes):
        why = room.some(list(map(_cause, causes.pop(trait, []))), 2) or "no cause given"
        yield f"{brief(trait)} {before} → {after} ({why})"
    for drift in (drift for same in causes.values() for drift in same):
        moved = f"{brief(drift.trait)} {drift.amount:+g}" if drift.amount else brief(drift.trait or "")
        yield f"{said(drift.effect) if drift.effect else moved} ({_cause(drift)})"


def _field(edit: "FieldEdit") -> str:
    if edit.field == "current_state" and edit.after:
        return f"now {said(edit.after, 70)}"
    return f"{brief(edit.field)} {contrast(edit.before, edit.after)}"


def _heavy(arc: "Arc") -> int:
    return sum((memory.weight or 0) >= _HEAVY for memory in arc.memories)


def _arc(arc: "Arc", room: Room, is_crowded: bool) -> Iterator[Line]:
    """Among many NPCs, everyday memories are only counted."""
    yield Line(brief(arc.name), ", ".join(_counts([arc])))
    for told in (list(_moves(arc, room)), list(map(_field, arc.fields))):
        if told:
            yield Line("", room.some(told, 3, are_clauses=True), True)
    own = [memory for memory in arc.memories if memory.text and (room.everything or not memory.is_rumor)]
    is_told = bool(arc.traits or arc.drifts or arc.fields)
    for memory in room.split(own, min(_heavy(arc), 2) or not is_told if is_crowded else 3)[0]:
        facts = [brief(memory.date, 20)] if memory.date else []
        facts += [] if memory.weight is None else [f"weight {memory.weight:.3g}"]
        quote = said(memory.text, 2000 if room.everything else 140 if is_crowded else 200)
        yield Line("", f"{quote} ({', '.join(facts)})" if facts else quote, True)


def arc_lines(arcs: list["Arc"], room: Room) -> Iterator[Line]:
    stirred = sum(bool(arc.traits or arc.drifts or arc.fields or _heavy(arc)) for arc in arcs)
    most = min(max(stirred, _FEWEST_NPCS), _MOST_NPCS)
    shown, rest = room.split(arcs, most + (len(arcs) == most + 1))
    for arc in shown:
        yield from _arc(arc, room, is_crowded=len(arcs) > _FEWEST_NPCS)
    if rest:
        moves = sum(len(arc.traits) for arc in rest)
        counts = [counted(moves, "trait moved", "traits moved")] * bool(moves) + _counts(rest)
        yield Line(
            room.some([brief(arc.name) for arc in rest], 6), ", ".join(counts) or "changes to their souls"
        )


def _record(record: "RecordEdit", room: Room) -> str:
    name = brief(record.id) if record.id else ""
    if record.how == "added":
        text = said(record.text, 110) if record.text and record.text != record.id else ""
        return f"{'new ' + name if name else ''} {text}".strip() or f"new in {brief(record.path, 120)}"
    edits = room.some(list(map(_field, record.fields)), 2, are_clauses=True)
    return f"{name or brief(record.path, 120)}: {edits or 'edited'}"


def record_lines(records: list["RecordEdit"], room: Room) -> Iterator[Line]:
    groups = list(grouped(records, lambda record: (record.what == "ledger", record.group)).items())
    shown, rest = room.split(groups, _MOST_GROUPS)
    for (is_ledger, name), found in shown:
        hows = grouped(found, lambda record: record.how)
        counts = ", ".join(f"{len(same):,} {how}" for how, same in hows.items())
        yield Line(brief(name) + "'s ledger" * is_ledger, counts)
        for same in hows.values():
            most = 1 if len(groups) > 2 else 3
            yield from (Line("", _record(record, room), True) for record in room.split(same, most)[0])
    if rest:
        names = room.some([brief(name) for (_, name), _ in rest], 6)
        yield Line(names, f"{sum(len(found) for _, found in rest):,} added or changed")
