"""The wording of what happened to NPCs and towns."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from lorelint.changes.story import FieldEdit, Highlight, RecordEdit, Story
from lorelint.groups import grouped
from lorelint.packs.world.story.arcs import Arc, Drift, NewMemory
from lorelint.report.story.phrases import Limits, Line, brief, brief_path, contrast, edit_phrase, quote
from lorelint.report.story.words import MOST_LINES, StoryWords, Topic
from lorelint.sources.snapshot import base_name, parent
from lorelint.wording import counted

# How many NPCs are told of in full. Between these two, it is as many as had something happen to them.
_FEWEST_ARCS = 3
_MOST_ARCS = 5
_MOST_IN_BRIEF = 12
"""How many further NPCs with a changed soul or a heavy memory get a line each."""
_HEAVY = 0.7
"""From this weight on, a memory is worth a second quotation, and its NPC a place among many."""
_PLURALS = {"memory": "memories", "growth": "growth entries"}


class WorldWords(StoryWords):
    arcs_title = "Who lived through what"

    def owns(self, item: Highlight | RecordEdit) -> bool:
        # Each of these two kinds lists all its files together, and `short_path` suits any path.
        if isinstance(item, Highlight) and item.kind in ("amended", "broken"):
            return True
        return super().owns(item)

    def topics(self) -> dict[str, Topic]:
        return super().topics() | {
            "died": Topic("Died", _deaths, ("death", "deaths")),
            "returned": Topic("Back from the dead", _returns, ("back from the dead", "back from the dead")),
            "arrived": Topic("New", _arrivals, ("newcomer", "newcomers")),
            "written": Topic("No longer a placeholder", _arrivals),
            "identity": Topic("Changed", _identity_changes),
            "time": Topic("Time", _time_passed),
        }

    def totals(self, story: Story) -> list[str]:
        by_kind = grouped(story.highlights, lambda highlight: highlight.kind)
        totals = []
        if "time" in by_kind:
            totals.append(_longest_time(by_kind["time"]))
        changed_folders = {arc.path for arc in story.arcs if arc.changes_soul()}
        changed_folders |= {parent(highlight.path) for highlight in by_kind.get("identity", ())}
        if changed_folders:
            totals.append(counted(len(changed_folders), "soul changed", "souls changed"))
        return totals + _memory_counts(story.arcs)

    def arc_lines(self, story: Story, limits: Limits) -> Iterator[Line]:
        """Yield the most important arcs in full, then the eventful ones in brief, then a sum of the rest."""
        arcs = story.arcs
        eventful_count = sum(_is_eventful(arc) for arc in arcs)
        most = min(max(eventful_count, _FEWEST_ARCS), _MOST_ARCS)
        if len(arcs) == most + 1:
            most += 1  # To sum up a single arc would save nothing.
        in_full, rest = limits.split(arcs, most)
        for arc in in_full:
            yield from _arc_in_full(arc, limits, is_crowded=len(arcs) > _FEWEST_ARCS)
        in_brief, _ = limits.split([arc for arc in rest if _is_eventful(arc)], _MOST_IN_BRIEF)
        for arc in in_brief:
            yield _arc_in_brief(arc, limits)
        yield from _sum_of_arcs(rest, in_brief, limits)

    def short_path(self, path: str) -> str:
        """Return a path in an NPC's folder as in `ada/soul.md`."""
        return brief_path(re.sub(r".*/npcs/", "", path).replace("/memories/", "/"))

    def deletions(self, highlights: list[Highlight], limits: Limits) -> Iterator[str]:
        """Yield the deletions, after one line that names the souls if there are too many for a line each."""
        souls = [highlight for highlight in highlights if _is_soul(highlight)]
        if len(souls) > MOST_LINES and not limits.everything:
            yield f"the souls of {_names(souls, limits, 40)}"
        yield from super().deletions(highlights, limits)

    def deletion_rank(self, highlight: Highlight) -> int:
        if _is_soul(highlight):
            return 0
        return super().deletion_rank(highlight)

    def is_part(self, highlight: Highlight) -> bool:
        return not _is_soul(highlight)

    def count(self, what: str, number: int) -> str:
        if what in ("soul", "town"):
            return "the soul"
        return counted(number, what, _PLURALS.get(what, ""))

    def deleted_part(self, highlight: Highlight, in_full: bool) -> str:
        if highlight.what in ("wound", "growth"):
            return f"{brief(highlight.field or highlight.what)} from {_stem(str(highlight.before))}"
        return super().deleted_part(highlight, in_full)

    def file_name(self, highlight: Highlight) -> str:
        if highlight.what == "memory":
            return _stem(highlight.path)
        return super().file_name(highlight)

    def rewrites(self, highlights: list[Highlight], limits: Limits) -> Iterator[str]:
        """Yield the souls before all else."""
        yield from super().rewrites([item for item in highlights if item.what == "soul"], limits)
        yield from super().rewrites([item for item in highlights if item.what != "soul"], limits)

    def subject(self, highlight: Highlight) -> str:
        if highlight.what == "memory":
            return f"{brief(highlight.name)}'s memory {_stem(highlight.path)}"
        if _is_soul(highlight):
            return f"{brief(highlight.name)}'s soul"
        return super().subject(highlight)

    def renames(self, highlights: list[Highlight], limits: Limits) -> Iterator[str]:
        """Yield the NPCs first, but for those that only went along with their town."""
        town_moves = {_town_move(highlight) for highlight in highlights if highlight.what == "town"}
        souls = []
        others = []
        for highlight in highlights:
            if highlight.what == "town":
                old, new = _town_move(highlight)
                # With no detail, since `lorelint rename` is no way to rename a town.
                others.append(highlight._replace(before=old, after=new, detail=None))
            elif highlight.what != "soul":
                others.append(highlight)
            elif _town_move(highlight) not in town_moves or not _keeps_stem(highlight):
                souls.append(highlight)
        return super().renames(souls + others, limits)

    def rename_phrase(self, highlight: Highlight) -> str:
        if _keeps_stem(highlight):
            move = super().rename_phrase(highlight)
        else:
            move = f"{_stem(str(highlight.before))} → {_stem(str(highlight.after))}"
        name = brief(highlight.name)
        leads = {"soul": f"{name}, ", "memory": f"{name}'s memory ", "town": "the town "}
        return leads.get(highlight.what, "") + move


