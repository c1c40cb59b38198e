"""Puts the events of the world's commands into words."""

from collections.abc import Iterator, Mapping

from lorelint.documents.layout import inline
from lorelint.editing.events import Event
from lorelint.pack import EventWording
from lorelint.sources.snapshot import base_name
from lorelint.wording import choices, counted, listed, quoted

_MOST_NPCS_NAMED = 5


def _advanced(events: list[Event]) -> Iterator[str]:
    """Say what day it has become, or between which days if the NPCs' todays differ."""
    days = sorted({str(event.after) for event in events})
    when = days[0]
    if len(days) > 1:
        when = f"between {days[0]} and {days[-1]}"
    yield f"It is now {when} for {counted(len(events), 'NPC')}."


def _aged(events: list[Event]) -> Iterator[str]:
    yield f"{counted(len(events), 'NPC')} grew older."


def _ahead(events: list[Event]) -> Iterator[str]:
    """Say which NPCs were past the date already, or only how many if they are more than a few."""
    if len(events) > _MOST_NPCS_NAMED:
        npcs = counted(len(events), "NPC")
    else:
        npcs = listed([event.name for event in events], "and")
    yield f"It is later than that already for {npcs}."


def _blank_fields(events: list[Event]) -> Iterator[str]:
    fields = [event.field for event in events]
    yield f"Fill in {choices(fields, 'and')} too."


def _drifted(events: list[Event]) -> Iterator[str]:
    for event in events:
        yield f"{event.name}'s {event.field} was {inline(event.before)}, and is now {inline(event.after)}."


def _drifts_retracted(events: list[Event]) -> Iterator[str]:
    """Say which wounds or growths were removed."""
    for event in events:
        drift = event.kind.removesuffix("-retracted")
        if event.field:
            drift += f" of {event.field}"
        yield f"Removed {event.name}'s {drift} from {event.detail}."


def _dropped(events: list[Event]) -> Iterator[str]:
    """Quote each piece of a reply that was left out as the model's own words."""
    for event in events:
        on_one_line = " ".join(event.detail.strip("`").split())
        yield f"Left out as the model's own: {quoted(on_one_line, 300)}"


def _faded(events: list[Event]) -> Iterator[str]:
    yield f"{counted(len(events), 'memory', 'memories')} faded."


def _mended(events: list[Event]) -> Iterator[str]:
    yield f"Mended: {', '.join(event.rule for event in events)}."


def _new_towns(events: list[Event]) -> Iterator[str]:
    for event in events:
        yield f"{quoted(event.name)} is a new town. {event.detail}".strip()


def _outdated_rumors(events: list[Event]) -> Iterator[str]:
    yield "These came from what you changed, and still tell the old story. Reword them, or let them be wrong:"
    for event in events:
        yield f"  {event.path}"


def _retracted(events: list[Event]) -> Iterator[str]:
    yield f"Removed {counted(len(events), 'memory', 'memories')}:"
    for event in events:
        yield f"  {event.name}'s {base_name(event.path)}"


def _returned(events: list[Event]) -> Iterator[str]:
    yield f"{counted(len(events), 'memory', 'memories')} came back."


def _stand_ins(events: list[Event]) -> Iterator[str]:
    """Say how many guessed values were written, and how to list them."""
    paths = {event.path for event in events}
    yield (
        f"Wrote {counted(len(events), 'stand-in')} in {counted(len(paths), 'memory', 'memories')}. "
        'Each is a guess. To list them, set `stand-in = "warning"` under `[rules]` in the settings, '
        "and run `lorelint check`."
    )


WORDINGS: Mapping[str, EventWording] = {
    "advanced": _advanced,
    "aged": _aged,
    "ageless": "{name} grows no older: {path} has no valid `age`.",
    "ahead": _ahead,
    "already-heard": "{name} has heard it already.",
    "blank-body": "Open the file and write the memory in place of the comment.",
    "blank-field": _blank_fields,
    "blank-soul": "Fill in the soul, then delete its line `generated: true`.",
    "dead-onlooker": "{name} is dead, and gets no memory of seeing it.",
    "dead-witness": "{name} is dead, and gets no rumor.",
    "drifted": _drifted,
    "dropped": _dropped,
    "echoed": "This brings back the faded memory {path}.",
    "faded": _faded,
    "growth-retracted": _drifts_retracted,
    "left": "{path} is left as it was: {detail}",
    "left-out": "{name} is left out: {path} needs a valid `alive` and `last_simulated`.",
    "mended": _mended,
    "new-id": "{name}'s id is now `{after}`. The soul's `name` is as it was.",
    "new-town": _new_towns,
    "outdated-rumor": _outdated_rumors,
    "reactivated": None,
    "retracted": _retracted,
    "returned": _returned,
    "stand-in": _stand_ins,
    "stirred": "It echoes {path}, which `lorelint fade` will bring back.",
    "wound-retracted": _drifts_retracted,
}
