"""The rules about where a rumor came from, and who is owed one."""

from collections.abc import Iterator
from typing import TYPE_CHECKING
from zlib import crc32

from lorelint.editing.steps import Fix
from lorelint.model import Finding, Severity
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.kinds import AUDIENCE_FIELDS
from lorelint.packs.world.rumors.telling import TellRumor, audience_of, can_be_told, has_heard, origin_of
from lorelint.packs.world.timeline.rules import is_possible_date
from lorelint.records.record import Record
from lorelint.rules.collections.references import dangling_problems
from lorelint.rules.rule import Masking, Problem, Repair, at, rule
from lorelint.wording import quoted

if TYPE_CHECKING:
    from lorelint.changes.lineage import Lineage

_MOST_STEPS_NAMED = 5
# A rumor is made of a memory that is valid, and has its final name.
_TELL = Repair(stage=2, past_tense_label="new memory", leaves_file=True, tells_story=True)


def _teller_was_blocked(lineage: "Lineage", finding: Finding) -> bool:
    """Return whether a link hid the memories of the NPC whom an origin names, in the base."""
    teller = World.of(lineage.change.base).npc(finding.offending.partition("/")[0])
    return teller is not None and teller.is_blocked


def _witness_was_unknown(lineage: "Lineage", finding: Finding) -> bool:
    """Return whether the base hid a witness's memories, or did not say whether they were alive."""
    witness = World.of(lineage.change.base).npc(finding.offending)
    if witness is None:
        return False
    return witness.is_blocked or (witness.soul is not None and witness.fact("alive") is None)


_TELLER = Masking(was_hidden=_teller_was_blocked)
_WITNESS = Masking(was_hidden=_witness_was_unknown)


@rule("dangling-origin", Severity.ERROR, "memory", reads=("origin",), masking=_TELLER)
def dangling_origin(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A memory's `origin` names no other memory.

    `origin` is the teller's id, `/`, and the file name of the teller's memory. It is how a rumor is
    traced back to the event.

    Correct the id or the file name, or leave `origin` out. `lorelint show NPC` lists the teller's
    memories.
    """
    if memory.fields["origin"] == origin_of(memory, folder):
        hint = "Name the teller's memory, or remove `origin`."
        yield Problem(at("origin"), "a memory cannot be its own origin", hint)
    else:
        yield from dangling_problems(memory, folder.state, "dangling-origin")


def _rank(origin: str) -> tuple[int, str]:
    """Return a key that puts origins in an order that is fixed, but as good as random."""
    return crc32(origin.encode(errors="backslashreplace")), origin


def _next_origin(origin: str, world: World) -> str | None:
    """Return the origin of the memory that an origin names."""
    npc, _, name = origin.partition("/")
    teller = world.npc(npc)
    memory = teller.memory(name) if teller else None
    if memory is None:
        return None
    next_origin: str | None = memory.get("origin")
    return next_origin


@rule("circular-origin", Severity.ERROR, "memory", reads=("origin",))
def circular_origin(memory: Record, folder: Folder) -> Iterator[Problem]:
    """Memories are each other's `origin`, so none of them leads back to an event.

    Following `origin` from a rumor must end at a memory that has none. A circle of any length is reported
    once, at one of its memories.

    Find who knew it first. Make their `origin` the memory of the event itself, or leave it out.
    """
    start = origin_of(memory, folder)
    start_rank = _rank(start)
    origin = memory.fields["origin"]
    # A dict serves as a set that keeps its order, which the message follows.
    visited: dict[str, None] = {}
    # Only the memory of the lowest rank gets all the way round. The walks from the others end soon.
    while origin and origin not in visited and _rank(origin) > start_rank:
        visited[origin] = None
        origin = _next_origin(origin, folder.world)
    if not visited or origin != start:
        return
    steps = [quoted(step, 200) for step in list(visited)[:_MOST_STEPS_NAMED]]
    way = ", which came from ".join(steps)
    if len(visited) > len(steps):
        way += f", and so on through {len(visited) - len(steps):,} more"
    yield Problem(
        at("origin"),
        f"this memory came from {way}, which came from this one",
        "Find who knew it first. Make their `origin` the memory of the event itself, or leave it out. "
        "Once it is published, that takes `lorelint amend`.",
    )


def _is_owed_a_rumor(hearer: Folder, memory: Record, origin: str) -> bool:
    """Return whether a living NPC lacks a memory of an event that they could have learned of on its day."""
    if hearer.fact("alive") is not True or hearer.is_blocked:
        return False
    date = memory.get("date")
    if date and not is_possible_date(date, hearer, origin):
        return False
    return not has_heard(hearer, memory, origin)


def _has_unstaged_rumor(hearer: Folder, memory: Record, origin: str) -> bool:
    """Return whether the state is git's index, and the work tree has the rumor that a hearer is owed."""
    if hearer.state.disk is None:
        return False
    on_disk = World.of(hearer.state.disk()).npc(hearer.id)
    return on_disk is not None and has_heard(on_disk, memory, origin)


@rule("missing-rumor", Severity.ERROR, "memory", also_reads=AUDIENCE_FIELDS, repair=_TELL, masking=_WITNESS)
def missing_rumor(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A witness or an onlooker has no memory of the event.

    Each living NPC under `witnesses` or `onlookers` is owed a memory whose `origin` names this one. An
    onlooker saw it, so theirs cannot have `source: rumor`. Nobody is owed one from before they were born,
    or from after the teller died.

    Write their memory, or take them off the list. `lorelint fix` writes it as heard or as seen, in wording
    that suits their temperament and that you may replace. If theirs was committed and then deleted, it
    brings that one back.
    """
    if "witnesses" not in memory.fields and "onlookers" not in memory.fields:
        return
    origin = origin_of(memory, folder)
    for npc, field in audience_of(memory).items():
        if npc == folder.id:
            continue
        hearer = folder.world.npc(npc)
        if hearer is None or not _is_owed_a_rumor(hearer, memory, origin):
            continue
        is_seen = field == "onlookers"
        if is_seen:
            message = f"{hearer.name} is an onlooker, but has no memory of seeing this"
            hint = f'Give them a memory with `source: direct` and `origin: "{origin}"`.'
        else:
            message = f"{hearer.name} is a witness, but has no memory that came from this one"
            hint = f'Give them a memory with `origin: "{origin}"`.'
        fix = None
        if _has_unstaged_rumor(hearer, memory, origin):
            hint = f"It is written, but not staged. Run `git add {hearer.memory_folder}`."
        elif can_be_told(memory, folder):
            fix = Fix((TellRumor(npc, is_seen),))
        yield Problem(at(field, memory.fields[field].index(npc)), message, hint, fix)


RULES = (dangling_origin, circular_origin, missing_rumor)
