"""The rules that hold a memory's date to the lives of those whom it involves."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from lorelint.model import Finding, Severity
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.references import ORIGIN
from lorelint.packs.world.settings import WorldSettings
from lorelint.records.record import Record
from lorelint.rules.rule import Masking, Problem, at, rule
from lorelint.wording import quoted

if TYPE_CHECKING:
    from lorelint.changes.lineage import Lineage

_MOST_YEARS_AHEAD = 10
_LAST_YEAR = 9999


def is_possible_date(date: str, owner: Folder, origin: str | None = None) -> bool:
    """Return whether a memory of this owner, and from this origin, may have a date without an error."""
    if not owner.lives_on(date):
        return False
    return origin is None or _why_not_told(date, origin, owner.world) is None


def _why_not_told(date: str, origin: str, world: World) -> str | None:
    """Return why nobody can have learned on a date of the memory that an origin names, or None."""
    npc, _, name = origin.partition("/")
    # `date-mismatch` holds a memory's date to its name, so the memory need not be read.
    event_date = name[:10]
    if date < event_date and world.state.is_date(event_date):
        return f"the memory that it came from is from {event_date}"
    teller = world.npc_for_soul(npc)
    if teller and teller.died and date > teller.died:
        return f"{teller.name}, who told it, died on {teller.died}"
    return None


# What a fault in the base kept from being seen


def _hid_dates(folder: Folder | None) -> bool:
    """Return whether a soul gives a day of birth or death, or a today, that a fault keeps from being read."""
    if folder is None or folder.soul is None:
        return False
    fields = ("born", "died", "last_simulated")
    has_fault = bool(folder.soul.faults)
    return has_fault and any(f"{name}:" in folder.soul.text and not folder.fact(name) for name in fields)


def _owner_was_unknown(lineage: "Lineage", _: Finding) -> bool:
    """Return whether the base hid the dates of a memory's owner."""
    return _hid_dates(World.of(lineage.change.base).folder_of(lineage.old.path))


def _subject_was_unknown(lineage: "Lineage", finding: Finding) -> bool:
    """Return whether the base hid the dates of a memory's subject."""
    return _hid_dates(World.of(lineage.change.base).npc(finding.offending))


def _teller_was_unknown(lineage: "Lineage", _: Finding) -> bool:
    """Return whether a memory's origin led nowhere in the base, or to an NPC whose dates were hidden."""
    base = lineage.change.base
    origin = lineage.old.get("origin")
    if origin is None:
        return False
    if not ORIGIN.exists(origin, lineage.old.path, base):
        return True
    return _hid_dates(World.of(base).npc(origin.partition("/")[0]))


_OWNER = Masking(was_hidden=_owner_was_unknown)
_SUBJECT = Masking(was_hidden=_subject_was_unknown)
_TELLER = Masking(was_hidden=_teller_was_unknown)


# The rules. They run for every memory, and to return nothing is quicker than to start a generator.


def _if_meant(rule_name: str) -> str:
    """Return the advice for a date that is part of the story."""
    return f"If it is the story, add the line `# lorelint: ignore[{rule_name}]` among this memory's fields."


@rule("memory-after-death", Severity.ERROR, "memory", reads=("date",), masking=_OWNER)
def memory_after_death(memory: Record, folder: Folder) -> Iterable[Problem]:
    """A memory is dated after its owner's death.

    The day of death is the soul's `died`, so moving that back past a memory is an error too. A change is
    also refused if it adds a memory from after the day that was published: `died`, or else the dead NPC's
    `last_simulated`.

    Date it in their lifetime, give it to someone who is alive, or correct `died`. If they came back to
    life, remove `died`. For a ghost story, add the line `# lorelint: ignore[memory-after-death]` among the
    memory's fields, or record why a new one is there with `lorelint amend`.
    """
    died = folder.died
    if died is None:
        return ()
    date = memory.fields["date"]
    if date <= died or folder.world.is_amended("memory-after-death", memory.path, "date", date):
        return ()
    advice = "Date it in their lifetime, or correct `died` in their soul."
    if folder.fact("alive"):
        advice = "Their soul also says `alive: true`. If they came back to life, remove its `died`."
    problem = Problem(
        at("date"),
        f"{folder.name} died on {died}, and this memory is from {date}",
        f"{advice} {_if_meant('memory-after-death')}",
    )
    return [problem]


