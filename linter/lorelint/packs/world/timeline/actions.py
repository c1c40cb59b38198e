"""An NPC's memories in order, each with what cites it and what will become of it."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from lorelint.actions.arguments import checked
from lorelint.engine.project import Project, StrPath
from lorelint.model import KeyPath, Refused, dotted
from lorelint.packs.world.arguments import folder_named
from lorelint.packs.world.fading import schedule as fading
from lorelint.packs.world.fading.actions import can_judge_fading, due
from lorelint.packs.world.fading.rules import fade_due, reactivation_due
from lorelint.packs.world.folders import Folder, World
from lorelint.packs.world.references import EVENT, ORIGIN
from lorelint.packs.world.settings import WorldSettings
from lorelint.records.index import ReferenceIndex
from lorelint.records.record import Record
from lorelint.records.references import Reference
from lorelint.records.state import State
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


def _after_fading(memory: Record, folder: Folder) -> Fate:
    fields, since = memory.fields, f"Faded on {memory.fields['fade_date']}"
    if fading.is_defining(fields, folder.settings):
        return _UNKNOWN
    if folder.today and (echo := folder.timeline.due_return(memory.name, fields)):
        return Fate("due-to-return", f"{since}, and due to return, since {echo.name} echoes it.")
    if sign := folder.timeline.possible_return(memory.name, fields):
        return Fate("may-return", f"{since}. `lorelint reactivate` may bring it back, given {sign.name}.")
    return Fate("faded", f"{since}. A later memory with the same subject would let it return.")


def _counting_down(memory: Record, folder: Folder, today: str, steps: int) -> Fate:
    fields, timeline = memory.fields, folder.timeline
    start, echo = timeline.last_stirred(memory.name, fields), timeline.echo(memory.name, fields)
    if start == fields["date"]:
        event = "it happened" if not fading.is_hearsay(fields) else "it was heard"
    else:
        event = f"{echo.name} echoed it" if echo and echo.date == start else "it was recalled"
    try:
        day = folder.settings.calendar.after(start, steps)
    except Refused:
        return Fate("kept", "Will not fade before the calendar ends.")
    when = f"{day}, {counted(steps, 'month')} after {event}"
    if timeline.is_due_to_fade(memory.name, fields, today):
        return Fate("due-to-fade", f"Due to fade since {when}. Run `lorelint fade`.", day)
    return Fate("will-fade", f"Fades on {when}, unless something stirs it.", day)


def _by_the_calendar(memory: Record, folder: Folder) -> Fate:
    fields, settings = memory.fields, folder.settings
    if not can_judge_fading(memory, folder):
        return _UNKNOWN
    if fields["faded"]:
        return _after_fading(memory, folder)
    if fading.is_defining(fields, settings):
        return Fate(
            "defining", f"Never fades: it weighs more than {WorldSettings.of(settings).fade.never_above}."
        )
    if folder.is_town:
        return Fate("kept", "Will not fade: nothing falls due for a town.")
    if folder.is_dead:
        return Fate("kept", "Will not fade: nothing falls due for the dead.")
    if (steps := fading.steps_to_fade(fields, settings)) is None:
        limit = f"at least {WorldSettings.of(settings).fade.below}"
        if (
            fading.is_hearsay(fields)
            and WorldSettings.of(settings).fade.rumor_up_to >= WorldSettings.of(settings).fade.below
        ):
            limit = f"more than {WorldSettings.of(settings).fade.rumor_up_to}"
        return Fate("kept", f"Will not fade unless a writer chooses: it weighs {limit}.")
    if folder.today is None:
        return Fate("unknown", "The soul needs a valid `alive` and `last_simulated`. Run `lorelint check`.")
    return _counting_down(memory, folder, folder.today, steps)


def fates(state: State, folders: Sequence[Folder]) -> dict[str, Fate]:
    """Each memory's fate by its path, allowing for the files that `lorelint fade` passes over."""
    found = {each.path: _by_the_calendar(each, folder) for folder in folders for each in folder.memories}
    why = "by itself: a `lorelint: ignore` comment or the `exclude` setting spares it."
    if_spared = {
        fade_due: (("will-fade", "due-to-fade"), Fate("kept", f"Will not fade {why}")),
        reactivation_due: (("due-to-return",), Fate("may-return", f"Faded, and will not return {why}")),
    }
    # By the calendar's last month, all that will ever fade is due to.
    months = state.settings.calendar.months
    at_the_end = State(state.snapshot, state.config, f"9999-{len(months):02}-{months[-1]:02}")
    for rule, (states, spared) in if_spared.items():
        pending = {path for path, fate in found.items() if fate.state in states}
        concerned = [folder for folder in folders if any(each.path in pending for each in folder.memories)]
        moving = {hit.record.path for hit in due(rule, at_the_end, concerned)}
        found.update(dict.fromkeys(pending - moving, spared))
    return found


def _drift(keys: KeyPath, entry: dict[str, Any]) -> str:
    amount = entry.get("drift_amount")
    words = (entry.get("trait_affected"), f"{amount:+}" if isinstance(amount, int | float) else None)
    moved = " ".join(str(word) for word in words if word)
    return ("a wound" if keys[1] == "wounds" else "a growth") + (f" ({moved})" if moved else "")


def _citation(reference: Reference, state: State) -> Citation:
    record, keys = reference.record, reference.keys
    text, owner = record.path, World.of(state).folder_of(record.path)
    if reference.target is EVENT:
        text = _drift(keys, record.get(*keys[:-1]) or {})
    elif reference.target is ORIGIN and owner:
        text = f"{owner.name}, in {record.name}"
    return Citation(record.path, dotted(keys), text)


@checked
def show(root: StrPath, npc: str) -> Life:
    """The memories of an NPC or a town, each with what cites it and what will become of it."""
    state = Project(root).state()
    folder = folder_named(state, npc, towns=True)
    futures, index = fates(state, [folder]), ReferenceIndex(state, folder)

    def cited(memory: Record) -> list[Citation]:
        found = sorted(index.to(memory.path), key=lambda reference: reference.target is not EVENT)
        return [_citation(reference, state) for reference in found]

    # Files share the values of their equal lines, and the caller may edit what it gets.
    moments = [
        Moment(each.name, each.path, deepcopy(each.fields), each.prose, cited(each), futures[each.path])
        for each in sorted(folder.memories, key=lambda m: (m.fields.get("date", m.name[:10]), m.name))
    ]
    alive, today = folder.fact("alive"), folder.fact("last_simulated")
    return Life(folder.id, folder.name, folder.is_town, alive, today, moments)
