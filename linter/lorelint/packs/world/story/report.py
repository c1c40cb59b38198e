"""What each NPC lived through, and what the ledgers and collections gained."""

import re
from collections.abc import Iterator, Sequence

from lorelint.changes.story import TEXT, Arc, Drift, FieldEdit, HighlightKind, RecordEdit, Story
from lorelint.groups import grouped
from lorelint.report.story.highlights import longest_time
from lorelint.report.story.phrases import Line, Room, brief, contrast, news, said, stem, titled
from lorelint.wording import counted

_FEWEST_NPCS, _MOST_NPCS, _MOST_GROUPS = 3, 5, 8
_MOST_IN_BRIEF = 12
"""So many more NPCs whose souls changed get a line each."""
_HEAVY = 0.7
"""From this weight on, a memory is worth a second quotation, and its NPC a place among many."""
_NOUNS: dict[HighlightKind, tuple[str, str]] = {
    "deleted": ("deletion", "deletions"),
    "rewritten": ("rewrite", "rewrites"),
    "amended": ("amendment", "amendments"),
    "died": ("death", "deaths"),
    "returned": ("back from the dead", "back from the dead"),
    "arrived": ("newcomer", "newcomers"),
    "renamed": ("renaming", "renamings"),
    "setting": ("setting changed", "settings changed"),
}


def _counts(arcs: Sequence[Arc]) -> list[str]:
    rumors = sum(memory.is_rumor for arc in arcs for memory in arc.memories)
    counts = [
        (sum(len(arc.memories) for arc in arcs) - rumors, "new memory", "new memories"),
        (rumors, "rumor", "rumors"),
        (sum(len(arc.faded) for arc in arcs), "faded", "faded"),
        (sum(len(arc.returned) for arc in arcs), "came back", "came back"),
        (sum(len(arc.edited) for arc in arcs), "memory touched up", "memories touched up"),
    ]
    return [counted(*each) for each in counts if each[0]]


def _changes_soul(arc: Arc) -> bool:
    return bool(arc.traits or arc.drifts or arc.fields)


def totals(story: Story) -> str:
    """The whole change in a line, losses first."""
    kinds = grouped(story.highlights, lambda each: each.kind)
    grave = [counted(len(kinds[kind]), *noun) for kind, noun in _NOUNS.items() if kind in kinds]
    grave += [longest_time(kinds["time"])] if "time" in kinds else []
    changed = {arc.path for arc in story.arcs if _changes_soul(arc)}
    owners = (each.path.rpartition("/")[0] for each in kinds.get("identity", ()))
    souls = len(changed.union(owners))
    grave += [counted(souls, "soul changed", "souls changed")] if souls else []
    records = [counted(len(story.records), "other record")] if story.records else []
    return ", ".join([*grave, *_counts(story.arcs), *records])


def _cause(drift: Drift) -> str:
    return f"{drift.kind}: {re.sub(r'^[0-9-]{10}_', '', stem(drift.memory))}"


def _distance(move: FieldEdit) -> float:
    _, before, after = move
    return abs(after - before) if isinstance(before, int | float) and isinstance(after, int | float) else 1


def _moves(arc: Arc, room: Room) -> Iterator[str]:
    causes = grouped(arc.drifts, lambda drift: drift.trait)
    for trait, before, after in sorted(arc.traits, key=_distance, reverse=True):
        why = room.some(list(map(_cause, causes.pop(trait, []))), 2) or "no cause given"
        yield f"{brief(trait)} {brief(before)} → {brief(after)} ({why})"
    for drift in (drift for same in causes.values() for drift in same):
        moved = f"{brief(drift.trait)} {drift.amount:+g}" if drift.amount else brief(drift.trait or "")
        yield f"{said(drift.effect) if drift.effect else moved} ({_cause(drift)})"


def _field(edit: FieldEdit) -> str:
    if edit.field == "current_state" and isinstance(edit.after, str):
        return f"now {said(news(edit.before, edit.after))}"
    if edit.field == TEXT:
        return f"text {contrast(edit.before or '', edit.after or '')}"
    return f"{brief(edit.field)} {contrast(edit.before, edit.after)}"


