"""The rules about fading and reactivation."""

from collections.abc import Iterator

from lorelint.editing.steps import setting
from lorelint.model import Severity
from lorelint.packs.world.fading import schedule
from lorelint.packs.world.folders import Folder
from lorelint.packs.world.references import is_known_subject
from lorelint.records.record import Record
from lorelint.rules.rule import Problem, Repair, at, rule
from lorelint.wording import counted, quoted

_REQUIRED_FIELDS = ("date", "type", "subject", "weight", "source", "faded", "fade_date")
_OPTIONAL_FIELDS = ("tags", "recalled")
# These stages come after rumors are written, so that nothing fades while an echo of it is still to come.
_RETURN = Repair(stage=3, past_tense_label="brought back", tells_story=True)
_FADE = Repair(stage=4, past_tense_label="faded", tells_story=True)
_UNFADED = "`faded: false` and `fade_date: null`"


def can_judge_fading(memory: Record, folder: Folder) -> bool:
    """Return whether all that decides a memory's fading is valid and consistent."""
    fields = memory.fields
    if any(name not in fields for name in _REQUIRED_FIELDS):
        return False
    if any(memory.is_invalid_at(name) for name in _OPTIONAL_FIELDS):
        return False
    fade_date = fields["fade_date"]
    if fields["faded"] != (fade_date is not None):
        return False
    if fade_date and fade_date < fields["date"]:
        return False
    return _name_agrees_with(fields["date"], memory, folder) and is_known_subject(fields["subject"], folder)


def _name_agrees_with(date: str, memory: Record, folder: Folder) -> bool:
    """Return whether a memory's file name has this date, or none at all."""
    return folder.name_dates.get(memory.name, date) == date


@rule("inconsistent-fade", Severity.ERROR, "memory", reads=("faded", "fade_date"), also_reads=("date",))
def inconsistent_fade(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A memory's `faded` and `fade_date` disagree.

    A faded memory has the date on which it faded, which is not before the memory's own date. Any other
    memory has `fade_date: null`.

    If it has faded, set `faded: true` and write the day in `fade_date`. If not, set `faded: false` and
    `fade_date: null`.
    """
    is_faded = memory.fields["faded"]
    fade_date = memory.fields["fade_date"]
    if fade_date is None:
        if is_faded:
            hint = "Give `fade_date` the day on which it faded, or write `faded: false`."
            yield Problem(at("faded"), "this memory is faded, but has no `fade_date`", hint)
        return
    if not is_faded:
        hint = "Write `fade_date: null`, or `faded: true` if it has faded."
        yield Problem(at("fade_date"), "this memory has a `fade_date`, but is not faded", hint)
        return
    date = memory.fields.get("date", "")
    # Where the file name has another date, that mismatch is reported, and either may be the wrong one.
    if fade_date < date and _name_agrees_with(date, memory, folder):
        message = f"this memory faded on {fade_date}, before it happened on {date}"
        yield Problem(at("fade_date"), message, f"Give `fade_date` a day from {date} on.")


@rule("defining-memory-faded", Severity.ERROR, "memory", reads=("faded", "weight"))
def defining_memory_faded(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A defining memory is marked as faded.

    The heaviest memories make an NPC who they are, so one that weighs more than 0.7 (`fade.never_above`)
    never fades.

    Set `faded: false` and `fade_date: null`.
    """
    if memory.fields["faded"] and schedule.is_defining(memory.fields, folder.settings):
        message = f"a memory of weight {memory.fields['weight']} never fades"
        yield Problem(at("faded"), message, f"Set {_UNFADED}.")


@rule(
    "fade-due",
    Severity.WARNING,
    "memory",
    reads=_REQUIRED_FIELDS,
    also_reads=_OPTIONAL_FIELDS,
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
    fields = memory.fields
    today = folder.today
    # Ruling most memories out first spares building the timeline.
    if today is None or fields["faded"] or schedule.steps_to_fade(fields, folder.settings) is None:
        return
    if not folder.timeline.is_due_to_fade(memory, today) or not can_judge_fading(memory, folder):
        return
    quiet_steps = folder.settings.calendar.steps(folder.timeline.last_stirred(memory), today)
    quiet_time = counted(quiet_steps, "month")
    yield Problem(
        at("faded"),
        f"nothing has stirred this memory of weight {fields['weight']} for {quiet_time}, so it fades",
        f'Set `faded: true` and `fade_date: "{today}"`.',
        setting(schedule.fields_when_faded(today)),
    )


@rule(
    "reactivation-due",
    Severity.WARNING,
    "memory",
    reads=_REQUIRED_FIELDS,
    also_reads=_OPTIONAL_FIELDS,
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
    if not fields["faded"] or folder.today is None or schedule.is_defining(fields, folder.settings):
        return
    if not fields["fade_date"]:
        return  # `inconsistent-fade` reports that.
    echo = folder.timeline.echo_since(memory, fields["fade_date"])
    if echo is None or not can_judge_fading(memory, folder):
        return
    new_fields = schedule.fields_when_returned(fields, folder.settings)
    yield Problem(
        at("faded"),
        f"{quoted(echo.name, 300)} echoes this faded memory, so it returns",
        f"Set {_UNFADED}, and `weight: {new_fields['weight']}`.",
        setting(new_fields),
    )


@rule("future-fade", Severity.WARNING, "memory", reads=("faded", "fade_date"), compares=True)
def future_fade(memory: Record, folder: Folder) -> Iterator[Problem]:
    """A memory faded on a day that is far in the future.

    `fade_date` records a fade that has happened; it does not schedule one. A date more than a year after
    the NPC's today and their newest memory is probably a slip.

    Write the day on which it faded, or set `faded: false` and `fade_date: null`.
    """
    fade_date = memory.fields["fade_date"]
    if fade_date is None or not memory.fields["faded"]:
        return
    today = folder.fact("last_simulated")
    if not today or fade_date <= today:
        return
    latest = max(today, folder.newest_date)
    if _a_year_before(fade_date) > latest:
        message = f"this memory faded on {fade_date}, but {folder.name} has only lived until {latest}"
        yield Problem(at("fade_date"), message, f"Write the day on which it faded, or set {_UNFADED}.")


def _a_year_before(date: str) -> str:
    """Return a date with its year one lower. It is only for comparing, and need not be a real day."""
    year, _, month_and_day = date.partition("-")
    return f"{int(year) - 1:04}-{month_and_day}"


RULES = (inconsistent_fade, defining_memory_faded, fade_due, reactivation_due, future_fade)
