"""A memory's fields, and what they refer to."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING
from zlib import crc32

from lorelint.editing.steps import Fix, SetField, setting
from lorelint.model import Finding, KeyPath, Place, Severity
from lorelint.packs.world.fading.schedule import USUAL_WEIGHTS, tag_key
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.memories.fix_steps import TellRumor, origin_of
from lorelint.packs.world.references import ORIGIN, is_known_subject
from lorelint.packs.world.rumors.passing_on import rumor_slug
from lorelint.packs.world.settings import WorldSettings
from lorelint.records.record import Record
from lorelint.rules.remedies import from_settings, untyped
from lorelint.rules.rule import SAFE, UNSAFE, Masking, Problem, Repair, at, rule, silence
from lorelint.wording import choices, quoted, suggestion

if TYPE_CHECKING:
    from lorelint.changes.lineage import Lineage

RUMOR_NEEDS = frozenset(("date", "subject", "emotional_valence", "weight"))
_MOST_STEPS_NAMED = 5
# A rumor is made of a memory that is sound, and has its final name.
_TELL = Repair(stage=2, past_tense_label="new rumor", leaves_file=True, tells_story=True)


def _name_keeps_its_date(lineage: "Lineage", finding: Finding) -> bool | None:
    """Tell that a mismatch is new if the date in the file's name changed. If not, the values decide."""
    if lineage.old.name[:10] == lineage.new.name[:10]:
        return None
    return False


def _teller_was_blocked(lineage: "Lineage", finding: Finding) -> bool:
    """Tell whether a link hid the memories of the NPC whom an origin names, in the base."""
    teller = World.of(lineage.change.base).npc(finding.offending.partition("/")[0])
    return teller is not None and teller.is_blocked


def _witness_was_unknown(lineage: "Lineage", finding: Finding) -> bool:
    """Tell whether the base hid a witness's memories, or did not say whether they were alive."""
    witness = World.of(lineage.change.base).npc(finding.offending)
    if witness is None:
        return False
    return witness.is_blocked or (witness.soul is not None and witness.fact("alive") is None)


_DATE_IN_NAME = Masking(is_inherited=_name_keeps_its_date)
_TELLER = Masking(was_hidden=_teller_was_blocked)
_WITNESS = Masking(was_hidden=_witness_was_unknown)