def _heavy(arc: Arc) -> int:
    return sum((memory.weight or 0) >= _HEAVY for memory in arc.memories)


def _most_quoted(arc: Arc, is_crowded: bool) -> int:
    """Among many NPCs, everyday memories are only counted, unless there is nothing else to tell."""
    if not is_crowded:
        return 3
    return min(_heavy(arc), 2) or (0 if _changes_soul(arc) else 1)


def _arc(arc: Arc, room: Room, is_crowded: bool) -> Iterator[Line]:
    yield Line(brief(arc.name), ", ".join(_counts([arc])))
    for told in (list(_moves(arc, room)), list(map(_field, arc.fields))):
        if told:
            yield Line("", room.some(told, 3, are_clauses=True), True)
    own = [memory for memory in arc.memories if memory.text and (room.everything or not memory.is_rumor)]
    for memory in room.split(own, _most_quoted(arc, is_crowded))[0]:
        facts = [brief(memory.date, 20)] if memory.date else []
        facts += [] if memory.weight is None else [f"weight {memory.weight:.3g}"]
        quote = said(memory.text, 2000 if room.everything else 200)
        yield Line("", f"{quote} ({', '.join(facts)})" if facts else quote, True)


def _is_eventful(arc: Arc) -> bool:
    return _changes_soul(arc) or _heavy(arc) > 0


def _in_brief(arc: Arc, room: Room) -> Line:
    """What happened to the soul, or else the heaviest memory."""
    told = [*_moves(arc, room), *map(_field, arc.fields)] or [said(arc.memories[0].text, 70)]
    return Line(brief(arc.name), room.some(told, 2, are_clauses=True))


def arc_lines(arcs: list[Arc], room: Room) -> Iterator[Line]:
    most = min(max(sum(map(_is_eventful, arcs)), _FEWEST_NPCS), _MOST_NPCS)
    shown, rest = room.split(arcs, most + (len(arcs) == most + 1))
    for arc in shown:
        yield from _arc(arc, room, is_crowded=len(arcs) > _FEWEST_NPCS)
    in_brief = room.split(list(filter(_is_eventful, rest)), _MOST_IN_BRIEF)[0]
    yield from (_in_brief(arc, room) for arc in in_brief)
    if rest:
        moves = sum(len(arc.traits) for arc in rest) - sum(len(arc.traits) for arc in in_brief)
        counts = _counts(rest) + ([counted(moves, "more trait moved", "more traits moved")] if moves else [])
        names = room.some([brief(arc.name) for arc in rest], 4)
        if counts or len(rest) > len(in_brief):
            yield Line(f"{names}, in all", ", ".join(counts) or "changes to their souls")


def _record(record: RecordEdit, room: Room) -> str:
    name = brief(record.id) if record.id else ""
    if record.how == "added":
        return (
            "new " * bool(name) + titled(record.id, record.text, 110) or f"new in {brief(record.path, 120)}"
        )
    edits = room.some(list(map(_field, record.fields)), 2, are_clauses=True)
    return f"{name or brief(record.path, 120)}: {edits or 'edited'}"


def record_lines(records: list[RecordEdit], room: Room) -> Iterator[Line]:
    groups = list(grouped(records, lambda record: (record.what == "ledger", record.group)).items())
    shown, rest = room.split(groups, _MOST_GROUPS)
    for (is_ledger, name), found in shown:
        hows = grouped(found, lambda record: record.how)
        counts = ", ".join(f"{len(same):,} {how}" for how, same in hows.items())
        yield Line(brief(name) + "'s ledger" * is_ledger, counts)
        for same in hows.values():
            told, others = room.split(same, 3 if len(groups) < 3 else 2 if len(groups) < 6 else 1)
            yield from (Line("", _record(record, room), True) for record in told)
            if ids := [brief(record.id, 40) for record in others if record.id]:
                yield Line("", f"also {same[0].how}: {room.some(ids, 6)}", True)
    if rest:
        names = room.some([brief(name) for (_, name), _ in rest], 6)
        yield Line(names, f"{sum(len(found) for _, found in rest):,} added or changed")