# Names


def _is_soul(highlight: Highlight) -> bool:
    return highlight.what in ("soul", "town")


def _stem(path: str) -> str:
    """Return a file's name without `.md`, cut short if it is long."""
    return brief(base_name(path).removesuffix(".md"), 80)


def _keeps_stem(rename: Highlight) -> bool:
    return _stem(str(rename.before)) == _stem(str(rename.after))


def _town_move(rename: Highlight) -> tuple[str, str]:
    """Return the old and the new path of the town in which a renamed folder lies."""
    folder_in_town = re.compile(r"/(environment|npcs/[^/]+)$")
    return folder_in_town.sub("", str(rename.before)), folder_in_town.sub("", str(rename.after))


def _names(highlights: list[Highlight], limits: Limits, most: int) -> str:
    names = dict.fromkeys(highlight.name for highlight in highlights)
    return limits.listed([brief(name) for name in names], most)


def _names_or_count(highlights: list[Highlight], limits: Limits) -> str:
    """Return the names of up to three NPCs, or else their number, as in `7 NPCs`."""
    _, rest = limits.split(highlights, 3)
    if rest:
        return counted(len(highlights), "NPC")
    return _names(highlights, limits, 3)


# Deaths, arrivals, identity and time


def _deaths(highlights: list[Highlight], limits: Limits) -> Iterator[str]:
    deaths = []
    for highlight in highlights:
        death = brief(highlight.name)
        if highlight.after:
            death += f" (on {brief(highlight.after)})"
        deaths.append(death)
    yield limits.listed(deaths, 40)


def _returns(highlights: list[Highlight], limits: Limits) -> Iterator[str]:
    yield _names(highlights, limits, 40)


def _arrivals(highlights: list[Highlight], limits: Limits) -> Iterator[str]:
    yield limits.listed([_introduction(highlight) for highlight in highlights], 20)


def _with_facts(text: str, facts: list[str]) -> str:
    if not facts:
        return text
    return f"{text} ({', '.join(facts)})"


def _introduction(highlight: Highlight) -> str:
    """Return a new NPC as in `Ada (41, miller)`."""
    if highlight.detail == "placeholder":
        return _with_facts(brief(highlight.name), ["a placeholder"])
    soul: Any = highlight.after
    facts = [brief(soul[name], 40) for name in ("age", "occupation") if soul.get(name) is not None]
    if soul.get("alive") is False:
        facts.append("dead")
    return _with_facts(brief(highlight.name), facts)


