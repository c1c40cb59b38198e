"""Puts what a command did into words."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from lorelint.actions.arguments import checked
from lorelint.documents.layout import inline
from lorelint.editing.events import Event, EventKind
from lorelint.engine.fixing.loop import SPLIT_OFF
from lorelint.engine.writing.write import Outcome
from lorelint.rules.registry import RULES
from lorelint.wording import choices, counted, listed, quoted

_MOST_FILES_NAMED = 40
_MOST_NPCS_NAMED = 5

# A line for each event.
_EACH: dict[EventKind, str] = {
    "advice": "{detail}",
    "ageless": "{name} grows no older: {path} has no valid `age`.",
    "already-heard": "{name} has heard it already.",
    "already-named": "That is its name already.",
    "blank-body": "Open the file and write the memory in place of the comment.",
    "blank-soul": "Fill in the soul, then delete its line `generated: true`.",
    "dead-witness": "{name} is dead, and gets no rumor.",
    "echoed": "This brings back the faded memory {path}.",
    "ignored": "Git ignores {path}, so it will be neither checked nor committed. Add it with `git add -f`.",
    "left": "{path} is left as it was: {detail}",
    "left-out": "{name} is left out: {path} needs a valid `alive` and `last_simulated`.",
    "new-id": "{name}'s id is now `{after}`. The soul's `name` is as it was.",
    "not-carried": "{path}:{finding.line}: {finding.message}. Correct it by hand.",
    "recovered": "{detail}",
    "reinserted": "{path}: put back {detail}.",
    "renaming-recorded": "It is published, so the renaming is recorded. Commit all of this together.",
    "spared": "{path}: left as it is, since history would refuse the fix: {detail}",
    "stirred": "It echoes {path}, which `lorelint fade` will bring back.",
    "unfixed": "{path}: could not fix {rule}. {detail}",
    "warning": "{path}:{finding.line}: warning {rule} {finding.message}",
}


def _advanced(events: list[Event]) -> Iterator[str]:
    days = sorted({str(event.after) for event in events})
    when = days[0] if len(days) == 1 else f"between {days[0]} and {days[-1]}"
    yield f"It is now {when} for {counted(len(events), 'NPC')}."


def _ahead(events: list[Event]) -> Iterator[str]:
    names = [event.name for event in events]
    who = listed(names, "and") if len(names) <= _MOST_NPCS_NAMED else counted(len(names), "NPC")
    yield f"It is later than that already for {who}."


def _deed(rule: str) -> str:
    if rule == SPLIT_OFF:
        return rule
    repair = RULES[rule].repair
    return (repair and repair.past_tense_label) or f"mended {rule}"


def _fixed(events: list[Event]) -> Iterator[str]:
    files = [(path, [event.rule for event in same]) for path, same in groupby(events, lambda e: e.path)]
    for path, rules in files[:_MOST_FILES_NAMED]:
        yield f"{path}: {', '.join(map(_deed, rules))}"
    if len(files) > _MOST_FILES_NAMED:
        yield f"… and {counted(len(files) - _MOST_FILES_NAMED, 'more file')}."
    tally = Counter(event.rule for event in events if event.rule != SPLIT_OFF)
    rules_told = ", ".join(f"{rule} in {n}" for rule, n in tally.most_common())
    yield f"Wrote {counted(len(files), 'file')}. Fixed {rules_told}."


def _stand_ins(events: list[Event]) -> Iterator[str]:
    memories = counted(len({event.path for event in events}), "memory", "memories")
    yield (
        f"Wrote {counted(len(events), 'stand-in')} in {memories}. Each is a guess. To list them, set "
        '`stand-in = "warning"` under `[rules]` in the settings, and run `lorelint check`.'
    )


def _restored(events: list[Event]) -> Iterator[str]:
    for event in (event for event in events if event.after):
        yield f"Another text stands at {event.before} now, so the old one is back as {event.path}."
    yield f"Brought back {counted(len(events), 'file')}."


def _not_restored(events: list[Event]) -> Iterator[str]:
    for event in events:
        what = " ".join(filter(None, (event.name, event.field and quoted(event.field)))) or "the old text"
        yield f"{event.path}: {what} is not restored. {event.detail} It was:"
        yield from (f"    {line}" for line in str(event.before).splitlines())


def _objections(events: list[Event]) -> Iterator[str]:
    yield "With that back, the gate would refuse this. Restore what later commits lost too, or mend it:"
    for finding in (event.finding for event in events if event.finding):
        yield f"  {finding.path}:{finding.line}: {finding.rule} {finding.message}. {finding.hint or ''}"


# Lines for a run of events of one kind. The kinds in neither table need no word beyond their paths.
_TOGETHER: dict[EventKind, Callable[[list[Event]], Iterable[str]]] = {
    "advanced": _advanced,
    "aged": lambda run: [f"{counted(len(run), 'NPC')} grew older."],
    "ahead": _ahead,
    "blank-field": lambda run: [f"Fill in {choices((e.field for e in run), 'and')} too."],
    "drifted": lambda run: (
        f"{e.name}'s {e.field} was {inline(e.before)}, and is now {inline(e.after)}." for e in run
    ),
    "dropped": lambda run: (
        f"Left out as the model's own: {quoted(' '.join(e.detail.strip('`').split()), 300)}" for e in run
    ),
    "faded": lambda run: [f"{counted(len(run), 'memory', 'memories')} faded."],
    "fixed": _fixed,
    "mended": lambda run: [f"Mended: {', '.join(e.rule for e in run)}."],
    "meant": lambda run: [
        f"Left out {counted(len(run), 'file')} whose loss was amended, such as {run[0].path}. "
        "To bring one back, name it."
    ],
    "not-restored": _not_restored,
    "new-town": lambda run: (f"{quoted(e.name)} is a new town. {e.detail}".strip() for e in run),
    "objection": _objections,
    "restored": _restored,
    "returned": lambda run: [f"{counted(len(run), 'memory', 'memories')} came back."],
    "stand-in": _stand_ins,
}


@checked
def describe(outcome: Outcome) -> tuple[str, ...]:
    """An outcome's events as lines for a person to read."""
    lines: list[str] = []
    for kind, run in groupby(outcome.events, lambda event: event.kind):
        if kind in _TOGETHER:
            lines += _TOGETHER[kind](list(run))
        elif kind in _EACH:
            lines += (_EACH[kind].format(**event._asdict()) for event in run)
    return tuple(lines)
