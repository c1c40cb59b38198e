"""The `show` command: an NPC's memories in order, each with what cites it and what will become of it."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from lorelint.actions.arguments import checked
from lorelint.engine.project import Project, StrPath
from lorelint.model import KeyPath, Refused, dotted
from lorelint.packs.world.arguments import folder_named
from lorelint.packs.world.fading import schedule
from lorelint.packs.world.fading.actions import run_rule
from lorelint.packs.world.fading.rules import can_judge_fading, fade_due, reactivation_due
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.references import EVENT, ORIGIN
from lorelint.packs.world.settings import WorldSettings
from lorelint.records.index import ReferenceIndex
from lorelint.records.record import Record
from lorelint.records.references import Reference
from lorelint.records.state import State
from lorelint.rules.rule import Rule
from lorelint.wording import counted


class Citation(NamedTuple):
    """A reference to a memory: the file and field that hold it, and what it is in words."""

    path: str
    field: str
    text: str


class Fate(NamedTuple):
    """`state` is for programs and `why` for people. `due` is the day on which it is, or was, due to fade."""

    state: str
    why: str
    due: str | None = None


class Moment(NamedTuple):
    """One memory. `fields` are those that are valid."""

    name: str
    path: str
    fields: dict[str, Any]
    body: str | None
    cited_by: list[Citation]
    fate: Fate


class Life(NamedTuple):
    """An NPC or a town, with its memories, oldest first."""

    id: str
    name: str
    is_town: bool
    alive: bool | None
    today: str | None
    memories: list[Moment]


_UNKNOWN = Fate("unknown", "Nothing can be said until its errors are mended. Run `lorelint check`.")
_SPARED = "by itself: a `lorelint: ignore` comment or the `exclude` setting spares it."


@checked
def show(root: StrPath, npc: str) -> Life:
    """Return the memories of an NPC or a town, each with what cites it and what will become of it."""
    state = Project(root).state()
    folder = folder_named(state, npc, towns=True)
    fate_by_path = fates(state, [folder])
    index = ReferenceIndex(state, folder)
    moments = []
    for memory in sorted(folder.memories, key=_date_and_name):
        # Wounds and growth come first.
        references = sorted(index.to(memory.path), key=lambda reference: reference.target is not EVENT)
        moment = Moment(
            name=memory.name,
            path=memory.path,
            # Files share the values of their equal lines, and the caller may edit what it gets.
            fields=deepcopy(memory.fields),
            body=memory.prose,
            cited_by=[_citation(reference, folder.world) for reference in references],
            fate=fate_by_path[memory.path],
        )
        moments.append(moment)
    return Life(
        folder.id, folder.name, folder.is_town, folder.fact("alive"), folder.fact("last_simulated"), moments
    )


def _date_and_name(memory: Record) -> tuple[str, str]:
    """Return a key that sorts memories by their `date`, or else by the date in their names."""
    date_in_name = memory.name[: len("YYYY-MM-DD")]
    return memory.fields.get("date", date_in_name), memory.name


def _citation(reference: Reference, world: World) -> Citation:
    """Describe a reference to a memory: as a wound or growth, as someone's rumor, or by its file."""
    record = reference.record
    owner = world.folder_of(record.path)
    text = record.path
    if reference.target is EVENT:
        text = _describe_drift(record, reference.keys[:-1])
    elif reference.target is ORIGIN and owner:
        text = f"{owner.name}, in {record.name}"
    return Citation(record.path, dotted(reference.keys), text)


def _describe_drift(soul: Record, keys: KeyPath) -> str:
    """Describe the wound or growth at a key path, as in "a wound (trust -0.05)"."""
    entry = soul.get(*keys) or {}
    noun = "a wound" if "wounds" in keys else "a growth"
    details = []
    if entry.get("trait_affected"):
        details.append(str(entry["trait_affected"]))
    amount = entry.get("drift_amount")
    if isinstance(amount, int | float):
        details.append(f"{amount:+}")
    if not details:
        return noun
    return f"{noun} ({' '.join(details)})"