def _years_aged(highlight: Highlight) -> int:
    """Return by how much an age has changed, or 0 if the highlight is about anything else."""
    if highlight.field == "age" and isinstance(highlight.before, int) and isinstance(highlight.after, int):
        return highlight.after - highlight.before
    return 0


def _identity_changes(highlights: list[Highlight], limits: Limits) -> Iterator[str]:
    """Yield a text for each NPC. Three or more who aged by as much are told together."""
    aged_together = {}
    for years, same_years in grouped(highlights, _years_aged).items():
        if years > 0 and len(same_years) > 2:
            aged_together[years] = same_years
    alone = [highlight for highlight in highlights if _years_aged(highlight) not in aged_together]
    by_soul = grouped(alone, lambda highlight: highlight.path)
    # A birthday is the least of these, so it is the first to be left out.
    for edits in sorted(by_soul.values(), key=lambda edits: all(map(_years_aged, edits))):
        phrases = [f"{brief(edit.field)} {contrast(edit.before, edit.after)}" for edit in edits]
        yield f"{brief(edits[0].name)}, {'; '.join(phrases)}"
    for years, same_years in aged_together.items():
        yield f"{_names_or_count(same_years, limits)} are {counted(years, 'year')} older"


class _Duration(NamedTuple):
    is_backward: bool
    years: int
    months: int


def _duration(highlight: Highlight) -> _Duration:
    """Return how far an NPC's clock has moved. The highlight's detail has that as in `P1Y2M`."""
    years, months = re.findall(r"\d+", str(highlight.detail))
    return _Duration(str(highlight.after) < str(highlight.before), int(years), int(months))


def _longest_time(highlights: list[Highlight]) -> str:
    """Return how far the `last_simulated` that moved most has moved, as in `2 years passed`."""
    longest = max(map(_duration, highlights), key=lambda duration: (duration.years, duration.months))
    parts = []
    if longest.years:
        parts.append(counted(longest.years, "year"))
    if longest.months:
        parts.append(counted(longest.months, "month"))
    length = " and ".join(parts) or "less than a month"
    if longest.is_backward:
        return f"{length} BACKWARD"
    return f"{length} passed"


def _time_passed(highlights: list[Highlight], limits: Limits) -> Iterator[str]:
    """Yield a text for each group of NPCs whose clocks moved the same way, by as many whole years."""
    groups = grouped(highlights, lambda highlight: _duration(highlight)._replace(months=0))
    for _, group in sorted(groups.items(), reverse=True):
        time = _longest_time(group)
        if len({_duration(highlight) for highlight in group}) > 1:
            time = f"up to {time}"
        longest = max(group, key=_duration)
        dates = f"{longest.before} → {longest.after}"
        if any(highlight.before != longest.before for highlight in group):
            dates = f"such as {dates}"
        yield f"{time} for {_names_or_count(group, limits)} ({dates})"


# Arcs


def _memory_counts(arcs: Sequence[Arc]) -> list[str]:
    """Return how many memories are new, faded, came back and were edited, leaving out each zero."""
    memories = []
    for arc in arcs:
        memories += arc.memories
    rumors = sum(memory.is_rumor for memory in memories)
    counts = [
        (len(memories) - rumors, "new memory", "new memories"),
        (rumors, "rumor", "rumors"),
        (sum(len(arc.faded) for arc in arcs), "faded", "faded"),
        (sum(len(arc.returned) for arc in arcs), "came back", "came back"),
        (sum(len(arc.edited) for arc in arcs), "memory touched up", "memories touched up"),
    ]
    return [counted(number, one, many) for number, one, many in counts if number]


def _cause(drift: Drift) -> str:
    """Return a wound or growth as in `wound: the-flood`, for the memory `2024-04-12_the-flood.md`."""
    event = re.sub(r"^[0-9-]{10}_", "", _stem(drift.memory))
    return f"{drift.kind}: {event}"


def _distance(trait: FieldEdit) -> float:
    """Return how far a trait moved. One that came or went counts as the whole scale."""
    if isinstance(trait.before, int | float) and isinstance(trait.after, int | float):
        return abs(trait.after - trait.before)
    return 1


def _effect(drift: Drift) -> str:
    """Return what a wound or growth did: a town's `effect`, or a trait and amount as in `trust -0.1`."""
    if drift.effect:
        return quote(drift.effect)
    if drift.amount:
        return f"{brief(drift.trait)} {drift.amount:+g}"
    return brief(drift.trait or "")