@rule("memory-before-birth", Severity.ERROR, "memory", reads=("date",), masking=_OWNER)
def memory_before_birth(memory: Record, folder: Folder) -> Iterable[Problem]:
    """A memory is dated before its owner was born.

    A memory's `date` is the day on which its owner saw it or heard of it, and that cannot be before the
    soul's `born`.

    Correct the `date` or `born`. If it is an old tale, date it on the day when they were told. For a past
    life, add the line `# lorelint: ignore[memory-before-birth]` among the memory's fields.
    """
    born = folder.born
    if born and memory.fields["date"] < born:
        problem = Problem(
            at("date"),
            f"{folder.name} was born on {born}, and this memory is from {memory.fields['date']}",
            "Date it on the day when they learned of it, or correct `born` in their soul. "
            + _if_meant("memory-before-birth"),
        )
        return [problem]
    return ()


@rule("impossible-rumor", Severity.ERROR, "memory", reads=("date", "origin"), masking=_TELLER)
def impossible_rumor(memory: Record, folder: Folder) -> Iterable[Problem]:
    """A memory is dated before its `origin`, or after the death of the NPC who told it.

    Nobody hears of a thing before the teller knows of it, or from a teller whose `died` has passed.

    Correct the date, or make `origin` the memory of someone who could have told it. For a prophecy or a
    letter from the dead, add the line `# lorelint: ignore[impossible-rumor]` among the memory's fields.
    """
    date = memory.fields["date"]
    origin = memory.fields["origin"]
    reason = _why_not_told(date, origin, folder.world)
    if reason and ORIGIN.exists(origin, memory.path, folder.state):
        problem = Problem(
            at("date"),
            f"this memory is from {date}, but {reason}",
            f"Date it on a day when it could be told, or correct `origin`. {_if_meant('impossible-rumor')}",
        )
        return [problem]
    return ()


@rule("absent-subject", Severity.WARNING, "memory", reads=("date", "type", "subject"), masking=_SUBJECT)
def absent_subject(memory: Record, folder: Folder) -> Iterable[Problem]:
    """An `interaction` is about an NPC who was dead, or not yet born, on its date.

    An interaction is something that the two did together. Memories of other types may be about anyone, at
    any time.

    Correct the date or the subject. If the owner only thought or heard of them, choose another `type`. For
    a ghost story, add the line `# lorelint: ignore[absent-subject]` among the memory's fields.
    """
    fields = memory.fields
    if fields["type"] != "interaction":
        return ()
    subject_id = fields["subject"]
    if subject_id in WorldSettings.of(folder.settings).subjects or subject_id == folder.id:
        return ()
    subject = folder.world.npc_for_soul(subject_id)
    date = fields["date"]
    if subject is None or subject.lives_on(date):
        return ()
    absence = f"was not born until {subject.born}"
    if subject.died and date > subject.died:
        absence = f"died on {subject.died}"
    problem = Problem(
        at("subject"),
        f"this interaction is from {date}, but {subject.name} {absence}",
        f"Correct the date, or choose another `type` if they did not meet. {_if_meant('absent-subject')}",
    )
    return [problem]


@rule("distant-memory", Severity.WARNING, "memory", reads=("date",), masking=_OWNER)
def distant_memory(memory: Record, folder: Folder) -> Iterable[Problem]:
    """A memory is dated over ten years after its owner's today.

    An NPC's today is their `last_simulated`. A date so far beyond it is most often the real year, which a
    model wrote in place of the world's. Such a memory would stay the newest, and never fade.

    Correct the date with `lorelint rename`, or bring `last_simulated` up to date. For a vision, add the line
    `# lorelint: ignore[distant-memory]` among the memory's fields.
    """
    today = folder.last_day
    date = memory.fields["date"]
    if today is None or date <= today:
        return ()
    # A date starts with its year, in four digits. A fifth would not compare rightly as text.
    last_year = min(int(today[:4]) + _MOST_YEARS_AHEAD, _LAST_YEAR)
    # One from after its owner's death is left to `memory-after-death`.
    if date > f"{last_year:04}{today[4:]}" and folder.lives_on(date):
        problem = Problem(
            at("date"),
            f"{quoted(date)} is over ten years after {folder.name}'s today, which is {today}",
            "Write the date by the world's calendar, or bring `last_simulated` up to date. "
            f"{_if_meant('distant-memory')}",
        )
        return [problem]
    return ()


def keeps_to_timeline(memory: Record, folder: Folder) -> bool:
    """Return whether a memory could stand in a folder without one of these errors, comments considered."""
    from lorelint.engine.checking.lint import hits_in
    from lorelint.rules.ruleset import RuleSet

    errors = RuleSet([memory_after_death, memory_before_birth, impossible_rumor], {})
    return not hits_in([memory], folder, errors)


RULES = (memory_after_death, memory_before_birth, impossible_rumor, absent_subject, distant_memory)