def fates(state: State, folders: Sequence[Folder]) -> dict[str, Fate]:
    """Return each memory's fate by its path, allowing for the files that `lorelint fade` passes over."""
    fate_by_path = {}
    for folder in folders:
        for memory in folder.memories:
            fate_by_path[memory.path] = _scheduled_fate(memory, folder)
    fading = {path for path, fate in fate_by_path.items() if fate.state in ("will-fade", "due-to-fade")}
    returning = {path for path, fate in fate_by_path.items() if fate.state == "due-to-return"}

    # By the calendar's last day, all that will ever fade is due to.
    months = state.settings.calendar.months
    last_day = f"9999-{len(months):02}-{months[-1]:02}"
    final_world = World.of(State(state.snapshot, state.config, last_day))
    for path in _spared_by(fade_due, fading, final_world, folders):
        fate_by_path[path] = Fate("kept", f"Will not fade {_SPARED}")
    for path in _spared_by(reactivation_due, returning, final_world, folders):
        fate_by_path[path] = Fate("may-return", f"Faded, and will not return {_SPARED}")
    return fate_by_path


def _spared_by(rule: Rule, paths: set[str], world: World, folders: Sequence[Folder]) -> set[str]:
    """Return those of some memories that a rule does not report, though it is due for them."""
    owners = []
    for folder in folders:
        if any(memory.path in paths for memory in folder.memories):
            owners.append(folder)
    reported = {hit.record.path for hit in run_rule(rule, world, owners)}
    return paths - reported


def _scheduled_fate(memory: Record, folder: Folder) -> Fate:
    """Return what the rules of fading have in store for a memory."""
    fields = memory.fields
    fade = WorldSettings.of(folder.settings).fade
    if not can_judge_fading(memory, folder):
        return _UNKNOWN
    if fields["faded"]:
        return _fate_of_faded(memory, folder)
    if schedule.is_defining(fields, folder.settings):
        return Fate("defining", f"Never fades: it weighs more than {fade.never_above}.")
    if folder.is_town:
        return Fate("kept", "Will not fade: nothing falls due for a town.")
    if folder.is_dead:
        return Fate("kept", "Will not fade: nothing falls due for the dead.")
    steps = schedule.steps_to_fade(fields, folder.settings)
    if steps is None:
        limit = f"at least {fade.below}"
        if schedule.is_hearsay(fields) and fade.rumor_up_to >= fade.below:
            limit = f"more than {fade.rumor_up_to}"
        return Fate("kept", f"Will not fade unless a writer chooses: it weighs {limit}.")
    if folder.today is None:
        return Fate("unknown", "The soul needs a valid `alive` and `last_simulated`. Run `lorelint check`.")
    return _fate_of_light(memory, folder, folder.today, steps)


def _fate_of_faded(memory: Record, folder: Folder) -> Fate:
    """Return whether a faded memory is due to return, may be brought back, or stays faded."""
    if schedule.is_defining(memory.fields, folder.settings):
        return _UNKNOWN
    fade_date = memory.fields["fade_date"]
    faded_on = f"Faded on {fade_date}"
    echo = folder.timeline.echo_since(memory, fade_date)
    if echo and folder.today:
        return Fate("due-to-return", f"{faded_on}, and due to return, since {echo.name} echoes it.")
    reminder = folder.timeline.same_subject_since(memory, fade_date)
    if reminder:
        return Fate(
            "may-return", f"{faded_on}. `lorelint reactivate` may bring it back, given {reminder.name}."
        )
    return Fate("faded", f"{faded_on}. A later memory with the same subject would let it return.")


def _fate_of_light(memory: Record, folder: Folder, today: str, steps: int) -> Fate:
    """Return the day on which a memory fades, given that it takes `steps` quiet steps."""
    stirred_on = folder.timeline.last_stirred(memory)
    try:
        due = folder.settings.calendar.after(stirred_on, steps)
    except Refused:
        return Fate("kept", "Will not fade before the calendar ends.")
    when = f"{due}, {counted(steps, 'month')} after {_what_stirred(memory, folder, stirred_on)}"
    if folder.timeline.is_due_to_fade(memory, today):
        return Fate("due-to-fade", f"Due to fade since {when}. Run `lorelint fade`.", due)
    return Fate("will-fade", f"Fades on {when}, unless something stirs it.", due)


def _what_stirred(memory: Record, folder: Folder, date: str) -> str:
    """Say what stirred a memory on a date, as a clause."""
    if date == memory.fields["date"]:
        return "it was heard" if schedule.is_hearsay(memory.fields) else "it happened"
    echo = folder.timeline.newest_echo(memory)
    if echo and echo.date == date:
        return f"{echo.name} echoed it"
    return "it was recalled"
