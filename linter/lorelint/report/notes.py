"""Puts what a command did into words. A pack has the words for the events of its own commands."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby

from lorelint import packs
from lorelint.actions.arguments import checked
from lorelint.editing.events import Event
from lorelint.engine.fixing.loop import SPLIT_OFF
from lorelint.engine.writing.write import Outcome
from lorelint.pack import EventWording
from lorelint.rules.registry import RULES
from lorelint.wording import counted, quoted

_MOST_FILES_NAMED = 40


def _past_tense_label(rule: str) -> str:
    """Return the words for what a rule's fix did."""
    if rule == SPLIT_OFF:
        return rule
    repair = RULES[rule].repair
    if repair and repair.past_tense_label:
        return repair.past_tense_label
    return f"mended {rule}"


def _fixed(events: list[Event]) -> Iterator[str]:
    """Say what was mended in each of the first few files, and then sum up by rule."""
    file_lines = []
    for path, fixes in groupby(events, lambda event: event.path):
        labels = [_past_tense_label(fix.rule) for fix in fixes]
        file_lines.append(f"{path}: {', '.join(labels)}")
    yield from file_lines[:_MOST_FILES_NAMED]
    if len(file_lines) > _MOST_FILES_NAMED:
        yield f"… and {counted(len(file_lines) - _MOST_FILES_NAMED, 'more file')}."
    counts = Counter(event.rule for event in events if event.rule != SPLIT_OFF)
    by_rule = ", ".join(f"{rule} in {count}" for rule, count in counts.most_common())
    yield f"Wrote {counted(len(file_lines), 'file')}. Fixed {by_rule}."


def _restored(events: list[Event]) -> Iterator[str]:
    """Count the files that came back, and name each that had to take another path."""
    for event in events:
        if event.after:
            yield f"Another text stands at {event.before} now, so the old one is back as {event.path}."
    yield f"Brought back {counted(len(events), 'file')}."


def _not_restored(events: list[Event]) -> Iterator[str]:
    """Say what could not be put back and why, and show its old text."""
    for event in events:
        words = []
        if event.name:
            words.append(event.name)
        if event.field:
            words.append(quoted(event.field))
        subject = " ".join(words) or "the old text"
        yield f"{event.path}: {subject} is not restored. {event.detail} It was:"
        for line in str(event.before).splitlines():
            yield f"    {line}"


def _amended_losses(events: list[Event]) -> Iterator[str]:
    yield (
        f"Left out {counted(len(events), 'file')} whose loss was amended, such as {events[0].path}. "
        "To bring one back, name it."
    )


def _objections(events: list[Event]) -> Iterator[str]:
    """List what the gate would refuse once the lost content is back."""
    yield "With that back, the gate would refuse this. Restore what later commits lost too, or mend it:"
    for event in events:
        finding = event.finding
        if finding:
            yield f"  {finding.path}:{finding.line}: {finding.rule} {finding.message}. {finding.hint or ''}"


_WORDINGS: Mapping[str, EventWording] = {
    "advice": "{detail}",
    "already-named": "That is its name already.",
    "amended": None,
    "fixed": _fixed,
    "ignored": "Git ignores {path}, so it will be neither checked nor committed. Add it with `git add -f`.",
    "meant": _amended_losses,
    "not-carried": "{path}:{finding.line}: {finding.message}. Correct it by hand.",
    "not-restored": _not_restored,
    "objection": _objections,
    "recovered": "{detail}",
    "reinserted": "{path}: put back {detail}.",
    "renamed": None,
    "renaming-recorded": "It is published, so the renaming is recorded. Commit all of this together.",
    "restored": _restored,
    "spared": "{path}: left as it is, since history would refuse the fix: {detail}",
    "unfixed": "{path}: could not fix {rule}. {detail}",
    "warning": "{path}:{finding.line}: warning {rule} {finding.message}",
}


def _wording_of(kind: str) -> EventWording:
    """Return the words for a kind of event. The packs are loaded only for a kind that the core lacks."""
    if kind in _WORDINGS:
        return _WORDINGS[kind]
    for pack in packs.load_all():
        wordings = pack.event_wordings()
        if kind in wordings:
            return wordings[kind]
    return None


@checked
def describe(outcome: Outcome) -> tuple[str, ...]:
    """Return an outcome's events as lines for a person to read."""
    lines: list[str] = []
    for kind, events in groupby(outcome.events, lambda event: event.kind):
        wording = _wording_of(kind)
        if isinstance(wording, str):
            lines.extend(wording.format(**event._asdict()) for event in events)
        elif wording is not None:
            lines.extend(wording(list(events)))
    return tuple(lines)