def _trait_phrases(arc: Arc, limits: Limits) -> list[str]:
    """Return each trait that moved with its causes, furthest first, then the other wounds and growth."""
    drifts_by_trait = grouped(arc.drifts, lambda drift: drift.trait)
    phrases = []
    for trait in sorted(arc.traits, key=_distance, reverse=True):
        causes = [_cause(drift) for drift in drifts_by_trait.pop(trait.field, [])]
        reason = limits.listed(causes, 2) or "no cause given"
        phrases.append(f"{brief(trait.field)} {brief(trait.before)} → {brief(trait.after)} ({reason})")
    for drifts in drifts_by_trait.values():
        phrases += [f"{_effect(drift)} ({_cause(drift)})" for drift in drifts]
    return phrases


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?]) ", " ".join(text.split()))


def _field_phrase(edit: FieldEdit) -> str:
    """Return an edit of a soul's field. Of `current_state`, only the new sentences are told."""
    if edit.field != "current_state" or not isinstance(edit.after, str):
        return edit_phrase(edit)
    old_sentences = _sentences(str(edit.before))
    new_sentences = [sentence for sentence in _sentences(edit.after) if sentence not in old_sentences]
    return f"now {quote(' '.join(new_sentences) or edit.after)}"


def _heavy_count(arc: Arc) -> int:
    return sum((memory.weight or 0) >= _HEAVY for memory in arc.memories)


def _is_eventful(arc: Arc) -> bool:
    return arc.changes_soul() or _heavy_count(arc) > 0


def _most_quoted(arc: Arc, is_crowded: bool) -> int:
    """Return how many of an NPC's new memories to quote.

    Among a few NPCs, that is three. Among many, it is up to two heavy ones, or one for an NPC of whom there
    is nothing else to tell.
    """
    if not is_crowded:
        return 3
    if _is_eventful(arc):
        return min(_heavy_count(arc), 2)
    return 1


def _memory_phrase(memory: NewMemory, limits: Limits) -> str:
    """Return a quotation from a memory, with its date and weight in brackets."""
    facts = []
    if memory.date:
        facts.append(brief(memory.date, 20))
    if memory.weight is not None:
        facts.append(f"weight {memory.weight:.3g}")
    longest = 2000 if limits.everything else 200
    return _with_facts(quote(memory.text, longest), facts)


def _arc_in_full(arc: Arc, limits: Limits, is_crowded: bool) -> Iterator[Line]:
    """Yield a line with an NPC's name and counts, then the changes to their soul, then quotations."""
    yield Line(brief(arc.name), ", ".join(_memory_counts([arc])))
    field_phrases = [_field_phrase(edit) for edit in arc.fields]
    for phrases in (_trait_phrases(arc, limits), field_phrases):
        if phrases:
            yield Line("", limits.clauses(phrases, 3), is_inner=True)
    quotable = [
        memory for memory in arc.memories if memory.text and (limits.everything or not memory.is_rumor)
    ]
    quoted, _ = limits.split(quotable, _most_quoted(arc, is_crowded))
    for memory in quoted:
        yield Line("", _memory_phrase(memory, limits), is_inner=True)


def _arc_in_brief(arc: Arc, limits: Limits) -> Line:
    """Return a line with what happened to the soul, or else with the heaviest memory."""
    phrases = _trait_phrases(arc, limits) + [_field_phrase(edit) for edit in arc.fields]
    if not phrases:
        phrases = [quote(arc.memories[0].text, 70)]
    return Line(brief(arc.name), limits.clauses(phrases, 2))


def _sum_of_arcs(arcs: Sequence[Arc], in_brief: Sequence[Arc], limits: Limits) -> Iterator[Line]:
    """Yield a line that counts what happened in some arcs, unless those `in_brief` have said it all."""
    counts = _memory_counts(arcs)
    untold_traits = sum(len(arc.traits) for arc in arcs) - sum(len(arc.traits) for arc in in_brief)
    if untold_traits:
        counts.append(counted(untold_traits, "more trait moved", "more traits moved"))
    if counts or len(arcs) > len(in_brief):
        names = limits.listed([brief(arc.name) for arc in arcs], 4)
        yield Line(f"{names}, in all", ", ".join(counts) or "changes to their souls")
