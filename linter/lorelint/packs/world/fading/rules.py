"""Fading and reactivation."""

from collections.abc import Iterator

from lorelint.editing.steps import setting
from lorelint.model import Severity
from lorelint.packs.world.fading import schedule as fading
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.references import is_known_subject
from lorelint.records.record import Record
from lorelint.rules.rule import Problem, Repair, at, rule
from lorelint.wording import counted, quoted

FADE_NEEDS = ("date", "type", "subject", "weight", "source", "faded", "fade_date")
_STIRRED_BY = ("tags", "recalled")
# Nothing fades while something that echoes it is still to come.
_RETURN = Repair(stage=3, past_tense_label="brought back", tells_story=True)
_FADE = Repair(stage=4, past_tense_label="faded", tells_story=True)
_UNFADE = "`faded: false` and `fade_date: null`"


def is_settled(memory: Record, folder: Folder) -> bool:
    """Whether nothing that decides a memory's fading is in doubt, given that `FADE_NEEDS` are valid."""
    fields = memory.fields
    return (
        fields["faded"] == (fields["fade_date"] is not None)
        and (fields["fade_date"] or fields["date"]) >= fields["date"]
        and folder.name_dates.get(memory.name, fields["date"]) == fields["date"]
        and is_known_subject(fields["subject"], folder)
        and not (memory.is_spoiled("tags") or memory.is_spoiled("recalled"))
    )


@rule("inconsistent-fade", Severity.ERROR, "memory", reads=("faded", "fade_date"), also_reads=("date",))
def inconsistent_fade(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A memory's `faded` and `fade_date` disagree.

    A faded memory has the date on which it faded, which is not before the memory's own date. Any other
    memory has `fade_date: null`.

    If it has faded, set `faded: true` and write the day in `fade_date`. If not, set `faded: false` and
    `fade_date: null`.
    """
    faded, faded_on = memory.fields["faded"], memory.fields["fade_date"]
    if faded_on is None:
        if faded:
            hint = "Give `fade_date` the day on which it faded, or write `faded: false`."
            yield Problem(at("faded"), "this memory is faded, but has no `fade_date`", hint)
    elif not faded:
        hint = "Write `fade_date: null`, or `faded: true` if it has faded."
        yield Problem(at("fade_date"), "this memory has a `fade_date`, but is not faded", hint)
    elif (
        faded_on < (date := memory.fields.get("date", ""))
        and folder.name_dates.get(memory.name, date) == date
    ):
        message = f"this memory faded on {faded_on}, before it happened on {date}"
        yield Problem(at("fade_date"), message, f"Give `fade_date` a day from {date} on.")


@rule("defining-memory-faded", Severity.ERROR, "memory", reads=("faded", "weight"))
def defining_memory_faded(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A defining memory is marked as faded.

    The heaviest memories make an NPC who they are, so one that weighs more than 0.7 (`fade.never_above`)
    never fades.

    Set `faded: false` and `fade_date: null`.
    """
    if memory.fields["faded"] and fading.is_defining(memory.fields, folder.settings):
        message = f"a memory of weight {memory.fields['weight']} never fades"
        yield Problem(at("faded"), message, f"Set {_UNFADE}.")


@rule(
    "fade-due",
    Severity.WARNING,
    "memory",
    reads=FADE_NEEDS,
    also_reads=_STIRRED_BY,
    compares=True,
    repair=_FADE,
)
def fade_due(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A slight memory has been quiet for long enough to fade.

    A memory lighter than 0.3 fades after six steps with no echo, and hearsay of up to 0.4 after three.
    Steps are counted up to the NPC's `last_simulated`. Fading keeps the file, and only marks it.

    Run `lorelint fade` or `lorelint fix`. To keep the memory fresh, add the line
    `# lorelint: ignore[fade-due]` among its fields.
    """
    fields, today = memory.fields, folder.today
    if today is None or fields["faded"] or fading.steps_to_fade(fields, folder.settings) is None:
        return
    if folder.timeline.is_due_to_fade(memory.name, fields, today) and is_settled(memory, folder):
        steps = folder.settings.calendar.steps(folder.timeline.last_stirred(memory.name, fields), today)
        quiet = counted(steps, "month")
        yield Problem(
            at("faded"),
            f"nothing has stirred this memory of weight {fields['weight']} for {quiet}, so it fades",
            f'Set `faded: true` and `fade_date: "{today}"`.',
            setting(fading.faded(today)),
        )


@rule(
    "reactivation-due",
    Severity.WARNING,
    "memory",
    reads=FADE_NEEDS,
    also_reads=_STIRRED_BY,
    compares=True,
    repair=_RETURN,
)
def reactivation_due(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A later memory brings a faded one back.

    A faded memory returns when an echo of it is dated on or after its `fade_date`: a memory about the
    same NPC, or about the player or the town with a tag in common. It gains 0.1 in weight.

    Run `lorelint fade` or `lorelint fix`. By hand, set `faded: false`, `fade_date: null` and the weight
    that the report gives.
    """
    fields = memory.fields
    if not fields["faded"] or folder.today is None or fading.is_defining(fields, folder.settings):
        return
    if (echo := folder.timeline.due_return(memory.name, fields)) and is_settled(memory, folder):
        back = fading.reactivated(fields, folder.settings)
        message = f"{quoted(echo.name, 300)} echoes this faded memory, so it returns"
        yield Problem(at("faded"), message, f"Set {_UNFADE}, and `weight: {back['weight']}`.", setting(back))


@rule("future-fade", Severity.WARNING, "memory", reads=("faded", "fade_date"), compares=True)
def future_fade(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A memory faded on a day that is far in the future.

    `fade_date` records a fade that has happened; it does not schedule one. A date more than a year after
    the NPC's today and their newest memory is probably a slip.

    Write the day on which it faded, or set `faded: false` and `fade_date: null`.
    """
    faded_on = memory.fields["fade_date"]
    if faded_on is None or not memory.fields["faded"]:
        return
    today = folder.fact("last_simulated")
    if today and faded_on > today:
        latest = max(today, folder.newest_date)
        if (int(faded_on[:4]) - 1, faded_on[4:]) > (int(latest[:4]), latest[4:]):
            message = f"this memory faded on {faded_on}, but {folder.name} has only lived until {latest}"
            yield Problem(at("fade_date"), message, f"Write the day on which it faded, or set {_UNFADE}.")


RULES = (inconsistent_fade, defining_memory_faded, fade_due, reactivation_due, future_fade)