@rule("date-mismatch", Severity.ERROR, "memory", reads=("date",), repair=UNSAFE, masking=_DATE_IN_NAME)
def date_mismatch(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A memory's `date` differs from the date in its file name.

    Engines sort by the name and reckon by the field, so the two must agree. Either may be the wrong one.

    Correct the `date`, or rename the file with `lorelint rename`. `lorelint fix --unsafe` trusts the
    name.
    """
    date = memory.fields["date"]
    if not memory.name.startswith(date) and memory.name in folder.name_dates:
        named = memory.name[:10]
        yield Problem(
            at("date"),
            f"`date` is `{date}`, but the file's name says `{named}`",
            f'Write `date: "{named}"`, or rename the file to {quoted(date + memory.name[10:], 300)}.',
            setting({"date": named})._replace(safe=False),
        )


def _nobody(memory: Record, folder: Folder, keys: KeyPath, name: str, others: tuple[str, ...]) -> Problem:
    state, plain = folder.state, untyped(name)
    meant = World.of(state).npcs_called(plain) | {
        other for other in others if tag_key(other) == tag_key(plain)
    }
    if len(meant) == 1:
        fix: Fix | None = Fix((SetField(keys, *meant),))
        hint = f"Did you mean {choices(meant)}?"
    else:
        fix = from_settings(
            memory, folder, keys, lambda value: value in others or World.of(state).is_npc(str(value))
        )
        allowed = "".join(f"{quoted(other)}, " for other in others[:6])
        otherwise = f"Write {allowed}{'or ' if allowed else ''}the name of an NPC's folder."
        if keys == ("subject",):
            otherwise = f"Say who it is about. {otherwise} A topic belongs in `tags`."
        hint = suggestion(plain, (*World.of(state).npc_ids().around(plain), *others), otherwise)
    role = "the subject" if others or keys == ("subject",) else "the witness"
    return Problem(Place(keys), f"{role} {quoted(name)} is nobody in this world", hint, fix)


@rule("unknown-npc", Severity.ERROR, "memory", repair=SAFE)
def unknown_npc(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A memory's subject or witness is nobody in this world.

    A `subject` is an NPC's id, or one of the `subjects` in the settings: `player` and `town`, unless
    changed. A witness is always an NPC's id. What the memory is about in other ways belongs in `tags`.

    Correct the id. For someone new, run `lorelint new npc`, or add them to `subjects`. `lorelint fix`
    mends an id in the wrong letter case, an NPC's full name, and what `[aliases]` names.
    """
    fields = memory.fields
    if "subject" in fields and not is_known_subject(fields["subject"], folder):
        yield _nobody(
            memory, folder, ("subject",), fields["subject"], WorldSettings.of(folder.settings).subjects
        )
    if "witnesses" in fields:
        for index, witness in enumerate(fields["witnesses"]):
            if witness is not None and not folder.world.is_npc(witness):
                yield _nobody(memory, folder, ("witnesses", index), witness, ())


@rule("dangling-origin", Severity.ERROR, "memory", reads=("origin",), masking=_TELLER)
def dangling_origin(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A memory's `origin` names no other memory.

    `origin` is the teller's id, `/`, and the file name of the teller's memory. It is how a rumor is
    traced back to the event.

    Correct the id or the file name, or leave `origin` out. `lorelint show NPC` lists the teller's
    memories.
    """
    origin = memory.fields["origin"]
    if origin == origin_of(memory, folder):
        yield Problem(
            at("origin"), "a memory cannot be its own origin", "Name the teller's memory, or remove `origin`."
        )
    elif not ORIGIN.exists(origin, memory.path, folder.state):
        npc = origin.partition("/")[0]
        owner = folder.world.owner_of(origin.rpartition("/")[2]) or folder.world.npc(npc)
        near = owner.spellings.around(origin.rpartition("/")[2]) if owner and not owner.is_town else ()
        known = [f"{owner and owner.id}/{name}" for name in near]
        others = [name for name in known if name != origin_of(memory, folder)]
        hint = suggestion(origin, others, "Write the teller's id, `/`, and the file name of their memory.")
        yield Problem(at("origin"), f"there is no memory {quoted(origin, 200)}", hint)


def _rank(origin: str) -> tuple[int, str]:
    return crc32(origin.encode(errors="backslashreplace")), origin


@rule("circular-origin", Severity.ERROR, "memory", reads=("origin",))
def circular_origin(memory: Record, folder: Folder) -> Iterator[Problem]:
    """Memories are each other's `origin`, so none of them leads back to an event.

    Following `origin` from a rumor must end at a memory that has none. A circle of any length is reported
    once, at one of its memories.

    Find who knew it first. Make their `origin` the memory of the event itself, or leave it out.
    """
    start, origin = origin_of(memory, folder), memory.fields["origin"]
    way: dict[str, None] = {}
    # Only the lowest rank gets all the way round. Ranks are as good as random, so other walks end soon.
    while origin and origin not in way and _rank(origin) > _rank(start):
        way[origin] = None
        npc, _, name = origin.partition("/")
        teller = folder.world.npc(npc)
        told = teller and teller.memory(name)
        origin = told and told.get("origin")
    if way and origin == start:
        steps = [quoted(step, 200) for step in islice(way, _MOST_STEPS_NAMED)]
        more = f", and so on through {len(way) - len(steps):,} more" if len(way) > len(steps) else ""
        yield Problem(
            at("origin"),
            f"this memory came from {', which came from '.join(steps)}{more}, which came from this one",
            "Find who knew it first. Make their `origin` the memory of the event itself, or leave it out. "
            "Once it is published, that takes `lorelint amend`.",
        )


def has_heard(hearer: Folder, memory: Record, origin: str) -> bool:
    """Whether an NPC has a memory that came from this one, or a faulty one that seems meant to."""
    usual = hearer.memory(f"{memory.name[:10]}_{rumor_slug(memory.name[11:-3])}.md")
    if usual and "origin" in usual.fields:
        theirs = usual.fields["origin"]
        teller = theirs.partition("/")[0]
        # What a third NPC remembers must make no difference, or every new memory would bear on all.
        is_of_a_third = teller != origin.partition("/")[0] and hearer.world.is_npc(teller)
        if theirs == origin or not (is_of_a_third or ORIGIN.exists(theirs, usual.path, hearer.state)):
            return True
    named, unparsed = hearer.origins
    return origin in named or origin in unparsed


def can_be_told(memory: Record, folder: Folder) -> bool:
    """Whether a memory is sound enough to make a rumor of."""
    fields = memory.fields
    return (
        fields.keys() >= RUMOR_NEEDS
        and is_known_subject(fields["subject"], folder)
        and not memory.is_spoiled("tags")
    )


@rule("missing-rumor", Severity.ERROR, "memory", reads=("witnesses",), repair=_TELL, masking=_WITNESS)
def missing_rumor(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A witness has no memory of the event.

    Each living NPC under `witnesses` is owed a memory whose `origin` names this one.

    Write the witness's memory, or take them off the list. `lorelint fix` writes it as a rumor, in wording
    that suits their temperament and that you may replace. If theirs was committed and then deleted, it
    brings that one back.
    """
    origin, state, witnesses = origin_of(memory, folder), folder.state, memory.fields["witnesses"]
    for witness in dict.fromkeys(witnesses):
        hearer = World.of(state).npc(witness) if witness not in (None, folder.id) else None
        if (
            not hearer
            or hearer.fact("alive") is not True
            or hearer.is_blocked
            or has_heard(hearer, memory, origin)
        ):
            continue
        place = at("witnesses", witnesses.index(witness))
        message = f"{hearer.name} is a witness, but has no memory that came from this one"
        on_disk = state.disk and World.of(state.disk()).npc(witness)
        if on_disk and has_heard(on_disk, memory, origin):
            yield Problem(
                place, message, f"It is written, but not staged. Run `git add {hearer.memory_folder}`."
            )
        else:
            hint = f'Give them a memory with `origin: "{origin}"`.'
            yield Problem(
                place, message, hint, Fix((TellRumor(witness),)) if can_be_told(memory, folder) else None
            )


@rule("unusual-weight", Severity.OFF, "memory", reads=("type", "weight", "source"))
def unusual_weight(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A memory's weight is outside the usual range for its type.

    The ranges are only a guide, so this rule is off until the settings turn it on. A memory with
    `source: rumor` may also use the range of a rumor.

    Change the weight or the type. If both are what you mean, add the line
    `# lorelint: ignore[unusual-weight]` among the fields.
    """
    kind, weight = memory.fields["type"], memory.fields["weight"]
    kinds = (kind, "rumor") if memory.fields["source"] == "rumor" else (kind,)
    if kind in USUAL_WEIGHTS and not any(USUAL_WEIGHTS[k][0] <= weight <= USUAL_WEIGHTS[k][1] for k in kinds):
        low, high = USUAL_WEIGHTS[kind]
        message = f"a memory of type `{kind}` usually weighs {low} to {high}, and this one weighs {weight}"
        yield Problem(at("weight"), message, f"Change the weight or the type. {silence('unusual-weight')}")


@rule("source-mismatch", Severity.WARNING, "memory", reads=("type", "source"))
def source_mismatch(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A memory's `type` and `source` contradict each other.

    A rumor is something heard, so its source is not `direct`. An interaction is something lived, so its
    source is not `rumor`. The source decides how fast a memory fades.

    Decide whether the NPC was there, and correct the `type` or the `source` to match.
    """
    pair = memory.fields["type"], memory.fields["source"]
    if pair == ("rumor", "direct"):
        hint = f"Write `source: rumor`, or change the type. {silence('source-mismatch')}"
        yield Problem(at("source"), "a rumor is something heard, but `source` is `direct`", hint)
    elif pair == ("interaction", "rumor"):
        hint = f"Write `source: direct`, or change the type. {silence('source-mismatch')}"
        yield Problem(at("source"), "the NPC took part in an interaction, but `source` is `rumor`", hint)


RULES = (
    *(date_mismatch, unknown_npc, dangling_origin, circular_origin),
    *(missing_rumor, unusual_weight, source_mismatch),
)
